#include <random>
#include <set>

#include <gmock/gmock.h>

#include "weir/base/testing/matchers.h"
#include "weir/lake/testing/test_warehouse.h"
#include "weir/lake/tierer/job_desk.h"
#include "weir/lake/tierer/rota.h"
#include "weir/lake/tierer/table_tierer.h"
#include "weir/meta/embedded_store.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake {
namespace {

using namespace std::chrono_literals;
using Outcome = TableTierer::Outcome;
using Record = std::pair<int32_t, int64_t>;  // A bucket and an offset.
using ::testing::HasSubstr;

constexpr TableId kTable{1};
constexpr ErrorCode kFenced = ErrorCode::kFencedTieringEpoch;
constexpr int64_t kPieceRecords = 3;

TableBucket Bucket(int32_t number) { return {kTable, std::nullopt, BucketId(number)}; }

// A table's logs and its lake, with records that are only their own places.
struct World {
  struct Log {
    int64_t start = 0;
    int64_t end = 0;
  };

  std::vector<Log> logs{3};
  std::vector<Record> piece;  // The last that was read.

  std::multiset<Record> lake;
  int64_t version = 0;
  std::optional<TieredSnapshot> last_tiered;
  std::function<Status()> before_commit = [] { return Status(); };
  std::function<Status()> after_commit = [] { return Status(); };
  std::function<Status()> expire = [] { return Status(); };

  std::multiset<Record> Below(const LakeOffsets& offsets) const {
    std::multiset<Record> records;
    for (const auto& [id, end] : offsets) {
      for (int64_t offset = 0; offset < end.value; ++offset) records.emplace(id.bucket.value, offset);
    }
    return records;
  }
  LakeOffsets Ends() const {
    LakeOffsets ends;
    for (int32_t i = 0; i < std::ssize(logs); ++i) {
      if (logs[i].end > 0) ends[Bucket(i)] = Offset(logs[i].end);
    }
    return ends;
  }
};

class FakeReader final : public BucketReader {
 public:
  FakeReader(World& world, BucketEnd bucket, Offset from) : world_(world), bucket_(std::move(bucket)), next_(from) {}

  Result<std::optional<Changes>> Next() override {
    world_.piece.clear();
    while (next_ < bucket_.end && std::ssize(world_.piece) < kPieceRecords) {
      world_.piece.emplace_back(bucket_.id.bucket.value, next_.value++);
    }
    return world_.piece.empty() ? std::nullopt : std::optional(Changes());
  }
  Offset position() const override { return next_; }

 private:
  World& world_;
  const BucketEnd bucket_;
  Offset next_;
};

class FakeSource final : public Source {
 public:
  explicit FakeSource(World& world) : world_(world) {}

  Result<std::vector<BucketEnd>> ListEnds() override {
    std::vector<BucketEnd> ends;
    ends.reserve(world_.logs.size());
    for (int32_t i = 0; i < std::ssize(world_.logs); ++i) {
      ends.push_back({Bucket(i), {.bucket = BucketId(i)}, Offset(world_.logs[i].end)});
    }
    return ends;
  }
  Result<Offset> FindByTime(const BucketEnd& bucket, WallTime time) override {
    return time == WallTime() ? Offset(world_.logs[bucket.id.bucket.value].start) : bucket.end;
  }
  Result<std::unique_ptr<BucketReader>> ReadLog(const BucketEnd& bucket, Offset from) override {
    if (from.value < world_.logs[bucket.id.bucket.value].start) return Error(ErrorCode::kLogOffsetOutOfRange, "gone");
    return std::make_unique<FakeReader>(world_, bucket, from);
  }
  Result<std::unique_ptr<BucketReader>> ReadRows(const BucketEnd& bucket) override {
    return std::make_unique<FakeReader>(world_, bucket, Offset());
  }

 private:
  World& world_;
};

class FakeTable final : public Table {
 public:
  explicit FakeTable(World& world) : world_(world), version_(world.version), last_(world.last_tiered) {}

