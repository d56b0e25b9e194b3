// server/lake_ddl.h: creates and alters tables, in the catalogue and in the lake. Calls block.
//
// The lake is asked first, and changed last: the catalogue settles who has a name, and whatever a crash leaves undone
// in the lake is made up by the tierer.
#pragma once

#include "weir/coordinator/tables.h"

namespace weir {

class LakeService;

// Once it returns, the lake's own readers can open the table.
Status CreateTableAndLake(LakeService& lake, const TablePath& path, const TableDescriptor& descriptor);
Status AlterTableAndLake(LakeService& lake, const TablePath& path, const TableChanges& changes);

}  // namespace weir
