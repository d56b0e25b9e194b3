#include "weir/cli/load/rejects_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include <absl/strings/str_replace.h>

namespace weir::cli {
namespace {

std::string AsCell(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
  return fmt::format("\"{}\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}));
}

}  // namespace

Result<RejectsFile> RejectsFile::Create(const std::string& path) {
  RejectsFile rejects;
  rejects.path_ = path;
  rejects.file_.reset(std::fopen(path.c_str(), "w"));
  if (!rejects.file_) return rejects.Failure();
  WEIR_RETURN_IF_ERROR(rejects.Write("file,line,column,error,row\n"));
  return rejects;
}

Status RejectsFile::Add(std::string_view input, std::span<const Reject> rejects) {
  std::string text;
  for (const Reject& reject : rejects) {
    // Without its place, which has a column of its own.
    const std::string_view error = std::string_view(reject.error).substr(reject.error.find(": ") + 2);
    text += fmt::format("{},{},{},{},{}\n", AsCell(input), reject.number, AsCell(reject.column), AsCell(error),
                        AsCell(reject.text));
  }
  end_.rows += std::ssize(rejects);
  return Write(text);
}

Status RejectsFile::CutTo(Mark mark) {
  if (mark.rows == end_.rows) return {};
  end_ = mark;
  // A pipe or a device cannot be cut, and has those rows twice.
  if (ftruncate(fileno(file_.get()), mark.size_bytes) != 0) return errno == EINVAL ? Status() : Failure();
  return std::fseek(file_.get(), mark.size_bytes, SEEK_SET) == 0 ? Status() : Failure();
}

Status RejectsFile::Write(std::string_view text) {
  end_.size_bytes += std::ssize(text);
  const bool written = std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size();
  return written && std::fflush(file_.get()) == 0 ? Status() : Failure();
}

Error RejectsFile::Failure() const {
  return Error(ErrorCode::kStorage, "--rejects: cannot write {}: {}", path_, std::strerror(errno));
}

}  // namespace weir::cli
