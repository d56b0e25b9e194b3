// server/handlers/bucket_call.h: what the calls that go to buckets have in common.
#pragma once

#include "weir/rpc/router.h"
#include "weir/server/metrics/requests.h"
#include "weir/server/shards.h"
#include "weir/tablet/keyed_tablet.h"

namespace weir {

inline Handler BucketCall(Task<Result<Payload>> (*function)(Shards&, const Request&), Shards& shards) {
  return [function, &shards](const Request& request) { return function(shards, request); };
}

// A bucket costs a few bytes to name, and a kilobyte to serve.
inline Status CheckBucketCount(size_t count) {
  constexpr size_t kMostBuckets = 65'536;
  if (count <= kMostBuckets) return {};
  return Error(ErrorCode::kInvalidArgument, "a request may name {} buckets, and this one names {}", kMostBuckets,
               count);
}

// Runs `serve(i)` for each bucket of a request, all at once and each on its owner, after making its outcome. Every
// bucket gets its own result or error, so that a client retries only what failed.
template <typename Address, typename Outcome, typename Serve>
Task<> ForEachBucket(const std::vector<Address>& buckets, std::vector<Outcome>& outcomes, Serve serve) {
  constexpr auto kSettle = [](Task<Status> work, wire::Outcome& outcome) -> Task<> {
    const Status status = co_await work;
    if (status.ok()) co_return;
    CountBucketError(status.error().code());
    outcome.Fail(status.error());
  };
  outcomes.resize(buckets.size());
  std::vector<Task<>> tasks;
  tasks.reserve(buckets.size());
  for (size_t i = 0; i < buckets.size(); ++i) {
    outcomes[i].partition_id = buckets[i].partition_id;
    outcomes[i].bucket_id = buckets[i].bucket_id;
    tasks.push_back(kSettle(serve(i), outcomes[i]));
  }
  if (tasks.size() == 1) return std::move(tasks.front());
  return WhenAll(std::move(tasks));
}

// For a call whose bucket the client chose by a key's hash. Once a table's partitions can differ in their bucket
// counts, a client that does not say which count it used may have chosen wrongly, and would scatter one key over
// buckets.
inline Status CheckRouted(const TableInfo& table, const wire::BucketAddress& address) {
  if (table.bucket_count_epoch == 0 || table.bucket_key.empty() || address.routing_bucket_count > 0) return {};
  return Error(ErrorCode::kUnsupportedVersion,
               "the bucket count of {} has been changed, and this client cannot route keys by a partition's own count",
               table.path);
}

inline Status CheckKeyed(const TableInfo& table) {
  if (table.has_primary_key()) return {};
  return Error(ErrorCode::kNonPrimaryKeyTable, "{} has no primary key", table.path);
}

// For a call that carries keys. At version 0 the client does not know KV format 2, and where that format differs from
// the first it would encode them wrongly.
inline Result<KeyedTablet*> AsKeyed(Tablet& tablet, const wire::BucketAddress& address, int16_t api_version) {
  const TableInfo& table = tablet.table();
  WEIR_RETURN_IF_ERROR(CheckKeyed(table));
  WEIR_RETURN_IF_ERROR(CheckRouted(table, address));
  if (api_version == 0 && table.options.lake_format && table.options.kv_format_version >= 2 &&
      table.bucket_key != table.stored_key) {
    return Error(ErrorCode::kUnsupportedVersion, "the keys of {} need a client of Fluss 0.9 or later", table.path);
  }
  return static_cast<KeyedTablet*>(&tablet);
}

}  // namespace weir
