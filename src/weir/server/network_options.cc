#include "weir/server/network_options.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/auth/passwords.h"

namespace weir {
namespace {

using Text = std::string_view;

constexpr Text kDefaultListener = "FLUSS";
constexpr Text kHttp = "http";
constexpr Text kFlight = "flight";
constexpr size_t kShortestNodeSecret = 16;

// The families of settings. A YAML map under the first two arrives as one setting for each key.
constexpr Text kProtocolOf = "security.protocol.map.";
constexpr Text kPasswordOf = "security.sasl.plain.credentials.";
constexpr Text kJaasOf = "security.sasl.listener.name.";
constexpr Text kJaasEnd = ".plain.jaas.config";
constexpr Text kPlugin = "weir.auth.";

template <typename... Args>
Error Invalid(fmt::format_string<const Args&...> format, const Args&... args) {
  return Error(ErrorCode::kInvalidConfig, format, args...);
}

std::vector<Text> Items(Text list) {
  std::vector<Text> items = absl::StrSplit(list, ',', absl::SkipWhitespace());
  for (Text& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

Result<std::vector<ListenerOptions>> ParseListeners(Text list) {
  std::vector<ListenerOptions> listeners;
  std::set<std::string> taken = {std::string(kHttp), std::string(kFlight)};
  const auto is_plain = [](char letter) { return absl::ascii_isalnum(letter) || letter == '_' || letter == '-'; };
  for (const Text item : Items(list)) {
    const size_t separator = item.find("://");
    const Text name = item.substr(0, separator);
    if (separator == Text::npos || name.empty() || !std::ranges::all_of(name, is_plain)) {
      return Invalid("'{}' is not a listener such as FLUSS://127.0.0.1:9123", item);
    }
    if (!taken.insert(absl::AsciiStrToLower(name)).second) return Invalid("the name {} is taken", name);
    WEIR_ASSIGN_OR_RETURN(Address address, Address::Parse(item.substr(separator + 3)));
    listeners.push_back({std::string(name), std::move(address)});
  }
  if (listeners.empty()) return Invalid("it names no listener");
  return listeners;
}

// The options, and what has been read of the settings that only mean something together.
struct Draft : NetworkOptions {
  std::optional<size_t> named_internal;
  TlsSettings tls;

  // A misspelt name must not leave a listener open.
  Result<size_t> IndexOf(Text name) const {
    for (size_t i = 0; i < listeners.size(); ++i) {
      if (absl::EqualsIgnoreCase(listeners[i].name, name)) return i;
    }
    return Invalid("bind.listeners has no listener named {}", name);
  }

  Status Advertise(Text list) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ListenerOptions> advertised, ParseListeners(list));
    const bool is_lone = listeners.size() == 1 && advertised.size() == 1;
    for (const ListenerOptions& one : advertised) {
      WEIR_ASSIGN_OR_RETURN(const size_t index, is_lone ? Result<size_t>(size_t{0}) : IndexOf(one.name));
      listeners[index].advertised = one.bind;
    }
    return {};
  }

  Status SetProtocol(Text listener, Text written) {
    const std::string protocol = absl::AsciiStrToLower(absl::StripAsciiWhitespace(written));
    if (protocol == kOpenProtocol) return {};
    if (protocol != kSaslProtocol && !plugins.contains(protocol)) {
      return Invalid("'{}' is not PLAINTEXT, SASL or a plug-in's name{}", written,
                     protocol.ends_with("ssl") || protocol.ends_with("tls") ? "; for TLS see weir.tls.listeners" : "");
    }
    WEIR_ASSIGN_OR_RETURN(const size_t index, IndexOf(absl::StripAsciiWhitespace(listener)));
    listeners[index].protocol = protocol;
    return {};
  }

  Status SetProtocols(Text map) {
    for (const Text item : Items(map)) {
      const size_t colon = item.find(':');
      if (colon == Text::npos) return Invalid("'{}' is not written as LISTENER:PROTOCOL", item);
      WEIR_RETURN_IF_ERROR(SetProtocol(item.substr(0, colon), item.substr(colon + 1)));
    }
    return {};
  }

  Status SetOwnUsers(Text rest, Text jaas) {
    if (!absl::ConsumeSuffix(&rest, kJaasEnd)) return Invalid("the name should end with {}", kJaasEnd);
    WEIR_ASSIGN_OR_RETURN(const size_t index, IndexOf(rest));
    WEIR_ASSIGN_OR_RETURN(listeners[index].own_users, ParseJaas(jaas));
    return {};
  }

  Status SetOfPlugin(Text rest, Text value) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(rest, absl::MaxSplits('.', 1));
    const std::string protocol = absl::AsciiStrToLower(parts.first);
    if (parts.second.empty() || protocol == kOpenProtocol || protocol == kSaslProtocol) {
      return Invalid("a plug-in's settings are named as in weir.auth.ldap.library");
    }
    (parts.second == "library" ? plugins[protocol].library : plugins[protocol].settings[parts.second]) = value;
    return {};
  }

