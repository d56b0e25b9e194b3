#include "weir/server/flight/metadata.h"

#include <arrow/flight/sql/column_metadata.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/config.h>

#include "weir/base/version.h"
#include "weir/coordinator/catalog.h"
#include "weir/server/flight/callers.h"
#include "weir/server/flight/conversions.h"
#include "weir/sql/duck/query.h"
#include "weir/sql/engine.h"
#include "weir/sql/read/relations.h"
#include "weir/sql/syntax/like.h"

namespace weir::flight {
namespace {

using Schemas = fs::SqlSchema;
using Filter = std::optional<std::string>;

constexpr std::string_view kTable = "TABLE";
constexpr std::string_view kSystemTable = "SYSTEM TABLE";

// The command is its own ticket.
Info InfoOfListing(const std::shared_ptr<arrow::Schema>& schema, const Descriptor& descriptor) {
  return InfoOf(*schema, descriptor, descriptor.cmd);
}

sql::Rows RowsLike(const std::shared_ptr<arrow::Schema>& schema) { return sql::Rows(*FromArrowSchema(*schema)); }

Stream StreamOf(sql::Rows& rows) {
  ARROW_ASSIGN_OR_RAISE(const sql::Batch batch, ToFlight(rows.Finish()));
  ARROW_ASSIGN_OR_RAISE(const auto reader, arrow::RecordBatchReader::Make({batch}));
  return std::make_unique<arrow::flight::RecordBatchStream>(reader);
}

bool Passes(const std::string& name, const Filter& pattern) { return !pattern || sql::IsLike(name, *pattern); }

std::vector<std::string> DatabasesLike(const sql::Relations& relations, const Filter& catalog, const Filter& pattern) {
  if (catalog && *catalog != sql::kCatalogName) return {};
  std::vector<std::string> names = relations.ListDatabases(/*with_system=*/true);
  std::erase_if(names, [&pattern](const std::string& name) { return !Passes(name, pattern); });
  return names;
}

// With what JDBC's getColumns() shows.
arrow::Result<std::shared_ptr<arrow::Buffer>> SerializedSchemaOf(const TablePath& path, const sql::Relation& relation) {
  const std::vector<Field> columns = sql::AsQueried(relation.columns());
  arrow::FieldVector fields = ToArrowSchema(columns)->fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    const DataType& type = relation.columns()[i].type;
    auto about = fs::ColumnMetadata::Builder();
    about.CatalogName(sql::kCatalogName)
        .SchemaName(path.database)
        .TableName(path.table)
        .TypeName(std::string(format_as(type.kind)));
    if (type.kind == TypeKind::kDecimal) about.Precision(type.precision).Scale(type.scale);
    if (columns[i].comment) about.Remarks(*columns[i].comment);
    fields[i] = fields[i]->WithMetadata(about.Build().metadata_map());
  }
  return arrow::ipc::SerializeSchema(arrow::Schema(std::move(fields)));
}

}  // namespace

Info InfoOf(const arrow::Schema& schema, const Descriptor& descriptor, const std::optional<std::string>& ticket) {
  std::vector<arrow::flight::FlightEndpoint> endpoints(ticket ? 1 : 0);
  if (ticket) endpoints.front().ticket.ticket = *ticket;
  ARROW_ASSIGN_OR_RAISE(auto info,
                        arrow::flight::FlightInfo::Make(schema, descriptor, endpoints, -1, -1, /*ordered=*/true));
  return std::make_unique<arrow::flight::FlightInfo>(std::move(info));
}

MetadataServer::MetadataServer(const sql::Engine& engine) : engine_(engine) {
  using Options = fs::SqlInfoOptions;
  RegisterSqlInfo(Options::FLIGHT_SQL_SERVER_NAME, std::string("Weir"));
  RegisterSqlInfo(Options::FLIGHT_SQL_SERVER_VERSION, std::string(kVersion));
  RegisterSqlInfo(Options::FLIGHT_SQL_SERVER_ARROW_VERSION, std::string(ARROW_VERSION_STRING));
  RegisterSqlInfo(Options::FLIGHT_SQL_SERVER_TRANSACTION, int32_t{Options::SQL_SUPPORTED_TRANSACTION_NONE});
  RegisterSqlInfo(Options::SQL_IDENTIFIER_QUOTE_CHAR, std::string("\""));
  RegisterSqlInfo(Options::SQL_SEARCH_STRING_ESCAPE, std::string("\\"));
  RegisterSqlInfo(Options::SQL_SCHEMA_TERM, std::string("database"));
  RegisterSqlInfo(Options::SQL_CATALOG_TERM, std::string("catalog"));
  for (const int32_t yes :
       {Options::FLIGHT_SQL_SERVER_SQL, Options::FLIGHT_SQL_SERVER_CANCEL, Options::FLIGHT_SQL_SERVER_BULK_INGESTION,
        Options::SQL_DDL_SCHEMA, Options::SQL_DDL_TABLE, Options::SQL_CATALOG_AT_START}) {
    RegisterSqlInfo(yes, true);
  }
  for (const int32_t no : {Options::FLIGHT_SQL_SERVER_READ_ONLY, Options::FLIGHT_SQL_SERVER_SUBSTRAIT,
                           Options::SQL_DDL_CATALOG, Options::SQL_TRANSACTIONS_SUPPORTED}) {
    RegisterSqlInfo(no, false);
  }
}

