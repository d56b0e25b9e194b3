#include "weir/cli/load/type_guess.h"

#include "weir/base/testing/matchers.h"

namespace weir::cli {
namespace {

std::string Guess(std::initializer_list<std::string_view> texts) {
  TypeGuess guess;
  for (const std::string_view text : texts) guess.SeeText(text);
  return format_as(guess.type());
}

std::string GuessJson(std::string_view values) {
  TypeGuess guess;
  const JsonNode all = Must(ParseJson(values));
  for (const JsonNode& value : all.children) guess.SeeJson(value);
  return format_as(guess.type());
}

TEST(TypeGuess, ChoosesATypeThatHoldsEveryValue) {
  EXPECT_EQ(Guess({}), "STRING");
  EXPECT_EQ(Guess({"1", "-9223372036854775808"}), "BIGINT");
  EXPECT_EQ(Guess({"1", "9223372036854775808"}), "DECIMAL(38, 0)");
  EXPECT_EQ(Guess({"1", "0.30000000000000004", "1e-7", "NaN"}), "DOUBLE");
  EXPECT_EQ(Guess({"9007199254740993", "0.5"}), "DECIMAL(38, 1)");
  EXPECT_EQ(Guess({"True", "false"}), "BOOLEAN");
  EXPECT_EQ(Guess({"2024-03-09"}), "DATE");
  EXPECT_EQ(Guess({"2024-03-09", "2024-03-09 10:00:00"}), "TIMESTAMP(6)");
  EXPECT_EQ(Guess({"2024-03-09T10:00:00.0000001Z"}), "TIMESTAMP_LTZ(9)");
  EXPECT_EQ(Guess({"10:00:00"}), "TIME(3)");
}

TEST(TypeGuess, KeepsAsTextWhatAnotherTypeWouldChange) {
  EXPECT_EQ(Guess({"12", "007"}), "STRING");
  EXPECT_EQ(Guess({"+4712345678"}), "STRING");
  EXPECT_EQ(Guess({"1", "true"}), "STRING");
  EXPECT_EQ(Guess({"01/02/2024"}), "STRING");
  EXPECT_EQ(Guess({"2024-03-09T10:00:00Z", "2024-03-09T10:00:00"}), "STRING");
  EXPECT_EQ(Guess({"1234567890123456789012345678901234567890"}), "STRING");
}

TEST(TypeGuess, FollowsTheShapeOfJson) {
  EXPECT_EQ(GuessJson(R"(["12"])"), "STRING");
  EXPECT_EQ(GuessJson(R"([[], null, [1, 2.5]])"), "ARRAY<DOUBLE>");
  EXPECT_EQ(GuessJson(R"([{"a": 1}, {"b": ["2024-03-09"]}])"), "ROW<a BIGINT, b ARRAY<DATE>>");
  EXPECT_EQ(GuessJson(R"([{"a": 1}, 2])"), "STRING");
}

}  // namespace
}  // namespace weir::cli
