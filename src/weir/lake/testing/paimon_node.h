// lake/testing/paimon_node.h: a Paimon warehouse in memory, with a reader that checks what Paimon's take on trust.
#pragma once

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "weir/base/testing/manual_loop.h"
#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/lake/paimon/data_files.h"
#include "weir/lake/paimon/paimon.h"
#include "weir/lake/paimon/stats.h"
#include "weir/lake/testing/changes.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake::paimon::test {

using SharedTable = std::shared_ptr<const TableInfo>;
using Rows = std::map<int64_t, std::string>;
// A value, or nothing to delete the key.
using Updates = std::vector<std::pair<int64_t, std::optional<std::string>>>;

inline constexpr int64_t kCluster = 7;
inline constexpr int32_t kBuckets = 2;
inline const Properties kKeepOne = {{"paimon.snapshot.num-retained.min", "1"},
                                    {"paimon.snapshot.num-retained.max", "1"}};

inline SharedTable With(const SharedTable& table, const Properties& custom) {
  TableInfo changed = *table;
  changed.descriptor.custom_properties = custom;
  return Must(TableInfo::Complete(std::move(changed)));
}

inline SharedTable Keyed(const Properties& custom = {}, int64_t id = 1) {
  return With(MakeTable({.columns = "k BIGINT NOT NULL, v STRING",
                         .primary_key = {"k"},
                         .bucket_count = kBuckets,
                         .id = TableId(id)}),
              custom);
}

inline SharedTable Log(const Properties& custom = {}, std::vector<std::string> bucket_key = {}) {
  return With(
      MakeTable({.columns = "k BIGINT, v STRING", .bucket_key = std::move(bucket_key), .bucket_count = kBuckets}),
      custom);
}

// One process's view of a warehouse.
class Node {
 public:
  explicit Node(FileSystem& files, size_t buffer_bytes = 8 * kMiB)
      : storage_(files, {}),
        catalog_(Must(kFormat.make_catalog({.settings = {{"warehouse", "/lake"}},
                                            .storage = storage_,
                                            .clock = clock_,
                                            .cluster = kCluster,
                                            .buffer_bytes = buffer_bytes}))) {}

  Catalog& catalog() { return *catalog_; }
  ManualClock& clock() { return clock_; }
  std::unique_ptr<Table> Open(const SharedTable& table) { return Must(catalog_->Open(table)); }
  Location root(std::string_view name = "t") { return Must(storage_.Locate(fmt::format("/lake/db.db/{}", name))); }

  std::shared_ptr<const Layout> layout(std::string_view name = "t") {
    const LakeSchema schema = Must(SchemaFolder(root(name)).ReadLatest()).value();
    return Must(Layout::Make(root(name), Owner::Parse(schema.owner().value()).value(), schema));
  }
  SnapshotFolder snapshots(std::string_view name = "t") { return {root(name), layout(name)->owner}; }
  Snapshot Latest(std::string_view name = "t") {
    return Must(snapshots(name).Require(Must(snapshots(name).List()).latest));
  }
  std::string Text(std::string_view path) { return std::string(Must((root() / path).Get()).value().view()); }

  std::set<std::string> Files() {
    std::set<std::string> paths;
    for (const ObjectInfo& file : Must(root().ListAll())) paths.insert(file.name);
    return paths;
  }

  // The files that a snapshot's lists add and do not remove, in the order of their entries.
  std::vector<FilePointer> FilesOf(std::span<const ListName> lists, std::set<std::string>* paths = nullptr,
                                   std::string_view name = "t") {
    const ManifestFolder folder(root(name));
    std::vector<FilePointer> files;
    std::set<std::string> used;
    for (const ListName& list : lists) {
      used.insert(ManifestFolder::PathOf(list.name));
      for (const ManifestSummary& manifest : Must(folder.ReadList(list.name)).value_or(kMissing)) {
        used.insert(ManifestFolder::PathOf(manifest.name));
        const std::vector<Entry> entries = Must(folder.Read(manifest.name)).value();
        for (const Entry& entry : entries) {
          const auto same = [&entry](const FilePointer& file) { return file->name == entry.file->name; };
          EXPECT_EQ(std::erase_if(files, same), entry.removes ? 1U : 0U);
          if (!entry.removes) files.push_back(entry.file);
        }
      }
    }
    if (!paths) return files;
    paths->merge(used);
    const auto known = layout(name);
    for (const FilePointer& file : files) paths->insert(Must(known->PathOf(file->place, file->name)));
    return files;
  }
  std::vector<FilePointer> FilesOf(const Snapshot& snapshot, std::string_view name = "t") {
    return FilesOf(std::array{snapshot.base, snapshot.delta}, nullptr, name);
  }

