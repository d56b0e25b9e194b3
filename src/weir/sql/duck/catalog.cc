// AddCatalog(), of extensions.h. DuckDB only looks names up here: Weir runs every change itself.
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/storage/database_size.hpp>
#include <duckdb/storage/storage_extension.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

#include "weir/schema/table_info.h"
#include "weir/sql/duck/extensions.h"

namespace weir::sql {
namespace {

using Entry = dd::optional_ptr<dd::CatalogEntry>;
using Txn = dd::CatalogTransaction;
using Context = dd::ClientContext;

[[noreturn]] void Refuse() { throw dd::NotImplementedException("Weir's tables cannot be changed in this way"); }

class Table final : public dd::TableCatalogEntry {
 public:
  Table(dd::SchemaCatalogEntry& database, dd::CreateTableInfo info, std::shared_ptr<Relation> relation)
      : TableCatalogEntry(database.catalog, database, info), relation_(std::move(relation)) {}

  dd::unique_ptr<dd::BaseStatistics> GetStatistics(Context& /*context*/, dd::column_t /*column*/) override {
    return nullptr;
  }
  dd::TableStorageInfo GetStorageInfo(Context& /*context*/) override { return {}; }
  dd::TableFunction GetScanFunction(Context& context, dd::unique_ptr<dd::FunctionData>& bound) override {
    StatementContext& statement = *StatementContext::Of(context);
    statement.Require(statement.relations.CheckReadable(*relation_));
    bound = BindScan(relation_, fmt::format("{}.{}", schema.name, name));
    return ScanFunction();
  }

 private:
  const std::shared_ptr<Relation> relation_;
};

dd::CreateTableInfo InfoOf(dd::SchemaCatalogEntry& database, const std::string& name, const Relation& relation) {
  dd::CreateTableInfo info(database, name);
  const dd::vector<std::string> names = DuckNamesOf(relation.columns());
  for (size_t i = 0; i < names.size(); ++i) {
    const Field& field = relation.columns()[i];
    dd::ColumnDefinition column(names[i], DuckTypeOf(field.type));
    if (field.comment) column.SetComment(dd::Value(*field.comment));
    info.columns.AddColumn(std::move(column));
    if (!field.type.nullable) info.constraints.push_back(dd::make_uniq<dd::NotNullConstraint>(dd::LogicalIndex(i)));
  }
  const TableInfo* table = relation.table();
  if (table == nullptr || name.find('$') != std::string::npos) return info;
  if (table->descriptor.comment) info.comment = dd::Value(*table->descriptor.comment);
  dd::vector<std::string> key;
  for (const int32_t column : table->primary_key) key.push_back(names[column]);
  if (!key.empty()) info.constraints.push_back(dd::make_uniq<dd::UniqueConstraint>(std::move(key), true));
  return info;
}

class Database final : public dd::SchemaCatalogEntry {
 public:
  Database(dd::Catalog& catalog, dd::CreateSchemaInfo& info, StatementContext& statement)
      : SchemaCatalogEntry(catalog, info), statement_(statement) {}

  Entry LookupEntry(Txn /*txn*/, const dd::EntryLookupInfo& lookup) override {
    return lookup.GetCatalogType() == dd::CatalogType::TABLE_ENTRY ? Find(lookup.GetEntryName()) : nullptr;
  }
  void Scan(Context& /*context*/, dd::CatalogType type, const std::function<void(CatalogEntry&)>& visit) override {
    Scan(type, visit);
  }
  void Scan(dd::CatalogType type, const std::function<void(CatalogEntry&)>& visit) override {
    if (type != dd::CatalogType::TABLE_ENTRY) return;
    for (const std::string& table : statement_.relations.ListTables(name)) visit(*Find(table));
  }

  Entry CreateIndex(Txn, dd::CreateIndexInfo&, dd::TableCatalogEntry&) override { Refuse(); }
  Entry CreateFunction(Txn, dd::CreateFunctionInfo&) override { Refuse(); }
  Entry CreateTable(Txn, dd::BoundCreateTableInfo&) override { Refuse(); }
  Entry CreateView(Txn, dd::CreateViewInfo&) override { Refuse(); }
  Entry CreateSequence(Txn, dd::CreateSequenceInfo&) override { Refuse(); }
  Entry CreateTableFunction(Txn, dd::CreateTableFunctionInfo&) override { Refuse(); }
  Entry CreateCopyFunction(Txn, dd::CreateCopyFunctionInfo&) override { Refuse(); }
  Entry CreatePragmaFunction(Txn, dd::CreatePragmaFunctionInfo&) override { Refuse(); }
  Entry CreateCollation(Txn, dd::CreateCollationInfo&) override { Refuse(); }
  Entry CreateType(Txn, dd::CreateTypeInfo&) override { Refuse(); }
  void DropEntry(Context&, dd::DropInfo&) override { Refuse(); }
  void Alter(Txn, dd::AlterInfo&) override { Refuse(); }

