// These read the table with Weir's own code, to try many histories quickly. tests/lake has Iceberg's own readers.
#include "weir/lake/iceberg/iceberg.h"

#include <set>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "weir/base/testing/matchers.h"
#include "weir/lake/iceberg/bucket_writer.h"
#include "weir/lake/iceberg/definition.h"
#include "weir/lake/iceberg/hadoop_metastore.h"
#include "weir/lake/iceberg/retention.h"
#include "weir/lake/iceberg/statistics.h"
#include "weir/lake/iceberg/tiers.h"
#include "weir/lake/testing/changes.h"
#include "weir/lake/testing/test_warehouse.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake::iceberg {
namespace {

using namespace std::chrono_literals;
using enum ChangeType;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Definition = std::shared_ptr<const TableInfo>;
using Texts = std::multiset<std::string>;

const Properties kShortRetention = {{"iceberg.history.expire.max-snapshot-age-ms", "0"},
                                    {"iceberg.history.expire.min-snapshots-to-keep", "3"},
                                    {"iceberg.write.metadata.previous-versions-max", "2"}};

Definition With(const Definition& table, const Properties& custom) {
  TableInfo altered = *table;
  altered.descriptor.custom_properties = custom;
  return Must(TableInfo::Complete(std::move(altered)));
}

Definition Keyed(const Properties& custom = {}, int64_t id = 1) {
  return With(
      MakeTable({.columns = "k INT NOT NULL, v BIGINT", .primary_key = {"k"}, .bucket_count = 2, .id = TableId(id)}),
      custom);
}

Definition Log(const Properties& custom = {}) {
  return With(MakeTable({.columns = "k INT NOT NULL, v BIGINT", .bucket_count = 2}), custom);
}

ListedChange Put(int64_t key, int64_t value) { return {kUpdateAfter, {Int(key), Int(value)}}; }
ListedChange Erase(int64_t key) { return {kDelete, {Int(key), kNull}}; }
BucketPlace PlaceOf(int32_t bucket) { return {.bucket = BucketId(bucket), .bucket_count = 2}; }

// A warehouse with the table db.t, as Weir and as other engines see it.
struct Lake {
  explicit Lake(size_t buffer_bytes = kMiB) {
    context.buffer_bytes = buffer_bytes;
    catalog = Must(kFormat.make_catalog(context));
  }

  std::unique_ptr<Table> Open(const Definition& definition) {
    table = definition;
    return Must(catalog->Open(definition));
  }

  Result<SnapshotId> TryCommit(Table& opened, const std::vector<ListedChange>& changes) {
    WEIR_ASSIGN_OR_RETURN(const auto commit, opened.Begin());
    if (!changes.empty()) {
      ListedChanges reader(*table, changes, std::exchange(next_offset, next_offset + std::ssize(changes)));
      WEIR_RETURN_IF_ERROR(commit->Write(PlaceOf(0), reader));
    }
    return commit->Finish(std::to_string(next_offset));
  }
  SnapshotId Commit(Table& opened, const std::vector<ListedChange>& changes) {
    return Must(TryCommit(opened, changes));
  }

  Metadata Load(const std::string& name = "t") { return *Must(metastore->Load({"db", name})); }
  std::vector<Snapshot> Snapshots() { return SnapshotsOf(Load().document); }
  Layout CurrentLayout(const std::string& name = "t") { return Must(Layout::Of(Load(name).document, table)); }

  // As "k, v".
  Texts RowsOf(const Snapshot& snapshot, const std::string& name = "t") {
    const Layout layout = CurrentLayout(name);
    Contents contents = Must(Contents::Read(context.storage, layout, snapshot.manifest_list));
    EXPECT_FALSE(contents.has_equality_deletes());
    Texts texts;
    for (const auto& [tuple, bucket] : contents.buckets()) {
      const Positions deleted =
          Must(ReadPositionDeletes(context.storage, bucket, bucket.FilesOf(Content::kPositionDeletes)));
      for (const File* file : bucket.FilesOf(Content::kData)) {
        const size_t before = texts.size();
        Must(LiveRows::Visit(context.storage, *file, layout.columns, deleted, [&](const Batch& rows, auto) {
          for (std::string& text : BatchText(std::span(table->schema().columns).first(2), rows)) texts.insert(text);
          return Status();
        }));
        EXPECT_GT(texts.size(), before) << "Fluss's connector would stop at " << file->path;
      }
    }
    return texts;
  }
  Texts Rows(const std::string& name = "t") {
    const std::vector<Snapshot> snapshots = SnapshotsOf(Load(name).document);
    return snapshots.empty() ? Texts() : RowsOf(snapshots.back(), name);
  }

