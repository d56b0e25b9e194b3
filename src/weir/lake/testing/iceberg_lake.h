// lake/testing/iceberg_lake.h: an Iceberg warehouse in memory. It reads its table with Weir's own code, to try many
// histories quickly; tests/lake has Iceberg's own readers.
#pragma once

#include <set>

#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include "weir/base/testing/matchers.h"
#include "weir/lake/iceberg/bucket_writer.h"
#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/hadoop_metastore.h"
#include "weir/lake/iceberg/iceberg.h"
#include "weir/lake/testing/changes.h"
#include "weir/lake/testing/test_warehouse.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake::iceberg::test {

using enum ChangeType;
using Definition = std::shared_ptr<const TableInfo>;
using Texts = std::multiset<std::string>;

inline const Properties kShortRetention = {{"iceberg.history.expire.max-snapshot-age-ms", "0"},
                                           {"iceberg.history.expire.min-snapshots-to-keep", "3"},
                                           {"iceberg.write.metadata.previous-versions-max", "2"}};

inline Definition With(const Definition& table, const Properties& custom) {
  TableInfo altered = *table;
  altered.descriptor.custom_properties = custom;
  return Must(TableInfo::Complete(std::move(altered)));
}

inline Definition Keyed(const Properties& custom = {}, int64_t id = 1) {
  return With(
      MakeTable({.columns = "k INT NOT NULL, v BIGINT", .primary_key = {"k"}, .bucket_count = 2, .id = TableId(id)}),
      custom);
}

inline Definition Log(const Properties& custom = {}) {
  return With(MakeTable({.columns = "k INT NOT NULL, v BIGINT", .bucket_count = 2}), custom);
}

inline ListedChange Put(int64_t key, int64_t value) { return {kUpdateAfter, {Int(key), Int(value)}}; }
inline ListedChange Erase(int64_t key) { return {kDelete, {Int(key), kNull}}; }
inline BucketPlace PlaceOf(int32_t bucket) { return {.bucket = BucketId(bucket), .bucket_count = 2}; }

// A warehouse with the table db.t, as Weir and as other engines see it.
struct Lake {
  explicit Lake(size_t buffer_bytes = kMiB) {
    context.buffer_bytes = buffer_bytes;
    catalog = Must(kFormat.make_catalog(context));
  }

  std::unique_ptr<Table> Open(const Definition& definition) {
    table = definition;
    return Must(catalog->Open(definition));
  }

  Result<SnapshotId> TryCommit(Table& opened, const std::vector<ListedChange>& changes) {
    WEIR_ASSIGN_OR_RETURN(const auto commit, opened.Begin());
    if (!changes.empty()) {
      ListedChanges reader(*table, changes, std::exchange(next_offset, next_offset + std::ssize(changes)));
      WEIR_RETURN_IF_ERROR(commit->Write(PlaceOf(0), reader));
    }
    return commit->Finish(std::to_string(next_offset));
  }
  SnapshotId Commit(Table& opened, const std::vector<ListedChange>& changes) {
    return Must(TryCommit(opened, changes));
  }

  Metadata Load(const std::string& name = "t") { return *Must(metastore->Load({"db", name})); }
  std::vector<Snapshot> Snapshots() { return SnapshotsOf(Load().document); }
  Layout CurrentLayout(const std::string& name = "t") { return Must(Layout::Of(Load(name).document, table)); }

  // As "k, v".
  Texts RowsOf(const Snapshot& snapshot, const std::string& name = "t") {
    const Layout layout = CurrentLayout(name);
    Contents contents = Must(Contents::Read(context.storage, layout, snapshot.manifest_list));
    EXPECT_FALSE(contents.has_equality_deletes());
    Texts texts;
    for (const auto& [tuple, bucket] : contents.buckets()) {
      const Positions deleted =
          Must(ReadPositionDeletes(context.storage, bucket, bucket.FilesOf(Content::kPositionDeletes)));
      for (const File* file : bucket.FilesOf(Content::kData)) {
        const size_t before = texts.size();
        Must(LiveRows::Visit(context.storage, *file, layout.columns, deleted, [&](const Batch& rows, auto) {
          for (std::string& text : BatchText(std::span(table->schema().columns).first(2), rows)) texts.insert(text);
          return Status();
        }));
        EXPECT_GT(texts.size(), before) << "Fluss's connector would stop at " << file->path;
      }
    }
    return texts;
  }
  Texts Rows(const std::string& name = "t") {
    const std::vector<Snapshot> snapshots = SnapshotsOf(Load(name).document);
    return snapshots.empty() ? Texts() : RowsOf(snapshots.back(), name);
  }

