// sql/read/table_source.h: one table as one statement sees it, and the ways to read its buckets. Thread-safe.
#pragma once

#include <map>
#include <set>
#include <stop_token>

#include "weir/client/table.h"
#include "weir/lake/scan.h"
#include "weir/sql/node.h"
#include "weir/sql/read/relation.h"

namespace weir {
struct TableEntry;
}

namespace weir::sql {

struct BucketCut {
  TableBucket id;
  std::string partition_name;
  Offset start;
  Offset end;
  Offset lake_end;  // The log before this is in the cut's snapshot. It may lie beyond `end`.
};

// Where every scan of the table in a statement stops.
struct Cut {
  std::vector<BucketCut> buckets;
  std::optional<lake::SnapshotId> snapshot;
};

struct LogRange {
  BucketCut bucket;  // From its start to its end.
  std::vector<int32_t> columns;
  std::vector<Condition> conditions;
  bool may_expire = false;  // Then what does is left out. Otherwise the read fails: see IsOutdated().
};

// Nothing at the end.
using NextRecords = std::function<Result<std::optional<client::LogRecords>>()>;

class TableSource {
 public:
  // These outlive it, and it outlives its readers.
  TableSource(Node& node, const TableEntry& entry, std::stop_token stop);

  const TableInfo& info() const { return *info_; }
  // Those that exist and are wanted. A table with no partitions has one, with an empty name.
  std::vector<std::string> PartitionsOf(const Scan& scan) const;
  bool HasPartition(const std::string& name) const;
  std::vector<Field> FieldsAt(std::span<const int32_t> columns) const;

  Result<const client::Table*> Open() { return table_.Get(); }
  Result<const Cut*> cut() { return cut_.Get(); }
  Result<int64_t> CountRows();

  Result<NextRecords> ReadLog(LogRange range);
  // What a primary-key bucket holds now.
  Result<std::unique_ptr<BatchReader>> ReadRows(const BucketCut& bucket, const std::vector<int32_t>& columns);
  // Of the cut's snapshot, if it has one. The scan's columns are among lake::LakeColumnsOf().
  Result<std::vector<lake::Split>> PlanLake(const Scan& scan);

 private:
  Result<client::Table> OpenTable();
  Result<Cut> MakeCut();
  client::ScanOptions OptionsFor(const BucketCut& bucket, const std::vector<int32_t>& columns) const;
  Error BlameExpiry(const Error& failure, lake::SnapshotId snapshot) const;

  Node& node_;
  const TableEntry& entry_;
  const std::shared_ptr<const TableInfo> info_;
  const std::stop_token stop_;
  lake::Shared<client::Table> table_{[this] { return OpenTable(); }};
  lake::Shared<Cut> cut_{[this] { return MakeCut(); }};
};

// The columns at those places, which may be none.
Batch Select(const Batch& rows, std::span<const int32_t> places);
Batch FirstColumns(const Batch& rows, size_t count);

}  // namespace weir::sql
