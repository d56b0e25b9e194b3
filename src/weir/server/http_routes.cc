#include "weir/server/http_routes.h"

#include "weir/coordinator/coordinator.h"
#include "weir/lake/iceberg/rest/service.h"
#include "weir/lake/ownership.h"
#include "weir/lake/storage/settings.h"
#include "weir/server/config.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

lake::iceberg::RestView IcebergViewOf(const LakeService& lake) {
  lake::iceberg::RestView view{.catalog = lake.CatalogOf(LakeFormat::kIceberg)};
  const std::shared_ptr<const Catalog> catalog = lake.coordinator().catalog();
  for (const auto& [id, table] : catalog->tables()) {
    const TableOptions& options = table->info->options;
    if (options.lake_enabled && options.lake_format == LakeFormat::kIceberg)
      view.tables.insert(lake::LakePathOf(*table->info));
  }
  // Settings that fail here have made no catalogue either, and that says why.
  const auto store =
      lake::StoreSettingsOf(lake.PublicSettingsOf(LakeFormat::kIceberg), lake.parts().config.remote.store);
  if (store.ok()) view.store = *store;
  return view;
}

}  // namespace

HttpServer::Routes MakeHttpRoutes(const LakeService& lake) {
  const auto iceberg = [&lake](const HttpRequest& request) { return AnswerRest(IcebergViewOf(lake), request); };
  return {{"iceberg", iceberg}};
}

}  // namespace weir
