// text/local_spellings.h: numbers and dates as people and spreadsheets write them, respelt as literals.h reads
// them. Where a text has two readings, both are given, and the caller chooses.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir {

// Without the spaces around it, no-break ones included.
std::string_view Trimmed(std::string_view text);

// "1.234,5", "1 234", "(12.50)", "12,5-", and plain numbers too.
struct LocalNumber {
  std::string plain;       // With any doubtful mark taken for the decimal one.
  char decimal_mark = 0;   // '.' or ',', if the text shows which one its writer uses.
  char group_mark = 0;     // What surely stands between thousands; an apostrophe for any rare mark.
  char doubtful_mark = 0;  // That of "1.234" or "1,234".
  // As are "192.168.100.200", "912 345 678" and "(47)".
  bool may_be_code = false;

  static std::optional<LocalNumber> Read(std::string_view text);
  // With the doubtful mark taken to stand between thousands.
  std::string Grouped() const;
};

// "31.01.2024", "1/31/24 1:05 PM", "2024/1/31", "31 Jan 2024", "January 31st, 2024".
struct LocalDate {
  // ISO 8601, or empty if there is no such date. They are alike if the order of the parts is not in question.
  std::string day_first;
  std::string month_first;
  std::string year_first;   // Differs from both only if the year is short.
  bool short_year = false;  // Of two digits, taken to be from 1969 to 2068.
  // As are "1.10.12" and "20-11-12".
  bool may_be_code = false;

  static std::optional<LocalDate> Read(std::string_view text);
};

// "13:05:00" for "1:05:00 PM", and "13:05:00.25" for "13:05:00,25". Other text is left as it is.
std::string RespellTimeOfDay(std::string_view text);

}  // namespace weir
