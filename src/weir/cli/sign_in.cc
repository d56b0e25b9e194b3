#include "weir/cli/sign_in.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <system_error>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

namespace weir::cli {

void SecurityArguments::AddTo(Command command, const std::string& prefix) {
  prefix_ = prefix;
  const auto add = [&](const std::string& option, auto& value, const std::string& help) {
    return command.Add("--" + prefix + option, value, help).FromEnvironment(Variable(option));
  };
  add("user", user_, fmt::format("Sign in with this name, and ${} or a typed password", Variable("password")))
      .Named("NAME");
  add("password-file", password_file_, "Take the password from this file's first line").Named("FILE");
  add("tls", uses_tls_, "Use TLS, which each of the next options implies");
  add("tls-ca", tls_.ca_file, "The authorities to trust, in place of the system's").Named("FILE");
  add("tls-cert", tls_.cert_file, "A certificate to show, for mutual TLS").Named("FILE");
  add("tls-key", tls_.key_file, "Its key").Named("FILE");
  add("tls-server-name", tls_.server_name, "The name in the servers' certificates, if not their hosts'").Named("NAME");
}

std::string SecurityArguments::Variable(std::string_view option) const {
  return absl::AsciiStrToUpper(absl::StrReplaceAll(fmt::format("weir-{}{}", prefix_, option), {{"-", "_"}}));
}

Result<ChannelSecurity> SecurityArguments::Read() const {
  ChannelSecurity security;
  if (uses_tls_ || !(tls_.ca_file + tls_.cert_file + tls_.key_file + tls_.server_name).empty()) {
    const auto context = TlsContext::ForClient(tls_);
    if (!context.ok()) return UsageError(context.error().message());
    security.tls = *context;
  }
  if (user_.empty() && !password_file_.empty()) {
    return UsageError(fmt::format("--{0}password-file needs --{0}user", prefix_));
  }
  if (user_.empty()) return security;
  WEIR_ASSIGN_OR_RETURN(const std::string password, FindPassword());
  security.credentials = Credentials::Password(user_, password);
  return security;
}

Result<std::string> SecurityArguments::FindPassword() const {
  if (!password_file_.empty()) {
    std::ifstream file(password_file_);  // It may be a pipe.
    if (!file)
      return UsageError(fmt::format("cannot read {}: {}", password_file_, std::system_category().message(errno)));
    std::string line;
    std::getline(file, line);
    return std::string(absl::StripSuffix(line, "\r"));
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  if (const char* given = std::getenv(Variable("password").c_str())) return std::string(given);
  if (isatty(STDIN_FILENO) == 1) return AskForPassword(fmt::format("Password for {}: ", user_));
  return UsageError(
      fmt::format("--{0}user needs a password: set {1}, or give --{0}password-file", prefix_, Variable("password")));
}

Result<std::string> AskForPassword(const std::string& prompt) {
  const char* typed = getpass(prompt.c_str());  // NOLINT(concurrency-mt-unsafe): only the main thread asks.
  if (typed == nullptr) return UsageError("cannot read a password from the terminal");
  return std::string(typed);
}

}  // namespace weir::cli