  std::optional<TieredSnapshot> last_tiered() const override { return last_; }
  Status Evolve(std::shared_ptr<const TableInfo> /*table*/) override { return {}; }
  Result<std::unique_ptr<Commit>> Begin() override { return std::make_unique<FakeCommit>(*this); }
  Status Compact() override {
    return last_ && version_ % 3 == 0 ? FakeCommit(*this).Finish(last_->offsets_path).status() : Status();
  }
  Status Expire(SnapshotId /*registered*/) override { return world_.expire(); }
  Status RemoveOrphans() override { return {}; }

 private:
  class FakeCommit final : public Commit {
   public:
    explicit FakeCommit(FakeTable& table) : table_(table), rows_(table.world_.lake) {}

    Status Write(const BucketPlace& place, ChangeReader& changes) override {
      if (place.replaces) std::erase_if(rows_, [&](const Record& row) { return row.first == place.bucket.value; });
      while (true) {
        WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> piece, changes.Next());
        if (!piece) return {};
        rows_.insert(table_.world_.piece.begin(), table_.world_.piece.end());
      }
    }
    Result<SnapshotId> Finish(const std::string& offsets_path) override {
      World& world = table_.world_;
      WEIR_RETURN_IF_ERROR(world.before_commit());
      if (world.version != table_.version_) return Error(ErrorCode::kStorage, "another commit came first");
      world.lake = rows_;
      const TieredSnapshot snapshot{SnapshotId(table_.version_ = ++world.version), offsets_path};
      world.last_tiered = table_.last_ = snapshot;
      WEIR_RETURN_IF_ERROR(world.after_commit());
      return snapshot.id;
    }

   private:
    FakeTable& table_;
    std::multiset<Record> rows_;
  };

  World& world_;
  int64_t version_;
  std::optional<TieredSnapshot> last_;
};

class FakeCatalog final : public Catalog {
 public:
  explicit FakeCatalog(World& world) : world_(world) {}

  Status CheckAvailable(const TableInfo& /*table*/) override { return {}; }
  Result<std::unique_ptr<Table>> Open(std::shared_ptr<const TableInfo> /*table*/) override {
    return std::make_unique<FakeTable>(world_);
  }
  Result<std::unique_ptr<HistoryReader>> ReadHistory(std::shared_ptr<const TableInfo> /*table*/,
                                                     SnapshotId /*snapshot*/) override {
    return Error(ErrorCode::kInvalidArgument, "the tierer reads no history");
  }

 private:
  World& world_;
};

class TiererTest : public ::testing::Test {
 protected:
  TableTierer Node(int32_t id) {
    const auto open_source = [this](const TableInfo& /*table*/) -> Result<std::unique_ptr<Source>> {
      return std::make_unique<FakeSource>(world);
    };
    return TableTierer(
        {kTable, Holder::OfNode(NodeId(id), 1), *registry, files, catalog, warehouse.clock(), open_source});
  }
  Ledger ledger() const { return *registry->Find(kTable); }
  void ExpectAllTiered() const {
    EXPECT_EQ(ledger().offsets, world.Ends());
    EXPECT_EQ(ledger().snapshot, world.last_tiered);
    EXPECT_EQ(world.lake, world.Below(world.Ends()));
  }
  std::optional<JobLease> Lease(bool node_lives = true) const {
    return Must(desk.Lease(std::array{kTable}, [=](const Holder& /*node*/) { return node_lives; }));
  }
  Result<std::string> Prepare(LakeOffsets offsets) const {
    return desk.Prepare(kTable, std::move(offsets), [](const TableBucket& /*id*/) { return true; });
  }

