#include "weir/server/lake_work.h"

#include "weir/base/logging.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/config.h"
#include "weir/server/lake_chores.h"
#include "weir/server/lake_service.h"
#include "weir/tablet/disk_guard.h"

namespace weir {
namespace {

using namespace std::chrono_literals;
using Outcome = lake::TableTierer::Outcome;

constexpr Milliseconds kShortestRest = 10ms;
constexpr Milliseconds kLongestRest = 24h;
// A table with a backlog commits this often, and more often if another table is waiting for a thread.
constexpr Milliseconds kLongestTurn = 30s;
constexpr Milliseconds kShortestTurn = 1s;
constexpr Milliseconds kLeasePoll = 500ms;
// The node that takes a CREATE TABLE makes the lake table and then the ledger. If it takes longer than this, it has
// died.
constexpr Milliseconds kCreationTime = 10s;
constexpr Milliseconds kCreationPoll = 20ms;
// A round that cannot read a bucket is tried again anyway, and a stop waits for this.
constexpr Milliseconds kReadPatience = 3s;

MonotonicTime Now() { return std::chrono::steady_clock::now(); }

}  // namespace

struct LakeWork::Share {
  MonotonicTime since = Now();
  lake::Catalog* warehouse = nullptr;
  std::optional<lake::TableTierer> tierer;
  Milliseconds retry{};  // Zero unless the last round failed.
};

LakeWork::LakeWork(Parts parts)
    : parts_(std::move(parts)),
      connection_(parts_.lake.coordinator(), parts_.own_address,
                  {.connect_timeout = kReadPatience, .request_timeout = 15s, .retry_timeout = kReadPatience}) {}

void LakeWork::Start() {
  overseer_ = std::jthread([this] { Oversee(); });
}

void LakeWork::CatalogChanged() {
  const std::scoped_lock lock(mutex_);
  catalog_changed_ = true;
  changed_.notify_all();
}

void LakeWork::Stop() {
  stop_.request_stop();
  overseer_ = {};
  workers_.clear();
  shares_.clear();
  connection_.Close();
}

// ---- Sharing out

std::shared_ptr<const TableInfo> LakeWork::FindOwn(const Catalog& catalog, TableId id) const {
  const TableEntry* table = catalog.FindTable(id);
  if (table == nullptr || !table->info->options.lake_enabled || parts_.lake.IsForJob(catalog, *table->info)) return {};
  std::vector<NodeId> nodes;
  for (const auto& [node, info] : catalog.nodes()) nodes.push_back(node);
  return !nodes.empty() && lake::TiererOf(id, nodes) == parts_.lake.coordinator().self() ? table->info : nullptr;
}

void LakeWork::CallChanged(const Catalog& catalog) {
  std::map<TableId, std::shared_ptr<const TableInfo>> own;
  for (const auto& [id, table] : catalog.tables()) {
    if (auto info = FindOwn(catalog, id)) own[id] = std::move(info);
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, info] : seen_) {
    if (!own.contains(id) && rota_.Has(id)) rota_.Call(id, Now());
  }
  for (const auto& [id, info] : own) {
    if (seen_[id] != info || !rota_.Has(id)) rota_.Call(id, Now());
  }
  seen_ = std::move(own);
  called_.notify_all();
  if (seen_.empty()) return;
  while (workers_.size() < parts_.lake.parts().config.lake.threads) workers_.emplace_back([this] { Work(); });
}

void LakeWork::Oversee() {
  pthread_setname_np(pthread_self(), "weir-lake");
  const std::stop_token stop = stop_.get_token();
  LakeChores chores(parts_.lake, [this] { return connection_.Get(); });
  std::jthread chore_thread([&] { chores.Run(stop); });
  for (std::unique_lock lock(mutex_);
       changed_.wait(lock, stop, [this] { return catalog_changed_; }) && !stop.stop_requested();) {
    catalog_changed_ = false;
    lock.unlock();
    CallChanged(*parts_.lake.coordinator().catalog());
    chores.CatalogChanged();
    lock.lock();
  }
}

// ---- Taking turns

