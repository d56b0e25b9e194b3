// cli/sql/runner.h: runs statements one after another, and prints what they give.
#pragma once

#include <string>

#include "weir/client/sql.h"

namespace weir::cli {

// From this call on, Ctrl-C interrupts the calling thread and cancels its statement. A second one before the statement
// has ended ends the program.
void CatchInterrupts();
// Whether there has been one since the last call.
bool TakeInterrupt();

class Runner {
 public:
  Runner(const client::Connection& connection, const std::string& database, std::string format)
      : session_(connection, database), format_(std::move(format)) {}

  client::SqlSession& session() { return session_; }
  // Rows go to standard output, and warnings and the count of changed rows to standard error. With `is_timed`, so does
  // a count of any rows, and how long it all took.
  Status Run(std::string_view statement, bool is_timed);

 private:
  Result<int64_t> Print(client::SqlResult& result);

  client::SqlSession session_;
  const std::string format_;
  bool has_printed_ = false;
};

}  // namespace weir::cli
