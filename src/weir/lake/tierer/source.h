// lake/tierer/source.h: a table's buckets, as the tierer reads them. Calls block. For one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "weir/lake/changes.h"
#include "weir/schema/table_info.h"

namespace weir::client {
class Connection;
}

namespace weir::lake {

struct BucketEnd {
  TableBucket id;
  BucketPlace place;
  Offset end;  // Of what is committed.
};

class BucketReader : public ChangeReader {
 public:
  // Where the log goes on from all that it has given. For rows, only once it has given them all.
  virtual Offset position() const = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  // Every bucket of every partition that exists, in order of id.
  virtual Result<std::vector<BucketEnd>> ListEnds() = 0;
  // The first batch that is still there and was committed at or after `time`, or else the end.
  virtual Result<Offset> FindByTime(const BucketEnd& bucket, WallTime time) = 0;
  // Each piece ends where a batch does, so the reader can be left after any of them.
  virtual Result<std::unique_ptr<BucketReader>> ReadLog(const BucketEnd& bucket, Offset from) = 0;
  // All the rows of a primary-key bucket, at one moment.
  virtual Result<std::unique_ptr<BucketReader>> ReadRows(const BucketEnd& bucket) = 0;
};

// Reads as a client does, so any node can tier any table, and from remote storage too. Fails if the cluster does not
// show this very table and schema.
Result<std::unique_ptr<Source>> OpenClientSource(const client::Connection& connection, const TableInfo& table);

}  // namespace weir::lake
