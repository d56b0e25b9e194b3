#include "weir/log/surgery.h"

#include "weir/base/testing/manual_loop.h"
#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/log/log.h"
#include "weir/log/scrub.h"
#include "weir/record/testing/rows.h"
#include "weir/schema/testing/tables.h"

namespace weir {
namespace {

constexpr WriterId kAppender{7};
constexpr LogOptions kOptions{.segment_bytes = 1000, .index_interval_bytes = 300};
constexpr int32_t kBatches = 12;

// Batch N has the offset N and the sequence N, and there are three to a segment.
class SurgeryTest : public ::testing::Test {
 public:
  SurgeryTest() {
    const auto log = Open(files);
    for (int32_t i = 0; i < kBatches; ++i) Append(*log, i);
    Must(loop.Await(log->SaveCheckpoint()));
  }

  std::unique_ptr<Log> Open(FileSystem& disk) {
    return Must(loop.Await(Log::Open({disk, loop.clock(), loop, loop}, "/t/log", kOptions)));
  }

  void Append(Log& log, int32_t sequence) {
    const std::string text(250, 'x');
    std::string bytes = BuildLogBatch(*table, std::vector<OwnedRow>{{Text(text)}});
    RestampLogBatch(bytes, kAppender, sequence);
    const CheckedBatch batch{Must(LogBatchHeader::Parse(bytes)), ShareCopy(bytes)};
    Must(loop.Await(log.Append(batch, log.CommitTimeAt(loop.clock().Now()))));
  }

  // The writer's next batch is the one that is due, and the log takes it and keeps it.
  void ExpectToGoOnFrom(FileSystem& disk, Offset end) {
    auto log = Open(disk);
    ASSERT_EQ(log->end(), end);
    EXPECT_FALSE(log->lost_data());
    const auto sequence = static_cast<int32_t>(end.value);
    EXPECT_EQ(Must(log->CheckSequence(kAppender, sequence)), std::nullopt);
    EXPECT_TRUE(Fails(log->CheckSequence(kAppender, sequence + 1), ErrorCode::kOutOfOrderSequence));
    Append(*log, sequence);
    EXPECT_EQ(Open(disk)->end(), end + 1);
    EXPECT_TRUE(ScrubLog(disk, "/t/log", [](size_t) { return true; }).empty());
  }

  // What a power cut before each change of the files would leave.
  std::vector<std::unique_ptr<MemoryFileSystem>> CrashesDuring(const std::function<Status()>& work) {
    std::vector<std::unique_ptr<MemoryFileSystem>> disks;
    files.SetHook([&](auto, const auto&) {
      for (int i = 0; i < 3; ++i) disks.push_back(files.AfterPowerLoss(disks.size()));
      return Status();
    });
    Must(work());
    files.SetHook(nullptr);
    return disks;
  }

  MemoryFileSystem files;
  ManualLoop loop;
  std::shared_ptr<const TableInfo> table =
      MakeTable({.columns = "s STRING", .properties = {{"table.log.format", "compacted"}}});
};

TEST_F(SurgeryTest, ACutAtAnyOffsetRewindsTheLogAndItsWriters) {
  for (int32_t end = 0; end <= kBatches; ++end) {
    SCOPED_TRACE(fmt::format("cut at {}", end));
    const auto disk = files.AfterPowerLoss(0);
    Must(CutLog(*disk, "/t/log", Offset(end), kOptions.index_interval_bytes));
    ExpectToGoOnFrom(*disk->AfterPowerLoss(end), Offset(end));
  }
}

TEST_F(SurgeryTest, ABatchJustBeforeTheCutIsStillKnownAsARepeat) {
  Must(CutLog(files, "/t/log", Offset(10), kOptions.index_interval_bytes));
  EXPECT_EQ(Must(Open(files)->CheckSequence(kAppender, 9)), (OffsetRange{Offset(9), Offset(10)}));
}

TEST_F(SurgeryTest, APowerCutDuringACutLeavesAPrefixThatReachesIt) {
  const auto disks = CrashesDuring([&] { return CutLog(files, "/t/log", Offset(4), kOptions.index_interval_bytes); });
  ASSERT_GT(disks.size(), 20);
  for (const auto& disk : disks) {
    const Offset end = Open(*disk)->end();
    EXPECT_GE(end, Offset(4));
    ExpectToGoOnFrom(*disk, end);
  }
}

TEST_F(SurgeryTest, APowerCutDuringARestartLeavesTheOldLogNoLogOrTheNew) {
  const WriterStates writers = Open(files)->writers().Before(Offset(9));
  auto disks = CrashesDuring([&] { return RestartLog(files, "/t/log", Offset(9), writers); });
  disks.push_back(files.AfterPowerLoss(0));
  std::set<int64_t> ends;
  for (const auto& disk : disks) {
    const Offset end = Open(*disk)->end();
    ends.insert(end.value);
    ExpectToGoOnFrom(*disk, end);
  }
  EXPECT_THAT(ends, ::testing::ElementsAre(0, 9, kBatches));
}

TEST_F(SurgeryTest, ALogThatLostItsCheckpointSaysSoUntilItLeadsAndThenSharesNoHistory) {
  Must(Checkpoint::Remove(files, "/t/log"));
  Must(loop.Await(Open(files)->SaveCheckpoint()));
  const auto log = Open(files);
  EXPECT_TRUE(log->lost_data());
  Must(loop.Await(log->BeginEpoch(LeaderEpoch(4))));
  EXPECT_EQ(CommonEnd({}, Offset(kBatches), log->epochs()), Offset(0));
  Must(loop.Await(log->SaveCheckpoint()));
  EXPECT_FALSE(Open(files)->lost_data());
}

}  // namespace
}  // namespace weir
