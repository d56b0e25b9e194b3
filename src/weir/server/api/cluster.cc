// The calls about the cluster as a whole.
#include "weir/client/admin.h"
#include "weir/coordinator/catalog.h"
#include "weir/server/api/call.h"
#include "weir/server/metrics/monitor.h"

namespace weir::api {
namespace {

constexpr std::string_view kHealthWords[] = {"green", "yellow", "red", "unknown"};
constexpr std::string_view kTagWords[] = {"permanent_offline", "temporary_offline"};

Json ToJson(const client::MemberInfo& member) {
  return Json::Object({{"id", member.id},
                       {"address", format_as(member.address)},
                       {"rack", member.rack},
                       {"alive", member.alive},
                       {"coordinator", member.is_coordinator},
                       {"tag", Json::UnlessEmpty(member.tag ? kTagWords[static_cast<size_t>(*member.tag)] : "")},
                       {"replicas", member.replicas},
                       {"leaders", member.leaders}});
}

Json ToJson(const client::TieringInfo& tiering) {
  return Json::Object({{"node", tiering.node},
                       {"store", Json::UnlessEmpty(tiering.store)},
                       {"buckets_behind", tiering.buckets_behind},
                       {"records_behind", tiering.offsets_behind},
                       {"failure", Json::UnlessEmpty(tiering.failure)}});
}

Json ToJson(const client::LakeInfo& lake) {
  // Iceberg's ids take all of 63 bits.
  return Json::Object({{"database", lake.database},
                       {"table", lake.table},
                       {"format", lake.format},
                       {"tierer", Json::UnlessEmpty(lake.tierer)},
                       {"snapshot", Json::UnlessEmpty(lake.snapshot ? fmt::to_string(*lake.snapshot) : "")},
                       {"tiered_at", lake.snapshot ? Json(FromEpochMillis(lake.tiered_ms)) : std::nullopt},
                       {"failure", Json::UnlessEmpty(lake.failure)}});
}

Json ToJson(const Traffic& traffic) {
  return Json::Object({{"written_rows", traffic.written_rows},
                       {"written_bytes", traffic.written_bytes},
                       {"fetched_bytes", traffic.fetched_bytes},
                       {"looked_up_keys", traffic.looked_up_keys}});
}

template <typename T>
Json ArrayOf(const std::vector<T>& items) {
  Json array = Json::Array();
  for (const T& item : items) array.Add(ToJson(item));
  return array;
}

}  // namespace

Result<Json> DescribeCluster(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, call.node.Connect());
  const client::Admin admin(connection);
  WEIR_ASSIGN_OR_RETURN(const client::ClusterHealth health, admin.Health());
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::MemberInfo> members, admin.ListMembers());
  return Json::Object({{"health", kHealthWords[static_cast<size_t>(health.status)]},
                       {"buckets", health.buckets},
                       {"led_buckets", health.led_buckets},
                       {"replicas", health.replicas},
                       {"in_sync_replicas", health.in_sync_replicas},
                       {"nodes", ArrayOf(members)}});
}

Result<Json> DescribeTiering(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, call.node.Connect());
  const client::Admin admin(connection);
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::TieringInfo> remote, admin.DescribeTiering());
  WEIR_ASSIGN_OR_RETURN(const std::vector<client::LakeInfo> lake, admin.DescribeLake());
  return Json::Object({{"remote", ArrayOf(remote)}, {"lake", ArrayOf(lake)}});
}

Result<Json> ReadThroughput(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const Throughput counts, call.parts.monitor.ReadThroughput());
  const std::shared_ptr<const Catalog> catalog = call.node.catalog();
  Json tables = Json::Object();
  Traffic seen;
  for (const auto& [id, traffic] : counts.tables) {
    const TableEntry* table = catalog->FindTable(id);
    if (table == nullptr) continue;
    tables.Add(format_as(table->info->path), ToJson(traffic));
    seen += traffic;
  }
  const bool sees_all = call.node.Allows(Operation::kDescribe, Resource::Cluster());
  return Json::Object({{"node", call.parts.self},
                       {"time", SystemClock().Now()},
                       {"requests", sees_all ? Json(counts.requests) : std::nullopt},
                       {"errors", sees_all ? Json(counts.errors) : std::nullopt},
                       {"all", ToJson(sees_all ? counts.all : seen)},
                       {"tables", tables}});
}

}  // namespace weir::api