  World world;
  FakeCatalog catalog{world};
  TestWarehouse warehouse;
  std::unique_ptr<MetaStore> meta = Must(OpenEmbeddedStore(warehouse.files(), warehouse.clock(), "/meta"));
  std::unique_ptr<Registry> registry = Must(Registry::Open(*meta));
  OffsetFiles files{warehouse.root() / "offsets"};
  JobDesk desk{{*registry, files, warehouse.clock(), 2min}};
  TableTierer::Turn turn{MakeTable({.columns = "a INT", .properties = {{"table.datalake.auto-compaction", "true"}}})};
  TableTierer first = Node(1);
  TableTierer second = Node(2);
};

TEST_F(TiererTest, AnEmptyTableGetsOneSnapshotAndAnIdleOneNoMore) {
  for (int round = 0; round < 3; ++round) EXPECT_EQ(Must(first.Round(turn)), Outcome::kCaughtUp);
  EXPECT_EQ(world.version, 1);
  ExpectAllTiered();
}

TEST_F(TiererTest, ACommitThatSucceedsButReportsFailureIsRegisteredAndNotRepeated) {
  world.logs[0].end = 5;
  world.after_commit = [] { return Status(Error(ErrorCode::kStorage, "timed out")); };
  EXPECT_TRUE(Fails(first.Round(turn), ErrorCode::kStorage));
  EXPECT_THAT(ledger().failure, HasSubstr("timed out"));
  EXPECT_EQ(ledger().snapshot, std::nullopt);

  world.after_commit = [] { return Status(); };
  Must(first.Round(turn));
  EXPECT_EQ(world.version, 1);
  EXPECT_EQ(ledger().failure, "");
  ExpectAllTiered();
}

TEST_F(TiererTest, UpkeepThatFailsIsReportedAndTriedLessOftenAndHoldsUpNoRound) {
  turn.expires = true;
  int tries = 0;
  world.expire = [&] { return Status(Error(ErrorCode::kStorage, "refused {}", ++tries)); };
  for (int round = 0; round < 20; ++round) {
    ++world.logs[0].end;
    EXPECT_EQ(Must(first.Round(turn)), Outcome::kCaughtUp);
    ExpectAllTiered();
    EXPECT_EQ(ledger().failure, fmt::format("upkeep: refused {}", tries));
    warehouse.clock().Advance(100ms);
  }
  EXPECT_EQ(tries, 4);  // At 0, 0.2, 0.6 and 1.4 s.

  world.expire = [] { return Status(); };
  warehouse.clock().Advance(1s);
  Must(first.Round(turn));
  EXPECT_EQ(ledger().failure, "");
}

TEST_F(TiererTest, ATiererThatIsPausedUntilItIsReplacedHasItsCommitRefused) {
  world.logs[0].end = 5;
  bool has_paused = false;
  world.before_commit = [&] { return std::exchange(has_paused, true) ? Status() : second.Round(turn).status(); };
  EXPECT_TRUE(Fails(first.Round(turn), ErrorCode::kStorage, "came first"));
  EXPECT_EQ(ledger().holder.node, NodeId(2));
  EXPECT_EQ(ledger().failure, "");
  ExpectAllTiered();
}

TEST_F(TiererTest, ATiererThatLosesTheTableWhileItReadsDoesNotReachTheLake) {
  world.logs[0].end = 5;
  turn.is_over = [&] { return Lease(/*node_lives=*/false).has_value(); };
  EXPECT_TRUE(Fails(first.Round(turn), kFenced));
  EXPECT_EQ(world.version, 0);
}

TEST_F(TiererTest, ShortTurnsGoRoundTheBuckets) {
  for (World::Log& log : world.logs) log.end = 2 * kPieceRecords;
  turn.is_over = [] { return true; };
  for (size_t round = 1; round <= world.logs.size(); ++round) {
    EXPECT_EQ(Must(first.Round(turn)), Outcome::kBehind);
    EXPECT_EQ(ledger().offsets.size(), round);
    EXPECT_EQ(world.lake, world.Below(ledger().offsets));
  }
}

