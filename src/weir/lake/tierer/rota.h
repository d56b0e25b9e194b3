// lake/tierer/rota.h: whose turn it is among the tables that a node tiers, and which node that is. No I/O, lock or
// clock.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "weir/base/clock.h"
#include "weir/base/ids.h"

namespace weir::lake {

// Of at least one node. Tables are spread evenly, and a node that comes or goes moves only its own share.
NodeId TiererOf(TableId table, std::span<const NodeId> nodes);

// How long work that has failed waits to be tried again, given its last wait, or zero if this is its first failure.
Milliseconds RetryPauseAfter(Milliseconds last);

class Rota {
 public:
  // It is due at `time`, or earlier if it was already. If it is having its turn, that holds for its next one.
  void Call(TableId table, MonotonicTime time);
  // The table that has been due for longest, which now has its turn.
  std::optional<TableId> Take(MonotonicTime now);
  // Ends a turn. With no next time, and no call meanwhile, the table is forgotten.
  void Finish(TableId table, std::optional<MonotonicTime> next);

  bool Has(TableId table) const { return places_.contains(table); }
  // Of those that are not having their turn.
  std::optional<MonotonicTime> NextDue() const;

 private:
  struct Place {
    std::optional<MonotonicTime> due;
    bool has_turn = false;
  };
  using Places = std::map<TableId, Place>;

  Places::const_iterator First() const;

  Places places_;
};

}  // namespace weir::lake