 private:
  Entry Find(const std::string& table) {
    const TablePath path{name, table};
    if (const auto known = statement_.entries.find(path); known != statement_.entries.end()) return known->second.get();
    const Result<std::shared_ptr<Relation>> relation = statement_.relations.Get(path);
    if (!relation.ok()) {
      const ErrorCode code = relation.error().code();
      if (code == ErrorCode::kTableNotExist || code == ErrorCode::kDatabaseNotExist) return nullptr;
      if (code == ErrorCode::kAuthorization) statement_.Require(relation.status());
      throw dd::BinderException(relation.error().message());
    }
    return (statement_.entries[path] = dd::make_uniq<Table>(*this, InfoOf(*this, table, **relation), *relation)).get();
  }

  StatementContext& statement_;
};

class Databases final : public dd::Catalog {
 public:
  using Catalog::Catalog;
  using Operator = dd::PhysicalOperator;
  using Planner = dd::PhysicalPlanGenerator;

  void Initialize(bool /*load_builtin*/) override {}
  std::string GetCatalogType() override { return kCatalogName; }
  std::string GetDefaultSchema() const override { return "fluss"; }
  bool InMemory() override { return true; }
  std::string GetDBPath() override { return ""; }
  dd::DatabaseSize GetDatabaseSize(Context& /*context*/) override { return {}; }

  dd::optional_ptr<dd::SchemaCatalogEntry> LookupSchema(Txn txn, const dd::EntryLookupInfo& lookup,
                                                        dd::OnEntryNotFound if_missing) override {
    StatementContext* statement = StatementContext::Of(txn.GetContext());
    const auto found = statement ? statement->relations.FindDatabase(lookup.GetEntryName()) : std::nullopt;
    if (found) return &EntryOf(*statement, *found);
    if (if_missing == dd::OnEntryNotFound::RETURN_NULL) return nullptr;
    throw dd::CatalogException(lookup.GetErrorContext(), "there is no database '%s'", lookup.GetEntryName());
  }

  void ScanSchemas(Context& context, std::function<void(dd::SchemaCatalogEntry&)> visit) override {
    StatementContext* statement = StatementContext::Of(context);
    if (statement == nullptr) return;
    for (const std::string& database : statement->relations.ListDatabases(/*with_system=*/true))
      visit(EntryOf(*statement, database));
  }

  Entry CreateSchema(Txn, dd::CreateSchemaInfo&) override { Refuse(); }
  void DropSchema(Context&, dd::DropInfo&) override { Refuse(); }
  Operator& PlanCreateTableAs(Context&, Planner&, dd::LogicalCreateTable&, Operator&) override { Refuse(); }
  Operator& PlanInsert(Context&, Planner&, dd::LogicalInsert&, dd::optional_ptr<Operator>) override { Refuse(); }
  Operator& PlanDelete(Context&, Planner&, dd::LogicalDelete&, Operator&) override { Refuse(); }
  Operator& PlanUpdate(Context&, Planner&, dd::LogicalUpdate&, Operator&) override { Refuse(); }

 private:
  dd::SchemaCatalogEntry& EntryOf(StatementContext& statement, const std::string& database) {
    dd::unique_ptr<dd::CatalogEntry>& entry = statement.entries[{database, ""}];
    if (!entry) {
      dd::CreateSchemaInfo info;
      info.schema = database;
      entry = dd::make_uniq<Database>(*this, info, statement);
    }
    return entry->Cast<dd::SchemaCatalogEntry>();
  }
};

// There is nothing to commit, but DuckDB wants an object for each.
class Transactions final : public dd::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  dd::Transaction& StartTransaction(Context& context) override {
    auto made = std::make_unique<dd::Transaction>(*this, context);
    const std::scoped_lock lock(mutex_);
    dd::Transaction* const key = made.get();
    return *(open_[key] = std::move(made));
  }
  dd::ErrorData CommitTransaction(Context& /*context*/, dd::Transaction& transaction) override {
    RollbackTransaction(transaction);
    return {};
  }
  void RollbackTransaction(dd::Transaction& transaction) override {
    const std::scoped_lock lock(mutex_);
    open_.erase(&transaction);
  }
  void Checkpoint(Context& /*context*/, bool /*force*/) override {}

 private:
  std::mutex mutex_;
  std::map<dd::Transaction*, std::unique_ptr<dd::Transaction>> open_;
};

}  // namespace

void AddCatalog(dd::DBConfig& config) {
  auto extension = dd::make_shared_ptr<dd::StorageExtension>();
  extension->attach = [](auto, Context&, dd::AttachedDatabase& attached, const std::string&, dd::AttachInfo&,
                         dd::AttachOptions&) -> dd::unique_ptr<dd::Catalog> {
    return dd::make_uniq<Databases>(attached);
  };
  extension->create_transaction_manager = [](auto, dd::AttachedDatabase& attached,
                                             dd::Catalog&) -> dd::unique_ptr<dd::TransactionManager> {
    return dd::make_uniq<Transactions>(attached);
  };
  dd::StorageExtension::Register(config, kCatalogName, std::move(extension));
}

}  // namespace weir::sql
