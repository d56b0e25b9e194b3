#include "weir/cli/load/converter.h"

#include <algorithm>
#include <deque>
#include <future>
#include <numeric>

#include "weir/base/threads.h"
#include "weir/cli/load/table_rows.h"
#include "weir/record/arrow_bridge.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr size_t kBatchBytes = 2 * kMiB;
constexpr size_t kCellBytes = 8;  // Roughly, and without any text.
constexpr size_t kMaxThreads = 8;

// Gathers the rows of one source, on one thread.
class Gatherer {
 public:
  Gatherer(Source& source, const TableInfo& table, const ConvertOptions& options)
      : source_(source), table_(table), options_(options), rows_(table, source, options.chosen) {}

  Status Start() {
    WEIR_RETURN_IF_ERROR(rows_.Start());
    columns_ = rows_.columns();
    if (source_.kind() == Source::Kind::kGrowing) {
      columns_.resize(table_.schema().columns.size());
      std::iota(columns_.begin(), columns_.end(), 0);
    }
    std::ranges::sort(columns_);
    std::vector<Field> fields;
    for (const int32_t column : columns_) {
      const Field& field = fields.emplace_back(table_.schema().columns[column]);
      if (IsText(field.type.kind) || IsBinary(field.type.kind)) with_bytes_.push_back(column);
      if (field.type.is_nested()) with_items_.push_back(column);
    }
    batch_ = ArrowRowWriter::Make(fields);
    return {};
  }

  // Adds up to one batch to `out`, even if it then fails. False at the end.
  Result<bool> Gather(Converted& out) {
    const int64_t rows_before = out.rows;
    const int64_t blank_before = source_.blank_rows();
    Result<bool> more = AddRows(out);
    out.columns = rows_.columns();
    if (first_width_ && options_.fixed_columns) out.columns.resize(*first_width_);
    out.blank_rows += source_.blank_rows() - blank_before;
    if (out.rows > rows_before) {
      WEIR_ASSIGN_OR_RETURN(auto batch, batch_->Finish());
      out.batches.push_back(std::move(batch));
    }
    return more;
  }

 private:
  Result<bool> AddRows(Converted& out) {
    for (size_t size_bytes = 0; size_bytes < kBatchBytes;) {
      const Result<bool> found = rows_.Next();
      if (found.ok() && !*found) return false;
      if (found.ok()) {
        if (!first_width_) first_width_ = rows_.columns().size();
        if (options_.fixed_columns && rows_.columns().size() > *first_width_) {
          return Error(ErrorCode::kInvalidArgument,
                       "{}: it has a column that the first row lacks; name them all with --columns", source_.place());
        }
        size_bytes += Add(rows_.row(), out);
      } else if (options_.keep_rejects && found.error().code() == kBadRow) {
        const Reject& reject = out.rejects.emplace_back(
            Reject{source_.number(), std::string(rows_.bad_column()), found.error().message(), source_.text()});
        size_bytes += reject.error.size() + reject.text.size();
      } else {
        return found.error();
      }
      if (options_.live && source_.is_drained()) break;
    }
    return true;
  }

  // Returns about how large the row is.
  size_t Add(Row row, Converted& out) {
    size_t size_bytes = columns_.size() * kCellBytes;
    for (const int32_t column : with_bytes_) size_bytes += row[column].bytes().size();
    for (const int32_t column : with_items_) size_bytes += row[column].items().size_bytes();
    if (columns_.size() < row.size()) {
      chosen_.clear();
      for (const int32_t column : columns_) chosen_.push_back(row[column]);
      row = chosen_;
    }
    batch_->Add(row);
    ++out.rows;
    out.empty_rows += static_cast<int>(std::ranges::all_of(row, &Value::is_null));
    return size_bytes;
  }

  Source& source_;
  const TableInfo& table_;
  const ConvertOptions& options_;
  TableRows rows_;
  std::optional<size_t> first_width_;
  std::vector<int32_t> columns_;  // Of a batch.
  std::vector<int32_t> with_bytes_;
  std::vector<int32_t> with_items_;
  std::vector<Value> chosen_;
  std::unique_ptr<ArrowRowWriter> batch_;
};

struct PartOutcome {
  Converted converted;
  Status status;
};

PartOutcome ConvertPart(Source& part, const TableInfo& table, const ConvertOptions& options) {
  Gatherer gatherer(part, table, options);
  PartOutcome outcome{.status = gatherer.Start()};
  for (bool more = outcome.status.ok(); more;) {
    const Result<bool> gathered = gatherer.Gather(outcome.converted);
    outcome.status = gathered.status();
    more = gathered.ok() && *gathered;
  }
  return outcome;
}

Status ConvertInParts(Source& source, const TableInfo& table, const ConvertOptions& options,
                      absl::FunctionRef<Status(const Converted&)> take) {
  const size_t threads = std::min(UsableCores(), kMaxThreads);
  const std::unique_ptr<Executor> pool = MakeThreadPool("convert", threads);
  std::deque<std::future<PartOutcome>> pending;
  Status read;  // Its error comes after those of the parts before it.
  for (bool more = true;;) {
    while (more && pending.size() < 2 * threads) {
      Result<std::unique_ptr<Source>> part = source.TakePart();
      read = part.status();
      more = part.ok() && *part != nullptr;
      if (!more) break;
      std::packaged_task<PartOutcome()> task(
          [&table, &options, own = *std::move(part)] { return ConvertPart(*own, table, options); });
      pending.push_back(task.get_future());
      pool->Post(std::move(task));
    }
    if (pending.empty()) return read;
    const PartOutcome outcome = pending.front().get();
    pending.pop_front();
    WEIR_RETURN_IF_ERROR(take(outcome.converted));
    WEIR_RETURN_IF_ERROR(outcome.status);
  }
}

}  // namespace

Status Convert(Source& source, const TableInfo& table, const ConvertOptions& options,
               absl::FunctionRef<Status(const Converted&)> take) {
  Gatherer gatherer(source, table, options);
  WEIR_RETURN_IF_ERROR(gatherer.Start());
  if (source.is_divisible()) return ConvertInParts(source, table, options, take);
  while (true) {
    Converted converted;
    const Result<bool> more = gatherer.Gather(converted);
    WEIR_RETURN_IF_ERROR(take(converted));
    if (!more.ok() || !*more) return more.status();
  }
}

}  // namespace weir::cli
