#include "weir/lake/lance/lance.h"

#include <algorithm>

#include <arrow/array/array_primitive.h>

#include "weir/base/logging.h"
#include "weir/lake/lance/dataset.h"

namespace weir::lake::lance {
namespace {

// worker.py merges no fewer fragments than this, and most commits add one.
constexpr int kCommitsBetweenCompactions = 8;

// Where a table stands in the lake.
struct Head {
  int64_t version = 0;
  std::optional<TieredSnapshot> last_tiered;

  void AdvanceWith(const std::string& offsets_path) { last_tiered = {SnapshotId(++version), offsets_path}; }
};

// Lance knows nothing of buckets, so they share a file.
class LanceCommit final : public Commit {
 public:
  LanceCommit(Draft draft, Head& head, TablePath path)
      : draft_(std::move(draft)), head_(head), path_(std::move(path)) {}

  Status Write(const BucketPlace& place, ChangeReader& changes) override {
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const std::optional<Changes> next, changes.Next());
      if (!next) return {};
      const std::scoped_lock lock(mutex_);
      WEIR_RETURN_IF_ERROR(written_);
      const Result<std::vector<Misfits>> misfits = draft_.Write(*next->rows);
      written_ = misfits.status();
      WEIR_RETURN_IF_ERROR(written_);
      for (const Misfits& each : *misfits) Report(each, place, *next);
    }
  }

  Result<SnapshotId> Finish(const std::string& offsets_path) override {
    WEIR_RETURN_IF_ERROR(written_);
    WEIR_RETURN_IF_ERROR(draft_.Append(offsets_path));
    head_.AdvanceWith(offsets_path);
    return head_.last_tiered->id;
  }

 private:
  void Report(const Misfits& misfits, const BucketPlace& place, const Changes& changes) const {
    LogWarning(
        "{}: {} vectors of '{}' have the wrong length and are null in the lake; the first is at offset {} of {}{}",
        path_, misfits.count, misfits.column,
        static_cast<const arrow::Int64Array&>(*changes.offsets).Value(misfits.first_row),
        fmt::format("bucket {}", place.bucket), place.partition_name.empty() ? "" : " of " + place.partition_name);
  }

  std::mutex mutex_;
  Draft draft_;
  Status written_;
  Head& head_;
  const TablePath path_;
};

class LanceTable final : public Table {
 public:
  LanceTable(Dataset dataset, const Owner& owner, const Clock& clock, Head head, const TableInfo& table,
             Options options)
      : dataset_(std::move(dataset)),
        owner_(owner),
        clock_(clock),
        path_(table.path),
        column_count_(table.schema().columns.size()),
        options_(std::move(options)),
        head_(std::move(head)) {}

  std::optional<TieredSnapshot> last_tiered() const override { return head_.last_tiered; }

  Status Evolve(std::shared_ptr<const TableInfo> table) override {
    WEIR_ASSIGN_OR_RETURN(options_, Options::Of(*table));
    return table->schema().columns.size() > column_count_ ? AddColumns(*table) : Status();
  }

  Status AddColumns(const TableInfo& table) {
    WEIR_ASSIGN_OR_RETURN(Draft draft, dataset_.Begin(owner_, head_.version));
    WEIR_RETURN_IF_ERROR(draft.AddColumns(table, options_.vectors));
    ++head_.version;
    column_count_ = table.schema().columns.size();
    return {};
  }

  Result<std::unique_ptr<Commit>> Begin() override {
    WEIR_ASSIGN_OR_RETURN(Draft draft, dataset_.Begin(owner_, head_.version));
    return std::make_unique<LanceCommit>(std::move(draft), head_, path_);
  }

  Status Compact() override {
    if (!head_.last_tiered || head_.version < compacted_at_ + kCommitsBetweenCompactions) return {};
    const std::string offsets_path = head_.last_tiered->offsets_path;
    WEIR_ASSIGN_OR_RETURN(Draft draft, dataset_.Begin(owner_, head_.version));
    WEIR_ASSIGN_OR_RETURN(const bool merged, draft.Compact(offsets_path));
    if (merged) head_.AdvanceWith(offsets_path);
    compacted_at_ = head_.version;
    return {};
  }

  // Lance reads every manifest to expire any, so this waits until the oldest is a quarter overdue.
  Status Expire(SnapshotId registered) override {
    const int64_t tiered = head_.last_tiered ? head_.last_tiered->id.value : registered.value;
    const int64_t below = std::min({registered.value, tiered, head_.version + 1 - options_.keep_versions});
    const WallTime made_by = clock_.Now() - options_.keep_for;
    if (oldest_.version + options_.keep_versions / 4 >= below || oldest_.made + options_.keep_for / 4 > made_by)
      return {};
    WEIR_ASSIGN_OR_RETURN(oldest_, dataset_.Expire(below, made_by));
    return {};
  }

  Status RemoveOrphans() override { return dataset_.RemoveOrphans(owner_, head_.version); }

 private:
  const Dataset dataset_;
  const Owner owner_;
  const Clock& clock_;
  const TablePath path_;
  size_t column_count_;
  Options options_;
  Head head_;
  int64_t compacted_at_ = 0;
  DatedVersion oldest_{.version = 1};  // No version that may expire is older.
};

