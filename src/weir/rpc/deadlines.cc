#include "weir/rpc/deadlines.h"

#include <algorithm>

namespace weir {
namespace {

std::optional<uint64_t> If(bool condition, uint64_t state) { return condition ? std::optional(state) : std::nullopt; }

}  // namespace

Milliseconds Deadlines::IntervalFor(const RpcLimits& limits) {
  const Milliseconds shortest =
      std::min({limits.sign_in_time, limits.idle_time, limits.request_time, limits.response_time});
  return std::clamp(shortest / 8, Milliseconds(5), Milliseconds(2000));
}

Milliseconds Deadlines::Spell::Extend(std::optional<uint64_t> state, Milliseconds interval) {
  length_ = state && state == state_ ? length_ + interval : Milliseconds::zero();
  state_ = state;
  return length_;
}

std::optional<Overdue> Deadlines::Check(const Activity& now, const RpcLimits& limits) {
  const Milliseconds interval = IntervalFor(limits);
  if (now.sent_bytes >= owed_bytes_) owed_bytes_ = now.sent_bytes + now.unsent_bytes;
  const bool is_sending = now.unsent_bytes > 0;
  const bool is_idle = !now.may_idle && !now.is_mid_frame && !is_sending && now.requests_in_flight == 0;

  if (sending_.Extend(If(is_sending, owed_bytes_), interval) >= limits.response_time) return Overdue::kResponse;
  if (signing_in_.Extend(If(!now.is_admitted, 0), interval) >= limits.sign_in_time) return Overdue::kSignIn;
  if (reading_.Extend(If(now.is_mid_frame, now.frames_read), interval) >= limits.request_time) return Overdue::kRequest;
  if (idle_.Extend(If(is_idle, now.frames_read), interval) >= limits.idle_time) return Overdue::kIdle;
  return std::nullopt;
}

}  // namespace weir
