#include "weir/kv/batch_writer.h"

#include "weir/kv/read_allowance.h"
#include "weir/kv/verbatim_writer.h"

namespace weir {

namespace {

constexpr int64_t kHighestCopiedNumber = INT64_MAX / 2;  // Leaves the counter room to go on.

// Compression is the largest cost of a write, and on buffers as small as a batch's columns ZSTD's default level gains
// next to nothing over its first. A table that names a level gets that one.
Compression CompressionOfChangelog(const TableInfo& table) {
  Compression compression = table.options.compression;
  if (!table.descriptor.properties.contains("table.log.arrow.compression.zstd.level")) compression.zstd_level = 1;
  return compression;
}

std::unique_ptr<LogBatchBuilder> MakeChangelogBuilder(TableInfo table) {
  table.options.compression = CompressionOfChangelog(table);
  return LogBatchBuilder::Make(table);
}

}  // namespace

KeyedBatch::KeyedBatch(KvBatch parsed) : batch(std::move(parsed)), slots(batch.records.size()) {
  slot_of_record.reserve(batch.records.size());
  for (const KvRecord& record : batch.records) slot_of_record.push_back(slots.Add(record.key));
}

BatchWriter::BatchWriter(const StoredRows& rows)
    : rows_(rows),
      changelog_(MakeChangelogBuilder(rows.table())),
      verbatim_(VerbatimWriter::Make(rows, CompressionOfChangelog(rows.table()))),
      stored_row_(rows.width()),
      row_(rows.width()) {}

BatchWriter::~BatchWriter() = default;

Result<WrittenBatch> BatchWriter::Write(const KeyedBatch& keyed, KvValues stored, RowMerger& merger,
                                        int64_t commit_time_ms, int64_t& auto_increment) {
  WEIR_ASSIGN_OR_RETURN(const RowCodec* codec, rows_.CodecOf(keyed.batch.schema_id));
  WorkingSet values(keyed.slots.keys(), std::move(stored));
  std::optional<Buffer> bytes = verbatim_ ? verbatim_->Write(keyed, merger, values) : std::nullopt;
  if (!bytes) {
    WEIR_ASSIGN_OR_RETURN(bytes, WriteRecords({*codec, merger, values, commit_time_ms, auto_increment}, keyed));
  }
  WEIR_ASSIGN_OR_RETURN(const LogBatchHeader header, LogBatchHeader::Parse(bytes->view()));
  return WrittenBatch{{header, SharedBytes::Of(*std::move(bytes))}, std::move(values).Finish()};
}

Result<Buffer> BatchWriter::WriteRecords(const Pass& pass, const KeyedBatch& keyed) {
  const KvBatch& batch = keyed.batch;
  for (size_t i = 0; i < batch.records.size(); ++i) {
    Status status = WriteRecord(pass, batch.records[i], keyed.slot_of_record[i]);
    if (status.ok()) status = ReadAllowance::Check(changelog_->size_bytes());
    if (status.ok()) continue;
    changelog_->Clear();
    // The batch matched its CRC, so sending it again would be no use.
    const Error error = status.error().In("record {} of a batch for {}", i, rows_.table().path);
    return IsRetriable(error.code()) ? error.WithCode(ErrorCode::kInvalidArgument) : error;
  }
  return changelog_->Finish(batch.writer, batch.sequence);
}

Status BatchWriter::WriteRecord(const Pass& pass, const KvRecord& record, size_t slot) {
  row_arena_.Reset();
  Row before;
  if (const std::string_view stored = pass.values.Get(slot); !stored.empty()) {
    WEIR_RETURN_IF_ERROR(rows_.Decode(stored, row_arena_, stored_row_));
    before = stored_row_;
  }
  const bool is_delete = record.row.empty();
  if (!is_delete) WEIR_RETURN_IF_ERROR(pass.codec.Decode(record.row, row_arena_, row_));
  WEIR_ASSIGN_OR_RETURN(const MergeOutcome outcome,
                        is_delete ? pass.merger.Delete(before, row_) : pass.merger.Upsert(before, row_, row_arena_));

  if (outcome == MergeOutcome::kDeleted && !before.empty()) {
    changelog_->Add(ChangeType::kDelete, before);
    pass.values.Set(slot, {});
  } else if (outcome == MergeOutcome::kWritten) {
    WEIR_RETURN_IF_ERROR(FinishRow(pass, record.key, /*inserting=*/before.empty()));
    LogWrite(pass, before);
    scratch_.Clear();
    rows_.Encode(row_, rows_.table().schema_id, pass.commit_time_ms, scratch_);
    pass.values.Set(slot, scratch_.view());
  }
  return {};
}

// Makes the row, and checks that its key is, just what a replay of the changelog will find.
Status BatchWriter::FinishRow(const Pass& pass, std::string_view key, bool inserting) {
  const TableInfo& table = rows_.table();
  if (table.auto_increment_column && pass.merger.replaces_rows()) {
    const Value number = row_[*table.auto_increment_column];
    if (number.is_null() || number.integer() > kHighestCopiedNumber) {
      return Error(ErrorCode::kInvalidArgument, "a whole row must have an auto-increment value, of at most {}",
                   kHighestCopiedNumber);
    }
    pass.auto_increment = std::max(pass.auto_increment, number.integer() + 1);
  } else if (inserting && table.auto_increment_column) {
    const Field& column = table.schema().columns[*table.auto_increment_column];
    if (column.type.kind == TypeKind::kInt && pass.auto_increment > INT32_MAX) {
      return Error(ErrorCode::kInvalidArgument, "the auto-increment column {} has run out of INT values", column.name);
    }
    row_[*table.auto_increment_column] = Value::Integer(pass.auto_increment++);
  }
  WEIR_RETURN_IF_ERROR(rows_.latest_codec().Conform(row_, row_arena_));
  scratch_.Clear();
  WEIR_RETURN_IF_ERROR(rows_.key_codec().Encode(row_, scratch_));
  if (scratch_.view() == key) return {};
  return Error(ErrorCode::kInvalidArgument,
               "its key is not that of its row, or has a time that is finer than its column's precision");
}

void BatchWriter::LogWrite(const Pass& pass, Row before) {
  const bool full_image = rows_.table().options.changelog_image == ChangelogImage::kFull;
  if (before.empty() && (full_image || !pass.merger.replaces_rows())) return changelog_->Add(ChangeType::kInsert, row_);
  if (full_image) changelog_->Add(ChangeType::kUpdateBefore, before);
  changelog_->Add(ChangeType::kUpdateAfter, row_);
}

}  // namespace weir
