// cli/bench/pipeline.h: sends requests that were encoded beforehand, and keeps the answers to check afterwards.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "weir/cli/bench/cluster.h"
#include "weir/cli/bench/measurement.h"

namespace weir::bench {

using ResponseCheck = std::function<Status(const SharedBytes& response)>;

struct Exchange {
  Payload request;
  int64_t rows = 0;
  ResponseCheck check;
  Nanoseconds due{};  // It is not sent sooner than this after the start.

  // Set by Send().
  size_t request_bytes = 0;
  Buffer response;
  Nanoseconds latency{};
};

// Requests that must be sent in order, such as one writer's to one bucket.
struct Stream {
  Channel* channel = nullptr;
  ApiKey api;
  std::vector<Exchange> exchanges;
};

// One empty stream for each writer and bucket. A writer's are together, in the order of the buckets.
std::vector<Stream> StreamsTo(const Table& table, ApiKey api);

// Keeps up to `in_flight` requests of each stream unanswered. Nothing is retried. Ends on `loop`.
Task<Status> Send(Loop& loop, std::span<Stream> streams, int32_t in_flight, MonotonicTime start = {});

// Checks every response, and sums up all but the timing.
Result<Measurement> CheckResponses(std::span<Stream> streams);

// Sends under the meter's clock, then checks.
Result<Measurement> Measure(const Meter& meter, Loop& loop, std::vector<Stream> streams, int32_t in_flight);

// From the response to a write to one bucket. Only a table's sole writer can know it beforehand.
Result<Offset> OffsetOfWrite(const SharedBytes& response, std::optional<Offset> expected);

}  // namespace weir::bench
