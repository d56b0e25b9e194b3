#include "weir/server/sql_service.h"

#include "weir/auth/authorizer.h"
#include "weir/base/file.h"
#include "weir/coordinator/catalog_part.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/access/acting.h"
#include "weir/server/config.h"
#include "weir/server/handlers/sql.h"
#include "weir/server/lake_service.h"
#include "weir/server/own_connection.h"
#include "weir/sql/engine.h"

namespace weir {
namespace {

// Long enough for a failover, and short enough for a stop to wait for.
constexpr Milliseconds kPatience = std::chrono::seconds(15);

// What every caller's node is made from.
struct Shared {
  LakeService& lake;
  const Authorizer& authorizer;
  OwnConnection as_node;
  ActingConnections as_callers{as_node.address(), as_node.options()};
};

class CallerNode final : public sql::Node {
 public:
  CallerNode(Shared& shared, Caller caller)
      : shared_(shared), caller_(std::move(caller)), is_restricted_(shared.authorizer.Restricts(caller_)) {}

  std::shared_ptr<const Catalog> catalog() const override {
    std::shared_ptr<const Catalog> whole = shared_.lake.coordinator().catalog();
    if (!is_restricted_) return whole;
    return std::make_shared<const Catalog>(PartOf(
        *whole, [this](const std::string& database) { return SeesDatabase(database); },
        [this](const TablePath& table) { return Sees(table); }));
  }

  bool Hides(const TablePath& path) const override {
    if (!is_restricted_) return false;
    const std::shared_ptr<const Catalog> whole = shared_.lake.coordinator().catalog();
    if (!path.table.empty()) return whole->FindTable(path) != nullptr && !Sees(path);
    const Result<const DatabaseEntry*> database = whole->GetDatabase(path.database);
    const auto is_seen = [&](const auto& table) { return Sees({path.database, table.first}); };
    return database.ok() && !SeesDatabase(path.database) && std::ranges::none_of((*database)->tables, is_seen);
  }

  bool Allows(Operation operation, const Resource& resource) const override {
    return shared_.authorizer.Allows(caller_, operation, resource);
  }
  Status Check(Operation operation, const Resource& resource) const override {
    return shared_.authorizer.Check(caller_, operation, resource);
  }

  Result<client::Connection> Connect() override {
    return is_restricted_ ? shared_.as_callers.For(caller_) : shared_.as_node.Get();
  }
  lake::Registry& ledgers() const override { return shared_.lake.registry(); }
  Result<lake::Catalog*> LakeOf(LakeFormat format) const override { return shared_.lake.CatalogOf(format); }

 private:
  bool Sees(const TablePath& table) const { return Allows(Operation::kDescribe, Resource::Table(table)); }
  // Every session starts in the default one.
  bool SeesDatabase(const std::string& name) const {
    return name == sql::kDefaultDatabase || Allows(Operation::kDescribe, Resource::Database(name));
  }

  Shared& shared_;
  const Caller caller_;
  const bool is_restricted_;
};

class Service final : public SqlService {
 public:
  Service(LakeService& lake, const Authorizer& authorizer, const OwnAddress& own_address,
          const std::string& spill_folder)
      : shared_{lake, authorizer, {lake.coordinator(), own_address, {.retry_timeout = kPatience}}},
        engine_({[this](const Caller& caller) { return std::make_shared<CallerNode>(shared_, caller); },
                 lake.parts().config.sql, lake.parts().config.memory_limit_bytes, spill_folder}),
        calls_(engine_, lake.parts().config.sql.most_statements) {}

  sql::Engine& engine() override { return engine_; }
  void AddHandler(Router& router) override { calls_.AddTo(router); }
  void Stop() override {
    engine_.Close();
    calls_.CloseAll();
  }

 private:
  Shared shared_;
  sql::Engine engine_;
  SqlCalls calls_;
};

}  // namespace

Result<std::unique_ptr<SqlService>> SqlService::Open(LakeService& lake, const Authorizer& authorizer,
                                                     const OwnAddress& own_address, const std::string& spill_folder) {
  WEIR_RETURN_IF_ERROR(lake.parts().files.Remove(spill_folder));
  return std::make_unique<Service>(lake, authorizer, own_address, spill_folder);
}

}  // namespace weir
