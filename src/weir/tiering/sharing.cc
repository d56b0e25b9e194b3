#include "weir/tiering/sharing.h"

#include "weir/base/file.h"
#include "weir/base/stored_format.h"

namespace weir {
namespace {

constexpr StoredFormat kFormat{"weir-marker", 1};

std::string MarkerName(NodeId node, int64_t start) { return fmt::format("{}.{}", node, start); }

}  // namespace

SharingProof::SharingProof(ObjectStore& store, const std::string& root, NodeId self, int64_t own_start,
                           std::string setting)
    : store_(store),
      folder_(JoinPath(root, "nodes")),
      self_(self),
      own_start_(own_start),
      setting_(std::move(setting)) {}

Status SharingProof::Check(const Starts& members) {
  if (members == proved_) return {};
  const std::string own = MarkerName(self_, own_start_);
  if (!has_marker_) WEIR_RETURN_IF_ERROR(store_.Put(JoinPath(folder_, own), kFormat.Header()));
  has_marker_ = true;

  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> markers, store_.List(folder_));
  for (const ObjectInfo& marker : markers) {
    const bool is_earlier = marker.name.starts_with(fmt::format("{}.", self_)) && marker.name != own;
    if (is_earlier) WEIR_RETURN_IF_ERROR(store_.Remove(JoinPath(folder_, marker.name)));
  }
  for (const auto& [node, start] : members) {
    if (std::ranges::count(markers, MarkerName(node, start), &ObjectInfo::name) > 0) continue;
    has_marker_ = node != self_;
    return Error(ErrorCode::kInvalidConfig,
                 "node {} has left no marker in {}; every node's {} must name the same storage", node,
                 store_.UriOf(folder_), setting_);
  }
  proved_ = members;
  return {};
}

}  // namespace weir
