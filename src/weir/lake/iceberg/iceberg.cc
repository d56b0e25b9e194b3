#include "weir/lake/iceberg/iceberg.h"

#include "weir/lake/iceberg/definition.h"
#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/hadoop_metastore.h"
#include "weir/lake/iceberg/history.h"
#include "weir/lake/iceberg/rest/metastore.h"
#include "weir/lake/iceberg/scan.h"
#include "weir/lake/iceberg/table.h"

namespace weir::lake::iceberg {
namespace {

// By the setting `type`.
constexpr std::pair<std::string_view, MakeMetastore> kMetastores[] = {
    {"hadoop", MakeHadoopMetastore},
    {"rest", MakeRestMetastore},
};

// A table is opened to be altered while its tierer goes on committing.
constexpr int kOpenAttempts = 5;

class Tables final : public IcebergCatalog {
 public:
  explicit Tables(std::shared_ptr<Warehouse> warehouse)
      : warehouse_(std::move(warehouse)), context_(warehouse_->context), metastore_(*warehouse_->metastore) {}

  Status CheckAvailable(const TableInfo& table) override {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Metadata> found, metastore_.Load(LakePathOf(table)));
    return found ? JudgeFound(table, *found).status() : Status();
  }

  Result<std::unique_ptr<Table>> Open(std::shared_ptr<const TableInfo> table) override {
    const TablePath path = LakePathOf(*table);
    WEIR_ASSIGN_OR_RETURN(std::optional<Metadata> found, metastore_.Load(path));
    for (int attempt = 1;; ++attempt) {
      const std::string seen = found ? found->location : "";
      Result<std::unique_ptr<Table>> opened = OpenOver(table, std::exchange(found, std::nullopt));
      if (opened.ok() || opened.error().code() != ErrorCode::kStorage || attempt == kOpenAttempts) return opened;
      WEIR_ASSIGN_OR_RETURN(found, metastore_.Load(path));
      if (!found || found->location == seen) return opened;
    }
  }

  Result<std::unique_ptr<HistoryReader>> ReadHistory(std::shared_ptr<const TableInfo> table,
                                                     SnapshotId snapshot) override {
    WEIR_ASSIGN_OR_RETURN(Readable found, FindSnapshot(table, snapshot));
    return iceberg::ReadHistory(context_.storage, std::move(found.layout), found.manifest_list, context_.buffer_bytes);
  }

  Result<std::vector<Split>> PlanScan(const ScanRequest& request, SnapshotId snapshot) override {
    WEIR_ASSIGN_OR_RETURN(Readable found, FindSnapshot(request.table, snapshot));
    return iceberg::PlanScan(context_.storage, warehouse_->keys, std::move(found.layout), found.manifest_list, request);
  }

  Result<std::optional<MetadataText>> CurrentMetadata(const TablePath& path) override {
    return metastore_.LoadText(path);
  }

 private:
  struct Readable {
    Layout layout;
    std::string manifest_list;
  };

  Result<Readable> FindSnapshot(const std::shared_ptr<const TableInfo>& table, SnapshotId snapshot) {
    const TablePath path = LakePathOf(*table);
    WEIR_ASSIGN_OR_RETURN(const std::optional<Metadata> found, metastore_.Load(path));
    if (!found) return Error(ErrorCode::kLakeSnapshotNotExist, "the lake has no Iceberg table {}", path);
    return ReadingJson(found->location, [&]() -> Result<Readable> {
      const std::vector<Snapshot> snapshots = SnapshotsOf(found->document);
      const auto wanted = std::ranges::find(snapshots, snapshot.value, &Snapshot::id);
      if (wanted == snapshots.end()) {
        return Error(ErrorCode::kLakeSnapshotNotExist, "the Iceberg table {} has no snapshot {}", path, snapshot);
      }
      WEIR_RETURN_IF_ERROR(CheckFits(found->document, *table));
      WEIR_ASSIGN_OR_RETURN(Layout layout, Layout::Of(found->document, table));
      return Readable{std::move(layout), wanted->manifest_list};
    });
  }

  Result<Verdict> JudgeFound(const TableInfo& table, const Metadata& found) const {
    return ReadingJson(found.location, [&]() -> Result<Verdict> {
      WEIR_ASSIGN_OR_RETURN(Verdict verdict, Judge(context_.cluster, table, OccupantOf(found.document, table)));
      if (verdict.kind == Verdict::Kind::kUse) WEIR_RETURN_IF_ERROR(CheckFits(found.document, table));
      return verdict;
    });
  }

  Result<std::unique_ptr<Table>> OpenOver(const std::shared_ptr<const TableInfo>& table,
                                          std::optional<Metadata> found) {
    const TablePath path = LakePathOf(*table);
    const auto request = [&] { return CreateRequestOf(*table, {context_.cluster, table->id}); };
    if (!found) {
      WEIR_ASSIGN_OR_RETURN(found, metastore_.Create(path, request()));
    } else {
      WEIR_ASSIGN_OR_RETURN(const Verdict verdict, JudgeFound(*table, *found));
      if (verdict.kind == Verdict::Kind::kSetAside) {
        WEIR_ASSIGN_OR_RETURN(found, metastore_.Supplant(path, *found, verdict.aside, request()));
      }
    }
    return OpenTable(warehouse_, table, *std::move(found));
  }

  const std::shared_ptr<Warehouse> warehouse_;
  const CatalogContext& context_;
  Metastore& metastore_;
};

Result<std::unique_ptr<Catalog>> MakeCatalog(CatalogContext context) {
  const auto setting = context.settings.find("type");
  const std::string type = setting == context.settings.end() ? "hadoop" : setting->second;
  std::string known;
  for (const auto& [name, make] : kMetastores) {
    known += fmt::format("{}{}", known.empty() ? "" : " or ", name);
    if (name != type) continue;
    WEIR_ASSIGN_OR_RETURN(std::unique_ptr<Metastore> metastore, make(context));
    return std::make_unique<Tables>(std::make_shared<Warehouse>(std::move(context), std::move(metastore)));
  }
  return Error(ErrorCode::kInvalidConfig, "datalake.iceberg.type is '{}', but must be {}", type, known);
}

}  // namespace

const Format kFormat = {CheckTable, MakeCatalog};

}  // namespace weir::lake::iceberg
