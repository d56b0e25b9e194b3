// lake/formats.h: the formats that Weir writes, and what each makes of a table. No I/O.
#pragma once

#include <string>
#include <vector>

#include "weir/lake/format.h"

namespace weir::lake {

const Format& FormatOf(LakeFormat format);

// Of a table whose lake is on: how Fluss's Flink connector is known to misread it, whatever the server does.
std::vector<std::string> ConnectorWarnings(const TableInfo& table);

}  // namespace weir::lake
