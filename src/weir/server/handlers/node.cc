// The calls about a node's settings, and those of its cluster.
#include <set>

#include "proto/fluss.pb.h"
#include "weir/coordinator/catalog_edit.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/config.h"
#include "weir/server/credential_changes.h"
#include "weir/server/handlers/catalog_cluster.h"
#include "weir/server/handlers/control_call.h"
#include "weir/server/handlers/handlers.h"

namespace weir {
namespace {

// Those that Fluss can change while it runs and that Weir has no use for.
constexpr std::string_view kIgnoredNames[] = {"kv.leader-replica.memory-reserved",
                                              "kv.rocksdb.shared-rate-limiter.bytes-per-sec",
                                              "log.retention.roll-active-segment.enabled",
                                              "remote.data.dirs",
                                              "remote.data.dirs.strategy",
                                              "remote.data.dirs.weights",
                                              "server.historical-partition.lookup-cache.max-disk-ratio",
                                              "server.historical-partition.lookuper-cache.expire-after-access"};

struct Node {
  Coordinator& coordinator;
  const Properties& started_with;
  const Properties& credentials;

  Properties SettingsUnder(Properties of_cluster) const {
    of_cluster.insert(started_with.begin(), started_with.end());
    return of_cluster;
  }
};

bool IsIgnored(std::string_view name) { return std::ranges::count(kIgnoredNames, name) > 0; }

Result<pb::DescribeConfigsResponse> DescribeConfigs(const Node& node, const pb::Empty& /*request*/) {
  const Properties of_cluster = node.coordinator.catalog()->settings().given;
  pb::DescribeConfigsResponse response;
  for (const auto& [key, value] : node.SettingsUnder(of_cluster)) {
    auto& setting = *response.add_settings();
    setting.set_key(key);
    setting.set_value(ShownValue(key, value));
    setting.set_source(of_cluster.contains(key) ? "DYNAMIC_SERVER_CONFIG" : "INITIAL_SERVER_CONFIG");
  }
  return response;
}

Result<pb::Empty> AlterConfigs(const Node& node, const pb::AlterConfigsRequest& request) {
  std::vector<PropertyUpdate> updates;
  std::set<std::string_view> ignored;
  CredentialChanges credentials(node.credentials);
  for (const pb::PropertyChange& change : request.changes()) {
    if (IsIgnored(change.key())) {
      ignored.insert(change.key());
      continue;
    }
    if (change.key() == kCredentialsSetting) {
      WEIR_RETURN_IF_ERROR(credentials.Add(CredentialChanges::Operation{change.operation()}, change.value()));
      continue;
    }
    const Result<PropertyUpdate> update = UpdateOf(change);
    if (!update.ok()) return update.error().WithCode(ErrorCode::kConfig);
    updates.push_back(*update);
  }
  const SettingsCheck check = [&node](Properties settings) {
    std::erase_if(settings,
                  [](const auto& setting) { return !IsClusterSetting(setting.first); });  // A later release's.
    settings = node.SettingsUnder(std::move(settings));
    std::erase_if(settings, [](const auto& setting) { return IsNetworkSetting(setting.first); });  // Some are hidden.
    return ServerConfig::Parse(settings).status();
  };
  WEIR_RETURN_IF_ERROR(node.coordinator.Change([&](CatalogEdit& edit) -> Status {
    WEIR_ASSIGN_OR_RETURN(std::vector<PropertyUpdate> all, credentials.UpdatesOf(edit.catalog().settings().given));
    all.insert(all.end(), updates.begin(), updates.end());
    return AlterSettings(edit, all, check);
  }));
  for (const std::string_view name : ignored) {
    LogWarning("the Fluss setting {} has no meaning in Weir, and is ignored", name);
  }
  return pb::Empty();
}

}  // namespace

void AddNodeHandlers(Router& router, Coordinator& coordinator, const Properties& settings,
                     const Properties& credentials, Executor& pool) {
  const auto add = [&](ApiKey key, auto function) {
    router[key] = [function, node = Node{coordinator, settings, credentials}, &pool](const Request& request) {
      return AnswerControlCall(function, node, pool, request);
    };
  };
  add(ApiKey::kDescribeConfigs, DescribeConfigs);
  add(ApiKey::kAlterConfigs, AlterConfigs);
}

}  // namespace weir
