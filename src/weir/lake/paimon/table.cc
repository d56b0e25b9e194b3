// OpenTable(), of table.h.
#include "weir/lake/paimon/table.h"

#include <mutex>

#include "weir/lake/paimon/cleanup.h"
#include "weir/lake/paimon/data_files.h"

namespace weir::lake::paimon {
namespace {

// Each loss of the race for a schema's id means that another writer has added one.
constexpr int kEvolveAttempts = 8;
// What it costs to open and to remove a file, in bytes of a merge.
constexpr uint64_t kFileCostBytes = 64 * kKiB;

struct Change {
  std::string_view kind;
  std::vector<Entry> entries;
  std::vector<Entry> changelog;
  std::string offsets_path;
};

void AddFiles(std::vector<DataFile> files, std::vector<Entry>& entries) {
  for (DataFile& file : files) entries.push_back({false, std::make_shared<const DataFile>(std::move(file))});
}

// Numbers the rows of a log's files.
void Number(std::vector<DataFile>& files, int64_t& next_sequence) {
  for (DataFile& file : files) {
    file.first_sequence = next_sequence;
    next_sequence += file.row_count;
    file.last_sequence = next_sequence - 1;
  }
}

// Brings `schema`, which was the latest, up to the table's definition, in the lake too.
Result<LakeSchema> EvolveSchema(const Location& root, LakeSchema schema, const TableInfo& table, const Owner& owner,
                                const Clock& clock) {
  const SchemaFolder folder(root);
  const std::optional<std::string> first_owner = schema.owner();
  for (int attempt = 0; attempt < kEvolveAttempts; ++attempt) {
    WEIR_RETURN_IF_ERROR(CheckFits(schema, table));
    LakeSchema evolved = Evolved(schema, table, owner);
    if (evolved == schema) return schema;
    WEIR_RETURN_IF_ERROR(Options::Parse(evolved.options, table.has_primary_key()));

    WEIR_ASSIGN_OR_RETURN(std::optional<LakeSchema> latest, folder.ReadLatest());
    if (!latest || (latest->owner() != first_owner && latest->owner() != owner.ToText())) break;
    if (latest->id != schema.id) {
      schema = *std::move(latest);
      continue;
    }
    ++evolved.id;
    WEIR_ASSIGN_OR_RETURN(const bool added, folder.Add(evolved, clock.Now()));
    if (added) return evolved;
  }
  return Error(ErrorCode::kStorage, "another writer has changed the schema of {}", root.uri());
}

class PaimonTable final : public Table {
 public:
  PaimonTable(const CatalogContext& context, std::shared_ptr<const Layout> layout,
              std::shared_ptr<const TableInfo> table)
      : clock_(context.clock),
        buffer_bytes_(context.buffer_bytes),
        snapshots_(layout->root, layout->owner),
        layout_(std::move(layout)),
        table_(std::move(table)) {}

  Status Load() {
    WEIR_ASSIGN_OR_RETURN(const SnapshotFolder::Listing listing, snapshots_.List());
    if (listing.latest == 0) return {};
    WEIR_ASSIGN_OR_RETURN(const Snapshot earliest, snapshots_.Require(listing.earliest));
    cleaner_.Note(earliest);
    WEIR_ASSIGN_OR_RETURN(head_, snapshots_.Require(listing.latest));
    WEIR_RETURN_IF_ERROR(CheckSchemaIsCurrent());
    WEIR_ASSIGN_OR_RETURN(contents_, Contents::Require(*layout_, *head_));
    UnsettleAll();
    WEIR_RETURN_IF_ERROR(FindLastTiered(listing.earliest));
    return snapshots_.MendLatestHint(listing.latest);
  }

  std::optional<TieredSnapshot> last_tiered() const override { return last_tiered_; }

  Status Evolve(std::shared_ptr<const TableInfo> table) override {
    if (table == table_) return {};
    WEIR_ASSIGN_OR_RETURN(LakeSchema schema,
                          EvolveSchema(layout_->root, layout_->schema, *table, layout_->owner, clock_));
    if (schema.id != layout_->schema.id) {
      WEIR_ASSIGN_OR_RETURN(layout_, Layout::Make(layout_->root, layout_->owner, std::move(schema)));
      UnsettleAll();
    }
    table_ = std::move(table);
    return {};
  }

  Result<std::unique_ptr<Commit>> Begin() override { return std::make_unique<Append>(*this); }

