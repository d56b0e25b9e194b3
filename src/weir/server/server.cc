// Wires the parts of a node together, and takes them apart in the right order.
#include "weir/server/server.h"

#include <thread>

#include "weir/auth/authorizer.h"
#include "weir/base/sync_wait.h"
#include "weir/base/threads.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/membership.h"
#include "weir/coordinator/steward.h"
#include "weir/kv/rocks_usage.h"
#include "weir/meta/embedded_store.h"
#include "weir/server/access/gate.h"
#include "weir/server/access/header_sign_in.h"
#include "weir/server/access/http_guard.h"
#include "weir/server/api/api.h"
#include "weir/server/console.h"
#include "weir/server/data_folder.h"
#include "weir/server/handlers/handlers.h"
#include "weir/server/iceberg_route.h"
#include "weir/server/lake_service.h"
#include "weir/server/lake_work.h"
#include "weir/server/listeners.h"
#include "weir/server/metrics/monitor.h"
#include "weir/server/node_import.h"
#include "weir/server/remote_storage.h"
#include "weir/server/resources.h"
#include "weir/server/shards.h"
#include "weir/server/sql_service.h"
#include "weir/server/tiering_work.h"
#include "weir/server/upkeep.h"
#include "weir/tablet/disk_guard.h"

namespace weir {
namespace {

// These mostly wait for the disk, so there are more of them than cores.
constexpr size_t kIoThreadsForEachLoop = 8;
constexpr size_t kControlThreads = 4;
// A node that has handed over its buckets stays this long, to send the clients that it has on to the new leaders.
constexpr Milliseconds kLinger{300};
constexpr double kDefaultDiskHysteresis = 0.99;

class Node final : public Server {
 public:
  Node(ServerConfig config, FileSystem& files, const Clock& clock, DataFolder folder)
      : config_(std::move(config)),
        files_(files),
        clock_(clock),
        folder_(std::move(folder)),
        disk_(files, config_.data_folder, config_.disk_limit_ratio,
              config_.disk_recover_ratio.value_or(config_.disk_limit_ratio * kDefaultDiskHysteresis)),
        loop_count_(config_.threads > 0 ? config_.threads : UsableCores()),
        plan_(ResourcePlan::For(config_.memory_limit_bytes, RaiseOpenFileLimit(), loop_count_)),
        rocks_(MeteredRocksEngine::Make(files, plan_.rocks)),
        io_pool_(MakeThreadPool("weir-io", loop_count_ * kIoThreadsForEachLoop)),
        flush_pool_(MakeThreadPool("weir-flush", loop_count_ + 1)),
        control_pool_(MakeThreadPool("weir-control", kControlThreads)),
        table_pool_(MakeThreadPool("weir-tables", kControlThreads)) {
    for (size_t i = 0; i < loop_count_; ++i) loops_.emplace_back(fmt::format("weir-loop-{}", i));
  }

  ~Node() override {
    if (upkeep_) {
      if (tiering_) tiering_->RequestStop();
      sql_->Stop();
      lake_work_->Stop();
      if (config_.in_cluster()) LeaveCluster();
      listeners_.StopReading();
      if (tiering_) tiering_->Join();
      SyncWait(StopWork());
    }
    listeners_.Close();
    sql_.reset();
    io_pool_.reset();
    flush_pool_.reset();
    control_pool_.reset();
    table_pool_.reset();
    if (lake_) lake_->Drain();
    if (remote_) remote_->Drain();
    if (coordinator_) coordinator_->SetListener(nullptr);
    for (EventLoop& loop : loops_) loop.Stop();
  }

