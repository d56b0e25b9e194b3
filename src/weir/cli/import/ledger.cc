#include "weir/cli/import/ledger.h"

#include <array>

#include "weir/cli/printer.h"
#include "weir/client/admin.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/option_keys.h"
#include "weir/schema/sql_text.h"

namespace weir::cli {
namespace {

constexpr std::string_view kVersionKey = "weir.import.version";
constexpr std::string_view kVersion = "1";
constexpr std::string_view kColumns =
    "bucket STRING, step BIGINT, source STRING, from_snapshot BIGINT, from_row BIGINT, from_offset BIGINT, "
    "to_snapshot BIGINT, to_row BIGINT, to_offset BIGINT, records BIGINT, writer BIGINT, sequence INT, "
    "target_end BIGINT";

auto RowOf(const std::string& bucket, const Step& step) {
  const auto number = Value::Integer;
  return std::array{Value::Bytes(bucket),
                    number(step.number),
                    Value::Bytes(step.source),
                    number(step.from.snapshot),
                    number(step.from.snapshot_rows),
                    number(step.from.offset.value),
                    number(step.to.snapshot),
                    number(step.to.snapshot_rows),
                    number(step.to.offset.value),
                    number(step.records),
                    number(step.writer.value),
                    number(step.sequence),
                    number(step.target_end.value)};
}

Step StepOf(Row row) {
  const auto place = [](Row three) {
    return Place{three[0].integer(), three[1].integer(), Offset(three[2].integer())};
  };
  return {.number = row[1].integer(),
          .source = std::string(row[2].bytes()),
          .from = place(row.subspan(3)),
          .to = place(row.subspan(6)),
          .records = row[9].integer(),
          .writer = WriterId(row[10].integer()),
          .sequence = static_cast<int32_t>(row[11].integer()),
          .target_end = Offset(row[12].integer())};
}

}  // namespace

Result<Ledger> Ledger::Open(const client::Connection& target) {
  WEIR_ASSIGN_OR_RETURN(const auto columns, ParseSqlColumns(kColumns));
  const Status created = client::Admin(target).CreateTable(
      path(), {.schema = {columns, {"bucket", "step"}},
               .comment = "How far `weir admin import` has come. Drop it when you will not run that again.",
               .bucket_key = {"bucket"},
               .bucket_count = 1,
               .properties = {{std::string(option::kMergeEngine), "first_row"}},
               .custom_properties = {{std::string(kVersionKey), std::string(kVersion)}}});
  if (!created.ok() && created.error().code() != ErrorCode::kTableAlreadyExist) return created.error().In("{}", path());

  WEIR_ASSIGN_OR_RETURN(client::Table table, client::Table::Open(target, path()));
  const Properties& properties = table.info().descriptor.custom_properties;
  const auto version = properties.find(kVersionKey);
  if (version == properties.end() || version->second != kVersion ||
      table.info().schema().columns.size() != columns.size()) {
    return Error(ErrorCode::kUnsupportedVersion, "{} is not the ledger of an import by this release", path());
  }
  WEIR_ASSIGN_OR_RETURN(auto writer, table.NewWriter());
  return Ledger(std::move(table), std::move(writer));
}

Result<std::optional<Step>> Ledger::LastStep(const TableBucket& bucket) const {
  return FindLast(format_as(bucket), std::nullopt);
}

Status Ledger::Record(const TableBucket& bucket, const Step& step) const {
  const std::string name = format_as(bucket);
  WEIR_ASSIGN_OR_RETURN(const auto row, BatchOf(RowOf(name, step)));
  WEIR_RETURN_IF_ERROR(writer_->Write(*row));
  WEIR_RETURN_IF_ERROR(writer_->Flush());
  WEIR_ASSIGN_OR_RETURN(const std::optional<Step> kept, FindLast(name, step.number));
  if (kept == step) return {};
  return Error(ErrorCode::kInvalidArgument, "another import is copying it, or was a moment ago");
}

Result<std::optional<Step>> Ledger::FindLast(const std::string& bucket, std::optional<int64_t> number) const {
  std::vector<Value> key{Value::Bytes(bucket)};
  if (number) key.push_back(Value::Integer(*number));
  WEIR_ASSIGN_OR_RETURN(const auto keys, BatchOf(key));
  WEIR_ASSIGN_OR_RETURN(const client::FoundRows found, table_.Lookup(*keys));
  std::optional<Step> last;
  VisitRows(*found.rows, table_.info().schema().columns, [&last](int64_t, Row row) {
    if (Step step = StepOf(row); !last || step.number > last->number) last = std::move(step);
    return true;
  });
  return last;
}

// Of the first columns.
Result<std::shared_ptr<arrow::RecordBatch>> Ledger::BatchOf(Row row) const {
  const auto rows = ArrowRowWriter::Make(std::span(table_.info().schema().columns).first(row.size()));
  rows->Add(row);
  return rows->Finish();
}

}  // namespace weir::cli
