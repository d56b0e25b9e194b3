// The half of value_text.h that writes.
#include <cmath>
#include <iterator>

#include <absl/strings/escaping.h>

#include "weir/record/scalars.h"
#include "weir/text/literals.h"
#include "weir/text/value_text.h"

namespace weir {
namespace {

constexpr size_t kMaxQuotedBytes = 60;

// In the fewest digits that read back the same, and never as an integer would be written.
template <typename Float>
void AppendFloat(Float number, std::string& out) {
  if (std::isnan(number)) {
    out += "NaN";
  } else if (std::isinf(number)) {
    out += number < 0 ? "-Infinity" : "Infinity";
  } else {
    const size_t start = out.size();
    fmt::format_to(std::back_inserter(out), "{}", number);
    if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
  }
}

void AppendDecimal(Int128 unscaled, int32_t scale, std::string& out) {
  fmt::format_to(std::back_inserter(out), "{:0{}}", unscaled, scale + (unscaled < 0 ? 2 : 1));
  if (scale > 0) out.insert(out.end() - scale, '.');
}

bool IsJsonLiteral(Value value, TypeKind kind) {
  if (kind == TypeKind::kFloat) return std::isfinite(value.float32());
  if (kind == TypeKind::kDouble) return std::isfinite(value.float64());
  return kind == TypeKind::kBoolean || IsNumber(kind);
}

void AppendAsJsonString(Value value, const DataType& type, std::string& out) {
  if (IsText(type.kind)) return AppendJsonString(value.bytes(), out);
  std::string text;
  AppendText(value, type, text);
  AppendJsonString(text, out);
}

void AppendNested(Row items, const DataType& type, std::string& out) {
  out += type.kind == TypeKind::kArray ? '[' : '{';
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) out += ',';
    if (type.kind == TypeKind::kRow) AppendJsonString(type.children[i].name, out);
    if (type.kind == TypeKind::kMap) AppendAsJsonString(items[i++], type.children[0].type, out);
    if (type.kind != TypeKind::kArray) out += ':';
    AppendJson(items[i], (type.kind == TypeKind::kRow ? type.children[i] : type.children.back()).type, out);
  }
  out += type.kind == TypeKind::kArray ? ']' : '}';
}

}  // namespace

void AppendText(Value value, const DataType& type, std::string& out) {
  if (type.is_nested()) return AppendNested(value.items(), type, out);
  switch (type.kind) {
    case TypeKind::kBoolean:
      out += value.integer() != 0 ? "true" : "false";
      return;
    case TypeKind::kFloat:
      return AppendFloat(value.float32(), out);
    case TypeKind::kDouble:
      return AppendFloat(value.float64(), out);
    case TypeKind::kDecimal:
      return AppendDecimal(value.decimal(), type.scale, out);
    case TypeKind::kChar:
    case TypeKind::kString:
      out += value.bytes();
      return;
    case TypeKind::kBinary:
    case TypeKind::kBytes:
      out += absl::BytesToHexString(value.bytes());
      return;
    case TypeKind::kDate:
      return AppendDate(value.integer(), out);
    case TypeKind::kTime:
      return AppendTimeOfDay(value.millis(), value.nanos(), out);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz:
      AppendDate(FloorDivide(value.millis(), kMillisPerDay), out);
      out += 'T';
      AppendTimeOfDay(FloorModulo(value.millis(), kMillisPerDay), value.nanos(), out);
      if (type.kind == TypeKind::kTimestampLtz) out += 'Z';
      return;
    default:
      const fmt::format_int digits(value.integer());
      out.append(digits.data(), digits.size());
  }
}

void AppendJson(Value value, const DataType& type, std::string& out) {
  if (value.is_null()) {
    out += "null";
  } else if (type.is_nested() || IsJsonLiteral(value, type.kind)) {
    AppendText(value, type, out);
  } else {
    AppendAsJsonString(value, type, out);
  }
}

std::string Quoted(std::string_view text) {
  if (text.size() <= kMaxQuotedBytes) return fmt::format("'{}'", Printable(text));
  size_t end = kMaxQuotedBytes;
  while (end > 0 && (text[end] & 0xc0) == 0x80) --end;  // Not within a character.
  return fmt::format("'{}...'", Printable(text.substr(0, end)));
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char& letter : text) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == 0x7f) {
      printable += absl::CHexEscape({&letter, 1});
    } else {
      printable += letter;
    }
  }
  return printable;
}

std::string CountOf(int64_t count, std::string_view noun) {
  std::string digits = fmt::to_string(count);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

}  // namespace weir
