#include "weir/cli/load/loader.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/cli/load/arrow_result.h"
#include "weir/cli/load/column_names.h"
#include "weir/cli/load/progress.h"
#include "weir/cli/selection.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

// Nobody waits for a file's rows one by one, and full batches compress better.
constexpr Milliseconds kFileLinger{1000};

// In live JSON only the first object has been seen. A log can take any column later. An update must know its columns.
Result<std::vector<int32_t>> ColumnsOfLiveJson(const TableInfo& table, std::span<const std::string> chosen,
                                               const std::vector<int32_t>& seen) {
  if (chosen.empty() && table.has_primary_key()) return seen;
  for (const std::string& name : chosen) {
    if (!MatchColumn(table.schema().columns, name)) WEIR_RETURN_IF_ERROR(FindColumn(table, name));
  }
  std::vector<int32_t> columns;
  for (int32_t column = 0; column < std::ssize(table.schema().columns); ++column) {
    if (IsChosen(chosen, table.schema().columns[column].name)) columns.push_back(column);
  }
  return columns;
}

}  // namespace

// The writer for one input.
class Loader::Sink {
 public:
  Sink(const client::Table& table, bool overwrite) : table_(table), options_{.overwrite = overwrite} {}

  const TableInfo& table() const { return table_.info(); }
  bool is_open() const { return writer_ != nullptr; }

  Status Open(std::span<const int32_t> columns, bool live) {
    if (columns.empty()) return Error(ErrorCode::kInvalidArgument, "it has no column of the table");
    if (!live) options_.linger = kFileLinger;
    for (const int32_t column : columns) options_.columns.push_back(table().schema().columns[column].name);
    WEIR_ASSIGN_OR_RETURN(writer_, table_.NewWriter(options_));
    return {};
  }

  Status Write(const arrow::RecordBatch& batch) {
    passed_rows_ += batch.num_rows();
    if (batch.num_columns() == std::ssize(options_.columns)) return writer_->Write(batch);
    std::vector<int> wanted;
    wanted.reserve(options_.columns.size());
    for (const std::string& name : options_.columns) wanted.push_back(batch.schema()->GetFieldIndex(name));
    WEIR_ASSIGN_OR_RETURN(const auto narrowed, FromArrow(batch.SelectColumns(wanted)));
    return writer_->Write(*narrowed);
  }

  Status Flush() { return is_open() ? writer_->Flush() : Status(); }
  int64_t written_rows() const { return is_open() ? writer_->acknowledged_rows() : 0; }
  int64_t passed_rows() const { return passed_rows_; }

 private:
  const client::Table& table_;
  client::WriterOptions options_;
  std::unique_ptr<client::Writer> writer_;
  int64_t passed_rows_ = 0;
};

ConvertOptions Loader::ConvertOptionsFor(const Input& input, const TableInfo& table) const {
  return {.chosen = options_.columns,
          .keep_rejects = rejects_.has_value(),
          .live = input.is_live(),
          .fixed_columns = input.is_live() && options_.columns.empty() && table.has_primary_key()};
}

Status Loader::Record(const Input& input, const Converted& converted, Findings& findings) {
  findings.columns = converted.columns;
  findings.rows += converted.rows;
  findings.empty_rows += converted.empty_rows;
  findings.blank_rows += converted.blank_rows;
  return converted.rejects.empty() ? Status() : rejects_->Add(input.name(), converted.rejects);
}

void Loader::Report(const Input& input, const Findings& findings) {
  empty_rows_ += findings.empty_rows;
  if (findings.title_lines > 0)
    fmt::print(stderr, "{}: skipped {} above the header.\n", input.name(), CountOf(findings.title_lines, "line"));
  if (findings.blank_rows > 0) {
    fmt::print(stderr, "{}: skipped {} with nothing but delimiters; see --all-rows.\n", input.name(),
               CountOf(findings.blank_rows, "row"));
  }
}

Status Loader::Check(const TableInfo& table) {
  if (options_.rejects) {
    WEIR_ASSIGN_OR_RETURN(rejects_, RejectsFile::Create(*options_.rejects));
  }
  for (Input& input : inputs_) {
    const Result<Findings> findings = input.is_live() ? Findings() : CheckInput(input, table);
    if (!findings.ok()) return findings.error().In("{}", input.name());
    findings_.push_back(*findings);
  }
  return {};
}

