#include "weir/base/aligned_block.h"

#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include <gtest/gtest.h>

namespace weir {
namespace {

TEST(AlignedBlock, ManyThreadsShareAFewBlocksAndNeverTheSameOneAtOnce) {
  std::mutex mutex;
  std::set<char*> seen;
  const auto borrow = [&](char mark) {
    const AlignedBlock block;
    block.data()[AlignedBlock::kBytes - 1] = mark;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_EQ(block.data()[AlignedBlock::kBytes - 1], mark);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(block.data()) % AlignedBlock::kBytes, 0);
    const std::scoped_lock lock(mutex);
    seen.insert(block.data());
  };
  std::vector<std::jthread> threads(64);
  for (size_t i = 0; i < threads.size(); ++i) threads[i] = std::jthread(borrow, static_cast<char>(i));
  threads.clear();
  EXPECT_LE(seen.size(), 16);
}

}  // namespace
}  // namespace weir
