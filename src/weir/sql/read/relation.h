// sql/read/relation.h: something that a query can name and scan. One lasts for one statement. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/lake/files/readers.h"
#include "weir/sql/rows.h"

namespace weir {
struct TableInfo;
}

namespace weir::sql {

using lake::BatchReader;
using lake::OpenReader;
using Splits = std::vector<OpenReader>;

// What every wanted row satisfies.
struct Condition {
  enum class Test { kOneOf, kAtLeast, kAtMost };

  int32_t column = 0;  // Neither nested nor a float.
  Test test = Test::kOneOf;
  Batch values;  // One column of that type, with no nulls. At least one row, and only kOneOf may have more.
};

// All but the columns only spares work: the query itself still filters and limits.
struct Scan {
  std::vector<int32_t> columns;  // With none, batches only count rows.
  std::vector<Condition> conditions;
  std::function<bool(const std::string& partition_name)> wants_partition = [](const std::string&) { return true; };
  std::optional<int64_t> limit;
};

class Relation {
 public:
  virtual ~Relation() = default;

  virtual const std::vector<Field>& columns() const = 0;
  // The table that it is a view of, or null.
  virtual const TableInfo* table() const { return nullptr; }
  // Where the table's partition key is among the columns, or nothing.
  virtual std::vector<int32_t> partition_columns() const { return {}; }

  // How the scan would be done, for EXPLAIN.
  virtual std::string Method(const Scan& scan) const = 0;
  virtual std::optional<int64_t> EstimateRows(const Scan& /*scan*/) { return std::nullopt; }
  // In the order in which a user would expect the rows. Their batches have the types of ToArrowSchema(), but that a
  // decimal may be narrower and strings may be a dictionary. They may be read side by side, while this lasts.
  virtual Result<Splits> Plan(const Scan& scan) = 0;
};

// Whether a read failed only because what it had set out to read has since expired or been replaced, so that the
// statement would succeed if it began again.
inline bool IsOutdated(const Error& error) {
  return error.code() == ErrorCode::kLogOffsetOutOfRange || error.code() == ErrorCode::kPartitionNotExist ||
         error.code() == ErrorCode::kLakeSnapshotNotExist;
}

}  // namespace weir::sql
