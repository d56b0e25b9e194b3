// lake/files/parquet.h: Parquet files in a warehouse, written and read a batch at a time. Neither is thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/base/settings.h"
#include "weir/lake/files/columns.h"
#include "weir/lake/storage/location.h"
#include "weir/record/value.h"

namespace weir::lake {

// The lowest or the highest value of a column, in the unit of the file's Arrow type.
struct Bound {
  Int128 integer = 0;  // Booleans, integers, dates, times, timestamps, and decimals unscaled.
  double real = 0;
  std::string bytes;  // Strings and binaries, whole, by unsigned bytes.
};

struct ColumnSummary {
  int64_t null_count = 0;
  int64_t nan_count = 0;
  // Absent if the column is nested, or has only nulls and NaNs. NaNs are left out, and -0 is below 0.
  std::optional<Bound> lowest;
  std::optional<Bound> highest;

  // Takes in more of the column.
  void Add(const arrow::Array& column);
};

struct FileSummary {
  uint64_t size_bytes = 0;
  int64_t row_count = 0;
  std::vector<ColumnSummary> columns;  // One for each field of the schema.
};

struct ParquetOptions {
  std::string codec = "zstd";                 // As CheckCodec() takes it.
  size_t row_group_bytes = size_t{16} << 20;  // Encoded, and held in memory until it is full.
  bool int96_nanos = false;                   // Stores the timestamp[ns] columns, and only those, as INT96.
  bool fixed_decimals = false;                // Otherwise those of up to 9 digits are INT32, and of up to 18 INT64.
  bool summarises = true;                     // Otherwise FileSummary has no columns.
  Properties footer;
};

// Fails with kInvalidConfig, naming the codecs there are.
Status CheckCodec(std::string_view name);

// Lists have three levels and the child `element`. Times keep their unit, which cannot be seconds. Field ids come from
// WithFieldId(). No Arrow schema is stored.
class ParquetWriter {
 public:
  static Result<std::unique_ptr<ParquetWriter>> Create(const Location& file, std::shared_ptr<arrow::Schema> schema,
                                                       const ParquetOptions& options = {});
  virtual ~ParquetWriter() = default;

  // Rows of exactly the schema.
  virtual Status Write(const Batch& rows) = 0;
  virtual int64_t row_count() const = 0;
  // About what the file would take if it ended now.
  virtual uint64_t size_bytes() const = 0;
  // The file is then durable.
  virtual Result<FileSummary> Finish() = 0;
};

// For one thread at a time.
class BatchReader {
 public:
  virtual ~BatchReader() = default;
  // At least one row, or null at the end.
  virtual Result<Batch> Next() = 0;
};

// Every row of a file by any writer, in order and in small batches, conformed to `schema`. It reads only those columns,
// which are found by their field ids where both sides have them, and else by name. One that the file lacks is null.
// A file that is missing or damaged is kCorruptRecord, and a failure of its store stays what it is.
Result<std::unique_ptr<BatchReader>> ReadParquet(const Location& file, uint64_t size_bytes,
                                                 std::shared_ptr<arrow::Schema> schema);

}  // namespace weir::lake
