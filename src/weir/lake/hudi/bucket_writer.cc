// Rows are held here as a *run*: the columns of a file, but for the two that are the same throughout one, and with a
// last column that marks a deleted key. All may be null, as those of a deleted row can be.
#include "weir/lake/hudi/bucket_writer.h"

#include <absl/strings/escaping.h>
#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/keys.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/java_text.h"

namespace weir::lake::hudi {
namespace {

using Array = std::shared_ptr<arrow::Array>;
using Runs = std::vector<std::unique_ptr<BatchReader>>;

constexpr int kRunMetaColumnCount = kPartitionPath;
constexpr int64_t kBatchRows = 4096;
// How many runs that were spilled are merged into a longer one.
constexpr size_t kMergeWidth = 8;

std::shared_ptr<arrow::Schema> RunSchemaOf(const Layout& layout) {
  arrow::FieldVector fields;
  for (const auto& field : layout.file_schema->fields()) fields.push_back(field->WithNullable(true));
  fields.erase(fields.begin() + kRunMetaColumnCount, fields.begin() + kMetaColumnCount);
  fields.push_back(arrow::field("_hoodie_is_deleted", arrow::boolean()));
  return arrow::schema(std::move(fields));
}

Result<Array> Repeated(std::string text, int64_t count) {
  return FromArrow(arrow::MakeArrayFromScalar(arrow::StringScalar(std::move(text)), count));
}

// append(row, text) adds a row's text to that of the rows before.
template <typename Append>
Array TextColumn(int64_t row_count, Append append) {
  std::string text;
  std::vector<int32_t> ends(row_count + 1);
  for (int64_t row = 0; row < row_count; ++row) {
    append(row, text);
    ends[row + 1] = static_cast<int32_t>(text.size());
  }
  return std::make_shared<arrow::StringArray>(row_count, arrow::Buffer::FromVector(std::move(ends)),
                                              arrow::Buffer::FromString(std::move(text)));
}

void AppendNumber(int64_t number, std::string& text) {
  const fmt::format_int digits(number);
  text.append(digits.data(), digits.size());
}

void AppendKeyValue(const DataType& type, Value value, std::string& text) {
  const size_t size_before = text.size();
  if (value.is_null()) {
    text += "__null__";
  } else if (type.kind == TypeKind::kInt || type.kind == TypeKind::kBigInt) {
    AppendNumber(value.integer(), text);
  } else if (type.kind == TypeKind::kBinary || type.kind == TypeKind::kBytes) {
    text += absl::BytesToHexString(value.bytes());
  } else {
    text += JavaText(type, value);
  }
  if (text.size() == size_before) text += "__empty__";
}

// Makes runs of one bucket's changes.
class Stamper {
 public:
  explicit Stamper(const BucketJob& job)
      : job_(job),
        schema_(RunSchemaOf(job.layout)),
        sequence_prefix_(fmt::format("{}_{}_", job.draft.instant, job.place.bucket)) {
    for (const int32_t place : job.layout.record_key) key_fields_.push_back(job.layout.columns[place]);
  }

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  // With the system columns, and with their types as they are.
  Result<Batch> RowsOf(const Changes& changes) const {
    WEIR_ASSIGN_OR_RETURN(arrow::ArrayVector columns, WithSystemColumns(changes, job_.place.bucket));
    arrow::FieldVector fields;
    for (const Array& column : columns) fields.push_back(arrow::field("", column->type()));
    return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), changes.rows->num_rows(), std::move(columns));
  }

  // Of some of RowsOf(). `deleted` may be null.
  Result<Batch> Stamp(const Batch& rows, Array deleted) {
    const int64_t count = rows->num_rows();
    arrow::ArrayVector columns(kRunMetaColumnCount);
    WEIR_ASSIGN_OR_RETURN(columns[kCommitTime], Repeated(std::to_string(job_.draft.instant.value), count));
    columns[kSequenceNumber] = TextColumn(
        count, [this](int64_t /*row*/, std::string& text) { AppendNumber(sequence_++, text += sequence_prefix_); });
    WEIR_ASSIGN_OR_RETURN(columns[kRecordKey], RecordKeys(*rows));
    columns.insert(columns.end(), rows->columns().begin(), rows->columns().end());
    columns.push_back(std::move(deleted));
    return Conform(schema_, columns, count);
  }

