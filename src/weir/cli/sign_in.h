// cli/sign_in.h: the options with which a command signs in and uses TLS.
#pragma once

#include <string>

#include "weir/cli/command.h"
#include "weir/rpc/channel_security.h"

namespace weir::cli {

// No option takes the password itself, which would show in the list of processes.
class SecurityArguments {
 public:
  // --user, --password-file and --tls..., with their variables. For a command's second server, a `prefix` such as
  // "from-" makes them --from-user and WEIR_FROM_USER.
  void AddTo(Command command, const std::string& prefix = "");
  // Reads the files. It may ask for the password.
  Result<ChannelSecurity> Read() const;

 private:
  std::string Variable(std::string_view option) const;
  Result<std::string> FindPassword() const;

  std::string prefix_;
  std::string user_;
  std::string password_file_;
  bool uses_tls_ = false;
  TlsSettings tls_;
};

// From the terminal, with no echo.
Result<std::string> AskForPassword(const std::string& prompt);

}  // namespace weir::cli
