#include "weir/cli/load/csv_rows.h"

#include <utf8_validity.h>

#include "weir/cli/load/load_errors.h"
#include "weir/cli/load/text_lines.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kPadding = "\n\n\n\n\n\n\n\n\n";

bool EndsLine(char letter) { return letter == '\n' || letter == '\r'; }

// The first `mark` or line end, found eight bytes at a time.
[[gnu::always_inline]] inline const char* FindStop(const char* next, char mark) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (;; next += sizeof(uint64_t)) {
    const auto word = Load<uint64_t>(next);
    const auto matches = [word](char letter) {
      const uint64_t difference = word ^ (kOnes * static_cast<uint8_t>(letter));
      return (difference - kOnes) & ~difference;
    };
    const uint64_t found = (matches(mark) | matches('\n') | matches('\r')) & (kOnes << 7);
    if (found != 0) return next + std::countr_zero(found) / 8;
  }
}

// A quote within a cell, as in 5" nail, is only a letter.
bool OpensCell(std::string_view text, size_t quote, CsvSyntax syntax) {
  while (syntax.spaced && quote > 0 && text[quote - 1] == ' ') --quote;
  return quote == 0 || text[quote - 1] == syntax.delimiter || EndsLine(text[quote - 1]);
}

size_t FindClosingQuote(std::string_view text, size_t opening) {
  size_t quote = text.find('"', opening + 1);
  while (quote != kNowhere && text.substr(quote + 1).starts_with('"')) quote = text.find('"', quote + 2);
  return quote;
}

}  // namespace

size_t WholeRowsOf(std::string_view text, CsvSyntax syntax) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // It may be the first half of its ending.
  size_t whole = 0;
  for (size_t from = 0;;) {
    size_t opening = text.find('"', from);
    while (opening != kNowhere && !OpensCell(text, opening, syntax)) opening = text.find('"', opening + 1);
    // Of the line ends outside quotes, any will do but for the last stretch.
    const std::string_view outside = text.substr(from, opening - from);
    size_t end = opening == kNowhere ? outside.rfind('\n') : outside.find('\n');
    if (end == kNowhere) end = outside.rfind('\r');
    if (end != kNowhere) whole = from + end + 1;
    const size_t closing = opening == kNowhere ? kNowhere : FindClosingQuote(text, opening);
    if (closing == kNowhere) return whole;
    from = closing + 1;
  }
}

CsvRows::CsvRows(std::string_view text, int64_t first_line, CsvSyntax syntax)
    : syntax_(syntax), next_line_(first_line) {
  text_.Room(text.size() + kPadding.size());
  text_.Append(text);
  text_.Append(kPadding);
  next_ = text_.data();
  end_ = next_ + text.size();
}

Result<bool> CsvRows::Next() {
  if (next_ == end_) return false;
  if (valid_end_ == nullptr) valid_end_ = next_ + utf8_range::SpanStructurallyValid(rest());
  line_ = next_line_;
  const char* const start = next_;
  const Status split = Split();
  row_ = {start, next_};
  if (next_ > valid_end_) return NotUtf8(line_ + CountLineEnds({start, valid_end_}));
  next_ = std::min(end_, next_ + (next_[0] == '\r' && next_[1] == '\n' ? 2 : 1));
  ++next_line_;
  if (!split.ok()) return split.error();
  return true;
}

// Leaves `next_` at the end of the row.
Status CsvRows::Split() {
  if (unescaped_.reserved_bytes() > 0) unescaped_.Reset();
  const auto [delimiter, spaced] = syntax_;
  const char* next = next_;
  for (size_t count = 0;; ++next) {
    if (count == cells_.size()) cells_.emplace_back();
    Cell& cell = cells_[count++];
    while (spaced && *next == ' ') ++next;
    if (*next == '"') {
      next_ = next;
      count_ = count;
      WEIR_RETURN_IF_ERROR(TakeQuoted(cell));
      next = next_;
    } else {
      const char* const stop = FindStop(next, delimiter);
      cell = {{next, stop}, false};
      next = stop;
    }
    if (*next == delimiter) continue;
    next_ = next;
    count_ = count;
    return {};
  }
}

Status CsvRows::TakeQuoted(Cell& cell) {
  const char* const first = next_ + 1;
  bool escaped = false;
  for (next_ = FindStop(first, '"'); next_[0] != '"' || next_[1] == '"'; next_ = FindStop(next_ + 1, '"')) {
    if (next_ >= end_) {
      return Error(ErrorCode::kInvalidArgument, "line {}: field {} has a quote that is never closed", line_, count_);
    }
    if (next_[0] == '"') {
      escaped = true;
      ++next_;
    } else if (next_[0] == '\n' || next_[1] != '\n') {
      ++next_line_;
    }
  }
  cell = {escaped ? Unescape({first, next_}) : std::string_view(first, next_), true};
  ++next_;
  while (syntax_.delimiter != ' ' && *next_ == ' ') ++next_;
  if (*next_ == syntax_.delimiter || EndsLine(*next_)) return {};

  const char* const stray = next_;
  next_ = FindStop(stray, '\n');
  // If the quotes span lines, or others follow that might, there is no telling where the next row starts.
  const std::string_view after(stray, next_);
  const bool contained = next_line_ == line_ && WholeRowsOf(fmt::format("_{}\n", after), syntax_) > 0;
  return Error(contained ? kBadRow : ErrorCode::kInvalidArgument,
               "line {}: field {} has {} after its closing quote; a quote within quotes is written twice", line_,
               count_, Quoted(after));
}

std::string_view CsvRows::Unescape(std::string_view text) {
  char* const first = unescaped_.Allocate(text.size());
  char* last = first;
  for (size_t i = 0; i < text.size(); i += text[i] == '"' ? 2 : 1) *last++ = text[i];
  return {first, last};
}

}  // namespace weir::cli
