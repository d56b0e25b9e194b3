#include "weir/cli/selection.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "weir/record/scalars.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

using Function = Predicate::Function;

// A longer sign comes before one that it starts with.
constexpr std::pair<std::string_view, Function> kSigns[] = {
    {"!=", Function::kNotEqual},    {"<>", Function::kNotEqual},
    {"<=", Function::kLessOrEqual}, {">=", Function::kGreaterOrEqual},
    {"==", Function::kEqual},       {"=", Function::kEqual},
    {"<", Function::kLess},         {">", Function::kGreater}};

}  // namespace

void AddColumnsOption(Command command, std::vector<std::string>& columns) {
  command.Add("--columns", columns, "Only these columns, in this order").Named("A,B").CommaSeparated();
}

void AddSelectionOptions(Command command, SelectionOptions& options) {
  AddColumnsOption(command, options.columns);
  command.Add("--where", options.conditions, "Only rows where, say, 'delay>=60'; also = != < <= >; may be repeated")
      .Named("CONDITION");
  command.Add("--partition", options.partitions, "Only this partition; may be repeated").Named("NAME");
  command.Add("--limit", options.limit, "At most this many rows").Named("N").Between(0, INT32_MAX);
}

Result<Selection> Selection::Make(const TableInfo& table, const SelectionOptions& options) {
  Selection selection;
  if (options.columns.empty()) selection.read_ = table.schema().columns;
  for (const std::string& name : options.columns) {
    WEIR_ASSIGN_OR_RETURN(const int32_t position, FindColumn(table, name));
    const Field& column = table.schema().columns[position];
    if (std::ranges::count(selection.read_, column) > 0)
      return UsageError(fmt::format("--columns has '{}' twice", name));
    selection.read_.push_back(column);
  }
  selection.shown_ = selection.read_.size();
  for (const std::string& condition : options.conditions)
    WEIR_RETURN_IF_ERROR(selection.AddCondition(table, condition));
  selection.left_ = options.limit.value_or(INT64_MAX);
  return selection;
}

Status Selection::AddCondition(const TableInfo& table, std::string_view text) {
  const std::string_view name = text.substr(0, text.find_first_of("!<=>"));
  const std::string_view rest = text.substr(name.size());
  const auto* sign = std::ranges::find_if(kSigns, [rest](const auto& known) { return rest.starts_with(known.first); });
  if (sign == std::end(kSigns))
    return UsageError(fmt::format("--where: '{}' is not a condition such as delay>=60", text));

  WEIR_ASSIGN_OR_RETURN(const int32_t position, FindColumn(table, absl::StripAsciiWhitespace(name)));
  const Field& column = table.schema().columns[position];
  if (column.type.is_nested())
    return Error(ErrorCode::kInvalidArgument, "--where cannot compare a {}", column.type.kind);
  const std::string_view literal = values_.Copy(absl::StripLeadingAsciiWhitespace(rest.substr(sign->first.size())));
  const Result<Value> value = ParseValue(literal, column.type, values_);
  if (!value.ok()) return value.error().In("--where, column '{}'", column.name);

  const size_t place = std::ranges::find(read_, column) - read_.begin();
  if (place == read_.size()) read_.push_back(column);
  conditions_.push_back({place, sign->second, *value});
  return {};
}

std::vector<std::string> Selection::read_names() const {
  std::vector<std::string> names(read_.size());
  std::ranges::transform(read_, names.begin(), &Field::name);
  return names;
}

std::optional<Predicate> Selection::filter() const {
  if (conditions_.empty()) return std::nullopt;
  Predicate all{.function = Function::kAnd};
  for (const Condition& condition : conditions_) {
    const Field& column = read_[condition.column];
    Predicate::Literal literal{column.type.kind, condition.value};
    if (IsText(literal.kind) || IsBinary(literal.kind)) literal.bytes = condition.value.bytes();
    all.children.push_back({condition.function, column.id, {std::move(literal)}});
  }
  return all;
}

bool Selection::Holds(const Condition& condition, Row row) const {
  if (row[condition.column].is_null()) return false;
  const std::strong_ordering order =
      CompareScalars(read_[condition.column].type, row[condition.column], condition.value);
  switch (condition.function) {
    case Function::kEqual:
      return std::is_eq(order);
    case Function::kLess:
      return std::is_lt(order);
    case Function::kLessOrEqual:
      return std::is_lteq(order);
    case Function::kGreater:
      return std::is_gt(order);
    case Function::kGreaterOrEqual:
      return std::is_gteq(order);
    default:
      return std::is_neq(order);
  }
}

std::optional<Row> Selection::Take(Row row) {
  if (full() || !std::ranges::all_of(conditions_, [&](const Condition& one) { return Holds(one, row); }))
    return std::nullopt;
  --left_;
  return row.first(shown_);
}

}  // namespace weir::cli
