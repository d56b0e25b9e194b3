// OpenHistory(), of table.h.
//
// A snapshot's own files may be cleaned while it is read. But a log's bucket only grows, whatever files it is in, and
// each row has the instant that wrote it. So this reads the newest files, up to the first row that is too new; and if
// one of them goes, it lists them again and counts its way back to where it was.
#include <ranges>

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/parquet.h"
#include "weir/lake/hudi/file_groups.h"
#include "weir/lake/hudi/table.h"
#include "weir/record/arrow_bridge.h"

namespace weir::lake::hudi {
namespace {

class History final : public HistoryReader {
 public:
  History(Location folder, Layout layout, SnapshotId snapshot)
      : folder_(std::move(folder)),
        layout_(std::move(layout)),
        snapshot_(snapshot),
        rows_schema_(ToArrowSchema(layout_.table->schema().columns)) {
    arrow::FieldVector fields = rows_schema_->fields();
    fields.push_back(arrow::field(std::string(kOffsetColumn), arrow::int64()));
    fields.push_back(arrow::field(std::string(kTimestampColumn), arrow::timestamp(arrow::TimeUnit::MILLI, "UTC")));
    fields.push_back(layout_.file_schema->field(kCommitTime));
    read_schema_ = arrow::schema(std::move(fields));
  }

  Status Open() {
    WEIR_RETURN_IF_ERROR(List());
    for (const BucketPath& place : groups_.live() | std::views::keys | std::views::reverse) buckets_.push_back(place);
    return {};
  }

  Result<std::optional<Rows>> Next() override {
    while (!buckets_.empty()) {
      const Result<Batch> read = NextOfBucket();
      if (!read.ok()) {
        WEIR_RETURN_IF_ERROR(StartAgain(read.error()));
        continue;
      }
      const int64_t count = *read ? CountInSnapshot(**read) : 0;
      const BucketPath place = buckets_.back();
      if (!*read || count < (*read)->num_rows()) {
        buckets_.pop_back();
        at_ = {};
      }
      if (count > 0)
        return Rows{Layout::PartitionName(place.partition), place.bucket, ChangesOf(*(*read)->Slice(0, count))};
    }
    return std::nullopt;
  }

 private:
  // In the last of buckets_.
  struct Position {
    size_t file = 0;
    std::unique_ptr<BatchReader> reader;
    int64_t file_rows = 0;                        // Read by that.
    int64_t passed_rows = 0;                      // Of the bucket, in the files as they are now listed.
    int64_t returned_rows = 0;                    // Of the bucket.
    std::map<std::string, int64_t> rows_by_file;  // Of those that were read to their end.
  };

  Status List() {
    WEIR_ASSIGN_OR_RETURN(const Actions before, Actions::List(folder_));
    if (before.all.empty() || before.all.back().instant < snapshot_) {
      return Error(ErrorCode::kCorruptRecord, "{} has no instant {}", folder_.uri(), snapshot_);
    }
    WEIR_ASSIGN_OR_RETURN(groups_, FileGroups::List(folder_, before.all));
    newest_ = before.all.back();
    // A group that was cleaned during the listing would be left out, with nothing to show it.
    WEIR_ASSIGN_OR_RETURN(const Actions after, Actions::List(folder_));
    const auto newer = std::ranges::upper_bound(after.all, before.all.back().instant, {}, &Action::instant);
    if (after.all.end() - newer <= layout_.options.retained_commits) return {};
    return Error(ErrorCode::kStorage, "{} changes faster than it can be listed: raise its retained commits",
                 folder_.uri());
  }

  // Gives the failure back, unless its file has been replaced.
  Status StartAgain(const Error& failure) {
    const std::string name = groups_.LiveIn(buckets_.back())[at_.file].Name();
    const Action newest = newest_;
    WEIR_RETURN_IF_ERROR(List());
    const std::span<const BaseFile> files = groups_.LiveIn(buckets_.back());
    if (newest_ == newest || std::ranges::find(files, name, &BaseFile::Name) != files.end()) return failure;
    at_ = {.returned_rows = at_.returned_rows, .rows_by_file = std::move(at_.rows_by_file)};
    return {};
  }

  // Rows that have not been returned, or null at the bucket's end.
  Result<Batch> NextOfBucket() {
    const std::span<const BaseFile> files = groups_.LiveIn(buckets_.back());
    while (at_.file < files.size()) {
      const BaseFile& file = files[at_.file];
      if (const auto known = at_.rows_by_file.find(file.Name()); known != at_.rows_by_file.end()) {
        at_.passed_rows += known->second;
        ++at_.file;
        continue;
      }
      if (!at_.reader) {
        WEIR_ASSIGN_OR_RETURN(at_.reader, ReadParquet(folder_ / file.Path(), file.size_bytes, read_schema_));
      }
      WEIR_ASSIGN_OR_RETURN(const Batch rows, at_.reader->Next());
      if (!rows) {
        at_.rows_by_file.emplace(file.Name(), std::exchange(at_.file_rows, 0));
        at_.reader.reset();
        ++at_.file;
        continue;
      }
      at_.file_rows += rows->num_rows();
      at_.passed_rows += rows->num_rows();
      if (const int64_t fresh = at_.passed_rows - at_.returned_rows; fresh > 0) {
        at_.returned_rows = at_.passed_rows;
        return rows->Slice(rows->num_rows() - fresh);
      }
    }
    return Batch();
  }

  int64_t CountInSnapshot(const arrow::RecordBatch& rows) const {
    const arrow::StringArray instants(rows.column_data().back());
    const std::string last = std::to_string(snapshot_.value);
    const auto all = std::views::iota(int64_t{0}, rows.num_rows());
    return std::ranges::partition_point(all, [&](int64_t row) { return instants.GetView(row) <= last; }) - all.begin();
  }

  Changes ChangesOf(const arrow::RecordBatch& rows) const {
    const arrow::ArrayVector& columns = rows.columns();
    const int count = rows_schema_->num_fields();
    return {arrow::RecordBatch::Make(rows_schema_, rows.num_rows(),
                                     arrow::ArrayVector(columns.begin(), columns.begin() + count)),
            std::vector(rows.num_rows(), ChangeType::kAppend), columns[count], columns[count + 1]};
  }

  const Location folder_;
  const Layout layout_;
  const SnapshotId snapshot_;
  const std::shared_ptr<arrow::Schema> rows_schema_;
  std::shared_ptr<arrow::Schema> read_schema_;  // Those columns, the offset, the time and the instant.
  FileGroups groups_;
  Action newest_;                    // That groups_ is as of.
  std::vector<BucketPath> buckets_;  // Still to be read, from the back.
  Position at_;
};

}  // namespace

Result<std::unique_ptr<HistoryReader>> OpenHistory(const Location& folder, Layout layout, SnapshotId snapshot) {
  auto history = std::make_unique<History>(folder, std::move(layout), snapshot);
  WEIR_RETURN_IF_ERROR(history->Open());
  return history;
}

}  // namespace weir::lake::hudi
