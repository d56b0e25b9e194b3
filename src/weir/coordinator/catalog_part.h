// coordinator/catalog_part.h: a catalogue with some of it left out, for those who may not see it all.
#pragma once

#include "weir/coordinator/catalog.h"

namespace weir {

// As if the other tables had been dropped, and then the other databases that are empty.
Catalog PartOf(const Catalog& whole, const std::function<bool(const std::string& database)>& keeps_database,
               const std::function<bool(const TablePath& table)>& keeps_table);

}  // namespace weir
