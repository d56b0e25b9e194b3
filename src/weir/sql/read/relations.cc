#include "weir/sql/read/relations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arrow/record_batch.h>

#include "weir/coordinator/catalog.h"
#include "weir/sql/read/system_tables.h"
#include "weir/sql/read/views.h"

namespace weir::sql {
namespace {

template <typename ByName>
std::optional<std::string> FindName(const ByName& entries, const std::string& name) {
  if (entries.contains(name)) return name;
  std::optional<std::string> found;
  for (const auto& [other, entry] : entries) {
    if (absl::EqualsIgnoreCase(other, name) && std::exchange(found, other)) return std::nullopt;
  }
  return found;
}

// Rows that do not come from a table's buckets.
class Given final : public Relation {
 public:
  Given(std::vector<Field> columns, OpenReader rows) : columns_(std::move(columns)), rows_(std::move(rows)) {}

  const std::vector<Field>& columns() const override { return columns_; }
  std::string Method(const Scan& /*scan*/) const override { return "system"; }

  Result<Splits> Plan(const Scan& scan) override {
    return Splits{[this, columns = scan.columns]() -> Result<std::unique_ptr<BatchReader>> {
      return lake::Transform(lake::Chain({rows_}),
                             [columns](const Batch& rows) -> Result<Batch> { return Select(rows, columns); });
    }};
  }

 private:
  const std::vector<Field> columns_;
  const OpenReader rows_;
};

Result<std::unique_ptr<Relation>> View(TableSource& source, std::string_view suffix) {
  const TableInfo& table = source.info();
  if (suffix.empty() || suffix == kLiveSuffix) {
    const bool with_lake = suffix.empty() && table.options.lake_enabled;
    return table.has_primary_key() ? ViewKeyedRows(source, with_lake) : ViewLog(source, with_lake);
  }
  if (suffix == "$changelog") return ViewChangelog(source);
  if (suffix == "$binlog") {
    if (table.has_primary_key()) return ViewBinlog(source);
    return Error(ErrorCode::kNonPrimaryKeyTable, "{} is a log table, so it has a $changelog but no $binlog",
                 table.path);
  }
  if (suffix == "$lake") {
    if (table.options.lake_enabled) return ViewLake(source);
    return Error(ErrorCode::kInvalidTable, "{} has no $lake, since its 'table.datalake.enabled' is not 'true'",
                 table.path);
  }
  return Error(ErrorCode::kInvalidTable, "a table has $lake, $live, $changelog and $binlog, but no {}", suffix);
}

}  // namespace

Relations::Relations(Node& node, std::stop_token stop)
    : node_(node), stop_(std::move(stop)), catalog_(node.catalog()) {}
Relations::~Relations() = default;

std::vector<std::string> Relations::ListDatabases(bool with_system) const {
  std::vector<std::string> names;
  for (const auto& [name, database] : catalog_->databases()) names.push_back(name);
  if (with_system && !catalog_->databases().contains(kSystemDatabase)) {
    names.emplace(std::ranges::lower_bound(names, kSystemDatabase), kSystemDatabase);
  }
  return names;
}

std::optional<std::string> Relations::FindDatabase(const std::string& name) const {
  if (node_.Hides({name, ""})) return name;
  std::optional<std::string> found = FindName(catalog_->databases(), name);
  return !found && absl::EqualsIgnoreCase(name, kSystemDatabase) ? std::string(kSystemDatabase) : found;
}

std::vector<std::string> Relations::ListTables(const std::string& database) const {
  std::set<std::string> names;
  if (const auto real = catalog_->GetDatabase(database); real.ok()) {
    for (const auto& [name, id] : (*real)->tables) names.insert(name);
  }
  if (database == kSystemDatabase) {
    for (const SystemTable& table : SystemTables()) names.emplace(table.name);
  }
  return {names.begin(), names.end()};
}

Result<const TableEntry*> Relations::GetTableExactly(const TablePath& path) const {
  WEIR_RETURN_IF_ERROR(CheckNotHidden(path));
  return catalog_->GetTable(path);
}

Result<const TableEntry*> Relations::GetTable(const TablePath& path) const {
  WEIR_RETURN_IF_ERROR(CheckNotHidden(path));
  const std::string database = FindName(catalog_->databases(), path.database).value_or(path.database);
  WEIR_ASSIGN_OR_RETURN(const DatabaseEntry* const found, catalog_->GetDatabase(database));
  return GetTableExactly({database, FindName(found->tables, path.table).value_or(path.table)});
}

Status Relations::CheckNotHidden(const TablePath& path) const {
  return node_.Hides(path) ? node_.Check(Operation::kDescribe, Resource::Table(path)) : Status();
}

Status Relations::CheckReadable(const Relation& relation) const {
  return relation.table() == nullptr ? Status()
                                     : node_.Check(Operation::kRead, Resource::Table(relation.table()->path));
}

Result<std::shared_ptr<Relation>> Relations::Get(const TablePath& path) {
  if (const auto known = made_.find(path); known != made_.end()) return known->second;
  WEIR_ASSIGN_OR_RETURN(std::shared_ptr<Relation> relation, Make(path));
  return made_[path] = std::move(relation);
}

void Relations::AddInput(const std::string& name, std::vector<Field> columns, OpenReader rows) {
  made_[{std::string(kSystemDatabase), name}] = std::make_shared<Given>(std::move(columns), std::move(rows));
}

TableSource& Relations::SourceOf(const TableEntry& table) {
  std::unique_ptr<TableSource>& source = sources_[table.info->id];
  if (!source) source = std::make_unique<TableSource>(node_, table, stop_);
  return *source;
}

Result<std::unique_ptr<Relation>> Relations::Make(const TablePath& path) {
  const size_t dollar = std::min(path.table.find('$'), path.table.size());
  const Result<const TableEntry*> table = GetTable({path.database, path.table.substr(0, dollar)});
  if (table.ok()) return View(SourceOf(**table), absl::AsciiStrToLower(path.table.substr(dollar)));
  if (!absl::EqualsIgnoreCase(path.database, kSystemDatabase)) return table.error();
  for (const SystemTable& system : SystemTables()) {
    if (!absl::EqualsIgnoreCase(path.table, system.name)) continue;
    return std::make_unique<Given>(ColumnsOf(system.columns),
                                   [this, &system]() -> Result<std::unique_ptr<BatchReader>> {
                                     Rows rows(ColumnsOf(system.columns));
                                     WEIR_RETURN_IF_ERROR(system.fill(node_, *catalog_, rows));
                                     WEIR_ASSIGN_OR_RETURN(Batch batch, rows.Finish());
                                     return lake::ReaderOf({std::move(batch)});
                                   });
  }
  return Error(ErrorCode::kTableNotExist, "there is no system table '{}'", path.table);
}

}  // namespace weir::sql
