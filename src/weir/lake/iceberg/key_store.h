// lake/iceberg/key_store.h: maps from keys to numbers that may outgrow memory. They are scratch, and end with the
// process.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "weir/base/result.h"

namespace weir::lake::iceberg {

// For one thread at a time. It is of no use after a failure.
class KeyMap {
 public:
  struct Change {
    std::string_view key;
    std::optional<uint64_t> value;  // Nothing removes the key.
  };

  virtual ~KeyMap() = default;
  virtual Result<std::vector<std::optional<uint64_t>>> Find(std::span<const std::string_view> keys) = 0;
  virtual Status Apply(std::span<const Change> changes) = 0;
};

// One RocksDB for all of its maps, opened when the first is made. Thread-safe.
class KeyStore {
 public:
  KeyStore(std::string folder, size_t memory_bytes) : folder_(std::move(folder)), memory_bytes_(memory_bytes) {}

  // Empty. It may outlive the store.
  Result<std::unique_ptr<KeyMap>> NewMap();

  struct Database;

 private:
  const std::string folder_;
  const size_t memory_bytes_;
  std::mutex mutex_;
  std::shared_ptr<Database> database_;
  uint64_t map_count_ = 0;
};

}  // namespace weir::lake::iceberg
