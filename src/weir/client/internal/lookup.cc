// Lookups by primary key and by prefix: a request for each bucket's keys, side by side.
#include <algorithm>

#include "weir/client/internal/cluster.h"
#include "weir/client/internal/decoding.h"
#include "weir/client/internal/input_rows.h"
#include "weir/client/internal/operations.h"

namespace weir::client {
namespace {

constexpr size_t kMaxKeysPerRequest = 1024;

enum class Mode { kFind, kFindOrInsert, kFindByPrefix };

// The keys of one request, and what they found.
struct KeyRun {
  Bucket bucket;
  std::vector<int64_t> indices;
  std::vector<std::string_view> keys;
  SharedBytes response;
  std::vector<std::pair<int64_t, std::string_view>> found;  // A key's index, and a value in the response.
};

// Empty if the table cannot be searched by prefix.
std::vector<int32_t> PrefixColumns(const TableInfo& table) {
  const bool proper_prefix = table.bucket_key.size() < table.stored_key.size() &&
                             std::equal(table.bucket_key.begin(), table.bucket_key.end(), table.stored_key.begin());
  if (!proper_prefix) return {};
  std::vector<int32_t> columns = table.partition_key;
  columns.insert(columns.end(), table.bucket_key.begin(), table.bucket_key.end());
  return columns;
}

Result<Mode> ChooseMode(const TableInfo& table, const InputRows& keys, bool insert_if_missing) {
  if (keys.HasExactly(table.primary_key)) return insert_if_missing ? Mode::kFindOrInsert : Mode::kFind;
  const std::vector<int32_t> prefix = insert_if_missing ? std::vector<int32_t>() : PrefixColumns(table);
  if (keys.HasExactly(prefix)) return Mode::kFindByPrefix;
  std::string otherwise;
  if (!prefix.empty()) {
    otherwise = fmt::format(" or its prefix ({})", ColumnNames(table, prefix));
  } else if (!insert_if_missing && table.stored_key.size() > 1) {
    otherwise = "; only a table whose bucket key is the start of its primary key can be searched by that prefix";
  }
  return Error(ErrorCode::kInvalidArgument, "a lookup in {} needs its primary key ({}){}", table.path,
               ColumnNames(table, table.primary_key), otherwise);
}

// The keys lie in `arena`.
Result<std::vector<KeyRun>> SortIntoRuns(TableView& table, InputRows& keys, Mode mode, Places places, Arena& arena) {
  WEIR_ASSIGN_OR_RETURN(RowRouter router, RowRouter::Make(table, mode == Mode::kFindOrInsert));
  WEIR_ASSIGN_OR_RETURN(const KeyCodec codec, mode == Mode::kFindByPrefix ? KeyCodec::ForPrefix(table.info())
                                                                          : KeyCodec::ForStoredKey(table.info()));
  std::vector<KeyRun> runs;
  std::map<TableBucket, size_t> latest_run;
  const auto add = [&](const Bucket& bucket, int64_t index, std::string_view encoded) {
    size_t& run = latest_run.try_emplace(bucket.id(), runs.size()).first->second;
    if (run == runs.size() || runs[run].keys.size() == kMaxKeysPerRequest) {
      run = runs.size();
      runs.push_back({bucket});
    }
    runs[run].indices.push_back(index);
    runs[run].keys.push_back(arena.Copy(encoded));
  };
  Buffer key;
  for (int64_t index = 0; index < keys.size(); ++index) {
    WEIR_ASSIGN_OR_RETURN(const Row row, keys.Read(index));
    const Result<SharedGroup> group = router.GroupOf(row);
    if (!group.ok() && group.error().code() == ErrorCode::kPartitionNotExist) continue;
    WEIR_RETURN_IF_ERROR(group);
    WEIR_ASSIGN_OR_RETURN(const auto number, router.BucketOf(row, **group));
    key.Clear();
    WEIR_RETURN_IF_ERROR(codec.Encode(row, key));
    if (places.own) add({*group, *number}, index, key.view());
    const BucketId stray = places.stray ? router.StrayBucketOf(**group) : *number;
    if (stray != *number) add({*group, stray}, index, key.view());
  }
  return runs;
}

template <typename Response>
Result<typename Response::Bucket> OnlyBucket(const SharedBytes& body) {
  WEIR_ASSIGN_OR_RETURN(Response response, wire::Decode<Response>(body));
  if (response.buckets.size() != 1) return MalformedAnswer();
  WEIR_RETURN_IF_ERROR(response.buckets.front().status());
  return std::move(response.buckets.front());
}

LeaderCall KeyCall(KeyRun& run, bool insert_if_missing, int32_t timeout_ms) {
  wire::LookupRequest request{.table_id = run.bucket.group->table.value};
  request.buckets.emplace_back(run.bucket.Addressed<wire::LookupRequest::Bucket>()).keys = run.keys;
  if (insert_if_missing) {
    request.insert_if_missing = true;
    request.acks = -1;
    request.timeout_ms = timeout_ms;
  }
  const auto accept = [&run](const SharedBytes& body) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto answer, OnlyBucket<wire::LookupResponse>(body));
    if (answer.values.size() != run.keys.size()) return MalformedAnswer();
    run.response = body;
    for (size_t i = 0; i < run.keys.size(); ++i) {
      if (answer.values[i].value) run.found.emplace_back(run.indices[i], *answer.values[i].value);
    }
    return {};
  };
  return {run.bucket, ApiKey::kLookup, wire::Encode(std::move(request)), accept};
}

