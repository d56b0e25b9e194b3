// sql/syntax/cursor.h: reads the pieces that statements are made of. Each failure points at its place in the text.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "weir/schema/data_type.h"
#include "weir/sql/syntax/tokens.h"

namespace weir::sql {

class Cursor {
 public:
  explicit Cursor(std::string_view text);

  const Token& Peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  // Nothing is left, but perhaps a semicolon.
  bool IsAtEnd(size_t ahead = 0) const { return Peek(ahead).kind == Token::Kind::kEnd; }

  // `words` are keywords or symbols with spaces between. It takes all of them or none.
  bool Take(std::string_view words);
  Status Expect(std::string_view words);

  Result<std::string> Name();
  // Up to `most` names with dots between.
  Result<std::vector<std::string>> DottedName(size_t most);
  Result<std::string> String();
  // A string, or the text of a number or a word.
  Result<std::string> Literal();
  Result<DataType> Type();
  // The text up to COMMENT, or to a comma or a bracket that is not its own.
  Result<std::string> Expression();

  // At least one, in brackets and with commas between.
  Status List(absl::FunctionRef<Status()> item);
  Result<std::vector<std::string>> Names();

  // These are of the next token.
  Error Expected(std::string_view what) const;
  Error Fail(std::string_view message) const { return ErrorAt(text_, Peek().position, message); }

 private:
  const std::string_view text_;
  std::vector<Token> tokens_;
  std::string without_comments_;  // The text, with spaces in their place. Made when it is first needed.
  size_t next_ = 0;
};

}  // namespace weir::sql
