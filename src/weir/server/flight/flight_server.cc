// Flight SQL's calls that run statements. One runs when its FlightInfo is asked for, and the ticket reads its rows.
#include "weir/server/flight/flight_server.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/base/logging.h"
#include "weir/server/flight/callers.h"
#include "weir/server/flight/conversions.h"
#include "weir/server/flight/handles.h"
#include "weir/server/flight/metadata.h"
#include "weir/sql/engine.h"

namespace weir {
namespace flight {
namespace {

namespace af = arrow::flight;

constexpr size_t kMostTickets = 64;
constexpr size_t kMostPrepared = 1024;
constexpr size_t kMostPreparedBytes = 256 * kKiB;  // Of its parameters.
constexpr size_t kMostTextBytes = 4 * kMiB;
constexpr Milliseconds kShutdownPatience{1000};

struct Started {
  std::shared_ptr<sql::Statement> statement;
  sql::Outcome outcome;
  std::atomic<bool> is_being_read = false;
};

struct Prepared {
  std::mutex mutex;
  sql::Request request;
};

sql::Request RequestOf(const Call& call, std::string text) {
  const auto database = call.incoming_headers().find("database");
  return {std::move(text),
          std::string(database == call.incoming_headers().end() ? sql::kDefaultDatabase : database->second)};
}

class StatementRows final : public arrow::RecordBatchReader {
 public:
  StatementRows(std::shared_ptr<Started> started, const Call& call, std::function<void()> forget)
      : started_(std::move(started)), call_(call), forget_(std::move(forget)) {}
  ~StatementRows() override { forget_(); }

  std::shared_ptr<arrow::Schema> schema() const override { return ToArrowSchema(started_->outcome.columns); }
  arrow::Status ReadNext(sql::Batch* rows) override {
    return ToFlight(started_->statement->Next([this] { return call_.is_cancelled(); })).Value(rows);
  }

 private:
  const std::shared_ptr<Started> started_;
  const Call& call_;
  const std::function<void()> forget_;
};

class Server final : public MetadataServer {
 public:
  explicit Server(sql::Engine& engine) : MetadataServer(engine), engine_(engine) {}

  // ---- Statements

  Info GetFlightInfoStatement(const Call& call, const fs::StatementQuery& command,
                              const Descriptor& descriptor) override {
    return Query(call, RequestOf(call, command.query), descriptor);
  }

  arrow::Result<std::unique_ptr<af::SchemaResult>> GetSchemaStatement(const Call& call,
                                                                      const fs::StatementQuery& command,
                                                                      const Descriptor& /*descriptor*/) override {
    return SchemaOf(call, RequestOf(call, command.query));
  }

  Stream DoGetStatement(const Call& call, const fs::StatementQueryTicket& ticket) override {
    const std::shared_ptr<Started> started = tickets_.Find(CallerOf(call), ticket.statement_handle);
    if (!started || started->is_being_read.exchange(true)) {
      return arrow::Status::KeyError("the ticket has been used, or was left unused for too long");
    }
    const auto forget = [this, caller = CallerOf(call), handle = ticket.statement_handle] {
      tickets_.Remove(caller, handle);
    };
    return std::make_unique<af::RecordBatchStream>(std::make_shared<StatementRows>(started, call, forget));
  }

  arrow::Result<af::CancelFlightInfoResult> CancelFlightInfo(const Call& call,
                                                             const af::CancelFlightInfoRequest& request) override {
    for (const af::FlightEndpoint& endpoint : request.info->endpoints()) {
      ARROW_ASSIGN_OR_RAISE(const auto ticket, fs::StatementQueryTicket::Deserialize(endpoint.ticket.ticket));
      if (const auto started = tickets_.Remove(CallerOf(call), ticket.statement_handle)) {
        started->statement->Stop(Error(ErrorCode::kInvalidArgument, "the statement was cancelled"));
      }
    }
    return af::CancelFlightInfoResult{af::CancelStatus::kCancelled};
  }

  arrow::Result<int64_t> DoPutCommandStatementUpdate(const Call& call, const fs::StatementUpdate& command) override {
    return Update(call, RequestOf(call, command.query));
  }

  // ---- Prepared statements, which are planned anew for each run

  arrow::Result<fs::ActionCreatePreparedStatementResult> CreatePreparedStatement(
      const Call& call, const fs::ActionCreatePreparedStatementRequest& command) override {
    const auto prepared = std::make_shared<Prepared>();
    prepared->request = RequestOf(call, command.query);
    ARROW_ASSIGN_OR_RAISE(const sql::Shape shape, Describe(call, prepared->request));
    return fs::ActionCreatePreparedStatementResult{ToArrowSchema(shape.columns), ToArrowSchema(shape.parameters),
                                                   prepared_.Add(CallerOf(call), prepared)};
  }

