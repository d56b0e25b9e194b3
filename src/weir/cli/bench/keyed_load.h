// cli/bench/keyed_load.h: the workloads on a primary-key table.
#pragma once

#include "weir/cli/bench/keys.h"
#include "weir/cli/bench/order_history.h"
#include "weir/cli/bench/pipeline.h"
#include "weir/record/key_codec.h"
#include "weir/record/row_codec.h"

namespace weir::bench {

class KeyedLoad {
 public:
  // An empty table for the keys below `key_count`.
  static Result<KeyedLoad> Create(Cluster& cluster, TableDescriptor descriptor, int64_t key_count);

  int64_t key_count() const { return history_.key_count(); }

  // Writes a new version of each of `keys`. Checks the changelog's offsets, the row count and a sample of the rows.
  Result<Measurement> Write(const Meter& meter, const Keys& keys, WriteKind kind, int32_t in_flight);
  // The keys must have been written. Checks every row.
  Result<Measurement> Lookup(const Meter& meter, const Keys& keys, size_t keys_in_batch, int32_t in_flight) const;

 private:
  KeyedLoad(Cluster& cluster, Table table, KeyCodec stored_key, KeyCodec bucket_key, int64_t key_count);

  // Appends the key as it is stored to `out`, and returns its bucket.
  Result<int32_t> EncodeKey(int32_t key, Buffer& out) const;
  Result<std::vector<Stream>> EncodeWrites(const Keys& keys, WriteKind kind);
  Exchange EncodePut(int32_t bucket, Buffer batch, int32_t rows, WriteKind kind) const;
  Status AddLookups(std::span<const int32_t> keys, std::span<Channel* const> leaders,
                    std::map<Channel*, std::vector<Exchange>>& lookups) const;
  // `asked` is by bucket.
  Status CheckLookup(const SharedBytes& bytes, std::vector<Keys> asked) const;
  Status CheckValue(int32_t key, std::optional<std::string_view> value) const;

  Cluster* cluster_;
  Table table_;
  KeyCodec stored_key_;
  KeyCodec bucket_key_;
  RowCodec rows_;
  OrderHistory history_;
  std::vector<Offset> changelog_ends_;  // By bucket.
};

}  // namespace weir::bench
