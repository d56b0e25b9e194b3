// sql/syntax/dialect.h: respells for DuckDB what Flink's users write in a query.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weir::sql {

// Rewrites `names` in backquotes, X'CAFE' for bytes, and MAP[key, value, ...].
class Respelt {
 public:
  explicit Respelt(std::string_view original);

  const std::string& text() const { return text_; }
  size_t OriginalOf(size_t position) const;

 private:
  std::string text_;
  std::map<size_t, size_t> originals_{{0, 0}};  // Of the positions at which the two texts fall out of step.
};

}  // namespace weir::sql
