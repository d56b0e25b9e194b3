#include "weir/lake/formats.h"

#include <algorithm>

#include "weir/lake/hudi/hudi.h"
#include "weir/lake/iceberg/iceberg.h"
#include "weir/lake/lance/lance.h"
#include "weir/lake/paimon/paimon.h"

namespace weir::lake {
namespace {

bool HasTime(const DataType& type) {
  return type.kind == TypeKind::kTime || std::ranges::any_of(type.children, HasTime, &Field::type);
}

bool HasRowInACollection(const DataType& type) {
  return std::ranges::any_of(type.children, [&type](const Field& child) {
    return (type.kind != TypeKind::kRow && child.type.kind == TypeKind::kRow) || HasRowInACollection(child.type);
  });
}

}  // namespace

const Format& FormatOf(LakeFormat format) {
  switch (format) {
    case LakeFormat::kPaimon:
      return paimon::kFormat;

    case LakeFormat::kIceberg:
      return iceberg::kFormat;

    case LakeFormat::kLance:
      return lance::kFormat;

    case LakeFormat::kHudi:
      break;
  }
  return hudi::kFormat;
}

std::vector<std::string> ConnectorWarnings(const TableInfo& table) {
  const std::vector<Field>& columns = table.schema().columns;
  const LakeFormat format = table.options.lake_format.value_or(LakeFormat::kPaimon);
  if (format == LakeFormat::kLance) return {"Flink's connector refuses to read a table that is tiered to Lance"};
  if (format == LakeFormat::kHudi) return {"the 0.9.1 clients and connectors cannot open a table whose format is Hudi"};

  std::vector<std::string> warnings;
  for (const int32_t key : table.partition_key) {
    if (columns[key].type.kind == TypeKind::kString || columns[key].type.kind == TypeKind::kChar) continue;
    warnings.push_back(
        fmt::format("the partition key '{}' is not a string, so a union read by Flink's 0.9.1 connector "
                    "can return tiered rows twice, or fail; read `$lake` instead",
                    columns[key].name));
  }
  const AutoPartitionOptions& automatic = table.options.auto_partition;
  if (!table.has_primary_key() && automatic.enabled && automatic.precreate > 0) {
    warnings.emplace_back(
        "a batch union read by Flink's 0.9.1 connector never ends while a log has an empty partition, such as those "
        "that table.auto-partition.num-precreate makes; read it in streaming mode, or read `$lake`");
  }
  if (format != LakeFormat::kIceberg) return warnings;
  if (table.has_primary_key()) {
    warnings.emplace_back(
        "a batch union read of an Iceberg primary-key table fails in Flink while any change is not yet tiered; read it "
        "in streaming mode, or read `$lake`");
  }
  for (const Field& column : columns) {
    if (!HasTime(column.type) && !HasRowInACollection(column.type)) continue;
    warnings.push_back(
        fmt::format("a union read by Flink's 0.9.1 connector misreads the Iceberg {} in '{}'; read `$lake` instead",
                    HasTime(column.type) ? "TIME" : "ROW inside an ARRAY or a MAP", column.name));
  }
  return warnings;
}

}  // namespace weir::lake
