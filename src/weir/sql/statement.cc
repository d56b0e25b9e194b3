#include "weir/sql/statement.h"

#include <sys/resource.h>
#include <unistd.h>

#include <arrow/record_batch.h>

#include "weir/coordinator/catalog.h"
#include "weir/sql/ddl/ddl.h"
#include "weir/sql/read/relations.h"
#include "weir/sql/syntax/tokens.h"
#include "weir/sql/write.h"

namespace weir::sql {
namespace {

// A statement can begin again until a row has left the server, so the first rows are held back.
constexpr int kAttempts = 8;
constexpr size_t kHeldBackBytes = kMiB;
constexpr int kNiceness = 5;
constexpr const char* kInput = "$input";

// So that writes and lookups go first when the cores are busy. DuckDB's threads inherit it.
void LowerPriority() {
  static const int niceness = getpriority(PRIO_PROCESS, getpid()) + kNiceness;
  setpriority(PRIO_PROCESS, gettid(), niceness);
}

std::vector<Field> PlanColumns() { return ColumnsOf("plan STRING"); }

}  // namespace

Statement::Statement(std::shared_ptr<Node> node, std::function<Result<QueryEngine*>()> queries, Request request)
    : node_(std::move(node)), queries_(std::move(queries)), request_(std::move(request)) {}

Statement::~Statement() {
  stop_.request_stop();
  End(/*failed=*/false);
}

// ---- Stopping

void Statement::Stop(const Error& reason) {
  const std::scoped_lock lock(mutex_);
  if (stop_reason_.ok()) stop_reason_ = reason;
  stop_.request_stop();
  if (query_) query_->Interrupt();
}

Status Statement::StopReason() const {
  const std::scoped_lock lock(mutex_);
  return stop_reason_;
}

void Statement::Tend() {
  std::unique_lock lock(mutex_);
  if (stop_reason_.ok() && !(is_abandoned_ && is_abandoned_())) return;
  lock.unlock();
  // Again and again, since DuckDB forgets an interrupt when it starts a query.
  Stop(Error(ErrorCode::kNetwork, "the statement was cancelled"));
  if (const std::unique_lock idle(call_mutex_, std::try_to_lock); idle) End(/*failed=*/true);
}

void Statement::End(bool failed) {
  std::unique_lock lock(mutex_);
  std::unique_ptr<Query> query = std::move(query_);
  lock.unlock();
  if (query) query->Interrupt();
  query.reset();
  relations_.reset();
  if (!has_ended_->exchange(true) && on_end_) on_end_(failed);
}

template <typename Work>
std::invoke_result_t<Work> Statement::Call(IsAbandoned is_abandoned, Work work) {
  const std::scoped_lock call(call_mutex_);
  LowerPriority();
  const auto watch = [this](IsAbandoned check) {
    const std::scoped_lock lock(mutex_);
    is_abandoned_ = std::move(check);
  };
  watch(std::move(is_abandoned));
  auto result = work();
  watch(nullptr);
  if (!result.ok() || has_all_rows_) End(!result.ok());
  return result;
}

// ---- Running

Result<ast::Statement> Statement::ParseRequest() {
  if (!request_.ingest) return ast::Parse(request_.text, request_.database);
  const Ingest& ingest = *request_.ingest;
  WEIR_RETURN_IF_ERROR(node_->Check(Operation::kWrite, Resource::Table(ingest.table)));
  const Result<const TableEntry*> table = node_->catalog()->GetTable(ingest.table);
  if (!table.ok() && !ingest.creates && !ingest.replaces) return table.error();
  request_.text = fmt::format("FROM {}.{}.{}", kCatalogName, kSystemDatabase, Quote(kInput, '`'));
  if (!table.ok() || !ingest.appends)
    return ast::CreateTable{.path = ingest.table, .replaces = ingest.replaces, .query_position = 0};
  request_.text = fmt::format("INSERT INTO {}.{} BY NAME {}", Quote(ingest.table.database, '`'),
                              Quote(ingest.table.table, '`'), request_.text);
  return ast::Query();
}

Status Statement::Parse(size_t position) {
  WEIR_RETURN_IF_ERROR(StopReason());
  WEIR_ASSIGN_OR_RETURN(QueryEngine* const queries, queries_());
  auto relations = std::make_unique<Relations>(*node_, stop_.get_token());
  if (request_.ingest) relations->AddInput(kInput, request_.ingest->columns, request_.ingest->rows);
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<Query> query,
                        queries->Parse(request_.text, position, request_.database, *relations));
  std::unique_lock lock(mutex_);
  query_.swap(query);
  lock.unlock();
  query.reset();
  relations_ = std::move(relations);
  return {};
}

Result<Shape> Statement::Describe() {
  return Call(nullptr, [this]() -> Result<Shape> {
    WEIR_ASSIGN_OR_RETURN(const ast::Statement statement, ParseRequest());
    const auto* create = std::get_if<ast::CreateTable>(&statement);
    if (!std::holds_alternative<ast::Query>(statement) && !(create && create->query_position)) {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Rows> rows, Show(*node_, statement, request_.database));
      return rows ? Shape{rows->columns()} : Shape();
    }
    WEIR_RETURN_IF_ERROR(Parse(create ? *create->query_position : 0));
    WEIR_ASSIGN_OR_RETURN(Shape shape, query_->Describe());
    if (create || query_->change()) shape.columns.clear();
    if (query_->is_explanation()) shape.columns = PlanColumns();
    return shape;
  });
}

