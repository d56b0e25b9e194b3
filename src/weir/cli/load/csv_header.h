// cli/load/csv_header.h: finds the delimiter and the header of CSV, below any title.
#pragma once

#include <string>
#include <vector>

#include "weir/cli/load/csv_rows.h"
#include "weir/cli/load/text_options.h"

namespace weir::cli {

class TextLines;

struct CsvHeader {
  CsvSyntax syntax;
  std::vector<std::string> names;  // Empty for an input that is.
  int64_t line = 0;                // 0 if the names are from --header.
  size_t width = 0;                // With any unnamed fields at its end.
  int64_t title_lines = 0;
  int64_t units_line = 0;  // If the row below the header looks like the units of its columns.

  // Leaves `lines` at the first row.
  static Result<CsvHeader> Find(TextLines& lines, const TextOptions& options);
};

}  // namespace weir::cli
