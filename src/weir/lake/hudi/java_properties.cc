#include "weir/lake/hudi/java_properties.h"

#include <bit>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace weir::lake::hudi {
namespace {

// Takes one character from the front of UTF-8.
uint32_t TakeCodePoint(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = std::clamp<size_t>(std::countl_one(lead), 1, std::min<size_t>(text.size(), 4));
  uint32_t point = size == 1 ? lead : lead & (0x7f >> size);
  for (const char byte : text.substr(1, size - 1)) point = point << 6 | (byte & 0x3f);
  text.remove_prefix(size);
  return point;
}

// No more is escaped than must be, since hudi-rs undoes none of it.
void AppendEscaped(std::string_view text, bool is_name, std::string& out) {
  for (bool is_first = true; !text.empty(); is_first = false) {
    const uint32_t point = TakeCodePoint(text);
    if (point > 0xffff) {
      out += fmt::format("\\u{:04x}\\u{:04x}", 0xd800 + ((point - 0x10000) >> 10 & 0x3ff), 0xdc00 + (point & 0x3ff));
    } else if (point < ' ' || point > '~') {
      out += fmt::format("\\u{:04x}", point);
    } else {
      const std::string_view special = is_name ? "\\ =:#!" : is_first ? "\\ " : "\\";
      if (special.find(static_cast<char>(point)) != std::string_view::npos) out += '\\';
      out += static_cast<char>(point);
    }
  }
}

}  // namespace

std::string PropertiesText(const Properties& properties) {
  std::string text;
  for (const auto& [name, value] : properties) {
    AppendEscaped(name, /*is_name=*/true, text);
    text += '=';
    AppendEscaped(value, /*is_name=*/false, text);
    text += '\n';
  }
  return text;
}

Properties ParseProperties(std::string_view text) {
  Properties properties;
  for (const std::string_view line : absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipWhitespace())) {
    if (line.starts_with('#')) continue;
    std::string name;
    std::string value;
    std::string* part = &name;
    for (size_t place = 0; place < line.size(); ++place) {
      if (line[place] == '=' && part == &name) {
        part = &value;
        continue;
      }
      if (line[place] == '\\' && place + 1 < line.size() && !absl::ascii_isalpha(line[place + 1])) ++place;
      *part += line[place];
    }
    properties.insert_or_assign(std::move(name), std::move(value));
  }
  return properties;
}

}  // namespace weir::lake::hudi
