// An authentication plug-in for a folder with a file for each user, as Kubernetes mounts a Secret. A file's first line
// is the password. It is read at each sign-in, so users come and go with no restart. See docs/security.md.
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>

#include "weir/auth/plugin_api.h"

namespace {

namespace fs = std::filesystem;

int Say(WeirAuthReply* reply, int verdict, std::string_view text) {
  text.copy(reply->text, sizeof reply->text - 1);
  return verdict;
}

// Its time does not tell how much of a guess was right.
bool IsSame(std::string_view guess, std::string_view secret) {
  size_t difference = guess.size() ^ secret.size();
  for (size_t i = 0; i < guess.size(); ++i) difference |= static_cast<size_t>(guess[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

void* Open(const WeirAuthSetting* settings, size_t count, WeirAuthReply* reply) {
  for (const WeirAuthSetting& setting : std::span(settings, count)) {
    if (std::string_view(setting.name) == "folder") return new fs::path(setting.value);
  }
  Say(reply, WEIR_AUTH_REFUSE, "it needs the setting `folder`");
  return nullptr;
}

int Judge(void* state, const WeirAuthStep* step, WeirAuthReply* reply) {
  if (step->user == nullptr) return Say(reply, WEIR_AUTH_REFUSE, "only the mechanism PLAIN is taken");
  const auto& folder = *static_cast<const fs::path*>(state);
  if (std::error_code error; !fs::is_directory(folder, error)) {
    return Say(reply, WEIR_AUTH_UNAVAILABLE, "the folder of users cannot be read");
  }
  // The name is a stranger's, and must not lead out of the folder.
  const std::string_view user = step->user;
  std::string secret;
  if (!user.starts_with('.') && user.find('/') == std::string_view::npos) {
    std::getline(std::ifstream(folder / user), secret);
  }
  if (secret.empty() || !IsSame(step->password, secret)) return Say(reply, WEIR_AUTH_REFUSE, "wrong name or password");
  return Say(reply, WEIR_AUTH_ACCEPT, user);
}

void Close(void* state) { delete static_cast<fs::path*>(state); }

}  // namespace

const WeirAuthPlugin weir_auth_plugin = {WEIR_AUTH_VERSION, Open, Judge, Close};
