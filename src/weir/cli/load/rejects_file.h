// cli/load/rejects_file.h: the file of --rejects. It is CSV, with a row for each bad row of any input.
#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <string>

#include "weir/cli/load/converter.h"

namespace weir::cli {

class RejectsFile {
 public:
  struct Mark {
    int64_t size_bytes = 0;
    int64_t rows = 0;
  };

  // Replaces any file of that name.
  static Result<RejectsFile> Create(const std::string& path);

  Status Add(std::string_view input, std::span<const Reject> rejects);
  Mark end() const { return end_; }
  // Takes back what was added since, for an input that is read again.
  Status CutTo(Mark mark);

 private:
  Status Write(std::string_view text);
  Error Failure() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, &std::fclose};
  Mark end_;
};

}  // namespace weir::cli
