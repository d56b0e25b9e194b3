// server/sql_service.h: a node's SQL engine, and what that needs of the node.
#pragma once

#include <memory>

#include "weir/rpc/address.h"
#include "weir/rpc/router.h"

namespace weir {

namespace sql {
class Engine;
}

class LakeService;

class SqlService {
 public:
  // `own_address` is where this process reaches its own Fluss port. The lake outlives it.
  static Result<std::unique_ptr<SqlService>> Open(LakeService& lake, const Address& own_address,
                                                  const std::string& spill_folder);
  virtual ~SqlService() = default;

  virtual sql::Engine& engine() = 0;
  virtual void AddHandler(Router& router) = 0;
  // Stops the statements and waits for them. They may need the node's own port until then.
  virtual void Stop() = 0;
};

}  // namespace weir
