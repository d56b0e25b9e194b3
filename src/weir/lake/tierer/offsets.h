// lake/tierer/offsets.h: how far a lake snapshot reaches in each bucket's log, and the files that say so.
#pragma once

#include <map>
#include <string>

#include "weir/base/ids.h"
#include "weir/lake/storage/location.h"

namespace weir::lake {

// The first record of each bucket that the snapshot lacks. One that has never been tiered is absent.
using LakeOffsets = std::map<TableBucket, Offset>;

// In the JSON of Fluss's offsets files.
std::string EncodeOffsets(TableId table, const LakeOffsets& offsets);
Result<LakeOffsets> DecodeOffsets(TableId table, std::string_view text);

// A lake commit names one of these files, so its offsets can be found though it was never registered. A file is named
// for the generation of the ledger that it follows on from: once that has passed, it is either registered or garbage.
// Calls block, and are thread-safe.
class OffsetFiles {
 public:
  explicit OffsetFiles(Location root) : root_(std::move(root)) {}

  // Returns its path.
  Result<std::string> Write(TableId table, int64_t generation, const LakeOffsets& offsets) const;
  // Only the last part of a path counts, so no other file can be named, and the storage can move.
  Result<LakeOffsets> Read(TableId table, std::string_view path) const;
  Status Remove(TableId table, std::string_view path) const;
  // Those of earlier generations, but for `kept`.
  Status RemoveBefore(TableId table, int64_t generation, std::string_view kept) const;
  Status RemoveTable(TableId table) const;

  // Fails with kInvalidArgument on a path that Write() cannot have given for this table.
  static Result<int64_t> GenerationOf(TableId table, std::string_view path);

 private:
  Location FolderOf(TableId table) const { return root_ / std::to_string(table.value); }

  Location root_;
};

}  // namespace weir::lake
