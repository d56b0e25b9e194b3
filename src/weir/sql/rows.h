// sql/rows.h: small tables that are written out by hand, such as the answer to SHOW.
#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/base/ids.h"
#include "weir/lake/files/columns.h"
#include "weir/record/arrow_bridge.h"

namespace weir::sql {

using Batch = lake::Batch;

// Any of these converts to one. Text must last until it is added.
struct Cell {
  Cell(std::string_view text) : value(Value::Bytes(text)) {}
  Cell(const std::string& text) : value(Value::Bytes(text)) {}
  Cell(const char* text) : value(Value::Bytes(text)) {}
  Cell(std::integral auto number) : value(Value::Integer(number)) {}
  Cell(WallTime time) : value(Value::Timestamp(ToEpochMillis(time), 0)) {}
  Cell(const std::vector<Value>& items) : value(Value::Items(items)) {}
  Cell(std::nullopt_t /*null*/) {}
  template <typename Tag, typename Number>
  Cell(Id<Tag, Number> id) : value(Value::Integer(id.value)) {}
  template <typename T>
  Cell(const std::optional<T>& maybe) : value(maybe ? Cell(*maybe).value : Value()) {}

  Value value;
};

// From SQL that is known to be right: "name STRING, size INT".
std::vector<Field> ColumnsOf(std::string_view sql);

class Rows {
 public:
  explicit Rows(std::vector<Field> columns) : columns_(std::move(columns)), writer_(ArrowRowWriter::Make(columns_)) {}

  const std::vector<Field>& columns() const { return columns_; }
  void Add(std::initializer_list<Cell> cells);
  Result<Batch> Finish() { return writer_->Finish(); }

 private:
  std::vector<Field> columns_;
  std::unique_ptr<ArrowRowWriter> writer_;
};

}  // namespace weir::sql
