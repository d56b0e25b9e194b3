// lake/files/keys.h: the rows of a primary-key table, put in order and merged by key.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "weir/lake/files/parquet.h"

namespace weir::lake {

// Each row's key as bytes, which are equal and ordered as the keys are: by column, with strings by unsigned bytes and
// floats as Java compares them. They depend on the Arrow types, and are never stored in a lake.
class Keys {
 public:
  // The columns are not nested, and have no nulls.
  static Result<Keys> Of(const arrow::RecordBatch& rows, std::span<const int32_t> columns);

  int64_t size() const { return std::ssize(ends_); }
  std::string_view operator[](int64_t row) const {
    const size_t begin = row == 0 ? 0 : ends_[row - 1];
    return std::string_view(bytes_).substr(begin, ends_[row] - begin);
  }

  // Every row's place, by key. Rows of one key keep their order.
  std::vector<int64_t> Order() const;
  // Of such an order, only the last row of each key.
  std::vector<int64_t> LastOfEach(std::span<const int64_t> order) const;

 private:
  std::string bytes_;
  std::vector<size_t> ends_;
};

// The reader's next changes, as one, up to about `size_bytes`. Nothing at its end, which it may ask
// the reader for more than once.
Result<std::optional<Changes>> Gather(ChangeReader& reader, size_t size_bytes);

// Merges runs of one schema, each in key order with one row a key, into one such run. Of a key's rows, the one with the
// highest value in the int64 column `sequence_column` stays, or with no such column the one from the last run. It holds
// a batch of each run. A run that is out of order is kCorruptRecord.
std::unique_ptr<BatchReader> MergeByKey(std::vector<std::unique_ptr<BatchReader>> runs,
                                        std::vector<int32_t> key_columns, std::optional<int32_t> sequence_column);

}  // namespace weir::lake
