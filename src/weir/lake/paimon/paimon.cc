#include "weir/lake/paimon/paimon.h"

#include <functional>
#include <mutex>
#include <ranges>

#include <absl/strings/match.h>

#include "weir/lake/paimon/scan.h"
#include "weir/lake/paimon/snapshot.h"
#include "weir/lake/paimon/table.h"

namespace weir::lake::paimon {
namespace {

// Enough to set a table aside, create the new one, and lose a race at each.
constexpr int kOpenAttempts = 6;

// Paimon's own writers leave the option out if it has its default.
std::string BucketsOf(const Properties& options) {
  const auto found = options.find(kBucketOption);
  return found == options.end() ? "-1" : found->second;
}

class PaimonCatalog final : public Catalog {
 public:
  PaimonCatalog(CatalogContext context, Location warehouse)
      : context_(std::move(context)), warehouse_(std::move(warehouse)) {}

  Status CheckAvailable(const TableInfo& table) override {
    WEIR_ASSIGN_OR_RETURN(const Finding found, Look(table));
    if (!found.schema) return {};
    if (found.verdict.kind == Verdict::Kind::kSetAside) return CheckRoom(found.verdict.aside, *found.schema);
    WEIR_RETURN_IF_ERROR(CheckFits(*found.schema, table));
    const LakeSchema evolved = Evolved(*found.schema, table, OwnerOf(table));
    WEIR_ASSIGN_OR_RETURN(const Options options, Options::Parse(evolved.options, table.has_primary_key()));
    if (options.system_columns.value_or(evolved.has_system_columns()) == evolved.has_system_columns()) return {};
    return Error(ErrorCode::kInvalidConfig, "paimon.weir.system-columns must be {}, as the Paimon table {} exists",
                 evolved.has_system_columns(), LakePathOf(table));
  }

  Result<std::unique_ptr<Table>> Open(std::shared_ptr<const TableInfo> table) override {
    const Location root = RootOf(LakePathOf(*table));
    for (int attempt = 0; attempt < kOpenAttempts; ++attempt) {
      WEIR_ASSIGN_OR_RETURN(Finding found, Look(*table));
      if (!found.schema) {
        WEIR_RETURN_IF_ERROR(Create(root, *table));
      } else if (found.verdict.kind == Verdict::Kind::kSetAside) {
        WEIR_RETURN_IF_ERROR(SetAside(root, *found.schema, found.verdict.aside));
      } else {
        return OpenTable(context_, root, *std::move(found.schema), std::move(table));
      }
    }
    return Error(ErrorCode::kStorage, "other writers keep changing {}", root.uri());
  }

  Result<std::unique_ptr<HistoryReader>> ReadHistory(std::shared_ptr<const TableInfo> table,
                                                     SnapshotId snapshot) override {
    WEIR_ASSIGN_OR_RETURN(auto layout, LayoutForReading(*table));
    return OpenHistory(std::move(layout), std::move(table), snapshot);
  }

  Result<std::vector<Split>> PlanScan(const ScanRequest& request, SnapshotId snapshot) override {
    WEIR_ASSIGN_OR_RETURN(const auto layout, LayoutForReading(*request.table));
    return paimon::PlanScan(*layout, request, snapshot);
  }

 private:
  Result<std::shared_ptr<const Layout>> LayoutForReading(const TableInfo& table) const {
    const Location root = RootOf(LakePathOf(table));
    WEIR_ASSIGN_OR_RETURN(std::optional<LakeSchema> schema, SchemaFolder(root).ReadLatest());
    if (!schema) return Error(ErrorCode::kStorage, "there is no Paimon table at {}", root.uri());
    // A client knows the table, but not its cluster's number.
    const std::optional<Owner> owner = Owner::Parse(schema->owner().value_or(""));
    if (!owner || owner->table != table.id) {
      return Error(ErrorCode::kStorage, "the Paimon table at {} is another table's", root.uri());
    }
    WEIR_RETURN_IF_ERROR(CheckFits(*schema, table));
    return Layout::Make(root, *owner, *std::move(schema));
  }

  struct Finding {
    std::optional<LakeSchema> schema;  // Absent if the name is free.
    Verdict verdict;
  };

  Owner OwnerOf(const TableInfo& table) const { return {context_.cluster, table.id}; }
  Location RootOf(const TablePath& path) const {
    return warehouse_ / fmt::format("{}.db/{}", path.database, path.table);
  }