 private:
  // One column's value alone, or "a:1,b:2".
  Result<Array> RecordKeys(const arrow::RecordBatch& rows) const {
    WEIR_ASSIGN_OR_RETURN(Batch keys, FromArrow(rows.SelectColumns(job_.layout.record_key)));
    const auto reader = ArrowRowReader::Make(std::move(keys), key_fields_);
    Arena arena;
    std::vector<Value> key(key_fields_.size());
    return TextColumn(rows.num_rows(), [&](int64_t row, std::string& text) {
      reader->Read(row, arena, key);
      for (size_t part = 0; part < key.size(); ++part) {
        if (part > 0) text += ',';
        if (key.size() > 1) (text += key_fields_[part].name) += ':';
        AppendKeyValue(key_fields_[part].type, key[part], text);
      }
    });
  }

  const BucketJob& job_;
  const std::shared_ptr<arrow::Schema> schema_;
  const std::string sequence_prefix_;
  std::vector<Field> key_fields_;
  int64_t sequence_ = 0;
};

// The last change of each key, as a run in key order.
class SortedChanges final : public BatchReader {
 public:
  static Result<std::unique_ptr<BatchReader>> Of(Stamper& stamper, Changes changes, std::span<const int32_t> key) {
    WEIR_ASSIGN_OR_RETURN(const Keys keys, Keys::Of(*changes.rows, key));
    WEIR_ASSIGN_OR_RETURN(Batch rows, stamper.RowsOf(changes));
    return std::make_unique<SortedChanges>(stamper, std::move(rows), std::move(changes.types),
                                           keys.LastOfEach(keys.Order()));
  }
  SortedChanges(Stamper& stamper, Batch rows, std::vector<ChangeType> types, std::vector<int64_t> order)
      : stamper_(stamper), rows_(std::move(rows)), types_(std::move(types)), order_(std::move(order)) {}

  Result<Batch> Next() override {
    const auto places = std::span(order_).subspan(next_, std::min(kBatchRows, std::ssize(order_) - next_));
    if (places.empty()) return Batch();
    next_ += std::ssize(places);
    WEIR_ASSIGN_OR_RETURN(const auto deleted, FromArrow(arrow::AllocateEmptyBitmap(std::ssize(places))));
    for (int64_t row = 0; const int64_t place : places) {
      const bool is_deleted = types_[place] == ChangeType::kDelete || types_[place] == ChangeType::kUpdateBefore;
      arrow::bit_util::SetBitTo(deleted->mutable_data(), row++, is_deleted);
    }
    WEIR_ASSIGN_OR_RETURN(const Batch rows, TakeRows(rows_, places));
    return stamper_.Stamp(rows, std::make_shared<arrow::BooleanArray>(rows->num_rows(), deleted));
  }

 private:
  Stamper& stamper_;
  const Batch rows_;
  const std::vector<ChangeType> types_;
  const std::vector<int64_t> order_;
  int64_t next_ = 0;
};

template <typename Writer>
Status Drain(BatchReader& reader, Writer& writer) {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, reader.Next());
    if (!rows) return {};
    WEIR_RETURN_IF_ERROR(writer.Write(rows));
  }
}

// One version of a file group, written from runs.
class BaseFileWriter {
 public:
  // The group is that of `previous`, or else the bucket's `index`th new one.
  static Result<BaseFileWriter> Create(const BucketJob& job, const BaseFile* previous, int64_t index = 0) {
    BaseFileWriter writer(job);
    writer.written_.file = {job.place,
                            previous ? previous->group : BaseFile::NewGroup(job.place.bucket, job.draft.version, index),
                            job.draft.instant};
    if (previous) writer.written_.previous = previous->instant;
    ParquetOptions options{.codec = job.layout.options.codec,
                           .fixed_decimals = true,
                           .summarises = false,
                           .footer = {{"parquet.avro.schema", job.layout.file_avro_schema}}};
    options.row_group_bytes = std::clamp(job.context.buffer_bytes / 4, kMiB, options.row_group_bytes);
    WEIR_ASSIGN_OR_RETURN(writer.parquet_, ParquetWriter::Create(job.draft.folder / writer.written_.file.Path(),
                                                                 job.layout.file_schema, options));
    return writer;
  }

