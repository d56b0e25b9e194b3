// sql/statement.h: one SQL statement, from its text to its last row. For one thread at a time, but where it says.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <stop_token>

#include "weir/lake/files/readers.h"
#include "weir/sql/duck/query.h"
#include "weir/sql/node.h"
#include "weir/sql/syntax/statements.h"

namespace weir::sql {

inline constexpr std::string_view kDefaultDatabase = "fluss";

// Rows for a table, whose columns are matched by name.
struct Ingest {
  TablePath table;
  std::vector<Field> columns;
  lake::OpenReader rows;  // Of the types of ToArrowSchema(), and opened at most once.
  bool creates = false;   // A log table, if there is none.
  // If there is one. With neither, that is a failure.
  bool appends = false;
  bool replaces = false;
};

struct Request {
  std::string text;
  std::string database{kDefaultDatabase};
  std::vector<Field> parameter_columns;
  Batch parameters;              // One row, of the types of ToArrowSchema().
  std::optional<Ingest> ingest;  // In place of the text.
};

class Statement {
 public:
  // Asked now and then, on another thread, while the call that was given it runs.
  using IsAbandoned = std::function<bool()>;

  Statement(std::shared_ptr<Node> node, std::function<Result<QueryEngine*>()> queries, Request request);
  ~Statement();

  // Before any other call. `observer` is called once, on any thread.
  void OnEnd(std::function<void(bool failed)> observer) { on_end_ = std::move(observer); }
  // Call one of these two, once. A change is made whole by Run(), which lowers its thread's priority for good.
  Result<Shape> Describe();
  Result<Outcome> Run(IsAbandoned is_abandoned);
  // Some rows of the outcome's columns, or null at the end.
  Result<Batch> Next(IsAbandoned is_abandoned);

  // These are thread-safe.
  // Set once it holds nothing but a few rows.
  std::shared_ptr<const std::atomic<bool>> has_ended() const { return has_ended_; }
  // Makes it fail soon, with the first such reason. An INSERT that has begun to write may have written some rows.
  void Stop(const Error& reason);
  // To be called often. It carries a stop through, and frees what a stopped statement holds if no call is running.
  void Tend();

 private:
  template <typename Work>
  std::invoke_result_t<Work> Call(IsAbandoned is_abandoned, Work work);
  Status StopReason() const;
  Status Parse(size_t position);
  void End(bool failed);

  Result<ast::Statement> ParseRequest();
  Result<Outcome> Attempt(const ast::Statement& statement);
  Result<Outcome> Read(std::vector<Field> columns);
  Result<Outcome> Write(const Change& change, Outcome outcome);
  Result<Outcome> CreateFromQuery(ast::CreateTable create);

  const std::shared_ptr<Node> node_;
  const std::function<Result<QueryEngine*>()> queries_;
  Request request_;
  const std::shared_ptr<std::atomic<bool>> has_ended_ = std::make_shared<std::atomic<bool>>();
  std::function<void(bool failed)> on_end_;
  std::stop_source stop_;

  std::mutex call_mutex_;  // Held by a call, and guards all but the last group.
  std::unique_ptr<Relations> relations_;
  std::vector<Field> columns_;
  std::deque<Batch> ready_;
  bool has_written_ = false;
  bool has_all_rows_ = true;  // Of the outcome: they are all ready.

  mutable std::mutex mutex_;
  std::unique_ptr<Query> query_;  // Changed only with both mutexes.
  IsAbandoned is_abandoned_;
  Status stop_reason_;
};

}  // namespace weir::sql
