// cli/load/input.h: one argument of `weir load`. Its format is told from its content.
#pragma once

#include <memory>
#include <string>

#include <absl/functional/function_ref.h>

#include "weir/cli/load/habits.h"
#include "weir/cli/load/source.h"

namespace weir::cli {

class ByteStream;

class Input {
 public:
  // `path` may be "-". A pipe is first copied to a temporary file if it is not plain text, or if `must_repeat`.
  static Result<Input> Open(const std::string& path, bool must_repeat);

  const std::string& name() const { return name_; }
  // A pipe that is read as it comes, and so only once.
  bool is_live() const { return live_ != nullptr; }

  // Gives `work` the input from its first row. If that fails with kNeedsHabits, surveys the input and does so again.
  Status Read(const TextOptions& options, absl::FunctionRef<Status(Source&)> work);

 private:
  class Pipe;

  Status UnpackIfArrow();
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenFile() const;
  Result<std::unique_ptr<Source>> OpenSource(const TextOptions& options) const;
  Result<std::unique_ptr<Source>> ReadText(std::unique_ptr<ByteStream> bytes, const TextOptions& options) const;

  std::string name_;
  // With neither of these, the name is a file's path.
  std::shared_ptr<Pipe> live_;
  std::shared_ptr<arrow::io::RandomAccessFile> copy_;
  Habits habits_;
};

}  // namespace weir::cli
