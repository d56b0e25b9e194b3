// lake/iceberg/definition.h: the Iceberg table that stands for one of Weir's, as Fluss's connectors and its tiering job
// expect it. No I/O. Call those that take a document within ReadingJson().
#pragma once

#include "weir/lake/files/avro.h"
#include "weir/lake/ownership.h"

namespace weir::lake::iceberg {

// Format::check_table.
Status CheckTable(const TableInfo& table);

// A CreateTableRequest.
Json CreateRequestOf(const TableInfo& table, const Owner& owner);

Occupant OccupantOf(const Json& document, const TableInfo& table);
// Fails with kInvalidTable if another engine has changed the lake table so that it cannot take the table's rows. It may
// have more columns, if they are optional, or lack some that the table has added.
Status CheckFits(const Json& document, const TableInfo& table);

struct Evolution {
  Json requirements = Json::array();
  Json updates = Json::array();  // Empty if the lake table is up to date.
};
// Adds the columns that the lake table lacks, and mirrors the properties.
Evolution EvolutionOf(const Json& document, const TableInfo& table, const Owner& owner);

// TableRequirements: that it is the same table, and that it has the same current snapshot.
Json SameTableAs(const Json& document);
Json SameSnapshotAs(const Json& document);

}  // namespace weir::lake::iceberg
