// What Paimon's own readers make of these files is tested in tests/lake and tests/flink.
#include <random>
#include <ranges>

#include "weir/lake/paimon/tiers.h"
#include "weir/lake/testing/paimon_node.h"

namespace weir::lake::paimon::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;

TEST_F(Paimon, RandomCommitsCompactionsExpiriesAndReopeningsKeepEverySnapshotRight) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    MemoryFileSystem disk;
    Node own(disk, seed % 2 == 0 ? 8 * kMiB : 512 * kKiB);
    const SharedTable table = Keyed({{"paimon.snapshot.num-retained.min", "3"},
                                     {"paimon.snapshot.num-retained.max", "3"},
                                     {"paimon.manifest.merge-min-count", "4"},
                                     {"paimon.manifest.target-file-size", seed < 2 ? "8mb" : "3kb"},
                                     {"paimon.num-sorted-run.compaction-trigger", "3"},
                                     {"paimon.num-levels", "6"},
                                     {"paimon.target-file-size", seed < 2 ? "1mb" : "5kb"}});
    std::unique_ptr<Table> lake = own.Open(table);
    Rows rows;
    std::map<int64_t, Rows> states;
    for (int step = 0; step < 70; ++step) {
      Updates updates(random() % (random() % 8 == 0 ? 400 : 20));
      for (auto& [key, value] : updates) {
        key = random() % 1500;
        if (random() % 4 != 0) value = fmt::format("{:x}{:x}{:x}", random(), random(), random());
      }
      if (random() % 10 == 0) Must(Write(*Must(lake->Begin()), updates));  // Left unfinished.
      const bool replaces = random() % 40 == 0;
      if (replaces) rows.clear();
      Apply(updates, rows);
      states[Must(Update(*lake, updates, replaces)).value] = rows;
      for (uint64_t count = random() % 4; count > 0; --count) {
        Must(lake->Compact());
        states[lake->last_tiered()->id.value] = rows;
      }
      if (random() % 3 != 0) Must(lake->Expire(lake->last_tiered()->id));
      if (random() % 8 == 0) Must(lake->RemoveOrphans());
      if (random() % 8 == 0) lake = own.Open(table);
      const SnapshotFolder::Listing listing = Must(own.snapshots().List());
      const int64_t id = step % 2 == 0 ? listing.latest : listing.earliest;
      ASSERT_EQ(own.Read(Must(own.snapshots().Require(id))), states.at(id)) << step;
    }
    Must(lake->RemoveOrphans());
    EXPECT_THAT(own.Unused(), IsEmpty());
  }
}

TEST_F(Paimon, FilesAndMetadataStayFlatAndExpiryLeavesNothingBehind) {
  const auto lake = node.Open(Keyed(kKeepOne));
  std::mt19937_64 random(1);
  size_t most_files[2] = {};
  uint64_t most_bytes[2] = {};
  for (int round = 0; round < 240; ++round) {
    Must(Round(*lake, {{random() % 20, "a"}, {random() % 20, std::nullopt}}));
    uint64_t size_bytes = 0;
    for (const ObjectInfo& file : Must((node.root() / "manifest").List())) size_bytes += file.size_bytes;
    most_files[round / 120] = std::max(most_files[round / 120], node.Files().size());
    most_bytes[round / 120] = std::max(most_bytes[round / 120], size_bytes);
  }
  EXPECT_LE(most_files[1], most_files[0] + 5);
  EXPECT_LE(most_bytes[1], most_bytes[0] * 5 / 4);
  EXPECT_THAT(node.Unused(), IsEmpty());
}

TEST_F(Paimon, ASmallCommitAddsEightFilesAndIdleUpkeepWritesNothing) {
  const SharedTable table = Keyed();
  const auto lake = node.Open(table);
  Must(Round(*lake, {{0, "a"}}));
  const size_t before = node.Files().size();
  Must(Round(*lake, {{0, "b"}}));
  // Data and changelog, a manifest for each, three lists and the snapshot.
  EXPECT_EQ(node.Files().size() - before, 8U);

  const auto changed = At(files, 0, [] {});
  Must(lake->Compact());
  Must(lake->Expire(lake->last_tiered()->id));
  Must(lake->Evolve(Keyed()));
  node.Open(table);
  EXPECT_FALSE(*changed);
}