  // The files that no snapshot needs. It fails the test if one that is needed is missing.
  std::set<std::string> Unused() {
    std::set<std::string> used = {"snapshot/LATEST"};
    const SnapshotFolder::Listing listing = Must(snapshots().List());
    for (int64_t id = listing.earliest; id <= listing.latest; ++id) {
      const Snapshot snapshot = Must(snapshots().Require(id));
      used.insert(fmt::format("snapshot/snapshot-{}", id));
      FilesOf(std::array{snapshot.base, snapshot.delta}, &used);
      if (snapshot.changelog) FilesOf(std::array{*snapshot.changelog}, &used);
    }
    std::set<std::string> files = Files();
    for (const std::string& path : used) EXPECT_EQ(files.erase(path), 1U) << path;
    std::erase_if(files, [](const auto& path) { return path.starts_with("schema/") || path == "snapshot/EARLIEST"; });
    return files;
  }

  // Of a table like Keyed(). It checks what readers take on trust.
  Rows Read(const Snapshot& snapshot, std::string_view name = "t") {
    const auto known = layout(name);
    std::map<int64_t, std::pair<int64_t, std::optional<std::string>>> newest;
    std::map<Place, std::vector<FilePointer>> buckets;
    int64_t row_count = 0;
    for (const FilePointer& file : FilesOf(snapshot, name)) {
      buckets[file->place].push_back(file);
      row_count += file->row_count;
      for (auto& [key, version] : ReadFile(*known, *file)) {
        const auto [found, added] = newest.emplace(key, version);
        EXPECT_TRUE(added || found->second.first != version.first);
        found->second = std::max(found->second, version);
      }
    }
    EXPECT_EQ(snapshot.total_rows, row_count);
    for (auto& [place, files] : buckets) CheckLevels(std::move(files));
    Rows rows;
    for (const auto& [key, version] : newest) {
      if (version.second) rows[key] = *version.second;
    }
    return rows;
  }
  Rows Read(std::string_view name = "t") { return Read(Latest(name), name); }

  // Each of a log's rows as "partition/bucket@offset=k".
  std::vector<std::string> History(const SharedTable& table) {
    const auto reader = Must(catalog_->ReadHistory(table, SnapshotId(Latest().id)));
    std::vector<std::string> lines;
    while (const std::optional<HistoryReader::Rows> rows = Must(reader->Next())) {
      const arrow::Int64Array keys(rows->changes.rows->column_data(0));
      for (int64_t i = 0; i < keys.length(); ++i) {
        const int64_t offset = rows->bucket ? arrow::Int64Array(rows->changes.offsets->data()).Value(i) : -1;
        lines.push_back(fmt::format("{}/{}@{}={}", rows->partition_name, rows->bucket.value_or(BucketId(-1)), offset,
                                    keys.Value(i)));
      }
    }
    return lines;
  }

 private:
  static inline const std::vector<ManifestSummary> kMissing = {{.name = "a list is missing"}};

  static int64_t KeyOf(std::string_view row) { return SlotOf(row, 0).value(); }

