// ColumnSummary::Add(), of parquet.h.
//
// Parquet's own statistics would not do: they count no NaNs, blur the two zeros, and are absent for INT96 and beside a
// long string. For the other types this pass takes about a nanosecond a value.
#include <algorithm>
#include <cmath>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/util/bit_run_reader.h>

#include "weir/lake/files/parquet.h"

namespace weir::lake {
namespace {

// Bytes, with their first eight as a number, by which most comparisons are settled.
struct Bytes {
  explicit Bytes(std::string_view bytes) : all(bytes) {
    if (bytes.size() >= sizeof head) {
      head = __builtin_bswap64(Load<uint64_t>(bytes.data()));
    } else {
      for (int shift = 56; const char byte : bytes)
        head |= uint64_t{static_cast<uint8_t>(byte)} << std::exchange(shift, shift - 8);
    }
  }
  bool operator<(const Bytes& other) const {
    if (head != other.head) return head < other.head;
    return all.size() <= sizeof head ? all.size() < other.all.size() : all < other.all;
  }

  uint64_t head = 0;
  std::string_view all;
};

bool IsBelow(double left, double right) {
  return left < right || (left == right && std::signbit(left) && !std::signbit(right));
}

// Of two bounds of one column, whose other two members are equal.
bool IsBelow(const Bound& left, const Bound& right) {
  return left.integer < right.integer || IsBelow(left.real, right.real) || left.bytes < right.bytes;
}

void Widen(ColumnSummary& summary, Bound lowest, Bound highest) {
  if (!summary.lowest || IsBelow(lowest, *summary.lowest)) summary.lowest = std::move(lowest);
  if (!summary.highest || IsBelow(*summary.highest, highest)) summary.highest = std::move(highest);
}

// Calls visit(first, end) for each stretch of rows that are not null.
template <typename Visit>
void VisitPresent(const arrow::Array& column, Visit visit) {
  arrow::internal::VisitSetBitRunsVoid(column.null_count() == 0 ? nullptr : column.null_bitmap_data(), column.offset(),
                                       column.length(),
                                       [&](int64_t first, int64_t count) { visit(first, first + count); });
}

// Of a column that is not all null.
template <typename Read>
auto RangeOf(const arrow::Array& column, Read read) {
  int64_t present = 0;
  while (column.IsNull(present)) ++present;
  std::pair range(read(present), read(present));
  VisitPresent(column, [&](int64_t first, int64_t end) {
    auto [lowest, highest] = range;
    for (int64_t row = first; row < end; ++row) {
      const auto value = read(row);
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
    range = {lowest, highest};
  });
  return range;
}

template <typename Read>
void AddIntegers(ColumnSummary& summary, const arrow::Array& column, Read read) {
  const auto [lowest, highest] = RangeOf(column, read);
  Widen(summary, {.integer = lowest}, {.integer = highest});
}

template <typename Integer>
void AddIntegers(ColumnSummary& summary, const arrow::Array& column) {
  const char* values = column.data()->GetValues<char>(1, column.offset() * sizeof(Integer));
  AddIntegers(summary, column, [values](int64_t row) { return Load<Integer>(values + (row * sizeof(Integer))); });
}

template <typename Float>
void AddFloats(ColumnSummary& summary, const arrow::Array& column) {
  const auto* values = column.data()->GetValues<Float>(1);
  double lowest = INFINITY;
  double highest = -INFINITY;
  int64_t nan_count = 0;
  VisitPresent(column, [&](int64_t first, int64_t end) {
    for (const double value : std::span(values + first, values + end)) {
      nan_count += std::isnan(value) ? 1 : 0;
      if (IsBelow(value, lowest)) lowest = value;
      if (IsBelow(highest, value)) highest = value;
    }
  });
  summary.nan_count += nan_count;
  if (lowest <= highest) Widen(summary, {.real = lowest}, {.real = highest});
}

template <typename Strings>
void AddBytes(ColumnSummary& summary, const Strings& column) {
  const auto [lowest, highest] = RangeOf(column, [&column](int64_t row) { return Bytes(column.GetView(row)); });
  Widen(summary, {.bytes = std::string(lowest.all)}, {.bytes = std::string(highest.all)});
}

}  // namespace

void ColumnSummary::Add(const arrow::Array& column) {
  null_count += column.null_count();
  if (column.null_count() == column.length()) return;
  switch (column.type_id()) {
    case arrow::Type::BOOL:
      return AddIntegers(*this, column, [&flags = static_cast<const arrow::BooleanArray&>(column)](int64_t row) {
        return flags.Value(row) ? 1 : 0;
      });
    case arrow::Type::INT8:
      return AddIntegers<int8_t>(*this, column);
    case arrow::Type::INT16:
      return AddIntegers<int16_t>(*this, column);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return AddIntegers<int32_t>(*this, column);
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
      return AddIntegers<int64_t>(*this, column);
    case arrow::Type::DECIMAL128:
      return AddIntegers<Int128>(*this, column);
    case arrow::Type::FLOAT:
      return AddFloats<float>(*this, column);
    case arrow::Type::DOUBLE:
      return AddFloats<double>(*this, column);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return AddBytes(*this, static_cast<const arrow::BinaryArray&>(column));
    case arrow::Type::FIXED_SIZE_BINARY:
      return AddBytes(*this, static_cast<const arrow::FixedSizeBinaryArray&>(column));
    default:
      return;
  }
}

}  // namespace weir::lake
