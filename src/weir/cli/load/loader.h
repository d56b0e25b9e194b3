// cli/load/loader.h: takes inputs into a table. Files are checked whole before anything is written, so that a bad row
// leaves nothing to undo. A live pipe cannot be, and stops at its first bad row.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weir/cli/load/input.h"
#include "weir/cli/load/rejects_file.h"
#include "weir/cli/load/spool.h"
#include "weir/client/table.h"

namespace weir::cli {

struct LoaderOptions {
  TextOptions text;
  std::vector<std::string> columns;
  bool overwrite = false;
  std::optional<std::string> rejects;
};

class Loader {
 public:
  Loader(std::span<Input> inputs, LoaderOptions options) : inputs_(inputs), options_(std::move(options)) {}

  // The table need not exist yet.
  Status Check(const TableInfo& table);
  // After Check(). An error says what was and was not written.
  Status Write(const client::Table& table);

  int64_t written_rows() const { return written_rows_; }
  // Those of them that are null throughout.
  int64_t empty_rows() const { return empty_rows_; }
  int64_t rejected_rows() const { return rejects_ ? rejects_->end().rows : 0; }

 private:
  class Sink;

  // What one reading of an input found.
  struct Findings {
    std::vector<int32_t> columns;
    int64_t rows = 0;
    int64_t empty_rows = 0;
    int64_t blank_rows = 0;
    int64_t title_lines = 0;
    Spool::Run spooled;
  };

  ConvertOptions ConvertOptionsFor(const Input& input, const TableInfo& table) const;
  Status Record(const Input& input, const Converted& converted, Findings& findings);
  void Report(const Input& input, const Findings& findings);
  Result<Findings> CheckInput(Input& input, const TableInfo& table);
  Status WriteFile(Input& input, const Findings& findings, Sink& sink);
  Status WriteLive(Input& input, Sink& sink);

  std::span<Input> inputs_;
  LoaderOptions options_;
  std::optional<RejectsFile> rejects_;
  Spool spool_;
  std::vector<Findings> findings_;  // For each input; empty for a live one.
  int64_t written_rows_ = 0;
  int64_t empty_rows_ = 0;
};

}  // namespace weir::cli
