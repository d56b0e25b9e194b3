// rpc/acl_messages.h: ACLs and their filters, to and from the messages of proto/fluss.proto.
#pragma once

#include "weir/schema/acl.h"

namespace weir::pb {
class Acl;
class AclFilter;
}  // namespace weir::pb

namespace weir::wire {

// These fail with kInvalidArgument for a number that the protocol does not have.
Result<Acl> AclOf(const pb::Acl& message);
Result<AclFilter> FilterOf(const pb::AclFilter& message);

void SetAcl(const Acl& acl, pb::Acl& out);
void SetFilter(const AclFilter& filter, pb::AclFilter& out);

}  // namespace weir::wire
