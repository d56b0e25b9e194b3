#include "weir/lake/paimon/data_files.h"

#include <numeric>

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/keys.h"
#include "weir/lake/files/readers.h"
#include "weir/lake/paimon/stats.h"
#include "weir/record/arrow_bridge.h"

namespace weir::lake::paimon {
namespace {

// Rows are put in order, and a file's size is checked, this many at a time.
constexpr int64_t kSliceRows = 8192;

enum class RowKind : int8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };

RowKind KindOf(ChangeType type) {
  if (type == ChangeType::kUpdateBefore) return RowKind::kUpdateBefore;
  if (type == ChangeType::kUpdateAfter) return RowKind::kUpdateAfter;
  return type == ChangeType::kDelete ? RowKind::kDelete : RowKind::kInsert;
}

bool IsRetraction(RowKind kind) { return kind == RowKind::kUpdateBefore || kind == RowKind::kDelete; }

template <typename T>
std::span<const T> ValuesOf(const arrow::RecordBatch& rows, int32_t column) {
  return {rows.column_data(column)->GetValues<T>(1), static_cast<size_t>(rows.num_rows())};
}

std::vector<int32_t> FirstColumns(int32_t count) {
  std::vector<int32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

// Writes batches of the file schema to one file after another.
class Sink {
 public:
  struct Plan {
    DataFile like;  // What all of the files have in common.
    std::string (Names::*name)() = &Names::Data;
    bool rolls = true;  // Otherwise there is one file, whatever its size.
  };

  Sink(const DataFileWriter& writer, Plan plan) : writer_(writer), layout_(writer.layout), plan_(std::move(plan)) {}

  Status Write(const Batch& rows) {
    for (int64_t first = 0; first < rows->num_rows(); first += kSliceRows) {
      if (!parquet_) WEIR_RETURN_IF_ERROR(StartFile());
      const Batch slice = rows->Slice(first, kSliceRows);
      if (layout_.has_primary_key()) NoteKeys(slice);
      WEIR_RETURN_IF_ERROR(parquet_->Write(slice));
      if (plan_.rolls && parquet_->size_bytes() >= layout_.options.target_file_bytes) WEIR_RETURN_IF_ERROR(EndFile());
    }
    return {};
  }

  Status WriteInOrder(const Batch& rows, std::span<const int64_t> order) {
    while (!order.empty()) {
      const std::span<const int64_t> some = order.first(std::min<size_t>(order.size(), kSliceRows));
      WEIR_ASSIGN_OR_RETURN(const Batch taken, TakeRows(rows, some));
      WEIR_RETURN_IF_ERROR(Write(taken));
      order = order.subspan(some.size());
    }
    return {};
  }

  Result<std::vector<DataFile>> Finish() {
    if (parquet_) WEIR_RETURN_IF_ERROR(EndFile());
    return std::move(files_);
  }

 private:
  Status StartFile() {
    DataFile& file = files_.emplace_back(plan_.like);
    file.name = (writer_.names.*plan_.name)();
    file.schema_id = layout_.schema.id;
    file.first_key = file.last_key = BinaryRowCodec().Encode({});
    file.retraction_count = 0;
    WEIR_ASSIGN_OR_RETURN(const Location location, layout_.Locate(file.place, file.name));
    const ParquetOptions options{.codec = layout_.options.codec,
                                 .row_group_bytes = std::min(layout_.options.row_group_bytes, writer_.buffer_bytes / 4),
                                 .int96_nanos = true};
    WEIR_ASSIGN_OR_RETURN(parquet_, ParquetWriter::Create(location, layout_.file_schema, options));
    return {};
  }

  std::string KeyAt(const arrow::RecordBatch& rows, int64_t row) const {
    const std::vector<Field>& fields = layout_.keys.fields();
    arrow::ArrayVector columns;
    for (size_t i = 0; i < fields.size(); ++i) columns.push_back(rows.column(i)->Slice(row, 1));
    const auto reader = ArrowRowReader::Make(arrow::RecordBatch::Make(ToArrowSchema(fields), 1, columns), fields);
    Arena arena;
    std::vector<Value> key(fields.size());
    reader->Read(0, arena, key);
    return layout_.keys.Encode(key);
  }

  void NoteKeys(const Batch& rows) {
    DataFile& file = files_.back();
    if (parquet_->row_count() == 0) file.first_key = KeyAt(*rows, 0);
    file.last_key = KeyAt(*rows, rows->num_rows() - 1);
    *file.retraction_count += std::ranges::count_if(ValuesOf<RowKind>(*rows, layout_.kind_column()), IsRetraction);
  }

  Status EndFile() {
    WEIR_ASSIGN_OR_RETURN(const FileSummary summary, std::exchange(parquet_, nullptr)->Finish());
    DataFile& file = files_.back();
    file.size_bytes = summary.size_bytes;
    file.row_count = summary.row_count;
    SetStats(layout_, summary.columns, file);
    if (!layout_.has_primary_key()) return {};
    const ColumnSummary& sequences = summary.columns[layout_.sequence_column()];
    file.first_sequence = static_cast<int64_t>(sequences.lowest->integer);
    file.last_sequence = static_cast<int64_t>(sequences.highest->integer);
    return {};
  }

  const DataFileWriter& writer_;
  const Layout& layout_;
  const Plan plan_;
  std::unique_ptr<ParquetWriter> parquet_;
  std::vector<DataFile> files_;
};

std::unique_ptr<BatchReader> ReadRun(const Layout& layout, std::span<const FilePointer> files) {
  std::vector<OpenReader> parts;
  for (const FilePointer& file : files) {
    parts.emplace_back([&layout, file]() -> Result<std::unique_ptr<BatchReader>> {
      WEIR_ASSIGN_OR_RETURN(const Location location, layout.Locate(file->place, file->name));
      return ReadParquet(location, file->size_bytes, layout.file_schema);
    });
  }
  return Chain(std::move(parts));
}

Result<Batch> FileRowsOf(const Layout& layout, const Changes& changes, BucketId bucket, int64_t first_sequence) {
  const int64_t count = changes.rows->num_rows();
  arrow::ArrayVector values = changes.rows->columns();
  if (layout.schema.has_system_columns()) {
    WEIR_ASSIGN_OR_RETURN(values, WithSystemColumns(changes, bucket));
  }
  // The lake may have columns that the table lacks.
  values.insert(values.begin() + changes.rows->num_columns(), layout.values.size() - values.size(), nullptr);
  if (!layout.has_primary_key()) return Conform(layout.file_schema, values, count);

  std::vector<int64_t> sequences(count);
  std::iota(sequences.begin(), sequences.end(), first_sequence);
  std::vector<RowKind> kinds(count);
  std::ranges::transform(changes.types, kinds.begin(), KindOf);

  arrow::ArrayVector columns;
  for (const int32_t key : layout.key_columns) columns.push_back(values[key]);
  columns.push_back(std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(sequences))));
  columns.push_back(std::make_shared<arrow::Int8Array>(count, arrow::Buffer::FromVector(std::move(kinds))));
  columns.insert(columns.end(), values.begin(), values.end());
  return Conform(layout.file_schema, columns, count);
}

