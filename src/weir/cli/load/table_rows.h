// cli/load/table_rows.h: a source's rows as rows of a table: matched by column name, converted and checked.
// Errors name the place, the column and the value, but not the file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "weir/cli/load/source.h"
#include "weir/record/row_codec.h"
#include "weir/schema/table_info.h"

namespace weir::cli {

class TableRows {
 public:
  TableRows(const TableInfo& table, Source& source, std::span<const std::string> chosen);

  // Matches the columns that the source has from the start.
  Status Start();
  // After kBadRow it may go on.
  Result<bool> Next();
  // The table's column that the last error was about, if any.
  std::string_view bad_column() const { return bad_column_; }
  // As wide as the table. It lasts until Next().
  Row row() const { return row_; }
  // The positions of the table's columns that the source has had so far, in the order in which they came.
  const std::vector<int32_t>& columns() const { return columns_; }

 private:
  Status MatchNewColumns();
  Status CheckHeader() const;
  Status Convert();
  Status CheckPartition() const;
  Error BadValue(size_t source_column, const Field& field, const Error& error);

  const TableInfo& table_;
  Source& source_;
  std::span<const std::string> chosen_;
  std::vector<int32_t> required_;
  RowCodec codec_;

  std::string_view bad_column_;
  size_t names_matched_ = 0;
  std::vector<int32_t> columns_;
  std::vector<size_t> source_columns_;  // For each of `columns_`.

  Arena arena_;
  std::vector<Value> row_;
};

}  // namespace weir::cli
