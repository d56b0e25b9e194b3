#include "weir/cli/load/input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arrow/buffer.h>
#include <arrow/io/file.h>

#include "weir/cli/load/arrow_result.h"
#include "weir/cli/load/packed_file.h"
#include "weir/cli/load/temporary_file.h"
#include "weir/cli/load/text_lines.h"

namespace weir::cli {
namespace {

constexpr size_t kMagicBytes = 8;

Error SystemError() { return Error(ErrorCode::kStorage, "{}", std::strerror(errno)); }

std::optional<ArrowFormat> ArrowFormatOf(std::string_view start) {
  const bool is_text = std::ranges::all_of(
      start, [](char letter) { return absl::ascii_isprint(letter) || absl::ascii_isspace(letter); });
  if (is_text) return std::nullopt;  // Such as a header that starts "PAR1,".
  if (start.starts_with("PAR1")) return ArrowFormat::kParquet;
  if (start.starts_with("ARROW1")) return ArrowFormat::kIpcFile;
  if (start.starts_with("\xff\xff\xff\xff")) return ArrowFormat::kIpcStream;
  return std::nullopt;
}

// A CSV header may start with a bracket too, as in "[id],[name]".
bool IsJson(std::string_view name, std::string_view first_line) {
  if (absl::EndsWithIgnoreCase(name, ".gz")) name.remove_suffix(3);
  for (const std::string_view extension : {".json", ".jsonl", ".ndjson"}) {
    if (absl::EndsWithIgnoreCase(name, extension)) return true;
  }
  std::string_view text = absl::StripAsciiWhitespace(first_line);
  if (text.starts_with('[')) text = absl::StripAsciiWhitespace(text.substr(1));
  return text.empty() || text == "]" || text.starts_with('{');
}

Result<std::string> StartOf(arrow::io::RandomAccessFile& file) {
  WEIR_ASSIGN_OR_RETURN(const auto bytes, FromArrow(file.ReadAt(0, kMagicBytes)));
  return bytes->ToString();
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> CopyToFile(ByteStream& bytes) {
  WEIR_ASSIGN_OR_RETURN(const TemporaryFile copy, TemporaryFile::Make());
  std::string chunk(kMiB, '\0');
  for (size_t count = 1; count > 0;) {
    WEIR_ASSIGN_OR_RETURN(count, bytes.Read(chunk));
    if (!copy.writer->Write(chunk.data(), static_cast<int64_t>(count)).ok())
      return SystemError().In("cannot copy it to {}", TemporaryFolder());
  }
  return copy.OpenReader();
}

}  // namespace

// Its reads return whatever has come, where Arrow's wait to fill their buffer.
class Input::Pipe final : public ByteStream {
 public:
  explicit Pipe(int descriptor) : descriptor_(descriptor) {}
  Pipe(Pipe&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), peeked_(std::move(other.peeked_)) {}
  ~Pipe() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // No magic number holds a line ending, and a live pipe may have nothing after one yet.
  Result<std::string_view> Peek() {
    for (char letter = 0; peeked_.size() < kMagicBytes && letter != '\n'; peeked_ += letter) {
      WEIR_ASSIGN_OR_RETURN(const size_t count, ReadMore({&letter, 1}));
      if (count == 0) break;
    }
    return peeked_;
  }

  Result<size_t> Read(std::span<char> into) override {
    if (peeked_.empty()) return ReadMore(into);
    return std::exchange(peeked_, "").copy(into.data(), into.size());
  }

  std::optional<double> progress() const override { return std::nullopt; }

 private:
  Result<size_t> ReadMore(std::span<char> into) {
    while (!ended_) {
      const ssize_t count = read(descriptor_, into.data(), into.size());
      if (count > 0) return count;
      if (count < 0 && errno != EINTR) return SystemError();
      ended_ = count == 0;
    }
    return 0;
  }

