// With the real pylance. What its readers make of the datasets is in tests/lake.
#include "weir/lake/lance/lance.h"

#include <fcntl.h>

#include <csignal>
#include <filesystem>
#include <future>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "weir/base/file.h"
#include "weir/base/testing/matchers.h"
#include "weir/lake/lance/options.h"
#include "weir/lake/lance/worker.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake::lance {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Info = std::shared_ptr<const TableInfo>;

constexpr ErrorCode kStorage = ErrorCode::kStorage;

// An interpreter with pylance, which is installed on first use.
const std::string& Python() {
  static const std::string path = [] {
    // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed.
    FILE* output = popen("python -c 'from tools.lake_readers import *; print(reader_python(\"lance\"))'", "r");
    char line[4096] = {};
    const bool found = fgets(line, sizeof line, output) != nullptr;
    if (pclose(output) != 0 || !found) throw std::runtime_error("run this from the root, through `./dev exec`");
    return std::string(absl::StripAsciiWhitespace(line));
  }();
  return path;
}

struct TemporaryFolder {
  TemporaryFolder() { WEIR_CHECK(mkdtemp(path.data()) != nullptr); }
  ~TemporaryFolder() { fs::remove_all(path); }
  std::string path = fs::temp_directory_path() / "weir-lance-XXXXXX";
};

Info With(const Info& table, Properties custom) {
  TableInfo changed = *table;
  changed.descriptor.custom_properties = std::move(custom);
  return Must(TableInfo::Complete(std::move(changed)));
}

Status Check(const std::string& columns, Properties custom = {}) {
  return kFormat.check_table(*With(MakeTable({.columns = columns}), std::move(custom)));
}

TEST(LanceRules, WhatLanceCannotHoldIsRefusedByName) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidTable;
  EXPECT_TRUE(IsOk(Check("a ARRAY<ROW<b TIME(9)>>, c BINARY(3)")));
  EXPECT_TRUE(Fails(kFormat.check_table(*MakeTable({.columns = "id INT", .primary_key = {"id"}})), kInvalid, "key"));
  EXPECT_TRUE(Fails(Check("deep ARRAY<ROW<m MAP<INT, INT>>>"), kInvalid, "'deep': Lance cannot hold a MAP"));
  EXPECT_TRUE(Fails(Check("_rowid INT"), kInvalid, "'_rowid'"));
}

TEST(LanceRules, AnOptionThatCannotBeHonouredIsRefusedByName) {
  constexpr ErrorCode kInvalid = ErrorCode::kInvalidConfig;
  const std::string size = "v.arrow.fixed-size-list.size";
  EXPECT_TRUE(IsOk(Check("v ARRAY<FLOAT>", {{size, "3"}})));
  EXPECT_TRUE(Fails(Check("v ARRAY<FLOAT>", {{size, "0"}}), kInvalid, size));
  EXPECT_TRUE(Fails(Check("v ARRAY<STRING>", {{size, "3"}}), kInvalid, "'v' is ARRAY<STRING>"));
  EXPECT_TRUE(Fails(Check("w ARRAY<FLOAT>", {{size, "3"}}), kInvalid, "no column 'v'"));
  EXPECT_TRUE(Fails(Check("i INT", {{"lance.auto_cleanup.interval", "3"}}), kInvalid, "lance.auto_cleanup.interval"));
}

TEST(LanceAddress, ABucketGoesIntoTheHostNameUnlessItCannot) {
  const auto endpoint = [](const S3Settings& s3) {
    return Must(Address::Of("s3a://b/lake", {.s3 = s3})).storage_options.at("aws_endpoint");
  };
  EXPECT_EQ(endpoint({.endpoint = "store.example"}), "https://b.store.example");
  EXPECT_EQ(endpoint({.endpoint = "store.example", .path_style = true}), "https://store.example");
  EXPECT_EQ(endpoint({.endpoint = "http://127.0.0.1:9000"}), "http://127.0.0.1:9000");
  EXPECT_TRUE(Fails(Address::Of("hdfs://host/lake", {}), ErrorCode::kInvalidConfig, "HDFS"));
}

// The real worker, with two more calls.
class LanceWorker : public ::testing::Test {
 protected:
  pid_t Pid() { return Must(Must(worker_->Connect()).Call("pid", {})).at("pid"); }
  Status Sleep(double seconds) { return Must(worker_->Connect()).Call("sleep", {{"seconds", seconds}}).status(); }

