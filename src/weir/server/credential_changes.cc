#include "weir/server/credential_changes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "weir/server/network_options.h"

namespace weir {
namespace {

Error Refused(const Error& cause) { return cause.In("{}", kCredentialsSetting).WithCode(ErrorCode::kConfig); }

PasswordList Hashed(PasswordList users) {
  for (auto& [name, stored] : users) {
    if (!IsHashed(stored)) stored = HashPassword(stored);
  }
  return users;
}

PasswordList NamesIn(std::string_view text) {
  PasswordList names;
  for (const std::string_view entry : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    names.emplace(absl::StripAsciiWhitespace(entry.substr(0, entry.find(':'))), "");
  }
  return names;
}

}  // namespace

Status CredentialChanges::Add(Operation operation, std::string_view value) {
  if (operation < Operation::kSet || operation > Operation::kSubtract) {
    return Refused(Error(ErrorCode::kConfig, "there is no operation {}", static_cast<int>(operation)));
  }
  Result<PasswordList> users = NamesIn(value);
  if (operation == Operation::kSet || operation == Operation::kAppend) {
    users = ParseCredentials(value);
    if (!users.ok()) return Refused(users.error());
    users = Hashed(*std::move(users));
  }
  changes_.push_back({operation, *std::move(users)});
  return {};
}

Result<std::vector<PropertyUpdate>> CredentialChanges::UpdatesOf(const Properties& of_cluster) const {
  if (changes_.empty()) return std::vector<PropertyUpdate>();
  std::optional<PasswordList> users;
  if (const auto stored = of_cluster.find(kCredentialsSetting); stored != of_cluster.end()) {
    WEIR_ASSIGN_OR_RETURN(users, ParseCredentials(stored->second));
  }
  for (const auto& [operation, named] : changes_) {
    if (operation == Operation::kSet || operation == Operation::kDelete) {
      users = operation == Operation::kSet ? std::optional(named) : std::nullopt;
      continue;
    }
    if (!users && !hashed_start_) hashed_start_ = Hashed(started_with_);
    if (!users) users = hashed_start_;
    for (const auto& [name, stored] : named) {
      if (operation == Operation::kAppend) {
        (*users)[name] = stored;
      } else if (users->erase(name) == 0) {
        return Refused(Error(ErrorCode::kConfig, "a user to remove is not in it"));
      }
    }
  }
  PropertyUpdate update{std::string(kCredentialsSetting)};
  if (users) update.value = FormatCredentials(*users);
  return std::vector{std::move(update)};
}

}  // namespace weir