Result<WrittenFiles> WriteLog(const DataFileWriter& writer, const DataFile& like, BucketId bucket,
                              ChangeReader& reader) {
  Sink sink(writer, {like});
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> changes, reader.Next());
    if (!changes) break;
    WEIR_ASSIGN_OR_RETURN(const Batch rows, FileRowsOf(writer.layout, *changes, bucket, 0));
    WEIR_RETURN_IF_ERROR(sink.Write(rows));
  }
  WEIR_ASSIGN_OR_RETURN(std::vector<DataFile> files, sink.Finish());
  return WrittenFiles{std::move(files)};
}

// Expiry removes a changelog file with its snapshot, so a data file cannot serve as both.
Result<DataFile> CopyAsChangelog(const DataFileWriter& writer, DataFile file) {
  WEIR_ASSIGN_OR_RETURN(const Location original, writer.layout.Locate(file.place, file.name));
  WEIR_ASSIGN_OR_RETURN(const Buffer bytes, original.Read(file.size_bytes, 0, file.size_bytes));
  file.name = writer.names.Changelog();
  WEIR_ASSIGN_OR_RETURN(const Location copy, writer.layout.Locate(file.place, file.name));
  WEIR_RETURN_IF_ERROR(copy.Put(bytes.view()));
  return file;
}

