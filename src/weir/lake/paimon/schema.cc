#include "weir/lake/paimon/schema.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/lake/changes.h"
#include "weir/lake/files/avro.h"
#include "weir/lake/paimon/options.h"

namespace weir::lake::paimon {
namespace {

using enum TypeKind;

constexpr std::string_view kSchemaPrefix = "schema-";
constexpr int kSchemaVersion = 3;
constexpr size_t kSystemColumnCount = 3;
constexpr std::string_view kNotNull = " NOT NULL";
constexpr std::string_view kLocalZone = " WITH LOCAL TIME ZONE";
constexpr std::string_view kReservedNames[] = {"_SEQUENCE_NUMBER", "_VALUE_KIND", "_LEVEL", "_ROW_ID", "rowkind"};

std::vector<Field> SystemColumns() {
  return {{std::string(kBucketColumn), {kInt}},
          {std::string(kOffsetColumn), {kBigInt}},
          {std::string(kTimestampColumn), {.kind = kTimestampLtz, .precision = 3}}};
}

// Every TIME is declared TIME(0), as Fluss declares it, and holds milliseconds.
void Declare(DataType& type, int32_t& highest_id) {
  if (type.kind == kTime) type.precision = 0;
  for (Field& child : type.children) {
    child.id = type.kind == kRow ? ++highest_id : -1;
    Declare(child.type, highest_id);
  }
}

void AddField(LakeSchema& schema, size_t position, Field field) {
  field.id = ++schema.highest_field_id;
  Declare(field.type, schema.highest_field_id);
  if (std::ranges::find(schema.primary_key, field.name) != schema.primary_key.end()) field.type.nullable = false;
  schema.fields.insert(schema.fields.begin() + position, std::move(field));
}

// But for ids and comments.
bool IsSameField(const Field& left, const Field& right) {
  const auto outline = [](const DataType& type) {
    return std::tie(type.kind, type.nullable, type.length, type.precision, type.scale);
  };
  return left.name == right.name && outline(left.type) == outline(right.type) &&
         std::ranges::equal(left.type.children, right.type.children, IsSameField);
}

std::string TypeText(const DataType& type) {
  switch (type.kind) {
    case kChar:
    case kBinary:
      return fmt::format("{}({})", type.kind, type.length);
    case kDecimal:
      return fmt::format("DECIMAL({}, {})", type.precision, type.scale);
    case kTime:
    case kTimestamp:
      return fmt::format("{}({})", type.kind, type.precision);
    case kTimestampLtz:
      return fmt::format("TIMESTAMP({}){}", type.precision, kLocalZone);
    default:
      return fmt::to_string(type.kind);
  }
}

Json FieldsJson(std::span<const Field> fields);

Json TypeJson(const DataType& type) {
  std::string text = fmt::format("{}{}", TypeText(type), type.nullable ? "" : kNotNull);
  switch (type.kind) {
    case kArray:
      return {{"type", text}, {"element", TypeJson(type.children[0].type)}};
    case kMap:
      return {{"type", text}, {"key", TypeJson(type.children[0].type)}, {"value", TypeJson(type.children[1].type)}};
    case kRow:
      return {{"type", text}, {"fields", FieldsJson(type.children)}};
    default:
      return text;
  }
}

Json FieldsJson(std::span<const Field> fields) {
  Json list = Json::array();
  for (const Field& field : fields) {
    list.push_back({{"id", field.id}, {"name", field.name}, {"type", TypeJson(field.type)}});
    if (field.comment) list.back()["description"] = *field.comment;
  }
  return list;
}

// Of a nested type, only the kind and the nullability. Nothing if Weir has no such type.
std::optional<DataType> ParseTypeText(std::string_view text) {
  DataType type{.nullable = !absl::ConsumeSuffix(&text, kNotNull)};
  const bool local = absl::ConsumeSuffix(&text, kLocalZone);
  const std::vector<std::string_view> words =
      absl::StrSplit(text.substr(0, text.find('<')), absl::ByAnyChar("(, )"), absl::SkipEmpty());
  int32_t numbers[2] = {};
  if (words.empty() || words.size() > 1 + std::size(numbers)) return std::nullopt;
  for (size_t i = 1; i < words.size(); ++i) {
    if (!absl::SimpleAtoi(words[i], &numbers[i - 1]) || numbers[i - 1] < 0) return std::nullopt;
  }
  for (type.kind = kBoolean; format_as(type.kind) != words[0];) {
    if (type.kind == kRow) return std::nullopt;
    type.kind = static_cast<TypeKind>(static_cast<int>(type.kind) + 1);
  }
  if (local) type.kind = kTimestampLtz;
  (type.kind == kChar || type.kind == kBinary ? type.length : type.precision) = numbers[0];
  type.scale = numbers[1];
  const bool valid = type.kind == kDecimal ? type.precision >= 1 && type.precision <= 38 : type.precision <= 9;
  return valid ? std::optional(type) : std::nullopt;
}

std::optional<std::string> OptionalText(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(found->get<std::string>());
}

// These two set `foreign` at a type that Weir lacks.
Field ParseField(const Json& json, bool& foreign);

DataType ParseType(const Json& json, bool& foreign) {
  const std::optional<DataType> parsed = ParseTypeText((json.is_object() ? json.at("type") : json).get<std::string>());
  foreign |= !parsed;
  DataType type = parsed.value_or(DataType());
  if (type.kind == kArray) type.children = {{.type = ParseType(json.at("element"), foreign)}};
  if (type.kind == kMap) {
    type.children = {{.type = ParseType(json.at("key"), foreign)}, {.type = ParseType(json.at("value"), foreign)}};
    type.children[0].type.nullable = false;
  }
  if (type.kind == kRow) {
    for (const Json& field : json.at("fields")) type.children.push_back(ParseField(field, foreign));
  }
  return type;
}

Field ParseField(const Json& json, bool& foreign) {
  return {json.at("name"), ParseType(json.at("type"), foreign), json.at("id"), OptionalText(json, "description")};
}

LakeSchema ParseSchema(const Json& json) {
  LakeSchema schema{.id = json.at("id"),
                    .highest_field_id = json.at("highestFieldId"),
                    .partition_key = json.at("partitionKeys"),
                    .primary_key = json.at("primaryKeys"),
                    .comment = OptionalText(json, "comment")};
  for (const auto& [name, value] : json.at("options").items()) {
    schema.options[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  if (json.value("version", 1) < kSchemaVersion) schema.options.emplace("file.format", "orc");
  for (const Json& field : json.at("fields")) {
    bool foreign = false;
    schema.fields.push_back(ParseField(field, foreign));
    if (foreign) schema.foreign_column = schema.fields.back().name;
  }
  return schema;
}

bool HasEmptyRow(const DataType& type) {
  return (type.kind == kRow && type.children.empty()) || std::ranges::any_of(type.children, HasEmptyRow, &Field::type);
}

}  // namespace

bool LakeSchema::has_system_columns() const {
  return fields.size() > kSystemColumnCount &&
         std::ranges::equal(std::span(fields).last(kSystemColumnCount), SystemColumns(), IsSameField);
}

std::span<const Field> LakeSchema::columns() const {
  return std::span(fields).first(fields.size() - (has_system_columns() ? kSystemColumnCount : 0));
}

std::optional<std::string> LakeSchema::owner() const {
  const auto found = options.find(kOwnerProperty);
  return found == options.end() ? std::nullopt : std::optional(found->second);
}

Status CheckColumns(const TableInfo& table) {
  const auto refuse = [](const Field& column, std::string_view why) {
    return Error(ErrorCode::kInvalidTable, "column '{}' {}", column.name, why);
  };
  const std::vector<Field>& columns = table.schema().columns;
  for (const Field& column : columns) {
    if (column.name.starts_with("_KEY_") || std::ranges::count(kReservedNames, column.name) > 0) {
      return refuse(column, "has a name that Paimon keeps for itself");
    }
    if (HasEmptyRow(column.type)) return refuse(column, "has a ROW with no fields, which Paimon's files cannot hold");
  }
  for (const int32_t position : table.bucket_key) {
    const Field& column = columns[position];
    if (column.name.find(',') != std::string::npos) {
      return refuse(column, "has a comma in its name, which a Paimon bucket key cannot have");
    }
  }
  for (const int32_t position : table.partition_key) {
    const Field& column = columns[position];
    const TypeKind kind = column.type.kind;
    if (kind != kTimestampLtz && kind != kBinary && kind != kBytes) continue;
    return refuse(column, fmt::format("is {}, which cannot be a Paimon partition key: {}", kind,
                                      kind == kTimestampLtz ? "each reader names its folders in its own time zone"
                                                            : "Paimon's readers do not agree on its folders' names"));
  }
  return {};
}

LakeSchema NewSchema(const TableInfo& table, const Owner& owner, bool system_columns) {
  LakeSchema schema{.partition_key = table.descriptor.partition_key,
                    .primary_key = table.schema().primary_key,
                    .options = MirrorOptions(table, owner, {}),
                    .comment = table.descriptor.comment};
  for (const Field& column : table.schema().columns) AddField(schema, schema.fields.size(), column);
  if (!system_columns) return schema;
  for (const Field& column : SystemColumns()) AddField(schema, schema.fields.size(), column);
  return schema;
}

Status CheckFits(const LakeSchema& schema, const TableInfo& table) {
  const auto refuse = [&table](std::string_view why) {
    return Error(ErrorCode::kLakeTableAlreadyExist, "the Paimon table {} {}", LakePathOf(table), why);
  };
  if (schema.foreign_column) return refuse(fmt::format("has a type that Weir lacks, in '{}'", *schema.foreign_column));
  const LakeSchema wanted = NewSchema(table, {}, false);
  if (schema.primary_key != wanted.primary_key) return refuse("has another primary key");
  if (schema.partition_key != wanted.partition_key) return refuse("has another partition key");
  if (!HaveSameBucketing(schema.options, wanted.options)) {
    return refuse("has another bucket, bucket-key or partition.legacy-name");
  }
  const std::span<const Field> columns = schema.columns();
  const auto [has, wants] = std::ranges::mismatch(columns, wanted.fields, IsSameField);
  if (has != columns.end() && wants != wanted.fields.end()) {
    return refuse(fmt::format("has the column '{}' {} where the table has '{}' {}", has->name, has->type, wants->name,
                              wants->type));
  }
  // The columns that only one of them has will be null in some rows.
  for (const std::span<const Field> rest : {std::span(has, columns.end()), std::span(wants, wanted.fields.end())}) {
    for (const Field& column : rest) {
      if (!column.type.nullable) return refuse(fmt::format("differs in the column '{}'", column.name));
    }
  }
  return {};
}

LakeSchema Evolved(LakeSchema schema, const TableInfo& table, const Owner& owner) {
  const std::vector<Field>& columns = table.schema().columns;
  for (size_t i = schema.columns().size(); i < columns.size(); ++i) AddField(schema, i, columns[i]);
  schema.options = MirrorOptions(table, owner, std::move(schema.options));
  schema.comment = table.descriptor.comment;
  return schema;
}

Result<std::vector<int64_t>> SchemaFolder::List() const { return ListNumbered(folder_, kSchemaPrefix); }

Location SchemaFolder::FileOf(int64_t id) const { return folder_ / fmt::format("{}{}", kSchemaPrefix, id); }

Result<std::optional<LakeSchema>> SchemaFolder::ReadLatest() const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> ids, List());
  if (ids.empty()) return std::nullopt;
  const Location file = FileOf(ids.back());
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, file.Get());
  if (!bytes) return Error(ErrorCode::kStorage, "{} was removed while it was being read", file.uri());
  const Result<Json> json = ParseJson(bytes->view());
  if (!json.ok()) return json.error().In("{}", file.uri());
  return ReadingJson(file.uri(), [&]() -> Result<std::optional<LakeSchema>> {
    LakeSchema schema = ParseSchema(*json);
    schema.id = ids.back();
    return schema;
  });
}