TEST_F(Paimon, SmallChangesToALargeBucketDoNotRewriteIt) {
  const auto lake = node.Open(Keyed());
  std::mt19937_64 random(1);
  Updates many;
  for (int64_t key = 0; key < 20'000; key += kBuckets) many.emplace_back(key, fmt::to_string(random()));
  Must(Round(*lake, many));
  const std::string large = node.FilesOf(node.Latest()).at(0)->name;
  for (int64_t round = 0; round < 40; ++round) Must(Round(*lake, {{round * kBuckets, "new"}}));
  const std::vector<FilePointer> left = node.FilesOf(node.Latest());
  EXPECT_EQ(left.at(0)->name, large);
  EXPECT_LE(left.size(), 6U);
}

// Only the plans are carried out, on files that are numbers: a file holds its share of a range of keys evenly.
TEST_F(Paimon, AGrowingBucketIsMergedInBoundedStepsAtALogarithmicCost) {
  constexpr int64_t kTarget = 128 * kMiB;
  constexpr int64_t kCommitBytes = 8 * kMiB;
  constexpr int kCommits = 2500;
  node.Open(Keyed());
  const auto layout = node.layout();
  Contents::Bucket bucket;
  int64_t count = 0;
  const auto add = [&](int32_t level, int64_t size_bytes, int64_t first, int64_t last, int64_t sequence) {
    bucket.files.insert(std::make_shared<DataFile>(DataFile{.name = fmt::to_string(++count),
                                                            .size_bytes = size_bytes,
                                                            .first_key = layout->keys.Encode(std::array{Int(first)}),
                                                            .last_key = layout->keys.Encode(std::array{Int(last)}),
                                                            .last_sequence = sequence,
                                                            .level = level}));
  };
  uint64_t rewritten_bytes = 0;
  uint64_t largest_bytes = 0;
  for (int commit = 0; commit < kCommits; ++commit) {
    add(0, kCommitBytes, 0, int64_t{1} << 40, commit);
    for (const Merge& merge : PlanMerges(*layout, bucket, kGiB)) {
      int64_t first = INT64_MAX;
      int64_t last = 0;
      int64_t sequence = 0;
      for (const FilePointer& file : merge.runs | std::views::join) {
        first = std::min(first, *SlotOf(file->first_key, 0));
        last = std::max(last, *SlotOf(file->last_key, 0));
        sequence = std::max(sequence, file->last_sequence);
        bucket.files.erase(file);
      }
      const auto size_bytes = static_cast<int64_t>(merge.size_bytes());
      const int64_t parts = merge.level == 0 ? 1 : (size_bytes + kTarget - 1) / kTarget;
      const auto bound = [&](int64_t part) { return first + (last + 1 - first) * part / parts; };
      for (int64_t i = 0; i < parts; ++i) add(merge.level, size_bytes / parts, bound(i), bound(i + 1) - 1, sequence);
      rewritten_bytes += size_bytes;
      largest_bytes = std::max<uint64_t>(largest_bytes, size_bytes);
    }
  }
  // Of 20 GB.
  EXPECT_LE(largest_bytes, 8U * kTarget);
  EXPECT_LE(rewritten_bytes / (kCommits * kCommitBytes), 15U);
  EXPECT_LE(std::ranges::count(bucket.files, 0, &DataFile::level), 20);
}

TEST(PaimonTiers, ABacklogIsMergedInWindowsThatFitTheMemoryAtALogarithmicCost) {
  std::vector<Piece> pieces(4096, {1, 1});
  uint64_t rewritten = 0;
  while (const auto window = PickWindow(pieces, {.fewest = 5, .memory_bytes = 8})) {
    EXPECT_LE(window->end - window->first, 8U);
    for (size_t i = window->first + 1; i < window->end; ++i) pieces[window->first].size += pieces[i].size;
    pieces.erase(pieces.begin() + window->first + 1, pieces.begin() + window->end);
    rewritten += pieces[window->first].size;
  }
  EXPECT_LE(pieces.size(), 12U);
  EXPECT_LE(rewritten / 4096, 12U);
}

TEST_F(Paimon, ATableIsNotSetAsideOverAnother) {
  node.Open(Keyed());
  node.Open(MakeTable({.columns = "a INT", .id = TableId(2), .path = {"db", "t_dropped_1"}}));
  EXPECT_TRUE(Fails(node.catalog().CheckAvailable(*Keyed({}, 3)), ErrorCode::kLakeTableAlreadyExist, "t_dropped_1"));
  EXPECT_TRUE(Fails(node.catalog().Open(Keyed({}, 3)), ErrorCode::kLakeTableAlreadyExist, "t_dropped_1"));
}

TEST_F(Paimon, AnEmptyTableOfTheSameLayoutIsAdoptedWithItsOwnOptionsAndItsLackOfSystemColumns) {
  LakeSchema foreign = NewSchema(*Log(), {}, /*system_columns=*/false);
  foreign.options = {{"partition.legacy-name", "false"}, {"source.split.target-size", "1mb"}};
  Must(SchemaFolder(node.root()).Add(foreign, {}));
  EXPECT_TRUE(Fails(node.catalog().Open(Keyed()), ErrorCode::kLakeTableAlreadyExist, "other columns"));
  EXPECT_TRUE(Fails(node.catalog().CheckAvailable(*Log({{"paimon.weir.system-columns", "true"}})),
                    ErrorCode::kInvalidConfig, "must be false"));

  const auto lake = node.Open(Log());
  Append(*lake, *Log(), {"", BucketId(1)}, 0, 2);
  EXPECT_THAT(node.History(Log()), ElementsAre("/-1@-1=100", "/-1@-1=101"));
  EXPECT_EQ(node.layout()->schema.options.at("source.split.target-size"), "1mb");
}

TEST_F(Paimon, ATableWhoseOptionsWouldMakeItsFilesMisreadIsNeitherAdoptedNorChanged) {
  LakeSchema foreign = NewSchema(*Keyed(), {}, true);
  foreign.options.erase(std::string(kOwnerProperty));
  foreign.options["deletion-vectors.enabled"] = "true";
  Must(SchemaFolder(node.root()).Add(foreign, {}));
  EXPECT_TRUE(Fails(node.catalog().CheckAvailable(*Keyed()), ErrorCode::kInvalidConfig, "deletion-vectors.enabled"));
  EXPECT_TRUE(Fails(node.catalog().Open(Keyed()), ErrorCode::kInvalidConfig, "deletion-vectors.enabled"));
  EXPECT_THAT(node.Files(), ElementsAre("schema/schema-0"));
}

TEST_F(Paimon, AColumnIsAddedBeforeTheSystemColumnsWithAFreshIdAndOnlyOnce) {
  const auto tierer = node.Open(Log({{"paimon.target-file-size", "1mb"}, {"note", "x"}}));
  Append(*tierer, *Log(), {"", BucketId(0)}, 0, 1);
  const SharedTable wider = WithColumns(*Log(), "r ROW<a INT>");
  node.Open(wider);
  Must(tierer->Evolve(wider));
  Append(*tierer, *wider, {"", BucketId(0)}, 1, 1);

  const LakeSchema schema = node.layout()->schema;
  std::vector<std::pair<std::string, int32_t>> ids;
  ids.reserve(schema.fields.size());
  for (const Field& field : schema.fields) ids.emplace_back(field.name, field.id);
  EXPECT_THAT(ids, ElementsAre(Pair("k", 0), Pair("v", 1), Pair("r", 5), Pair("__bucket", 2), Pair("__offset", 3),
                               Pair("__timestamp", 4)));
  EXPECT_EQ(schema.highest_field_id, 6);
  EXPECT_EQ(schema.id, 1);
  EXPECT_EQ(node.Latest().schema_id, 1);
  EXPECT_FALSE(schema.options.contains("target-file-size") || schema.options.contains("fluss.note"));
  EXPECT_THAT(node.History(wider), ElementsAre("/0@0=0", "/0@1=1"));
  EXPECT_TRUE(Fails(node.catalog().Open(WithColumns(*Log(), "s INT")), ErrorCode::kLakeTableAlreadyExist, "'r'"));
}

TEST_F(Paimon, RowsOfRandomTypesComeBackFromCompactedFiles) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    const SharedTable table = With(MakeTable({.columns = random.Columns(6, 2), .id = TableId(seed)}),
                                   {{"paimon.compaction.min.file-num", "2"}});
    const std::vector<Field>& columns = table->schema().columns;
    const std::vector<OwnedRow> rows = random.RowsOf(columns, 20);
    const auto lake = node.Open(table);
    for (const int first : {0, 10}) {
      ListedChanges changes = ListedChanges::Adding(*table, {rows.begin() + first, rows.begin() + first + 10}, first);
      const auto commit = Must(lake->Begin());
      Must(commit->Write({}, changes));
      Must(commit->Finish("offsets"));
    }
    Must(lake->Compact());
    EXPECT_EQ(node.layout()->schema, NewSchema(*table, {kCluster, table->id}, true));
    const auto read = Must(Must(node.catalog().ReadHistory(table, lake->last_tiered()->id))->Next());
    const std::vector<std::string> texts = BatchText(columns, read.value().changes.rows);
    EXPECT_EQ(texts, RowsText(columns, std::span(rows).first(lake->last_tiered()->id == SnapshotId(3) ? 20 : 10)));
  }
}

