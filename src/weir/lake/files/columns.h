// lake/files/columns.h: reshapes Arrow batches for a format's files, and back.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <arrow/type_fwd.h>

#include "weir/lake/changes.h"

namespace weir::lake {

using Batch = std::shared_ptr<arrow::RecordBatch>;

// Where, in a field's metadata, Arrow keeps its id.
inline constexpr std::string_view kFieldIdKey = "PARQUET:field_id";

// The field with the id that Parquet is to give it.
std::shared_ptr<arrow::Field> WithFieldId(const std::shared_ptr<arrow::Field>& field, int32_t id);

// Makes a batch of `schema` from one array for each field, or a null pointer for a column of nulls. At any depth it
// takes the schema's names, ids and nullability, and converts where types differ: among integers, among the units of
// times and timestamps (rounding down, with any zone), and among fixed and variable binaries and lists. A value that
// does not fit is an error. An array that needs no conversion is not copied.
Result<Batch> Conform(const std::shared_ptr<arrow::Schema>& schema,
                      std::span<const std::shared_ptr<arrow::Array>> columns, int64_t row_count);

// The columns of the rows, and then those of the bucket (int32), the offset and the time.
Result<arrow::ArrayVector> WithSystemColumns(const Changes& changes, BucketId bucket);

// The rows at those places, of any types, in that order. Consecutive ones are a slice, and not a copy.
Result<Batch> TakeRows(const Batch& rows, std::span<const int64_t> places);
// Of at least one batch.
Result<Batch> Concatenate(std::span<const Batch> batches);
// What its rows take in memory: of a slice, not the whole that it keeps alive.
size_t SizeBytesOf(const arrow::RecordBatch& rows);

}  // namespace weir::lake
