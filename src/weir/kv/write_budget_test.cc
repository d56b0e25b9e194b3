#include "weir/kv/write_budget.h"

#include <gtest/gtest.h>

#include "weir/base/bytes.h"
#include "weir/base/testing/manual_loop.h"

namespace weir {
namespace {

// Its blocks are of a megabyte, and stamped one after another.
struct FakeBucket final : WriteBudget::Member {
  FakeBucket(WriteBudget& budget, size_t blocks, uint64_t stamp) : budget(budget), blocks(blocks), stamp(stamp) {
    budget.Join(*this);
    Report();
  }

  bool StartFlush() override { return !std::exchange(is_flushing, true); }
  bool EvictOldest() override {
    blocks -= is_pinned ? 0 : 1;
    stamp += is_pinned ? 1000 : 1;
    Report();
    return !is_pinned;
  }
  void Report() {
    budget.Account(*this, {.kept_bytes = blocks * kMiB, .oldest_stamp = blocks > 0 ? stamp : UINT64_MAX});
  }

  WriteBudget& budget;
  size_t blocks;
  uint64_t stamp;
  bool is_pinned = false;
  bool is_flushing = false;
};

class WriteBudgetTest : public ::testing::Test {
 public:
  ManualLoop loop;
  WriteBudget budget{loop, kMiB, 10 * kMiB};
  FakeBucket newer{budget, 11, 100};
  FakeBucket older{budget, 3, 0};
};

TEST_F(WriteBudgetTest, TheOldestRowsOfAnyBucketGoFirst) {
  budget.Trim();
  EXPECT_EQ(older.blocks, 0);
  EXPECT_EQ(newer.blocks, 10);
  EXPECT_FALSE(older.is_flushing || newer.is_flushing);
}

TEST_F(WriteBudgetTest, ABucketThatCannotEvictIsFlushedAndOthersMakeTheRoom) {
  older.is_pinned = true;
  budget.Trim();
  EXPECT_TRUE(older.is_flushing);
  EXPECT_EQ(newer.blocks, 7);
}

TEST_F(WriteBudgetTest, TrimmingEndsWhenNoneCanEvict) {
  older.is_pinned = newer.is_pinned = true;
  budget.Trim();
  EXPECT_TRUE(older.is_flushing && newer.is_flushing);
  EXPECT_EQ(budget.kept_bytes(), 14 * kMiB);
}

}  // namespace
}  // namespace weir