Result<bool> SchemaFolder::IsOwnedBy(const Owner& owner) const {
  WEIR_ASSIGN_OR_RETURN(const std::optional<LakeSchema> schema, ReadLatest());
  return schema && schema->owner() == owner.ToText();
}

Result<bool> SchemaFolder::Add(const LakeSchema& schema, WallTime now) const {
  Json json = {{"version", kSchemaVersion},
               {"id", schema.id},
               {"fields", FieldsJson(schema.fields)},
               {"highestFieldId", schema.highest_field_id},
               {"partitionKeys", schema.partition_key},
               {"primaryKeys", schema.primary_key},
               {"options", schema.options},
               {"timeMillis", ToEpochMillis(now)}};
  if (schema.comment) json["comment"] = *schema.comment;
  return FileOf(schema.id).PutIfAbsent(json.dump(2, ' ', false, Json::error_handler_t::replace));
}

Result<std::vector<int64_t>> ListNumbered(const Location& folder, std::string_view prefix) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, folder.List());
  std::vector<int64_t> numbers;
  for (const ObjectInfo& file : files) {
    std::string_view digits = file.name;
    int64_t number = 0;
    if (absl::ConsumePrefix(&digits, prefix) && digits.size() <= 18 &&
        std::ranges::all_of(digits, absl::ascii_isdigit) && absl::SimpleAtoi(digits, &number)) {
      numbers.push_back(number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

}  // namespace weir::lake::paimon
