// The call that reads a log or a changelog. It keeps nothing between requests: the client holds a cursor.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "weir/coordinator/catalog.h"
#include "weir/server/api/row_output.h"
#include "weir/text/arguments.h"
#include "weir/text/printed_rows.h"
#include "weir/text/value_text.h"

namespace weir::api {
namespace {

using client::BucketOffsets;
using client::LogPosition;

constexpr int64_t kMostRecords = 10'000;
constexpr int64_t kLongestWaitMs = 60'000;
// How soon a request that is waiting notices that its client has gone.
constexpr Milliseconds kAbandonCheck{100};
constexpr int64_t kNoPartition = -1;

// "TABLE,PARTITION:BUCKET:OFFSET,..."
std::string EncodeCursor(TableId table, const BucketOffsets& positions) {
  std::string cursor = fmt::to_string(table);
  for (const auto& [id, offset] : positions)
    cursor += fmt::format(",{}:{}:{}", id.partition ? id.partition->value : kNoPartition, id.bucket, offset);
  return cursor;
}

Result<BucketOffsets> DecodeCursor(const TableInfo& table, std::string_view cursor) {
  const Error foreign(ErrorCode::kInvalidArgument, "the cursor is not one that {} has given", table.path);
  const std::pair<std::string_view, std::string_view> halves = absl::StrSplit(cursor, absl::MaxSplits(',', 1));
  if (halves.first != fmt::to_string(table.id)) return foreign;
  BucketOffsets positions;
  for (const std::string_view entry : absl::StrSplit(halves.second, ',', absl::SkipEmpty())) {
    const std::vector<std::string_view> numbers = absl::StrSplit(entry, absl::MaxSplits(':', 2));
    TableBucket id{table.id, PartitionId()};
    Offset offset;
    if (numbers.size() != 3 || !absl::SimpleAtoi(numbers[0], &id.partition->value) ||
        !absl::SimpleAtoi(numbers[1], &id.bucket.value) || !absl::SimpleAtoi(numbers[2], &offset.value) ||
        offset.value < 0) {
      return foreign;
    }
    if (id.partition->value == kNoPartition) id.partition.reset();
    positions[id] = offset;
  }
  return positions;
}

Result<LogPosition> ParseStart(const std::string& text) {
  if (text == "earliest") return LogPosition::Earliest();
  if (text == "latest") return LogPosition::Latest();
  if (const auto moment = ReadMoment(text, SystemClock().Now())) return LogPosition::At(*moment);
  return Error(ErrorCode::kInvalidArgument,
               "from: {} is not earliest, latest, a time such as 2024-03-09T13:05:00Z, or an age such as 10min",
               Quoted(text));
}

// The records from where the client is to the log's end.
class Backlog {
 public:
  Backlog(const Call& call, const client::Table& table, client::ScanOptions scope)
      : call_(call), table_(table), scope_(std::move(scope)) {}

  Status StartAt(LogPosition start) {
    WEIR_ASSIGN_OR_RETURN(positions_, table_.ListOffsets(start, scope_));
    return {};
  }
  void StartAt(BucketOffsets positions) { positions_ = std::move(positions); }

  // Takes in new partitions from their start, forgets dropped ones, and passes over what has expired.
  Status Measure() {
    WEIR_ASSIGN_OR_RETURN(BucketOffsets starts, table_.ListOffsets(LogPosition::Earliest(), scope_));
    WEIR_ASSIGN_OR_RETURN(const BucketOffsets ends, table_.ListOffsets(LogPosition::Latest(), scope_));
    ends_.clear();
    for (auto& [id, start] : starts) {
      if (const auto known = positions_.find(id); known != positions_.end()) {
        skipped_ += std::max<int64_t>(start - known->second, 0);
        start = std::max(start, known->second);
      }
      if (const auto end = ends.find(id); end != ends.end() && end->second > start) ends_.insert(*end);
    }
    positions_ = std::move(starts);
    return {};
  }

  // Ends at once if there are records.
  Status Await(Milliseconds wait) {
    if (!ends_.empty() || wait.count() == 0) return {};
    const MonotonicTime deadline = SystemClock().Monotonic() + wait;
    WEIR_ASSIGN_OR_RETURN(const auto scanner, table_.ScanLog({scope_, {}, std::nullopt, positions_}));
    while (SystemClock().Monotonic() < deadline && !call_.request.is_abandoned()) {
      WEIR_ASSIGN_OR_RETURN(const auto records, scanner->Next(kAbandonCheck));
      if (records) return Measure();
    }
    return {};
  }