  Status Encrypt(const std::vector<Text>& ports, bool mutual) {
    if (tls.cert_file.empty() || tls.key_file.empty()) return Invalid("it needs weir.tls.cert-file and .key-file");
    if (mutual && tls.ca_file.empty()) return Invalid("it needs weir.tls.ca-file");
    for (const Text port : ports) {
      std::optional<TlsSettings>* chosen = absl::EqualsIgnoreCase(port, kHttp) ? &http_tls : &flight_tls;
      if (!absl::EqualsIgnoreCase(port, kHttp) && !absl::EqualsIgnoreCase(port, kFlight)) {
        WEIR_ASSIGN_OR_RETURN(const size_t index, IndexOf(port));
        chosen = &listeners[index].tls;
      }
      chosen->emplace(tls).mutual = mutual;
    }
    return {};
  }

  Status Finish(bool names_tls_listeners) {
    for (const auto& [name, plugin] : plugins) {
      if (plugin.library.empty()) return Invalid("weir.auth.{}.library is not set", name);
    }
    if (!names_tls_listeners && !(tls.cert_file + tls.key_file + tls.ca_file).empty()) {
      std::vector<Text> rest;
      for (const ListenerOptions& listener : listeners) {
        if (!listener.tls) rest.emplace_back(listener.name);
      }
      if (!http_tls) rest.push_back(kHttp);
      if (!flight_tls) rest.push_back(kFlight);
      if (const Status done = Encrypt(rest, /*mutual=*/false); !done.ok()) return done.error().In("TLS");
    }
    const Result<size_t> by_default = IndexOf(kDefaultListener);
    if (!named_internal && !by_default.ok() && listeners.size() > 1) {
      return Invalid("internal.listener.name must say which listener the nodes use, since none is named FLUSS");
    }
    internal_index = named_internal.value_or(by_default.ok() ? *by_default : 0);
    // Fluss trusts its default listener too, and so lets every client of a simple server pass every check.
    internal_is_trusted = named_internal && listeners.size() > 1 && !internal().authenticates();
    main_index = by_default.ok() ? *by_default : static_cast<size_t>(internal_index == 0 && listeners.size() > 1);
    return {};
  }
};

template <typename Field, typename Parsed>
Status Assign(Field& field, const Result<Parsed>& parsed) {
  if (parsed.ok()) field = *parsed;
  return parsed.status();
}

Result<Milliseconds> Timeout(Text text) {
  WEIR_ASSIGN_OR_RETURN(const Milliseconds timeout, ParseDuration(text));
  if (timeout.count() == 0) return Invalid("it must be at least 1ms");
  return timeout;
}

Result<size_t> SignInSize(Text text) {
  WEIR_ASSIGN_OR_RETURN(const size_t size_bytes, ParseMemorySize(text));
  if (size_bytes < kKiB || size_bytes > 16 * kMiB) return Invalid("'{}' is not between 1kb and 16mb", text);
  return size_bytes;
}

Result<Text> Secret(Text text) {
  if (text.size() < kShortestNodeSecret) return Invalid("it must have {} characters or more", kShortestNodeSecret);
  return text;
}

Status CheckMechanisms(Text list) {
  for (const Text mechanism : Items(list)) {
    if (!absl::EqualsIgnoreCase(mechanism, "PLAIN")) return Invalid("{} needs a plug-in; Weir has PLAIN", mechanism);
  }
  return {};
}

struct NetworkSetting {
  Text name;  // A family's ends with a dot, and `rest` is what follows that.
  Status (*apply)(Draft& d, Text rest, Text text);

