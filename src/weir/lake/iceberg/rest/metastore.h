// lake/iceberg/rest/metastore.h: tables that another's REST catalog keeps. It applies the updates and writes the
// metadata JSON; Weir writes the other files, with credentials of its own.
#pragma once

#include "weir/lake/iceberg/metastore.h"

namespace weir::lake::iceberg {

Result<std::unique_ptr<Metastore>> MakeRestMetastore(const CatalogContext& context);

}  // namespace weir::lake::iceberg
