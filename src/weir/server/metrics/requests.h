// server/metrics/requests.h: counts the calls that a node answers.
//
// Each event loop counts for itself, so counting takes no lock and shares no cache line.
#pragma once

#include <map>

#include "weir/base/clock.h"
#include "weir/base/histogram.h"
#include "weir/rpc/router.h"

namespace weir {

class Exposition;

using ErrorCounts = std::map<ErrorCode, uint64_t>;

struct ApiCounts {
  uint64_t begun = 0;
  uint64_t received_bytes = 0;
  uint64_t sent_bytes = 0;
  ErrorCounts errors;
  Histogram durations;  // Of those that have been answered.
};

struct RequestCounts {
  std::map<ApiKey, ApiCounts> apis;
  ErrorCounts bucket_errors;

  RequestCounts& operator+=(const RequestCounts& more);
};

// The same handlers, counted and timed. The clock outlives them.
Router MeterRequests(Router router, const Clock& clock);
// On an event loop, for a bucket that gets an error in an answer that is otherwise good.
void CountBucketError(ErrorCode code);
const RequestCounts& RequestsOfThisThread();

void Expose(const RequestCounts& counts, Exposition& out);

}  // namespace weir
