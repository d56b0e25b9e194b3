// coordinator/partitions.h: the rules for creating, finding and dropping partitions, by hand and by the calendar.
#pragma once

#include "weir/coordinator/catalog_edit.h"

namespace weir {

// Values by the name of their partition-key column.
using PartitionValues = Properties;

Status CreatePartition(CatalogEdit& edit, const TablePath& path, const PartitionValues& values);
Status DropPartition(CatalogEdit& edit, const TablePath& path, const PartitionValues& values);
// Drops the table's expired partitions and creates its coming ones, if it exists and has automatic partitions.
// While its lake is on it drops none: each is first sealed and then dropped, by whoever has seen that it is tiered.
Status MaintainPartitionsOf(CatalogEdit& edit, TableId id);
// With those that are sealed.
Result<std::vector<const PartitionEntry*>> ListExpiredPartitions(const TableEntry& table, WallTime now);
// These do nothing if it has gone.
Status SealPartition(CatalogEdit& edit, TableId table, std::optional<PartitionId> id);
Status DropSealedPartition(CatalogEdit& edit, TableId table, std::optional<PartitionId> id);

// Those that have all of `values`, which may name only some of the keys, in the order of their names.
Result<std::vector<const PartitionEntry*>> ListPartitions(const TableEntry& table, const PartitionValues& values);
// Fails with kTableNotPartitioned.
Status CheckIsPartitioned(const TableInfo& table);

// Places the buckets of a new partition or, with no name, of a new table that has no partitions.
Status AddBuckets(CatalogEdit& edit, const TableInfo& table, const std::optional<std::string>& partition_name);

}  // namespace weir
