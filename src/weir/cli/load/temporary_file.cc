#include "weir/cli/load/temporary_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include <arrow/io/file.h>

#include "weir/cli/load/arrow_result.h"

namespace weir::cli {

std::string TemporaryFolder() {
  const char* folder = std::getenv("TMPDIR");
  return folder == nullptr || *folder == '\0' ? "/tmp" : folder;
}

Result<TemporaryFile> TemporaryFile::Make() {
  std::string path = TemporaryFolder() + "/weir-load-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0)
    return Error(ErrorCode::kStorage, "cannot make the temporary file {}: {}", path, std::strerror(errno));
  unlink(path.c_str());
  TemporaryFile file;
  WEIR_ASSIGN_OR_RETURN(file.writer, FromArrow(arrow::io::FileOutputStream::Open(descriptor)));
  return file;
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> TemporaryFile::OpenReader() const {
  WEIR_ASSIGN_OR_RETURN(auto reader, FromArrow(arrow::io::ReadableFile::Open(dup(writer->file_descriptor()))));
  return reader;
}

}  // namespace weir::cli
