// server/lake_service.h: a node's way to the lake: each format's catalogue, and the ledgers of the tables. Thread-safe.
#pragma once

#include <map>
#include <mutex>

#include "weir/lake/tierer/job_desk.h"

namespace weir {

class Catalog;
class Coordinator;
class Executor;
struct ServerConfig;

inline constexpr LakeFormat kLakeFormats[] = {LakeFormat::kPaimon, LakeFormat::kIceberg, LakeFormat::kLance,
                                              LakeFormat::kHudi};

class LakeService {
 public:
  struct Parts {
    const ServerConfig& config;
    FileSystem& files;
    const Clock& clock;
    MetaStore& meta;
    Coordinator& coordinator;
    int64_t cluster = 0;
    std::string scratch_folder;
  };

  // It touches no warehouse. Fails on settings that no catalogue could serve.
  static Result<std::unique_ptr<LakeService>> Open(const Parts& parts);
  ~LakeService();
  // Ends its threads, which must come before its end.
  void Drain();

  // These do not block. The first two fail with kLakeStorageNotConfigured, and name the setting that is missing.
  // A change of the format's settings makes another catalogue, and each lasts as long as this does.
  Result<lake::Catalog*> CatalogOf(LakeFormat format) const;
  Result<lake::JobDesk> job_desk() const;
  // The format's settings, without their prefix and their secrets: what a client's own catalogue is made with.
  Properties PublicSettingsOf(LakeFormat format) const;
  lake::Registry& registry() const { return *registry_; }
  // Only if some CatalogOf() succeeds.
  const lake::OffsetFiles& offset_files() const { return offset_files_.value(); }
  Coordinator& coordinator() const { return parts_.coordinator; }
  const Parts& parts() const { return parts_; }
  // For calls that may wait for a warehouse.
  Executor& pool() const { return *pool_; }

  // Whether Fluss's Flink job is to tier the table, rather than a node.
  bool IsForJob(const Catalog& catalog, const TableInfo& table) const;
  // The bucket's log from here on is still to be tiered, and must be kept.
  Offset HeldFrom(const TableInfo& table, const TableBucket& id) const;

  // That every node of the cluster sees the same warehouse. Blocks, unless that has been proved for these members.
  Status CheckShared(LakeFormat format);
  // Whether the format's warehouse is the default one, in the data folder.
  bool IsInDataFolder(LakeFormat format) const;

 private:
  struct Warehouse;

  LakeService(Parts parts, std::unique_ptr<lake::Registry> registry);
  Result<Warehouse*> WarehouseOf(LakeFormat format) const;
  Result<std::unique_ptr<Warehouse>> MakeWarehouse(LakeFormat format, const Properties& given) const;

  const Parts parts_;
  const std::unique_ptr<lake::Registry> registry_;
  lake::Storage remote_;
  std::optional<lake::OffsetFiles> offset_files_;
  mutable std::mutex mutex_;  // Guards the next.
  mutable std::map<std::pair<LakeFormat, Properties>, std::unique_ptr<Warehouse>> warehouses_;
  std::unique_ptr<Executor> pool_;
};

}  // namespace weir
