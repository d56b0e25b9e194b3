// sql/read/relations.h: all that one statement can name, as of when it began. For one thread at a time.
#pragma once

#include <map>
#include <stop_token>

#include "weir/schema/descriptors.h"
#include "weir/sql/node.h"
#include "weir/sql/read/relation.h"

namespace weir {
struct TableEntry;
}

namespace weir::sql {

class TableSource;

// Weir's databases are the schemas of this catalog.
inline constexpr const char* kCatalogName = "weir";
// That of the system tables. If a real database has the name, its own tables come first.
inline constexpr std::string_view kSystemDatabase = "sys";
// After a table's name: only the rows that the cluster itself holds, and so can change.
inline constexpr std::string_view kLiveSuffix = "$live";

// A name is found as it is written, or else in any case if only one matches.
class Relations {
 public:
  explicit Relations(Node& node, std::stop_token stop = {});
  ~Relations();

  const Catalog& catalog() const { return *catalog_; }
  std::vector<std::string> ListDatabases(bool with_system) const;
  // These take the system tables' too, and the second only what the first gives. A hidden database is found, and empty.
  std::optional<std::string> FindDatabase(const std::string& name) const;
  std::vector<std::string> ListTables(const std::string& database) const;

  // These fail with kDatabaseNotExist, kTableNotExist or kAuthorization. A relation must not outlive this.
  Result<const TableEntry*> GetTableExactly(const TablePath& path) const;
  Result<const TableEntry*> GetTable(const TablePath& path) const;
  Result<std::shared_ptr<Relation>> Get(const TablePath& path);

  // Having a relation shows only its columns. This comes before any scan of it.
  Status CheckReadable(const Relation& relation) const;

  // Makes `rows` readable once, as that table of the system's database.
  void AddInput(const std::string& name, std::vector<Field> columns, OpenReader rows);

 private:
  Status CheckNotHidden(const TablePath& path) const;
  Result<std::unique_ptr<Relation>> Make(const TablePath& path);
  TableSource& SourceOf(const TableEntry& table);

  Node& node_;
  const std::stop_token stop_;
  const std::shared_ptr<const Catalog> catalog_;
  std::map<TableId, std::unique_ptr<TableSource>> sources_;
  std::map<TablePath, std::shared_ptr<Relation>> made_;
};

}  // namespace weir::sql
