// text/value_text.h: values of every type to and from text. What is printed parses back to the same value, and
// text that a type cannot hold exactly is an error, but for the rounding of FLOAT and DOUBLE.
//
// Bytes are hexadecimal, dates and times ISO 8601, and ARRAY, MAP and ROW are JSON.
#pragma once

#include <string>
#include <string_view>

#include "weir/base/arena.h"
#include "weir/record/value.h"
#include "weir/schema/data_type.h"
#include "weir/text/json_tree.h"

namespace weir {

constexpr bool IsText(TypeKind kind) { return kind == TypeKind::kChar || kind == TypeKind::kString; }
constexpr bool IsBinary(TypeKind kind) { return kind == TypeKind::kBinary || kind == TypeKind::kBytes; }
constexpr bool IsNumber(TypeKind kind) {
  return (kind >= TypeKind::kTinyInt && kind <= TypeKind::kDouble) || kind == TypeKind::kDecimal;
}

// The value points into `text` and `arena`.
Result<Value> ParseValue(std::string_view text, const DataType& type, Arena& arena);
// The value points into `arena`.
Result<Value> ValueFromJson(const JsonNode& node, const DataType& type, Arena& arena);

// `value` is not null.
void AppendText(Value value, const DataType& type, std::string& out);
void AppendJson(Value value, const DataType& type, std::string& out);

// In quotes, on one line and not too long, for a message.
std::string Quoted(std::string_view text);
// With its control characters as escapes, so that it cannot steer a terminal.
std::string Printable(std::string_view text);
// "1 row", "336,776 rows".
std::string CountOf(int64_t count, std::string_view noun);

}  // namespace weir
