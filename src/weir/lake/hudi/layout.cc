#include "weir/lake/hudi/layout.h"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <arrow/type.h>
#include <arrow/util/crc32.h>

#include "weir/lake/files/avro.h"
#include "weir/lake/files/parquet.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/names.h"

namespace weir::lake::hudi {
namespace {

constexpr std::string_view kOptionPrefix = "hudi.";
constexpr std::string_view kRecordKeyOption = "hoodie.datasource.write.recordkey.field";
constexpr std::string_view kSchemaProperty = "hoodie.table.create.schema";
constexpr std::string_view kMetaPrefix = "_hoodie_";
constexpr std::string_view kMetaNames[kMetaColumnCount] = {"commit_time", "commit_seqno", "record_key",
                                                           "partition_path", "file_name"};

// Options that can have only this value.
constexpr std::pair<std::string_view, std::string_view> kFixedOptions[] = {
    {"table.type", "COPY_ON_WRITE"},
    {"hoodie.table.type", "COPY_ON_WRITE"},
    {"hoodie.datasource.write.table.type", "COPY_ON_WRITE"},
    {"hoodie.table.version", "8"},
    {"hoodie.write.table.version", "8"},
    {"hoodie.table.base.file.format", "PARQUET"},
    {"hoodie.clean.policy", "KEEP_LATEST_COMMITS"},
    {"hoodie.cleaner.policy", "KEEP_LATEST_COMMITS"},
    {"hoodie.metadata.enable", "false"},
    {"hoodie.table.cdc.enabled", "false"},
    {"hoodie.populate.meta.fields", "true"},
    {"hoodie.datasource.write.hive_style_partitioning", "true"},
    {"hoodie.datasource.write.drop.partition.columns", "false"},
};

Status SetOption(std::string_view name, const std::string& text, Options& options) {
  constexpr int64_t kMostCommits = 100'000;
  if (name == "hoodie.clean.automatic") {
    WEIR_ASSIGN_OR_RETURN(options.cleans, ParseBool(text));
  } else if (name == "hoodie.clean.commits.retained" || name == "hoodie.cleaner.commits.retained") {
    WEIR_ASSIGN_OR_RETURN(options.retained_commits, ParseInteger(text, 1, kMostCommits));
  } else if (name == "hoodie.keep.min.commits") {
    WEIR_ASSIGN_OR_RETURN(options.timeline_commits, ParseInteger(text, 1, kMostCommits));
  } else if (name == "hoodie.parquet.small.file.limit") {
    WEIR_ASSIGN_OR_RETURN(options.small_file_bytes, ParseInteger(text, 0));
  } else if (name == "hoodie.parquet.max.file.size") {
    WEIR_ASSIGN_OR_RETURN(options.file_bytes, ParseInteger(text, 1));
  } else if (name == "hoodie.parquet.compression.codec") {
    options.codec = text;
    return CheckCodec(text);
  }
  for (const auto& [fixed, value] : kFixedOptions) {
    if (name == fixed && !absl::EqualsIgnoreCase(text, value)) {
      return Error(ErrorCode::kInvalidConfig, "Weir writes Hudi tables only with '{}', and not '{}'", value, text);
    }
  }
  return {};
}

Result<Options> OptionsOf(const TableInfo& table) {
  Options options;
  for (const auto& [name, text] : table.descriptor.custom_properties) {
    if (!name.starts_with(kOptionPrefix)) continue;
    const Status set = SetOption(std::string_view(name).substr(kOptionPrefix.size()), text, options);
    if (!set.ok()) return set.error().In("'{}'", name).WithCode(ErrorCode::kInvalidConfig);
  }
  return options;
}

Error Refusal(std::string_view why) { return Error(ErrorCode::kInvalidTable, "Hudi {}", why); }

Status CheckType(const DataType& type);

// Names are Avro's, and readers match them to a file's without regard to case.
Status CheckFields(std::span<const Field> fields) {
  std::set<std::string> seen;
  for (const Field& field : fields) {
    const auto is_word = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; };
    Status status = CheckType(field.type);
    if (field.name.empty() || absl::ascii_isdigit(field.name[0]) || !std::ranges::all_of(field.name, is_word)) {
      status = Refusal("takes only names of ASCII letters, digits and '_' that do not begin with a digit");
    } else if (absl::StartsWithIgnoreCase(field.name, kMetaPrefix)) {
      status = Refusal("keeps names that begin so for its own columns");
    } else if (!seen.insert(absl::AsciiStrToLower(field.name)).second) {
      status = Refusal("cannot tell apart names that differ only in case");
    }
    if (!status.ok()) return status.error().In("column '{}'", field.name);
  }
  return {};
}

bool IsText(TypeKind kind) { return kind == TypeKind::kString || kind == TypeKind::kChar; }

Status CheckType(const DataType& type) {
  if ((type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz) && type.precision > 6) {
    return Refusal(fmt::format("cannot hold {}: its timestamps end at precision 6", type));
  }
  if (type.kind == TypeKind::kMap && !IsText(type.children[0].type.kind)) {
    return Refusal(fmt::format("cannot hold {}: the keys of its maps are strings", type));
  }
  if (type.kind == TypeKind::kRow) {
    return type.children.empty() ? Refusal("cannot hold a ROW with no fields") : CheckFields(type.children);
  }
  for (const Field& child : type.children) WEIR_RETURN_IF_ERROR(CheckType(child.type));
  return {};
}

// Readers parse the names of the folders, and take only these as a partition's name spells them.
Status CheckPartitionKey(const Field& column) {
  const TypeKind kind = column.type.kind;
  if (kind <= TypeKind::kBigInt || kind == TypeKind::kDate || IsText(kind)) return {};
  return Refusal(fmt::format("is partitioned by strings, integers, booleans and dates, and not by {}", kind))
      .In("column '{}'", column.name);
}

// Makes `type` the one that its values have in a file.
void Widen(DataType& type) {
  for (Field& child : type.children) Widen(child.type);
  if (type.kind == TypeKind::kTinyInt || type.kind == TypeKind::kSmallInt) type.kind = TypeKind::kInt;
  if (type.kind == TypeKind::kBinary) type.kind = TypeKind::kBytes;
  if (type.kind == TypeKind::kTimestampLtz) type.precision = 6;
  // As Hudi's Flink writer does by default. hudi-rs cannot open a table that has a local timestamp.
  if (type.kind == TypeKind::kTimestamp) type.kind = TypeKind::kTimestampLtz;
  if (type.kind == TypeKind::kTime || type.kind == TypeKind::kTimestampLtz) type.precision = type.precision > 3 ? 6 : 3;
}

// Of widened types. Avro needs a name for each record and fixed, and a later column changes none of these.
class AvroSchema {
 public:
  static std::string Of(std::span<const Field> columns) {
    Json schema = AvroSchema().Record(columns);
    schema["namespace"] = "hoodie";
    return schema.dump();
  }

