#include "weir/cli/load/infer_columns.h"

#include <algorithm>
#include <cstdio>
#include <map>

#include "weir/cli/load/column_names.h"
#include "weir/cli/load/progress.h"
#include "weir/cli/load/type_guess.h"
#include "weir/text/literals.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

// JSON whose keys are data would otherwise take all memory.
constexpr size_t kMaxColumns = 10'000;

class Survey {
 public:
  explicit Survey(const InferOptions& options) : options_(&options) {}

  Status Read(const Input& input, Source& source) {
    watched_.clear();
    taken_.clear();
    WEIR_RETURN_IF_ERROR(WatchNewColumns(source));
    if (source.kind() == Source::Kind::kTyped) return Look(input, source);
    for (ProgressBar progress("Finding the types of " + input.name(), source);; progress.CountRow()) {
      const Result<bool> found = source.Next();
      if (!found.ok() && found.error().code() == kBadRow && options_->skip_bad_rows) continue;
      if (!found.ok() || !*found) return found.status();
      WEIR_RETURN_IF_ERROR(WatchNewColumns(source));
      WEIR_RETURN_IF_ERROR(Look(input, source));
    }
  }

  Result<std::vector<Field>> Finish() const {
    if (guesses_.empty()) return Error(ErrorCode::kInvalidArgument, "the input has no columns to make a table of");
    for (const auto& [index, place] : doubts_) {
      const Status clear = guesses_[index].ambiguity();
      if (clear.ok()) continue;
      return Error(kAmbiguous, "{}: column {}: {}, or make it a STRING with --types", place,
                   Quoted(guesses_[index].name()), clear.error().message());
    }
    std::vector<Field> columns;
    columns.reserve(guesses_.size());
    for (const TypeGuess& guess : guesses_) columns.push_back({guess.name(), guess.type()});
    for (const Field& column : options_->given) {
      const auto place = std::ranges::find(columns, column.name, &Field::name);
      if (place == columns.end())
        return Error(ErrorCode::kInvalidArgument, "--types: the input has no column {}", Quoted(column.name));
      *place = column;
    }
    fmt::print(stderr, "{}", notes_);
    const auto data = std::ranges::find_if(
        columns, [](const Field& column) { return NumberText::Read(column.name) || TimeText::Read(column.name); });
    if (data != columns.end())
      fmt::print(stderr, "The column name {} looks like a value; for CSV that has no header, see --header.\n",
                 Quoted(data->name));
    for (const TypeGuess& guess : guesses_) {
      if (!guess.lookalike()) continue;
      fmt::print(stderr,
                 "Column {} is STRING because {} is not plainly a number or a date; see --null, --decimal-comma, "
                 "--date-order and --types.\n",
                 Quoted(guess.name()), Quoted(*guess.lookalike()));
    }
    return columns;
  }

 private:
  // Two names of one input are never one column, however alike they are. JSON's keys are never typed by hand.
  size_t FindGuess(const std::string& name, const Source& source) const {
    const size_t exact = std::ranges::find(guesses_, name, &TypeGuess::name) - guesses_.begin();
    for (size_t i = 0; exact == guesses_.size() && source.kind() != Source::Kind::kGrowing && i < exact; ++i) {
      const std::string& other = guesses_[i].name();
      if (IsSameName(other, name) && !std::ranges::count(taken_, i) && !std::ranges::count(source.names(), other))
        return i;
    }
    return exact;
  }

  std::string SpellingFor(const std::string& name, const Source& source) const {
    if (std::ranges::count(options_->spellings, name) > 0) return name;
    const auto spelling = std::ranges::find_if(options_->spellings, [&](const std::string& other) {
      return IsSameName(other, name) && std::ranges::count(source.names(), other) == 0;
    });
    return spelling == options_->spellings.end() ? name : *spelling;
  }

  Status WatchNewColumns(const Source& source) {
    while (taken_.size() < source.names().size()) {
      const size_t column = taken_.size();
      const std::string name = SpellingFor(source.names()[column], source);
      const size_t guess = IsChosen(options_->chosen, name) ? FindGuess(name, source) : SIZE_MAX;
      taken_.push_back(guess);
      if (guess == SIZE_MAX) continue;
      if (guess == kMaxColumns)
        return Error(ErrorCode::kInvalidArgument, "it has more than {}", CountOf(kMaxColumns, "column"));
      if (guess == guesses_.size()) guesses_.emplace_back(name);
      if (std::ranges::count(options_->given, guesses_[guess].name(), &Field::name) == 0)
        watched_.emplace_back(column, guess);
    }
    return {};
  }

  Status Look(const Input& input, Source& source) {
    for (const auto& [column, index] : watched_) {
      TypeGuess& guess = guesses_[index];
      if (guess.is_mixed()) continue;
      const bool was_clear = guess.ambiguity().ok();
      if (const Status shown = source.Show(column, guess); !shown.ok())
        return shown.error().In("column {}", Quoted(guess.name()));
      if (was_clear && !guess.ambiguity().ok()) doubts_[index] = fmt::format("{}: {}", input.name(), source.place());
      if (!guess.is_mixed()) continue;
      Arena arena;
      Value odd;
      WEIR_RETURN_IF_ERROR(source.Read(column, {TypeKind::kString}, arena, odd));
      notes_ += fmt::format(
          "Column {} is STRING because {} ({}, {}) is unlike the values before it; see --null and --types.\n",
          Quoted(guess.name()), Quoted(odd.bytes()), input.name(), source.place());
    }
    return {};
  }

  const InferOptions* options_;
  std::vector<TypeGuess> guesses_;
  std::map<size_t, std::string> doubts_;  // Where a guess met its first ambiguous value.
  std::string notes_;

  std::vector<size_t> taken_;                       // The guess, if any, for each column of the source.
  std::vector<std::pair<size_t, size_t>> watched_;  // A column of the source, and its guess.
};

}  // namespace

Result<std::vector<Field>> InferColumns(std::span<Input> inputs, const TextOptions& text, const InferOptions& options) {
  Survey survey(options);
  for (Input& input : inputs) {
    const Survey before = survey;
    const Status read = input.Read(text, [&](Source& source) { return (survey = before).Read(input, source); });
    if (!read.ok()) return read.error().In("{}", input.name());
  }
  return survey.Finish();
}

}  // namespace weir::cli