  Status Write(const Batch& run) {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, WithoutDeleted(run));
    if (rows->num_rows() == 0) return {};
    WEIR_ASSIGN_OR_RETURN(Array partition, Repeated(written_.file.place.partition, rows->num_rows()));
    WEIR_ASSIGN_OR_RETURN(Array name, Repeated(written_.file.Name(), rows->num_rows()));
    arrow::ArrayVector columns = rows->columns();
    columns.pop_back();
    columns.insert(columns.begin() + kPartitionPath, {std::move(partition), std::move(name)});
    WEIR_ASSIGN_OR_RETURN(const Batch stored, Conform(job_->layout.file_schema, columns, rows->num_rows()));
    return parquet_->Write(stored);
  }

  // Each row keeps the instant that first wrote it, for incremental reads.
  Status Copy(const BaseFile& file) {
    WEIR_ASSIGN_OR_RETURN(const auto reader,
                          ReadParquet(job_->table / file.Path(), file.size_bytes, RunSchemaOf(job_->layout)));
    return Drain(*reader, *this);
  }

  bool is_full() const { return std::cmp_greater_equal(parquet_->size_bytes(), job_->layout.options.file_bytes); }

  Result<Edit::Written> Finish() {
    WEIR_ASSIGN_OR_RETURN(const FileSummary summary, parquet_->Finish());
    written_.file.size_bytes = summary.size_bytes;
    written_.row_count = summary.row_count;
    return written_;
  }

 private:
  explicit BaseFileWriter(const BucketJob& job) : job_(&job) {}

  static Result<Batch> WithoutDeleted(const Batch& run) {
    const arrow::BooleanArray deleted(run->column_data().back());
    if (deleted.true_count() == 0) return run;
    std::vector<int64_t> kept;
    for (int64_t row = 0; row < run->num_rows(); ++row) {
      if (deleted[row] != true) kept.push_back(row);
    }
    return TakeRows(run, kept);
  }

  const BucketJob* job_;
  std::unique_ptr<ParquetWriter> parquet_;
  Edit::Written written_;
};

// The runs that did not fit in memory, oldest first, in the scratch folder. Each time that kMergeWidth are of one
// length they become one, so that few are ever open together.
class SpilledRuns {
 public:
  SpilledRuns(const BucketJob& job, std::shared_ptr<arrow::Schema> schema, std::vector<int32_t> key)
      : job_(job), schema_(std::move(schema)), key_(std::move(key)) {}
  SpilledRuns(const SpilledRuns&) = delete;
  ~SpilledRuns() {
    for (const Spill& spill : spills_) std::ignore = spill.file.Remove();
  }

  Status Add(BatchReader& run) {
    WEIR_RETURN_IF_ERROR(Write(run, 0));
    while (spills_.size() >= kMergeWidth && spills_[spills_.size() - kMergeWidth].level == spills_.back().level) {
      const size_t first = spills_.size() - kMergeWidth;
      Runs runs;
      WEIR_RETURN_IF_ERROR(Open(runs, first));
      WEIR_RETURN_IF_ERROR(Write(*MergeByKey(std::move(runs), key_, std::nullopt), spills_.back().level + 1));
      for (size_t place = first; place + 1 < spills_.size(); ++place)
        WEIR_RETURN_IF_ERROR(spills_[place].file.Remove());
      spills_.erase(spills_.begin() + first, spills_.end() - 1);
    }
    return {};
  }

  Status Open(Runs& runs, size_t first = 0) const {
    for (const Spill& spill : std::span(spills_).subspan(first)) {
      WEIR_ASSIGN_OR_RETURN(runs.emplace_back(), ReadParquet(spill.file, spill.size_bytes, schema_));
    }
    return {};
  }

 private:
  struct Spill {
    Location file;
    int level = 0;
    uint64_t size_bytes = 0;
  };

  Status Write(BatchReader& run, int level) {
    WEIR_ASSIGN_OR_RETURN(const Location scratch, job_.context.storage.Locate(job_.context.scratch_folder));
    Spill& spill = spills_.emplace_back(scratch / fmt::format("{}.parquet", RandomToken()), level);
    WEIR_ASSIGN_OR_RETURN(
        const auto writer,
        ParquetWriter::Create(spill.file, schema_, {.codec = "lz4", .row_group_bytes = kMiB / 2, .summarises = false}));
    WEIR_RETURN_IF_ERROR(Drain(run, *writer));
    WEIR_ASSIGN_OR_RETURN(const FileSummary summary, writer->Finish());
    spill.size_bytes = summary.size_bytes;
    return {};
  }

  const BucketJob& job_;
  const std::shared_ptr<arrow::Schema> schema_;
  const std::vector<int32_t> key_;
  std::vector<Spill> spills_;
};

// Tells whether a reader has more, without losing it.
class Lookahead final : public ChangeReader {
 public:
  explicit Lookahead(ChangeReader& reader) : reader_(reader) {}

