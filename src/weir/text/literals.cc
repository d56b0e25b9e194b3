#include "weir/text/literals.h"

#include <iterator>

#include <absl/strings/match.h>
#include <absl/time/civil_time.h>
#include <fmt/format.h>

#include "weir/record/scalars.h"
#include "weir/text/cursor.h"

namespace weir {
namespace {

constexpr int64_t kSecondsPerDay = kMillisPerDay / 1000;
constexpr size_t kNanoDigits = 9;
constexpr absl::CivilDay kEpoch(1970, 1, 1);

bool TakeDate(TextCursor& text, TimeText& time) {
  const int sign = text.TakeSign();
  int32_t year = 0;
  int32_t month = 0;
  int32_t day = 0;
  if (!text.Number(4, sign == 0 ? 4 : 9, year) || !text.Take('-') || !text.Number(2, 2, month) || !text.Take('-') ||
      !text.Number(2, 2, day)) {
    return false;
  }
  const absl::CivilDay date(sign < 0 ? -year : year, month, day);
  time.seconds = (date - kEpoch) * kSecondsPerDay;
  return date.month() == month && date.day() == day;
}

bool TakeTimeOfDay(TextCursor& text, TimeText& time) {
  int32_t hour = 0;
  int32_t minute = 0;
  int32_t second = 0;
  if (!text.Number(1, 2, hour) || !text.Take(':') || !text.Number(2, 2, minute)) return false;
  if (text.Take(':')) {
    if (!text.Number(2, 2, second)) return false;
    if (text.Take('.')) {
      const std::string_view digits = text.Digits(kNanoDigits);
      if (!TextCursor(digits).Number(1, kNanoDigits, time.nanos)) return false;
      time.nanos *= static_cast<int32_t>(PowerOfTen(static_cast<int32_t>(kNanoDigits - digits.size())));
    }
  }
  time.seconds += (hour * 60 + minute) * 60 + second;
  return hour < 24 && minute < 60 && second < 60;
}

bool TakeZone(TextCursor& text, TimeText& time) {
  text.Take(' ');
  if (text.TakeWord("Z") || text.TakeWord("UTC")) return true;
  const int sign = text.TakeSign();
  int32_t hours = 0;
  int32_t minutes = 0;
  if (sign == 0 || !text.Number(2, 2, hours)) return false;
  if ((text.Take(':') || !text.AtEnd()) && !text.Number(2, 2, minutes)) return false;
  time.seconds -= sign * (hours * 60 + minutes) * 60;
  return hours < 24 && minutes < 60;
}

}  // namespace

std::optional<bool> ReadBoolean(std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  return std::nullopt;
}

std::optional<NumberText> NumberText::Read(std::string_view text) {
  TextCursor cursor(text);
  NumberText number{.negative = cursor.TakeSign() < 0, .whole = cursor.Digits()};
  if (cursor.Take('.')) number.fraction = cursor.Digits();
  if (number.whole.empty() && number.fraction.value_or("").empty()) return std::nullopt;
  if (cursor.Take('e') || cursor.Take('E')) {
    const int sign = cursor.TakeSign();
    int32_t exponent = 0;
    if (!cursor.Number(1, 4, exponent)) return std::nullopt;
    number.exponent = sign < 0 ? -exponent : exponent;
  }
  if (!cursor.AtEnd()) return std::nullopt;
  return number;
}

std::optional<Int128> NumberText::Unscaled(int32_t scale) const {
  constexpr Int128 kFull = PowerOfTen(kMaxDecimalDigits - 1);  // With no room for another digit.
  int64_t wanted = std::ssize(whole) + exponent.value_or(0) + scale;
  Int128 value = 0;
  for (const std::string_view digits : {whole, fraction.value_or("")}) {
    for (const char digit : digits) {
      if (wanted > 0 ? value >= kFull : digit != '0') return std::nullopt;
      if (wanted-- > 0) value = value * 10 + (digit - '0');
    }
  }
  for (; wanted > 0 && value != 0; --wanted) {
    if (value >= kFull) return std::nullopt;
    value *= 10;
  }
  return negative ? -value : value;
}

std::optional<TimeText> TimeText::Read(std::string_view text) {
  TextCursor cursor(text);
  TimeText time{.has_date = text.find(':') > 2};
  if (time.has_date && !TakeDate(cursor, time)) return std::nullopt;
  time.has_time = !time.has_date || cursor.TakeWord("T") || cursor.Take(' ');
  if (time.has_time && !TakeTimeOfDay(cursor, time)) return std::nullopt;
  time.has_zone = time.has_date && time.has_time && !cursor.AtEnd();
  if (time.has_zone && !TakeZone(cursor, time)) return std::nullopt;
  if (!cursor.AtEnd()) return std::nullopt;
  return time;
}

int32_t TimeText::precision() const {
  int32_t digits = kNanoDigits;
  for (int32_t rest = nanos; digits > 0 && rest % 10 == 0; rest /= 10) --digits;
  return digits;
}

void AppendDate(int64_t days, std::string& out) {
  const absl::CivilDay date = kEpoch + days;
  if (date.year() < 0 || date.year() > 9999) out += date.year() < 0 ? '-' : '+';
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}", std::abs(date.year()), date.month(), date.day());
}

void AppendTimeOfDay(int64_t millis, int32_t nanos_of_milli, std::string& out) {
  const int64_t seconds = millis / 1000;
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  int64_t fraction = millis % 1000 * kNanosPerMilli + nanos_of_milli;
  if (fraction == 0) return;
  int digits = kNanoDigits;
  for (; fraction % 1000 == 0; fraction /= 1000) digits -= 3;
  fmt::format_to(std::back_inserter(out), ".{:0{}}", fraction, digits);
}

}  // namespace weir
