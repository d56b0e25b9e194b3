// text/literals.h: the spelling of numbers, booleans, dates and times, whatever column they are for.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/record/value.h"

namespace weir {

inline constexpr int kMaxDecimalDigits = 38;

// "true" or "false", in any case.
std::optional<bool> ReadBoolean(std::string_view text);

// "-12.50", ".5", "1e-3".
struct NumberText {
  bool negative = false;
  std::string_view whole;
  std::optional<std::string_view> fraction;
  std::optional<int32_t> exponent;

  static std::optional<NumberText> Read(std::string_view text);
  // The number times ten to the `scale`, if that is whole and has at most kMaxDecimalDigits.
  std::optional<Int128> Unscaled(int32_t scale) const;
};

// ISO 8601: "2024-03-09", "13:05", "2024-03-09T13:05:00.25", "2024-03-09 13:05:00+01:00".
struct TimeText {
  bool has_date = false;
  bool has_time = false;
  bool has_zone = false;
  int64_t seconds = 0;  // Since 1970 in UTC, or since midnight if there is no date.
  int32_t nanos = 0;

  static std::optional<TimeText> Read(std::string_view text);
  // The digits that the fraction of a second needs.
  int32_t precision() const;
};

void AppendDate(int64_t days, std::string& out);
// With 0, 3, 6 or 9 digits after the seconds, as few as are exact.
void AppendTimeOfDay(int64_t millis, int32_t nanos_of_milli, std::string& out);

}  // namespace weir
