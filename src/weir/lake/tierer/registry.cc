#include "weir/lake/tierer/registry.h"

#include <ranges>

#include <absl/strings/numbers.h>

#include "weir/base/logging.h"

namespace weir::lake {
namespace {

constexpr std::string_view kPrefix = "lake/";
constexpr int kMostRaces = 16;

std::string KeyOf(TableId table) { return fmt::format("{}{}", kPrefix, table); }

}  // namespace

Result<std::unique_ptr<Registry>> Registry::Open(MetaStore& store) {
  std::unique_ptr<Registry> registry(new Registry(store));
  const auto watcher = [self = registry.get()](const MetaEvent& event) {
    for (const MetaChange& change : event.changes) {
      const Status taken = self->Take(change);
      if (taken.ok()) continue;
      LogError("{}", taken.error().message());
      const std::scoped_lock lock(self->mutex_);
      self->unreadable_ = taken;
    }
  };
  WEIR_ASSIGN_OR_RETURN(registry->watch_, store.Watch(std::string(kPrefix), watcher));
  std::unique_lock lock(registry->mutex_);
  const Status readable = registry->unreadable_;
  lock.unlock();
  WEIR_RETURN_IF_ERROR(readable);
  return registry;
}

Status Registry::Take(const MetaChange& change) {
  TableId table;
  if (!absl::SimpleAtoi(change.key.substr(kPrefix.size()), &table.value)) {
    return Error(ErrorCode::kCorruptRecord, "the record {} names no table", change.key);
  }
  if (!change.value) {
    const std::scoped_lock lock(mutex_);
    ledgers_.erase(table);
    return {};
  }
  if (Find(table)->revision >= change.revision) return {};
  Result<Ledger> ledger = Ledger::Decode(table, *change.value);
  if (!ledger.ok()) return ledger.error().In("the record {} cannot be read", change.key);
  ledger->revision = change.revision;
  Keep(table, *std::move(ledger));
  return {};
}

Registry::Entry Registry::Keep(TableId table, Ledger ledger) {
  Entry entry = std::make_shared<const Ledger>(std::move(ledger));
  const std::scoped_lock lock(mutex_);
  Entry& known = ledgers_[table];
  if (!known || known->revision < entry->revision) known = entry;
  return entry;
}

Registry::Entry Registry::Find(TableId table) const {
  static const Entry kNone = std::make_shared<const Ledger>();
  const std::scoped_lock lock(mutex_);
  const auto found = ledgers_.find(table);
  return found == ledgers_.end() ? kNone : found->second;
}

std::vector<TableId> Registry::Tables() const {
  const std::scoped_lock lock(mutex_);
  const auto ids = std::views::keys(ledgers_);
  return {ids.begin(), ids.end()};
}

Result<Registry::Entry> Registry::Refresh(TableId table) {
  const std::string key = KeyOf(table);
  WEIR_ASSIGN_OR_RETURN(const std::optional<MetaRecord> record, store_.Read(key));
  if (record) WEIR_RETURN_IF_ERROR(Take({key, record->value, record->revision}));
  return Find(table);
}

Result<Registry::Entry> Registry::Update(TableId table, const Edit& edit) {
  Entry before = Find(table);
  for (int race = 0; race < kMostRaces; ++race) {
    Ledger after = *before;
    const Status edited = edit(after);
    if (edited.ok()) {
      MetaTransaction transaction;
      transaction.Require(KeyOf(table), before->revision);
      transaction.Put(KeyOf(table), after.Encode());
      WEIR_ASSIGN_OR_RETURN(const std::optional<Revision> committed, store_.Commit(transaction));
      after.revision = committed.value_or(kAbsent);
      if (committed) return Keep(table, std::move(after));
    }
    // A refusal stands only if it was of the latest ledger.
    WEIR_ASSIGN_OR_RETURN(Entry latest, Refresh(table));
    if (!edited.ok() && latest->revision == before->revision) return edited.error();
    before = std::move(latest);
  }
  return Error(ErrorCode::kStorage, "the lake record of table {} keeps changing", table);
}

Status Registry::Remove(TableId table) {
  MetaTransaction transaction;
  transaction.Delete(KeyOf(table));
  WEIR_RETURN_IF_ERROR(store_.Commit(transaction));
  return Take({KeyOf(table)});
}

}  // namespace weir::lake
