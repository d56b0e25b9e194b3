// client/internal/table_view.h: one table as it was when a client opened it, and the questions asked about it since:
// its partitions, its other schemas and its offsets. Every call blocks. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "weir/client/admin.h"
#include "weir/client/internal/bucket.h"
#include "weir/client/scanner.h"
#include "weir/rpc/api_key.h"

namespace weir::pb {
class TablePath;
}

namespace weir::client {

class TableView {
 public:
  static Result<std::shared_ptr<TableView>> Open(std::shared_ptr<Cluster> cluster, const TablePath& path);
  TableView(std::shared_ptr<Cluster> cluster, std::shared_ptr<const TableInfo> info);

  Cluster& cluster() const { return *cluster_; }
  const TableInfo& info() const { return *info_; }
  const std::shared_ptr<const TableInfo>& shared_info() const { return info_; }

  // The positions of the named columns, or of all if there are no names.
  Result<std::vector<int32_t>> FindColumns(std::span<const std::string> names) const;
  std::vector<Field> ColumnsAt(std::span<const int32_t> positions) const;
  // Lasts as long as this does.
  Result<const Schema*> FindSchema(SchemaId id);

  // What exists now, in order of name: all of it, or what of `names` there is.
  Result<std::vector<SharedGroup>> ListGroups(std::span<const std::string> names = {}) const;
  // The same, but a name that does not exist is an error.
  Result<std::vector<Bucket>> ListBuckets(std::span<const std::string> names = {}) const;
  // Those that a scan is of.
  Result<std::vector<Bucket>> ChooseBuckets(const ScanOptions& options) const;
  // By partition name, which is empty if the table has no partitions. Remembers what it finds.
  Result<SharedGroup> FindGroup(const std::string& name, bool create);
  void ForgetGroups();

  Result<BucketOffsets> ListOffsets(std::span<const Bucket> buckets, LogPosition position) const;
  Result<int64_t> CountRows() const;

 private:
  SharedGroup MakeGroup(std::optional<PartitionId> partition, std::string name, int32_t bucket_count) const;
  Result<SharedGroup> AskForPartition(const std::string& name) const;
  Result<SharedGroup> CreatePartition(const std::string& name) const;

  const std::shared_ptr<Cluster> cluster_;
  const std::shared_ptr<const TableInfo> info_;

  std::mutex mutex_;
  std::map<SchemaId, Schema> other_schemas_;
  std::map<std::string, SharedGroup> groups_;
};

std::vector<Bucket> BucketsOf(std::span<const SharedGroup> groups);

void SetPath(const TablePath& path, pb::TablePath& message);
// `key` is kCreatePartition or kDropPartition.
Status ChangePartition(Cluster& cluster, ApiKey key, const TablePath& path, const PartitionSpec& spec,
                       bool ignore_if_done);

}  // namespace weir::client
