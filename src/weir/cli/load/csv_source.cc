// CSV as a source: cut into parts at the ends of rows, so that each may be split and converted by its own thread.
#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include "weir/cli/load/column_names.h"
#include "weir/cli/load/csv_header.h"
#include "weir/cli/load/habits.h"
#include "weir/cli/load/source.h"
#include "weir/cli/load/text_lines.h"
#include "weir/text/local_spellings.h"
#include "weir/text/plain_values.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr size_t kPartBytes = 768 * kKiB;
constexpr size_t kLastPartBytes = 64 * kKiB;  // At least, so that a row of totals is in it.
constexpr int64_t kLongestPreamble = 10;      // Of lines that may have been mistaken for the header and the first rows.
constexpr std::string_view kWordsForTotal[] = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal"};

// What all the parts of an input share.
struct CsvPlan {
  CsvHeader header;
  const TextOptions& options;
  std::vector<std::string> nulls;
  std::vector<Convention> conventions;
};

class CsvPart : public Source {
 public:
  explicit CsvPart(std::shared_ptr<const CsvPlan> plan) : plan_(std::move(plan)), header_(plan_->header) {
    for (const std::string& null : plan_->nulls) {
      if (!null.empty()) may_start_null_[static_cast<uint8_t>(null.front())] = true;
    }
  }

  void Hold(std::string_view text, int64_t first_line, bool is_last) {
    rows_.emplace(text, first_line, header_.syntax);
    is_last_ = is_last;
  }

  Kind kind() const override { return Kind::kHeaded; }
  const std::vector<std::string>& names() const override { return header_.names; }
  int64_t number() const override { return rows_->line(); }
  std::string text() override { return std::string(rows_->row()); }
  std::optional<double> progress() const override { return std::nullopt; }
  int64_t blank_rows() const override { return blank_rows_; }
  bool is_drained() const override { return !rows_ || IsBlank(rows_->rest()); }

  Result<bool> Next() override {
    while (rows_) {
      WEIR_ASSIGN_OR_RETURN(const bool found, rows_->Next());
      if (!found) break;
      cells_ = rows_->cells();
      // With one column, a blank line is how a null is written.
      const bool may_be_blank = names().size() > 1 && !cells_[0].quoted && IsBlank(rows_->row());
      if (may_be_blank && (cells_.size() == 1 || !plan_->options.all_rows)) {
        blank_rows_ += static_cast<int>(cells_.size() > 1);
        continue;
      }
      while (cells_.size() > names().size() && Trimmed(cells_.back().text).empty() && MayEndWithDelimiter())
        cells_ = cells_.first(cells_.size() - 1);
      if (cells_.size() != names().size()) return WrongWidth();
      if (const char* what = plan_->options.all_rows ? nullptr : WhatIfNotData()) {
        return Error(kBadRow, "line {}: it looks like {}; --rejects FILE leaves it out, and --all-rows loads it",
                     number(), what);
      }
      return true;
    }
    return false;
  }

  Status Read(size_t column, const DataType& type, Arena& arena, Value& value) override {
    const auto [text, quoted] = cells_[column];
    // Quotes keep a text from being null. They cannot make it a value of any other type.
    if (IsText(type.kind) || (text.empty() && IsBinary(type.kind))) {
      const std::string_view kept = plan_->options.trim && !quoted ? Trimmed(text) : text;
      const bool is_null = IsNull(kept) && (!quoted || (kept.empty() && IsNull(R"("")")) || QuotesEverything());
      value = is_null ? Value() : Value::Bytes(kept);
      return {};
    }
    if (!IsNull(text) && plan_->conventions[column].allows_plain(text) && ParsePlainValue(text, type, value)) return {};
    return ReadSpelt(column, type, arena, value);
  }

  Status Show(size_t column, TypeGuess& guess) override {
    const std::string_view text = SpellingOf(column);
    return text.empty() ? Status() : plan_->conventions[column].Show(text, guess);
  }

  std::string_view SpellingOf(size_t column) const final {
    const std::string_view text = Trimmed(cells_[column].text);
    return IsNull(text) ? "" : text;
  }

 protected:
  const std::shared_ptr<const CsvPlan>& plan() const { return plan_; }

 private:
  bool IsNull(std::string_view text) const {
    return text.empty() || (may_start_null_[static_cast<uint8_t>(text.front())] &&
                            std::ranges::find(plan_->nulls, text) != plan_->nulls.end());
  }

  // Whoever quotes even a row's numbers quotes its nulls too.
  [[gnu::noinline]] bool QuotesEverything() const {
    return std::ranges::all_of(cells_, &CsvRows::Cell::quoted) && std::ranges::any_of(cells_, [](const auto& cell) {
             double number = 0;
             return absl::SimpleAtod(cell.text, &number) && absl::ascii_isdigit(cell.text.back());
           });
  }

  bool IsBlank(std::string_view text) const {
    return std::ranges::all_of(
        text, [this](char letter) { return letter == header_.syntax.delimiter || absl::ascii_isspace(letter); });
  }

  // Otherwise a cell too many is a delimiter within some value, even if the last cell is empty.
  bool MayEndWithDelimiter() const { return cells_.size() <= header_.width; }

  [[gnu::noinline]] Status ReadSpelt(size_t column, const DataType& type, Arena& arena, Value& value) const {
    const std::string_view text = SpellingOf(column);
    value = Value();
    if (text.empty()) return {};
    WEIR_ASSIGN_OR_RETURN(value, plan_->conventions[column].Parse(text, type, arena));
    return {};
  }