  arrow::Status ClosePreparedStatement(const Call& call,
                                       const fs::ActionClosePreparedStatementRequest& command) override {
    prepared_.Remove(CallerOf(call), command.prepared_statement_handle);
    return arrow::Status::OK();
  }

  arrow::Status DoPutPreparedStatementQuery(const Call& call, const fs::PreparedStatementQuery& command,
                                            af::FlightMessageReader* reader,
                                            af::FlightMetadataWriter* /*writer*/) override {
    ARROW_ASSIGN_OR_RAISE(const auto prepared, FindPrepared(call, command.prepared_statement_handle));
    ARROW_ASSIGN_OR_RAISE(const Incoming incoming, ToFlight(Incoming::Open(*reader)));
    if (incoming.columns().empty()) return arrow::Status::OK();
    ARROW_ASSIGN_OR_RAISE(const sql::Batch row, ToFlight(incoming.Next()));
    ARROW_ASSIGN_OR_RAISE(const sql::Batch more, ToFlight(row ? incoming.Next() : row));
    if (!row || row->num_rows() > 1 || more) return arrow::Status::Invalid("a query takes one row of parameters");
    if (lake::SizeBytesOf(*row) > kMostPreparedBytes) {
      return arrow::Status::Invalid("a query's parameters may take at most ", kMostPreparedBytes, " bytes");
    }
    const std::scoped_lock lock(prepared->mutex);
    prepared->request.parameter_columns = incoming.columns();
    prepared->request.parameters = row;
    return arrow::Status::OK();
  }

  Info GetFlightInfoPreparedStatement(const Call& call, const fs::PreparedStatementQuery& command,
                                      const Descriptor& descriptor) override {
    ARROW_ASSIGN_OR_RAISE(sql::Request request, CopyPrepared(call, command.prepared_statement_handle));
    return Query(call, std::move(request), descriptor);
  }

  arrow::Result<std::unique_ptr<af::SchemaResult>> GetSchemaPreparedStatement(
      const Call& call, const fs::PreparedStatementQuery& command, const Descriptor& /*descriptor*/) override {
    ARROW_ASSIGN_OR_RAISE(sql::Request request, CopyPrepared(call, command.prepared_statement_handle));
    return SchemaOf(call, std::move(request));
  }

  // It runs once for each row of parameters.
  arrow::Result<int64_t> DoPutPreparedStatementUpdate(const Call& call, const fs::PreparedStatementUpdate& command,
                                                      af::FlightMessageReader* reader) override {
    ARROW_ASSIGN_OR_RAISE(sql::Request request, CopyPrepared(call, command.prepared_statement_handle));
    ARROW_ASSIGN_OR_RAISE(const Incoming incoming, ToFlight(Incoming::Open(*reader)));
    if (incoming.columns().empty()) return Update(call, std::move(request));
    request.parameter_columns = incoming.columns();
    for (int64_t changed_rows = 0;;) {
      ARROW_ASSIGN_OR_RAISE(const sql::Batch rows, ToFlight(incoming.Next()));
      if (!rows) return changed_rows;
      for (int64_t row = 0; row < rows->num_rows(); ++row) {
        request.parameters = rows->Slice(row, 1);
        ARROW_ASSIGN_OR_RAISE(const int64_t count, Update(call, request));
        changed_rows += count;
      }
    }
  }

  // ---- Bulk ingest

  arrow::Result<int64_t> DoPutCommandStatementIngest(const Call& call, const fs::StatementIngest& command,
                                                     af::FlightMessageReader* reader) override {
    if (command.temporary) return arrow::Status::NotImplemented("there are no temporary tables");
    ARROW_ASSIGN_OR_RAISE(const Incoming incoming, ToFlight(Incoming::Open(*reader)));
    sql::Request request = RequestOf(call, "");
    using IfExists = fs::TableDefinitionOptionsTableExistsOption;
    const fs::TableDefinitionOptions& how = command.table_definition_options;
    request.ingest = {.table = {command.schema.value_or(request.database), command.table},
                      .columns = incoming.columns(),
                      .rows = [&incoming]() -> Result<std::unique_ptr<lake::BatchReader>> {
                        return lake::Generate([&incoming] { return incoming.Next(); });
                      },
                      .creates = how.if_not_exist == fs::TableDefinitionOptionsTableNotExistOption::kCreate,
                      .appends = how.if_exists == IfExists::kAppend,
                      .replaces = how.if_exists == IfExists::kReplace};
    return Update(call, std::move(request));
  }

