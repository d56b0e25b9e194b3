#include "weir/sql/read/system_tables.h"

#include "weir/client/admin.h"
#include "weir/coordinator/catalog.h"
#include "weir/sql/read/table_source.h"

namespace weir::sql {
namespace {

std::optional<std::string_view> UnlessEmpty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

std::vector<Value> ValuesOf(const Nodes& nodes) {
  std::vector<Value> values;
  for (const NodeId node : nodes) values.push_back(Value::Integer(node.value));
  return values;
}

Status FillNodes(Node& node, const Catalog& /*catalog*/, Rows& rows) {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node.Connect());
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::MemberInfo> members, client::Admin(connection).ListMembers());
  for (const client::MemberInfo& member : members) {
    rows.Add({member.id, fmt::to_string(member.address), member.rack, member.alive, member.is_coordinator,
              member.replicas, member.leaders});
  }
  return {};
}

Status FillTables(Node& /*node*/, const Catalog& catalog, Rows& rows) {
  for (const auto& [id, entry] : catalog.tables()) {
    const TableInfo& table = *entry->info;
    const TableOptions& options = table.options;
    rows.Add({table.path.database, table.path.table, id, table.has_primary_key() ? "primary key" : "log",
              table.is_partitioned() ? Cell(entry->partitions.size()) : std::nullopt, table.descriptor.bucket_count,
              options.replication_factor, options.lake_enabled ? Cell(format_as(*options.lake_format)) : std::nullopt,
              table.created, table.descriptor.comment});
  }
  return {};
}

// It asks no leader, so it answers when one is missing.
Status FillBuckets(Node& /*node*/, const Catalog& catalog, Rows& rows) {
  catalog.VisitBuckets([&](const TableInfo& table, const TableBucket& id, const BucketPlacement& bucket) {
    const PartitionEntry* partition = catalog.FindTable(table.id)->FindPartition(id.partition);
    rows.Add({table.path.database, table.path.table, UnlessEmpty(partition->name), id.bucket, bucket.leader,
              bucket.leader_epoch, ValuesOf(bucket.replicas), ValuesOf(bucket.isr)});
  });
  return {};
}

// Nothing if the table has just been dropped.
Result<std::optional<Cut>> CutOf(Node& node, const TableEntry& table) {
  TableSource source(node, table, {});
  const Result<const Cut*> cut = source.cut();
  if (cut.ok()) return **cut;
  if (node.catalog()->FindTable(table.info->id) == nullptr) return std::nullopt;
  return cut.error().In("{}", table.info->path);
}

Status FillOffsets(Node& node, const Catalog& catalog, Rows& rows) {
  for (const auto& [id, entry] : catalog.tables()) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Cut> cut, CutOf(node, *entry));
    if (!cut) continue;
    const TableInfo& table = *entry->info;
    for (const BucketCut& bucket : cut->buckets) {
      rows.Add({table.path.database, table.path.table, UnlessEmpty(bucket.partition_name), bucket.id.bucket,
                bucket.start, bucket.end, table.options.lake_enabled ? Cell(bucket.lake_end) : std::nullopt});
    }
  }
  return {};
}

Status FillTiering(Node& node, const Catalog& catalog, Rows& rows) {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node.Connect());
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::LakeInfo> lakes, client::Admin(connection).DescribeLake());
  for (const client::LakeInfo& lake : lakes) {
    const TableEntry* table = catalog.FindTable({lake.database, lake.table});
    if (table == nullptr) continue;
    WEIR_ASSIGN_OR_RETURN(const std::optional<Cut> cut, CutOf(node, *table));
    if (!cut) continue;
    int64_t lag = 0;
    for (const BucketCut& bucket : cut->buckets)
      lag += std::max<int64_t>(bucket.end - std::max(bucket.lake_end, bucket.start), 0);
    rows.Add({lake.database, lake.table, lake.format, UnlessEmpty(lake.tierer), lake.snapshot,
              lake.snapshot ? Cell(FromEpochMillis(lake.tiered_ms)) : std::nullopt, lag, UnlessEmpty(lake.failure)});
  }
  return {};
}

constexpr SystemTable kTables[] = {
    {"buckets",
     "database_name STRING, table_name STRING, partition_name STRING, bucket INT, leader INT, leader_epoch INT, "
     "replicas ARRAY<INT>, in_sync ARRAY<INT>",
     FillBuckets},
    {"nodes",
     "id INT, address STRING, rack STRING, alive BOOLEAN, coordinator BOOLEAN, replicas BIGINT, leaders BIGINT",
     FillNodes},
    {"offsets",
     "database_name STRING, table_name STRING, partition_name STRING, bucket INT, start_offset BIGINT, "
     "end_offset BIGINT, lake_offset BIGINT",
     FillOffsets},
    {"tables",
     "database_name STRING, table_name STRING, id BIGINT, kind STRING, partitions INT, buckets INT, replicas INT, "
     "lake STRING, created TIMESTAMP_LTZ(3), comment STRING",
     FillTables},
    {"tiering",
     "database_name STRING, table_name STRING, format STRING, tierer STRING, snapshot BIGINT, "
     "tiered_at TIMESTAMP_LTZ(3), lag_records BIGINT, failure STRING",
     FillTiering},
};

}  // namespace

std::span<const SystemTable> SystemTables() { return kTables; }

}  // namespace weir::sql
