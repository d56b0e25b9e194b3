#include "weir/lake/iceberg/layout.h"

#include <set>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/iceberg/document.h"
#include "weir/record/partition_name.h"

namespace weir::lake::iceberg {
namespace {

using ArrowType = std::shared_ptr<arrow::DataType>;
using ArrowField = std::shared_ptr<arrow::Field>;

Result<ArrowType> ToArrowPrimitive(const std::string& name) {
  constexpr auto kMicro = arrow::TimeUnit::MICRO;
  static const std::map<std::string_view, ArrowType> types = {{"boolean", arrow::boolean()},
                                                              {"int", arrow::int32()},
                                                              {"long", arrow::int64()},
                                                              {"float", arrow::float32()},
                                                              {"double", arrow::float64()},
                                                              {"string", arrow::utf8()},
                                                              {"binary", arrow::binary()},
                                                              {"date", arrow::date32()},
                                                              {"time", arrow::time64(kMicro)},
                                                              {"timestamp", arrow::timestamp(kMicro)},
                                                              {"timestamptz", arrow::timestamp(kMicro, "UTC")}};
  if (const auto found = types.find(name); found != types.end()) return found->second;
  if (std::string_view rest = name; absl::ConsumePrefix(&rest, "decimal(") && absl::ConsumeSuffix(&rest, ")")) {
    const std::pair<std::string_view, std::string_view> numbers = absl::StrSplit(rest, ',');
    if (int32_t precision = 0, scale = 0;
        absl::SimpleAtoi(numbers.first, &precision) && absl::SimpleAtoi(numbers.second, &scale)) {
      return FromArrow(arrow::Decimal128Type::Make(precision, scale));
    }
  }
  return Error(ErrorCode::kInvalidTable, "the Iceberg table has a column of type {}, which Weir cannot write", name);
}

Result<ArrowType> ToArrowType(const Json& type);

Result<ArrowField> ToArrowField(const std::string& name, const Json& type, bool is_required, int32_t id) {
  WEIR_ASSIGN_OR_RETURN(ArrowType converted, ToArrowType(type));
  return WithFieldId(arrow::field(name, std::move(converted), !is_required), id);
}

Result<arrow::FieldVector> ToArrowFields(const Json& type) {
  arrow::FieldVector fields;
  for (const Json& field : type.at("fields")) {
    WEIR_ASSIGN_OR_RETURN(fields.emplace_back(),
                          ToArrowField(field.at("name"), field.at("type"), field.at("required"), field.at("id")));
  }
  return fields;
}

Result<ArrowType> ToArrowType(const Json& type) {
  if (type.is_string()) return ToArrowPrimitive(type);
  const auto child = [&](const std::string& name) {
    return ToArrowField(name, type.at(name), name == "key" || type.at(name + "-required"), type.at(name + "-id"));
  };
  if (type.at("type") == "list") {
    WEIR_ASSIGN_OR_RETURN(const ArrowField element, child("element"));
    return arrow::list(element);
  }
  if (type.at("type") == "map") {
    WEIR_ASSIGN_OR_RETURN(const ArrowField key, child("key"));
    WEIR_ASSIGN_OR_RETURN(const ArrowField value, child("value"));
    return std::make_shared<arrow::MapType>(key, value);
  }
  WEIR_ASSIGN_OR_RETURN(const arrow::FieldVector fields, ToArrowFields(type));
  return arrow::struct_(fields);
}

Json ToPartitionValue(const DataType& type, Value value) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return value.integer() != 0;
    case TypeKind::kChar:
    case TypeKind::kString:
      return value.bytes();
    case TypeKind::kBinary:
    case TypeKind::kBytes:
      return Binary(value.bytes());
    case TypeKind::kTime: {
      // Rows reach the lake with whole seconds in such a column.
      const int64_t millis = type.precision == 0 ? value.integer() / 1000 * 1000 : value.integer();
      return millis * 1000;
    }
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz:
      return static_cast<int64_t>(Int128{value.millis()} * 1000 + value.nanos() / 1000);
    default:
      return value.integer();
  }
}

}  // namespace

