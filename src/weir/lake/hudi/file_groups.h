// lake/hudi/file_groups.h: a table's base files, and the metadata by which a commit changes them.
//
// A file group is the versions of one file, of which readers take the newest. A primary-key bucket is one group. A
// log's bucket is many, which hold its rows in the order of their ids.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "weir/lake/hudi/timeline.h"

namespace weir::lake::hudi {

struct BucketPath {
  std::string partition;  // Its folder under the table's.
  BucketId bucket;

  auto operator<=>(const BucketPath&) const = default;
};

struct BaseFile {
  BucketPath place;
  std::string group;
  Instant instant;
  uint64_t size_bytes = 0;

  // The id of the group that is the bucket's `index`th new one in a commit. It begins with the bucket, as those of
  // Hudi's bucket index do.
  static std::string NewGroup(BucketId bucket, int64_t version, int64_t index);
  // Nothing for a file that Weir did not name.
  static std::optional<BaseFile> Parse(const ObjectInfo& file);
  std::string Name() const;
  // From the table's folder.
  std::string Path() const;
};

// What one commit does.
struct Edit {
  struct Written {
    BaseFile file;
    int64_t row_count = 0;
    std::optional<Instant> previous;  // The group's version before.
  };

  std::string operation;  // As Hudi calls it.
  std::vector<Written> written;
  std::vector<BaseFile> ended;  // Groups whose rows are now in others.

  // As the content of its entry on the timeline.
  Result<std::string> Encode(const Properties& extra) const;
};

class FileGroups {
 public:
  // As of the last of the actions.
  static Result<FileGroups> List(const Location& table, std::span<const Action> actions);

  // The newest version of each group, in order.
  const std::map<BucketPath, std::vector<BaseFile>>& live() const { return live_; }
  std::span<const BaseFile> LiveIn(const BucketPath& place) const;
  bool HasPartition(const std::string& partition) const;

  void Apply(const Edit& edit, Instant instant);
  // Removes the files that no commit from `horizon` on has.
  Status Clean(const Location& table, Instant horizon);

 private:
  void Add(BaseFile file);
  void End(const BucketPath& place, const std::string& group, Instant instant);

  std::map<BucketPath, std::vector<BaseFile>> live_;
  std::multimap<Instant, std::string> obsolete_;  // Paths, by the first commit that lacks them.
};

}  // namespace weir::lake::hudi
