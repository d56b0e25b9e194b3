// ParquetWriter and CheckCodec(), of parquet.h.
#include <absl/strings/match.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/parquet.h"

namespace weir::lake {
namespace {

constexpr int64_t kPageBytes = 256 * kKiB;
// A column with more distinct values than fit in this is written plain for the rest of its row group.
constexpr int64_t kDictionaryBytes = 64 * kKiB;
constexpr size_t kUploadBytes = kMiB;

Result<arrow::Compression::type> CodecOf(std::string_view name) {
  using arrow::Compression;
  static constexpr std::pair<std::string_view, Compression::type> kCodecs[] = {
      {"zstd", Compression::ZSTD}, {"snappy", Compression::SNAPPY},     {"gzip", Compression::GZIP},
      {"lz4", Compression::LZ4},   {"none", Compression::UNCOMPRESSED}, {"uncompressed", Compression::UNCOMPRESSED}};
  for (const auto& [known, codec] : kCodecs) {
    if (absl::EqualsIgnoreCase(name, known)) return codec;
  }
  return Error(ErrorCode::kInvalidConfig, "the Parquet codec '{}' is not zstd, snappy, gzip, lz4 or uncompressed",
               name);
}

// A small file goes to its store in one call.
class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(Location file) : file_(std::move(file)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* data, int64_t size_bytes) override {
    size_bytes_ += size_bytes;
    if (is_closed_) return arrow::Status::OK();
    held_.Append({static_cast<const char*>(data), static_cast<size_t>(size_bytes)});
    if (held_.size() >= kUploadBytes) status_ = Send();
    if (status_.ok()) return arrow::Status::OK();
    is_closed_ = true;
    return arrow::Status::IOError(status_.error().message());
  }
  arrow::Result<int64_t> Tell() const override { return size_bytes_; }
  // What is written afterwards is dropped.
  arrow::Status Close() override {
    is_closed_ = true;
    return arrow::Status::OK();
  }
  bool closed() const override { return is_closed_; }

  Status Finish() {
    if (!upload_) return file_.Put(held_.view());
    WEIR_RETURN_IF_ERROR(Send());
    return upload_->Finish();
  }
  int64_t size_bytes() const { return size_bytes_; }
  // The store's own failure, which reaches the caller of Parquet only as text.
  const Status& status() const { return status_; }
  const Location& file() const { return file_; }

 private:
  Status Send() {
    if (!upload_) {
      WEIR_ASSIGN_OR_RETURN(upload_, file_.Create());
    }
    WEIR_RETURN_IF_ERROR(upload_->Write(held_.view()));
    held_.Clear();
    return {};
  }

  const Location file_;
  std::unique_ptr<Upload> upload_;
  Buffer held_;
  int64_t size_bytes_ = 0;
  bool is_closed_ = false;
  Status status_;
};

// Parquet's writer for Arrow does not say how large its open row group is. This lies beneath it, to find out.
class RowGroupMeter final : public parquet::ParquetFileWriter::Contents {
 public:
  RowGroupMeter(std::shared_ptr<parquet::schema::GroupNode> root, std::unique_ptr<parquet::ParquetFileWriter> file)
      : Contents(std::move(root), nullptr), file_(std::move(file)) {}

  size_t open_bytes() const {
    if (!open_) return 0;
    size_t size_bytes = open_->total_compressed_bytes() + open_->total_compressed_bytes_written();
    for (int column = 0; column < open_->num_columns(); ++column) {
      size_bytes += open_->column(column)->estimated_buffered_value_bytes();
    }
    return size_bytes;
  }

  parquet::RowGroupWriter* AppendBufferedRowGroup() override { return open_ = file_->AppendBufferedRowGroup(); }
  parquet::RowGroupWriter* AppendRowGroup() override { return file_->AppendRowGroup(); }
  void Close() override { file_->Close(); }
  int64_t num_rows() const override { return file_->num_rows(); }
  int num_columns() const override { return file_->num_columns(); }
  int num_row_groups() const override { return file_->num_row_groups(); }
  const std::shared_ptr<parquet::WriterProperties>& properties() const override { return file_->properties(); }
  void AddKeyValueMetadata(const std::shared_ptr<const arrow::KeyValueMetadata>& more) override {
    file_->AddKeyValueMetadata(more);
  }

