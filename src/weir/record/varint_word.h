// record/varint_word.h: reads a varint from the word that it starts, with no branch on its length, which varies too
// much to be predicted.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace weir {

struct VarintWord {
  [[gnu::always_inline]] explicit VarintWord(uint64_t word) {
    const uint64_t last_bytes = ~word & 0x8080'8080'8080'8080;
    bits = word & (last_bytes - 1) & ~last_bytes & 0x7f7f'7f7f'7f7f'7f7f;
    bits = (bits & 0x007f'007f'007f'007f) | (bits & 0x7f00'7f00'7f00'7f00) >> 1;
    bits = (bits & 0x0000'3fff'0000'3fff) | (bits & 0x3fff'0000'3fff'0000) >> 2;
    bits = (bits & 0x0000'0000'0fff'ffff) | (bits & 0x0fff'ffff'0000'0000) >> 4;
    size_bytes = std::countr_zero(last_bytes) / 8 + 1;
  }

  // Then `bits` is only its low 56.
  bool goes_on() const { return size_bytes > sizeof(uint64_t); }

  uint64_t bits;
  size_t size_bytes;
};

}  // namespace weir
