#include "weir/auth/authorizer.h"

#include "weir/auth/acl_store.h"
#include "weir/auth/tokens.h"
#include "weir/base/logging.h"
#include "weir/base/testing/manual_loop.h"
#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/meta/embedded_store.h"
#include "weir/schema/descriptors.h"

namespace weir {
namespace {

using enum Operation;
using Kind = Resource::Kind;

const Caller kAda{{"User", "ada"}, "10.0.0.1"};
const Caller kBob{{"User", "bob"}, "10.0.0.1"};
const Resource kShop = Resource::Database("shop");
const Resource kOrders = Resource::Table({"shop", "orders"});

bool Allows(const Acl& acl, Operation operation, const Resource& resource, const Caller& caller = kAda) {
  AclSet acls;
  acls.Add(acl);
  return acls.Allows(caller, operation, resource, /*ignores_case=*/false);
}

TEST(AclSet, AnOperationImpliesOnlyItselfAndDescribe) {
  for (const Operation granted : {kAll, kRead, kWrite, kCreate, kDrop, kAlter, kDescribe}) {
    std::vector<Operation> allowed;
    for (const Operation wanted : {kAll, kRead, kWrite, kCreate, kDrop, kAlter}) {
      if (Allows({kOrders, kAda.principal, granted}, wanted, kOrders)) allowed.push_back(wanted);
    }
    EXPECT_TRUE(Allows({kOrders, kAda.principal, granted}, kDescribe, kOrders));
    if (granted == kAll) {
      EXPECT_EQ(allowed.size(), 6);
    } else {
      EXPECT_EQ(allowed, granted == kDescribe ? std::vector<Operation>() : std::vector{granted});
    }
  }
}

TEST(AclSet, AGrantReachesDownAndNeverUpOrAside) {
  EXPECT_TRUE(Allows({Resource::Cluster(), kAda.principal, kRead}, kRead, kOrders));
  EXPECT_TRUE(Allows({Resource::Cluster(), kAda.principal, kRead}, kRead, kShop));
  EXPECT_TRUE(Allows({kShop, kAda.principal, kRead}, kRead, kOrders));
  EXPECT_FALSE(Allows({kShop, kAda.principal, kAll}, kDescribe, Resource::Cluster()));
  EXPECT_FALSE(Allows({kShop, kAda.principal, kAll}, kDescribe, Resource::Table({"shop2", "orders"})));
  EXPECT_FALSE(Allows({kOrders, kAda.principal, kAll}, kDescribe, kShop));
  EXPECT_FALSE(Allows({kOrders, kAda.principal, kAll}, kDescribe, kOrders, kBob));
}

TEST(AclSet, AWildcardCoversItsOwnKindOnly) {
  EXPECT_TRUE(Allows({{Kind::kTable, "*"}, kAda.principal, kRead}, kRead, kOrders));
  EXPECT_FALSE(Allows({{Kind::kTable, "*"}, kAda.principal, kRead}, kRead, kShop));
  EXPECT_TRUE(Allows({{Kind::kDatabase, "*"}, kAda.principal, kRead}, kRead, kShop));
  EXPECT_FALSE(Allows({{Kind::kDatabase, "*"}, kAda.principal, kRead}, kRead, kOrders));
  EXPECT_TRUE(Allows({kShop, {"*", "*"}, kRead}, kRead, kOrders, kAnonymousCaller));
}

TEST(AclSet, AHostMatchesHoweverItIsSpelt) {
  EXPECT_TRUE(Allows({kShop, kAda.principal, kRead, "10.0.0.1"}, kRead, kShop));
  EXPECT_TRUE(Allows({kShop, kAda.principal, kRead, "::ffff:10.0.0.1"}, kRead, kShop));
  EXPECT_FALSE(Allows({kShop, kAda.principal, kRead, "10.0.0.10"}, kRead, kShop));
  EXPECT_TRUE(Allows({kShop, kAda.principal, kRead, "0:0:0:0:0:0:0:1"}, kRead, kShop, {kAda.principal, "::1"}));
}

class AuthorizerTest : public ::testing::Test {
 protected:
  std::unique_ptr<Authorizer> Open(AccessOptions options = {.enabled = true}) {
    return Must(Authorizer::Open(std::move(options), *store_, clock_));
  }

