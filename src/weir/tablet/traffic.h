// tablet/traffic.h: what clients have written to each table and read from it, for operators.
//
// Each thread counts for itself, so counting takes no lock and shares no cache line. Count on a bucket's loop: those
// are the threads that are asked.
#pragma once

#include <functional>
#include <map>

#include "weir/base/ids.h"

namespace weir {

struct Traffic {
  uint64_t written_rows = 0;  // As their leader stores them, so a batch that is sent again counts once.
  uint64_t written_bytes = 0;
  uint64_t fetched_bytes = 0;
  uint64_t looked_up_keys = 0;

  Traffic& operator+=(const Traffic& more);
};

struct TrafficByTable {
  Traffic all;  // With that of dropped tables.
  std::map<TableId, Traffic> tables;

  TrafficByTable& operator+=(const TrafficByTable& more);
};

void CountTraffic(TableId table, const Traffic& more);
const TrafficByTable& TrafficOfThisThread();
void ForgetTraffic(const std::function<bool(TableId)>& was_dropped);

}  // namespace weir
