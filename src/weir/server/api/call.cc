#include "weir/server/api/call.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "weir/text/value_text.h"

namespace weir::api {

Result<client::Table> Call::OpenTable() const {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node.Connect());
  return client::Table::Open(connection, table);
}

std::string_view Call::parameter(std::string_view name) const {
  const auto found = request.query.find(name);
  return found == request.query.end() ? std::string_view() : found->second;
}

Result<size_t> Call::Choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  if (!request.query.contains(name)) return 0;
  Result<size_t> choice = ParseChoice(parameter(name), choices);
  return choice.ok() ? choice : choice.error().In("{}", name);
}

Result<Arguments> Arguments::Parse(std::string_view body, std::initializer_list<std::string_view> names) {
  Arguments arguments;
  bool is_first = true;
  const auto take = [&](const JsonNode& object) -> Status {
    if (object.kind != JsonNode::Kind::kObject || !std::exchange(is_first, false))
      return Error(ErrorCode::kInvalidArgument, "the body must be one JSON object");
    for (const JsonNode& member : object.children) {
      if (std::ranges::count(names, member.key) == 0) {
        return Error(ErrorCode::kInvalidArgument, "the body has {}, and may have only {}", Quoted(member.key),
                     fmt::to_string(fmt::join(names, ", ")));
      }
      if (member.is_container())
        return Error(ErrorCode::kInvalidArgument, "{}: it cannot be an array or an object", member.key);
      if (member.kind != JsonNode::Kind::kNull) arguments.given_[member.key] = member.text;
    }
    return {};
  };
  if (!body.empty()) WEIR_RETURN_IF_ERROR(ParseJsonItems(body, take));
  return arguments;
}

std::optional<std::string> Arguments::Text(std::string_view name) const {
  const auto found = given_.find(name);
  return found == given_.end() ? std::nullopt : std::optional(found->second);
}

Result<int64_t> Arguments::Integer(std::string_view name, int64_t lowest, int64_t highest, int64_t otherwise) const {
  const std::optional<std::string> text = Text(name);
  if (!text) return otherwise;
  Result<int64_t> number = ParseInteger(*text, lowest, highest);
  return number.ok() ? number : number.error().In("{}", name);
}

Result<bool> Arguments::Flag(std::string_view name) const {
  Result<bool> truth = ParseBool(Text(name).value_or("false"));
  return truth.ok() ? truth : truth.error().In("{}", name);
}

}  // namespace weir::api
