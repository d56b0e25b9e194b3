// text/json_tree.h: JSON whose numbers keep their digits, so that no decimal or large integer is rounded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "weir/base/result.h"

namespace weir {

struct JsonNode {
  enum class Kind { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = Kind::kNull;
  std::string key;   // Of a member of an object.
  std::string text;  // Of a boolean, a number or a string.
  std::vector<JsonNode> children;

  bool is_container() const { return kind >= Kind::kArray; }
};

Result<JsonNode> ParseJson(std::string_view text);
// Gives `take` each item of an array, or else the one value, and stops at its first failure. It holds one item at a
// time, and refuses one of very many values, so any text takes bounded memory.
Status ParseJsonItems(std::string_view text, absl::FunctionRef<Status(const JsonNode&)> take);

void AppendJson(const JsonNode& node, std::string& out);
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace weir
