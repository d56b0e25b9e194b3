// sql/read/system_tables.h: the tables that show the cluster itself.
#pragma once

#include <span>
#include <string_view>

#include "weir/sql/node.h"
#include "weir/sql/rows.h"

namespace weir::sql {

struct SystemTable {
  std::string_view name;
  std::string_view columns;  // In SQL.
  Status (*fill)(Node& node, const Catalog& catalog, Rows& rows);
};

std::span<const SystemTable> SystemTables();

}  // namespace weir::sql
