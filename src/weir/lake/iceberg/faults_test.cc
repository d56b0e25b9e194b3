// Kills and rivals at each step of a change to an Iceberg table.
#include "weir/lake/testing/iceberg_lake.h"

namespace weir::lake::iceberg::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(IcebergTable, AKillAtAnyStepLeavesWholeCommitsAndNothingThatOpeningCannotMend) {
  for (int fatal = 0, steps = 1; fatal < steps; ++fatal) {
    SCOPED_TRACE(fatal);
    Lake lake;
    const auto dropped = fatal % 2 == 0 ? nullptr : lake.Open(Keyed());
    if (dropped) lake.Commit(*dropped, {Put(8, 8)});
    const std::set<std::string> dropped_files = lake.StoredFiles();
    lake.table = Keyed({{"iceberg.history.expire.max-snapshot-age-ms", "0"},
                        {"iceberg.history.expire.min-snapshots-to-keep", "1"},
                        {"iceberg.write.metadata.previous-versions-max", "1"}},
                       /*id=*/2);
    const Definition wider = WithColumns(*lake.table, "added INT");
    int step = 0;
    int acknowledged = 0;
    lake.warehouse.files().SetHook(
        [&](auto, const auto&) { return step++ < fatal / 2 ? Status() : Error(ErrorCode::kStorage, "killed"); });
    const auto run = [&]() -> Status {
      WEIR_ASSIGN_OR_RETURN(const auto table, lake.catalog->Open(lake.table));
      for (; acknowledged < 2; ++acknowledged) {
        WEIR_RETURN_IF_ERROR(lake.TryCommit(*table, {Put(0, acknowledged + 1)}));
      }
      WEIR_RETURN_IF_ERROR(table->Expire(table->last_tiered()->id));
      return table->Evolve(wider);
    };
    if (!run().ok()) steps = fatal + 3;
    lake.warehouse.files().SetHook({});

    const auto table = lake.Open(wider);
    ASSERT_TRUE(lake.IsHintRight());
    const int64_t landed = lake.Load().document.at("last-sequence-number");
    ASSERT_TRUE(landed == acknowledged || landed == acknowledged + 1);
    ASSERT_EQ(lake.Rows(), landed == 0 ? Texts() : TextsOf({{0, landed}}));
    lake.Commit(*table, {{kInsert, {Int(0), Int(9), Int(9)}}});
    Must(table->RemoveOrphans());
    ASSERT_THAT(lake.Rows(), ElementsAre("0, 9"));
    std::set<std::string> used = lake.UsedFiles();
    used.insert(dropped_files.begin(), dropped_files.end());
    ASSERT_EQ(lake.StoredFiles(), used);
    ASSERT_EQ(lake.warehouse.FilesIn("db/t").size() - used.size(), 3);  // Two versions and the hint.
    if (!dropped) continue;
    lake.table = Keyed();
    ASSERT_THAT(lake.Rows("t_dropped_1"), ElementsAre("8, 8"));
  }
}

TEST(IcebergTable, OfTwoWritersOnlyOneCommitsWhereverTheOtherIsPaused) {
  for (const int rival_commits : {1, 6}) {  // Six are enough to remove the version that the paused one wants.
    for (int pause = 0, steps = 1; pause < steps; ++pause) {
      SCOPED_TRACE(fmt::format("{} commits at step {}", rival_commits, pause));
      Lake lake;
      const auto paused = lake.Open(Keyed(kShortRetention));
      lake.Commit(*paused, {Put(0, 0)});
      int step = 0;
      lake.warehouse.files().SetHook([&](auto, const auto&) {
        if (step++ != pause) return Status();
        steps = pause + 2;
        const auto rival = lake.Open(lake.table);
        for (int i = 0; i < rival_commits; ++i) lake.Commit(*rival, {Put(2, 2)});
        return rival->RemoveOrphans();
      });
      const Result<SnapshotId> outcome = lake.TryCommit(*paused, {Put(0, 1)});
      lake.warehouse.files().SetHook({});
      if (step <= pause) continue;

      const std::vector<Snapshot> snapshots = lake.Snapshots();
      const bool landed = std::ssize(snapshots) == rival_commits + 2;
      ASSERT_TRUE(landed || Fails(outcome, ErrorCode::kStorage));
      ASSERT_EQ(lake.Rows(), TextsOf({{0, landed ? 1 : 0}, {2, 2}}));
      ASSERT_TRUE(lake.IsHintRight());
      ASSERT_EQ(
          std::ranges::count_if(lake.warehouse.FilesIn("db/t"), [](auto& name) { return name.ends_with(".json"); }), 3);
    }
  }
}

TEST(IcebergTable, AVersionThatCannotBeRemovedFailsNoCommitAndKeepsTheLaterOnesUntilItGoes) {
  Lake lake;
  const auto versions = [&] {
    return std::ranges::count_if(lake.warehouse.FilesIn("db/t"), [](auto& name) { return name.ends_with(".json"); });
  };
  const auto paused = lake.Open(Keyed(kShortRetention));
  lake.warehouse.files().SetHook([](auto, const std::string& path) {
    return path.ends_with("/v1.metadata.json") ? Error(ErrorCode::kStorage, "refused") : Status();
  });
  for (int i = 0; i < 6; ++i) lake.Commit(*lake.Open(lake.table), {Put(2, i)});
  EXPECT_EQ(versions(), 7);
  EXPECT_TRUE(Fails(lake.TryCommit(*paused, {Put(0, 0)}), ErrorCode::kStorage, "another writer"));

  const auto table = lake.Open(lake.table);
  EXPECT_TRUE(Fails(table->RemoveOrphans(), ErrorCode::kStorage, "refused"));
  lake.warehouse.files().SetHook({});
  lake.Commit(*table, {Put(2, 6)});
  EXPECT_EQ(versions(), 3);
}

TEST(IcebergTable, TheWriterOfADroppedTableCannotCommitToTheNewOne) {
  Lake lake;
  const auto old = lake.Open(Keyed());
  lake.Commit(*old, {Put(0, 0)});
  const auto table = lake.Open(Keyed({}, /*id=*/2));
  EXPECT_EQ(table->last_tiered(), std::nullopt);
  EXPECT_TRUE(Fails(lake.TryCommit(*old, {Put(2, 2)}), ErrorCode::kStorage, "another writer"));
  EXPECT_THAT(lake.Rows(), IsEmpty());
  EXPECT_THAT(lake.Rows("t_dropped_1"), ElementsAre("0, 0"));
  EXPECT_TRUE(Fails(lake.catalog->CheckAvailable(*Keyed()), ErrorCode::kLakeTableAlreadyExist, "newer table"));
}

}  // namespace
}  // namespace weir::lake::iceberg::test
