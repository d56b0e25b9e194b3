// text/arguments.h: columns and moments, as people name them in a command or a request.
#pragma once

#include <optional>
#include <string_view>

#include "weir/schema/table_info.h"

namespace weir {

// By its exact name, or else by the one name that differs only in case.
Result<int32_t> FindColumn(const TableInfo& table, std::string_view name);

// "2024-03-09T13:05:00Z", milliseconds since 1970, or an age such as "10min".
std::optional<WallTime> ReadMoment(std::string_view text, WallTime now);

}  // namespace weir