TEST_F(Paimon, ALogKeepsEachBucketInOrderThroughCompaction) {
  for (const std::vector<std::string>& bucket_key : {std::vector<std::string>{"k"}, {}}) {
    MemoryFileSystem disk;
    Node own(disk);
    const SharedTable table = Log({{"paimon.metadata.stats-mode", "none"}}, bucket_key);
    const auto lake = own.Open(table);
    std::vector<std::string> expected(120);
    for (int offset = 0; offset < 60; offset += 2) {
      for (int bucket = 0; bucket < kBuckets; ++bucket) {
        Append(*lake, *table, {"", BucketId(bucket), kBuckets}, offset, 2);
        for (const int at : {offset, offset + 1}) {
          expected[bucket * 60 + at] = fmt::format("/{}@{}={}", bucket, at, 100 * bucket + at);
        }
      }
      Must(lake->Compact());
    }
    EXPECT_EQ(own.History(table), expected);
    const std::vector<FilePointer> left = own.FilesOf(own.Latest());
    EXPECT_LE(left.size(), 10U);
    EXPECT_EQ(std::ranges::any_of(left, [](const auto& file) { return file->place.bucket == 1; }), !bucket_key.empty());
  }
}

TEST_F(Paimon, HistoryIsInOrderWhereAnotherWriterHasMixedBucketsInAFile) {
  const SharedTable table = Log();
  const auto lake = node.Open(table);
  Append(*lake, *table, {"", BucketId(1)}, 2, 1);
  Append(*lake, *table, {"", BucketId(0)}, 1, 2);
  Append(*lake, *table, {"", BucketId(1)}, 0, 2);
  Append(*lake, *table, {"", BucketId(0)}, 0, 1);

  const auto layout = node.layout();
  const Snapshot head = node.Latest();
  std::vector<FilePointer> mixed = node.FilesOf(head);
  mixed.pop_back();
  Names names({}, 0);
  std::vector<Entry> entries = {
      {false, std::make_shared<DataFile>(Must(DataFileWriter{*layout, names, kMiB}.Rewrite({{mixed}})).at(0))}};
  for (const FilePointer& file : mixed) entries.push_back({true, file});
  Contents contents = Must(Contents::Require(*layout, head));
  Snapshot next{.id = head.id + 1, .user = "someone", .kind = "COMPACT"};
  next.base = Must(ManifestFolder(node.root()).WriteList(names.List(), contents.manifests()));
  next.delta =
      Must(ManifestFolder(node.root()).WriteList(names.List(), Must(contents.Append(*layout, names, entries))));
  Must(node.snapshots().Publish(head, next));

  EXPECT_THAT(node.History(table), ElementsAre("/0@0=0", "/0@1=1", "/0@2=2", "/1@0=100", "/1@1=101", "/1@2=102"));
  EXPECT_EQ(node.Open(table)->last_tiered()->id, SnapshotId(head.id));
}

