#include "weir/server/handlers/catalog.h"

#include "proto/fluss.pb.h"
#include "weir/coordinator/testing/test_node.h"
#include "weir/schema/json.h"
#include "weir/server/config.h"
#include "weir/server/handlers/catalog_cluster.h"
#include "weir/server/lake_service.h"

namespace weir {
namespace {

const TableSpec partitioned = {
    .columns = "id INT, p STRING", .primary_key = {"id", "p"}, .partition_key = {"p"}, .bucket_count = 2};

template <typename Path>
void SetPath(Path& path, const char* table = "t") {
  path.set_database("db");
  path.set_table(table);
}

class CatalogHandlersTest : public ::testing::Test {
 protected:
  CatalogHandlersTest() {
    AddCatalogHandlers(router, *lake, loop, loop);
    Must(node.Create(partitioned));
    Must(node.coordinator->Change(CreatePartition, partitioned.path, PartitionValues{{"p", "a"}}));
  }

  Status Call(ApiKey key, const google::protobuf::MessageLite& message) {
    const Request request{.body = SharedBytes::Of(Buffer(message.SerializeAsString())), .loop = loop};
    return loop.Await(router.at(key)(request)).status();
  }

  TestNode node{{.self = {NodeId(2), "here", 9123}}};
  ServerConfig config;
  std::unique_ptr<LakeService> lake =
      Must(LakeService::Open({config, *node.files, node.clock, *node.store, *node.coordinator, 1, "/scratch"}));
  ManualLoop loop;
  Router router;
};

TEST_F(CatalogHandlersTest, MetadataNamesThisNodeInBothRolesAndOnlyThePartitionsAskedFor) {
  pb::MetadataRequest request;
  SetPath(*request.add_tables());
  pb::MetadataResponse response = Must(OnGetMetadata(*node.coordinator, request));
  EXPECT_EQ(response.coordinator().SerializeAsString(), response.tablet_servers(0).SerializeAsString());
  EXPECT_EQ(response.tables(0).buckets_size() + response.partitions_size(), 0);

  SetPath(*request.add_partitions());
  request.mutable_partitions(0)->set_partition_name("a");
  request.add_partition_ids(0);
  response = Must(OnGetMetadata(*node.coordinator, request));
  EXPECT_TRUE(response.IsInitialized());
  ASSERT_EQ(response.partitions_size(), 1);
  EXPECT_EQ(response.partitions(0).bucket_count(), 2);
  EXPECT_EQ(response.partitions(0).buckets(1).leader(), 2);
}

TEST_F(CatalogHandlersTest, OneMissingThingFailsAWholeMetadataRequest) {
  pb::MetadataRequest request;
  SetPath(*request.add_tables());
  request.add_partition_ids(99);
  EXPECT_TRUE(Fails(Call(ApiKey::kGetMetadata, request), ErrorCode::kPartitionNotExist, "99"));
  SetPath(*request.add_partitions());
  request.mutable_partitions(0)->set_partition_name("b");
  EXPECT_TRUE(Fails(Call(ApiKey::kGetMetadata, request), ErrorCode::kPartitionNotExist, "'b'"));
  SetPath(*request.add_tables(), "absent");
  EXPECT_TRUE(Fails(Call(ApiKey::kGetMetadata, request), ErrorCode::kTableNotExist));
}

TEST_F(CatalogHandlersTest, ABucketWhoseNodeIsGoneIsSentToThisOneAndTheClusterIsRed) {
  auto other = Must(Coordinator::Open(*node.store, node.clock, {.self = {NodeId(3)}}, {}));
  Must(node.Create({.columns = "a INT", .bucket_count = 2, .path = {"db", "log"}}));
  EXPECT_EQ(Must(OnGetClusterHealth(*node.coordinator, {})).status(), 0);
  other.reset();
  const pb::ClusterHealthResponse health = Must(OnGetClusterHealth(*node.coordinator, {}));
  EXPECT_EQ(std::tuple(health.status(), health.leaders(), health.active_leaders()), std::tuple(2, 4, 3));
  pb::MetadataRequest request;
  SetPath(*request.add_tables(), "log");
  const auto table = Must(OnGetMetadata(*node.coordinator, request)).tables(0);
  for (const auto& bucket : table.buckets()) {
    EXPECT_TRUE(bucket.has_leader());
    EXPECT_EQ(bucket.leader(), node.coordinator->self().value);
  }
}

TEST_F(CatalogHandlersTest, AnIgnoreFlagHidesOnlyItsOwnFailure) {
  pb::CreateTableRequest request;
  SetPath(*request.mutable_path());
  request.set_json(ToJson(MakeDescriptor(partitioned)));
  request.set_ignore_if_exists(false);
  EXPECT_TRUE(Fails(Call(ApiKey::kCreateTable, request), ErrorCode::kTableAlreadyExist));
  request.set_ignore_if_exists(true);
  EXPECT_TRUE(IsOk(Call(ApiKey::kCreateTable, request)));
  request.mutable_path()->set_database("absent");
  EXPECT_TRUE(Fails(Call(ApiKey::kCreateTable, request), ErrorCode::kDatabaseNotExist));
}

TEST_F(CatalogHandlersTest, AColumnIsAddedOnlyAtTheEndAndNeverDropped) {
  pb::AlterTableRequest request;
  SetPath(*request.mutable_path());
  request.set_ignore_if_missing(false);
  auto& column = *request.add_added_columns();
  column.set_name("n");
  column.set_type_json(ToJson(MakeType("BIGINT")));
  column.set_comment("new");
  column.set_position(1);
  EXPECT_TRUE(Fails(Call(ApiKey::kAlterTable, request), ErrorCode::kInvalidArgument, "at the end"));
  column.set_position(0);
  Must(Call(ApiKey::kAlterTable, request));
  EXPECT_EQ(node.Table().info->schema().columns.back(), (Field{"n", MakeType("BIGINT"), 2, "new"}));
  request.add_dropped_columns()->set_name("n");
  EXPECT_TRUE(Fails(Call(ApiKey::kAlterTable, request), ErrorCode::kInvalidArgument, "not dropped"));
}

}  // namespace
}  // namespace weir
