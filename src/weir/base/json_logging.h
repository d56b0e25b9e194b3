// base/json_logging.h: the operator's log, for a program to read.
#pragma once

namespace weir {

// From now on each entry is one line that holds an object, with `time`, `level`, `thread` and `message`.
void UseJsonLogging();
bool IsLoggingJson();

}  // namespace weir
