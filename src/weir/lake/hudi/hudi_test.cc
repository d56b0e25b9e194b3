// What hudi-rs and Hudi's Java library make of these tables is tested in tests/lake.
#include "weir/lake/hudi/hudi.h"

#include <map>
#include <ranges>

#include <arrow/array/array_primitive.h>

#include "weir/base/testing/matchers.h"
#include "weir/lake/hudi/file_groups.h"
#include "weir/lake/hudi/java_properties.h"
#include "weir/lake/hudi/layout.h"
#include "weir/lake/testing/changes.h"
#include "weir/lake/testing/test_warehouse.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake::hudi {
namespace {

using enum ChangeType;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using ::testing::UnorderedElementsAreArray;
using Definition = std::shared_ptr<const TableInfo>;
using Texts = std::vector<std::string>;

Definition Log(Properties custom = {}, const TableSpec& spec = {.columns = "id INT, n BIGINT"}) {
  TableInfo table = *MakeTable(spec);
  table.descriptor.custom_properties = std::move(custom);
  return std::make_shared<TableInfo>(std::move(table));
}

Definition Keyed(Properties custom = {}) {
  return Log(std::move(custom), {.columns = "id INT, n BIGINT NOT NULL", .primary_key = {"id"}});
}

// So that few commits are enough to clean and to trim.
Properties Brief(Properties more = {}) {
  more.insert({{"hudi.hoodie.clean.commits.retained", "1"}, {"hudi.hoodie.keep.min.commits", "2"}});
  return more;
}

class Hudi : public ::testing::Test {
 protected:
  Result<std::unique_ptr<Table>> Open(const Definition& table) { return catalog->Open(definition = table); }

  Result<SnapshotId> Tier(Table& table, const std::vector<ListedChange>& rows, const BucketPlace& place = {}) {
    WEIR_ASSIGN_OR_RETURN(const auto commit, table.Begin());
    ListedChanges changes(*definition, rows, std::exchange(offset, offset + std::ssize(rows)), 7);
    WEIR_RETURN_IF_ERROR(commit->Write(place, changes));
    return commit->Finish(fmt::format("offsets-{}", offset));
  }

  // By the rules of Hudi's readers, which know nothing of claims.
  Texts Visible(std::string_view name = "db/t", std::string_view columns = "") {
    const Location folder = warehouse.root() / name;
    const std::vector<Action> actions = Must(Actions::List(folder)).all;
    for (const ObjectInfo& listed : Must(folder.ListAll())) {
      const std::optional<BaseFile> file = BaseFile::Parse(listed);
      if (file && !actions.empty() && file->instant >= actions.front().instant &&
          file->instant <= actions.back().instant) {
        EXPECT_NE(std::ranges::find(actions, file->instant, &Action::instant), actions.end()) << listed.name;
      }
    }
    Texts rows;
    const FileGroups groups = Must(FileGroups::List(folder, actions));
    const Schema schema = columns.empty() ? definition->schema() : MakeSchema(columns);
    for (const auto& [place, files] : groups.live()) {
      for (const BaseFile& file : files) {
        std::ranges::move(Must(ParquetText(schema.columns, folder / file.Path())), std::back_inserter(rows));
      }
    }
    return rows;
  }

  size_t DataFileCount() {
    return std::ranges::count_if(warehouse.FilesIn("db/t"),
                                 [](const auto& name) { return name.ends_with(".parquet"); });
  }

  CatalogContext Context() {
    CatalogContext context = warehouse.Context();
    context.buffer_bytes = 1000;  // A few dozen changes.
    return context;
  }

