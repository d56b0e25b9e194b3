// cli/sql/shell.h: the interactive SQL shell.
#pragma once

#include "weir/cli/sql/runner.h"

namespace weir::cli {

// Until Ctrl-D or `exit`. Standard input is a terminal.
void RunShell(Runner& runner);

}  // namespace weir::cli
