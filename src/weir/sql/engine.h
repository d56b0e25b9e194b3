// sql/engine.h: runs SQL statements for a node's front ends, within limits. Thread-safe.
//
// It keeps no sessions: each statement comes with its current database. It starts no thread, and no DuckDB, until it is
// first used.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "weir/base/histogram.h"
#include "weir/sql/options.h"
#include "weir/sql/statement.h"

namespace weir::sql {

struct StatementCounts {
  uint64_t begun = 0;
  uint64_t refused = 0;  // For being one too many.
  uint64_t failed = 0;   // Or stopped.
  Histogram durations;   // Of all that have ended.
};

class Engine {
 public:
  struct Parts {
    std::function<std::shared_ptr<Node>(const Caller& caller)> node_for;
    Options options;
    size_t server_memory_bytes = 0;
    std::string spill_folder;  // Its own, which need not exist.
  };

  explicit Engine(Parts parts);
  ~Engine();

  // It must not outlive this.
  std::shared_ptr<Node> NodeFor(const Caller& caller) const { return parts_.node_for(caller); }
  // Does not block, and runs nothing yet. Fails if there are too many. The statement must not outlive this.
  Result<std::shared_ptr<Statement>> Begin(const Caller& caller, Request request);
  // Stops every statement, and refuses new ones.
  void Close();
  StatementCounts counts() const;

 private:
  struct Watched {
    std::weak_ptr<Statement> statement;
    std::shared_ptr<const std::atomic<bool>> has_ended;
    MonotonicTime deadline;
    size_t resident_bytes = 0;  // Of the process, when it began.
  };

  void CountEnd(MonotonicTime began, bool failed);
  void Watch(const std::stop_token& stop);
  void Check(const Watched& watched, size_t resident_bytes) const;

  const Parts parts_;
  const size_t memory_bytes_;
  lake::Shared<std::unique_ptr<QueryEngine>> queries_;

  mutable std::mutex mutex_;
  std::condition_variable_any begun_;
  std::vector<Watched> watched_;
  StatementCounts counts_;
  bool is_closed_ = false;
  std::jthread watchdog_;
};

}  // namespace weir::sql
