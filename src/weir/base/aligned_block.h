// base/aligned_block.h: memory for O_DIRECT writes, lent from a small pool that grows as it is needed.
//
// A block is one huge page where the kernel grants it, so the disk is handed one piece in place of 512.
#pragma once

#include "weir/base/bytes.h"

namespace weir {

class AlignedBlock {
 public:
  static constexpr size_t kBytes = 2 * kMiB;

  // Waits if all are lent, so a thread takes one at a time.
  AlignedBlock();
  AlignedBlock(const AlignedBlock&) = delete;
  AlignedBlock& operator=(const AlignedBlock&) = delete;
  ~AlignedBlock();

  char* data() const { return data_; }

 private:
  char* data_ = nullptr;
};

}  // namespace weir
