#include "weir/client/internal/table_view.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <thread>

#include "proto/fluss.pb.h"
#include "weir/client/internal/cluster.h"
#include "weir/schema/json.h"
#include "weir/schema/names.h"

namespace weir::client {
namespace {

template <typename Answer>
Status StatusOf(const Answer& answer) {
  if (answer.error_code() == 0) return {};
  return Error(static_cast<ErrorCode>(answer.error_code()), "{}", answer.error_message());
}

std::string PartitionName(const pb::PartitionSpec& spec, std::span<const std::string> keys) {
  std::vector<std::string_view> values;
  for (const std::string& key : keys) {
    for (const pb::KeyValue& entry : spec.values()) {
      if (entry.key() == key) values.emplace_back(entry.value());
    }
  }
  return JoinPartitionName(values);
}

LeaderCall OffsetCall(const Bucket& bucket, LogPosition position, BucketOffsets& offsets) {
  pb::ListOffsetsRequest request;
  request.set_follower_id(-1);
  request.set_kind(static_cast<int32_t>(position.kind));
  request.set_table_id(bucket.group->table.value);
  if (bucket.group->partition) request.set_partition_id(bucket.group->partition->value);
  request.add_bucket_ids(bucket.number.value);
  if (position.kind == LogPosition::Kind::kTime) request.set_time_ms(ToEpochMillis(position.time));
  request.set_routing_bucket_count(bucket.group->bucket_count);
  const auto accept = [&offsets, id = bucket.id()](const SharedBytes& body) -> Status {
    pb::ListOffsetsResponse response;
    WEIR_RETURN_IF_ERROR(wire::DecodeProto(body.view, response));
    if (response.buckets_size() != 1) return MalformedAnswer();
    WEIR_RETURN_IF_ERROR(StatusOf(response.buckets(0)));
    offsets[id] = Offset(response.buckets(0).offset());
    return {};
  };
  return {bucket, ApiKey::kListOffsets, wire::EncodeProto(request), accept};
}

LeaderCall CountCall(const Bucket& bucket, int64_t& total) {
  pb::TableStatsRequest request;
  request.set_table_id(bucket.group->table.value);
  auto& wanted = *request.add_buckets();
  if (bucket.group->partition) wanted.set_partition_id(bucket.group->partition->value);
  wanted.set_id(bucket.number.value);
  wanted.set_routing_bucket_count(bucket.group->bucket_count);
  const auto accept = [&total](const SharedBytes& body) -> Status {
    pb::TableStatsResponse response;
    WEIR_RETURN_IF_ERROR(wire::DecodeProto(body.view, response));
    if (response.buckets_size() != 1) return MalformedAnswer();
    WEIR_RETURN_IF_ERROR(StatusOf(response.buckets(0)));
    total += response.buckets(0).row_count();
    return {};
  };
  return {bucket, ApiKey::kGetTableStats, wire::EncodeProto(request), accept};
}

}  // namespace

void SetPath(const TablePath& path, pb::TablePath& message) {
  message.set_database(path.database);
  message.set_table(path.table);
}

Status ChangePartition(Cluster& cluster, ApiKey key, const TablePath& path, const PartitionSpec& spec,
                       bool ignore_if_done) {
  pb::PartitionRequest request;
  SetPath(path, *request.mutable_path());
  pb::PartitionSpec& values = *request.mutable_spec();
  for (const auto& [column, value] : spec) {
    pb::KeyValue& entry = *values.add_values();
    entry.set_key(column);
    entry.set_value(value);
  }
  request.set_ignore_if_done(ignore_if_done);
  pb::Empty response;
  return ignore_if_done ? cluster.Ask(key, request, response) : cluster.Change(key, request);
}

std::vector<Bucket> BucketsOf(std::span<const SharedGroup> groups) {
  std::vector<Bucket> buckets;
  for (const SharedGroup& group : groups) {
    for (int32_t number = 0; number < group->bucket_count; ++number) buckets.push_back({group, BucketId(number)});
  }
  return buckets;
}

Result<std::shared_ptr<TableView>> TableView::Open(std::shared_ptr<Cluster> cluster, const TablePath& path) {
  pb::TableRequest request;
  SetPath(path, *request.mutable_path());
  pb::TableInfoResponse response;
  WEIR_RETURN_IF_ERROR(cluster->Ask(ApiKey::kGetTableInfo, request, response));

  TableInfo table{.id = TableId(response.id()),
                  .path = path,
                  .schema_id = SchemaId(response.schema_id()),
                  .created = FromEpochMillis(response.created_ms()),
                  .modified = FromEpochMillis(response.modified_ms()),
                  .bucket_count_epoch = response.bucket_count_epoch()};
  WEIR_ASSIGN_OR_RETURN(table.descriptor, ParseTableDescriptor(response.json()));
  if (table.descriptor.bucket_count.value_or(0) <= 0) return MalformedAnswer();
  WEIR_ASSIGN_OR_RETURN(auto info, TableInfo::Complete(std::move(table)));
  return std::make_shared<TableView>(std::move(cluster), std::move(info));
}

TableView::TableView(std::shared_ptr<Cluster> cluster, std::shared_ptr<const TableInfo> info)
    : cluster_(std::move(cluster)), info_(std::move(info)) {}

// ---- Columns

Result<std::vector<int32_t>> TableView::FindColumns(std::span<const std::string> names) const {
  const Schema& schema = info_->schema();
  std::vector<int32_t> positions(names.empty() ? schema.columns.size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (const std::string& name : names) {
    const std::optional<int32_t> position = schema.FindColumn(name);
    if (!position) {
      std::vector<std::string_view> known(schema.columns.size());
      std::ranges::transform(schema.columns, known.begin(), &Field::name);
      return Error(ErrorCode::kInvalidArgument, "table {} has no column '{}'; the nearest is '{}'", info_->path, name,
                   NearestName(name, known));
    }
    if (std::ranges::count(positions, *position) > 0) {
      return Error(ErrorCode::kInvalidArgument, "column '{}' is named twice", name);
    }
    positions.push_back(*position);
  }
  return positions;
}

std::vector<Field> TableView::ColumnsAt(std::span<const int32_t> positions) const {
  std::vector<Field> columns;
  for (const int32_t position : positions) columns.push_back(info_->schema().columns[position]);
  return columns;
}

Result<const Schema*> TableView::FindSchema(SchemaId id) {
  if (id == info_->schema_id) return &info_->schema();
  const std::scoped_lock lock(mutex_);
  if (!other_schemas_.contains(id)) {
    pb::TableSchemaRequest request;
    SetPath(info_->path, *request.mutable_path());
    request.set_schema_id(id.value);
    pb::TableSchemaResponse response;
    WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kGetTableSchema, request, response));
    WEIR_ASSIGN_OR_RETURN(Schema schema, ParseSchema(response.json()));
    // Rows are read by position, which is only safe while one schema is the start of the other.
    const auto [theirs, ours] =
        std::ranges::mismatch(schema.columns, info_->schema().columns, {}, &Field::type, &Field::type);
    if (theirs != schema.columns.end() && ours != info_->schema().columns.end()) {
      return Error(ErrorCode::kInvalidTable, "column '{}' of {} has another type in schema {}", ours->name, info_->path,
                   id);
    }
    other_schemas_[id] = std::move(schema);
  }
  return &other_schemas_[id];
}

