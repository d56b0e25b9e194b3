// replication/leader_state.h: what a leader knows of its followers in one epoch, and the rules that follow from it.
// It has no I/O and no clock.
#pragma once

#include <functional>

#include "weir/base/clock.h"
#include "weir/replication/placement.h"

namespace weir {

// A follower that answers its leader promises not to act as a leader itself for this long. Only a member of the ISR can
// be elected, so a leader that has this promise from all of them knows that nobody has superseded it.
inline constexpr Milliseconds kLeaseTime{400};

struct FollowerState {
  NodeId node;
  std::optional<Incarnation> incarnation;            // Absent while it is not alive.
  std::optional<Offset> end;                         // Absent until it has taken the leader's history.
  Offset high_watermark;                             // The last that it was told.
  int32_t bucket_epoch = -1;                         // The last that it had seen.
  MonotonicTime promised_at = MonotonicTime::min();  // When the last request that it answered was sent.

  // Since when it has owed an answer, and the end of the log then: it has caught up when it has reached that.
  std::optional<MonotonicTime> behind_since;
  Offset target;
  // Outside the ISR but keeping up. Commits wait for it a little, or under steady writes it would never draw level.
  bool closing_in = false;

  std::optional<Offset> last_known_end;  // As `end`, but it outlasts the incarnation. No rule may rely on it.
};

// For operators.
struct FollowerLag {
  NodeId node;
  int64_t records = 0;
  Milliseconds time{};  // Zero if it lacks no record.
};

struct FollowerAnswer {
  MonotonicTime sent_at;
  Offset high_watermark;  // As it was sent.
  std::optional<Offset> end;
  int32_t bucket_epoch = 0;
};

class LeaderState {
 public:
  using IncarnationOf = std::function<std::optional<Incarnation>(NodeId)>;

  LeaderState(TableBucket id, NodeId self, Milliseconds max_lag) : id_(id), self_(self), max_lag_(max_lag) {}

  void OnPlacement(const BucketPlacement& placement, int32_t min_in_sync, const IncarnationOf& incarnation_of);
  // The first call gives the end of the log when the epoch began.
  void OnLog(Offset high_watermark, Offset end);
  // From the follower's present incarnation.
  void OnAnswer(NodeId node, const FollowerAnswer& answer, MonotonicTime now);
  // Notes who has fallen behind. Call it after anything else has changed.
  void OnTime(MonotonicTime now);
  // Asks for the lease to be renewed if half of it has run.
  void WantLease(MonotonicTime now) { lease_wanted_ = now - kLeaseTime / 2; }

  const std::vector<FollowerState>& followers() const { return followers_; }
  const FollowerState* Find(NodeId node) const;
  // Whether it is in the ISR, or may be by now.
  bool IsAwaited(NodeId node) const;
  // Whether commits, a lease or its own return to the ISR wait for it to be sent something.
  bool Owes(const FollowerState& follower) const;
  // Whether it lacks only news that can wait a moment for a write to carry it.
  bool LacksNews(const FollowerState& follower) const;

  // How far the followers allow the high watermark to rise.
  Offset CommitLimit() const;
  Offset end() const { return end_; }
  bool has_uncommitted() const { return high_watermark_ < end_; }
  // Whether no other leader can have acted by `time`.
  bool HoldsLeaseAt(MonotonicTime time) const;
  bool HasEnoughAlive() const;
  // The longest that an awaited follower has been behind.
  Milliseconds Delay(MonotonicTime now) const;
  // Counted from where it was last known to be, or else from the start of the epoch.
  FollowerLag LagOf(const FollowerState& follower, MonotonicTime now) const;

  // The next change to the ISR, which counts as under way until the bucket's epoch changes. Until then either ISR may
  // be the one that a successor is elected from, so commits and leases wait for the members of both.
  std::optional<Proposal> Propose(MonotonicTime now);

 private:
  bool IsFitToAdmit(const FollowerState& follower) const;

  const TableBucket id_;
  const NodeId self_;
  const Milliseconds max_lag_;

  Nodes isr_;
  int32_t bucket_epoch_ = -1;
  int32_t min_in_sync_ = 1;
  std::optional<Proposal> pending_;
  std::vector<FollowerState> followers_;

  std::optional<Offset> epoch_start_;
  Offset high_watermark_;
  Offset end_;
  MonotonicTime lease_wanted_ = MonotonicTime::min();
};

}  // namespace weir
