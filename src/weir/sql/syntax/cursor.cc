#include "weir/sql/syntax/cursor.h"

#include <algorithm>

#include <absl/strings/str_split.h>

#include "weir/schema/json.h"
#include "weir/schema/sql_text.h"

namespace weir::sql {

using Kind = Token::Kind;

Cursor::Cursor(std::string_view text) : text_(text), tokens_(Tokenize(text)) {
  while (tokens_.size() > 1 && tokens_.end()[-2].Is(";")) {
    tokens_.pop_back();
    tokens_.back() = {Kind::kEnd, {}, tokens_.back().position};
  }
}

bool Cursor::Take(std::string_view words) {
  size_t count = 0;
  for (const std::string_view word : absl::StrSplit(words, ' ')) {
    if (!Peek(count++).Is(word)) return false;
  }
  next_ += count;
  return true;
}

Status Cursor::Expect(std::string_view words) {
  if (Take(words)) return {};
  return Expected(words.size() == 1 ? Quote(words, '\'') : words);
}

Result<std::string> Cursor::Name() {
  if ((Peek().kind != Kind::kWord && Peek().kind != Kind::kName) || Peek().Unquoted().empty())
    return Expected("a name");
  return tokens_[next_++].Unquoted();
}

Result<std::vector<std::string>> Cursor::DottedName(size_t most) {
  std::vector<std::string> names;
  do {
    WEIR_ASSIGN_OR_RETURN(names.emplace_back(), Name());
  } while (names.size() < most && Take("."));
  return names;
}

Result<std::string> Cursor::String() {
  if (Peek().kind != Kind::kString) return Expected("text in single quotes");
  return tokens_[next_++].Unquoted();
}

Result<std::string> Cursor::Literal() {
  if (Peek().kind == Kind::kWord && Peek(1).kind == Kind::kString) ++next_;  // As in DATE '2024-03-09'.
  if (Peek().kind == Kind::kString) return String();
  const std::string sign = Take("-") ? "-" : "";
  if (Peek().kind != Kind::kWord) return Expected("a value");
  return sign + tokens_[next_++].Unquoted();
}

Result<DataType> Cursor::Type() {
  if (without_comments_.empty()) {
    without_comments_.assign(tokens_.back().position, ' ');
    for (const Token& token : tokens_) std::ranges::copy(token.text, without_comments_.begin() + token.position);
  }
  std::string_view rest = std::string_view(without_comments_).substr(Peek().position);
  Result<DataType> type = TakeSqlType(rest);
  const size_t end = without_comments_.size() - rest.size();
  if (!type.ok()) {
    const std::string& message = type.error().message();
    return ErrorAt(text_, end, message.substr(0, message.find(" at '")));
  }
  // The reader of the protocol's JSON knows the limits on sizes and nesting.
  if (const Result<DataType> valid = ParseDataType(ToJson(*type)); !valid.ok()) return Fail(valid.error().message());
  while (Peek().position < end) ++next_;
  return type;
}

Result<std::string> Cursor::Expression() {
  const size_t first = next_;
  for (int depth = 0; !IsAtEnd(); ++next_) {
    const Token& token = Peek();
    if (depth == 0 && (token.Is(",") || token.Is(")") || token.Is("COMMENT"))) break;
    if (token.Is("(") || token.Is("[")) ++depth;
    if (token.Is(")") || token.Is("]")) --depth;
  }
  if (next_ == first) return Expected("an expression");
  return std::string(text_.substr(tokens_[first].position, tokens_[next_ - 1].end() - tokens_[first].position));
}

Status Cursor::List(absl::FunctionRef<Status()> item) {
  WEIR_RETURN_IF_ERROR(Expect("("));
  do {
    WEIR_RETURN_IF_ERROR(item());
  } while (Take(","));
  return Take(")") ? Status() : Expected("',' or ')'");
}

Result<std::vector<std::string>> Cursor::Names() {
  std::vector<std::string> names;
  WEIR_RETURN_IF_ERROR(List([&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(names.emplace_back(), Name());
    return {};
  }));
  return names;
}

Error Cursor::Expected(std::string_view what) const {
  if (Peek().kind == Kind::kUnfinished) return Fail("this quote or comment is not closed");
  return Fail(fmt::format("expected {}", what));
}

}  // namespace weir::sql
