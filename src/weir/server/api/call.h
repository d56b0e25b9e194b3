// server/api/call.h: one request to the API, and the functions that answer. They block.
#pragma once

#include <span>

#include "weir/client/table.h"
#include "weir/server/api/api.h"
#include "weir/server/api/json.h"
#include "weir/sql/node.h"
#include "weir/text/json_tree.h"

namespace weir::api {

class WriterPool;

struct Call {
  const Parts& parts;
  WriterPool& writers;
  const HttpRequest& request;
  sql::Node& node;  // As the caller may see it.
  TablePath table;  // If the path names one.

  Result<client::Table> OpenTable() const;
  // A parameter of the query, or empty.
  std::string_view parameter(std::string_view name) const;
  // The position of its value among `choices`. The first is the default.
  Result<size_t> Choice(std::string_view name, std::initializer_list<std::string_view> choices) const;
};

// A body that is one object, of plain values. A member that is null counts as left out.
class Arguments {
 public:
  static Result<Arguments> Parse(std::string_view body, std::initializer_list<std::string_view> names);

  std::optional<std::string> Text(std::string_view name) const;
  Result<int64_t> Integer(std::string_view name, int64_t lowest, int64_t highest, int64_t otherwise) const;
  Result<bool> Flag(std::string_view name) const;

 private:
  Properties given_;
};

// cluster.cc
Result<Json> DescribeCluster(const Call& call);
Result<Json> DescribeTiering(const Call& call);
Result<Json> ReadThroughput(const Call& call);

// tables.cc
Result<Json> ListTables(const Call& call);
Result<Json> DescribeTable(const Call& call);
Result<Json> ListBuckets(const Call& call);

// rows.cc
Result<Json> WriteRows(const Call& call);
Result<Json> DeleteRows(const Call& call);
Result<Json> LookUpKeys(const Call& call);
Result<Json> LookUpByQuery(const Call& call);

// tail.cc
Result<Json> Tail(const Call& call);

// sql.cc
Result<Json> RunSql(const Call& call);

}  // namespace weir::api
