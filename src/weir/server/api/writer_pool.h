// server/api/writer_pool.h: writers that are kept between requests. Thread-safe.
//
// A bucket remembers each writer's id for days, so a log agent must not get a new writer for each of its requests.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "weir/base/caller.h"
#include "weir/client/writer.h"

namespace weir {
struct TableEntry;
}

namespace weir::api {

class WriterPool {
 public:
  struct Use {
    Caller caller;
    std::shared_ptr<const TableEntry> table;  // Any change to the table or its partitions makes another.
    std::vector<int32_t> columns;
    bool may_read = false;  // And so look for rows that are in a stray bucket.

    bool operator==(const Use&) const = default;
  };

  // Null if none is idle.
  std::unique_ptr<client::Writer> Take(const Use& use);
  // Only one that has flushed.
  void Keep(Use use, std::unique_ptr<client::Writer> writer);

 private:
  struct Idle {
    Use use;
    std::unique_ptr<client::Writer> writer;
    MonotonicTime since;
  };

  std::mutex mutex_;
  std::list<Idle> idle_;  // The latest first.
};

}  // namespace weir::api
