// The metrics of tables: their traffic, and their way to remote storage and the lake. Every table counts in the node's
// totals. Only so many have series of their own, and no bucket or partition has.
#include "weir/coordinator/catalog.h"
#include "weir/lake/tierer/registry.h"
#include "weir/server/config.h"
#include "weir/server/metrics/scrape.h"
#include "weir/server/shards.h"
#include "weir/server/tiering_work.h"
#include "weir/tiering/archive.h"

namespace weir {
namespace {

// The figures are of the buckets that this node leads.
struct TableFigures {
  const TableInfo* info = nullptr;
  std::optional<Labels> labels;  // If it has series of its own.
  lake::Registry::Entry ledger;  // If it goes to the lake.
  int64_t remote_records = 0;
  int64_t lake_lag_records = 0;
  Milliseconds lake_wait{};
};

using Tables = std::map<TableId, TableFigures>;

void AddLedBucket(const Shards& shards, const HeldBucket& bucket, TableFigures& table) {
  if (const Archive* archive = shards.archive()) {
    const Heads::Head head = archive->heads().Find(bucket.id);
    table.remote_records += head->log_end - head->log_start;
  }
  if (!table.ledger || !bucket.summary) return;
  const Offset first_due = std::max(table.ledger->EndOf(bucket.id), shards.StartOf(bucket.id, *bucket.summary));
  table.lake_lag_records += std::max<int64_t>(0, bucket.summary->high_watermark - first_due);
}

Tables Gather(const Scrape& scrape) {
  Tables tables;
  for (const auto& [id, entry] : scrape.catalog.tables()) {
    const TableInfo& info = *entry->info;
    TableFigures& table = tables[id];
    table.info = &info;
    if (info.options.lake_enabled) table.ledger = scrape.node.ledgers.Find(id);
    if (tables.size() <= scrape.node.config.most_tables_in_metrics) {
      table.labels = Labels{{"database", info.path.database}, {"table", info.path.table}};
    }
  }
  for (const LoopReport& loop : scrape.loops) {
    for (const HeldBucket& bucket : loop.buckets) {
      if (bucket.is_led) AddLedBucket(scrape.node.shards, bucket, tables.at(bucket.id.table));
    }
  }
  return tables;
}

void ExposeTraffic(const Scrape& scrape, const Tables& tables, Exposition& out) {
  TrafficByTable traffic;
  for (const LoopReport& loop : scrape.loops) traffic += loop.traffic;
  const auto expose = [&](uint64_t Traffic::* count, const char* name, const char* name_by_table, const char* help) {
    out.Counter(name, help).Add(traffic.all.*count);
    const auto by_table = out.Counter(name_by_table, help);
    for (const auto& [id, table] : tables) {
      if (table.labels) by_table.Add(traffic.tables[id].*count, *table.labels);
    }
  };
  expose(&Traffic::written_rows, "weir_written_rows_total", "weir_table_written_rows_total",
         "Rows appended, upserted or deleted in the buckets led here.");
  expose(&Traffic::written_bytes, "weir_written_bytes_total", "weir_table_written_bytes_total",
         "Bytes of the batches that brought them.");
  expose(&Traffic::fetched_bytes, "weir_fetched_bytes_total", "weir_table_fetched_bytes_total",
         "Bytes of the log that fetches were sent.");
  expose(&Traffic::looked_up_keys, "weir_looked_up_keys_total", "weir_table_looked_up_keys_total",
         "Keys and prefixes looked up.");
}

void ExposeRemote(const Scrape& scrape, const Tables& tables, Exposition& out) {
  const TieringStatus status = scrape.node.tiering != nullptr ? scrape.node.tiering->status() : TieringStatus();
  out.Counter("weir_remote_rounds_total", "Rounds of tiering to remote storage.").Add(status.rounds);
  out.Counter("weir_remote_failed_rounds_total", "Those that failed.").Add(status.failed_rounds);
  out.Gauge("weir_remote_failing", "1 if the last round failed.").Add(!status.last_round.ok());
  out.Gauge("weir_remote_lag_buckets", "Buckets in which the last round left closed segments untiered.")
      .Add(status.buckets_behind);
  out.Gauge("weir_remote_lag_records", "The records of those segments.").Add(status.offsets_behind);

  const auto by_table = out.Gauge("weir_table_remote_records", "Records in remote storage, of the buckets led here.");
  for (const auto& [id, table] : tables) {
    if (table.labels) by_table.Add(table.remote_records, *table.labels);
  }
}

void ExposeLakeTotals(const Tables& tables, Exposition& out) {
  int64_t lag_records = 0;
  size_t failing = 0;
  Milliseconds overdue{};
  for (const auto& [id, table] : tables) {
    if (!table.ledger) continue;
    lag_records += table.lake_lag_records;
    failing += table.ledger->failure.empty() ? 0 : 1;
    overdue = std::max(overdue, table.lake_wait - table.info->options.lake_freshness);
  }
  out.Gauge("weir_lake_lag_records", "Records of the buckets led here that are not yet in the lake.").Add(lag_records);
  out.Gauge("weir_lake_overdue_seconds", "The longest that any have waited for a commit, past their table's freshness.")
      .Add(overdue);
  out.Gauge("weir_cluster_lake_failing_tables", "Tables whose last lake round or upkeep failed.").Add(failing);
}

void ExposeLakeByTable(const Tables& tables, Exposition& out) {
  const auto lag = out.Gauge("weir_table_lake_lag_records", "Records of the buckets led here, not yet in the lake.");
  const auto wait = out.Gauge("weir_table_lake_wait_seconds", "How long there have been some, and no commit.");
  const auto failing = out.Gauge("weir_table_lake_failing", "1 if the table's last round or upkeep failed.");
  const auto committed = out.Gauge("weir_table_lake_commit_time_seconds", "Its last commit, in Unix time.");
  for (const auto& [id, table] : tables) {
    if (!table.ledger || !table.labels) continue;
    lag.Add(table.lake_lag_records, *table.labels);
    wait.Add(table.lake_wait, *table.labels);
    failing.Add(!table.ledger->failure.empty(), *table.labels);
    if (table.ledger->snapshot) committed.Add(table.ledger->registered.time_since_epoch(), *table.labels);
  }
}

}  // namespace

void TableMetrics::Expose(const Scrape& scrape, Exposition& out) {
  Tables tables = Gather(scrape);
  {
    // The age of the last commit alone would make a table that has been idle look late at its next row.
    const WallTime now = scrape.node.clock.Now();
    const std::scoped_lock lock(mutex_);
    std::map<TableId, WallTime> before = std::exchange(lagging_since_, {});
    for (auto& [id, table] : tables) {
      if (table.lake_lag_records == 0) continue;
      const WallTime since = lagging_since_[id] = before.try_emplace(id, now).first->second;
      table.lake_wait = std::max(Milliseconds(), now - std::max(since, table.ledger->registered));
    }
  }
  ExposeTraffic(scrape, tables, out);
  ExposeRemote(scrape, tables, out);
  ExposeLakeTotals(tables, out);
  ExposeLakeByTable(tables, out);
}

}  // namespace weir
