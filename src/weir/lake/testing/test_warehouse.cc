#include "weir/lake/testing/test_warehouse.h"

#include <cstdlib>
#include <filesystem>

#include "weir/base/testing/matchers.h"

namespace weir::lake {
namespace {

std::string MakeTemporaryFolder() {
  std::string folder = std::filesystem::temp_directory_path() / "weir-lake-XXXXXX";
  WEIR_CHECK(mkdtemp(folder.data()) != nullptr);
  return folder;
}

}  // namespace

TestWarehouse::TestWarehouse(Place place)
    : folder_(MakeTemporaryFolder()), storage_(place == Place::kDisk ? LocalFileSystem() : files_, {}) {}

TestWarehouse::~TestWarehouse() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

CatalogContext TestWarehouse::Context(Properties settings) {
  settings.emplace("warehouse", root().uri());
  settings.emplace("catalog.path", root().uri());
  return {std::move(settings), storage_, clock_, kCluster, folder_ + "/scratch", 16 * kMiB, 16 * kMiB};
}

Location TestWarehouse::root() { return Must(storage_.Locate(folder_ + "/warehouse")); }

std::vector<std::string> TestWarehouse::FilesIn(std::string_view folder) {
  std::vector<std::string> names;
  for (const ObjectInfo& file : Must((folder.empty() ? root() : root() / folder).ListAll())) names.push_back(file.name);
  return names;
}

}  // namespace weir::lake
