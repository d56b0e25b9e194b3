#include "weir/kv/merge/row_merger.h"

#include <cmath>

#include "weir/base/testing/matchers.h"
#include "weir/kv/merge/aggregate_function.h"
#include "weir/kv/merge/merge_engine.h"
#include "weir/record/scalars.h"
#include "weir/record/testing/rows.h"
#include "weir/schema/merge_rules.h"
#include "weir/schema/testing/tables.h"

namespace weir {
namespace {

using Table = std::shared_ptr<const TableInfo>;

constexpr ErrorCode kBadTargets = ErrorCode::kInvalidTargetColumn;
const OwnedRow kAbsent;

Table Keyed(const std::string& columns, Properties properties = {}) {
  return MakeTable({.columns = "id INT, " + columns, .primary_key = {"id"}, .properties = std::move(properties)});
}

Table Aggregating(const std::string& columns, const AggregateSpec& function, const char* deletes = "IGNORE") {
  return MakeTable({.columns = "id INT, " + columns,
                    .primary_key = {"id"},
                    .aggregates = {{"a", function}},
                    .properties = {{"table.merge-engine", "aggregation"}, {"table.delete.behavior", deletes}}});
}

// Each write gives the row to store, "unchanged" or "deleted".
class Writer {
 public:
  explicit Writer(Table table, const WriteMode& mode = {})
      : table_(std::move(table)), merger_(Must(RowMerger::Make(*table_, table_->schema_id, mode))) {}

  Result<std::string> TryUpsert(const OwnedRow& stored, OwnedRow row) {
    return Describe(merger_->Upsert(stored, row, arena_), row);
  }
  Result<std::string> TryDelete(const OwnedRow& stored) {
    OwnedRow row(table_->schema().columns.size(), Int(-1));
    return Describe(merger_->Delete(stored, row), row);
  }
  std::string Upsert(const OwnedRow& stored, const OwnedRow& row) { return Must(TryUpsert(stored, row)); }
  std::string Delete(const OwnedRow& stored) { return Must(TryDelete(stored)); }
  bool replaces_rows() const { return merger_->replaces_rows(); }

 private:
  Result<std::string> Describe(const Result<MergeOutcome>& outcome, Row row) const {
    WEIR_RETURN_IF_ERROR(outcome);
    if (*outcome == MergeOutcome::kWritten) return RowText(table_->schema().columns, row);
    return *outcome == MergeOutcome::kDeleted ? "deleted" : "unchanged";
  }

