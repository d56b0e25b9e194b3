// ReadParquet(), of parquet.h, and ReadParquetPart(), of parquet_part.h.
#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/parquet_part.h"

namespace weir::lake {
namespace {

// One read brings all of a small file, or the footer of a large one.
constexpr uint64_t kTailBytes = 256 * kKiB;
// The most that is held of each column's stored bytes, however large the file's row groups are.
constexpr int64_t kColumnBufferBytes = kMiB;
constexpr int64_t kBatchBytes = kMiB;
constexpr int64_t kMostBatchRows = 8192;
// Each batch gets a copy of its dictionary, so a larger one does not pay.
constexpr int64_t kSmallDictionaryBytes = 2 * kKiB;

class Source final : public arrow::io::RandomAccessFile {
 public:
  Source(Location file, int64_t size_bytes, Buffer tail)
      : file_(std::move(file)), size_bytes_(size_bytes), tail_(std::move(tail)) {}

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size_bytes, void* into) override {
    if (position < 0 || size_bytes < 0 || position > size_bytes_) return arrow::Status::Invalid("a read past its end");
    size_bytes = std::min(size_bytes, size_bytes_ - position);
    if (const int64_t in_tail = position - (size_bytes_ - std::ssize(tail_)); in_tail >= 0) {
      return tail_.view().copy(static_cast<char*>(into), size_bytes, in_tail);
    }
    const Result<Buffer> bytes = file_.Read(size_bytes_, position, size_bytes);
    if (bytes.ok()) return bytes->view().copy(static_cast<char*>(into), size_bytes);
    status_ = bytes.status();
    return arrow::Status::IOError(bytes.error().message());
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size_bytes) override {
    ARROW_ASSIGN_OR_RAISE(const std::shared_ptr<arrow::Buffer> bytes,
                          arrow::AllocateBuffer(std::clamp<int64_t>(size_bytes, 0, size_bytes_)));
    ARROW_ASSIGN_OR_RAISE(const int64_t read_bytes, ReadAt(position, bytes->size(), bytes->mutable_data()));
    return arrow::SliceBuffer(bytes, 0, read_bytes);
  }
  arrow::Result<int64_t> GetSize() override { return size_bytes_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  // Parquet reads only by position.
  arrow::Result<int64_t> Tell() const override { return NoCursor(); }
  arrow::Status Seek(int64_t /*position*/) override { return NoCursor(); }
  arrow::Result<int64_t> Read(int64_t /*size_bytes*/, void* /*into*/) override { return NoCursor(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*size_bytes*/) override { return NoCursor(); }

  // Parquet reports a store's failure and damage alike as an I/O error, and only this can tell them apart.
  Error Blame(const Error& failure) const {
    if (!status_.ok()) return status_.error();
    return Error(ErrorCode::kCorruptRecord, "{} cannot be read: {}", file_.uri(), failure.message());
  }

 private:
  static arrow::Status NoCursor() { return arrow::Status::NotImplemented("a lake file has no cursor"); }

  const Location file_;
  const int64_t size_bytes_;
  const Buffer tail_;
  Status status_;
};

bool HasNanos(const arrow::FieldVector& fields) {
  return std::ranges::any_of(fields, [](const auto& field) {
    const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(field->type().get());
    return timestamp ? timestamp->unit() == arrow::TimeUnit::NANO : HasNanos(field->type()->fields());
  });
}

std::optional<int> FindField(const parquet::schema::GroupNode& root, const arrow::Field& field) {
  const int entry = field.metadata() ? field.metadata()->FindKey(kFieldIdKey) : -1;
  for (int place = 0; place < root.field_count(); ++place) {
    const parquet::schema::Node& node = *root.field(place);
    const bool has_ids = entry >= 0 && node.field_id() >= 0;
    if (has_ids ? std::to_string(node.field_id()) == field.metadata()->value(entry) : node.name() == field.name()) {
      return place;
    }
  }
  return std::nullopt;
}

int64_t BatchRowsOf(const parquet::FileMetaData& file) {
  if (file.num_row_groups() == 0) return kMostBatchRows;
  const auto group = file.RowGroup(0);
  const int64_t row_bytes = group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1);
  return std::clamp<int64_t>(kBatchBytes / std::max<int64_t>(row_bytes, 1), 1, kMostBatchRows);
}

bool HasNarrowDecimal(const arrow::Schema& schema) {
  return std::ranges::any_of(schema.fields(), [](const auto& field) {
    return field->type()->id() == arrow::Type::DECIMAL32 || field->type()->id() == arrow::Type::DECIMAL64;
  });
}

bool HasSmallDictionaries(const parquet::FileMetaData& file, int leaf) {
  for (int group = 0; group < file.num_row_groups(); ++group) {
    const auto chunk = file.RowGroup(group)->ColumnChunk(leaf);
    if (!chunk->has_dictionary_page()) return false;
    if (chunk->data_page_offset() - chunk->dictionary_page_offset() > kSmallDictionaryBytes) return false;
  }
  return true;
}

bool IsBelow(const std::optional<Bound>& left, const std::optional<Bound>& right) {
  return left && right && std::tie(left->integer, left->bytes) < std::tie(right->integer, right->bytes);
}

// In the units of `field`. Nothing if it cannot be had in them.
std::optional<Bound> BoundOf(const arrow::Scalar& value, const std::shared_ptr<arrow::Field>& field) {
  const auto array = arrow::MakeArrayFromScalar(value, 1);
  if (!array.ok()) return std::nullopt;
  const auto wide =
      arrow::is_decimal(field->type()->id())
          ? field->WithType(arrow::decimal128(38, static_cast<arrow::DecimalType&>(*field->type()).scale()))
          : field;
  const Result<Batch> conformed = Conform(arrow::schema({wide}), {&*array, 1}, 1);
  if (!conformed.ok()) return std::nullopt;
  ColumnSummary summary;
  summary.Add(*(*conformed)->column(0));
  return summary.lowest;
}

bool MayHold(const parquet::ColumnChunkMetaData& chunk, const std::shared_ptr<arrow::Field>& field,
             const ColumnRange& range) {
  const auto statistics = chunk.statistics();
  std::shared_ptr<arrow::Scalar> lowest;
  std::shared_ptr<arrow::Scalar> highest;
  if (!statistics || !statistics->HasMinMax()) return true;
  if (!parquet::arrow::StatisticsAsScalars(*statistics, &lowest, &highest).ok()) return true;
  return !IsBelow(BoundOf(*highest, field), range.lowest) && !IsBelow(range.highest, BoundOf(*lowest, field));
}

class Reader final : public ParquetPartReader {
 public:
  Reader(std::shared_ptr<Source> source, std::shared_ptr<arrow::Schema> schema, ParquetPart part)
      : source_(std::move(source)), schema_(std::move(schema)), part_(std::move(part)) {}