 private:
  const std::unique_ptr<parquet::ParquetFileWriter> file_;
  parquet::RowGroupWriter* open_ = nullptr;
};

// Arrow's own switch would make every timestamp of the file an INT96.
parquet::schema::NodePtr WithInt96Nanos(const parquet::schema::NodePtr& node) {
  if (node->is_group()) {
    const auto& group = static_cast<const parquet::schema::GroupNode&>(*node);
    parquet::schema::NodeVector children;
    children.reserve(group.field_count());
    for (int place = 0; place < group.field_count(); ++place) children.push_back(WithInt96Nanos(group.field(place)));
    // A group gives its lack of a logical type as None, but takes it only as null.
    return parquet::schema::GroupNode::Make(node->name(), node->repetition(), children,
                                            node->logical_type()->is_none() ? nullptr : node->logical_type(),
                                            node->field_id());
  }
  const auto* timestamp = dynamic_cast<const parquet::TimestampLogicalType*>(node->logical_type().get());
  if (!timestamp || timestamp->time_unit() != parquet::LogicalType::TimeUnit::NANOS) return node;
  return parquet::schema::PrimitiveNode::Make(node->name(), node->repetition(), parquet::LogicalType::None(),
                                              parquet::Type::INT96, -1, node->field_id());
}

// Only the plain and the dictionary encodings, since Iceberg's vectorised reader in Spark takes no others. Decimals and
// dates repeat, and scan far sooner from a dictionary. For other numbers one would cost more than compressing them
// does.
std::shared_ptr<parquet::WriterProperties> PropertiesOf(const ParquetOptions& options, arrow::Compression::type codec,
                                                        const parquet::SchemaDescriptor* columns) {
  parquet::WriterProperties::Builder builder;
  builder.compression(codec)
      ->data_pagesize(kPageBytes)
      ->max_row_group_length(std::numeric_limits<int32_t>::max())
      ->disable_dictionary()
      ->dictionary_pagesize_limit(kDictionaryBytes)
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_page_checksum();
  if (codec == arrow::Compression::ZSTD || codec == arrow::Compression::GZIP) builder.compression_level(1);
  if (!options.fixed_decimals) builder.enable_store_decimal_as_integer();
  for (int place = 0; columns && place < columns->num_columns(); ++place) {
    const parquet::ColumnDescriptor& column = *columns->Column(place);
    if (column.physical_type() == parquet::Type::BYTE_ARRAY || column.logical_type()->is_decimal() ||
        column.logical_type()->is_date())
      builder.enable_dictionary(column.path());
  }
  return builder.build();
}

class Writer final : public ParquetWriter {
 public:
  Writer(const Location& file, std::shared_ptr<arrow::Schema> schema, const ParquetOptions& options)
      : sink_(std::make_shared<Sink>(file)),
        schema_(std::move(schema)),
        row_group_bytes_(options.row_group_bytes),
        has_nested_(
            std::ranges::any_of(schema_->fields(), [](const auto& field) { return field->type()->num_fields() > 0; })) {
    if (options.summarises) summary_.columns.resize(schema_->num_fields());
  }
  // Parquet ends a file that is dropped, and none of that is to reach the store.
  ~Writer() override { std::ignore = sink_->Close(); }