void LakeWork::Work() {
  pthread_setname_np(pthread_self(), "weir-lake");
  const std::stop_token stop = stop_.get_token();
  for (std::unique_lock lock(mutex_); !stop.stop_requested();) {
    const MonotonicTime began = Now();
    const std::optional<TableId> id = rota_.Take(began);
    if (!id) {
      const std::optional<MonotonicTime> due = rota_.NextDue();
      called_.wait_until(lock, stop, due.value_or(began + kLongestRest), [&] { return rota_.NextDue() != due; });
      continue;
    }
    std::shared_ptr<Share> share = shares_[*id] ? shares_[*id] : shares_[*id] = std::make_shared<Share>();
    lock.unlock();
    const std::optional<MonotonicTime> next = TakeTurn(*id, *share, began);
    if (!next) share->tierer.reset();
    lock.lock();
    if (!next) shares_.erase(*id);
    rota_.Finish(*id, next);
    called_.notify_all();
  }
}

bool LakeWork::IsTurnOver(MonotonicTime began) const {
  const MonotonicTime now = Now();
  if (now - began < kShortestTurn) return false;
  const std::scoped_lock lock(mutex_);
  return now - began >= kLongestTurn || rota_.NextDue().value_or(now) + kShortestTurn / 10 < now;
}

std::optional<MonotonicTime> LakeWork::TakeTurn(TableId id, Share& share, MonotonicTime began) {
  const std::shared_ptr<const Catalog> catalog = parts_.lake.coordinator().catalog();
  const std::shared_ptr<const TableInfo> table = FindOwn(*catalog, id);
  if (!table) {
    const bool is_free = !share.tierer || catalog->FindTable(id) == nullptr || share.tierer->Release().ok();
    return is_free ? std::nullopt : std::optional(Now() + kLeasePoll);
  }
  if (parts_.lake.registry().Find(id)->revision == kAbsent && began - share.since < kCreationTime) {
    return began + kCreationPoll;
  }

  const Result<Outcome> outcome = Tier(table, share);
  if (!outcome.ok()) {
    const bool has_changed = FindOwn(*parts_.lake.coordinator().catalog(), id) != table;
    if (has_changed || stop_.stop_requested()) return Now();
    LogWarning("tiering {} to the lake will be tried again, and its log is kept meanwhile: {}", table->path,
               outcome.error().message());
    share.retry = lake::RetryPauseAfter(share.retry);
    return Now() + share.retry;
  }
  if (std::exchange(share.retry, {}).count() > 0) LogInfo("tiering {} to the lake works again", table->path);
  if (*outcome == Outcome::kLeased) return Now() + kLeasePoll;
  if (*outcome == Outcome::kBehind) return Now();
  // A round that takes longer than the freshness goes behind those that fell due meanwhile.
  return std::max(Now(), began + std::clamp(table->options.lake_freshness, kShortestRest, kLongestRest));
}

Result<Outcome> LakeWork::Tier(const std::shared_ptr<const TableInfo>& table, Share& share) {
  LakeService& lake = parts_.lake;
  const Coordinator& coordinator = lake.coordinator();
  const ServerConfig& config = lake.parts().config;
  const LakeFormat format = table->options.lake_format.value_or(LakeFormat::kPaimon);
  if (!coordinator.IsInTouch()) return Error(ErrorCode::kNetwork, "this node cannot reach etcd");
  WEIR_ASSIGN_OR_RETURN(lake::Catalog* const warehouse, lake.CatalogOf(format));
  if (std::exchange(share.warehouse, warehouse) != warehouse || !share.tierer) {
    const auto open_source = [this](const TableInfo& info) -> Result<std::unique_ptr<lake::Source>> {
      WEIR_ASSIGN_OR_RETURN(const client::Connection connection, connection_.Get());
      return lake::OpenClientSource(connection, info);
    };
    share.tierer.emplace(
        lake::TableTierer::Parts{table->id, lake::Holder::OfNode(coordinator.self(), coordinator.incarnation().value),
                                 lake.registry(), lake.offset_files(), *warehouse, lake.parts().clock, open_source});
  }
  const auto check_ready = [&]() -> Status {
    WEIR_RETURN_IF_ERROR(lake.CheckShared(format));
    return lake.IsInDataFolder(format) ? parts_.disk.CheckWritable() : Status();
  };
  return share.tierer->Round({.table = table,
                              .expires = table->options.lake_auto_expire || config.lake.expire_all,
                              .stop = stop_.get_token(),
                              .check_ready = check_ready,
                              .is_over = [this, began = Now()] { return IsTurnOver(began); }});
}

}  // namespace weir
