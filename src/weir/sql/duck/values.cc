#include "weir/sql/duck/values.h"

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/common/exception/conversion_exception.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/main/query_result.hpp>

#include "weir/lake/files/arrow_result.h"

namespace weir::sql {
namespace {

using Id = dd::LogicalTypeId;

constexpr int32_t kMicroseconds = 6;

// The types that are the same in both, and have no parameters.
constexpr std::pair<TypeKind, Id> kPlainTypes[] = {
    {TypeKind::kBoolean, Id::BOOLEAN}, {TypeKind::kTinyInt, Id::TINYINT}, {TypeKind::kSmallInt, Id::SMALLINT},
    {TypeKind::kInt, Id::INTEGER},     {TypeKind::kBigInt, Id::BIGINT},   {TypeKind::kFloat, Id::FLOAT},
    {TypeKind::kDouble, Id::DOUBLE},   {TypeKind::kString, Id::VARCHAR},  {TypeKind::kDate, Id::DATE},
    {TypeKind::kBytes, Id::BLOB}};

std::optional<dd::Vector> CastIfNeeded(dd::ClientContext& context, dd::Vector& from, const Field& column,
                                       dd::idx_t count) {
  const dd::LogicalType type = DuckTypeOf(column.type);
  if (from.GetType() == type) return std::nullopt;
  std::optional<dd::Vector> cast(std::in_place, type, std::max<dd::idx_t>(count, STANDARD_VECTOR_SIZE));
  try {
    dd::VectorOperations::Cast(context, from, *cast, count);
  } catch (const dd::Exception& failure) {
    throw dd::ConversionException("'%s' is %s: %s", column.name, format_as(column.type),
                                  dd::ErrorData(failure).RawMessage());
  }
  return cast;
}

}  // namespace

dd::LogicalType DuckTypeOf(const DataType& type) {
  for (const auto& [kind, id] : kPlainTypes) {
    if (kind == type.kind) return id;
  }
  switch (type.kind) {
    case TypeKind::kChar:
      return Id::VARCHAR;
    case TypeKind::kBinary:
      return Id::BLOB;
    case TypeKind::kDecimal:
      return dd::LogicalType::DECIMAL(type.precision, type.scale);
    case TypeKind::kTime:
      return Id::TIME;
    case TypeKind::kTimestamp:
      return type.precision > kMicroseconds ? Id::TIMESTAMP_NS : Id::TIMESTAMP;
    case TypeKind::kTimestampLtz:
      return type.precision > kMicroseconds ? Id::TIMESTAMP_NS : Id::TIMESTAMP_TZ;
    case TypeKind::kArray:
      return dd::LogicalType::LIST(DuckTypeOf(type.children[0].type));
    case TypeKind::kMap:
      return dd::LogicalType::MAP(DuckTypeOf(type.children[0].type), DuckTypeOf(type.children[1].type));
    default:
      break;
  }
  dd::child_list_t<dd::LogicalType> fields;
  for (std::string& name : DuckNamesOf(type.children)) {
    fields.emplace_back(std::move(name), DuckTypeOf(type.children[fields.size()].type));
  }
  return dd::LogicalType::STRUCT(std::move(fields));
}

DataType TypeOf(const dd::LogicalType& type) {
  for (const auto& [kind, id] : kPlainTypes) {
    if (id == type.id()) return {kind};
  }
  const auto sized = [](TypeKind kind, int32_t precision, int32_t scale = 0) {
    return DataType{.kind = kind, .precision = precision, .scale = scale};
  };
  switch (type.id()) {
    case Id::UTINYINT:
      return {TypeKind::kSmallInt};
    case Id::USMALLINT:
    case Id::SQLNULL:
      return {TypeKind::kInt};
    case Id::UINTEGER:
      return {TypeKind::kBigInt};
    case Id::UBIGINT:
      return sized(TypeKind::kDecimal, 20);
    case Id::HUGEINT:
    case Id::UHUGEINT:
      return sized(TypeKind::kDecimal, 38);
    case Id::DECIMAL:
      return sized(TypeKind::kDecimal, dd::DecimalType::GetWidth(type), dd::DecimalType::GetScale(type));
    case Id::TIME:
      return sized(TypeKind::kTime, kMicroseconds);
    case Id::TIMESTAMP_SEC:
      return sized(TypeKind::kTimestamp, 0);
    case Id::TIMESTAMP_MS:
      return sized(TypeKind::kTimestamp, 3);
    case Id::TIMESTAMP:
      return sized(TypeKind::kTimestamp, kMicroseconds);
    case Id::TIMESTAMP_NS:
      return sized(TypeKind::kTimestamp, 9);
    case Id::TIMESTAMP_TZ:
      return sized(TypeKind::kTimestampLtz, kMicroseconds);
    case Id::LIST:
      return {.kind = TypeKind::kArray, .children = {{.type = TypeOf(dd::ListType::GetChildType(type))}}};
    case Id::ARRAY:
      return {.kind = TypeKind::kArray, .children = {{.type = TypeOf(dd::ArrayType::GetChildType(type))}}};
    case Id::MAP: {
      DataType key = TypeOf(dd::MapType::KeyType(type));
      key.nullable = false;
      return {.kind = TypeKind::kMap, .children = {{.type = key}, {.type = TypeOf(dd::MapType::ValueType(type))}}};
    }
    case Id::STRUCT: {
      DataType row{TypeKind::kRow};
      for (const auto& [name, child] : dd::StructType::GetChildTypes(type)) {
        row.children.push_back({name.empty() ? fmt::format("f{}", row.children.size()) : name, TypeOf(child)});
      }
      return row;
    }
    default:
      return {TypeKind::kString};
  }
}

dd::vector<std::string> DuckNamesOf(std::span<const Field> columns) {
  dd::vector<std::string> names;
  for (const Field& column : columns) names.push_back(column.name);
  dd::QueryResult::DeduplicateColumns(names);
  return names;
}

Result<Batch> ToBatch(dd::ClientContext& context, dd::DataChunk& chunk, std::span<const Field> columns) {
  dd::vector<dd::LogicalType> types;
  for (const Field& column : columns) types.push_back(DuckTypeOf(column.type));
  dd::DataChunk typed;
  typed.InitializeEmpty(types);
  typed.SetCardinality(chunk.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::optional<dd::Vector> cast = CastIfNeeded(context, chunk.data[i], columns[i], chunk.size());
    typed.data[i].Reference(cast ? *cast : chunk.data[i]);
  }
  dd::ClientProperties properties;
  properties.client_context = &context;
  ArrowSchema schema;
  ArrowArray array;
  dd::ArrowConverter::ToArrowSchema(&schema, types, DuckNamesOf(columns), properties);
  WEIR_ASSIGN_OR_RETURN(const auto imported, lake::FromArrow(arrow::ImportSchema(&schema)));
  dd::ArrowConverter::ToArrowArray(typed, &array, properties, {});
  WEIR_ASSIGN_OR_RETURN(const Batch rows, lake::FromArrow(arrow::ImportRecordBatch(&array, imported)));
  Result<Batch> conformed = lake::Conform(ToArrowSchema(columns), rows->columns(), rows->num_rows());
  return conformed.ok() ? conformed : conformed.error().WithCode(ErrorCode::kInvalidArgument);
}

}  // namespace weir::sql
