#include "weir/lake/iceberg/table.h"

#include <random>

#include "weir/lake/iceberg/bucket_writer.h"
#include "weir/lake/iceberg/compaction.h"
#include "weir/lake/iceberg/definition.h"
#include "weir/lake/iceberg/garbage.h"

namespace weir::lake::iceberg {
namespace {

// A Compact() takes on no further bucket once it has rewritten this much.
constexpr uint64_t kCompactedBytes = 128 * kMiB;
constexpr size_t kCompactedFiles = 1000;

int64_t RandomSnapshotId() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(1)(random);
}

std::string_view OperationOf(const Edits& edits) {
  bool adds = false;
  bool deletes = false;
  for (const auto& [tuple, edit] : edits) {
    deletes |= !edit.removed.empty();
    for (const Entry& entry : edit.added) (entry.file.content == Content::kData ? adds : deletes) = true;
  }
  if (!deletes) return "append";
  return adds ? "overwrite" : "delete";
}

class IcebergTable final : public Table {
 public:
  IcebergTable(std::shared_ptr<Warehouse> warehouse, const TableInfo& table, Metadata metadata)
      : warehouse_(std::move(warehouse)),
        context_(warehouse_->context),
        path_(LakePathOf(table)),
        owner_{context_.cluster, table.id},
        metadata_(std::move(metadata)) {}

  Status Open(std::shared_ptr<const TableInfo> table) {
    return Guarded([&]() -> Status {
      WEIR_ASSIGN_OR_RETURN(folder_, context_.storage.Locate(LocationOf(document())));
      for (const Snapshot& snapshot : SnapshotsOf(document())) {
        if (snapshot.offsets_path) last_tiered_ = {SnapshotId(snapshot.id), *snapshot.offsets_path};
      }
      WEIR_RETURN_IF_ERROR(warehouse_->metastore->Mend(path_));
      return Evolve(std::move(table));
    });
  }

  std::optional<TieredSnapshot> last_tiered() const override { return last_tiered_; }

  Status Evolve(std::shared_ptr<const TableInfo> table) override {
    if (table == layout_.table) return {};
    return Guarded([&]() -> Status {
      WEIR_RETURN_IF_ERROR(CheckFits(document(), *table));
      if (const Evolution evolution = EvolutionOf(document(), *table, owner_); !evolution.updates.empty()) {
        WEIR_RETURN_IF_ERROR(Update(evolution.requirements, evolution.updates, CurrentSnapshotOf(document())));
        WEIR_RETURN_IF_ERROR(CheckFits(document(), *table));
      }
      WEIR_ASSIGN_OR_RETURN(layout_, Layout::Of(document(), std::move(table)));
      return {};
    });
  }

  Result<std::unique_ptr<Commit>> Begin() override {
    return Guarded([&]() -> Result<std::unique_ptr<Commit>> {
      WEIR_RETURN_IF_ERROR(ReadContents());
      return std::make_unique<TieringCommit>(*this);
    });
  }

  Status Compact() override {
    if (!last_tiered_) return {};
    return Guarded([&]() -> Status {
      WEIR_RETURN_IF_ERROR(ReadContents());
      const Draft draft = NewDraft();
      Edits edits;
      WEIR_RETURN_IF_ERROR(contents_->has_equality_deletes() ? ConvertDeletes(draft, edits) : Merge(draft, edits));
      if (edits.empty()) return {};
      return Publish(draft, "replace", std::move(edits), last_tiered_->offsets_path);
    });
  }

  Status Expire(SnapshotId registered) override {
    if (!layout_.options.may_delete_files) return {};
    return Guarded([&]() -> Status {
      const WallTime now = context_.clock.Now();
      const std::set<int64_t> pinned = {registered.value, last_tiered_ ? last_tiered_->id.value : registered.value};
      const auto plan = [&] { return PlanExpiry(document(), layout_.options, owner_, pinned, now); };
      const auto is_idle = [](const Expiry& expiry) { return expiry.expired.empty() && expiry.thinned.empty(); };
      if (is_idle(plan())) return {};
      WEIR_RETURN_IF_ERROR(Refresh());
      const Expiry expiry = plan();
      return is_idle(expiry) ? Status() : CarryOut(expiry, now);
    });
  }

  Status RemoveOrphans() override {
    WEIR_RETURN_IF_ERROR(warehouse_->metastore->RemoveOldVersions(path_, metadata_));
    if (!layout_.options.may_delete_files) return {};
    return Guarded([&] {
      return RemoveUnusedFiles(context_.storage, layout_, *folder_, owner_, SnapshotsOf(document()), LastSequence(),
                               context_.clock.Now());
    });
  }