Result<Layout> Layout::Of(const Json& document, std::shared_ptr<const TableInfo> table) {
  const Json& schema = CurrentSchemaOf(document);
  const Json& spec = DefaultSpecOf(document);
  Layout layout{.table = std::move(table), .schema_id = schema.at("schema-id"), .spec_id = spec.at("spec-id")};
  WEIR_ASSIGN_OR_RETURN(layout.options, Options::Parse(PropertiesOf(document)));

  WEIR_ASSIGN_OR_RETURN(arrow::FieldVector fields, ToArrowFields(schema));
  layout.columns = arrow::schema(std::move(fields));
  for (const Json& field : schema.at("fields")) layout.field_ids.push_back(field.at("id"));
  const auto place = [&](std::string_view name) {
    return layout.places.emplace_back(layout.columns->GetFieldIndex(std::string(name)));
  };
  for (const Field& column : layout.table->schema().columns) place(column.name);
  layout.bucket_column = place(kBucketColumn);
  layout.offset_column = place(kOffsetColumn);
  layout.timestamp_column = place(kTimestampColumn);
  if (std::set(layout.field_ids.begin(), layout.field_ids.end()).size() != layout.field_ids.size() ||
      !layout.columns->HasDistinctFieldNames()) {
    return Error(ErrorCode::kCorruptRecord, "two columns of the Iceberg table have the same name or id");
  }
  for (const int32_t position : layout.table->stored_key) layout.key_columns.push_back(layout.places[position]);

  for (const Json& field : spec.at("fields")) {
    const size_t index = layout.partition.size();
    const std::vector<int32_t>& key = layout.table->partition_key;
    const Json type = index < key.size() ? schema.at("fields").at(layout.places[key[index]]).at("type") : Json("int");
    layout.partition.push_back({field.at("field-id"), field.at("name"), type});
  }
  const auto text = [](const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); };
  layout.manifest_header = {{"schema", text(schema)},
                            {"schema-id", std::to_string(layout.schema_id)},
                            {"partition-spec", text(spec.at("fields"))},
                            {"partition-spec-id", std::to_string(layout.spec_id)},
                            {"format-version", std::to_string(kFormatVersion)}};
  return layout;
}

Result<Tuple> Layout::TupleOf(const BucketPlace& place) const {
  if (!table->bucket_key.empty() && place.bucket_count != table->descriptor.bucket_count) {
    return Error(ErrorCode::kInvalidTable, "partition '{}' has {} buckets, but the Iceberg table has {}",
                 place.partition_name, place.bucket_count, table->descriptor.bucket_count.value_or(1));
  }
  Tuple tuple = Json::array();
  if (table->is_partitioned()) {
    const std::vector<Field>& fields = table->schema().columns;
    Arena arena;
    std::vector<Value> row(fields.size());
    WEIR_RETURN_IF_ERROR(ParsePartitionName(*table, place.partition_name, arena, row));
    for (const int32_t key : table->partition_key) tuple.push_back(ToPartitionValue(fields[key].type, row[key]));
  }
  tuple.push_back(place.bucket.value);
  return tuple;
}

Result<Batch> Layout::ToFileRows(const Changes& changes, BucketId bucket) const {
  WEIR_ASSIGN_OR_RETURN(const arrow::ArrayVector given, WithSystemColumns(changes, bucket));
  WEIR_CHECK(given.size() == places.size());
  arrow::ArrayVector placed(columns->num_fields());
  for (size_t i = 0; i < given.size(); ++i) {
    if (places[i] < 0) {
      return Error(ErrorCode::kStorage, "the Iceberg table has lost its column '{}'", table->schema().columns[i].name);
    }
    placed[places[i]] = given[i];
  }
  return Conform(columns, placed, changes.rows->num_rows());
}

std::shared_ptr<arrow::Schema> Layout::Project(std::span<const int32_t> positions) const {
  arrow::FieldVector fields;
  for (const int32_t position : positions) fields.push_back(columns->field(position));
  return arrow::schema(std::move(fields));
}

}  // namespace weir::lake::iceberg
