// rpc/deadlines.h: decides when a connection has taken too long. It is shown the connection at intervals, so that
// requests and responses pay for no timer; a deadline is never called early, and at most two intervals late.
#pragma once

#include <optional>

#include "weir/rpc/limits.h"

namespace weir {

// What a connection is doing at one moment.
struct Activity {
  bool is_admitted = false;
  bool may_idle = false;
  bool is_mid_frame = false;  // It waits for the rest of one.
  size_t requests_in_flight = 0;
  uint64_t frames_read = 0;
  uint64_t sent_bytes = 0;
  size_t unsent_bytes = 0;
};

enum class Overdue { kSignIn, kRequest, kResponse, kIdle };

class Deadlines {
 public:
  static Milliseconds IntervalFor(const RpcLimits& limits);

  // To be called once in each interval. Counting those, and not the clock, spares the clients of a paused server.
  std::optional<Overdue> Check(const Activity& now, const RpcLimits& limits);

 private:
  // How long one state has been seen to last.
  class Spell {
   public:
    // `state` is nothing when there is none to time.
    Milliseconds Extend(std::optional<uint64_t> state, Milliseconds interval);

   private:
    std::optional<uint64_t> state_;
    Milliseconds length_{};
  };

  Spell signing_in_;
  Spell reading_;
  Spell sending_;
  Spell idle_;
  uint64_t owed_bytes_ = 0;  // What `sent_bytes` must reach before the responses' time starts again.
};

}  // namespace weir
