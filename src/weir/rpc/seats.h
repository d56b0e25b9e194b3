// rpc/seats.h: bounds a listener's connections, in all and from each host.
//
// One that comes when the seats are taken may stand for a moment: long enough to be told why it is refused, or to sign
// in as a node. Nodes need no seat, so clients cannot keep them from each other.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "weir/base/result.h"
#include "weir/rpc/limits.h"

namespace weir {

// Thread-safe.
class Seats {
 public:
  static constexpr size_t kMostStanding = 64;

  // Destroying it makes room.
  class Place {
   public:
    Place(Seats& seats, std::string host, Status refusal)
        : seats_(seats), host_(std::move(host)), refusal_(std::move(refusal)) {}
    Place(const Place&) = delete;
    ~Place();

    // Why it has to stand, if it does.
    const Status& refusal() const { return refusal_; }

   private:
    Seats& seats_;
    const std::string host_;
    const Status refusal_;
  };

  explicit Seats(const RpcLimits& limits) : limits_(limits) {}

  // Fails if there is not even room to stand.
  Result<std::unique_ptr<Place>> Take(const std::string& host);

 private:
  Status CheckRoomFor(const std::string& host) const;

  const RpcLimits& limits_;
  std::mutex mutex_;
  size_t seated_ = 0;
  size_t standing_ = 0;
  std::map<std::string, size_t> seated_by_host_;
};

}  // namespace weir
