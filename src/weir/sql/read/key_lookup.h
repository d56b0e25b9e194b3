// sql/read/key_lookup.h: finds the rows of a primary-key table by key, where a scan's conditions list the keys.
#pragma once

#include "weir/sql/read/table_source.h"

namespace weir::sql {

class KeyLookup {
 public:
  // Nothing unless they give every column of the key, or of a prefix that the table can be searched by, and few
  // enough values. The partition key need not be given: each wanted partition is asked.
  static std::optional<KeyLookup> For(const TableSource& source, const Scan& scan);

  bool is_by_prefix() const { return is_by_prefix_; }
  int64_t key_count() const { return key_count_; }

  Result<std::unique_ptr<BatchReader>> Read(TableSource& source, const std::vector<int32_t>& columns) const;

 private:
  static std::optional<KeyLookup> By(const std::vector<int32_t>& key, const TableSource& source, const Scan& scan);
  Result<Batch> Keys(const TableSource& source) const;

  std::vector<std::string> partitions_;
  std::vector<Condition> lists_;
  int64_t key_count_ = 0;
  bool is_by_prefix_ = false;
};

// One row of the table's partition key.
Result<Batch> PartitionValuesOf(const TableInfo& table, const std::string& partition_name);

}  // namespace weir::sql
