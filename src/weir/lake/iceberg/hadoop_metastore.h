// lake/iceberg/hadoop_metastore.h: tables as Iceberg's Hadoop catalog keeps them, with no service.
//
// A table's versions are the files WAREHOUSE/DATABASE/TABLE/metadata/vN.metadata.json. The highest is current, and a
// commit creates the next if it is absent. Most readers learn N from version-hint.text, which is written afterwards.
#pragma once

#include "weir/lake/iceberg/metastore.h"

namespace weir::lake::iceberg {

Result<std::unique_ptr<Metastore>> MakeHadoopMetastore(const CatalogContext& context);

}  // namespace weir::lake::iceberg
