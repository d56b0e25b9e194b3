#include "weir/record/arrow_storable.h"

#include <algorithm>

#include <arrow/extension_type.h>
#include <arrow/type.h>

namespace weir {

std::shared_ptr<arrow::DataType> Storable(const std::shared_ptr<arrow::DataType>& type) {
  using Id = arrow::Type;
  switch (type->id()) {
    case Id::UINT8:
      return arrow::int16();
    case Id::UINT16:
      return arrow::int32();
    case Id::UINT32:
      return arrow::int64();
    case Id::UINT64:
      return arrow::decimal128(20, 0);
    case Id::HALF_FLOAT:
      return arrow::float32();
    case Id::NA:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW:
      return arrow::utf8();
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
      return arrow::binary();
    case Id::DATE64:
      return arrow::date32();
    case Id::TIME64:
      return arrow::time32(arrow::TimeUnit::MILLI);
    case Id::DECIMAL32:
    case Id::DECIMAL64:
    case Id::DECIMAL256: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*type);
      return arrow::decimal128(std::min(decimal.precision(), arrow::Decimal128Type::kMaxPrecision), decimal.scale());
    }
    case Id::DICTIONARY:
      return Storable(static_cast<const arrow::DictionaryType&>(*type).value_type());
    case Id::EXTENSION:
      return Storable(static_cast<const arrow::ExtensionType&>(*type).storage_type());
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::FIXED_SIZE_LIST:
      return arrow::list(Storable(type->field(0)->type()));
    case Id::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(*type);
      return arrow::map(Storable(map.key_type()), Storable(map.item_type()));
    }
    case Id::STRUCT: {
      arrow::FieldVector fields;
      for (const auto& field : type->fields()) fields.push_back(arrow::field(field->name(), Storable(field->type())));
      return arrow::struct_(fields);
    }
    default:
      return type;
  }
}

}  // namespace weir