TEST_F(Paimon, PartitionsHaveJavasFoldersAndTheirOwnBucketCounts) {
  const SharedTable table = MakeTable({.columns = "k BIGINT, d DATE, b BOOLEAN, f DOUBLE, t TIME(3), s TIMESTAMP(6)",
                                       .bucket_key = {"k"},
                                       .partition_key = {"d", "b", "f", "t", "s"},
                                       .bucket_count = 2});
  const std::string name = "2024-03-09$true$1_5$13-05-00_250$2024-03-09-13-05-00_25";
  Append(*node.Open(table), *table, {name, BucketId(4), 5}, 0, 1);
  const FilePointer file = node.FilesOf(node.Latest()).at(0);
  EXPECT_TRUE(node.Files().contains(
      "d=2024-03-09/b=true/f=1.5/t=13%3A05%3A00/s=2024-03-09 13%3A05%3A00.250000/bucket-4/" + file->name));
  EXPECT_EQ(file->bucket_count, 5);
  EXPECT_THAT(node.History(table), ElementsAre(name + "/4@0=400"));
}

TEST_F(Paimon, AKeyedPartitionCannotComeBackWithAnotherBucketCount) {
  const auto lake = node.Open(Keyed());
  Must(Update(*lake, {{1, "a"}}));
  ListedChanges changes = ListedChanges::Adding(*Keyed(), {{Int(1), Text("b")}});
  EXPECT_TRUE(Fails(Must(lake->Begin())->Write({"", BucketId(2), 3}, changes), ErrorCode::kInvalidTable, "3 buckets"));
}

