#include "weir/server/metrics/requests.h"

#include "weir/base/executor.h"
#include "weir/server/metrics/exposition.h"
#include "weir/server/metrics/names.h"

namespace weir {
namespace {

thread_local RequestCounts counted;

void Add(const ErrorCounts& more, ErrorCounts& sum) {
  for (const auto& [code, count] : more) sum[code] += count;
}

Task<Result<Payload>> Answer(ApiKey key, const Handler& handler, const Clock& clock, const Request& request) {
  ApiCounts& counts = counted.apis[key];
  ++counts.begun;
  counts.received_bytes += request.body.view.size();
  const MonotonicTime began = clock.Monotonic();

  Result<Payload> response = co_await handler(request);
  co_await Enter(request.loop);  // Where the counts are, and the response must go in any case.

  counts.durations.Add(clock.Monotonic() - began);
  if (response.ok()) {
    counts.sent_bytes += response->size();
  } else {
    ++counts.errors[response.error().code()];
  }
  co_return std::move(response);
}

}  // namespace

RequestCounts& RequestCounts::operator+=(const RequestCounts& more) {
  for (const auto& [key, counts] : more.apis) {
    ApiCounts& sum = apis[key];
    sum.begun += counts.begun;
    sum.received_bytes += counts.received_bytes;
    sum.sent_bytes += counts.sent_bytes;
    sum.durations += counts.durations;
    Add(counts.errors, sum.errors);
  }
  Add(more.bucket_errors, bucket_errors);
  return *this;
}

Router MeterRequests(Router router, const Clock& clock) {
  for (auto& [key, handler] : router) {
    handler = [key = key, inner = std::move(handler), &clock](const Request& request) {
      return Answer(key, inner, clock, request);
    };
  }
  return router;
}

void CountBucketError(ErrorCode code) { ++counted.bucket_errors[code]; }

const RequestCounts& RequestsOfThisThread() { return counted; }

void Expose(const RequestCounts& counts, Exposition& out) {
  const auto answered = out.Counter("weir_requests_total", "Requests answered, with an error or without.");
  const auto in_flight = out.Gauge("weir_requests_in_flight", "Requests read and not yet answered.");
  const auto errors = out.Counter("weir_request_errors_total", "Requests that failed as a whole.");
  const auto received = out.Counter("weir_request_bytes_total", "Bytes in the bodies of requests.");
  const auto sent = out.Counter("weir_response_bytes_total", "Bytes in the bodies of responses.");
  const auto durations =
      out.Timing("weir_request_duration_seconds", "From reading a request to having its response ready.");
  for (const auto& [key, api] : counts.apis) {
    const Labels labels = {{"api", LabelOf(key)}};
    answered.Add(api.durations.count(), labels);
    if (api.begun == 0) continue;  // Most calls are never made, and a histogram is twenty series.
    in_flight.Add(api.begun - api.durations.count(), labels);
    received.Add(api.received_bytes, labels);
    sent.Add(api.sent_bytes, labels);
    durations.Add(api.durations, labels);
    for (const auto& [code, count] : api.errors) errors.Add(count, {labels.front(), {"error", LabelOf(code)}});
  }

  // An alert cannot see a series rise that begins above zero.
  ErrorCounts of_buckets = {{ErrorCode::kLogStorage, 0},
                            {ErrorCode::kKvStorage, 0},
                            {ErrorCode::kStorage, 0},
                            {ErrorCode::kCorruptRecord, 0},
                            {ErrorCode::kNotEnoughReplicas, 0}};
  Add(counts.bucket_errors, of_buckets);
  const auto bucket_errors =
      out.Counter("weir_bucket_errors_total", "Errors that single buckets gave to writes, fetches, lookups and scans.");
  for (const auto& [code, count] : of_buckets) bucket_errors.Add(count, {{"error", LabelOf(code)}});
}

}  // namespace weir
