#include "weir/record/kv_batch.h"

#include "weir/base/testing/matchers.h"
#include "weir/record/testing/rows.h"

namespace weir {
namespace {

constexpr size_t kKvCountAt = 24;

std::string TwoRecords() {
  KvBatchBuilder builder(SchemaId(3));
  builder.Add({"k", "row"});
  builder.Add({"gone", ""});
  return std::string(builder.Finish(WriterId(5), 6).view());
}

TEST(KvBatch, ItsBytesAreThoseOfTheProtocol) {
  const std::string bytes = TwoRecords();
  EXPECT_EQ(bytes.substr(0, 5), FromHex("2a000000 00"));
  EXPECT_EQ(bytes.substr(9),
            FromHex("0300 00 0500000000000000 06000000 02000000 05000000 016b726f77 05000000 04676f6e65"));

  const KvBatch batch = Must(KvBatch::Parse(bytes));
  EXPECT_EQ(std::tuple(batch.schema_id, batch.writer, batch.sequence), std::tuple(SchemaId(3), WriterId(5), 6));
  ASSERT_EQ(batch.records.size(), 2);
  EXPECT_EQ(batch.records[0].row, "row");
  EXPECT_EQ(batch.records[1].key, "gone");
  EXPECT_EQ(batch.records[1].row, "");
}

TEST(KvBatch, AFinishedBuilderStartsAgain) {
  KvBatchBuilder builder(SchemaId(1));
  builder.Add({"k", "row"});
  builder.Finish(kNoWriter, -1);
  EXPECT_TRUE(Must(KvBatch::Parse(builder.Finish(kNoWriter, -1).view())).records.empty());
}

TEST(KvBatch, NoByteCanChangeOrGoUnnoticed) {
  const std::string bytes = TwoRecords();
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] ^= 4;
    EXPECT_FALSE(KvBatch::Parse(damaged).ok()) << i;
    EXPECT_TRUE(Fails(KvBatch::Parse(bytes.substr(0, i)), ErrorCode::kCorruptRecord)) << i;
  }
}

TEST(KvBatch, AWrongCountUnderAGoodCrcIsNotWorthRetrying) {
  for (const int32_t count : {-1, 1, 3, INT32_MAX}) {
    std::string bytes = TwoRecords();
    Store(&bytes[kKvCountAt], count);
    RestampKvBatch(bytes, WriterId(9), 0);
    EXPECT_TRUE(Fails(KvBatch::Parse(bytes), ErrorCode::kInvalidArgument, "records")) << count;
  }
}

TEST(ValueBatch, ItsBytesAreThoseOfTheProtocol) {
  ValueBatchBuilder builder;
  builder.Add(FromHex("0200 61"));
  const Buffer bytes = std::move(builder).Finish();
  EXPECT_EQ(bytes.view(), FromHex("0c000000 00 01000000 03000000 020061"));

  const KvValue value = Must(KvValue::Parse(Must(ParseValueBatch(bytes.view())).at(0)));
  EXPECT_EQ(value.schema_id, SchemaId(2));
  EXPECT_EQ(value.row, "a");
  EXPECT_TRUE(Fails(ParseValueBatch(FromHex("0c000000 00 01000000 04000000 020061")), ErrorCode::kCorruptRecord));
  EXPECT_TRUE(Fails(KvValue::Parse("x"), ErrorCode::kCorruptRecord));
}

}  // namespace
}  // namespace weir
