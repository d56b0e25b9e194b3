// The readers of row_layout.h.

#include "weir/record/cell_bytes.h"
#include "weir/record/limits.h"
#include "weir/record/row_layout.h"
#include "weir/record/scalars.h"
#include "weir/record/varint_word.h"

namespace weir {
namespace {

[[gnu::always_inline]] inline uint64_t TakeVarint(ByteReader& in) {
  if (in.remaining() < sizeof(uint64_t)) return in.Varint();
  const auto word = Load<uint64_t>(in.rest().data());
  if ((word & 0x80) == 0) return in.Fixed<uint8_t>();
  const VarintWord varint(word);
  in.Bytes(std::min(varint.size_bytes, sizeof word));
  return varint.goes_on() ? varint.bits | in.Varint() << 56 : varint.bits;
}

// The values of a compacted or an indexed row, in order.
template <RowFormat Format>
class CellSource {
 public:
  CellSource(std::string_view values, std::string_view lengths) : values_(values), lengths_(lengths) {}

  bool ok() const { return values_.ok(); }
  size_t remaining() const { return values_.remaining(); }

  // A nested value comes as its bytes. Null if the value is malformed; if it is cut short, ok() tells.
  [[gnu::always_inline]] Value Take(const CellType& type) {
    switch (type.shape) {
      case Shape::kBool:
        return Value::Integer(values_.Fixed<uint8_t>() != 0);
      case Shape::kInt8:
        return Value::Integer(values_.Fixed<int8_t>());
      case Shape::kInt16:
        return Value::Integer(values_.Fixed<int16_t>());
      case Shape::kInt32:
      case Shape::kTime:
        return Value::Integer(Number<int32_t>());
      case Shape::kInt64:
      case Shape::kShortTimestamp:
        return Value::Integer(Number<int64_t>());
      case Shape::kFloat:
        return Value::Float32(values_.Fixed<float>());
      case Shape::kDouble:
        return Value::Float64(values_.Fixed<double>());
      case Shape::kShortDecimal:
        return Value::Decimal(Number<int64_t>());
      case Shape::kLongDecimal:
        return DecimalBytes::Parse(Sized());
      case Shape::kLongTimestamp: {
        const auto millis = Number<int64_t>();
        return Value::Timestamp(millis, Number<int32_t>());
      }
      case Shape::kChar:
        return Value::Bytes(kIndexed ? WithoutPadding(values_.Bytes(type.length)) : Sized());
      case Shape::kBinary:
        return Value::Bytes(kIndexed ? values_.Bytes(type.length) : Sized());
      default:
        return Value::Bytes(Sized());
    }
  }

 private:
  static constexpr bool kIndexed = Format == RowFormat::kIndexed;

  static std::string_view WithoutPadding(std::string_view text) {
    return text.substr(0, text.find_last_not_of('\0') + 1);
  }
  template <typename T>
  [[gnu::always_inline]] T Number() {
    return kIndexed ? values_.Fixed<T>() : static_cast<T>(TakeVarint(values_));
  }
  [[gnu::always_inline]] std::string_view Sized() {
    return values_.Bytes(kIndexed ? lengths_.Fixed<uint32_t>() : TakeVarint(values_));
  }

  ByteReader values_;
  ByteReader lengths_;
};

// The values of an array or an aligned row, in order. Those outside their slots must be in order too, and apart:
// if slots could share bytes, a small row could stand for an enormous one.
class SlotSource {
 public:
  SlotSource(std::string_view container, size_t slots_end) : container_(container), free_from_(slots_end) {}

