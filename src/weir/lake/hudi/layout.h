// lake/hudi/layout.h: what a table's definition makes of it in Hudi: its columns, its options and its configuration.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "weir/base/bytes.h"
#include "weir/lake/ownership.h"

namespace weir::lake::hudi {

// Under a table's folder. The first is written once, and makes the table exist. The second is for Flink's catalogue.
inline constexpr std::string_view kConfigFile = ".hoodie/hoodie.properties";
inline constexpr std::string_view kOptionsFile = ".hoodie/.aux/table_option.properties";

inline constexpr std::string_view kRecordKeyProperty = "hoodie.table.recordkey.fields";
inline constexpr std::string_view kSchemaIdOption = "weir.schema-id";

// The columns that Hudi puts before a table's own.
enum MetaColumn { kCommitTime, kSequenceNumber, kRecordKey, kPartitionPath, kFileName, kMetaColumnCount };

// The custom properties `hudi.*` that the writer follows.
struct Options {
  bool cleans = true;
  int64_t retained_commits = 10;
  int64_t timeline_commits = 20;
  int64_t small_file_bytes = kMiB;
  int64_t file_bytes = 120 * kMiB;
  std::string codec = "zstd";
};

struct Layout {
  std::shared_ptr<const TableInfo> table;
  Options options;
  std::vector<Field> columns;                  // The table's, and then the system columns.
  std::vector<int32_t> record_key;             // Among those.
  std::string avro_schema;                     // Of those.
  std::shared_ptr<arrow::Schema> file_schema;  // The meta columns, and then those.
  std::string file_avro_schema;

  // Refuses what Hudi cannot hold. `record_key` is that of a table that exists, which no option changes.
  static Result<Layout> Of(std::shared_ptr<const TableInfo> table, std::string_view record_key = {});

  // What kConfigFile and kOptionsFile hold.
  Properties Config(const Owner& owner) const;
  Properties FlinkOptions() const;
  // Whether another writer's kConfigFile describes such a table.
  bool Matches(const Properties& config) const;

  std::string RecordKeyNames() const;
  // Such as "region=eu/day=2024-03-09", and back. Both are empty if the table has no partitions.
  std::string PartitionPath(std::string_view partition_name) const;
  static std::string PartitionName(std::string_view partition_path);
};

}  // namespace weir::lake::hudi
