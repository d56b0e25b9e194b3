// JSON objects one after another, as in JSON Lines, or within one array. An object may take several lines.
#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "weir/cli/load/habits.h"
#include "weir/cli/load/source.h"
#include "weir/cli/load/text_lines.h"
#include "weir/cli/load/type_guess.h"
#include "weir/text/local_spellings.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

// Finds where an object ends without parsing it.
class Nesting {
 public:
  // How much of `text` belongs to the object.
  size_t Take(std::string_view text) {
    size_t taken = 0;
    do {
      const char letter = text[taken++];
      if (in_string_ && letter == '\\') ++taken;
      if (letter == '"') in_string_ = !in_string_;
      if (in_string_) continue;
      depth_ += static_cast<int>(letter == '{') - static_cast<int>(letter == '}');
      arrays_ += static_cast<int>(letter == '[') - static_cast<int>(letter == ']');
      if (!absl::ascii_isspace(letter)) last_ = letter;
    } while (depth_ > 0 && taken < text.size());
    return std::min(taken, text.size());
  }
  // A string cannot go on in the next line, so there is no use in reading on.
  bool continues() const { return depth_ > 0 && !in_string_; }
  bool may_open_object() const { return arrays_ > 0 || last_ == ':'; }

 private:
  int64_t depth_ = 0;
  int64_t arrays_ = 0;
  char last_ = 0;
  bool in_string_ = false;
};

// Python writes NaN and Infinity bare, which JSON forbids.
std::string WithNonFiniteQuoted(std::string_view json) {
  std::string quoted;
  for (bool in_string = false; !json.empty();) {
    constexpr std::string_view kWords[] = {"NaN", "Infinity", "-Infinity"};
    const auto* word = std::ranges::find_if(kWords, [json](std::string_view one) { return json.starts_with(one); });
    const bool bare = !in_string && word != std::end(kWords);
    const std::string_view token = bare ? *word : json.substr(0, json.front() == '\\' ? 2 : 1);
    in_string ^= token == "\"";
    if (bare)
      AppendJsonString(token, quoted);
    else
      quoted += token;
    json.remove_prefix(token.size());
  }
  return quoted;
}

class JsonSource final : public Source {
 public:
  JsonSource(std::unique_ptr<TextLines> lines, const TextOptions& options, const Habits& habits)
      : lines_(std::move(lines)), options_(options), habits_(habits) {}

  Kind kind() const override { return Kind::kGrowing; }
  const std::vector<std::string>& names() const override { return names_; }
  int64_t number() const override { return first_line_; }
  std::string text() override { return text_; }
  bool is_drained() const override { return rest_.find('{') == std::string_view::npos && lines_->is_drained(); }
  std::optional<double> progress() const override { return lines_->progress(); }

  Result<bool> Next() override {
    WEIR_ASSIGN_OR_RETURN(const bool found, FindObject());
    if (!found) return false;
    WEIR_RETURN_IF_ERROR(TakeObject());
    Result<JsonNode> object = ParseJson(text_);
    if (!object.ok()) object = ParseJson(WithNonFiniteQuoted(text_));
    if (!object.ok()) return BadRow(object.error().message());
    object_ = *std::move(object);
    WEIR_RETURN_IF_ERROR(IndexMembers());
    return true;
  }

  Status Read(size_t column, const DataType& type, Arena& arena, Value& value) override {
    value = Value();
    if (members_[column] == nullptr) return {};
    const std::string_view spelling = IsText(type.kind) || type.is_nested() ? "" : SpellingOf(column);
    WEIR_ASSIGN_OR_RETURN(value, spelling.empty() ? ValueFromJson(*members_[column], type, arena)
                                                  : conventions_[column].Parse(spelling, type, arena));
    return {};
  }

  Status Show(size_t column, TypeGuess& guess) override {
    if (const std::string_view text = SpellingOf(column); !text.empty())
      return conventions_[column].ShowString(text, guess);
    if (members_[column] != nullptr) guess.SeeJson(*members_[column]);
    return {};
  }

  std::string_view SpellingOf(size_t column) const override {
    const JsonNode* member = members_[column];
    return member != nullptr && member->kind == JsonNode::Kind::kString ? Trimmed(member->text) : "";
  }

 private:
  Result<bool> FindObject() {
    while (true) {
      rest_ = absl::StripLeadingAsciiWhitespace(rest_);
      first_line_ = lines_->number();
      if (rest_.starts_with('{')) return true;
      if (rest_.empty()) {
        WEIR_ASSIGN_OR_RETURN(const bool more, lines_->Next());
        if (!more && in_array_) return Problem("the input ends before its array does");
        if (!more) return false;
        rest_ = lines_->line();
      } else if (rest_.front() == ',' || rest_.front() == (in_array_ ? ']' : '[')) {
        in_array_ ^= rest_.front() != ',';
        rest_.remove_prefix(1);
      } else {
        text_ = std::exchange(rest_, "");
        return BadRow(fmt::format("expected a JSON object at {}", Quoted(text_)));
      }
    }
  }

  Status TakeObject() {
    text_.clear();
    for (Nesting nesting;;) {
      const size_t taken = nesting.Take(rest_);
      text_ += rest_.substr(0, taken);
      rest_.remove_prefix(taken);
      if (!nesting.continues()) return {};
      WEIR_ASSIGN_OR_RETURN(const bool more, lines_->NextThatIsNotBlank());
      if (!more && !absl::StrContains(text_, '\n')) return BadRow("the object is never closed");
      if (!more || text_.size() > kMaxTextRowBytes) return Problem("the object is never closed");
      rest_ = lines_->line();
      if (rest_.starts_with('{') && !nesting.may_open_object()) return BadRow("the object is never closed");
      text_ += '\n';
    }
  }

  Status IndexMembers() {
    members_.assign(names_.size(), nullptr);
    for (const JsonNode& member : object_.children) {
      const auto [column, is_new] = columns_.try_emplace(member.key, names_.size());
      if (is_new) {
        names_.push_back(member.key);
        members_.push_back(nullptr);
        conventions_.push_back(habits_.For(member.key, 0, options_));
      }
      if (std::exchange(members_[column->second], &member) != nullptr)
        return BadRow(Quoted(member.key) + " is there twice");
    }
    return {};
  }

  Error Problem(std::string_view what) const { return Error(ErrorCode::kInvalidArgument, "{}: {}", place(), what); }
  Error BadRow(std::string_view what) const { return Problem(what).WithCode(kBadRow); }

  const std::unique_ptr<TextLines> lines_;
  const TextOptions& options_;
  const Habits& habits_;
  std::string_view rest_;  // Of the current line.
  bool in_array_ = false;
  std::vector<std::string> names_;
  std::vector<Convention> conventions_;
  absl::flat_hash_map<std::string, size_t> columns_;

  int64_t first_line_ = 0;
  std::string text_;
  JsonNode object_;
  std::vector<const JsonNode*> members_;  // By column.
};

}  // namespace

std::unique_ptr<Source> OpenJson(std::unique_ptr<TextLines> lines, const TextOptions& options, const Habits& habits) {
  return std::make_unique<JsonSource>(std::move(lines), options, habits);
}

}  // namespace weir::cli
