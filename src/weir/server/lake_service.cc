#include "weir/server/lake_service.h"

#include "weir/base/file.h"
#include "weir/base/threads.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/coordinator.h"
#include "weir/lake/formats.h"
#include "weir/lake/storage/settings.h"
#include "weir/remote/open_store.h"
#include "weir/server/config.h"
#include "weir/tiering/sharing.h"

namespace weir {
namespace {

constexpr size_t kPoolThreads = 4;
// Of the memory limit: for all the tierer's threads together, and for what one catalogue caches.
constexpr size_t kBufferShare = 12;
constexpr size_t kCacheShare = 32;

Error NoRemoteStorage() {
  return Error(ErrorCode::kLakeStorageNotConfigured,
               "a cluster tiers to a lake only once remote.data.dir names storage that every node shares");
}

// A place that all nodes must share, and the proof that they do.
struct SharedPlace {
  std::unique_ptr<ObjectStore> store;
  SharingProof proof;
};

}  // namespace

struct LakeService::Warehouse {
  Warehouse(FileSystem& files, StoreSettings credentials, const std::optional<std::string>& path)
      : storage(files, std::move(credentials), path) {}

  lake::Storage storage;
  Properties public_settings;
  bool is_in_data_folder = false;
  std::unique_ptr<lake::Catalog> catalog;
  std::mutex mutex;  // Guards the next.
  std::vector<SharedPlace> shared;
};

Result<std::unique_ptr<LakeService>> LakeService::Open(const Parts& parts) {
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<lake::Registry> registry, lake::Registry::Open(parts.meta));
  std::unique_ptr<LakeService> service(new LakeService(parts, std::move(registry)));
  WEIR_RETURN_IF_ERROR(parts.files.Remove(parts.scratch_folder));
  if (const std::optional<StoreUri>& uri = parts.config.remote.uri) {
    WEIR_ASSIGN_OR_RETURN(const lake::Location root, service->remote_.Locate(uri->text));
    service->offset_files_.emplace(root / fmt::format("weir-{:016x}/lake", parts.cluster));
  }
  for (const auto& [format, settings] : parts.config.lake.settings) {
    const Status made = service->WarehouseOf(format).status();
    if (made.ok() || made.error().code() == ErrorCode::kLakeStorageNotConfigured) continue;
    return made.error().In("the settings of datalake.{}", format);
  }
  return service;
}

LakeService::LakeService(Parts parts, std::unique_ptr<lake::Registry> registry)
    : parts_(std::move(parts)),
      registry_(std::move(registry)),
      remote_(parts_.files, parts_.config.remote.store),
      pool_(MakeThreadPool("weir-lake-call", kPoolThreads)) {}

LakeService::~LakeService() = default;

void LakeService::Drain() { pool_.reset(); }

Result<LakeService::Warehouse*> LakeService::WarehouseOf(LakeFormat format) const {
  std::pair key(format, Properties());
  const std::shared_ptr<const Catalog> catalog = parts_.coordinator.catalog();
  for (const auto* settings : {&catalog->settings().lake, &parts_.config.lake.settings}) {
    if (settings->contains(format)) key.second.merge(Properties(settings->at(format)));
  }
  const std::scoped_lock lock(mutex_);
  if (!warehouses_.contains(key)) {
    WEIR_ASSIGN_OR_RETURN(std::unique_ptr<Warehouse> warehouse, MakeWarehouse(format, key.second));
    warehouses_[key] = std::move(warehouse);
  }
  return warehouses_[key].get();
}

