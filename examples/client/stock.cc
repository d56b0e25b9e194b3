// Creates the table fluss.stock, writes three rows, and looks one up.
#include <arrow/array/array_primitive.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <weir/client/admin.h>
#include <weir/client/table.h>
#include <weir/schema/sql_text.h>

namespace {

weir::Status Run(const char* servers) {
  WEIR_ASSIGN_OR_RETURN(const auto connection, weir::client::Connection::Open(servers));
  const weir::TablePath path{"fluss", "stock"};
  WEIR_ASSIGN_OR_RETURN(const auto columns, weir::ParseSqlColumns("item BIGINT, count BIGINT"));
  weir::Status created = weir::client::Admin(connection).CreateTable(path, {.schema = {columns, {"item"}}});
  if (!created.ok() && created.error().code() != weir::ErrorCode::kTableAlreadyExist) return created;

  WEIR_ASSIGN_OR_RETURN(const auto table, weir::client::Table::Open(connection, path));
  const auto numbers = [](const char* json) { return *arrow::json::ArrayFromJSONString(arrow::int64(), json); };
  const auto rows = arrow::RecordBatch::Make(table.arrow_schema(), 3, {numbers("[1, 2, 3]"), numbers("[10, 20, 30]")});
  WEIR_ASSIGN_OR_RETURN(const auto writer, table.NewWriter());
  WEIR_RETURN_IF_ERROR(writer->Write(*rows));
  WEIR_RETURN_IF_ERROR(writer->Flush());

  WEIR_ASSIGN_OR_RETURN(const weir::client::FoundRows found, table.Lookup(**rows->Slice(1, 1)->SelectColumns({0})));
  const auto counts = std::static_pointer_cast<arrow::Int64Array>(found.rows->GetColumnByName("count"));
  for (int64_t row = 0; row < counts->length(); ++row) fmt::print("item 2: {} in stock\n", counts->Value(row));
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  const weir::Status outcome = Run(argc > 1 ? argv[1] : "127.0.0.1:9123");
  if (!outcome.ok()) fmt::print(stderr, "{}\n", outcome.error().message());
  return outcome.ok() ? 0 : 1;
}
