#include "weir/cli/load/habits.h"

#include "weir/cli/load/column_names.h"
#include "weir/cli/load/load_errors.h"
#include "weir/cli/load/source.h"
#include "weir/text/local_spellings.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

using Mark = Convention::Mark;
using Order = Convention::Order;

std::optional<TypeKind> KnownKind(const TextOptions& options, std::string_view name) {
  const auto column = MatchColumn(options.known_columns, name);
  return column ? std::optional(options.known_columns[*column].type.kind) : std::nullopt;
}

}  // namespace

bool Habits::Signs::See(std::string_view text, bool of_typed_column) {
  if (const auto number = LocalNumber::Read(text)) {
    if (number->may_be_code && !of_typed_column) return true;
    decimal_point |= number->decimal_mark == '.';
    decimal_comma |= number->decimal_mark == ',';
    grouping_point |= number->group_mark == '.';
    grouping_comma |= number->group_mark == ',';
    return true;
  }
  const auto date = LocalDate::Read(text);
  if (date && !date->short_year) {
    day_first |= date->month_first.empty();
    month_first |= date->day_first.empty();
  }
  return date.has_value();
}

void Habits::Signs::Add(const Signs& other) {
  decimal_point |= other.decimal_point;
  decimal_comma |= other.decimal_comma;
  grouping_point |= other.grouping_point;
  grouping_comma |= other.grouping_comma;
  day_first |= other.day_first;
  month_first |= other.month_first;
}

Habits Habits::OfLivePipe() {
  Habits habits;
  habits.state_ = State::kLive;
  return habits;
}

Result<Habits> Habits::Survey(Source& source, const TextOptions& options) {
  struct Column {
    std::optional<TypeKind> kind;
    Signs signs;
    int64_t values_over_words = 0;
  };
  std::vector<Column> columns;
  while (true) {
    const Result<bool> found = source.Next();
    if (!found.ok() && found.error().code() == kBadRow) continue;
    if (!found.ok()) return found.error();
    if (!*found) break;
    while (columns.size() < source.names().size())
      columns.push_back({KnownKind(options, source.names()[columns.size()])});
    for (size_t i = 0; i < columns.size(); ++i) {
      Column& column = columns[i];
      const std::string_view text = column.kind && IsText(*column.kind) ? "" : source.SpellingOf(i);
      if (!text.empty()) column.values_over_words += column.signs.See(text, column.kind.has_value()) ? 1 : -1;
    }
  }
  Habits habits;
  habits.state_ = State::kSurveyed;
  for (size_t i = 0; i < columns.size(); ++i) {
    habits.columns_[source.names()[i]] = columns[i].signs;
    if (columns[i].values_over_words > 0) habits.all_.Add(columns[i].signs);
  }
  return habits;
}

// Programs write a decimal point in any country, so it takes more than a decimal comma nearby to make 1.234 a
// thousand. Semicolons alone are enough to cast doubt, since they are what a spreadsheet uses with decimal commas.
Mark Habits::PointOf(const Signs& own, char delimiter, bool whole) const {
  if (own.decimal_point) return own.grouping_point ? Mark::kUnknown : Mark::kDecimal;
  const bool among_commas = own.decimal_comma || (all_.decimal_comma && !all_.decimal_point);
  if (among_commas && (all_.grouping_point || whole)) return Mark::kThousands;
  if (among_commas) return delimiter == ',' && !own.decimal_comma ? Mark::kDecimal : Mark::kUnknown;
  if (delimiter == ',' || delimiter == 0) return Mark::kDecimal;
  return all_.decimal_comma || (delimiter == ';' && !all_.decimal_point) ? Mark::kUnknown : Mark::kDecimal;
}

Mark Habits::CommaOf(const Signs& own, char delimiter, bool whole) const {
  const Signs& signs = own.decimal_point || own.decimal_comma ? own : all_;
  if (signs.decimal_comma) {
    // Between commas, another column's "1,2" is as likely a list.
    const bool trusted = own.decimal_comma || delimiter != ',';
    return trusted && !signs.decimal_point ? Mark::kDecimal : Mark::kUnknown;
  }
  const bool groups = signs.grouping_comma || (signs.decimal_point && delimiter != ';') || (whole && delimiter == ',');
  return groups ? Mark::kThousands : Mark::kUnknown;
}

Convention Habits::For(const std::string& column, char delimiter, const TextOptions& options) const {
  const auto found = columns_.find(column);
  const Signs own = found == columns_.end() ? Signs() : found->second;
  const std::optional<TypeKind> kind = KnownKind(options, column);
  const bool whole = kind >= TypeKind::kTinyInt && kind <= TypeKind::kBigInt;
  Convention convention{.settled = state_ != State::kUnsurveyed,
                        .point = PointOf(own, delimiter, whole),
                        .comma = CommaOf(own, delimiter, whole)};

  const bool decimal_comma = options.decimal_comma || options.thousands == ".";
  if (decimal_comma) {
    convention.point = all_.grouping_point ? Mark::kThousands : Mark::kUnknown;
    convention.comma = Mark::kDecimal;
  }
  if (!options.thousands.empty()) {
    convention.point = options.thousands == "." ? Mark::kThousands : Mark::kDecimal;
    convention.comma = options.thousands == "," ? Mark::kThousands : Mark::kDecimal;
  }
  convention.refuses_decimal_point = decimal_comma;
  // By the time that a pipe shows a decimal comma, a "1.234" before it may have been written as a fraction.
  convention.refuses_decimal_comma =
      options.thousands == "," || (state_ == State::kLive && !decimal_comma && options.thousands.empty());
  convention.expects_decimal_comma =
      decimal_comma || options.thousands == "none" || own.grouping_point || (delimiter != ',' && delimiter != 0);

  const Signs& dates = own.day_first || own.month_first ? own : all_;
  if (dates.day_first != dates.month_first) convention.order = dates.day_first ? Order::kDayFirst : Order::kMonthFirst;
  convention.order_is_given = !options.date_order.empty();
  if (options.date_order == "dmy") convention.order = Order::kDayFirst;
  if (options.date_order == "mdy") convention.order = Order::kMonthFirst;
  if (options.date_order == "ymd") convention.order = Order::kYearFirst;
  return convention;
}

}  // namespace weir::cli
