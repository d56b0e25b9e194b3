#include "weir/cli/import/bucket_reader.h"

#include <algorithm>
#include <thread>

#include "weir/record/kv_batch.h"

namespace weir::cli {
namespace {

constexpr size_t kSegmentChunkBytes = 8 * kMiB;
// A new leader may serve less than the old one did, until its followers have answered.
constexpr Milliseconds kFetchPause{100};
constexpr int kMaxEmptyFetches = 600;

// A batch's length follows its first offset, and counts the bytes after itself.
uint64_t StoredSize(std::string_view batch) {
  return sizeof(int64_t) + sizeof(uint32_t) + Load<uint32_t>(batch.data() + sizeof(int64_t));
}

}  // namespace

BucketReader::BucketReader(client::RawBucket bucket, SourceFiles& files, Place start,
                           std::optional<client::KvSnapshot> snapshot)
    : bucket_(std::move(bucket)),
      files_(files),
      place_(start),
      snapshot_(std::move(snapshot)),
      row_(bucket_.table().schema().columns.size()) {}

Status BucketReader::Advance(RowVisitor visit) {
  return place_.in_snapshot() ? ReadSnapshotRow(visit) : ReadBatch(visit);
}

// ---- The snapshot

Status BucketReader::ReadSnapshotRow(RowVisitor visit) {
  WEIR_CHECK(snapshot_ && snapshot_->id == place_.snapshot);
  int64_t skip = 0;
  if (!values_) {
    WEIR_ASSIGN_OR_RETURN(values_, SnapshotValues::Open(*snapshot_, files_));
    skip = place_.snapshot_rows;
  }
  std::optional<std::string_view> value;
  do {
    WEIR_ASSIGN_OR_RETURN(value, values_->Next());
  } while (value && skip-- > 0);
  if (!value) {
    values_.reset();
    place_ = {.offset = place_.offset};
    return {};
  }
  ++place_.snapshot_rows;
  return VisitValue(*value, visit);
}

Status BucketReader::VisitValue(std::string_view value, RowVisitor visit) {
  const TableOptions& options = bucket_.table().options;
  if (options.kv_value_layout_version == 2) value.remove_prefix(std::min(value.size(), sizeof(int64_t)));  // Its time.
  WEIR_ASSIGN_OR_RETURN(const KvValue stored, KvValue::Parse(value));
  if (!codecs_.contains(stored.schema_id)) {
    WEIR_ASSIGN_OR_RETURN(const Schema* schema, bucket_.FindSchema(stored.schema_id));
    codecs_.try_emplace(stored.schema_id, options.kv_format, schema->columns);
    row_.resize(std::max(row_.size(), schema->columns.size()));
  }
  arena_.Reset();
  WEIR_RETURN_IF_ERROR(codecs_.at(stored.schema_id).Decode(stored.row, arena_, row_));
  return visit(ChangeType::kInsert, row_);
}

// ---- The log

Status BucketReader::ReadBatch(RowVisitor visit) {
  for (int empty_fetches = 0; batches_.empty();) {
    const bool in_segment = segment_.has_value();
    WEIR_RETURN_IF_ERROR(FetchBatches());
    if (!batches_.empty() || segment_) continue;
    if (++empty_fetches > kMaxEmptyFetches) {
      return Error(ErrorCode::kLogOffsetOutOfRange, "the source does not serve offset {}", place_.offset);
    }
    if (!in_segment) std::this_thread::sleep_for(kFetchPause);
  }
  const CheckedBatch batch = std::move(batches_.front());
  batches_.pop_front();
  if (batch.header.base_offset > place_.offset) {
    return Error(ErrorCode::kLogOffsetOutOfRange, "the source has lost the offsets from {} to {}", place_.offset,
                 batch.header.base_offset - 1);
  }
  WEIR_RETURN_IF_ERROR(CheckBatchCrc(batch.bytes.view));
  int64_t skip = place_.offset - batch.header.base_offset;
  place_.offset = batch.header.next_offset();
  if (batch.header.count == 0) return {};
  WEIR_ASSIGN_OR_RETURN(const Schema* schema, bucket_.FindSchema(batch.header.schema_id));
  return ReadLogBatch(batch.bytes.view, bucket_.table().options.log_format, schema->columns,
                      std::max(row_.size(), schema->columns.size()),
                      [&](ChangeType type, Row row) { return skip-- > 0 ? Status() : visit(type, row); });
}

Status BucketReader::FetchBatches() {
  client::RawFetch fetched;
  if (segment_) {
    WEIR_ASSIGN_OR_RETURN(fetched.batches, ReadSegment());
  } else {
    WEIR_ASSIGN_OR_RETURN(fetched, bucket_.Fetch(place_.offset));
    segment_ = fetched.segment;
  }
  for (CheckedBatch& batch : fetched.batches) {
    if (batch.header.next_offset() > place_.offset) batches_.push_back(std::move(batch));
  }
  return {};
}

// A chunk of whole batches, or one batch if that is larger.
Result<std::vector<CheckedBatch>> BucketReader::ReadSegment() {
  client::TieredSegment& segment = *segment_;
  const uint64_t left = segment.size_bytes - segment.position;
  const auto read = [&](uint64_t size_bytes) {
    return files_.Read(segment.uri, segment.size_bytes, segment.position, std::min(size_bytes, left));
  };
  WEIR_ASSIGN_OR_RETURN(Buffer bytes, read(kSegmentChunkBytes));
  if (bytes.size() < LogBatchHeader::kBytes || StoredSize(bytes.view()) > left) {
    return Error(ErrorCode::kCorruptRecord, "{} is damaged at byte {}", segment.uri, segment.position);
  }
  if (const uint64_t first = StoredSize(bytes.view()); first > bytes.size()) {
    WEIR_ASSIGN_OR_RETURN(bytes, read(first));
  }
  std::string_view rest = bytes.view();
  while (rest.size() >= LogBatchHeader::kBytes && StoredSize(rest) <= rest.size()) rest.remove_prefix(StoredSize(rest));
  segment.position += bytes.size() - rest.size();
  if (segment.position == segment.size_bytes) segment_.reset();
  return client::SplitSegment(std::move(bytes));
}

}  // namespace weir::cli
