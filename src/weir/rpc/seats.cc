#include "weir/rpc/seats.h"

namespace weir {

// kNetwork, so that clients try again.
Status Seats::CheckRoomFor(const std::string& host) const {
  if (seated_ >= limits_.connections) {
    return Error(ErrorCode::kNetwork, "the listener is at its limit of {} connections (weir.connections.max)", seated_);
  }
  const auto seated = seated_by_host_.find(host);
  if (seated == seated_by_host_.end() || seated->second < limits_.connections_of_host) return {};
  return Error(ErrorCode::kNetwork, "{} is at its limit of {} connections (weir.connections.max-per-host)", host,
               seated->second);
}

Result<std::unique_ptr<Seats::Place>> Seats::Take(const std::string& host) {
  const std::scoped_lock lock(mutex_);
  const Status room = CheckRoomFor(host);
  if (room.ok()) {
    ++seated_;
    ++seated_by_host_[host];
  } else if (standing_ < kMostStanding) {
    ++standing_;
  } else {
    return room.error();
  }
  return std::make_unique<Place>(*this, host, room);
}

Seats::Place::~Place() {
  const std::scoped_lock lock(seats_.mutex_);
  if (refusal_.ok()) {
    --seats_.seated_;
    if (--seats_.seated_by_host_[host_] == 0) seats_.seated_by_host_.erase(host_);
  } else {
    --seats_.standing_;
  }
}

}  // namespace weir
