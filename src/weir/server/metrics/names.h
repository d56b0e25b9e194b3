// server/metrics/names.h: calls and errors as the values of labels. Dashboards rely on them, so none may change.
#pragma once

#include <string>

#include "weir/base/error_code.h"
#include "weir/rpc/api_key.h"

namespace weir {

// What has no name goes by its number.
std::string LabelOf(ApiKey key);
std::string LabelOf(ErrorCode code);

}  // namespace weir