  int descriptor_;
  std::string peeked_;
  bool ended_ = false;
};

Result<Input> Input::Open(const std::string& path, bool must_repeat) {
  Input input;
  input.name_ = path == "-" ? "standard input" : path;
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY);
  if (descriptor < 0) return SystemError();
  const auto pipe = std::make_shared<Pipe>(descriptor);
  if (std::error_code ignored; path == "-" || !std::filesystem::is_regular_file(path, ignored)) {
    WEIR_ASSIGN_OR_RETURN(const std::string_view start, pipe->Peek());
    if (!must_repeat && !IsPacked(start) && !ArrowFormatOf(start)) {
      input.live_ = pipe;
      input.habits_ = Habits::OfLivePipe();
      return input;
    }
    WEIR_ASSIGN_OR_RETURN(input.copy_, CopyToFile(*pipe));
  }
  // What is wrong with the file itself is said when it is read.
  if (const Status unpacked = input.UnpackIfArrow(); !unpacked.ok() && unpacked.error().code() == ErrorCode::kStorage)
    return unpacked.error();
  return input;
}

// Parquet and Arrow files are not read in order.
Status Input::UnpackIfArrow() {
  WEIR_ASSIGN_OR_RETURN(const auto file, OpenFile());
  WEIR_ASSIGN_OR_RETURN(const std::string start, StartOf(*file));
  if (!IsPacked(start)) return {};
  WEIR_ASSIGN_OR_RETURN(auto bytes, Unpack(file, start));
  std::string content(kMagicBytes, '\0');
  WEIR_ASSIGN_OR_RETURN(const size_t count, bytes->Read(content));
  if (!ArrowFormatOf(content.substr(0, count))) return {};
  WEIR_ASSIGN_OR_RETURN(bytes, Unpack(file, start));
  const auto copy = CopyToFile(*bytes);
  if (!copy.ok()) return copy.error().WithCode(ErrorCode::kStorage);
  copy_ = *copy;
  return {};
}

Status Input::Read(const TextOptions& options, absl::FunctionRef<Status(Source&)> work) {
  WEIR_ASSIGN_OR_RETURN(auto source, OpenSource(options));
  Status done = work(*source);
  if (done.ok() || done.error().code() != kNeedsHabits || is_live()) return done;
  WEIR_ASSIGN_OR_RETURN(source, OpenSource(options));
  WEIR_ASSIGN_OR_RETURN(habits_, Habits::Survey(*source, options));
  WEIR_ASSIGN_OR_RETURN(source, OpenSource(options));
  return work(*source);
}

Result<std::shared_ptr<arrow::io::RandomAccessFile>> Input::OpenFile() const {
  if (copy_) return copy_;
  WEIR_ASSIGN_OR_RETURN(auto file, FromArrow(arrow::io::ReadableFile::Open(name_)));
  return file;
}

Result<std::unique_ptr<Source>> Input::OpenSource(const TextOptions& options) const {
  if (live_) return ReadText(std::make_unique<Pipe>(std::move(*live_)), options);
  WEIR_ASSIGN_OR_RETURN(const auto file, OpenFile());
  WEIR_ASSIGN_OR_RETURN(const std::string start, StartOf(*file));
  if (const auto format = ArrowFormatOf(start)) return OpenArrow(file, *format);
  if (absl::EndsWithIgnoreCase(name_, ".parquet"))
    return Error(ErrorCode::kInvalidArgument, "it is not a Parquet file");
  WEIR_ASSIGN_OR_RETURN(auto bytes, Unpack(file, start));
  return ReadText(std::move(bytes), options);
}

Result<std::unique_ptr<Source>> Input::ReadText(std::unique_ptr<ByteStream> bytes, const TextOptions& options) const {
  WEIR_ASSIGN_OR_RETURN(auto text, DecodeText(std::move(bytes), options.encoding));
  auto lines = std::make_unique<TextLines>(std::move(text), is_live());
  bool more = true;
  for (int32_t skipped = 0; more && skipped < options.skip_lines; ++skipped) {
    WEIR_ASSIGN_OR_RETURN(more, lines->Next());
  }
  WEIR_ASSIGN_OR_RETURN(more, lines->NextThatIsNotBlank());
  if (more) lines->Repeat();
  if (more && options.header.empty() && IsJson(name_, lines->line()))
    return OpenJson(std::move(lines), options, habits_);
  return OpenCsv(std::move(lines), options, habits_);
}

}  // namespace weir::cli
