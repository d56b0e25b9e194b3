// text/cursor.h: takes the parts of a literal from the front of a text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

namespace weir {

class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  bool AtEnd() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  bool Take(char letter) {
    if (!rest_.starts_with(letter)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  bool TakeWord(std::string_view word) {
    if (!absl::StartsWithIgnoreCase(rest_, word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  // -1 or 1, or 0 if there is no sign.
  int TakeSign() { return Take('-') ? -1 : static_cast<int>(Take('+')); }

  std::string_view Digits(size_t most = SIZE_MAX) {
    size_t count = 0;
    while (count < std::min(most, rest_.size()) && absl::ascii_isdigit(rest_[count])) ++count;
    const std::string_view digits = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return digits;
  }
  // A number of `fewest` to `most` digits, at most 9.
  bool Number(size_t fewest, size_t most, int32_t& number) {
    const std::string_view digits = Digits(most);
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return digits.size() >= fewest;
  }

 private:
  std::string_view rest_;
};

}  // namespace weir