// A column's type is fixed in the lake. Open() goes by the lake's, so that tiering never stops for this.
Status CheckLengths(const Survey& survey, const Vectors& wanted) {
  for (const auto& [column, length] : survey.lengths) {
    const auto asked = wanted.find(column);
    if (asked == wanted.end() || asked->second == length) continue;
    return Error(ErrorCode::kInvalidConfig, "'{}{}' cannot change once the lake has the column, which is {}", column,
                 kVectorSuffix, length == 0 ? "a list of any length" : fmt::format("a vector of {}", length));
  }
  return {};
}

class LanceCatalog final : public Catalog {
 public:
  LanceCatalog(CatalogContext context, WorkerOptions worker, Location warehouse, Address address, Location scratch)
      : context_(std::move(context)),
        worker_(std::move(worker)),
        warehouse_(std::move(warehouse)),
        address_(std::move(address)),
        scratch_(std::move(scratch)) {}

  Status CheckAvailable(const TableInfo& table) override {
    WEIR_RETURN_IF_ERROR(worker_.Connect());
    WEIR_ASSIGN_OR_RETURN(const Options options, Options::Of(table));
    WEIR_ASSIGN_OR_RETURN(const std::optional<Survey> found, At(LakePathOf(table)).Inspect(table, options.vectors));
    if (!found) return {};
    WEIR_ASSIGN_OR_RETURN(const Verdict verdict, Judge(context_.cluster, table, found->occupant));
    return verdict.kind == Verdict::Kind::kUse ? CheckLengths(*found, options.vectors) : Status();
  }

  Result<std::unique_ptr<Table>> Open(std::shared_ptr<const TableInfo> table) override {
    const Dataset dataset = At(LakePathOf(*table));
    const Owner owner{context_.cluster, table->id};
    WEIR_ASSIGN_OR_RETURN(Options options, Options::Of(*table));
    WEIR_ASSIGN_OR_RETURN(const Survey survey, Claim(dataset, *table, options.vectors));
    Head head{survey.version};
    WEIR_ASSIGN_OR_RETURN(head.last_tiered, dataset.FindLastTiered(head.version));
    auto opened = std::make_unique<LanceTable>(dataset, owner, context_.clock, head, *table, std::move(options));
    if (survey.lacks_columns) WEIR_RETURN_IF_ERROR(opened->AddColumns(*table));
    return opened;
  }

  Result<std::unique_ptr<HistoryReader>> ReadHistory(std::shared_ptr<const TableInfo> table,
                                                     SnapshotId snapshot) override {
    return At(LakePathOf(*table)).Scan(*table, snapshot.value);
  }

 private:
  Dataset At(const TablePath& path) {
    const std::string name = fmt::format("{}/{}.lance", path.database, path.table);
    return {{worker_, scratch_ / kStages, context_.buffer_bytes},
            warehouse_ / name,
            {fmt::format("{}/{}", address_.uri, name), address_.storage_options}};
  }

  // Sees to it that the dataset exists and is the table's.
  Result<Survey> Claim(const Dataset& dataset, const TableInfo& table, const Vectors& vectors) {
    const Owner owner{context_.cluster, table.id};
    WEIR_ASSIGN_OR_RETURN(const std::optional<Survey> found, dataset.Inspect(table, vectors));
    if (found) {
      WEIR_ASSIGN_OR_RETURN(const Verdict verdict, Judge(context_.cluster, table, found->occupant));
      if (verdict.kind == Verdict::Kind::kUse) return *found;
      if (verdict.kind == Verdict::Kind::kAdopt) {
        WEIR_ASSIGN_OR_RETURN(Draft draft, dataset.Begin(owner, found->version));
        WEIR_RETURN_IF_ERROR(draft.Adopt());
        return Survey{.version = found->version + 1};
      }
      WEIR_RETURN_IF_ERROR(dataset.MoveTo(At(verdict.aside)));
    }
    WEIR_ASSIGN_OR_RETURN(Draft draft, dataset.Begin(owner, 0));
    WEIR_RETURN_IF_ERROR(draft.Create(table, vectors));
    return Survey{.version = 1};
  }

  const CatalogContext context_;
  Worker worker_;
  const Location warehouse_;
  const Address address_;
  const Location scratch_;
};

Result<std::unique_ptr<Catalog>> MakeCatalog(CatalogContext context) {
  const auto setting = [&context](std::string_view name, std::string_view fallback) {
    const auto found = context.settings.find(name);
    return found == context.settings.end() || found->second.empty() ? std::string(fallback) : found->second;
  };
  const std::string uri = setting("warehouse", "");
  if (uri.empty()) return Error(ErrorCode::kInvalidConfig, "datalake.lance.warehouse is not set");
  WEIR_ASSIGN_OR_RETURN(Location warehouse, context.storage.Locate(uri));
  WEIR_ASSIGN_OR_RETURN(Address address, Address::Of(uri, context.storage.settings()));
  WEIR_ASSIGN_OR_RETURN(const StoreUri folder, StoreUri::Parse(context.scratch_folder));
  WEIR_ASSIGN_OR_RETURN(Location scratch, context.storage.Locate(folder.root));
  WorkerOptions worker{.python = setting("python", "python3"), .folder = folder.root};
  return std::make_unique<LanceCatalog>(std::move(context), std::move(worker), std::move(warehouse), std::move(address),
                                        std::move(scratch));
}

}  // namespace

const Format kFormat = {CheckTable, MakeCatalog};

}  // namespace weir::lake::lance
