// lake/paimon/schema.h: the files `schema/schema-N`. The highest is the table's definition, and makes it exist.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/lake/ownership.h"
#include "weir/lake/storage/location.h"

namespace weir::lake::paimon {

struct LakeSchema {
  int64_t id = 0;
  std::vector<Field> fields;  // With Paimon's ids, and with the system columns if it has them.
  int32_t highest_field_id = -1;
  std::vector<std::string> partition_key;
  std::vector<std::string> primary_key;
  Properties options;
  std::optional<std::string> comment;
  // A column whose type Weir lacks, and which `fields` therefore misstate.
  std::optional<std::string> foreign_column;

  bool has_system_columns() const;
  // The fields before the system columns.
  std::span<const Field> columns() const;
  std::optional<std::string> owner() const;
  bool operator==(const LakeSchema&) const = default;
};

// Refuses, by name, a column or a key that Paimon cannot hold.
Status CheckColumns(const TableInfo& table);

LakeSchema NewSchema(const TableInfo& table, const Owner& owner, bool system_columns);
// Fails with kLakeTableAlreadyExist unless the table's rows can be written to it, once it has any later columns.
Status CheckFits(const LakeSchema& schema, const TableInfo& table);
// With the table's later columns and its properties, and the same id. The table must fit.
LakeSchema Evolved(LakeSchema schema, const TableInfo& table, const Owner& owner);

// Thread-safe.
class SchemaFolder {
 public:
  explicit SchemaFolder(const Location& table) : folder_(table / kName) {}

  static constexpr std::string_view kName = "schema";

  // In rising order.
  Result<std::vector<int64_t>> List() const;
  Location FileOf(int64_t id) const;
  // Nothing if there is no table.
  Result<std::optional<LakeSchema>> ReadLatest() const;
  // Whether there is a table, and it is that owner's.
  Result<bool> IsOwnedBy(const Owner& owner) const;
  // False if its id is taken.
  Result<bool> Add(const LakeSchema& schema, WallTime now) const;

 private:
  Location folder_;
};

// The N of each file `prefix`N in the folder, in rising order.
Result<std::vector<int64_t>> ListNumbered(const Location& folder, std::string_view prefix);

}  // namespace weir::lake::paimon
