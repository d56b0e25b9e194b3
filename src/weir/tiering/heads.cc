#include "weir/tiering/heads.h"

#include <ranges>

#include <absl/strings/numbers.h>

#include "weir/base/logging.h"
#include "weir/tablet/tablet_context.h"

namespace weir {
namespace {

constexpr std::string_view kHeadsPrefix = "archive";

std::string KeyOf(const TableBucket& id) { return BucketFolder(std::string(kHeadsPrefix), id); }

std::optional<TableBucket> ParseKey(std::string_view key) {
  key.remove_prefix(kHeadsPrefix.size() + 1);
  const size_t slash = key.find('/');
  std::optional<TableBucket> id = ParseTableFolderName(key.substr(0, slash));
  return id && absl::SimpleAtoi(key.substr(slash + 1), &id->bucket.value) ? id : std::nullopt;
}

}  // namespace

Result<std::unique_ptr<Heads>> Heads::Open(MetaStore& store) {
  std::unique_ptr<Heads> heads(new Heads(store));
  const auto watcher = [self = heads.get()](const MetaEvent& event) { self->OnEvent(event); };
  WEIR_ASSIGN_OR_RETURN(heads->watch_, store.Watch(fmt::format("{}/", kHeadsPrefix), watcher));
  std::unique_lock lock(heads->mutex_);
  const Status readable = heads->unreadable_;
  lock.unlock();
  WEIR_RETURN_IF_ERROR(readable);
  return heads;
}

// A head that a new snapshot of the store lacks is a dropped table's, and goes with the next Remove().
void Heads::OnEvent(const MetaEvent& event) {
  for (const MetaChange& change : event.changes) {
    const Status taken = Take(change);
    if (taken.ok()) continue;
    LogError("{}", taken.error().message());
    const std::scoped_lock lock(mutex_);
    unreadable_ = taken;
  }
}

Status Heads::Take(const MetaChange& change) {
  const std::optional<TableBucket> id = ParseKey(change.key);
  if (!id) return Error(ErrorCode::kCorruptRecord, "the record {} names no bucket", change.key);
  if (!change.value) {
    const std::scoped_lock lock(mutex_);
    heads_.erase(*id);
    return {};
  }
  Result<ArchiveHead> head = ArchiveHead::Decode(*change.value);
  if (!head.ok()) return head.error().In("the record {} cannot be read", change.key);
  head->revision = change.revision;
  Keep(*id, *std::move(head));
  return {};
}

void Heads::Keep(const TableBucket& id, ArchiveHead head) {
  const std::scoped_lock lock(mutex_);
  Head& known = heads_[id];
  if (!known || known->revision < head.revision) known = std::make_shared<const ArchiveHead>(std::move(head));
}

Heads::Head Heads::Find(const TableBucket& id) const {
  static const Head kNone = std::make_shared<const ArchiveHead>();
  const std::scoped_lock lock(mutex_);
  const auto found = heads_.find(id);
  return found == heads_.end() ? kNone : found->second;
}

std::vector<TableBucket> Heads::Buckets() const {
  const std::scoped_lock lock(mutex_);
  const auto ids = std::views::keys(heads_);
  return {ids.begin(), ids.end()};
}

Result<Heads::Head> Heads::Refresh(const TableBucket& id) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<MetaRecord> record, store_.Read(KeyOf(id)));
  if (record) WEIR_RETURN_IF_ERROR(Take({record->key, record->value, record->revision}));
  return Find(id);
}

Result<bool> Heads::Replace(const TableBucket& id, const ArchiveHead& before, ArchiveHead after,
                            MetaTransaction transaction) {
  transaction.Require(KeyOf(id), before.revision);
  transaction.Put(KeyOf(id), after.Encode());
  WEIR_ASSIGN_OR_RETURN(const std::optional<Revision> committed, store_.Commit(transaction));
  if (!committed) {
    WEIR_RETURN_IF_ERROR(Refresh(id));
    return false;
  }
  after.revision = *committed;
  Keep(id, std::move(after));
  return true;
}

Status Heads::Remove(TableId table, std::optional<PartitionId> partition) {
  MetaTransaction transaction;
  transaction.DeletePrefix(fmt::format("{}/{}/", kHeadsPrefix, TableFolderName(table, partition)));
  WEIR_RETURN_IF_ERROR(store_.Commit(transaction));
  const std::scoped_lock lock(mutex_);
  heads_.erase(heads_.lower_bound({table, partition, BucketId(0)}),
               heads_.upper_bound({table, partition, BucketId(INT32_MAX)}));
  return {};
}

}  // namespace weir
