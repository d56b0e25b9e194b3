#include "weir/lake/iceberg/statistics.h"

#include <arrow/type.h>

#include "weir/record/cell_bytes.h"
#include "weir/record/scalars.h"

namespace weir::lake::iceberg {
namespace {

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

std::string_view Prefix(std::string_view value, size_t length, bool is_text) {
  if (!is_text) return value.substr(0, length);
  std::string_view rest = value;
  for (; length > 0 && !rest.empty(); --length) TakeCodePoint(rest);
  return value.substr(0, value.size() - rest.size());
}

// Takes the last character off `text`, and gives the one after it if there is one as long.
std::optional<std::string> TakeSuccessor(std::string_view& text, bool is_text) {
  size_t start = text.size() - 1;
  while (is_text && IsContinuation(text[start])) --start;
  std::string last(text.substr(start));
  text = text.substr(0, start);
  if (last.back() == '\xff') return std::nullopt;
  ++last.back();
  return !is_text || IsUtf8(last) ? std::optional(last) : std::nullopt;
}

using Shorten = std::optional<std::string> (*)(std::string_view, size_t, bool);

std::optional<std::string> Encode(const arrow::DataType& type, const Bound& bound, size_t length, Shorten shorten) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return BoundBytesOf<int8_t>(bound.integer);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return BoundBytesOf<int32_t>(bound.integer);
    case arrow::Type::FLOAT:
      return BoundBytesOf<float>(bound.real);
    case arrow::Type::DOUBLE:
      return BoundBytesOf(bound.real);
    case arrow::Type::DECIMAL128:
      return std::string(DecimalBytes(bound.integer).view());
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return shorten(bound.bytes, length, type.id() == arrow::Type::STRING);
    default:
      return BoundBytesOf<int64_t>(bound.integer);
  }
}

}  // namespace

Json StatisticsOf(const FileSummary& file, const arrow::Schema& columns, std::span<const int32_t> field_ids,
                  std::span<const Metrics> metrics) {
  Json statistics = Json::object();
  for (int i = 0; i < columns.num_fields(); ++i) {
    const arrow::DataType& type = *columns.field(i)->type();
    if (!metrics[i].counts || type.num_fields() > 0) continue;
    const ColumnSummary& column = file.columns[i];
    const auto add = [&](std::string_view map, Json value) {
      Json& entry = statistics[map].emplace_back();
      entry["key"] = field_ids[i];
      entry["value"] = std::move(value);
    };
    const auto add_bound = [&](std::string_view map, const std::optional<Bound>& bound, Shorten shorten) {
      if (!bound || metrics[i].bound_length == 0) return;
      if (const auto bytes = Encode(type, *bound, metrics[i].bound_length, shorten)) add(map, Binary(*bytes));
    };
    add("value_counts", file.row_count);
    add("null_value_counts", column.null_count);
    if (type.id() == arrow::Type::FLOAT || type.id() == arrow::Type::DOUBLE) add("nan_value_counts", column.nan_count);
    add_bound("lower_bounds", column.lowest, LowerBoundOf);
    add_bound("upper_bounds", column.highest, UpperBoundOf);
  }
  return statistics;
}

std::optional<std::string> LowerBoundOf(std::string_view value, size_t length, bool is_text) {
  const std::string_view prefix = Prefix(value, length, is_text);
  return !is_text || IsUtf8(prefix) ? std::optional<std::string>(prefix) : std::nullopt;
}

std::optional<std::string> UpperBoundOf(std::string_view value, size_t length, bool is_text) {
  std::optional<std::string> prefix = LowerBoundOf(value, length, is_text);
  if (!prefix || prefix->size() == value.size()) return prefix;
  for (std::string_view rest = *prefix; !rest.empty();) {
    if (const std::optional<std::string> next = TakeSuccessor(rest, is_text)) return std::string(rest) + *next;
  }
  return std::nullopt;
}

}  // namespace weir::lake::iceberg
