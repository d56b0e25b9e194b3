#include "weir/cli/import/table_copy.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "weir/cli/import/definitions.h"
#include "weir/cli/load/progress.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

using client::RawBucket;

// A bar on a terminal, and otherwise a line after the first batch and every few seconds. Thread-safe.
class Progress {
 public:
  Progress(const TablePath& path, int64_t total)
      : path_(path), total_(std::max<int64_t>(total, 1)), bar_(fmt::format("Importing {}", path), total_) {}

  void Add(int64_t read, int64_t written) {
    const std::scoped_lock lock(mutex_);
    read_ += read;
    written_ += written;
    bar_.CountRows(read);
    const MonotonicTime now = SystemClock().Monotonic();
    if (isatty(STDERR_FILENO) != 0 || now < next_line_) return;
    next_line_ = now + kLineInterval;
    fmt::print(stderr, "{}: {}%, {}\n", path_, std::min<int64_t>(100 * read_ / total_, 100), CountOf(written_, "row"));
  }
  int64_t written() const { return written_; }

 private:
  static constexpr std::chrono::seconds kLineInterval{5};

  const TablePath path_;
  const int64_t total_;
  std::mutex mutex_;
  ProgressBar bar_;
  int64_t read_ = 0;
  int64_t written_ = 0;
  MonotonicTime next_line_;
};

Error About(const RawBucket& bucket, const Error& error) {
  if (error.message().starts_with(format_as(bucket))) return error;
  const std::string& partition = bucket.partition_name();
  return error.In("bucket {}{}{}", bucket.id().bucket, partition.empty() ? "" : " of partition ", partition);
}

Result<std::vector<BucketCopy>> PlanAll(const BucketCopy::Context& context, std::span<const RawBucket> sources,
                                        std::span<const RawBucket> targets) {
  std::vector<BucketCopy> copies;
  for (const RawBucket& source : sources) {
    const auto partition = std::ranges::equal_range(targets, source.partition_name(), {}, &RawBucket::partition_name);
    if (std::ssize(partition) != source.bucket_count()) {
      return About(source, Error(ErrorCode::kInvalidTable, "there are {} here and {} in the source",
                                 CountOf(std::ssize(partition), "bucket"), source.bucket_count()));
    }
    Result<BucketCopy> copy = BucketCopy::Plan(context, source, partition[source.id().bucket.value]);
    if (!copy.ok()) return About(source, copy.error());
    copies.push_back(*std::move(copy));
  }
  return copies;
}

// After a failure no more are begun.
Status RunAll(std::span<BucketCopy> waiting, int32_t jobs, Progress& progress) {
  std::mutex mutex;
  Status outcome;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); outcome.ok() && !waiting.empty();) {
      BucketCopy& copy = waiting.front();
      waiting = waiting.subspan(1);
      lock.unlock();
      const Status copied = copy.Run(std::bind_front(&Progress::Add, &progress));
      lock.lock();
      if (outcome.ok() && !copied.ok()) outcome = About(copy.source(), copied.error());
    }
  };
  std::vector<std::jthread> workers(jobs);
  for (std::jthread& worker : workers) worker = std::jthread(work);
  workers.clear();
  return outcome;
}

}  // namespace

Result<int64_t> TableCopy::Run(const TablePath& path) const {
  const client::Admin theirs(source);
  const client::Admin ours(target);
  WEIR_ASSIGN_OR_RETURN(const auto sources, RawBucket::List(source, path));
  WEIR_ASSIGN_OR_RETURN(const auto table, theirs.DescribeTable(path));
  WEIR_RETURN_IF_ERROR(CopyTableDefinition(*table, ours, options));
  WEIR_RETURN_IF_ERROR(CopyPartitions(sources, ours));
  WEIR_ASSIGN_OR_RETURN(const auto targets, RawBucket::List(target, path));
  WEIR_ASSIGN_OR_RETURN(auto copies, PlanAll(context, sources, targets));

  int64_t total = 0;
  for (const BucketCopy& copy : copies) total += copy.offsets_left();
  if (std::ranges::any_of(copies, &BucketCopy::needs_snapshot)) {
    // Only an estimate, and one that Apache Fluss refuses for some tables.
    if (const Result<int64_t> rows = theirs.CountRows(path); rows.ok()) total += *rows;
  }
  Progress progress(path, total);
  // Buckets that raise an auto-increment counter at the same time would each add the whole difference.
  WEIR_RETURN_IF_ERROR(RunAll(copies, table->auto_increment_column ? 1 : jobs, progress));
  return progress.written();
}

}  // namespace weir::cli
