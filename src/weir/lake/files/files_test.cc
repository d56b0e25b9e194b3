// Tests of columns.h, keys.h and parquet.h.
#include <cmath>
#include <map>

#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include "weir/base/testing/matchers.h"
#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/keys.h"
#include "weir/lake/testing/changes.h"
#include "weir/lake/testing/test_warehouse.h"
#include "weir/record/arrow_bridge.h"
#include "weir/schema/testing/tables.h"

namespace weir::lake {
namespace {

using Array = std::shared_ptr<arrow::Array>;
using Type = std::shared_ptr<arrow::DataType>;
using arrow::TimeUnit;
using ::testing::ElementsAre;

Array Parse(const Type& type, std::string_view json) {
  return Must(FromArrow(arrow::json::ArrayFromJSONString(type, json)));
}

Batch BatchOfOne(const Array& column) {
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("c", column->type())}), column->length(), {column});
}

Result<Array> ConformOne(const Array& column, const Type& type) {
  WEIR_ASSIGN_OR_RETURN(const Batch rows,
                        Conform(arrow::schema({arrow::field("c", type)}), {&column, 1}, column->length()));
  WEIR_RETURN_IF_ERROR(FromArrow(rows->ValidateFull()));
  return rows->column(0);
}

::testing::AssertionResult Becomes(const Array& column, const Type& type, std::string_view json) {
  const Array conformed = Must(ConformOne(column, type));
  if (conformed->Equals(Parse(type, json))) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << conformed->ToString();
}

// The same values, of which the second is hidden by a null.
Array WithSecondNull(const Array& column) {
  const auto data = column->data()->Copy();
  data->buffers[0] = arrow::Buffer::FromString("\xfd");
  data->null_count = 1;
  return arrow::MakeArray(data);
}

TEST(Conform, RoundsTimesDownEvenBefore1970) {
  const Array nanos = Parse(arrow::timestamp(TimeUnit::NANO), "[7, -1, 1999, null, -1000]")->Slice(1);
  EXPECT_TRUE(Becomes(nanos, arrow::timestamp(TimeUnit::MICRO, "UTC"), "[-1, 1, null, -1]"));
  EXPECT_TRUE(
      Becomes(Parse(arrow::time32(TimeUnit::SECOND), "[86399]"), arrow::time64(TimeUnit::MICRO), "[86399000000]"));
  EXPECT_TRUE(Becomes(Parse(arrow::time64(TimeUnit::NANO), "[2999999]"), arrow::time32(TimeUnit::MILLI), "[2]"));
}

TEST(Conform, NamesTheColumnOfAValueThatDoesNotFit) {
  const auto fails = [](const Type& from, std::string_view json, const Type& to) {
    return Fails(ConformOne(Parse(from, json), to), ErrorCode::kCorruptRecord, "'c'");
  };
  EXPECT_TRUE(fails(arrow::int32(), "[128]", arrow::int8()));
  EXPECT_TRUE(fails(arrow::timestamp(TimeUnit::SECOND), "[10000000000]", arrow::timestamp(TimeUnit::NANO)));
  EXPECT_TRUE(fails(arrow::binary(), R"(["abc"])", arrow::fixed_size_binary(2)));
  EXPECT_TRUE(fails(arrow::list(arrow::int8()), "[[1]]", arrow::fixed_size_list(arrow::int8(), 2)));
  EXPECT_TRUE(fails(arrow::list(arrow::int8()), "[[null]]", arrow::list(arrow::field("e", arrow::int8(), false))));
  EXPECT_TRUE(fails(arrow::utf8(), R"(["1"])", arrow::int32()));
}

TEST(Conform, IgnoresWhatIsBeneathANullOrOutsideASlice) {
  const Array lists = Parse(arrow::list(arrow::int32()), "[[1], [1000], [2, 3], [1000]]");
  EXPECT_TRUE(Becomes(WithSecondNull(lists)->Slice(0, 3), arrow::list(arrow::int8()), "[[1], null, [2, 3]]"));
  const Array rows = Parse(arrow::struct_({{"a", arrow::int32()}}), "[[1000], [1000], [2]]");
  EXPECT_TRUE(Becomes(WithSecondNull(rows)->Slice(1), arrow::struct_({{"b", arrow::int8()}}), "[null, [2]]"));
}

