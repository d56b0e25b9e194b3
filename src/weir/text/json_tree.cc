#include "weir/text/json_tree.h"

#include <optional>

#include <nlohmann/json.hpp>

namespace weir {
namespace {

constexpr size_t kMaxDepth = 200;
constexpr size_t kMostValuesInItem = 200'000;

using Kind = JsonNode::Kind;

class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  using Take = absl::FunctionRef<Status(const JsonNode&)>;

  // With `take`, the items of an outermost array go there, and the array stays empty.
  explicit TreeBuilder(std::optional<Take> take = {}) : take_(take) {}

  Result<JsonNode> Parse(std::string_view text) && {
    nlohmann::json::sax_parse(text, this);
    WEIR_RETURN_IF_ERROR(status_);
    return std::move(top_.children.front());
  }

  bool null() override { return Add(Kind::kNull); }
  bool boolean(bool value) override { return Add(Kind::kBoolean, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return Add(Kind::kNumber, fmt::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return Add(Kind::kNumber, fmt::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return Add(Kind::kNumber, text); }
  bool string(std::string& text) override { return Add(Kind::kString, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool key(std::string& text) override {
    key_ = text;
    return true;
  }
  bool start_object(size_t /*size*/) override { return Open(Kind::kObject); }
  bool start_array(size_t /*size*/) override { return Open(Kind::kArray); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& error) override {
    // The library's message is "[its id] where it was - what is wrong; the text so far".
    std::string_view reason = error.what();
    const size_t dash = reason.find(" - ");
    reason.remove_prefix(dash == std::string_view::npos ? reason.find("] ") + 2 : dash + 3);
    return Fail(fmt::format("bad JSON at character {}: {}", position, reason.substr(0, reason.find("; last read"))));
  }

 private:
  bool Add(Kind kind, std::string text = "") { return Push(kind, std::move(text)) && Complete(); }
  bool Open(Kind kind) {
    if (!Push(kind, "")) return false;
    open_.push_back(&open_.back()->children.back());
    return open_.size() <= kMaxDepth || Fail("the JSON is nested too deeply");
  }
  bool Close() {
    open_.pop_back();
    return Complete();
  }

  bool Push(Kind kind, std::string text) {
    open_.back()->children.push_back({kind, std::exchange(key_, ""), std::move(text)});
    if (!take_ || ++values_in_item_ <= kMostValuesInItem) return true;
    return Fail(fmt::format("an item of the JSON holds more than {} values", kMostValuesInItem));
  }
  // After the end of each value.
  bool Complete() {
    JsonNode& parent = *open_.back();
    if (!take_ || open_.size() != 2 || parent.kind != Kind::kArray) return true;
    status_ = (*take_)(parent.children.back());
    parent.children.clear();
    values_in_item_ = 0;
    return status_.ok();
  }
  bool Fail(std::string_view problem) {
    status_ = Error(ErrorCode::kInvalidArgument, "{}", problem);
    return false;
  }

  const std::optional<Take> take_;
  size_t values_in_item_ = 0;
  JsonNode top_;
  std::vector<JsonNode*> open_{&top_};
  std::string key_;
  Status status_;
};

}  // namespace

Result<JsonNode> ParseJson(std::string_view text) { return TreeBuilder().Parse(text); }

Status ParseJsonItems(std::string_view text, absl::FunctionRef<Status(const JsonNode&)> take) {
  WEIR_ASSIGN_OR_RETURN(const JsonNode rest, TreeBuilder(take).Parse(text));
  return rest.kind == Kind::kArray ? Status() : take(rest);
}

void AppendJson(const JsonNode& node, std::string& out) {
  if (node.kind == Kind::kString) return AppendJsonString(node.text, out);
  if (!node.is_container()) {
    out += node.kind == Kind::kNull ? "null" : node.text;
    return;
  }
  const bool is_object = node.kind == Kind::kObject;
  out += is_object ? '{' : '[';
  for (const JsonNode& child : node.children) {
    if (&child != node.children.data()) out += ',';
    if (is_object) {
      AppendJsonString(child.key, out);
      out += ':';
    }
    AppendJson(child, out);
  }
  out += is_object ? '}' : ']';
}

void AppendJsonString(std::string_view text, std::string& out) {
  out += '"';
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      (out += '\\') += letter;
    } else if (static_cast<unsigned char>(letter) >= ' ') {
      out += letter;
    } else if (letter == '\n') {
      out += "\\n";
    } else {
      out += fmt::format("\\u{:04x}", static_cast<int>(letter));
    }
  }
  out += '"';
}

}  // namespace weir
