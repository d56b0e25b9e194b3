#include "weir/tiering/leases.h"

#include "weir/meta/record_codec.h"

namespace weir {
namespace {

constexpr std::string_view kLeasesPrefix = "leases/";
// Rewritten with each lease that gains a claim or time, so that one condition stands for them all.
constexpr std::string_view kLastAcquiredKey = "leases/";

struct Lease {
  WallTime expires;
  Claims claims;

  std::string Encode() const {
    RecordWriter out;
    out.Time(expires).Number(std::ssize(claims));
    for (const auto& [bucket, snapshot] : claims) out.Bucket(bucket).Number(snapshot);
    return out.Finish();
  }

  static Result<Lease> Decode(const MetaRecord& record) {
    RecordReader in(record.value);
    Lease lease{in.Time()};
    for (size_t count = in.Count(); count > 0; --count) lease.claims.insert({in.Bucket(), in.Number()});
    Result<Lease> decoded = in.Finish(std::move(lease));
    return decoded.ok() ? decoded : decoded.error().In("the record {} cannot be read", record.key);
  }
};

Result<std::string> KeyOf(std::string_view name) {
  constexpr size_t kLongestName = 1000;
  if (name.empty() || name.size() > kLongestName) {
    return Error(ErrorCode::kInvalidArgument, "a lease's id must have 1 to {} bytes", kLongestName);
  }
  return fmt::format("{}{}", kLeasesPrefix, name);
}

Status Change(MetaStore& store, std::string_view name, const MetaTransaction& also,
              const std::function<void(Lease&)>& change) {
  WEIR_ASSIGN_OR_RETURN(const std::string key, KeyOf(name));
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<MetaRecord> record, store.Read(key));
    WEIR_ASSIGN_OR_RETURN(Lease lease, record ? Lease::Decode(*record) : Result<Lease>(Lease()));
    change(lease);
    if (!record && lease.claims.empty()) return {};
    MetaTransaction transaction = also;
    transaction.Require(key, record ? record->revision : kAbsent);
    if (lease.claims.empty()) {
      transaction.Delete(key);
    } else {
      transaction.Put(key, lease.Encode());
    }
    WEIR_ASSIGN_OR_RETURN(const std::optional<Revision> committed, store.Commit(transaction));
    if (committed) return {};
  }
}

}  // namespace

Status AcquireLease(MetaStore& store, std::string_view lease, const Claims& claims, WallTime now, WallTime expires) {
  MetaTransaction note;
  note.Put(std::string(kLastAcquiredKey), RecordWriter().Time(now).Finish());
  return Change(store, lease, note, [&](Lease& held) {
    held.expires = expires;
    for (const auto& [bucket, snapshot] : claims) held.claims[bucket] = snapshot;
  });
}

Result<Claims> ClaimsOf(MetaStore& store, std::string_view lease) {
  WEIR_ASSIGN_OR_RETURN(const std::string key, KeyOf(lease));
  WEIR_ASSIGN_OR_RETURN(const std::optional<MetaRecord> record, store.Read(key));
  WEIR_ASSIGN_OR_RETURN(Lease held, record ? Lease::Decode(*record) : Result<Lease>(Lease()));
  return std::move(held.claims);
}

Status ReleaseFromLease(MetaStore& store, std::string_view lease, const std::vector<TableBucket>& buckets) {
  return Change(store, lease, {}, [&](Lease& held) {
    for (const TableBucket& bucket : buckets) held.claims.erase(bucket);
  });
}

Status DropLease(MetaStore& store, std::string_view lease) {
  return Change(store, lease, {}, [](Lease& held) { held.claims.clear(); });
}

Result<LeasedSnapshots> LeasedSnapshots::Read(MetaStore& store, WallTime now) {
  WEIR_ASSIGN_OR_RETURN(const MetaListing listing, store.List(kLeasesPrefix));
  LeasedSnapshots leased;
  Revision last_acquired = kAbsent;
  for (const MetaRecord& record : listing.records) {
    if (record.key == kLastAcquiredKey) {
      last_acquired = record.revision;
      continue;
    }
    WEIR_ASSIGN_OR_RETURN(const Lease lease, Lease::Decode(record));
    if (lease.expires > now) {
      leased.snapshots.insert(lease.claims.begin(), lease.claims.end());
      continue;
    }
    MetaTransaction drop;
    drop.Require(record.key, record.revision);
    drop.Delete(record.key);
    WEIR_RETURN_IF_ERROR(store.Commit(drop));
  }
  leased.unchanged.Require(std::string(kLastAcquiredKey), last_acquired);
  return leased;
}

}  // namespace weir
