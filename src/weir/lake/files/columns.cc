#include "weir/lake/files/columns.h"

#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/key_value_metadata.h>

#include "weir/lake/files/arrow_result.h"

namespace weir::lake {
namespace {

// Of `count` values from `first` on. Arrow's ReferencedBufferSize() says the same, at several allocations an array.
size_t BytesIn(const arrow::ArrayData& values, int64_t first, int64_t count) {
  if (count == 0) return 0;
  const size_t validity_bytes = values.MayHaveNulls() ? (count + 7) / 8 : 0;
  const auto offset = [&](int64_t row) { return values.GetValues<int32_t>(1)[first + row]; };
  switch (values.type->id()) {
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return validity_bytes + (count * sizeof(int32_t)) + (offset(count) - offset(0));
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return validity_bytes + (count * sizeof(int32_t)) +
             BytesIn(*values.child_data[0], offset(0), offset(count) - offset(0));
    case arrow::Type::STRUCT: {
      size_t size_bytes = validity_bytes;
      for (const auto& child : values.child_data) size_bytes += BytesIn(*child, values.offset + first, count);
      return size_bytes;
    }
    default:
      const int bits = values.type->bit_width();
      return bits > 0 ? validity_bytes + (((count * bits) + 7) / 8) : arrow::util::TotalBufferSize(values);
  }
}

}  // namespace

std::shared_ptr<arrow::Field> WithFieldId(const std::shared_ptr<arrow::Field>& field, int32_t id) {
  return field->WithMergedMetadata(arrow::key_value_metadata({std::string(kFieldIdKey)}, {std::to_string(id)}));
}

Result<arrow::ArrayVector> WithSystemColumns(const Changes& changes, BucketId bucket) {
  WEIR_ASSIGN_OR_RETURN(
      auto buckets, FromArrow(arrow::MakeArrayFromScalar(arrow::Int32Scalar(bucket.value), changes.rows->num_rows())));
  arrow::ArrayVector columns = changes.rows->columns();
  columns.insert(columns.end(), {std::move(buckets), changes.offsets, changes.times});
  return columns;
}

Result<Batch> TakeRows(const Batch& rows, std::span<const int64_t> places) {
  if (places.empty()) return rows->Slice(0, 0);
  if (std::ranges::adjacent_find(places, [](int64_t place, int64_t next) { return next != place + 1; }) ==
          places.end() &&
      places.front() >= 0 && places.back() < rows->num_rows()) {
    return rows->Slice(places.front(), std::ssize(places));
  }
  const arrow::Int64Array indices(std::ssize(places), arrow::Buffer::Wrap(places.data(), places.size()));
  arrow::ArrayVector columns;
  for (const auto& column : rows->columns()) {
    WEIR_ASSIGN_OR_RETURN(columns.emplace_back(), FromArrow(arrow::compute::Take(*column, indices)));
  }
  return arrow::RecordBatch::Make(rows->schema(), std::ssize(places), std::move(columns));
}

Result<Batch> Concatenate(std::span<const Batch> batches) {
  WEIR_CHECK(!batches.empty());
  if (batches.size() == 1) return batches[0];
  int64_t row_count = 0;
  for (const Batch& batch : batches) row_count += batch->num_rows();
  arrow::ArrayVector columns;
  for (int column = 0; column < batches[0]->num_columns(); ++column) {
    arrow::ArrayVector parts;
    parts.reserve(batches.size());
    for (const Batch& batch : batches) parts.push_back(batch->column(column));
    WEIR_ASSIGN_OR_RETURN(columns.emplace_back(), FromArrow(arrow::Concatenate(parts)));
  }
  return arrow::RecordBatch::Make(batches[0]->schema(), row_count, std::move(columns));
}

size_t SizeBytesOf(const arrow::RecordBatch& rows) {
  size_t size_bytes = 0;
  for (const auto& column : rows.column_data()) size_bytes += BytesIn(*column, 0, rows.num_rows());
  return size_bytes;
}

}  // namespace weir::lake