  Status Start(std::function<void(const Error&)> on_failure) {
    WEIR_RETURN_IF_ERROR(disk_.Measure());
    WEIR_RETURN_IF_ERROR(Listen());
    WEIR_RETURN_IF_ERROR(OpenCatalog());
    WEIR_RETURN_IF_ERROR(listeners_.Join(*coordinator_, config_.in_cluster() ? meta_.get() : nullptr));
    WEIR_ASSIGN_OR_RETURN(authorizer_, Authorizer::Open(config_.access, *meta_, clock_));
    sign_in_.emplace(listeners_.users(), clock_);
    WEIR_ASSIGN_OR_RETURN(remote_, RemoteStorage::Open({config_.remote, files_, clock_, *meta_, steward_->cluster(),
                                                        plan_.remote_cache_bytes}));
    WEIR_ASSIGN_OR_RETURN(lake_, LakeService::Open({config_, files_, clock_, *meta_, *coordinator_,
                                                    steward_->cluster().value, folder_.lake_scratch()}));
    lake_work_.emplace(LakeWork::Parts{*lake_, disk_, own_address()});
    WEIR_ASSIGN_OR_RETURN(sql_, SqlService::Open(*lake_, *authorizer_, own_address(), folder_.sql_scratch()));
    shards_.emplace(*steward_, remote_->archive());
    for (EventLoop& loop : loops_) AddShard(loop);
    upkeep_.emplace(
        Upkeep::Parts{RuntimeOf(loops_.front()), *coordinator_, *meta_, *shards_, disk_, folder_, config_.intervals});
    if (remote_->archive() != nullptr && remote_->archive()->is_growing()) {
      tiering_.emplace(TieringWork::Parts{*remote_, *coordinator_, *shards_, disk_, folder_.staging(),
                                          config_.intervals.retention, HeldByLake()});
    }
    FollowDiskRatios();
    coordinator_->SetListener([this] { CatalogChanged(); });
    if (config_.in_cluster()) {
      coordinator_->SetAnnouncer(
          [this](Revision revision) { SyncWait(AnnounceRevision(*shards_, ApiKey::kPeerAwaitCatalog, revision)); });
      steward_->Start(std::move(on_failure));
      CatalogChanged();
    }
    upkeep_->Start();
    monitor_ = Monitor::Make({config_, files_, clock_, *coordinator_, listeners_, *authorizer_, *shards_, disk_,
                              *rocks_, lake_->registry(), tiering_ ? &*tiering_ : nullptr, sql_->engine()});
    listeners_.Start(monitor_->Meter(MakeRouter()));
    lake_work_->Start();
    return {};
  }

  Address address() const override { return address(config_.network.main_index); }
  Address address(size_t listener) const override { return listeners_.address(listener); }
  OwnAddress own_address() const override { return listeners_.own_address(); }
  HttpServer::Routes HttpRoutes() const override {
    std::vector<std::string> host_names = config_.http_host_names;
    for (const ListenerOptions& listener : config_.network.listeners) {
      host_names.push_back(listener.bind.host);
      if (listener.advertised) host_names.push_back(listener.advertised->host);
    }
    HttpServer::Routes routes = {
        {"api", api::MakeHandler({sql(), remote_->heads(), *monitor_, coordinator_->self(), host_names})},
        {"iceberg", IcebergRoute(*lake_, *authorizer_)},
    };
    AddConsoleRoutes(routes, host_names);
    monitor_->AddRoutes(routes);
    return Guard(std::move(routes), *sign_in_, *authorizer_);
  }
  sql::Engine& sql() const override { return sql_->engine(); }
  const HeaderSignIn& sign_in() const override { return *sign_in_; }

 private:
  Runtime RuntimeOf(Loop& loop) { return {files_, clock_, loop, *io_pool_}; }

  HeldFrom HeldByLake() {
    return [this](const TableInfo& table, const TableBucket& id) { return lake_->HeldFrom(table, id); };
  }

  Status Listen() {
    std::vector<EventLoop*> loops;
    loops.reserve(loops_.size());
    for (EventLoop& loop : loops_) loops.push_back(&loop);
    return listeners_.Listen(loops, config_.largest_request_bytes, plan_.request_bytes, plan_.connections);
  }

  Status OpenCatalog() {
    CoordinatorOptions options = config_.coordinator;
    listeners_.Advertise(options.self);
    options.folder = folder_.state();
    options.stands_alone = !config_.in_cluster();
    WEIR_RETURN_IF_ERROR(CheckImportState(files_, clock_, folder_, config_.in_cluster()));
    WEIR_RETURN_IF_ERROR(folder_.CheckBelongsTo(options.self.id));
    WEIR_ASSIGN_OR_RETURN(meta_, config_.in_cluster() ? OpenEtcdStore(clock_, config_.etcd)
                                                      : OpenEmbeddedStore(files_, clock_, folder_.meta()));
    const auto check = [this](const Catalog& catalog) { return folder_.CheckAgainst(catalog); };
    WEIR_ASSIGN_OR_RETURN(coordinator_, Coordinator::Open(*meta_, clock_, options, check));
    steward_.emplace(*coordinator_, clock_);
    // Not even a clean stop vouches for a node that does not sync: a sync may have failed after it had answered.
    const bool may_lose_writes = config_.in_cluster() && !config_.tablets.sync;
    return folder_.Claim(steward_->cluster(), coordinator_->self(), may_lose_writes);
  }

  void FollowDiskRatios() {
    const std::shared_ptr<const Catalog> catalog = coordinator_->catalog();
    const double limit = catalog->settings().disk_limit_ratio.value_or(config_.disk_limit_ratio);
    const double recover = config_.disk_recover_ratio.value_or(limit * kDefaultDiskHysteresis);
    disk_.SetRatios(limit, catalog->settings().disk_recover_ratio.value_or(recover));
  }

  void CatalogChanged() {
    FollowDiskRatios();
    shards_->CatalogChanged();
    steward_->CatalogChanged();
    upkeep_->CatalogChanged();
    if (tiering_) tiering_->CatalogChanged();
    lake_work_->CatalogChanged();
  }

