// cli/import/bucket_copy.h: copies a bucket of the source into the target's bucket of the same number, so that rows
// keep their order and stay where their writer's hash put them.
//
// One batch is on its way at a time, and the ledger has it first. So a run finds every step stored but perhaps the
// last, which it sends again.
#pragma once

#include <functional>

#include "weir/cli/import/ledger.h"
#include "weir/cli/import/source_files.h"
#include "weir/client/raw_bucket.h"

namespace weir::cli {

class BucketReader;
class TargetBatch;

class BucketCopy {
 public:
  struct Context {
    const Ledger& ledger;
    SourceFiles& files;
    size_t batch_bytes = 0;
  };
  // Told of the records that were read, and of those that were written, after each batch.
  using Report = std::function<void(int64_t read, int64_t written)>;

  // Finds what is left to copy, up to the source's present end. It writes nothing.
  static Result<BucketCopy> Plan(const Context& context, client::RawBucket source, client::RawBucket target);

  const client::RawBucket& source() const { return source_; }
  int64_t offsets_left() const { return end_ - start_.offset; }
  bool needs_snapshot() const { return start_.in_snapshot(); }

  Status Run(const Report& report);

 private:
  BucketCopy(const Context& context, client::RawBucket source, client::RawBucket target)
      : context_(context), source_(std::move(source)), target_(std::move(target)) {}

  Status Begin(Offset earliest);
  Status Resume(const Step& last);
  Status ChooseSnapshot();
  Status Resend(const Step& step, BucketReader& reader, TargetBatch& batch, const Report& report);
  Status Send(const Step& step, TargetBatch& batch);
  Status CheckStored(const Step& step) const;

  const Context& context_;
  client::RawBucket source_;
  client::RawBucket target_;
  Place start_;
  Offset end_;
  std::optional<client::KvSnapshot> snapshot_;
  std::optional<Step> in_doubt_;
  int64_t next_step_ = 0;
  Offset target_end_;
};

}  // namespace weir::cli