 private:
  arrow::Result<std::shared_ptr<sql::Statement>> Begin(const Call& call, sql::Request request) {
    if (request.text.size() > kMostTextBytes)
      return arrow::Status::Invalid("a statement may take at most ", kMostTextBytes, " bytes");
    return ToFlight(engine_.Begin(CallerOf(call), std::move(request)));
  }

  arrow::Result<std::shared_ptr<Started>> Start(const Call& call, sql::Request request) {
    auto started = std::make_shared<Started>();
    ARROW_ASSIGN_OR_RAISE(started->statement, Begin(call, std::move(request)));
    ARROW_ASSIGN_OR_RAISE(started->outcome, ToFlight(started->statement->Run([&call] { return call.is_cancelled(); })));
    if (started->outcome.database) {
      return arrow::Status::Invalid(
          "Flight keeps no session for USE to change: send the header 'database', or write DATABASE.TABLE");
    }
    for (const std::string& warning : started->outcome.warnings) LogWarning("SQL over Flight: {}", warning);
    return started;
  }

  Info Query(const Call& call, sql::Request request, const Descriptor& descriptor) {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<Started> started, Start(call, std::move(request)));
    const auto schema = ToArrowSchema(started->outcome.columns);
    if (schema->num_fields() == 0) return InfoOf(*schema, descriptor, std::nullopt);
    ARROW_ASSIGN_OR_RAISE(const std::string ticket,
                          fs::CreateStatementQueryTicket(tickets_.Add(CallerOf(call), started)));
    return InfoOf(*schema, descriptor, ticket);
  }

  arrow::Result<int64_t> Update(const Call& call, sql::Request request) {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<Started> started, Start(call, std::move(request)));
    return started->outcome.changed_rows.value_or(0);
  }

  arrow::Result<sql::Shape> Describe(const Call& call, sql::Request request) {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<sql::Statement> statement, Begin(call, std::move(request)));
    return ToFlight(statement->Describe());
  }

  arrow::Result<std::unique_ptr<af::SchemaResult>> SchemaOf(const Call& call, sql::Request request) {
    ARROW_ASSIGN_OR_RAISE(const sql::Shape shape, Describe(call, std::move(request)));
    return af::SchemaResult::Make(*ToArrowSchema(shape.columns));
  }

  arrow::Result<std::shared_ptr<Prepared>> FindPrepared(const Call& call, const std::string& handle) {
    if (std::shared_ptr<Prepared> prepared = prepared_.Find(CallerOf(call), handle)) return prepared;
    return arrow::Status::KeyError("the prepared statement has been closed, or was left unused for too long");
  }

  arrow::Result<sql::Request> CopyPrepared(const Call& call, const std::string& handle) {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<Prepared> prepared, FindPrepared(call, handle));
    const std::scoped_lock lock(prepared->mutex);
    return prepared->request;
  }

  sql::Engine& engine_;
  Handles<Started> tickets_{kMostTickets};
  Handles<Prepared> prepared_{kMostPrepared};
};

class Listener final : public FlightServer {
 public:
  explicit Listener(sql::Engine& engine) : engine_(engine), server_(engine) {}
  ~Listener() override {
    if (!is_serving_) return;
    engine_.Close();
    const auto deadline = std::chrono::system_clock::now() + kShutdownPatience;
    std::ignore = server_.Shutdown(&deadline);
  }

  Status Listen(const Address& address, const HeaderSignIn& sign_in, const std::optional<TlsSettings>& tls) {
    const auto location = af::Location::Parse(fmt::format("{}://{}", tls ? "grpc+tls" : "grpc", address));
    af::FlightServerOptions options(location.ValueOr(af::Location()));
    WEIR_RETURN_IF_ERROR(Secure(options, sign_in, tls));
    is_serving_ = location.ok() && server_.Init(options).ok();
    return is_serving_ ? Status() : Error(ErrorCode::kNetwork, "cannot listen for Flight SQL on {}", address);
  }

  uint16_t port() const override { return server_.port(); }

 private:
  sql::Engine& engine_;
  Server server_;
  bool is_serving_ = false;
};

}  // namespace
}  // namespace flight

Result<std::unique_ptr<FlightServer>> FlightServer::Start(const Address& address, sql::Engine& engine,
                                                          const HeaderSignIn& sign_in,
                                                          const std::optional<TlsSettings>& tls) {
  auto listener = std::make_unique<flight::Listener>(engine);
  WEIR_RETURN_IF_ERROR(listener->Listen(address, sign_in, tls));
  return listener;
}

}  // namespace weir
