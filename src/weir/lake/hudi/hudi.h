// lake/hudi/hudi.h: Apache Hudi's copy-on-write tables, of table version 8, in a folder for each.
#pragma once

#include "weir/lake/format.h"

namespace weir::lake::hudi {

extern const Format kFormat;

}  // namespace weir::lake::hudi