TEST(Conform, ConvertsBetweenFixedAndVariableSizes) {
  const Type fixed = arrow::fixed_size_list(arrow::float32(), 2);
  const Type variable = arrow::list(arrow::float32());
  EXPECT_TRUE(Becomes(Parse(variable, "[[0], [1, 2], null, [3, null]]")->Slice(1), fixed, "[[1, 2], null, [3, null]]"));
  EXPECT_TRUE(Becomes(Parse(fixed, "[[0, 0], null, [3, 4]]")->Slice(1), variable, "[null, [3, 4]]"));
  EXPECT_TRUE(Becomes(Parse(arrow::fixed_size_binary(2), R"(["ab", null, "cd"])")->Slice(1), arrow::binary(),
                      R"([null, "cd"])"));
}

TEST(Conform, DoesNotCopyValuesThatNeedNoConversion) {
  const Array lists = Parse(arrow::list(arrow::timestamp(TimeUnit::MILLI)), "[[1], null, [2]]");
  const Array renamed =
      Must(ConformOne(lists, arrow::list(arrow::field("element", arrow::timestamp(TimeUnit::MILLI, "UTC")))));
  EXPECT_EQ(renamed->data()->child_data[0]->buffers[1], lists->data()->child_data[0]->buffers[1]);
}

TEST(SizeBytesOf, CountsOnlyTheRowsOfASlice) {
  const Batch rows = BatchOfOne(Parse(arrow::list(arrow::utf8()), R"([["a long first one"], ["ab", "c"]])"));
  EXPECT_EQ(SizeBytesOf(*rows->Slice(1)), 4 + 8 + 3);
}

// As Java compares them, and with no use of Keys.
std::weak_ordering Compare(const DataType& type, const Value& left, const Value& right) {
  const auto rank = [](double number) {
    return std::tuple(std::isnan(number), std::isnan(number) ? 0 : number,
                      !std::isnan(number) && !std::signbit(number));
  };
  const auto floats = [&rank](double a, double b) { return (rank(a) > rank(b)) <=> (rank(a) < rank(b)); };
  switch (type.kind) {
    case TypeKind::kFloat:
      return floats(left.float32(), right.float32());
    case TypeKind::kDouble:
      return floats(left.float64(), right.float64());
    case TypeKind::kDecimal:
      return left.decimal() <=> right.decimal();
    case TypeKind::kChar:
    case TypeKind::kString:
    case TypeKind::kBinary:
    case TypeKind::kBytes:
      return left.bytes() <=> right.bytes();
    default:
      return std::pair(left.millis(), left.nanos()) <=> std::pair(right.millis(), right.nanos());
  }
}

TEST(Keys, AreOrderedAsTheirColumnsAre) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    std::vector<Field> columns = MakeSchema(random.Columns(3, 0)).columns;
    for (Field& column : columns) column.type.nullable = false;
    // Drawn from a few values, so that rows tie in their first columns.
    const std::vector<OwnedRow> few = random.RowsOf(columns, 4);
    std::vector<OwnedRow> rows(41);
    for (OwnedRow& row : rows) row = {few[random.Below(4)][0], few[random.Below(4)][1], few[random.Below(4)][2]};
    const std::vector<int32_t> key = {2, 0, 1};
    const auto is_below = [&](int64_t left, int64_t right) {
      for (const int32_t place : key) {
        const auto order = Compare(columns[place].type, rows[left + 1][place], rows[right + 1][place]);
        if (order != 0) return order < 0;
      }
      return false;
    };
    std::vector<int64_t> order(40);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, is_below);
    std::vector<int64_t> last;
    for (const int64_t row : order) {
      if (!last.empty() && !is_below(last.back(), row)) last.pop_back();
      last.push_back(row);
    }

    const Keys keys = Must(Keys::Of(*BatchOf(columns, rows)->Slice(1), key));
    ASSERT_EQ(keys.Order(), order);
    ASSERT_EQ(keys.LastOfEach(order), last);
  }
}

