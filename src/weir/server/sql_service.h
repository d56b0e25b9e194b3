// server/sql_service.h: a node's SQL engine, and what that needs of the node.
#pragma once

#include <memory>

#include "weir/rpc/router.h"
#include "weir/server/own_address.h"

namespace weir {

namespace sql {
class Engine;
}

class Authorizer;
class LakeService;

class SqlService {
 public:
  // The lake and the authorizer outlive it.
  static Result<std::unique_ptr<SqlService>> Open(LakeService& lake, const Authorizer& authorizer,
                                                  const OwnAddress& own_address, const std::string& spill_folder);
  virtual ~SqlService() = default;

  virtual sql::Engine& engine() = 0;
  virtual void AddHandler(Router& router) = 0;
  // Stops the statements and waits for them. They may need the node's own port until then.
  virtual void Stop() = 0;
};

}  // namespace weir
