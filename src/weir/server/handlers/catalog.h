// server/handlers/catalog.h: the calls that read and change the catalogue.
#pragma once

#include "weir/rpc/router.h"

namespace weir {

class Executor;
class LakeService;

// Databases, tables, partitions, metadata, writer ids, cluster health and the latest KV snapshots.
// Tables are created and altered in `table_pool`, since that may wait for a warehouse.
void AddCatalogHandlers(Router& router, LakeService& lake, Executor& pool, Executor& table_pool);

}  // namespace weir
