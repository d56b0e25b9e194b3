// lake/paimon/layout.h: the columns and the folders of a table's data files, under one version of its schema.
#pragma once

#include <arrow/type_fwd.h>

#include "weir/lake/paimon/manifest.h"
#include "weir/lake/paimon/options.h"
#include "weir/lake/paimon/schema.h"

namespace weir::lake::paimon {

// The types in it are the stored ones: every TIME and any coarser timestamp in milliseconds, and BINARY as BYTES.
struct Layout {
  Location root;
  Owner owner;
  LakeSchema schema;
  Options options;
  BinaryRowCodec partitions;
  BinaryRowCodec keys;               // The primary key without the partition key. No fields in a log table.
  std::vector<int32_t> key_columns;  // Where those are in `values`.
  std::vector<Field> values;         // The schema's fields.
  // With a primary key: the keys, the sequence number, the kind of change, and the values. Otherwise only the values.
  std::shared_ptr<arrow::Schema> file_schema;

  // The schema must fit some table.
  static Result<std::shared_ptr<const Layout>> Make(const Location& root, const Owner& owner, LakeSchema schema);

  bool has_primary_key() const { return !key_columns.empty(); }
  bool has_bucket_key() const;
  int32_t sequence_column() const { return std::ssize(key_columns); }
  int32_t kind_column() const { return sequence_column() + 1; }
  int32_t first_value_column() const { return has_primary_key() ? kind_column() + 1 : 0; }

  // Between a partition's name and its binary row.
  Result<std::string> PartitionOf(const TableInfo& table, std::string_view name) const;
  Result<std::string> NameOf(const TableInfo& table, std::string_view partition) const;
  // From the root, as Paimon's Java library spells it.
  Result<std::string> PathOf(const Place& place, std::string_view file_name) const;
  Result<Location> Locate(const Place& place, std::string_view file_name) const;
};

// Which of a log table's records a file holds, in the order of their offsets.
struct LogRange {
  int32_t bucket = 0;
  int64_t first_offset = 0;
  int64_t last_offset = 0;

  auto operator<=>(const LogRange&) const = default;

  // Nothing if its statistics do not say, or if it may hold several buckets or be out of order.
  static std::optional<LogRange> Of(const Layout& layout, const DataFile& file);
};

// Whether a log table's file was written before another of its place, as far as can be told without their offsets.
bool IsWrittenBefore(const DataFile& left, const DataFile& right);

}  // namespace weir::lake::paimon