Result<Outcome> Statement::Run(IsAbandoned is_abandoned) {
  return Call(std::move(is_abandoned), [this]() -> Result<Outcome> {
    WEIR_ASSIGN_OR_RETURN(const ast::Statement statement, ParseRequest());
    for (int attempt = 1;; ++attempt) {
      Result<Outcome> outcome = Attempt(statement);
      if (outcome.ok() || has_written_) return outcome;
      WEIR_RETURN_IF_ERROR(StopReason());
      if (!query_ || !IsOutdated(outcome.error()) || attempt == kAttempts) return outcome;
    }
  });
}

Result<Outcome> Statement::Attempt(const ast::Statement& statement) {
  if (const auto* create = std::get_if<ast::CreateTable>(&statement); create && create->query_position) {
    return CreateFromQuery(*create);
  }
  if (std::holds_alternative<ast::Query>(statement)) {
    WEIR_RETURN_IF_ERROR(Parse(0));
    const bool is_change = query_->change().has_value();
    if (is_change) WEIR_RETURN_IF_ERROR(node_->Check(Operation::kWrite, Resource::Table(query_->change()->table)));
    WEIR_ASSIGN_OR_RETURN(auto columns, query_->Start(request_.parameters, request_.parameter_columns, is_change));
    if (!is_change) return Read(std::move(columns));
    WEIR_RETURN_IF_ERROR(CheckRows(*query_, *query_->change()));
    return Write(*query_->change(), {});
  }
  WEIR_ASSIGN_OR_RETURN(std::optional<Rows> rows, Show(*node_, statement, request_.database));
  if (!rows) return ChangeCatalog(*node_, statement);
  WEIR_ASSIGN_OR_RETURN(ready_.emplace_back(), rows->Finish());
  return Outcome{.columns = rows->columns(), .is_text = std::holds_alternative<ast::ShowCreateTable>(statement)};
}

Result<Outcome> Statement::Read(std::vector<Field> columns) {
  columns_ = std::move(columns);
  ready_.clear();
  has_all_rows_ = false;
  for (size_t size_bytes = 0; !has_all_rows_ && (size_bytes < kHeldBackBytes || query_->is_explanation());) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, query_->Next(columns_));
    has_all_rows_ = rows == nullptr;
    if (rows) size_bytes += lake::SizeBytesOf(*ready_.emplace_back(rows));
  }
  if (!query_->is_explanation()) return Outcome{columns_};
  for (Batch& rows : ready_)
    rows = arrow::RecordBatch::Make(ToArrowSchema(PlanColumns()), rows->num_rows(), {rows->column(1)});
  return Outcome{.columns = PlanColumns(), .is_text = true};
}

Result<Batch> Statement::Next(IsAbandoned is_abandoned) {
  return Call(std::move(is_abandoned), [this]() -> Result<Batch> {
    if (!has_all_rows_) WEIR_RETURN_IF_ERROR(StopReason());
    if (!ready_.empty()) {
      Batch rows = std::move(ready_.front());
      ready_.pop_front();
      return rows;
    }
    if (has_all_rows_) return Batch();
    Result<Batch> rows = query_->Next(columns_);
    if (!rows.ok()) {
      Stop(rows.error());
      return StopReason().error();
    }
    has_all_rows_ = *rows == nullptr;
    return rows;
  });
}

// ---- Writing

Result<Outcome> Statement::Write(const Change& change, Outcome outcome) {
  has_written_ = true;
  WEIR_ASSIGN_OR_RETURN(outcome.changed_rows, WriteRows(*node_, *query_, change, [this] { return StopReason(); }));
  return outcome;
}

// The table is made only once its rows are at hand, and may be written.
Result<Outcome> Statement::CreateFromQuery(ast::CreateTable create) {
  WEIR_RETURN_IF_ERROR(node_->Check(Operation::kCreate, Resource::Database(create.path.database)));
  WEIR_RETURN_IF_ERROR(node_->Check(Operation::kWrite, Resource::Table(create.path)));
  if (!create.replaces && node_->catalog()->FindTable(create.path) != nullptr) {
    if (create.if_not_exists) return Outcome();
    return Error(ErrorCode::kTableAlreadyExist, "table {} already exists", create.path);
  }
  WEIR_RETURN_IF_ERROR(Parse(*create.query_position));
  if (query_->change() || query_->is_explanation()) return Error(ErrorCode::kInvalidArgument, "AS needs a query");
  WEIR_ASSIGN_OR_RETURN(const auto given,
                        query_->Start(request_.parameters, request_.parameter_columns, /*is_held=*/true));
  const Change change{Change::Kind::kInsert, create.path, AddQueriedColumns(given, create.definition)};
  WEIR_RETURN_IF_ERROR(CheckRows(*query_, change));
  if (create.replaces) WEIR_RETURN_IF_ERROR(ChangeCatalog(*node_, ast::DropTable{create.path, /*if_exists=*/true}));
  create.if_not_exists = false;
  WEIR_ASSIGN_OR_RETURN(Outcome outcome, ChangeCatalog(*node_, create));
  return Write(change, std::move(outcome));
}

}  // namespace weir::sql
