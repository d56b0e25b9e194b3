#include "weir/server/network_options.h"

#include "weir/base/testing/matchers.h"

namespace weir {
namespace {

NetworkOptions WithTwoListeners(Properties settings) {
  settings["bind.listeners"] = "NODES://127.0.0.1:1,CLIENT://127.0.0.1:2";
  settings["internal.listener.name"] = "NODES";
  return Must(NetworkOptions::Parse(settings));
}

TEST(NetworkOptions, OnlyASeparateOpenInternalListenerIsTrusted) {
  EXPECT_TRUE(WithTwoListeners({}).internal_is_trusted);
  EXPECT_EQ(WithTwoListeners({}).main().name, "CLIENT");
  EXPECT_FALSE(WithTwoListeners({{"security.protocol.map", "nodes:sasl"}}).internal_is_trusted);
  EXPECT_FALSE(Must(NetworkOptions::Parse({{"internal.listener.name", "FLUSS"}})).internal_is_trusted);
}

TEST(NetworkOptions, AMistakeLeavesNothingOpen) {
  const Properties mistakes = {
      {"security.protocol.map", "FLUS:SASL"},
      {"security.protocol.map.FLUSS", "SASL_SSL"},
      {"security.sasl.enabled.mechanisms", "PLAIN,GSSAPI"},
      {"weir.tls.listeners", "FLUSS"},
      {"weir.tls.cert-file", "alone.crt"},
      {"weir.auth.ldap.url", "with no library"},
      {"weir.cluster.secret", "short"},
      {"bind.listeners", "A://127.0.0.1:1,B://127.0.0.1:2"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_TRUE(Fails(NetworkOptions::Parse({mistake}), ErrorCode::kInvalidConfig)) << mistake.first;
  }
}

}  // namespace
}  // namespace weir
