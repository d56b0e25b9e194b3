// The calls that describe tables.
#include "weir/client/admin.h"
#include "weir/coordinator/catalog.h"
#include "weir/lake/tierer/registry.h"
#include "weir/server/api/call.h"
#include "weir/tiering/heads.h"

namespace weir::api {
namespace {

using client::LogPosition;
using Partitions = std::vector<const PartitionEntry*>;

// In order of name. A table with no partitions has one, with no name.
Partitions PartitionsOf(const TableEntry& table) {
  Partitions partitions;
  for (const auto& [id, partition] : table.partitions) partitions.push_back(partition.get());
  std::ranges::sort(partitions, {}, &PartitionEntry::name);
  return partitions;
}

// The caller's catalogue lacks a table that it may not see, and only the cluster's answer tells that from there being
// none.
Result<std::shared_ptr<const TableEntry>> FindTable(const Call& call) {
  WEIR_RETURN_IF_ERROR(call.OpenTable());
  const std::shared_ptr<const Catalog> catalog = call.node.catalog();
  WEIR_ASSIGN_OR_RETURN(const TableEntry* const table, catalog->GetTable(call.table));
  return catalog->tables().at(table->info->id);
}

// The only replica of a bucket stays its leader while it is dead.
std::optional<NodeId> LiveLeader(const Catalog& catalog, const BucketPlacement& bucket) {
  return bucket.leader && catalog.nodes().contains(*bucket.leader) ? bucket.leader : std::nullopt;
}

Json Summarize(const Catalog& catalog, const TableEntry& entry) {
  const TableInfo& table = *entry.info;
  int64_t buckets = 0;
  int64_t leaderless = 0;
  int64_t lagging = 0;
  for (const auto& [id, partition] : entry.partitions) {
    for (const BucketPlacement& bucket : partition->buckets) {
      ++buckets;
      leaderless += LiveLeader(catalog, bucket) ? 0 : 1;
      lagging += bucket.isr.size() < bucket.replicas.size() ? 1 : 0;
    }
  }
  const TableOptions& options = table.options;
  return Json::Object({{"database", table.path.database},
                       {"name", table.path.table},
                       {"id", table.id},
                       {"kind", table.has_primary_key() ? "primary_key" : "log"},
                       {"comment", table.descriptor.comment},
                       {"created", table.created},
                       {"partition_count", table.is_partitioned() ? Json(entry.partitions.size()) : std::nullopt},
                       {"bucket_count", buckets},
                       {"leaderless_buckets", leaderless},
                       {"under_replicated_buckets", lagging},
                       {"replication_factor", options.replication_factor},
                       {"lake", Json::UnlessEmpty(options.lake_enabled ? format_as(*options.lake_format) : "")}});
}

Json DescribeColumns(const Schema& schema) {
  Json columns = Json::Array();
  for (const Field& column : schema.columns) {
    DataType type = column.type;
    type.nullable = true;
    const auto aggregate = schema.aggregates.find(column.name);
    columns.Add(Json::Object({
        {"name", column.name},
        {"type", format_as(type)},
        {"nullable", column.type.nullable},
        {"comment", column.comment},
        {"aggregate", aggregate == schema.aggregates.end() ? std::nullopt : Json(aggregate->second.function)},
        {"auto_increment", std::ranges::count(schema.auto_increment_columns, column.name) > 0},
    }));
  }
  return columns;
}

// What the buckets' leaders say. Those that have none are not asked, since the client would wait for one.
struct LeaderOffsets {
  client::BucketOffsets start;
  client::BucketOffsets local_start;
  client::BucketOffsets end;
};

Result<LeaderOffsets> AskLeaders(const client::Table& table, std::vector<TableBucket> led) {
  LeaderOffsets offsets;
  if (led.empty()) return offsets;
  const client::ScanOptions buckets{.buckets = std::move(led)};
  WEIR_ASSIGN_OR_RETURN(offsets.start, table.ListOffsets(LogPosition::Earliest(), buckets));
  WEIR_ASSIGN_OR_RETURN(offsets.local_start, table.ListOffsets(LogPosition::EarliestLocal(), buckets));
  WEIR_ASSIGN_OR_RETURN(offsets.end, table.ListOffsets(LogPosition::Latest(), buckets));
  return offsets;
}

Json Range(Offset start, Offset end) { return Json::Object({{"start", start}, {"end", end}}); }

struct Bucket {
  TableBucket id;
  std::string_view partition;
  const BucketPlacement* placement;
};

Json DescribeBucket(const Bucket& bucket, const LeaderOffsets& offsets, const ArchiveHead& archive,
                    const lake::Ledger* ledger) {
  const TableBucket& id = bucket.id;
  const bool is_led = offsets.end.contains(id);
  const bool has_remote_log = archive.log_end > archive.log_start;
  return Json::Object({
      {"partition", Json::UnlessEmpty(bucket.partition)},
      {"bucket", id.bucket},
      {"leader", is_led ? bucket.placement->leader : std::nullopt},
      {"replicas", bucket.placement->replicas},
      {"in_sync", bucket.placement->isr},
      {"log", is_led ? Range(offsets.start.at(id), offsets.end.at(id)) : std::nullopt},
      {"local", is_led ? Range(offsets.local_start.at(id), offsets.end.at(id)) : std::nullopt},
      {"remote", has_remote_log ? Range(archive.log_start, archive.log_end) : std::nullopt},
      {"lake_end", ledger == nullptr ? std::nullopt : Json(ledger->EndOf(id))},
      {"snapshot_end", archive.snapshots.empty() ? std::nullopt : Json(archive.snapshots.back().offset)},
  });
}

}  // namespace

Result<Json> ListTables(const Call& call) {
  const std::shared_ptr<const Catalog> catalog = call.node.catalog();
  Json databases = Json::Array();
  for (const auto& [name, database] : catalog->databases()) {
    Json tables = Json::Array();
    for (const auto& [table_name, id] : database->tables) {
      if (const TableEntry* table = catalog->FindTable(id)) tables.Add(Summarize(*catalog, *table));
    }
    databases.Add(Json::Object({{"name", name}, {"comment", database->info.descriptor.comment}, {"tables", tables}}));
  }
  return Json::Object({{"databases", databases}});
}

Result<Json> DescribeTable(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const auto entry, FindTable(call));
  const TableDescriptor& descriptor = entry->info->descriptor;
  Json partitions = Json::Array();
  for (const PartitionEntry* partition : PartitionsOf(*entry)) {
    if (partition->id) partitions.Add(partition->name);
  }
  Json table = Summarize(*call.node.catalog(), *entry);
  table.Add("columns", DescribeColumns(descriptor.schema));
  table.Add("primary_key", descriptor.schema.primary_key);
  table.Add("partition_key", descriptor.partition_key);
  table.Add("bucket_key", descriptor.bucket_key);
  table.Add("partitions", partitions);
  table.Add("options", descriptor.properties);
  return table;
}

