#include "weir/kv/verbatim_writer.h"

namespace weir {
namespace {

std::string PrefixOf(SchemaId schema) {
  Buffer prefix;
  prefix.AppendFixed(static_cast<int16_t>(schema.value));
  return std::string(prefix.view());
}

}  // namespace

std::unique_ptr<VerbatimWriter> VerbatimWriter::Make(const StoredRows& rows, Compression compression) {
  const TableInfo& table = rows.table();
  const TableOptions& options = table.options;
  const bool stores_times = options.kv_value_layout_version == 2;
  const bool is_plain = options.log_format == LogFormat::kArrow && options.kv_format == RowFormat::kCompacted;
  if (!is_plain || stores_times || table.auto_increment_column) return nullptr;
  std::unique_ptr<VerbatimWriter> writer(new VerbatimWriter(rows, compression));
  return std::ranges::any_of(writer->transposer_.type().children, &CellType::is_nested) ? nullptr : std::move(writer);
}

VerbatimWriter::VerbatimWriter(const StoredRows& rows, Compression compression)
    : rows_(rows),
      compression_(compression),
      value_prefix_(PrefixOf(rows.table().schema_id)),
      transposer_(rows.table().schema().columns),
      row_(rows.width()) {
  for (const int32_t column : rows.table().primary_key)
    key_type_.children.push_back(transposer_.type().children[column]);
}

std::optional<Buffer> VerbatimWriter::Write(const KeyedBatch& keyed, RowMerger& merger, WorkingSet& values) {
  const KvBatch& batch = keyed.batch;
  const SchemaId schema = rows_.table().schema_id;
  if (!merger.replaces_rows() || batch.schema_id != schema || !ListChanges(keyed, merger, values)) return std::nullopt;
  const std::optional<ArrowColumn> changed = transposer_.Transpose(changed_rows_);
  if (!changed || !HaveTheirKeys(batch, *changed)) return std::nullopt;
  const ArrowBatchOptions options{.schema_id = schema,
                                  .compression = compression_,
                                  .append_only = false,
                                  .change_types = change_types_.view(),
                                  .writer = batch.writer,
                                  .sequence = batch.sequence};
  Result<Buffer> changelog = WriteArrowBatch(transposer_.type(), *changed, options);
  if (!changelog.ok()) return std::nullopt;

  // Each version of a row is set, since their sum is the weight that bounds a replay.
  for (size_t i = 0; i < batch.records.size(); ++i) {
    if (batch.records[i].row.empty()) continue;
    scratch_.Clear();
    scratch_.Append(value_prefix_);
    scratch_.Append(batch.records[i].row);
    values.Set(keyed.slot_of_record[i], scratch_.view());
  }
  for (size_t slot = 0; slot < written_.size(); ++slot) {
    if (written_[slot] == "") values.Set(slot, {});
  }
  return *std::move(changelog);
}

bool VerbatimWriter::ListChanges(const KeyedBatch& keyed, RowMerger& merger, const WorkingSet& values) {
  constexpr size_t kMostRecords = 100'000;  // These lists keep their memory.
  if (keyed.batch.records.size() > kMostRecords) return false;
  const bool full_image = rows_.table().options.changelog_image == ChangelogImage::kFull;
  written_.assign(keyed.slots.keys().size(), std::nullopt);
  changed_rows_.clear();
  change_types_.Clear();
  for (size_t i = 0; i < keyed.batch.records.size(); ++i) {
    const std::string_view row = keyed.batch.records[i].row;
    std::optional<std::string_view>& written = written_[keyed.slot_of_record[i]];
    std::string_view before = written.value_or(values.Get(keyed.slot_of_record[i]));
    if (!written && !before.empty()) {
      if (!before.starts_with(value_prefix_)) return false;
      before.remove_prefix(value_prefix_.size());
    }
    if (row.empty()) {
      // A merger that replaces rows asks only whether there is one.
      const Result<MergeOutcome> outcome = merger.Delete(before.empty() ? Row() : Row(row_), row_);
      if (!outcome.ok()) return false;
      if (*outcome == MergeOutcome::kUnchanged) continue;
      AddChange(ChangeType::kDelete, before);
    } else {
      if (full_image && !before.empty()) AddChange(ChangeType::kUpdateBefore, before);
      AddChange(full_image && before.empty() ? ChangeType::kInsert : ChangeType::kUpdateAfter, row);
    }
    written = row;
  }
  return true;
}

void VerbatimWriter::AddChange(ChangeType type, std::string_view row) {
  change_types_.AppendFixed(type);
  changed_rows_.push_back(row);
}

// Whether each record that has a row has that row's key.
bool VerbatimWriter::HaveTheirKeys(const KvBatch& batch, const ArrowColumn& changed) {
  const std::vector<int32_t>& positions = rows_.table().primary_key;
  ArrowColumn keys{.length = changed.length};
  for (const int32_t column : positions) keys.children.push_back(changed.children[column]);
  std::vector<Value> key(positions.size());
  Arena unused;
  size_t change = 0;
  for (const KvRecord& record : batch.records) {
    if (record.row.empty()) continue;
    while (changed_rows_[change].data() != record.row.data()) ++change;
    if (!ReadArrowRow(key_type_, keys, change, unused, key, /*max_arena_bytes=*/0)) return false;
    for (size_t i = 0; i < key.size(); ++i) row_[positions[i]] = key[i];
    scratch_.Clear();
    if (!rows_.key_codec().Encode(row_, scratch_).ok() || scratch_.view() != record.key) return false;
  }
  return true;
}

}  // namespace weir
