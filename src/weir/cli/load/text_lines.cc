#include "weir/cli/load/text_lines.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <utf8_validity.h>

namespace weir::cli {
namespace {

constexpr size_t kReadBytes = 256 * kKiB;

size_t FindLineEnd(std::string_view text, size_t from) {
  const auto ends_line = [](char letter) { return letter == '\n' || letter == '\r'; };
  return std::find_if(text.begin() + from, text.end(), ends_line) - text.begin();
}

// A CR may be the first half of its ending.
bool IsWhole(std::string_view text, size_t end) { return end < text.size() && text.substr(end) != "\r"; }

}  // namespace

int64_t CountLineEnds(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
    count += static_cast<int>(!text.substr(at + 1).starts_with('\n'));
  return count;
}

Error NotUtf8(int64_t line) {
  return Error(ErrorCode::kInvalidArgument,
               "line {}: the text is not UTF-8; name its encoding, as in --encoding windows-1252", line);
}

Status TextLines::Fill() {
  const std::string_view kept = unread();
  if (kept.size() > kMaxTextRowBytes)
    return Error(ErrorCode::kRecordTooLarge, "it is longer than {} MiB", kMaxTextRowBytes / kMiB);
  if (start_ > 0) std::memmove(buffer_.data(), kept.data(), kept.size());
  buffer_.Resize(kept.size());
  start_ = 0;
  char* room = buffer_.Room(kReadBytes);
  WEIR_ASSIGN_OR_RETURN(const size_t count, text_->Read({room, kReadBytes}));
  buffer_.EndAt(room + count);
  ended_ = count == 0;
  return {};
}

Result<bool> TextLines::Next() {
  size_t end = FindLineEnd(unread(), 0);
  for (; !ended_ && !IsWhole(unread(), end); end = FindLineEnd(unread(), end)) {
    if (const Status filled = Fill(); !filled.ok()) return filled.error().In("line {}", number_ + 1);
  }
  const std::string_view rest = unread();
  if (rest.empty()) return false;
  ++number_;
  line_ = rest.substr(0, end);
  start_ += std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size());
  if (number_ == 1 && line_.find('\0') != std::string_view::npos) {
    return Error(ErrorCode::kInvalidArgument,
                 "it is not CSV, JSON, Parquet or Arrow; for UTF-16 text, give --encoding utf-16le");
  }
  if (utf8_range::IsStructurallyValid(line_)) return true;
  return NotUtf8(number_);
}

void TextLines::Repeat() {
  start_ = line_.data() - buffer_.data();
  --number_;
}

void TextLines::Skip(size_t size_bytes) {
  number_ += CountLineEnds(unread().substr(0, size_bytes));
  start_ += size_bytes;
}

Result<bool> TextLines::NextThatIsNotBlank() {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const bool found, Next());
    if (!found || !absl::StripAsciiWhitespace(line_).empty()) return found;
  }
}

bool TextLines::is_drained() const {
  const std::string_view rest = absl::StripLeadingAsciiWhitespace(unread());
  return !IsWhole(rest, FindLineEnd(rest, 0));
}

}  // namespace weir::cli
