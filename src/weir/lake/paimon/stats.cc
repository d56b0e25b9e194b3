#include "weir/lake/paimon/stats.h"

#include "weir/record/scalars.h"

namespace weir::lake::paimon {
namespace {

using enum TypeKind;

constexpr StatsMode kKeyMode{.characters = 128};

std::string_view FirstCharacters(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_character = (text[i] & 0xc0) != 0x80;
    if (starts_character && count-- == 0) return text.substr(0, i);
  }
  return text;
}

// Text of at most that many characters that is not below `text`, or null. The last byte of a UTF-8 character can go up
// by one, short of the top of its range, and leave it a character.
Value Ceiling(std::string_view text, size_t characters, Arena& arena) {
  std::string prefix(FirstCharacters(text, characters));
  if (prefix.size() == text.size()) return Value::Bytes(text);
  while (!prefix.empty()) {
    if (const auto last = static_cast<uint8_t>(prefix.back()); last != 0x7f && last != 0xbf) {
      ++prefix.back();
      return Value::Bytes(arena.Copy(prefix));
    }
    while (prefix.size() > 1 && (prefix.back() & 0xc0) == 0x80) prefix.pop_back();
    prefix.pop_back();
  }
  return {};
}

// Null for the types of which Paimon keeps no bounds.
Value ValueOf(const DataType& type, const Bound& bound) {
  switch (type.kind) {
    case kFloat:
      return Value::Float32(static_cast<float>(bound.real));
    case kDouble:
      return Value::Float64(bound.real);
    case kDecimal:
      return Value::Decimal(bound.integer);
    case kTimestamp:
    case kTimestampLtz:
      return type.precision > 6 ? Value() : FromUnits(ArrowUnitOf(type.precision), static_cast<int64_t>(bound.integer));
    case kBytes:
      return {};
    default:
      return Value::Integer(static_cast<int64_t>(bound.integer));
  }
}

// The columns must outlive it.
class StatsBuilder {
 public:
  void Add(const Field& field, const ColumnSummary& column, const StatsMode& mode) {
    fields_.push_back(field);
    null_counts_.emplace_back(column.null_count);
    Value& lowest = lowest_.emplace_back();
    Value& highest = highest_.emplace_back();
    // Readers disagree on where NaN lies.
    if (mode.kind != StatsMode::Kind::kBounds || !column.lowest || !column.highest || column.nan_count > 0) return;
    if (field.type.kind == kChar || field.type.kind == kString) {
      highest = Ceiling(column.highest->bytes, mode.characters, arena_);
      if (!highest.is_null()) lowest = Value::Bytes(FirstCharacters(column.lowest->bytes, mode.characters));
    } else {
      lowest = ValueOf(field.type, *column.lowest);
      highest = ValueOf(field.type, *column.highest);
    }
  }

  Stats Finish() {
    const BinaryRowCodec codec(std::move(fields_));
    return {codec.Encode(lowest_), codec.Encode(highest_), std::move(null_counts_)};
  }

 private:
  Arena arena_;
  std::vector<Field> fields_;
  std::vector<Value> lowest_;
  std::vector<Value> highest_;
  std::vector<std::optional<int64_t>> null_counts_;
};

StatsMode ModeOf(const Layout& layout, const std::string& column) {
  // A log's files are put in order by these: see LogRange.
  if (!layout.has_primary_key() && (column == kBucketColumn || column == kOffsetColumn)) return {};
  const auto own = layout.options.column_stats.find(column);
  return own == layout.options.column_stats.end() ? layout.options.stats : own->second;
}

}  // namespace

void SetStats(const Layout& layout, std::span<const ColumnSummary> columns, DataFile& file) {
  StatsBuilder keys;
  for (size_t i = 0; i < layout.key_columns.size(); ++i) keys.Add(layout.keys.fields()[i], columns[i], kKeyMode);
  file.key_stats = keys.Finish();

  StatsBuilder values;
  std::vector<std::string> names;
  for (size_t i = 0; i < layout.values.size(); ++i) {
    const Field& field = layout.values[i];
    const StatsMode mode = ModeOf(layout, field.name);
    if (mode.kind == StatsMode::Kind::kNone) continue;
    values.Add(field, columns[layout.first_value_column() + i], mode);
    names.push_back(field.name);
  }
  file.value_stats = values.Finish();
  if (names.size() < layout.values.size()) file.value_stats_columns = std::move(names);
}

}  // namespace weir::lake::paimon
