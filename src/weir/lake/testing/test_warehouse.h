// lake/testing/test_warehouse.h: a warehouse in memory, and what a format's catalogue needs to be made on it.
//
//   TestWarehouse warehouse;
//   auto catalog = Must(kFormat.make_catalog(warehouse.Context()));
#pragma once

#include <string>
#include <vector>

#include "weir/base/testing/manual_loop.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/lake/format.h"

namespace weir::lake {

class TestWarehouse {
 public:
  static constexpr int64_t kCluster = 0x5eed;

  // Only the scratch folder is on disk, unless the warehouse must be too, for another program to read it.
  enum class Place { kMemory, kDisk };
  explicit TestWarehouse(Place place = Place::kMemory);
  ~TestWarehouse();

  // `settings`, and the root as `warehouse` and as `catalog.path` unless they say otherwise.
  CatalogContext Context(Properties settings = {});
  Location root();
  // The files at any depth of a folder under the root, by their paths from that folder, in order.
  std::vector<std::string> FilesIn(std::string_view folder);

  // Those of a warehouse in memory. Their hook can fail any step.
  MemoryFileSystem& files() { return files_; }
  ManualClock& clock() { return clock_; }

 private:
  const std::string folder_;
  MemoryFileSystem files_;
  ManualClock clock_;
  Storage storage_;
};

}  // namespace weir::lake
