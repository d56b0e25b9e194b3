#include "weir/sql/engine.h"

#include <unistd.h>

#include <fstream>

#include "weir/base/threads.h"

namespace weir::sql {
namespace {

constexpr Milliseconds kCheckInterval{20};
constexpr size_t kServerBytesForEachOfSql = 4;

// Without the pages of mapped files.
size_t ResidentBytes() {
  size_t size = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * getpagesize();
}

Error Closed() { return Error(ErrorCode::kNetwork, "the server is stopping"); }

}  // namespace

Engine::Engine(Parts parts)
    : parts_(std::move(parts)),
      memory_bytes_(parts_.options.memory_bytes.value_or(parts_.server_memory_bytes / kServerBytesForEachOfSql)),
      queries_([this] {
        const Options& options = parts_.options;
        return QueryEngine::Open({memory_bytes_, options.threads > 0 ? options.threads : UsableCores(),
                                  parts_.spill_folder, options.spill_bytes});
      }) {}

Engine::~Engine() = default;

Result<std::shared_ptr<Statement>> Engine::Begin(const Caller& caller, Request request) {
  const size_t resident_bytes = ResidentBytes();
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return Closed();
  const auto is_running = [](const Watched& watched) { return !watched.has_ended->load(); };
  if (std::cmp_greater_equal(std::ranges::count_if(watched_, is_running), parts_.options.most_statements)) {
    ++counts_.refused;
    return Error(ErrorCode::kTooManyScanners,
                 "{} statements are running, which is all that weir.sql.max-statements allows",
                 parts_.options.most_statements);
  }
  const auto queries = [this]() -> Result<QueryEngine*> {
    WEIR_ASSIGN_OR_RETURN(const auto* opened, queries_.Get());
    return opened->get();
  };
  auto statement = std::make_shared<Statement>(NodeFor(caller), queries, std::move(request));
  ++counts_.begun;
  statement->OnEnd([this, began = SystemClock().Monotonic()](bool failed) { CountEnd(began, failed); });
  watched_.push_back(
      {statement, statement->has_ended(), SystemClock().Monotonic() + parts_.options.timeout, resident_bytes});
  if (!watchdog_.joinable()) watchdog_ = std::jthread([this](const std::stop_token& stop) { Watch(stop); });
  begun_.notify_one();
  return statement;
}

void Engine::Close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  const std::vector<Watched> all = watched_;
  lock.unlock();
  for (const Watched& watched : all) {
    if (const auto statement = watched.statement.lock()) statement->Stop(Closed());
  }
}

StatementCounts Engine::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

void Engine::CountEnd(MonotonicTime began, bool failed) {
  const std::scoped_lock lock(mutex_);
  counts_.failed += failed ? 1 : 0;
  counts_.durations.Add(SystemClock().Monotonic() - began);
}

void Engine::Watch(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "weir-sql-watch");
  for (std::unique_lock lock(mutex_);
       begun_.wait(lock, stop, [this] { return !watched_.empty(); }) && !stop.stop_requested();) {
    begun_.wait_for(lock, stop, kCheckInterval, [] { return false; });
    std::erase_if(watched_, [](const Watched& watched) { return watched.has_ended->load(); });
    const std::vector<Watched> running = watched_;
    lock.unlock();
    const size_t resident_bytes = ResidentBytes();
    for (const Watched& watched : running) Check(watched, resident_bytes);
    lock.lock();
  }
}

void Engine::Check(const Watched& watched, size_t resident_bytes) const {
  const std::shared_ptr<Statement> statement = watched.statement.lock();
  if (!statement) return;
  if (SystemClock().Monotonic() > watched.deadline) {
    statement->Stop(Error(ErrorCode::kRequestTimeOut, "the statement took longer than weir.sql.timeout, which is {} ms",
                          parts_.options.timeout.count()));
  }
  // Some of DuckDB's aggregates, such as median(), take memory that no limit of its own counts.
  if (resident_bytes > std::max(parts_.server_memory_bytes, watched.resident_bytes + memory_bytes_)) {
    statement->Stop(Error(ErrorCode::kInvalidArgument, "the statement took the server past its weir.memory.limit"));
  }
  statement->Tend();
}

}  // namespace weir::sql
