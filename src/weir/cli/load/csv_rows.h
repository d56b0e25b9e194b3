// cli/load/csv_rows.h: splits CSV, as RFC 4180 has it but with any delimiter, into rows and cells. Arrow's reader
// cannot name the line of a value, or hand over a row of a live pipe before a whole block has come.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "weir/base/arena.h"
#include "weir/base/result.h"

namespace weir::cli {

struct CsvSyntax {
  char delimiter = ',';
  bool spaced = false;  // Spaces after a delimiter are not part of a cell.
};

// How much of `text`, which starts a row and may be followed by more, is whole rows.
size_t WholeRowsOf(std::string_view text, CsvSyntax syntax);

class CsvRows {
 public:
  struct Cell {
    std::string_view text;
    bool quoted;
  };

  // Copies `text`, which is whole rows and starts on line `first_line`.
  CsvRows(std::string_view text, int64_t first_line, CsvSyntax syntax);

  // False at the end. Errors name the line, and after kBadRow it may go on.
  Result<bool> Next();

  // These last until Next().
  std::span<const Cell> cells() const { return {cells_.data(), count_}; }
  std::string_view row() const { return row_; }
  int64_t line() const { return line_; }
  std::string_view rest() const { return {next_, end_}; }

 private:
  Status Split();
  Status TakeQuoted(Cell& cell);
  std::string_view Unescape(std::string_view text);

  const CsvSyntax syntax_;
  Buffer text_;  // With line ends after `end_`, so that a search needs no bound.
  const char* next_;
  const char* end_;
  const char* valid_end_ = nullptr;  // Of the UTF-8, found by the thread that reads.
  int64_t next_line_;

  int64_t line_ = 0;
  std::string_view row_;
  std::vector<Cell> cells_;
  size_t count_ = 0;
  Arena unescaped_;
};

}  // namespace weir::cli