  TemporaryFolder folder_;
  const std::string source_ = absl::StrReplaceAll(WorkerSource(), {{"    def ping(", R"(
    def pid(self): return {"pid": os.getpid()}
    def sleep(self, seconds): threading.Event().wait(seconds); return {}
    def ping()"}});
  WorkerOptions options_{.python = Python(), .folder = folder_.path, .source = source_, .silence_limit = 500ms};
  std::optional<Worker> worker_{options_};
};

TEST_F(LanceWorker, ASlowCallHoldsUpNoOtherAndIsNotTakenForAHang) {
  const pid_t first = Pid();
  auto slow = std::async([&] { return Sleep(3600); });
  EXPECT_TRUE(IsOk(Sleep(1.6)));
  EXPECT_EQ(Pid(), first);
  kill(first, SIGKILL);
  EXPECT_TRUE(Fails(slow.get(), kStorage, "has ended"));
}

TEST_F(LanceWorker, OneThatIsStuckIsReplaced) {
  const pid_t first = Pid();
  kill(first, SIGSTOP);
  EXPECT_TRUE(Fails(Sleep(0), kStorage, "does not answer"));
  EXPECT_NE(Pid(), first);
  EXPECT_NE(kill(first, 0), 0);
}

TEST_F(LanceWorker, ACallThatNeverEndsIsGivenUp) {
  options_.call_limit = 1ms;
  worker_.emplace(options_);
  EXPECT_TRUE(Fails(Sleep(3600), kStorage, "does not answer"));
}

TEST_F(LanceWorker, ItInheritsNoFileAndEndsWithItsOwner) {
  const std::string lock = folder_.path + "/lock";
  const Descriptor inheritable(open(lock.c_str(), O_CREAT | O_RDWR, 0600));
  const pid_t pid = Pid();
  std::error_code closed_meanwhile;
  for (const auto& file : fs::directory_iterator(fmt::format("/proc/{}/fd", pid))) {
    EXPECT_NE(fs::read_symlink(file, closed_meanwhile), lock);
  }
  worker_.reset();
  EXPECT_NE(kill(pid, 0), 0);
}

// One batch, whose first column counts from `first` and whose others are null.
class Ids final : public ChangeReader {
 public:
  Ids(const TableInfo& table, int first, int count) {
    const auto writer = ArrowRowWriter::Make(table.schema().columns);
    std::vector<Value> row(table.schema().columns.size());
    for (int id = first; id < first + count; ++id) {
      row[0] = Value::Integer(id);
      writer->Add(row);
    }
    if (count > 0) next_ = Changes{.rows = Must(writer->Finish())};
  }
  Result<std::optional<Changes>> Next() override { return std::exchange(next_, std::nullopt); }

 private:
  std::optional<Changes> next_;
};

// The tests share a catalogue, and so a worker. Each has a database of its own.
class LanceTable : public ::testing::Test {
 protected:
  struct Shared {
    TemporaryFolder folder;
    Storage storage{LocalFileSystem(), {}};
    std::unique_ptr<Catalog> catalog =
        Must(kFormat.make_catalog({.settings = {{"warehouse", folder.path}, {"python", Python()}},
                                   .storage = storage,
                                   .clock = SystemClock(),
                                   .cluster = 7,
                                   .scratch_folder = folder.path + "/scratch",
                                   .buffer_bytes = kMiB}));
  };
  static void SetUpTestSuite() { shared = std::make_unique<Shared>(); }
  static void TearDownTestSuite() { shared.reset(); }

  Info Define(int64_t id, const std::string& name = "t") const {
    return With(MakeTable({.columns = "id INT", .id = TableId(id), .path = {database_, name}}),
                {{"lance.auto_cleanup.older_than", "0s"}, {"lance.auto_cleanup.retain_versions", "2"}});
  }
  std::unique_ptr<Table> Open() { return Must(shared->catalog->Open(info_)); }

  std::unique_ptr<Commit> Prepare(Table& table, int first, int count) {
    auto commit = Must(table.Begin());
    Ids ids(*info_, first, count);
    Must(commit->Write({}, ids));
    return commit;
  }
  SnapshotId Append(Table& table, int first, int count) {
    return Must(Prepare(table, first, count)->Finish(fmt::format("to-{}", first + count)));
  }

  static Result<std::vector<int>> Read(const Info& table, SnapshotId snapshot) {
    WEIR_ASSIGN_OR_RETURN(const auto reader, shared->catalog->ReadHistory(table, snapshot));
    std::vector<int> ids;
    while (const auto next = Must(reader->Next())) {
      EXPECT_TRUE(next->changes.rows->schema()->Equals(*ToArrowSchema(table->schema().columns)));
      for (const auto id : static_cast<const arrow::Int32Array&>(*next->changes.rows->column(0))) ids.push_back(*id);
    }
    return ids;
  }
  std::vector<int> ReadLatest() { return Must(Read(info_, Open()->last_tiered()->id)); }

  std::string Folder() const { return fmt::format("{}/{}/t.lance", shared->folder.path, database_); }
  int64_t Count(const std::string& part) const { return std::distance(fs::directory_iterator(Folder() + part), {}); }
  // As a user of pylance would, with the dataset's folder in `uri`.
  void Run(const std::string& code) const {
    const std::string command =
        fmt::format("'{}' -c 'import sqlite3, lance, pyarrow as pa; uri = \"{}\"; {}'", Python(), Folder(), code);
    ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor): it is the test's own.
  }

  static inline std::unique_ptr<Shared> shared;
  const std::string database_ = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  Info info_ = Define(1);
};

TEST_F(LanceTable, TheLastCommitIsFoundAgainEvenIfItWasEmptyOrColumnsCameAfter) {
  const auto table = Open();
  EXPECT_EQ(table->last_tiered(), std::nullopt);
  const SnapshotId first = Append(*table, 0, 2);
  const SnapshotId empty = Append(*table, 2, 0);
  info_ = WithColumns(*info_, "r ROW<a INT>");
  Must(table->Evolve(info_));
  EXPECT_EQ(Open()->last_tiered(), (TieredSnapshot{empty, "to-2"}));
  Append(*table, 2, 1);
  info_ = WithColumns(*info_, "s STRING");
  EXPECT_THAT(ReadLatest(), ElementsAre(0, 1, 2));
  EXPECT_THAT(Must(Read(info_, first)), ElementsAre(0, 1));
}

TEST_F(LanceTable, APausedWriterIsRefusedAndItsFilesAreOrphans) {
  const auto paused = Open();
  const auto late = Prepare(*paused, 0, 2);
  const auto table = Open();
  Append(*table, 0, 2);
  EXPECT_TRUE(Fails(late->Finish("late"), kStorage, "another writer"));
  EXPECT_THAT(ReadLatest(), ElementsAre(0, 1));

  fs::copy(*fs::directory_iterator(Folder() + "/data"), Folder() + "/data/foreign.lance");
  ASSERT_EQ(Count("/data"), 3);
  ASSERT_EQ(Count("/_transactions"), 3);
  Must(table->RemoveOrphans());
  EXPECT_EQ(Count("/data"), 2);
  EXPECT_EQ(Count("/_transactions"), 2);
  EXPECT_THAT(ReadLatest(), ElementsAre(0, 1));
}

TEST_F(LanceTable, APausedWriterIsRefusedAfterItsVersionHasExpired) {
  const auto paused = Open();
  const auto late = Prepare(*paused, 0, 1);
  const auto table = Open();
  for (int id = 0; id < 4; ++id) Must(table->Expire(Append(*table, id, 1)));
  ASSERT_FALSE(Read(info_, SnapshotId(2)).ok());
  EXPECT_TRUE(Fails(late->Finish("late"), kStorage, "another writer"));
}

TEST_F(LanceTable, ADroppedTableIsSetAsideAndItsWriterCannotReachTheNewOne) {
  const auto dropped = Open();
  const SnapshotId kept = Append(*dropped, 0, 2);
  info_ = Define(2);
  const auto table = Open();
  EXPECT_EQ(table->last_tiered(), std::nullopt);
  ASSERT_EQ(Append(*table, 5, 1), kept);
  EXPECT_TRUE(Fails(Prepare(*dropped, 2, 1)->Finish("late"), kStorage, "another writer"));
  EXPECT_THAT(ReadLatest(), ElementsAre(5));
  EXPECT_THAT(Must(Read(Define(1, "t_dropped_1"), kept)), ElementsAre(0, 1));
}

TEST_F(LanceTable, AnEmptyDatasetIsAdoptedAndOneWithRowsIsNot) {
  Run(R"(lance.write_dataset(pa.table({"id": pa.array([], "int32")}), uri, enable_v2_manifest_paths=False))");
  Append(*Open(), 0, 1);
  EXPECT_THAT(ReadLatest(), ElementsAre(0));
  fs::remove_all(Folder());
  Run(R"(lance.write_dataset(pa.table({"id": pa.array([1], "int32")}), uri))");
  EXPECT_TRUE(Fails(shared->catalog->CheckAvailable(*info_), ErrorCode::kLakeTableAlreadyExist, "holds rows"));
}

TEST_F(LanceTable, CompactionAndExpiryKeepFilesFewAndRowsInOrder) {
  const auto table = Open();
  constexpr int kCommits = 40;
  for (int i = 0; i < kCommits; ++i) {
    Append(*table, i * 100, 100);
    Must(table->Compact());
    Must(table->Expire(table->last_tiered()->id));
    Must(table->RemoveOrphans());
  }
  EXPECT_EQ(Open()->last_tiered(), table->last_tiered());
  EXPECT_EQ(table->last_tiered()->offsets_path, "to-4000");
  std::vector<int> expected(kCommits * 100);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(ReadLatest(), expected);
  EXPECT_LE(Count("/data"), 16);
  EXPECT_EQ(Count("/_transactions"), 2);
}

TEST_F(LanceTable, TheRegisteredVersionAndATaggedOneDoNotExpire) {
  const auto table = Open();
  const SnapshotId tagged = Append(*table, 0, 1);
  const SnapshotId gone = Append(*table, 1, 1);
  const SnapshotId registered = Append(*table, 2, 1);
  for (int id = 3; id < 7; ++id) Append(*table, id, 1);
  Run(fmt::format(R"(lance.dataset(uri).tags.create("kept", {}))", tagged));
  Must(table->Expire(registered));
  EXPECT_THAT(Must(Read(info_, tagged)), ElementsAre(0));
  EXPECT_FALSE(Read(info_, gone).ok());
  EXPECT_THAT(Must(Read(info_, registered)), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace weir::lake::lance