  static std::map<int64_t, std::pair<int64_t, std::optional<std::string>>> ReadFile(const Layout& layout,
                                                                                    const DataFile& file) {
    std::map<int64_t, std::pair<int64_t, std::optional<std::string>>> rows;
    int64_t retractions = 0;
    const auto reader =
        Must(ReadParquet(Must(layout.Locate(file.place, file.name)), file.size_bytes, layout.file_schema));
    while (const Batch batch = Must(reader->Next())) {
      const arrow::Int64Array keys(batch->column_data(0));
      const arrow::Int64Array sequences(batch->column_data(1));
      const arrow::Int8Array kinds(batch->column_data(2));
      const arrow::StringArray values(batch->column_data(4));
      for (int64_t i = 0; i < keys.length(); ++i) {
        EXPECT_TRUE(rows.empty() || rows.rbegin()->first < keys.Value(i));
        EXPECT_TRUE(file.first_sequence <= sequences.Value(i) && sequences.Value(i) <= file.last_sequence);
        const bool retracts = kinds.Value(i) % 2 == 1;
        retractions += retracts;
        rows[keys.Value(i)] = {sequences.Value(i), retracts ? std::nullopt : std::optional(values.GetString(i))};
      }
    }
    EXPECT_EQ(file.row_count, std::ssize(rows));
    EXPECT_EQ(file.retraction_count, retractions);
    EXPECT_EQ(KeyOf(file.first_key), rows.begin()->first);
    EXPECT_EQ(KeyOf(file.last_key), rows.rbegin()->first);
    return rows;
  }

  // The files of a level above 0 are apart, and if there is no other level they are listed in order.
  static void CheckLevels(std::vector<FilePointer> files) {
    if (std::ranges::any_of(files, [&](const auto& file) { return file->level != files[0]->level; })) {
      std::ranges::sort(files, {}, [](const auto& file) { return std::pair(file->level, KeyOf(file->first_key)); });
    }
    for (size_t i = 1; i < files.size(); ++i) {
      if (files[i]->level == 0 || files[i]->level != files[i - 1]->level) continue;
      EXPECT_LT(KeyOf(files[i - 1]->last_key), KeyOf(files[i]->first_key));
    }
  }

  ManualClock clock_;
  Storage storage_;
  std::unique_ptr<Catalog> catalog_;
};

inline Status Write(Commit& commit, const Updates& updates, bool replaces = false) {
  for (int32_t bucket = 0; bucket < kBuckets; ++bucket) {
    std::vector<ListedChange> changes;
    for (const auto& [key, value] : updates) {
      if (key % kBuckets != bucket) continue;
      changes.push_back(
          {value ? ChangeType::kUpdateAfter : ChangeType::kDelete, {Int(key), value ? Text(*value) : kNull}});
    }
    static const SharedTable table = Keyed();
    ListedChanges reader(*table, changes);
    WEIR_RETURN_IF_ERROR(commit.Write({"", BucketId(bucket), kBuckets, replaces}, reader));
  }
  return {};
}

inline Result<SnapshotId> Update(Table& table, const Updates& updates, bool replaces = false) {
  WEIR_ASSIGN_OR_RETURN(const auto commit, table.Begin());
  WEIR_RETURN_IF_ERROR(Write(*commit, updates, replaces));
  return commit->Finish("offsets");
}

inline void Apply(const Updates& updates, Rows& rows) {
  for (const auto& [key, value] : updates) {
    rows.erase(key);
    if (value) rows[key] = *value;
  }
}

// A round as the tierer makes it.
inline Status Round(Table& table, const Updates& updates) {
  WEIR_RETURN_IF_ERROR(Update(table, updates));
  WEIR_RETURN_IF_ERROR(table.Compact());
  return table.Expire(table.last_tiered()->id);
}

inline void Append(Table& lake, const TableInfo& table, const BucketPlace& place, int64_t first_offset, int64_t count) {
  std::vector<OwnedRow> rows(count, OwnedRow(table.schema().columns.size()));
  for (int64_t i = 0; i < count; ++i) rows[i][0] = Int(100 * place.bucket.value + first_offset + i);
  ListedChanges changes = ListedChanges::Adding(table, rows, first_offset);
  const auto commit = Must(lake.Begin());
  Must(commit->Write(place, changes));
  Must(commit->Finish("offsets"));
}

// Runs `act` once, just before the change to the disk that is `step`th from now. True once it has.
inline std::shared_ptr<bool> At(MemoryFileSystem& files, int step, std::function<void()> act) {
  auto reached = std::make_shared<bool>(false);
  files.SetHook([reached, left = std::make_shared<int>(step), act = std::move(act)](auto, const std::string&) {
    if ((*left)-- == 0) {
      *reached = true;
      act();
    }
    return Status();
  });
  return reached;
}

class Paimon : public ::testing::Test {
 protected:
  MemoryFileSystem files;
  Node node{files};
};

}  // namespace weir::lake::paimon::test
