// Which snapshots of an Iceberg table expire, and when their files go.
#include "weir/lake/iceberg/retention.h"

#include "weir/lake/testing/iceberg_lake.h"

namespace weir::lake::iceberg::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

TEST(IcebergExpiry, ATaggedSnapshotStaysReadable) {
  Lake lake;
  const SnapshotId tagged = lake.Commit(*lake.Open(Keyed(kShortRetention)), {Put(0, 0)});
  lake.EditOutside(
      [&](Json& document) { document["refs"]["first"] = {{"type", "tag"}, {"snapshot-id", tagged.value}}; });
  const auto table = lake.Open(lake.table);
  for (int value = 1; value < 20; ++value) {
    lake.Commit(*table, {Put(0, value)});
    Must(table->Compact());
    Must(table->Expire(table->last_tiered()->id));
  }
  const std::vector<Snapshot> snapshots = lake.Snapshots();
  ASSERT_EQ(snapshots.size(), 4);
  EXPECT_THAT(lake.RowsOf(snapshots.front()), ElementsAre("0, 0"));
  EXPECT_EQ(lake.StoredFiles(), lake.UsedFiles());
}

TEST(IcebergExpiry, ASnapshotThatIsThinnedOutKeepsItsFilesUntilItIsOld) {
  Lake lake;
  auto table = lake.Open(Keyed({{"iceberg.write.metadata.previous-versions-max", "1"}}));
  std::vector<Snapshot> all;
  for (int value = 0; value < 260; ++value) {
    const SnapshotId id = lake.Commit(*table, {Put(0, value)});
    if (value < 40) all.push_back(lake.Snapshots().back());
    Must(table->Compact());
    Must(table->Expire(id));
    lake.warehouse.clock().Advance(10s);
  }
  EXPECT_LE(lake.Snapshots().size(), kUnthinnedSnapshots + kThinnedAtOnce + 4);
  table = lake.Open(lake.table);
  Must(table->RemoveOrphans());
  for (size_t value = 0; value < all.size(); ++value) EXPECT_EQ(lake.RowsOf(all[value]), TextsOf({{0, value}}));

  lake.warehouse.clock().Advance(1h);
  Must(table->Expire(table->last_tiered()->id));
  EXPECT_EQ(lake.Snapshots().size(), 10);
  EXPECT_EQ(lake.StoredFiles(), lake.UsedFiles());
}

}  // namespace
}  // namespace weir::lake::iceberg::test
