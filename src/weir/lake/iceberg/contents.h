// lake/iceberg/contents.h: the files of a table's current snapshot, held in memory. Their statistics are not.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "weir/lake/iceberg/manifests.h"

namespace weir::lake::iceberg {

class RowIndex;

// The files that have one tuple.
struct Bucket {
  struct Listed {
    File file;
    std::shared_ptr<const Manifest> manifest;
  };

  std::vector<const File*> FilesOf(Content content) const;

  std::map<std::string, Listed, std::less<>> files;  // By path.
  std::shared_ptr<RowIndex> index;                   // Of exactly these files, or null.
  bool is_compact = false;                           // Nothing was due when it was last looked at.
};

// What one snapshot does to a bucket.
struct BucketEdit {
  std::vector<Entry> added;
  std::vector<const File*> removed;
  std::shared_ptr<RowIndex> index;  // As of afterwards.
};

using Edits = std::map<Tuple, BucketEdit>;

class Contents {
 public:
  // Of an empty table.
  Contents() = default;
  static Result<Contents> Read(Storage& storage, const Layout& layout, const std::string& manifest_list);

  std::map<Tuple, Bucket>& buckets() { return buckets_; }
  bool has_equality_deletes() const { return totals_[static_cast<size_t>(Content::kEqualityDeletes)].files > 0; }

  struct Written {
    std::string manifest_list;
    Json summary;  // The counts.
  };
  // Becomes the contents of the draft's snapshot, and writes its manifests. It rewrites only those that lose a file,
  // and small ones that are due to be merged. Call it within ReadingJson(); it is of no use after a failure.
  Result<Written> Apply(const Draft& draft, Edits edits);

 private:
  struct Count {
    int64_t files = 0;
    int64_t rows = 0;
    int64_t size_bytes = 0;
  };
  using Counts = std::array<Count, 3>;  // By Content.
  using Manifests = std::vector<std::shared_ptr<const Manifest>>;

  static void Add(const File& file, int sign, Counts& counts);
  static void Summarize(const Counts& counts, std::span<const std::string_view> keys, bool with_zeros, Json& summary);

  Status Rewrite(const Draft& draft, std::vector<Entry> added, const Manifests& old, Manifests& written);
  Status Flush(const Draft& draft, std::vector<Entry>& entries, Manifests& written);

  Manifests manifests_;  // Newest first.
  std::map<Tuple, Bucket> buckets_;
  Counts totals_;
};

}  // namespace weir::lake::iceberg
