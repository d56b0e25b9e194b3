#include "weir/auth/node_secret.h"

#include "weir/auth/crypto.h"
#include "weir/meta/meta_store.h"
#include "weir/meta/record_codec.h"

namespace weir {
namespace {

constexpr std::string_view kKey = "security/node-secret";

std::string Proof(std::string_view secret, std::string_view challenge) {
  return crypto::Hmac(secret, fmt::format("{} {}", kNodeMechanism, challenge));
}

}  // namespace

NodeSecret NodeSecret::Random() { return NodeSecret(crypto::RandomBytes(crypto::kDigestBytes)); }

Result<NodeSecret> NodeSecret::SharedThrough(MetaStore& store) {
  while (true) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<MetaRecord> record, store.Read(kKey));
    if (record) {
      RecordReader in(record->value);
      return in.Finish(NodeSecret(std::string(in.Text())));
    }
    MetaTransaction first;
    first.Require(std::string(kKey), kAbsent);
    first.Put(std::string(kKey), RecordWriter().Text(Random().secret_).Finish());
    WEIR_RETURN_IF_ERROR(store.Commit(first));
  }
}

Credentials NodeSecret::credentials() const {
  return {std::string(kNodeMechanism), [secret = secret_](std::string_view challenge) -> Result<std::string> {
            return challenge.empty() ? "" : Proof(secret, challenge);
          }};
}

Result<Authenticator::Verdict> NodeSecret::Judge(const SignInStep& step) const {
  if (step.challenge.empty()) return Challenge{crypto::RandomBytes(crypto::kDigestBytes)};
  if (crypto::SameSecret(step.token, Proof(secret_, step.challenge))) return Principal{"Node", "peer"};
  return Error(ErrorCode::kAuthenticate, "the two nodes do not share a secret: weir.cluster.secret must be the same");
}

}  // namespace weir
