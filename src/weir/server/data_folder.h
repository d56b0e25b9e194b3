// server/data_folder.h: the folder that holds everything a node stores. Its calls block.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weir/base/file.h"
#include "weir/coordinator/options.h"

namespace weir {

class DataFolder {
 public:
  // Creates it if need be, and keeps other servers out of it.
  static Result<DataFolder> Open(FileSystem& files, const std::string& path);

  std::string lake_scratch() const { return JoinPath(path_, "lake-scratch"); }
  std::string meta() const { return JoinPath(path_, "meta"); }
  std::string sql_scratch() const { return JoinPath(path_, "sql-scratch"); }
  std::string staging() const { return JoinPath(path_, "staging"); }
  std::string tables() const { return JoinPath(path_, "tables"); }

  const FolderState& state() const { return state_; }
  // Fails if it has been used by another node, whose buckets this one would take for leftovers.
  Status CheckBelongsTo(NodeId node) const;
  // Records whose it is, and whether a power cut from now on could lose what the node has acknowledged.
  Status Claim(ClusterId cluster, NodeId node, bool may_lose_writes);

  // Fails if there are files of a table that the catalogue has never heard of. Its id would be given out again, and the
  // new table would show the old rows.
  Status CheckAgainst(const Catalog& catalog) const;
  // Their tablets must be closed.
  Status RemoveDropped(const Catalog& catalog) const;
  // Those that have a folder here.
  Result<std::vector<TableBucket>> ListBuckets() const;

 private:
  DataFolder(FileSystem& files, std::string path, std::shared_ptr<File> lock)
      : files_(&files), path_(std::move(path)), lock_(std::move(lock)) {}

  Status LoadIdentity();

  FileSystem* files_;
  std::string path_;
  std::shared_ptr<File> lock_;
  FolderState state_;
  std::optional<NodeId> node_;
};

}  // namespace weir
