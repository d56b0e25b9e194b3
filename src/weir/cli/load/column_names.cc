#include "weir/cli/load/column_names.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>

namespace weir::cli {
namespace {

void SkipGaps(std::string_view& name) {
  do {
    name.remove_prefix(std::min(name.find_first_not_of(" _-\t\r\n"), name.size()));
  } while (absl::ConsumePrefix(&name, "\u00a0"));
}

// Takes one letter, in lower case if it is ASCII or Latin-1; or one byte of any other.
int TakeLetter(std::string_view& name) {
  constexpr int kCaseBit = 0x20;
  const bool latin = name.size() > 1 && absl::ConsumePrefix(&name, "\xc3");
  const auto byte = static_cast<unsigned char>(name.front());
  name.remove_prefix(1);
  return latin ? -(byte | kCaseBit) : absl::ascii_tolower(byte) & UINT8_MAX;
}

}  // namespace

bool IsSameName(std::string_view one, std::string_view other) {
  while (true) {
    SkipGaps(one);
    SkipGaps(other);
    if (one.empty() || other.empty()) return one.empty() && other.empty();
    if (TakeLetter(one) != TakeLetter(other)) return false;
  }
}

std::optional<int32_t> MatchColumn(std::span<const Field> columns, std::string_view name) {
  using Likeness = bool (*)(std::string_view, std::string_view);
  constexpr Likeness kExactly = [](std::string_view one, std::string_view other) { return one == other; };
  for (const Likeness alike : {kExactly, Likeness{&absl::EqualsIgnoreCase}, Likeness{&IsSameName}}) {
    const auto matches = [&](const Field& column) { return alike(column.name, name); };
    if (std::ranges::count_if(columns, matches) == 1)
      return static_cast<int32_t>(std::ranges::find_if(columns, matches) - columns.begin());
  }
  return std::nullopt;
}

bool IsChosen(std::span<const std::string> chosen, std::string_view name) {
  return chosen.empty() || std::ranges::any_of(chosen, [name](const auto& one) { return IsSameName(one, name); });
}

}  // namespace weir::cli
