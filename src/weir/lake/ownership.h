// lake/ownership.h: whose a lake table is, and so what happens when a new table wants its name.
#pragma once

#include <optional>
#include <string>

#include "weir/schema/table_info.h"

namespace weir::lake {

// Every lake table that Weir creates or adopts has this property, with the text of its Owner.
inline constexpr std::string_view kOwnerProperty = "weir.owner";

struct Owner {
  int64_t cluster = 0;
  TableId table;

  // "1:CLUSTER:TABLE", where 1 is the version of this form.
  std::string ToText() const;
  static std::optional<Owner> Parse(std::string_view text);
  bool operator==(const Owner&) const = default;
};

// The name in the lake, which `table.datalake.database-name` and `table.datalake.table-name` may set.
TablePath LakePathOf(const TableInfo& table);

// What a format has found under that name.
struct Occupant {
  std::optional<std::string> owner;  // Its kOwnerProperty.
  bool has_snapshot = false;
  bool has_same_layout = false;  // Its columns, keys, partitions and buckets are those that Weir would create.
};

struct Verdict {
  enum class Kind {
    kUse,       // It is this table's.
    kAdopt,     // Give it this table's owner, and use it.
    kSetAside,  // It is a dropped table's. Keep it readable under `aside`, and create a new one.
  };
  Kind kind = Kind::kUse;
  TablePath aside;
};

// Fails with kLakeTableAlreadyExist, saying what to do. The caller has made sure that no other table of this cluster
// has the same name in the lake.
Result<Verdict> Judge(int64_t cluster, const TableInfo& table, const Occupant& occupant);

}  // namespace weir::lake