// ---- Partitions

// A server that cannot change a table's bucket count does not say what a partition's is.
SharedGroup TableView::MakeGroup(std::optional<PartitionId> partition, std::string name, int32_t bucket_count) const {
  if (bucket_count <= 0) bucket_count = *info_->descriptor.bucket_count;
  return std::make_shared<BucketGroup>(BucketGroup{info_->path, info_->id, partition, std::move(name), bucket_count});
}

Result<std::vector<SharedGroup>> TableView::ListGroups(std::span<const std::string> names) const {
  if (!info_->is_partitioned()) {
    if (!names.empty()) return Error(ErrorCode::kTableNotPartitioned, "table {} has no partitions", info_->path);
    return std::vector{MakeGroup(std::nullopt, "", 0)};
  }
  pb::ListPartitionsRequest request;
  SetPath(info_->path, *request.mutable_path());
  pb::ListPartitionsResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kListPartitions, request, response));
  std::vector<SharedGroup> groups;
  for (const auto& partition : response.partitions()) {
    std::string name = PartitionName(partition.spec(), info_->descriptor.partition_key);
    if (!names.empty() && std::ranges::count(names, name) == 0) continue;
    groups.push_back(MakeGroup(PartitionId(partition.id()), std::move(name), partition.bucket_count()));
  }
  std::ranges::sort(groups, {}, &BucketGroup::partition_name);
  return groups;
}

Result<std::vector<Bucket>> TableView::ListBuckets(std::span<const std::string> names) const {
  WEIR_ASSIGN_OR_RETURN(const auto groups, ListGroups(names));
  for (const std::string& name : names) {
    if (std::ranges::count(groups, name, &BucketGroup::partition_name) == 0) {
      return Error(ErrorCode::kPartitionNotExist, "table {} has no partition '{}'", info_->path, name);
    }
  }
  return BucketsOf(groups);
}

