#include "weir/cli/load/convention.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "weir/cli/load/load_errors.h"
#include "weir/cli/load/type_guess.h"
#include "weir/text/literals.h"
#include "weir/text/local_spellings.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr size_t kIsoDateBytes = 10;

Error NeedsHabits() { return Error(kNeedsHabits, "the spelling of numbers and dates is not yet known"); }

bool IsAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [text](std::string_view word) { return absl::EqualsIgnoreCase(text, word); });
}

// A spreadsheet shows a number of twelve digits or more as "1.23457E+15", and saves what it shows.
bool IsShortenedId(std::string_view text) {
  constexpr int32_t kFirstShortenedExponent = 11;
  const auto number = NumberText::Read(text);
  return number && number->fraction && absl::StrContains(text, "E+") && *number->exponent >= kFirstShortenedExponent &&
         *number->exponent > std::ssize(*number->fraction);
}

// An error shows the text as the input has it.
Result<Value> ParseRespelt(std::string_view text, std::string_view respelt, const DataType& type, Arena& arena) {
  Result<Value> value = ParseValue(respelt, type, arena);
  if (value.ok() || text == respelt) return value;
  return value.error().In("{}", Quoted(text));
}

}  // namespace

Result<std::string> Convention::Choose(std::string_view text, const LocalNumber& number) const {
  const bool has_comma = number.decimal_mark == ',' || number.doubtful_mark == ',';
  if (has_comma && !settled && !refuses_decimal_point) return NeedsHabits();
  if (number.decimal_mark == '.' && refuses_decimal_point)
    return Error(kBadRow, "{} is not a number with a decimal comma", Quoted(text));
  if (number.decimal_mark == ',' && refuses_decimal_comma)
    return Error(kBadRow, "{} is not a number with a decimal point; see --decimal-comma", Quoted(text));
  if (number.doubtful_mark == 0) return number.plain;
  const Mark mark = number.doubtful_mark == '.' ? point : comma;
  if (mark != Mark::kUnknown) return mark == Mark::kDecimal ? number.plain : number.Grouped();
  if (!settled) return NeedsHabits();
  return Error(kAmbiguous, "{} may be {} or a fraction; say which with --thousands {} or --thousands none",
               Quoted(text), number.Grouped(), number.doubtful_mark);
}

Result<std::string> Convention::Choose(std::string_view text, const LocalDate& date) const {
  const std::string& ordered = order == Order::kDayFirst     ? date.day_first
                               : order == Order::kMonthFirst ? date.month_first
                                                             : date.year_first;
  if (order_is_given && ordered.empty()) return Error(kBadRow, "{} is not a date in that --date-order", Quoted(text));
  if (order_is_given) return ordered;
  if (date.short_year) {
    return Error(kAmbiguous,
                 "{} has a year of two digits; to read it as one from 1969 to 2068, give --date-order dmy, mdy or ymd",
                 Quoted(text));
  }
  if (date.month_first.empty() || date.month_first == date.day_first) return date.day_first;
  if (date.day_first.empty()) return date.month_first;
  if (order != Order::kUnknown) return ordered;
  if (!settled) return NeedsHabits();
  return Error(kAmbiguous, "{} may be {} or {}; say which with --date-order dmy or --date-order mdy", Quoted(text),
               date.day_first.substr(0, kIsoDateBytes), date.month_first.substr(0, kIsoDateBytes));
}

Result<Value> Convention::ParseNumber(std::string_view text, const DataType& type, Arena& arena) const {
  const auto number = LocalNumber::Read(text);
  if (!number) return ParseValue(text, type, arena);
  WEIR_ASSIGN_OR_RETURN(const std::string plain, Choose(text, *number));
  if (type.kind != TypeKind::kFloat && type.kind != TypeKind::kDouble && IsShortenedId(plain)) {
    return Error(kBadRow, "{} has lost digits, as long numbers do in a spreadsheet; export the column as text",
                 Quoted(text));
  }
  Result<Value> value = ParseRespelt(text, plain, type, arena);
  if (value.ok() || number->doubtful_mark == 0) return value;
  if (!settled) return NeedsHabits();
  return Error(kBadRow, "{}; see --thousands", value.error().message());
}