Result<Json> ListBuckets(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const auto entry, FindTable(call));
  const TableInfo& info = *entry->info;
  Partitions partitions = PartitionsOf(*entry);
  const bool is_whole = !call.request.query.contains("partition");
  if (!is_whole) {
    WEIR_ASSIGN_OR_RETURN(const PartitionEntry* const partition, entry->GetPartition(call.parameter("partition")));
    partitions = {partition};
  }
  const std::shared_ptr<const Catalog> catalog = call.node.catalog();
  std::vector<Bucket> buckets;
  std::vector<TableBucket> led;
  for (const PartitionEntry* partition : partitions) {
    for (int32_t number = 0; const BucketPlacement& placement : partition->buckets) {
      buckets.push_back({{info.id, partition->id, BucketId(number++)}, partition->name, &placement});
      if (LiveLeader(*catalog, placement)) led.push_back(buckets.back().id);
    }
  }

  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, call.node.Connect());
  WEIR_ASSIGN_OR_RETURN(const client::Table table, client::Table::Open(connection, call.table));
  std::optional<int64_t> rows;
  if (is_whole && led.size() == buckets.size() && call.node.Allows(Operation::kRead, Resource::Table(call.table))) {
    WEIR_ASSIGN_OR_RETURN(rows, client::Admin(connection).CountRows(call.table));
  }
  WEIR_ASSIGN_OR_RETURN(const LeaderOffsets offsets, AskLeaders(table, std::move(led)));
  const lake::Registry::Entry ledger = info.options.lake_enabled ? call.node.ledgers().Find(info.id) : nullptr;
  Json described = Json::Array();
  for (const Bucket& bucket : buckets)
    described.Add(DescribeBucket(bucket, offsets, *call.parts.archive_heads.Find(bucket.id), ledger.get()));
  return Json::Object({{"rows", rows}, {"buckets", described}});
}

}  // namespace weir::api
