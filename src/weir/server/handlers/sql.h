// server/handlers/sql.h: Weir's own call that runs SQL, and the statements that it has open. See proto/sql.proto.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <random>

#include "weir/base/executor.h"
#include "weir/rpc/router.h"

namespace weir {

namespace pb {
class SqlRequest;
class SqlResponse;
}  // namespace pb

namespace sql {
class Engine;
}

// Thread-safe.
class SqlCalls {
 public:
  SqlCalls(sql::Engine& engine, size_t most_statements);
  ~SqlCalls();

  void AddTo(Router& router);
  void CloseAll();

 private:
  class Run;

  Task<Result<Payload>> Handle(const Request& request);
  Result<pb::SqlResponse> Answer(const Caller& caller, const pb::SqlRequest& request);
  Result<uint64_t> Start(const Caller& caller, std::string text, std::string database);
  // Only the principal who started a statement finds it.
  std::shared_ptr<Run> Find(const Caller& caller, uint64_t id, bool removes);

  sql::Engine& engine_;
  std::mutex mutex_;
  std::mt19937_64 ids_{std::random_device()()};
  std::map<uint64_t, std::shared_ptr<Run>> runs_;
  const std::unique_ptr<Executor> pool_;
};

}  // namespace weir
