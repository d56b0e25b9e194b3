#include "weir/tablet/traffic.h"

namespace weir {
namespace {

thread_local TrafficByTable counted;

}  // namespace

Traffic& Traffic::operator+=(const Traffic& more) {
  written_rows += more.written_rows;
  written_bytes += more.written_bytes;
  fetched_bytes += more.fetched_bytes;
  looked_up_keys += more.looked_up_keys;
  return *this;
}

TrafficByTable& TrafficByTable::operator+=(const TrafficByTable& more) {
  all += more.all;
  for (const auto& [id, traffic] : more.tables) tables[id] += traffic;
  return *this;
}

void CountTraffic(TableId table, const Traffic& more) {
  counted.all += more;
  counted.tables[table] += more;
}

const TrafficByTable& TrafficOfThisThread() { return counted; }

void ForgetTraffic(const std::function<bool(TableId)>& was_dropped) {
  std::erase_if(counted.tables, [&](const auto& entry) { return was_dropped(entry.first); });
}

}  // namespace weir
