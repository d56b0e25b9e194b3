// lake/hudi/timeline.h: a table's commits, and how exactly one writer comes to make each.
//
// Hudi's readers list folders. They take a file if the instant in its name is on the timeline, or is older than all
// that are. So a file by a writer that died or was paused would in time pass for committed, and two writers with
// different instants would both succeed. Hence a commit has three steps, of which readers see only the last:
//
//   stage    Its files, and the one that will be its entry on the timeline, are written under .hoodie/.weir/staged.
//   claim    The next of the numbered files under .hoodie/.weir is created, if it is absent. This decides the race.
//   publish  The files are moved into place, and then the entry is. Whoever finds a claim unpublished does that.
//
// A writer that wakes late has either lost its claim, or finds nothing left to move.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/lake/format.h"
#include "weir/lake/ownership.h"

namespace weir::lake::hudi {

// A time in UTC, as the number yyyyMMddHHmmssSSS.
using Instant = SnapshotId;

// A completed entry of the timeline.
struct Action {
  Instant instant;
  Instant completed;
  bool replaces = false;  // It may end file groups.

  static std::optional<Action> Parse(std::string_view file_name);
  std::string FileName() const;
  Location In(const Location& table) const;
  bool operator==(const Action&) const = default;
};

struct Actions {
  std::vector<Action> all;  // Oldest first.
  std::optional<Instant> first_savepoint;

  static Result<Actions> List(const Location& table);
};

// A commit that is being staged.
struct Draft {
  int64_t version = 0;
  Instant instant;
  std::string name;
  Location folder;  // Its files, laid out as they will be in the table's folder.
};

// Not thread-safe, and of no use after a failure.
class Timeline {
 public:
  // Publishes the last claim, if that is still to do. Fails if the last commit is another program's.
  static Result<Timeline> Load(const Location& table, const Owner& owner);

  const Actions& actions() const { return actions_; }
  const std::optional<TieredSnapshot>& last_tiered() const { return head_.tiered; }

  Draft Begin(WallTime now) const;
  // With an `offsets_path`, the commit becomes last_tiered().
  Status Commit(const Draft& draft, std::string_view metadata, bool replaces,
                const std::optional<std::string>& offsets_path, WallTime now);
  // Removes the entries before `horizon`, but for the last `kept` of all.
  Status Trim(Instant horizon, size_t kept);
  // Removes what was staged for claims that went to other writers.
  Status RemoveOrphans() const;

 private:
  struct Claim {
    int64_t version = 0;  // From 1.
    Action action;
    std::string staged;
    std::optional<TieredSnapshot> tiered;

    std::string Encode() const;
    static Result<Claim> Decode(int64_t version, std::string_view text);
  };

  Timeline(Location table, const Owner& owner) : table_(std::move(table)), owner_(owner) {}

  Location Staged(std::string_view name) const;
  Location Claims() const;
  Location ClaimFile(int64_t version) const;
  Result<std::vector<int64_t>> ListClaims() const;
  Status Win(const Claim& claim);
  Status Publish() const;
  Error Overtaken() const;

  Location table_;
  Owner owner_;
  Claim head_;
  Actions actions_;  // They end with that of head_.
};

}  // namespace weir::lake::hudi
