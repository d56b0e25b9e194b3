// record/row_transposer.h: compacted rows straight into Arrow columns, a column at a time.
//
// Decoding a row is one chain of steps, each waiting for the length of the cell before it. Taking one column of many
// rows lets the processor work on them together, with no switch on the type for each cell.
#pragma once

#include <optional>

#include "weir/record/arrow_column.h"

namespace weir {

// Keeps its memory from one batch to the next. Not thread-safe.
class RowTransposer {
 public:
  explicit RowTransposer(std::span<const Field> columns);
  ~RowTransposer();

  const CellType& type() const { return type_; }

  // Takes untrusted bytes, and gives what an ArrowRowsBuilder would, valid until the next call. It gives nothing unless
  // each row is byte for byte what RowCodec makes of it by Decode(), Conform() and Encode(). Nor does it take nested
  // types, or a very large batch.
  std::optional<ArrowColumn> Transpose(std::span<const std::string_view> rows);

 private:
  class Tile;
  class Column;

  CellType type_;
  std::vector<Column> columns_;
  Buffer tile_bytes_;
};

}  // namespace weir
