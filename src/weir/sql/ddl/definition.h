// sql/ddl/definition.h: between a table as CREATE TABLE spells it and as it is stored. Both ways agree with Fluss's
// Flink catalog, so a table is the same to Flink wherever it was made.
#pragma once

#include <optional>
#include <string>

#include "weir/schema/table_info.h"
#include "weir/sql/syntax/statements.h"

namespace weir::sql {

inline constexpr std::string_view kBucketCountOption = "bucket.num";

Result<TableDescriptor> DescriptorOf(const ast::TableDefinition& table);
ast::TableDefinition DefinitionOf(const TableInfo& table);
// The statement that would make it again.
std::string CreateStatementOf(const TableInfo& table);

Result<int32_t> ParseBucketCount(std::string_view text);
// Whether the option stands for a part of the schema or the distribution, which setting a property would not change.
bool IsStructural(std::string_view key);
// If the key has no effect, and looks like a slip for one that has. `table` is what it is an option of.
std::optional<std::string> WarningAbout(std::string_view key, const TableDescriptor& table);

}  // namespace weir::sql