  const char* WhatIfNotData() const {
    if (number() == header_.units_line) return "a row of units";
    if (cells_.size() < 2) return nullptr;
    if (cells_[1].text == names()[1] && std::ranges::equal(cells_, names(), IsSameName, &CsvRows::Cell::text))
      return "the header again";
    return is_last_ && IsBlank(rows_->rest()) && IsTotals() ? "a row of totals" : nullptr;
  }

  // A word for a total, and after it only numbers.
  bool IsTotals() const {
    auto cell = std::ranges::find_if(cells_, [](const CsvRows::Cell& one) { return !Trimmed(one.text).empty(); });
    if (cell == cells_.end()) return false;
    std::string label = absl::AsciiStrToLower(Trimmed(cell->text));
    if (label.ends_with(':')) label.pop_back();
    return std::ranges::count(kWordsForTotal, label) > 0 &&
           std::all_of(cell + 1, cells_.end(), [](const CsvRows::Cell& one) {
             return std::ranges::none_of(one.text, absl::ascii_isalpha) || LocalNumber::Read(Trimmed(one.text));
           });
  }

  Error WrongWidth() const {
    const std::string header = header_.line > 0 ? fmt::format("the header on line {}", header_.line) : "--header";
    const bool is_first_row = header_.line > 0 && number() <= header_.line + kLongestPreamble;
    return Error(kBadRow, "line {}: it has {} split by {}, but {} has {}{}", number(),
                 CountOf(std::ssize(cells_), "field"), Quoted({&header_.syntax.delimiter, 1}), header,
                 CountOf(std::ssize(names()), "name"),
                 is_first_row ? "; see --delimiter, and --skip-lines for lines above the header" : "");
  }

  const std::shared_ptr<const CsvPlan> plan_;
  const CsvHeader& header_;
  std::array<bool, UINT8_MAX + 1> may_start_null_{};
  std::optional<CsvRows> rows_;
  bool is_last_ = false;
  std::span<const CsvRows::Cell> cells_;
  int64_t blank_rows_ = 0;
};

// Reads as one part after another.
class CsvSource final : public CsvPart {
 public:
  CsvSource(std::shared_ptr<const CsvPlan> plan, std::unique_ptr<TextLines> lines)
      : CsvPart(std::move(plan)), lines_(std::move(lines)) {}

  std::optional<double> progress() const override { return lines_->progress(); }
  int64_t title_lines() const override { return plan()->header.title_lines; }
  bool is_divisible() const override { return !lines_->is_live(); }

  Result<bool> Next() override {
    while (true) {
      WEIR_ASSIGN_OR_RETURN(const bool found, CsvPart::Next());
      if (found) return true;
      WEIR_ASSIGN_OR_RETURN(const bool more, Refill(*this));
      if (!more) return false;
    }
  }

  Result<std::unique_ptr<Source>> TakePart() override {
    auto part = std::make_unique<CsvPart>(plan());
    WEIR_ASSIGN_OR_RETURN(const bool more, Refill(*part));
    if (!more) return nullptr;
    return part;
  }

 private:
  Result<bool> Refill(CsvPart& part) {
    if (names().empty()) return false;
    const Result<size_t> size_bytes = FindPart();
    if (!size_bytes.ok()) return size_bytes.error().In("line {}", lines_->number() + 1);
    const std::string_view text = lines_->unread();
    part.Hold(text.substr(0, *size_bytes), lines_->number() + 1,
              !lines_->is_live() && lines_->has_ended() && *size_bytes == text.size());
    lines_->Skip(*size_bytes);
    return *size_bytes > 0;
  }

  // The size of the next whole rows.
  Result<size_t> FindPart() {
    const CsvSyntax syntax = plan()->header.syntax;
    while (lines_->is_live() && !lines_->has_ended()) {
      if (const size_t whole = WholeRowsOf(lines_->unread(), syntax)) return whole;
      WEIR_RETURN_IF_ERROR(Fill());
    }
    for (size_t wanted = kPartBytes;; wanted *= 2) {
      while (!lines_->has_ended() && lines_->unread().size() < wanted + kLastPartBytes) WEIR_RETURN_IF_ERROR(Fill());
      if (lines_->unread().size() < wanted + kLastPartBytes) return lines_->unread().size();
      if (const size_t whole = WholeRowsOf(lines_->unread().substr(0, wanted), syntax)) return whole;
    }
  }

  Status Fill() {
    Status filled = lines_->Fill();
    if (filled.ok() || filled.error().code() != ErrorCode::kRecordTooLarge) return filled;
    return Error(filled.error().code(), "{}, or has a quote that is never closed", filled.error().message());
  }

  const std::unique_ptr<TextLines> lines_;
};

}  // namespace

Result<std::unique_ptr<Source>> OpenCsv(std::unique_ptr<TextLines> lines, const TextOptions& options,
                                        const Habits& habits) {
  WEIR_ASSIGN_OR_RETURN(CsvHeader header, CsvHeader::Find(*lines, options));
  CsvPlan plan{std::move(header), options, options.nulls.empty() ? std::vector<std::string>{"NA"} : options.nulls};
  for (const std::string& name : plan.header.names)
    plan.conventions.push_back(habits.For(name, plan.header.syntax.delimiter, options));
  return std::make_unique<CsvSource>(std::make_shared<CsvPlan>(std::move(plan)), std::move(lines));
}

}  // namespace weir::cli