Result<Loader::Findings> Loader::CheckInput(Input& input, const TableInfo& table) {
  const RejectsFile::Mark first_reject = rejects_ ? rejects_->end() : RejectsFile::Mark();
  Findings findings;
  WEIR_RETURN_IF_ERROR(input.Read(options_.text, [&](Source& source) -> Status {
    findings = {.title_lines = source.title_lines()};
    if (rejects_) WEIR_RETURN_IF_ERROR(rejects_->CutTo(first_reject));
    ProgressBar progress("Checking " + input.name(), source);
    return Convert(source, table, ConvertOptionsFor(input, table), [&](const Converted& converted) -> Status {
      for (const auto& batch : converted.batches) spool_.Add(*batch, findings.spooled);
      progress.CountRows(converted.rows);
      return Record(input, converted, findings);
    });
  }));
  return findings;
}

Status Loader::Write(const client::Table& table) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    Input& input = inputs_[i];
    Sink sink(table, options_.overwrite);
    const Status passed = input.is_live() ? WriteLive(input, sink) : WriteFile(input, findings_[i], sink);
    const Status flushed = sink.Flush();
    written_rows_ += sink.written_rows();
    if (passed.ok() && flushed.ok()) {
      Report(input, findings_[i]);
      continue;
    }
    std::string account = "Nothing was written.";
    if (!flushed.ok() && sink.passed_rows() > sink.written_rows()) {
      account = fmt::format(
          "The server acknowledged {}. It may hold some of {} more that were on their way, and none after those.",
          CountOf(written_rows_, "row"), sink.passed_rows() - sink.written_rows());
    } else if (written_rows_ > 0) {
      account = fmt::format("The first {} {} written, and no others.", CountOf(written_rows_, "row"),
                            written_rows_ == 1 ? "was" : "were");
    }
    const Error& error = flushed.ok() ? passed.error() : flushed.error();
    return Error(error.code(), "{}: {}\n{}", input.name(), error.message(), account);
  }
  return {};
}

Status Loader::WriteFile(Input& input, const Findings& findings, Sink& sink) {
  if (findings.rows == 0) return {};
  WEIR_RETURN_IF_ERROR(sink.Open(findings.columns, /*live=*/false));
  ProgressBar progress("Loading " + input.name(), findings.rows);
  const auto write = [&](const arrow::RecordBatch& batch) {
    progress.CountRows(batch.num_rows());
    return sink.Write(batch);
  };
  if (findings.spooled.is_whole) return spool_.Replay(findings.spooled, write);
  return input.Read(options_.text, [&](Source& source) {
    return Convert(source, sink.table(), ConvertOptionsFor(input, sink.table()),
                   [&](const Converted& converted) -> Status {
                     for (const auto& batch : converted.batches) WEIR_RETURN_IF_ERROR(write(*batch));
                     return Status();
                   });
  });
}

Status Loader::WriteLive(Input& input, Sink& sink) {
  Findings findings;
  WEIR_RETURN_IF_ERROR(input.Read(options_.text, [&](Source& source) {
    findings.title_lines = source.title_lines();
    ProgressBar progress("Loading " + input.name(), source);
    return Convert(
        source, sink.table(), ConvertOptionsFor(input, sink.table()), [&](const Converted& converted) -> Status {
          WEIR_RETURN_IF_ERROR(Record(input, converted, findings));
          if (converted.rows > 0 && !sink.is_open()) {
            std::vector<int32_t> columns = converted.columns;
            if (source.kind() == Source::Kind::kGrowing) {
              WEIR_ASSIGN_OR_RETURN(columns, ColumnsOfLiveJson(sink.table(), options_.columns, converted.columns));
            }
            WEIR_RETURN_IF_ERROR(sink.Open(columns, /*live=*/true));
          }
          for (const auto& batch : converted.batches) WEIR_RETURN_IF_ERROR(sink.Write(*batch));
          progress.CountRows(converted.rows);
          return Status();
        });
  }));
  Report(input, findings);
  return {};
}

}  // namespace weir::cli
