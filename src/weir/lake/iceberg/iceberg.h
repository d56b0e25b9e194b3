// lake/iceberg/iceberg.h: Apache Iceberg tables of format version 2.
#pragma once

#include <optional>
#include <string>

#include "weir/lake/format.h"

namespace weir::lake::iceberg {

extern const Format kFormat;

struct MetadataText {
  std::string location;  // Of the file.
  std::string json;
};

// Every catalogue that kFormat makes is one of these.
class IcebergCatalog : public Catalog {
 public:
  // The current metadata of the table with this name in the lake, whoever committed it, or nothing if there is none.
  // Any name is safe to ask for. It writes nothing, and waits for no commit.
  virtual Result<std::optional<MetadataText>> CurrentMetadata(const TablePath& path) = 0;
};

}  // namespace weir::lake::iceberg