  // Skips all but the newest `count` records, which the buckets share as evenly as they can.
  void KeepNewest(int64_t count) {
    std::multimap<int64_t, TableBucket> by_length;
    for (const auto& [id, end] : ends_) by_length.emplace(end - positions_[id], id);
    for (auto buckets_left = std::ssize(by_length); const auto& [length, id] : by_length) {
      const int64_t kept = std::min(length, count / buckets_left--);
      count -= kept;
      skipped_ += length - kept;
      positions_[id] = ends_[id] - kept;
      if (kept == 0) ends_.erase(id);
    }
  }

  Result<Json> Read(int64_t limit, RowOutput output) {
    Json read = Json::Array();
    if (ends_.empty()) return read;
    client::LogScanOptions options{scope_, {}, std::nullopt, positions_, ends_};
    for (const auto& [id, end] : ends_) options.buckets.push_back(id);
    WEIR_ASSIGN_OR_RETURN(const auto scanner, table_.ScanLog(options));
    const std::vector<Field>& columns = table_.info().schema().columns;
    const auto wants_more = [&] { return limit > 0 && !output.is_full(); };
    while (wants_more() && !scanner->done() && !call_.request.is_abandoned()) {
      WEIR_ASSIGN_OR_RETURN(const auto records, scanner->Next(kAbandonCheck));
      if (!records) continue;
      const Json partition = NameOfPartition(records->bucket);
      VisitRows(*records->rows, columns, [&](int64_t index, Row row) {
        read.Add(Json::Object({{"partition", partition},
                               {"bucket", records->bucket.bucket},
                               {"offset", records->first_offset + index},
                               {"time", records->commit_time},
                               {"change", format_as(records->changes[index])},
                               {"row", output.AsObject(row, columns)}}));
        positions_[records->bucket] = records->first_offset + index + 1;
        --limit;
        return wants_more();
      });
    }
    // A batch that a merge engine ignored has an offset and no record.
    if (wants_more()) {
      for (const auto& [id, offset] : scanner->positions()) positions_[id] = offset;
    }
    return read;
  }

  const BucketOffsets& positions() const { return positions_; }
  int64_t skipped() const { return skipped_; }

 private:
  Json NameOfPartition(const TableBucket& id) const {
    const std::shared_ptr<const Catalog> catalog = call_.node.catalog();
    const TableEntry* const table = catalog->FindTable(id.table);
    const PartitionEntry* const partition = table == nullptr ? nullptr : table->FindPartition(id.partition);
    return partition == nullptr ? std::nullopt : Json::UnlessEmpty(partition->name);
  }

  const Call& call_;
  const client::Table& table_;
  const client::ScanOptions scope_;
  BucketOffsets positions_;
  BucketOffsets ends_;  // Of the buckets that have something to read.
  int64_t skipped_ = 0;
};

}  // namespace

Result<Json> Tail(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const RowOutput output, RowOutput::For(call));
  WEIR_ASSIGN_OR_RETURN(const Arguments arguments, Arguments::Parse(call.request.body, {"from", "cursor", "partition",
                                                                                        "limit", "newest", "wait_ms"}));
  WEIR_ASSIGN_OR_RETURN(const int64_t limit, arguments.Integer("limit", 1, kMostRecords, 100));
  WEIR_ASSIGN_OR_RETURN(const int64_t wait_ms, arguments.Integer("wait_ms", 0, kLongestWaitMs, 0));
  WEIR_ASSIGN_OR_RETURN(const bool keeps_newest, arguments.Flag("newest"));
  WEIR_ASSIGN_OR_RETURN(const LogPosition start, ParseStart(arguments.Text("from").value_or("earliest")));
  WEIR_ASSIGN_OR_RETURN(const client::Table table, call.OpenTable());

  client::ScanOptions scope;
  if (const auto partition = arguments.Text("partition")) scope.partitions = {*partition};
  Backlog backlog(call, table, std::move(scope));
  if (const auto cursor = arguments.Text("cursor")) {
    WEIR_ASSIGN_OR_RETURN(BucketOffsets positions, DecodeCursor(table.info(), *cursor));
    backlog.StartAt(std::move(positions));
  } else {
    WEIR_RETURN_IF_ERROR(backlog.StartAt(start));
  }
  WEIR_RETURN_IF_ERROR(backlog.Measure());
  WEIR_RETURN_IF_ERROR(backlog.Await(Milliseconds(wait_ms)));
  if (keeps_newest) backlog.KeepNewest(limit);
  WEIR_ASSIGN_OR_RETURN(const Json records, backlog.Read(limit, output));
  return Json::Object({{"columns", RowOutput::Describe(table.info().schema().columns)},
                       {"records", records},
                       {"skipped", backlog.skipped()},
                       {"cursor", EncodeCursor(table.info().id, backlog.positions())}});
}

}  // namespace weir::api
