// lake/files/readers.h: makes readers of batches out of others.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "weir/lake/files/parquet.h"

namespace weir::lake {

using OpenReader = std::function<Result<std::unique_ptr<BatchReader>>()>;

// `next` gives null at the end. Its batches with no rows are left out.
std::unique_ptr<BatchReader> Generate(std::function<Result<Batch>()> next);
std::unique_ptr<BatchReader> ReaderOf(std::vector<Batch> batches);
// One after another, with one open at a time.
std::unique_ptr<BatchReader> Chain(std::vector<OpenReader> parts);
std::unique_ptr<BatchReader> Transform(std::unique_ptr<BatchReader> reader,
                                       std::function<Result<Batch>(const Batch&)> change);

// What several readers need, made by the first that asks. Thread-safe.
template <typename T>
class Shared {
 public:
  explicit Shared(std::function<Result<T>()> make) : make_(std::move(make)) {}

  Result<const T*> Get() {
    const std::scoped_lock lock(mutex_);
    if (!made_) made_.emplace(make_());
    WEIR_RETURN_IF_ERROR(*made_);
    return &**made_;
  }

 private:
  const std::function<Result<T>()> make_;
  std::mutex mutex_;
  std::optional<Result<T>> made_;
};

}  // namespace weir::lake