 private:
  Json Record(std::span<const Field> fields) {
    Json record = {{"type", "record"}, {"name", fmt::format("record{}", named_count_++)}};
    for (const Field& field : fields) {
      Json& entry = record["fields"].emplace_back(Json{{"name", field.name}, {"type", Nullable(field.type)}});
      if (field.type.nullable) entry["default"] = nullptr;
    }
    return record;
  }

  Json Nullable(const DataType& type) { return type.nullable ? Json::array({"null", Plain(type)}) : Plain(type); }

  static Json Logical(std::string_view type, std::string_view name) { return {{"type", type}, {"logicalType", name}}; }

  Json Plain(const DataType& type) {
    switch (type.kind) {
      case TypeKind::kBoolean:
        return "boolean";
      case TypeKind::kTinyInt:
      case TypeKind::kSmallInt:
      case TypeKind::kInt:
        return "int";
      case TypeKind::kBigInt:
        return "long";
      case TypeKind::kFloat:
        return "float";
      case TypeKind::kDouble:
        return "double";
      case TypeKind::kChar:
      case TypeKind::kString:
        return "string";
      case TypeKind::kBinary:
      case TypeKind::kBytes:
        return "bytes";
      case TypeKind::kDecimal:
        return {{"type", "fixed"},
                {"name", fmt::format("fixed{}", named_count_++)},
                {"size", arrow::DecimalType::DecimalSize(type.precision)},
                {"logicalType", "decimal"},
                {"precision", type.precision},
                {"scale", type.scale}};
      case TypeKind::kDate:
        return Logical("int", "date");
      case TypeKind::kTime:
        return type.precision > 3 ? Logical("long", "time-micros") : Logical("int", "time-millis");
      case TypeKind::kTimestamp:
      case TypeKind::kTimestampLtz:
        return Logical("long", type.precision > 3 ? "timestamp-micros" : "timestamp-millis");
      case TypeKind::kArray:
        return {{"type", "array"}, {"items", Nullable(type.children[0].type)}};
      case TypeKind::kMap:
        return {{"type", "map"}, {"values", Nullable(type.children[1].type)}};
      case TypeKind::kRow:
        break;
    }
    return Record(type.children);
  }

