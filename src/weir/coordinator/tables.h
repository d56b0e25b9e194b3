// coordinator/tables.h: the rules for creating, altering and dropping tables.
#pragma once

#include "weir/coordinator/catalog_edit.h"
#include "weir/coordinator/property_update.h"

namespace weir {

// Every version stays in memory.
inline constexpr int32_t kMaxSchemaVersions = 1000;

struct NewColumn {
  Field column;
  std::optional<AggregateSpec> aggregate;
};

struct TableChanges {
  std::vector<PropertyUpdate> properties;  // Keys that start with `table.` are options, and the rest are custom.
  std::vector<NewColumn> added_columns;
  std::optional<int32_t> bucket_count;  // For partitions that are created from now on.
};

// The table as the next two rules would leave it. They write nothing.
Result<std::shared_ptr<const TableInfo>> DraftNewTable(const CatalogEdit& edit, const TablePath& path,
                                                       const TableDescriptor& descriptor);
Result<std::shared_ptr<const TableInfo>> DraftAlteredTable(const CatalogEdit& edit, const TablePath& path,
                                                           const TableChanges& changes);

// A table with automatic partitions gets its first ones in a second step.
Status CreateTable(CatalogEdit& edit, const TablePath& path, const TableDescriptor& descriptor);
// A new replication factor holds for new partitions at once, and for the other buckets from the next rebalance.
Status AlterTable(CatalogEdit& edit, const TablePath& path, const TableChanges& changes);
Status DropTable(CatalogEdit& edit, const TablePath& path);

}  // namespace weir