TEST(Keys, PutAStringBeforeOneThatItBeginsWhateverFollows) {
  using namespace std::string_view_literals;
  const std::vector<OwnedRow> rows = {
      {Text("a\0\0"sv), Int(0)}, {Text("a\0"sv), Int(127)}, {Text("a"), Int(127)}, {Text("a\1"), Int(-128)}};
  const Batch batch = BatchOf(MakeSchema("s BYTES, n TINYINT").columns, rows);
  EXPECT_THAT(Must(Keys::Of(*batch, std::vector{0, 1})).Order(), ElementsAre(2, 1, 0, 3));
  EXPECT_THAT(Must(Keys::Of(*batch, std::vector{0})).Order(), ElementsAre(2, 1, 0, 3));
}

TEST(Keys, RefuseANull) {
  EXPECT_TRUE(
      Fails(Keys::Of(*BatchOfOne(Parse(arrow::int8(), "[null]")), std::vector{0}), ErrorCode::kCorruptRecord, "'c'"));
}

TEST(Gather, JoinsChangesUpToTheSizeAndLosesNone) {
  const auto table = MakeTable({.columns = "n BIGINT"});
  ListedChanges changes = ListedChanges::Adding(*table, {{Int(1)}, {Int(2)}, {Int(3)}, {Int(4)}, {Int(5)}}, 10, 2);
  const Changes first = *Must(Gather(changes, 60));
  EXPECT_THAT(BatchText(table->schema().columns, first.rows), ElementsAre("1", "2", "3", "4"));
  EXPECT_TRUE(first.offsets->Equals(Parse(arrow::int64(), "[10, 11, 12, 13]")));
  EXPECT_EQ(first.types.size(), 4);
  EXPECT_THAT(BatchText(table->schema().columns, Must(Gather(changes, 60))->rows), ElementsAre("5"));
  EXPECT_FALSE(Must(Gather(changes, 60)));
}

class Sliced final : public BatchReader {
 public:
  Sliced(Batch rows, int64_t step) : rows_(std::move(rows)), step_(step) {}
  Result<Batch> Next() override {
    return next_ >= rows_->num_rows() ? Batch() : rows_->Slice(std::exchange(next_, next_ + step_), step_);
  }

 private:
  const Batch rows_;
  const int64_t step_;
  int64_t next_ = 0;
};

TEST(MergeByKey, KeepsTheNewestRowOfEachKeyInOrder) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    const std::vector<Field> columns = MakeSchema("k INT, sequence BIGINT, " + random.Columns(2, 2)).columns;
    const bool by_sequence = seed % 2 == 0;
    std::map<int64_t, OwnedRow> newest;
    std::vector<std::unique_ptr<BatchReader>> runs(random.Below(6));
    for (auto& run : runs) {
      std::vector<OwnedRow> rows;
      const size_t gap = 1 + random.Below(8);
      for (int64_t key = random.Below(80) - 40; key < 30; key += 1 + random.Below(gap)) {
        OwnedRow& row = rows.emplace_back(random.RowOf(columns));
        row[0] = Int(key);
        row[1] = Int(random.Below(3));
        if (!by_sequence || !newest.contains(key) || newest[key][1].integer() <= row[1].integer()) newest[key] = row;
      }
      run = std::make_unique<Sliced>(BatchOf(columns, rows), 1 + random.Below(20));
    }
    std::vector<std::string> expected;
    expected.reserve(newest.size());
    for (const auto& [key, row] : newest) expected.push_back(RowText(columns, row));
    const auto merged = MergeByKey(std::move(runs), {0}, by_sequence ? std::optional(1) : std::nullopt);
    ASSERT_EQ(Must(BatchText(columns, *merged)), expected);
  }
}