  // Avro and Parquet files, by name.
  std::set<std::string> StoredFiles() {
    std::set<std::string> names;
    for (const std::string& path : warehouse.FilesIn("db/t")) {
      if (path.ends_with(".avro") || path.ends_with(".parquet")) names.insert(path.substr(path.rfind('/') + 1));
    }
    return names;
  }
  std::set<std::string> UsedFiles() {
    const Layout layout = CurrentLayout();
    std::set<std::string> names;
    const auto add = [&](const std::string& path) { return names.insert(path.substr(path.rfind('/') + 1)).second; };
    for (const Snapshot& snapshot : Snapshots()) {
      add(snapshot.manifest_list);
      for (const Manifest& manifest : Must(ReadManifestList(context.storage, snapshot.manifest_list))) {
        if (!add(manifest.path)) continue;
        for (const Entry& entry : Must(ReadManifest(context.storage, layout, manifest))) add(entry.file.path);
      }
    }
    return names;
  }

  std::string Hint() { return std::string(Must((warehouse.root() / "db/t/metadata/version-hint.text").Get())->view()); }
  bool IsHintRight() { return Load().location.ends_with("/v" + Hint() + ".metadata.json"); }

  // A commit by another engine, which changes bucket 0.
  void CommitOutside(absl::FunctionRef<void(const Draft&, const Tuple&, const Bucket&, BucketEdit&)> change) {
    Metadata metadata = Load();
    const Layout layout = CurrentLayout();
    const Snapshot parent = Snapshots().back();
    const int64_t sequence = parent.sequence + 1;
    const Draft draft{context.storage, layout,   warehouse.root() / "db/t",         kMiB,
                      sequence,        sequence, fmt::format("outside{}", sequence)};
    Contents contents = Must(Contents::Read(context.storage, layout, parent.manifest_list));
    const Tuple tuple = Must(layout.TupleOf(PlaceOf(0)));
    Edits edits;
    change(draft, tuple, contents.buckets()[tuple], edits[tuple]);
    const Json snapshot = {{"snapshot-id", sequence},
                           {"parent-snapshot-id", parent.id},
                           {"sequence-number", sequence},
                           {"timestamp-ms", ToEpochMillis(context.clock.Now())},
                           {"manifest-list", Must(contents.Apply(draft, std::move(edits))).manifest_list}};
    Must(metastore->Commit({"db", "t"}, std::move(metadata), {},
                           Json::array({{{"action", "add-snapshot"}, {"snapshot", snapshot}},
                                        {{"action", "set-snapshot-ref"}, {"snapshot-id", sequence}}})));
  }
  void AddFile(const Draft& draft, const Tuple& tuple, const std::vector<ListedChange>& changes, BucketEdit& edit) {
    ListedChanges reader(*table, changes);
    DataWriter writer(draft, tuple, edit);
    Must(writer.Write(Must(draft.layout.ToFileRows(*Must(reader.Next()), BucketId(0)))));
    Must(writer.Finish());
  }
  void EditOutside(absl::FunctionRef<void(Json&)> change) {
    Metadata metadata = Load();
    change(metadata.document);
    Must(metastore->Commit({"db", "t"}, std::move(metadata), {}, Json::array()));
  }

  TestWarehouse warehouse;
  CatalogContext context = warehouse.Context();
  std::unique_ptr<Metastore> metastore = Must(MakeHadoopMetastore(context));
  std::unique_ptr<Catalog> catalog;
  Definition table;
  int64_t next_offset = 0;
};

using Model = std::map<int64_t, int64_t>;

Texts TextsOf(const Model& model) {
  Texts texts;
  for (const auto& [key, value] : model) texts.insert(fmt::format("{}, {}", key, value));
  return texts;
}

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
}  // namespace weir::lake::iceberg
