#include "weir/server/api/json.h"

#include <utf8_validity.h>

#include "weir/text/value_text.h"

namespace weir::api {

// A message may quote any bytes, and JSON must be UTF-8.
Json::Json(std::string_view text) {
  std::string valid;
  for (size_t good = 0; (good = utf8_range::SpanStructurallyValid(text)) < text.size(); text.remove_prefix(good + 1)) {
    valid.append(text.substr(0, good)).append("\uFFFD");
  }
  AppendJsonString(valid.append(text), text_);
}

Json::Json(WallTime time) {
  AppendJson(Value::Timestamp(ToEpochMillis(time), 0), {.kind = TypeKind::kTimestampLtz, .precision = 3}, text_);
}

Json::Json(const Properties& members) : text_("{}") {
  for (const auto& [name, value] : members) Add(name, value);
}

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object = Spelt("{}");
  for (const auto& [name, member] : members) object.Add(name, member);
  return object;
}

Json Json::Spelt(std::string text) {
  Json json = std::nullopt;
  json.text_ = std::move(text);
  return json;
}

void Json::Extend(std::string_view part) {
  const char closing = text_.back();
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_.append(part) += closing;
}

}  // namespace weir::api
