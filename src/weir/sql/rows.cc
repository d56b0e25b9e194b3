#include "weir/sql/rows.h"

#include "weir/schema/sql_text.h"

namespace weir::sql {

std::vector<Field> ColumnsOf(std::string_view sql) { return *ParseSqlColumns(sql); }

void Rows::Add(std::initializer_list<Cell> cells) {
  WEIR_CHECK(cells.size() == columns_.size());
  std::vector<Value> row;
  for (const Cell& cell : cells) row.push_back(cell.value);
  writer_->Add(row);
}

}  // namespace weir::sql
