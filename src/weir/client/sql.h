// client/sql.h: runs SQL in a Weir server. Apache Fluss has no such call. Every call blocks; for one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/client/connection.h"
#include "weir/schema/data_type.h"

namespace arrow {
class RecordBatch;
}

namespace weir::client {

// Destroying it cancels whatever is left of the statement.
class SqlResult {
 public:
  virtual ~SqlResult() = default;

  // Some rows, with the types of ToArrowSchema(columns), or null at the end.
  virtual Result<std::shared_ptr<arrow::RecordBatch>> Next() = 0;

  std::vector<Field> columns;  // With none, it has no rows.
  bool is_text = false;        // They are strings to be shown as they are, such as a plan.
  std::optional<int64_t> changed_rows;
  std::vector<std::string> warnings;
};

class SqlSession {
 public:
  explicit SqlSession(const Connection& connection, std::string database = "fluss")
      : cluster_(connection.cluster_), database_(std::move(database)) {}

  // As USE has left it.
  const std::string& database() const { return database_; }

  // Runs one statement on the first of the connection's servers that answers, and is never tried again: after kNetwork
  // a change may or may not have been made. `is_cancelled` is asked several times a second, while the result lasts.
  Result<std::unique_ptr<SqlResult>> Run(std::string_view statement, std::function<bool()> is_cancelled = nullptr);

 private:
  std::shared_ptr<Cluster> cluster_;
  std::string database_;
};

}  // namespace weir::client