  // Buckets take turns, and no merge is begun once a file's worth has been rewritten.
  Status Compact() override {
    if (!last_tiered_ || unsettled_.empty()) return {};
    Names names(layout_->owner, next_id());
    const DataFileWriter writer{*layout_, names, buffer_bytes_, NowMillis()};
    Change change{.kind = "COMPACT", .offsets_path = last_tiered_->offsets_path};
    uint64_t work_bytes = 0;
    while (!unsettled_.empty() && work_bytes < layout_->options.target_file_bytes) {
      const auto next = unsettled_.upper_bound(last_compacted_);
      last_compacted_ = unsettled_.extract(next == unsettled_.end() ? unsettled_.begin() : next).value();
      for (const Merge& merge : PlanMerges(*layout_, contents_.BucketAt(last_compacted_), buffer_bytes_ / 2)) {
        if (work_bytes >= layout_->options.target_file_bytes) break;
        const size_t entry_count = change.entries.size();
        WEIR_RETURN_IF_ERROR(Rewrite(writer, merge, change.entries));
        work_bytes += merge.size_bytes() + (change.entries.size() - entry_count) * kFileCostBytes;
      }
    }
    return change.entries.empty() ? Status() : Publish(names, change);
  }

  Status Expire(SnapshotId registered) override {
    if (!head_) return {};
    const int64_t lowest_kept = std::min(registered.value, last_tiered_ ? last_tiered_->id.value : head_->id);
    return cleaner_.Expire(*layout_, *head_, lowest_kept, clock_.Now());
  }

  Status RemoveOrphans() override { return head_ ? cleaner_.RemoveOrphans(*layout_, *head_, contents_) : Status(); }

 private:
  class Append final : public Commit {
   public:
    explicit Append(PaimonTable& table)
        : table_(table),
          layout_(*table.layout_),
          names_(layout_.owner, table.next_id()),
          writer_{layout_, names_, table.buffer_bytes_, table.NowMillis()} {}

    Status Write(const BucketPlace& place, ChangeReader& changes) override {
      WEIR_ASSIGN_OR_RETURN(std::string partition, layout_.PartitionOf(*table_.table_, place.partition_name));
      const bool hashed = layout_.has_bucket_key();
      const DataFile like{.place = {std::move(partition), hashed ? place.bucket.value : 0},
                          .bucket_count = hashed ? place.bucket_count : -1};
      const Contents::Bucket& before = table_.contents_.BucketAt(like.place);
      if (layout_.has_primary_key()) WEIR_RETURN_IF_ERROR(CheckBucketCount(place, like));
      WEIR_ASSIGN_OR_RETURN(WrittenFiles written, writer_.Write(like, place.bucket, before.next_sequence, changes));

      const std::scoped_lock lock(mutex_);
      if (!layout_.has_primary_key()) {
        Number(written.data, next_sequences_.try_emplace(like.place, before.next_sequence).first->second);
      } else if (place.replaces) {
        for (const FilePointer& file : before.files) change_.entries.push_back({true, file});
        if (!before.files.empty()) change_.kind = "OVERWRITE";
      }
      AddFiles(std::move(written.data), change_.entries);
      AddFiles(std::move(written.changelog), change_.changelog);
      return {};
    }

    Result<SnapshotId> Finish(const std::string& offsets_path) override {
      change_.offsets_path = offsets_path;
      WEIR_RETURN_IF_ERROR(table_.Publish(names_, change_));
      return table_.last_tiered_->id;
    }

   private:
    // A partition that was dropped, and made again with another count, would have a key in two buckets.
    Status CheckBucketCount(const BucketPlace& place, const DataFile& like) const {
      const auto& buckets = table_.contents_.buckets();
      const auto other = buckets.lower_bound({like.place.partition, 0});
      if (other == buckets.end() || other->first.partition != like.place.partition) return {};
      const int32_t count = (*other->second.files.begin())->bucket_count;
      if (count == like.bucket_count) return {};
      return Error(ErrorCode::kInvalidTable,
                   "partition '{}' has {} buckets, but its earlier rows in {} have {}: drop that partition in Paimon",
                   place.partition_name, like.bucket_count, layout_.root.uri(), count);
    }

    PaimonTable& table_;
    const Layout& layout_;
    Names names_;
    const DataFileWriter writer_;
    std::mutex mutex_;
    Change change_{.kind = "APPEND"};
    std::map<Place, int64_t> next_sequences_;
  };

  int64_t next_id() const { return head_ ? head_->id + 1 : 1; }
  // Readers find a snapshot by its time with a binary search.
  int64_t NowMillis() const { return std::max(ToEpochMillis(clock_.Now()), head_ ? head_->time_millis : 0); }

  // Another writer may have added a column and committed since the schema was read. Merging its files without that
  // column would lose it.
  Status CheckSchemaIsCurrent() const {
    if (head_->schema_id <= layout_->schema.id) return {};
    return Error(ErrorCode::kStorage, "another writer has changed the schema of {}", layout_->root.uri());
  }

