// sql/node.h: what SQL needs of the server that it runs in, as one caller may see and use it. Thread-safe.
#pragma once

#include <memory>

#include "weir/client/connection.h"
#include "weir/schema/acl.h"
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

  // With the tables that the caller may describe, and the databases that it may describe or that hold one of those.
  virtual std::shared_ptr<const Catalog> catalog() const = 0;
  // Whether that table, or with no table that database, exists but is left out of catalog().
  virtual bool Hides(const TablePath& path) const = 0;
  virtual bool Allows(Operation operation, const Resource& resource) const = 0;
  // Fails with kAuthorization, and logs that.
  virtual Status Check(Operation operation, const Resource& resource) const = 0;

  // To this node's own cluster, with the caller's rights. Rows are read and written as a client does, so any node
  // answers for a whole table.
  virtual Result<client::Connection> Connect() = 0;
  // These two check nothing.
  virtual lake::Registry& ledgers() const = 0;
  virtual Result<lake::Catalog*> LakeOf(LakeFormat format) const = 0;
};

}  // namespace weir::sql
