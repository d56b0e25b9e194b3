// server/console.h: the files of console/, which the build puts into the program.
#pragma once

#include <optional>
#include <span>

#include "weir/http/server.h"

namespace weir {

struct ConsoleFile {
  std::string_view path;  // Within console/.
  std::string_view bytes;
};

// cmake/embed_console.cmake writes its body.
std::span<const ConsoleFile> ConsoleFiles();
std::optional<std::string_view> FindConsoleFile(std::string_view path);

// The page at / and its files below /assets. `host_names` are as CheckNotFromOtherSite() takes them.
void AddConsoleRoutes(HttpServer::Routes& routes, const std::vector<std::string>& host_names);

}  // namespace weir
