#include "weir/server/handlers/bucket_call.h"
#include "weir/server/handlers/handlers.h"
#include "weir/tablet/traffic.h"

namespace weir {
namespace {

// With fewer keys than this a bucket waits for memory on each, unless they were fetched along with other buckets' keys.
constexpr size_t kFewKeys = 8;

// For the buckets that are open on this loop.
void LookAhead(Shards& shards, const wire::LookupRequest& in) {
  if (in.buckets.size() < kFewKeys) return;
  RowCache::Lookahead ahead;
  for (const auto& bucket : in.buckets) {
    const TableBucket id = BucketOf(in.table_id, bucket);
    Shard& owner = shards.OwnerOf(id);
    if (bucket.keys.size() >= kFewKeys || !owner.loop.IsCurrent()) continue;
    const std::optional<TabletHost::Lease> tablet = owner.tablets.HoldIfOpen(id);
    if (tablet && (*tablet)->table().has_primary_key()) static_cast<KeyedTablet&>(**tablet).Foresee(bucket.keys, ahead);
  }
  ahead.Run();
}

// `out` points into `found`.
Task<Status> LookUpKeys(Shards& shards, const wire::LookupRequest& in, int16_t api_version, size_t index,
                        ReadAllowance& allowance, KvValues& found, wire::LookupResponse::Bucket& out) {
  const std::vector<std::string_view>& keys = in.buckets[index].keys;
  WEIR_CO_ASSIGN_OR_RETURN(const auto lease, co_await shards.Open(in.table_id, in.buckets[index]));
  WEIR_CO_ASSIGN_OR_RETURN(KeyedTablet* const tablet, AsKeyed(*lease, in.buckets[index], api_version));
  auto lookup =
      in.insert_if_missing.value_or(false) ? tablet->LookupOrInsert(keys, allowance) : tablet->Lookup(keys, allowance);
  WEIR_CO_ASSIGN_OR_RETURN(found, co_await lookup);
  CountTraffic(tablet->table().id, {.looked_up_keys = keys.size()});
  out.values.resize(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    if (!found.values[i].empty()) out.values[i].value = found.values[i];
  }
  co_return Status();
}

Task<Result<Payload>> Lookup(Shards& shards, const Request& request) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto in, wire::Decode<wire::LookupRequest>(request.body));
  WEIR_CO_RETURN_IF_ERROR(CheckBucketCount(in.buckets.size()));
  std::vector<KvValues> found(in.buckets.size());
  ReadAllowance allowance;
  wire::LookupResponse out;
  LookAhead(shards, in);
  co_await ForEachBucket(in.buckets, out.buckets, [&](size_t i) {
    return LookUpKeys(shards, in, request.version, i, allowance, found[i], out.buckets[i]);
  });
  co_return wire::Encode(std::move(out));
}

// `out` points into `found`.
Task<Status> LookUpPrefixes(Shards& shards, const wire::PrefixLookupRequest& in, int16_t api_version, size_t index,
                            ReadAllowance& allowance, std::vector<KvValues>& found,
                            wire::PrefixLookupResponse::Bucket& out) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto lease, co_await shards.Open(in.table_id, in.buckets[index]));
  WEIR_CO_ASSIGN_OR_RETURN(KeyedTablet* const tablet, AsKeyed(*lease, in.buckets[index], api_version));
  WEIR_CO_ASSIGN_OR_RETURN(found, co_await tablet->LookupPrefixes(in.buckets[index].prefixes, allowance));
  CountTraffic(tablet->table().id, {.looked_up_keys = found.size()});
  for (KvValues& list : found) out.lists.push_back({std::move(list.values)});
  co_return Status();
}

Task<Result<Payload>> PrefixLookup(Shards& shards, const Request& request) {
  WEIR_CO_ASSIGN_OR_RETURN(const auto in, wire::Decode<wire::PrefixLookupRequest>(request.body));
  WEIR_CO_RETURN_IF_ERROR(CheckBucketCount(in.buckets.size()));
  std::vector<std::vector<KvValues>> found(in.buckets.size());
  ReadAllowance allowance;
  wire::PrefixLookupResponse out;
  co_await ForEachBucket(in.buckets, out.buckets, [&](size_t i) {
    return LookUpPrefixes(shards, in, request.version, i, allowance, found[i], out.buckets[i]);
  });
  co_return wire::Encode(std::move(out));
}

}  // namespace

void AddLookupHandlers(Router& router, Shards& shards) {
  router[ApiKey::kLookup] = BucketCall(Lookup, shards);
  router[ApiKey::kPrefixLookup] = BucketCall(PrefixLookup, shards);
}

}  // namespace weir
