// lake/paimon/names.h: the names of the files that one attempt at a commit writes. See also lake/file_names.h.
#pragma once

#include <atomic>
#include <string>

#include "weir/lake/file_names.h"

namespace weir::lake::paimon {

// Thread-safe.
class Names {
 public:
  Names(const Owner& owner, int64_t snapshot) : attempt_(FileNames(owner, snapshot).Next()) {}

  std::string Data() { return Next(kData, ".parquet"); }
  std::string Changelog() { return Next(kChangelog, ".parquet"); }
  std::string Manifest() { return Next(kManifest, ""); }
  std::string List() { return Next(kList, ""); }

  // What all of one attempt's names share, and no other name has. Empty if it is not of this form.
  static std::string_view AttemptOf(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    for (const std::string_view prefix : {kData, kChangelog, kList, kManifest}) {
      if (name.starts_with(prefix)) return name.substr(0, name.rfind('-') + 1).substr(prefix.size());
    }
    return {};
  }

 private:
  static constexpr std::string_view kData = "data-";
  static constexpr std::string_view kChangelog = "changelog-";
  static constexpr std::string_view kManifest = "manifest-";
  static constexpr std::string_view kList = "manifest-list-";

  std::string Next(std::string_view prefix, std::string_view extension) {
    return fmt::format("{}{}-{}{}", prefix, attempt_, count_++, extension);
  }

  const std::string attempt_;
  std::atomic<int64_t> count_ = 0;
};

}  // namespace weir::lake::paimon
