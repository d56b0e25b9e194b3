#include "weir/record/row_transposer.h"

#include "weir/record/limits.h"
#include "weir/record/scalars.h"
#include "weir/record/varint_word.h"

namespace weir {
namespace {

// A tile's rows stay in the first cache, and a column's bits for them fill one word.
constexpr size_t kTileRows = 64;
// Any cell is read, and a short text copied, as if it had this many bytes. Whether it had is checked after its row.
constexpr size_t kOverreadBytes = 32;

template <typename T>
struct Parsed {
  T value;
  size_t size_bytes;
  bool is_exact = true;  // It is valid, and encoding its value gives these same bytes.
};

[[gnu::noinline]] Parsed<uint64_t> ParseLongVarint(const char* at) {
  const uint64_t value = ByteReader({at, kMaxVarintBytes}).Varint();
  std::array<char, kMaxVarintBytes> again{};
  const size_t size_bytes = StoreVarint(again.data(), value) - again.data();
  return {value, size_bytes, std::memcmp(at, again.data(), size_bytes) == 0};
}

// An INT is the varint of its 32 bits, so a negative one takes five bytes.
template <typename T>
[[gnu::always_inline]] inline Parsed<T> ParseVarint(const char* at) {
  const VarintWord word(Load<uint64_t>(at));
  const Parsed<uint64_t> wide =
      word.goes_on() ? ParseLongVarint(at)
                     : Parsed{word.bits, word.size_bytes, (word.bits | 1) >> 7 * (word.size_bytes - 1) != 0};
  return {static_cast<T>(wide.value), wide.size_bytes,
          wide.is_exact && wide.value <= std::numeric_limits<std::make_unsigned_t<T>>::max()};
}

template <typename T>
[[gnu::always_inline]] inline Parsed<T> ParseBits(const CellType& /*type*/, const char* at) {
  return {Load<T>(at), sizeof(T)};
}

template <typename T>
[[gnu::always_inline]] inline Parsed<T> ParseVarintCell(const CellType& /*type*/, const char* at) {
  return ParseVarint<T>(at);
}

[[gnu::always_inline]] inline Parsed<Int128> ParseShortDecimal(const CellType& type, const char* at) {
  const auto [unscaled, size_bytes, is_exact] = ParseVarint<int64_t>(at);
  return {unscaled, size_bytes, is_exact && FitsPrecision(type, unscaled)};
}

Parsed<Int128> ParseLongDecimal(const CellType& type, const char* at) {
  const std::string_view bytes(at + 1, std::min<size_t>(Load<uint8_t>(at), kMaxDecimalBytes + 1));
  const Int128 unscaled = DecimalBytes::Parse(bytes).decimal();
  return {unscaled, 1 + bytes.size(), DecimalBytes(unscaled).view() == bytes && FitsPrecision(type, unscaled)};
}

[[gnu::always_inline]] inline Parsed<int64_t> InUnits(const CellType& type, Parsed<int64_t> millis, int32_t nanos) {
  const Int128 units = ToUnits(type.unit, millis.value, nanos);
  const Value cut = CutToUnit(type.unit, Value::Timestamp(millis.value, nanos));
  const bool is_whole = cut.millis() == millis.value && cut.nanos() == nanos && units == static_cast<int64_t>(units);
  return {static_cast<int64_t>(units), millis.size_bytes, millis.is_exact && is_whole};
}

template <typename T>
Parsed<T> ParseTime(const CellType& type, const char* at) {
  const auto [millis, size_bytes, is_exact] = ParseVarint<int32_t>(at);
  const Parsed<int64_t> units = InUnits(type, {millis, size_bytes, is_exact}, 0);
  return {static_cast<T>(units.value), size_bytes, units.is_exact && millis >= 0 && millis < kMillisPerDay};
}

[[gnu::always_inline]] inline Parsed<int64_t> ParseShortTimestamp(const CellType& type, const char* at) {
  return InUnits(type, ParseVarint<int64_t>(at), 0);
}

[[gnu::always_inline]] inline Parsed<int64_t> ParseLongTimestamp(const CellType& type, const char* at) {
  const Parsed<int64_t> millis = ParseVarint<int64_t>(at);
  const Parsed<int32_t> nanos = ParseVarint<int32_t>(at + millis.size_bytes);
  const bool is_exact = millis.is_exact && nanos.is_exact && nanos.value >= 0 && nanos.value < kNanosPerMilli;
  return InUnits(type, {millis.value, millis.size_bytes + nanos.size_bytes, is_exact}, nanos.value);
}

}  // namespace

// A copy of some rows with bytes to spare after it, and how far each has been read.
class RowTransposer::Tile {
 public:
  struct Cursor {
    size_t remaining() const { return end - std::min(at, end); }
    // Once past the end it stays just past it.
    void Skip(size_t size_bytes) { at = std::min(at + size_bytes, end + 1); }

