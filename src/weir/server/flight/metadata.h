// server/flight/metadata.h: the calls of Flight SQL that describe the server and its tables.
#pragma once

#include <arrow/flight/sql/server.h>

#include "weir/sql/node.h"

namespace weir::sql {
class Engine;
}

namespace weir::flight {

namespace fs = arrow::flight::sql;

using Call = arrow::flight::ServerCallContext;
using Descriptor = arrow::flight::FlightDescriptor;
using Info = arrow::Result<std::unique_ptr<arrow::flight::FlightInfo>>;
using Stream = arrow::Result<std::unique_ptr<arrow::flight::FlightDataStream>>;

// With one endpoint, which is this server, or with none if there is no ticket.
Info InfoOf(const arrow::Schema& schema, const Descriptor& descriptor, const std::optional<std::string>& ticket);

// There is one catalog, whose schemas are the databases.
class MetadataServer : public fs::FlightSqlServerBase {
 public:
  explicit MetadataServer(const sql::Engine& engine);

  Info GetFlightInfoCatalogs(const Call& call, const Descriptor& descriptor) override;
  Stream DoGetCatalogs(const Call& call) override;
  Info GetFlightInfoSchemas(const Call& call, const fs::GetDbSchemas& command, const Descriptor& descriptor) override;
  Stream DoGetDbSchemas(const Call& call, const fs::GetDbSchemas& command) override;
  Info GetFlightInfoTables(const Call& call, const fs::GetTables& command, const Descriptor& descriptor) override;
  Stream DoGetTables(const Call& call, const fs::GetTables& command) override;
  Info GetFlightInfoTableTypes(const Call& call, const Descriptor& descriptor) override;
  Stream DoGetTableTypes(const Call& call) override;
  Info GetFlightInfoPrimaryKeys(const Call& call, const fs::GetPrimaryKeys& command,
                                const Descriptor& descriptor) override;
  Stream DoGetPrimaryKeys(const Call& call, const fs::GetPrimaryKeys& command) override;

  // No table has a foreign key.
  Info GetFlightInfoImportedKeys(const Call& call, const fs::GetImportedKeys& command,
                                 const Descriptor& descriptor) override;
  Info GetFlightInfoExportedKeys(const Call& call, const fs::GetExportedKeys& command,
                                 const Descriptor& descriptor) override;
  Info GetFlightInfoCrossReference(const Call& call, const fs::GetCrossReference& command,
                                   const Descriptor& descriptor) override;

 private:
  std::shared_ptr<sql::Node> NodeFor(const Call& call) const;

  const sql::Engine& engine_;
};

}  // namespace weir::flight
