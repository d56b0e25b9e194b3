// server/network_options.h: a node's listeners, who may sign in at them, TLS, and the limits on connections.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/base/settings.h"
#include "weir/base/tls_settings.h"
#include "weir/rpc/address.h"
#include "weir/rpc/limits.h"

namespace weir {

inline constexpr std::string_view kCredentialsSetting = "security.sasl.plain.credentials";
// Protocols, like the names of plug-ins, are kept in lower case.
inline constexpr std::string_view kOpenProtocol = "plaintext";
inline constexpr std::string_view kSaslProtocol = "sasl";

struct ListenerOptions {
  std::string name = "FLUSS";
  Address bind{"127.0.0.1", 9123};
  std::optional<Address> advertised;
  std::string protocol{kOpenProtocol};
  std::optional<TlsSettings> tls;
  std::optional<Properties> own_users;  // In place of the node's.

  bool asks_to_sign_in() const { return protocol != kOpenProtocol; }
  bool authenticates() const { return asks_to_sign_in() || (tls && tls->mutual); }
};

struct PluginOptions {
  std::string library;
  Properties settings;
};

struct NetworkOptions {
  std::vector<ListenerOptions> listeners{1};
  size_t main_index = 0;      // The one that --port moves, and beside which HTTP and Flight SQL listen.
  size_t internal_index = 0;  // The one that nodes use.
  bool internal_is_trusted = false;

  // Stored passwords by user. The cluster's setting, if there is one, replaces `credentials`.
  Properties jaas_users;
  Properties credentials;
  std::map<std::string, PluginOptions> plugins;
  std::string node_secret;

  std::optional<TlsSettings> http_tls;
  std::optional<TlsSettings> flight_tls;

  RpcLimits limits;
  std::optional<size_t> connections;  // Of each listener; by default it follows the limit on open files.

  ListenerOptions& main() { return listeners[main_index]; }
  const ListenerOptions& main() const { return listeners[main_index]; }
  const ListenerOptions& internal() const { return listeners[internal_index]; }
  bool is_all_on_loopback() const;

  // Of its own settings, and no others. kInvalidConfig names the setting, and quotes no secret.
  static Result<NetworkOptions> Parse(const Properties& settings);
};

// Apart from those whose names are partly the operator's choice.
std::vector<std::string_view> NetworkSettingNames();
bool IsNetworkSetting(std::string_view name);
bool IsSecretNetworkSetting(std::string_view name);

}  // namespace weir
