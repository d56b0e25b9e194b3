// cli/demo.h: tables with live, made-up orders, for a first look at a server.
#pragma once

#include <memory>

#include "weir/base/result.h"
#include "weir/server/own_address.h"

namespace weir::cli {

// Feeds the tables from a thread of its own until it is destroyed. Destroy it before the server stops.
class Demo {
 public:
  virtual ~Demo() = default;
};

// Creates the tables if they are missing, and prints on standard error three commands to try at `server`.
Result<std::unique_ptr<Demo>> StartDemo(const OwnAddress& own, const Address& server);

}  // namespace weir::cli