LeaderCall PrefixCall(KeyRun& run) {
  wire::PrefixLookupRequest request{.table_id = run.bucket.group->table.value};
  request.buckets.emplace_back(run.bucket.Addressed<wire::PrefixLookupRequest::Bucket>()).prefixes = run.keys;
  const auto accept = [&run](const SharedBytes& body) -> Status {
    WEIR_ASSIGN_OR_RETURN(const auto answer, OnlyBucket<wire::PrefixLookupResponse>(body));
    if (answer.lists.size() != run.keys.size()) return MalformedAnswer();
    run.response = body;
    for (size_t i = 0; i < run.keys.size(); ++i) {
      for (const std::string_view value : answer.lists[i].values) run.found.emplace_back(run.indices[i], value);
    }
    return {};
  };
  return {run.bucket, ApiKey::kPrefixLookup, wire::Encode(std::move(request)), accept};
}

Result<FoundRows> Collect(TableView& table, std::span<const KeyRun> runs) {
  std::vector<std::pair<int64_t, std::string_view>> values;
  for (const KeyRun& run : runs) values.insert(values.end(), run.found.begin(), run.found.end());
  std::ranges::stable_sort(values, {}, [](const auto& value) { return value.first; });

  RowCollector rows(table, *table.FindColumns({}));
  FoundRows found;
  for (const auto& [index, value] : values) {
    WEIR_RETURN_IF_ERROR(rows.AddValue(value));
    found.key_indices.push_back(index);
  }
  WEIR_ASSIGN_OR_RETURN(found.rows, rows.Finish());
  return found;
}

Result<std::vector<KeyRun>> Ask(TableView& table, InputRows& keys, Mode mode, Places places, Arena& arena) {
  WEIR_ASSIGN_OR_RETURN(std::vector<KeyRun> runs, SortIntoRuns(table, keys, mode, places, arena));
  std::vector<LeaderCall> calls;
  calls.reserve(runs.size());
  for (KeyRun& run : runs) {
    calls.push_back(mode == Mode::kFindByPrefix
                        ? PrefixCall(run)
                        : KeyCall(run, mode == Mode::kFindOrInsert, table.cluster().server_timeout_ms()));
  }
  WEIR_RETURN_IF_ERROR(table.cluster().CallLeaders(std::move(calls)));
  return runs;
}

Result<FoundRows> Find(TableView& table, InputRows& keys, Mode mode, Places places) {
  Arena arena;
  WEIR_ASSIGN_OR_RETURN(const std::vector<KeyRun> runs, Ask(table, keys, mode, places, arena));
  return Collect(table, runs);
}

}  // namespace

Result<FoundRows> LookUp(TableView& table, const arrow::RecordBatch& keys, bool insert_if_missing, Places places) {
  WEIR_RETURN_IF_ERROR(RequirePrimaryKey(table.info()));
  WEIR_ASSIGN_OR_RETURN(InputRows rows, InputRows::Of(table, keys));
  WEIR_ASSIGN_OR_RETURN(const Mode mode, ChooseMode(table.info(), rows, insert_if_missing));
  Result<FoundRows> found = Find(table, rows, mode, places);
  if (found.ok() || found.error().code() != ErrorCode::kPartitionNotExist) return found;
  table.ForgetGroups();  // One was dropped since it was last used.
  return Find(table, rows, mode, places);
}

Result<std::vector<std::pair<int64_t, BucketId>>> FindStrays(TableView& table, InputRows& rows) {
  Arena arena;
  WEIR_ASSIGN_OR_RETURN(const auto runs, Ask(table, rows, Mode::kFind, {.own = false, .stray = true}, arena));
  std::vector<std::pair<int64_t, BucketId>> strays;
  for (const KeyRun& run : runs) {
    for (const auto& [index, value] : run.found) strays.emplace_back(index, run.bucket.number);
  }
  return strays;
}

}  // namespace weir::client
