#include <random>

#include "weir/server/handlers/bucket_call.h"
#include "weir/server/handlers/handlers.h"

namespace weir {
namespace {

// Java takes an error in this response's body for an empty table, so failures go as error frames.
Task<Result<Payload>> LimitScan(Shards& shards, const Request& request) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto in, wire::Decode<wire::LimitScanRequest>(request.body));
  if (in.limit < 0) co_return Error(ErrorCode::kInvalidArgument, "a scan's limit cannot be negative");
  WEIR_CO_ASSIGN_OR_RETURN(const auto tablet, co_await shards.Open(in.table_id, in));
  wire::LimitScanResponse out;
  out.is_log_table = !tablet->table().has_primary_key();
  WEIR_CO_ASSIGN_OR_RETURN(out.records, co_await tablet->ScanLimit(in.limit));
  co_return wire::Encode(std::move(out));
}

// To a client this is an opaque string. The cursor's id is random, so that one from before a restart finds nothing.
struct ScannerId {
  uint64_t shard = 0;
  ScanCursors::CursorId cursor = 0;

  static ScannerId New(size_t shard) {
    std::random_device random;
    return {shard, uint64_t{random()} << 32 | random()};
  }
  static ScannerId Parse(std::string_view bytes) { return ByteReader(bytes).Fixed<ScannerId>(); }
  std::string ToBytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

Status CheckScanRequest(const wire::ScanKvRequest& in) {
  const auto invalid = [](std::string_view why) {
    return Error(ErrorCode::kInvalidScanRequest, "a scan call {}", why);
  };
  if (in.start.has_value() == in.scanner_id.has_value()) return invalid("must name either a bucket or a scanner");
  if (in.close.value_or(false)) return in.start ? invalid("cannot open and close at once") : Status();
  if (!in.sequence || (in.start && *in.sequence != 0)) return invalid("needs a sequence number, counting from 0");
  if (in.batch_bytes.value_or(0) <= 0) return invalid("needs a positive batch size");
  return {};
}

Task<Status> OpenCursor(Shards& shards, Shard& owner, const wire::ScanKvRequest::Start& start, ScannerId id,
                        wire::ScanKvResponse& out) {
  WEIR_CO_RETURN_IF_ERROR(co_await shards.Open(start.table_id, start));  // So that the rows are not stale.
  WEIR_CO_ASSIGN_OR_RETURN(const TabletSpec spec,
                           shards.Resolve(BucketOf(start.table_id, start), start.routing_bucket_count));
  WEIR_CO_RETURN_IF_ERROR(CheckKeyed(*spec.table));
  const int64_t limit = start.limit > 0 ? *start.limit : INT64_MAX;
  WEIR_CO_ASSIGN_OR_RETURN(const Offset log_offset, co_await owner.cursors.Open(id.cursor, spec, limit));
  out.log_offset = log_offset.value;
  co_return Status();
}

Task<Status> ScanPageInto(Shards& shards, const wire::ScanKvRequest& in, wire::ScanKvResponse& out) {
  WEIR_CO_RETURN_IF_ERROR(CheckScanRequest(in));
  const ScannerId id = in.start ? ScannerId::New(shards.IndexOf(BucketOf(in.start->table_id, *in.start)))
                                : ScannerId::Parse(*in.scanner_id);
  Shard& owner = shards.all()[id.shard % shards.all().size()];
  co_await Enter(owner.loop);

  ScanPage page;
  if (in.close.value_or(false)) {
    owner.cursors.Close(id.cursor);
  } else {
    if (in.start) WEIR_CO_RETURN_IF_ERROR(co_await OpenCursor(shards, owner, *in.start, id, out));
    WEIR_CO_ASSIGN_OR_RETURN(page, co_await owner.cursors.Next(id.cursor, *in.sequence, *in.batch_bytes));
  }
  if (page.values || !in.start) out.scanner_id = id.ToBytes();
  out.has_more = page.has_more;
  out.records = std::move(page.values);
  co_return Status();
}

Task<Result<Payload>> ScanKv(Shards& shards, const Request& request) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto in, wire::Decode<wire::ScanKvRequest>(request.body));
  wire::ScanKvResponse out;
  const Status status = co_await ScanPageInto(shards, in, out);
  if (!status.ok()) {
    CountBucketError(status.error().code());
    out.Fail(status.error());
  }
  co_return wire::Encode(std::move(out));
}

}  // namespace

void AddScanHandlers(Router& router, Shards& shards) {
  router[ApiKey::kLimitScan] = BucketCall(LimitScan, shards);
  router[ApiKey::kScanKv] = BucketCall(ScanKv, shards);
}

}  // namespace weir
