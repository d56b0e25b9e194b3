// server/flight/handles.h: what a client holds a handle to between two calls. To others it does not exist. Thread-safe.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <string>

#include <fmt/format.h>

#include "weir/base/caller.h"

namespace weir::flight {

// Flight does not say when a client has gone, so the one that has been unused for longest makes room for a new one.
template <typename T>
class Handles {
 public:
  explicit Handles(size_t capacity) : capacity_(capacity) {}

  std::string Add(const Caller& owner, std::shared_ptr<T> value) {
    std::shared_ptr<T> evicted;  // Destroyed without the lock.
    const std::scoped_lock lock(mutex_);
    if (entries_.size() >= capacity_) {
      const auto oldest = std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.use; });
      evicted = std::move(entries_.extract(oldest).mapped().value);
    }
    std::string handle = fmt::format("{:08x}{:08x}{:08x}{:08x}", random_(), random_(), random_(), random_());
    entries_[{owner.principal, handle}] = {std::move(value), ++uses_};
    return handle;
  }

  // These give null if there is none.
  std::shared_ptr<T> Find(const Caller& caller, const std::string& handle) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find({caller.principal, handle});
    if (found == entries_.end()) return nullptr;
    found->second.use = ++uses_;
    return found->second.value;
  }
  std::shared_ptr<T> Remove(const Caller& caller, const std::string& handle) {
    const std::scoped_lock lock(mutex_);
    auto removed = entries_.extract({caller.principal, handle});
    return removed ? std::move(removed.mapped().value) : nullptr;
  }

 private:
  struct Entry {
    std::shared_ptr<T> value;
    uint64_t use = 0;
  };

  const size_t capacity_;
  std::mutex mutex_;
  std::random_device random_;
  std::map<std::pair<Principal, std::string>, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace weir::flight