 private:
  class TieringCommit final : public Commit {
   public:
    explicit TieringCommit(IcebergTable& table) : table_(table), draft_(table.NewDraft()) {}

    Status Write(const BucketPlace& place, ChangeReader& changes) override {
      WEIR_ASSIGN_OR_RETURN(const Tuple tuple, draft_.layout.TupleOf(place));
      std::unique_lock lock(mutex_);
      if (!begun_.insert(tuple).second) {
        return Error(ErrorCode::kInvalidTable, "partition '{}' has the same values in Iceberg as another",
                     place.partition_name);
      }
      Bucket& bucket = table_.contents_->buckets()[tuple];
      lock.unlock();
      WEIR_ASSIGN_OR_RETURN(BucketEdit edit,
                            WriteChanges(draft_, table_.warehouse_->keys, tuple, bucket, place, changes));
      lock.lock();
      edits_[tuple] = std::move(edit);
      return {};
    }

    Result<SnapshotId> Finish(const std::string& offsets_path) override {
      return table_.Guarded([&]() -> Result<SnapshotId> {
        if (table_.contents_->has_equality_deletes()) WEIR_RETURN_IF_ERROR(table_.ConvertDeletes(draft_, edits_));
        const std::string_view operation = OperationOf(edits_);
        WEIR_RETURN_IF_ERROR(table_.Publish(draft_, operation, std::move(edits_), offsets_path));
        return SnapshotId(draft_.snapshot_id);
      });
    }

   private:
    IcebergTable& table_;
    const Draft draft_;
    std::mutex mutex_;
    std::set<Tuple> begun_;
    Edits edits_;
  };

  const Json& document() const { return metadata_.document; }
  int64_t LastSequence() const { return document().at("last-sequence-number"); }

  template <typename Work>
  auto Guarded(Work work) -> decltype(work()) {
    return ReadingJson(fmt::format("the metadata of the Iceberg table {}", path_), work);
  }

  Status ReadContents() {
    if (contents_) return {};
    const std::optional<int64_t> current = CurrentSnapshotOf(document());
    if (!current) {
      contents_.emplace();
      return {};
    }
    for (const Snapshot& snapshot : SnapshotsOf(document())) {
      if (snapshot.id != current) continue;
      WEIR_ASSIGN_OR_RETURN(contents_, Contents::Read(context_.storage, layout_, snapshot.manifest_list));
      return {};
    }
    return Error(ErrorCode::kCorruptRecord, "{} lacks its current snapshot", metadata_.location);
  }

  Draft NewDraft() const {
    const int64_t sequence = LastSequence() + 1;
    return {context_.storage,
            layout_,
            *folder_,
            context_.buffer_bytes,
            RandomSnapshotId(),
            sequence,
            FileNames(owner_, sequence).Next()};
  }

  // Fluss's tiering job has left them. They go from all buckets at once, since one is enough to stop some readers.
  Status ConvertDeletes(const Draft& draft, Edits& edits) {
    for (auto& [tuple, bucket] : contents_->buckets()) {
      if (bucket.FilesOf(Content::kEqualityDeletes).empty()) continue;
      WEIR_RETURN_IF_ERROR(ConvertEqualityDeletes(draft, warehouse_->keys, tuple, bucket, edits[tuple]));
    }
    return {};
  }

  // It goes on from the bucket at which it last stopped, so that a busy one does not starve the rest.
  Status Merge(const Draft& draft, Edits& edits) {
    std::map<Tuple, Bucket>& buckets = contents_->buckets();
    uint64_t size_bytes = 0;
    size_t file_count = 0;
    auto next = buckets.upper_bound(last_merged_);
    for (size_t left = buckets.size(); left > 0 && size_bytes < kCompactedBytes && file_count < kCompactedFiles;
         --left) {
      if (next == buckets.end()) next = buckets.begin();
      auto& [tuple, bucket] = *next++;
      if (bucket.is_compact) continue;
      WEIR_ASSIGN_OR_RETURN(std::optional<BucketEdit> edit, CompactBucket(draft, tuple, bucket));
      bucket.is_compact = !edit;
      if (!edit) continue;
      for (const File* file : edit->removed) size_bytes += file->size_bytes;
      file_count += edit->removed.size();
      edits[tuple] = *std::move(edit);
      last_merged_ = tuple;
    }
    return {};
  }

