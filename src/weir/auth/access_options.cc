#include "weir/auth/access_options.h"

#include <absl/strings/str_split.h>

#include "weir/schema/acl.h"

namespace weir {

Result<std::vector<Principal>> ParseSuperUsers(std::string_view text) {
  std::vector<Principal> users;
  for (const std::string_view user : absl::StrSplit(text, ';', absl::SkipWhitespace())) {
    WEIR_ASSIGN_OR_RETURN(users.emplace_back(), ParsePrincipal(user));
  }
  return users;
}

}  // namespace weir
