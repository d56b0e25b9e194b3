// lake/paimon/snapshot.h: the files `snapshot/snapshot-N`, which count up from 1 and expire from the oldest, and the
// two hints beside them. Weir writes the hints for other readers, and finds its own way by listing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/lake/paimon/manifest.h"
#include "weir/lake/paimon/schema.h"

namespace weir::lake::paimon {

struct Snapshot {
  int64_t id = 0;
  int64_t schema_id = 0;
  ListName base;   // What the previous snapshot had.
  ListName delta;  // What this one changed.
  std::optional<ListName> changelog;
  std::string user;
  std::string kind;
  int64_t time_millis = 0;
  int64_t total_rows = 0;
  int64_t delta_rows = 0;
  int64_t changelog_rows = 0;
  std::optional<std::string> offsets_path;
  // Only other writers set these, and each snapshot inherits them.
  std::optional<std::string> index_manifest;
  std::optional<int64_t> watermark;
};

// Of a snapshot's file or a tag's. Nothing if it is not there.
Result<std::optional<Snapshot>> ReadSnapshot(const Location& file);

// The lowest snapshot that one of the table's streaming consumers has yet to read, if it has any.
Result<std::optional<int64_t>> ReadConsumersPosition(const Location& table);

// Thread-safe.
class SnapshotFolder {
 public:
  SnapshotFolder(const Location& table, const Owner& owner) : folder_(table / kName), schemas_(table), owner_(owner) {}

  static constexpr std::string_view kName = "snapshot";
  static constexpr std::string_view kPrefix = "snapshot-";

  struct Listing {
    int64_t earliest = 1;  // Above `latest` if there are none.
    int64_t latest = 0;
    std::vector<int64_t> strays;  // Below a gap, where a writer that was refused has left them.
  };

  Result<Listing> List() const;
  Result<std::optional<Snapshot>> Read(int64_t id) const { return ReadSnapshot(FileOf(id)); }
  // Fails if it is not there.
  Result<Snapshot> Require(int64_t id) const;
  Status Remove(int64_t id) const { return FileOf(id).Remove(); }

  // Fails with kStorage once `head`, which is nothing before the first commit, has expired or its table has been set
  // aside. It passes if there merely are later snapshots.
  Status CheckStillThere(const std::optional<Snapshot>& head) const;
  // Makes `next` the snapshot after `head`, or fails with kStorage.
  Status Publish(const std::optional<Snapshot>& head, const Snapshot& next) const;

  // Call it before removing what lies below `id`.
  Status HintEarliest(int64_t id) const;
  Result<std::optional<int64_t>> ReadEarliestHint() const;
  // Makes LATEST name that snapshot, unless it names a later one.
  Status MendLatestHint(int64_t latest) const;

 private:
  Location FileOf(int64_t id) const;
  Result<bool> IsThere(const std::optional<Snapshot>& head, int64_t ignored_id) const;
  Result<std::optional<int64_t>> ReadHint(std::string_view name) const;
  Status HintLatest(int64_t id) const;
  Status Withdraw(const Snapshot& snapshot) const;

  Location folder_;
  SchemaFolder schemas_;
  Owner owner_;
};

}  // namespace weir::lake::paimon
