// kFormat, of hudi.h: the tables of a warehouse, each in the folder DATABASE/TABLE.
#include <absl/strings/match.h>

#include "weir/lake/hudi/hudi.h"
#include "weir/lake/hudi/java_properties.h"
#include "weir/lake/hudi/table.h"

namespace weir::lake::hudi {
namespace {

constexpr std::string_view kMetaFolder = ".hoodie";

Result<std::optional<Properties>> ReadConfig(const Location& folder) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> text, (folder / kConfigFile).Get());
  if (!text) return std::nullopt;
  return ParseProperties(text->view());
}

// Whether any file could hold rows. A dropped table's writer may have left some that are staged, and those do not
// count.
Result<bool> HasData(const Location& folder) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, folder.ListAll());
  return std::ranges::any_of(
      files, [](const ObjectInfo& file) { return !file.name.starts_with('.') || file.name.ends_with("commit"); });
}

// Moves all but kConfigFile, which is copied, so that after a crash the rest is still known for the dropped table's.
// The claims go before the timeline and the rows, which stops that table's writer.
Status SetAside(const Location& folder, const Properties& dropped, const Location& aside) {
  WEIR_RETURN_IF_ERROR((aside / kConfigFile).PutIfAbsent(PropertiesText(dropped)));
  WEIR_ASSIGN_OR_RETURN(const std::optional<Properties> copy, ReadConfig(aside));
  if (copy != dropped) {
    return Error(ErrorCode::kLakeTableAlreadyExist, "the dropped table in {} cannot be kept in {}, which is taken",
                 folder.uri(), aside.uri());
  }
  for (const std::string_view part : {kMetaFolder, std::string_view()}) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> entries, (folder / part).List());
    for (const ObjectInfo& entry : entries) {
      if (entry.name == kMetaFolder || kConfigFile.ends_with('/' + entry.name)) continue;
      // Another node may have done all this meanwhile, and begun to fill the folder again.
      WEIR_ASSIGN_OR_RETURN(const std::optional<Properties> config, ReadConfig(folder));
      if (config != dropped) return Error(ErrorCode::kStorage, "another writer has set aside {}", folder.uri());
      WEIR_RETURN_IF_ERROR((folder / part / entry.name).MoveTo(aside / part / entry.name));
    }
  }
  return {};
}

class HudiCatalog final : public Catalog {
 public:
  HudiCatalog(CatalogContext context, Location root) : context_(std::move(context)), root_(std::move(root)) {}

  Status CheckAvailable(const TableInfo& table) override {
    WEIR_ASSIGN_OR_RETURN(const Layout layout, Layout::Of(std::make_shared<TableInfo>(table)));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Properties> config, ReadConfig(FolderOf(LakePathOf(table))));
    WEIR_RETURN_IF_ERROR(JudgeFolder(layout, config));
    return {};
  }

  Result<std::unique_ptr<Table>> Open(std::shared_ptr<const TableInfo> table) override {
    const Location folder = FolderOf(LakePathOf(*table));
    WEIR_ASSIGN_OR_RETURN(Layout layout, Layout::Of(table));
    WEIR_ASSIGN_OR_RETURN(std::optional<Properties> config, ReadConfig(folder));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Verdict> verdict, JudgeFolder(layout, config));
    if (!verdict || verdict->kind != Verdict::Kind::kUse) {
      if (verdict && verdict->kind == Verdict::Kind::kSetAside) {
        WEIR_RETURN_IF_ERROR(SetAside(folder, *config, FolderOf(verdict->aside)));
      }
      const Location file = folder / kConfigFile;
      const std::string text = PropertiesText(layout.Config({context_.cluster, table->id}));
      WEIR_RETURN_IF_ERROR(verdict ? file.Replace(text) : file.PutIfAbsent(text).status());
      // Another node may have been first.
      WEIR_ASSIGN_OR_RETURN(config, ReadConfig(folder));
      if (!IsOwn(*table, config)) return Error(ErrorCode::kStorage, "another table has just taken {}", folder.uri());
    }
    WEIR_ASSIGN_OR_RETURN(layout, Layout::Of(table, (*config)[std::string(kRecordKeyProperty)]));
    return OpenTable(context_, folder, std::move(layout));
  }

  Result<std::unique_ptr<HistoryReader>> ReadHistory(std::shared_ptr<const TableInfo> table,
                                                     SnapshotId snapshot) override {
    const Location folder = FolderOf(LakePathOf(*table));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Properties> config, ReadConfig(folder));
    if (!IsOwn(*table, config)) {
      return Error(ErrorCode::kCorruptRecord, "{} does not hold the Hudi table of {}", folder.uri(), table->path);
    }
    WEIR_ASSIGN_OR_RETURN(Layout layout, Layout::Of(std::move(table)));
    return OpenHistory(folder, std::move(layout), snapshot);
  }

 private:
  Location FolderOf(const TablePath& path) const { return root_ / path.database / path.table; }

  bool IsOwn(const TableInfo& table, const std::optional<Properties>& config) const {
    return config && config->contains(kOwnerProperty) &&
           config->find(kOwnerProperty)->second == Owner{context_.cluster, table.id}.ToText();
  }

  // Nothing if the folder is free.
  Result<std::optional<Verdict>> JudgeFolder(const Layout& layout, const std::optional<Properties>& config) const {
    Occupant occupant;
    if (config && config->contains(kOwnerProperty)) {
      occupant.owner = config->find(kOwnerProperty)->second;
    } else {
      WEIR_ASSIGN_OR_RETURN(occupant.has_snapshot, HasData(FolderOf(LakePathOf(*layout.table))));
      if (!config && !occupant.has_snapshot) return std::nullopt;
      occupant.has_same_layout = config && layout.Matches(*config);
    }
    WEIR_ASSIGN_OR_RETURN(Verdict verdict, Judge(context_.cluster, *layout.table, occupant));
    return verdict;
  }

  const CatalogContext context_;
  const Location root_;
};

Status CheckTable(const TableInfo& table) {
  WEIR_RETURN_IF_ERROR(Layout::Of(std::make_shared<TableInfo>(table)));
  return {};
}

Result<std::unique_ptr<Catalog>> MakeCatalog(CatalogContext context) {
  const Properties& settings = context.settings;
  if (const auto mode = settings.find("mode"); mode != settings.end() && !absl::EqualsIgnoreCase(mode->second, "dfs")) {
    return Error(ErrorCode::kInvalidConfig, "datalake.hudi.mode is '{}', and Weir writes only 'dfs'", mode->second);
  }
  const auto path = settings.find("catalog.path");
  if (path == settings.end()) return Error(ErrorCode::kInvalidConfig, "datalake.hudi.catalog.path is not set");
  WEIR_ASSIGN_OR_RETURN(Location root, context.storage.Locate(path->second));
  return std::make_unique<HudiCatalog>(std::move(context), std::move(root));
}

}  // namespace

const Format kFormat = {CheckTable, MakeCatalog};

}  // namespace weir::lake::hudi
