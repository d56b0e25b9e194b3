// cli/commands.h: the commands of the program, each defined in the file or folder of its name.
#pragma once

#include "weir/cli/command.h"

namespace weir::cli {

void AddServe(Command program);
void AddSql(Command program);
void AddLoad(Command program);
void AddTail(Command program);
void AddGet(Command program);
void AddAdmin(Command program);
void AddBench(Command program);

}  // namespace weir::cli
