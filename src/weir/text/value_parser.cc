// The half of value_text.h that reads.
#include <algorithm>
#include <charconv>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>

#include "weir/record/scalars.h"
#include "weir/text/literals.h"
#include "weir/text/value_text.h"

namespace weir {
namespace {

Error Unfit(std::string_view text, DataType type, std::string_view reason) {
  type.nullable = true;
  return Error(ErrorCode::kInvalidArgument, "{} is not a valid {}: {}", Quoted(text), type, reason);
}

template <typename Integer>
Result<Value> ParseInteger(std::string_view text, const DataType& type) {
  Integer plain = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), plain);
  if (problem == std::errc() && end == text.end()) return Value::Integer(plain);

  const auto number = NumberText::Read(text);
  const auto whole = number ? number->Unscaled(0) : std::nullopt;
  if (whole && *whole == static_cast<Integer>(*whole)) return Value::Integer(static_cast<Integer>(*whole));
  using Limits = std::numeric_limits<Integer>;
  return Unfit(text, type, fmt::format("expected a whole number from {} to {}", Limits::min(), Limits::max()));
}

template <typename Float>
Result<Value> ParseFloat(std::string_view text, const DataType& type, Value (*make)(Float)) {
  Float number = 0;
  const size_t plus = text.starts_with('+') && !text.starts_with("+-") ? 1 : 0;
  const auto [end, problem] = std::from_chars(text.begin() + plus, text.end(), number);
  if (problem == std::errc() && end == text.end()) return make(number);
  return Unfit(text, type,
               problem == std::errc::result_out_of_range ? "it is out of range" : "expected a number such as -12.5");
}

Result<Value> ParseDecimal(std::string_view text, const DataType& type) {
  const auto number = NumberText::Read(text);
  if (!number) return Unfit(text, type, "expected a number such as -12.5");
  const auto unscaled = number->Unscaled(type.scale);
  const Int128 limit = PowerOfTen(type.precision);
  if (unscaled && *unscaled < limit && *unscaled > -limit) return Value::Decimal(*unscaled);
  return Unfit(text, type,
               fmt::format("it may have {} before the point and {} after it",
                           CountOf(type.precision - type.scale, "digit"), type.scale));
}

Result<Value> ParseDate(std::string_view text, const DataType& type) {
  const auto time = TimeText::Read(text);
  constexpr int64_t kSecondsPerDay = kMillisPerDay / 1000;
  if (!time || !time->has_date || time->has_zone || time->seconds % kSecondsPerDay != 0 || time->nanos != 0) {
    return Unfit(text, type, "expected a date such as 2024-03-09");
  }
  const int64_t days = time->seconds / kSecondsPerDay;
  if (days != static_cast<int32_t>(days)) return Unfit(text, type, "it is out of range");
  return Value::Integer(days);
}

Result<Value> ParseTime(std::string_view text, const DataType& type) {
  const bool of_day = type.kind == TypeKind::kTime;
  const auto time = TimeText::Read(text);
  if (!time || time->has_date == of_day) {
    return Unfit(text, type, of_day ? "expected a time such as 13:05:00" : "expected one such as 2024-03-09T13:05:00");
  }
  if (time->has_zone && type.kind == TypeKind::kTimestamp)
    return Unfit(text, type, "only TIMESTAMP_LTZ takes a time zone");
  // Rows hold a time of day in milliseconds, whatever its type says.
  const int32_t digits = of_day ? std::min(type.precision, 3) : type.precision;
  if (time->precision() > digits)
    return Unfit(text, type, fmt::format("it may have {} after the seconds", CountOf(digits, "digit")));
  const Int128 millis = Int128{time->seconds} * 1000 + time->nanos / kNanosPerMilli;
  if (millis != static_cast<int64_t>(millis)) return Unfit(text, type, "it is out of range");
  return Value::Timestamp(static_cast<int64_t>(millis), static_cast<int32_t>(time->nanos % kNanosPerMilli));
}

Result<Value> ParseBytes(std::string_view text, const DataType& type, Arena& arena) {
  std::string bytes;
  if (!absl::HexStringToBytes(absl::StripPrefix(text, "0x"), &bytes))
    return Unfit(text, type, "expected pairs of hexadecimal digits");
  if (type.kind == TypeKind::kBinary && std::ssize(bytes) != type.length) {
    return Unfit(text, type, fmt::format("it has {}", CountOf(std::ssize(bytes), "byte")));
  }
  return Value::Bytes(arena.Copy(bytes));
}

