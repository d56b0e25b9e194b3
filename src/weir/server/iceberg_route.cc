#include "weir/server/iceberg_route.h"

#include "weir/auth/authorizer.h"
#include "weir/coordinator/coordinator.h"
#include "weir/lake/iceberg/rest/service.h"
#include "weir/lake/ownership.h"
#include "weir/lake/storage/settings.h"
#include "weir/server/config.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

lake::iceberg::RestView ViewOf(const LakeService& lake, const Authorizer& authorizer, const Caller& caller) {
  lake::iceberg::RestView view{.catalog = lake.CatalogOf(LakeFormat::kIceberg)};
  // ACLs go by a table's own name, which need not be the one that it has in the lake.
  std::map<TablePath, Resource> by_lake_name;
  const std::shared_ptr<const Catalog> catalog = lake.coordinator().catalog();
  for (const auto& [id, table] : catalog->tables()) {
    const TableOptions& options = table->info->options;
    if (!options.lake_enabled || options.lake_format != LakeFormat::kIceberg) continue;
    const TablePath name = lake::LakePathOf(*table->info);
    const Resource& resource = by_lake_name[name] = Resource::Table(table->info->path);
    if (authorizer.Allows(caller, Operation::kDescribe, resource)) view.tables.insert(name);
  }
  view.check_readable = [&, by_lake_name = std::move(by_lake_name)](const TablePath& name) {
    const auto table = by_lake_name.find(name);
    return table == by_lake_name.end() ? Status() : authorizer.Check(caller, Operation::kRead, table->second);
  };
  // Settings that fail here have made no catalogue either, and that says why.
  const auto store =
      lake::StoreSettingsOf(lake.PublicSettingsOf(LakeFormat::kIceberg), lake.parts().config.remote.store);
  if (store.ok()) view.store = *store;
  return view;
}

}  // namespace

HttpServer::Handler IcebergRoute(const LakeService& lake, const Authorizer& authorizer) {
  return [&](const HttpRequest& request) { return AnswerRest(ViewOf(lake, authorizer, request.caller), request); };
}

}  // namespace weir