TEST_F(TiererTest, KeyedBucketsWhoseChangelogsHaveGoneAreAllLoadedFromTheirRowsInOneCommit) {
  turn = {.table = MakeTable({.columns = "a INT", .primary_key = {"a"}}), .is_over = [] { return true; }};
  for (World::Log& log : world.logs) log = {.start = 7, .end = 10};
  Must(first.Round(turn));
  ExpectAllTiered();

  world.logs[1] = {.start = 15, .end = 20};  // As when the lake was off for a time.
  world.logs[2] = {.start = 0, .end = 4};    // As when every replica lost its end.
  Must(first.Round(turn));
  ExpectAllTiered();
}

TEST_F(TiererTest, ALogThatHasExpiredInPartIsTieredFromItsStart) {
  world.logs[0] = {.start = 8, .end = 10};
  Must(first.Round(turn));
  EXPECT_EQ(world.lake, (std::multiset<Record>{{0, 8}, {0, 9}}));
}

TEST_F(TiererTest, ALakeThatHasLostItsSnapshotsIsNotQuietlyBegunAgain) {
  world.logs[0].end = 5;
  Must(first.Round(turn));
  world.last_tiered.reset();
  EXPECT_TRUE(Fails(second.Round(turn), ErrorCode::kCorruptRecord, "off and on"));
  EXPECT_EQ(ledger().offsets, world.Ends());
}

TEST_F(TiererTest, WhateverFailsAndHoweverTurnsInterleaveEachRecordIsInTheLakeOnce) {
  std::minstd_rand random(7);
  const auto one_in = [&](unsigned count) { return random() % count == 0; };
  std::array tierers{Node(1), Node(2), Node(3)};
  std::set<TableTierer*> busy;
  bool has_faults = true;
  const auto run_one = [&] {
    world.logs[random() % world.logs.size()].end += static_cast<int64_t>(random() % 5);
    TableTierer& tierer = tierers[random() % tierers.size()];
    if (!busy.insert(&tierer).second) return;
    std::ignore = tierer.Round(turn);
    busy.erase(&tierer);
    warehouse.clock().Advance(100ms);
    ASSERT_TRUE(std::ranges::includes(world.lake, world.Below(ledger().offsets)));
    if (!world.last_tiered) return;
    ASSERT_EQ(world.lake, world.Below(Must(files.Read(kTable, world.last_tiered->offsets_path))));
  };
  world.before_commit = world.after_commit = [&]() -> Status {
    if (has_faults && one_in(4)) run_one();
    return has_faults && one_in(5) ? Error(ErrorCode::kStorage, "a planted fault") : Status();
  };
  turn.is_over = [&] { return has_faults && one_in(4); };
  for (int step = 0; step < 200 && !HasFailure(); ++step) run_one();
  EXPECT_GT(world.version, 50);

  has_faults = false;
  world.logs[0].end += 1;
  Must(Node(4).Round(turn));
  ExpectAllTiered();
  EXPECT_EQ(warehouse.FilesIn("offsets").size(), 1);
}

TEST_F(TiererTest, ATablePassesToAJobOnlyOnceItsNodeLetsGoAndBackOnceTheJobDoes) {
  world.logs[0].end = 5;
  Must(first.Round(turn));
  EXPECT_FALSE(Lease());
  EXPECT_TRUE(Fails(Prepare({}), kFenced));
  Must(first.Release());
  const JobLease lease = Lease().value();
  EXPECT_FALSE(Lease());
  EXPECT_EQ(Must(first.Round(turn)), Outcome::kLeased);

  world.logs[1].end = 2;
  const std::string stale = Must(Prepare({}));
  world.last_tiered = {SnapshotId(++world.version), Must(Prepare({{Bucket(1), Offset(2)}}))};
  world.lake = world.Below(world.Ends());
  for (int repeat = 0; repeat < 2; ++repeat) Must(desk.Register(kTable, *world.last_tiered));
  EXPECT_FALSE(desk.Register(kTable, {SnapshotId(9), stale}).ok());
  EXPECT_TRUE(Fails(desk.Register(kTable, {SnapshotId(9), "/etc/passwd"}), ErrorCode::kInvalidArgument, "issued"));
  ExpectAllTiered();

  Must(desk.Return(lease, 1min));
  EXPECT_FALSE(Lease());
  world.logs[2].end = 4;
  Must(first.Round(turn));
  ExpectAllTiered();
  EXPECT_TRUE(Fails(desk.Renew(lease), kFenced));
}