  void LeaveCluster() {
    steward_->Stop();
    if (!coordinator_->IsInTouch()) return;
    const Status left = coordinator_->Change(Leave, coordinator_->incarnation());
    if (!left.ok()) return LogWarning("cannot hand over this node's buckets: {}", left.error().message());
    std::this_thread::sleep_for(kLinger);
  }

  void AddShard(EventLoop& loop) {
    auto budget = std::make_unique<WriteBudget>(loop, plan_.write_buffer_bytes, plan_.row_bytes);
    TabletContext context{
        .runtime = RuntimeOf(loop),
        .kv = {*rocks_, *budget, *flush_pool_, config_.write_buffer_bytes},
        .options = config_.tablets,
        .disk = disk_,
        .reserve_ids = [this](TableId table,
                              int64_t count) { return coordinator_->ReserveAutoIncrement(table, count); },
        .folder = folder_.tables(),
        .archive = remote_->archive(),
        .held_from = HeldByLake(),
    };
    // A cursor holds its bucket open, so cursors must leave places for everything else.
    ShardLimits limits{plan_.tablet_places, config_.scans, config_.replication};
    const size_t most_held = plan_.tablet_places / TabletHost::kKeyedPlaces / 2;
    limits.scans.most_cursors = std::max<size_t>(1, std::min(limits.scans.most_cursors / loop_count_, most_held));
    limits.replication.loops = loop_count_;
    shards_->all().emplace_back(loop, std::move(budget), std::move(context), *steward_, limits, own_address().security);
  }

  Router MakeRouter() {
    Router router;
    AddCatalogHandlers(router, *lake_, *control_pool_, *table_pool_);
    AddLakeHandlers(router, *lake_, *control_pool_);
    AddHistoryHandler(router, *lake_);
    sql_->AddHandler(router);
    AddNodeHandlers(router, *coordinator_, config_.given, config_.network.credentials, *control_pool_);
    AddOperationHandlers(router, *coordinator_, *control_pool_);
    AddSnapshotHandlers(router, *coordinator_, *remote_, *control_pool_);
    AddTieringStatusHandler(router, *remote_, tiering_ ? &*tiering_ : nullptr, *control_pool_);
    AddProducerHandlers(router, {*meta_, clock_, config_.remote.producer_ttl}, *control_pool_);
    AddWriteHandlers(router, *shards_);
    AddFetchHandler(router, *shards_);
    AddLookupHandlers(router, *shards_);
    AddScanHandlers(router, *shards_);
    AddOffsetHandlers(router, *shards_);
    AddAclHandlers(router, *authorizer_, *shards_, *control_pool_, *io_pool_);
    if (config_.in_cluster()) AddPeerHandlers(router, *shards_, *coordinator_, *io_pool_);
    return Guard(std::move(router), {*authorizer_, *coordinator_, *meta_, clock_, *control_pool_});
  }

  Task<> StopWork() {
    std::vector<Task<>> stopping;
    stopping.push_back(upkeep_->Stop());
    for (Shard& shard : shards_->all()) stopping.push_back(shard.Stop());
    return WhenAll(std::move(stopping));
  }

  const ServerConfig config_;
  FileSystem& files_;
  const Clock& clock_;
  DataFolder folder_;
  DiskGuard disk_;
  const size_t loop_count_;
  const ResourcePlan plan_;
  const std::unique_ptr<MeteredRocksEngine> rocks_;

  std::deque<EventLoop> loops_;
  std::unique_ptr<Executor> io_pool_;
  std::unique_ptr<Executor> flush_pool_;
  std::unique_ptr<Executor> control_pool_;
  std::unique_ptr<Executor> table_pool_;

  Listeners listeners_{config_.network};
  std::unique_ptr<MetaStore> meta_;
  std::unique_ptr<Coordinator> coordinator_;
  std::optional<Steward> steward_;
  std::unique_ptr<Authorizer> authorizer_;
  std::optional<HeaderSignIn> sign_in_;
  std::unique_ptr<RemoteStorage> remote_;
  std::unique_ptr<LakeService> lake_;
  std::optional<LakeWork> lake_work_;
  std::unique_ptr<SqlService> sql_;
  std::optional<Shards> shards_;
  std::optional<Upkeep> upkeep_;
  std::optional<TieringWork> tiering_;
  std::unique_ptr<Monitor> monitor_;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::Start(ServerConfig config, FileSystem& files, const Clock& clock,
                                              std::function<void(const Error&)> on_failure) {
  WEIR_ASSIGN_OR_RETURN(DataFolder folder, DataFolder::Open(files, config.data_folder));
  auto node = std::make_unique<Node>(std::move(config), files, clock, std::move(folder));
  WEIR_RETURN_IF_ERROR(node->Start(std::move(on_failure)));
  return node;
}

}  // namespace weir
