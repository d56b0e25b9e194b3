// auth/access_options.h: the settings of authorisation.
#pragma once

#include <string_view>
#include <vector>

#include "weir/base/caller.h"
#include "weir/base/result.h"

namespace weir {

struct AccessOptions {
  bool enabled = false;
  std::vector<Principal> super_users;
  bool ignores_case = false;  // Of principals.
};

// "User:a;User:b".
Result<std::vector<Principal>> ParseSuperUsers(std::string_view text);

}  // namespace weir
