#include "weir/lake/storage/location.h"

#include <thread>

#include <nlohmann/json.hpp>

#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/lake/storage/settings.h"
#include "weir/remote/open_store.h"

namespace weir::lake {
namespace {

using Change = MemoryFileSystem::Change;
using Listing = std::vector<ObjectInfo>;

std::optional<std::string> TextOf(const Location& file) {
  const std::optional<Buffer> bytes = Must(file.Get());
  return bytes ? std::optional(std::string(bytes->view())) : std::nullopt;
}

// In memory, unless tests/remote/test_warehouses.py names a real store: its URI, and its settings as JSON.
class AnyWarehouse : public ::testing::Test {
 protected:
  static void TearDownTestSuite() { EndStores(); }

  static std::string Variable(const char* name, const char* otherwise) {
    const char* const value = std::getenv(name);
    return value ? value : otherwise;
  }

  MemoryFileSystem files;
  Storage storage{files, Must(StoreSettingsOf(
                             nlohmann::json::parse(Variable("WEIR_TEST_STORE_SETTINGS", "{}")).get<Properties>(), {}))};
  const Location root = Must(storage.Locate(Variable("WEIR_TEST_WAREHOUSE", "/lake"))) / RandomToken();
};

TEST_F(AnyWarehouse, WhatIsWrittenIsRead) {
  const Location file = root / "day=a%2Fb c+d:é/file";
  EXPECT_EQ(TextOf(file), std::nullopt);
  Must(file.Put("0123456789"));
  EXPECT_EQ(TextOf(Must(storage.Locate(file.uri()))), "0123456789");
  EXPECT_EQ(Must(file.Read(10, 3, 4)).view(), "3456");
  EXPECT_TRUE(Fails(file.Read(10, 8, 4), ErrorCode::kCorruptRecord));
  Must(file.Replace(""));
  EXPECT_EQ(TextOf(file), "");
  Must(file.Remove());
  Must(file.Remove());
  EXPECT_EQ(TextOf(file), std::nullopt);
}

TEST_F(AnyWarehouse, OfManyWhoPutIfAbsentOneWins) {
  std::array<Result<bool>, 4> outcomes = {false, false, false, false};
  {
    std::vector<std::jthread> writers;
    writers.reserve(outcomes.size());
    for (size_t i = 0; i < outcomes.size(); ++i) {
      writers.emplace_back([&, i] { outcomes[i] = (root / "v1").PutIfAbsent(std::to_string(i)); });
    }
  }
  const std::string winner = TextOf(root / "v1").value_or("nobody");
  for (size_t i = 0; i < outcomes.size(); ++i) EXPECT_EQ(Must(outcomes[i]), std::to_string(i) == winner);
  EXPECT_FALSE(Must((root / "v1").PutIfAbsent(winner)));
  EXPECT_EQ(Must(root.List()), (Listing{{"v1", 1}}));
}

TEST_F(AnyWarehouse, ListingsAreInOrderAndKeepToTheirFolder) {
  for (const char* name : {"t/b/y", "t/a", "t/b/c/x", "t2/z"}) Must((root / name).Put("12"));
  EXPECT_EQ(Must((root / "t").List()), (Listing{{"a", 2}, {"b", 0}}));
  EXPECT_EQ(Must((root / "t").ListAll()), (Listing{{"a", 2}, {"b/c/x", 2}, {"b/y", 2}}));
  EXPECT_EQ(Must((root / "none").List()), Listing());
  EXPECT_EQ(Must((root / "none").ListAll()), Listing());
}

TEST_F(AnyWarehouse, AMoveMergesAndCanBeRepeated) {
  for (const char* name : {"old/a", "old/p=1%2F +/b", "old/p=1%2F +/c"}) Must((root / name).Put("new"));
  for (const char* name : {"aside/p=1%2F +/b", "aside/d"}) Must((root / name).Put("."));
  for (int i = 0; i < 2; ++i) {
    Must((root / "old").MoveTo(root / "aside"));
    Must((root / "aside/a").MoveTo(root / "far/e"));
  }
  EXPECT_EQ(Must(root.ListAll()),
            (Listing{{"aside/d", 1}, {"aside/p=1%2F +/b", 3}, {"aside/p=1%2F +/c", 3}, {"far/e", 3}}));
  EXPECT_EQ(Must(root.List()), (Listing{{"aside", 0}, {"far", 0}}));
  EXPECT_TRUE(Fails((root / "aside").MoveTo(root / "aside/in"), ErrorCode::kInvalidConfig, "within it"));
}

TEST_F(AnyWarehouse, OneThatIsGoneIsNotEmpty) {
  Storage watchful(files, storage.settings(), "/gone");
  const Location gone = Must(watchful.Locate(Variable("WEIR_TEST_LOST_WAREHOUSE", "/gone"))) / "db";
  Must(Must(watchful.Locate("/gone/db/file")).Put("x"));
  Must(files.Remove("/gone"));
  EXPECT_TRUE(Fails(gone.List(), ErrorCode::kStorage));
  EXPECT_TRUE(Fails(gone.ListAll(), ErrorCode::kStorage));
  EXPECT_TRUE(Fails((gone / "file").Get(), ErrorCode::kStorage));
  EXPECT_TRUE(Fails((gone / "file").PutIfAbsent("x"), ErrorCode::kStorage));
}

TEST(LocalWarehouse, AWriteTakesTwoSyncsAndSurvivesAPowerCut) {
  MemoryFileSystem files;
  Storage storage(files, {});
  const Location folder = Must(storage.Locate("file:/lake/db/t"));
  Must((folder / "hint").Put("old"));
  int syncs = 0;
  files.SetHook([&](Change change, const std::string&) {
    syncs += change == Change::kSync;
    return Status();
  });
  Must((folder / "data").Put("rows"));
  Must((folder / "v1").PutIfAbsent("first"));
  Must((folder / "hint").Replace("new"));
  EXPECT_EQ(syncs, 6);
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const auto after = files.AfterPowerLoss(seed);
    Storage restarted(*after, {});
    EXPECT_EQ(Must(Must(restarted.Locate("/lake/db/t")).List()), (Listing{{"data", 4}, {"hint", 3}, {"v1", 5}}));
  }
}

TEST(LocalWarehouse, ACrashAtAnyStepLeavesWholeFilesAndTheNextWriterClearsUp) {
  MemoryFileSystem files;
  Storage storage(files, {});
  Must(Must(storage.Locate("/t/hint")).Put("old"));
  std::vector<std::unique_ptr<MemoryFileSystem>> crashes;
  files.SetHook([&](Change, const std::string&) {
    for (int i = 0; i < 10; ++i) crashes.push_back(files.AfterPowerLoss(crashes.size()));
    return Status();
  });
  Must(Must(storage.Locate("/t/v1")).PutIfAbsent("first"));
  Must(Must(storage.Locate("/t/hint")).Replace("new"));

  int with_drafts = 0;
  for (const auto& crashed : crashes) {
    Storage restarted(*crashed, {});
    const Location folder = Must(restarted.Locate("/t"));
    EXPECT_THAT(TextOf(folder / "hint").value(), ::testing::AnyOf("old", "new"));
    EXPECT_EQ(TextOf(folder / "v1").value_or("first"), "first");
    with_drafts += Must(crashed->List("/t")).size() > Must(folder.List()).size();
    Must((folder / "v1").PutIfAbsent("again"));
    EXPECT_THAT(Must(crashed->List("/t")), ::testing::ElementsAre("hint", "v1"));
  }
  EXPECT_GT(with_drafts, 0);
}

TEST(LocalWarehouse, AWriteOutlivesAnotherProcessClearingItsDraft) {
  MemoryFileSystem files;
  Storage ours(files, {});
  Storage theirs(files, {});
  bool interrupted = false;
  files.SetHook([&](Change, const std::string& path) {
    if (path == "/t/v1" && !std::exchange(interrupted, true)) Must(Must(theirs.Locate("/t/other")).Put(""));
    return Status();
  });
  EXPECT_TRUE(Must(Must(ours.Locate("/t/v1")).PutIfAbsent("first")));
  EXPECT_THAT(Must(files.List("/t")), ::testing::ElementsAre("other", "v1"));
}

TEST(Storage, AUriKeepsItsSpellingOrIsRefused) {
  MemoryFileSystem files;
  Storage storage(files, {});
  for (const std::string root : {"/lake", "file:/lake", "file:///lake", "s3a://bucket", "abfs://box@me.example/lake"}) {
    EXPECT_EQ((Must(storage.Locate(root + "/")) / "db/t").uri(), root + "/db/t");
  }
  EXPECT_THAT(Must(storage.Locate("./near")).uri(), ::testing::MatchesRegex("/.*[^.]/near"));
  EXPECT_TRUE(Fails(storage.Locate("oss://bucket"), ErrorCode::kInvalidConfig, "cannot store in oss://"));
  const Location plain = Must(storage.Locate("hdfs://name.example/lake"));
  EXPECT_TRUE(Fails(plain.PutIfAbsent(""), ErrorCode::kInvalidConfig, "hdfs://name.example/lake: Weir cannot write"));
}

}  // namespace
}  // namespace weir::lake
