#include "weir/lake/hudi/table.h"

#include <mutex>
#include <set>

#include "weir/lake/hudi/bucket_writer.h"
#include "weir/lake/hudi/java_properties.h"

namespace weir::lake::hudi {
namespace {

constexpr std::string_view kPartitionFile = ".hoodie_partition_metadata";
constexpr size_t kFilesToJoin = 8;

// Neighbours in a log's bucket that are due to become one file: kFilesToJoin of them, or as many as fit in one. None is
// over half of the whole, so a row is rewritten only as its file doubles.
std::span<const BaseFile> FindSmallFiles(std::span<const BaseFile> files, uint64_t file_bytes) {
  for (size_t first = 0; first < files.size(); ++first) {
    uint64_t total_bytes = 0;
    uint64_t largest_bytes = 0;
    size_t end = first;
    for (; end < files.size() && total_bytes + files[end].size_bytes <= file_bytes; ++end) {
      total_bytes += files[end].size_bytes;
      largest_bytes = std::max(largest_bytes, files[end].size_bytes);
    }
    const bool are_enough = end - first >= (end < files.size() ? 2 : kFilesToJoin);
    if (are_enough && 2 * largest_bytes <= total_bytes) return files.subspan(first, end - first);
  }
  return {};
}

class NoChanges final : public ChangeReader {
 public:
  Result<std::optional<Changes>> Next() override { return std::nullopt; }
};

class HudiTable final : public Table {
 public:
  HudiTable(const CatalogContext& context, Location folder, Layout layout, Timeline timeline, FileGroups groups)
      : context_(context),
        folder_(std::move(folder)),
        layout_(std::move(layout)),
        timeline_(std::move(timeline)),
        groups_(std::move(groups)) {
    for (const auto& [place, files] : groups_.live()) unexamined_.insert(place);
  }

  Status LoadOptions() {
    const Location file = folder_ / kOptionsFile;
    WEIR_ASSIGN_OR_RETURN(std::optional<Buffer> stored, file.Get());
    if (!stored && timeline_.actions().all.empty()) {
      WEIR_RETURN_IF_ERROR(file.PutIfAbsent(PropertiesText(layout_.FlinkOptions())));
      WEIR_ASSIGN_OR_RETURN(stored, file.Get());
    }
    if (stored) options_text_ = stored->view();
    return CommitDefinition();
  }

  std::optional<TieredSnapshot> last_tiered() const override { return timeline_.last_tiered(); }

  Status Evolve(std::shared_ptr<const TableInfo> table) override {
    if (table == layout_.table) return {};
    WEIR_ASSIGN_OR_RETURN(layout_, Layout::Of(std::move(table), layout_.RecordKeyNames()));
    return CommitDefinition();
  }

  // Hudi cleans by default, and must: every commit leaves a copy of each file that it changes.
  Result<std::unique_ptr<Commit>> Begin() override {
    if (layout_.options.cleans && last_tiered()) WEIR_RETURN_IF_ERROR(Expire(last_tiered()->id));
    return std::make_unique<Tiering>(*this);
  }

  // A primary-key bucket is always one file.
  Status Compact() override {
    if (layout_.table->has_primary_key() || !last_tiered()) return {};
    const Draft draft = timeline_.Begin(context_.clock.Now());
    Edit edit{.operation = "CLUSTER"};
    for (uint64_t done_bytes = 0; !unexamined_.empty() && std::cmp_less(done_bytes, layout_.options.file_bytes);) {
      const BucketPath place = std::move(unexamined_.extract(unexamined_.begin()).value());
      const std::span<const BaseFile> files = FindSmallFiles(groups_.LiveIn(place), layout_.options.file_bytes);
      if (files.empty()) continue;
      WEIR_ASSIGN_OR_RETURN(edit.written.emplace_back(), JoinFiles(JobFor(draft, place), files));
      edit.ended.insert(edit.ended.end(), files.begin() + 1, files.end());
      for (const BaseFile& file : files) done_bytes += file.size_bytes;
    }
    return edit.written.empty() ? Status() : Publish(draft, edit, last_tiered()->offsets_path);
  }

  Status Expire(SnapshotId registered) override {
    const Actions& actions = timeline_.actions();
    const int64_t oldest_retained = std::ssize(actions.all) - 1 - layout_.options.retained_commits;
    if (oldest_retained < 0 || !last_tiered()) return {};
    const Instant horizon = std::min({actions.all[oldest_retained].instant, registered, last_tiered()->id,
                                      actions.first_savepoint.value_or(registered)});
    // The files go first: only its entry keeps readers from the groups that a commit ended.
    WEIR_RETURN_IF_ERROR(groups_.Clean(folder_, horizon));
    return timeline_.Trim(horizon, layout_.options.timeline_commits);
  }

  Status RemoveOrphans() override { return timeline_.RemoveOrphans(); }

 private:
  class Tiering final : public Commit {
   public:
    explicit Tiering(HudiTable& table)
        : table_(table),
          draft_(table.timeline_.Begin(table.context_.clock.Now())),
          edit_{.operation = table.layout_.table->has_primary_key() ? "UPSERT" : "INSERT"} {}

