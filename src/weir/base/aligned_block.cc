#include "weir/base/aligned_block.h"

#include <sys/mman.h>

#include <condition_variable>
#include <mutex>
#include <vector>

#include "weir/base/check.h"

namespace weir {
namespace {

// Enough to keep any disk busy.
constexpr size_t kMostBlocks = 16;

struct BlockPool {
  std::mutex mutex;
  std::condition_variable returned;
  std::vector<char*> spare;
  size_t lent = 0;
};

BlockPool& TheBlockPool() {
  static BlockPool pool;
  return pool;
}

char* MapBlock() {
  constexpr size_t kBytes = AlignedBlock::kBytes;
  // Twice the size holds an aligned block, and the rest is never touched.
  void* mapped = mmap(nullptr, 2 * kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  WEIR_CHECK(mapped != MAP_FAILED);
  char* block = static_cast<char*>(mapped) + -reinterpret_cast<uintptr_t>(mapped) % kBytes;
  madvise(block, kBytes, MADV_HUGEPAGE);
  return block;
}

}  // namespace

AlignedBlock::AlignedBlock() {
  BlockPool& pool = TheBlockPool();
  std::unique_lock lock(pool.mutex);
  pool.returned.wait(lock, [&pool] { return pool.lent < kMostBlocks; });
  ++pool.lent;
  if (pool.spare.empty()) pool.spare.push_back(MapBlock());
  data_ = pool.spare.back();
  pool.spare.pop_back();
}

AlignedBlock::~AlignedBlock() {
  BlockPool& pool = TheBlockPool();
  const std::scoped_lock lock(pool.mutex);
  pool.spare.push_back(data_);
  --pool.lent;
  pool.returned.notify_one();
}

}  // namespace weir
