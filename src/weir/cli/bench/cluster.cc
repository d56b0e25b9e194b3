#include "weir/cli/bench/cluster.h"

#include <unistd.h>

#include <thread>

#include "proto/fluss.pb.h"
#include "weir/base/sync_wait.h"
#include "weir/rpc/control_messages.h"
#include "weir/rpc/data_messages.h"

namespace weir::bench {

Cluster::Cluster(const client::Connection& connection, Layout layout)
    : admin_(connection),
      security_(connection.options().security),
      database_(fmt::format("weir_bench_{}_{}", ToEpochMillis(SystemClock().Now()), getpid())),
      layout_(std::move(layout)),
      channels_(layout_.connections) {}

Cluster::~Cluster() {
  SyncWait(CloseChannels());
  loop_.Stop();
}

Result<Table> Cluster::CreateTable(TableDescriptor descriptor) {
  const TablePath path{database_, fmt::format("orders_{}", ++tables_made_)};
  descriptor.bucket_count = layout_.buckets;
  for (const auto& [name, value] : layout_.table_options) descriptor.properties[name] = value;
  WEIR_RETURN_IF_ERROR(admin_.CreateTable(path, descriptor));
  Table table{.leaders = std::vector<std::vector<Channel*>>(channels_.size())};
  WEIR_ASSIGN_OR_RETURN(table.info, admin_.DescribeTable(path));
  WEIR_ASSIGN_OR_RETURN(auto buckets, admin_.ListBuckets(path));
  WEIR_RETURN_IF_ERROR(CheckEqual("the number of buckets", std::ssize(buckets), layout_.buckets));
  std::ranges::sort(buckets, {}, &client::BucketInfo::id);
  for (const client::BucketInfo& bucket : buckets) {
    for (size_t i = 0; i < channels_.size(); ++i) {
      WEIR_ASSIGN_OR_RETURN(table.leaders[i].emplace_back(), ChannelTo(bucket.leader, channels_[i]));
    }
    WEIR_ASSIGN_OR_RETURN(table.leaders_for_scans.emplace_back(), ChannelTo(bucket.leader, channels_for_scans_));
    WEIR_RETURN_IF_ERROR(WaitForLeader(table, bucket.id.bucket));
  }
  return table;
}

Result<std::vector<WriterId>> Cluster::NewWriters(const Table& table) {
  pb::InitWriterRequest request;
  pb::TablePath& path = *request.add_tables();
  path.set_database(table.info->path.database);
  path.set_table(table.info->path.table);
  std::vector<WriterId> writers;
  while (writers.size() < table.writer_count()) {
    WEIR_ASSIGN_OR_RETURN(const SharedBytes body,
                          SyncWait(Call(*table.leaders[0][0], ApiKey::kInitWriter, wire::EncodeProto(request))));
    pb::InitWriterResponse response;
    WEIR_RETURN_IF_ERROR(wire::DecodeProto(body.view, response));
    writers.emplace_back(response.writer_id());
  }
  return writers;
}

Status Cluster::CheckSize(const Table& table, std::span<const Offset> ends, int64_t rows) const {
  WEIR_ASSIGN_OR_RETURN(auto found, admin_.ListOffsets(table.info->path, client::LogPosition::Latest()));
  for (int32_t bucket = 0; bucket < table.bucket_count(); ++bucket) {
    const Offset end = found[{.table = table.info->id, .bucket = BucketId(bucket)}];
    WEIR_RETURN_IF_ERROR(CheckEqual(fmt::format("the end of bucket {}", bucket), end.value, ends[bucket].value));
  }
  WEIR_ASSIGN_OR_RETURN(const int64_t counted, admin_.CountRows(table.info->path));
  return CheckEqual("the row count", counted, rows);
}

// Apache Fluss lists a bucket's offsets before it leads the bucket, but it refuses a scan until then.
Status Cluster::WaitForLeader(const Table& table, BucketId bucket) {
  const wire::LimitScanRequest request{{.bucket_id = bucket.value}, table.info->id.value, /*limit=*/1};
  const MonotonicTime deadline = SystemClock().Monotonic() + kRequestTimeout;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const SharedBytes body,
                          SyncWait(Call(*table.leaders[0][bucket.value], ApiKey::kLimitScan, wire::Encode(request))));
    WEIR_ASSIGN_OR_RETURN(const auto response, wire::Decode<wire::LimitScanResponse>(body));
    Status status = response.status();
    if (status.ok() || !NeedsMetadataRefresh(status.error().code()) || SystemClock().Monotonic() > deadline)
      return status;
    std::this_thread::sleep_for(Milliseconds(10));
  }
}

Result<Channel*> Cluster::ChannelTo(const Address& address, Channels& channels) {
  std::shared_ptr<Channel>& channel = channels[address];
  if (!channel) {
    WEIR_ASSIGN_OR_RETURN(channel, SyncWait(Channel::Connect(loop_, address, kRequestTimeout, security_)));
  }
  return channel.get();
}

Task<Result<SharedBytes>> Cluster::Call(Channel& channel, ApiKey api, Payload request) {
  co_await Enter(loop_);
  co_return co_await channel.Call(api, std::move(request), kRequestTimeout);
}

Task<> Cluster::CloseChannels() {
  co_await Enter(loop_);
  channels_.clear();
  channels_for_scans_.clear();
  co_await ResumeOn(loop_);  // Lets their readers end.
}

Status CheckEqual(std::string_view what, int64_t found, int64_t expected) {
  if (found == expected) return {};
  return Error(ErrorCode::kCorruptRecord, "{} is {} and should be {}", what, found, expected);
}

}  // namespace weir::bench