  int64_t position() const override { return position_; }

  Status Open() {
    const Status status = FromThrowing([this] { return OpenFile(); });
    return status.ok() ? status : source_->Blame(status.error());
  }

  Result<Batch> Next() override {
    Result<Batch> rows = ReadBatch();
    return rows.ok() ? rows : source_->Blame(rows.error());
  }

 private:
  arrow::Status OpenFile() {
    parquet::ReaderProperties stored;
    stored.enable_buffered_stream();
    stored.set_buffer_size(kColumnBufferBytes);
    stored.set_page_checksum_verification(true);
    auto file = parquet::ParquetFileReader::Open(source_, stored);
    metadata_ = file->metadata();

    parquet::ArrowReaderProperties decoded(/*use_threads=*/false);
    decoded.set_pre_buffer(false);
    decoded.set_batch_size(BatchRowsOf(*metadata_));
    decoded.set_smallest_decimal_enabled(HasNarrowDecimal(*schema_));
    // An INT96 has a far wider range than nanoseconds do.
    decoded.set_coerce_int96_timestamp_unit(HasNanos(schema_->fields()) ? arrow::TimeUnit::NANO
                                                                        : arrow::TimeUnit::MICRO);
    ChooseLeaves(*metadata_->schema());
    for (size_t i = 0; part_.keeps_dictionaries && i < places_.size(); ++i) {
      if (places_[i] < 0 || schema_->field(i)->type()->id() != arrow::Type::STRING) continue;
      const int leaf = leaves_.at(first_leaves_[places_[i]]);
      const bool is_text = metadata_->schema()->Column(leaf)->logical_type()->is_string();
      decoded.set_read_dictionary(leaf, is_text && HasSmallDictionaries(*metadata_, leaf));
    }
    ARROW_ASSIGN_OR_RAISE(file_,
                          parquet::arrow::FileReader::Make(arrow::default_memory_pool(), std::move(file), decoded));
    int64_t row_count = 0;
    for (int group = 0; group < metadata_->num_row_groups(); ++group)
      row_count += metadata_->RowGroup(group)->num_rows();
    return row_count == metadata_->num_rows() ? arrow::Status::OK() : arrow::Status::Invalid("its row counts disagree");
  }

