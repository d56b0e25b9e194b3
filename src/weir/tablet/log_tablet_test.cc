#include "weir/base/testing/matchers.h"
#include "weir/tablet/testing/test_host.h"

namespace weir {
namespace {

// Appends that queue behind the first of a bucket, which has files to make, and so can share a write.
class QueuedAppends : public ::testing::Test {
 public:
  // Each has one row, whose key is its place here. Returns which succeeded, as "+" or "-".
  std::string Append(std::initializer_list<int32_t> sequences) {
    files.SetHook([this](MemoryFileSystem::Change change, const std::string& path) {
      const bool is_batch = change == MemoryFileSystem::Change::kWrite && path.ends_with(".log");
      return is_batch && ++writes == failing_write ? Error(ErrorCode::kStorage, "disk full") : Status();
    });
    std::deque<std::optional<Status>> answers;
    for (const int32_t sequence : sequences) {
      const auto key = static_cast<int32_t>(answers.size());
      ManualLoop::Start(node->Write(log, {{key, sequence}}, sequence), answers.emplace_back());
    }
    std::string outcomes;
    for (const std::optional<Status>& answer : answers) {
      while (!answer) node->Step();
      outcomes += answer->ok() ? '+' : '-';
    }
    return outcomes;
  }

  MemoryFileSystem files;
  int writes = 0;
  int failing_write = 0;
  std::optional<TestHost> node{files};
  const TabletSpec log = LogBucket();
};

TEST_F(QueuedAppends, ShareOneWriteInTheirOrder) {
  EXPECT_EQ(Append({0, 1, -1, 2}), "++++");
  EXPECT_EQ(writes, 2);
  node.emplace(files);
  EXPECT_THAT(node->Changes(log), ::testing::ElementsAre("+A 0=0", "+A 1=1", "+A 2=-1", "+A 3=2"));
}

TEST_F(QueuedAppends, ARepeatIsStoredOnceAndAGapIsRefused) {
  EXPECT_EQ(Append({0, 1, 1, 0, 2, 4, 3}), "+++++-+");
  EXPECT_THAT(node->Changes(log), ::testing::ElementsAre("+A 0=0", "+A 1=1", "+A 4=2", "+A 6=3"));
}

TEST_F(QueuedAppends, AFailedWriteFailsOnlyItsFirstAndTheRestTryAgain) {
  failing_write = 2;
  EXPECT_EQ(Append({-1, -1, 0, 1}), "+-++");
  EXPECT_THAT(node->Changes(log), ::testing::ElementsAre("+A 0=-1", "+A 2=0", "+A 3=1"));
}

TEST_F(QueuedAppends, DoNotRunPastTheEndOfASegment) {
  node.emplace(files, TestHostOptions{.tablets = {.log = {.segment_bytes = 1}}});
  EXPECT_EQ(Append({0, 1, 2}), "+++");
  EXPECT_EQ(node->Summary(log).closed_end, Offset(2));
}

}  // namespace
}  // namespace weir
