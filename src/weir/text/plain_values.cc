#include "weir/text/plain_values.h"

#include <array>
#include <chrono>

#include "weir/record/scalars.h"

namespace weir {
namespace {

constexpr int32_t kMaxDigits = 18;  // That any int64_t holds.
constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kMaxDigits + 1> powers{};
  for (int32_t i = 0; i <= kMaxDigits; ++i) powers[i] = static_cast<int64_t>(PowerOfTen(i));
  return powers;
}();

// Adds to `number` the digits from `next` on, and returns their end.
const char* TakeDigits(const char* next, const char* end, uint64_t& number) {
  for (; next != end; ++next) {
    const auto digit = static_cast<uint8_t>(*next - '0');
    if (digit > 9) break;
    number = number * 10 + digit;
  }
  return next;
}

struct Digits {
  uint64_t magnitude = 0;  // Without the point.
  bool negative = false;
  int32_t whole = 0;
  int32_t fraction = 0;

  [[gnu::always_inline]] bool Read(std::string_view text) {
    if (text.empty() || text.size() > kMaxDigits) return false;
    negative = text.front() == '-';
    const char* first = text.begin() + int{negative};
    const char* next = TakeDigits(first, text.end(), magnitude);
    whole = static_cast<int32_t>(next - first);
    if (next != text.end() && *next == '.') {
      fraction = static_cast<int32_t>(text.end() - next - 1);
      next = TakeDigits(next + 1, text.end(), magnitude);
    }
    return whole > 0 && next == text.end();
  }
  int64_t number() const { return negative ? -static_cast<int64_t>(magnitude) : static_cast<int64_t>(magnitude); }
};

template <typename Integer>
bool ParseInteger(std::string_view text, Value& value) {
  Digits digits;
  if (!digits.Read(text) || digits.fraction > 0) return false;
  value = Value::Integer(digits.number());
  return value.integer() == static_cast<Integer>(value.integer());
}

// Both numbers are exact as doubles, so their quotient is rounded once, as it should be.
bool ParseDouble(std::string_view text, Value& value) {
  constexpr int32_t kExactDigits = 15;
  Digits digits;
  if (!digits.Read(text) || digits.whole + digits.fraction > kExactDigits) return false;
  const double magnitude = static_cast<double>(digits.magnitude) / static_cast<double>(kPowersOfTen[digits.fraction]);
  value = Value::Float64(digits.negative ? -magnitude : magnitude);
  return true;
}

bool ParseDecimal(std::string_view text, const DataType& type, Value& value) {
  Digits digits;
  if (!digits.Read(text) || digits.fraction > type.scale || type.scale > kMaxDigits) return false;
  value = Value::Decimal(Int128{digits.number()} * kPowersOfTen[type.scale - digits.fraction]);
  return digits.whole <= type.precision - type.scale;
}

bool ParseDate(std::string_view text, Value& value) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return false;
  bool all_digits = true;
  const auto pair_at = [&](size_t at) {
    const unsigned tens = static_cast<uint8_t>(text[at] - '0');
    const unsigned ones = static_cast<uint8_t>(text[at + 1] - '0');
    all_digits &= tens <= 9 && ones <= 9;
    return tens * 10 + ones;
  };
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(pair_at(0) * 100 + pair_at(2))),
                                         std::chrono::month(pair_at(5)), std::chrono::day(pair_at(8)));
  if (!all_digits || !date.ok()) return false;
  value = Value::Integer(std::chrono::sys_days(date).time_since_epoch().count());
  return true;
}

}  // namespace

bool ParsePlainValue(std::string_view text, const DataType& type, Value& value) {
  switch (type.kind) {
    case TypeKind::kTinyInt:
      return ParseInteger<int8_t>(text, value);
    case TypeKind::kSmallInt:
      return ParseInteger<int16_t>(text, value);
    case TypeKind::kInt:
      return ParseInteger<int32_t>(text, value);
    case TypeKind::kBigInt:
      return ParseInteger<int64_t>(text, value);
    case TypeKind::kDouble:
      return ParseDouble(text, value);
    case TypeKind::kDecimal:
      return ParseDecimal(text, type, value);
    case TypeKind::kDate:
      return ParseDate(text, value);
    default:
      return false;
  }
}

}  // namespace weir
