#include "weir/lake/paimon/scan.h"

#include <numeric>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/files/keys.h"
#include "weir/lake/paimon/data_files.h"

namespace weir::lake::paimon {
namespace {

using Runs = std::vector<std::vector<FilePointer>>;

// The keys and their bookkeeping, which only a merge reads, and then what was asked for. Paimon finds columns by name.
std::shared_ptr<arrow::Schema> MergeSchemaOf(const Layout& layout, const ScanRequest& request) {
  arrow::FieldVector fields = layout.file_schema->fields();
  fields.resize(layout.first_value_column());
  fields.insert(fields.end(), request.schema->fields().begin(), request.schema->fields().end());
  return arrow::schema(std::move(fields));
}

Result<OpenReader> ReaderOfPart(const Layout& layout, const DataFile& file, std::shared_ptr<arrow::Schema> schema,
                                ParquetPart part) {
  WEIR_ASSIGN_OR_RETURN(const Location location, layout.Locate(file.place, file.name));
  return [location, size_bytes = file.size_bytes, schema = std::move(schema),
          part = std::move(part)]() -> Result<std::unique_ptr<BatchReader>> {
    WEIR_ASSIGN_OR_RETURN(auto reader, ReadParquetPart(location, size_bytes, schema, part));
    return reader;
  };
}

Result<OpenReader> ReaderOfMerge(const Layout& layout, const ScanRequest& request, const Runs& runs) {
  const auto schema = MergeSchemaOf(layout, request);
  std::vector<std::vector<OpenReader>> files(runs.size());
  for (size_t run = 0; run < runs.size(); ++run) {
    for (const FilePointer& file : runs[run]) {
      WEIR_ASSIGN_OR_RETURN(files[run].emplace_back(), ReaderOfPart(layout, *file, schema, {}));
    }
  }
  std::vector<int32_t> keys(layout.sequence_column());
  std::iota(keys.begin(), keys.end(), 0);
  const auto finish = [kind_column = layout.kind_column(),
                       wanted = request.schema](const Batch& rows) -> Result<Batch> {
    WEIR_ASSIGN_OR_RETURN(const Batch live, WithoutRetractions(rows, kind_column));
    const arrow::ArrayVector& columns = live->columns();
    return arrow::RecordBatch::Make(wanted, live->num_rows(),
                                    arrow::ArrayVector(columns.begin() + kind_column + 1, columns.end()));
  };
  return [files = std::move(files), keys, finish]() -> Result<std::unique_ptr<BatchReader>> {
    std::vector<std::unique_ptr<BatchReader>> readers(files.size());
    std::ranges::transform(files, readers.begin(), Chain);
    return Transform(MergeByKey(std::move(readers), keys, std::ssize(keys)), finish);
  };
}

Result<std::vector<OpenReader>> ReadersOf(const Layout& layout, const ScanRequest& request,
                                          const Contents::Bucket& bucket) {
  std::vector<FilePointer> files(bucket.files.begin(), bucket.files.end());
  std::vector<OpenReader> readers;
  if (layout.has_primary_key()) {
    const Runs runs = SortedRunsOf(layout, bucket);
    if (runs.size() > 1 || std::ranges::any_of(files, [](const auto& file) { return file->retraction_count != 0; })) {
      WEIR_ASSIGN_OR_RETURN(readers.emplace_back(), ReaderOfMerge(layout, request, runs));
      return readers;
    }
  }
  std::ranges::sort(files, {}, &DataFile::first_sequence);
  for (const FilePointer& file : files) {
    if (request.columns.empty()) {
      readers.push_back(CountOf(file->row_count));
      continue;
    }
    for (ParquetPart& part : request.PartsOf(file->size_bytes)) {
      WEIR_ASSIGN_OR_RETURN(readers.emplace_back(), ReaderOfPart(layout, *file, request.schema, std::move(part)));
    }
  }
  return readers;
}

}  // namespace

Result<std::vector<Split>> PlanScan(const Layout& layout, const ScanRequest& request, SnapshotId snapshot) {
  WEIR_ASSIGN_OR_RETURN(const Snapshot found, SnapshotFolder(layout.root, layout.owner).Require(snapshot.value));
  WEIR_ASSIGN_OR_RETURN(const Contents contents, Contents::Require(layout, found));
  std::vector<Split> splits;
  for (const auto& [place, bucket] : contents.buckets()) {
    WEIR_ASSIGN_OR_RETURN(const std::string partition, layout.NameOf(*request.table, place.partition));
    if (!request.wants_partition(partition)) continue;
    WEIR_ASSIGN_OR_RETURN(std::vector<OpenReader> readers, ReadersOf(layout, request, bucket));
    for (OpenReader& open : readers) splits.push_back({partition, BucketId(place.bucket), std::move(open)});
  }
  return splits;
}

}  // namespace weir::lake::paimon
