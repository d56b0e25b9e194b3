// server/api/row_output.h: rows as an answer spells them, up to the size that an answer may have.
#pragma once

#include "weir/record/value.h"
#include "weir/server/api/call.h"

namespace weir::api {

class RowOutput {
 public:
  explicit RowOutput(bool as_text = false) : as_text_(as_text) {}
  // With `values=text` each value is a string, which no reader of JSON can round.
  static Result<RowOutput> For(const Call& call);

  static Json Describe(std::span<const Field> columns);
  Json AsObject(Row row, std::span<const Field> columns);
  Json AsArray(Row row, std::span<const Field> columns);
  // No more should be added.
  bool is_full() const;

 private:
  Json Spell(Value value, const DataType& type) const;

  bool as_text_;
  size_t size_bytes_ = 0;
};

}  // namespace weir::api