TEST_F(TiererTest, AJobKeepsATableOnlyWhileItSendsHeartbeats) {
  const JobLease lease = Lease().value();
  warehouse.clock().Advance(90s);
  Must(desk.Renew(lease));
  warehouse.clock().Advance(90s);
  EXPECT_FALSE(Lease());
  warehouse.clock().Advance(90s);
  EXPECT_GT(Lease().value().epoch, lease.epoch);
  EXPECT_TRUE(Fails(desk.Return(lease, {}), kFenced));
}

TEST(Offsets, AreWrittenAsFlussWritesThem) {
  const LakeOffsets plain = {{Bucket(0), Offset(4)}, {Bucket(2), Offset(INT64_MAX)}};
  const LakeOffsets parted = {{{kTable, PartitionId(7), BucketId(1)}, Offset(3)}};
  EXPECT_EQ(EncodeOffsets(kTable, plain), R"({"bucket_offsets":[4,-1,9223372036854775807],"table_id":1,"version":1})");
  EXPECT_EQ(EncodeOffsets(kTable, parted),
            R"({"partition_offsets":[{"bucket_offsets":[-1,3],"partition_id":7}],"table_id":1,"version":1})");
  for (const LakeOffsets& offsets : {plain, parted, LakeOffsets()}) {
    EXPECT_EQ(Must(DecodeOffsets(kTable, EncodeOffsets(kTable, offsets))), offsets);
    EXPECT_EQ(Must(Ledger::Decode(kTable, Ledger{.offsets = offsets}.Encode())).offsets, offsets);
  }
  EXPECT_TRUE(Fails(DecodeOffsets(TableId(2), EncodeOffsets(kTable, plain)), ErrorCode::kCorruptRecord, "another"));
  EXPECT_TRUE(Fails(DecodeOffsets(kTable, R"({"version":2})"), ErrorCode::kUnsupportedVersion));
  EXPECT_TRUE(Fails(DecodeOffsets(kTable, "[]"), ErrorCode::kCorruptRecord));
}

TEST(Rota, TheTableThatHasBeenDueLongestGoesFirstAndNoneHasTwoTurnsAtOnce) {
  const MonotonicTime start;
  Rota rota;
  rota.Call(TableId(1), start + 2s);
  rota.Call(TableId(2), start + 1s);
  EXPECT_EQ(rota.Take(start), std::nullopt);
  EXPECT_EQ(rota.Take(start + 5s), TableId(2));
  rota.Call(TableId(2), start);
  EXPECT_EQ(rota.Take(start + 5s), TableId(1));
  EXPECT_EQ(rota.Take(start + 5s), std::nullopt);
  rota.Finish(TableId(1), std::nullopt);
  rota.Finish(TableId(2), start + 1h);
  EXPECT_FALSE(rota.Has(TableId(1)));
  EXPECT_EQ(rota.NextDue(), start);
}

TEST(Rota, TablesAreSpreadOverTheNodesAndOnlyThoseOfANodeThatLeavesMove) {
  const std::array nodes{NodeId(0), NodeId(1), NodeId(2)};
  std::map<NodeId, int> shares;
  for (TableId table; table.value < 900; ++table.value) {
    const NodeId node = TiererOf(table, nodes);
    ++shares[node];
    EXPECT_TRUE(node == nodes.back() || node == TiererOf(table, std::span(nodes).first(2)));
  }
  for (const NodeId node : nodes) EXPECT_NEAR(shares[node], 300, 50);
}

}  // namespace
}  // namespace weir::lake
