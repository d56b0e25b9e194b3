#include "weir/record/projection.h"

#include "weir/base/testing/matchers.h"
#include "weir/record/log_batch_reader.h"
#include "weir/record/testing/rows.h"
#include "weir/schema/testing/tables.h"

namespace weir {
namespace {

constexpr const char* kCodecNames[] = {"NONE", "ZSTD", "LZ4_FRAME"};

// Null where `all` is too short.
template <typename T>
std::vector<T> Pick(const std::vector<T>& all, const std::vector<int32_t>& positions) {
  std::vector<T> picked;
  picked.reserve(positions.size());
  for (const size_t position : positions) picked.push_back(position < all.size() ? all[position] : T());
  return picked;
}

TEST(Projection, RandomColumnsHaveTheirValuesAndThoseAddedLaterAreNull) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    RandomRows random(seed);
    TableSpec spec{.columns = "id INT, " + random.Columns(1 + seed % 6, /*depth=*/3)};
    if (seed % 2 == 0) spec.primary_key = {"id"};
    spec.properties["table.log.arrow.compression.type"] = kCodecNames[seed % 3];
    const auto writers_table = MakeTable(spec);
    std::vector<OwnedRow> rows = random.RowsOf(writers_table->schema().columns, random.Below(90));
    const std::string batch = BuildLogBatch(*writers_table, rows);

    spec.properties["table.log.arrow.compression.type"] = kCodecNames[random.Below(3)];
    const auto table = WithColumns(*MakeTable(spec), fmt::format("x ROW<{}>, y STRING", random.Columns(3, 2)));
    std::vector<int32_t> columns;
    for (size_t i = 0; i < table->schema().columns.size(); ++i) {
      if (random.Below(2) == 0 || (columns.empty() && i + 1 == table->schema().columns.size())) columns.push_back(i);
    }
    const std::vector<Field> fields = Pick(table->schema().columns, columns);
    for (OwnedRow& row : rows) row = Pick(row, columns);

    const std::string projected = Must(ProjectLogBatch(table, columns, batch));
    ASSERT_EQ(Must(LogBatchHeader::Parse(projected)).size_bytes, projected.size());
    ASSERT_EQ(Must(LogBatchText(projected, LogFormat::kArrow, fields)), RowsText(fields, rows)) << "seed " << seed;
  }
}

TEST(Projection, NeighbouringColumnsAreOneRangeAndChangeTypesAreKept) {
  const auto table = MakeTable({.columns = "a INT, b STRING, c INT, d INT", .primary_key = {"a"}});
  const std::string batch = BuildLogBatch(*table, std::vector<OwnedRow>(2, {Int(1), Text("x"), Int(3), Int(4)}));
  ProjectedBatch parts;
  ASSERT_TRUE(IsOk(Must(Projection::Make(table, std::vector{0, 1, 3}))->Apply(batch, parts)));
  EXPECT_EQ(parts.ranges.size(), 2);
  EXPECT_TRUE(parts.tail.empty());
  EXPECT_EQ(parts.head.view().substr(LogBatchHeader::kBytes, 2), "\1\1");
}

TEST(Projection, ABatchOfALaterSchemaStillHasTheOlderColumns) {
  const auto table = MakeTable({.columns = "a INT, b INT"});
  const std::string batch =
      BuildLogBatch(*WithColumns(*table, "c INT"), std::vector<OwnedRow>{{Int(1), Int(2), Int(3)}});
  const std::string projected = Must(ProjectLogBatch(table, std::vector{1}, batch));
  EXPECT_EQ(Must(LogBatchText(projected, LogFormat::kArrow, MakeSchema("b INT").columns)).at(0), "2");
}

TEST(Projection, ColumnsMustBeAscendingPositionsOfAnArrowLog) {
  constexpr ErrorCode kCode = ErrorCode::kInvalidColumnProjection;
  const auto table = MakeTable({.columns = "a INT, b INT"});
  for (const auto& columns : std::vector<std::vector<int32_t>>{{}, {1, 0}, {0, 0}, {-1}, {0, 2}}) {
    EXPECT_TRUE(Fails(Projection::Make(table, columns), kCode));
  }
  const auto indexed = MakeTable({.columns = "a INT", .properties = {{"table.log.format", "INDEXED"}}});
  EXPECT_TRUE(Fails(Projection::Make(indexed, std::vector{0}), kCode, "ARROW"));
}

TEST(Projection, ADamagedOrForeignHeadIsCorrupt) {
  const auto table = MakeTable({.columns = "a INT, b INT"});
  const std::vector<OwnedRow> rows = {{Text("x")}};
  std::string batch = BuildLogBatch(*MakeTable({.columns = "s STRING"}), rows);
  EXPECT_TRUE(Fails(ProjectLogBatch(table, std::vector{0}, batch), ErrorCode::kCorruptRecord, "any schema"));
  batch[LogBatchHeader::kBytes] = 0;
  EXPECT_TRUE(Fails(ProjectLogBatch(table, std::vector{0}, batch), ErrorCode::kCorruptRecord));
}

}  // namespace
}  // namespace weir
