// `weir admin hash-password`: makes what a server's settings can hold in place of a password.
#include <unistd.h>

#include <iostream>

#include <absl/strings/strip.h>

#include "weir/auth/passwords.h"
#include "weir/cli/admin/subcommands.h"
#include "weir/cli/sign_in.h"

namespace weir::cli {
namespace {

Result<std::string> ReadNewPassword() {
  if (isatty(STDIN_FILENO) != 1) {
    std::string line;
    std::getline(std::cin, line);
    return std::string(absl::StripSuffix(line, "\r"));
  }
  WEIR_ASSIGN_OR_RETURN(std::string password, AskForPassword("Password: "));
  WEIR_ASSIGN_OR_RETURN(const std::string again, AskForPassword("Again: "));
  if (password != again) return Error(ErrorCode::kInvalidArgument, "the two passwords differ");
  return password;
}

Status PrintHash(int iterations) {
  WEIR_ASSIGN_OR_RETURN(const std::string password, ReadNewPassword());
  if (password.empty()) return Error(ErrorCode::kInvalidArgument, "the password is empty");
  std::cout << HashPassword(password, iterations) << '\n' << std::flush;
  if (!std::cout) return Error(ErrorCode::kStorage, "cannot write to standard output");
  return {};
}

}  // namespace

void AddHashPassword(Command admin) {
  const Command command =
      admin.Subcommand("hash-password", "Hash a password, typed or on standard input, for a server's settings");
  auto& iterations = command.Keep<int32_t>() = kDefaultHashIterations;
  command.Add("--iterations", iterations, "Of PBKDF2-HMAC-SHA256")
      .Named("N")
      .Between(kFewestHashIterations, kMostHashIterations);
  command.Runs([&iterations] { return PrintHash(iterations); });
}

}  // namespace weir::cli
