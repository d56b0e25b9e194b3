// rpc/intake.h: bounds the large requests that the otherwise idle connections of one loop take in at once.
//
// Such a connection is read even when the server's budget is spent, so a thousand of them could hold a gigabyte. The
// ones that wait here leave their bytes with the kernel, and TCP slows their clients. Used only on its loop.
#pragma once

#include <array>
#include <memory>

#include "weir/base/task.h"
#include "weir/base/wait_list.h"

namespace weir {

class Intake {
 public:
  struct Release {
    void operator()(Intake* intake) const;

    size_t size_bytes;
    uint64_t period;
  };
  using Ticket = std::unique_ptr<Intake, Release>;

  Intake(Loop& loop, size_t limit_bytes) : limit_bytes_(limit_bytes), turns_(loop), released_(loop) {}

  // First come, first served. A request of any size goes in while less than the limit is held.
  Task<Ticket> Admit(size_t size_bytes);
  // Starts a new period. A ticket stops counting after its own and the next, so that a request that waits, perhaps for
  // another, holds up the rest no longer than that.
  void Tick();

 private:
  const size_t limit_bytes_;
  uint64_t period_ = 0;
  std::array<size_t, 2> held_bytes_{};  // By the periods' parity.
  TurnQueue turns_;
  WaitList released_;
};

}  // namespace weir
