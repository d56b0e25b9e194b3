// The API's routes, and its failures as HTTP tells them.
#include "weir/server/api/api.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include "weir/base/version.h"
#include "weir/http/other_sites.h"
#include "weir/server/api/call.h"
#include "weir/server/api/row_input.h"
#include "weir/server/api/writer_pool.h"
#include "weir/server/console.h"
#include "weir/sql/engine.h"
#include "weir/text/value_text.h"

namespace weir::api {
namespace {

struct Route {
  std::string_view method;
  std::string_view path;  // Below /api.
  Result<Json> (*answer)(const Call& call);
  std::string_view parameters;  // Those of the query, with spaces between; or "*" for any.
  bool takes_lines = false;     // JSON Lines, besides JSON.
};

Result<Json> DescribeApi(const Call& call);
Result<Json> ReadDescription(const Call& /*call*/) {
  return Json::Spelt(std::string(*FindConsoleFile("openapi.json")));
}

constexpr Route kRoutes[] = {
    {"GET", "/v1", DescribeApi},
    {"GET", "/v1/openapi.json", ReadDescription},
    {"GET", "/v1/cluster", DescribeCluster},
    {"GET", "/v1/tiering", DescribeTiering},
    {"GET", "/v1/throughput", ReadThroughput},
    {"GET", "/v1/tables", ListTables},
    {"GET", "/v1/tables/{database}/{table}", DescribeTable},
    {"GET", "/v1/tables/{database}/{table}/buckets", ListBuckets, "partition"},
    {"GET", "/v1/tables/{database}/{table}/rows", LookUpByQuery, "*"},
    {"POST", "/v1/tables/{database}/{table}/rows", WriteRows, "columns unknown", true},
    {"POST", "/v1/tables/{database}/{table}/delete", DeleteRows, "unknown", true},
    {"POST", "/v1/tables/{database}/{table}/lookup", LookUpKeys, "values", true},
    {"POST", "/v1/tables/{database}/{table}/tail", Tail, "values"},
    {"POST", "/v1/sql", RunSql, "values"},
};

std::vector<std::string_view> Split(std::string_view text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

Result<Json> DescribeApi(const Call& call) {
  Json routes = Json::Array();
  for (const Route& route : kRoutes) {
    routes.Add(Json::Object({{"method", route.method},
                             {"path", fmt::format("/api{}", route.path)},
                             {"parameters", Split(route.parameters, ' ')}}));
  }
  return Json::Object({{"version", kVersion},
                       {"node", call.parts.self},
                       {"user", call.request.caller.principal.name},
                       {"routes", routes}});
}

// If the path is the route's: the table that it names, which may be none.
std::optional<TablePath> Match(const Route& route, std::span<const std::string> path) {
  TablePath table;
  const auto fits = [&table](std::string_view wanted, const std::string& part) {
    if (wanted == "{database}") table.database = part;
    if (wanted == "{table}") table.table = part;
    return wanted.starts_with('{') || wanted == part;
  };
  return std::ranges::equal(Split(route.path, '/'), path, fits) ? std::optional(table) : std::nullopt;
}

Status CheckParameters(const Route& route, const Properties& query) {
  const std::vector<std::string_view> known = Split(route.parameters, ' ');
  for (const auto& [name, value] : query) {
    if (route.parameters == "*" || std::ranges::count(known, name) > 0) continue;
    return Error(ErrorCode::kInvalidArgument, "there is no parameter {}; this call takes {}", Quoted(name),
                 known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")));
  }
  return {};
}

HttpResponse Failure(int status, std::string_view code, std::string_view message) {
  return {status, Json::Object({{"error", Json::Object({{"code", code}, {"message", message}})}}).text()};
}

HttpResponse Failure(const Error& error) {
  using enum ErrorCode;
  switch (error.code()) {
    case kAuthorization:
      return Failure(403, "forbidden", error.message());
    case kDatabaseNotExist:
    case kTableNotExist:
    case kPartitionNotExist:
      return Failure(404, "not_found", error.message());
    case kDatabaseAlreadyExist:
    case kDatabaseNotEmpty:
    case kTableAlreadyExist:
    case kPartitionAlreadyExist:
    case kLakeTableAlreadyExist:
      return Failure(409, "conflict", error.message());
    case kDiskWriteLocked:
    case kLogOffsetOutOfRange:
    case kTooManyScanners:
      return Failure(503, "unavailable", error.message());
    default:
      return IsRetriable(error.code()) ? Failure(503, "unavailable", error.message())
                                       : Failure(400, "invalid", error.message());
  }
}

class Api {
 public:
  explicit Api(Parts parts) : parts_(std::move(parts)) {}

  HttpResponse Answer(const HttpRequest& request) {
    if (const Status own = CheckNotFromOtherSite(request, parts_.host_names); !own.ok()) return Failure(own.error());
    const std::string method = request.method == "HEAD" ? "GET" : request.method;
    std::vector<std::string_view> methods;
    for (const Route& route : kRoutes) {
      std::optional<TablePath> table = Match(route, request.path);
      if (table && route.method == method) return Follow(route, request, *std::move(table));
      if (table) methods.push_back(route.method);
    }
    if (methods.empty()) return Failure(404, "not_found", "there is no such call; /api/v1/openapi.json has them all");
    const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
    HttpResponse refusal = Failure(405, "invalid", fmt::format("this path takes {}, and not {}", allowed, method));
    refusal.headers["Allow"] = allowed;
    return refusal;
  }

 private:
  HttpResponse Follow(const Route& route, const HttpRequest& request, TablePath table) {
    // No form can send these types, and no other site's script without first asking leave, which is never given.
    const BodyFormat format = FormatOf(request);
    const bool is_taken = format == BodyFormat::kJson || (format == BodyFormat::kLines && route.takes_lines);
    if (route.method == "POST" && !is_taken) {
      return Failure(415, "invalid",
                     route.takes_lines ? "the Content-Type must be application/json or application/x-ndjson"
                                       : "the Content-Type must be application/json");
    }
    if (const Status known = CheckParameters(route, request.query); !known.ok()) return Failure(known.error());
    const std::shared_ptr<sql::Node> node = parts_.engine.NodeFor(request.caller);
    const Result<Json> answer = route.answer({parts_, writers_, request, *node, std::move(table)});
    return answer.ok() ? HttpResponse{200, answer->text()} : Failure(answer.error());
  }

  const Parts parts_;
  WriterPool writers_;
};

}  // namespace

HttpServer::Handler MakeHandler(Parts parts) {
  return [api = std::make_shared<Api>(std::move(parts))](const HttpRequest& request) {
    HttpResponse response = api->Answer(request);
    response.body += '\n';
    response.headers.insert({{"Cache-Control", "no-store"},
                             {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
                             {"Cross-Origin-Resource-Policy", "same-origin"}});
    return response;
  };
}

}  // namespace weir::api