Result<Value> ParseBoolean(std::string_view text, const DataType& type) {
  if (text == "0" || text == "1") return Value::Integer(text == "1");
  if (const auto truth = ReadBoolean(text)) return Value::Integer(*truth);
  return Unfit(text, type, "expected true or false");
}

Result<Value> ArrayFromJson(const JsonNode& node, const DataType& type, Arena& arena) {
  const MutableRow items = arena.MakeArray<Value>(node.children.size());
  for (size_t i = 0; i < items.size(); ++i) {
    WEIR_ASSIGN_OR_RETURN(items[i], ValueFromJson(node.children[i], type.children[0].type, arena));
  }
  return Value::Items(items);
}

Result<Value> MapFromJson(const JsonNode& node, const DataType& type, Arena& arena) {
  const MutableRow items = arena.MakeArray<Value>(2 * node.children.size());
  for (size_t i = 0; const JsonNode& entry : node.children) {
    WEIR_ASSIGN_OR_RETURN(items[i++], ParseValue(arena.Copy(entry.key), type.children[0].type, arena));
    WEIR_ASSIGN_OR_RETURN(items[i++], ValueFromJson(entry, type.children[1].type, arena));
  }
  return Value::Items(items);
}

Result<Value> RowFromJson(const JsonNode& node, const DataType& type, Arena& arena) {
  const MutableRow items = arena.MakeArray<Value>(type.children.size());
  for (const JsonNode& member : node.children) {
    const auto field = std::ranges::find(type.children, member.key, &Field::name);
    if (field == type.children.end())
      return Error(ErrorCode::kInvalidArgument, "{} has no field {}", type, Quoted(member.key));
    WEIR_ASSIGN_OR_RETURN(items[field - type.children.begin()], ValueFromJson(member, field->type, arena));
  }
  return Value::Items(items);
}

}  // namespace

Result<Value> ParseValue(std::string_view text, const DataType& type, Arena& arena) {
  if (IsText(type.kind)) return Value::Bytes(text);
  text = absl::StripAsciiWhitespace(text);
  switch (type.kind) {
    case TypeKind::kBoolean:
      return ParseBoolean(text, type);
    case TypeKind::kTinyInt:
      return ParseInteger<int8_t>(text, type);
    case TypeKind::kSmallInt:
      return ParseInteger<int16_t>(text, type);
    case TypeKind::kInt:
      return ParseInteger<int32_t>(text, type);
    case TypeKind::kBigInt:
      return ParseInteger<int64_t>(text, type);
    case TypeKind::kFloat:
      return ParseFloat(text, type, &Value::Float32);
    case TypeKind::kDouble:
      return ParseFloat(text, type, &Value::Float64);
    case TypeKind::kDecimal:
      return ParseDecimal(text, type);
    case TypeKind::kDate:
      return ParseDate(text, type);
    case TypeKind::kTime:
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz:
      return ParseTime(text, type);
    case TypeKind::kBinary:
    case TypeKind::kBytes:
      return ParseBytes(text, type, arena);
    default:
      break;
  }
  const Result<JsonNode> node = ParseJson(text);
  if (!node.ok()) return Unfit(text, type, node.error().message());
  return ValueFromJson(*node, type, arena);
}

Result<Value> ValueFromJson(const JsonNode& node, const DataType& type, Arena& arena) {
  using Kind = JsonNode::Kind;
  if (node.kind == Kind::kNull) return Value();
  if (!node.is_container() && !type.is_nested()) return ParseValue(arena.Copy(node.text), type, arena);
  if (node.kind == Kind::kArray && type.kind == TypeKind::kArray) return ArrayFromJson(node, type, arena);
  if (node.kind == Kind::kObject && type.kind == TypeKind::kMap) return MapFromJson(node, type, arena);
  if (node.kind == Kind::kObject && type.kind == TypeKind::kRow) return RowFromJson(node, type, arena);
  std::string text;
  AppendJson(node, text);
  if (!type.is_nested()) return ParseValue(arena.Copy(text), type, arena);
  return Unfit(text, type, type.kind == TypeKind::kArray ? "expected a JSON array" : "expected a JSON object");
}

}  // namespace weir
