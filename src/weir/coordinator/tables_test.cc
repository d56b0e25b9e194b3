#include "weir/coordinator/tables.h"

#include "weir/coordinator/testing/test_node.h"

namespace weir {
namespace {

constexpr ErrorCode kBadAlter = ErrorCode::kInvalidAlterTable;

const TableSpec log_table = {.columns = "id INT, name STRING"};
const TableSpec keyed_table = {.columns = "id INT, name STRING", .primary_key = {"id"}};

TableSpec With(TableSpec spec, Properties properties, std::optional<int32_t> bucket_count = {}) {
  spec.properties = std::move(properties);
  spec.bucket_count = bucket_count;
  return spec;
}

Status TryAlter(TestNode& node, const TableChanges& changes) {
  return node.coordinator->Change(AlterTable, TableSpec().path, changes);
}

Status Set(TestNode& node, const std::string& key, const std::optional<std::string>& value) {
  return TryAlter(node, {.properties = {{key, value}}});
}

Status Add(TestNode& node, std::string_view column, const std::optional<AggregateSpec>& aggregate = {}) {
  return TryAlter(node, {.added_columns = {{MakeSchema(column).columns[0], aggregate}}});
}

TEST(Databases, AlteringChangesPropertiesCommentAndTimeOnlyIfSomethingDiffers) {
  TestNode node;
  const auto alter = [&](const DatabaseChanges& changes) {
    node.clock.Advance(Milliseconds(1));
    Must(node.coordinator->Change(AlterDatabase, "db", changes));
    node.Restart();
    return Must(node.coordinator->catalog()->GetDatabase("db"))->info;
  };
  EXPECT_EQ(alter({{{"a", "1"}, {"b", "2"}}, "note"}).descriptor,
            (DatabaseDescriptor{"note", {{"a", "1"}, {"b", "2"}}}));
  EXPECT_EQ(alter({{{"a"}}, ""}).descriptor, (DatabaseDescriptor{{}, {{"b", "2"}}}));
  const DatabaseInfo unchanged = alter({{{"b", "2"}}});
  EXPECT_EQ(unchanged.modified, unchanged.created + Milliseconds(2));
}

TEST(Databases, BadChangesAreRefusedWithTheirCodes) {
  TestNode node;
  Coordinator& coordinator = *node.coordinator;
  Must(node.Create(log_table));
  EXPECT_TRUE(Fails(coordinator.Change(CreateDatabase, "db", DatabaseDescriptor()), ErrorCode::kDatabaseAlreadyExist));
  EXPECT_TRUE(Fails(coordinator.Change(CreateDatabase, "a/b", DatabaseDescriptor()), ErrorCode::kInvalidDatabase));
  EXPECT_TRUE(Fails(coordinator.Change(AlterDatabase, "db", DatabaseChanges{.comment = std::string(1 << 20, 'x')}),
                    ErrorCode::kInvalidDatabase, "limit"));
  EXPECT_TRUE(Fails(coordinator.Change(DropDatabase, "db", false), ErrorCode::kDatabaseNotEmpty));
  EXPECT_TRUE(Fails(coordinator.Change(DropDatabase, "absent", true), ErrorCode::kDatabaseNotExist));
  EXPECT_TRUE(Fails(coordinator.Change(DropDatabase, "fluss", true), ErrorCode::kInvalidArgument, "default"));
}

TEST(Databases, ACascadeOverManyTablesCanLosePowerBetweenItsStepsAndBeFinished) {
  TestNode node;
  for (int i = 0; i < 150; ++i) Must(node.Create({.columns = "a INT", .path = {"db", fmt::format("t{}", i)}}));
  std::vector<std::unique_ptr<MemoryFileSystem>> disks;
  node.files->SetHook([&](auto, const auto&) {
    disks.push_back(node.files->AfterPowerLoss(disks.size()));
    return Status();
  });
  Must(node.coordinator->Change(DropDatabase, "db", true));

  int partly_dropped = 0;
  for (auto& disk : disks) {
    node.RestartOn(std::move(disk));
    const size_t left = node.coordinator->catalog()->tables().size();
    partly_dropped += left > 0 && left < 150 ? 1 : 0;
    if (left > 0) Must(node.coordinator->Change(DropDatabase, "db", true));
    EXPECT_FALSE(node.coordinator->catalog()->databases().contains("db"));
    EXPECT_TRUE(Must(node.store->List("catalog/tables/")).records.empty());
  }
  EXPECT_GT(partly_dropped, 0);
}

TEST(CreateTable, ATableGetsTheServersDefaultsAndALeaderForEachBucket) {
  TestNode node({.self = {NodeId(4)}, .default_bucket_count = 3, .lake_format = LakeFormat::kPaimon});
  Must(node.Create(keyed_table));
  node.Restart();
  const TableEntry table = node.Table();
  EXPECT_EQ(table.info->options.lake_format, LakeFormat::kPaimon);
  EXPECT_EQ(table.info->created, ManualClock::kStart);
  EXPECT_EQ(table.FindPartition({})->buckets, std::vector(3, BucketPlacement{{NodeId(4)}, {NodeId(4)}, NodeId(4)}));
}

TEST(CreateTable, WhatTheServerDoesNotAllowIsRefusedAndLeavesNothing) {
  TestNode node({.max_bucket_count = 8, .allow_kv_tables = false});
  EXPECT_TRUE(Fails(node.Create(keyed_table), ErrorCode::kInvalidTable, "allow.create.kv.tables"));
  EXPECT_TRUE(Fails(node.Create(With(log_table, {}, 9)), ErrorCode::kBucketMaxNum));
  EXPECT_TRUE(Fails(node.Create(With(log_table, {}, 0)), ErrorCode::kInvalidArgument, "at least 1"));
  EXPECT_TRUE(
      Fails(node.Create(With(log_table, {{"table.replication.factor", "2"}})), ErrorCode::kInvalidReplicationFactor));
  EXPECT_TRUE(Fails(node.Create({.columns = "a INT", .path = {"absent", "t"}}), ErrorCode::kDatabaseNotExist));
  EXPECT_TRUE(node.coordinator->catalog()->tables().empty());
}

TEST(CreateTable, ValidationComesBeforeFindingThatTheTableExists) {
  TestNode node;
  Must(node.Create(log_table));
  EXPECT_TRUE(Fails(node.Create(log_table), ErrorCode::kTableAlreadyExist));
  EXPECT_TRUE(Fails(node.Create(With(log_table, {{"table.log.ttl", "soon"}})), ErrorCode::kInvalidConfig));
}

TEST(AlterTable, OptionsAndCustomPropertiesCanBeSetAndReset) {
  TestNode node;
  Must(node.Create(log_table));
  node.clock.Advance(Milliseconds(5));
  Must(TryAlter(
      node, {.properties = {{"table.log.ttl", "1h"}, {"table.datalake.auto-compaction", "true"}, {"team", "north"}}}));
  EXPECT_EQ(node.Table().info->options.log_ttl, std::chrono::hours(1));
  EXPECT_EQ(node.Table().info->descriptor.custom_properties, (Properties{{"team", "north"}}));
  EXPECT_EQ(node.Table().info->modified, node.clock.Now());
  Must(Set(node, "table.log.ttl", {}));
  EXPECT_EQ(node.Table().info->options.log_ttl, std::chrono::days(7));
  EXPECT_EQ(node.Table().FindPartition({})->buckets.size(), 1);
}

TEST(AlterTable, OnlyATableWithNoKeyCanBeGivenALakeFormatLater) {
  TestNode plain;
  Must(plain.Create(log_table));
  Must(Set(plain, "table.datalake.enabled", "true"));
  EXPECT_EQ(plain.Table().info->options.lake_format, LakeFormat::kPaimon);
  EXPECT_TRUE(Fails(Set(plain, "table.datalake.format", "iceberg"), kBadAlter, "fixed"));
  EXPECT_TRUE(Fails(Set(plain, "table.datalake.table-name", "other"), kBadAlter, "only while"));

  TestNode keyed;
  Must(keyed.Create(keyed_table));
  EXPECT_TRUE(Fails(Set(keyed, "table.datalake.enabled", "true"), kBadAlter, "create a new table"));
  EXPECT_TRUE(Fails(Set(keyed, "table.datalake.format", "paimon"), kBadAlter, "create a new table"));

  TestNode ready({.lake_format = LakeFormat::kIceberg});
  Must(ready.Create(keyed_table));
  Must(Set(ready, "table.datalake.enabled", "true"));
  EXPECT_EQ(ready.Table().info->options.lake_format, LakeFormat::kIceberg);
}

TEST(AlterTable, ABadChangeIsRefusedAndChangesNothing) {
  TestNode node;
  Must(node.Create(log_table));
  const auto before = node.coordinator->catalog();
  EXPECT_TRUE(Fails(Set(node, "table.log.format", "indexed"), kBadAlter, "fixed"));
  EXPECT_TRUE(Fails(Set(node, "table.replication.factor", "2"), ErrorCode::kInvalidReplicationFactor));
  EXPECT_TRUE(Fails(Set(node, "table.log.tll", "1d"), kBadAlter, "'table.log.ttl'"));
  EXPECT_TRUE(Fails(Set(node, "table.kv.standby-replica.enabled", "true"), kBadAlter, "primary key"));
  EXPECT_TRUE(Fails(Set(node, "table.log.ttl", "soon"), ErrorCode::kInvalidConfig));
  EXPECT_TRUE(Fails(Add(node, "name INT"), kBadAlter, "already exists"));
  EXPECT_TRUE(Fails(Add(node, "n INT NOT NULL"), ErrorCode::kInvalidArgument, "nullable"));
  EXPECT_TRUE(Fails(Add(node, "__bucket INT"), ErrorCode::kInvalidTable, "reserved"));
  EXPECT_TRUE(Fails(Add(node, "n INT", AggregateSpec{"sum"}), ErrorCode::kInvalidConfig));
  EXPECT_TRUE(Fails(TryAlter(node, {.properties = {{"a", "b"}}, .added_columns = {{{"n"}}}}), kBadAlter, "not both"));
  EXPECT_TRUE(Fails(TryAlter(node, {.bucket_count = 2}), kBadAlter, "new partitions"));
  EXPECT_EQ(node.coordinator->catalog(), before);
}

TEST(AlterTable, ARowTtlCanChangeButNotComeOrGo) {
  TestNode node;
  Must(node.Create(With(keyed_table, {{"table.kv.ttl", "1d"}})));
  Must(Set(node, "table.kv.ttl", "2d"));
  EXPECT_EQ(node.Table().info->options.kv_ttl, std::chrono::days(2));
  EXPECT_TRUE(Fails(Set(node, "table.kv.ttl", {}), kBadAlter, "added or removed"));
  Must(node.coordinator->Change(DropTable, TableSpec().path));
  Must(node.Create(keyed_table));
  EXPECT_TRUE(Fails(Set(node, "table.kv.ttl", "1d"), kBadAlter, "added or removed"));
}

TEST(AlterTable, EachAddedColumnMakesASchemaAndTheEarlierOnesStayAsTheyWere) {
  TestNode node;
  Must(node.Create(With(keyed_table, {{"table.merge-engine", "aggregation"}})));
  const Schema first = node.Table().info->schema();
  Must(Add(node, "r ROW<x INT>"));
  const Schema second = node.Table().info->schema();
  Must(Add(node, "total BIGINT", AggregateSpec{"sum"}));
  node.Restart();

  const auto table = node.Table().info;
  EXPECT_EQ(table->schema_id, SchemaId(3));
  EXPECT_EQ(*table->FindSchema(SchemaId(1)), first);
  EXPECT_EQ(*table->FindSchema(SchemaId(2)), second);
  EXPECT_EQ(table->FindSchema(SchemaId(4)), nullptr);
  EXPECT_EQ(second.columns[2].type.children[0].id, 3);
  EXPECT_EQ(table->schema().columns[3].id, 4);
  EXPECT_EQ(table->schema().aggregates.at("total").function, "sum");
}

}  // namespace
}  // namespace weir
