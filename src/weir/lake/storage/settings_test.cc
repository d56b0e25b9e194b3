#include "weir/lake/storage/settings.h"

#include "weir/base/testing/matchers.h"

namespace weir::lake {
namespace {

using enum LakeFormat;

TEST(LakeSettings, EachLibrarysSpellingsReachS3) {
  const std::string url = "http://store.example";
  const Properties spellings[] = {
      {{"s3.access-key", "me"},
       {"s3.secret-key", "hush"},
       {"s3.region", "r"},
       {"s3.endpoint", url},
       {"s3.path.style.access", "true"}},
      {{"s3.access-key-id", "me"},
       {"s3.secret-access-key", "hush"},
       {"client.region", "r"},
       {"s3.endpoint", url},
       {"s3.path-style-access", "true"}},
      {{"aws_access_key_id", "me"}, {"secret_access_key", "hush"}, {"aws_region", "r"}, {"endpoint", url}},
      {{"iceberg.hadoop.fs.s3a.access.key", "me"},
       {"hadoop.fs.s3a.secret.key", "hush"},
       {"fs.s3a.endpoint.region", "r"},
       {"fs.s3a.endpoint", url},
       {"fs.s3a.path.style.access", "true"}},
  };
  for (const Properties& settings : spellings) {
    const S3Settings s3 = Must(StoreSettingsOf(settings, {})).s3;
    EXPECT_EQ(fmt::format("{} {} {} {} {}", s3.access_key, s3.secret_key, s3.region, s3.endpoint, s3.path_style),
              "me hush r http://store.example true");
  }
  EXPECT_TRUE(Fails(StoreSettingsOf({{"s3.path-style-access", "maybe"}}, {}), ErrorCode::kInvalidConfig,
                    "s3.path-style-access"));
}

TEST(LakeSettings, EachLibrarysSpellingsReachAzure) {
  for (const char* name : {"fs.azure.account.key.me.example", "adls.auth.shared-key.account.key", "adls.account-key",
                           "azure_storage_account_key"}) {
    EXPECT_EQ(Must(StoreSettingsOf({{name, "hush"}}, {})).azure.account_key, "hush") << name;
    EXPECT_TRUE(IsSecretSetting(name));
  }
  for (const char* name : {"adls.connection-string.me", "azure_storage_endpoint"}) {
    EXPECT_EQ(Must(StoreSettingsOf({{name, "http://store.example:1/me"}}, {})).azure.endpoint,
              "http://store.example:1");
  }
}

TEST(LakeSettings, TheLakesCredentialsAreNeverMixedWithTheServers) {
  const StoreSettings server = {.s3 = {.endpoint = "e", .access_key = "a", .secret_key = "s", .session_token = "t"},
                                .azure = {.account_key = "k"}};
  EXPECT_EQ(Must(StoreSettingsOf({{"warehouse", "/lake"}}, server)).s3.secret_key, "s");
  const StoreSettings own = Must(StoreSettingsOf({{"s3.access-key", "me"}, {"adls.sas-token.me", "sas"}}, server));
  EXPECT_EQ(own.s3.endpoint, "e");
  EXPECT_EQ(own.s3.secret_key + own.s3.session_token + own.azure.account_key, "");
}

TEST(LakeSettings, DefaultsAreWhatAClientsCatalogueNeeds) {
  EXPECT_EQ(Must(WithDefaults(kPaimon, {}, "/w")), (Properties{{"metastore", "filesystem"}, {"warehouse", "/w"}}));
  EXPECT_EQ(Must(WithDefaults(kIceberg, {}, "/w")), (Properties{{"type", "hadoop"}, {"warehouse", "/w"}}));
  EXPECT_EQ(Must(WithDefaults(kLance, {{"warehouse", "s3://b"}}, "/w")), (Properties{{"warehouse", "s3://b"}}));
  EXPECT_EQ(Must(WithDefaults(kHudi, {}, "/w")), (Properties{{"catalog.path", "/w"}, {"mode", "dfs"}}));
  EXPECT_EQ(WarehouseOf(kHudi, {{"catalog.path", "/w"}}), "/w");
  EXPECT_THAT(Must(WithDefaults(kLance, {{"warehouse", "near"}}, {}))["warehouse"],
              ::testing::MatchesRegex("/.*/near"));

  const Properties rest = Must(WithDefaults(kIceberg, {{"uri", "https://c.example"}, {"warehouse", "name"}}, "/w"));
  EXPECT_EQ(rest, (Properties{{"type", "rest"}, {"uri", "https://c.example"}, {"warehouse", "name"}}));
  EXPECT_EQ(WarehouseOf(kIceberg, rest), std::nullopt);
}

TEST(LakeSettings, WhatCannotBeServedIsRefusedByName) {
  const std::tuple<LakeFormat, Properties, const char*> cases[] = {
      {kPaimon, {{"metastore", "hive"}}, "datalake.paimon.metastore"},
      {kPaimon, {{"warehouse", "hdfs://name.example/w"}}, "datalake.paimon.warehouse"},
      {kIceberg, {{"type", "glue"}}, "'glue'"},
      {kIceberg, {{"uri", "thrift://hive.example"}}, "'hive'"},
      {kIceberg, {{"catalog-impl", "my.Catalog"}}, "my.Catalog"},
      {kIceberg, {{"type", "rest"}}, "needs datalake.iceberg.uri"},
      {kIceberg, {{"uri", "https://me:hush@c.example"}}, "cannot hold a password"},
      {kHudi, {{"mode", "hms"}}, "datalake.hudi.mode"},
  };
  for (const auto& [format, settings, words] : cases) {
    EXPECT_TRUE(Fails(WithDefaults(format, settings, "/w"), ErrorCode::kInvalidConfig, words));
  }
  EXPECT_TRUE(Fails(WithDefaults(kHudi, {}, {}), ErrorCode::kLakeStorageNotConfigured, "datalake.hudi.catalog.path"));
}

TEST(LakeSettings, TokensAndHeadersAreSecretsToo) {
  for (const char* name : {"token", "credential", "header.Authorization", "s3.session-token", "jdbc.Password"}) {
    EXPECT_TRUE(IsSecretSetting(name)) << name;
  }
  for (const char* name : {"warehouse", "uri", "s3.endpoint", "oauth2-server-uri"}) EXPECT_FALSE(IsSecretSetting(name));
}

}  // namespace
}  // namespace weir::lake
