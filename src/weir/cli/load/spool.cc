#include "weir/cli/load/spool.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include "weir/base/bytes.h"
#include "weir/cli/load/arrow_result.h"

namespace weir::cli {
namespace {

constexpr int64_t kMostOnDiskBytes = 4 * kGiB;
constexpr int64_t kMostInMemoryBytes = 64 * kMiB;

// The server may need the same disk for the same rows.
int64_t RoomIn(int descriptor) {
  struct statfs system{};
  if (fstatfs(descriptor, &system) != 0) return 0;
  const auto free_bytes = static_cast<int64_t>(system.f_bavail * system.f_bsize);
  return std::min(free_bytes / 4, system.f_type == TMPFS_MAGIC ? kMostInMemoryBytes : kMostOnDiskBytes);
}

}  // namespace

void Spool::Add(const arrow::RecordBatch& batch, Run& run) {
  if (!run.schema) run = {batch.schema(), size_bytes_};
  is_full_ = is_full_ || !Append(batch);
  run.is_whole = !is_full_;
  run.end = size_bytes_;
}

bool Spool::Append(const arrow::RecordBatch& batch) {
  if (!file_) {
    const Result<TemporaryFile> made = TemporaryFile::Make();
    if (!made.ok()) return false;
    file_ = *made;
    limit_bytes_ = RoomIn(file_->writer->file_descriptor());
  }
  if (size_bytes_ >= limit_bytes_) return false;
  if (!arrow::ipc::SerializeRecordBatch(batch, arrow::ipc::IpcWriteOptions::Defaults(), file_->writer.get()).ok())
    return false;
  const arrow::Result<int64_t> end = file_->writer->Tell();
  size_bytes_ = end.ValueOr(size_bytes_);
  return end.ok();
}

Status Spool::Replay(const Run& run, absl::FunctionRef<Status(const arrow::RecordBatch&)> take) const {
  if (run.start == run.end) return {};
  WEIR_ASSIGN_OR_RETURN(const auto file, file_->OpenReader());
  const int64_t size_bytes = run.end - run.start;
  WEIR_ASSIGN_OR_RETURN(const auto bytes,
                        FromArrow(arrow::io::RandomAccessFile::GetStream(file, run.start, size_bytes)));
  while (bytes->Tell().ValueOr(0) < size_bytes) {
    WEIR_ASSIGN_OR_RETURN(const auto batch,
                          FromArrow(arrow::ipc::ReadRecordBatch(run.schema, nullptr,
                                                                arrow::ipc::IpcReadOptions::Defaults(), bytes.get())));
    WEIR_RETURN_IF_ERROR(take(*batch));
  }
  return {};
}

}  // namespace weir::cli
