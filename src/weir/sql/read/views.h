// sql/read/views.h: the relations that a table has. The source outlives each.
#pragma once

#include "weir/sql/read/table_source.h"

namespace weir::sql {

// `t` reads the lake if that is on, and `t$live` only what the cluster itself holds.
std::unique_ptr<Relation> ViewLog(TableSource& source, bool with_lake);
std::unique_ptr<Relation> ViewKeyedRows(TableSource& source, bool with_lake);
// `t$lake`.
std::unique_ptr<Relation> ViewLake(TableSource& source);
std::unique_ptr<Relation> ViewChangelog(TableSource& source);
// Of a primary-key table.
std::unique_ptr<Relation> ViewBinlog(TableSource& source);

// What all of them share. The table's columns are among theirs from `first_column` on, if that is given.
class TableView : public Relation {
 public:
  TableView(TableSource& source, std::vector<Field> columns, std::optional<int32_t> first_column = 0)
      : source_(source), columns_(std::move(columns)), first_column_(first_column) {}

  const std::vector<Field>& columns() const final { return columns_; }
  const TableInfo* table() const final { return &source_.info(); }
  std::vector<int32_t> partition_columns() const final {
    std::vector<int32_t> columns = first_column_ ? table()->partition_key : std::vector<int32_t>();
    for (int32_t& column : columns) column += *first_column_;
    return columns;
  }

 protected:
  TableSource& source() const { return source_; }

 private:
  TableSource& source_;
  const std::vector<Field> columns_;
  const std::optional<int32_t> first_column_;
};

}  // namespace weir::sql
