#include "weir/base/file.h"

#include <cstdlib>
#include <set>

#include "weir/base/payload.h"
#include "weir/base/stored_format.h"
#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"

namespace weir {
namespace {

using ::testing::ElementsAre;

std::string Contents(FileSystem& files, const std::string& path) {
  const Result<Buffer> contents = files.ReadFile(path);
  return contents.ok() ? std::string(contents->view()) : "missing";
}

// The fake is worth something only if it behaves as the real one does.
class EitherFileSystem : public ::testing::TestWithParam<bool> {
 public:
  void SetUp() override {
    ASSERT_TRUE(!GetParam() || mkdtemp(root.data()) != nullptr);
    Must(files.CreateFolders(root));
  }
  void TearDown() override { Must(files.Remove(root)); }

  MemoryFileSystem memory;
  FileSystem& files = GetParam() ? LocalFileSystem() : memory;
  std::string root = ::testing::TempDir() + "weir-XXXXXX";
};

INSTANTIATE_TEST_SUITE_P(IsLocal, EitherFileSystem, ::testing::Bool());

TEST_P(EitherFileSystem, WritesManyPartsAndReadsUpToTheEnd) {
  const auto file = Must(files.Open(root + "/a", OpenMode::kReplace));
  std::vector<std::string_view> parts(200, "xy");
  parts[70] = "";
  Must(file->Write(0, parts));
  Must(file->WriteBytes(396, "end"));
  std::string read(10, '\0');
  EXPECT_EQ(Must(file->Read(394, read)), 5);
  EXPECT_EQ(read.substr(0, 5), "xyend");
  EXPECT_TRUE(Fails(file->ReadExactly(394, read), ErrorCode::kStorage, "ends before byte 404"));
}

TEST_P(EitherFileSystem, UncachedWritesOfAnySizeAndAlignmentMixWithOrdinaryOnes) {
  const auto file = Must(files.Open(root + "/a", OpenMode::kReplace));
  std::string expected;
  for (const size_t size_bytes : {0, 100, 3996, 4096, 8192, 1, 12'345, 300'000, 5, 1 << 20, 2'500'001}) {
    const std::string part(size_bytes, static_cast<char>('a' + size_bytes % 26));
    Must(file->WriteUncached(expected.size(), std::array<std::string_view, 2>{part, part}));
    expected += part + part;
    if (size_bytes % 2 == 1) Must(file->WriteBytes(expected.size(), "plain"));
    if (size_bytes % 2 == 1) expected += "plain";
    ASSERT_TRUE(Contents(files, root + "/a") == expected) << size_bytes;
  }
}

TEST_P(EitherFileSystem, RenamesLinksListsAndRemovesWholeFolders) {
  Must(files.CreateFolders(root + "/x/y"));
  Must(files.ReplaceFile(root + "/x/b", "one"));
  Must(files.Link(root + "/x/b", root + "/x/a"));
  Must(files.Rename(root + "/x/b", root + "/c"));
  EXPECT_THAT(Must(files.List(root + "/x")), ElementsAre("a", "y"));
  Must(files.Remove(root + "/x"));
  EXPECT_FALSE(Must(files.Exists(root + "/x/a")));
  EXPECT_EQ(Contents(files, root + "/c"), "one");
}

TEST_P(EitherFileSystem, ALockIsHeldUntilItIsDropped) {
  auto lock = Must(files.Lock(root + "/lock"));
  EXPECT_TRUE(Fails(files.Lock(root + "/lock"), ErrorCode::kStorage, "locked by another"));
  lock.reset();
  EXPECT_TRUE(IsOk(files.Lock(root + "/lock")));
}

TEST_P(EitherFileSystem, APayloadKeepsItsPartsInOrder) {
  Must(files.ReplaceFile(root + "/a", "0123456789"));
  const std::string large(5000, 'L');
  Payload inner(Buffer("b"));
  inner.Append(FileRange{Must(files.Open(root + "/a", OpenMode::kRead)), 2, 3});
  inner.Append(SharedBytes::Of(Buffer(large)));
  inner.tail().Append("c");
  Payload outer(Buffer("a"));
  outer.Append(std::move(inner));
  EXPECT_EQ(outer.size(), 5006);
  EXPECT_EQ(Must(std::move(outer).Flatten()).view, "ab234" + large + "c");
}

TEST(MemoryFileSystem, PowerLossKeepsWhatWasSyncedAndMayTakeTheRest) {
  MemoryFileSystem files;
  Must(files.ReplaceFile("/kept", "ab"));
  Must(Must(files.Open("/kept", OpenMode::kUpdate))->WriteBytes(2, "cd"));
  Must(Must(files.Open("/unlisted", OpenMode::kReplace))->Sync());
  std::set<std::string> kept;
  std::set<std::string> unlisted;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const auto after = files.AfterPowerLoss(seed);
    kept.insert(Contents(*after, "/kept"));
    unlisted.insert(Contents(*after, "/unlisted"));
  }
  EXPECT_THAT(kept, ::testing::Each(::testing::StartsWith("ab")));
  EXPECT_THAT(kept, ::testing::IsSupersetOf<std::string>({"ab", "abc", "abcd", std::string("ab\0d", 4)}));
  EXPECT_THAT(unlisted, ElementsAre("", "missing"));
}

TEST(StoredFormat, TellsDamageFromALaterVersion) {
  MemoryFileSystem files;
  constexpr StoredFormat kFirst{"test", 1};
  Must(kFirst.WriteFile(files, "/a", "body"));
  EXPECT_EQ(Must(kFirst.ReadFile(files, "/a")).view, "body");
  EXPECT_TRUE(Fails(StoredFormat{"other", 1}.ReadFile(files, "/a"), ErrorCode::kCorruptRecord, "does not start"));
  Must(Must(files.Open("/a", OpenMode::kUpdate))->WriteBytes(17, "x"));
  EXPECT_TRUE(Fails(kFirst.ReadFile(files, "/a"), ErrorCode::kCorruptRecord, "checksum"));
  Must(StoredFormat{"test", 2}.WriteFile(files, "/a", "body"));
  EXPECT_TRUE(Fails(kFirst.ReadFile(files, "/a"), ErrorCode::kUnsupportedVersion, "format version 2"));
}

}  // namespace
}  // namespace weir
