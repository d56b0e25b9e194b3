// cli/load/column_names.h: matches the names in an input with those of a table, however people have typed them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weir/schema/data_type.h"

namespace weir::cli {

// True of "Order ID", "order_id" and "orderId".
bool IsSameName(std::string_view one, std::string_view other);
// The column of exactly that name, or else the only one of the same name.
std::optional<int32_t> MatchColumn(std::span<const Field> columns, std::string_view name);
// Whether --columns, which is empty for all, takes in a column of the input.
bool IsChosen(std::span<const std::string> chosen, std::string_view name);

}  // namespace weir::cli