    const char* nulls;
    const char* at;
    const char* end;
  };

  Tile(std::span<const std::string_view> rows, size_t fields, Buffer& bytes) : count_(rows.size()), fields_(fields) {
    bytes.Clear();
    for (const std::string_view row : rows) bytes.Append(row);
    size_bytes_ = bytes.size();
    bytes.AppendZeros(1 + kOverreadBytes);
    const char* next = bytes.data();
    for (size_t i = 0; i < count_; next += rows[i++].size()) {
      cursors_[i] = {next, next + BitmapBytes(fields), next + rows[i].size()};
    }
  }

  std::span<Cursor> cursors() { return {cursors_.data(), count_}; }
  size_t size_bytes() const { return size_bytes_; }

  // Every row has been read to its last byte, and has no null bits beyond its fields.
  bool IsUsedUp() {
    return std::ranges::all_of(cursors(), [this](const Cursor& row) {
      return row.at == row.end && (fields_ % 8 == 0 || Load<uint8_t>(row.nulls + fields_ / 8) >> fields_ % 8 == 0);
    });
  }

 private:
  std::array<Cursor, kTileRows> cursors_;
  size_t count_;
  size_t fields_;
  size_t size_bytes_;
};

class RowTransposer::Column {
 public:
  Column(const CellType& type, size_t position) : type_(type), position_(position) {}

  void Clear() {
    validity_.Clear();
    values_.Clear();
    data_.Clear();
    null_count_ = 0;
    if (type_.has_arrow_data()) values_.AppendFixed<int32_t>(0);
  }

  // Takes the next cell of each row. False if one is not exact.
  bool Take(Tile& tile) {
    uint64_t nulls = 0;
    size_t row = 0;
    for (const Tile::Cursor& cursor : tile.cursors()) nulls |= uint64_t{GetBit(cursor.nulls, position_)} << row++;
    validity_.AppendFixed(~nulls);
    null_count_ += std::popcount(nulls);
    return (nulls == 0 || type_.nullable) && TakeValues(tile, nulls);
  }

  ArrowColumn Finish(size_t length) const {
    return {.length = length,
            .null_count = null_count_,
            .buffers = {validity_.view().substr(0, null_count_ > 0 ? BitmapBytes(length) : 0),
                        values_.view().substr(0, ArrowValueBytes(type_, length)), data_.view()}};
  }

 private:
  bool TakeValues(Tile& tile, uint64_t nulls) {
    switch (type_.shape) {
      case Shape::kBool:
        return TakeBooleans(tile, nulls);
      case Shape::kInt8:
        return TakeEach<ParseBits<uint8_t>>(tile, nulls);
      case Shape::kInt16:
        return TakeEach<ParseBits<uint16_t>>(tile, nulls);
      case Shape::kFloat:
        return TakeEach<ParseBits<uint32_t>>(tile, nulls);
      case Shape::kDouble:
        return TakeEach<ParseBits<uint64_t>>(tile, nulls);
      case Shape::kInt32:
        return TakeEach<ParseVarintCell<int32_t>>(tile, nulls);
      case Shape::kInt64:
        return TakeEach<ParseVarintCell<int64_t>>(tile, nulls);
      case Shape::kTime:
        return type_.arrow_width == sizeof(int32_t) ? TakeEach<ParseTime<int32_t>>(tile, nulls)
                                                    : TakeEach<ParseTime<int64_t>>(tile, nulls);
      case Shape::kShortDecimal:
        return TakeEach<ParseShortDecimal>(tile, nulls);
      case Shape::kLongDecimal:
        return TakeEach<ParseLongDecimal>(tile, nulls);
      case Shape::kShortTimestamp:
        return TakeEach<ParseShortTimestamp>(tile, nulls);
      case Shape::kLongTimestamp:
        return TakeEach<ParseLongTimestamp>(tile, nulls);
      case Shape::kBinary:
        return TakeBinaries(tile, nulls);
      default:
        return type_.has_arrow_data() && TakeStrings(tile, nulls);
    }
  }

