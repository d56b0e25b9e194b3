#include "weir/text/value_text.h"

#include <random>

#include "weir/base/testing/matchers.h"
#include "weir/schema/testing/tables.h"
#include "weir/text/plain_values.h"

namespace weir {
namespace {

using testing::HasSubstr;

// The value as it prints, or the error.
std::string Reprint(std::string_view type_sql, std::string_view text) {
  const DataType type = MakeType(type_sql);
  Arena arena;
  const Result<Value> value = ParseValue(text, type, arena);
  if (!value.ok()) return value.error().message();
  std::string printed;
  AppendText(*value, type, printed);
  return printed;
}

TEST(ValueText, TheEdgesOfEveryTypePrintAsTheyWereRead) {
  const std::pair<const char*, const char*> cases[] = {
      {"BOOLEAN", "false"},
      {"TINYINT", "-128"},
      {"BIGINT", "-9223372036854775808"},
      {"FLOAT", "0.1"},
      {"FLOAT", "3.4028235e+38"},
      {"DOUBLE", "-0.0"},
      {"DOUBLE", "5e-324"},
      {"DOUBLE", "NaN"},
      {"DOUBLE", "-Infinity"},
      {"DECIMAL(38, 0)", "-99999999999999999999999999999999999999"},
      {"DECIMAL(38, 38)", "0.00000000000000000000000000000000000001"},
      {"DECIMAL(4, 2)", "-0.05"},
      {"DATE", "0001-01-01"},
      {"DATE", "+5881580-07-11"},
      {"DATE", "-0044-03-15"},
      {"TIME(3)", "23:59:59.999"},
      {"TIMESTAMP(9)", "1969-12-31T23:59:59.999999999"},
      {"TIMESTAMP_LTZ(6)", "2024-02-29T00:00:00.000001Z"},
      {"BINARY(2)", "00ff"},
      {"MAP<DATE, ARRAY<ROW<a DECIMAL(30, 1), b DOUBLE>>>",
       R"({"2024-03-09":[{"a":12345678901234567890123456789.5,"b":"NaN"},null]})"},
      {"ARRAY<STRING>", R"(["a\"\\\n\u0001é",""])"},
  };
  for (const auto& [type, text] : cases) EXPECT_EQ(Reprint(type, text), text);
}

TEST(ValueText, OtherSpellingsOfTheSameValueAreRead) {
  EXPECT_EQ(Reprint("INT", " +5.0 "), "5");
  EXPECT_EQ(Reprint("INT", "1e3"), "1000");
  EXPECT_EQ(Reprint("BOOLEAN", "TRUE"), "true");
  EXPECT_EQ(Reprint("DECIMAL(5, 2)", "125e-1"), "12.50");
  EXPECT_EQ(Reprint("TIMESTAMP(0)", "2024-03-09 13:05"), "2024-03-09T13:05:00");
  EXPECT_EQ(Reprint("TIMESTAMP_LTZ(3)", "2024-03-09T00:30:00.5+01:00"), "2024-03-08T23:30:00.500Z");
  EXPECT_EQ(Reprint("TIMESTAMP_LTZ(3)", "2024-03-09 00:30:00 -0330"), "2024-03-09T04:00:00Z");
  EXPECT_EQ(Reprint("BYTES", "0xAB"), "ab");
}

TEST(ValueText, NothingIsRoundedOrWrappedToFit) {
  EXPECT_EQ(Reprint("TINYINT", "128"), "'128' is not a valid TINYINT: expected a whole number from -128 to 127");
  const std::pair<const char*, const char*> cases[] = {
      {"BIGINT", "9223372036854775808"},
      {"INT", "1.5"},
      {"INT", "1,000"},
      {"INT", "1e9999"},
      {"FLOAT", "1e39"},
      {"DECIMAL(4, 2)", "1.234"},
      {"DECIMAL(4, 2)", "100"},
      {"DECIMAL(38, 0)", "1e38"},
      {"DATE", "2023-02-29"},
      {"DATE", "01/02/2024"},
      {"DATE", "2024-03-09T01:00"},
      {"DATE", "+5881580-07-12"},
      {"TIME(0)", "10:00:00.5"},
      {"TIME(6)", "10:00:00.0001"},
      {"TIME(0)", "24:00:00"},
      {"TIMESTAMP(3)", "2024-03-09T10:00:00Z"},
      {"TIMESTAMP(3)", "+999999999-01-01"},
      {"BINARY(2)", "00"},
      {"BYTES", "abc"},
      {"ARRAY<INT>", "{}"},
      {"ARRAY<INT>", "[1,"},
      {"BOOLEAN", "maybe"},
  };
  for (const auto& [type, text] : cases) EXPECT_THAT(Reprint(type, text), HasSubstr("is not a valid"));
  EXPECT_THAT(Reprint("ROW<a INT>", R"({"b":1})"), HasSubstr("has no field 'b'"));
  EXPECT_THAT(Reprint("ARRAY<INT>", std::string(100'000, '[')), HasSubstr("nested too deeply"));
}

TEST(ValueText, RandomNumbersAndTimesSurviveTheirText) {
  std::mt19937_64 random(1);
  const auto through_text = [](Value value, std::string_view type_sql) {
    const DataType type = MakeType(type_sql);
    std::string text;
    AppendText(value, type, text);
    Arena arena;
    return Must(ParseValue(text, type, arena));
  };
  for (int turn = 0; turn < 500; ++turn) {
    const auto bits = static_cast<int64_t>(random());
    const auto number = std::bit_cast<double>(bits & ~(int64_t{1} << 52));  // Never NaN.
    EXPECT_EQ(through_text(Value::Float64(number), "DOUBLE").float64(), number);
    EXPECT_TRUE(through_text(Value::Decimal(Int128{bits} * bits), "DECIMAL(38, 7)").decimal() == Int128{bits} * bits)
        << bits;
    const Value time = Value::Timestamp(bits >> turn % 40, static_cast<int32_t>(random() % 1'000'000));
    const Value back = through_text(time, "TIMESTAMP(9)");
    EXPECT_EQ(std::pair(back.millis(), back.nanos()), std::pair(time.millis(), time.nanos()));
  }
}

TEST(ValueText, TheShortCutNeverDiffersFromTheFullParser) {
  std::mt19937_64 random(1);
  const auto some_of = [&](std::string_view letters, size_t count) {
    std::string text;
    while (text.size() < count) text += letters[random() % letters.size()];
    return text;
  };
  for (const char* sql : {"TINYINT", "INT", "BIGINT", "DOUBLE", "DECIMAL(5, 2)", "DECIMAL(38, 18)", "DATE"}) {
    const DataType type = MakeType(sql);
    int taken = 0;
    for (int turn = 0; turn < 20'000; ++turn) {
      const std::string text = type.kind == TypeKind::kDate
                                   ? some_of("01249x", 4) + "-" + some_of("012", 2) + "-" + some_of("01239", 2)
                                   : some_of("00112345678999.-", random() % 21);
      Value quick;
      if (!ParsePlainValue(text, type, quick)) continue;
      ++taken;
      Arena arena;
      ASSERT_TRUE(quick.decimal() == Must(ParseValue(text, type, arena)).decimal()) << text << " as " << sql;
    }
    EXPECT_GT(taken, 500) << sql;
  }
}

}  // namespace
}  // namespace weir
