// The calls that write rows, and those that look them up.
#include <absl/strings/str_split.h>

#include "weir/coordinator/catalog.h"
#include "weir/server/api/row_input.h"
#include "weir/server/api/row_output.h"
#include "weir/server/api/writer_pool.h"
#include "weir/text/arguments.h"
#include "weir/text/printed_rows.h"

namespace weir::api {
namespace {

constexpr int64_t kMostKeys = 10'000;

using Change = Status (client::Writer::*)(const arrow::RecordBatch&);

Status RequirePrimaryKey(const TableInfo& table) {
  if (table.has_primary_key()) return {};
  return Error(ErrorCode::kNonPrimaryKeyTable, "{} is a log table, which has no primary key", table.path);
}

Result<std::vector<int32_t>> FindColumns(const TableInfo& table, std::span<const std::string_view> names) {
  std::vector<int32_t> columns;
  for (const std::string_view name : names) {
    WEIR_ASSIGN_OR_RETURN(const int32_t column, FindColumn(table, name));
    if (std::ranges::count(columns, column) > 0)
      return Error(ErrorCode::kInvalidArgument, "column '{}' is named twice", name);
    columns.push_back(column);
  }
  return columns;
}

// Those that the query names, or else all that can be written.
Result<std::vector<int32_t>> ColumnsToWrite(const Call& call, const TableInfo& table) {
  if (call.request.query.contains("columns")) {
    const std::vector<std::string_view> names = absl::StrSplit(call.parameter("columns"), ',');
    return FindColumns(table, names);
  }
  std::vector<int32_t> columns;
  for (int32_t column = 0; column < std::ssize(table.schema().columns); ++column) {
    if (column != table.auto_increment_column) columns.push_back(column);
  }
  return columns;
}

Result<std::unique_ptr<client::Writer>> NewWriter(const client::Table& table, const WriterPool::Use& use) {
  client::WriterOptions options{.follows_strays = use.may_read};
  for (const int32_t column : use.columns) options.columns.push_back(table.info().schema().columns[column].name);
  return table.NewWriter(options);
}

// Hands the body's objects, which have the columns `given`, to a writer of the columns `written`. All are read before
// any is written.
Result<Json> Apply(const Call& call, const client::Table& table, Change change, std::vector<int32_t> given,
                   std::vector<int32_t> written) {
  const std::shared_ptr<const Catalog> catalog = call.node.catalog();
  const auto entry = catalog->tables().find(table.info().id);
  // This node's catalogue may be a moment behind the table, or ahead of it.
  const bool may_pool = entry != catalog->tables().end() && entry->second->info->schema_id == table.info().schema_id;
  WriterPool::Use use{call.request.caller, may_pool ? entry->second : nullptr, std::move(written),
                      call.node.Allows(Operation::kRead, Resource::Table(call.table))};
  std::unique_ptr<client::Writer> writer = call.writers.Take(use);
  if (!writer) {
    WEIR_ASSIGN_OR_RETURN(writer, NewWriter(table, use));
  }

  WEIR_ASSIGN_OR_RETURN(const size_t unknown, call.Choice("unknown", {"refuse", "ignore"}));
  RowInput input(table.info(), std::move(given), unknown == 1);
  WEIR_RETURN_IF_ERROR(VisitObjects(call.request, [&](const JsonNode& object) { return input.Add(object); }));
  WEIR_ASSIGN_OR_RETURN(const auto rows, input.Finish());
  WEIR_RETURN_IF_ERROR(std::invoke(change, *writer, *rows));
  WEIR_RETURN_IF_ERROR(writer->Flush());
  if (may_pool) call.writers.Keep(std::move(use), std::move(writer));
  return Json::Object({{"rows", input.count()}});
}

// The first key says which columns they all have.
class Keys {
 public:
  explicit Keys(const client::Table& table) : table_(table) {}

  Status Add(const JsonNode& key) {
    if (!input_) {
      std::vector<std::string_view> names(key.children.size());
      std::ranges::transform(key.children, names.begin(), &JsonNode::key);
      WEIR_ASSIGN_OR_RETURN(std::vector<int32_t> columns, FindColumns(table_.info(), names));
      if (columns.empty()) columns = table_.info().primary_key;
      input_.emplace(table_.info(), std::move(columns), false);
    }
    if (input_->count() < kMostKeys) return input_->Add(key);
    return Error(ErrorCode::kInvalidArgument, "a request may look up at most {} keys", kMostKeys);
  }

  Result<Json> LookUp(RowOutput output) {
    const std::vector<Field>& columns = table_.info().schema().columns;
    Json rows = Json::Array();
    bool is_truncated = false;
    if (input_) {
      WEIR_ASSIGN_OR_RETURN(const auto keys, input_->Finish());
      WEIR_ASSIGN_OR_RETURN(const client::FoundRows found, table_.LookupWithStrays(*keys));
      VisitRows(*found.rows, columns, [&](int64_t /*index*/, Row row) {
        is_truncated = output.is_full();
        if (!is_truncated) rows.Add(output.AsObject(row, columns));
        return !is_truncated;
      });
    }
    return Json::Object({{"columns", RowOutput::Describe(columns)}, {"rows", rows}, {"truncated", is_truncated}});
  }

 private:
  const client::Table& table_;
  std::optional<RowInput> input_;
};

}  // namespace

Result<Json> WriteRows(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const client::Table table, call.OpenTable());
  WEIR_ASSIGN_OR_RETURN(const std::vector<int32_t> columns, ColumnsToWrite(call, table.info()));
  return Apply(call, table, &client::Writer::Write, columns, columns);
}

Result<Json> DeleteRows(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const client::Table table, call.OpenTable());
  WEIR_RETURN_IF_ERROR(RequirePrimaryKey(table.info()));
  WEIR_ASSIGN_OR_RETURN(std::vector<int32_t> columns, ColumnsToWrite(call, table.info()));
  return Apply(call, table, &client::Writer::Delete, table.info().primary_key, std::move(columns));
}

Result<Json> LookUpKeys(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const RowOutput output, RowOutput::For(call));
  WEIR_ASSIGN_OR_RETURN(const client::Table table, call.OpenTable());
  WEIR_RETURN_IF_ERROR(RequirePrimaryKey(table.info()));
  Keys keys(table);
  WEIR_RETURN_IF_ERROR(VisitObjects(call.request, [&](const JsonNode& key) { return keys.Add(key); }));
  return keys.LookUp(output);
}

// Every parameter is a column, even one that is named "values".
Result<Json> LookUpByQuery(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const client::Table table, call.OpenTable());
  WEIR_RETURN_IF_ERROR(RequirePrimaryKey(table.info()));
  JsonNode key{JsonNode::Kind::kObject};
  for (const auto& [name, text] : call.request.query) key.children.push_back({JsonNode::Kind::kString, name, text});
  Keys keys(table);
  WEIR_RETURN_IF_ERROR(keys.Add(key));
  return keys.LookUp(RowOutput());
}

}  // namespace weir::api
