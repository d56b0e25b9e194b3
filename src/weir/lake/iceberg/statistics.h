// lake/iceberg/statistics.h: the counts and bounds by which readers skip files.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "weir/lake/files/avro.h"
#include "weir/lake/files/parquet.h"
#include "weir/lake/iceberg/options.h"

namespace weir::lake::iceberg {

// The members of a manifest's `data_file` that describe its top-level columns. Each span has an item for each column.
Json StatisticsOf(const FileSummary& file, const arrow::Schema& columns, std::span<const int32_t> field_ids,
                  std::span<const Metrics> metrics);

// Values of at most `length` characters, or bytes if they are not text, that are no higher and no lower than `value`.
// Nothing if there is none.
std::optional<std::string> LowerBoundOf(std::string_view value, size_t length, bool is_text);
std::optional<std::string> UpperBoundOf(std::string_view value, size_t length, bool is_text);

// A number in Iceberg's form for a single value.
template <typename Number>
std::string BoundBytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace weir::lake::iceberg
