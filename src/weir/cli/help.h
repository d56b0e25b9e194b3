// cli/help.h: what --help prints.
#pragma once

#include <string>

#include "weir/cli/command.h"

namespace weir::cli {

// "weir admin drain".
std::string FullName(const CLI::App& command);
std::string HelpOf(const CLI::App& command);

}  // namespace weir::cli
