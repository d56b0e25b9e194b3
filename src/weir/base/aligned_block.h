// base/aligned_block.h: memory for O_DIRECT writes, lent from a pool that grows to as many as are in use at once.
//
// A block is one huge page where the kernel grants it, so the disk is handed one piece in place of 512.
#pragma once

#include "weir/base/bytes.h"

namespace weir {

class AlignedBlock {
 public:
  static constexpr size_t kBytes = 2 * kMiB;

  AlignedBlock();
  AlignedBlock(const AlignedBlock&) = delete;
  AlignedBlock& operator=(const AlignedBlock&) = delete;
  ~AlignedBlock();

  char* data() const { return data_; }

 private:
  char* data_ = nullptr;
};

}  // namespace weir
