#include "weir/lake/history_cursors.h"

#include <future>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "weir/base/testing/matchers.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

// Each batch has two rows, of the partitions "a" and "b", and the ids count up.
class Mixed final : public HistoryReader {
 public:
  Mixed(const TableInfo& table, int batches)
      : writer_(ArrowRowWriter::Make(table.schema().columns)), ids_(2 * batches) {}
  ~Mixed() override { ended.set_value(); }

  Result<std::optional<Rows>> Next() override {
    if (id_ == ids_) return std::nullopt;
    for (const std::string_view name : {"a", "b"}) writer_->Add(std::vector{Value::Bytes(name), Value::Integer(id_++)});
    return Rows{.changes = {Must(writer_->Finish())}};
  }

  std::promise<void> ended;

 private:
  std::unique_ptr<ArrowRowWriter> writer_;
  int ids_;
  int id_ = 0;
};

class History : public ::testing::Test {
 protected:
  Result<HistoryCursors::CursorId> Open(HistoryCursors& cursors, std::set<std::string> partitions = {},
                                        std::vector<int32_t> columns = {1}) {
    auto reader = std::make_unique<Mixed>(*table_, 2);
    ended_ = reader->ended.get_future();
    return cursors.Open({table_, std::move(columns), std::move(partitions)}, std::move(reader));
  }

  std::vector<int> Ids(const Result<std::shared_ptr<const HistoryPage>>& page) const {
    std::vector<int> ids;
    for (const HistoryPage::Part& part : Must(page)->parts) {
      const auto decoded = Must(DecodeLogBatch(SharedBytes::Of(Buffer(part.batch.view())), LogFormat::kArrow,
                                               std::span(table_->schema().columns).subspan(1)));
      for (const auto id : static_cast<const arrow::Int32Array&>(*decoded.rows->column(0))) ids.push_back(*id);
    }
    return ids;
  }

  const std::shared_ptr<const TableInfo> table_ = MakeTable({.columns = "p STRING, id INT", .partition_key = {"p"}});
  std::future<void> ended_;
};

TEST_F(History, APageCanBeAskedForAgainButNoneCanBeSkipped) {
  HistoryCursors cursors(SystemClock(), {.page_bytes = 1});
  const auto id = Must(Open(cursors));
  EXPECT_THAT(Ids(cursors.Next(id, 0)), ElementsAre(0, 1));
  EXPECT_THAT(Ids(cursors.Next(id, 0)), ElementsAre(0, 1));
  EXPECT_THAT(Ids(cursors.Next(id, 1)), ElementsAre(2, 3));
  EXPECT_TRUE(Fails(cursors.Next(id, 3), ErrorCode::kInvalidArgument));
  EXPECT_TRUE(Fails(cursors.Next(id, 2), ErrorCode::kUnknownScannerId));
}

TEST_F(History, APartitionIsPickedOutOfAFormatThatMixesThem) {
  HistoryCursors cursors(SystemClock(), {.page_time = 1h});
  const auto page = cursors.Next(Must(Open(cursors, {"b"})), 0);
  EXPECT_THAT(Ids(page), ElementsAre(1, 3));
  EXPECT_FALSE(Must(page)->has_more);
}

TEST_F(History, AColumnThatTheTableLacksIsRefused) {
  HistoryCursors cursors(SystemClock());
  for (const std::vector<int32_t>& columns : {std::vector{2}, {-1}, {1, 1}, {}}) {
    EXPECT_TRUE(Fails(Open(cursors, {}, columns), ErrorCode::kInvalidArgument));
  }
}

TEST_F(History, OnlyAnIdleCursorMakesWayForANewOne) {
  HistoryCursors busy(SystemClock(), {.most_cursors = 1, .yield_time = 1h});
  Must(Open(busy));
  EXPECT_TRUE(Fails(Open(busy), ErrorCode::kTooManyScanners));

  HistoryCursors idle(SystemClock(), {.most_cursors = 1, .yield_time = 0s});
  const auto first = Must(Open(idle));
  EXPECT_TRUE(IsOk(Open(idle)));
  EXPECT_TRUE(Fails(idle.Next(first, 0), ErrorCode::kUnknownScannerId));
}

TEST_F(History, AnAbandonedCursorLetsGoOfItsReader) {
  HistoryCursors cursors(SystemClock(), {.idle_time = 20ms});
  Must(Open(cursors));
  EXPECT_EQ(ended_.wait_for(60s), std::future_status::ready);
}

}  // namespace
}  // namespace weir::lake
