#include "proto/fluss.pb.h"
#include "weir/rpc/control_messages.h"
#include "weir/server/handlers/bucket_call.h"
#include "weir/server/handlers/handlers.h"
#include "weir/tiering/archive.h"

namespace weir {
namespace {

enum OffsetKind : int32_t { kEarliest, kLatest, kByTime, kEarliestLocal = 30000 };  // The last is Weir's own.

struct BucketNumber : wire::BucketOutcome {
  int64_t number = 0;
};

template <typename Message>
wire::BucketAddress AddressIn(const Message& message, int32_t bucket_id) {
  wire::BucketAddress address{.bucket_id = bucket_id};
  if (message.has_partition_id()) address.partition_id = message.partition_id();
  if (message.has_routing_bucket_count()) address.routing_bucket_count = message.routing_bucket_count();
  return address;
}

// False if the bucket failed.
template <typename Message>
bool StartAnswer(const BucketNumber& outcome, Message& message) {
  message.set_id(outcome.bucket_id);
  if (!outcome.error_code) return true;
  message.set_error_code(*outcome.error_code);
  message.set_error_message(*outcome.error_message);
  return false;
}

Task<Result<Offset>> FindByTime(Shards& shards, int64_t table_id, const wire::BucketAddress& address, WallTime time) {
  const TableBucket id = BucketOf(table_id, address);
  Offset found;
  {
    WEIR_CO_ASSIGN_OR_RETURN(const auto tablet, co_await shards.Open(table_id, address));
    WEIR_CO_ASSIGN_OR_RETURN(found, co_await tablet->FindByTime(time));
    const TabletSummary local = tablet->summary();
    if (found > local.start || shards.StartOf(id, local) == local.start) co_return found;
  }
  Archive& archive = *shards.archive();
  co_await ResumeOn(archive.pool());
  WEIR_CO_ASSIGN_OR_RETURN(const std::optional<Offset> tiered, archive.FindByTime(id, time));
  co_return tiered.value_or(found);
}

Task<Status> FindOffset(Shards& shards, const pb::ListOffsetsRequest& in, const wire::BucketAddress& address,
                        int64_t& offset) {
  if (in.kind() == kEarliest || in.kind() == kLatest) {
    WEIR_CO_ASSIGN_OR_RETURN(const TabletSummary summary, co_await shards.Summarize(in.table_id(), address));
    offset = (in.kind() == kEarliest ? summary.start : summary.high_watermark).value;
    co_return Status();
  }
  if (in.kind() == kEarliestLocal) {
    WEIR_CO_ASSIGN_OR_RETURN(const TabletSummary summary, co_await shards.Summarize(in.table_id(), address));
    const TableBucket id = BucketOf(in.table_id(), address);
    offset = shards.OwnerOf(id).tablets.KnownSummary(id).value_or(summary).start.value;
    co_return Status();
  }
  if (in.kind() != kByTime) co_return Error(ErrorCode::kInvalidArgument, "there is no offset type {}", in.kind());
  WEIR_CO_ASSIGN_OR_RETURN(const Offset found,
                           co_await FindByTime(shards, in.table_id(), address, FromEpochMillis(in.time_ms())));
  offset = found.value;
  co_return Status();
}

Task<Result<Payload>> ListOffsets(Shards& shards, const Request& request) {
  pb::ListOffsetsRequest in;
  WEIR_CO_RETURN_IF_ERROR(wire::DecodeControlRequest(request.body.view, in));
  WEIR_CO_RETURN_IF_ERROR(CheckBucketCount(in.bucket_ids_size()));
  std::vector<wire::BucketAddress> buckets;
  for (const int32_t bucket_id : in.bucket_ids()) buckets.push_back(AddressIn(in, bucket_id));
  std::vector<BucketNumber> offsets;
  co_await ForEachBucket(buckets, offsets,
                         [&](size_t i) { return FindOffset(shards, in, buckets[i], offsets[i].number); });

  pb::ListOffsetsResponse out;
  for (const BucketNumber& offset : offsets) {
    auto& answer = *out.add_buckets();
    if (StartAnswer(offset, answer)) answer.set_offset(offset.number);
  }
  co_return wire::EncodeProto(out);
}

Task<Result<int64_t>> CountAtLeader(Shards& shards, const TableBucket& id,
                                    const pb::TableStatsRequest::Bucket& bucket) {
  Shard& owner = shards.OwnerOf(id);
  co_await Enter(owner.loop);
  WEIR_CO_ASSIGN_OR_RETURN(const Assignment assignment, shards.cluster().Find(id));
  const std::optional<NodeId> leader = assignment.placement->leader;
  if (!leader || leader == shards.cluster().self()) co_return NotLeader(id);

  pb::TableStatsRequest request;
  request.set_table_id(id.table.value);
  *request.add_buckets() = bucket;
  WEIR_CO_ASSIGN_OR_RETURN(const SharedBytes body,
                           co_await owner.peers.Call(*leader, ApiKey::kPeerTableStats, wire::EncodeProto(request)));
  pb::TableStatsResponse response;
  WEIR_CO_RETURN_IF_ERROR(wire::DecodeProto(body.view, response));
  if (response.buckets_size() != 1 || !response.buckets(0).has_row_count()) co_return NotLeader(id);
  co_return response.buckets(0).row_count();
}

// The Rust client asks the coordinator, where the others ask each leader, so a client's call is forwarded.
enum class Asker { kClient, kPeer };

Task<Status> CountRows(Shards& shards, Asker asker, int64_t table_id, const pb::TableStatsRequest::Bucket& bucket,
                       int64_t& count) {
  const wire::BucketAddress address = AddressIn(bucket, bucket.id());
  const Result<TabletSummary> summary = co_await shards.Summarize(table_id, address);
  if (summary.ok()) {
    count = summary->row_count;
  } else if (asker == Asker::kClient && summary.error().code() == ErrorCode::kNotLeaderOrFollower) {
    WEIR_CO_ASSIGN_OR_RETURN(count, co_await CountAtLeader(shards, BucketOf(table_id, address), bucket));
  } else {
    co_return summary.error();
  }
  co_return Status();
}

template <Asker kAsker>
Task<Result<Payload>> GetTableStats(Shards& shards, const Request& request) {
  pb::TableStatsRequest in;
  WEIR_CO_RETURN_IF_ERROR(wire::DecodeControlRequest(request.body.view, in));
  WEIR_CO_RETURN_IF_ERROR(CheckBucketCount(in.buckets_size()));
  std::vector<wire::BucketAddress> buckets;
  for (const auto& bucket : in.buckets()) buckets.push_back(AddressIn(bucket, bucket.id()));
  std::vector<BucketNumber> counts;
  co_await ForEachBucket(buckets, counts, [&](size_t i) {
    return CountRows(shards, kAsker, in.table_id(), in.buckets(static_cast<int>(i)), counts[i].number);
  });

  pb::TableStatsResponse out;
  for (const BucketNumber& count : counts) {
    auto& answer = *out.add_buckets();
    if (count.partition_id) answer.set_partition_id(*count.partition_id);
    if (StartAnswer(count, answer)) answer.set_row_count(count.number);
  }
  co_return wire::EncodeProto(out);
}

}  // namespace

void AddOffsetHandlers(Router& router, Shards& shards) {
  router[ApiKey::kListOffsets] = BucketCall(ListOffsets, shards);
  router[ApiKey::kGetTableStats] = BucketCall(GetTableStats<Asker::kClient>, shards);
}

Handler ForwardedStatsHandler(Shards& shards) { return BucketCall(GetTableStats<Asker::kPeer>, shards); }

}  // namespace weir
