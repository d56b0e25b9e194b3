// kv/verbatim_writer.h: BatchWriter's short cut for the commonest batch: whole rows that replace the stored ones, and
// can be stored just as they came. Its result is the same to the byte. Whatever it is unsure of, errors too, it leaves
// alone.
#pragma once

#include <optional>

#include "weir/kv/batch_writer.h"
#include "weir/record/row_transposer.h"

namespace weir {

// Not thread-safe.
class VerbatimWriter {
 public:
  // Null if no batch of the table could take this way.
  static std::unique_ptr<VerbatimWriter> Make(const StoredRows& rows, Compression compression);

  // Returns the changelog batch and sets `values`, or returns nothing and leaves them as they were.
  std::optional<Buffer> Write(const KeyedBatch& keyed, RowMerger& merger, WorkingSet& values);

 private:
  VerbatimWriter(const StoredRows& rows, Compression compression);

  bool ListChanges(const KeyedBatch& keyed, RowMerger& merger, const WorkingSet& values);
  void AddChange(ChangeType type, std::string_view row);
  bool HaveTheirKeys(const KvBatch& batch, const ArrowColumn& changed);

  const StoredRows& rows_;
  const Compression compression_;
  const std::string value_prefix_;
  RowTransposer transposer_;
  CellType key_type_;

  std::vector<std::optional<std::string_view>> written_;  // By slot, the last row. An empty one is a delete.
  std::vector<std::string_view> changed_rows_;
  Buffer change_types_;
  std::vector<Value> row_;
  Buffer scratch_;
};

}  // namespace weir
