#include "weir/server/api/row_output.h"

#include "weir/text/value_text.h"

namespace weir::api {
namespace {

constexpr size_t kMostAnswerBytes = 8 * kMiB;

}  // namespace

Result<RowOutput> RowOutput::For(const Call& call) {
  WEIR_ASSIGN_OR_RETURN(const size_t spelling, call.Choice("values", {"json", "text"}));
  return RowOutput(spelling == 1);
}

Json RowOutput::Describe(std::span<const Field> columns) {
  Json described = Json::Array();
  for (Field column : columns) {
    column.type.nullable = true;
    described.Add(Json::Object({{"name", column.name}, {"type", format_as(column.type)}}));
  }
  return described;
}

Json RowOutput::AsObject(Row row, std::span<const Field> columns) {
  Json object = Json::Object();
  for (size_t i = 0; i < row.size(); ++i) object.Add(columns[i].name, Spell(row[i], columns[i].type));
  size_bytes_ += object.text().size();
  return object;
}

Json RowOutput::AsArray(Row row, std::span<const Field> columns) {
  Json array = Json::Array();
  for (size_t i = 0; i < row.size(); ++i) array.Add(Spell(row[i], columns[i].type));
  size_bytes_ += array.text().size();
  return array;
}

bool RowOutput::is_full() const { return size_bytes_ >= kMostAnswerBytes; }

Json RowOutput::Spell(Value value, const DataType& type) const {
  std::string text;
  if (as_text_ && !value.is_null()) {
    AppendText(value, type, text);
    return text;
  }
  AppendJson(value, type, text);
  return Json::Spelt(std::move(text));
}

}  // namespace weir::api
