// lake/format.h: what the tierer asks of a lake format. Each subfolder that is named for a format implements this.
//
// Every call may block. A failure that may pass is kStorage; files that cannot be understood are kCorruptRecord.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/lake/changes.h"
#include "weir/lake/storage/location.h"
#include "weir/schema/table_info.h"

namespace weir::lake {

struct ScanRequest;
struct Split;

// A snapshot id, a dataset version or an instant. Only equality means anything outside its format.
using SnapshotId = Id<struct SnapshotIdTag, int64_t>;

// The two marks of a tiering commit, which Fluss's own tiering job writes and reads too.
inline constexpr std::string_view kCommitUser = "__fluss_lake_tiering";
inline constexpr std::string_view kOffsetsProperty = "fluss-offsets";

struct TieredSnapshot {
  SnapshotId id;
  std::string offsets_path;  // The value of kOffsetsProperty.

  bool operator==(const TieredSnapshot&) const = default;
};

// One atomic change of a lake table. One that is dropped unfinished leaves orphans, and nothing that a reader sees.
class Commit {
 public:
  virtual ~Commit() = default;

  // Reads `changes` to their end, and writes their files. Once for a bucket; thread-safe for different buckets.
  virtual Status Write(const BucketPlace& place, ChangeReader& changes) = 0;
  // Publishes what was written, even if that is nothing, with both marks. It succeeds only on top of the very state
  // that the commit began with, and is never rebased or retried. After a failure it may or may not have happened.
  virtual Result<SnapshotId> Finish(const std::string& offsets_path) = 0;
};

// The lake's side of one table, with what it has cached. For one thread at a time. After any failure it is destroyed,
// and the table is opened again, so it need not mend its own state.
class Table {
 public:
  virtual ~Table() = default;

  // The newest snapshot by kCommitUser, as of the opening or of this object's last commit.
  virtual std::optional<TieredSnapshot> last_tiered() const = 0;
  // Brings the lake's columns and properties up to a later definition. With nothing to change it does no I/O.
  virtual Status Evolve(std::shared_ptr<const TableInfo> table) = 0;

  // No other call is made while the commit lives.
  virtual Result<std::unique_ptr<Commit>> Begin() = 0;

  // Merges the files that are due, if any, as a commit that has the marks of last_tiered() and takes its place. The
  // work of one call is bounded, and that of all calls follows what was written rather than the size of the table.
  virtual Status Compact() = 0;
  // Removes the snapshots that the table's retention lets go, and the files that only they use, but never `registered`,
  // last_tiered() or one that is tagged. With nothing due it does no I/O.
  virtual Status Expire(SnapshotId registered) = 0;
  // Lists the table's folder, and removes this table's own files that no snapshot uses or can come to use: see
  // file_names.h.
  virtual Status RemoveOrphans() = 0;
};

// The rows of one snapshot of a log table, with each bucket's in the order of their offsets.
class HistoryReader {
 public:
  struct Rows {
    std::string partition_name;      // Empty if the table has none, or the format does not keep partitions apart.
    std::optional<BucketId> bucket;  // Absent, with the offsets and the times, if the format does not keep them.
    Changes changes;
  };

  virtual ~HistoryReader() = default;
  // Nothing at the end.
  virtual Result<std::optional<Rows>> Next() = 0;
};

// One format's tables in a warehouse. Thread-safe. Making one does no I/O.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Whether Open() would take the table, as far as can be told without writing. The table has passed its format's
  // rules.
  virtual Status CheckAvailable(const TableInfo& table) = 0;
  // Loads the lake table and evolves it, or creates it, readable and empty. Safe to repeat after a crash at any step.
  // What it does with a table that is in the way is decided by Judge(), of ownership.h.
  virtual Result<std::unique_ptr<Table>> Open(std::shared_ptr<const TableInfo> table) = 0;
  // Of a log table. Columns that a file predates read as null.
  virtual Result<std::unique_ptr<HistoryReader>> ReadHistory(std::shared_ptr<const TableInfo> table,
                                                             SnapshotId snapshot) = 0;
  // See scan.h. Unless the format knows better, a log table is one split, which is its history.
  virtual Result<std::vector<Split>> PlanScan(const ScanRequest& request, SnapshotId snapshot);
};

// What a catalogue is made with. What it refers to outlives the catalogue.
struct CatalogContext {
  Properties settings;  // The server's `datalake.FORMAT.*`, without that prefix, and with the defaults filled in.
  Storage& storage;     // With this format's credentials.
  const Clock& clock;
  int64_t cluster = 0;
  std::string scratch_folder;  // Local, this catalogue's own, and emptied when the server starts. It may not exist yet.
  size_t buffer_bytes = 0;     // About the most that one Write() or Compact() may hold of rows.
  size_t cache_bytes = 0;      // For whatever all of the catalogue's tables share.
};

// All that the rest of Weir knows of a format.
struct Format {
  // Refuses a type, key or option that the format cannot hold, by name, with kInvalidTable or kInvalidConfig. No I/O.
  Status (*check_table)(const TableInfo& table);
  // Fails with kInvalidConfig on settings that it cannot serve.
  Result<std::unique_ptr<Catalog>> (*make_catalog)(CatalogContext context);
};

}  // namespace weir::lake
