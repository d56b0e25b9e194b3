#include "weir/server/handlers/sql.h"

#include <arrow/record_batch.h>

#include "proto/sql.pb.h"
#include "weir/base/threads.h"
#include "weir/rpc/control_messages.h"
#include "weir/schema/json.h"
#include "weir/sql/engine.h"

namespace weir {
namespace {

using namespace std::chrono_literals;

constexpr size_t kPageBytes = kMiB;
// Each may hold a page, though its statement has ended.
constexpr size_t kMostRuns = 256;
constexpr Milliseconds kLongestWait = 100ms;
// A client that is waiting asks without a pause. One that has rows may be held up by whoever reads them.
constexpr Milliseconds kPatienceWhileWorking = 5s;
constexpr Milliseconds kPatienceWithRows = 1min;

Error Unread() {
  return Error(ErrorCode::kScannerExpired, "the statement has ended, or its rows were left unread for too long");
}
MonotonicTime Now() { return SystemClock().Monotonic(); }

void SetOutcome(const sql::Outcome& outcome, pb::SqlResponse::Outcome& out) {
  for (const Field& column : outcome.columns) {
    auto& added = *out.add_columns();
    added.set_name(column.name);
    added.set_type(ToJson(column.type));
  }
  out.set_is_text(outcome.is_text);
  if (outcome.changed_rows) out.set_changed_rows(*outcome.changed_rows);
  if (outcome.database) out.set_database(*outcome.database);
  for (const std::string& warning : outcome.warnings) out.add_warnings(warning);
}

}  // namespace

// Runs a statement in a thread of its own, one page ahead of its client.
class SqlCalls::Run {
 public:
  struct Page {
    Result<pb::SqlResponse> response = pb::SqlResponse();
    bool is_last = false;
  };

  Run(Principal owner, std::shared_ptr<sql::Statement> statement)
      : owner_(std::move(owner)),
        statement_(std::move(statement)),
        thread_([this](const std::stop_token& stop) { Produce(stop); }) {}
  ~Run() { Cancel(); }

  const Principal& owner() const { return owner_; }
  void Cancel() { statement_->Stop(Error(ErrorCode::kNetwork, "the statement was cancelled")); }
  bool IsForgotten() const { return Now() - asked_at_.load() > kPatienceWithRows; }

  // An empty one if the next is not ready in time.
  Page Take() {
    asked_at_ = Now();
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, kLongestWait, [this] { return page_.has_value(); })) return {};
    changed_.notify_all();
    return *std::exchange(page_, std::nullopt);
  }

 private:
  void Produce(const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "weir-sql");
    for (bool is_first = true, is_last = false; !is_last; is_first = false) {
      Page page;
      if (const Status filled = Fill(is_first, page); !filled.ok()) page = {filled.error(), true};
      is_last = page.is_last;
      std::unique_lock lock(mutex_);
      page_ = std::move(page);
      changed_.notify_all();
      if (is_last || changed_.wait_for(lock, stop, kPatienceWithRows, [this] { return !page_; })) continue;
      page_ = Page{Unread(), true};
      return Cancel();
    }
  }

  Status Fill(bool is_first, Page& page) {
    const Milliseconds patience = is_first ? kPatienceWhileWorking : kPatienceWithRows;
    const auto is_abandoned = [this, patience] { return Now() - asked_at_.load() > patience; };
    if (is_first) {
      WEIR_ASSIGN_OR_RETURN(const sql::Outcome outcome, statement_->Run(is_abandoned));
      SetOutcome(outcome, *page.response->mutable_outcome());
    }
    for (size_t size_bytes = 0; size_bytes < kPageBytes && !page.is_last;) {
      WEIR_ASSIGN_OR_RETURN(const sql::Batch rows, statement_->Next(is_abandoned));
      page.is_last = rows == nullptr;
      if (page.is_last || rows->num_rows() == 0) continue;
      WEIR_ASSIGN_OR_RETURN(const Buffer bytes, EncodeArrowLogBatch(*rows, SchemaId(), {Codec::kNone}, kNoWriter, 0));
      page.response->add_batches(bytes.view());
      size_bytes += bytes.size();
    }
    return {};
  }

  const Principal owner_;
  const std::shared_ptr<sql::Statement> statement_;
  std::atomic<MonotonicTime> asked_at_ = Now();
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Page> page_;
  std::jthread thread_;
};

// Each statement may have a call waiting, and one more thread turns away those that are too many.
SqlCalls::SqlCalls(sql::Engine& engine, size_t most_statements)
    : engine_(engine), pool_(MakeThreadPool("weir-sql-calls", most_statements + 1)) {}

SqlCalls::~SqlCalls() = default;

void SqlCalls::AddTo(Router& router) {
  router[ApiKey::kSql] = [this](const Request& request) { return Handle(request); };
}

Task<Result<Payload>> SqlCalls::Handle(const Request& request) {
  co_await ResumeOn(*pool_);
  pb::SqlRequest in;
  WEIR_CO_RETURN_IF_ERROR(wire::DecodeControlRequest(request.body.view, in));
  WEIR_CO_ASSIGN_OR_RETURN(const pb::SqlResponse out, Answer(request.caller, in));
  co_return wire::EncodeProto(out);
}

void SqlCalls::CloseAll() {
  std::unique_lock lock(mutex_);
  const auto closing = std::exchange(runs_, {});
  lock.unlock();
}

Result<uint64_t> SqlCalls::Start(const Caller& caller, std::string text, std::string database) {
  WEIR_ASSIGN_OR_RETURN(auto statement, engine_.Begin(caller, {std::move(text), std::move(database)}));
  std::vector<std::shared_ptr<Run>> forgotten;  // Their threads are joined without the lock.
  const std::scoped_lock lock(mutex_);
  for (auto run = runs_.begin(); run != runs_.end();) {
    if (run->second->IsForgotten()) {
      forgotten.push_back(std::move(runs_.extract(run++).mapped()));
    } else {
      ++run;
    }
  }
  if (runs_.size() >= kMostRuns)
    return Error(ErrorCode::kTooManyScanners, "{} statements have rows that nobody reads", kMostRuns);
  return runs_.emplace(ids_(), std::make_shared<Run>(caller.principal, std::move(statement))).first->first;
}

std::shared_ptr<SqlCalls::Run> SqlCalls::Find(const Caller& caller, uint64_t id, bool removes) {
  const std::scoped_lock lock(mutex_);
  const auto found = runs_.find(id);
  if (found == runs_.end() || found->second->owner() != caller.principal) return nullptr;
  return removes ? std::move(runs_.extract(found).mapped()) : found->second;
}

Result<pb::SqlResponse> SqlCalls::Answer(const Caller& caller, const pb::SqlRequest& request) {
  uint64_t id = request.statement();
  if (request.has_start()) {
    WEIR_ASSIGN_OR_RETURN(id, Start(caller, request.start().text(), request.start().database()));
  }
  const std::shared_ptr<Run> run = Find(caller, id, request.close());
  if (request.close()) return pb::SqlResponse();
  if (!run) return Unread();
  if (request.cancel()) run->Cancel();
  Run::Page page = run->Take();
  if (page.is_last) {
    Find(caller, id, /*removes=*/true);
  } else {
    page.response->set_statement(id);
  }
  return std::move(page.response);
}

}  // namespace weir