  Status FindLastTiered(int64_t earliest) {
    Snapshot snapshot = *head_;
    while (snapshot.user != kCommitUser) {
      if (snapshot.id == earliest) return {};
      WEIR_ASSIGN_OR_RETURN(snapshot, snapshots_.Require(snapshot.id - 1));
    }
    if (!snapshot.offsets_path) {
      return Error(ErrorCode::kCorruptRecord, "snapshot {} of {} is by {} but has no {}", snapshot.id,
                   layout_->root.uri(), kCommitUser, kOffsetsProperty);
    }
    last_tiered_ = {SnapshotId(snapshot.id), *snapshot.offsets_path};
    return {};
  }

  void UnsettleAll() {
    for (const auto& [place, bucket] : contents_.buckets()) unsettled_.insert(place);
  }

  Status Rewrite(const DataFileWriter& writer, const Merge& merge, std::vector<Entry>& entries) const {
    WEIR_ASSIGN_OR_RETURN(std::vector<DataFile> files, writer.Rewrite(merge));
    if (!layout_->has_primary_key()) {
      int64_t next_sequence = merge.runs.front().front()->first_sequence;
      Number(files, next_sequence);
    }
    for (const std::vector<FilePointer>& run : merge.runs) {
      for (const FilePointer& file : run) entries.push_back({true, file});
    }
    AddFiles(std::move(files), entries);
    return {};
  }

  Status WriteChangelog(Names& names, std::span<const Entry> entries, Snapshot& snapshot) const {
    if (entries.empty()) return {};
    Contents changelog;
    WEIR_ASSIGN_OR_RETURN(const std::vector<ManifestSummary> manifests, changelog.Append(*layout_, names, entries));
    WEIR_ASSIGN_OR_RETURN(snapshot.changelog, ManifestFolder(layout_->root).WriteList(names.List(), manifests));
    snapshot.changelog_rows = changelog.row_count();
    return {};
  }

  Status Publish(Names& names, const Change& change) {
    // The contents run ahead of the lake until the commit is known to count.
    if (std::exchange(publishing_, true)) return Error(ErrorCode::kStorage, "an earlier commit has failed");
    Snapshot snapshot{.id = next_id(),
                      .schema_id = layout_->schema.id,
                      .user = std::string(kCommitUser),
                      .kind = std::string(change.kind),
                      .time_millis = NowMillis(),
                      .offsets_path = change.offsets_path,
                      .index_manifest = head_ ? head_->index_manifest : std::nullopt,
                      .watermark = head_ ? head_->watermark : std::nullopt};
    const ManifestFolder folder(layout_->root);
    WEIR_RETURN_IF_ERROR(contents_.MergeManifests(*layout_, names));
    WEIR_ASSIGN_OR_RETURN(snapshot.base, folder.WriteList(names.List(), contents_.manifests()));
    const int64_t rows_before = contents_.row_count();
    WEIR_ASSIGN_OR_RETURN(const std::vector<ManifestSummary> delta, contents_.Append(*layout_, names, change.entries));
    WEIR_ASSIGN_OR_RETURN(snapshot.delta, folder.WriteList(names.List(), delta));
    snapshot.total_rows = contents_.row_count();
    snapshot.delta_rows = snapshot.total_rows - rows_before;
    WEIR_RETURN_IF_ERROR(WriteChangelog(names, change.changelog, snapshot));
    WEIR_RETURN_IF_ERROR(snapshots_.Publish(head_, snapshot));

    publishing_ = false;
    for (const Entry& entry : change.entries) unsettled_.insert(entry.file->place);
    last_tiered_ = {SnapshotId(snapshot.id), change.offsets_path};
    cleaner_.Note(snapshot);
    head_ = std::move(snapshot);
    return {};
  }

  const Clock& clock_;
  const size_t buffer_bytes_;
  const SnapshotFolder snapshots_;
  std::shared_ptr<const Layout> layout_;
  std::shared_ptr<const TableInfo> table_;
  std::optional<Snapshot> head_;
  std::optional<TieredSnapshot> last_tiered_;
  Contents contents_;
  bool publishing_ = false;
  std::set<Place> unsettled_;  // Those that may be due for compaction.
  Place last_compacted_;
  Cleaner cleaner_;
};

}  // namespace

Result<std::unique_ptr<Table>> OpenTable(const CatalogContext& context, const Location& root, LakeSchema schema,
                                         std::shared_ptr<const TableInfo> table) {
  const Owner owner{context.cluster, table->id};
  WEIR_ASSIGN_OR_RETURN(schema, EvolveSchema(root, std::move(schema), *table, owner, context.clock));
  WEIR_ASSIGN_OR_RETURN(auto layout, Layout::Make(root, owner, std::move(schema)));
  auto opened = std::make_unique<PaimonTable>(context, std::move(layout), std::move(table));
  WEIR_RETURN_IF_ERROR(opened->Load());
  return opened;
}

}  // namespace weir::lake::paimon