  // A nested value comes as its bytes. Null if the value is malformed.
  Value Take(const CellType& type, const char* slot) {
    switch (type.shape) {
      case Shape::kBool:
        return Value::Integer(*slot != 0);
      case Shape::kInt8:
        return Value::Integer(Load<int8_t>(slot));
      case Shape::kInt16:
        return Value::Integer(Load<int16_t>(slot));
      case Shape::kInt32:
      case Shape::kTime:
        return Value::Integer(Load<int32_t>(slot));
      case Shape::kInt64:
      case Shape::kShortTimestamp:
        return Value::Integer(Load<int64_t>(slot));
      case Shape::kFloat:
        return Value::Float32(Load<float>(slot));
      case Shape::kDouble:
        return Value::Float64(Load<double>(slot));
      case Shape::kShortDecimal:
        return Value::Decimal(Load<int64_t>(slot));
      case Shape::kLongDecimal:
        return DecimalBytes::Parse(Outside(slot, Load<uint32_t>(slot)).bytes());
      case Shape::kLongTimestamp: {
        const Value millis = Outside(slot, sizeof(int64_t));
        return millis.is_null() ? millis : Value::Timestamp(Load<int64_t>(millis.bytes().data()), Load<int32_t>(slot));
      }
      default: {
        const auto last = Load<uint8_t>(slot + kSlotBytes - 1);
        if (last < kInSlotFlag) return Outside(slot, Load<uint32_t>(slot));
        const size_t size = last - kInSlotFlag;
        return size < kSlotBytes && !type.is_nested() ? Value::Bytes({slot, size}) : Value();
      }
    }
  }

 private:
  Value Outside(const char* slot, size_t size) {
    const size_t offset = Load<uint32_t>(slot + sizeof(uint32_t));
    if (offset < free_from_ || offset + size > container_.size()) return {};
    free_from_ = offset + size;
    return Value::Bytes(container_.substr(offset, size));
  }

  std::string_view container_;
  size_t free_from_;
};

template <RowFormat Format>
class RowReader {
 public:
  explicit RowReader(Arena& arena) : arena_(arena) {}

  Status Read(const CellType& type, std::string_view bytes, MutableRow row) {
    if (ReadFields(type, bytes, row.data())) [[likely]]
      return {};
    if (too_large_) return TooManyNestedValues();
    if (failed_ == nullptr) {
      return Error(ErrorCode::kInvalidArgument, "a row of {} bytes does not fit its schema", bytes.size());
    }
    return Error(ErrorCode::kInvalidArgument, "a row does not fit its schema: column '{}' is cut short or malformed",
                 failed_->name);
  }

 private:
  bool ReadFields(const CellType& type, std::string_view bytes, Value* out) {
    const std::span<const CellType> fields = type.children;
    const size_t null_bytes = BitmapBytes(fields.size());
    const size_t length_bytes = Format == RowFormat::kIndexed ? type.indexed_lengths * sizeof(uint32_t) : 0;
    if (bytes.size() < null_bytes + length_bytes) return false;
    CellSource<Format> cells(bytes.substr(null_bytes + length_bytes), bytes.substr(null_bytes, length_bytes));
    for (size_t i = 0; i < fields.size(); ++i) {
      if (GetBit(bytes.data(), i)) {
        out[i] = Value();
        continue;
      }
      out[i] = cells.Take(fields[i]);
      if (!cells.ok() || !Complete(fields[i], out[i])) [[unlikely]] {
        failed_ = &fields[i];
        return false;
      }
    }
    return cells.remaining() == 0;
  }

  // Finishes a value that was just taken.
  [[gnu::always_inline]] bool Complete(const CellType& type, Value& value) {
    return !value.is_null() && (!type.is_nested() || Unpack(type, value));
  }

  // Turns the bytes of a nested value into its items.
  [[gnu::noinline]] bool Unpack(const CellType& type, Value& value) {
    const std::string_view bytes = value.bytes();
    if (type.shape == Shape::kRow) {
      Value* fields = Allocate(type.children.size(), value);
      return !too_large_ && ReadFields(type, bytes, fields);
    }
    if (type.shape == Shape::kMap) return UnpackMap(type, bytes, value);
    const std::optional<size_t> count = CountElements(type.element(), bytes);
    if (!count) return false;
    Value* elements = Allocate(*count, value);
    return !too_large_ && ReadElements(type.element(), bytes, *count, elements, 1);
  }

