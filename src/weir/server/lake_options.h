// server/lake_options.h: the settings of lake tiering.
#pragma once

#include <map>

#include "weir/schema/table_options.h"

namespace weir {

struct LakeOptions {
  // Each format's `datalake.FORMAT.*`, without that prefix.
  std::map<LakeFormat, Properties> settings;
  bool enabled = true;  // If not, tables get the format, and none may be tiered.
  bool by_flink = false;
  bool expire_all = false;  // Whatever each table's `auto-expire-snapshot` says.
  size_t threads = 4;
  Milliseconds job_lease = std::chrono::minutes(2);
  std::string python = "python3";
};

}  // namespace weir
