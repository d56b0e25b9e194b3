// sql/node.h: what SQL needs of the server that it runs in. Thread-safe.
#pragma once

#include <memory>

#include "weir/client/connection.h"
#include "weir/schema/table_options.h"

namespace weir {
class Catalog;
}

namespace weir::lake {
class Catalog;
class Registry;
}  // namespace weir::lake

namespace weir::sql {

class Node {
 public:
  virtual ~Node() = default;

  virtual std::shared_ptr<const Catalog> catalog() const = 0;
  // To this node's own cluster. Rows are read and written as a client does, so any node answers for a whole table.
  virtual Result<client::Connection> Connect() = 0;
  virtual lake::Registry& ledgers() const = 0;
  virtual Result<lake::Catalog*> LakeOf(LakeFormat format) const = 0;
};

}  // namespace weir::sql
