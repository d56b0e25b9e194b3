// cli/import/definitions.h: makes the target's databases, tables and partitions match the source's.
// What exists already is kept, if rows can be copied into it. Nothing is dropped.
#pragma once

#include <span>

#include "weir/client/admin.h"
#include "weir/client/raw_bucket.h"

namespace weir::cli {

Status CopyDatabase(const client::Admin& source, const client::Admin& target, const std::string& name);
// `options` take the place of the source's, in a table that is created.
Status CopyTableDefinition(const TableInfo& source, const client::Admin& target, const Properties& options);
// `buckets` are all of the source table's.
Status CopyPartitions(std::span<const client::RawBucket> buckets, const client::Admin& target);

}  // namespace weir::cli
