// sql/syntax/like.h: SQL's patterns, for lists of names.
#pragma once

#include <fnmatch.h>

#include <string>
#include <string_view>

namespace weir::sql {

// `%` is any text and `_` any character, unless a backslash comes before it.
inline bool IsLike(const std::string& name, std::string_view pattern) {
  std::string glob;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '%' || pattern[at] == '_') {
      glob += pattern[at] == '%' ? '*' : '?';
    } else {
      if (pattern[at] == '\\' && at + 1 < pattern.size()) ++at;
      glob += {'\\', pattern[at]};
    }
  }
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

}  // namespace weir::sql