  // The file's columns that are to be read.
  void ChooseLeaves(const parquet::SchemaDescriptor& stored) {
    std::vector<int> chosen;  // Of the file's fields, in the order that its batches will have them.
    for (const auto& field : schema_->fields()) {
      const std::optional<int> found = FindField(*stored.group_node(), *field);
      places_.push_back(found ? std::ranges::find(chosen, *found) - chosen.begin() : -1);
      if (places_.back() != std::ssize(chosen)) continue;
      chosen.push_back(*found);
      first_leaves_.push_back(leaves_.size());
      for (int leaf = 0; leaf < stored.num_columns(); ++leaf) {
        if (stored.GetColumnRoot(leaf) == stored.group_node()->field(*found).get()) leaves_.push_back(leaf);
      }
    }
  }

  bool IsWanted(int group) const {
    if (int64_t{group} * part_.count / metadata_->num_row_groups() != part_.index) return false;
    return std::ranges::all_of(part_.ranges, [&](const ColumnRange& range) {
      const int place = places_[range.column];
      return place < 0 || MayHold(*metadata_->RowGroup(group)->ColumnChunk(leaves_.at(first_leaves_[place])),
                                  schema_->field(range.column), range);
    });
  }

  // Sets `read` to null at the end, or if a row group ends too soon.
  arrow::Status ReadFromGroups(Batch& read) {
    while (rows_left_ == 0) {
      if (next_group_ == metadata_->num_row_groups()) return arrow::Status::OK();
      const int group = next_group_++;
      const int64_t row_count = metadata_->RowGroup(group)->num_rows();
      if (IsWanted(group)) {
        rows_left_ = row_count;
        ARROW_ASSIGN_OR_RAISE(batches_, file_->GetRecordBatchReader({group}, leaves_));
      } else {
        next_position_ += row_count;
      }
    }
    do {
      ARROW_RETURN_NOT_OK(batches_->ReadNext(&read));
    } while (read && read->num_rows() == 0);
    return arrow::Status::OK();
  }

  Result<Batch> ReadBatch() {
    Batch read;
    WEIR_RETURN_IF_ERROR(FromThrowing([&] { return ReadFromGroups(read); }));
    if (!read && rows_left_ == 0) return read;
    if (!read || read->num_rows() > rows_left_ ||
        std::ranges::any_of(places_, [&read](int place) { return place >= read->num_columns(); })) {
      return Error(ErrorCode::kCorruptRecord, "its pages do not hold the rows that its footer tells of");
    }
    rows_left_ -= read->num_rows();
    position_ = std::exchange(next_position_, next_position_ + read->num_rows());
    WEIR_RETURN_IF_ERROR(FromArrow(read->Validate()));
    arrow::ArrayVector columns;
    arrow::FieldVector fields = schema_->fields();
    for (const int place : places_) {
      const auto& column = columns.emplace_back(place < 0 ? nullptr : read->column(place));
      auto& field = fields[columns.size() - 1];
      if (part_.keeps_dictionaries && column &&
          column->type()->Equals(arrow::dictionary(arrow::int32(), arrow::utf8())) &&
          field->type()->id() == arrow::Type::STRING) {
        field = field->WithType(column->type());
      }
    }
    return Conform(fields == schema_->fields() ? schema_ : arrow::schema(fields), columns, read->num_rows());
  }

  const std::shared_ptr<Source> source_;
  const std::shared_ptr<arrow::Schema> schema_;
  const ParquetPart part_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::vector<int> leaves_;
  std::vector<int> places_;           // Of each field of the schema in the file's batches, or -1.
  std::vector<size_t> first_leaves_;  // Of each column of those batches, in leaves_.

  int next_group_ = 0;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int64_t rows_left_ = 0;  // In the group.
  int64_t position_ = 0;
  int64_t next_position_ = 0;
};

}  // namespace

Result<std::unique_ptr<BatchReader>> ReadParquet(const Location& file, uint64_t size_bytes,
                                                 std::shared_ptr<arrow::Schema> schema) {
  WEIR_ASSIGN_OR_RETURN(auto reader, ReadParquetPart(file, size_bytes, std::move(schema), {}));
  return reader;
}

Result<std::unique_ptr<ParquetPartReader>> ReadParquetPart(const Location& file, uint64_t size_bytes,
                                                           std::shared_ptr<arrow::Schema> schema, ParquetPart part) {
  if (size_bytes == 0) return Error(ErrorCode::kCorruptRecord, "{} is empty", file.uri());
  const uint64_t tail_bytes = std::min(size_bytes, kTailBytes);
  WEIR_ASSIGN_OR_RETURN(Buffer tail, file.Read(size_bytes, size_bytes - tail_bytes, tail_bytes));
  auto reader = std::make_unique<Reader>(std::make_shared<Source>(file, size_bytes, std::move(tail)), std::move(schema),
                                         std::move(part));
  WEIR_RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace weir::lake
