#include "weir/base/aligned_block.h"

#include <sys/mman.h>

#include <mutex>
#include <vector>

#include "weir/base/check.h"

namespace weir {
namespace {

struct SpareBlocks {
  std::mutex mutex;
  std::vector<char*> blocks;
};

SpareBlocks& Spares() {
  static SpareBlocks spares;
  return spares;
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
  const std::scoped_lock lock(Spares().mutex);
  std::vector<char*>& blocks = Spares().blocks;
  if (blocks.empty()) blocks.push_back(MapBlock());
  data_ = blocks.back();
  blocks.pop_back();
}

AlignedBlock::~AlignedBlock() {
  const std::scoped_lock lock(Spares().mutex);
  Spares().blocks.push_back(data_);
}

}  // namespace weir
