// kv/batch_writer.h: turns a client's KV batch and the stored values of its keys into a changelog batch and new values.
// It has no I/O, so a failure leaves nothing to undo.
#pragma once

#include <memory>

#include "weir/kv/kv_changes.h"
#include "weir/kv/merge/row_merger.h"
#include "weir/kv/stored_rows.h"
#include "weir/record/kv_batch.h"
#include "weir/record/log_batch_builder.h"

namespace weir {

class VerbatimWriter;

// A batch with its keys numbered.
struct KeyedBatch {
  explicit KeyedBatch(KvBatch parsed);

  KvBatch batch;
  KeySlots slots;
  std::vector<size_t> slot_of_record;
};

struct WrittenBatch {
  CheckedBatch changelog;
  KvChanges changes;
};

// One serves all the buckets of a table on a loop, so that its warm buffers are not multiplied. Not thread-safe.
class BatchWriter {
 public:
  explicit BatchWriter(const StoredRows& rows);
  ~BatchWriter();

  // `stored` has the value of each of the batch's slots. Each insert takes the next of `auto_increment`; rows that
  // bring their own numbers move it past them.
  Result<WrittenBatch> Write(const KeyedBatch& keyed, KvValues stored, RowMerger& merger, int64_t commit_time_ms,
                             int64_t& auto_increment);

 private:
  struct Pass {
    const RowCodec& codec;  // Of the client's rows.
    RowMerger& merger;
    WorkingSet& values;
    int64_t commit_time_ms;
    int64_t& auto_increment;
  };

  Result<Buffer> WriteRecords(const Pass& pass, const KeyedBatch& keyed);
  Status WriteRecord(const Pass& pass, const KvRecord& record, size_t slot);
  Status FinishRow(const Pass& pass, std::string_view key, bool inserting);
  void LogWrite(const Pass& pass, Row before);

  const StoredRows& rows_;
  const std::unique_ptr<LogBatchBuilder> changelog_;
  const std::unique_ptr<VerbatimWriter> verbatim_;  // May be null.
  std::vector<Value> stored_row_;
  std::vector<Value> row_;
  Arena row_arena_;
  Buffer scratch_;
};

}  // namespace weir