Result<std::unique_ptr<LakeService::Warehouse>> LakeService::MakeWarehouse(LakeFormat format,
                                                                           const Properties& given) const {
  const ServerConfig& config = parts_.config;
  std::optional<std::string> own_folder;
  if (!config.in_cluster()) {
    WEIR_ASSIGN_OR_RETURN(const StoreUri folder,
                          StoreUri::Parse(fmt::format("file:{}/lake/{}", config.data_folder, format)));
    own_folder = folder.root;
  }
  WEIR_ASSIGN_OR_RETURN(Properties settings, lake::WithDefaults(format, given, own_folder));
  if (!config.remote.uri) return NoRemoteStorage();
  WEIR_ASSIGN_OR_RETURN(StoreSettings credentials, lake::StoreSettingsOf(settings, config.remote.store));
  const std::optional<std::string> path = lake::WarehouseOf(format, settings);
  auto warehouse = std::make_unique<Warehouse>(parts_.files, std::move(credentials), path);
  warehouse->is_in_data_folder = own_folder && path == own_folder;
  warehouse->public_settings = settings;
  std::erase_if(warehouse->public_settings, [](const auto& setting) { return lake::IsSecretSetting(setting.first); });

  const auto share = [&](const StoreUri& uri, const StoreSettings& keys, const std::string& root, std::string setting) {
    std::unique_ptr<ObjectStore> store = OpenStore(parts_.files, uri, keys);
    SharingProof proof(*store, root, parts_.coordinator.self(), parts_.coordinator.incarnation().value,
                       std::move(setting));
    warehouse->shared.push_back({std::move(store), std::move(proof)});
  };
  if (config.in_cluster()) {
    share(*config.remote.uri, config.remote.store, fmt::format("weir-{:016x}/lake/{}", parts_.cluster, format),
          fmt::format("remote.data.dir and datalake.{} settings", format));
    if (path) {
      WEIR_ASSIGN_OR_RETURN(const StoreUri uri, StoreUri::Parse(*path));
      share(uri, warehouse->storage.settings(), fmt::format(".weir-{:016x}", parts_.cluster),
            fmt::format("{} warehouse", format));
    }
  }

  if (format == LakeFormat::kLance) settings["python"] = config.lake.python;
  WEIR_ASSIGN_OR_RETURN(warehouse->catalog,
                        lake::FormatOf(format).make_catalog({
                            .settings = std::move(settings),
                            .storage = warehouse->storage,
                            .clock = parts_.clock,
                            .cluster = parts_.cluster,
                            .scratch_folder = fmt::format("{}/{}", parts_.scratch_folder, warehouses_.size()),
                            .buffer_bytes = config.memory_limit_bytes / kBufferShare / config.lake.threads,
                            .cache_bytes = config.memory_limit_bytes / kCacheShare,
                        }));
  return warehouse;
}

Result<lake::Catalog*> LakeService::CatalogOf(LakeFormat format) const {
  WEIR_ASSIGN_OR_RETURN(Warehouse* const warehouse, WarehouseOf(format));
  return warehouse->catalog.get();
}

bool LakeService::IsInDataFolder(LakeFormat format) const {
  const Result<Warehouse*> warehouse = WarehouseOf(format);
  return warehouse.ok() && (*warehouse)->is_in_data_folder;
}

Result<lake::JobDesk> LakeService::job_desk() const {
  if (!offset_files_) return NoRemoteStorage();
  return lake::JobDesk({*registry_, *offset_files_, parts_.clock, parts_.config.lake.job_lease});
}

Properties LakeService::PublicSettingsOf(LakeFormat format) const {
  const Result<Warehouse*> warehouse = WarehouseOf(format);
  return warehouse.ok() ? (*warehouse)->public_settings : Properties();
}

bool LakeService::IsForJob(const Catalog& catalog, const TableInfo& table) const {
  const ClusterSettings& settings = catalog.settings();
  return table.options.lake_enabled && settings.lake_by_flink.value_or(parts_.config.lake.by_flink) &&
         table.options.lake_format ==
             (settings.lake_format ? settings.lake_format : parts_.config.coordinator.lake_format);
}

Offset LakeService::HeldFrom(const TableInfo& table, const TableBucket& id) const {
  return table.options.lake_enabled ? registry_->Find(table.id)->EndOf(id) : Offset(INT64_MAX);
}

Status LakeService::CheckShared(LakeFormat format) {
  WEIR_ASSIGN_OR_RETURN(Warehouse* const warehouse, WarehouseOf(format));
  SharingProof::Starts starts;
  const std::shared_ptr<const Catalog> catalog = parts_.coordinator.catalog();
  // A node that is dead is not waited for: it tiers nothing until it is back, and has seen the others' markers.
  for (const auto& [node, info] : catalog->nodes())
    starts[node] = catalog->IncarnationOf(node).value_or(Incarnation()).value;
  const std::scoped_lock lock(warehouse->mutex);
  Status first_failure;
  for (SharedPlace& place : warehouse->shared) {  // Each gets this node's marker, whatever the others lack.
    const Status proved = place.proof.Check(starts);
    if (first_failure.ok()) first_failure = proved;
  }
  return first_failure;
}

}  // namespace weir
