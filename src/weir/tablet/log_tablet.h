// tablet/log_tablet.h: a bucket of a log table, which stores its clients' batches as they come.
#pragma once

#include <deque>

#include "weir/tablet/tablet.h"

namespace weir {

class LogTablet final : public Tablet {
 public:
  explicit LogTablet(Parts parts) : Tablet(std::move(parts)) {}

  // Returns the offset of the first record. If any batch of `records` is unfit, none is stored.
  Task<Result<Offset>> Append(const SharedBytes& records, Acks acks);

  Task<Result<Payload>> ScanLimit(int32_t limit) override;
  Task<Result<WallTime>> Expire() override;

 private:
  struct Request {
    void NoteStored(OffsetRange offsets);

    std::span<const CheckedBatch> unstored;
    std::optional<Offset> first;
    Offset end;
  };

  Task<Status> AppendNext();
  std::vector<CheckedBatch> GatherDueBatches() const;
  bool IsDueAfter(std::span<const CheckedBatch> earlier, const LogBatchHeader& batch) const;

  // In the order of their turns. The batches that queue behind one write go to the disk together in the next.
  std::deque<Request*> requests_;
};

}  // namespace weir
