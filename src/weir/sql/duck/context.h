// sql/duck/context.h: what Weir keeps with a DuckDB connection, which lasts for one statement.
#pragma once

#include <map>
#include <mutex>

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/client_context_state.hpp>

#include "weir/sql/duck/values.h"
#include "weir/sql/read/relations.h"

namespace weir::sql {

class StatementContext final : public dd::ClientContextState {
 public:
  static constexpr const char* kKey = "weir";

  explicit StatementContext(Relations& given) : relations(given) {}
  // Null while the database is being set up.
  static StatementContext* Of(dd::ClientContext& context) {
    return context.registered_state->Get<StatementContext>(kKey).get();
  }

  // Carries a failure through DuckDB, which would keep only its text. Thread-safe.
  template <typename T>
  T Require(Result<T> result) {
    Require(result.status());
    return *std::move(result);
  }
  void Require(const Status& status) {
    if (status.ok()) return;
    const std::scoped_lock lock(mutex_);
    if (failure_.ok()) failure_ = status;
    throw dd::IOException(status.error().message());
  }
  Status failure() {
    const std::scoped_lock lock(mutex_);
    return failure_;
  }

  Relations& relations;
  // By database and table; the latter is empty for a database's own.
  std::map<TablePath, dd::unique_ptr<dd::CatalogEntry>> entries;

 private:
  std::mutex mutex_;
  Status failure_;
};

}  // namespace weir::sql
