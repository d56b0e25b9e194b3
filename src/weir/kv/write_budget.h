// kv/write_budget.h: one limit on the rows that all the buckets of a loop hold in memory. Used only on that loop.
#pragma once

#include <vector>

#include "weir/base/wait_list.h"

namespace weir {

class WriteBudget {
 public:
  struct Usage {
    size_t flushable_bytes = 0;
    size_t flushing_bytes = 0;
    size_t kept_bytes = 0;
    uint64_t oldest_stamp = UINT64_MAX;
  };

  class Member {
   public:
    // False if it cannot now.
    virtual bool StartFlush() = 0;
    // As RowCache::EvictOldest().
    virtual bool EvictOldest() = 0;

   protected:
    ~Member() = default;

   private:
    friend WriteBudget;
    Usage usage_;
  };

  // Rows that are not yet flushed may take `limit_bytes`. Flushed ones are kept in what they leave of `total_bytes`.
  WriteBudget(Loop& loop, size_t limit_bytes, size_t total_bytes)
      : limit_bytes_(limit_bytes), total_bytes_(total_bytes), freed_(loop) {}

  size_t unflushed_bytes() const { return usage_.flushable_bytes + usage_.flushing_bytes; }
  size_t kept_bytes() const { return usage_.kept_bytes; }

  void Join(Member& member) { members_.push_back(&member); }
  void Leave(Member& member);

  // Members report each change of what they hold.
  void Account(Member& member, Usage usage);
  // Evicts the oldest rows of all, until the total is met or only a flush could free more.
  void Trim();

  // Awaited before a write. Past half of the limit it flushes the largest buffers, and past the limit it waits for
  // them.
  Task<> MakeRoom();

 private:
  const size_t limit_bytes_;
  const size_t total_bytes_;
  Usage usage_;
  std::vector<Member*> members_;
  WaitList freed_;
};

}  // namespace weir