  TestWarehouse warehouse;
  const std::unique_ptr<Catalog> catalog = Must(kFormat.make_catalog(Context()));
  Definition definition;
  int64_t offset = 0;
};

TEST_F(Hudi, AKeyedBucketHasTheLastRowOfEachKeyHoweverManyRunsItsChangesMake) {
  auto table = Must(Open(Keyed(Brief())));
  RandomRows random(1);
  std::map<int64_t, std::string> model;
  for (const size_t count : {5, 2500, 0, 40, 300, 1, 200}) {
    const bool replaces = count == 300;
    if (replaces) model.clear();
    std::vector<ListedChange> changes;
    while (changes.size() < count) {
      const int64_t id = static_cast<int64_t>(random.Below(200)) - 100;
      const ChangeType type = std::array{kInsert, kUpdateAfter, kUpdateBefore, kDelete}[random.Below(4)];
      changes.push_back({type, {Int(id), Int(offset + std::ssize(changes))}});
      model[id] = RowText(definition->schema().columns, changes.back().row);
      if (type == kUpdateBefore || type == kDelete) model.erase(id);
    }
    const SnapshotId id = Must(Tier(*table, changes, {.replaces = replaces}));
    ASSERT_THAT(Visible(),
                ::testing::ElementsAreArray(Texts(std::views::values(model).begin(), std::views::values(model).end())));
    if (count == 40) table = Must(Open(definition));
    ASSERT_EQ(table->last_tiered(), (TieredSnapshot{id, fmt::format("offsets-{}", offset)}));
  }
  EXPECT_THAT(Must(Must(Context().storage.Locate(Context().scratch_folder)).ListAll()), IsEmpty());
}

TEST_F(Hudi, APartitionThatComesBackWithFewerBucketsHasNoneOfItsOldRows) {
  const auto table =
      Must(Open(Log({}, {.columns = "id INT, p STRING", .primary_key = {"id", "p"}, .partition_key = {"p"}})));
  Must(Tier(*table, {{kInsert, {Int(1), Text("a")}}}, {"a", BucketId(1), 2}));
  Must(Tier(*table, {{kInsert, {Int(2), Text("b")}}}, {"b", BucketId(1), 2}));
  Must(Tier(*table, {{kInsert, {Int(3), Text("a")}}}, {"a", BucketId(0), 1, true}));
  EXPECT_THAT(Visible(), ElementsAre(R"(3, "a")", R"(2, "b")"));
}

TEST_F(Hudi, RowsHaveARecordKeyAndKeepTheInstantThatWroteThem) {
  const auto table = Must(Open(Log()));
  const SnapshotId first = Must(Tier(*table, {{kAppend, {Int(1), Int(1)}}}, {.bucket = BucketId(3)}));
  const SnapshotId second = Must(Tier(*table, {{kAppend, {Int(1), Int(1)}}}, {.bucket = BucketId(3)}));
  EXPECT_EQ(first, SnapshotId(20240309120000000));
  EXPECT_THAT(Visible("db/t", "_hoodie_record_key STRING, _hoodie_commit_time STRING"),
              ElementsAre(fmt::format(R"("__bucket:3,__offset:0", "{}")", first),
                          fmt::format(R"("__bucket:3,__offset:1", "{}")", second)));
}

TEST_F(Hudi, InstantsRiseAcrossMidnightWithAClockThatStandsStill) {
  warehouse.clock().Advance(std::chrono::hours(12) - Milliseconds(2));
  const auto table = Must(Open(Log()));
  EXPECT_EQ(Must(Tier(*table, {})), SnapshotId(20240309235959998));
  EXPECT_EQ(Must(Tier(*table, {})), SnapshotId(20240310000000000));
}

TEST_F(Hudi, FilesStayFewWithNoMaintenanceAskedFor) {
  for (const Definition& kind : {Log(), Keyed()}) {
    TableInfo info = *kind;
    info.id = TableId(kind->has_primary_key() ? 2 : 1);
    const auto table = Must(Open(std::make_shared<TableInfo>(info)));
    std::vector<size_t> counts;
    for (int commit = 0; commit < 60; ++commit) {
      Must(Tier(*table, {{kInsert, {Int(commit), Int(0)}}}));
      counts.push_back(warehouse.FilesIn("db/t").size());
    }
    EXPECT_EQ(counts[59], counts[30]);
    EXPECT_EQ(DataFileCount(), 12);
    EXPECT_EQ(Visible().size(), 60);
  }
}

TEST_F(Hudi, TheRegisteredInstantAndASavepointKeepTheirFiles) {
  const auto table = Must(Open(Keyed(Brief({{"hudi.hoodie.clean.automatic", "false"}}))));
  std::vector<SnapshotId> ids;
  ids.reserve(8);
  for (int commit = 0; commit < 8; ++commit) ids.push_back(Must(Tier(*table, {{kInsert, {Int(commit), Int(0)}}})));
  EXPECT_EQ(DataFileCount(), 8);
  Must(table->Expire(ids[2]));
  EXPECT_EQ(DataFileCount(), 6);
  Must((warehouse.root() / fmt::format("db/t/.hoodie/timeline/{0}_{0}.savepoint", ids[4])).Put(""));
  Must(table->Expire(Must(Tier(*table, {}))));
  EXPECT_EQ(DataFileCount(), 4);
}

Texts ReadSome(HistoryReader& history, const TableInfo& table, size_t most = SIZE_MAX) {
  Texts rows;
  while (rows.size() < most) {
    const auto next = Must(history.Next());
    if (!next) break;
    for (int64_t row = 0; const std::string& text : BatchText(table.schema().columns, next->changes.rows)) {
      rows.push_back(
          fmt::format("{} at {}", text, static_cast<const arrow::Int64Array&>(*next->changes.offsets).Value(row++)));
    }
  }
  return rows;
}

TEST_F(Hudi, HistoryIsOfItsSnapshotEvenWhileItsFilesAreJoinedAndCleaned) {
  const auto table = Must(Open(Log(Brief({{"hudi.hoodie.parquet.small.file.limit", "0"}}))));
  const auto append = [&](int id) { return Must(Tier(*table, {{kAppend, {Int(id), kNull}}})); };
  Texts expected;
  SnapshotId snapshot;
  for (int id = 0; id < 6; ++id) {
    snapshot = append(id);
    expected.push_back(fmt::format("{0}, null at {0}", id));
  }
  const auto history = Must(catalog->ReadHistory(definition, snapshot));
  Texts rows = ReadSome(*history, *definition, 3);
  for (int id = 6; id < 100; ++id) {
    const SnapshotId tiered = append(id);
    Must(table->Compact());
    EXPECT_GE(table->last_tiered()->id, tiered);
    EXPECT_EQ(table->last_tiered()->offsets_path, fmt::format("offsets-{}", offset));
    EXPECT_LT(DataFileCount(), 20);
  }
  std::ranges::move(ReadSome(*history, *definition), std::back_inserter(rows));
  EXPECT_EQ(rows, expected);
  EXPECT_EQ(Visible().size(), 100);
}

TEST_F(Hudi, HistoryHasTheTypesAndThePartitionsOfTheTable) {
  const auto table = Must(Open(Log(
      {}, {.columns = "p STRING, q INT, a TINYINT, b BINARY(2), c TIME(0), d TIMESTAMP(0), e ARRAY<ROW<x SMALLINT>>",
           .partition_key = {"p", "q"}})));
  RandomRows random(2);
  const auto rows = random.RowsOf(definition->schema().columns, 20);
  const auto commit = Must(table->Begin());
  ListedChanges changes = ListedChanges::Adding(*definition, rows);
  Must(commit->Write({"eu$7", BucketId(2), 3}, changes));
  const auto read = *Must(Must(catalog->ReadHistory(definition, Must(commit->Finish("offsets"))))->Next());
  EXPECT_EQ(read.partition_name, "eu$7");
  EXPECT_EQ(read.bucket, BucketId(2));
  EXPECT_EQ(BatchText(definition->schema().columns, read.changes.rows), RowsText(definition->schema().columns, rows));
  EXPECT_THAT(warehouse.FilesIn("db/t/p=eu/q=7"),
              ElementsAre(".hoodie_partition_metadata", ::testing::StartsWith("00000002-")));
}

TEST_F(Hudi, AFailureAtAnyStepLeavesEachRowOnceAndNoFileBehind) {
  const Definition log = Log(Brief({{"hudi.hoodie.parquet.small.file.limit", "0"}}));
  constexpr int kRowCount = 11;  // Enough for files to be joined and cleaned.
  for (int failing = 0, steps = 1; steps > failing; failing += 1 + (failing / 40)) {
    SCOPED_TRACE(failing);
    TableInfo info = *log;
    info.path.table = fmt::format("t{}", failing);
    const std::string name = "db/" + info.path.table;
    const auto run = [&]() -> Status {
      WEIR_ASSIGN_OR_RETURN(const auto table, Open(std::make_shared<TableInfo>(info)));
      offset = table->last_tiered() ? std::stoi(table->last_tiered()->offsets_path.substr(8)) : 0;
      while (offset < kRowCount) {
        WEIR_RETURN_IF_ERROR(Tier(*table, {{kAppend, {Int(offset), kNull}}}));
        WEIR_RETURN_IF_ERROR(table->Compact());
      }
      return table->RemoveOrphans();
    };
    const auto first_rows = [](size_t count) {
      Texts rows;
      while (rows.size() < count) rows.push_back(fmt::format("{}, null", rows.size()));
      return rows;
    };
    steps = 0;
    warehouse.files().SetHook([&](auto, const auto&) -> Status {
      return steps++ < failing ? Status() : Error(ErrorCode::kStorage, "killed");
    });
    std::ignore = run();
    warehouse.files().SetHook({});
    ASSERT_EQ(Visible(name), first_rows(Visible(name).size()));
    Must(run());
    ASSERT_EQ(Visible(name), first_rows(kRowCount));
    ASSERT_THAT(warehouse.FilesIn(name + "/.hoodie/.weir/staged"), IsEmpty());
  }
}

TEST_F(Hudi, APausedWriterLosesAndIsNeverSeenHoweverLongItWasPaused) {
  const auto rival = Must(Open(Log(Brief())));
  for (const int missed : {1, 3, 4, 5, 30}) {
    SCOPED_TRACE(missed);
    const auto paused = Must(Open(definition));
    const auto commit = Must(paused->Begin());
    for (int count = 0; count < missed; ++count) Must(Tier(*rival, {{kAppend, {Int(1), kNull}}}));
    Must(rival->RemoveOrphans());
    ListedChanges changes(*definition, {{kAppend, {Int(2), kNull}}});
    Must(commit->Write({.bucket = BucketId(1)}, changes));
    EXPECT_TRUE(Fails(commit->Finish("late"), ErrorCode::kStorage, "another writer"));
    EXPECT_EQ(Visible(), Texts(offset, "1, null"));
    Must(rival->RemoveOrphans());
    EXPECT_THAT(warehouse.FilesIn("db/t/.hoodie/.weir/staged"), IsEmpty());
  }
}

// The pause is within Finish(), and so after any look that it has taken at the table.
TEST_F(Hudi, AWriterPausedAtAnyStepOfItsCommitEitherMadeItOrIsNeverSeen) {
  for (const int missed : {1, 8}) {
    for (int pausing = 0, steps = 1; steps > pausing; ++pausing) {
      SCOPED_TRACE(fmt::format("{} commits at step {}", missed, pausing));
      const Definition log =
          Log(Brief(), {.columns = "id INT", .path = {"db", fmt::format("t{}_{}", missed, pausing)}});
      const auto paused = Must(Open(log));
      Must(Tier(*paused, {}));
      const auto commit = Must(paused->Begin());
      ListedChanges changes(*log, {{kAppend, {Int(2)}}});
      Must(commit->Write({.bucket = BucketId(1)}, changes));
      // Another process, with a store of its own.
      Storage storage(warehouse.files(), {});
      const CatalogContext ours = Context();
      const auto other = Must(kFormat.make_catalog({ours.settings, storage, ours.clock, ours.cluster}));
      Texts expected = {"2"};
      steps = 0;
      bool is_paused = false;
      warehouse.files().SetHook([&](auto, const auto&) -> Status {
        if (is_paused || steps++ != pausing) return {};
        is_paused = true;
        const auto rival = Must(other->Open(log));
        if (rival->last_tiered()->offsets_path != "late") expected.clear();
        for (int count = 0; count < missed; ++count) Must(Tier(*rival, {{kAppend, {Int(1)}}}));
        expected.resize(expected.size() + missed, "1");
        is_paused = false;
        return {};
      });
      const bool has_succeeded = commit->Finish("late").ok();
      warehouse.files().SetHook({});
      ASSERT_TRUE(!has_succeeded || expected[0] == "2");
      Must(Tier(*Must(Open(log)), {}));
      ASSERT_THAT(Visible("db/" + log->path.table), UnorderedElementsAreArray(expected));
    }
  }
}

TEST_F(Hudi, ADroppedTableIsSetAsideAndItsWriterCannotTouchTheNewOne) {
  const auto dropped = Must(Open(Log()));
  Must(Tier(*dropped, {{kAppend, {Int(1), kNull}}}));
  const Definition old = definition;
  const auto created = Must(Open(Log({}, {.columns = "id INT, n BIGINT", .id = TableId(2)})));
  EXPECT_FALSE(created->last_tiered());
  EXPECT_FALSE(Tier(*dropped, {{kAppend, {Int(2), kNull}}}, {.bucket = BucketId(1)}).ok());
  Must(Tier(*created, {{kAppend, {Int(3), kNull}}}));
  EXPECT_THAT(Visible(), ElementsAre("3, null"));
  EXPECT_THAT(Visible("db/t_dropped_1"), ElementsAre("1, null"));
  EXPECT_TRUE(Fails(Open(old), ErrorCode::kLakeTableAlreadyExist));
}

TEST_F(Hudi, ADroppedTablesFirstCommitCannotLandInTheNewOne) {
  const auto dropped = Must(Open(Log()));
  Must(Open(Log({}, {.columns = "id INT, n BIGINT", .id = TableId(2)})));
  EXPECT_TRUE(Fails(Tier(*dropped, {{kAppend, {Int(2), kNull}}}), ErrorCode::kStorage, "another writer"));
  EXPECT_THAT(Visible(), IsEmpty());
}

TEST_F(Hudi, AnotherProgramsTableIsAdoptedOnlyIfItIsEmptyAndAlike) {
  const Location config = warehouse.root() / "db/t" / kConfigFile;
  Properties foreign = Must(Layout::Of(Log())).Config({});
  foreign.erase(std::string(kOwnerProperty));
  Must(config.Put(PropertiesText(foreign)));
  EXPECT_TRUE(Fails(catalog->CheckAvailable(*Keyed()), ErrorCode::kLakeTableAlreadyExist, "other columns"));
  const Location entry = warehouse.root() / "db/t/.hoodie/timeline/20250101000000000_20250101000000001.commit";
  Must(entry.Put(""));
  EXPECT_TRUE(Fails(Open(Log()), ErrorCode::kLakeTableAlreadyExist, "holds rows"));
  Must(entry.Remove());
  const auto table = Must(Open(Log()));
  Must(Tier(*table, {}));

  Must(entry.Put(""));
  EXPECT_TRUE(Fails(Tier(*table, {}), ErrorCode::kStorage, "another writer"));
  EXPECT_TRUE(Fails(Open(Log()), ErrorCode::kCorruptRecord, "Weir did not make"));
}

TEST_F(Hudi, AnAddedColumnIsNullInOldRowsAndAnOlderDefinitionIsRefused) {
  const Definition old = Keyed();
  const auto table = Must(Open(old));
  const SnapshotId tiered = Must(Tier(*table, {{kInsert, {Int(1), Int(1)}}}));
  Must(table->Evolve(definition = WithColumns(*old, "added STRING")));
  EXPECT_EQ(table->last_tiered()->id, tiered);
  Must(Tier(*table, {{kInsert, {Int(2), Int(2), Text("x")}}}));
  EXPECT_THAT(Visible(), UnorderedElementsAre("1, 1, null", R"(2, 2, "x")"));
  EXPECT_TRUE(Fails(Open(old), ErrorCode::kStorage, "columns"));
}

TEST(HudiRules, RefuseByNameWhatHudiCannotHold) {
  for (const char* columns : {"bad TIMESTAMP(9)", "bad ARRAY<TIMESTAMP_LTZ(7)>", "bad MAP<INT, INT>",
                              "BAD INT, bad INT", "r ROW<_hoodie_bad INT>"}) {
    EXPECT_TRUE(Fails(kFormat.check_table(*Log({}, {.columns = columns})), ErrorCode::kInvalidTable, "bad'"))
        << columns;
  }
  EXPECT_TRUE(Fails(kFormat.check_table(*Log({}, {.columns = "id INT, bad DOUBLE", .partition_key = {"bad"}})),
                    ErrorCode::kInvalidTable, "'bad'"));
  const Properties refused = {{"hudi.table.type", "MERGE_ON_READ"},
                              {"hudi.hoodie.clean.commits.retained", "0"},
                              {"hudi.hoodie.parquet.compression.codec", "lzo"},
                              {"hudi.hoodie.datasource.write.recordkey.field", "n"}};
  for (const auto& [name, value] : refused) {
    EXPECT_TRUE(Fails(kFormat.check_table(*Keyed({{name, value}})), ErrorCode::kInvalidConfig, name));
  }
  EXPECT_TRUE(IsOk(kFormat.check_table(*Log({{"hudi.hoodie.datasource.write.recordkey.field", "n"}}))));
}

TEST(HudiConfig, HasTheChecksumThatJavaWritesAndItsEscapes) {
  const Layout layout = Must(Layout::Of(Log({}, {.columns = "id INT", .path = {"default", "v8_empty"}})));
  EXPECT_EQ(layout.Config({}).at("hoodie.table.checksum"), "640695144");
  EXPECT_EQ(PropertiesText({{"a b=", " é\n\\ 🌊:"}}), "a\\ b\\==\\ \\u00e9\\u000a\\\\ \\ud83c\\udf0a:\n");
  EXPECT_EQ(ParseProperties("#saved\na\\=={\"k\"\\:1}=\n"), (Properties{{"a=", "{\"k\":1}="}}));
}

}  // namespace
}  // namespace weir::lake::hudi
