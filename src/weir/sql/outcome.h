// sql/outcome.h: what a statement has to say, apart from its rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/schema/data_type.h"

namespace weir::sql {

struct Outcome {
  std::vector<Field> columns;           // Of its rows. With none, it has no rows.
  bool is_text = false;                 // They are strings to be shown as they are, such as a plan.
  std::optional<int64_t> changed_rows;  // That it wrote or deleted.
  std::optional<std::string> database;  // The current one from now on, which the client keeps.
  std::vector<std::string> warnings;
};

// What can be told of a statement without running it.
struct Shape {
  std::vector<Field> columns;
  std::vector<Field> parameters;  // One whose type is left open is a STRING.
};

}  // namespace weir::sql