  // A null is parsed like any cell and then masked away, as a branch on it would often be mispredicted.
  template <auto Parse>
  bool TakeEach(Tile& tile, uint64_t nulls) {
    using T = decltype(Parse(type_, nullptr).value);
    char* to = values_.Extend(tile.cursors().size() * sizeof(T));
    uint64_t inexact = 0;
    for (Tile::Cursor& row : tile.cursors()) {
      const uint64_t is_present = ~nulls & 1;
      const Parsed<T> cell = Parse(type_, row.at);
      Store<T>(to, cell.value & -static_cast<T>(is_present));
      row.Skip(cell.size_bytes & -is_present);
      inexact |= is_present & uint64_t{!cell.is_exact};
      to += sizeof(T);
      nulls >>= 1;
    }
    return inexact == 0;
  }

  bool TakeBooleans(Tile& tile, uint64_t nulls) {
    uint64_t bits = 0;
    size_t index = 0;
    for (Tile::Cursor& row : tile.cursors()) {
      const uint64_t is_present = ~nulls >> index & 1;
      const uint64_t byte = Load<uint8_t>(row.at) & -is_present;
      if (byte > 1) return false;
      bits |= byte << index++;
      row.Skip(is_present);
    }
    values_.AppendFixed(bits);
    return true;
  }

  // Nothing if they are not exact, or not all there.
  [[gnu::always_inline]] static std::optional<std::string_view> TakeSized(Tile::Cursor& row) {
    const auto [size_bytes, length_bytes, is_exact] = ParseVarint<uint32_t>(row.at);
    if (!is_exact || length_bytes + size_bytes > row.remaining()) return std::nullopt;
    row.at += length_bytes + size_bytes;
    return std::string_view(row.at - size_bytes, size_bytes);
  }

  bool TakeBinaries(Tile& tile, uint64_t nulls) {
    for (Tile::Cursor& row : tile.cursors()) {
      if ((std::exchange(nulls, nulls >> 1) & 1) != 0) {
        values_.AppendZeros(type_.length);
        continue;
      }
      const std::optional<std::string_view> bytes = TakeSized(row);
      if (!bytes || bytes->size() != type_.length) return false;
      values_.Append(*bytes);
    }
    return true;
  }

  bool TakeStrings(Tile& tile, uint64_t nulls) {
    char* const first = data_.Room(tile.size_bytes() + kOverreadBytes);
    const char* const start = data_.data();
    char* const offsets = values_.Extend(tile.cursors().size() * sizeof(int32_t));
    char* to = first;
    char* offset = offsets;
    for (Tile::Cursor& row : tile.cursors()) {
      if ((std::exchange(nulls, nulls >> 1) & 1) == 0) {
        const std::optional<std::string_view> bytes = TakeSized(row);
        if (!bytes) return false;
        std::memcpy(to, bytes->data(), kOverreadBytes);
        if (bytes->size() > kOverreadBytes) std::memcpy(to, bytes->data(), bytes->size());
        to += bytes->size();
      }
      Store<int32_t>(offset, to - start);
      offset += sizeof(int32_t);
    }
    data_.EndAt(to);
    if (!type_.is_text() || IsAscii({first, to})) return true;
    for (const char* end = offsets; end < offset; end += sizeof(int32_t)) {
      if (!IsUtf8({start + Load<int32_t>(end - sizeof(int32_t)), start + Load<int32_t>(end)})) return false;
    }
    return true;
  }

  const CellType& type_;
  size_t position_;
  Buffer validity_;
  Buffer values_;  // Or offsets.
  Buffer data_;
  size_t null_count_ = 0;
};

RowTransposer::RowTransposer(std::span<const Field> columns) : type_(CellType::OfRow(columns)) {
  for (const CellType& column : type_.children) columns_.emplace_back(column, columns_.size());
}

RowTransposer::~RowTransposer() = default;

std::optional<ArrowColumn> RowTransposer::Transpose(std::span<const std::string_view> rows) {
  size_t size_bytes = 0;
  for (const CellType& column : type_.children) size_bytes += rows.size() * std::max<size_t>(column.arrow_width, 4);
  for (const std::string_view row : rows) {
    if (row.size() < BitmapBytes(columns_.size())) return std::nullopt;
    size_bytes += row.size();
  }
  if (size_bytes > kKeptBuilderBytes) return std::nullopt;

  for (Column& column : columns_) column.Clear();
  for (size_t first = 0; first < rows.size(); first += kTileRows) {
    Tile tile(rows.subspan(first, std::min(kTileRows, rows.size() - first)), columns_.size(), tile_bytes_);
    const auto take = [&tile](Column& column) { return column.Take(tile); };
    if (!std::ranges::all_of(columns_, take) || !tile.IsUsedUp()) return std::nullopt;
  }
  ArrowColumn transposed{.length = rows.size()};
  transposed.children.reserve(columns_.size());
  for (const Column& column : columns_) transposed.children.push_back(column.Finish(rows.size()));
  return transposed;
}

}  // namespace weir
