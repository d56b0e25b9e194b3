#include "weir/server/console.h"

#include <algorithm>

#include <absl/strings/str_join.h>

#include "weir/http/other_sites.h"

namespace weir {
namespace {

// Only the console's own files run. With no policy of trusted types allowed, no string can be made into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const char* ContentTypeOf(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "application/octet-stream";
}

HttpResponse Serve(const HttpRequest& request, const std::string& path, std::span<const std::string> host_names) {
  if (const Status own = CheckNotFromOtherSite(request, host_names); !own.ok())
    return {403, own.error().message() + '\n', "text/plain"};
  if (request.method != "GET" && request.method != "HEAD")
    return {405, "the console's files are only read; its API is at /api/v1\n", "text/plain", {{"Allow", "GET"}}};
  const std::optional<std::string_view> bytes = FindConsoleFile(path);
  if (!bytes) return {404, "the console has no such file\n", "text/plain"};
  return {200,
          std::string(*bytes),
          ContentTypeOf(path),
          {{"Cache-Control", "no-cache"},
           {"Content-Security-Policy", kContentPolicy},
           {"Cross-Origin-Resource-Policy", "same-origin"}}};
}

}  // namespace

std::optional<std::string_view> FindConsoleFile(std::string_view path) {
  const std::span<const ConsoleFile> files = ConsoleFiles();
  const auto found = std::ranges::find(files, path, &ConsoleFile::path);
  return found == files.end() ? std::nullopt : std::optional(found->bytes);
}

void AddConsoleRoutes(HttpServer::Routes& routes, const std::vector<std::string>& host_names) {
  routes[""] = [host_names](const HttpRequest& request) { return Serve(request, "index.html", host_names); };
  routes["assets"] = [host_names](const HttpRequest& request) {
    return Serve(request, "assets/" + absl::StrJoin(request.path, "/"), host_names);
  };
}

}  // namespace weir
