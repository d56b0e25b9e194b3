// client/raw_bucket.h: one bucket, addressed as such and in the protocol's own batches, for tools that copy tables.
// Nothing here routes a row or numbers a batch. Every call blocks. Thread-safe, and cheap to copy.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/client/connection.h"
#include "weir/client/offsets.h"
#include "weir/record/log_batch.h"
#include "weir/schema/table_info.h"

namespace weir::client {

struct Bucket;
class TableView;

// A segment that Apache Fluss has moved to remote storage. It holds log batches end to end.
struct TieredSegment {
  std::string uri;
  uint64_t size_bytes = 0;
  uint64_t position = 0;  // Of a batch that is not past the offset asked for.
};

struct RawFetch {
  std::vector<CheckedBatch> batches;  // Their CRCs are not checked. The first may start before the offset asked for.
  std::optional<TieredSegment> segment;
};

// The files of a RocksDB.
struct KvSnapshot {
  struct File {
    std::string uri;
    std::string name;
  };

  int64_t id = 0;
  Offset end;  // The first change that it lacks.
  std::vector<File> files;
};

class RawBucket {
 public:
  // Of every partition, in order of its name and then of number.
  static Result<std::vector<RawBucket>> List(const Connection& connection, const TablePath& path);

  const TableInfo& table() const;
  // Lasts as long as this does.
  Result<const Schema*> FindSchema(SchemaId id) const;
  TableBucket id() const;
  const std::string& partition_name() const;
  int32_t bucket_count() const;  // Of its partition.

  Result<Offset> FindOffset(LogPosition position) const;
  // Does not wait for new records.
  Result<RawFetch> Fetch(Offset offset) const;
  Result<std::optional<KvSnapshot>> LatestSnapshot() const;

  Result<WriterId> NewWriterId() const;
  // A log batch, or a KV batch of whole rows that overwrite. It must have a writer and a sequence, since it is sent
  // again after a passing fault.
  Status Write(Buffer batch) const;

  // "bucket 0 of shop.orders, partition eu".
  friend std::string format_as(const RawBucket& bucket);

 private:
  RawBucket(std::shared_ptr<TableView> table, const Bucket& bucket);

  std::shared_ptr<TableView> table_;
  std::shared_ptr<const Bucket> bucket_;
};

// The whole batches that `bytes`, a part of a tiered segment, start with.
Result<std::vector<CheckedBatch>> SplitSegment(Buffer bytes);

}  // namespace weir::client
