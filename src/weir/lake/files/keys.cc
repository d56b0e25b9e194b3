#include "weir/lake/files/keys.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/arrow_result.h"

namespace weir::lake {
namespace {

// Where the next byte of each row's key goes.
using Cursors = std::span<char*>;

template <typename Unsigned>
void PutBigEndian(char*& to, Unsigned number) {
  for (int shift = (8 * sizeof number) - 8; shift >= 0; shift -= 8) *to++ = static_cast<char>(number >> shift);
}

template <typename Unsigned>
constexpr Unsigned kSignBit = Unsigned{1} << ((8 * sizeof(Unsigned)) - 1);

template <typename Unsigned>
void PutIntegers(const arrow::ArrayData& column, Cursors cursors) {
  const char* from = column.GetValues<char>(1, column.offset * sizeof(Unsigned));
  for (char* cursor : cursors) {
    PutBigEndian<Unsigned>(cursor, Load<Unsigned>(from) ^ kSignBit<Unsigned>);
    from += sizeof(Unsigned);
  }
  for (char*& cursor : cursors) cursor += sizeof(Unsigned);
}

template <typename Float, typename Unsigned>
void PutFloats(const arrow::ArrayData& column, Cursors cursors) {
  const auto* from = column.GetValues<Float>(1);
  for (char*& cursor : cursors) {
    const Float number = *from++;
    const auto bits = std::bit_cast<Unsigned>(std::isnan(number) ? std::numeric_limits<Float>::quiet_NaN() : number);
    PutBigEndian<Unsigned>(cursor, (bits & kSignBit<Unsigned>) != 0 ? ~bits : bits | kSignBit<Unsigned>);
  }
}

template <typename Strings>
void PutBytes(const Strings& column, Cursors cursors) {
  for (int64_t row = 0; row < column.length(); ++row) {
    cursors[row] = std::ranges::copy(column.GetView(row), cursors[row]).out;
  }
}

// So that a string comes before any that it begins, whatever follows: 00 is written as 00 01, and 00 00 ends it.
void PutEscaped(const arrow::BinaryArray& column, Cursors cursors) {
  for (int64_t row = 0; row < column.length(); ++row) {
    char* to = cursors[row];
    for (const char byte : column.GetView(row)) {
      *to++ = byte;
      if (byte == 0) *to++ = 1;
    }
    cursors[row] = std::fill_n(to, 2, 0);
  }
}

void PutColumn(const arrow::Array& column, bool is_last, Cursors cursors) {
  const arrow::ArrayData& data = *column.data();
  switch (column.type_id()) {
    case arrow::Type::BOOL:
      for (int64_t row = 0; row < column.length(); ++row) {
        *cursors[row]++ = static_cast<const arrow::BooleanArray&>(column).Value(row) ? 1 : 0;
      }
      return;
    case arrow::Type::FLOAT:
      return PutFloats<float, uint32_t>(data, cursors);
    case arrow::Type::DOUBLE:
      return PutFloats<double, uint64_t>(data, cursors);
    case arrow::Type::FIXED_SIZE_BINARY:
      return PutBytes(static_cast<const arrow::FixedSizeBinaryArray&>(column), cursors);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      if (is_last) return PutBytes(static_cast<const arrow::BinaryArray&>(column), cursors);
      return PutEscaped(static_cast<const arrow::BinaryArray&>(column), cursors);
    default:
      break;
  }
  switch (column.type()->byte_width()) {
    case 1:
      return PutIntegers<uint8_t>(data, cursors);
    case 2:
      return PutIntegers<uint16_t>(data, cursors);
    case 4:
      return PutIntegers<uint32_t>(data, cursors);
    case 8:
      return PutIntegers<uint64_t>(data, cursors);
    default:
      return PutIntegers<__uint128_t>(data, cursors);
  }
}

void AddSizes(const arrow::Array& column, bool is_last, std::span<size_t> sizes) {
  if (!arrow::is_binary_like(column.type_id())) {
    const size_t width = (column.type()->bit_width() + 7) / 8;
    for (size_t& size : sizes) size += width;
    return;
  }
  for (int64_t row = 0; row < column.length(); ++row) {
    const std::string_view bytes = static_cast<const arrow::BinaryArray&>(column).GetView(row);
    sizes[row] += bytes.size() + (is_last ? 0 : std::ranges::count(bytes, 0) + 2);
  }
}

bool CanBeKey(arrow::Type::type type) {
  return arrow::is_signed_integer(type) || arrow::is_binary_like(type) || arrow::is_temporal(type) ||
         type == arrow::Type::BOOL || type == arrow::Type::FLOAT || type == arrow::Type::DOUBLE ||
         type == arrow::Type::DECIMAL128 || type == arrow::Type::FIXED_SIZE_BINARY;
}

}  // namespace

Result<Keys> Keys::Of(const arrow::RecordBatch& rows, std::span<const int32_t> columns) {
  Keys keys;
  if (rows.num_rows() == 0) return keys;
  keys.ends_.resize(rows.num_rows());
  for (const int32_t& place : columns) {
    const arrow::Array& column = *rows.column(place);
    if (!CanBeKey(column.type_id()) || column.null_count() > 0) {
      return Error(ErrorCode::kCorruptRecord, "'{}' cannot be a key: it is a {} with {} nulls", rows.column_name(place),
                   column.type()->ToString(), column.null_count());
    }
    AddSizes(column, &place == &columns.back(), keys.ends_);
  }
  std::partial_sum(keys.ends_.begin(), keys.ends_.end(), keys.ends_.begin());
  keys.bytes_.resize(keys.ends_.back());
  std::vector<char*> cursors(keys.ends_.size(), keys.bytes_.data());
  for (size_t row = 1; row < cursors.size(); ++row) cursors[row] += keys.ends_[row - 1];
  for (const int32_t& place : columns) PutColumn(*rows.column(place), &place == &columns.back(), cursors);
  return keys;
}

std::vector<int64_t> Keys::Order() const {
  const Keys& keys = *this;
  std::vector<int64_t> order(ends_.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::ranges::is_sorted(order, {}, [&keys](int64_t row) { return keys[row]; })) return order;

  // Most comparisons are settled by the first eight bytes in which the keys differ at all, with no look at the keys.
  std::string_view shared = keys[0];
  for (const int64_t row : order) shared = {shared.begin(), std::ranges::mismatch(shared, keys[row]).in1};
  struct Entry {
    uint64_t head;
    int64_t row;
  };
  std::vector<Entry> entries;
  entries.reserve(order.size());
  for (const int64_t row : order) {
    char head[sizeof(uint64_t)] = {};
    keys[row].copy(head, sizeof head, shared.size());
    entries.push_back({__builtin_bswap64(Load<uint64_t>(head)), row});
  }
  std::ranges::sort(entries, [&keys](const Entry& left, const Entry& right) {
    if (left.head != right.head) return left.head < right.head;
    const int comparison = keys[left.row].compare(keys[right.row]);
    return comparison != 0 ? comparison < 0 : left.row < right.row;
  });
  std::ranges::transform(entries, order.begin(), &Entry::row);
  return order;
}

std::vector<int64_t> Keys::LastOfEach(std::span<const int64_t> order) const {
  std::vector<int64_t> last;
  last.reserve(order.size());
  for (size_t place = 0; place < order.size(); ++place) {
    if (place + 1 == order.size() || (*this)[order[place]] != (*this)[order[place + 1]]) last.push_back(order[place]);
  }
  return last;
}

Result<std::optional<Changes>> Gather(ChangeReader& reader, size_t size_bytes) {
  constexpr size_t kBytesBesideRow = sizeof(ChangeType) + (2 * sizeof(int64_t));
  std::vector<Batch> rows;
  arrow::ArrayVector offsets;
  arrow::ArrayVector times;
  Changes all;
  for (size_t held_bytes = 0; rows.empty() || held_bytes < size_bytes;) {
    WEIR_ASSIGN_OR_RETURN(std::optional<Changes> next, reader.Next());
    if (!next) break;
    held_bytes += SizeBytesOf(*next->rows) + (next->types.size() * kBytesBesideRow);
    rows.push_back(std::move(next->rows));
    all.types.insert(all.types.end(), next->types.begin(), next->types.end());
    offsets.push_back(std::move(next->offsets));
    times.push_back(std::move(next->times));
  }
  if (rows.empty()) return std::nullopt;
  if (rows.size() == 1) return Changes{rows[0], std::move(all.types), offsets[0], times[0]};
  WEIR_ASSIGN_OR_RETURN(all.rows, Concatenate(rows));
  WEIR_ASSIGN_OR_RETURN(all.offsets, FromArrow(arrow::Concatenate(offsets)));
  WEIR_ASSIGN_OR_RETURN(all.times, FromArrow(arrow::Concatenate(times)));
  return all;
}

}  // namespace weir::lake
