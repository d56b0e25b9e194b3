#include "weir/sql/write.h"

#include <arrow/record_batch.h>

#include "weir/client/table.h"

namespace weir::sql {
namespace {

// Far less than a client's default, since many statements may write at once.
constexpr size_t kBufferBytes = 8 * kMiB;

Status Drain(Query& query, const Change& change, const std::function<Status(const arrow::RecordBatch&)>& take) {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, query.Next(change.columns));
    if (!rows) return {};
    WEIR_RETURN_IF_ERROR(take(*rows));
  }
}

}  // namespace

Status CheckRows(Query& query, const Change& change) {
  return Drain(query, change, [](const arrow::RecordBatch& /*rows*/) { return Status(); });
}

Result<int64_t> WriteRows(Node& node, Query& query, const Change& change, const std::function<Status()>& check) {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node.Connect());
  WEIR_ASSIGN_OR_RETURN(const client::Table table, client::Table::Open(connection, change.table));
  const bool deletes = change.kind == Change::Kind::kDelete;
  // An UPDATE sets what it says, where an INSERT is merged.
  client::WriterOptions options{
      .overwrite = change.kind == Change::Kind::kUpdate && !table.info().options.merge_engine.empty(),
      .create_partitions = change.kind == Change::Kind::kInsert,
      .buffer_bytes = kBufferBytes,
      .follows_strays = node.Allows(Operation::kRead, Resource::Table(change.table))};
  if (!deletes && change.columns.size() < table.info().schema().columns.size()) {
    for (const Field& column : change.columns) options.columns.push_back(column.name);
  }
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<client::Writer> writer, table.NewWriter(options));
  int64_t count = 0;
  const Status taken = Drain(query, change, [&](const arrow::RecordBatch& rows) -> Status {
    WEIR_RETURN_IF_ERROR(check());
    WEIR_RETURN_IF_ERROR(deletes ? writer->Delete(rows) : writer->Write(rows));
    count += rows.num_rows();
    return {};
  });
  if (const Status flushed = writer->Flush(); !flushed.ok()) {
    return flushed.error().In("{} of {} rows are known to be written", writer->acknowledged_rows(), count);
  }
  if (taken.ok()) return count;
  return count == 0 ? taken.error() : taken.error().In("only the first {} rows were written", count);
}

std::vector<Field> AddQueriedColumns(std::vector<Field> queried, ast::TableDefinition& table) {
  for (Field& column : queried) {
    if (const auto named = std::ranges::find(table.columns, column.name, &Field::name); named != table.columns.end()) {
      column = std::move(*named);
      table.columns.erase(named);
    }
    if (std::ranges::count(table.primary_key, column.name) > 0) column.type.nullable = false;
  }
  table.columns.insert(table.columns.end(), queried.begin(), queried.end());
  return queried;
}

}  // namespace weir::sql
