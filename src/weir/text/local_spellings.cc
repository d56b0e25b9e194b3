#include "weir/text/local_spellings.h"

#include <array>
#include <span>

#include <absl/container/inlined_vector.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "weir/text/cursor.h"
#include "weir/text/literals.h"

namespace weir {
namespace {

constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kNarrowSpace = "\u202f";

// ---- Numbers

// Digits, and the mark before them.
struct Run {
  char mark;
  std::string_view digits;
};

char TakeMark(TextCursor& text) {
  if (text.Take('.')) return '.';
  if (text.Take(',')) return ',';
  if (text.Take(' ')) return ' ';
  constexpr std::string_view kOthers[] = {kNoBreakSpace, kNarrowSpace, "\u2009", "'", "\u2019"};
  return std::ranges::any_of(kOthers, [&](std::string_view mark) { return text.TakeWord(mark); }) ? '\'' : 0;
}

// In threes, or as in India: "12,34,567".
bool AreThousands(std::span<const Run> runs) {
  const std::string_view first = runs.front().digits;
  if (first.empty() || first.size() > 3 || first.starts_with('0') || runs.back().digits.size() != 3) return false;
  const auto all_have = [runs](size_t size) {
    return std::ranges::all_of(runs.subspan(1, runs.size() - 2),
                               [size](const Run& run) { return run.digits.size() == size; });
  };
  const char mark = runs.back().mark;
  return std::ranges::all_of(runs.subspan(1), [mark](const Run& run) { return run.mark == mark; }) &&
         (all_have(3) || (mark == ',' && first.size() < 3 && all_have(2)));
}

// ---- Dates

constexpr std::string_view kMonths[] = {"january", "february", "march",     "april",   "may",      "june",
                                        "july",    "august",   "september", "october", "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
constexpr int32_t kFirstShortYear = 1969;  // As in POSIX.

// The number, from 1, of the name of which the text has three letters or more; or 0.
int32_t TakeName(TextCursor& text, std::span<const std::string_view> names) {
  const std::string_view rest = text.rest();
  const std::string_view word = rest.substr(0, std::ranges::find_if_not(rest, absl::ascii_isalpha) - rest.begin());
  if (word.size() < 3) return 0;
  const auto name = std::ranges::find_if(names, [word](auto one) { return absl::StartsWithIgnoreCase(one, word); });
  if (name == names.end()) return 0;
  text.TakeWord(word);
  return static_cast<int32_t>(name - names.begin()) + 1;
}

struct DatePart {
  int32_t number = 0;
  size_t digits = 0;  // None for the name of a month.
};

bool TakePart(TextCursor& text, DatePart& part) {
  part.number = TakeName(text, kMonths);
  if (part.number > 0) return true;
  const size_t before = text.rest().size();
  if (!text.Number(1, 4, part.number)) return false;
  part.digits = before - text.rest().size();
  std::ignore = std::ranges::any_of(std::array{"st", "nd", "rd", "th"}, [&](auto end) { return text.TakeWord(end); });
  return part.digits != 3;
}

std::string_view TakeSeparator(TextCursor& text) {
  const std::string_view separator = text.rest().substr(0, text.rest().find_first_not_of("/-., "));
  text.TakeWord(separator);
  return separator;
}

std::string IsoDate(DatePart year, DatePart month, DatePart day, std::string_view time) {
  if (year.digits < 2 || month.digits > 2 || day.digits == 0 || day.digits > 2) return "";
  if (year.digits == 2) year.number = kFirstShortYear + (year.number + 100 - kFirstShortYear % 100) % 100;
  std::string iso =
      fmt::format("{:04}-{:02}-{:02}{}{}", year.number, month.number, day.number, time.empty() ? "" : "T", time);
  return TimeText::Read(iso) ? iso : "";
}

}  // namespace

std::string_view Trimmed(std::string_view text) {
  do {
    text = absl::StripAsciiWhitespace(text);
  } while (absl::ConsumePrefix(&text, kNoBreakSpace) || absl::ConsumeSuffix(&text, kNoBreakSpace));
  return text;
}

std::optional<LocalNumber> LocalNumber::Read(std::string_view text) {
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (bracketed) text = text.substr(1, text.size() - 2);
  const bool odd_sign = bracketed || absl::ConsumeSuffix(&text, "-");
  TextCursor cursor(text);
  LocalNumber number;
  if (odd_sign || cursor.Take('-') || cursor.TakeWord("\u2212")) {
    number.plain = "-";
  } else if (cursor.Take('+')) {
    number.plain = "+";
  }
  absl::InlinedVector<Run, 8> runs = {{0, cursor.Digits()}};
  while (const char mark = TakeMark(cursor)) runs.push_back({mark, cursor.Digits()});
  const std::string_view exponent = cursor.rest();
  if (!exponent.empty() && absl::ascii_tolower(exponent.front()) != 'e') return std::nullopt;

  const Run last = runs.back();
  const bool has_fraction = (last.mark == '.' || last.mark == ',') && (runs.size() == 2 || last.mark != runs[1].mark);
  const std::span<const Run> whole(runs.data(), runs.size() - size_t{has_fraction});
  if (whole.size() > 1 && !AreThousands(whole)) return std::nullopt;
  if (has_fraction && last.digits.empty() && last.mark == ',') return std::nullopt;
  for (const Run& run : whole) number.plain += run.digits;
  if (has_fraction) number.plain.append(".").append(last.digits);
  number.plain += exponent;
  if (!NumberText::Read(number.plain)) return std::nullopt;

  if (whole.size() > 1) number.group_mark = whole.back().mark;
  if (has_fraction && runs.size() == 2 && exponent.empty() && AreThousands(runs)) {
    number.doubtful_mark = last.mark;
  } else if (has_fraction) {
    number.decimal_mark = last.mark;
  } else if (number.group_mark == '.' || number.group_mark == ',') {
    number.decimal_mark = number.group_mark == '.' ? ',' : '.';
  }
  number.may_be_code = !has_fraction && (odd_sign || number.group_mark == '.' || number.group_mark == ' ');
  return number;
}

std::string LocalNumber::Grouped() const {
  std::string grouped = plain;
  std::erase(grouped, '.');
  return grouped;
}

std::optional<LocalDate> LocalDate::Read(std::string_view text) {
  TextCursor cursor(text);
  if (TakeName(cursor, kWeekdays) > 0) TakeSeparator(cursor);
  DatePart first;
  DatePart second;
  DatePart third;
  if (!TakePart(cursor, first)) return std::nullopt;
  const std::string_view separator = TakeSeparator(cursor);
  if (!TakePart(cursor, second)) return std::nullopt;
  const std::string_view other_separator = TakeSeparator(cursor);
  if (!TakePart(cursor, third)) return std::nullopt;
  const bool named = first.digits == 0 || second.digits == 0;
  if (!named && (separator != other_separator || separator.find_first_of("/-.") != 0)) return std::nullopt;
  const bool has_time = !cursor.AtEnd();
  if (has_time && !cursor.Take('T') && !TakeSeparator(cursor).ends_with(' ')) return std::nullopt;
  const std::string time = RespellTimeOfDay(cursor.rest());

  LocalDate date{.short_year = first.digits < 4 && third.digits < 4};
  date.may_be_code = date.short_year && !named && !has_time && separator != "/";
  if (first.digits == 4) {
    date.day_first = date.month_first = IsoDate(first, second, third, time);
  } else if (named) {
    date.day_first = date.month_first =
        first.digits == 0 ? IsoDate(third, first, second, time) : IsoDate(third, second, first, time);
  } else {
    date.day_first = IsoDate(third, second, first, time);
    date.month_first = IsoDate(third, first, second, time);
  }
  if (date.short_year) {
    date.year_first = IsoDate(first, second, third, time);
  } else if (date.day_first == date.month_first) {
    date.year_first = date.day_first;
  }
  if (date.day_first.empty() && date.month_first.empty() && date.year_first.empty()) return std::nullopt;
  return date;
}

std::string RespellTimeOfDay(std::string_view text) {
  std::string time(text);
  std::ranges::replace(time, ',', '.');
  const bool afternoon = absl::EndsWithIgnoreCase(text, "pm");
  if (!afternoon && !absl::EndsWithIgnoreCase(text, "am")) return time;
  TextCursor cursor(Trimmed(absl::StripSuffix(std::string_view(time).substr(0, time.size() - 2), kNarrowSpace)));
  int32_t hour = 0;
  if (!cursor.Number(1, 2, hour) || hour > 12 || !cursor.rest().starts_with(':')) return time;
  return fmt::format("{:02}{}", hour % 12 + (afternoon ? 12 : 0), cursor.rest());
}

}  // namespace weir
