#include "weir/server/metrics/monitor.h"

#include "weir/base/version.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/metrics/scrape.h"

namespace weir {
namespace {

HttpResponse PlainText(int status, std::string_view line) { return {status, fmt::format("{}\n", line), "text/plain"}; }

HttpResponse Verdict(const Status& status) {
  return status.ok() ? PlainText(200, "ok") : PlainText(503, status.error().message());
}

// For a page that can only be read, and has nothing below it.
HttpServer::Handler Page(HttpServer::Handler answer) {
  return [answer = std::move(answer)](const HttpRequest& request) {
    if (!request.path.empty()) return PlainText(404, "there is no such page");
    if (request.method == "GET" || request.method == "HEAD") return answer(request);
    HttpResponse refusal = PlainText(405, "this page takes only GET and HEAD");
    refusal.headers["Allow"] = "GET, HEAD";
    return refusal;
  };
}

class NodeMonitor final : public Monitor {
 public:
  explicit NodeMonitor(const Parts& parts) : node_(parts), started_(parts.clock.Now()) {}

  Router Meter(Router router) override {
    for (const auto& [key, handler] : router) no_requests_.apis[key] = {};
    return MeterRequests(std::move(router), node_.clock);
  }

  void AddRoutes(HttpServer::Routes& routes) override {
    routes["metrics"] = Page([this](const HttpRequest&) { return AnswerScrape(); });
    routes["healthz"] = Page([this](const HttpRequest&) { return Verdict(CheckLoops(node_.shards)); });
    routes["readyz"] = Page([this](const HttpRequest& request) { return AnswerReadiness(request.query); });
  }

  Result<Throughput> ReadThroughput() const override {
    WEIR_ASSIGN_OR_RETURN(const std::vector<LoopReport> loops, AskForCounts(node_.shards));
    Throughput sum;
    for (const LoopReport& loop : loops) sum += loop.traffic;
    const RequestCounts requests = RequestsOf(loops);
    for (const auto& [code, count] : requests.bucket_errors) sum.errors += count;
    for (const auto& [key, api] : requests.apis) {
      sum.requests += api.durations.count();
      sum.received_bytes += api.received_bytes;
      sum.sent_bytes += api.sent_bytes;
      for (const auto& [code, count] : api.errors) sum.errors += count;
    }
    return sum;
  }

 private:
  RequestCounts RequestsOf(const std::vector<LoopReport>& loops) const {
    RequestCounts sum = no_requests_;
    for (const LoopReport& loop : loops) sum += loop.requests;
    return sum;
  }

  HttpResponse AnswerScrape() {
    const std::shared_ptr<const Catalog> catalog = node_.coordinator.catalog();
    const Result<std::vector<LoopReport>> loops = AskForEverything(node_.shards, *catalog);
    if (!loops.ok()) return Verdict(loops.status());

    Exposition out;
    out.Gauge("weir_node_info", "Always 1.")
        .Add(1, {{"node", std::to_string(node_.coordinator.self().value)}, {"version", std::string(kVersion)}});
    out.Gauge("process_start_time_seconds", "When the node started, in Unix time.").Add(started_.time_since_epoch());
    const Scrape scrape{node_, *catalog, *loops};
    Expose(RequestsOf(*loops), out);
    tables_.Expose(scrape, out);
    ExposeCluster(scrape, out);
    ExposeResources(scrape, out);
    return {200, out.Text(), Exposition::kContentType};
  }

  HttpResponse AnswerReadiness(const Properties& query) const {
    const auto in_sync = query.find("in-sync");
    const bool must_be_in_sync = in_sync != query.end() && in_sync->second.empty();
    if (query.size() > (must_be_in_sync ? 1 : 0)) return PlainText(400, "ask for /readyz or /readyz?in-sync");
    return Verdict(CheckReady(must_be_in_sync));
  }

  Status CheckReady(bool must_be_in_sync) const {
    WEIR_RETURN_IF_ERROR(CheckLoops(node_.shards));
    const Coordinator& coordinator = node_.coordinator;
    if (!coordinator.IsInTouch()) return Error(ErrorCode::kNetwork, "this node cannot reach etcd");
    const std::shared_ptr<const Catalog> catalog = coordinator.catalog();
    if (catalog->IncarnationOf(coordinator.self()) != coordinator.incarnation()) {
      return Error(ErrorCode::kNetwork, "this node is not registered with its cluster");
    }
    const size_t behind = must_be_in_sync ? CountOutOfSync(*catalog, coordinator.self()) : 0;
    if (behind == 0) return {};
    return Error(ErrorCode::kNotEnoughReplicas, "this node is out of sync in {} of its buckets", behind);
  }

  const Parts node_;
  const WallTime started_;
  RequestCounts no_requests_;  // A zero for each call that the node serves.
  TableMetrics tables_;
};

}  // namespace

std::unique_ptr<Monitor> Monitor::Make(const Parts& parts) { return std::make_unique<NodeMonitor>(parts); }

}  // namespace weir
