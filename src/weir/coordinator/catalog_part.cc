#include "weir/coordinator/catalog_part.h"

#include "weir/coordinator/records.h"

namespace weir {

Catalog PartOf(const Catalog& whole, const std::function<bool(const std::string& database)>& keeps_database,
               const std::function<bool(const TablePath& table)>& keeps_table) {
  std::vector<std::string> keys;
  for (const auto& [database, entry] : whole.databases()) {
    bool is_empty = true;
    for (const auto& [table, id] : entry->tables) {
      if (keeps_table({database, table})) {
        is_empty = false;
      } else {
        keys.push_back(records::TableKey(id));
      }
    }
    if (is_empty && !keeps_database(database)) keys.push_back(records::DatabaseKey(database));
  }
  std::vector<MetaChange> deletions;
  deletions.reserve(keys.size());
  for (const std::string& key : keys) deletions.push_back({key});
  return *whole.After({.changes = deletions});  // A deletion has nothing to decode, and so cannot fail.
}

}  // namespace weir
