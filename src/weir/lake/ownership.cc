#include "weir/lake/ownership.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

namespace weir::lake {

std::string Owner::ToText() const { return fmt::format("1:{:016x}:{}", static_cast<uint64_t>(cluster), table); }

std::optional<Owner> Owner::Parse(std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, ':');
  uint64_t cluster = 0;
  int64_t table = 0;
  if (parts.size() != 3 || parts[0] != "1" || !absl::SimpleHexAtoi(parts[1], &cluster) ||
      !absl::SimpleAtoi(parts[2], &table)) {
    return std::nullopt;
  }
  return Owner{static_cast<int64_t>(cluster), TableId(table)};
}

TablePath LakePathOf(const TableInfo& table) {
  return {table.options.lake_database.value_or(table.path.database),
          table.options.lake_table.value_or(table.path.table)};
}

Result<Verdict> Judge(int64_t cluster, const TableInfo& table, const Occupant& occupant) {
  const TablePath path = LakePathOf(table);
  const auto refuse = [&path](std::string_view why) {
    return Error(ErrorCode::kLakeTableAlreadyExist,
                 "the lake already has a table {}, which {}: drop or rename it there, or choose another name", path,
                 why);
  };
  if (!occupant.owner) {
    if (occupant.has_snapshot) return refuse("holds rows that Weir did not write");
    if (!occupant.has_same_layout) return refuse("has other columns, keys or buckets");
    return Verdict{Verdict::Kind::kAdopt};
  }
  const std::optional<Owner> owner = Owner::Parse(*occupant.owner);
  if (!owner || owner->cluster != cluster) return refuse("belongs to another cluster");
  if (owner->table == table.id) return Verdict{Verdict::Kind::kUse};
  // Ids only rise, so whoever asks for this table is behind the times.
  if (owner->table > table.id) return refuse("belongs to a newer table");
  return Verdict{Verdict::Kind::kSetAside, {path.database, fmt::format("{}_dropped_{}", path.table, owner->table)}};
}

}  // namespace weir::lake
