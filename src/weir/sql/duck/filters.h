// sql/duck/filters.h: what a scan can learn from the filters of a query, which DuckDB goes on applying itself.
#pragma once

#include <duckdb/planner/expression.hpp>

#include "weir/sql/duck/values.h"
#include "weir/sql/read/relation.h"

namespace duckdb {
class LogicalGet;
}

namespace weir::sql {

// Cheap to copy.
class Filters {
 public:
  // `filter` is over the columns of `get`, which scans `relation`. One that is already known is ignored.
  void Add(dd::ClientContext& context, const dd::LogicalGet& get, const Relation& relation,
           const dd::Expression& filter);

  // Sets the scan's conditions and partitions. The latter must be asked for while the context and the relation last.
  void ApplyTo(Scan& scan, dd::ClientContext& context, const Relation& relation) const;

  const std::vector<Condition>& conditions() const { return conditions_; }
  // As SQL, a line each.
  const std::string& condition_text() const { return condition_text_; }
  const std::string& partition_text() const { return partition_text_; }

 private:
  using Shared = std::shared_ptr<const dd::Expression>;

  std::vector<Shared> seen_;
  std::vector<Condition> conditions_;
  std::vector<Shared> on_partitions_;  // Over a row of the partition key.
  std::string condition_text_;
  std::string partition_text_;
};

}  // namespace weir::sql
