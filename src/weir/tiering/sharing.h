// tiering/sharing.h: how the nodes of a cluster prove that their settings name one and the same store. Each leaves a
// marker there whenever it starts, and none tiers until it sees everyone's. Calls block.
#pragma once

#include <map>

#include "weir/base/ids.h"
#include "weir/remote/object_store.h"

namespace weir {

// Not thread-safe.
class SharingProof {
 public:
  // How often each node has started.
  using Starts = std::map<NodeId, int64_t>;

  SharingProof(ObjectStore& store, const std::string& root, NodeId self, int64_t own_start,
               std::string setting = "remote.data.dir");

  // Names a node whose marker is missing. It does no I/O while `members` are those of the last success.
  Status Check(const Starts& members);

 private:
  ObjectStore& store_;
  const std::string folder_;
  const NodeId self_;
  const int64_t own_start_;
  const std::string setting_;
  bool has_marker_ = false;
  Starts proved_;
};

}  // namespace weir
