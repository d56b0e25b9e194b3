#include "weir/replication/leader_state.h"

#include "weir/base/check.h"

namespace weir {
namespace {

// The leader counts on less than its followers promise, since their clocks may run faster.
constexpr Milliseconds kTrustedLeaseTime = kLeaseTime * 9 / 10;
// The part of the greatest lag within which a follower counts as keeping up.
constexpr int kClosingInDivisor = 5;

}  // namespace

void LeaderState::OnPlacement(const BucketPlacement& placement, int32_t min_in_sync,
                              const IncarnationOf& incarnation_of) {
  if (std::exchange(bucket_epoch_, placement.bucket_epoch) != placement.bucket_epoch) pending_.reset();
  isr_ = placement.isr;
  min_in_sync_ = min_in_sync;

  std::vector<FollowerState> followers;
  for (const NodeId node : placement.replicas) {
    if (node == self_) continue;
    const FollowerState* known = Find(node);
    const std::optional<Incarnation> incarnation = incarnation_of(node);
    const bool is_same = known != nullptr && known->incarnation == incarnation;
    followers.push_back(is_same ? *known : FollowerState{.node = node, .incarnation = incarnation});
    if (known != nullptr) followers.back().last_known_end = known->last_known_end;
  }
  followers_ = std::move(followers);
}

void LeaderState::OnLog(Offset high_watermark, Offset end) {
  if (!epoch_start_) epoch_start_ = end;
  high_watermark_ = std::max(high_watermark_, high_watermark);
  end_ = end;
}

void LeaderState::OnAnswer(NodeId node, const FollowerAnswer& answer, MonotonicTime now) {
  const auto follower = std::ranges::find(followers_, node, &FollowerState::node);
  WEIR_CHECK(follower != followers_.end());
  follower->end = answer.end;
  follower->bucket_epoch = answer.bucket_epoch;
  if (!answer.end) return;
  follower->last_known_end = answer.end;
  follower->high_watermark = std::min(answer.high_watermark, *answer.end);
  follower->promised_at = answer.sent_at;
  if (*answer.end < follower->target) return;
  follower->closing_in = !follower->behind_since || now - *follower->behind_since < max_lag_ / kClosingInDivisor;
  follower->behind_since.reset();
}

void LeaderState::OnTime(MonotonicTime now) {
  for (FollowerState& follower : followers_) {
    if (!follower.behind_since && epoch_start_ && Owes(follower)) {
      follower.behind_since = now;
      follower.target = end_;
    }
    if (follower.behind_since && now - *follower.behind_since >= max_lag_ / kClosingInDivisor) {
      follower.closing_in = false;
    }
  }
}

const FollowerState* LeaderState::Find(NodeId node) const {
  const auto follower = std::ranges::find(followers_, node, &FollowerState::node);
  return follower == followers_.end() ? nullptr : &*follower;
}

bool LeaderState::IsAwaited(NodeId node) const { return Contains(isr_, node) || (pending_ && pending_->node == node); }

bool LeaderState::Owes(const FollowerState& follower) const {
  // A bucket that nobody uses is not opened for the sake of followers that are in sync.
  if (IsAwaited(follower.node) && !epoch_start_) return false;
  if (!follower.end || *follower.end < end_) return true;
  return IsAwaited(follower.node) && follower.promised_at < lease_wanted_;
}

bool LeaderState::LacksNews(const FollowerState& follower) const {
  if (!follower.end) return false;
  return follower.high_watermark < high_watermark_ ||
         (!IsAwaited(follower.node) && follower.bucket_epoch < bucket_epoch_);
}

Offset LeaderState::CommitLimit() const {
  if (!epoch_start_ || std::ssize(isr_) < min_in_sync_) return Offset(0);
  Offset limit(INT64_MAX);
  for (const FollowerState& follower : followers_) {
    if (IsAwaited(follower.node) || follower.closing_in) limit = std::min(limit, follower.end.value_or(Offset(0)));
  }
  // Until all have reached this epoch, a log of an epoch between would outrank theirs if the ISR were lost.
  return limit < *epoch_start_ ? Offset(0) : limit;
}

bool LeaderState::HoldsLeaseAt(MonotonicTime time) const {
  return std::ranges::all_of(followers_, [&](const FollowerState& follower) {
    return !IsAwaited(follower.node) || follower.promised_at >= time - kTrustedLeaseTime;
  });
}

bool LeaderState::HasEnoughAlive() const {
  const auto counts = [this](const FollowerState& one) { return one.incarnation && Contains(isr_, one.node); };
  return 1 + std::ranges::count_if(followers_, counts) >= min_in_sync_;
}

Milliseconds LeaderState::Delay(MonotonicTime now) const {
  MonotonicTime earliest = now;
  for (const FollowerState& follower : followers_) {
    if (IsAwaited(follower.node)) earliest = std::min(earliest, follower.behind_since.value_or(now));
  }
  return std::chrono::duration_cast<Milliseconds>(now - earliest);
}

FollowerLag LeaderState::LagOf(const FollowerState& follower, MonotonicTime now) const {
  const int64_t records = end_ - follower.last_known_end.value_or(epoch_start_.value_or(end_));
  if (records <= 0) return {follower.node};
  return {follower.node, records, std::chrono::duration_cast<Milliseconds>(now - follower.behind_since.value_or(now))};
}

// One that has not seen this bucket epoch may yet see an earlier one in which it was no replica, and delete its copy.
bool LeaderState::IsFitToAdmit(const FollowerState& follower) const {
  return follower.end && *follower.end >= std::max(high_watermark_, *epoch_start_) &&
         follower.bucket_epoch == bucket_epoch_;
}

std::optional<Proposal> LeaderState::Propose(MonotonicTime now) {
  if (pending_ || !epoch_start_) return std::nullopt;
  for (FollowerState& follower : followers_) {
    if (!Contains(isr_, follower.node)) {
      if (!IsFitToAdmit(follower)) continue;
      if (follower.behind_since) follower.behind_since = now;  // The time that it took to catch up is no lag.
      return pending_ = Proposal{id_, bucket_epoch_, Proposal::Kind::kAdmit, follower.node, *follower.incarnation};
    }
    const bool lags = follower.behind_since && now - *follower.behind_since > max_lag_;
    if (lags && std::ssize(isr_) > min_in_sync_) {
      return pending_ = Proposal{id_, bucket_epoch_, Proposal::Kind::kDrop, follower.node};
    }
  }
  return std::nullopt;
}

}  // namespace weir
