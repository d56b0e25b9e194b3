// cli/load/text_options.h: what is known about text input before it is read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "weir/schema/data_type.h"

namespace weir::cli {

struct TextOptions {
  std::string encoding = "utf-8";
  int32_t skip_lines = 0;
  bool decimal_comma = false;
  std::string thousands;   // ".", ",", "none", or empty if the input is to show it.
  std::string date_order;  // "dmy", "mdy", "ymd", or likewise empty.
  // Those of the table, if it was there before the load.
  std::vector<Field> known_columns;

  // The rest are for CSV.
  std::optional<std::string> delimiter;
  std::vector<std::string> header;  // For a file that has none.
  std::vector<std::string> nulls;   // Empty for the default.
  bool trim = false;
  bool all_rows = false;
};

}  // namespace weir::cli