TEST(MergeByKey, RefusesARunThatIsOutOfOrder) {
  for (const int64_t step : {2, 3}) {
    std::vector<std::unique_ptr<BatchReader>> runs;
    runs.push_back(std::make_unique<Sliced>(BatchOfOne(Parse(arrow::int32(), "[1, 2, 2]")), step));
    const auto merged = MergeByKey(std::move(runs), {0}, std::nullopt);
    EXPECT_TRUE(Fails(BatchText(MakeSchema("c INT").columns, *merged), ErrorCode::kCorruptRecord, "order"));
  }
}

class Parquet : public ::testing::Test {
 protected:
  Result<FileSummary> Write(const Batch& rows, const ParquetOptions& options = {}, int64_t step = 1'000'000) {
    WEIR_ASSIGN_OR_RETURN(const auto writer, ParquetWriter::Create(file, rows->schema(), options));
    for (int64_t first = 0; first < rows->num_rows(); first += step) {
      WEIR_RETURN_IF_ERROR(writer->Write(rows->Slice(first, step)));
    }
    return writer->Finish();
  }
  std::string Stored() const { return std::string(Must(file.Get())->view()); }
  Result<Batch> ReadAll(const std::shared_ptr<arrow::Schema>& schema) const {
    WEIR_ASSIGN_OR_RETURN(const auto reader, ReadParquet(file, Stored().size(), schema));
    std::vector<Batch> batches;
    do {
      WEIR_ASSIGN_OR_RETURN(batches.emplace_back(), reader->Next());
    } while (batches.back());
    batches.pop_back();
    return batches.empty() ? Batch() : Concatenate(batches);
  }
  std::shared_ptr<parquet::FileMetaData> Footer() const {
    return parquet::ReadMetaData(std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(Stored())));
  }
  // Numbers that do not compress.
  static Batch Noise(int64_t count) {
    std::vector<uint64_t> numbers(count);
    std::ranges::generate(numbers, std::mt19937_64(1));
    return BatchOfOne(std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(numbers))));
  }

  TestWarehouse warehouse;
  const Location file = warehouse.root() / "data.parquet";
};

// Parquet has no unit as coarse as a second.
void MakeSecondsMillis(std::vector<Field>& fields) {
  for (Field& field : fields) {
    const TypeKind kind = field.type.kind;
    if (kind == TypeKind::kTime || kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampLtz) {
      field.type.precision = std::max(field.type.precision, 3);
    }
    MakeSecondsMillis(field.type.children);
  }
}

TEST_F(Parquet, ReturnsRowsOfEveryTypeAndTheirExactBounds) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    RandomRows random(seed);
    std::vector<Field> columns = MakeSchema(random.Columns(5, static_cast<int>(seed % 4))).columns;
    MakeSecondsMillis(columns);
    const std::vector<OwnedRow> rows = random.RowsOf(columns, random.Below(60));
    const Batch batch = BatchOf(columns, rows);
    const FileSummary summary = Must(Write(
        batch,
        {.row_group_bytes = 1 + random.Below(2000), .int96_nanos = seed % 3 == 0, .fixed_decimals = seed % 5 == 0},
        1 + random.Below(30)));
    ASSERT_EQ(Must(ParquetText(columns, file)), RowsText(columns, rows));
    ASSERT_EQ(summary.size_bytes, Stored().size());
    ASSERT_EQ(summary.row_count, rows.size());

    for (int32_t place = 0; place < std::ssize(columns); ++place) {
      const DataType& type = columns[place].type;
      std::vector<int64_t> ordered;
      int64_t nan_count = 0;
      for (int64_t row = 0; row < std::ssize(rows); ++row) {
        const Value& value = rows[row][place];
        if (value.is_null()) continue;
        const bool is_nan = (type.kind == TypeKind::kFloat && std::isnan(value.float32())) ||
                            (type.kind == TypeKind::kDouble && std::isnan(value.float64()));
        nan_count += is_nan ? 1 : 0;
        if (!is_nan && type.children.empty()) ordered.push_back(row);
      }
      std::ranges::sort(ordered,
                        [&](int64_t a, int64_t b) { return Compare(type, rows[a][place], rows[b][place]) < 0; });
      const ColumnSummary& column = summary.columns[place];
      ASSERT_EQ(column.null_count, batch->column(place)->null_count());
      ASSERT_EQ(column.nan_count, nan_count);
      ASSERT_EQ(column.lowest.has_value(), !ordered.empty());
      if (ordered.empty()) continue;
      for (const auto& [bound, row] : {std::pair(*column.lowest, ordered.front()), {*column.highest, ordered.back()}}) {
        ColumnSummary alone;
        alone.Add(*batch->column(place)->Slice(row, 1));
        ASSERT_TRUE(bound.integer == alone.lowest->integer && bound.bytes == alone.lowest->bytes);
        ASSERT_EQ(std::bit_cast<uint64_t>(bound.real), std::bit_cast<uint64_t>(alone.lowest->real));
      }
    }
  }
}

