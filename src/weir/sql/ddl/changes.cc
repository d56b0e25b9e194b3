// ChangeCatalog(), of ddl.h.
#include "weir/client/admin.h"
#include "weir/coordinator/catalog.h"
#include "weir/lake/formats.h"
#include "weir/sql/ddl/ddl.h"
#include "weir/sql/ddl/definition.h"

namespace weir::sql {
namespace {

Status Excusing(bool excused, ErrorCode code, Status status) {
  return excused && !status.ok() && status.error().code() == code ? Status() : std::move(status);
}

struct Changer {
  Status operator()(const ast::CreateDatabase& create) const {
    return Excusing(create.if_not_exists, ErrorCode::kDatabaseAlreadyExist,
                    admin.CreateDatabase(create.name, create.descriptor));
  }

  Status operator()(const ast::AlterDatabase& alter) const { return admin.AlterDatabase(alter.name, alter.changes); }

  Status operator()(const ast::DropDatabase& drop) const {
    return Excusing(drop.if_exists, ErrorCode::kDatabaseNotExist, admin.DropDatabase(drop.name, drop.cascade));
  }

  Status operator()(const ast::Use& use) const {
    // A grant on one of its tables is enough.
    if (!node.catalog()->databases().contains(use.database)) WEIR_RETURN_IF_ERROR(admin.DescribeDatabase(use.database));
    outcome.database = use.database;
    return {};
  }

  Status operator()(const ast::CreateTable& create) const {
    WEIR_ASSIGN_OR_RETURN(const TableDescriptor table, DescriptorOf(create.definition));
    if (Status created = admin.CreateTable(create.path, table); !created.ok()) {
      return Excusing(create.if_not_exists, ErrorCode::kTableAlreadyExist, std::move(created));
    }
    for (const auto& [key, value] : create.definition.options) Warn(WarningAbout(key, table));
    WarnOfTheLake(create.path);
    return {};
  }

  Status operator()(const ast::AlterOptions& alter) const {
    for (const auto& [key, value] : alter.changes) {
      if (!IsStructural(key)) continue;
      if (key != kBucketCountOption || !value) {
        return Error(ErrorCode::kInvalidAlterTable, "'{}' is fixed when a table is created", key);
      }
      if (alter.changes.size() > 1)
        return Error(ErrorCode::kInvalidAlterTable, "set '{}' in a statement of its own", key);
      WEIR_ASSIGN_OR_RETURN(const int32_t count, ParseBucketCount(*value));
      return admin.SetBucketCount(alter.path, count);
    }
    WEIR_ASSIGN_OR_RETURN(const auto table, admin.DescribeTable(alter.path));
    WEIR_RETURN_IF_ERROR(admin.AlterTable(alter.path, alter.changes));
    for (const auto& [key, value] : alter.changes) {
      if (value) Warn(WarningAbout(key, table->descriptor));
    }
    if (!table->options.lake_enabled) WarnOfTheLake(alter.path);
    return {};
  }

  Status operator()(const ast::AddColumns& add) const {
    for (const Field& column : add.columns) {
      const Status added = admin.AddColumn(add.path, column);
      if (added.ok()) continue;
      return &column == &add.columns.front() ? added
                                             : added.error().In("only the columns before '{}' were added", column.name);
    }
    return {};
  }

  Status operator()(const ast::ChangePartitions& change) const {
    for (const ast::PartitionSpec& spec : change.partitions) {
      WEIR_RETURN_IF_ERROR(change.adds ? Excusing(change.unless_done, ErrorCode::kPartitionAlreadyExist,
                                                  admin.CreatePartition(change.path, spec))
                                       : Excusing(change.unless_done, ErrorCode::kPartitionNotExist,
                                                  admin.DropPartition(change.path, spec)));
    }
    return {};
  }

  Status operator()(const ast::DropTable& drop) const {
    return Excusing(drop.if_exists, ErrorCode::kTableNotExist, admin.DropTable(drop.path));
  }

  Status operator()(const ast::Ignored& ignored) const {
    Warn(ignored.warning);
    return {};
  }

  Status operator()(const auto& /*other*/) const {
    return Error(ErrorCode::kInvalidArgument, "the statement does not change the catalogue");
  }

  void Warn(std::optional<std::string> warning) const {
    if (warning) outcome.warnings.push_back(*std::move(warning));
  }

  void WarnOfTheLake(const TablePath& path) const {
    const auto table = admin.DescribeTable(path);
    if (!table.ok() || !(*table)->options.lake_enabled) return;
    for (std::string& warning : lake::ConnectorWarnings(**table)) Warn(std::move(warning));
  }

  const Node& node;
  client::Admin admin;
  Outcome& outcome;
};

}  // namespace

Result<Outcome> ChangeCatalog(Node& node, const ast::Statement& statement) {
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, node.Connect());
  Outcome outcome;
  WEIR_RETURN_IF_ERROR(std::visit(Changer{node, client::Admin(connection), outcome}, statement));
  return outcome;
}

}  // namespace weir::sql
