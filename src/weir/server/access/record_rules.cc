// The rules of leases and of producers' offsets. A record has no owner: whoever has the grant on all its tables may
// change it.
#include "proto/fluss.pb.h"
#include "weir/base/executor.h"
#include "weir/coordinator/producer_offsets.h"
#include "weir/server/access/rules.h"
#include "weir/tiering/leases.h"

namespace weir::access {
namespace {

using enum Operation;

template <typename Items>
Status CheckNamed(const Call& call, Operation operation, const Items& items) {
  for (const auto& item : items) WEIR_RETURN_IF_ERROR(call.CheckUnlessDropped(operation, TableId(item.table_id())));
  return {};
}

template <typename ByBucket>
Status CheckStored(const Call& call, Operation operation, const ByBucket& stored) {
  for (const auto& [bucket, value] : stored) WEIR_RETURN_IF_ERROR(call.CheckUnlessDropped(operation, bucket.table));
  return {};
}

// `check` may block.
template <typename In>
Answer PassLaterIf(const Call call, Status (*check)(const Call& call, const In& in)) {
  WEIR_CO_ASSIGN_OR_RETURN(const In in, call.Decode<In>());
  const auto run = [&] { return check(call, in); };
  WEIR_CO_RETURN_IF_ERROR(co_await Offload(call.parts.pool, call.request.loop, run));
  co_return co_await call.Pass();
}

template <typename In>
Status MayHold(const Call& call, const In& in) {
  WEIR_ASSIGN_OR_RETURN(const Claims claims, ClaimsOf(call.parts.store, in.lease_id()));
  return CheckStored(call, kRead, claims);
}

// It also sets when the claims that are already there end.
Status MayAcquire(const Call& call, const pb::AcquireLeaseRequest& in) {
  WEIR_RETURN_IF_ERROR(CheckNamed(call, kRead, in.tables()));
  return MayHold(call, in);
}

Status MayRelease(const Call& call, const pb::ReleaseLeaseRequest& in) { return CheckNamed(call, kRead, in.buckets()); }

Status MayRegister(const Call& call, const pb::RegisterProducerRequest& in) {
  return CheckNamed(call, kWrite, in.tables());
}

Status MayDelete(const Call& call, const pb::ProducerRequest& in) {
  WEIR_ASSIGN_OR_RETURN(const auto producer, FindProducer(call.parts.store, in.producer_id(), call.parts.clock.Now()));
  return producer ? CheckStored(call, kWrite, producer->offsets) : Status();
}

}  // namespace

Answer AcquireLease(const Call& call) { return PassLaterIf(call, MayAcquire); }
Answer ReleaseLease(const Call& call) { return PassLaterIf(call, MayRelease); }
Answer DropLease(const Call& call) { return PassLaterIf(call, MayHold<pb::DropLeaseRequest>); }
Answer RegisterProducerOffsets(const Call& call) { return PassLaterIf(call, MayRegister); }
Answer DeleteProducerOffsets(const Call& call) { return PassLaterIf(call, MayDelete); }

}  // namespace weir::access