  ManualClock clock_;
  MemoryFileSystem files_;
  std::unique_ptr<MetaStore> store_ = Must(OpenEmbeddedStore(files_, clock_, "/meta"));
};

TEST_F(AuthorizerTest, OnlyNodesAndSuperUsersNeedNoAcl) {
  const auto authorizer = Open({.enabled = true, .super_users = Must(ParseSuperUsers(" User:root ; User:ADA;"))});
  EXPECT_TRUE(authorizer->Allows({{"User", "root"}}, kDrop, kShop));
  EXPECT_TRUE(authorizer->Allows({.internal = true}, kDrop, kShop));
  EXPECT_TRUE(Fails(authorizer->Check(kAda, kDrop, kShop), ErrorCode::kAuthorization,
                    "User:ada from 10.0.0.1 has no DROP permission on the database shop"));
  EXPECT_TRUE(
      Open({.enabled = true, .super_users = {{"user", "ADA"}}, .ignores_case = true})->Allows(kAda, kDrop, kShop));
}

TEST_F(AuthorizerTest, AChangeLargerThanATransactionReachesAnotherNode) {
  const auto here = Open();
  const auto there = Open();
  std::vector<Acl> acls(300, {kShop, kAda.principal, kRead});
  for (size_t i = 2; i < acls.size(); ++i) acls[i].principal.name = fmt::format("user/{}", i);
  AclStore& other = *Must(there->store());
  Must(other.AwaitRevision(Must(Must(here->store())->Add(acls)), std::chrono::seconds(10)));
  EXPECT_EQ(other.acls()->Find({}).size(), 299);
  EXPECT_TRUE(there->Allows(kAda, kRead, kOrders));
  Must(other.Remove(acls));
  Must(other.Remove(acls));
  EXPECT_FALSE(there->Allows(kAda, kRead, kOrders));
}

TEST_F(AuthorizerTest, ARecordOfALaterReleaseAllowsNothing) {
  const auto authorizer = Open();
  AclStore& acls = *Must(authorizer->store());
  Must(acls.Add(std::vector<Acl>{{kShop, kAda.principal, kRead}}));
  MetaRecord record = Must(store_->List("acls/database/")).records.at(0);
  ++record.value.front();
  MetaTransaction transaction;
  transaction.Put(record.key, record.value);
  Must(acls.AwaitRevision(Must(store_->Commit(transaction)).value_or(kAbsent), std::chrono::seconds(10)));
  EXPECT_FALSE(authorizer->Allows(kAda, kRead, kShop));
}

TEST(DenialLog, ARepeatOrAFloodWaitsForTheNextWindow) {
  ManualClock clock;
  DenialLog log(clock);
  SetLogLevel(LogLevel::kError);
  EXPECT_TRUE(log.Add("first"));
  EXPECT_FALSE(log.Add("first"));
  for (size_t i = 1; i < DenialLog::kMostLinesInWindow; ++i) ASSERT_TRUE(log.Add(std::to_string(i)));
  EXPECT_FALSE(log.Add("one more"));
  clock.Advance(DenialLog::kWindow);
  EXPECT_TRUE(log.Add("first"));
  EXPECT_EQ(log.count(), DenialLog::kMostLinesInWindow + 3);
}

TEST(Tokens, OneOpensOnlyUnchangedInTimeAndWhereItWasMade) {
  ManualClock clock;
  const Tokens tokens(clock);
  const std::string token = Must(tokens.Seal({"ada", "a:password"}));
  EXPECT_EQ(Must(tokens.Open(token)).name, "ada");
  EXPECT_EQ(Must(tokens.Open(token)).password, "a:password");
  EXPECT_TRUE(Fails(Tokens(clock).Open(token), ErrorCode::kAuthenticate));
  for (size_t i = 0; i + 1 < token.size(); ++i) {  // The last letter has bits to spare.
    std::string changed = token;
    changed[i] = changed[i] == 'A' ? 'B' : 'A';
    EXPECT_TRUE(Fails(tokens.Open(changed), ErrorCode::kAuthenticate)) << i;
    EXPECT_TRUE(Fails(tokens.Open(token.substr(0, i)), ErrorCode::kAuthenticate)) << i;
  }
  clock.Advance(Tokens::kLifetime);
  EXPECT_TRUE(Fails(tokens.Open(token), ErrorCode::kAuthenticate, "expired"));
}

}  // namespace
}  // namespace weir
