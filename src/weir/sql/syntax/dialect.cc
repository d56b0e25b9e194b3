#include "weir/sql/syntax/dialect.h"

#include <vector>

#include "weir/sql/syntax/tokens.h"

namespace weir::sql {
namespace {

// Turns MAP[a, b, c, d] into MAP{a: b, c: d}, given each token in turn.
class MapLiterals {
 public:
  std::string_view Respell(const Token& token, bool follows_map) {
    if (token.Is("(") || token.Is("[") || token.Is("{")) {
      return open_.emplace_back(token.Is("[") && follows_map).is_map ? "{" : token.text;
    }
    if (open_.empty()) return token.text;
    const bool is_in_map = open_.back().is_map;
    if (token.Is(",")) return is_in_map && open_.back().commas++ % 2 == 0 ? ":" : ",";
    if (!token.Is(")") && !token.Is("]") && !token.Is("}")) return token.text;
    open_.pop_back();
    return is_in_map && token.Is("]") ? "}" : token.text;
  }

 private:
  struct Bracket {
    bool is_map = false;
    size_t commas = 0;
  };
  std::vector<Bracket> open_;
};

}  // namespace

Respelt::Respelt(std::string_view original) {
  const std::vector<Token> tokens = Tokenize(original);
  MapLiterals maps;
  size_t copied = 0;
  for (size_t i = 0; tokens[i].kind != Token::Kind::kEnd; ++i) {
    const Token& token = tokens[i];
    text_ += original.substr(copied, token.position - copied);
    if (token.kind == Token::Kind::kName) {
      text_ += Quote(token.Unquoted(), '"');
    } else if (token.Is("x") && tokens[i + 1].text.starts_with('\'') && tokens[i + 1].position == token.end()) {
      text_ += fmt::format("unhex({})", tokens[++i].text);
    } else {
      text_ += maps.Respell(token, i > 0 && tokens[i - 1].Is("MAP") && (i == 1 || !tokens[i - 2].Is(".")));
    }
    copied = tokens[i].end();
    if (OriginalOf(text_.size()) != copied) originals_[text_.size()] = copied;
  }
}

size_t Respelt::OriginalOf(size_t position) const {
  const auto& [respelt, original] = *std::prev(originals_.upper_bound(position));
  return original + (position - respelt);
}

}  // namespace weir::sql
