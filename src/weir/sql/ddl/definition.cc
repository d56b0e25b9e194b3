#include "weir/sql/ddl/definition.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <duckdb/common/string_util.hpp>

#include "weir/schema/option_keys.h"
#include "weir/sql/syntax/tokens.h"

namespace weir::sql {
namespace {

constexpr std::string_view kBucketKeyOption = "bucket.key";
constexpr std::string_view kAutoIncrementOption = "auto-increment.fields";
constexpr std::string_view kWatermarkColumn = "schema.watermark.0.rowtime";
constexpr std::string_view kWatermarkExpression = "schema.watermark.0.strategy.expr";

// What the Flink connector takes from a table's options.
constexpr std::string_view kConnectorOptions[] = {kBucketCountOption,
                                                  kBucketKeyOption,
                                                  kAutoIncrementOption,
                                                  "bootstrap.servers",
                                                  "connector",
                                                  "lookup.async",
                                                  "lookup.cache",
                                                  "lookup.insert-if-not-exists",
                                                  "lookup.max-retries",
                                                  "scan.kv.snapshot.lease.duration",
                                                  "scan.kv.snapshot.lease.id",
                                                  "scan.partition.discovery.interval",
                                                  "scan.startup.mode",
                                                  "scan.startup.timestamp",
                                                  "sink.bucket-shuffle",
                                                  "sink.distribution-mode",
                                                  "sink.ignore-delete",
                                                  "sink.producer-id"};
// A key that differs from an option in more than one letter of this many is taken to be the user's own.
constexpr size_t kLettersForASlip = 3;

std::string KeyOfColumn(size_t index, std::string_view part) { return fmt::format("schema.{}.{}", index, part); }
std::string KeyOfAggregate(std::string_view column, std::string_view part) {
  return fmt::format("fields.{}.{}", column, part);
}

std::optional<std::string> Extract(Properties& options, std::string_view key) {
  const auto found = options.find(key);
  if (found == options.end()) return std::nullopt;
  return std::move(options.extract(found).mapped());
}

std::vector<std::string> NamesIn(std::string_view list) {
  std::vector<std::string> names = absl::StrSplit(list, ',', absl::SkipWhitespace());
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  return names;
}

void AddAggregates(const Properties& options, Schema& schema) {
  for (const Field& column : schema.columns) {
    const auto function = options.find(KeyOfAggregate(column.name, "agg"));
    if (function == options.end()) continue;
    AggregateSpec& aggregate = schema.aggregates[column.name];
    aggregate.function = absl::AsciiStrToLower(absl::StripAsciiWhitespace(function->second));
    const std::string prefix = KeyOfAggregate(column.name, aggregate.function + ".");
    for (const auto& [key, value] : options) {
      if (key.starts_with(prefix)) aggregate.parameters[key.substr(prefix.size())] = value;
    }
  }
}

bool Aggregates(const Properties& options) {
  const auto engine = options.find(option::kMergeEngine);
  return engine != options.end() && absl::EqualsIgnoreCase(engine->second, "aggregation");
}

Status AddFlinkColumns(const ast::TableDefinition& table, TableDescriptor& descriptor) {
  Properties& custom = descriptor.custom_properties;
  for (const ast::ComputedColumn& column : table.computed_columns) {
    if (descriptor.schema.FindColumn(column.name)) {
      return Error(ErrorCode::kInvalidTable, "there are two columns named '{}'", column.name);
    }
    custom[KeyOfColumn(column.index, "name")] = column.name;
    custom[KeyOfColumn(column.index, "expr")] = column.expression;
    if (column.comment) custom[KeyOfColumn(column.index, "comment")] = *column.comment;
  }
  if (!table.watermark) return {};
  const std::string& name = table.watermark->column;
  if (!descriptor.schema.FindColumn(name) &&
      std::ranges::count(table.computed_columns, name, &ast::ComputedColumn::name) == 0) {
    return Error(ErrorCode::kInvalidTable, "the watermark is for '{}', which is not a column", name);
  }
  custom[std::string(kWatermarkColumn)] = name;
  custom[std::string(kWatermarkExpression)] = table.watermark->expression;
  return {};
}

void TakeFlinkColumns(ast::TableDefinition& table) {
  Properties& options = table.options;
  for (size_t index = 0; index <= table.columns.size() + table.computed_columns.size(); ++index) {
    const std::optional<std::string> name = Extract(options, KeyOfColumn(index, "name"));
    if (!name) continue;
    table.computed_columns.push_back({index, *name, Extract(options, KeyOfColumn(index, "expr")).value_or("NULL"),
                                      Extract(options, KeyOfColumn(index, "comment"))});
    Extract(options, KeyOfColumn(index, "data-type"));
  }
  if (const std::optional<std::string> column = Extract(options, kWatermarkColumn)) {
    table.watermark = {*column, Extract(options, kWatermarkExpression).value_or("NULL")};
    Extract(options, "schema.watermark.0.strategy.data-type");
  }
}

std::string Name(std::string_view name) { return Quote(name, '`'); }
std::string Names(const std::vector<std::string>& names) {
  return absl::StrJoin(names, ", ", [](std::string* out, const std::string& name) { *out += Name(name); });
}
std::string CommentOf(const std::optional<std::string>& comment, std::string_view before = " COMMENT ") {
  return comment ? fmt::format("{}{}", before, Quote(*comment, '\'')) : "";
}

// Unlike format_as(), it quotes the names of a ROW's fields, and keeps their comments.
std::string TypeText(const DataType& type) {
  if (!type.is_nested()) return format_as(type);
  std::vector<std::string> children;
  for (const Field& child : type.children) {
    const std::string name = type.kind == TypeKind::kRow ? Name(child.name) + " " : "";
    children.push_back(name + TypeText(child.type) + CommentOf(child.comment, " "));
  }
  return fmt::format("{}<{}>{}", type.kind, absl::StrJoin(children, ", "), type.nullable ? "" : " NOT NULL");
}

}  // namespace

Result<int32_t> ParseBucketCount(std::string_view text) {
  const Result<int64_t> count = ParseInteger(text, 1, INT32_MAX);
  if (!count.ok()) return count.error().In("'{}'", kBucketCountOption);
  return static_cast<int32_t>(*count);
}

Result<TableDescriptor> DescriptorOf(const ast::TableDefinition& table) {
  TableDescriptor descriptor{.schema = {.columns = table.columns, .primary_key = table.primary_key},
                             .comment = table.comment,
                             .partition_key = table.partition_key};
  Properties options = table.options;
  if (const auto connector = options.find("connector"); connector != options.end() && connector->second != "fluss") {
    return Error(ErrorCode::kInvalidTable, "'connector' is '{}', but Weir stores only its own tables",
                 connector->second);
  }
  if (const std::optional<std::string> count = Extract(options, kBucketCountOption)) {
    WEIR_ASSIGN_OR_RETURN(descriptor.bucket_count, ParseBucketCount(*count));
  }
  descriptor.bucket_key = NamesIn(Extract(options, kBucketKeyOption).value_or(""));
  if (const auto columns = options.find(kAutoIncrementOption); columns != options.end()) {
    descriptor.schema.auto_increment_columns = NamesIn(columns->second);
  }
  if (Aggregates(options)) AddAggregates(options, descriptor.schema);
  for (const auto& [key, value] : options) {
    (key.starts_with(option::kPrefix) ? descriptor.properties : descriptor.custom_properties)[key] = value;
  }
  WEIR_RETURN_IF_ERROR(AddFlinkColumns(table, descriptor));
  return descriptor;
}

ast::TableDefinition DefinitionOf(const TableInfo& table) {
  const TableDescriptor& descriptor = table.descriptor;
  ast::TableDefinition definition{.columns = table.schema().columns,
                                  .primary_key = table.schema().primary_key,
                                  .comment = descriptor.comment,
                                  .partition_key = descriptor.partition_key,
                                  .options = descriptor.properties};
  Properties& options = definition.options;
  options.merge(Properties(descriptor.custom_properties));
  const auto set = [&options](std::string_view key, const std::string& value) {
    if (!value.empty()) options[std::string(key)] = value;
  };
  set(kBucketCountOption, std::to_string(descriptor.bucket_count.value_or(1)));
  set(kBucketKeyOption, absl::StrJoin(descriptor.bucket_key, ","));
  set(kAutoIncrementOption, absl::StrJoin(table.schema().auto_increment_columns, ","));
  for (const auto& [column, aggregate] : table.schema().aggregates) {
    set(KeyOfAggregate(column, "agg"), aggregate.function);
    for (const auto& [key, value] : aggregate.parameters) {
      options[KeyOfAggregate(column, fmt::format("{}.{}", aggregate.function, key))] = value;
    }
  }
  TakeFlinkColumns(definition);
  return definition;
}

std::string CreateStatementOf(const TableInfo& table) {
  const ast::TableDefinition definition = DefinitionOf(table);
  std::vector<std::string> elements;
  elements.reserve(definition.columns.size());
  for (const Field& column : definition.columns) {
    elements.push_back(fmt::format("{} {}{}", Name(column.name), TypeText(column.type), CommentOf(column.comment)));
  }
  for (const ast::ComputedColumn& column : definition.computed_columns) {
    elements.insert(elements.begin() + column.index,
                    fmt::format("{} AS {}{}", Name(column.name), column.expression, CommentOf(column.comment)));
  }
  if (const auto& watermark = definition.watermark) {
    elements.push_back(fmt::format("WATERMARK FOR {} AS {}", Name(watermark->column), watermark->expression));
  }
  if (table.has_primary_key())
    elements.push_back(fmt::format("PRIMARY KEY ({}) NOT ENFORCED", Names(definition.primary_key)));

  std::vector<std::string> options;
  for (const auto& [key, value] : definition.options) {
    options.push_back(fmt::format("{} = {}", Quote(key, '\''), Quote(value, '\'')));
  }
  return fmt::format("CREATE TABLE {}.{} (\n  {}\n){}{} WITH (\n  {}\n)", Name(table.path.database),
                     Name(table.path.table), absl::StrJoin(elements, ",\n  "), CommentOf(definition.comment),
                     table.is_partitioned() ? fmt::format(" PARTITIONED BY ({})", Names(definition.partition_key)) : "",
                     absl::StrJoin(options, ",\n  "));
}

bool IsStructural(std::string_view key) {
  return key == kBucketCountOption || key == kBucketKeyOption || key == kAutoIncrementOption ||
         key.starts_with("fields.") || key.starts_with("schema.");
}

std::optional<std::string> WarningAbout(std::string_view key, const TableDescriptor& table) {
  if (key.starts_with(option::kPrefix)) return std::nullopt;  // The server refuses those that it does not know.
  std::vector<std::string> aggregate_keys;
  for (const Field& column : table.schema.columns) {
    aggregate_keys.push_back(KeyOfAggregate(column.name, "agg"));
    if (key == aggregate_keys.back() && !Aggregates(table.properties)) {
      return fmt::format("'{}' has no effect unless '{}' is 'aggregation'", key, option::kMergeEngine);
    }
  }
  for (const auto& [column, aggregate] : table.schema.aggregates) {
    if (key.starts_with(KeyOfAggregate(column, aggregate.function + "."))) return std::nullopt;
  }
  std::vector<std::string_view> known = AllOptionKeys();
  known.insert(known.end(), std::begin(kConnectorOptions), std::end(kConnectorOptions));
  known.insert(known.end(), aggregate_keys.begin(), aggregate_keys.end());
  if (std::ranges::count(known, key) > 0) return std::nullopt;

  for (const std::string& meant : {absl::AsciiStrToLower(key), fmt::format("{}{}", option::kPrefix, key)}) {
    const std::string nearest(NearestName(meant, known));
    const size_t slips = duckdb::StringUtil::LevenshteinDistance(meant, nearest);
    if (slips * kLettersForASlip > key.size() && !key.starts_with("fields.")) continue;
    return fmt::format("'{}' is not an option, and is only kept as a property; did you mean '{}'?", key, nearest);
  }
  return std::nullopt;
}

}  // namespace weir::sql
