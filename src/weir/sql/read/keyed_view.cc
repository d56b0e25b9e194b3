// ViewKeyedRows(), of views.h.
//
// The lake's columns are far quicker to scan than a bucket's own rows. So where a bucket's changelog has gone only a
// little beyond the lake, it is read as the lake's rows, less those whose keys have changed since, and then the last
// row of each such key. Any other bucket is read from its own rows, and a partition that has gone from the lake alone.
#include <absl/container/flat_hash_set.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/keys.h"
#include "weir/sql/read/key_lookup.h"
#include "weir/sql/read/views.h"

namespace weir::sql {
namespace {

// Each thread of a scan may hold a tail.
constexpr int64_t kMostTailRecords = 250'000;
constexpr size_t kMostTailBytes = 16 * kMiB;

// The scan's columns, and then those of the key that it lacks.
struct MergeColumns {
  MergeColumns(const Scan& scan, const TableInfo& table) : all(scan.columns), wanted_count(all.size()) {
    for (const int32_t column : table.stored_key) {
      key_places.push_back(std::ranges::find(all, column) - all.begin());
      if (key_places.back() == std::ssize(all)) all.push_back(column);
    }
  }

  std::vector<int32_t> all;
  size_t wanted_count;
  std::vector<int32_t> key_places;
};

// What has happened to a bucket since the lake's snapshot.
struct Tail {
  absl::flat_hash_set<std::string> keys;
  std::vector<Batch> rows;  // Of the keys that now have one.
};

// Nothing if it is too large to hold, or no longer in the changelog.
Result<std::optional<Tail>> ReadTail(TableSource& source, BucketCut bucket, const MergeColumns& columns) {
  if (bucket.lake_end >= bucket.end) return Tail();
  bucket.start = bucket.lake_end;
  WEIR_ASSIGN_OR_RETURN(const NextRecords next, source.ReadLog({bucket, columns.all}));
  std::vector<client::LogRecords> changes;
  for (size_t size_bytes = 0;; size_bytes += lake::SizeBytesOf(*changes.back().rows)) {
    if (size_bytes > kMostTailBytes) return std::nullopt;
    Result<std::optional<client::LogRecords>> records = next();
    if (!records.ok() && records.error().code() == ErrorCode::kLogOffsetOutOfRange) return std::nullopt;
    WEIR_RETURN_IF_ERROR(records);
    if (!*records) break;
    changes.push_back(**std::move(records));
  }
  Tail tail;
  for (; !changes.empty(); changes.pop_back()) {
    const client::LogRecords& newest = changes.back();
    WEIR_ASSIGN_OR_RETURN(const lake::Keys keys, lake::Keys::Of(*newest.rows, columns.key_places));
    std::vector<int64_t> live;
    for (int64_t row = keys.size() - 1; row >= 0; --row) {
      const ChangeType type = newest.changes[row];
      const bool is_last = tail.keys.emplace(keys[row]).second;
      if (is_last && type != ChangeType::kDelete && type != ChangeType::kUpdateBefore) live.push_back(row);
    }
    WEIR_ASSIGN_OR_RETURN(tail.rows.emplace_back(),
                          lake::TakeRows(FirstColumns(newest.rows, columns.wanted_count), live));
  }
  return tail;
}

Result<Batch> Unchanged(const Batch& rows, const Tail& tail, const MergeColumns& columns) {
  Batch wanted = FirstColumns(rows, columns.wanted_count);
  if (tail.keys.empty()) return wanted;
  WEIR_ASSIGN_OR_RETURN(const lake::Keys keys, lake::Keys::Of(*rows, columns.key_places));
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < keys.size(); ++row) {
    if (!tail.keys.contains(keys[row])) kept.push_back(row);
  }
  return lake::TakeRows(wanted, kept);
}

class KeyedRows final : public TableView {
 public:
  KeyedRows(TableSource& source, bool with_lake)
      : TableView(source, source.info().schema().columns),
        with_lake_(with_lake && source.info().options.lake_format != LakeFormat::kHudi) {}

  std::string Method(const Scan& scan) const override {
    std::string method = Merges(scan) ? "lake snapshot merged with changelog" : "rows";
    if (IsCounted(scan)) method = "count from row counts";
    if (const auto lookup = KeyLookup::For(source(), scan)) {
      method = fmt::format("lookup of {} {}{}", lookup->key_count(), lookup->is_by_prefix() ? "key prefix" : "key",
                           lookup->key_count() == 1 ? ""
                           : lookup->is_by_prefix() ? "es"
                                                    : "s");
    }
    return method + (ReadsPastPartitions() ? ", and past partitions from the lake" : "");
  }

