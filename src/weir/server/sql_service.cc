#include "weir/server/sql_service.h"

#include "weir/base/file.h"
#include "weir/coordinator/coordinator.h"
#include "weir/server/config.h"
#include "weir/server/handlers/sql.h"
#include "weir/server/lake_service.h"
#include "weir/server/own_connection.h"
#include "weir/sql/engine.h"

namespace weir {
namespace {

// Long enough for a failover, and short enough for a stop to wait for.
constexpr Milliseconds kPatience = std::chrono::seconds(15);

class Service final : public SqlService, public sql::Node {
 public:
  Service(LakeService& lake, const Address& own_address, const std::string& spill_folder)
      : lake_(lake),
        connection_(lake.coordinator(), own_address, {.retry_timeout = kPatience}),
        engine_({*this, lake.parts().config.sql, lake.parts().config.memory_limit_bytes, spill_folder}),
        calls_(engine_, lake.parts().config.sql.most_statements) {}

  sql::Engine& engine() override { return engine_; }
  void AddHandler(Router& router) override { calls_.AddTo(router); }
  void Stop() override {
    engine_.Close();
    calls_.CloseAll();
  }

  std::shared_ptr<const Catalog> catalog() const override { return lake_.coordinator().catalog(); }
  Result<client::Connection> Connect() override { return connection_.Get(); }
  lake::Registry& ledgers() const override { return lake_.registry(); }
  Result<lake::Catalog*> LakeOf(LakeFormat format) const override { return lake_.CatalogOf(format); }

 private:
  LakeService& lake_;
  OwnConnection connection_;
  sql::Engine engine_;
  SqlCalls calls_;
};

}  // namespace

Result<std::unique_ptr<SqlService>> SqlService::Open(LakeService& lake, const Address& own_address,
                                                     const std::string& spill_folder) {
  WEIR_RETURN_IF_ERROR(lake.parts().files.Remove(spill_folder));
  return std::make_unique<Service>(lake, own_address, spill_folder);
}

}  // namespace weir