TEST_F(Parquet, BoundsAreWholeAndTellTheZerosApart) {
  const std::string long_text(10'000, '\xff');
  const std::vector<OwnedRow> rows = {{Text(long_text), Value::Float64(0.0), Value::Decimal(-5)},
                                      {Text("a"), Value::Float64(-0.0), kNull},
                                      {kNull, Value::Float64(NAN), Value::Decimal(7)}};
  const auto columns = Must(Write(BatchOf(MakeSchema("s BYTES, f DOUBLE, d DECIMAL(30, 2)").columns, rows))).columns;
  EXPECT_EQ(columns[0].lowest->bytes, "a");
  EXPECT_EQ(columns[0].highest->bytes, long_text);
  EXPECT_TRUE(std::signbit(columns[1].lowest->real) && !std::signbit(columns[1].highest->real));
  EXPECT_TRUE(columns[2].lowest->integer == -5 && columns[2].highest->integer == 7);
}

TEST_F(Parquet, WritesWhatHasValuesOrNullsBeneathItsNulls) {
  const Type required = arrow::struct_({arrow::field("a", arrow::utf8(), false)});
  const auto rows = Parse(arrow::struct_({{"a", arrow::utf8()}}), R"([["x"], [null], ["y"]])")->data();
  rows->type = required;
  for (const Array& column : {arrow::MakeArray(rows), Parse(arrow::list(arrow::int8()), "[[1], [2], [3]]")}) {
    const Batch batch = BatchOfOne(WithSecondNull(column));
    Must(Write(batch));
    EXPECT_TRUE(Must(ReadAll(batch->schema()))->Equals(*batch));
  }
}

TEST_F(Parquet, HasTheLayoutThatItsOptionsAskFor) {
  const auto columns = MakeSchema("a TIMESTAMP(3), b ARRAY<TIMESTAMP(9)>, c DECIMAL(9, 2), d MAP<INT, INT>").columns;
  const auto types = [this] {
    const auto footer = Footer();
    std::vector<std::string> found;
    for (int leaf = 0; leaf < footer->num_columns(); ++leaf) {
      const parquet::ColumnDescriptor& column = *footer->schema()->Column(leaf);
      found.push_back(column.path()->ToDotString() + " " + parquet::TypeToString(column.physical_type()));
    }
    return found;
  };
  Must(Write(BatchOf(columns, {})));
  EXPECT_THAT(types(), ElementsAre("a INT64", "b.list.element INT64", "c INT32", "d.key_value.key INT32",
                                   "d.key_value.value INT32"));
  EXPECT_EQ(Footer()->key_value_metadata(), nullptr);
  Must(Write(BatchOf(columns, {}), {.int96_nanos = true, .fixed_decimals = true, .footer = {{"k", "v"}}}));
  EXPECT_THAT(types(), ElementsAre("a INT64", "b.list.element INT96", "c FIXED_LEN_BYTE_ARRAY", "d.key_value.key INT32",
                                   "d.key_value.value INT32"));
  EXPECT_NE(Footer()->key_value_metadata(), nullptr);
}

TEST_F(Parquet, FindsColumnsByIdThenByNameAndMakesUpTheRest) {
  const auto field = [](const std::string& name) { return arrow::field(name, arrow::int32()); };
  const auto one = [](std::string_view json) { return Parse(arrow::int32(), json); };
  Must(Write(
      arrow::RecordBatch::Make(arrow::schema({WithFieldId(field("a"), 1), WithFieldId(field("b"), 2), field("c")}), 1,
                               {one("[1]"), one("[2]"), one("[3]")})));
  const Batch read = Must(ReadAll(arrow::schema(
      {WithFieldId(field("c"), 9), WithFieldId(field("renamed"), 2), WithFieldId(field("a"), 7), field("b")})));
  EXPECT_THAT(BatchText(MakeSchema("w INT, x INT, y INT, z INT").columns, read), ElementsAre("3, 2, null, 2"));
  EXPECT_EQ(Must(ReadAll(arrow::schema({field("absent")})))->column(0)->null_count(), 1);
}

TEST_F(Parquet, ALargeFileHasRowGroupsOfTheSizeAskedForAndKnowsItsSize) {
  const Batch rows = Noise(500'000);
  const auto writer = Must(ParquetWriter::Create(file, rows->schema(), {.row_group_bytes = kMiB}));
  Must(writer->Write(rows));
  const auto estimate = static_cast<double>(writer->size_bytes());
  EXPECT_NEAR(estimate, Must(writer->Finish()).size_bytes, 20'000);
  EXPECT_THAT(Footer()->num_row_groups(), ::testing::AnyOf(3, 4));
  EXPECT_TRUE(Must(ReadAll(rows->schema()))->Equals(*rows));
}

TEST_F(Parquet, EveryCodecIsReadBack) {
  for (const char* codec : {"zstd", "SNAPPY", "gzip", "lz4", "none", "uncompressed"}) {
    Must(Write(Noise(10), {.codec = codec}));
    EXPECT_TRUE(Must(ReadAll(Noise(0)->schema()))->Equals(*Noise(10))) << codec;
  }
  EXPECT_TRUE(Fails(CheckCodec("lzo"), ErrorCode::kInvalidConfig, "zstd"));
}

TEST_F(Parquet, AFileThatIsMissingOrDamagedIsNamed) {
  const Batch rows = Noise(1000);
  EXPECT_TRUE(Fails(ReadParquet(file, 100, rows->schema()), ErrorCode::kCorruptRecord, "data.parquet"));
  Must(Write(rows));
  std::string bytes = Stored();
  Must(file.Put(bytes.substr(0, bytes.size() - 1)));
  EXPECT_TRUE(Fails(ReadAll(rows->schema()), ErrorCode::kCorruptRecord, "data.parquet"));
  bytes[4000] ^= 1;
  Must(file.Put(bytes));
  EXPECT_TRUE(Fails(ReadAll(rows->schema()), ErrorCode::kCorruptRecord, "data.parquet"));
}

TEST_F(Parquet, AFailureOfTheStoreStaysOne) {
  const Batch rows = Noise(500'000);
  const uint64_t size_bytes = Must(Write(rows)).size_bytes;
  const auto reader = Must(ReadParquet(file, size_bytes, rows->schema()));
  // A folder in its place cannot be read, and yet is not missing.
  Must(file.Remove());
  Must((file / "inner").Put("x"));
  EXPECT_TRUE(Fails(BatchText(MakeSchema("c BIGINT").columns, *reader), ErrorCode::kStorage));

  Must((file / "inner").Remove());
  Must(file.Remove());
  warehouse.files().SetHook([](auto, const auto&) -> Status { return Error(ErrorCode::kStorage, "no space"); });
  EXPECT_TRUE(Fails(Write(rows, {.row_group_bytes = kMiB}), ErrorCode::kStorage, "no space"));
  EXPECT_TRUE(Fails(Write(rows), ErrorCode::kStorage, "no space"));
  EXPECT_TRUE(Fails(Write(Noise(1)), ErrorCode::kStorage, "no space"));
}

}  // namespace
}  // namespace weir::lake
