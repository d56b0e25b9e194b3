// cli/import/ledger.h: the table in which an import writes down each batch before it sends it. Thread-safe.
//
// A bucket's steps are numbered, and the table keeps the first that is offered for each number. So whoever runs the
// import next, or at the same time, makes the same batch under the same writer and sequence, and it is stored once.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "weir/cli/import/place.h"
#include "weir/client/table.h"

namespace weir::cli {

struct Step {
  int64_t number = 0;
  std::string source;  // What tells the source's bucket from any other of its name.
  Place from;
  Place to;
  int64_t records = 0;
  WriterId writer;
  int32_t sequence = 0;
  Offset target_end;  // Before the batch.

  bool operator==(const Step&) const = default;
};

class Ledger {
 public:
  static TablePath path() { return {"fluss", "weir_import"}; }
  // Creates the table if it is missing.
  static Result<Ledger> Open(const client::Connection& target);

  Result<std::optional<Step>> LastStep(const TableBucket& bucket) const;
  // Fails if another step has that number.
  Status Record(const TableBucket& bucket, const Step& step) const;

 private:
  Ledger(client::Table table, std::shared_ptr<client::Writer> writer)
      : table_(std::move(table)), writer_(std::move(writer)) {}

  // With no number, all of the bucket's.
  Result<std::optional<Step>> FindLast(const std::string& bucket, std::optional<int64_t> number) const;
  Result<std::shared_ptr<arrow::RecordBatch>> BatchOf(Row row) const;

  client::Table table_;
  std::shared_ptr<client::Writer> writer_;
};

}  // namespace weir::cli