  Status Publish(const Draft& draft, std::string_view operation, Edits edits, const std::string& offsets_path) {
    WEIR_ASSIGN_OR_RETURN(Contents::Written written, contents_->Apply(draft, std::move(edits)));
    written.summary["operation"] = operation;
    written.summary[kCommitUserKey] = kCommitUser;
    written.summary[kOffsetsProperty] = offsets_path;
    // Java's library refuses a table whose times run backwards.
    const int64_t time = std::max(ToEpochMillis(context_.clock.Now()), document().at("last-updated-ms").get<int64_t>());
    Json snapshot = {
        {"snapshot-id", draft.snapshot_id},       {"sequence-number", draft.sequence}, {"timestamp-ms", time},
        {"manifest-list", written.manifest_list}, {"schema-id", layout_.schema_id},    {"summary", written.summary}};
    if (const std::optional<int64_t> parent = CurrentSnapshotOf(document())) snapshot["parent-snapshot-id"] = *parent;
    Json move_main = ItemsAt(ItemsAt(document(), "refs"), kMainBranch);  // With its own retention, if it has any.
    move_main.update({{"action", "set-snapshot-ref"},
                      {"ref-name", kMainBranch},
                      {"type", "branch"},
                      {"snapshot-id", draft.snapshot_id}});
    // Compaction would lose a column that another engine has added since.
    const Json same_schema = {{"type", "assert-current-schema-id"}, {"current-schema-id", layout_.schema_id}};
    WEIR_RETURN_IF_ERROR(Update(Json::array({SameTableAs(document()), SameSnapshotAs(document()), same_schema}),
                                Json::array({{{"action", "add-snapshot"}, {"snapshot", snapshot}}, move_main}),
                                draft.snapshot_id));
    last_tiered_ = {SnapshotId(draft.snapshot_id), offsets_path};
    return {};
  }

  // Someone may have tagged a snapshot, which no requirement would notice.
  Status Refresh() {
    const Json before = Json::array({SameTableAs(document()), SameSnapshotAs(document())});
    WEIR_ASSIGN_OR_RETURN(metadata_, warehouse_->metastore->Refresh(path_, std::move(metadata_)));
    return before == Json::array({SameTableAs(document()), SameSnapshotAs(document())}) ? Status() : Overtaken();
  }

  // Files go only after their snapshots have. Those that a kill leaves behind are orphans.
  Status CarryOut(const Expiry& expiry, WallTime now) {
    Json ids = Json::array();
    for (const Snapshot& snapshot : expiry.expired) ids.push_back(snapshot.id);
    for (const Snapshot& snapshot : expiry.thinned) ids.push_back(snapshot.id);
    const std::vector<Snapshot> listed = SnapshotsOf(document());
    const bool ends_gap = std::ranges::any_of(expiry.expired, [&](const Snapshot& snapshot) {
      const auto next = std::ranges::upper_bound(listed, snapshot.sequence, {}, &Snapshot::sequence);
      return next != listed.end() && next->sequence > snapshot.sequence + 1;
    });
    const std::optional<int64_t> current = CurrentSnapshotOf(document());
    WEIR_RETURN_IF_ERROR(Update(Json::array({SameTableAs(document()), SameSnapshotAs(document())}),
                                Json::array({{{"action", "remove-snapshots"}, {"snapshot-ids", ids}}}), current));

    WEIR_RETURN_IF_ERROR(RemoveExpiredFiles(context_.storage, layout_, *folder_, expiry, current));
    if (!ends_gap) return {};
    return RemoveUnusedFiles(context_.storage, layout_, *folder_, owner_, expiry.kept, LastSequence(), now);
  }

  // A REST catalog may answer with another's commit in it too, which nothing that is held here knows of.
  Status Update(const Json& requirements, const Json& updates, std::optional<int64_t> snapshot_after) {
    WEIR_ASSIGN_OR_RETURN(metadata_, warehouse_->metastore->Commit(path_, std::move(metadata_), requirements, updates));
    return CurrentSnapshotOf(document()) == snapshot_after ? Status() : Overtaken();
  }

  Error Overtaken() const {
    return Error(ErrorCode::kStorage, "another writer has changed the Iceberg table {}", path_);
  }

  const std::shared_ptr<Warehouse> warehouse_;
  const CatalogContext& context_;
  const TablePath path_;
  const Owner owner_;
  Metadata metadata_;
  std::optional<Location> folder_;
  Layout layout_;
  std::optional<TieredSnapshot> last_tiered_;
  std::optional<Contents> contents_;
  Tuple last_merged_;
};

}  // namespace

Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Warehouse> warehouse, std::shared_ptr<const TableInfo> table,
                                         Metadata metadata) {
  auto opened = std::make_unique<IcebergTable>(std::move(warehouse), *table, std::move(metadata));
  WEIR_RETURN_IF_ERROR(opened->Open(std::move(table)));
  return opened;
}

}  // namespace weir::lake::iceberg