  int named_count_ = 0;
};

std::string NamesOf(std::span<const Field> columns, std::span<const int32_t> places) {
  return absl::StrJoin(places, ",", [columns](std::string* out, int32_t place) { *out += columns[place].name; });
}

// A log's rows are told apart by their buckets and offsets, unless its options name a key.
Result<std::vector<int32_t>> RecordKeyOf(const TableInfo& table, std::span<const Field> columns,
                                         std::string_view names) {
  const std::string option = fmt::format("{}{}", kOptionPrefix, kRecordKeyOption);
  const Properties& properties = table.descriptor.custom_properties;
  if (const auto given = properties.find(option); names.empty() && given != properties.end()) names = given->second;
  const auto bucket = static_cast<int32_t>(table.schema().columns.size());
  if (names.empty()) return table.has_primary_key() ? table.primary_key : std::vector{bucket, bucket + 1};

  std::vector<int32_t> key;
  for (const std::string_view name : absl::StrSplit(names, ',')) {
    const auto column = std::ranges::find(columns, absl::StripAsciiWhitespace(name), &Field::name);
    if (column == columns.end() || column->type.is_nested() || column->name == kTimestampColumn) {
      return Error(ErrorCode::kInvalidConfig, "'{}': '{}' is no column that a key can have", option, name);
    }
    key.push_back(static_cast<int32_t>(column - columns.begin()));
  }
  if (table.has_primary_key() && key != table.primary_key) {
    return Error(ErrorCode::kInvalidConfig, "'{}' can only be the primary key, {}", option,
                 NamesOf(columns, table.primary_key));
  }
  return key;
}

}  // namespace

Result<Layout> Layout::Of(std::shared_ptr<const TableInfo> table, std::string_view record_key) {
  Layout layout{.columns = table->schema().columns};
  std::vector<Field>& columns = layout.columns;
  columns.push_back({std::string(kBucketColumn), {.kind = TypeKind::kInt}});
  columns.push_back({std::string(kOffsetColumn), {.kind = TypeKind::kBigInt}});
  columns.push_back({std::string(kTimestampColumn), {.kind = TypeKind::kTimestamp, .precision = 6}});
  WEIR_RETURN_IF_ERROR(CheckFields(columns));
  for (const int32_t place : table->partition_key) WEIR_RETURN_IF_ERROR(CheckPartitionKey(columns[place]));
  WEIR_ASSIGN_OR_RETURN(layout.options, OptionsOf(*table));
  WEIR_ASSIGN_OR_RETURN(layout.record_key, RecordKeyOf(*table, columns, record_key));

  std::vector<Field> stored;
  for (const std::string_view name : kMetaNames) {
    stored.push_back({fmt::format("{}{}", kMetaPrefix, name), {.kind = TypeKind::kString}});
  }
  for (const Field& column : columns) Widen(stored.emplace_back(column).type);
  layout.avro_schema = AvroSchema::Of(std::span(stored).subspan(kMetaColumnCount));
  layout.file_schema = ToArrowSchema(stored);
  layout.file_avro_schema = AvroSchema::Of(stored);
  layout.table = std::move(table);
  return layout;
}

