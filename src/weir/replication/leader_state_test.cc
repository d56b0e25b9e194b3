#include "weir/replication/leader_state.h"

#include "weir/base/testing/matchers.h"

namespace weir {
namespace {

using Kind = Proposal::Kind;

constexpr NodeId kA{0};
constexpr NodeId kB{1};
constexpr NodeId kC{2};
constexpr Milliseconds kMaxLag{5000};
constexpr Milliseconds kInstant{1};

// A leads, and took over a log that ended at 10.
class LeaderStateTest : public ::testing::Test {
 public:
  LeaderStateTest() {
    Place({kA, kB, kC});
    Write(10);
  }

  void Place(Nodes isr) {
    placement.isr = std::move(isr);
    ++placement.bucket_epoch;
    state.OnPlacement(placement, /*min_in_sync=*/2, [this](NodeId node) { return incarnations[node.value]; });
    state.OnTime(now);
  }
  void Write(int64_t end, int64_t high_watermark = 0) {
    state.OnLog(Offset(high_watermark), Offset(end));
    state.OnTime(now);
  }
  void Answer(NodeId node, int64_t end) {
    state.OnAnswer(node, {.sent_at = now, .end = Offset(end), .bucket_epoch = placement.bucket_epoch}, now);
    state.OnTime(now);
  }
  std::optional<std::pair<Kind, NodeId>> ProposeAfter(Milliseconds time) {
    now += time;
    state.OnTime(now);
    const std::optional<Proposal> proposal = state.Propose(now);
    return proposal ? std::optional(std::pair(proposal->kind, proposal->node)) : std::nullopt;
  }

  MonotonicTime now = MonotonicTime() + std::chrono::hours(1);
  BucketPlacement placement{.replicas = {kA, kB, kC}, .leader = kA};
  std::array<std::optional<Incarnation>, 3> incarnations{Incarnation(1), Incarnation(1), Incarnation(1)};
  LeaderState state{{}, kA, kMaxLag};
};

TEST_F(LeaderStateTest, NothingIsCommittedUntilEveryMemberHasReachedTheEpoch) {
  Answer(kB, 10);
  Answer(kC, 9);
  EXPECT_EQ(state.CommitLimit(), Offset(0));
  Write(15);
  Answer(kC, 15);
  EXPECT_EQ(state.CommitLimit(), Offset(10));
}

TEST_F(LeaderStateTest, TheLagOfADeadFollowerCountsFromWhereItWasLastKnownToBe) {
  Write(12);
  Answer(kB, 12);
  EXPECT_EQ(state.LagOf(*state.Find(kB), now).records, 0);
  EXPECT_EQ(state.LagOf(*state.Find(kC), now).records, 2);  // It has not answered in this epoch.

  incarnations[kB.value].reset();
  Place({kA, kC});
  now += kMaxLag;
  EXPECT_EQ(state.LagOf(*state.Find(kB), now).time, Milliseconds(0));
  Write(20);
  EXPECT_EQ(state.LagOf(*state.Find(kB), now).records, 8);
  EXPECT_EQ(state.LagOf(*state.Find(kB), now).time, kMaxLag);
}

TEST_F(LeaderStateTest, NothingIsCommittedBelowTheMinimum) {
  Place({kA});
  Answer(kB, 10);
  EXPECT_EQ(state.CommitLimit(), Offset(0));
  EXPECT_EQ(ProposeAfter(kInstant), std::pair(Kind::kAdmit, kB));
}

TEST_F(LeaderStateTest, ALaggingFollowerIsWaitedForUntilTheCatalogueHasDroppedIt) {
  Answer(kB, 10);
  EXPECT_EQ(ProposeAfter(kMaxLag), std::nullopt);
  EXPECT_EQ(ProposeAfter(kInstant), std::pair(Kind::kDrop, kC));
  EXPECT_EQ(state.CommitLimit(), Offset(0));
  EXPECT_EQ(ProposeAfter(kMaxLag), std::nullopt);
  Place({kA, kB});
  EXPECT_EQ(state.CommitLimit(), Offset(10));
}

TEST_F(LeaderStateTest, NobodyIsDroppedFromAnIsrAtItsMinimumOrForBeingIdle) {
  Answer(kB, 10);
  Answer(kC, 10);
  EXPECT_EQ(ProposeAfter(10 * kMaxLag), std::nullopt);
  Place({kA, kB});
  Write(20, 20);
  EXPECT_EQ(ProposeAfter(10 * kMaxLag), std::nullopt);
}

TEST_F(LeaderStateTest, AFollowerCountsFromTheMomentThatItIsProposed) {
  Place({kA, kB});
  Answer(kB, 10);
  Answer(kC, 10);
  EXPECT_EQ(ProposeAfter(kInstant), std::pair(Kind::kAdmit, kC));
  Write(20);
  EXPECT_EQ(ProposeAfter(kMaxLag), std::nullopt);
  Answer(kB, 20);
  EXPECT_EQ(state.CommitLimit(), Offset(10));
  EXPECT_FALSE(state.HoldsLeaseAt(now));
}

TEST_F(LeaderStateTest, TheTimeThatAFollowerTookToCatchUpIsNoLag) {
  Write(20, 10);
  Place({kA, kB});
  Answer(kB, 20);
  now += 2 * kMaxLag;
  Answer(kC, 15);
  EXPECT_EQ(ProposeAfter(kInstant), std::pair(Kind::kAdmit, kC));
  Place({kA, kB, kC});
  EXPECT_EQ(ProposeAfter(kInstant), std::nullopt);
  EXPECT_EQ(ProposeAfter(kMaxLag), std::pair(Kind::kDrop, kC));
}

TEST_F(LeaderStateTest, AFollowerThatKeepsUpIsWaitedForOnlyBriefly) {
  Place({kA, kB});
  Write(20);
  Answer(kB, 20);
  Answer(kC, 10);
  EXPECT_EQ(state.CommitLimit(), Offset(10));
  now += kMaxLag / 2;
  state.OnTime(now);
  EXPECT_EQ(state.CommitLimit(), Offset(20));
}

TEST_F(LeaderStateTest, AFollowerThatRestartedOrLagsInTheCatalogueIsNotAdmitted) {
  Place({kA, kB});
  Answer(kB, 10);
  Answer(kC, 10);
  Place({kA, kB});
  EXPECT_EQ(ProposeAfter(kInstant), std::nullopt);
  Answer(kC, 10);
  incarnations[2] = Incarnation(2);
  --placement.bucket_epoch;
  Place({kA, kB});
  EXPECT_EQ(ProposeAfter(kInstant), std::nullopt);
}

TEST_F(LeaderStateTest, TheLeaseEndsBeforeTheOldestPromiseDoes) {
  Answer(kB, 10);
  const MonotonicTime first_promise = now;
  EXPECT_FALSE(state.HoldsLeaseAt(now));
  now += kLeaseTime * 3 / 4;
  Answer(kC, 10);
  EXPECT_TRUE(state.HoldsLeaseAt(now));
  EXPECT_FALSE(state.HoldsLeaseAt(first_promise + kLeaseTime - kInstant));
  state.WantLease(now);
  EXPECT_TRUE(state.Owes(*state.Find(kB)));
  EXPECT_FALSE(state.Owes(*state.Find(kC)));
}

}  // namespace
}  // namespace weir
