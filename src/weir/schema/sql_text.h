// schema/sql_text.h: types and columns from SQL, the reverse of format_as(). Case does not matter, but in names, which
// may be in backquotes or double quotes. These check only the syntax, and assign no field ids.
#pragma once

#include <string_view>
#include <vector>

#include "weir/base/result.h"
#include "weir/schema/data_type.h"

namespace weir {

// "DECIMAL(9, 2) NOT NULL", "MAP<STRING, ROW<a INT, b TIME(3)>>".
Result<DataType> ParseSqlType(std::string_view sql);
// Reads a type from the start of `sql`, and leaves that at what follows it, or after a failure at the fault.
Result<DataType> TakeSqlType(std::string_view& sql);
// "id INT NOT NULL, name STRING".
Result<std::vector<Field>> ParseSqlColumns(std::string_view sql);

}  // namespace weir
