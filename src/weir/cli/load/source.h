// cli/load/source.h: the rows of one input, whatever its format. Errors name the line or the row, but not the file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/base/arena.h"
#include "weir/base/result.h"
#include "weir/cli/load/load_errors.h"
#include "weir/record/value.h"
#include "weir/schema/data_type.h"

namespace arrow::io {
class RandomAccessFile;
}

namespace weir::cli {

class Habits;
class TextLines;
struct TextOptions;
class TypeGuess;

class Source {
 public:
  enum class Kind {
    kHeaded,   // The columns are known from the start, and their types only from the values.
    kGrowing,  // Any row may bring new columns.
    kTyped,    // The columns and their types are known from the start.
  };

  virtual ~Source() = default;

  virtual Kind kind() const = 0;
  virtual const std::vector<std::string>& names() const = 0;

  // Moves to the next row, or returns false at the end. After kBadRow it is on that row, and may go on.
  virtual Result<bool> Next() = 0;
  // Of the line on which the row starts, or for Kind::kTyped of the row; from 1.
  virtual int64_t number() const = 0;
  // "line 12" or "row 12".
  std::string place() const { return fmt::format("{} {}", kind() == Kind::kTyped ? "row" : "line", number()); }
  // The row as the input has it, or for Kind::kTyped as JSON.
  virtual std::string text() = 0;

  // These two leave it to the caller to name the place and the column. The value lasts until Next().
  virtual Status Read(size_t column, const DataType& type, Arena& arena, Value& value) = 0;
  // A source of Kind::kTyped need not be on a row.
  virtual Status Show(size_t column, TypeGuess& guess) = 0;
  // The text of a value whose spelling is its writer's choice; empty for any other.
  virtual std::string_view SpellingOf(size_t /*column*/) const { return {}; }

  // In place of Next(), if is_divisible(): the next rows, as a source that another thread may read while this one
  // lives. Null at the end.
  virtual bool is_divisible() const { return false; }
  virtual Result<std::unique_ptr<Source>> TakePart() { return nullptr; }

  // Whether the next row may have to be waited for.
  virtual bool is_drained() const { return false; }
  virtual std::optional<double> progress() const = 0;

  // What was passed over: lines above the header, and so far the rows that have nothing but delimiters.
  virtual int64_t title_lines() const { return 0; }
  virtual int64_t blank_rows() const { return 0; }
};

// `options` and `habits` must outlive the source.
Result<std::unique_ptr<Source>> OpenCsv(std::unique_ptr<TextLines> lines, const TextOptions& options,
                                        const Habits& habits);
std::unique_ptr<Source> OpenJson(std::unique_ptr<TextLines> lines, const TextOptions& options, const Habits& habits);

enum class ArrowFormat { kParquet, kIpcFile, kIpcStream };
Result<std::unique_ptr<Source>> OpenArrow(const std::shared_ptr<arrow::io::RandomAccessFile>& file, ArrowFormat format);

}  // namespace weir::cli
