#include "weir/lake/files/readers.h"

#include <arrow/record_batch.h>

namespace weir::lake {
namespace {

class Generator final : public BatchReader {
 public:
  explicit Generator(std::function<Result<Batch>()> next) : next_(std::move(next)) {}

  Result<Batch> Next() override {
    while (true) {
      WEIR_ASSIGN_OR_RETURN(Batch rows, next_());
      if (!rows || rows->num_rows() > 0) return rows;
    }
  }

 private:
  const std::function<Result<Batch>()> next_;
};

}  // namespace

std::unique_ptr<BatchReader> Generate(std::function<Result<Batch>()> next) {
  return std::make_unique<Generator>(std::move(next));
}

std::unique_ptr<BatchReader> ReaderOf(std::vector<Batch> batches) {
  return Generate([batches = std::move(batches), next = size_t{0}]() mutable -> Result<Batch> {
    return next < batches.size() ? std::move(batches[next++]) : nullptr;
  });
}

std::unique_ptr<BatchReader> Chain(std::vector<OpenReader> parts) {
  return Generate(
      [parts = std::move(parts), next = size_t{0}, reader = std::shared_ptr<BatchReader>()]() mutable -> Result<Batch> {
        while (reader || next < parts.size()) {
          if (!reader) {
            WEIR_ASSIGN_OR_RETURN(reader, parts[next++]());
          }
          WEIR_ASSIGN_OR_RETURN(Batch rows, reader->Next());
          if (rows) return rows;
          reader.reset();
        }
        return Batch();
      });
}

std::unique_ptr<BatchReader> Transform(std::unique_ptr<BatchReader> reader,
                                       std::function<Result<Batch>(const Batch&)> change) {
  return Generate([reader = std::shared_ptr(std::move(reader)), change = std::move(change)]() -> Result<Batch> {
    WEIR_ASSIGN_OR_RETURN(const Batch rows, reader->Next());
    return rows ? change(rows) : rows;
  });
}

}  // namespace weir::lake
