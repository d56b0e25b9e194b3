// lake/lance/lance.h: Lance datasets of log tables, made with pylance in a process of its own (docs/lake/lance.md).
#pragma once

#include "weir/lake/format.h"

namespace weir::lake::lance {

// Its catalogue's settings are `warehouse` and `python`, an interpreter that has pylance (default: python3 on PATH).
extern const Format kFormat;

}  // namespace weir::lake::lance
