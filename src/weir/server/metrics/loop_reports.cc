#include "weir/server/metrics/loop_reports.h"

#include <ctime>
#include <future>

#include "weir/coordinator/catalog.h"
#include "weir/server/shards.h"

namespace weir {
namespace {

// Within the 10 s that Prometheus waits by default.
constexpr std::chrono::seconds kPatience{5};

MonotonicTime Now() { return std::chrono::steady_clock::now(); }

// Has every loop run `fill` on its report. A loop that is late runs it after this has returned.
Result<std::vector<LoopReport>> Ask(Shards& shards, std::vector<LoopReport> reports,
                                    void (*fill)(Shard& shard, LoopReport& report)) {
  const MonotonicTime asked = Now();
  reports.resize(shards.all().size());
  std::vector<std::future<LoopReport>> answers;
  for (size_t i = 0; i < reports.size(); ++i) {
    Shard& shard = shards.all()[i];
    std::promise<LoopReport> answer;
    answers.push_back(answer.get_future());
    shard.loop.Post([&shard, fill, asked, report = std::move(reports[i]), answer = std::move(answer)]() mutable {
      report.delay = Now() - asked;
      fill(shard, report);
      answer.set_value(std::move(report));
    });
  }
  for (size_t i = 0; i < reports.size(); ++i) {
    if (answers[i].wait_until(asked + kPatience) != std::future_status::ready) {
      return Error(ErrorCode::kRequestTimeOut, "event loop {} has not answered in {} s", i, kPatience.count());
    }
    reports[i] = answers[i].get();
  }
  return reports;
}

void FillCounts(Shard& shard, LoopReport& report) {
  timespec cpu{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  report.cpu_time = std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec);
  report.unflushed_bytes = shard.budget->unflushed_bytes();
  report.kept_bytes = shard.budget->kept_bytes();
  report.requests = RequestsOfThisThread();
  report.traffic = TrafficOfThisThread();
}

void FillEverything(Shard& shard, LoopReport& report) {
  FillCounts(shard, report);
  report.lags = shard.replicator.Lags();
  for (HeldBucket& bucket : report.buckets) {
    bucket.summary = shard.tablets.KnownSummary(bucket.id);
    const std::optional<TabletHost::Lease> tablet = shard.tablets.HoldIfOpen(bucket.id);
    bucket.is_open = tablet.has_value();
    bucket.is_fenced = tablet && (*tablet)->IsFenced();
  }
}

}  // namespace

Status CheckLoops(Shards& shards) {
  return Ask(shards, {}, [](Shard&, LoopReport&) {}).status();
}

Result<std::vector<LoopReport>> AskForCounts(Shards& shards) { return Ask(shards, {}, FillCounts); }

Result<std::vector<LoopReport>> AskForEverything(Shards& shards, const Catalog& catalog) {
  std::vector<LoopReport> reports(shards.all().size());
  const NodeId self = shards.cluster().self();
  catalog.VisitBuckets([&](const TableInfo& /*table*/, const TableBucket& id, const BucketPlacement& bucket) {
    if (Contains(bucket.replicas, self)) reports[shards.IndexOf(id)].buckets.push_back({id, bucket.leader == self});
  });
  return Ask(shards, std::move(reports), FillEverything);
}

}  // namespace weir