  Status Open(const ParquetOptions& options) {
    WEIR_ASSIGN_OR_RETURN(const arrow::Compression::type codec, CodecOf(options.codec));
    return Guarded([&]() -> arrow::Status {
      const auto for_arrow = parquet::default_arrow_writer_properties();
      std::shared_ptr<parquet::SchemaDescriptor> columns;
      ARROW_RETURN_NOT_OK(
          parquet::arrow::ToParquetSchema(schema_.get(), *PropertiesOf(options, codec, nullptr), *for_arrow, &columns));
      auto properties = PropertiesOf(options, codec, columns.get());
      const auto root = std::static_pointer_cast<parquet::schema::GroupNode>(
          options.int96_nanos ? WithInt96Nanos(columns->schema_root()) : columns->schema_root());
      std::shared_ptr<arrow::KeyValueMetadata> footer;
      if (!options.footer.empty()) footer = std::make_shared<arrow::KeyValueMetadata>();
      for (const auto& [name, value] : options.footer) footer->Append(name, value);

      auto meter = std::make_unique<RowGroupMeter>(
          root, parquet::ParquetFileWriter::Open(sink_, root, std::move(properties), std::move(footer)));
      meter_ = meter.get();
      auto metered = std::make_unique<parquet::ParquetFileWriter>();
      metered->Open(std::move(meter));
      return parquet::arrow::FileWriter::Make(arrow::default_memory_pool(), std::move(metered), schema_, for_arrow,
                                              &writer_);
    });
  }

  Status Write(const Batch& given) override {
    WEIR_CHECK(meter_ != nullptr && given->schema()->Equals(*schema_));
    Batch rows = given;
    if (has_nested_) {  // For what may lie beneath their nulls.
      WEIR_ASSIGN_OR_RETURN(rows, Conform(schema_, given->columns(), given->num_rows()));
    }
    // In pieces that stay in the processor's cache, and that overshoot a row group by little.
    const size_t piece_bytes = std::min(row_group_bytes_, kMiB);
    const int64_t step =
        std::max<int64_t>(1, rows->num_rows() * piece_bytes / std::max(SizeBytesOf(*rows), piece_bytes));
    for (int64_t first = 0; first < rows->num_rows(); first += step) {
      const Batch piece = step == rows->num_rows() ? rows : rows->Slice(first, step);
      WEIR_RETURN_IF_ERROR(Guarded([&] {
        if (meter_->open_bytes() >= row_group_bytes_) ARROW_RETURN_NOT_OK(writer_->NewBufferedRowGroup());
        return writer_->WriteRecordBatch(*piece);
      }));
      for (int place = 0; ColumnSummary& column : summary_.columns) column.Add(*piece->column(place++));
      summary_.row_count += piece->num_rows();
    }
    return {};
  }

  int64_t row_count() const override { return summary_.row_count; }
  uint64_t size_bytes() const override { return sink_->size_bytes() + (meter_ ? meter_->open_bytes() : 0); }

  Result<FileSummary> Finish() override {
    WEIR_CHECK(meter_ != nullptr);
    meter_ = nullptr;
    WEIR_RETURN_IF_ERROR(Guarded([this] { return writer_->Close(); }));
    WEIR_RETURN_IF_ERROR(sink_->Finish());
    summary_.size_bytes = sink_->size_bytes();
    return summary_;
  }

 private:
  // After a failure the writer is only to be dropped.
  template <typename Call>
  Status Guarded(Call call) {
    const Status status = FromThrowing(call);
    if (status.ok()) return sink_->status();
    meter_ = nullptr;
    return sink_->status().ok() ? status.error().In("writing {}", sink_->file().uri()) : sink_->status().error();
  }

  const std::shared_ptr<Sink> sink_;
  const std::shared_ptr<arrow::Schema> schema_;
  const size_t row_group_bytes_;
  const bool has_nested_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  const RowGroupMeter* meter_ = nullptr;  // Owned by writer_. Null once that has ended or failed.
  FileSummary summary_;
};

}  // namespace

Status CheckCodec(std::string_view name) { return CodecOf(name).status(); }

Result<std::unique_ptr<ParquetWriter>> ParquetWriter::Create(const Location& file,
                                                             std::shared_ptr<arrow::Schema> schema,
                                                             const ParquetOptions& options) {
  auto writer = std::make_unique<Writer>(file, std::move(schema), options);
  WEIR_RETURN_IF_ERROR(writer->Open(options));
  return writer;
}

}  // namespace weir::lake
