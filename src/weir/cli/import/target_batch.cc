#include "weir/cli/import/target_batch.h"

#include "weir/record/key_codec.h"
#include "weir/record/kv_batch.h"
#include "weir/record/log_batch_builder.h"
#include "weir/record/row_codec.h"
#include "weir/schema/write_rules.h"

namespace weir::cli {
namespace {

// Apache Fluss stores rows that Weir refuses, such as one with a null in a NOT NULL column.
class RowChecker {
 public:
  explicit RowChecker(const TableInfo& table)
      : codec_(RowFormatOf(table), table.schema().columns), width_(table.schema().columns.size()) {}

  const RowCodec& codec() const { return codec_; }

  // Valid until the next call.
  Result<Row> Check(Row row) {
    if (row.size() > width_) return Error(ErrorCode::kSchemaNotExist, "the source has a new column; run this again");
    row_.assign(row.begin(), row.end());
    row_.resize(width_);
    arena_.Reset();
    WEIR_RETURN_IF_ERROR(codec_.Conform(row_, arena_));
    return Row(row_);
  }

 private:
  const RowCodec codec_;
  const size_t width_;
  Arena arena_;
  std::vector<Value> row_;
};

class Appends final : public TargetBatch {
 public:
  explicit Appends(const TableInfo& table) : rows_(table), builder_(LogBatchBuilder::Make(table)) {}

  Status Add(ChangeType /*type*/, Row row) override {
    WEIR_ASSIGN_OR_RETURN(const Row checked, rows_.Check(row));
    builder_->Add(ChangeType::kAppend, checked);
    return {};
  }
  int32_t count() const override { return builder_->count(); }
  size_t size_bytes() const override { return builder_->size_bytes(); }
  Result<Buffer> Finish(WriterId writer, int32_t sequence) override { return builder_->Finish(writer, sequence); }

 private:
  RowChecker rows_;
  std::unique_ptr<LogBatchBuilder> builder_;
};

class Overwrites final : public TargetBatch {
 public:
  Overwrites(const TableInfo& table, KeyCodec keys) : rows_(table), keys_(std::move(keys)), builder_(table.schema_id) {}

  Status Add(ChangeType type, Row row) override {
    if (type == ChangeType::kUpdateBefore) return {};
    WEIR_ASSIGN_OR_RETURN(const Row checked, rows_.Check(row));
    record_.Clear();
    WEIR_RETURN_IF_ERROR(keys_.Encode(checked, record_));
    const size_t key_bytes = record_.size();
    if (type != ChangeType::kDelete) rows_.codec().Encode(checked, record_);
    builder_.Add({record_.view().substr(0, key_bytes), record_.view().substr(key_bytes)});
    return {};
  }
  int32_t count() const override { return builder_.count(); }
  size_t size_bytes() const override { return builder_.size_bytes(); }
  Result<Buffer> Finish(WriterId writer, int32_t sequence) override { return builder_.Finish(writer, sequence); }

 private:
  RowChecker rows_;
  KeyCodec keys_;
  KvBatchBuilder builder_;
  Buffer record_;
};

}  // namespace

Result<std::unique_ptr<TargetBatch>> TargetBatch::Make(const TableInfo& table) {
  if (!table.has_primary_key()) return std::make_unique<Appends>(table);
  WEIR_ASSIGN_OR_RETURN(KeyCodec keys, KeyCodec::ForStoredKey(table));
  return std::make_unique<Overwrites>(table, std::move(keys));
}

}  // namespace weir::cli
