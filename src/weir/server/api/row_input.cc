#include "weir/server/api/row_input.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "weir/schema/write_rules.h"
#include "weir/text/arguments.h"
#include "weir/text/value_text.h"

namespace weir::api {
namespace {

// A column takes memory in each row, even if the body leaves it out.
constexpr int64_t kMostCells = 5'000'000;

std::vector<Field> FieldsAt(const TableInfo& table, std::span<const int32_t> columns) {
  std::vector<Field> fields;
  for (const int32_t column : columns) fields.push_back(table.schema().columns[column]);
  return fields;
}

}  // namespace

BodyFormat FormatOf(const HttpRequest& request) {
  const std::string_view header = request.header("content-type");
  const std::string type = absl::AsciiStrToLower(absl::StripAsciiWhitespace(header.substr(0, header.find(';'))));
  if (type == "application/json") return BodyFormat::kJson;
  return type == "application/x-ndjson" || type == "application/jsonl" ? BodyFormat::kLines : BodyFormat::kOther;
}

Status VisitObjects(const HttpRequest& request, absl::FunctionRef<Status(const JsonNode& object)> take) {
  const auto take_object = [take](const JsonNode& item) -> Status {
    if (item.kind == JsonNode::Kind::kObject) return take(item);
    return Error(ErrorCode::kInvalidArgument, "expected a JSON object, with a member for each column");
  };
  int64_t number = 0;
  if (FormatOf(request) == BodyFormat::kJson) {
    return ParseJsonItems(request.body, [&](const JsonNode& item) -> Status {
      ++number;
      const Status taken = take_object(item);
      return taken.ok() ? taken : taken.error().In("row {}", number);
    });
  }
  for (const std::string_view line : absl::StrSplit(request.body, '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    if (const Status taken = ParseJsonItems(line, take_object); !taken.ok()) return taken.error().In("line {}", number);
  }
  return {};
}

RowInput::RowInput(const TableInfo& table, std::vector<int32_t> columns, bool ignores_unknown)
    : table_(table),
      columns_(std::move(columns)),
      fields_(FieldsAt(table, columns_)),
      ignores_unknown_(ignores_unknown),
      codec_(RowFormatOf(table), fields_),
      batch_(ArrowRowWriter::Make(fields_)) {
  for (size_t place = 0; place < fields_.size(); ++place) places_[fields_[place].name] = place;
}

Status RowInput::Add(const JsonNode& object) {
  if (++count_ * std::ssize(fields_) > kMostCells) {
    return Error(ErrorCode::kInvalidArgument, "a request may hold at most {} of this table",
                 CountOf(count_ - 1, "row"));
  }
  arena_.Reset();
  row_.assign(fields_.size(), Value());
  for (const JsonNode& member : object.children) {
    const auto place = places_.find(member.key);
    if (place == places_.end() && ignores_unknown_) continue;
    if (place == places_.end()) return RefuseMember(member.key);
    const Result<Value> value = ValueFromJson(member, fields_[place->second].type, arena_);
    if (!value.ok()) return value.error().In("column '{}'", member.key);
    row_[place->second] = *value;
  }
  for (size_t place = 0; place < row_.size(); ++place) {
    const auto reason = row_[place].is_null() ? WhyRequired(table_, columns_[place]) : std::nullopt;
    if (reason)
      return Error(ErrorCode::kInvalidArgument, "column '{}' is {}, so it needs a value", fields_[place].name, *reason);
  }
  WEIR_RETURN_IF_ERROR(codec_.Conform(row_, arena_));
  batch_->Add(row_);
  return {};
}

Status RowInput::RefuseMember(std::string_view name) const {
  WEIR_RETURN_IF_ERROR(FindColumn(table_, name));
  const auto append_name = [](std::string* out, const Field& field) { *out += field.name; };
  return Error(ErrorCode::kInvalidArgument, "{} is not one of the columns that belong here: {}", Quoted(name),
               absl::StrJoin(fields_, ", ", append_name));
}

}  // namespace weir::api