Result<Value> Convention::ParseDate(std::string_view text, const DataType& type, Arena& arena) const {
  Result<Value> value = ParseValue(text, type, arena);
  if (value.ok()) return value;
  if (const auto date = LocalDate::Read(text)) {
    WEIR_ASSIGN_OR_RETURN(const std::string iso, Choose(text, *date));
    return TimeText::Read(text) ? value : ParseRespelt(text, iso, type, arena);
  }
  if (text.size() == 8 && std::ranges::all_of(text, absl::ascii_isdigit)) {
    const std::string iso = fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(4, 2), text.substr(6));
    // "01021012" is no day of the year 102.
    const bool year_leads = text >= "19" && text < "22";
    if (year_leads && TimeText::Read(iso)) return ParseRespelt(text, iso, type, arena);
  }
  if (!NumberText::Read(text)) return value;
  return Error(kBadRow, "{}; if it counts days or seconds, export the column as dates", value.error().message());
}

Result<Value> Convention::Parse(std::string_view text, const DataType& type, Arena& arena) const {
  if (IsNumber(type.kind)) return ParseNumber(text, type, arena);
  switch (type.kind) {
    case TypeKind::kDate:
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz:
      return ParseDate(text, type, arena);
    case TypeKind::kTime:
      return ParseRespelt(text, RespellTimeOfDay(text), type, arena);
    case TypeKind::kBoolean:
      if (IsAnyOf(text, {"yes", "y", "t"})) return Value::Integer(1);
      if (IsAnyOf(text, {"no", "n", "f"})) return Value::Integer(0);
      [[fallthrough]];
    default:
      return ParseValue(text, type, arena);
  }
}

Status Convention::Show(std::string_view text, TypeGuess& guess) const {
  if (guess.is_text() || (allows_plain(text) && NumberText::Read(text)) || TimeText::Read(text)) {
    guess.SeeText(text);
    return {};
  }
  const auto number = LocalNumber::Read(text);
  if (!number) {
    if (LocalDate::Read(text)) return ShowString(text, guess);
    const std::string time = RespellTimeOfDay(text);
    guess.SeeText(TimeText::Read(time) ? time : text);
    return {};
  }
  const Result<std::string> plain = Choose(text, *number);
  if (!plain.ok() && plain.error().code() == kNeedsHabits) return plain.error();
  if (!plain.ok() && plain.error().code() == kAmbiguous) {
    guess.SeeAmbiguous(number->plain, plain.error());
  } else if (!plain.ok() || (number->decimal_mark == ',' && number->group_mark == 0 && !expects_decimal_comma)) {
    guess.SeeOtherText(text);
  } else if (number->may_be_code && (number->group_mark != '.' || point != Mark::kThousands)) {
    guess.SeeNumberOrCode(*plain, text);
  } else {
    guess.SeeText(*plain);
  }
  return {};
}

Status Convention::ShowString(std::string_view text, TypeGuess& guess) const {
  const auto date = guess.is_text() || TimeText::Read(text) ? std::nullopt : LocalDate::Read(text);
  if (!date || (date->may_be_code && !order_is_given)) {
    guess.SeeString(text);
    return {};
  }
  const Result<std::string> iso = Choose(text, *date);
  if (iso.ok()) {
    guess.SeeText(*iso);
  } else if (iso.error().code() == kAmbiguous) {
    guess.SeeAmbiguous(std::max({date->day_first, date->month_first, date->year_first}), iso.error());
  } else if (iso.error().code() == kBadRow) {
    guess.SeeOtherText(text);
  } else {
    return iso.error();
  }
  return {};
}

}  // namespace weir::cli
