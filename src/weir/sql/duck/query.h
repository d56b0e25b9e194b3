// sql/duck/query.h: the embedded DuckDB, and one statement in it. Nothing of DuckDB shows beyond this header.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/schema/descriptors.h"
#include "weir/sql/outcome.h"
#include "weir/sql/rows.h"

namespace weir::sql {

class Relations;

// What an INSERT, an UPDATE or a DELETE does with the rows of the query that it becomes.
struct Change {
  enum class Kind { kInsert, kUpdate, kDelete };

  Kind kind = Kind::kInsert;
  TablePath table;
  std::vector<Field> columns;  // Those of the table that the rows are for, in their order.
};

// For one thread at a time, but for Interrupt().
class Query {
 public:
  virtual ~Query() = default;

  // Nothing for a statement that only reads.
  virtual const std::optional<Change>& change() const = 0;
  virtual bool is_explanation() const = 0;
  virtual Result<Shape> Describe() = 0;

  // `parameters` is null, or a row of `types`. A query that `is_held` runs to its end, and its rows are kept, on disk
  // if need be. Gives its columns.
  virtual Result<std::vector<Field>> Start(const Batch& parameters, std::span<const Field> types, bool is_held) = 0;
  // Some rows, cast to `columns`, or null at the end. Rows that are held then start again.
  virtual Result<Batch> Next(std::span<const Field> columns) = 0;

  // Makes a call that is running fail soon. Thread-safe.
  virtual void Interrupt() = 0;
};

// Thread-safe. A process has one limit on memory, which is that of the last to be opened.
class QueryEngine {
 public:
  struct Limits {
    size_t memory_bytes = 0;
    size_t threads = 1;
    std::string spill_folder;
    size_t spill_bytes = 0;
  };

  static Result<std::unique_ptr<QueryEngine>> Open(const Limits& limits);
  virtual ~QueryEngine() = default;

  // The statement is `text` from `position` on. It may be a query, EXPLAIN, INSERT, UPDATE or DELETE. The text, the
  // relations and this must outlive it.
  virtual Result<std::unique_ptr<Query>> Parse(std::string_view text, size_t position, const std::string& database,
                                               Relations& relations) = 0;
};

// As `SELECT *` gives them.
std::vector<Field> AsQueried(std::span<const Field> columns);

}  // namespace weir::sql
