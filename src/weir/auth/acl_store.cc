#include "weir/auth/acl_store.h"

#include "weir/base/logging.h"
#include "weir/meta/record_codec.h"

namespace weir {
namespace {

constexpr std::string_view kPrefix = "acls/";
// Rewritten by every change, so that the watch reports even one that changes nothing.
constexpr std::string_view kLastChangeKey = kPrefix;
constexpr Milliseconds kLongestWatchDelay = std::chrono::seconds(10);

// Only the principal, which is last, can hold a slash, so no two entries share a key.
std::string KeyOf(const Acl& acl) {
  return fmt::format("{}{}/{}/{}/{}/{}", kPrefix, acl.resource.kind, acl.resource.name, acl.operation, acl.host,
                     acl.principal);
}

std::string Encode(const Acl& acl) {
  RecordWriter out;
  out.Number(static_cast<int32_t>(acl.resource.kind)).Text(acl.resource.name);
  out.Text(acl.principal.type).Text(acl.principal.name);
  return out.Number(static_cast<int32_t>(acl.operation)).Text(acl.host).Finish();
}

Result<Acl> Decode(std::string_view value) {
  RecordReader in(value);
  Acl acl{{in.Number<Resource::Kind>(), std::string(in.Text())},
          {std::string(in.Text()), std::string(in.Text())},
          in.Number<Operation>(),
          std::string(in.Text())};
  const bool is_known = acl.resource.kind >= Resource::Kind::kCluster && acl.resource.kind <= Resource::Kind::kTable &&
                        acl.operation >= Operation::kAll && acl.operation <= Operation::kDescribe;
  WEIR_ASSIGN_OR_RETURN(acl, in.Finish(std::move(acl)));
  if (!is_known) return Error(ErrorCode::kCorruptRecord, "its resource or its operation is unknown");
  return acl;
}

}  // namespace

Result<std::unique_ptr<AclStore>> AclStore::Open(MetaStore& store) {
  std::unique_ptr<AclStore> opened(new AclStore(store));
  const auto watcher = [self = opened.get()](const MetaEvent& event) { self->OnEvent(event); };
  WEIR_ASSIGN_OR_RETURN(opened->watch_, store.Watch(std::string(kPrefix), watcher));
  return opened;
}

std::shared_ptr<const AclSet> AclStore::acls() const {
  const std::scoped_lock lock(mutex_);
  return acls_;
}

Result<Revision> AclStore::Add(std::span<const Acl> acls) { return Write(acls, /*removes=*/false); }

Result<Revision> AclStore::Remove(std::span<const Acl> acls) { return Write(acls, /*removes=*/true); }

Result<Revision> AclStore::Write(std::span<const Acl> acls, bool removes) {
  std::map<std::string, const Acl*> distinct;
  for (const Acl& acl : acls) distinct[KeyOf(acl)] = &acl;
  Revision revision = kAbsent;
  for (auto next = distinct.begin(); next != distinct.end();) {
    MetaTransaction transaction;
    transaction.Put(std::string(kLastChangeKey), RecordWriter().Finish());
    for (; next != distinct.end() && transaction.operations() < MetaTransaction::kMaxOperations; ++next) {
      removes ? transaction.Delete(next->first) : transaction.Put(next->first, Encode(*next->second));
    }
    WEIR_ASSIGN_OR_RETURN(const std::optional<Revision> committed, store_.Commit(transaction));
    revision = committed.value_or(revision);
  }
  WEIR_RETURN_IF_ERROR(AwaitRevision(revision, kLongestWatchDelay));
  return revision;
}

Status AclStore::AwaitRevision(Revision lowest, Milliseconds longest) const {
  std::unique_lock lock(mutex_);
  if (changed_.wait_for(lock, longest, [&] { return revision_ >= lowest; })) return {};
  return Error(ErrorCode::kRequestTimeOut, "the metadata store has not reported a change to the ACLs");
}

void AclStore::OnEvent(const MetaEvent& event) {
  if (event.is_snapshot) by_key_.clear();
  for (const MetaChange& change : event.changes) {
    const std::string key(change.key);
    by_key_.erase(key);
    if (!change.value || key == kLastChangeKey) continue;
    if (Result<Acl> acl = Decode(*change.value); acl.ok()) {
      by_key_[key] = *std::move(acl);
    } else {
      LogError("the ACL {} allows nothing, since it cannot be read: {}", ForLog(key), acl.error().message());
    }
  }
  auto built = std::make_shared<AclSet>();
  for (const auto& [key, acl] : by_key_) built->Add(acl);

  std::shared_ptr<const AclSet> replaced = std::move(built);  // Freed without the lock.
  const std::scoped_lock lock(mutex_);
  acls_.swap(replaced);
  revision_ = event.revision;
  changed_.notify_all();
}

}  // namespace weir