// One file of each key's last row, and one of all the rows for the changelog.
Status WriteSorted(const DataFileWriter& writer, const DataFile& like, const Batch& rows, WrittenFiles& written) {
  const auto write = [&](std::string (Names::*name)(), std::span<const int64_t> order) -> Result<DataFile> {
    Sink sink(writer, {like, name, /*rolls=*/false});
    WEIR_RETURN_IF_ERROR(sink.WriteInOrder(rows, order));
    WEIR_ASSIGN_OR_RETURN(std::vector<DataFile> files, sink.Finish());
    return std::move(files.front());
  };
  WEIR_ASSIGN_OR_RETURN(const Keys keys, Keys::Of(*rows, FirstColumns(writer.layout.sequence_column())));
  const std::vector<int64_t> order = keys.Order();
  const std::vector<int64_t> latest = keys.LastOfEach(order);
  WEIR_ASSIGN_OR_RETURN(DataFile data, write(&Names::Data, latest));
  if (writer.layout.options.changelog) {
    WEIR_ASSIGN_OR_RETURN(DataFile changelog, latest.size() == order.size() ? CopyAsChangelog(writer, data)
                                                                            : write(&Names::Changelog, order));
    written.changelog.push_back(std::move(changelog));
  }
  written.data.push_back(std::move(data));
  return {};
}

}  // namespace

Result<Batch> WithoutRetractions(const Batch& rows, int32_t kind_column) {
  const std::span<const RowKind> kinds = ValuesOf<RowKind>(*rows, kind_column);
  std::vector<int64_t> kept;
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (!IsRetraction(kinds[i])) kept.push_back(i);
  }
  return kept.size() == kinds.size() ? rows : TakeRows(rows, kept);
}

Result<WrittenFiles> DataFileWriter::Write(const DataFile& like, BucketId bucket, int64_t first_sequence,
                                           ChangeReader& changes) const {
  DataFile fresh = like;
  fresh.created_millis = now_millis;
  fresh.source = DataFile::kAppended;
  if (!layout.has_primary_key()) return WriteLog(*this, fresh, bucket, changes);

  WrittenFiles written;
  while (true) {
    // Gathering holds the rows twice, and sorting adds their keys and places.
    WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> some,
                          Gather(changes, std::min(buffer_bytes / 3, layout.options.target_file_bytes)));
    if (!some) return written;
    WEIR_ASSIGN_OR_RETURN(const Batch rows, FileRowsOf(layout, *some, bucket, first_sequence));
    WEIR_RETURN_IF_ERROR(WriteSorted(*this, fresh, rows, written));
    first_sequence += rows->num_rows();
  }
}

Result<std::vector<DataFile>> DataFileWriter::Rewrite(const Merge& merge) const {
  std::vector<std::unique_ptr<BatchReader>> runs;
  runs.reserve(merge.runs.size());
  for (const std::vector<FilePointer>& run : merge.runs) runs.push_back(ReadRun(layout, run));
  const std::unique_ptr<BatchReader> reader =
      layout.has_primary_key()
          ? MergeByKey(std::move(runs), FirstColumns(layout.sequence_column()), layout.sequence_column())
          : std::move(runs.front());

  // A log's files keep their place in the order of IsWrittenBefore().
  const DataFile& newest = *merge.runs.back().back();
  const DataFile like{.place = newest.place,
                      .bucket_count = newest.bucket_count,
                      .level = merge.level,
                      .created_millis = layout.has_primary_key() ? now_millis : newest.created_millis,
                      .source = DataFile::kCompacted};
  // Each file at level 0 is a run of its own.
  Sink sink(*this, {.like = like, .rolls = !layout.has_primary_key() || merge.level > 0});
  while (true) {
    WEIR_ASSIGN_OR_RETURN(Batch rows, reader->Next());
    if (!rows) return sink.Finish();
    if (merge.drops_retractions) {
      WEIR_ASSIGN_OR_RETURN(rows, WithoutRetractions(rows, layout.kind_column()));
    }
    WEIR_RETURN_IF_ERROR(sink.Write(rows));
  }
}

}  // namespace weir::lake::paimon
