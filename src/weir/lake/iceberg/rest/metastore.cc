#include "weir/lake/iceberg/rest/metastore.h"

#include "weir/lake/iceberg/rest/session.h"

namespace weir::lake::iceberg {
namespace {

constexpr int kNotFound = 404;
constexpr int kConflict = 409;

bool IsSuccess(const HttpResponse& response) { return response.status / 100 == 2; }

std::string TablesOf(const TablePath& path) { return fmt::format("namespaces/{}/tables", EscapeForUrl(path.database)); }
std::string UrlOf(const TablePath& path) { return fmt::format("{}/{}", TablesOf(path), EscapeForUrl(path.table)); }
Json IdentifierOf(const TablePath& path) { return {{"namespace", Json::array({path.database})}, {"name", path.table}}; }

Error Refusal(std::string_view action, const TablePath& path, const HttpResponse& response) {
  return Error(ErrorCode::kStorage, "cannot {} {}: the Iceberg catalog answered {}", action, path, ReasonOf(response));
}

// A proxy or a login page may answer in the catalog's place, and its 404 does not mean that there is no table.
bool SaysNotFound(const HttpResponse& response) {
  if (response.status != kNotFound) return false;
  const Result<Json> body = ParseJson(response.body);
  return body.ok() && body->contains("error");
}

Result<Metadata> MetadataIn(std::string_view action, const TablePath& path, const HttpResponse& response) {
  if (!IsSuccess(response)) return Refusal(action, path, response);
  Result<Json> body = ParseJson(response.body);
  if (!body.ok() || !body->is_object() || !(*body)["metadata"].is_object() ||
      !(*body)["metadata-location"].is_string()) {
    return Error(ErrorCode::kStorage, "the Iceberg catalog's answer about {} holds no table metadata", path);
  }
  return Metadata{(*body)["metadata-location"], std::move((*body)["metadata"])};
}

class RestMetastore final : public Metastore {
 public:
  explicit RestMetastore(const CatalogContext& context) : session_(context.settings, context.clock) {}

  Result<std::optional<Metadata>> Load(const TablePath& path) override {
    WEIR_ASSIGN_OR_RETURN(const HttpResponse response, session_.Get(UrlOf(path)));
    if (SaysNotFound(response)) return std::nullopt;
    WEIR_ASSIGN_OR_RETURN(Metadata metadata, MetadataIn("load", path, response));
    return metadata;
  }

  Result<Metadata> Create(const TablePath& path, const Json& request) override {
    WEIR_RETURN_IF_ERROR(EnsureNamespace(path));
    WEIR_ASSIGN_OR_RETURN(const HttpResponse response, session_.Post(TablesOf(path), request));
    return MetadataIn("create", path, response);
  }

  // A rename takes no requirement. But `aside` is named for the old table, so a writer that comes too late, and would
  // move the new one, finds the name taken.
  Result<Metadata> Supplant(const TablePath& path, const Metadata& /*old*/, const TablePath& aside,
                            const Json& request) override {
    WEIR_ASSIGN_OR_RETURN(
        const HttpResponse response,
        session_.Post("tables/rename", {{"source", IdentifierOf(path)}, {"destination", IdentifierOf(aside)}}));
    if (!IsSuccess(response))
      return Refusal(fmt::format("give the name {} to the dropped table", aside), path, response);
    return Create(path, request);
  }

  Result<Metadata> Commit(const TablePath& path, Metadata /*base*/, const Json& requirements,
                          const Json& updates) override {
    const Result<HttpResponse> response = session_.Post(
        UrlOf(path), {{"identifier", IdentifierOf(path)}, {"requirements", requirements}, {"updates", updates}});
    if (!response.ok() || response->status >= 500) {
      const std::string cause =
          response.ok() ? "the Iceberg catalog answered " + ReasonOf(*response) : response.error().message();
      return Error(ErrorCode::kStorage, "a commit to {} may or may not have happened: {}", path, cause);
    }
    if (response->status == kConflict) {
      return Error(ErrorCode::kStorage, "another writer has changed the Iceberg table {}: {}", path,
                   ReasonOf(*response));
    }
    return MetadataIn("commit to", path, *response);
  }

 private:
  // It asks first, since one who may create tables may yet be refused a namespace.
  Status EnsureNamespace(const TablePath& path) {
    WEIR_ASSIGN_OR_RETURN(const HttpResponse found, session_.Get("namespaces/" + EscapeForUrl(path.database)));
    if (found.status != kNotFound) return {};
    WEIR_ASSIGN_OR_RETURN(
        const HttpResponse made,
        session_.Post("namespaces", {{"namespace", Json::array({path.database})}, {"properties", Json::object()}}));
    if (IsSuccess(made) || made.status == kConflict) return {};
    return Refusal("create the namespace of", path, made);
  }

  RestSession session_;
};

}  // namespace

Result<std::unique_ptr<Metastore>> MakeRestMetastore(const CatalogContext& context) {
  if (!context.settings.contains("uri")) return Error(ErrorCode::kInvalidConfig, "datalake.iceberg.uri is not set");
  const auto kind = context.settings.find("rest.auth.type");
  const auto signing = context.settings.find("rest.sigv4-enabled");
  if ((kind != context.settings.end() && kind->second != "oauth2" && kind->second != "none") ||
      (signing != context.settings.end() && signing->second != "false")) {
    return Error(ErrorCode::kInvalidConfig,
                 "Weir signs in to a REST catalog with datalake.iceberg.token, .credential or .header.*, and not as "
                 "rest.auth.type or rest.sigv4-enabled asks");
  }
  return std::make_unique<RestMetastore>(context);
}

}  // namespace weir::lake::iceberg