  bool UnpackMap(const CellType& type, std::string_view bytes, Value& value) {
    ByteReader in(bytes);
    const std::string_view keys = in.Bytes(in.Fixed<uint32_t>());
    const std::optional<size_t> count = CountElements(type.key(), keys);
    if (!count || count != CountElements(type.value(), in.rest())) return false;
    Value* items = Allocate(*count * 2, value);
    if (too_large_) return false;
    return *count == 0 || (ReadElements(type.key(), keys, *count, items, 2) &&
                           ReadElements(type.value(), in.rest(), *count, items + 1, 2));
  }

  // Nothing if the array is too short to have slots for them.
  static std::optional<size_t> CountElements(const CellType& element, std::string_view array) {
    const size_t count = ByteReader(array).Fixed<uint32_t>();
    if (ArrayHeaderBytes(count) + count * ArraySlotBytes(element.shape) > array.size()) return std::nullopt;
    return count;
  }

  bool ReadElements(const CellType& element, std::string_view array, size_t count, Value* out, size_t stride) {
    const size_t first_slot = ArrayHeaderBytes(count);
    const size_t slot_bytes = ArraySlotBytes(element.shape);
    SlotSource slots(array, first_slot + count * slot_bytes);
    for (size_t i = 0; i < count; ++i) {
      if (GetBit(array.data() + sizeof(int32_t), i)) continue;
      Value& item = out[i * stride];
      item = slots.Take(element, array.data() + first_slot + i * slot_bytes);
      if (!Complete(element, item)) return false;
    }
    return true;
  }

  // Gives `value` that many null items.
  Value* Allocate(size_t count, Value& value) {
    too_large_ = !HasRoomForValues(arena_, count);
    if (too_large_) return nullptr;
    const MutableRow items = arena_.MakeArray<Value>(count);
    value = Value::Items(items);
    return items.data();
  }

  Arena& arena_;
  const CellType* failed_ = nullptr;  // The outermost field that could not be read.
  bool too_large_ = false;
};

}  // namespace

Status ReadRow(RowFormat format, const CellType& type, std::string_view bytes, Arena& arena, MutableRow row) {
  WEIR_CHECK(row.size() >= type.children.size());
  std::ranges::fill(row.subspan(type.children.size()), Value());
  if (format == RowFormat::kIndexed) return RowReader<RowFormat::kIndexed>(arena).Read(type, bytes, row);
  return RowReader<RowFormat::kCompacted>(arena).Read(type, bytes, row);
}

bool ReadCompactedValues(const ColumnSubset& columns, std::string_view bytes, MutableRow row) {
  CellSource<RowFormat::kCompacted> cells(bytes, {});
  for (size_t i = 0; i < columns.types.size(); ++i) {
    Value& value = row[columns.positions[i]];
    value = cells.Take(columns.types[i]);
    if (value.is_null()) return false;
  }
  return cells.ok() && cells.remaining() == 0;
}

bool ReadAlignedRow(const ColumnSubset& columns, std::string_view bytes, MutableRow row) {
  const size_t count = columns.types.size();
  const size_t first_slot = AlignedRowHeaderBytes(count);
  if (first_slot + count * kSlotBytes > bytes.size()) return false;
  SlotSource slots(bytes, first_slot + count * kSlotBytes);
  for (size_t i = 0; i < count; ++i) {
    Value& value = row[columns.positions[i]];
    value = Value();
    if (GetBit(bytes.data(), kAlignedRowReservedBits + i)) continue;
    if (!columns.types[i].is_nested()) value = slots.Take(columns.types[i], &bytes[first_slot + i * kSlotBytes]);
    if (value.is_null()) return false;
  }
  return true;
}

}  // namespace weir
