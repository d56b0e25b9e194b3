#include "weir/cli/load/type_guess.h"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "weir/text/literals.h"

namespace weir::cli {
namespace {

constexpr int kExactDigitsOfDouble = 15;
constexpr int kDigitsOfDouble = 17;  // No program needs more to print one.
constexpr int kDigitsOfBigInt = 18;

bool IsNotFinite(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::any_of(std::array{"nan", "inf", "infinity"},
                             [text](const char* word) { return absl::EqualsIgnoreCase(text, word); });
}

// Postcodes and telephone numbers only look like numbers.
bool IsCode(std::string_view text, const NumberText& number) {
  const bool is_whole = !number.fraction && !number.exponent;
  return (number.whole.size() > 1 && number.whole.starts_with('0')) || (is_whole && text.starts_with('+'));
}

int64_t SignificantDigits(const NumberText& number) {
  const std::string digits = std::string(number.whole).append(number.fraction.value_or(""));
  const size_t first = digits.find_first_not_of('0');
  return first == std::string::npos ? 0 : static_cast<int64_t>(digits.find_last_not_of('0') - first + 1);
}

}  // namespace

void TypeGuess::Join(Family family) {
  if (family_ == Family::kUnknown) family_ = family;
  if (family_ != family && family_ != Family::kText) family_ = Family::kMixed;
}

void TypeGuess::SeeText(std::string_view text) {
  if (family_ >= Family::kText) return SeeOtherText(text);
  if (const auto number = NumberText::Read(text))
    return IsCode(text, *number) ? SeeOtherText(text) : SeeNumber(*number);
  if (ReadBoolean(text)) return Join(Family::kBoolean);
  if (!IsNotFinite(text)) return SeeTime(text);
  Join(Family::kNumber);
  all_whole_ = fit_decimal_ = false;
}

void TypeGuess::SeeString(std::string_view text) {
  // JSON has no other way to write these numbers.
  return text == "NaN" || text == "Infinity" || text == "-Infinity" ? SeeText(text) : SeeTime(text);
}

void TypeGuess::SeeAmbiguous(std::string_view reading, const Error& doubt) {
  SeeText(reading);
  if (ambiguity_.ok()) ambiguity_ = doubt;
}

void TypeGuess::SeeNumberOrCode(std::string_view plain, std::string_view text) {
  SeeText(plain);
  if (!first_code_) first_code_ = text;
}

void TypeGuess::SeeJson(const JsonNode& node) {
  switch (node.kind) {
    case JsonNode::Kind::kNull:
      return;
    case JsonNode::Kind::kString:
      return SeeString(node.text);
    case JsonNode::Kind::kArray:
    case JsonNode::Kind::kObject:
      break;
    default:
      return SeeText(node.text);
  }
  Join(node.kind == JsonNode::Kind::kArray ? Family::kArray : Family::kRow);
  if (family_ >= Family::kText) return;
  for (const JsonNode& child : node.children) {
    const auto known = std::ranges::find(children_, child.key, &TypeGuess::name_);
    (known == children_.end() ? children_.emplace_back(child.key) : *known).SeeJson(child);
  }
}

void TypeGuess::SeeType(const DataType& type) {
  if (!declared_) declared_ = type;
}

void TypeGuess::SeeOtherText(std::string_view text) {
  Join(Family::kText);
  numbers_over_others_ += NumberText::Read(text) ? 1 : -1;
  if (has_words_) return;
  has_words_ = std::ranges::any_of(text, absl::ascii_isalpha) || std::ranges::none_of(text, absl::ascii_isdigit);
  if (!first_text_) first_text_ = text;
}

void TypeGuess::SeeNumber(const NumberText& number) {
  Join(Family::kNumber);
  const bool is_whole = !number.fraction && !number.exponent;
  const auto fraction_digits = static_cast<int32_t>(number.fraction.value_or("").size());
  all_whole_ &= is_whole;
  fit_decimal_ &= !number.exponent;
  whole_digits_ = std::max(whole_digits_, static_cast<int32_t>(number.whole.size()));
  fraction_digits_ = std::max(fraction_digits_, fraction_digits);
  if (std::ssize(number.whole) + fraction_digits <= kExactDigitsOfDouble) return;
  // An id is still one with ".0" after it.
  const bool may_be_id = !number.exponent && number.Unscaled(0).has_value();
  const int64_t digits = SignificantDigits(number);
  has_long_whole_ |= is_whole && digits > kExactDigitsOfDouble;
  fit_double_ &= digits <= (is_whole || may_be_id ? kExactDigitsOfDouble : kDigitsOfDouble);
  if (number.whole.size() <= kDigitsOfBigInt) return;
  const std::optional<Int128> value = number.Unscaled(0);
  fit_bigint_ &= value && *value == static_cast<int64_t>(*value);
}

void TypeGuess::SeeTime(std::string_view text) {
  const auto time = family_ < Family::kText ? TimeText::Read(text) : std::nullopt;
  // "3:45" is as likely a score or a length.
  const bool is_time_of_day = time && !time->has_date && text.find(':') == 2 && time->precision() <= 3;
  if (!time || (!time->has_date && !is_time_of_day)) return SeeOtherText(text);
  Join(is_time_of_day ? Family::kTime : time->has_zone ? Family::kZoned : Family::kDate);
  has_time_of_day_ |= time->has_time;
  fraction_digits_ = std::max(fraction_digits_, time->precision());
}

DataType TypeGuess::NumberType() const {
  if ((all_whole_ && first_code_) || (has_long_whole_ && !fit_decimal_)) return {TypeKind::kString};
  if (all_whole_ && fit_bigint_) return {TypeKind::kBigInt};
  if (!all_whole_ && (fit_double_ || !fit_decimal_)) return {TypeKind::kDouble};
  if (whole_digits_ + fraction_digits_ > kMaxDecimalDigits) return {TypeKind::kString};
  return {.kind = TypeKind::kDecimal, .precision = kMaxDecimalDigits, .scale = fraction_digits_};
}

// Wider than the values need, so that later loads fit too.
DataType TypeGuess::type() const {
  if (declared_) return *declared_;
  const int32_t precision = fraction_digits_ > 6 ? 9 : 6;
  switch (family_) {
    case Family::kBoolean:
      return {TypeKind::kBoolean};
    case Family::kNumber:
      return NumberType();
    case Family::kTime:
      return {.kind = TypeKind::kTime, .precision = 3};
    case Family::kDate:
      return has_time_of_day_ ? DataType{.kind = TypeKind::kTimestamp, .precision = precision}
                              : DataType{TypeKind::kDate};
    case Family::kZoned:
      return {.kind = TypeKind::kTimestampLtz, .precision = precision};
    case Family::kArray:
      return {.kind = TypeKind::kArray,
              .children = {{.type = children_.empty() ? TypeGuess().type() : children_[0].type()}}};
    default:
      break;
  }
  if (family_ != Family::kRow || children_.empty()) return {TypeKind::kString};
  DataType row{TypeKind::kRow};
  for (const TypeGuess& child : children_) row.children.push_back({child.name_, child.type()});
  return row;
}

}  // namespace weir::cli
