#include "weir/lake/testing/changes.h"

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/base/testing/matchers.h"
#include "weir/record/arrow_bridge.h"

namespace weir::lake {

ListedChanges::ListedChanges(const TableInfo& table, const std::vector<ListedChange>& changes, int64_t first_offset,
                             int64_t batch_rows)
    : batch_rows_(batch_rows) {
  std::vector<OwnedRow> rows;
  std::vector<int64_t> offsets;
  std::vector<int64_t> times;
  for (const auto& [type, row] : changes) {
    offsets.push_back(first_offset < 0 ? -1 : first_offset + std::ssize(rows));
    times.push_back(first_offset < 0 ? -1 : kFirstTime + offsets.back());
    rows.push_back(row);
    all_.types.push_back(type);
  }
  all_.rows = BatchOf(table.schema().columns, rows);
  all_.offsets = std::make_shared<arrow::Int64Array>(rows.size(), arrow::Buffer::FromVector(std::move(offsets)));
  all_.times = std::make_shared<arrow::TimestampArray>(arrow::timestamp(arrow::TimeUnit::MILLI, "UTC"), rows.size(),
                                                       arrow::Buffer::FromVector(std::move(times)));
}

ListedChanges ListedChanges::Adding(const TableInfo& table, const std::vector<OwnedRow>& rows, int64_t first_offset,
                                    int64_t batch_rows) {
  std::vector<ListedChange> changes;
  changes.reserve(rows.size());
  for (const OwnedRow& row : rows) {
    changes.push_back({table.has_primary_key() ? ChangeType::kInsert : ChangeType::kAppend, row});
  }
  return {table, changes, first_offset, batch_rows};
}

Result<std::optional<Changes>> ListedChanges::Next() {
  const int64_t count = std::min(batch_rows_, std::ssize(all_.types) - next_);
  if (count == 0) return std::nullopt;
  const int64_t first = std::exchange(next_, next_ + count);
  return Changes{all_.rows->Slice(first, count),
                 {all_.types.begin() + first, all_.types.begin() + next_},
                 all_.offsets->Slice(first, count),
                 all_.times->Slice(first, count)};
}

Batch BatchOf(std::span<const Field> columns, std::span<const OwnedRow> rows) {
  const auto writer = ArrowRowWriter::Make(columns);
  for (const OwnedRow& row : rows) writer->Add(row);
  return Must(writer->Finish());
}

std::vector<std::string> BatchText(std::span<const Field> columns, const Batch& rows) {
  const auto reader = ArrowRowReader::Make(
      Must(Conform(ToArrowSchema(columns), std::span(rows->columns()).first(columns.size()), rows->num_rows())),
      columns);
  std::vector<std::string> text;
  Arena arena;
  OwnedRow row(columns.size());
  for (int64_t index = 0; index < rows->num_rows(); ++index) {
    reader->Read(index, arena, row);
    text.push_back(RowText(columns, row));
  }
  return text;
}

Result<std::vector<std::string>> BatchText(std::span<const Field> columns, BatchReader& reader) {
  std::vector<std::string> text;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, reader.Next());
    if (!rows) return text;
    std::ranges::move(BatchText(columns, rows), std::back_inserter(text));
  }
}

Result<std::vector<std::string>> ParquetText(std::span<const Field> columns, const Location& file) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, file.Get());
  WEIR_ASSIGN_OR_RETURN(const auto reader, ReadParquet(file, bytes ? bytes->size() : 0, ToArrowSchema(columns)));
  return BatchText(columns, *reader);
}

}  // namespace weir::lake
