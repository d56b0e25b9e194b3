// lake/tierer/job_desk.h: what Fluss's Flink tiering job asks of a coordinator. Its leases are in the same ledgers as
// the nodes', so a table has one writer, and any node can answer. Calls block, and are thread-safe.
#pragma once

#include <span>

#include "weir/lake/tierer/registry.h"

namespace weir::lake {

struct JobLease {
  TableId table;
  int64_t epoch = 0;
};

class JobDesk {
 public:
  struct Parts {
    Registry& registry;
    const OffsetFiles& offset_files;
    const Clock& clock;
    Milliseconds lease_time;
  };
  // Whether the node's process that it names still runs.
  using IsAlive = std::function<bool(const Holder& node)>;

  explicit JobDesk(Parts parts) : parts_(parts) {}

  // The one that has been due for longest, if any is. A live node must have let go of it first.
  Result<std::optional<JobLease>> Lease(std::span<const TableId> tables, const IsAlive& is_alive) const;
  // These two fail with kFencedTieringEpoch.
  Status Renew(const JobLease& lease) const;
  Status Return(const JobLease& lease, Milliseconds rest) const;

  // These carry no epoch, so they are refused only unless some job holds the table.
  // Writes the offsets, over the registered ones that `keeps` picks, and returns the file's path.
  Result<std::string> Prepare(TableId table, LakeOffsets offsets,
                              const std::function<bool(const TableBucket&)>& keeps) const;
  Status Register(TableId table, const TieredSnapshot& snapshot) const;

 private:
  Parts parts_;
};

}  // namespace weir::lake
