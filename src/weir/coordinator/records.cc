#include "weir/coordinator/records.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/rebalance_plan.h"
#include "weir/meta/record_codec.h"
#include "weir/schema/json.h"

namespace weir::records {
namespace {

constexpr NodeId kNoLeader{-1};

constexpr std::string_view kDatabases = "catalog/databases/";
constexpr std::string_view kNodes = "catalog/nodes/";
constexpr std::string_view kMembers = "catalog/members/";
constexpr std::string_view kTables = "catalog/tables/";
constexpr std::string_view kDefinition = "/definition";
constexpr std::string_view kPartitions = "/partitions/";
constexpr std::string_view kWholeTable = "none";

RecordWriter& WriteNode(RecordWriter& out, const NodeInfo& node) {
  return out.Text(node.host).Number(node.port).Text(node.rack.value_or(""));
}

NodeInfo ReadNode(RecordReader& in, NodeId id) {
  NodeInfo node{id, std::string(in.Text()), in.Number<int32_t>()};
  if (const std::string_view rack = in.Text(); !rack.empty()) node.rack = rack;
  return node;
}

// These end a record, and only that of a node with several listeners.
RecordWriter& WriteListeners(RecordWriter& out, const NodeInfo& node) {
  if (!node.other_listeners.empty()) out.Number(std::ssize(node.other_listeners));
  for (const auto& [name, endpoint] : node.other_listeners) out.Text(name).Text(endpoint.host).Number(endpoint.port);
  return out;
}

void ReadListeners(RecordReader& in, NodeInfo& node) {
  for (size_t left = in.AtEnd() ? 0 : in.Count(); left > 0; --left) {
    node.other_listeners.insert({std::string(in.Text()), {std::string(in.Text()), in.Number<int32_t>()}});
  }
}

// A schema only gains columns at its end, so an earlier one is stored as how far it went.
struct SchemaExtent {
  size_t columns = 0;
  int32_t highest_field_id = -1;
};

Result<Schema> EarlierSchema(const Schema& latest, SchemaExtent extent) {
  if (extent.columns > latest.columns.size()) return Error(ErrorCode::kCorruptRecord, "a schema has lost columns");
  Schema schema = latest;
  for (size_t i = extent.columns; i < latest.columns.size(); ++i) schema.aggregates.erase(latest.columns[i].name);
  schema.columns.resize(extent.columns);
  schema.columns.shrink_to_fit();
  schema.highest_field_id = extent.highest_field_id;
  return schema;
}

std::optional<Subject> ParseTableKey(std::string_view rest) {
  const std::string_view id = rest.substr(0, rest.find('/'));
  rest.remove_prefix(id.size());
  Subject subject{.kind = rest == kDefinition ? Subject::Kind::kTable : Subject::Kind::kPartition};
  if (!absl::SimpleAtoi(id, &subject.table.value)) return std::nullopt;
  if (rest == kDefinition) return subject;
  if (!absl::ConsumePrefix(&rest, kPartitions)) return std::nullopt;
  if (rest != kWholeTable && !absl::SimpleAtoi(rest, &subject.partition.emplace().value)) return std::nullopt;
  return subject;
}

}  // namespace

std::string DatabaseKey(std::string_view name) { return fmt::format("{}{}", kDatabases, name); }

std::string NodeKey(NodeId id) { return fmt::format("{}{}", kNodes, id); }

std::string MemberKey(NodeId id) { return fmt::format("{}{}", kMembers, id); }

std::string TablePrefix(TableId id) { return fmt::format("{}{}/", kTables, id); }

std::string TableKey(TableId id) { return fmt::format("{}{}{}", kTables, id, kDefinition); }

std::string PartitionKey(TableId table, std::optional<PartitionId> partition) {
  return fmt::format("{}{}{}{}", kTables, table, kPartitions,
                     partition ? std::to_string(partition->value) : kWholeTable);
}

std::string AutoIncrementCounterKey(TableId table) { return fmt::format("counters/tables/{}", table); }

Result<Subject> ParseKey(std::string_view key) {
  using enum Subject::Kind;
  NodeId node;
  if (key == kNextIdsKey) return Subject{kNextIds};
  if (key == kClusterKey) return Subject{kCluster};
  if (key == kImportKey)
    return Error(ErrorCode::kInvalidConfig, "an import is unfinished; run `weir admin import-node` again");
  if (key == kSettingsKey) return Subject{kSettings};
  if (key == kRebalanceKey) return Subject{kRebalance};
  if (absl::ConsumePrefix(&key, kMembers) && absl::SimpleAtoi(key, &node.value))
    return Subject{.kind = kMember, .node = node};
  if (absl::ConsumePrefix(&key, kDatabases)) return Subject{.kind = kDatabase, .database = key};
  if (absl::ConsumePrefix(&key, kNodes) && absl::SimpleAtoi(key, &node.value))
    return Subject{.kind = kNode, .node = node};
  if (absl::ConsumePrefix(&key, kTables)) {
    if (const std::optional<Subject> subject = ParseTableKey(key)) return *subject;
  }
  return Error(ErrorCode::kUnsupportedVersion, "this release knows no such kind of record");
}

std::string EncodeCounter(int64_t used) { return RecordWriter().Number(used).Finish(); }

Result<int64_t> DecodeCounter(std::string_view value) {
  RecordReader in(value);
  return in.Finish(in.Number());
}

std::string Encode(const NextIds& ids) {
  return RecordWriter().Number(ids.table.value).Number(ids.partition.value).Finish();
}

Result<NextIds> DecodeNextIds(std::string_view value) {
  RecordReader in(value);
  return in.Finish(NextIds{TableId(in.Number()), PartitionId(in.Number())});
}

std::string Encode(const DatabaseInfo& database) {
  return RecordWriter().Time(database.created).Time(database.modified).Text(ToJson(database.descriptor)).Finish();
}

Result<DatabaseInfo> DecodeDatabase(std::string_view value) {
  RecordReader in(value);
  DatabaseInfo database{.created = in.Time(), .modified = in.Time()};
  WEIR_ASSIGN_OR_RETURN(const std::string_view json, in.Finish(in.Text()));
  WEIR_ASSIGN_OR_RETURN(database.descriptor, ParseDatabaseDescriptor(json));
  return database;
}

std::string Encode(const NodeInfo& node) {
  RecordWriter out;
  return WriteListeners(WriteNode(out, node), node).Finish();
}

Result<NodeInfo> DecodeNode(NodeId id, std::string_view value) {
  RecordReader in(value);
  NodeInfo node = ReadNode(in, id);
  ReadListeners(in, node);
  return in.Finish(std::move(node));
}

std::string Encode(const Member& member) {
  RecordWriter out;
  out.Number(member.incarnation.value).Number(member.folder.has_value());
  out.Number(member.folder.value_or(FolderId()).value);
  out.Number(member.tag ? static_cast<int32_t>(*member.tag) + 1 : 0);
  WriteNode(out, member.last_seen).Number(member.forgotten);
  return WriteListeners(out, member.last_seen).Finish();
}

Result<Member> DecodeMember(NodeId id, std::string_view value) {
  RecordReader in(value);
  Member member{Incarnation(in.Number())};
  const bool has_folder = in.Number() != 0;
  if (const FolderId folder(in.Number()); has_folder) member.folder = folder;
  if (const auto tag = in.Number<int32_t>(); tag > 0) member.tag = static_cast<ServerTag>(tag - 1);
  member.last_seen = ReadNode(in, id);
  member.forgotten = in.Number() != 0;
  ReadListeners(in, member.last_seen);
  return in.Finish(std::move(member));
}

std::string Encode(const ClusterSettings& settings) {
  RecordWriter out;
  out.Number(std::ssize(settings.given));
  for (const auto& [name, value] : settings.given) out.Text(name).Text(value);
  return out.Finish();
}

Result<ClusterSettings> DecodeSettings(std::string_view value) {
  RecordReader in(value);
  Properties given;
  for (size_t left = in.Count(); left > 0; --left) given.insert({std::string(in.Text()), std::string(in.Text())});
  WEIR_ASSIGN_OR_RETURN(given, in.Finish(std::move(given)));
  return ClusterSettings::Parse(std::move(given));
}

std::string Encode(const Rebalance& rebalance) {
  RecordWriter out;
  out.Number(rebalance.id).Number(static_cast<int32_t>(rebalance.status)).Number(std::ssize(rebalance.goals));
  for (const RebalanceGoal goal : rebalance.goals) out.Number(static_cast<int32_t>(goal));
  out.Number(std::ssize(rebalance.moves));
  for (const auto& [id, move] : rebalance.moves) {
    out.Bucket(id).Number(move.old_leader.value).Nodes(move.from).Nodes(move.to);
  }
  return out.Finish();
}

Result<Rebalance> DecodeRebalance(std::string_view value) {
  RecordReader in(value);
  Rebalance rebalance{in.Number(), in.Number<RebalanceStatus>()};
  for (size_t left = in.Count(); left > 0; --left) rebalance.goals.insert(in.Number<RebalanceGoal>());
  for (size_t left = in.Count(); left > 0; --left) {
    const TableBucket id = in.Bucket();
    rebalance.moves[id] = {NodeId(in.Number<int32_t>()), in.Nodes(), in.Nodes()};
  }
  return in.Finish(std::move(rebalance));
}

std::string Encode(const TableInfo& table) {
  RecordWriter out;
  out.Text(table.path.database).Text(table.path.table).Time(table.created).Time(table.modified);
  out.Number(table.bucket_count_epoch).Number(std::ssize(table.earlier_schemas));
  for (const auto& [id, schema] : table.earlier_schemas) {
    out.Number(std::ssize(schema.columns)).Number(schema.highest_field_id);
  }
  return out.Text(ToJson(table.descriptor)).Finish();
}

Result<std::shared_ptr<const TableInfo>> DecodeTable(TableId id, std::string_view value) {
  RecordReader in(value);
  TableInfo table{.id = id,
                  .path = {std::string(in.Text()), std::string(in.Text())},
                  .created = in.Time(),
                  .modified = in.Time(),
                  .bucket_count_epoch = in.Number()};
  std::vector<SchemaExtent> extents(in.Count());
  for (SchemaExtent& extent : extents) extent = {in.Number<size_t>(), in.Number<int32_t>()};
  WEIR_ASSIGN_OR_RETURN(const std::string_view json, in.Finish(in.Text()));
  WEIR_ASSIGN_OR_RETURN(table.descriptor, ParseTableDescriptor(json));
  for (const SchemaExtent extent : extents) {
    WEIR_ASSIGN_OR_RETURN(table.earlier_schemas[table.schema_id], EarlierSchema(table.schema(), extent));
    ++table.schema_id.value;
  }
  return TableInfo::Complete(std::move(table));
}

std::string Encode(const PartitionEntry& partition) {
  RecordWriter out;
  out.Text(partition.name).Number(std::ssize(partition.buckets));
  for (const BucketPlacement& bucket : partition.buckets) {
    out.Nodes(bucket.replicas).Nodes(bucket.isr).Number(bucket.leader.value_or(kNoLeader).value);
    out.Number(bucket.leader_epoch.value).Number(bucket.bucket_epoch).Nodes(bucket.target).Nodes(bucket.adding);
  }
  if (partition.sealed) out.Number(1);
  return out.Finish();
}

Result<PartitionEntry> DecodePartition(std::optional<PartitionId> id, std::string_view value) {
  RecordReader in(value);
  PartitionEntry partition{id, std::string(in.Text()), std::vector<BucketPlacement>(in.Count())};
  for (BucketPlacement& bucket : partition.buckets) {
    bucket = {
        in.Nodes(), in.Nodes(), NodeId(in.Number<int32_t>()), LeaderEpoch(in.Number<int32_t>()), in.Number<int32_t>(),
        in.Nodes(), in.Nodes()};
    if (bucket.leader == kNoLeader) bucket.leader.reset();
  }
  partition.sealed = !in.AtEnd() && in.Number() != 0;
  return in.Finish(std::move(partition));
}

}  // namespace weir::records
