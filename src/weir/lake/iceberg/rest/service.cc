#include "weir/lake/iceberg/rest/service.h"

#include <algorithm>

#include "weir/lake/files/avro.h"

namespace weir::lake::iceberg {
namespace {

constexpr std::string_view kEndpoints[] = {
    "GET /v1/{prefix}/namespaces",
    "GET /v1/{prefix}/namespaces/{namespace}",
    "HEAD /v1/{prefix}/namespaces/{namespace}",
    "GET /v1/{prefix}/namespaces/{namespace}/tables",
    "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics",
};

// Names from a request need not be UTF-8.
std::string TextOf(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

HttpResponse Found(const Json& body) { return {200, TextOf(body)}; }
HttpResponse NoContent() { return {204}; }

HttpResponse Failure(int status, std::string_view type, std::string_view message) {
  return {status, TextOf({{"error", {{"message", message}, {"type", type}, {"code", status}}}})};
}

HttpResponse Failure(const Error& error) {
  if (error.code() == ErrorCode::kAuthorization) return Failure(403, "ForbiddenException", error.message());
  if (error.code() == ErrorCode::kStorage) return Failure(503, "ServiceUnavailableException", error.message());
  return Failure(500, "InternalServerError", error.message());
}

HttpResponse NoNamespace(std::string_view name) {
  return Failure(404, "NoSuchNamespaceException",
                 fmt::format("no database '{}' has a table that is tiered to Iceberg", name));
}

HttpResponse NoTable(const TablePath& path) {
  return Failure(404, "NoSuchTableException", fmt::format("no table {} is tiered to Iceberg", path));
}

bool HasNamespace(const RestView& view, const std::string& name) {
  const auto first = view.tables.lower_bound({name, ""});
  return first != view.tables.end() && first->database == name;
}

HttpResponse ListNamespaces(const RestView& view, const Properties& query) {
  Json names = Json::array();
  if (const auto parent = query.find("parent"); parent != query.end() && !parent->second.empty()) {
    return HasNamespace(view, parent->second) ? Found({{"namespaces", names}}) : NoNamespace(parent->second);
  }
  for (const TablePath& path : view.tables) {
    if (names.empty() || names.back().front() != path.database) names.push_back(Json::array({path.database}));
  }
  return Found({{"namespaces", names}});
}

HttpResponse ListTables(const RestView& view, const std::string& database) {
  Json identifiers = Json::array();
  for (const TablePath& path : view.tables) {
    if (path.database == database)
      identifiers.push_back({{"namespace", Json::array({database})}, {"name", path.table}});
  }
  return identifiers.empty() ? NoNamespace(database) : Found({{"identifiers", identifiers}});
}

// In the spellings of both Java and Python.
Properties ClientSettingsFor(std::string_view location, const StoreSettings& store) {
  const Result<StoreUri> uri = StoreUri::Parse(location);
  if (uri.ok() && uri->kind == StoreUri::Kind::kAzure) {
    return {{"adls.account-name", uri->account.substr(0, uri->account.find('.'))}};
  }
  if (!uri.ok() || uri->kind != StoreUri::Kind::kS3) return {};
  Properties settings = {{"s3.region", store.s3.region}, {"client.region", store.s3.region}};
  if (!store.s3.endpoint.empty() && store.s3.endpoint.find('@') == std::string::npos) {
    const Endpoint endpoint = Endpoint::Of(store.s3.endpoint);
    settings["s3.endpoint"] = fmt::format("{}://{}", endpoint.scheme, endpoint.rest);
    settings["s3.path-style-access"] = store.s3.path_style ? "true" : "false";
    if (!store.s3.path_style) settings["s3.force-virtual-addressing"] = "true";
  }
  return settings;
}

HttpResponse LoadTable(const RestView& view, const TablePath& path) {
  if (!view.catalog.ok()) return Failure(view.catalog.error());
  const auto current = static_cast<IcebergCatalog*>(*view.catalog)->CurrentMetadata(path);
  if (!current.ok()) return Failure(current.error());
  if (!*current) return NoTable(path);
  const auto& [location, json] = **current;
  if (!Json::accept(json)) return Failure(Error(ErrorCode::kCorruptRecord, "{} is not JSON", location));
  return {200, fmt::format(R"({{"metadata-location":{},"config":{},"metadata":{}}})", TextOf(location),
                           TextOf(ClientSettingsFor(location, view.store)), json)};
}

// `*` stands for any one part.
bool Matches(const HttpRequest& request, std::initializer_list<std::string_view> pattern) {
  return std::ranges::equal(pattern, request.path, [](std::string_view wanted, std::string_view part) {
    return wanted == "*" || wanted == part;
  });
}

}  // namespace

HttpResponse AnswerRest(const RestView& view, const HttpRequest& request) {
  const std::vector<std::string>& path = request.path;
  if (request.method == "POST" && Matches(request, {"v1", "namespaces", "*", "tables", "*", "metrics"}))
    return NoContent();
  const bool is_head = request.method == "HEAD";
  if (request.method != "GET" && !is_head) {
    return Failure(403, "ForbiddenException",
                   "Weir's Iceberg catalog is read-only: create, change and write its tables through a Fluss client");
  }

  if (Matches(request, {"v1", "config"})) {
    return Found({{"defaults", Json::object()}, {"overrides", Json::object()}, {"endpoints", kEndpoints}});
  }
  if (Matches(request, {"v1", "namespaces"})) return ListNamespaces(view, request.query);
  if (Matches(request, {"v1", "namespaces", "*"})) {
    if (!HasNamespace(view, path[2])) return NoNamespace(path[2]);
    return is_head ? NoContent() : Found({{"namespace", Json::array({path[2]})}, {"properties", Json::object()}});
  }
  if (Matches(request, {"v1", "namespaces", "*", "tables"})) return ListTables(view, path[2]);
  if (Matches(request, {"v1", "namespaces", "*", "tables", "*"})) {
    const TablePath table{path[2], path[4]};
    if (const Status readable = is_head ? Status() : view.check_readable(table); !readable.ok()) {
      return Failure(readable.error());
    }
    if (!view.tables.contains(table)) return NoTable(table);
    return is_head ? NoContent() : LoadTable(view, table);
  }
  return Failure(404, "NotFoundException", "this is Weir's Iceberg REST catalog; v1/config lists its endpoints");
}

}  // namespace weir::lake::iceberg