TEST_F(Paimon, ExpiryGoesByAgeAndSparesTheRegisteredSnapshotConsumersAndTags) {
  const auto lake =
      node.Open(Keyed({{"paimon.snapshot.num-retained.min", "2"}, {"paimon.snapshot.expire.limit", "2"}}));
  for (const char* value : {"a", "b", "c", "d", "e", "f", "g", "h"})
    Must(Update(*lake, {{0, value}}, /*replaces=*/true));
  const auto earliest_after = [&](int64_t registered) {
    Must(lake->Expire(SnapshotId(registered)));
    return Must(node.snapshots().List()).earliest;
  };
  Must((node.root() / "tag/tag-first").Put(node.Text("snapshot/snapshot-1")));
  Must((node.root() / "consumer/consumer-job").Put(R"({"nextSnapshot": 5})"));
  EXPECT_EQ(earliest_after(8), 1);
  node.clock().Advance(std::chrono::minutes(61));
  EXPECT_EQ(earliest_after(2), 2);
  EXPECT_EQ(earliest_after(8), 4);
  EXPECT_EQ(earliest_after(8), 5);
  Must((node.root() / "consumer/consumer-job").Replace(""));
  EXPECT_EQ(earliest_after(8), 5);
  Must((node.root() / "consumer/consumer-job").Remove());
  EXPECT_EQ(earliest_after(8), 7);
  EXPECT_EQ(earliest_after(8), 7);
  EXPECT_EQ(node.Text("snapshot/EARLIEST"), "7");

  Must(lake->RemoveOrphans());
  EXPECT_THAT(node.Read(Must(ReadSnapshot(node.root() / "tag/tag-first")).value()), ElementsAre(Pair(0, "a")));
  Must((node.root() / "tag/tag-first").Remove());
  Must((node.root() / "bucket-0/data-theirs-0.parquet").Put("x"));
  Must(lake->RemoveOrphans());
  EXPECT_THAT(node.Unused(), ElementsAre("bucket-0/data-theirs-0.parquet"));
}

