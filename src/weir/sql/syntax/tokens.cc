#include "weir/sql/syntax/tokens.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace weir::sql {
namespace {

using Kind = Token::Kind;

constexpr size_t kUnclosed = std::string_view::npos;
// Of a line that an error shows, on each side of the mark.
constexpr size_t kShownBytes = 60;

bool IsLetter(char byte) { return absl::ascii_isalnum(byte) || byte == '_' || (byte & 0x80) != 0; }
bool IsInsideCharacter(char byte) { return (byte & 0xc0) == 0x80; }

// Each of these is given text that starts with what it measures.

size_t LengthOfWord(std::string_view text) {
  return std::ranges::find_if(text, [](char byte) { return !IsLetter(byte) && byte != '$'; }) - text.begin();
}

size_t LengthOfQuoted(std::string_view text, bool has_escapes = false) {
  for (size_t at = 1; at < text.size(); ++at) {
    if (has_escapes && text[at] == '\\') {
      ++at;
    } else if (text[at] == text.front()) {
      ++at;
      if (at == text.size() || text[at] != text.front()) return at;
    }
  }
  return kUnclosed;
}

size_t LengthOfComment(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at + 1 < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    if (depth == 0) return at + 2;
    ++at;
  }
  return kUnclosed;
}

// "$$" or "$tag$", or else empty.
std::string_view DollarTag(std::string_view text) {
  const size_t end = std::find_if_not(text.begin() + 1, text.end(), IsLetter) - text.begin();
  if (text.front() != '$' || end == text.size() || text[end] != '$' || absl::ascii_isdigit(text[1])) return {};
  return text.substr(0, end + 1);
}

std::pair<Kind, size_t> Measure(std::string_view text) {
  const char first = text.front();
  if (first == '\'') return {Kind::kString, LengthOfQuoted(text)};
  if (first == '`' || first == '"') return {Kind::kName, LengthOfQuoted(text)};
  if (absl::StartsWithIgnoreCase(text, "e'")) {
    const size_t length = LengthOfQuoted(text.substr(1), /*has_escapes=*/true);
    return {Kind::kString, length == kUnclosed ? length : length + 1};
  }
  if (IsLetter(first)) return {Kind::kWord, LengthOfWord(text)};
  const std::string_view tag = DollarTag(text);
  if (tag.empty()) return {Kind::kSymbol, 1};
  const size_t closing = text.find(tag, tag.size());
  return {Kind::kString, closing == kUnclosed ? closing : closing + tag.size()};
}

}  // namespace

bool Token::Is(std::string_view word) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && absl::EqualsIgnoreCase(text, word);
}

std::string Token::Unquoted() const {
  if (kind != Kind::kName && kind != Kind::kString) return std::string(text);
  if (const size_t tag = DollarTag(text).size(); tag > 0) return std::string(text.substr(tag, text.size() - 2 * tag));
  std::string inner;
  for (size_t at = text.find(text.back()) + 1; at + 1 < text.size(); at += text[at] == text.back() ? 2 : 1) {
    inner += text[at];
  }
  return inner;
}

std::vector<Token> Tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (absl::ascii_isspace(rest.front())) {
      ++at;
    } else if (rest.starts_with("--")) {
      at += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (const size_t comment = rest.starts_with("/*") ? LengthOfComment(rest) : 0; comment == kUnclosed) {
      at = tokens.emplace_back(Kind::kUnfinished, rest, at).end();
    } else if (comment > 0) {
      at += comment;
    } else {
      const auto [kind, length] = Measure(rest);
      at = tokens.emplace_back(length == kUnclosed ? Kind::kUnfinished : kind, rest.substr(0, length), at).end();
    }
  }
  tokens.push_back({Kind::kEnd, {}, tokens.empty() ? 0 : tokens.back().end()});
  return tokens;
}

Script SplitScript(std::string_view text) {
  Script script;
  const std::vector<Token> tokens = Tokenize(text);
  for (auto first = tokens.begin(), token = first; token != tokens.end(); ++token) {
    if (token->kind == Kind::kEnd && token != first) script.rest = text.substr(first->position);
    if (!token->Is(";")) continue;
    if (token != first) script.statements.push_back(text.substr(first->position, token[-1].end() - first->position));
    first = token + 1;
  }
  return script;
}

Error ErrorAt(std::string_view text, size_t position, std::string_view message) {
  position = std::min(position, text.size());
  const std::string_view before = text.substr(0, position);
  const size_t line_begin = before.rfind('\n') + 1;
  const size_t line_end = std::min(text.find_first_of("\r\n", position), text.size());
  size_t begin = position - std::min(position - line_begin, kShownBytes);
  size_t end = std::min(line_end, position + kShownBytes);
  while (begin < position && IsInsideCharacter(text[begin])) ++begin;
  while (end < line_end && IsInsideCharacter(text[end])) ++end;

  const std::string lead = fmt::format("LINE {}: {}{}", 1 + std::ranges::count(before, '\n'),
                                       begin > line_begin ? "..." : "", before.substr(begin));
  std::string line = fmt::format("{}{}{}", lead, text.substr(position, end - position), end < line_end ? "..." : "");
  std::ranges::replace(line, '\t', ' ');
  const std::string indent(lead.size() - std::ranges::count_if(lead, IsInsideCharacter), ' ');
  return Error(ErrorCode::kInvalidArgument, "{}\n{}\n{}^", message, line, indent);
}

std::string Quote(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char byte : text) quoted.append(byte == quote ? 2 : 1, byte);
  return quoted + quote;
}

}  // namespace weir::sql