  std::optional<int64_t> EstimateRows(const Scan& scan) override {
    if (const auto lookup = KeyLookup::For(source(), scan)) return lookup->key_count();
    const Result<int64_t> count = source().CountRows();
    return count.ok() ? std::optional(*count) : std::nullopt;
  }

  Result<Splits> Plan(const Scan& scan) override {
    Splits splits;
    if (ReadsPastPartitions()) {
      Scan past = scan;
      past.wants_partition = [&](const std::string& name) {
        return !source().HasPartition(name) && scan.wants_partition(name);
      };
      WEIR_ASSIGN_OR_RETURN(std::vector<lake::Split> tiered, source().PlanLake(past));
      for (lake::Split& split : tiered) splits.push_back(std::move(split.open));
    }
    if (const auto lookup = KeyLookup::For(source(), scan)) {
      splits.emplace_back([this, lookup, columns = scan.columns] { return lookup->Read(source(), columns); });
    } else if (IsCounted(scan)) {
      WEIR_ASSIGN_OR_RETURN(const int64_t count, source().CountRows());
      splits.push_back(lake::CountOf(count));
    } else {
      WEIR_RETURN_IF_ERROR(AddBuckets(scan, splits));
    }
    return splits;
  }

 private:
  bool ReadsPastPartitions() const { return with_lake_ && table()->is_partitioned(); }
  // The lake is not told of a row whose TTL has passed.
  bool Merges(const Scan& scan) const { return with_lake_ && !scan.limit && !table()->options.kv_ttl; }
  // With no row before an update, or with a TTL, a bucket does not know how many rows it has.
  bool IsCounted(const Scan& scan) const {
    const TableOptions& options = table()->options;
    return scan.columns.empty() && options.changelog_image == ChangelogImage::kFull && !options.kv_ttl;
  }

  Status AddBuckets(const Scan& scan, Splits& splits) const {
    const MergeColumns columns(scan, *table());
    std::map<std::pair<std::string, BucketId>, Splits> tiered;
    if (Merges(scan)) {
      const auto wants = [&](const std::string& name) {
        return source().HasPartition(name) && scan.wants_partition(name);
      };
      WEIR_ASSIGN_OR_RETURN(std::vector<lake::Split> all, source().PlanLake({columns.all, scan.conditions, wants}));
      for (lake::Split& split : all) tiered[{split.partition_name, split.bucket}].push_back(std::move(split.open));
    }
    WEIR_ASSIGN_OR_RETURN(const Cut* const cut, source().cut());
    for (const BucketCut& bucket : cut->buckets) {
      if (!scan.wants_partition(bucket.partition_name)) continue;
      const OpenReader own_rows = [this, &bucket, wanted = scan.columns] { return source().ReadRows(bucket, wanted); };
      const auto files = tiered.find({bucket.partition_name, bucket.id.bucket});
      if (files == tiered.end() || bucket.lake_end == Offset() || bucket.end - bucket.lake_end > kMostTailRecords) {
        splits.push_back(own_rows);
      } else {
        AddMerged(bucket, columns, files->second, own_rows, splits);
      }
    }
    return {};
  }

  void AddMerged(const BucketCut& bucket, const MergeColumns& columns, const Splits& files, const OpenReader& own_rows,
                 Splits& splits) const {
    const auto shared = std::make_shared<lake::Shared<std::optional<Tail>>>(
        [this, &bucket, columns] { return ReadTail(source(), bucket, columns); });
    for (const OpenReader& file : files) {
      splits.emplace_back([shared, file, columns]() -> Result<std::unique_ptr<BatchReader>> {
        WEIR_ASSIGN_OR_RETURN(const std::optional<Tail>* const tail, shared->Get());
        if (!*tail) return lake::ReaderOf({});
        return lake::Transform(lake::Chain({file}),
                               [shared, tail, columns](const Batch& rows) { return Unchanged(rows, **tail, columns); });
      });
    }
    splits.emplace_back([shared, own_rows]() -> Result<std::unique_ptr<BatchReader>> {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Tail>* const tail, shared->Get());
      return *tail ? lake::ReaderOf((*tail)->rows) : own_rows();
    });
  }

  const bool with_lake_;
};

}  // namespace

std::unique_ptr<Relation> ViewKeyedRows(TableSource& source, bool with_lake) {
  return std::make_unique<KeyedRows>(source, with_lake);
}

}  // namespace weir::sql
