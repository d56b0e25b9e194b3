// cli/import/bucket_reader.h: a source bucket's records, from its servers and from its remote storage.
// From the same place it always gives the same records, and stops at the same places. Not thread-safe.
#pragma once

#include <deque>
#include <map>

#include "weir/cli/import/place.h"
#include "weir/cli/import/snapshot_values.h"
#include "weir/record/log_batch_reader.h"
#include "weir/record/row_codec.h"

namespace weir::cli {

class BucketReader {
 public:
  // `snapshot` is the one that `start` is in, if any.
  BucketReader(client::RawBucket bucket, SourceFiles& files, Place start, std::optional<client::KvSnapshot> snapshot);

  const Place& place() const { return place_; }
  // Reads one row of the snapshot, or one batch of the log, which must have another.
  Status Advance(RowVisitor visit);

 private:
  Status ReadSnapshotRow(RowVisitor visit);
  Status VisitValue(std::string_view value, RowVisitor visit);
  Status ReadBatch(RowVisitor visit);
  Status FetchBatches();
  Result<std::vector<CheckedBatch>> ReadSegment();

  const client::RawBucket bucket_;
  SourceFiles& files_;
  Place place_;

  const std::optional<client::KvSnapshot> snapshot_;
  std::unique_ptr<SnapshotValues> values_;
  std::map<SchemaId, RowCodec> codecs_;
  Arena arena_;
  std::vector<Value> row_;

  std::deque<CheckedBatch> batches_;
  std::optional<client::TieredSegment> segment_;  // With the position of what is left of it.
};

}  // namespace weir::cli
