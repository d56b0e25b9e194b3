#include "weir/rpc/intake.h"

namespace weir {

Task<Intake::Ticket> Intake::Admit(size_t size_bytes) {
  const Turn turn = co_await turns_.Take();
  while (held_bytes_[0] + held_bytes_[1] >= limit_bytes_) co_await released_.Wait();
  held_bytes_[period_ % 2] += size_bytes;
  co_return Ticket(this, {size_bytes, period_});
}

void Intake::Release::operator()(Intake* intake) const {
  if (period + 1 < intake->period_) return;
  intake->held_bytes_[period % 2] -= size_bytes;
  intake->released_.NotifyAll();
}

void Intake::Tick() {
  held_bytes_[++period_ % 2] = 0;
  released_.NotifyAll();
}

}  // namespace weir
