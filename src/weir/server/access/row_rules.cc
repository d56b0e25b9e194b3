// The rules of the calls that carry rows. Each decodes its request as the handler will, which copies no row.
#include "weir/rpc/data_messages.h"
#include "weir/server/access/rules.h"
#include "weir/server/handlers/bucket_call.h"

namespace weir::access {
namespace {

template <typename Address, typename Outcome>
void FailAll(const std::vector<Address>& buckets, const Error& error, std::vector<Outcome>& outcomes) {
  for (const Address& bucket : buckets) {
    Outcome& outcome = outcomes.emplace_back();
    outcome.partition_id = bucket.partition_id;
    outcome.bucket_id = bucket.bucket_id;
    outcome.Fail(error);
  }
}

template <typename In>
Status MayTouch(const Call& call, const In& in) {
  constexpr bool kWrites = std::same_as<In, wire::ProduceLogRequest> || std::same_as<In, wire::PutKvRequest>;
  return call.Check(kWrites ? Operation::kWrite : Operation::kRead, TableId(in.table_id));
}

Status MayTouch(const Call& call, const wire::LookupRequest& in) {
  return call.Check(in.insert_if_missing.value_or(false) ? Operation::kWrite : Operation::kRead, TableId(in.table_id));
}

template <typename In, typename Out>
Answer OnBuckets(const Call& call) {
  const Result<In> in = wire::Decode<In>(call.request.body);
  const Status valid = in.ok() ? CheckBucketCount(in->buckets.size()) : in.status();
  const Status allowed = valid.ok() ? MayTouch(call, *in) : valid;
  if (allowed.ok() || !valid.ok()) return call.PassIf(allowed);
  Out out;
  FailAll(in->buckets, allowed.error(), out.buckets);
  return Reply(wire::Encode(std::move(out)));
}

// Takes the tables that may not be read out of `in`, and puts their answers in `refused`.
Status Sift(const Call& call, wire::FetchLogRequest& in, wire::FetchLogResponse& refused) {
  if (in.follower_id >= 0) return call.Deny("fetched as a follower, and is not one of the cluster's nodes");
  size_t buckets = 0;
  for (const auto& table : in.tables) buckets += std::max<size_t>(table.buckets.size(), 1);
  WEIR_RETURN_IF_ERROR(CheckBucketCount(buckets));
  std::erase_if(in.tables, [&](const wire::FetchLogRequest::Table& table) {
    const Status allowed = MayTouch(call, table);
    if (allowed.ok()) return false;
    FailAll(table.buckets, allowed.error(), refused.tables.emplace_back(table.table_id).buckets);
    // As in the handler, a table that has gone does not cut short the wait for the others.
    if (allowed.error().code() == ErrorCode::kAuthorization) in.max_wait_ms = 0;
    return true;
  });
  return {};
}

// Two messages, one after the other, read as one that has the tables of both.
Answer FetchRest(const Call call, Payload rest, Payload refused) {
  WEIR_CO_ASSIGN_OR_RETURN(Payload fetched, co_await call.PassInstead(std::move(rest)));
  fetched.Append(std::move(refused));
  co_return std::move(fetched);
}

}  // namespace

Answer ProduceLog(const Call& call) { return OnBuckets<wire::ProduceLogRequest, wire::WriteResponse>(call); }
Answer PutKv(const Call& call) { return OnBuckets<wire::PutKvRequest, wire::WriteResponse>(call); }
Answer Lookup(const Call& call) { return OnBuckets<wire::LookupRequest, wire::LookupResponse>(call); }
Answer PrefixLookup(const Call& call) { return OnBuckets<wire::PrefixLookupRequest, wire::PrefixLookupResponse>(call); }

Answer FetchLog(const Call& call) {
  Result<wire::FetchLogRequest> in = wire::Decode<wire::FetchLogRequest>(call.request.body);
  wire::FetchLogResponse refused;
  const Status sifted = in.ok() ? Sift(call, *in, refused) : in.status();
  if (refused.tables.empty()) return call.PassIf(sifted);
  return FetchRest(call, wire::Encode(*std::move(in)), wire::Encode(std::move(refused)));
}

Answer LimitScan(const Call& call) {
  const auto in = wire::Decode<wire::LimitScanRequest>(call.request.body);
  return call.PassIf(in.ok() ? MayTouch(call, *in) : in.status());
}

// A scanner's id cannot be guessed, and only a start gives one.
Answer ScanKv(const Call& call) {
  const auto in = wire::Decode<wire::ScanKvRequest>(call.request.body);
  return call.PassIf(in.ok() && in->start ? MayTouch(call, *in->start) : in.status());
}

}  // namespace weir::access
