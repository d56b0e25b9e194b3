// cli/selection.h: which columns and rows of a table a command prints: --columns, --where and --limit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/base/arena.h"
#include "weir/cli/command.h"
#include "weir/record/batch_filter.h"
#include "weir/text/arguments.h"

namespace weir::cli {

struct SelectionOptions {
  std::vector<std::string> columns;
  std::vector<std::string> conditions;
  std::vector<std::string> partitions;
  std::optional<int64_t> limit;
};

void AddColumnsOption(Command command, std::vector<std::string>& columns);
void AddSelectionOptions(Command command, SelectionOptions& options);

class Selection {
 public:
  static Result<Selection> Make(const TableInfo& table, const SelectionOptions& options);

  // The columns to read: those that are shown, then any others that the conditions need.
  const std::vector<Field>& read_columns() const { return read_; }
  std::vector<std::string> read_names() const;
  std::vector<Field> shown_columns() const { return {read_.begin(), read_.begin() + shown_}; }
  // What the server can skip batches by.
  std::optional<Predicate> filter() const;

  // The part of a row that is shown, if the row is wanted.
  std::optional<Row> Take(Row row);
  bool full() const { return left_ == 0; }

 private:
  struct Condition {
    size_t column;  // Among those read.
    Predicate::Function function;
    Value value;
  };

  Status AddCondition(const TableInfo& table, std::string_view text);
  bool Holds(const Condition& condition, Row row) const;

  std::vector<Field> read_;
  size_t shown_ = 0;
  std::vector<Condition> conditions_;
  Arena values_;
  int64_t left_ = INT64_MAX;
};

}  // namespace weir::cli
