#include "weir/lake/file_names.h"

#include <charconv>
#include <random>

namespace weir::lake {
namespace {

std::string TagOf(const Owner& owner) {
  return fmt::format("w{:08x}t{}v", static_cast<uint32_t>(owner.cluster), owner.table);
}

}  // namespace

FileNames::FileNames(const Owner& owner, int64_t version)
    : stem_(fmt::format("{}{}-{:08x}{:08x}", TagOf(owner), version, std::random_device()(), std::random_device()())) {}

std::string FileNames::Next() { return fmt::format("{}-{}", stem_, count_++); }

std::optional<int64_t> FileNames::VersionOf(const Owner& owner, std::string_view name) {
  name.remove_prefix(name.rfind('/') + 1);
  const std::string tag = TagOf(owner);
  const size_t start = name.find(tag);
  if (start == std::string_view::npos) return std::nullopt;
  name.remove_prefix(start + tag.size());
  int64_t version = 0;
  const auto [end, failure] = std::from_chars(name.begin(), name.end(), version);
  if (failure != std::errc() || end == name.end() || *end != '-') return std::nullopt;
  return version;
}

}  // namespace weir::lake
