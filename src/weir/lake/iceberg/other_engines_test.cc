// An Iceberg table that another engine has made or changed.
#include "weir/lake/iceberg/definition.h"
#include "weir/lake/iceberg/tiers.h"
#include "weir/lake/testing/iceberg_lake.h"

namespace weir::lake::iceberg::test {
namespace {

using ::testing::ElementsAre;

TEST(IcebergTable, AnEmptyTableOfTheSameLayoutIsAdopted) {
  Lake lake;
  Json request = CreateRequestOf(*Keyed(), {});
  request["properties"] = {{"made-by", "hand"}};
  const Json uuid = Must(lake.metastore->Create({"db", "t"}, request)).document.at("table-uuid");
  EXPECT_TRUE(Fails(lake.catalog->CheckAvailable(*Log()), ErrorCode::kLakeTableAlreadyExist, "other columns"));
  lake.Open(Keyed());
  const Json document = lake.Load().document;
  EXPECT_EQ(document.at("table-uuid"), uuid);
  EXPECT_EQ(PropertiesOf(document)["made-by"], "hand");
  EXPECT_EQ(PropertiesOf(document)["weir.owner"], (Owner{TestWarehouse::kCluster, TableId(1)}.ToText()));
}

TEST(IcebergTable, OnlyThePropertiesThatWeirSetAreRemoved) {
  Lake lake;
  lake.Open(Log({{"iceberg.read.split.target-size", "9"}, {"team", "a"}}));
  EXPECT_EQ(PropertiesOf(lake.Load().document)["read.split.target-size"], "9");
  EXPECT_EQ(PropertiesOf(lake.Load().document)["fluss.team"], "a");
  lake.EditOutside([](Json& document) { document["properties"]["note"] = "theirs"; });
  const auto table = lake.Open(Log());
  const Metadata evolved = lake.Load();
  const Properties properties = PropertiesOf(evolved.document);
  EXPECT_FALSE(properties.contains("read.split.target-size") || properties.contains("fluss.team"));
  EXPECT_TRUE(properties.contains("note"));
  Must(table->Evolve(Log()));
  EXPECT_EQ(lake.Load().location, evolved.location);
}

TEST(IcebergTable, TheFirstCommitTurnsEqualityDeletesIntoPositionDeletes) {
  for (const bool writes_bucket : {false, true}) {
    Lake lake;
    lake.Commit(*lake.Open(Keyed()), {Put(0, 0), Put(2, 0), Put(4, 0)});
    lake.CommitOutside([&](const Draft& draft, const Tuple& tuple, const Bucket&, BucketEdit& edit) {
      lake.AddFile(draft, tuple, {Put(0, 1)}, edit);
      lake.AddFile(draft, tuple, {Erase(0), Erase(2)}, edit);
      edit.added.back().file.content = Content::kEqualityDeletes;
      edit.added.back().details["equality_ids"] = Json::array({1});
    });
    lake.Commit(*lake.Open(lake.table),
                writes_bucket ? std::vector{Put(0, 2), Put(6, 2)} : std::vector<ListedChange>());
    EXPECT_EQ(lake.Rows(), writes_bucket ? TextsOf({{0, 2}, {4, 0}, {6, 2}}) : TextsOf({{0, 1}, {4, 0}}));
  }
}

TEST(IcebergTable, AFileThatEqualityDeletesHaveEmptiedGoesWithThem) {
  for (const std::vector<ListedChange>& changes : {std::vector<ListedChange>(), std::vector{Put(2, 1)}}) {
    Lake lake;
    lake.Commit(*lake.Open(Keyed()), {Put(0, 0)});
    lake.CommitOutside([&](const Draft& draft, const Tuple& tuple, const Bucket&, BucketEdit& edit) {
      lake.AddFile(draft, tuple, {Put(2, 1)}, edit);
      lake.AddFile(draft, tuple, {Erase(0)}, edit);
      edit.added.back().file.content = Content::kEqualityDeletes;
      edit.added.back().details["equality_ids"] = Json::array({1});
    });
    lake.Commit(*lake.Open(lake.table), changes);
    EXPECT_THAT(lake.Rows(), ElementsAre("2, 1"));
  }
}

TEST(IcebergTable, UpdatesFindTheRowsThatAnotherEngineHasMoved) {
  Lake lake;
  auto table = lake.Open(Keyed(kShortRetention));
  const SnapshotId tiered = lake.Commit(*table, {Put(0, 0), Put(2, 0)});
  lake.CommitOutside([&](const Draft& draft, const Tuple& tuple, const Bucket& bucket, BucketEdit& edit) {
    lake.AddFile(draft, tuple, {Put(2, 0), Put(0, 0)}, edit);
    edit.removed = bucket.FilesOf(Content::kData);
  });
  EXPECT_TRUE(Fails(lake.TryCommit(*table, {Put(0, 1)}), ErrorCode::kStorage, "another writer"));
  table = lake.Open(lake.table);
  EXPECT_EQ(table->last_tiered()->id, tiered);
  for (int value = 1; value <= 4; ++value) Must(table->Expire(lake.Commit(*table, {Put(0, value)})));
  EXPECT_THAT(lake.Rows(), ElementsAre("0, 4", "2, 0"));
  Must(table->RemoveOrphans());
  EXPECT_EQ(lake.StoredFiles(), lake.UsedFiles());
}

TEST(IcebergTable, CompactionKeepsAColumnThatAnotherEngineAdded) {
  Lake lake;
  const Definition narrow = Log();
  const Definition wide = WithColumns(*narrow, "theirs INT");
  lake.Commit(*lake.Open(wide), {{kAppend, {Int(0), Int(0), Int(7)}}});
  const auto table = lake.Open(narrow);
  for (size_t i = 1; i < kShortestRun; ++i) lake.Commit(*table, {{kAppend, {Int(1), Int(1)}}});
  Must(table->Compact());
  const auto rows = Must(Must(lake.catalog->ReadHistory(wide, table->last_tiered()->id))->Next());
  const std::vector<std::string> texts = BatchText(wide->schema().columns, rows->changes.rows);
  ASSERT_EQ(texts.size(), kShortestRun);
  EXPECT_EQ(texts.front(), "0, 0, 7");
  EXPECT_EQ(texts.back(), "1, 1, null");
}

TEST(IcebergTable, ATableThatWasChangedInTheLakeIsRefusedWithTheReason) {
  const auto refusal = [](std::string_view pointer, const Json& value) {
    Lake lake;
    lake.Open(Keyed());
    lake.EditOutside([&](Json& document) { document[Json::json_pointer(std::string(pointer))] = value; });
    return lake.catalog->Open(lake.table).status();
  };
  EXPECT_TRUE(Fails(refusal("/schemas/0/fields/1/type", "string"), ErrorCode::kInvalidTable, "column 'v'"));
  EXPECT_TRUE(
      Fails(refusal("/partition-specs/0/fields/0/transform", "bucket[3]"), ErrorCode::kInvalidTable, "buckets"));
  EXPECT_TRUE(Fails(refusal("/format-version", 3), ErrorCode::kInvalidTable, "format version"));
  EXPECT_TRUE(Fails(refusal("/current-schema-id", 5), ErrorCode::kCorruptRecord, "malformed"));
}

TEST(IcebergHistory, RowsComeByOffsetEvenAfterAnotherEngineHasShuffledThem) {
  Lake lake(/*buffer_bytes=*/4 * kKiB);
  auto table = lake.Open(Log());
  constexpr int64_t kShuffled = 500;
  lake.Commit(*table, {});
  lake.CommitOutside([&](const Draft& draft, const Tuple& tuple, const Bucket&, BucketEdit& edit) {
    DataWriter writer(draft, tuple, edit);
    for (int64_t i = 0; i < kShuffled; ++i) {
      const int64_t offset = i * 7 % kShuffled;
      ListedChanges row(*lake.table, {{kAppend, {Int(offset), kNull}}}, offset);
      Must(writer.Write(Must(draft.layout.ToFileRows(*Must(row.Next()), BucketId(0)))));
      if (i == kShuffled / 2) Must(writer.Finish());
    }
    Must(writer.Finish());
  });
  table = lake.Open(lake.table);
  for (lake.next_offset = kShuffled; lake.next_offset < kShuffled + 30; Must(table->Compact())) {
    lake.Commit(*table, {{kAppend, {Int(lake.next_offset), kNull}}});
  }

  const auto history = Must(lake.catalog->ReadHistory(lake.table, table->last_tiered()->id));
  int64_t next = 0;
  while (const auto rows = Must(history->Next())) {
    EXPECT_EQ(rows->bucket, BucketId(0));
    int64_t row = 0;
    for (const std::string& text : BatchText(lake.table->schema().columns, rows->changes.rows)) {
      ASSERT_EQ(text, fmt::format("{}, null", next));
      ASSERT_EQ(rows->changes.times->data()->GetValues<int64_t>(1)[row], ListedChanges::kFirstTime + next);
      ASSERT_EQ(rows->changes.offsets->data()->GetValues<int64_t>(1)[row++], next++);
    }
  }
  EXPECT_EQ(next, lake.next_offset);
}

}  // namespace
}  // namespace weir::lake::iceberg::test
