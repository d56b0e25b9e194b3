#include "weir/server/lake_ddl.h"

#include <thread>

#include "weir/base/logging.h"
#include "weir/coordinator/coordinator.h"
#include "weir/lake/formats.h"
#include "weir/lake/ownership.h"
#include "weir/schema/names.h"
#include "weir/schema/option_keys.h"
#include "weir/server/config.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

using SharedTable = std::shared_ptr<const TableInfo>;

// The tierer may be changing the lake table at the same moment.
constexpr int kOpenAttempts = 5;
constexpr Milliseconds kOpenPause{20};
// A node that has just started, or has just been given the warehouse, leaves its marker within this time.
constexpr int kMarkerAttempts = 20;
constexpr Milliseconds kMarkerPause{250};

LakeFormat FormatOf(const TableInfo& table) { return table.options.lake_format.value_or(LakeFormat::kPaimon); }

Status CheckNameIsFree(const LakeService& lake, const Catalog& catalog, const TableInfo& table) {
  const TablePath path = lake::LakePathOf(table);
  if (const Status valid = CheckTablePath(path); !valid.ok()) return valid.error().In("the table's name in the lake");
  for (const auto& [id, entry] : catalog.tables()) {
    const TableInfo& other = *entry->info;
    if (id == table.id || other.options.lake_format != table.options.lake_format) continue;
    const bool has_lake = other.options.lake_enabled || lake.registry().Find(id)->revision != kAbsent;
    if (has_lake && lake::LakePathOf(other) == path) {
      return Error(ErrorCode::kLakeTableAlreadyExist, "the lake table {} belongs to {}", path, other.path);
    }
  }
  return {};
}

Status AwaitShared(LakeService& lake, LakeFormat format) {
  for (int attempt = 1;; ++attempt) {
    Status shared = lake.CheckShared(format);
    if (shared.ok() || shared.error().code() != ErrorCode::kInvalidConfig || attempt == kMarkerAttempts) return shared;
    std::this_thread::sleep_for(kMarkerPause);
  }
}

Status CheckLakeTakes(LakeService& lake, const Catalog& catalog, const TableInfo& table) {
  if (!lake.parts().config.lake.enabled) {
    return Error(ErrorCode::kInvalidTable, "'{}' cannot be true, because the server's datalake.enabled is false",
                 option::kLakeEnabled);
  }
  if (table.options.lake_historical_partition) {
    return Error(ErrorCode::kInvalidConfig,
                 "'{}' cannot be true, because Weir serves no lookups or writes from the lake",
                 option::kLakeHistoricalPartition);
  }
  WEIR_RETURN_IF_ERROR(lake::FormatOf(FormatOf(table)).check_table(table));
  WEIR_RETURN_IF_ERROR(CheckNameIsFree(lake, catalog, table));
  WEIR_ASSIGN_OR_RETURN(lake::Catalog* const warehouse, lake.CatalogOf(FormatOf(table)));
  WEIR_RETURN_IF_ERROR(AwaitShared(lake, FormatOf(table)));
  return warehouse->CheckAvailable(table);
}

Result<std::unique_ptr<lake::Table>> OpenInLake(const LakeService& lake, const SharedTable& table) {
  WEIR_ASSIGN_OR_RETURN(lake::Catalog* const warehouse, lake.CatalogOf(FormatOf(*table)));
  for (int attempt = 1;; ++attempt) {
    Result<std::unique_ptr<lake::Table>> opened = warehouse->Open(table);
    if (opened.ok() || attempt == kOpenAttempts) return opened;
    std::this_thread::sleep_for(attempt * kOpenPause);
  }
}

// A table's ledger tells the tierer that it may begin.
Status SwitchOn(const LakeService& lake, const SharedTable& table) {
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<lake::Table> opened, OpenInLake(lake, table));
  for (const std::string& warning : lake::ConnectorWarnings(*table)) LogWarning("{}: {}", table->path, warning);
  WEIR_ASSIGN_OR_RETURN(const lake::Registry::Entry before, lake.registry().Refresh(table->id));
  const auto begin = [&](lake::Ledger& ledger) -> Status {
    // The lake table is another than it was, or has been removed. Its first snapshot may have been registered just now.
    if (before->snapshot && ledger.snapshot == before->snapshot && !opened->last_tiered()) ledger.Forget();
    return {};
  };
  return lake.registry().Update(table->id, begin).status();
}

// Runs a rule, if the lake takes the table that it drafts, and returns that table.
template <typename Draft, typename Rule, typename Argument>
Result<SharedTable> Apply(LakeService& lake, Draft draft, Rule rule, const TablePath& path, const Argument& argument) {
  Coordinator& coordinator = lake.coordinator();
  const std::shared_ptr<const Catalog> catalog = coordinator.catalog();
  const CatalogEdit trial(*catalog, coordinator.options(), lake.parts().clock.Now());
  const Result<SharedTable> planned = draft(trial, path, argument);
  const bool was_checked = planned.ok() && (*planned)->options.lake_enabled;
  if (was_checked) WEIR_RETURN_IF_ERROR(CheckLakeTakes(lake, *catalog, **planned));

  SharedTable table;
  WEIR_RETURN_IF_ERROR(coordinator.Change([&](CatalogEdit& edit) -> Status {
    WEIR_ASSIGN_OR_RETURN(table, draft(edit, path, argument));
    if (table->options.lake_enabled) {  // The catalogue may have moved on since the trial.
      if (!was_checked) return Error(ErrorCode::kStorage, "{} was changed meanwhile; try again", path);
      WEIR_RETURN_IF_ERROR(lake::FormatOf(FormatOf(*table)).check_table(*table));
      WEIR_RETURN_IF_ERROR(CheckNameIsFree(lake, edit.catalog(), *table));
    }
    return rule(edit, path, argument);
  }));
  return table;
}

}  // namespace

Status CreateTableAndLake(LakeService& lake, const TablePath& path, const TableDescriptor& descriptor) {
  WEIR_ASSIGN_OR_RETURN(const SharedTable table, Apply(lake, DraftNewTable, CreateTable, path, descriptor));
  if (!table->options.lake_enabled) return {};
  const Status created = SwitchOn(lake, table);
  if (created.ok()) return {};
  // Someone may already be writing to it, so it stays.
  return created.error().In("{} was created, and its lake table will be as soon as that can be done", path);
}

Status AlterTableAndLake(LakeService& lake, const TablePath& path, const TableChanges& changes) {
  const std::shared_ptr<const Catalog> before = lake.coordinator().catalog();
  WEIR_ASSIGN_OR_RETURN(const SharedTable table, Apply(lake, DraftAlteredTable, AlterTable, path, changes));
  if (!table->options.lake_enabled) return {};
  const TableEntry* earlier = before->FindTable(table->id);
  const bool was_on = earlier != nullptr && earlier->info->options.lake_enabled;
  const Status altered = was_on ? OpenInLake(lake, table).status() : SwitchOn(lake, table);
  if (altered.ok()) return {};
  return altered.error().In("{} was altered, and its lake table will be as soon as that can be done", path);
}

}  // namespace weir