    Status Write(const BucketPlace& place, ChangeReader& changes) override {
      const std::string partition = table_.layout_.PartitionPath(place.partition_name);
      WEIR_RETURN_IF_ERROR(WriteBucket({partition, place.bucket}, place.replaces, changes));
      if (!place.replaces || place.bucket != BucketId(0)) return {};
      // A partition that is created again may have fewer buckets than it had.
      const auto& live = table_.groups_.live();
      for (auto old = live.lower_bound({partition, BucketId(place.bucket_count)});
           old != live.end() && old->first.partition == partition; ++old) {
        NoChanges none;
        WEIR_RETURN_IF_ERROR(WriteBucket(old->first, /*replaces=*/true, none));
      }
      return {};
    }

    Result<SnapshotId> Finish(const std::string& offsets_path) override {
      WEIR_RETURN_IF_ERROR(table_.Publish(draft_, edit_, offsets_path));
      return draft_.instant;
    }

   private:
    Status WriteBucket(const BucketPath& place, bool replaces, ChangeReader& changes) {
      const BucketJob job = table_.JobFor(draft_, place);
      const std::span<const BaseFile> live = table_.groups_.LiveIn(place);
      WEIR_ASSIGN_OR_RETURN(const WrittenFiles written,
                            table_.layout_.table->has_primary_key()
                                ? MergeChanges(job, live.empty() ? nullptr : &live.front(), replaces, changes)
                                : AppendRows(job, live, changes));
      const std::scoped_lock lock(mutex_);
      edit_.written.insert(edit_.written.end(), written.begin(), written.end());
      return {};
    }

    HudiTable& table_;
    const Draft draft_;
    std::mutex mutex_;
    Edit edit_;
  };

  BucketJob JobFor(const Draft& draft, const BucketPath& place) const {
    return {context_, layout_, folder_, draft, place};
  }

  // Readers take the columns from the last commit, so a change of definition is a commit, with no rows and no marks.
  Status CommitDefinition() {
    std::string wanted = PropertiesText(layout_.FlinkOptions());
    if (wanted == options_text_) return {};
    const Result<int64_t> stored_schema = ParseInteger(ParseProperties(options_text_)[std::string(kSchemaIdOption)]);
    if (stored_schema.ok() && *stored_schema > layout_.table->schema_id.value) {
      return Error(ErrorCode::kStorage, "{} has columns that this node does not know of yet", folder_.uri());
    }
    const Draft draft = timeline_.Begin(context_.clock.Now());
    WEIR_RETURN_IF_ERROR((draft.folder / kOptionsFile).Put(wanted));
    options_text_ = std::move(wanted);
    return Publish(draft, {.operation = "ALTER_SCHEMA"}, std::nullopt);
  }

  // Java's readers take a folder for a partition only if it has this file.
  Status StageNewPartitions(const Draft& draft, const Edit& edit) const {
    std::set<std::string> partitions;
    for (const Edit::Written& written : edit.written) partitions.insert(written.file.place.partition);
    for (const std::string& partition : partitions) {
      if (groups_.HasPartition(partition)) continue;
      WEIR_RETURN_IF_ERROR(
          (draft.folder / partition / kPartitionFile)
              .Put(PropertiesText({{"commitTime", std::to_string(draft.instant.value)},
                                   {"partitionDepth", std::to_string(layout_.table->partition_key.size())}})));
    }
    return {};
  }

  Status Publish(const Draft& draft, const Edit& edit, const std::optional<std::string>& offsets_path) {
    WEIR_RETURN_IF_ERROR(StageNewPartitions(draft, edit));
    Properties extra = {{"schema", layout_.avro_schema}};
    if (offsets_path) {
      extra.emplace("commit-user", kCommitUser);
      extra.emplace(kOffsetsProperty, *offsets_path);
    }
    WEIR_ASSIGN_OR_RETURN(const std::string metadata, edit.Encode(extra));
    WEIR_RETURN_IF_ERROR(timeline_.Commit(draft, metadata, !edit.ended.empty(), offsets_path, context_.clock.Now()));
    groups_.Apply(edit, draft.instant);
    for (const Edit::Written& written : edit.written) unexamined_.insert(written.file.place);
    return {};
  }

  const CatalogContext& context_;
  const Location folder_;
  Layout layout_;
  Timeline timeline_;
  FileGroups groups_;
  std::string options_text_;         // Of kOptionsFile.
  std::set<BucketPath> unexamined_;  // Changed since Compact() last looked at them.
};

}  // namespace

Result<std::unique_ptr<Table>> OpenTable(const CatalogContext& context, const Location& folder, Layout layout) {
  WEIR_ASSIGN_OR_RETURN(Timeline timeline, Timeline::Load(folder, {context.cluster, layout.table->id}));
  WEIR_ASSIGN_OR_RETURN(FileGroups groups, FileGroups::List(folder, timeline.actions().all));
  auto table = std::make_unique<HudiTable>(context, folder, std::move(layout), std::move(timeline), std::move(groups));
  WEIR_RETURN_IF_ERROR(table->LoadOptions());
  return table;
}

}  // namespace weir::lake::hudi
