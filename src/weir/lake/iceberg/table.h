// lake/iceberg/table.h: the Table of format.h.
#pragma once

#include "weir/lake/iceberg/key_store.h"
#include "weir/lake/iceberg/metastore.h"

namespace weir::lake::iceberg {

// What a catalogue's tables share.
struct Warehouse {
  Warehouse(CatalogContext given, std::unique_ptr<Metastore> made)
      : context(std::move(given)), metastore(std::move(made)), keys(context.scratch_folder, context.cache_bytes) {}

  const CatalogContext context;
  const std::unique_ptr<Metastore> metastore;
  KeyStore keys;
};

// Evolves the lake table, which is `table`'s own or may be adopted. Its manifests are read when they are first needed.
Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Warehouse> warehouse, std::shared_ptr<const TableInfo> table,
                                         Metadata metadata);

}  // namespace weir::lake::iceberg
