#include "weir/client/internal/cluster.h"

#include <algorithm>

#include "proto/fluss.pb.h"

namespace weir::client {
namespace {

constexpr size_t kMaxLeaderCallsAtOnce = 64;

SharedBytes Flat(Payload request) { return *std::move(request).Flatten(); }  // It holds no file, so this cannot fail.

Payload Referring(SharedBytes bytes) {
  Payload payload;
  payload.Append(std::move(bytes));
  return payload;
}

Address AddressOf(const pb::MetadataResponse::Node& node) { return {node.host(), static_cast<uint16_t>(node.port())}; }

using BucketList = google::protobuf::RepeatedPtrField<pb::MetadataResponse::Bucket>;

// Ids only grow, so a higher one under the same name is a successor, and a lower one is stale news.
Result<const BucketList*> FindBuckets(const pb::MetadataResponse& metadata, const BucketGroup& group) {
  for (const auto& table : metadata.tables()) {
    if (table.id() > group.table.value) return Error(ErrorCode::kTableNotExist, "table {} was dropped", group.path);
    if (table.id() == group.table.value && !group.partition) return &table.buckets();
  }
  for (const auto& partition : metadata.partitions()) {
    if (PartitionId(partition.id()) == group.partition) return &partition.buckets();
    if (PartitionId(partition.id()) > group.partition) {
      return Error(ErrorCode::kPartitionNotExist, "partition {} of {} was dropped", group.partition_name, group.path);
    }
  }
  return Error(ErrorCode::kLeaderNotAvailable, "the cluster has not placed the buckets of {} yet", group.path);
}

}  // namespace

Result<std::shared_ptr<Cluster>> Cluster::Connect(std::vector<Address> bootstrap, const ConnectionOptions& options,
                                                  Dial dial) {
  auto cluster = std::make_shared<Cluster>(std::move(bootstrap), options, std::move(dial));
  WEIR_RETURN_IF_ERROR(cluster->Run(cluster->LoadServers()));
  return cluster;
}

Cluster::Cluster(std::vector<Address> bootstrap, ConnectionOptions options, Dial dial)
    : bootstrap_(std::move(bootstrap)), options_(std::move(options)), dial_(std::move(dial)) {}

Cluster::~Cluster() {
  Run(Close());
  loop_.Stop();
}

Task<> Cluster::Counted(Task<> task) {
  co_await ResumeOn(loop_);
  ++background_tasks_;
  co_await task;
  if (--background_tasks_ == 0) background_ended_.NotifyAll();
}

Task<> Cluster::Close() {
  closed_ = true;
  for (const auto& [address, channel] : std::exchange(channels_, {})) channel->Close();
  while (background_tasks_ > 0) co_await background_ended_.Wait();
  co_await ResumeOn(loop_);  // Behind the handlers of the sockets just closed.
}

Task<bool> Cluster::Pause(Backoff& backoff) {
  const std::optional<Milliseconds> pause = backoff.NextPause();
  if (!pause || closed_) co_return false;
  co_await Sleep(loop_, *pause);
  co_return true;
}

// ---- Channels

Task<Result<Cluster::SharedChannel>> Cluster::ChannelTo(Address address) {
  const auto known = channels_.find(address);
  if (known != channels_.end() && known->second->is_open()) co_return known->second;
  co_return co_await dialling_.Join(address, Open(address));
}

Task<Result<Cluster::SharedChannel>> Cluster::Open(Address address) {
  const Address dialled = options_.detours.contains(address) ? options_.detours.at(address) : address;
  WEIR_CO_ASSIGN_OR_RETURN(SharedChannel channel, co_await dial_(loop_, dialled, options_.connect_timeout));
  if (closed_) co_return Error(ErrorCode::kNetwork, "the connection was closed");
  channels_[address] = channel;
  co_return channel;
}

Task<Result<SharedBytes>> Cluster::CallAt(Address address, ApiKey key, SharedBytes request) {
  WEIR_CO_ASSIGN_OR_RETURN(const SharedChannel channel, co_await ChannelTo(std::move(address)));
  co_return co_await channel->Call(key, Referring(std::move(request)), options_.request_timeout);
}

// ---- Metadata

// Any server can answer, but the coordinator is the first to know of a change.
Task<Status> Cluster::LoadMetadata(const pb::MetadataRequest& request, pb::MetadataResponse& response) {
  std::vector<Address> candidates;
  if (coordinator_) candidates.push_back(*coordinator_);
  for (const auto& [id, address] : servers_) candidates.push_back(address);
  candidates.insert(candidates.end(), bootstrap_.begin(), bootstrap_.end());

  const SharedBytes body = Flat(wire::EncodeProto(request));
  std::vector<Address> tried;
  std::string failures;
  for (const Address& address : candidates) {
    if (std::ranges::count(tried, address) > 0) continue;
    tried.push_back(address);
    const Result<SharedBytes> answer = co_await CallAt(address, ApiKey::kGetMetadata, body);
    if (!answer.ok()) {
      const ErrorCode code = answer.error().code();
      if (code != ErrorCode::kNetwork && code != ErrorCode::kNotCoordinatorLeader) co_return answer.error();
      failures += (failures.empty() ? "" : "; ") + answer.error().message();
      continue;
    }
    WEIR_CO_RETURN_IF_ERROR(wire::DecodeProto(answer->view, response));
    coordinator_.reset();
    if (response.has_coordinator()) coordinator_ = AddressOf(response.coordinator());
    servers_.clear();
    for (const auto& node : response.tablet_servers()) servers_[NodeId(node.id())] = AddressOf(node);
    co_return {};
  }
  co_return Error(ErrorCode::kNetwork, "{}", failures);
}

Task<Status> Cluster::LoadServers() {
  const pb::MetadataRequest request;
  pb::MetadataResponse response;
  co_return co_await LoadMetadata(request, response);
}

Task<Status> Cluster::LoadLeaders(SharedGroup group) {
  pb::MetadataRequest request;
  pb::TablePath& path = *request.add_tables();
  path.set_database(group->path.database);
  path.set_table(group->path.table);
  if (group->partition) {
    auto& partition = *request.add_partitions();
    partition.set_database(path.database());
    partition.set_table(path.table());
    partition.set_partition_name(group->partition_name);
  }
  pb::MetadataResponse response;
  WEIR_CO_RETURN_IF_ERROR(co_await LoadMetadata(request, response));
  WEIR_CO_ASSIGN_OR_RETURN(const BucketList* buckets, FindBuckets(response, *group));
  for (const auto& bucket : *buckets) {
    const auto leader = bucket.has_leader() ? servers_.find(NodeId(bucket.leader())) : servers_.end();
    if (leader != servers_.end()) leaders_[Bucket{group, BucketId(bucket.id())}.id()] = leader->second;
  }
  co_return {};
}

Task<Result<Address>> Cluster::FindLeader(Bucket bucket) {
  if (!leaders_.contains(bucket.id())) {
    const TableBucket first = Bucket{bucket.group, BucketId(0)}.id();
    WEIR_CO_RETURN_IF_ERROR(co_await loading_leaders_.Join(first, LoadLeaders(bucket.group)));
  }
  const auto leader = leaders_.find(bucket.id());
  if (leader == leaders_.end()) co_return Error(ErrorCode::kLeaderNotAvailable, "it has no leader");
  co_return leader->second;
}

Task<Result<Cluster::SharedChannel>> Cluster::ChannelToLeader(Bucket bucket) {
  WEIR_CO_ASSIGN_OR_RETURN(Address leader, co_await FindLeader(std::move(bucket)));
  co_return co_await ChannelTo(std::move(leader));
}

void Cluster::NoteFailure(const Bucket& bucket, const Error& error) {
  if (NeedsMetadataRefresh(error.code())) loop_.Post([this, id = bucket.id()] { leaders_.erase(id); });
}

// ---- Calls to the coordinator

Task<Result<Cluster::SharedChannel>> Cluster::ChannelToCoordinator() {
  if (!coordinator_) WEIR_CO_RETURN_IF_ERROR(co_await LoadServers());
  if (!coordinator_) co_return Error(ErrorCode::kNetwork, "the cluster has no coordinator");
  co_return co_await ChannelTo(*coordinator_);
}

Task<Result<SharedBytes>> Cluster::CallCoordinator(ApiKey key, SharedBytes request, bool repeatable) {
  Backoff backoff(options_.retry_timeout);
  while (true) {
    const Result<SharedChannel> channel = co_await ChannelToCoordinator();
    Result<SharedBytes> answer = SharedBytes{};
    if (channel.ok()) {
      answer = co_await (*channel)->Call(key, Referring(request), options_.request_timeout);
    } else {
      answer = channel.error();
    }
    if (answer.ok()) co_return answer;
    const ErrorCode code = answer.error().code();
    if (code != ErrorCode::kNetwork && code != ErrorCode::kNotCoordinatorLeader) co_return answer;
    coordinator_.reset();
    const bool in_doubt = channel.ok() && code == ErrorCode::kNetwork;
    if (in_doubt && !repeatable) co_return answer.error().In("the change may or may not have been made");
    if (!co_await Pause(backoff)) co_return answer;
  }
}

Status Cluster::Ask(ApiKey key, const google::protobuf::MessageLite& request, google::protobuf::MessageLite& response) {
  WEIR_ASSIGN_OR_RETURN(const SharedBytes body, Run(CallCoordinator(key, Flat(wire::EncodeProto(request)), true)));
  return wire::DecodeProto(body.view, response);
}

Status Cluster::Change(ApiKey key, const google::protobuf::MessageLite& request) {
  return Run(CallCoordinator(key, Flat(wire::EncodeProto(request)), false)).status();
}

// ---- Calls to leaders

Task<Status> Cluster::TryLeader(const LeaderCall& call, SharedBytes request) {
  WEIR_CO_ASSIGN_OR_RETURN(const SharedChannel channel, co_await ChannelToLeader(call.bucket));
  WEIR_CO_ASSIGN_OR_RETURN(const SharedBytes response,
                           co_await channel->Call(call.key, Referring(std::move(request)), options_.request_timeout));
  co_return call.accept(response);
}

Task<Status> Cluster::CallUntilAnswered(LeaderCall call) {
  const SharedBytes request = Flat(std::move(call.request));
  Backoff backoff(options_.retry_timeout);
  while (true) {
    const Status outcome = co_await TryLeader(call, request);
    if (outcome.ok()) co_return outcome;
    const Error& error = outcome.error();
    NoteFailure(call.bucket, error);
    bool again = call.repeatable && (IsRetriable(error.code()) || error.code() == ErrorCode::kTooManyScanners);
    if (again) again = co_await Pause(backoff);
    if (!again) co_return error.In("{}", call.bucket);
  }
}

Task<> Cluster::WorkThrough(std::span<LeaderCall>& waiting, Status& outcome) {
  while (!waiting.empty() && outcome.ok()) {
    LeaderCall& call = waiting.front();
    waiting = waiting.subspan(1);
    const Status answered = co_await CallUntilAnswered(std::move(call));
    if (outcome.ok()) outcome = answered;
  }
}

Task<Status> Cluster::CallAll(std::span<LeaderCall> calls) {
  Status outcome;
  std::vector<Task<>> workers;
  while (workers.size() < std::min(calls.size(), kMaxLeaderCallsAtOnce)) workers.push_back(WorkThrough(calls, outcome));
  co_await WhenAll(std::move(workers));
  co_return outcome;
}

Status Cluster::CallLeaders(std::vector<LeaderCall> calls) { return Run(CallAll(calls)); }

Status Cluster::CallLeader(LeaderCall call) { return Run(CallUntilAnswered(std::move(call))); }

}  // namespace weir::client
