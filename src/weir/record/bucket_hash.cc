// BucketOfKey(), of key_codec.h, and StrayBucketOfKey(). Every format builds on MurmurHash3 (x86, 32 bits), but two of
// them vary its ending, which no library does.

#include "weir/record/key_codec.h"
#include "weir/record/stray_bucket.h"
#include "weir/schema/table_info.h"

namespace weir {
namespace {

enum class Tail {
  kStandard,
  kWordForEachByte,  // Each of the last one to three bytes is sign-extended and mixed as a block of its own.
  kUnsignedWordForEachByte,
};

uint32_t Scramble(uint32_t block) { return std::rotl(block * 0xcc9e2d51, 15) * 0x1b873593; }
uint32_t Mix(uint32_t hash, uint32_t block) { return std::rotl(hash ^ Scramble(block), 13) * 5 + 0xe6546b64; }

int32_t Murmur3(std::string_view bytes, uint32_t seed, Tail tail) {
  uint32_t hash = seed;
  ByteReader in(bytes);
  while (in.remaining() >= sizeof(uint32_t)) hash = Mix(hash, in.Fixed<uint32_t>());
  if (tail != Tail::kStandard) {
    while (!in.AtEnd()) hash = Mix(hash, tail == Tail::kWordForEachByte ? in.Fixed<int8_t>() : in.Fixed<uint8_t>());
  } else {
    uint32_t block = 0;
    for (int shift = 0; !in.AtEnd(); shift += 8) block |= uint32_t{in.Fixed<uint8_t>()} << shift;
    hash ^= Scramble(block);
  }
  hash ^= bytes.size();
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

int32_t PaimonHash(std::string_view key) { return Murmur3(key, 42, Tail::kWordForEachByte); }

int32_t FlussHash(std::string_view key, Tail tail) {
  char first[sizeof(int32_t)];
  Store(first, Murmur3(key, 42, tail));
  const int32_t hash = Murmur3({first, sizeof first}, 0, Tail::kStandard);
  return hash == INT32_MIN ? 0 : std::abs(hash);
}

}  // namespace

BucketId BucketOfKey(const TableInfo& table, std::string_view bucket_key, int32_t bucket_count) {
  WEIR_CHECK(bucket_count > 0);
  const std::optional<LakeFormat> format = table.options.lake_format;
  if (format == LakeFormat::kPaimon) return BucketId(std::abs(PaimonHash(bucket_key) % bucket_count));
  if (format == LakeFormat::kIceberg) {
    return BucketId((Murmur3(bucket_key, 0, Tail::kStandard) & INT32_MAX) % bucket_count);
  }
  if (format == LakeFormat::kHudi) {
    return BucketId((__builtin_bswap32(ByteReader(bucket_key).Fixed<uint32_t>()) & INT32_MAX) % bucket_count);
  }
  return BucketId(FlussHash(bucket_key, Tail::kWordForEachByte) % bucket_count);
}

BucketId StrayBucketOfKey(const TableInfo& table, std::string_view bucket_key, int32_t bucket_count) {
  if (table.options.lake_format) return BucketOfKey(table, bucket_key, bucket_count);
  return BucketId(FlussHash(bucket_key, Tail::kUnsignedWordForEachByte) % bucket_count);
}

}  // namespace weir
