// Conform(), of columns.h.
//
// Arrow lets anything lie beneath a null list or row, and beyond the ends of a slice. None of that may fail a
// conversion, and Parquet's writer refuses some of it. So a nested array is always cut down to what can be seen.
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>
#include <arrow/util/bitmap_ops.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/columns.h"

namespace weir::lake {
namespace {

using Array = std::shared_ptr<arrow::Array>;
using ArrowType = std::shared_ptr<arrow::DataType>;
using SharedBuffer = std::shared_ptr<arrow::Buffer>;

Result<Array> ConformField(const arrow::Field& field, const Array& values, int64_t hidden_count);

Error Mismatch(const arrow::Array& values, const arrow::DataType& type) {
  return Error(ErrorCode::kCorruptRecord, "{} cannot become {}", values.type()->ToString(), type.ToString());
}

// For a type with the same layout.
Array Relabel(const arrow::Array& values, ArrowType type) {
  const auto data = values.data()->Copy();
  data->type = std::move(type);
  return arrow::MakeArray(data);
}

Result<Array> Cast(const Array& values, const ArrowType& type) {
  if (values->type()->Equals(*type)) return values;
  return FromArrow(arrow::compute::Cast(*values, type));
}

// For an array of the same length that starts at offset 0.
Result<SharedBuffer> ValidityOf(const arrow::Array& values) {
  if (values.null_count() == 0) return SharedBuffer();
  if (values.offset() == 0) return values.null_bitmap();
  return FromArrow(arrow::internal::CopyBitmap(arrow::default_memory_pool(), values.null_bitmap_data(), values.offset(),
                                               values.length()));
}

Result<Array> Assemble(const ArrowType& type, const arrow::Array& like, arrow::BufferVector buffers,
                       arrow::ArrayDataVector children = {}) {
  WEIR_ASSIGN_OR_RETURN(SharedBuffer validity, ValidityOf(like));
  buffers.insert(buffers.begin(), std::move(validity));
  return arrow::MakeArray(
      arrow::ArrayData::Make(type, like.length(), std::move(buffers), std::move(children), like.null_count()));
}

template <typename T>
Result<SharedBuffer> Allocate(int64_t count) {
  WEIR_ASSIGN_OR_RETURN(SharedBuffer bytes, FromArrow(arrow::AllocateBuffer(count * sizeof(T))));
  return bytes;
}

// Integers, and what counts days or fractions of a second.
bool IsCount(const arrow::DataType& type) {
  return arrow::is_integer(type.id()) || type.id() == arrow::Type::DATE32 || arrow::is_time(type.id()) ||
         type.id() == arrow::Type::TIMESTAMP;
}

ArrowType IntegerOf(const ArrowType& type) {
  if (arrow::is_integer(type->id())) return type;
  return type->bit_width() == 32 ? arrow::int32() : arrow::int64();
}

std::optional<int> UnitOf(const arrow::DataType& type) {
  if (type.id() == arrow::Type::TIMESTAMP) return static_cast<const arrow::TimestampType&>(type).unit();
  if (arrow::is_time(type.id())) return static_cast<const arrow::TimeType&>(type).unit();
  return std::nullopt;
}

template <int64_t kDivisor>
void DivideDown(std::span<const int64_t> from, int64_t* to) {
  for (const int64_t value : from) *to++ = (value / kDivisor) - (value % kDivisor < 0 ? 1 : 0);
}

// Multiplies by 1000 to the power of `steps`. Arrow's own cast rounds towards zero, so moves a time before 1970 later.
Result<Array> Rescale(const arrow::Int64Array& values, int steps) {
  WEIR_ASSIGN_OR_RETURN(SharedBuffer bytes, Allocate<int64_t>(values.length()));
  const std::span from(values.raw_values(), values.length());
  auto* const to = bytes->mutable_data_as<int64_t>();
  if (steps == -1) DivideDown<1'000>(from, to);
  if (steps == -2) DivideDown<1'000'000>(from, to);
  if (steps == -3) DivideDown<1'000'000'000>(from, to);
  if (steps > 0) {
    const int64_t factor = std::array{1'000, 1'000'000, 1'000'000'000}[steps - 1];
    for (int64_t row = 0; row < values.length(); ++row) {
      if (__builtin_mul_overflow(from[row], factor, &to[row]) && values.IsValid(row)) {
        return Error(ErrorCode::kCorruptRecord, "the time {} does not fit a unit {} times finer", from[row], factor);
      }
    }
  }
  return Assemble(arrow::int64(), values, {std::move(bytes)});
}

Result<Array> ConformCounts(const ArrowType& type, const Array& values) {
  Array numbers = Relabel(*values, IntegerOf(values->type()));
  const std::optional<int> from = UnitOf(*values->type());
  const std::optional<int> to = UnitOf(*type);
  if (from && to && from != to) {
    WEIR_ASSIGN_OR_RETURN(numbers, Cast(numbers, arrow::int64()));
    WEIR_ASSIGN_OR_RETURN(numbers, Rescale(static_cast<const arrow::Int64Array&>(*numbers), *to - *from));
  }
  WEIR_ASSIGN_OR_RETURN(numbers, Cast(numbers, IntegerOf(type)));
  return Relabel(*numbers, type);
}

Result<Array> ConformRows(const ArrowType& type, const arrow::StructArray& rows) {
  if (rows.num_fields() != type->num_fields()) return Mismatch(rows, *type);
  arrow::ArrayDataVector children;
  for (int place = 0; place < rows.num_fields(); ++place) {
    WEIR_ASSIGN_OR_RETURN(Array child, FromArrow(rows.GetFlattenedField(place)));
    WEIR_ASSIGN_OR_RETURN(child, ConformField(*type->field(place), child, rows.null_count()));
    children.push_back(child->data());
  }
  return Assemble(type, rows, {}, std::move(children));
}

// A null list of a fixed size still takes its room among the items.
template <typename Lists>
Result<Array> ConformToFixedLists(const ArrowType& type, const Lists& lists, Array items) {
  const int64_t size = static_cast<const arrow::FixedSizeListType&>(*type).list_size();
  for (int64_t row = 0; row < lists.length(); ++row) {
    if (lists.IsValid(row) && lists.value_length(row) != size) {
      return Error(ErrorCode::kCorruptRecord, "a list has {} items rather than {}", lists.value_length(row), size);
    }
  }
  if (lists.null_count() > 0) {
    const int64_t count = lists.length() * size;
    WEIR_ASSIGN_OR_RETURN(const SharedBuffer validity, FromArrow(arrow::AllocateEmptyBitmap(count)));
    std::vector<int64_t> places(count);
    for (int64_t place = 0, next = 0; place < count; ++place) {
      if (lists.IsNull(place / size)) continue;
      arrow::bit_util::SetBit(validity->mutable_data(), place);
      places[place] = next++;
    }
    const arrow::Int64Array indices(count, arrow::Buffer::FromVector(std::move(places)), validity);
    WEIR_ASSIGN_OR_RETURN(items, FromArrow(arrow::compute::Take(*items, indices)));
  }
  WEIR_ASSIGN_OR_RETURN(items, ConformField(*type->field(0), items, lists.null_count() * size));
  return Assemble(type, lists, {}, {items->data()});
}

// A map is a list of rows.
template <typename Lists>
Result<Array> ConformLists(const ArrowType& type, const Lists& lists) {
  WEIR_ASSIGN_OR_RETURN(Array items, FromArrow(lists.Flatten()));
  if (type->id() == arrow::Type::FIXED_SIZE_LIST) return ConformToFixedLists(type, lists, std::move(items));
  if (type->id() != arrow::Type::LIST && type->id() != arrow::Type::MAP) return Mismatch(lists, *type);
  if (!std::in_range<int32_t>(items->length())) return Mismatch(lists, *type);
  WEIR_ASSIGN_OR_RETURN(items, ConformField(*type->field(0), items, 0));
  WEIR_ASSIGN_OR_RETURN(SharedBuffer offsets, Allocate<int32_t>(lists.length() + 1));
  auto* const ends = offsets->mutable_data_as<int32_t>();
  ends[0] = 0;
  for (int64_t row = 0; row < lists.length(); ++row) {
    ends[row + 1] = ends[row] + (lists.IsValid(row) ? static_cast<int32_t>(lists.value_length(row)) : 0);
  }
  return Assemble(type, lists, {std::move(offsets)}, {items->data()});
}

bool IsBytes(arrow::Type::type type) {
  return arrow::is_base_binary_like(type) || arrow::is_binary_view_like(type) || type == arrow::Type::FIXED_SIZE_BINARY;
}

Result<Array> ConformValues(const ArrowType& type, const Array& values) {
  const arrow::Type::type from = values->type_id();
  const arrow::Type::type to = type->id();
  switch (from) {
    case arrow::Type::STRUCT:
      if (to != from) return Mismatch(*values, *type);
      return ConformRows(type, static_cast<const arrow::StructArray&>(*values));
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return ConformLists(type, static_cast<const arrow::ListArray&>(*values));
    case arrow::Type::LARGE_LIST:
      return ConformLists(type, static_cast<const arrow::LargeListArray&>(*values));
    case arrow::Type::FIXED_SIZE_LIST:
      return ConformLists(type, static_cast<const arrow::FixedSizeListArray&>(*values));
    default:
      break;
  }
  if (values->type()->Equals(*type)) return values;
  if (IsCount(*values->type()) && IsCount(*type)) return ConformCounts(type, values);
  if ((IsBytes(from) && IsBytes(to)) || (arrow::is_decimal(from) && arrow::is_decimal(to)) ||
      (from == arrow::Type::FLOAT && to == arrow::Type::DOUBLE) || from == arrow::Type::DICTIONARY) {
    return Cast(values, type);
  }
  return Mismatch(*values, *type);
}

// `hidden_count` of the values are null because what holds them is.
Result<Array> ConformField(const arrow::Field& field, const Array& values, int64_t hidden_count) {
  Result<Array> conformed = ConformValues(field.type(), values);
  if (!conformed.ok()) return conformed.error().In("'{}'", field.name());
  if (field.nullable() || values->null_count() == 0) return conformed;
  if (values->null_count() > hidden_count) {
    return Error(ErrorCode::kCorruptRecord, "'{}' is NOT NULL, and has a null", field.name());
  }
  const auto data = (*conformed)->data()->Copy();
  data->buffers[0] = nullptr;
  data->null_count = 0;
  return arrow::MakeArray(data);
}

}  // namespace

Result<Batch> Conform(const std::shared_ptr<arrow::Schema>& schema, std::span<const Array> columns, int64_t row_count) {
  WEIR_CHECK(std::ssize(columns) == schema->num_fields());
  arrow::ArrayVector conformed(columns.begin(), columns.end());
  for (int place = 0; place < schema->num_fields(); ++place) {
    const arrow::Field& field = *schema->field(place);
    Array& column = conformed[place];
    if (!column) {
      WEIR_ASSIGN_OR_RETURN(column, FromArrow(arrow::MakeArrayOfNull(field.type(), row_count)));
    }
    WEIR_CHECK(column->length() == row_count);
    WEIR_ASSIGN_OR_RETURN(column, ConformField(field, column, 0));
  }
  return arrow::RecordBatch::Make(schema, row_count, std::move(conformed));
}

}  // namespace weir::lake
