// What an Iceberg table accepts, writes and gives back while Weir is its only writer.
#include "weir/lake/iceberg/definition.h"
#include "weir/lake/iceberg/statistics.h"
#include "weir/lake/iceberg/tiers.h"
#include "weir/lake/testing/iceberg_lake.h"

namespace weir::lake::iceberg::test {
namespace {

using ::testing::ElementsAre;

// To the keys of one bucket, which are those with its remainder.
std::vector<ListedChange> RandomChanges(RandomRows& random, int32_t bucket, size_t width, Model& model) {
  std::vector<ListedChange> changes(1 + random.Below(random.Below(10) == 0 ? 300 : 20));
  for (ListedChange& change : changes) {
    const int64_t key = random.Below(150) * 2 + bucket;
    const int64_t value = random.Below(1000);
    change = {std::array{kInsert, kUpdateAfter, kUpdateAfter, kUpdateBefore, kDelete}[random.Below(5)],
              {Int(key), Int(value)}};
    change.row.resize(width);
    model[key] = value;
    if (change.type == kUpdateBefore || change.type == kDelete) model.erase(key);
  }
  return changes;
}

TEST(IcebergTable, EverySnapshotHasTheModelsRowsAndNoFileIsLeftOver) {
  for (const uint64_t seed : {1, 2, 3}) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    Lake lake(/*buffer_bytes=*/8 * kKiB);
    Properties options = kShortRetention;
    if (seed == 3) options["iceberg.write.target-file-size-bytes"] = "6000";
    auto table = lake.Open(Keyed(options));
    Model model;
    std::map<int64_t, Model> history;
    SnapshotId registered;
    for (int round = 0; round < 120; ++round) {
      SCOPED_TRACE(round);
      Model next = model;
      auto commit = Must(table->Begin());
      for (const int32_t bucket : {0, 1}) {
        if (random.Below(4) == 0) continue;
        BucketPlace place = PlaceOf(bucket);
        place.replaces = random.Below(40) == 0;
        if (place.replaces) std::erase_if(next, [&](const auto& row) { return row.first % 2 == bucket; });
        ListedChanges changes(*lake.table, RandomChanges(random, bucket, lake.table->schema().columns.size(), next));
        Must(commit->Write(place, changes));
      }
      if (random.Below(10) == 0) continue;  // Dropped unfinished.
      const SnapshotId id = Must(std::exchange(commit, nullptr)->Finish("offsets"));
      history[id.value] = model = next;
      if (random.Below(3) == 0) registered = id;

      if (round % 60 > 25) Must(table->Compact());
      history[table->last_tiered()->id.value] = model;
      if (random.Below(3) == 0) Must(table->Expire(registered));
      if (random.Below(30) == 0)
        Must(table->Evolve(lake.table = WithColumns(*lake.table, fmt::format("c{} STRING", round))));
      if (random.Below(15) == 0) table = lake.Open(lake.table);
      ASSERT_EQ(lake.Rows(), TextsOf(model));
      if (random.Below(10) > 0) continue;
      Must(table->RemoveOrphans());
      ASSERT_EQ(lake.StoredFiles(), lake.UsedFiles());
      for (const Snapshot& snapshot : lake.Snapshots()) ASSERT_EQ(lake.RowsOf(snapshot), TextsOf(history[snapshot.id]));
    }
  }
}

TEST(IcebergTable, FilesStayFewUnderRandomUpdatesWithNoSweepForOrphans) {
  RandomRows random(4);
  Lake lake;
  const auto table = lake.Open(Keyed(kShortRetention));
  Model model;
  size_t most_files = 0;
  for (int round = 0; round < 300; ++round) {
    const SnapshotId id = lake.Commit(*table, RandomChanges(random, 0, 2, model));
    Must(table->Compact());
    Must(table->Expire(id));
    most_files = std::max(most_files, lake.warehouse.FilesIn("db/t").size());
  }
  EXPECT_EQ(lake.Rows(), TextsOf(model));
  EXPECT_EQ(lake.StoredFiles(), lake.UsedFiles());
  EXPECT_LT(most_files, 60);
}

TEST(IcebergTable, AnUpdateReadsNoDataFileOnceTheBucketHasItsIndex) {
  Lake lake;
  const auto table = lake.Open(Keyed());
  lake.Commit(*table, {Put(0, 0), Put(2, 0)});
  const Location data = lake.warehouse.root() / "db/t/data";
  const Location hidden = lake.warehouse.root() / "hidden";
  Must(data.MoveTo(hidden));
  lake.Commit(*table, {Put(0, 1)});
  Must(hidden.MoveTo(data));
  EXPECT_THAT(lake.Rows(), ElementsAre("0, 1", "2, 0"));
}

TEST(IcebergHistory, RowsOfAnyTypesComeBackAsTheyWereWritten) {
  RandomRows random(5);
  Lake lake;
  const auto table = lake.Open(MakeTable(
      {.columns = "`the day` DATE, b BOOLEAN, t TINYINT, c CHAR(3), x BINARY(2), d DECIMAL(30, 4), at TIME(3), "
                  "l TIMESTAMP_LTZ(6), n MAP<STRING, ARRAY<ROW<s SMALLINT, f FLOAT>>>",
       .partition_key = {"the day"}}));
  std::vector<OwnedRow> rows = random.RowsOf(lake.table->schema().columns, 50);
  for (OwnedRow& row : rows) {
    row[0] = Int(19'791);
    row[7] = Value::Timestamp(random.Below(1'000'000), 1000 * random.Below(1000));
  }
  const auto commit = Must(table->Begin());
  ListedChanges changes = ListedChanges::Adding(*lake.table, rows);
  Must(commit->Write({.partition_name = "2024-03-09"}, changes));
  const auto read = Must(Must(lake.catalog->ReadHistory(lake.table, Must(commit->Finish("offsets"))))->Next());
  EXPECT_EQ(read->partition_name, "2024-03-09");
  EXPECT_EQ(BatchText(lake.table->schema().columns, read->changes.rows), RowsText(lake.table->schema().columns, rows));
}

TEST(IcebergCatalog, CurrentMetadataIsRightWhateverTheHintSaysAndStaysInTheWarehouse) {
  Lake lake;
  lake.Commit(*lake.Open(Log()), {});
  auto& catalog = static_cast<IcebergCatalog&>(*lake.catalog);
  for (const std::string_view hint : {"2", "1", "9", "", "x"}) {
    Must((lake.warehouse.root() / "db/t/metadata/version-hint.text").Replace(hint));
    EXPECT_EQ(Must(catalog.CurrentMetadata({"db", "t"}))->location, lake.Load().location);
  }
  EXPECT_FALSE(Must(catalog.CurrentMetadata({"db", "other"})));
  EXPECT_FALSE(Must(catalog.CurrentMetadata({"db", "../db/t"})));
}

TEST(IcebergRules, WhatIcebergCannotHoldIsRefusedByName) {
  const auto check = [](const TableSpec& spec) { return CheckTable(*MakeTable(spec)); };
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidTable;
  EXPECT_TRUE(Fails(check({.columns = "a DOUBLE", .bucket_key = {"a"}}), kInvalid, "'a' is DOUBLE"));
  EXPECT_TRUE(Fails(check({.columns = "a FLOAT, b INT", .partition_key = {"a"}}), kInvalid, "partition key"));
  EXPECT_TRUE(Fails(check({.columns = "a ARRAY<TIMESTAMP(7)>"}), kInvalid, "'a': Iceberg keeps only microseconds"));
  EXPECT_TRUE(Fails(check({.columns = "a INT, a_bucket INT", .bucket_key = {"a"}}), kInvalid, "'a_bucket'"));
  TableInfo rescaled = *Keyed();
  rescaled.bucket_count_epoch = 1;
  EXPECT_TRUE(Fails(CheckTable(rescaled), kInvalid, "bucket.num"));

  for (const auto& [key, value] : Properties{{"iceberg.write.format.default", "orc"},
                                             {"iceberg.format-version", "3"},
                                             {"iceberg.write.delete.mode", "copy-on-write"},
                                             {"iceberg.write.data.path", "/elsewhere"},
                                             {"iceberg.write.metadata.metrics.default", "truncate(0)"},
                                             {"iceberg.history.expire.min-snapshots-to-keep", "few"},
                                             {"iceberg.weir.owner", "me"}}) {
    EXPECT_TRUE(Fails(CheckTable(*Keyed({{key, value}})), ErrorCode::kInvalidConfig, key));
  }
  EXPECT_TRUE(IsOk(CheckTable(*Keyed({{"iceberg.commit.retry.num-retries", "5"}, {"iceberg.format-version", "2"}}))));
}

TEST(IcebergBounds, AShortenedBoundStillBoundsItsValue) {
  EXPECT_EQ(LowerBoundOf("añb", 2, true), "añ");
  EXPECT_EQ(UpperBoundOf("añ", 2, true), "añ");
  EXPECT_EQ(UpperBoundOf("añb", 2, true), "aò");
  EXPECT_EQ(UpperBoundOf("a\x7fz", 2, true), "b");
  EXPECT_EQ(UpperBoundOf("a\uD7FFz", 2, true), "b");
  EXPECT_EQ(UpperBoundOf("\U0010FFFFz", 1, true), std::nullopt);
  EXPECT_EQ(UpperBoundOf("\x7f\xff\x01", 2, false), "\x80");
  EXPECT_EQ(UpperBoundOf("\xff\xff\x01", 2, false), std::nullopt);
}

TEST(IcebergTiers, FilesAndRewritesGrowWithTheLogarithmOfWhatWasWritten) {
  RandomRows random(6);
  std::vector<Piece> pieces;
  int64_t written = 0;
  int64_t rewritten = 0;
  for (int commit = 0; commit < 10'000; ++commit) {
    written += pieces.emplace_back(1 + random.Below(100)).weight;
    const auto run = PickRun(pieces, kGiB);
    ASSERT_LE(pieces.size(), 20);
    if (run.empty()) continue;
    for (size_t i = run.begin + 1; i < run.end; ++i) pieces[run.begin].weight += pieces[i].weight;
    rewritten += pieces[run.begin].weight;
    pieces.erase(pieces.begin() + run.begin + 1, pieces.begin() + run.end);
  }
  EXPECT_LT(rewritten, 12 * written);
}

}  // namespace
}  // namespace weir::lake::iceberg::test
