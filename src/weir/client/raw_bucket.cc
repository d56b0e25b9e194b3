#include "weir/client/raw_bucket.h"

#include <algorithm>

#include "proto/fluss.pb.h"
#include "weir/client/internal/cluster.h"
#include "weir/client/internal/decoding.h"
#include "weir/rpc/wire_codec.h"

namespace weir::client {
namespace {

constexpr int32_t kFetchBytes = 4 * kMiB;

// What Apache Fluss answers to a fetch of tiered offsets.
struct RemoteSegments {
  struct Segment {
    std::string_view id;
    int64_t first_offset = 0;
    int32_t size_bytes = 0;
    void Fields(auto& f) { f(1, id), f(2, first_offset), f(4, size_bytes); }
  };

  std::string_view folder;
  std::vector<Segment> segments;
  std::optional<int32_t> position;  // In the first segment.
  void Fields(auto& f) { f(1, folder), f(3, segments), f(4, position); }
};

Result<TieredSegment> FirstSegment(const SharedBytes& message) {
  WEIR_ASSIGN_OR_RETURN(const auto remote, wire::Decode<RemoteSegments>(message));
  if (remote.segments.empty()) return MalformedAnswer();
  const RemoteSegments::Segment& first = remote.segments.front();
  const int32_t position = remote.position.value_or(0);
  if (position < 0 || position >= first.size_bytes) return MalformedAnswer();
  return TieredSegment{fmt::format("{}/{}/{:020}.log", remote.folder, first.id, first.first_offset),
                       static_cast<uint64_t>(first.size_bytes), static_cast<uint64_t>(position)};
}

// Returns the size of a first batch that did not fit in `max_bytes`, or 0.
Result<size_t> FetchInto(RawFetch& fetched, Cluster& cluster, const Bucket& bucket, Offset offset, int32_t max_bytes) {
  auto wanted = bucket.Addressed<wire::FetchLogRequest::Bucket>();
  wanted.offset = offset.value;
  wanted.max_bytes = max_bytes;
  wire::FetchLogRequest request{.max_bytes = max_bytes, .max_wait_ms = 0, .min_bytes = 0};
  request.tables.push_back({.table_id = bucket.group->table.value, .buckets = {wanted}});

  Payload records;
  const auto accept = [&](const SharedBytes& body) -> Status {
    WEIR_ASSIGN_OR_RETURN(auto response, wire::Decode<wire::FetchLogResponse>(body));
    if (response.tables.size() != 1 || response.tables[0].buckets.size() != 1) return MalformedAnswer();
    wire::FetchLogResponse::Bucket& part = response.tables[0].buckets[0];
    WEIR_RETURN_IF_ERROR(part.status());
    if (part.remote_segments) {
      WEIR_ASSIGN_OR_RETURN(fetched.segment, FirstSegment(body.Part(*part.remote_segments)));
    }
    records = std::move(part.records).value_or(Payload());
    return {};
  };
  WEIR_RETURN_IF_ERROR(cluster.CallLeader({bucket, ApiKey::kFetchLog, wire::Encode(std::move(request)), accept}));
  WEIR_ASSIGN_OR_RETURN(LogBatches batches, SplitLogBatches(std::move(records), /*projected=*/false));
  fetched.batches = std::move(batches.whole);
  return fetched.batches.empty() ? batches.cut_off_bytes : 0;
}

}  // namespace

Result<std::vector<RawBucket>> RawBucket::List(const Connection& connection, const TablePath& path) {
  WEIR_ASSIGN_OR_RETURN(const auto table, TableView::Open(connection.cluster_, path));
  WEIR_ASSIGN_OR_RETURN(const auto buckets, table->ListBuckets());
  std::vector<RawBucket> listed;
  listed.reserve(buckets.size());
  for (const Bucket& bucket : buckets) listed.push_back(RawBucket(table, bucket));
  return listed;
}

RawBucket::RawBucket(std::shared_ptr<TableView> table, const Bucket& bucket)
    : table_(std::move(table)), bucket_(std::make_shared<Bucket>(bucket)) {}

const TableInfo& RawBucket::table() const { return table_->info(); }
Result<const Schema*> RawBucket::FindSchema(SchemaId id) const { return table_->FindSchema(id); }
TableBucket RawBucket::id() const { return bucket_->id(); }
const std::string& RawBucket::partition_name() const { return bucket_->group->partition_name; }
int32_t RawBucket::bucket_count() const { return bucket_->group->bucket_count; }
std::string format_as(const RawBucket& bucket) { return format_as(*bucket.bucket_); }

// ---- Reading

Result<Offset> RawBucket::FindOffset(LogPosition position) const {
  WEIR_ASSIGN_OR_RETURN(const BucketOffsets offsets, table_->ListOffsets({bucket_.get(), 1}, position));
  return offsets.at(id());
}

Result<RawFetch> RawBucket::Fetch(Offset offset) const {
  RawFetch fetched;
  WEIR_ASSIGN_OR_RETURN(const size_t needed, FetchInto(fetched, table_->cluster(), *bucket_, offset, kFetchBytes));
  if (needed > 0) {
    WEIR_RETURN_IF_ERROR(FetchInto(fetched, table_->cluster(), *bucket_, offset, static_cast<int32_t>(needed)));
  }
  return fetched;
}

Result<std::optional<KvSnapshot>> RawBucket::LatestSnapshot() const {
  pb::LatestKvSnapshotsRequest question;
  SetPath(table().path, *question.mutable_path());
  if (id().partition) question.set_partition_name(partition_name());
  pb::KvSnapshotsResponse latest;
  WEIR_RETURN_IF_ERROR(table_->cluster().Ask(ApiKey::kGetLatestKvSnapshots, question, latest));
  const auto own = std::ranges::find(latest.buckets(), id().bucket.value, &pb::KvSnapshotsResponse::Bucket::id);
  if (own == latest.buckets().end() || !own->has_snapshot_id()) return std::nullopt;

  pb::KvSnapshotFilesRequest request;
  request.set_table_id(id().table.value);
  if (id().partition) request.set_partition_id(id().partition->value);
  request.set_bucket_id(id().bucket.value);
  request.set_snapshot_id(own->snapshot_id());
  pb::KvSnapshotFilesResponse response;
  WEIR_RETURN_IF_ERROR(table_->cluster().Ask(ApiKey::kGetKvSnapshotFiles, request, response));
  KvSnapshot snapshot{own->snapshot_id(), Offset(response.log_offset())};
  for (const auto& file : response.files()) snapshot.files.push_back({file.remote_path(), file.local_name()});
  return snapshot;
}

Result<std::vector<CheckedBatch>> SplitSegment(Buffer bytes) {
  WEIR_ASSIGN_OR_RETURN(LogBatches batches, SplitLogBatches(Payload(std::move(bytes)), /*projected=*/false));
  return std::move(batches.whole);
}

// ---- Writing

Result<WriterId> RawBucket::NewWriterId() const {
  pb::InitWriterRequest request;
  SetPath(table().path, *request.add_tables());
  pb::InitWriterResponse response;
  const auto accept = [&response](const SharedBytes& body) { return wire::DecodeProto(body.view, response); };
  WEIR_RETURN_IF_ERROR(
      table_->cluster().CallLeader({*bucket_, ApiKey::kInitWriter, wire::EncodeProto(request), accept}));
  return WriterId(response.writer_id());
}

Status RawBucket::Write(Buffer batch) const {
  Cluster& cluster = table_->cluster();
  auto records = bucket_->Addressed<wire::BucketRecords>();
  records.records = SharedBytes::Of(std::move(batch));
  const auto accept = [](const SharedBytes& body) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto response, wire::Decode<wire::WriteResponse>(body));
    return response.buckets.size() == 1 ? response.buckets[0].status() : MalformedAnswer();
  };
  const int64_t table_id = id().table.value;
  const int32_t timeout_ms = cluster.server_timeout_ms();
  if (!table().has_primary_key()) {
    wire::ProduceLogRequest request{.table_id = table_id, .timeout_ms = timeout_ms, .buckets = {records}};
    return cluster.CallLeader({*bucket_, ApiKey::kProduceLog, wire::Encode(std::move(request)), accept});
  }
  wire::PutKvRequest request{.table_id = table_id,
                             .timeout_ms = timeout_ms,
                             .buckets = {records},
                             .merge_mode = wire::PutKvRequest::kOverwrite};
  return cluster.CallLeader({*bucket_, ApiKey::kPutKv, wire::Encode(std::move(request)), accept});
}

}  // namespace weir::client
