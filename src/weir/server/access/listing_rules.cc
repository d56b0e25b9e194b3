// The rules that leave out of an answer what its caller may not see.
#include <algorithm>

#include "proto/fluss.pb.h"
#include "weir/coordinator/databases.h"
#include "weir/remote/open_store.h"
#include "weir/server/access/rules.h"
#include "weir/server/handlers/catalog_cluster.h"

namespace weir::access {
namespace {

template <typename Items, typename IsKept>
void KeepIf(Items* items, IsKept is_kept) {
  items->erase(std::remove_if(items->begin(), items->end(), std::not_fn(is_kept)), items->end());
}

bool Sees(const Call& call, const TablePath& table) { return call.May(Operation::kDescribe, Resource::Table(table)); }

bool SeesDatabase(const Call& call, std::string_view name) {
  return call.May(Operation::kDescribe, Resource::Database(name));
}

// The handler's answer after `edit`. `ask` may change the request first.
template <typename In, typename Out>
Answer Edited(const Call call, void (*edit)(const Call& call, const In& in, Out& out),
              std::type_identity_t<void (*)(const Call& call, In& in)> ask = nullptr) {
  WEIR_CO_ASSIGN_OR_RETURN(In in, call.Decode<In>());
  if (ask != nullptr) ask(call, in);
  WEIR_CO_ASSIGN_OR_RETURN(Payload answer, co_await call.PassInstead(wire::EncodeProto(in)));
  WEIR_CO_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(answer).Flatten());
  Out out;
  WEIR_CO_RETURN_IF_ERROR(wire::DecodeProto(bytes.view, out));
  edit(call, in, out);
  co_return wire::EncodeProto(out);
}

// Flink's catalog does not open unless its default database exists.
void HideDatabase(const Call& call, const pb::DatabaseRequest& in, pb::ExistsResponse& out) {
  if (in.name() != kDefaultDatabase && !SeesDatabase(call, in.name())) out.set_exists(false);
}

void HideTable(const Call& call, const pb::TableRequest& in, pb::ExistsResponse& out) {
  if (!Sees(call, PathOf(in.path()))) out.set_exists(false);
}

void HideDatabases(const Call& call, const pb::ListDatabasesRequest& /*in*/, pb::ListDatabasesResponse& out) {
  KeepIf(out.mutable_names(), [&](const std::string& name) { return SeesDatabase(call, name); });
  KeepIf(out.mutable_summaries(), [&](const auto& summary) { return SeesDatabase(call, summary.name()); });
}

void HideTables(const Call& call, const pb::DatabaseRequest& in, pb::ListTablesResponse& out) {
  KeepIf(out.mutable_names(), [&](const std::string& name) { return Sees(call, {in.name(), name}); });
}

// Before the handler, whose errors would tell what exists.
void AskForSeen(const Call& call, pb::MetadataRequest& in) {
  const auto is_seen = [&](const auto& path) { return Sees(call, PathOf(path)); };
  KeepIf(in.mutable_tables(), is_seen);
  KeepIf(in.mutable_partitions(), is_seen);
}

// Those that were asked for by their ids.
void HidePartitions(const Call& call, const pb::MetadataRequest& in, pb::MetadataResponse& out) {
  if (in.partition_ids().empty()) return;
  KeepIf(out.mutable_partitions(),
         [&](const auto& partition) { return call.May(Operation::kDescribe, TableId(partition.table_id())); });
}

void HideLakeTables(const Call& call, const pb::Empty& /*in*/, pb::LakeStatusResponse& out) {
  KeepIf(out.mutable_tables(), [&](const auto& table) { return Sees(call, PathOf(table.path())); });
}

void HideOffsets(const Call& call, const pb::ProducerRequest& /*in*/, pb::ProducerOffsetsResponse& out) {
  KeepIf(out.mutable_tables(),
         [&](const auto& table) { return call.May(Operation::kRead, TableId(table.table_id())); });
}

// A token opens the files of every table. Any scan waits for this answer, so others get the one that says there is
// none.
void HideToken(const Call& call, const pb::Empty& /*in*/, pb::StorageTokenResponse& out) {
  if (out.token().empty() || call.Check(Operation::kRead, Resource::Cluster()).ok()) return;
  const StoreToken none;
  out.Clear();
  out.set_scheme(none.scheme);
  out.set_token(none.secret);
}

}  // namespace

Answer DatabaseExists(const Call& call) { return Edited(call, HideDatabase); }
Answer TableExists(const Call& call) { return Edited(call, HideTable); }
Answer ListDatabases(const Call& call) { return Edited(call, HideDatabases); }
Answer ListTables(const Call& call) { return Edited(call, HideTables); }
Answer GetMetadata(const Call& call) { return Edited(call, HidePartitions, AskForSeen); }
Answer LakeStatus(const Call& call) { return Edited(call, HideLakeTables); }
Answer GetProducerOffsets(const Call& call) { return Edited(call, HideOffsets); }
Answer GetStorageToken(const Call& call) { return Edited(call, HideToken); }

}  // namespace weir::access
