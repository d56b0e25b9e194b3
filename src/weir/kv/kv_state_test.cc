#include "weir/kv/kv_state.h"

#include <map>
#include <random>

#include <rocksdb/db.h>

#include "weir/base/testing/manual_loop.h"
#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/kv/rocks_file_system.h"

namespace weir {
namespace {

using Model = std::map<std::string, std::string>;

Task<Status> AlreadySynced(Offset /*offset*/) { co_return Status(); }

class KvStateTest : public ::testing::Test {
 public:
  KvStateTest() { state = Open("/kv"); }
  ~KvStateTest() override { Close(*state); }

  std::unique_ptr<KvState> Open(const std::string& folder, Offset log_end = Offset(INT64_MAX)) {
    const KvResources resources{*engine, budget, flushes, 16 * kKiB};
    return Must(
        loop.Await(KvState::Open({files, loop.clock(), loop, loop}, resources, folder, log_end, AlreadySynced)));
  }

  void Settle() {
    while (loop.RunOne() || flushes.RunOne()) loop.Advance(Milliseconds(1));
  }

  // A flush may sleep until RocksDB's own threads have compacted, so an idle loop does not mean that it has ended.
  template <typename T>
  T Finish(Task<T> task) {
    std::optional<T> outcome;
    ManualLoop::Start(std::move(task), outcome);
    while (!outcome.has_value()) Settle(), loop.Advance(Milliseconds(20));
    return std::move(*outcome);
  }

  void Close(KvState& closing) {
    const auto close = [](KvState& it) -> Task<bool> {
      co_await it.Close(/*keep=*/false);
      co_return true;
    };
    Finish(close(closing));
  }

  // An empty value deletes.
  void Stage(KvState& into, const Model& writes) {
    std::vector<std::string_view> keys;
    for (const auto& [key, value] : writes) keys.push_back(key);
    WorkingSet values(keys, Must(loop.Await(into.GetForWrite(keys))));
    for (size_t slot = 0; slot < keys.size(); ++slot) values.Set(slot, writes.at(std::string(keys[slot])));
    into.Stage(std::move(values).Finish(), end = end + 1, /*log_bytes=*/1);
  }

  void WriteAndFlush(const Model& writes) {
    Stage(*state, writes);
    state->Commit(end);
    Must(Finish(state->Flush()));
  }

  std::string Get(std::string_view key) {
    return std::string(Must(loop.Await(state->Get({&key, 1}, allowance))).values[0]);
  }
  std::string GetForWrite(std::string_view key) {
    return std::string(Must(loop.Await(state->GetForWrite({&key, 1}))).values[0]);
  }

  std::vector<std::string> Scan(std::string_view prefix, size_t limit) {
    const auto lists = Must(loop.Await(state->Scan({&prefix, 1}, limit, allowance)));
    return {lists[0].values.begin(), lists[0].values.end()};
  }

