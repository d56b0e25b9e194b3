// Rivals, pauses and power cuts at each step of a change to a Paimon table.
#include "weir/lake/testing/paimon_node.h"

namespace weir::lake::paimon::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

TEST_F(Paimon, OfTwoWritersThatBeginTogetherOnlyTheFirstToFinishCommits) {
  Node other(files);
  for (int64_t id = 1; id <= 2; ++id) {
    const auto winner = node.Open(Keyed());
    const auto loser = other.Open(Keyed());
    const auto losing = Must(loser->Begin());
    Must(Write(*losing, {{1, "lost"}}));
    Must(winner->RemoveOrphans());
    EXPECT_EQ(Must(Update(*winner, {{0, "won"}})), SnapshotId(id));
    EXPECT_TRUE(Fails(losing->Finish("other"), ErrorCode::kStorage, "another writer"));
    EXPECT_THAT(node.Read(), ElementsAre(Pair(0, "won")));
    EXPECT_FALSE(node.Unused().empty());
    Must(winner->RemoveOrphans());
    EXPECT_THAT(node.Unused(), IsEmpty());
  }
}

TEST_F(Paimon, AWriterPausedAtAnyStepWhileItsSnapshotIdExpiresSpoilsNothing) {
  for (const bool is_first : {true, false}) {
    for (int step = 0;; ++step) {
      SCOPED_TRACE(step);
      MemoryFileSystem disk;
      Node slow(disk);
      Node fast(disk);
      const auto paused = slow.Open(Keyed(kKeepOne));
      if (!is_first) Must(Update(*paused, {}));
      std::unique_ptr<Table> successor;
      Rows expected = {{0, "fast"}};
      const auto reached = At(disk, step, [&] {
        successor = fast.Open(Keyed(kKeepOne));
        if (successor->last_tiered() && successor->last_tiered()->id.value == (is_first ? 1 : 2)) expected[1] = "slow";
        for (int round = 0; round < 3; ++round) Must(Round(*successor, {{0, "fast"}}));
      });
      const Result<SnapshotId> outcome = Update(*paused, {{1, "slow"}});
      if (!*reached) break;
      EXPECT_TRUE(!outcome.ok() || expected.contains(1));
      EXPECT_EQ(fast.Read(), expected);
      const SnapshotFolder::Listing listing = Must(fast.snapshots().List());
      EXPECT_EQ(listing.earliest, listing.latest);
      EXPECT_THAT(listing.strays, IsEmpty());
      if (fast.Files().contains("snapshot/LATEST")) {
        EXPECT_EQ(fast.Text("snapshot/LATEST"), fmt::to_string(listing.latest));
      }
      Must(Round(*successor, {}));
      Must(successor->RemoveOrphans());
      EXPECT_THAT(fast.Unused(), IsEmpty());
    }
  }
}

TEST_F(Paimon, AWriterPausedAtAnyStepWhileItsTableIsSetAsideCannotCommitToTheNewOne) {
  for (const bool is_first : {true, false}) {
    for (int step = 0;; ++step) {
      SCOPED_TRACE(step);
      MemoryFileSystem disk;
      Node slow(disk);
      Node fast(disk);
      const auto paused = slow.Open(Keyed());
      if (!is_first) Must(Update(*paused, {{0, "old"}}));
      const auto reached = At(disk, step, [&] { fast.Open(Keyed({}, 2)); });
      std::ignore = Update(*paused, {{1, "old"}});
      if (!*reached) break;
      EXPECT_EQ(Must(fast.snapshots().List()).latest, 0);
      EXPECT_FALSE(fast.Files().contains("snapshot/LATEST"));
      Must(Update(*fast.Open(Keyed({}, 2)), {{2, "new"}}));
      EXPECT_THAT(fast.Read(), ElementsAre(Pair(2, "new")));
    }
  }
}

// Runs `work` on a copy of the disk once for each of its steps, with the power cut there, and `check` on what is left.
void CutAtEachStep(const MemoryFileSystem& disk, const std::function<void(Node&)>& work,
                   const std::function<void(Node&)>& check) {
  for (int step = 0;; ++step) {
    SCOPED_TRACE(step);
    const auto copy = disk.AfterPowerLoss(0);
    std::unique_ptr<MemoryFileSystem> left;
    At(*copy, step, [&] { left = copy->AfterPowerLoss(step); });
    Node before(*copy);
    work(before);
    Node after(left ? *left : *copy);
    if (!left) copy->SetHook({});
    check(after);
    if (!left) return;
  }
}

TEST_F(Paimon, APowerCutAtAnyStepOfARoundLeavesTheRowsOfBeforeOrAfter) {
  Properties options = kKeepOne;
  options["paimon.manifest.merge-min-count"] = "2";
  options["paimon.num-sorted-run.compaction-trigger"] = "2";
  const SharedTable table = Keyed(options);
  Must(Update(*node.Open(table), {{0, "a"}, {2, "a"}}));
  CutAtEachStep(
      files, [&](Node& on) { Must(Round(*on.Open(table), {{0, "b"}, {2, std::nullopt}})); },
      [&](Node& on) {
        const auto lake = on.Open(table);
        const Rows rows = lake->last_tiered()->id == SnapshotId(1) ? Rows{{0, "a"}, {2, "a"}} : Rows{{0, "b"}};
        EXPECT_EQ(on.Read(), rows);
        EXPECT_EQ(on.Text("snapshot/LATEST"), fmt::to_string(lake->last_tiered()->id));
        Must(lake->RemoveOrphans());
        Must(Round(*lake, {}));
        Must(lake->RemoveOrphans());
        EXPECT_EQ(on.Read(), rows);
        EXPECT_THAT(on.Unused(), IsEmpty());
      });
}

TEST_F(Paimon, APowerCutAtAnyStepOfSettingAsideCreatingAndEvolvingLosesNeitherTable) {
  const auto dropped = node.Open(Keyed());
  Must(Update(*dropped, {{0, "old"}}));
  Must(dropped->Evolve(Keyed({{"note", "x"}})));
  Must(Update(*dropped, {{1, "old"}}));
  const SharedTable wider = WithColumns(*Keyed({}, 2), "w INT");
  CutAtEachStep(
      files, [&](Node& on) { Must(on.Open(Keyed({}, 2))->Evolve(wider)); },
      [&](Node& on) {
        Must(on.catalog().CheckAvailable(*wider));
        EXPECT_EQ(on.Open(wider)->last_tiered(), std::nullopt);
        EXPECT_EQ(on.layout()->schema.columns().size(), 3U);
        EXPECT_THAT(on.Files(), Each(::testing::StartsWith("schema/")));
        EXPECT_THAT(on.Read("t_dropped_1"), ElementsAre(Pair(0, "old"), Pair(1, "old")));
        EXPECT_THAT(Must(SchemaFolder(on.root("t_dropped_1")).List()), ElementsAre(0, 1));
      });
}

}  // namespace
}  // namespace weir::lake::paimon::test
