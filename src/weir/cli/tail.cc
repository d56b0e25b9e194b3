// weir tail: prints a log or a changelog.
#include <arrow/array/array_primitive.h>

#include "weir/cli/commands.h"
#include "weir/cli/printer.h"
#include "weir/cli/remote.h"
#include "weir/cli/selection.h"

namespace weir::cli {
namespace {

using client::LogPosition;

constexpr Milliseconds kIdleWait{200};
constexpr const char* kChangeType = "_change_type";

struct TailOptions {
  TableArgument table;
  SelectionOptions selection;
  std::string from = "earliest";
  bool follow = false;
  bool offsets = false;
  std::string format;
};

Result<LogPosition> ParseStart(const std::string& text) {
  if (text == "earliest") return LogPosition::Earliest();
  if (text == "latest") return LogPosition::Latest();
  if (const auto moment = ReadMoment(text, SystemClock().Now())) return LogPosition::At(*moment);
  return UsageError(fmt::format(
      "--from: '{}' is not earliest, latest, a time such as 2024-03-09T13:05:00Z, or an age such as 10min", text));
}

// The columns that come before the table's own. No table may use their names.
class RecordColumns {
 public:
  RecordColumns(bool offsets, bool changes) : offsets_(offsets), changes_(changes) {}

  std::vector<Field> Before(const std::vector<Field>& columns) const {
    std::vector<Field> all;
    if (offsets_) {
      all = {{"__bucket", {TypeKind::kInt}},
             {"__offset", {TypeKind::kBigInt}},
             {"__timestamp", {.kind = TypeKind::kTimestampLtz, .precision = 3}}};
    }
    if (changes_) all.push_back({kChangeType, {TypeKind::kString}});
    all.insert(all.end(), columns.begin(), columns.end());
    return all;
  }

  Row Before(Row row, const client::LogRecords& records, int64_t index) {
    all_.clear();
    if (offsets_) {
      all_ = {Value::Integer(records.bucket.bucket.value), Value::Integer(records.first_offset.value + index),
              Value::Timestamp(ToEpochMillis(records.commit_time), 0)};
    }
    if (changes_) all_.push_back(Value::Bytes(format_as(records.changes[index])));
    all_.insert(all_.end(), row.begin(), row.end());
    return all_;
  }

  Row Before(Row row, const client::HistoryRows& history, int64_t index) {
    all_.assign(offsets_ ? 3 : 0, Value());
    if (offsets_ && history.bucket) {
      all_ = {Value::Integer(history.bucket->value),
              Value::Integer(static_cast<const arrow::Int64Array&>(*history.offsets).Value(index)),
              Value::Timestamp(static_cast<const arrow::TimestampArray&>(*history.commit_times).Value(index), 0)};
    }
    all_.insert(all_.end(), row.begin(), row.end());
    return all_;
  }

 private:
  bool offsets_;
  bool changes_;
  std::vector<Value> all_;
};

struct Output {
  Selection& selection;
  RecordColumns& extra;
  Printer& printer;
  bool is_empty = true;

  bool wants_more() const { return !selection.full() && !printer.closed(); }

  template <typename Records>
  void Add(const Records& records) {
    is_empty = false;
    VisitRows(*records.rows, selection.read_columns(), [&](int64_t index, Row row) {
      if (const auto shown = selection.Take(row)) printer.Add(extra.Before(*shown, records, index));
      return wants_more();
    });
  }
};

Status PrintLog(client::LogScanner& scanner, Output& output, bool follow) {
  // Whoever follows a log sees each record as soon as no other is at hand.
  for (Milliseconds wait = kIdleWait; !scanner.done() && output.wants_more();) {
    WEIR_ASSIGN_OR_RETURN(const auto records, scanner.Next(wait));
    wait = records && follow ? Milliseconds::zero() : kIdleWait;
    if (records) {
      output.Add(*records);
    } else if (follow) {
      WEIR_RETURN_IF_ERROR(output.printer.Flush());
    }
  }
  return {};
}

// Prints what comes from the lake, and returns the scan of the log after it, or null if no more is wanted.
Result<std::unique_ptr<client::LogScanner>> PrintHistory(const client::Table& table, const client::LogScanOptions& scan,
                                                         Output& output) {
  if (scan.start.kind != LogPosition::Kind::kEarliest) return table.ScanLog(scan);
  WEIR_ASSIGN_OR_RETURN(const auto history, table.ScanHistory(scan));
  do {
    WEIR_ASSIGN_OR_RETURN(const auto rows, history->Next());
    if (!rows) return history->ScanLog();
    output.Add(*rows);
  } while (output.wants_more());
  return nullptr;
}

Status Tail(TailOptions& options) {
  client::LogScanOptions scan;
  WEIR_ASSIGN_OR_RETURN(scan.start, ParseStart(options.from));
  WEIR_ASSIGN_OR_RETURN(const client::Table table, options.table.Open());
  std::vector<std::string>& columns = options.selection.columns;
  if (table.info().has_primary_key() && columns.size() > 1) std::erase(columns, kChangeType);  // It is printed anyway.
  WEIR_ASSIGN_OR_RETURN(Selection selection, Selection::Make(table.info(), options.selection));
  scan.columns = selection.read_names();
  scan.partitions = options.selection.partitions;
  scan.filter = selection.filter();
  if (options.follow) scan.end.reset();

  RecordColumns extra(options.offsets, table.info().has_primary_key());
  const auto printer = Printer::Make(options.format, extra.Before(selection.shown_columns()));
  Output output{selection, extra, *printer};
  const auto log = PrintHistory(table, scan, output);
  if (!log.ok() && output.is_empty) return log.error();  // With no heading above it.
  Status scanned = log.ok() && *log ? PrintLog(**log, output, options.follow) : log.status();
  WEIR_RETURN_IF_ERROR(printer->Flush());
  return scanned;
}

}  // namespace

void AddTail(Command program) {
  const Command tail = program.Subcommand("tail", "Print a log table, or the changes to a primary-key table");
  auto& options = tail.Keep<TailOptions>();
  options.table.AddTo(tail);
  tail.Add("--from", options.from, "earliest, latest, a time such as 2024-03-09T13:05:00Z, or an age such as 10min")
      .Named("START");
  tail.Add("-f,--follow", options.follow, "Wait for new rows rather than stop at the current end");
  AddSelectionOptions(tail, options.selection);
  tail.Add("--offsets", options.offsets, "Also print each row's bucket, offset and commit time");
  AddFormatOption(tail, options.format);
  tail.Footer(
      "Examples:\n"
      "  weir tail shop.orders --from 10min --follow\n"
      "  weir tail shop.orders --columns item,amount --where 'amount>=100' --format json");
  tail.Runs([&options] { return Tail(options); });
}

}  // namespace weir::cli