  bool Covers(Text given) const { return name.ends_with('.') ? given.starts_with(name) : given == name; }
};

#define WEIR_NETWORK_SETTING(name, ...)                                                                          \
  NetworkSetting {                                                                                               \
    name, [](Draft& d [[maybe_unused]], Text rest [[maybe_unused]], Text text) -> Status { return __VA_ARGS__; } \
  }

// Each may rely on those above it.
constexpr NetworkSetting kNetworkSettings[] = {
    WEIR_NETWORK_SETTING("bind.listeners", Assign(d.listeners, ParseListeners(text))),
    WEIR_NETWORK_SETTING("advertised.listeners", d.Advertise(text)),
    WEIR_NETWORK_SETTING("internal.listener.name",
                         Assign(d.named_internal, d.IndexOf(absl::StripAsciiWhitespace(text)))),

    WEIR_NETWORK_SETTING(kPlugin, d.SetOfPlugin(rest, text)),
    WEIR_NETWORK_SETTING("security.protocol.map", d.SetProtocols(text)),
    WEIR_NETWORK_SETTING(kProtocolOf, d.SetProtocol(rest, text)),
    WEIR_NETWORK_SETTING("security.sasl.enabled.mechanisms", CheckMechanisms(text)),
    WEIR_NETWORK_SETTING("security.sasl.plain.jaas.config", Assign(d.jaas_users, ParseJaas(text))),
    WEIR_NETWORK_SETTING(kCredentialsSetting, Assign(d.credentials, ParseCredentials(text))),
    WEIR_NETWORK_SETTING(kPasswordOf, AddUser(d.credentials, rest, text)),
    WEIR_NETWORK_SETTING(kJaasOf, d.SetOwnUsers(rest, text)),
    WEIR_NETWORK_SETTING("weir.cluster.secret", Assign(d.node_secret, Secret(text))),

    WEIR_NETWORK_SETTING("weir.tls.cert-file", Assign(d.tls.cert_file, Result<Text>(text))),
    WEIR_NETWORK_SETTING("weir.tls.key-file", Assign(d.tls.key_file, Result<Text>(text))),
    WEIR_NETWORK_SETTING("weir.tls.ca-file", Assign(d.tls.ca_file, Result<Text>(text))),
    WEIR_NETWORK_SETTING("weir.tls.listeners", d.Encrypt(Items(text), /*mutual=*/false)),
    WEIR_NETWORK_SETTING("weir.tls.mutual-listeners", d.Encrypt(Items(text), /*mutual=*/true)),

    WEIR_NETWORK_SETTING("weir.connections.max", Assign(d.connections, ParseInteger(text, 1, INT32_MAX))),
    WEIR_NETWORK_SETTING("weir.connections.max-per-host",
                         Assign(d.limits.connections_of_host, ParseInteger(text, 1, INT32_MAX))),
    WEIR_NETWORK_SETTING("weir.connections.max-sign-in-size", Assign(d.limits.largest_sign_in_bytes, SignInSize(text))),
    WEIR_NETWORK_SETTING("weir.connections.sign-in-timeout", Assign(d.limits.sign_in_time, Timeout(text))),
    WEIR_NETWORK_SETTING("weir.connections.request-timeout", Assign(d.limits.request_time, Timeout(text))),
    WEIR_NETWORK_SETTING("weir.connections.response-timeout", Assign(d.limits.response_time, Timeout(text))),
    WEIR_NETWORK_SETTING("netty.connection.max-idle-time", Assign(d.limits.idle_time, Timeout(text))),
};

}  // namespace

bool NetworkOptions::is_all_on_loopback() const {
  return std::ranges::all_of(listeners, [](const ListenerOptions& one) { return IsLoopback(one.bind.host); });
}

Result<NetworkOptions> NetworkOptions::Parse(const Properties& settings) {
  Draft draft;
  for (const NetworkSetting& setting : kNetworkSettings) {
    for (const auto& [name, text] : settings) {
      if (!setting.Covers(name)) continue;
      const Status applied = setting.apply(draft, Text(name).substr(setting.name.size()), text);
      if (!applied.ok()) return applied.error().In("{}", name);
    }
  }
  WEIR_RETURN_IF_ERROR(draft.Finish(settings.contains("weir.tls.listeners")));
  return static_cast<NetworkOptions&&>(draft);
}

std::vector<std::string_view> NetworkSettingNames() {
  std::vector<Text> names;
  for (const NetworkSetting& setting : kNetworkSettings) {
    if (!setting.name.ends_with('.')) names.push_back(setting.name);
  }
  return names;
}

bool IsNetworkSetting(std::string_view name) {
  return std::ranges::any_of(kNetworkSettings, [name](const NetworkSetting& setting) { return setting.Covers(name); });
}

bool IsSecretNetworkSetting(std::string_view name) {
  return name.starts_with(kCredentialsSetting) || name.ends_with(".jaas.config") || name == "weir.cluster.secret" ||
         (name.starts_with(kPlugin) && !name.ends_with(".library"));
}

}  // namespace weir
