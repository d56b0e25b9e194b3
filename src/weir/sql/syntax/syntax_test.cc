#include <random>

#include <gmock/gmock.h>

#include "weir/sql/syntax/dialect.h"
#include "weir/sql/syntax/like.h"
#include "weir/sql/syntax/statements.h"
#include "weir/sql/syntax/tokens.h"

namespace weir::sql {
namespace {

using testing::ElementsAre;

TEST(SplitScript, ASemicolonInAQuoteOrACommentEndsNothing) {
  const Script script = SplitScript("SELECT 'a;''b', `c;`; -- d;\n;/* e; */ SELECT $x$;$x$, \"f;\";\nSELECT 'g;");
  EXPECT_THAT(script.statements, ElementsAre("SELECT 'a;''b', `c;`", "SELECT $x$;$x$, \"f;\""));
  EXPECT_EQ(script.rest, "SELECT 'g;");
}

TEST(Respelt, FlinksSpellingsBecomeDuckDbs) {
  EXPECT_EQ(Respelt("SELECT `a \"b```, '`c`', x'00ff'").text(), "SELECT \"a \"\"b`\", '`c`', unhex('00ff')");
  EXPECT_EQ(Respelt("MAP['a', f(1, 2), 'b', MAP[3, [4, 5]]], t.map[1]").text(),
            "MAP{'a': f(1, 2), 'b': MAP{3: [4, 5]}}, t.map[1]");
}

TEST(Respelt, APositionLeadsBackToTheOriginal) {
  const std::string original = "SELECT X'00', `a\"b`, here";
  const Respelt respelt(original);
  EXPECT_EQ(respelt.OriginalOf(respelt.text().find("here")), original.find("here"));
}

TEST(IsLike, OnlyPercentAndUnderscoreAreSpecial) {
  EXPECT_TRUE(IsLike("orders_2024", "o%\\_2_24"));
  EXPECT_FALSE(IsLike("ordersX2024", "o%\\_2_24"));
  EXPECT_FALSE(IsLike("orders", "*"));
  EXPECT_TRUE(IsLike("[a]", "[a]"));
}

TEST(Parse, ANameTakesTheCurrentDatabaseAndLosesItsCatalog) {
  const auto path_of = [](std::string_view text) { return std::get<ast::DropTable>(*ast::Parse(text, "here")).path; };
  EXPECT_EQ(path_of("drop table t;"), (TablePath{"here", "t"}));
  EXPECT_EQ(path_of("DROP TABLE IF EXISTS c.`there`.\"T\""), (TablePath{"there", "T"}));
}

TEST(Parse, AMangledStatementIsReadOrRefusedWithAReason) {
  const std::string whole =
      "CREATE TABLE d.t (`a` ROW<x INT, y ARRAY<DECIMAL(9, 2)>> COMMENT 'é', b AS f(a, 1), /* c */ WATERMARK FOR a AS "
      "a - 1, PRIMARY KEY (a) NOT ENFORCED) PARTITIONED BY (a) WITH ('k' = 'v') AS SELECT MAP[X'00', $$1$$]";
  ASSERT_TRUE(ast::Parse(whole, "d").ok());
  std::mt19937 dice(1);
  int refusals = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string text = whole;
    const auto piece = [&] { return whole.substr(dice() % whole.size(), dice() % 6); };
    for (int edit = 0; edit < 2; ++edit) text.replace(dice() % text.size(), dice() % 6, piece());
    if (round % 4 == 0) text.resize(dice() % text.size());
    EXPECT_LE(Respelt(text).OriginalOf(Respelt(text).text().size()), text.size()) << text;
    const Result<ast::Statement> statement = ast::Parse(text, "d");
    if (statement.ok()) continue;
    ++refusals;
    EXPECT_FALSE(statement.error().message().empty()) << text;
  }
  EXPECT_GT(refusals, 1000);
}

}  // namespace
}  // namespace weir::sql
