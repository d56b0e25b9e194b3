// sql/syntax/tokens.h: SQL text as words, quoted text and symbols. It covers both Flink's spelling and DuckDB's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weir/base/result.h"

namespace weir::sql {

struct Token {
  enum class Kind {
    kWord,        // A keyword, a bare name or a number.
    kName,        // In backquotes or double quotes.
    kString,      // In single quotes, or between dollar tags.
    kSymbol,      // One character.
    kUnfinished,  // A quote or a comment that the text ends in.
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string_view text;  // With its quotes.
  size_t position = 0;

  size_t end() const { return position + text.size(); }
  // A keyword in any case, or a symbol.
  bool Is(std::string_view word) const;
  std::string Unquoted() const;
};

// Without spaces and comments. The last is kEnd.
std::vector<Token> Tokenize(std::string_view text);

struct Script {
  std::vector<std::string_view> statements;  // Each from its first token, without its semicolon.
  std::string_view rest;                     // One that no semicolon has ended yet, or empty.
};
Script SplitScript(std::string_view text);

// The message, and then the line of `text` with a mark under that position.
Error ErrorAt(std::string_view text, size_t position, std::string_view message);

// In that quote, which is doubled within.
std::string Quote(std::string_view text, char quote);

}  // namespace weir::sql