  Table table_;
  std::unique_ptr<RowMerger> merger_;
  Arena arena_;
};

Status Refusal(const Table& table, std::vector<int32_t> targets) {
  return RowMerger::Make(*table, table->schema_id, {std::move(targets)}).status();
}

TEST(DefaultMerge, TheLastRowWinsAndADeleteRemovesIt) {
  Writer writer(Keyed("a INT"));
  EXPECT_EQ(writer.Upsert({Int(1), Int(2)}, {Int(1), kNull}), "1, null");
  EXPECT_EQ(writer.Delete({Int(1), Int(2)}), "deleted");
  EXPECT_EQ(writer.Delete(kAbsent), "unchanged");
  EXPECT_TRUE(writer.replaces_rows());
}

TEST(DefaultMerge, ToNameEveryColumnIsToWriteTheWholeRow) {
  Writer writer(Keyed("a INT NOT NULL"), {{1, 0}});
  EXPECT_EQ(writer.Upsert({Int(1), Int(2)}, {Int(1), Int(3)}), "1, 3");
  EXPECT_TRUE(writer.replaces_rows());
}

TEST(PartialUpdate, OnlyTheTargetsChangeEvenToNull) {
  Writer writer(Keyed("a INT, b INT"), {{0, 2}});
  EXPECT_EQ(writer.Upsert(kAbsent, {Int(1), Int(8), Int(9)}), "1, null, 9");
  EXPECT_EQ(writer.Upsert({Int(1), Int(2), Int(3)}, {Int(1), Int(8), kNull}), "1, 2, null");
  EXPECT_FALSE(writer.replaces_rows());
}

TEST(PartialUpdate, TheKeyAloneInsertsButNeverUpdates) {
  Writer writer(Keyed("a INT"), {{0}});
  EXPECT_EQ(writer.Upsert(kAbsent, {Int(1), Int(8)}), "1, null");
  EXPECT_EQ(writer.Upsert({Int(1), Int(2)}, {Int(1), Int(8)}), "unchanged");
}

TEST(PartialUpdate, ADeleteClearsItsTargetsAndRemovesARowWithNothingElse) {
  Writer writer(Keyed("a INT, b INT"), {{0, 2}});
  EXPECT_EQ(writer.Delete({Int(1), Int(2), Int(3)}), "1, 2, null");
  EXPECT_EQ(writer.Delete({Int(1), kNull, Int(3)}), "deleted");
}

TEST(PartialUpdate, TargetsMustExistAndHoldTheKeyOfATableThatCanBeNull) {
  EXPECT_TRUE(Fails(Refusal(Keyed("a INT"), {1}), kBadTargets, "'id'"));
  EXPECT_TRUE(Fails(Refusal(Keyed("a INT"), {0, 2}), kBadTargets, "column 2"));
  EXPECT_TRUE(Fails(Refusal(Keyed("a INT"), {0, -1}), kBadTargets, "column -1"));
  EXPECT_TRUE(Fails(Refusal(Keyed("a INT NOT NULL, b INT"), {0, 1}), kBadTargets, "'a' is NOT NULL"));
}

TEST(PartialUpdate, AWriterOfAnOlderSchemaLeavesAnAddedColumnAlone) {
  const Table table = WithColumns(*Keyed("a INT"), "b INT");
  Arena arena;
  OwnedRow row = {Int(1), Int(8), kNull};
  Must(Must(RowMerger::Make(*table, SchemaId(1), {{0, 1}}))->Upsert(OwnedRow{Int(1), Int(2), Int(3)}, row, arena));
  EXPECT_EQ(RowText(table->schema().columns, row), "1, 8, 3");
  EXPECT_TRUE(Fails(RowMerger::Make(*table, SchemaId(1), {{0, 2}}), kBadTargets));
  EXPECT_TRUE(Fails(RowMerger::Make(*table, SchemaId(3), {}), ErrorCode::kSchemaNotExist));
}

TEST(AutoIncrement, NoWriteMayTouchTheColumnSoADeleteKeepsTheRow) {
  const Table table = MakeTable({.columns = "id INT, n BIGINT, a INT", .primary_key = {"id"}, .auto_increment = {"n"}});
  EXPECT_TRUE(Fails(Refusal(table, {}), kBadTargets, "'n'"));
  EXPECT_TRUE(Fails(Refusal(table, {0, 1}), kBadTargets, "'n'"));
  Writer writer(table, {{0, 2}});
  EXPECT_EQ(writer.Upsert({Int(1), Int(7), Int(2)}, {Int(1), Int(0), Int(3)}), "1, 7, 3");
  EXPECT_EQ(writer.Delete({Int(1), Int(7), Int(2)}), "1, 7, null");
}

TEST(DeleteBehavior, IgnoreDoesNothingAndDisableFailsEvenForAnAbsentKey) {
  EXPECT_EQ(Writer(Keyed("a INT", {{"table.delete.behavior", "IGNORE"}})).Delete({Int(1), Int(2)}), "unchanged");
  Writer disabled(Keyed("a INT", {{"table.delete.behavior", "DISABLE"}}));
  EXPECT_TRUE(Fails(disabled.TryDelete(kAbsent), ErrorCode::kDeletionDisabled));
}

TEST(Overwrite, ItBypassesTheEngineAndTheDeleteBehaviorButNotTheTargets) {
  const Table table = Aggregating("a INT, b INT", {"sum"}, "DISABLE");
  Writer whole(table, {.overwrite = true});
  EXPECT_EQ(whole.Upsert({Int(1), Int(2), Int(3)}, {Int(1), Int(5), kNull}), "1, 5, null");
  EXPECT_EQ(whole.Delete({Int(1), Int(2), Int(3)}), "deleted");
  EXPECT_EQ(Writer(table, {{0, 1}, true}).Upsert({Int(1), Int(2), Int(3)}, {Int(1), Int(5), kNull}), "1, 5, 3");
}

TEST(FirstRow, OnlyAnInsertCounts) {
  const Table table = Keyed("a INT", {{"table.merge-engine", "first_row"}});
  Writer writer(table);
  EXPECT_EQ(writer.Upsert(kAbsent, {Int(1), Int(2)}), "1, 2");
  EXPECT_EQ(writer.Upsert({Int(1), Int(2)}, {Int(1), Int(3)}), "unchanged");
  EXPECT_EQ(writer.Delete({Int(1), Int(2)}), "unchanged");
  EXPECT_FALSE(writer.replaces_rows());
  EXPECT_TRUE(Fails(Refusal(table, {0, 1}), ErrorCode::kInvalidArgument, "partial update"));
}

Table VersionedBy(const std::string& type) {
  return Keyed("v " + type, {{"table.merge-engine", "versioned"}, {"table.merge-engine.versioned.ver-column", "v"}});
}

TEST(Versioned, ARowWinsUnlessItsVersionIsLowerAndNullIsLowest) {
  Writer writer(VersionedBy("INT"));
  const std::vector<Value> ascending = {kNull, Int(INT32_MIN + 1), Int(0), Int(5)};
  for (size_t stored = 0; stored < ascending.size(); ++stored) {
    for (size_t sent = 0; sent < ascending.size(); ++sent) {
      EXPECT_EQ(writer.Upsert({Int(1), ascending[stored]}, {Int(1), ascending[sent]}) == "unchanged", sent < stored);
    }
  }
  EXPECT_TRUE(Fails(Refusal(VersionedBy("INT"), {0}), ErrorCode::kInvalidArgument, "partial update"));
}

TEST(Versioned, NullTiesWithTheLowestInteger) {
  const auto loses = [](const char* type, Value stored, Value sent) {
    return Writer(VersionedBy(type)).Upsert({Int(1), stored}, {Int(1), sent}) == "unchanged";
  };
  EXPECT_FALSE(loses("INT", Int(INT32_MIN), kNull));
  EXPECT_FALSE(loses("INT", kNull, Int(INT32_MIN)));
  EXPECT_FALSE(loses("BIGINT", Int(INT64_MIN), kNull));
  EXPECT_TRUE(loses("BIGINT", Int(INT32_MIN), kNull));
}

TEST(Versioned, TimesAreComparedAsTheyWillBeStored) {
  const auto loses = [](const char* type, Value stored, Value sent) {
    return Writer(VersionedBy(type)).Upsert({Int(1), stored}, {Int(1), sent}) == "unchanged";
  };
  EXPECT_TRUE(loses("TIMESTAMP(9)", Value::Timestamp(5, 2), Value::Timestamp(5, 1)));
  EXPECT_FALSE(loses("TIMESTAMP(0)", Value::Timestamp(-1000, 0), Value::Timestamp(-1500, 0)));
}

TEST(Aggregation, AColumnWithNoFunctionKeepsItsLastValueThatIsNotNull) {
  Writer writer(Aggregating("a INT, b INT", {"sum"}));
  EXPECT_EQ(writer.Upsert(kAbsent, {Int(1), Int(2), Int(3)}), "1, 2, 3");
  EXPECT_EQ(writer.Upsert({Int(1), Int(2), Int(3)}, {Int(1), Int(2), kNull}), "1, 4, 3");
  EXPECT_EQ(writer.Upsert({Int(1), Int(2), Int(3)}, {Int(1), kNull, Int(4)}), "1, 2, 4");
}

TEST(Aggregation, OnlyTargetsAreFoldedOrDeleted) {
  Writer writer(Aggregating("a INT, b INT", {"sum"}, "ALLOW"), {{0, 2}});
  EXPECT_EQ(writer.Upsert({Int(1), Int(2), Int(3)}, {Int(1), Int(50), Int(4)}), "1, 2, 4");
  EXPECT_EQ(writer.Delete({Int(1), Int(2), Int(3)}), "1, 2, null");
}

Result<std::string> Fold(const AggregateSpec& function, const std::string& type, Value stored, Value sent) {
  WEIR_ASSIGN_OR_RETURN(const std::string row,
                        Writer(Aggregating("a " + type, function)).TryUpsert({Int(1), stored}, {Int(1), sent}));
  return row.substr(std::string_view("1, ").size());
}

TEST(Aggregation, EachFunctionFoldsAsFlussDoes) {
  const auto decimal = Value::Decimal;
  const auto real = Value::Float64;
  const std::tuple<const char*, const char*, Value, Value, const char*> cases[] = {
      {"sum", "TINYINT", Int(127), Int(1), "-128"},
      {"sum", "BIGINT", Int(INT64_MAX), Int(2), "-9223372036854775807"},
      {"sum", "FLOAT", Value::Float32(16'777'216), Value::Float32(1), "1.6777216e+07"},
      {"sum", "INT", kNull, Int(3), "3"},
      {"sum", "DECIMAL(3, 1)", decimal(998), decimal(1), "999"},
      {"sum", "DECIMAL(3, 1)", decimal(999), decimal(1), "null"},
      {"sum", "DECIMAL(38, 0)", decimal(PowerOfTen(38) - 1), decimal(PowerOfTen(38) - 1), "null"},
      {"product", "SMALLINT", Int(300), Int(-300), "-24464"},
      {"product", "INT", Int(65'536), Int(65'537), "65536"},
      {"product", "DOUBLE", real(1.5), real(-2), "-3"},
      {"product", "DECIMAL(4, 1)", decimal(15), decimal(-3), "-5"},
      {"product", "DECIMAL(4, 1)", decimal(14), decimal(3), "4"},
      {"product", "DECIMAL(4, 0)", decimal(100), decimal(100), "null"},
      {"product", "DECIMAL(38, 37)", decimal(2 * PowerOfTen(37)), decimal(-3 * PowerOfTen(37)),
       "-60000000000000000000000000000000000000"},
      {"product", "DECIMAL(38, 1)", decimal(PowerOfTen(37)), decimal(PowerOfTen(37)), "null"},
      {"max", "DOUBLE", real(-0.0), real(0), "0"},
      {"min", "DOUBLE", real(0), real(-0.0), "-0"},
      {"min", "DOUBLE", real(-NAN), real(INFINITY), "inf"},
      {"max", "STRING", Text("z"), Text("é"), R"("\xc3\xa9")"},
      {"min", "DECIMAL(30, 0)", decimal(1), decimal(-1), "-1"},
      {"max", "TIMESTAMP(9)", Value::Timestamp(1, 5), Value::Timestamp(1, 4), "1+5"},
      {"min", "DATE", Int(3), kNull, "3"},
      {"last_value", "INT", Int(1), kNull, "null"},
      {"last_value", "INT", Int(1), Int(2), "2"},
      {"last_value_ignore_nulls", "INT", Int(1), kNull, "1"},
      {"first_value", "INT", Int(1), Int(2), "1"},
      {"first_value", "INT", kNull, Int(2), "2"},
      {"first_value_ignore_nulls", "INT", Int(1), Int(2), "1"},
      {"listagg", "STRING", Text(""), Text("b"), R"(",b")"},
      {"string_agg", "STRING", Text("a"), Text("b"), R"("a,b")"},
      {"bool_and", "BOOLEAN", Int(1), Int(0), "0"},
      {"bool_and", "BOOLEAN", Int(1), Int(1), "1"},
      {"bool_or", "BOOLEAN", Int(1), Int(0), "1"},
  };
  for (const auto& [function, type, stored, sent, expected] : cases) {
    EXPECT_EQ(Must(Fold({function}, type, stored, sent)), expected) << function << " of " << type;
  }
  EXPECT_EQ(Must(Fold({"listagg", {{"delimiter", "; "}}}, "STRING", Text("a"), Text("b"))), R"("a; b")");
}

TEST(Aggregation, ABadValueFailsTheWriteRatherThanSpoilTheColumn) {
  constexpr ErrorCode kCode = ErrorCode::kInvalidArgument;
  EXPECT_TRUE(Fails(Fold({"sum"}, "DECIMAL(2, 0)", Value::Decimal(1), Value::Decimal(100)), kCode, "column 'a'"));
  for (const char* function : {"rbm32", "rbm64"}) {
    EXPECT_TRUE(
        Fails(Writer(Aggregating("a BYTES", {function})).TryUpsert(kAbsent, {Int(1), Text("junk")}), kCode, "'a'"));
    EXPECT_TRUE(Fails(Fold({function}, "BYTES", kNull, Text("junk")), kCode, "bitmap"));
  }
}

TEST(Registry, EveryNameThatATableMayUseIsImplemented) {
  for (const AggregateRule& rule : AggregateRules()) {
    EXPECT_TRUE(IsOk(MakeAggregateFunction({DataType(), AggregateSpec{std::string(rule.name)}})));
  }
  for (const MergeEngineRule& rule : MergeEngineRules()) {
    TableInfo table = *VersionedBy("INT");
    table.options.merge_engine = rule.name;
    EXPECT_TRUE(IsOk(MakeMergeEngine({table})));
  }
}

}  // namespace
}  // namespace weir
