// lake/iceberg/layout.h: what one version of a lake table's definition means for its files. Immutable.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weir/lake/files/avro.h"
#include "weir/lake/files/columns.h"
#include "weir/lake/iceberg/options.h"
#include "weir/schema/table_info.h"

namespace weir::lake::iceberg {

// An array of a file's partition values and then its bucket, as Avro holds them.
using Tuple = Json;

struct Layout {
  struct PartitionField {
    int32_t id = 0;
    std::string name;
    std::string type;  // As Iceberg spells it.
  };

  // Call it within ReadingJson(), with a document that has passed CheckFits().
  static Result<Layout> Of(const Json& document, std::shared_ptr<const TableInfo> table);

  Result<Tuple> TupleOf(const BucketPlace& place) const;
  // With `columns`.
  Result<Batch> ToFileRows(const Changes& changes, BucketId bucket) const;
  // Those of `columns` at some positions.
  std::shared_ptr<arrow::Schema> Project(std::span<const int32_t> positions) const;

  std::shared_ptr<const TableInfo> table;
  Options options;

  // The lake table's, which may have columns that `table` lacks.
  std::shared_ptr<arrow::Schema> columns;
  std::vector<int32_t> field_ids;
  // For each column of `table` and then each system column, its position in `columns`, or -1.
  std::vector<int32_t> places;
  // Positions in `columns`.
  std::vector<int32_t> key_columns;  // The primary key without the partition key.
  int32_t bucket_column = 0;
  int32_t offset_column = 0;
  int32_t timestamp_column = 0;

  int32_t schema_id = 0;
  int32_t spec_id = 0;
  std::vector<PartitionField> partition;
  Properties manifest_header;  // All but `content`.
};

}  // namespace weir::lake::iceberg
