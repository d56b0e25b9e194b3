#include "weir/cli/import/definitions.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "weir/schema/names.h"
#include "weir/schema/option_keys.h"

namespace weir::cli {
namespace {

Status Unless(ErrorCode code, const Status& status) {
  return status.ok() || status.error().code() == code ? Status() : status;
}

TableDescriptor DescriptorFor(const TableInfo& source, const Properties& options) {
  TableDescriptor table = source.descriptor;
  // These describe the source cluster: its size, and its warehouse, which it lists among a table's options.
  table.properties.erase(std::string(option::kReplicationFactor));
  if (source.options.lake_format) {
    const std::string warehouse = fmt::format("table.datalake.{}.", *source.options.lake_format);
    std::erase_if(table.properties, [&](const auto& entry) { return entry.first.starts_with(warehouse); });
  }
  // A table from before this option has version 1, and a new one would get 2.
  if (source.has_primary_key()) {
    table.properties.emplace(option::kKvFormatVersion, std::to_string(source.options.kv_format_version));
  }
  for (const auto& [key, value] : options) table.properties[key] = value;
  return table;
}

bool IsSameColumn(const Field& one, const Field& other) {
  return one.name == other.name && format_as(one.type) == format_as(other.type);
}

// The first way in which they differ that stops a bucket's rows from being copied as they are.
std::optional<std::string_view> FindDifference(const TableInfo& source, const TableInfo& target) {
  const auto& [theirs, ours] = std::tie(source.schema().columns, target.schema().columns);
  if (std::ranges::mismatch(theirs, ours, IsSameColumn).in2 != ours.end()) return "other columns";
  if (source.primary_key != target.primary_key) return "another primary key";
  if (source.partition_key != target.partition_key) return "another partition key";
  if (source.bucket_key != target.bucket_key) return "another bucket key";
  if (source.auto_increment_column != target.auto_increment_column) return "another auto-increment column";
  if (!source.bucket_key.empty() && source.options.lake_format != target.options.lake_format) {
    return "another table.datalake.format, which hashes keys to other buckets; the server's datalake.format is "
           "given to a table that has none";
  }
  return std::nullopt;
}

client::PartitionSpec SpecOf(const client::RawBucket& bucket) {
  const std::vector<std::string>& keys = bucket.table().descriptor.partition_key;
  const std::vector<std::string_view> values = SplitPartitionName(bucket.partition_name());
  client::PartitionSpec spec;
  for (size_t i = 0; i < std::min(keys.size(), values.size()); ++i) spec.emplace(keys[i], values[i]);
  return spec;
}

}  // namespace

Status CopyDatabase(const client::Admin& source, const client::Admin& target, const std::string& name) {
  WEIR_ASSIGN_OR_RETURN(const DatabaseDescriptor database, source.DescribeDatabase(name));
  return Unless(ErrorCode::kDatabaseAlreadyExist, target.CreateDatabase(name, database));
}

Status CopyTableDefinition(const TableInfo& source, const client::Admin& target, const Properties& options) {
  Result<std::shared_ptr<const TableInfo>> table = target.DescribeTable(source.path);
  if (!table.ok() && table.error().code() == ErrorCode::kTableNotExist) {
    WEIR_RETURN_IF_ERROR(
        Unless(ErrorCode::kTableAlreadyExist, target.CreateTable(source.path, DescriptorFor(source, options))));
    table = target.DescribeTable(source.path);
  }
  WEIR_RETURN_IF_ERROR(table);
  if (const auto difference = FindDifference(source, **table)) {
    return Error(ErrorCode::kInvalidTable, "the table of that name here has {}", *difference);
  }
  const Schema& schema = source.schema();
  for (const Field& column : std::span(schema.columns).subspan((*table)->schema().columns.size())) {
    const auto aggregate = schema.aggregates.find(column.name);
    WEIR_RETURN_IF_ERROR(target.AddColumn(
        source.path, column, aggregate == schema.aggregates.end() ? std::nullopt : std::optional(aggregate->second)));
  }
  return {};
}

Status CopyPartitions(std::span<const client::RawBucket> buckets, const client::Admin& target) {
  if (buckets.empty() || !buckets.front().table().is_partitioned()) return {};
  const TableInfo& source = buckets.front().table();
  WEIR_ASSIGN_OR_RETURN(const auto table, target.DescribeTable(source.path));
  WEIR_ASSIGN_OR_RETURN(const auto partitions, target.ListPartitions(source.path));
  std::set<std::string> present;
  for (const client::PartitionInfo& partition : partitions) present.insert(partition.name);

  // A partition takes the bucket count that its table has at the time.
  auto use_count = [&, current = *table->descriptor.bucket_count](int32_t count) mutable {
    return std::exchange(current, count) == count ? Status() : target.SetBucketCount(source.path, count);
  };
  for (const client::RawBucket& bucket : buckets) {
    if (!present.insert(bucket.partition_name()).second) continue;
    WEIR_RETURN_IF_ERROR(use_count(bucket.bucket_count()));
    const Status created =
        Unless(ErrorCode::kPartitionAlreadyExist, target.CreatePartition(source.path, SpecOf(bucket)));
    if (!created.ok()) return created.error().In("partition {}", bucket.partition_name());
  }
  return use_count(*source.descriptor.bucket_count);
}

}  // namespace weir::cli