Properties Layout::Config(const Owner& owner) const {
  const TablePath path = LakePathOf(*table);
  const std::string name = format_as(path);
  const bool is_simple = record_key.size() == 1 && table->partition_key.size() == 1;
  Properties config = {
      {std::string(kOwnerProperty), owner.ToText()},
      {"hoodie.database.name", path.database},
      {"hoodie.table.name", path.table},
      {"hoodie.table.checksum", std::to_string(arrow::internal::crc32(0, name.data(), name.size()))},
      {"hoodie.table.type", "COPY_ON_WRITE"},
      {"hoodie.table.version", "8"},
      {"hoodie.table.initial.version", "8"},
      {"hoodie.table.base.file.format", "PARQUET"},
      {std::string(kSchemaProperty), avro_schema},
      {std::string(kRecordKeyProperty), RecordKeyNames()},
      {"hoodie.table.keygenerator.type", !table->is_partitioned() ? "NON_PARTITION"
                                         : is_simple              ? "SIMPLE"
                                                                  : "COMPLEX"},
      {"hoodie.record.merge.mode", "COMMIT_TIME_ORDERING"},
      {"hoodie.record.merge.strategy.id", "ce9acb64-bde0-424c-9b91-f6ebba25356d"},  // Hudi's name for that mode.
      {"hoodie.compaction.payload.class", "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"},
      {"hoodie.populate.meta.fields", "true"},
      {"hoodie.timeline.layout.version", "2"},
      {"hoodie.timeline.path", "timeline"},
      {"hoodie.timeline.history.path", "history"},
      {"hoodie.table.timeline.timezone", "UTC"},
      {"hoodie.datasource.write.hive_style_partitioning", "true"},
      {"hoodie.datasource.write.partitionpath.urlencode", "false"},
      {"hoodie.datasource.write.drop.partition.columns", "false"},
  };
  if (table->is_partitioned()) config["hoodie.table.partition.fields"] = NamesOf(columns, table->partition_key);
  return config;
}

Properties Layout::FlinkOptions() const {
  const TableDescriptor& descriptor = table->descriptor;
  const std::string partition_key = NamesOf(columns, table->partition_key);
  const std::string bucket_key = NamesOf(columns, table->bucket_key);
  Properties flink = {
      {std::string(kSchemaIdOption), std::to_string(table->schema_id.value)},
      {"connector", "hudi"},
      {"table.type", "COPY_ON_WRITE"},
      {std::string(kRecordKeyOption), RecordKeyNames()},
      {"hoodie.datasource.write.hive_style_partitioning", "true"},
      {"fluss.bucket.keys", bucket_key},
      {"fluss.bucket-aware", bucket_key.empty() ? "false" : "true"},
      {"fluss.partition.keys", partition_key},
  };
  if (descriptor.comment) flink["comment"] = *descriptor.comment;
  if (table->is_partitioned()) {
    flink["partition.columns"] = flink["hoodie.datasource.write.partitionpath.field"] = partition_key;
  }
  if (table->has_primary_key()) {
    flink["pk.columns"] = RecordKeyNames();
    flink["pk.constraint.name"] = "PK_" + LakePathOf(*table).table;
  }
  for (const Properties* properties : {&descriptor.properties, &descriptor.custom_properties}) {
    for (const auto& [name, value] : *properties) {
      flink.emplace(name.starts_with(kOptionPrefix) ? name.substr(kOptionPrefix.size()) : "fluss." + name, value);
    }
  }
  return flink;
}

bool Layout::Matches(const Properties& config) const {
  const Properties wanted = Config({});
  const auto value = [](const Properties& properties, std::string_view name) {
    const auto found = properties.find(name);
    return found == properties.end() ? std::string() : found->second;
  };
  const std::string_view names[] = {"hoodie.table.type", "hoodie.table.partition.fields", kRecordKeyProperty};
  const Result<Json> schema = ParseJson(value(config, kSchemaProperty));
  return schema.ok() && schema->contains("fields") && schema->at("fields") == Json::parse(avro_schema).at("fields") &&
         std::ranges::all_of(names, [&](std::string_view name) { return value(config, name) == value(wanted, name); });
}

std::string Layout::RecordKeyNames() const { return NamesOf(columns, record_key); }

std::string Layout::PartitionPath(std::string_view partition_name) const {
  if (!table->is_partitioned()) return "";
  const std::vector<std::string_view> values = SplitPartitionName(partition_name);
  WEIR_CHECK(values.size() == table->partition_key.size());
  std::vector<std::string> parts;
  for (const int32_t place : table->partition_key) {
    parts.push_back(fmt::format("{}={}", columns[place].name, values[parts.size()]));
  }
  return absl::StrJoin(parts, "/");
}

std::string Layout::PartitionName(std::string_view partition_path) {
  std::vector<std::string_view> values = absl::StrSplit(partition_path, '/');
  for (std::string_view& value : values) value.remove_prefix(value.find('=') + 1);
  return JoinPartitionName(values);
}

}  // namespace weir::lake::hudi
