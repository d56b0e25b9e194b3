#include "weir/lake/iceberg/definition.h"

#include <set>

#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include "weir/lake/changes.h"
#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/options.h"

namespace weir::lake::iceberg {
namespace {

using enum TypeKind;

constexpr int32_t kFirstPartitionFieldId = 1000;
constexpr int32_t kMicrosecondDigits = 6;
constexpr std::string_view kFlussPrefix = "fluss.";
// A JSON array of the properties that Weir set and that lack kFlussPrefix, so that it can tell them from others'.
constexpr std::string_view kMirroredProperty = "weir.mirrored";

Json TypeOf(const DataType& type, int32_t& last_id);

// Siblings are numbered before their children, as a catalog would renumber them.
Json FieldsOf(std::span<const Field> fields, int32_t& last_id) {
  int32_t id = last_id;
  last_id += std::ssize(fields);
  Json converted = Json::array();
  for (const Field& field : fields) {
    Json type = TypeOf(field.type, last_id);
    converted.push_back({{"id", ++id}, {"name", field.name}, {"required", !field.type.nullable}, {"type", type}});
    if (field.comment) converted.back()["doc"] = *field.comment;
  }
  return converted;
}

Json TypeOf(const DataType& type, int32_t& last_id) {
  switch (type.kind) {
    case kBoolean:
      return "boolean";
    case kTinyInt:
    case kSmallInt:
    case kInt:
      return "int";
    case kBigInt:
      return "long";
    case kFloat:
      return "float";
    case kDouble:
      return "double";
    case kChar:
    case kString:
      return "string";
    case kDecimal:
      return fmt::format("decimal({}, {})", type.precision, type.scale);
    case kDate:
      return "date";
    case kTime:
      return "time";
    case kTimestamp:
      return "timestamp";
    case kTimestampLtz:
      return "timestamptz";
    case kBinary:
    case kBytes:
      return "binary";
    case kArray:
    case kMap:
    case kRow:
      break;
  }
  const Json children = FieldsOf(type.children, last_id);
  if (type.kind == kRow) return {{"type", "struct"}, {"fields", children}};
  const Json& first = children.front();
  const Json& last = children.back();
  if (type.kind == kArray) {
    return {{"type", "list"},
            {"element-id", first["id"]},
            {"element", first["type"]},
            {"element-required", first["required"]}};
  }
  return {{"type", "map"},          {"key-id", first["id"]}, {"key", first["type"]},
          {"value-id", last["id"]}, {"value", last["type"]}, {"value-required", last["required"]}};
}

Json SchemaOf(const TableInfo& table) {
  std::vector<Field> columns = table.schema().columns;
  for (const int32_t position : table.primary_key) columns[position].type.nullable = false;
  columns.push_back({std::string(kBucketColumn), {.kind = kInt, .nullable = false}});
  columns.push_back({std::string(kOffsetColumn), {.kind = kBigInt, .nullable = false}});
  columns.push_back({std::string(kTimestampColumn), {.kind = kTimestampLtz, .nullable = false}});
  int32_t last_id = 0;
  Json schema = {{"type", "struct"}, {"schema-id", 0}, {"fields", FieldsOf(columns, last_id)}};
  for (const int32_t position : table.primary_key) schema["identifier-field-ids"].push_back(position + 1);
  return schema;
}

// Null if it has none.
const Json* FindField(const Json& schema, std::string_view name) {
  for (const Json& field : schema.at("fields")) {
    if (field.at("name").get_ref<const std::string&>() == name) return &field;
  }
  return nullptr;
}

Json IdOf(const Json& schema, std::string_view name) {
  const Json* field = FindField(schema, name);
  return field == nullptr ? Json() : field->at("id");
}

std::string BucketFieldOf(std::string_view column) { return fmt::format("{}_bucket", column); }

// The last field is always the bucket.
Json PartitionFieldsOf(const TableInfo& table, const Json& schema) {
  Json fields = Json::array();
  const auto add = [&](std::string_view name, std::string_view source, std::string_view transform) {
    fields.push_back({{"name", name},
                      {"source-id", IdOf(schema, source)},
                      {"transform", transform},
                      {"field-id", kFirstPartitionFieldId + std::ssize(fields)}});
  };
  for (const std::string& key : table.descriptor.partition_key) add(key, key, "identity");
  if (table.bucket_key.empty()) {
    add(kBucketColumn, kBucketColumn, "identity");
  } else {
    const std::string& key = table.schema().columns[table.bucket_key.front()].name;
    add(BucketFieldOf(key), key, fmt::format("bucket[{}]", table.descriptor.bucket_count.value_or(1)));
  }
  return fields;
}

// A field or a type without its ids and comments.
Json ShapeOf(const Json& node) {
  if (node.is_string()) return absl::StrReplaceAll(node.get_ref<const std::string&>(), {{", ", ","}});
  if (!node.is_structured()) return node;
  Json shape;
  for (const auto& [key, member] : node.items()) {
    if (key != "id" && key != "doc" && !key.ends_with("-id")) shape[key] = ShapeOf(member);
  }
  return shape;
}

bool HasSpecOf(const Json& document, const TableInfo& table) {
  const auto same = [](const Json& left, const Json& right) {
    return left.at("source-id") == right.at("source-id") && left.at("transform") == right.at("transform");
  };
  return std::ranges::equal(DefaultSpecOf(document).at("fields"), PartitionFieldsOf(table, CurrentSchemaOf(document)),
                            same);
}

bool HasKeyOf(const Json& schema, const TableInfo& table) {
  std::set<Json> wanted;
  for (const std::string& name : table.schema().primary_key) wanted.insert(IdOf(schema, name));
  const Json& found = ItemsAt(schema, "identifier-field-ids");
  return wanted == std::set<Json>(found.begin(), found.end());
}

Properties MirroredPropertiesOf(const TableInfo& table, const Owner& owner) {
  Properties properties = {{std::string(kDeleteOldVersions), "true"}};
  if (table.descriptor.comment) properties["comment"] = *table.descriptor.comment;
  for (const Properties* source : {&table.descriptor.properties, &table.descriptor.custom_properties}) {
    for (const auto& [key, value] : *source) {
      std::string_view name = key;
      properties[absl::ConsumePrefix(&name, kOptionPrefix) ? std::string(name) : std::string(kFlussPrefix) + key] =
          value;
    }
  }
  properties.erase("format-version");  // A catalog does not keep it among the properties.
  if (table.has_primary_key()) {
    for (const std::string_view mode : kRowLevelModes) properties[std::string(mode)] = kMergeOnRead;
  }
  Json mirrored = Json::array();
  for (const auto& [key, value] : properties) {
    if (!key.starts_with(kFlussPrefix)) mirrored.push_back(key);
  }
  properties[std::string(kMirroredProperty)] = mirrored.dump(-1, ' ', false, Json::error_handler_t::replace);
  properties[std::string(kOwnerProperty)] = owner.ToText();
  return properties;
}

void AddColumns(const Json& document, const TableInfo& table, Evolution& evolution) {
  Json schema = CurrentSchemaOf(document);
  std::vector<Field> added = table.schema().columns;
  std::erase_if(added, [&](const Field& column) { return FindField(schema, column.name) != nullptr; });
  if (added.empty()) return;

  int32_t last_id = document.at("last-column-id");
  evolution.requirements.push_back({{"type", "assert-current-schema-id"}, {"current-schema-id", schema["schema-id"]}});
  evolution.requirements.push_back({{"type", "assert-last-assigned-field-id"}, {"last-assigned-field-id", last_id}});
  const Json added_fields = FieldsOf(added, last_id);
  Json& fields = schema["fields"];
  const auto before = fields.begin() + (FindField(schema, kBucketColumn) - &fields.front());
  fields.insert(before, added_fields.begin(), added_fields.end());
  int32_t schema_id = 0;
  for (const Json& other : document.at("schemas"))
    schema_id = std::max(schema_id, other.at("schema-id").get<int32_t>());
  schema["schema-id"] = schema_id + 1;
  evolution.updates.push_back({{"action", "add-schema"}, {"schema", schema}, {"last-column-id", last_id}});
  evolution.updates.push_back({{"action", "set-current-schema"}, {"schema-id", -1}});
}

void MirrorProperties(const Json& document, Properties wanted, Evolution& evolution) {
  const Properties found = PropertiesOf(document);
  const auto list = found.find(kMirroredProperty);
  const Json mirrored = list == found.end() ? Json() : Json::parse(list->second, nullptr, /*allow_exceptions=*/false);
  Json removals = Json::array();
  for (const auto& [key, value] : found) {
    if (const auto same = wanted.find(key); same != wanted.end()) {
      if (same->second == value) wanted.erase(same);
    } else if (key.starts_with(kFlussPrefix) || std::ranges::count(mirrored, Json(key)) > 0) {
      removals.push_back(key);
    }
  }
  // A table is adopted only while it is empty.
  if (wanted.contains(kOwnerProperty)) evolution.requirements.push_back(SameSnapshotAs(document));
  if (!wanted.empty()) evolution.updates.push_back({{"action", "set-properties"}, {"updates", wanted}});
  if (!removals.empty()) evolution.updates.push_back({{"action", "remove-properties"}, {"removals", removals}});
}

Status CheckKey(const TableInfo& table, const std::vector<int32_t>& key, std::string_view role) {
  for (const int32_t position : key) {
    const Field& column = table.schema().columns[position];
    if (column.type.kind == kFloat || column.type.kind == kDouble || column.type.is_nested()) {
      return Error(ErrorCode::kInvalidTable, "column '{}' is {}, which cannot be in the {} of an Iceberg table",
                   column.name, column.type, role);
    }
  }
  return {};
}

Status CheckType(const DataType& type) {
  if ((type.kind == kTimestamp || type.kind == kTimestampLtz) && type.precision > kMicrosecondDigits) {
    return Error(ErrorCode::kInvalidTable, "Iceberg keeps only microseconds, so it cannot hold {}", type);
  }
  if (type.kind == kRow && type.children.empty()) {
    return Error(ErrorCode::kInvalidTable, "Iceberg cannot hold a ROW with no fields");
  }
  for (const Field& child : type.children) WEIR_RETURN_IF_ERROR(CheckType(child.type));
  return {};
}

Status CheckBuckets(const TableInfo& table) {
  if (table.bucket_key.empty()) return {};
  if (table.bucket_key.size() > 1) {
    return Error(ErrorCode::kInvalidTable, "the bucket key of an Iceberg table must be one column, not {}",
                 table.bucket_key.size());
  }
  const std::string& key = table.schema().columns[table.bucket_key.front()].name;
  if (table.schema().FindColumn(BucketFieldOf(key))) {
    return Error(ErrorCode::kInvalidTable, "column '{}' has the name that Iceberg gives to the bucket of '{}'",
                 BucketFieldOf(key), key);
  }
  // An engine that compacts the table would move the older partitions' rows to buckets where no key is looked for.
  if (table.bucket_count_epoch > 0) {
    return Error(ErrorCode::kInvalidTable,
                 "bucket.num cannot differ between the partitions of an Iceberg table that has a bucket key");
  }
  return CheckKey(table, table.bucket_key, "bucket key");
}

}  // namespace

Status CheckTable(const TableInfo& table) {
  for (const Field& column : table.schema().columns) {
    if (const Status held = CheckType(column.type); !held.ok()) return held.error().In("column '{}'", column.name);
  }
  WEIR_RETURN_IF_ERROR(CheckKey(table, table.partition_key, "partition key"));
  WEIR_RETURN_IF_ERROR(CheckKey(table, table.primary_key, "primary key"));
  WEIR_RETURN_IF_ERROR(CheckBuckets(table));
  for (const auto& [key, value] : table.descriptor.custom_properties) {
    if (std::string_view name = key; absl::ConsumePrefix(&name, kOptionPrefix)) {
      WEIR_RETURN_IF_ERROR(CheckOption(name, value, table.has_primary_key()));
    }
  }
  return {};
}

Json CreateRequestOf(const TableInfo& table, const Owner& owner) {
  const Json schema = SchemaOf(table);
  const Json by_offset = {{"source-id", IdOf(schema, kOffsetColumn)},
                          {"transform", "identity"},
                          {"direction", "asc"},
                          {"null-order", "nulls-first"}};
  Properties properties = MirroredPropertiesOf(table, owner);
  properties["format-version"] = std::to_string(kFormatVersion);
  return {{"name", LakePathOf(table).table},
          {"schema", schema},
          {"partition-spec", {{"spec-id", 0}, {"fields", PartitionFieldsOf(table, schema)}}},
          {"write-order", {{"order-id", 1}, {"fields", Json::array({by_offset})}}},
          {"properties", properties}};
}

Occupant OccupantOf(const Json& document, const TableInfo& table) {
  Occupant occupant{.has_snapshot = !ItemsAt(document, "snapshots").empty()};
  if (const Json& owner = ItemsAt(ItemsAt(document, "properties"), kOwnerProperty); !owner.is_null()) {
    occupant.owner = owner.get<std::string>();
  }
  if (document.at("format-version") == kFormatVersion) {
    const Json& schema = CurrentSchemaOf(document);
    occupant.has_same_layout = ShapeOf(schema.at("fields")) == ShapeOf(SchemaOf(table).at("fields")) &&
                               HasKeyOf(schema, table) && HasSpecOf(document, table);
  }
  return occupant;
}

Status CheckFits(const Json& document, const TableInfo& table) {
  const auto refuse = [&](std::string_view what) {
    return Error(ErrorCode::kInvalidTable, "the Iceberg table {} has been changed in the lake: {}", LakePathOf(table),
                 what);
  };
  if (document.at("format-version") != kFormatVersion) return refuse("its format version is not 2");
  const Json& schema = CurrentSchemaOf(document);
  const Json wanted = SchemaOf(table);
  for (const Json& field : wanted.at("fields")) {
    const auto& name = field.at("name").get_ref<const std::string&>();
    const Json* found = FindField(schema, name);
    if (found == nullptr ? field.at("required").get<bool>() : ShapeOf(*found) != ShapeOf(field)) {
      return refuse(fmt::format("its column '{}' is missing or has another type", name));
    }
  }
  for (const Json& field : schema.at("fields")) {
    const auto& name = field.at("name").get_ref<const std::string&>();
    if (field.at("required").get<bool>() && FindField(wanted, name) == nullptr) {
      return refuse(fmt::format("it requires a column '{}'", name));
    }
  }
  if (!HasSpecOf(document, table)) return refuse("it has other partitions or buckets");
  return {};
}

Evolution EvolutionOf(const Json& document, const TableInfo& table, const Owner& owner) {
  Evolution evolution{.requirements = Json::array({SameTableAs(document)})};
  AddColumns(document, table, evolution);
  MirrorProperties(document, MirroredPropertiesOf(table, owner), evolution);
  return evolution;
}

Json SameTableAs(const Json& document) { return {{"type", "assert-table-uuid"}, {"uuid", document.at("table-uuid")}}; }

Json SameSnapshotAs(const Json& document) {
  const std::optional<int64_t> id = CurrentSnapshotOf(document);
  return {{"type", "assert-ref-snapshot-id"}, {"ref", kMainBranch}, {"snapshot-id", id ? Json(*id) : Json()}};
}

}  // namespace weir::lake::iceberg