Result<std::vector<Bucket>> TableView::ChooseBuckets(const ScanOptions& options) const {
  WEIR_ASSIGN_OR_RETURN(std::vector<Bucket> all, ListBuckets(options.partitions));
  if (options.buckets.empty()) return all;
  std::vector<Bucket> chosen;
  for (const TableBucket& id : std::set(options.buckets.begin(), options.buckets.end())) {
    const auto found = std::ranges::find(all, id, &Bucket::id);
    if (found == all.end()) return Error(ErrorCode::kUnknownTableOrBucket, "the scan of {} has no {}", info_->path, id);
    chosen.push_back(*found);
  }
  return chosen;
}

Result<SharedGroup> TableView::AskForPartition(const std::string& name) const {
  pb::MetadataRequest request;
  auto& wanted = *request.add_partitions();
  wanted.set_database(info_->path.database);
  wanted.set_table(info_->path.table);
  wanted.set_partition_name(name);
  pb::MetadataResponse response;
  WEIR_RETURN_IF_ERROR(cluster_->Ask(ApiKey::kGetMetadata, request, response));
  if (response.partitions_size() != 1) return MalformedAnswer();
  const auto& found = response.partitions(0);
  if (found.table_id() != info_->id.value) return Error(ErrorCode::kTableNotExist, "table {} was dropped", info_->path);
  return MakeGroup(PartitionId(found.id()), name, found.bucket_count());
}

Result<SharedGroup> TableView::CreatePartition(const std::string& name) const {
  const std::vector<std::string>& keys = info_->descriptor.partition_key;
  const std::vector<std::string_view> values = SplitPartitionName(name);
  if (values.size() != keys.size())
    return Error(ErrorCode::kPartitionSpecInvalid, "a value of partition '{}' holds a '$'", name);
  PartitionSpec spec;
  for (size_t i = 0; i < values.size(); ++i) spec[keys[i]] = values[i];
  WEIR_RETURN_IF_ERROR(ChangePartition(*cluster_, ApiKey::kCreatePartition, info_->path, spec, true));

  Backoff backoff(cluster_->options().retry_timeout);
  while (true) {
    Result<SharedGroup> group = AskForPartition(name);
    const std::optional<Milliseconds> pause = backoff.NextPause();
    if (group.ok() || group.error().code() != ErrorCode::kPartitionNotExist || !pause) return group;
    std::this_thread::sleep_for(*pause);
  }
}

Result<SharedGroup> TableView::FindGroup(const std::string& name, bool create) {
  if (!info_->is_partitioned()) return MakeGroup(std::nullopt, "", 0);
  const std::scoped_lock lock(mutex_);
  if (const auto known = groups_.find(name); known != groups_.end()) return known->second;
  Result<SharedGroup> group = AskForPartition(name);
  if (create && !group.ok() && group.error().code() == ErrorCode::kPartitionNotExist) group = CreatePartition(name);
  if (group.ok()) groups_[name] = *group;
  return group;
}

void TableView::ForgetGroups() {
  const std::scoped_lock lock(mutex_);
  groups_.clear();
}

// ---- Offsets and counts

Result<BucketOffsets> TableView::ListOffsets(std::span<const Bucket> buckets, LogPosition position) const {
  const bool by_time = position.kind == LogPosition::Kind::kTime;
  if (by_time && position.time <= WallTime()) return ListOffsets(buckets, LogPosition::Earliest());
  BucketOffsets offsets;
  std::vector<LeaderCall> calls;
  for (const Bucket& bucket : buckets) calls.push_back(OffsetCall(bucket, position, offsets));
  const Status listed = cluster_->CallLeaders(std::move(calls));
  if (listed.ok()) return offsets;
  // A server refuses a time that its clock has not reached.
  if (by_time && listed.error().code() == ErrorCode::kInvalidTimestamp)
    return ListOffsets(buckets, LogPosition::Latest());
  return listed.error();
}

Result<int64_t> TableView::CountRows() const {
  WEIR_ASSIGN_OR_RETURN(const auto buckets, ListBuckets());
  int64_t total = 0;
  std::vector<LeaderCall> calls;
  calls.reserve(buckets.size());
  for (const Bucket& bucket : buckets) calls.push_back(CountCall(bucket, total));
  WEIR_RETURN_IF_ERROR(cluster_->CallLeaders(std::move(calls)));
  return total;
}

}  // namespace weir::client
