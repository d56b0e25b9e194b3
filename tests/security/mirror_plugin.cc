// A plug-in with a mechanism of its own: the client must send back its challenge, reversed.
#include <algorithm>
#include <ranges>
#include <string_view>

#include "weir/auth/plugin_api.h"

namespace {

void* Open(const WeirAuthSetting* /*settings*/, size_t /*count*/, WeirAuthReply* /*reply*/) {
  static int state = 0;
  return &state;
}

int Judge(void* /*state*/, const WeirAuthStep* step, WeirAuthReply* reply) {
  const std::string_view challenge(step->challenge, step->challenge_size);
  if (challenge.empty()) {
    reply->challenge_size = std::string_view("stressed").copy(reply->text, sizeof reply->text);
    return WEIR_AUTH_CHALLENGE;
  }
  const std::string_view token(step->token, step->token_size);
  if (!std::ranges::equal(token, challenge | std::views::reverse)) return WEIR_AUTH_REFUSE;
  std::string_view("Group").copy(reply->principal_type, sizeof reply->principal_type);
  std::string_view("bakers").copy(reply->text, sizeof reply->text);
  return WEIR_AUTH_ACCEPT;
}

}  // namespace

const WeirAuthPlugin weir_auth_plugin = {WEIR_AUTH_VERSION, Open, Judge, [](void* /*state*/) {}};
