// lake/paimon/contents.h: a snapshot's manifests and the data files that they leave live, in memory.
#pragma once

#include <map>
#include <set>

#include "weir/lake/paimon/layout.h"
#include "weir/lake/paimon/names.h"
#include "weir/lake/paimon/snapshot.h"

namespace weir::lake::paimon {

class Contents {
 public:
  struct Bucket {
    std::set<FilePointer, ByIdentity> files;
    int64_t next_sequence = 0;
  };

  // Nothing if one of its manifests or lists is gone.
  static Result<std::optional<Contents>> Load(const Layout& layout, const Snapshot& snapshot);
  // The same, but that is a failure.
  static Result<Contents> Require(const Layout& layout, const Snapshot& snapshot);

  const std::map<Place, Bucket>& buckets() const { return buckets_; }
  // An empty one if it has no files.
  const Bucket& BucketAt(const Place& place) const;
  int64_t row_count() const { return row_count_; }
  // In the order in which they apply.
  std::vector<ManifestSummary> manifests() const;

  // Writes manifests of the entries, if there are any, and applies them.
  Result<std::vector<ManifestSummary>> Append(const Layout& layout, Names& names, std::span<const Entry> entries);
  // Rewrites the newest manifests as fewer, if there are too many. Entries keep their order.
  Status MergeManifests(const Layout& layout, Names& names);

 private:
  struct Manifest {
    ManifestSummary summary;
    std::vector<Entry> entries;
  };

  void Apply(const Entry& entry);
  Status Write(const Layout& layout, Names& names, std::span<const Entry> entries);
  std::optional<size_t> FirstToMerge(const Options& options) const;

  std::vector<Manifest> manifests_;
  std::map<Place, Bucket> buckets_;
  size_t file_count_ = 0;
  int64_t row_count_ = 0;
};

}  // namespace weir::lake::paimon
