#include "weir/auth/passwords.h"

#include "weir/base/testing/matchers.h"

namespace weir {
namespace {

TEST(Passwords, AHashOfAnotherImplementationMatches) {
  // From Python's hashlib.pbkdf2_hmac("sha256", b"right", b"salt", 100000).
  constexpr std::string_view kStored =
      "pbkdf2-sha256.100000.73616c74.634c576ff8171dcb533d50e298ce6b72ed7ffafa906602a406659ed0c8b713b9";
  EXPECT_TRUE(PasswordMatches(kStored, "right"));
  EXPECT_FALSE(PasswordMatches(kStored, "Right"));
  EXPECT_FALSE(PasswordMatches(kStored, kStored));
}

TEST(Passwords, AListIsReadAsItIsWritten) {
  const PasswordList users = Must(ParseCredentials(" ada : a:b , bob:c,"));
  EXPECT_EQ(users, (PasswordList{{"ada", "a:b"}, {"bob", "c"}}));
  EXPECT_EQ(Must(ParseCredentials(FormatCredentials(users))), users);
}

TEST(Passwords, AFaultIsNamedWithoutItsSecret) {
  for (const char* text : {"hush", "ada:", ":hush", "a b:hush", "ada:hush,ada:hush", "ada:pbkdf2-sha256.1.hush"}) {
    const Result<PasswordList> users = ParseCredentials(text);
    ASSERT_TRUE(Fails(users, ErrorCode::kInvalidConfig)) << text;
    EXPECT_EQ(users.error().message().find("hush"), std::string::npos);
  }
}

TEST(Passwords, JaasGivesTheUsersOfItsOneModule) {
  EXPECT_EQ(Must(ParseJaas(R"(a.PlainLoginModule required username=x user_ada = "a \"; b" user_bob='c';)")),
            (PasswordList{{"ada", "a \"; b"}, {"bob", "c"}}));
  for (const char* text : {"", "Krb5LoginModule required;", "PlainLoginModule user_a=b;",
                           "PlainLoginModule required user_a=\"b;", "PlainLoginModule required; Other required;"}) {
    EXPECT_TRUE(Fails(ParseJaas(text), ErrorCode::kInvalidConfig)) << text;
  }
}

}  // namespace
}  // namespace weir
