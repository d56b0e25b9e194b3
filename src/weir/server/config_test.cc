#include "weir/server/config.h"

#include "weir/base/file.h"
#include "weir/base/testing/matchers.h"
#include "weir/server/settings_file.h"

namespace weir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<ServerConfig> FromYaml(std::string_view yaml) {
  WEIR_ASSIGN_OR_RETURN(const Properties settings, ParseSettingsFile(yaml));
  return ServerConfig::Parse(settings);
}

TEST(ServerConfig, AFlussFileWorksWithAWarningForWhatHasNoMeaning) {
  const ServerConfig config = Must(
      FromYaml("\xef\xbb\xbf# From a Fluss cluster\r\nzookeeper.address: localhost:2181\r\ndefault.bucket.number: 3\r\n"
               "bind.listeners: FLUSS://localhost:9124\r\ndata.dir: /var/fluss  # here\r\nremote.data.dir:\r\n"
               "weir:\r\n  log.sync: FALSE\r\n"));
  EXPECT_EQ(config.network.main().bind, (Address{"localhost", 9124}));
  EXPECT_EQ(config.coordinator.default_bucket_count, 3);
  EXPECT_EQ(config.data_folder, "/var/fluss");
  EXPECT_FALSE(config.tablets.sync);
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("zookeeper.address")));
}

TEST(ServerConfig, EachFaultIsNamed) {
  const std::map<std::string, std::string> faults = {
      {"weir.log.synk: true", "did you mean weir.log.sync?"},
      {"weir.memory.limit: lots", "weir.memory.limit: 'lots' is not a size"},
      {"log.retention.check-interval: 0s", "at least 1ms"},
      {"bind.listeners: localhost:1", "not a listener"},
      {"server.data-disk.write-recover-ratio: 1", "above the limit ratio"},
      {"data.dir=/tmp", "line 1: expected `key: value`"},
      {"a: 1\nb: [\n", "line 3"},
      {"a: &loop {b: *loop}", "expected `key: value`"},
  };
  for (const auto& [yaml, words] : faults) EXPECT_TRUE(Fails(FromYaml(yaml), ErrorCode::kInvalidConfig, words)) << yaml;
}

TEST(ServerConfig, AServerThatShouldBeSecuredDoesNotStartOpen) {
  EXPECT_TRUE(Fails(FromYaml("authorizer.type: ranger"), ErrorCode::kInvalidConfig, "authorizer.type"));
  EXPECT_TRUE(Fails(FromYaml("super.users: User:a;b"), ErrorCode::kInvalidConfig, "'b' is not a principal"));
  EXPECT_TRUE(Must(FromYaml("authorizer.enabled: true\nauthorizer.type: default")).access.enabled);
  EXPECT_EQ(Must(FromYaml("super.users: User:a")).warnings.size(), 1);
}

TEST(ServerConfig, EverySettingIsInTheManual) {
  const Buffer manual = Must(LocalFileSystem().ReadFile("docs/configuration.md"));
  for (const std::string_view name : ServerSettingNames()) {
    EXPECT_NE(manual.view().find(fmt::format("`{}`", name)), std::string_view::npos) << name;
  }
}

}  // namespace
}  // namespace weir