  Result<bool> HasMore() {
    if (!held_ && !has_ended_) {
      WEIR_ASSIGN_OR_RETURN(held_, reader_.Next());
    }
    has_ended_ = !held_;
    return !has_ended_;
  }
  Result<std::optional<Changes>> Next() override {
    WEIR_RETURN_IF_ERROR(HasMore());
    return std::exchange(held_, std::nullopt);
  }

 private:
  ChangeReader& reader_;
  std::optional<Changes> held_;
  bool has_ended_ = false;
};

}  // namespace

Result<WrittenFiles> AppendRows(const BucketJob& job, std::span<const BaseFile> live, ChangeReader& changes) {
  const Options& options = job.layout.options;
  const bool has_small =
      !live.empty() && std::cmp_less(live.back().size_bytes, std::min(options.small_file_bytes, options.file_bytes));
  Stamper stamper(job);
  WrittenFiles written;
  std::optional<BaseFileWriter> writer;
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> next, changes.Next());
    if (!next) break;
    WEIR_ASSIGN_OR_RETURN(const Batch rows, stamper.RowsOf(*next));
    for (int64_t first = 0; first < rows->num_rows(); first += kBatchRows) {
      if (!writer) {
        const BaseFile* small = has_small && written.empty() ? &live.back() : nullptr;
        WEIR_ASSIGN_OR_RETURN(writer, BaseFileWriter::Create(job, small, std::ssize(written)));
        if (small) WEIR_RETURN_IF_ERROR(writer->Copy(*small));
      }
      WEIR_ASSIGN_OR_RETURN(const Batch run, stamper.Stamp(rows->Slice(first, kBatchRows), nullptr));
      WEIR_RETURN_IF_ERROR(writer->Write(run));
      if (!writer->is_full()) continue;
      WEIR_ASSIGN_OR_RETURN(written.emplace_back(), writer->Finish());
      writer.reset();
    }
  }
  if (writer) {
    WEIR_ASSIGN_OR_RETURN(written.emplace_back(), writer->Finish());
  }
  return written;
}

Result<WrittenFiles> MergeChanges(const BucketJob& job, const BaseFile* base, bool replaces, ChangeReader& changes) {
  Lookahead reader(changes);
  WEIR_ASSIGN_OR_RETURN(bool has_more, reader.HasMore());
  if (!has_more && !(replaces && base)) return WrittenFiles();

  const std::vector<int32_t>& key = job.layout.table->stored_key;
  std::vector<int32_t> run_key = key;
  for (int32_t& place : run_key) place += kRunMetaColumnCount;
  Stamper stamper(job);
  SpilledRuns spilled(job, stamper.schema(), run_key);
  std::unique_ptr<BatchReader> newest;
  while (has_more) {
    newest.reset();
    // Gathering holds the rows twice, and sorting takes about as much again.
    WEIR_ASSIGN_OR_RETURN(std::optional<Changes> gathered, Gather(reader, job.context.buffer_bytes / 3));
    WEIR_ASSIGN_OR_RETURN(newest, SortedChanges::Of(stamper, *std::move(gathered), key));
    WEIR_ASSIGN_OR_RETURN(has_more, reader.HasMore());
    if (has_more) WEIR_RETURN_IF_ERROR(spilled.Add(*newest));
  }

  Runs runs;
  if (base && !replaces) {
    WEIR_ASSIGN_OR_RETURN(runs.emplace_back(),
                          ReadParquet(job.table / base->Path(), base->size_bytes, stamper.schema()));
  }
  WEIR_RETURN_IF_ERROR(spilled.Open(runs));
  if (newest) runs.push_back(std::move(newest));
  WEIR_ASSIGN_OR_RETURN(BaseFileWriter writer, BaseFileWriter::Create(job, base));
  WEIR_RETURN_IF_ERROR(Drain(*MergeByKey(std::move(runs), run_key, std::nullopt), writer));
  WEIR_ASSIGN_OR_RETURN(Edit::Written written, writer.Finish());
  return WrittenFiles{std::move(written)};
}

Result<Edit::Written> JoinFiles(const BucketJob& job, std::span<const BaseFile> files) {
  WEIR_ASSIGN_OR_RETURN(BaseFileWriter writer, BaseFileWriter::Create(job, &files.front()));
  for (const BaseFile& file : files) WEIR_RETURN_IF_ERROR(writer.Copy(file));
  return writer.Finish();
}

}  // namespace weir::lake::hudi
