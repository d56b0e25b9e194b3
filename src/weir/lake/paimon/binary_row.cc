#include "weir/lake/paimon/binary_row.h"

#include <numeric>

#include "weir/record/scalars.h"

namespace weir::lake::paimon {
namespace {

constexpr size_t kCountBytes = sizeof(uint32_t);

}  // namespace

BinaryRowCodec::BinaryRowCodec(std::vector<Field> fields) : fields_(std::move(fields)) {
  std::vector<int32_t> positions(fields_.size());
  std::iota(positions.begin(), positions.end(), 0);
  columns_ = ColumnSubset::Of(fields_, positions);
}

std::string BinaryRowCodec::Encode(Row row) const {
  Buffer out;
  out.AppendFixed(__builtin_bswap32(fields_.size()));
  WriteAlignedRow(columns_, row, out);
  return std::string(out.view());
}

Result<std::vector<Value>> BinaryRowCodec::Decode(std::string_view bytes) const {
  std::vector<Value> row(fields_.size());
  if (bytes.size() < kCountBytes || FieldCountOf(bytes) != row.size() ||
      !ReadAlignedRow(columns_, bytes.substr(kCountBytes), row)) {
    return Error(ErrorCode::kCorruptRecord, "a row of {} bytes does not fit its {} columns", bytes.size(), row.size());
  }
  return row;
}

std::strong_ordering BinaryRowCodec::Compare(std::string_view left, std::string_view right) const {
  const std::vector<Value> lefts = *Decode(left);
  const std::vector<Value> rights = *Decode(right);
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (const auto order = CompareNullable(fields_[i].type, lefts[i], rights[i]); order != 0) return order;
  }
  return std::strong_ordering::equal;
}

std::strong_ordering CompareNullable(const DataType& type, Value left, Value right) {
  if (left.is_null() || right.is_null()) return right.is_null() <=> left.is_null();
  return CompareScalars(type, left, right);
}

size_t FieldCountOf(std::string_view row) { return __builtin_bswap32(ByteReader(row).Fixed<uint32_t>()); }

std::optional<int64_t> SlotOf(std::string_view row, size_t field) {
  const size_t count = FieldCountOf(row);
  const size_t slot = kCountBytes + AlignedRowHeaderBytes(count) + field * kSlotBytes;
  if (field >= count || slot + kSlotBytes > row.size()) return std::nullopt;
  const size_t null_bit = kAlignedRowReservedBits + field;
  if ((row[kCountBytes + null_bit / 8] >> null_bit % 8 & 1) != 0) return std::nullopt;
  return Load<int64_t>(&row[slot]);
}

}  // namespace weir::lake::paimon
