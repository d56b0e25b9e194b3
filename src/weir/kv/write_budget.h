// kv/write_budget.h: one limit on the write buffers of all the buckets of a loop. Used only on that loop.
#pragma once

#include <deque>
#include <vector>

#include "weir/base/wait_list.h"

namespace weir {

class WriteBudget {
 public:
  class Member {
   public:
    // What StartFlush() would free.
    virtual size_t flushable_bytes() const = 0;
    // False if it cannot now.
    virtual bool StartFlush() = 0;
    virtual void DropOldestKept() = 0;

   protected:
    ~Member() = default;
  };

  // Buffers that are not yet flushed may take `limit_bytes`. Flushed ones are kept in what they leave of `total_bytes`.
  WriteBudget(Loop& loop, size_t limit_bytes, size_t total_bytes)
      : limit_bytes_(limit_bytes), total_bytes_(total_bytes), freed_(loop) {}

  int64_t unflushed_bytes() const { return held_bytes_; }
  int64_t kept_bytes() const { return kept_bytes_; }

  void Join(Member& member) { members_.push_back(&member); }
  void Leave(Member& member);

  // Members report each change of the bytes that they hold, and of the part of those that is being flushed.
  void Account(int64_t held_change, int64_t flushing_change);

  // The member keeps a buffer that it has flushed. The oldest of all is the first that its owner is told to drop.
  void Keep(Member& member, size_t size_bytes);
  // Has the member drop its oldest now.
  void DropOldestOf(Member& member);

  // Awaited before a write. Past half of the limit it flushes the largest buffers, and past the limit it waits for
  // them.
  Task<> MakeRoom();

 private:
  struct Kept {
    Member* member;
    int64_t size_bytes;
  };

  const int64_t limit_bytes_;
  const int64_t total_bytes_;
  int64_t held_bytes_ = 0;
  int64_t flushing_bytes_ = 0;
  int64_t kept_bytes_ = 0;
  std::deque<Kept> kept_;  // Oldest first.
  std::vector<Member*> members_;
  WaitList freed_;
};

}  // namespace weir