TEST_F(Paimon, WrongHintsMisleadNothingAndDamagedMetadataIsNamed) {
  for (const char* value : {"a", "b"}) Must(Update(*node.Open(Keyed()), {{0, value}}));
  for (const char* hint : {"1", "9", "", "junk"}) {
    Must((node.root() / "snapshot/LATEST").Replace(hint));
    Must((node.root() / "snapshot/EARLIEST").Replace(hint));
    const auto lake = node.Open(Keyed());
    EXPECT_EQ(lake->last_tiered(), (TieredSnapshot{SnapshotId(2), "offsets"}));
    EXPECT_EQ(node.Text("snapshot/LATEST"), "2");
    Must(lake->RemoveOrphans());
    EXPECT_THAT(node.Unused(), IsEmpty());
  }
  for (const std::string& path :
       {std::string("schema/schema-0"), std::string("snapshot/snapshot-2"), "manifest/" + node.Latest().base.name}) {
    const std::string whole = node.Text(path);
    for (const std::string& damaged : {whole.substr(0, whole.size() - 1), std::string("{}"), std::string("[1]")}) {
      Must((node.root() / path).Replace(damaged));
      EXPECT_TRUE(Fails(node.catalog().Open(Keyed()), ErrorCode::kCorruptRecord, path));
    }
    Must((node.root() / path).Replace(whole));
  }
}

TEST_F(Paimon, AStringsBoundsAreCutAtACharacterAndStillHoldIt) {
  node.Open(Log({{"paimon.fields.v.stats-mode", "truncate(2)"}}));
  const auto layout = node.layout();
  const auto bounds = [&](const std::string& text) {
    std::vector<ColumnSummary> columns(layout->values.size());
    columns[1].lowest = columns[1].highest = Bound{.bytes = text};
    DataFile file;
    SetStats(*layout, columns, file);
    const BinaryRowCodec codec(layout->values);
    return std::pair(std::string(Must(codec.Decode(file.value_stats.lowest))[1].bytes()),
                     std::string(Must(codec.Decode(file.value_stats.highest))[1].bytes()));
  };
  EXPECT_THAT(bounds("ab"), Pair("ab", "ab"));
  EXPECT_THAT(bounds("abc"), Pair("ab", "ac"));
  EXPECT_THAT(bounds("日本語"), Pair("日本", "日札"));
  EXPECT_THAT(bounds("aÿc"), Pair("aÿ", "b"));
  EXPECT_THAT(bounds("\U0010ffff\U0010ffffc"), Pair("", ""));
}

TEST(PaimonRules, WhatCannotBeHonouredIsRefusedByName) {
  for (const auto& [key, value] : Properties{{"paimon.bucket", "3"},
                                             {"paimon.path", "/x"},
                                             {"paimon.weir.owner", "me"},
                                             {"paimon.file.format", "orc"},
                                             {"paimon.file.compression", "rar"},
                                             {"paimon.merge-engine", "aggregation"},
                                             {"paimon.changelog-producer", "lookup"},
                                             {"paimon.deletion-vectors.enabled", "true"},
                                             {"paimon.partition.expiration-time", "1d"},
                                             {"paimon.metadata.stats-mode", "truncate(0)"},
                                             {"paimon.snapshot.time-retained", "soon"},
                                             {"paimon.snapshot.num-retained.max", "9"}}) {
    EXPECT_TRUE(Fails(kFormat.check_table(*Keyed({{key, value}})), ErrorCode::kInvalidConfig, key));
  }
  EXPECT_TRUE(Fails(kFormat.check_table(*Log({{"paimon.changelog-producer", "input"}})), ErrorCode::kInvalidConfig));
  EXPECT_TRUE(IsOk(kFormat.check_table(*Keyed({{"paimon.file.format", "PARQUET"}, {"paimon.scan.mode", "latest"}}))));
  for (const char* type : {"BYTES", "BINARY(2)", "TIMESTAMP_LTZ(3)"}) {
    const SharedTable table = MakeTable({.columns = fmt::format("a INT, p {}", type), .partition_key = {"p"}});
    EXPECT_TRUE(Fails(kFormat.check_table(*table), ErrorCode::kInvalidTable, "column 'p'"));
  }
  EXPECT_TRUE(Fails(kFormat.check_table(*MakeTable({.columns = "_KEY_a INT"})), ErrorCode::kInvalidTable, "_KEY_a"));
}

}  // namespace
}  // namespace weir::lake::paimon::test