  // Avro and Parquet files, by name.
  std::set<std::string> StoredFiles() {
    std::set<std::string> names;
    for (const std::string& path : warehouse.FilesIn("db/t")) {
      if (path.ends_with(".avro") || path.ends_with(".parquet")) names.insert(path.substr(path.rfind('/') + 1));
    }
    return names;
  }
  std::set<std::string> UsedFiles() {
    const Layout layout = CurrentLayout();
    std::set<std::string> names;
    const auto add = [&](const std::string& path) { return names.insert(path.substr(path.rfind('/') + 1)).second; };
    for (const Snapshot& snapshot : Snapshots()) {
      add(snapshot.manifest_list);
      for (const Manifest& manifest : Must(ReadManifestList(context.storage, snapshot.manifest_list))) {
        if (!add(manifest.path)) continue;
        for (const Entry& entry : Must(ReadManifest(context.storage, layout, manifest))) add(entry.file.path);
      }
    }
    return names;
  }

  std::string Hint() { return std::string(Must((warehouse.root() / "db/t/metadata/version-hint.text").Get())->view()); }
  bool IsHintRight() { return Load().location.ends_with("/v" + Hint() + ".metadata.json"); }

  // A commit by another engine, which changes bucket 0.
  void CommitOutside(absl::FunctionRef<void(const Draft&, const Tuple&, const Bucket&, BucketEdit&)> change) {
    Metadata metadata = Load();
    const Layout layout = CurrentLayout();
    const Snapshot parent = Snapshots().back();
    const int64_t sequence = parent.sequence + 1;
    const Draft draft{context.storage, layout,   warehouse.root() / "db/t",         kMiB,
                      sequence,        sequence, fmt::format("outside{}", sequence)};
    Contents contents = Must(Contents::Read(context.storage, layout, parent.manifest_list));
    const Tuple tuple = Must(layout.TupleOf(PlaceOf(0)));
    Edits edits;
    change(draft, tuple, contents.buckets()[tuple], edits[tuple]);
    const Json snapshot = {{"snapshot-id", sequence},
                           {"parent-snapshot-id", parent.id},
                           {"sequence-number", sequence},
                           {"timestamp-ms", ToEpochMillis(context.clock.Now())},
                           {"manifest-list", Must(contents.Apply(draft, std::move(edits))).manifest_list}};
    Must(metastore->Commit({"db", "t"}, std::move(metadata), {},
                           Json::array({{{"action", "add-snapshot"}, {"snapshot", snapshot}},
                                        {{"action", "set-snapshot-ref"}, {"snapshot-id", sequence}}})));
  }
  void AddFile(const Draft& draft, const Tuple& tuple, const std::vector<ListedChange>& changes, BucketEdit& edit) {
    ListedChanges reader(*table, changes);
    DataWriter writer(draft, tuple, edit);
    Must(writer.Write(Must(draft.layout.ToFileRows(*Must(reader.Next()), BucketId(0)))));
    Must(writer.Finish());
  }
  void EditOutside(absl::FunctionRef<void(Json&)> change) {
    Metadata metadata = Load();
    change(metadata.document);
    Must(metastore->Commit({"db", "t"}, std::move(metadata), {}, Json::array()));
  }

  TestWarehouse warehouse;
  CatalogContext context = warehouse.Context();
  std::unique_ptr<Metastore> metastore = Must(MakeHadoopMetastore(context));
  std::unique_ptr<Catalog> catalog;
  Definition table;
  int64_t next_offset = 0;
};

using Model = std::map<int64_t, int64_t>;

inline Texts TextsOf(const Model& model) {
  Texts texts;
  for (const auto& [key, value] : model) texts.insert(fmt::format("{}, {}", key, value));
  return texts;
}

}  // namespace weir::lake::iceberg::test
