#include "weir/cli/bench/keyed_load.h"

#include <set>

#include "weir/record/kv_batch.h"
#include "weir/rpc/data_messages.h"

namespace weir::bench {
namespace {

constexpr int32_t kRowsInBatch = 1000;
constexpr size_t kWritesSampled = 2000;

// Distinct keys from all over `keys`.
Keys SampleOf(const Keys& keys) {
  Keys sample;
  for (size_t i = 0; i < keys.size(); i += 1 + (keys.size() / kWritesSampled)) sample.push_back(keys[i]);
  std::ranges::sort(sample);
  sample.erase(std::ranges::unique(sample).begin(), sample.end());
  return sample;
}

}  // namespace

KeyedLoad::KeyedLoad(Cluster& cluster, Table table, KeyCodec stored_key, KeyCodec bucket_key, int64_t key_count)
    : cluster_(&cluster),
      table_(std::move(table)),
      stored_key_(std::move(stored_key)),
      bucket_key_(std::move(bucket_key)),
      rows_(table_.info->options.kv_format, table_.info->schema().columns),
      history_(key_count),
      changelog_ends_(table_.bucket_count()) {}

Result<KeyedLoad> KeyedLoad::Create(Cluster& cluster, TableDescriptor descriptor, int64_t key_count) {
  WEIR_ASSIGN_OR_RETURN(Table table, cluster.CreateTable(std::move(descriptor)));
  WEIR_ASSIGN_OR_RETURN(KeyCodec stored_key, KeyCodec::ForStoredKey(*table.info));
  WEIR_ASSIGN_OR_RETURN(KeyCodec bucket_key, KeyCodec::ForBucketKey(*table.info));
  return KeyedLoad(cluster, std::move(table), std::move(stored_key), std::move(bucket_key), key_count);
}

Result<Measurement> KeyedLoad::Write(const Meter& meter, const Keys& keys, WriteKind kind, int32_t in_flight) {
  WEIR_ASSIGN_OR_RETURN(auto streams, EncodeWrites(keys, kind));
  WEIR_ASSIGN_OR_RETURN(Measurement measurement, Measure(meter, cluster_->loop(), std::move(streams), in_flight));
  WEIR_RETURN_IF_ERROR(cluster_->CheckSize(table_, changelog_ends_, history_.row_count()));
  WEIR_RETURN_IF_ERROR(Lookup(Meter(), SampleOf(keys), kWritesSampled, 1));
  return measurement;
}

Result<Measurement> KeyedLoad::Lookup(const Meter& meter, const Keys& keys, size_t keys_in_batch,
                                      int32_t in_flight) const {
  std::map<Channel*, std::vector<Exchange>> lookups;
  for (size_t first = 0; first < keys.size(); first += keys_in_batch) {
    const auto& leaders = table_.leaders[first / keys_in_batch % table_.leaders.size()];
    WEIR_RETURN_IF_ERROR(AddLookups({&keys[first], std::min(keys_in_batch, keys.size() - first)}, leaders, lookups));
  }
  std::vector<Stream> streams;
  streams.reserve(lookups.size());
  for (auto& [channel, exchanges] : lookups) streams.push_back({channel, ApiKey::kLookup, std::move(exchanges)});
  return Measure(meter, cluster_->loop(), std::move(streams), in_flight);
}

Result<int32_t> KeyedLoad::EncodeKey(int32_t key, Buffer& out) const {
  Order row;
  row[kId] = Value::Integer(key);
  const size_t start = out.size();
  WEIR_RETURN_IF_ERROR(bucket_key_.Encode(row, out));
  const BucketId bucket = BucketOfKey(*table_.info, out.view().substr(start), table_.bucket_count());
  out.Resize(start);
  WEIR_RETURN_IF_ERROR(stored_key_.Encode(row, out));
  return bucket.value;
}

Result<std::vector<Stream>> KeyedLoad::EncodeWrites(const Keys& keys, WriteKind kind) {
  WEIR_ASSIGN_OR_RETURN(const auto writers, cluster_->NewWriters(table_));
  std::vector<Stream> streams = StreamsTo(table_, ApiKey::kPutKv);
  std::vector<KvBatchBuilder> builders;
  while (builders.size() < streams.size()) builders.emplace_back(table_.info->schema_id);
  const size_t buckets = table_.bucket_count();
  const auto finish_batch = [&](size_t stream) {
    std::vector<Exchange>& exchanges = streams[stream].exchanges;
    const int32_t rows = builders[stream].count();
    Buffer batch = builders[stream].Finish(writers[stream / buckets], std::ssize(exchanges));
    exchanges.push_back(EncodePut(stream % buckets, std::move(batch), rows, kind));
  };

  Arena arena;
  Buffer record;
  for (const int32_t key : keys) {
    arena.Reset();
    record.Clear();
    WEIR_ASSIGN_OR_RETURN(const int32_t bucket, EncodeKey(key, record));
    const size_t key_bytes = record.size();
    changelog_ends_[bucket].value += history_.Has(key) ? 2 : 1;  // -U and +U, or +I.
    rows_.Encode(history_.Write(key, kind, arena), record);
    const size_t stream = (key % writers.size() * buckets) + bucket;  // A key has one writer, which keeps its order.
    builders[stream].Add({record.view().substr(0, key_bytes), record.view().substr(key_bytes)});
    if (builders[stream].count() == kRowsInBatch) finish_batch(stream);
  }
  for (size_t stream = 0; stream < streams.size(); ++stream) {
    if (builders[stream].count() > 0) finish_batch(stream);
  }
  return streams;
}

Exchange KeyedLoad::EncodePut(int32_t bucket, Buffer batch, int32_t rows, WriteKind kind) const {
  wire::PutKvRequest request{.table_id = table_.info->id.value, .timeout_ms = kRequestTimeout.count()};
  if (kind == WriteKind::kPartial) request.target_columns.assign(kPartialColumns.begin(), kPartialColumns.end());
  request.buckets.push_back({{.bucket_id = bucket}, SharedBytes::Of(std::move(batch))});
  const auto end = table_.writer_count() == 1 ? std::optional(changelog_ends_[bucket]) : std::nullopt;
  const auto check = [end](const SharedBytes& response) { return OffsetOfWrite(response, end).status(); };
  return {wire::Encode(std::move(request)), rows, check};
}

// As with the official clients, a batch is one request for each server that leads any of its keys.
Status KeyedLoad::AddLookups(std::span<const int32_t> keys, std::span<Channel* const> leaders,
                             std::map<Channel*, std::vector<Exchange>>& lookups) const {
  Arena arena;
  Buffer encoded;
  std::vector<Keys> keys_of(table_.bucket_count());
  std::vector<std::vector<std::string_view>> encoded_keys_of(table_.bucket_count());
  for (const int32_t key : keys) {
    encoded.Clear();
    WEIR_ASSIGN_OR_RETURN(const int32_t bucket, EncodeKey(key, encoded));
    keys_of[bucket].push_back(key);
    encoded_keys_of[bucket].push_back(arena.Copy(encoded.view()));
  }
  for (Channel* leader : std::set(leaders.begin(), leaders.end())) {
    wire::LookupRequest request{.table_id = table_.info->id.value};
    std::vector<Keys> asked(table_.bucket_count());
    int64_t rows = 0;
    for (int32_t bucket = 0; bucket < table_.bucket_count(); ++bucket) {
      if (leaders[bucket] != leader || keys_of[bucket].empty()) continue;
      request.buckets.push_back({{.bucket_id = bucket}, encoded_keys_of[bucket]});
      asked[bucket] = keys_of[bucket];
      rows += std::ssize(asked[bucket]);
    }
    if (rows == 0) continue;
    const auto check = [this, asked](const SharedBytes& response) { return CheckLookup(response, asked); };
    lookups[leader].push_back({wire::Encode(std::move(request)), rows, check});
  }
  return {};
}

Status KeyedLoad::CheckLookup(const SharedBytes& bytes, std::vector<Keys> asked) const {
  WEIR_ASSIGN_OR_RETURN(const auto response, wire::Decode<wire::LookupResponse>(bytes));
  for (const auto& bucket : response.buckets) {
    WEIR_RETURN_IF_ERROR(bucket.status());
    const bool exists = bucket.bucket_id >= 0 && bucket.bucket_id < table_.bucket_count();
    const Keys keys = exists ? std::exchange(asked[bucket.bucket_id], {}) : Keys();
    WEIR_RETURN_IF_ERROR(CheckEqual("the number of rows looked up", std::ssize(bucket.values), std::ssize(keys)));
    for (size_t i = 0; i < keys.size(); ++i) WEIR_RETURN_IF_ERROR(CheckValue(keys[i], bucket.values[i].value));
  }
  const auto unanswered = std::ranges::count_if(asked, [](const Keys& keys) { return !keys.empty(); });
  return CheckEqual("the number of buckets that a lookup left out", unanswered, 0);
}

Status KeyedLoad::CheckValue(int32_t key, std::optional<std::string_view> value) const {
  if (!value) return Error(ErrorCode::kCorruptRecord, "order {} was written but is not found", key);
  WEIR_ASSIGN_OR_RETURN(const KvValue stored, KvValue::Parse(*value));
  Arena arena;
  Order found;
  WEIR_RETURN_IF_ERROR(rows_.Decode(stored.row, arena, found));
  return CheckOrder(found, history_.Expected(key, arena));
}

}  // namespace weir::bench
