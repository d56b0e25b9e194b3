// lake/scan.h: reads the live rows of a lake snapshot, in splits that can be read side by side.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "weir/lake/files/parquet.h"
#include "weir/lake/format.h"

namespace weir::lake {

struct ScanRequest {};

struct Split {};

}  // namespace weir::lake