  MemoryFileSystem files;
  ManualLoop loop;
  ManualLoop flushes;  // Runs only when the test says so, which keeps a buffer frozen.
  std::unique_ptr<RocksEngine> engine = RocksEngine::Make(files, {.cache_bytes = kMiB});
  WriteBudget budget{loop, 40 * kKiB, 48 * kKiB};
  std::unique_ptr<KvState> state;
  Offset end;
  ReadAllowance allowance;
};

std::vector<std::string> ScanOf(const Model& model, const std::string& prefix, size_t limit) {
  std::vector<std::string> values;
  for (const auto& [key, value] : model) {
    if (key.starts_with(prefix) && !value.empty() && values.size() < limit) values.push_back(value);
  }
  return values;
}

TEST_F(KvStateTest, EveryLayerTogetherAgreesWithAMap) {
  std::mt19937 random(1);
  const auto some_key = [&] { return std::to_string(random() % 400).substr(random() % 50 == 0 ? 1 : 0); };
  std::deque<Model> versions(1);  // The committed rows, then the rows after each staged batch.
  for (int step = 0; step < 1500; ++step) {
    SCOPED_TRACE(step);
    Model writes;
    for (size_t n = random() % 8; n > 0; --n) {
      writes[some_key()] = random() % 3 == 0 ? "" : std::to_string(step) + std::string(random() % 200, 'v');
    }
    Stage(*state, writes);
    writes.merge(Model(versions.back()));
    versions.push_back(writes);
    if (random() % 2 == 0) {
      versions.erase(versions.begin(), versions.begin() + random() % versions.size());
      state->Commit(end - std::ssize(versions) + 1);
    }
    if (random() % 20 == 0) Settle();

    const std::string key = some_key();
    ASSERT_EQ(Get(key), versions.front()[key]);
    ASSERT_EQ(GetForWrite(key), versions.back()[key]);
    const std::string prefix = key.substr(0, random() % 3);
    const size_t limit = random() % 2 == 0 ? SIZE_MAX : random() % 12;
    ASSERT_EQ(Scan(prefix, limit), ScanOf(versions.front(), prefix, limit));
    ASSERT_EQ(state->committed().row_count, ScanOf(versions.front(), "", SIZE_MAX).size());
  }
  EXPECT_TRUE(Must(files.Exists("/kv/CURRENT")));
}

TEST_F(KvStateTest, ReadsThatShareAnAllowanceFailOnceItIsSpent) {
  WriteAndFlush({{"a", std::string(100, 'v')}});
  allowance.Take(ReadAllowance::kBytes - 150);
  const std::string_view key = "a";
  EXPECT_TRUE(IsOk(loop.Await(state->Get({&key, 1}, allowance))));
  EXPECT_TRUE(Fails(loop.Await(state->Get({&key, 1}, allowance)), ErrorCode::kRecordTooLarge));
  EXPECT_TRUE(Fails(loop.Await(state->Scan({&key, 1}, 1, allowance)), ErrorCode::kRecordTooLarge));
  EXPECT_FALSE(state->NeedsReopening());
}

TEST_F(KvStateTest, NoKeyIsMissedWhicheverOfItsBlocksAndFilesAreCached) {
  std::mt19937 random(2);
  std::vector<std::string> keys;
  for (int file = 0; file < 3; ++file) {
    Model writes;
    for (int i = 0; i < 8000; ++i) writes[keys.emplace_back(std::to_string(random()))] = std::string(200, 'v');
    WriteAndFlush(writes);
  }
  for (int round = 0; round < 600; ++round) {
    std::vector<std::string_view> wanted;
    std::ranges::sample(keys, std::back_inserter(wanted), 1 + random() % 24, random);
    const KvValues found = Must(loop.Await(state->GetForWrite(wanted)));
    ASSERT_EQ(std::ranges::count(found.values, ""), 0) << round;
  }
}

TEST_F(KvStateTest, AReadOfRocksDbLeavesTheLoopOnlyIfItNeedsTheDisk) {
  Model rows;
  for (int key = 0; key < 100; ++key) rows[std::to_string(key)] = std::string(5000 + key, 'v');
  WriteAndFlush(rows);
  Close(*state);
  state = Open("/kv");
  int on_loop = 0;
  for (const auto& [key, value] : rows) {
    const std::string_view wanted = key;
    std::optional<Result<KvValues>> found;
    ManualLoop::Start(state->Get({&wanted, 1}, allowance), found);
    on_loop += found.has_value() ? 1 : 0;
    loop.RunUntilIdle();
    EXPECT_EQ(Must(std::move(found.value())).values[0], value);
  }
  // These files count a third of all ranges as not cached.
  EXPECT_THAT(on_loop, ::testing::AllOf(::testing::Gt(20), ::testing::Lt(90)));
}

TEST_F(KvStateTest, RocksDbIsAskedOnlyOnceARowHasBeenEvicted) {
  const std::vector<std::string_view> keys(100, "absent");
  const auto stays_on_loop = [&] {
    std::optional<Result<KvValues>> found;
    ManualLoop::Start(state->GetForWrite(keys), found);
    const bool at_once = found.has_value();
    loop.RunUntilIdle();
    return at_once;
  };
  WriteAndFlush({{"first", "1"}});
  EXPECT_TRUE(stays_on_loop());
  for (int i = 0; i < 20; ++i) WriteAndFlush({{"hot", std::string(10 * kKiB, 'v')}});
  EXPECT_TRUE(stays_on_loop());
  for (int i = 0; i < 20; ++i) WriteAndFlush({{std::to_string(i), std::string(10 * kKiB, 'v')}});
  EXPECT_LE(budget.kept_bytes(), 48 * kKiB);
  EXPECT_FALSE(stays_on_loop());
  EXPECT_EQ(Get("first"), "1");
}

TEST_F(KvStateTest, FlushedRowsAreReusedUnlessTheyAreAheadOfTheLog) {
  WriteAndFlush({{"a", "1"}, {"b", "2"}});
  Close(*state);
  state = Open("/kv", end);
  EXPECT_EQ(state->committed().applied, end);
  EXPECT_EQ(state->committed().row_count, 2);
  EXPECT_EQ(Get("b"), "2");
  Close(*state);
  state = Open("/kv", end - 1);
  EXPECT_EQ(state->committed().applied, Offset(0));
  EXPECT_EQ(Get("b"), "");
}

TEST_F(KvStateTest, WritersWaitOnceAllBuffersTogetherPassTheBudget) {
  std::vector<std::unique_ptr<KvState>> others;
  for (int i = 0; i < 4; ++i) {
    others.push_back(Open(fmt::format("/other{}", i)));
    Stage(*others.back(), {{"key", std::string(12 * kKiB, 'v')}});
    others.back()->Commit(end);
  }
  std::optional<Status> admitted;
  ManualLoop::Start(state->MakeRoom(), admitted);
  loop.RunUntilIdle();
  EXPECT_FALSE(admitted.has_value());
  Settle();
  EXPECT_TRUE(admitted.has_value());
  for (const auto& other : others) Close(*other);
}

TEST_F(KvStateTest, TableFilesKeepToTheFormatThatTheJavaClientsRead) {
  WriteAndFlush({{"a", "1"}});
  Close(*state);
  const auto env = MakeRocksEnv(files);
  rocksdb::Options options;
  options.env = env.get();
  std::unique_ptr<rocksdb::DB> db;
  ASSERT_TRUE(rocksdb::DB::OpenForReadOnly(options, "/kv", &db).ok());
  rocksdb::TablePropertiesCollection tables;
  ASSERT_TRUE(db->GetPropertiesOfAllTables(&tables).ok());
  ASSERT_EQ(tables.size(), 1);
  EXPECT_EQ(tables.begin()->second->format_version, 5);
  EXPECT_EQ(tables.begin()->second->num_entries, 1);
}

}  // namespace
}  // namespace weir
