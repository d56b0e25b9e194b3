// lake/hudi/java_properties.h: the text of java.util.Properties, in which Hudi keeps a table's configuration.
#pragma once

#include <string>

#include "weir/base/settings.h"

namespace weir::lake::hudi {

// In ASCII, a line for each.
std::string PropertiesText(const Properties& properties);
// Of what Java or PropertiesText() wrote. A character beyond ASCII stays as its escape.
Properties ParseProperties(std::string_view text);

}  // namespace weir::lake::hudi
