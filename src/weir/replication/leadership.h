// replication/leadership.h: this node's term as the leader of one bucket. It lets clients' calls through when that is
// safe, sends the log to the followers, and acts on what its LeaderState decides.
//
// It outlasts the closing of its tablet, and does nothing while the bucket is idle. Used only on its loop.
#pragma once

#include <set>

#include "weir/replication/leader_state.h"
#include "weir/replication/local_copy.h"
#include "weir/replication/messages.h"

namespace weir {

// Either needs proof that there is no newer leader, since even a refusal may depend on what has been written. A write
// also needs enough followers for it to be committed.
enum class Need { kRead, kWrite };

class Leadership : public std::enable_shared_from_this<Leadership> {
 public:
  Leadership(std::shared_ptr<LocalCopy> copy, Assignment assignment);

  LeaderEpoch epoch() const { return epoch_; }
  const LeaderState& state() const { return state_; }
  // Of the same epoch.
  void Update(Assignment assignment);
  // Fails the calls that wait, and all later ones.
  void End(const Error& reason);

  // Calls get through in the order in which they came. The caller holds a share in this.
  Task<Result<TabletHost::Lease>> Admit(Need need);
  // Sees to it that the high watermark is established, without waiting for that. Fails if the reader had better look
  // for another leader.
  Status AdmitReader();

 private:
  Task<Result<TabletHost::Lease>> OpenTablet();
  Task<Error> MakeUpForLostLog(const Assignment& assignment);
  std::optional<TabletHost::Lease> HoldTablet() const;
  Task<Result<TabletHost::Lease>> HoldOrOpenTablet();
  Task<> OpenInBackground(std::shared_ptr<Leadership> self);

  void Advance();
  void Steer(Tablet& tablet, Offset commit_limit, MonotonicTime now);
  Status CheckFollowers(MonotonicTime now) const;
  void StartFeeds(bool with_news);
  void OnTick();

  Task<> Feed(std::shared_ptr<Leadership> self, NodeId node);
  bool IsFarBehind(NodeId node) const;
  // These return the bytes of the batches that they sent.
  Task<Result<size_t>> SendInTurn(NodeId node);
  Task<Result<size_t>> SendOnce(NodeId node);
  Task<Result<wire::CopyRequest>> MakeRequest(NodeId node);

  const std::shared_ptr<LocalCopy> copy_;
  ReplicationContext& context_;
  const LeaderEpoch epoch_;
  const MonotonicTime earlier_leases_end_;

  Assignment assignment_;
  LeaderState state_;
  Status ended_;
  bool awake_ = false;    // Whether the tablet has been opened in this term.
  bool opening_ = false;  // In the background.
  std::set<NodeId> feeding_;
  TurnQueue gate_;
  WaitList changed_;
  std::unique_ptr<Timer> tick_;
};

}  // namespace weir
