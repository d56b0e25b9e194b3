// Weir's own call that reads a log table's lake snapshot for a client, which then needs no storage credentials.
#include "proto/fluss.pb.h"
#include "weir/coordinator/coordinator.h"
#include "weir/lake/history_cursors.h"
#include "weir/server/handlers/control_call.h"
#include "weir/server/handlers/handlers.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

using In = pb::ReadHistoryRequest;
using Out = pb::ReadHistoryResponse;

struct History {
  explicit History(LakeService& service) : lake(service), cursors(service.parts().clock) {}

  LakeService& lake;
  lake::HistoryCursors cursors;
};

Result<Out> Start(History& history, const In::Start& start) {
  const auto catalog = history.lake.coordinator().catalog();
  const TableEntry* entry = catalog->FindTable(TableId(start.table_id()));
  if (entry == nullptr) return Error(ErrorCode::kTableNotExist, "there is no table {}", start.table_id());
  const std::shared_ptr<const TableInfo> table = entry->info;
  if (table->has_primary_key()) return Error(ErrorCode::kInvalidTable, "{} is not a log table", table->path);
  WEIR_ASSIGN_OR_RETURN(const lake::Registry::Entry ledger, history.lake.registry().Refresh(table->id));
  Out out;
  if (!ledger->snapshot || !table->options.lake_format) return out;
  for (const auto& [id, offset] : ledger->offsets) {
    auto& bucket = *out.add_ends();
    if (id.partition) bucket.set_partition_id(id.partition->value);
    bucket.set_id(id.bucket.value);
    bucket.set_log_end_offset(offset.value);
  }
  if (start.columns().empty()) return out;

  WEIR_ASSIGN_OR_RETURN(lake::Catalog* const warehouse, history.lake.CatalogOf(*table->options.lake_format));
  WEIR_ASSIGN_OR_RETURN(auto reader, warehouse->ReadHistory(table, ledger->snapshot->id));
  lake::HistoryQuery query{
      table, {start.columns().begin(), start.columns().end()}, {start.partitions().begin(), start.partitions().end()}};
  WEIR_ASSIGN_OR_RETURN(const auto cursor, history.cursors.Open(std::move(query), std::move(reader)));
  out.set_cursor(cursor);
  return out;
}

Result<Out> OnReadHistory(History& history, const In& in) {
  if (in.has_start()) return Start(history, in.start());
  Out out;
  if (!in.has_page()) {
    history.cursors.Close(in.cursor());
    return out;
  }
  WEIR_ASSIGN_OR_RETURN(const auto page, history.cursors.Next(in.cursor(), in.page()));
  out.set_has_more(page->has_more);
  for (const lake::HistoryPage::Part& part : page->parts) {
    auto& added = *out.add_parts();
    added.set_partition_name(part.partition_name);
    if (part.bucket) added.set_bucket_id(part.bucket->value);
    added.set_batch(part.batch.view());
  }
  return out;
}

}  // namespace

void AddHistoryHandler(Router& router, LakeService& lake) {
  router[ApiKey::kReadHistory] = [history = std::make_shared<History>(lake)](const Request& request) {
    return AnswerControlCall(OnReadHistory, *history, history->lake.pool(), request);
  };
}

}  // namespace weir
