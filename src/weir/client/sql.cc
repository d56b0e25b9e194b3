#include "weir/client/sql.h"

#include <deque>

#include "proto/sql.pb.h"
#include "weir/client/internal/cluster.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/json.h"

namespace weir::client {
namespace {

class RemoteResult final : public SqlResult {
 public:
  RemoteResult(std::shared_ptr<Cluster> cluster, Address server, std::function<bool()> is_cancelled)
      : cluster_(std::move(cluster)), server_(std::move(server)), is_cancelled_(std::move(is_cancelled)) {}

  // A statement that cannot be closed is cancelled once nobody asks about it.
  ~RemoteResult() override {
    pb::SqlRequest request;
    request.set_close(true);
    if (statement_) std::ignore = Ask(request);
  }

  // Gives the new current database, if there is one.
  Result<std::optional<std::string>> Start(std::string_view text, const std::string& database) {
    pb::SqlRequest request;
    request.mutable_start()->set_text(text);
    request.mutable_start()->set_database(database);
    WEIR_ASSIGN_OR_RETURN(pb::SqlResponse response, Ask(request));
    while (!response.has_outcome()) {
      if (!statement_) return MalformedAnswer();
      WEIR_ASSIGN_OR_RETURN(response, Ask({}));
    }
    const pb::SqlResponse::Outcome& outcome = response.outcome();
    for (const pb::SqlResponse::Column& column : outcome.columns()) {
      WEIR_ASSIGN_OR_RETURN(DataType type, ParseDataType(column.type()));
      columns.push_back({column.name(), std::move(type)});
    }
    is_text = outcome.is_text();
    if (outcome.has_changed_rows()) changed_rows = outcome.changed_rows();
    warnings.assign(outcome.warnings().begin(), outcome.warnings().end());
    return outcome.has_database() ? std::optional(outcome.database()) : std::nullopt;
  }

  Result<std::shared_ptr<arrow::RecordBatch>> Next() override {
    WEIR_RETURN_IF_ERROR(failure_);
    while (batches_.empty() && statement_) WEIR_RETURN_IF_ERROR(failure_ = Ask({}).status());
    if (batches_.empty()) return nullptr;
    const auto bytes = std::make_shared<const std::string>(std::move(batches_.front()));
    batches_.pop_front();
    WEIR_ASSIGN_OR_RETURN(const ArrowChanges rows, DecodeLogBatch({bytes, *bytes}, LogFormat::kArrow, columns));
    return rows.rows;
  }

 private:
  // Keeps the answer's batches.
  Result<pb::SqlResponse> Ask(pb::SqlRequest request) {
    if (statement_) request.set_statement(*std::exchange(statement_, std::nullopt));
    if (!request.close() && is_cancelled_ && is_cancelled_()) request.set_cancel(true);
    WEIR_ASSIGN_OR_RETURN(const SharedBytes bytes, wire::EncodeProto(request).Flatten());
    WEIR_ASSIGN_OR_RETURN(const SharedBytes body, cluster_->Run(cluster_->CallAt(server_, ApiKey::kSql, bytes)));
    pb::SqlResponse response;
    WEIR_RETURN_IF_ERROR(wire::DecodeProto(body.view, response));
    if (response.has_statement()) statement_ = response.statement();
    for (std::string& batch : *response.mutable_batches()) batches_.push_back(std::move(batch));
    return response;
  }

  const std::shared_ptr<Cluster> cluster_;
  const Address server_;
  const std::function<bool()> is_cancelled_;
  std::optional<uint64_t> statement_;
  std::deque<std::string> batches_;
  Status failure_;
};

Result<Address> FirstThatAnswers(Cluster& cluster) {
  Status failure;
  for (const Address& server : cluster.bootstrap()) {
    failure = cluster.Run(cluster.ChannelTo(server)).status();
    if (failure.ok()) return server;
  }
  return failure.error();
}

}  // namespace

Result<std::unique_ptr<SqlResult>> SqlSession::Run(std::string_view statement, std::function<bool()> is_cancelled) {
  WEIR_ASSIGN_OR_RETURN(Address server, FirstThatAnswers(*cluster_));
  auto result = std::make_unique<RemoteResult>(cluster_, std::move(server), std::move(is_cancelled));
  WEIR_ASSIGN_OR_RETURN(const std::optional<std::string> database, result->Start(statement, database_));
  if (database) database_ = *database;
  return result;
}

}  // namespace weir::client