  Result<Finding> Look(const TableInfo& table) const {
    const Location root = RootOf(LakePathOf(table));
    WEIR_ASSIGN_OR_RETURN(std::optional<LakeSchema> schema, SchemaFolder(root).ReadLatest());
    Occupant occupant;
    if (!schema || !schema->owner()) {
      WEIR_ASSIGN_OR_RETURN(const SnapshotFolder::Listing listing, SnapshotFolder(root, OwnerOf(table)).List());
      occupant.has_snapshot = listing.latest > 0;
      if (!schema && !occupant.has_snapshot) return Finding();
      // Another node may have made the table, and committed, since the schema was read.
      WEIR_ASSIGN_OR_RETURN(schema, SchemaFolder(root).ReadLatest());
    }
    if (schema) {
      occupant.owner = schema->owner();
      occupant.has_same_layout = CheckFits(*schema, table).ok() &&
                                 schema->columns().size() == table.schema().columns.size() &&
                                 BucketsOf(schema->options) == BucketsOf(MirrorOptions(table, {}, {}));
    }
    WEIR_ASSIGN_OR_RETURN(Verdict verdict, Judge(context_.cluster, table, occupant));
    return Finding{std::move(schema), std::move(verdict)};
  }

  // Whoever wins the race for the first schema, the caller looks again.
  Status Create(const Location& root, const TableInfo& table) const {
    WEIR_ASSIGN_OR_RETURN(const Options options, Options::Parse(MirrorOptions(table, {}, {}), table.has_primary_key()));
    const LakeSchema schema = NewSchema(table, OwnerOf(table), options.system_columns.value_or(true));
    return SchemaFolder(root).Add(schema, context_.clock.Now()).status();
  }

  Status CheckRoom(const TablePath& aside, const LakeSchema& dropped) const {
    WEIR_ASSIGN_OR_RETURN(const std::optional<LakeSchema> there, SchemaFolder(RootOf(aside)).ReadLatest());
    if (!there || there->owner() == dropped.owner()) return {};
    return Error(
        ErrorCode::kLakeTableAlreadyExist,
        "a dropped table's rows are in the way, and cannot be set aside as {}, since the lake has such a table", aside);
  }

  // The latest schema is the first file to be at `aside` and the last to leave `root`. So wherever this is cut short,
  // both say whose they are, and the next Open() carries on.
  Status SetAside(const Location& root, const LakeSchema& dropped, const TablePath& aside) {
    const std::scoped_lock lock(aside_mutex_);
    const Location target = RootOf(aside);
    const SchemaFolder schemas(root);
    WEIR_RETURN_IF_ERROR(CheckRoom(aside, dropped));
    WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> ids, schemas.List());
    WEIR_ASSIGN_OR_RETURN(std::vector<ObjectInfo> entries, root.List());
    // The snapshots go first, which refuses the dropped table's writer its next commit.
    std::erase_if(entries, [](const ObjectInfo& entry) { return entry.name == SchemaFolder::kName; });
    std::ranges::stable_partition(entries, [](const ObjectInfo& entry) { return entry.name == SnapshotFolder::kName; });

    std::vector<std::function<Status()>> steps;
    for (const int64_t id : ids | std::views::reverse) {
      steps.emplace_back([&, id]() -> Status {
        WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, schemas.FileOf(id).Get());
        return bytes ? SchemaFolder(target).FileOf(id).PutIfAbsent(bytes->view()).status() : Status();
      });
    }
    for (const ObjectInfo& entry : entries) {
      steps.emplace_back([&] { return (root / entry.name).MoveTo(target / entry.name); });
    }
    for (const int64_t id : ids) {
      steps.emplace_back([&, id] { return schemas.FileOf(id).MoveTo(SchemaFolder(target).FileOf(id)); });
    }
    for (const auto& step : steps) {
      // Another node may have finished this, and made the new table.
      WEIR_ASSIGN_OR_RETURN(const bool still_dropped, schemas.IsOwnedBy(*Owner::Parse(*dropped.owner())));
      if (!still_dropped) break;
      WEIR_RETURN_IF_ERROR(step());
    }
    return {};
  }

  const CatalogContext context_;
  const Location warehouse_;
  std::mutex aside_mutex_;
};

Status CheckTable(const TableInfo& table) {
  if (LakePathOf(table).database == "sys") {
    return Error(ErrorCode::kInvalidTable, "Paimon keeps the database 'sys' for itself");
  }
  WEIR_RETURN_IF_ERROR(CheckColumns(table));
  return CheckOptions(table);
}

Result<std::unique_ptr<Catalog>> MakeCatalog(CatalogContext context) {
  const auto metastore = context.settings.find("metastore");
  if (metastore != context.settings.end() && !absl::EqualsIgnoreCase(metastore->second, "filesystem")) {
    return Error(ErrorCode::kInvalidConfig, "datalake.paimon.metastore is '{}', but Weir writes only to 'filesystem'",
                 metastore->second);
  }
  const auto uri = context.settings.find("warehouse");
  if (uri == context.settings.end()) return Error(ErrorCode::kInvalidConfig, "datalake.paimon.warehouse is not set");
  Result<Location> warehouse = context.storage.Locate(uri->second);
  if (!warehouse.ok()) return warehouse.error().In("datalake.paimon.warehouse");
  return std::make_unique<PaimonCatalog>(std::move(context), *std::move(warehouse));
}

}  // namespace

const Format kFormat{CheckTable, MakeCatalog};

}  // namespace weir::lake::paimon
