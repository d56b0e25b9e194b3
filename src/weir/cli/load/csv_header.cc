#include "weir/cli/load/csv_header.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <utf8_validity.h>

#include "weir/cli/command.h"
#include "weir/cli/load/column_names.h"
#include "weir/cli/load/load_errors.h"
#include "weir/cli/load/text_lines.h"
#include "weir/text/literals.h"
#include "weir/text/local_spellings.h"

namespace weir::cli {
namespace {

constexpr std::string_view kUsualDelimiters = ",\t;|";
constexpr size_t kSampleRows = 50;
constexpr size_t kSampleBytes = 128 * kKiB;

bool IsValue(std::string_view text) { return LocalNumber::Read(text) || LocalDate::Read(text) || TimeText::Read(text); }

// One of the first rows, as one delimiter splits it.
struct Sample {
  std::vector<std::string> cells;  // Trimmed, and without the empty ones at the end.
  size_t width = 0;                // With them.
  int64_t line = 0;
  size_t end_bytes = 0;
  bool after_blank = false;
  bool spaced = false;

  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
  bool has_value() const { return std::ranges::any_of(cells, IsValue); }
  // Data frames give their index no name.
  bool is_all_names() const { return std::count(cells.begin() + 1, cells.end(), "") == 0 && !has_value(); }
};

struct Reading {
  char delimiter;
  std::vector<Sample> rows;  // Those that are not blank.
  size_t header = 0;
};

Reading Split(std::string_view text, int64_t first_line, char delimiter) {
  Reading reading{delimiter};
  CsvRows rows(text, first_line, {delimiter, /*spaced=*/delimiter != ' '});
  for (bool after_blank = false; reading.rows.size() < kSampleRows;) {
    const Result<bool> found = rows.Next();
    if (!found.ok() && found.error().code() == kBadRow) continue;
    if (!found.ok() || !*found) break;
    Sample row{.width = rows.cells().size(), .line = rows.line(), .end_bytes = text.size() - rows.rest().size()};
    for (const CsvRows::Cell& cell : rows.cells()) row.cells.emplace_back(Trimmed(cell.text));
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    // Those who type "a, b" in the header do so in the rows.
    const size_t first = rows.row().find(delimiter);
    row.spaced = delimiter != ' ' && first != std::string_view::npos && rows.row().substr(first + 1).starts_with(' ');
    row.after_blank = std::exchange(after_blank, row.cells.empty());
    if (!row.cells.empty()) reading.rows.push_back(std::move(row));
  }
  return reading;
}

// ---- By the names of a table's columns

// The row with the most names, if they are most of it.
std::optional<Reading> FindByNames(std::span<const Reading> readings, std::span<const Field> columns) {
  std::optional<Reading> best;
  size_t most = 0;
  for (const Reading& reading : readings) {
    for (size_t i = 0; i < reading.rows.size(); ++i) {
      const Sample& row = reading.rows[i];
      const auto names = static_cast<size_t>(
          std::ranges::count_if(row.cells, [&](const auto& cell) { return MatchColumn(columns, cell).has_value(); }));
      if (names > most && 2 * names > row.filled()) {
        most = names;
        best = reading;
        best->header = i;
      }
      // No header lies below a row of data.
      const bool is_data = row.has_value() && row.filled() > 2 && row.filled() >= columns.size();
      if (is_data || (names > 1 && names == row.filled())) break;
    }
  }
  return best;
}

// ---- By shape

// Whether `row` heads those below it, and all above it is a title, details of an export or names of column groups.
bool IsBelowTitle(std::span<const Sample> rows, size_t index) {
  const Sample& row = rows[index];
  const auto below = rows.subspan(index + 1);
  if (row.cells.size() < 2 || !row.is_all_names() || below.empty()) return false;
  const auto fits = [&](const Sample& other) { return other.width >= row.cells.size() && other.filled() <= row.width; };
  if (2 * std::ranges::count_if(below, fits) < std::ssize(below)) return false;
  const bool heads_values = std::ranges::any_of(below.first(std::min<size_t>(below.size(), 2)), &Sample::has_value);
  return std::ranges::all_of(rows.first(index), [&](const Sample& above) {
    if (above.filled() >= row.filled()) {
      const bool is_detail = above.cells.front().ends_with(':') || above.cells.front().starts_with('#');
      return row.after_blank && (is_detail || (heads_values && above.has_value()));
    }
    if (above.cells.size() == row.cells.size() && above.is_all_names()) return false;  // It has an unnamed index.
    // A header that has lost a name is not a title, so it takes a second sign.
    const bool is_alone = above.filled() == 1 || above.cells.front().starts_with('#');
    const bool is_padded = above.width == row.width;
    if (heads_values) return row.after_blank || is_alone || is_padded || above.cells.front().ends_with(':');
    return is_alone && (row.after_blank || is_padded);
  });
}

// The width that most of the rows from the header on have, times how many have it.
size_t Regularity(const Reading& reading) {
  if (reading.rows.empty()) return 0;
  const auto rows = std::span(reading.rows).subspan(reading.header);
  const size_t width = rows.front().width;
  return (width - 1) * static_cast<size_t>(std::ranges::count(rows, width, &Sample::width));
}

Reading FindByShape(std::vector<Reading> readings, bool may_have_title) {
  for (Reading& reading : readings) {
    for (size_t i = 1; may_have_title && reading.header == 0 && i < reading.rows.size(); ++i) {
      if (IsBelowTitle(reading.rows, i)) reading.header = i;
    }
  }
  // A first line that some delimiter makes a header of is not a title for another.
  const auto heads_all = [](const Reading& reading) {
    return reading.header == 0 && reading.rows.size() > 1 && Regularity(reading) > 0 &&
           std::ranges::all_of(reading.rows, [&](const Sample& row) { return row.width == reading.rows[0].width; });
  };
  return std::ranges::max(readings, {},
                          [&](const Reading& reading) { return std::pair(heads_all(reading), Regularity(reading)); });
}

// Whether the first of `rows` has no value, and a short text over a column of numbers.
bool StartsWithUnits(std::span<const Sample> rows, std::span<const std::string> nulls) {
  constexpr std::string_view kNotUnits[] = {"", "na", "n/a", "null", "none", "nan", "inf", "-inf"};
  if (rows.size() < 3 || rows.front().has_value()) return false;
  size_t units = 0;
  bool has_data = false;
  for (size_t column = 0; column < rows.front().cells.size(); ++column) {
    const std::string& text = rows.front().cells[column];
    if (std::ranges::count(kNotUnits, absl::AsciiStrToLower(text)) + std::ranges::count(nulls, text) > 0) continue;
    const bool over_values = std::ranges::all_of(rows.subspan(1), [column](const Sample& row) {
      return column < row.cells.size() && IsValue(row.cells[column]);
    });
    units += size_t{over_values};
    has_data |= !over_values;
  }
  return units > 1 || (units == 1 && !has_data && rows.front().width > 1);
}

// ----

Result<std::string> DelimitersToTry(TextLines& lines, const TextOptions& options) {
  std::string delimiters(kUsualDelimiters);
  if (options.decimal_comma) std::ranges::rotate(delimiters, delimiters.begin() + 1);
  WEIR_ASSIGN_OR_RETURN(const bool found, lines.NextThatIsNotBlank());
  // Spreadsheets name the delimiter on a line of its own.
  if (std::string_view hint = lines.line(); found && absl::ConsumePrefix(&hint, "sep=") && hint.size() == 1) {
    delimiters = hint;
  } else if (found) {
    lines.Repeat();
  }
  if (!options.delimiter) return delimiters;
  if (options.delimiter == "tab" || options.delimiter == "\\t") return "\t";
  if (options.delimiter->size() != 1 || options.delimiter->find_first_of("\"\r\n") == 0)
    return UsageError("--delimiter takes one character, or 'tab'");
  return *options.delimiter;
}

// Of whole lines, since the last letter may be cut.
Status CheckUtf8(std::string_view text, int64_t first_line) {
  const size_t valid = utf8_range::SpanStructurallyValid(text);
  if (text.find_first_of("\r\n", valid) == std::string_view::npos) return {};
  return NotUtf8(first_line + CountLineEnds(text.substr(0, valid)));
}

Result<Reading> ReadStart(TextLines& lines, const TextOptions& options) {
  WEIR_ASSIGN_OR_RETURN(const std::string delimiters, DelimitersToTry(lines, options));
  for (size_t wanted = kSampleBytes;; wanted *= 2) {
    while (!lines.is_live() && !lines.has_ended() && lines.unread().size() < wanted) WEIR_RETURN_IF_ERROR(lines.Fill());
    const std::string_view text = lines.unread().substr(0, wanted);
    const bool is_all = lines.has_ended() && text.size() == lines.unread().size();
    if (!lines.is_live()) WEIR_RETURN_IF_ERROR(CheckUtf8(text, lines.number() + 1));
    std::vector<Reading> readings;
    size_t rows = 0;
    for (const char delimiter : delimiters) {
      const size_t whole = is_all ? text.size() : WholeRowsOf(text, {delimiter, delimiter != ' '});
      readings.push_back(Split(text.substr(0, whole), lines.number() + 1, delimiter));
      rows = std::max(rows, readings.back().rows.size());
    }
    if (options.header.empty()) {
      if (auto named = FindByNames(readings, options.known_columns)) return *std::move(named);
    }
    // A pipe may yet bring the header, unless its first row has some of the names.
    const bool has_a_name = std::ranges::any_of(readings, [&](const Reading& reading) {
      return !reading.rows.empty() && std::ranges::any_of(reading.rows.front().cells, [&](const std::string& cell) {
        return MatchColumn(options.known_columns, cell).has_value();
      });
    });
    const bool waits = lines.is_live() && options.header.empty() && !has_a_name && rows < kSampleRows;
    if (is_all || (rows > 0 && !waits)) return FindByShape(std::move(readings), options.header.empty());
    if (lines.is_live() && text.size() == lines.unread().size()) {
      WEIR_RETURN_IF_ERROR(lines.Fill());
      wanted /= 2;
    }
  }
}

// A row that cannot be split may be the header, so the one after it must not be taken for that.
Status CheckRowsAbove(int64_t line, const TextLines& lines, CsvSyntax syntax) {
  CsvRows rows(lines.unread(), lines.number() + 1, syntax);
  while (rows.line() < line) {
    const Result<bool> found = rows.Next();
    if (!found.ok()) return Error(ErrorCode::kInvalidArgument, "{}; see --skip-lines", found.error().message());
    if (!*found) break;
  }
  return {};
}

}  // namespace

Result<CsvHeader> CsvHeader::Find(TextLines& lines, const TextOptions& options) {
  WEIR_ASSIGN_OR_RETURN(const Reading reading, ReadStart(lines, options));
  CsvHeader header{.syntax = {reading.delimiter}, .names = options.header};
  if (!options.header.empty()) return header;
  if (reading.header == 0) {
    const int64_t line = reading.rows.empty() ? INT64_MAX : reading.rows.front().line;
    WEIR_RETURN_IF_ERROR(CheckRowsAbove(line, lines, {reading.delimiter, reading.delimiter != ' '}));
  }
  if (reading.rows.empty()) return header;

  const Sample& row = reading.rows[reading.header];
  header.syntax.spaced = row.spaced;
  header.names = row.cells;
  header.line = row.line;
  header.width = row.width;
  header.title_lines = row.line - lines.number() - 1;
  const auto below = std::span(reading.rows).subspan(reading.header + 1);
  if (!options.all_rows && !lines.is_live() && StartsWithUnits(below, options.nulls))
    header.units_line = below.front().line;
  lines.Skip(row.end_bytes);

  if (header.names.front().empty()) header.names.front() = "column_1";
  const size_t unnamed = std::ranges::find(header.names, "") - header.names.begin();
  if (unnamed == header.names.size()) return header;
  return Error(ErrorCode::kInvalidArgument,
               "line {}: field {} of the header has no name; see --skip-lines and --header", header.line, unnamed + 1);
}

}  // namespace weir::cli
