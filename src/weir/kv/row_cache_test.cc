#include "weir/kv/row_cache.h"

#include <map>
#include <optional>
#include <random>

#include <gtest/gtest.h>

namespace weir {
namespace {

using Rows = std::map<std::string, std::string>;

void Put(RowCache& cache, std::string_view key, std::string_view value) { cache.Put(std::array{KeyValue{key, value}}); }

// Nothing if the cache does not know the key.
std::optional<std::string> Find(RowCache& cache, std::string_view key) {
  std::vector<RowCache::Wanted> wanted = {{key, 0}};
  std::string value;
  cache.Settle(wanted, [&value](size_t /*index*/, std::string_view found) { value = found; });
  return wanted.empty() ? std::optional(value) : std::nullopt;
}

void FlushAll(RowCache& cache) {
  cache.Freeze();
  cache.KeepFrozen();
}

void EvictAll(RowCache& cache) {
  while (cache.EvictOldest()) continue;
}

void ExpectRows(WriteBuffer& buffer, const Rows& rows) {
  using List = std::vector<std::pair<const std::string, std::string>>;
  List visited;
  const auto note = [&visited](KeyValue row) {
    visited.emplace_back(row.key, row.value);
    return true;
  };
  buffer.VisitAllInOrder(note);
  EXPECT_EQ(std::exchange(visited, {}), List(rows.begin(), rows.end()));
  buffer.VisitInOrder("", note);
  EXPECT_EQ(visited, List(rows.begin(), rows.end()));
}

TEST(RowCache, ForgetsOnlyWhatIsFlushedAndNeverChangesAFrozenRow) {
  std::mt19937 random(1);
  RowCache cache;
  Rows unflushed;
  Rows frozen;
  Rows newest;
  for (int step = 0; step < 4000 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const std::string written = "the same lead " + std::to_string(random() % 60);
    const std::string value(random() % 4 == 0 ? 0 : random() % 300, static_cast<char>('a' + step % 26));
    Put(cache, written, newest[written] = unflushed[written] = value);
    if (random() % 3 == 0) cache.EvictOldest();
    if (random() % 15 == 0 && cache.frozen() != nullptr) {
      ExpectRows(*cache.frozen(), std::exchange(frozen, {}));
      cache.KeepFrozen();
    } else if (random() % 15 == 0 && cache.frozen() == nullptr) {
      cache.Freeze();
      frozen = std::exchange(unflushed, {});
    }
    if (random() % 3 == 0) ExpectRows(cache.unflushed(), unflushed);

    const auto& [key, expected] = *std::next(newest.begin(), random() % newest.size());
    const std::optional<std::string> found = Find(cache, key);
    if (found || unflushed.contains(key) || frozen.contains(key)) {
      EXPECT_EQ(found, expected);
    }
  }
  EXPECT_TRUE(cache.has_evicted());

  if (cache.frozen() != nullptr) cache.KeepFrozen();
  FlushAll(cache);
  EvictAll(cache);
  EXPECT_EQ(cache.kept_bytes(), 0);
  for (const auto& [key, value] : newest) EXPECT_EQ(Find(cache, key), std::nullopt);
}

TEST(RowCache, AHotKeyTakesNoMoreRoomHoweverOftenItIsWrittenAndFlushed) {
  RowCache cache;
  for (int i = 0; i < 5000; ++i) {
    Put(cache, "hot", std::string(200 + i % 100, 'v'));
    ASSERT_LT(cache.unflushed().size_bytes() + cache.kept_bytes(), 8 * kKiB);
    if (i > 2500) FlushAll(cache);
  }
}

TEST(RowCache, ARowThatIsReadOutlastsOneThatIsNot) {
  RowCache cache;
  Put(cache, "read", "1");
  Put(cache, "idle", "2");
  FlushAll(cache);
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_EQ(Find(cache, "read"), "1");
    EXPECT_TRUE(cache.EvictOldest());
  }
  EXPECT_EQ(Find(cache, "idle"), std::nullopt);
}

TEST(RowCache, ADeletedRowGivesBackItsRoom) {
  RowCache cache;
  Put(cache, "large", std::string(kMiB, 'v'));
  FlushAll(cache);
  Put(cache, "large", "");
  EXPECT_TRUE(cache.EvictOldest());
  EXPECT_LT(cache.unflushed().size_bytes() + cache.kept_bytes(), kMiB / 2);
}

TEST(RowCache, RowsThatAreAllOverwrittenAgainAndAgainSettleIntoTheSameMemory) {
  RowCache cache;
  const std::string value(1000, 'v');
  for (int round = 0; round < 10; ++round) {
    for (int key = 0; key < 4000; ++key) Put(cache, std::to_string(key * 7 % 4000), value);
    FlushAll(cache);
  }
  EXPECT_LT(cache.kept_bytes(), 2 * 4000 * value.size());
}

}  // namespace
}  // namespace weir