std::shared_ptr<sql::Node> MetadataServer::NodeFor(const Call& call) const { return engine_.NodeFor(CallerOf(call)); }

Info MetadataServer::GetFlightInfoCatalogs(const Call& /*call*/, const Descriptor& descriptor) {
  return InfoOfListing(Schemas::GetCatalogsSchema(), descriptor);
}

Stream MetadataServer::DoGetCatalogs(const Call& /*call*/) {
  sql::Rows rows = RowsLike(Schemas::GetCatalogsSchema());
  rows.Add({sql::kCatalogName});
  return StreamOf(rows);
}

Info MetadataServer::GetFlightInfoSchemas(const Call& /*call*/, const fs::GetDbSchemas& /*command*/,
                                          const Descriptor& descriptor) {
  return InfoOfListing(Schemas::GetDbSchemasSchema(), descriptor);
}

Stream MetadataServer::DoGetDbSchemas(const Call& call, const fs::GetDbSchemas& command) {
  const std::shared_ptr<sql::Node> node = NodeFor(call);
  sql::Rows rows = RowsLike(Schemas::GetDbSchemasSchema());
  for (const std::string& name :
       DatabasesLike(sql::Relations(*node), command.catalog, command.db_schema_filter_pattern)) {
    rows.Add({sql::kCatalogName, name});
  }
  return StreamOf(rows);
}

Info MetadataServer::GetFlightInfoTables(const Call& /*call*/, const fs::GetTables& command,
                                         const Descriptor& descriptor) {
  return InfoOfListing(
      command.include_schema ? Schemas::GetTablesSchemaWithIncludedSchema() : Schemas::GetTablesSchema(), descriptor);
}

Stream MetadataServer::DoGetTables(const Call& call, const fs::GetTables& command) {
  sql::Rows rows =
      RowsLike(command.include_schema ? Schemas::GetTablesSchemaWithIncludedSchema() : Schemas::GetTablesSchema());
  const std::shared_ptr<sql::Node> node = NodeFor(call);
  sql::Relations relations(*node);
  for (const std::string& database : DatabasesLike(relations, command.catalog, command.db_schema_filter_pattern)) {
    for (const std::string& table : relations.ListTables(database)) {
      if (!Passes(table, command.table_name_filter_pattern)) continue;
      ARROW_ASSIGN_OR_RAISE(const auto relation, ToFlight(relations.Get({database, table})));
      const std::string_view kind = relation->table() ? kTable : kSystemTable;
      if (!command.table_types.empty() && std::ranges::count(command.table_types, kind) == 0) continue;
      if (!command.include_schema) {
        rows.Add({sql::kCatalogName, database, table, kind});
        continue;
      }
      ARROW_ASSIGN_OR_RAISE(const auto schema, SerializedSchemaOf({database, table}, *relation));
      rows.Add({sql::kCatalogName, database, table, kind, std::string_view(*schema)});
    }
  }
  return StreamOf(rows);
}

Info MetadataServer::GetFlightInfoTableTypes(const Call& /*call*/, const Descriptor& descriptor) {
  return InfoOfListing(Schemas::GetTableTypesSchema(), descriptor);
}

Stream MetadataServer::DoGetTableTypes(const Call& /*call*/) {
  sql::Rows rows = RowsLike(Schemas::GetTableTypesSchema());
  for (const std::string_view kind : {kSystemTable, kTable}) rows.Add({kind});
  return StreamOf(rows);
}

Info MetadataServer::GetFlightInfoPrimaryKeys(const Call& /*call*/, const fs::GetPrimaryKeys& /*command*/,
                                              const Descriptor& descriptor) {
  return InfoOfListing(Schemas::GetPrimaryKeysSchema(), descriptor);
}

Stream MetadataServer::DoGetPrimaryKeys(const Call& call, const fs::GetPrimaryKeys& command) {
  sql::Rows rows = RowsLike(Schemas::GetPrimaryKeysSchema());
  const std::shared_ptr<const Catalog> catalog = NodeFor(call)->catalog();
  for (const auto& [id, entry] : catalog->tables()) {
    const TablePath& path = entry->info->path;
    if (path.table != command.table_ref.table || path.database != command.table_ref.db_schema.value_or(path.database))
      continue;
    int32_t place = 0;
    for (const std::string& column : entry->info->schema().primary_key) {
      rows.Add({sql::kCatalogName, path.database, path.table, column, ++place, std::nullopt});
    }
  }
  return StreamOf(rows);
}

Info MetadataServer::GetFlightInfoImportedKeys(const Call& /*call*/, const fs::GetImportedKeys& /*command*/,
                                               const Descriptor& descriptor) {
  return InfoOf(*Schemas::GetImportedKeysSchema(), descriptor, std::nullopt);
}

Info MetadataServer::GetFlightInfoExportedKeys(const Call& /*call*/, const fs::GetExportedKeys& /*command*/,
                                               const Descriptor& descriptor) {
  return InfoOf(*Schemas::GetExportedKeysSchema(), descriptor, std::nullopt);
}

Info MetadataServer::GetFlightInfoCrossReference(const Call& /*call*/, const fs::GetCrossReference& /*command*/,
                                                 const Descriptor& descriptor) {
  return InfoOf(*Schemas::GetCrossReferenceSchema(), descriptor, std::nullopt);
}

}  // namespace weir::flight
