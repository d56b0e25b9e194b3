// server/api/json.h: a value of an answer, held as its text, so that rows can be set in it with their exact digits.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "weir/base/ids.h"
#include "weir/base/settings.h"

namespace weir::api {

// Any of these converts to one.
class Json {
 public:
  Json(std::nullopt_t /*null*/) : text_("null") {}
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(std::integral auto number_or_truth) : text_(fmt::to_string(number_or_truth)) {}
  Json(WallTime time);
  Json(const Properties& members);
  template <typename Tag, typename Number>
  Json(Id<Tag, Number> id) : Json(id.value) {}
  template <typename T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json(std::nullopt)) {}
  template <typename T>
  Json(const std::vector<T>& items) : text_("[]") {
    for (const T& item : items) Add(item);
  }

  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json Array() { return Spelt("[]"); }
  // `text` is JSON already.
  static Json Spelt(std::string text);
  static Json UnlessEmpty(std::string_view text) { return text.empty() ? Json(std::nullopt) : Json(text); }

  // To an array.
  void Add(const Json& item) { Extend(item.text_); }
  // To an object.
  void Add(std::string_view name, const Json& member) { Extend(Json(name).text_ + ':' + member.text_); }

  const std::string& text() const { return text_; }

 private:
  void Extend(std::string_view part);

  std::string text_;
};

}  // namespace weir::api
