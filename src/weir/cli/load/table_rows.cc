#include "weir/cli/load/table_rows.h"

#include <algorithm>

#include <absl/strings/match.h>

#include "weir/cli/load/column_names.h"
#include "weir/cli/selection.h"
#include "weir/record/partition_name.h"
#include "weir/schema/names.h"
#include "weir/schema/write_rules.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

std::vector<Field> Nullable(std::vector<Field> columns) {
  for (Field& column : columns) column.type.nullable = true;
  return columns;
}

}  // namespace

TableRows::TableRows(const TableInfo& table, Source& source, std::span<const std::string> chosen)
    : table_(table),
      source_(source),
      chosen_(chosen),
      codec_(RowFormatOf(table), Nullable(table.schema().columns)),
      row_(table.schema().columns.size()) {
  for (int32_t column = 0; column < std::ssize(row_); ++column) {
    if (WhyRequired(table, column)) required_.push_back(column);
  }
}

Status TableRows::Start() {
  if (source_.names().empty()) return {};
  WEIR_RETURN_IF_ERROR(MatchNewColumns());
  return CheckHeader();
}

Result<bool> TableRows::Next() {
  bad_column_ = {};
  WEIR_ASSIGN_OR_RETURN(const bool found, source_.Next());
  if (!found) return false;
  if (const Status matched = MatchNewColumns(); !matched.ok()) return matched.error().In("{}", source_.place());
  const Status converted = Convert();
  if (converted.ok()) return true;
  const ErrorCode code = converted.error().code();
  const bool is_bad_row = code == ErrorCode::kInvalidArgument || code == ErrorCode::kPartitionSpecInvalid;
  return converted.error().In("{}", source_.place()).WithCode(is_bad_row ? kBadRow : code);
}

Status TableRows::MatchNewColumns() {
  for (; names_matched_ < source_.names().size(); ++names_matched_) {
    const std::string& name = source_.names()[names_matched_];
    if (!IsChosen(chosen_, name)) continue;
    const std::optional<int32_t> match = MatchColumn(table_.schema().columns, name);
    const Result<int32_t> column = match ? Result<int32_t>(*match) : FindColumn(table_, name);
    if (!column.ok()) return Error(column.error().code(), "{}; --columns loads only some", column.error().message());
    if (std::ranges::count(columns_, *column) > 0)
      return Error(ErrorCode::kInvalidArgument, "column {} is there twice", Quoted(name));
    if (*column == table_.auto_increment_column) {
      return Error(ErrorCode::kInvalidArgument, "column {} is auto-increment; leave it out with --columns",
                   Quoted(name));
    }
    columns_.push_back(*column);
    source_columns_.push_back(names_matched_);
  }
  return {};
}

Status TableRows::CheckHeader() const {
  for (const std::string& name : chosen_) {
    if (!IsChosen(source_.names(), name))
      return Error(ErrorCode::kInvalidArgument, "it has no column {}", Quoted(name));
  }
  for (const int32_t column : required_) {
    if (std::ranges::count(columns_, column) > 0) continue;
    return Error(ErrorCode::kInvalidArgument, "column '{}' is {}, so it cannot be left out",
                 table_.schema().columns[column].name, *WhyRequired(table_, column));
  }
  return {};
}

Status TableRows::Convert() {
  arena_.Reset();
  const std::vector<Field>& fields = table_.schema().columns;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Field& field = fields[columns_[i]];
    const Status read = source_.Read(source_columns_[i], field.type, arena_, row_[columns_[i]]);
    if (!read.ok()) [[unlikely]]
      return BadValue(source_columns_[i], field, read.error());
  }
  for (const int32_t column : required_) {
    if (!row_[column].is_null()) continue;
    bad_column_ = fields[column].name;
    return Error(ErrorCode::kInvalidArgument, "column '{}' is {}, but its value is null{}", fields[column].name,
                 *WhyRequired(table_, column), source_.kind() == Source::Kind::kHeaded ? " (see --null)" : "");
  }
  WEIR_RETURN_IF_ERROR(codec_.Conform(row_, arena_));
  return table_.is_partitioned() ? CheckPartition() : Status();
}

Error TableRows::BadValue(size_t source_column, const Field& field, const Error& error) {
  constexpr std::string_view kWordsForNull[] = {"n/a", "#n/a", "na", "null", "none", "nil", "nan", "-", "\\N"};
  const std::string_view text = source_.kind() == Source::Kind::kHeaded ? source_.SpellingOf(source_column) : "";
  const bool may_be_null =
      std::ranges::any_of(kWordsForNull, [text](auto word) { return absl::EqualsIgnoreCase(text, word); });
  bad_column_ = field.name;
  return Error(error.code(), "column '{}': {}{}", field.name, error.message(),
               may_be_null ? fmt::format("; if it means null, give --null {}", Quoted(text)) : "");
}

Status TableRows::CheckPartition() const {
  WEIR_ASSIGN_OR_RETURN(const std::string name, PartitionNameOf(table_, row_));
  const std::vector<std::string_view> values = SplitPartitionName(name);
  if (values.size() != table_.partition_key.size()) {
    return Error(ErrorCode::kPartitionSpecInvalid, "a value of the partition key holds a '$', in {}", Quoted(name));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const Status valid = CheckPartitionValue(values[i]);
    if (!valid.ok()) return valid.error().In("column '{}'", table_.descriptor.partition_key[i]);
  }
  return {};
}

}  // namespace weir::cli
