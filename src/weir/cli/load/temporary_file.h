// cli/load/temporary_file.h: a file in TMPDIR that has no name, and so goes with the process.
#pragma once

#include <memory>
#include <string>

#include "weir/base/result.h"

namespace arrow::io {
class FileOutputStream;
class RandomAccessFile;
}  // namespace arrow::io

namespace weir::cli {

std::string TemporaryFolder();

struct TemporaryFile {
  std::shared_ptr<arrow::io::FileOutputStream> writer;

  static Result<TemporaryFile> Make();
  // For what has been written so far.
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> OpenReader() const;
};

}  // namespace weir::cli
