// Parquet, and Arrow's file and stream formats.
#include <functional>

#include <arrow/array/array_base.h>
#include <arrow/compute/cast.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include "weir/cli/load/arrow_result.h"
#include "weir/cli/load/source.h"
#include "weir/cli/load/type_guess.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/arrow_storable.h"
#include "weir/text/literals.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr int64_t kParquetBatchRows = 4096;

using Batch = std::shared_ptr<arrow::RecordBatch>;
using ArrowType = std::shared_ptr<arrow::DataType>;
using InputFile = std::shared_ptr<arrow::io::RandomAccessFile>;

Result<DataType> ColumnType(const ArrowType& type) {
  WEIR_ASSIGN_OR_RETURN(const auto fields, FromArrowSchema(arrow::Schema({arrow::field("value", Storable(type))})));
  return fields.front().type;
}

// Whether a value of one type is, as it stands, a value of the other. Lengths, nulls and UTF-8 are checked later.
bool IsSameValue(const DataType& from, const DataType& to) {
  const auto holds_bytes = [](TypeKind kind) { return IsText(kind) || IsBinary(kind); };
  if (holds_bytes(from.kind) && holds_bytes(to.kind)) return true;
  if (from.kind != to.kind || from.scale != to.scale || from.precision > to.precision) return false;
  return std::ranges::equal(from.children, to.children, [](const Field& one, const Field& other) {
    return one.name == other.name && IsSameValue(one.type, other.type);
  });
}

struct Batches {
  std::shared_ptr<arrow::Schema> schema;
  std::function<arrow::Result<Batch>()> next;  // Null at the end.
  // Given how many rows have been read.
  std::function<double(int64_t)> progress;
};

arrow::Result<Batches> ReadParquet(const InputFile& file) {
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties columns;
  columns.set_pre_buffer(false);
  columns.set_batch_size(kParquetBatchRows);
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Open(file, pages));
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<parquet::arrow::FileReader> parquet,
                        builder.properties(columns)->Build());
  ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::RecordBatchReader> reader, parquet->GetRecordBatchReader());
  const auto total = static_cast<double>(std::max<int64_t>(parquet->parquet_reader()->metadata()->num_rows(), 1));
  return Batches{reader->schema(), [parquet, reader] { return reader->Next(); },
                 [total](int64_t rows) { return static_cast<double>(rows) / total; }};
}

arrow::Result<Batches> ReadIpcFile(const InputFile& file) {
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchFileReader::Open(file));
  const auto index = std::make_shared<int>();
  const int count = reader->num_record_batches();
  return Batches{reader->schema(), [=] { return *index < count ? reader->ReadRecordBatch((*index)++) : Batch(); },
                 [=](int64_t) { return static_cast<double>(*index) / std::max(count, 1); }};
}

arrow::Result<Batches> ReadIpcStream(const InputFile& file) {
  ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
  ARROW_ASSIGN_OR_RAISE(const auto bytes, arrow::io::RandomAccessFile::GetStream(file, 0, size));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::ipc::RecordBatchStreamReader::Open(bytes));
  return Batches{reader->schema(), [reader] { return reader->Next(); },
                 [=](int64_t) { return static_cast<double>(bytes->Tell().ValueOr(0)) / static_cast<double>(size); }};
}

class ArrowSource final : public Source {
 public:
  explicit ArrowSource(Batches batches)
      : batches_(std::move(batches)), names_(batches_.schema->field_names()), readers_(names_.size()) {
    for (const auto& field : batches_.schema->fields()) types_.push_back(ColumnType(field->type()));
  }

  Kind kind() const override { return Kind::kTyped; }
  const std::vector<std::string>& names() const override { return names_; }
  int64_t number() const override { return rows_read_; }
  std::optional<double> progress() const override { return batches_.progress(rows_read_); }

  Result<bool> Next() override {
    ++rows_read_;
    for (++index_; !batch_ || index_ >= batch_->num_rows(); index_ = 0) {
      Result<Batch> batch = FromArrow(batches_.next());
      if (batch.ok() && !*batch) return false;
      const Status sound = batch.ok() ? FromArrow((*batch)->ValidateFull()) : batch.status();
      if (!sound.ok()) return sound.error().In("the file is damaged, at or after {}", place());
      batch_ = *std::move(batch);
      std::ranges::fill(readers_, nullptr);
    }
    return true;
  }

  std::string text() override {
    Arena arena;
    std::string json = "{";
    for (size_t column = 0; column < names_.size(); ++column) {
      Value value;
      if (!types_[column].ok() || !Read(column, *types_[column], arena, value).ok()) continue;
      if (json.size() > 1) json += ',';
      AppendJsonString(names_[column], json);
      json += value.is_null() ? ":null" : ":";
      if (!value.is_null()) AppendJson(value, *types_[column], json);
    }
    return json + '}';
  }

  Status Read(size_t column, const DataType& type, Arena& arena, Value& value) override {
    if (!readers_[column]) {
      // The whole column is at fault, and not this row.
      if (const Status opened = OpenColumn(column); !opened.ok())
        return opened.error().WithCode(ErrorCode::kInvalidTable);
    }
    readers_[column]->Read(index_, arena, {&value, 1});
    const DataType& own_type = *types_[column];
    if (value.is_null() || IsSameValue(own_type, type)) return {};
    if (own_type.kind == TypeKind::kFloat && type.kind == TypeKind::kDouble) {
      value = Value::Float64(value.float32());
      return {};
    }
    // By way of text, every conversion is either exact or an error that shows the value.
    text_.clear();
    AppendText(value, own_type, text_);
    WEIR_ASSIGN_OR_RETURN(value, ParseValue(arena.Copy(text_), type, arena));
    return {};
  }

  Status Show(size_t column, TypeGuess& guess) override {
    WEIR_RETURN_IF_ERROR(types_[column]);
    if (batches_.schema->field(static_cast<int>(column))->type()->id() != arrow::Type::NA)
      guess.SeeType(*types_[column]);
    return {};
  }

 private:
  Status OpenColumn(size_t column) {
    WEIR_RETURN_IF_ERROR(types_[column]);
    const std::vector<Field> fields = {{names_[column], *types_[column]}};
    const auto schema = ToArrowSchema(fields);
    const auto values =
        FromArrow(arrow::compute::Cast(*batch_->column(static_cast<int>(column)), schema->field(0)->type()));
    if (!values.ok()) return values.error().In("this or a later value does not fit a {}", fields.front().type);
    readers_[column] = ArrowRowReader::Make(arrow::RecordBatch::Make(schema, batch_->num_rows(), {*values}), fields);
    return {};
  }

  const Batches batches_;
  const std::vector<std::string> names_;
  std::vector<Result<DataType>> types_;  // A column that no table can hold is an error only if it is wanted.

  Batch batch_;
  std::vector<std::shared_ptr<ArrowRowReader>> readers_;
  int64_t index_ = 0;
  int64_t rows_read_ = 0;
  std::string text_;
};

}  // namespace

Result<std::unique_ptr<Source>> OpenArrow(const InputFile& file, ArrowFormat format) {
  constexpr decltype(&ReadParquet) kReaders[] = {&ReadParquet, &ReadIpcFile, &ReadIpcStream};
  WEIR_ASSIGN_OR_RETURN(Batches batches, FromArrow(kReaders[static_cast<int>(format)](file)));
  return std::make_unique<ArrowSource>(std::move(batches));
}

}  // namespace weir::cli
