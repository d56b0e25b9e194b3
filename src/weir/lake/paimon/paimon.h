// lake/paimon/paimon.h: Apache Paimon tables in a file-system catalogue, as Fluss lays them out.
#pragma once

#include "weir/lake/format.h"

namespace weir::lake::paimon {

extern const Format kFormat;

}  // namespace weir::lake::paimon
