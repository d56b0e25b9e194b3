// lake/testing/changes.h: changes for a format's tests, written by hand or made up, and batches printed as text.
//
//   ListedChanges changes(*table, {{kInsert, {Int(1), Text("a")}}, {kDelete, {Int(2), kNull}}});
//   Must(commit->Write({.bucket = BucketId(0)}, changes));
#pragma once

#include <string>
#include <vector>

#include "weir/lake/files/parquet.h"
#include "weir/record/testing/rows.h"

namespace weir::lake {

struct ListedChange {
  ChangeType type;
  OwnedRow row;
};

// It copies the rows' values. Offsets count up from `first_offset`, and a row's time is kFirstTime plus its offset.
// With a `first_offset` of -1 both are always -1, as for rows that were not read from the log.
class ListedChanges final : public ChangeReader {
 public:
  static constexpr int64_t kFirstTime = 1'700'000'000'000;

  ListedChanges(const TableInfo& table, const std::vector<ListedChange>& changes, int64_t first_offset = 0,
                int64_t batch_rows = 100);
  // As appends, or as inserts if the table has a primary key.
  static ListedChanges Adding(const TableInfo& table, const std::vector<OwnedRow>& rows, int64_t first_offset = 0,
                              int64_t batch_rows = 100);

  Result<std::optional<Changes>> Next() override;

 private:
  Changes all_;
  const int64_t batch_rows_;
  int64_t next_ = 0;
};

// With the types of ToArrowSchema().
Batch BatchOf(std::span<const Field> columns, std::span<const OwnedRow> rows);
// The RowText() of each row, of its first columns, which must conform to `columns`.
std::vector<std::string> BatchText(std::span<const Field> columns, const Batch& rows);
// Likewise, of all that is left to read.
Result<std::vector<std::string>> BatchText(std::span<const Field> columns, BatchReader& reader);
// Likewise, of those columns of a file, found by name.
Result<std::vector<std::string>> ParquetText(std::span<const Field> columns, const Location& file);

}  // namespace weir::lake
