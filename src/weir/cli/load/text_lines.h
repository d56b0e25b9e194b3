// cli/load/text_lines.h: UTF-8 text a line at a time. A line ends with LF, CR LF, CR or the end of the input.
#pragma once

#include <memory>
#include <string_view>

#include "weir/base/bytes.h"
#include "weir/cli/load/byte_stream.h"

namespace weir::cli {

// For a line, and for a row that takes several.
inline constexpr size_t kMaxTextRowBytes = 128 * kMiB;

int64_t CountLineEnds(std::string_view text);
Error NotUtf8(int64_t line);

class TextLines {
 public:
  TextLines(std::unique_ptr<ByteStream> text, bool live) : text_(std::move(text)), live_(live) {}

  // False at the end. Errors name the line.
  Result<bool> Next();
  Result<bool> NextThatIsNotBlank();
  // Puts this line back.
  void Repeat();

  // These last until Next().
  std::string_view line() const { return line_; }
  int64_t number() const { return number_; }

  // For a reader that finds the lines itself, and checks that they are UTF-8. Fill() adds to what is unread.
  std::string_view unread() const { return buffer_.view().substr(start_); }
  Status Fill();
  bool has_ended() const { return ended_; }
  void Skip(size_t size_bytes);

  // Whether reading may have to wait for the writer of a pipe.
  bool is_live() const { return live_; }
  // Whether Next() has to read more first.
  bool is_drained() const;
  std::optional<double> progress() const { return text_->progress(); }

 private:
  std::unique_ptr<ByteStream> text_;
  bool live_;
  Buffer buffer_;
  size_t start_ = 0;
  bool ended_ = false;
  std::string_view line_;
  int64_t number_ = 0;
};

}  // namespace weir::cli
