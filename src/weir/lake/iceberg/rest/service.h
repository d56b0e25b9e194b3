// lake/iceberg/rest/service.h: the reading half of Iceberg's REST catalog, over a cluster's own tables.
#pragma once

#include <functional>
#include <set>

#include "weir/http/message.h"
#include "weir/lake/iceberg/iceberg.h"

namespace weir::lake::iceberg {

// What one request is answered from.
struct RestView {
  std::set<TablePath> tables;  // By their names in the lake. A namespace exists if it has one.
  Result<Catalog*> catalog;    // Made by kFormat.
  StoreSettings store;         // Clients are told where it is, and never its keys.
  // Asked before a table is loaded, even one that is not in `tables`.
  std::function<Status(const TablePath& table)> check_readable = [](const TablePath&) { return Status(); };
};

// It may block. The request's path starts at `v1`.
HttpResponse AnswerRest(const RestView& view, const HttpRequest& request);

}  // namespace weir::lake::iceberg
