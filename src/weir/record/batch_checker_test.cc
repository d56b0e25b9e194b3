#include "weir/record/batch_checker.h"

#include <functional>

#include "weir/base/testing/matchers.h"
#include "weir/record/arrow_message.h"
#include "weir/record/testing/rows.h"
#include "weir/schema/testing/tables.h"

namespace weir {
namespace {

using Table = std::shared_ptr<const TableInfo>;

constexpr ErrorCode kFinal = ErrorCode::kInvalidArgument;
constexpr size_t kMagicAt = 12;
constexpr size_t kSchemaIdAt = 25;
constexpr size_t kLastOffsetDeltaAt = 28;
constexpr size_t kCountAt = 44;

Table ArrowTable(const std::string& columns, const char* codec = "NONE") {
  return MakeTable({.columns = columns, .properties = {{"table.log.arrow.compression.type", codec}}});
}

Result<std::vector<CheckedBatch>> Check(const Table& table, std::string_view records,
                                        Validation validation = Validation::kLayout) {
  return BatchChecker(table, validation).Check(ShareCopy(records));
}

std::string Repeated(const Table& table, const OwnedRow& row, size_t count = 100) {
  return BuildLogBatch(*table, std::vector(count, row));
}

template <typename T>
std::string With(std::string batch, size_t position, T value) {
  Store(&batch[position], value);
  ResealLogBatch(batch);
  return batch;
}

ArrowHead HeadOf(std::string_view batch) {
  ArrowHead head;
  Must(head.Parse(batch));
  return head;
}

size_t BufferAt(std::string_view batch, size_t index) {
  const ArrowHead head = HeadOf(batch);
  return head.body_offset + head.message.buffers.at(index).offset;
}

std::string WithMessage(const std::string& batch, const std::function<void(ArrowMessage&)>& change) {
  ArrowHead head = HeadOf(batch);
  change(head.message);
  Buffer start(batch.substr(0, LogBatchHeader::kBytes));
  head.message.Write(start);
  std::string changed = std::string(start.view()) + batch.substr(head.body_offset);
  ResealLogBatch(changed);
  return changed;
}

// Buffers 0 and 1 are the number's; 2, 3 and 4 the text's.
const Table& NumberAndText() {
  static const Table table = ArrowTable("n INT NOT NULL, s STRING");
  return table;
}
std::string SoundBatch() { return Repeated(NumberAndText(), {Int(1), Text("abc")}); }

TEST(BatchChecker, GoodBatchesAtAnyAlignmentShareTheBytesOfTheRequest) {
  const std::string batch = SoundBatch();
  for (size_t shift = 0; shift < 8; ++shift) {
    const SharedBytes request = ShareCopy(std::string(shift, 'x').append(batch).append(batch));
    const auto checked =
        Must(BatchChecker(NumberAndText(), Validation::kFull).Check(request.Part(request.view.substr(shift))));
    ASSERT_EQ(checked.size(), 2);
    EXPECT_EQ(checked[1].bytes.view.data(), request.view.data() + shift + batch.size());
    EXPECT_EQ(checked[1].header.count, 100);
  }
}

TEST(BatchChecker, DamageOnTheWayIsWorthRetrying) {
  std::string flipped = SoundBatch();
  flipped.back() ^= 1;
  EXPECT_TRUE(Fails(Check(NumberAndText(), SoundBatch() + flipped), ErrorCode::kCorruptRecord, "CRC"));
  EXPECT_TRUE(
      Fails(Check(NumberAndText(), SoundBatch() + SoundBatch().substr(0, 99)), ErrorCode::kCorruptRecord, "cut short"));
  EXPECT_TRUE(Fails(Check(NumberAndText(), SoundBatch() + "x"), ErrorCode::kCorruptRecord, "cut short"));
}

TEST(BatchChecker, AWrongHeaderIsRefused) {
  EXPECT_TRUE(Fails(Check(NumberAndText(), ""), kFinal, "no log batch"));
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<int16_t>(SoundBatch(), kSchemaIdAt, 2)), ErrorCode::kSchemaNotExist));
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<int8_t>(SoundBatch(), kMagicAt, 2)), kFinal, "magic 2"));
  EXPECT_TRUE(
      Fails(Check(NumberAndText(), With<int32_t>(SoundBatch(), kLastOffsetDeltaAt, 5)), kFinal, "offset delta"));
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<int32_t>(SoundBatch(), kCountAt, -1)), kFinal, "-1 records"));
}

TEST(BatchChecker, ABatchIsJudgedByItsOwnSchema) {
  const Table wider = WithColumns(*NumberAndText(), "more INT");
  EXPECT_TRUE(IsOk(Check(wider, SoundBatch())));
  EXPECT_TRUE(Fails(Check(wider, With<int16_t>(SoundBatch(), kSchemaIdAt, 2)), kFinal, "'more' is missing"));
  EXPECT_TRUE(Fails(Check(ArrowTable("n INT"), SoundBatch()), kFinal, "more columns"));
  EXPECT_TRUE(Fails(Check(ArrowTable("n BIGINT, s STRING"), SoundBatch()), kFinal, "too short"));
  EXPECT_TRUE(Fails(Check(ArrowTable("n SMALLINT, s STRING"), SoundBatch()), kFinal, "too long"));
}

TEST(BatchChecker, MetadataThatDoesNotFitIsRefused) {
  const std::pair<std::function<void(ArrowMessage&)>, const char*> cases[] = {
      {[](auto& m) { m.rows = 99; }, "99 rows"},
      {[](auto& m) { m.body_bytes += 8; }, "cut short"},
      {[](auto& m) { m.body_bytes = -8; }, "cut short"},
      {[](auto& m) { m.body_bytes -= 1; }, "not padded"},
      {[](auto& m) { m.nodes[1].length = 99; }, "number of values"},
      {[](auto& m) { m.nodes[0].null_count = 1; }, "NOT NULL"},
      {[](auto& m) { m.nodes[1].null_count = -1; }, "more nulls"},
      {[](auto& m) { m.nodes[1].null_count = 1; }, "validity"},
      {[](auto& m) { m.buffers.pop_back(); }, "missing"},
      {[](auto& m) { m.buffers.emplace_back(); }, "more columns"},
      {[](auto& m) { m.buffers[4].size_bytes = -1; }, "outside"},
      {[](auto& m) { m.buffers[4].offset = -8; }, "outside"},
      {[](auto& m) { m.buffers[4].offset -= 8; }, "overlap"},
      {[](auto& m) { m.buffers[4].offset += 1; }, "aligned"},
      {[](auto& m) { m.buffers[4].size_bytes -= 1; }, "past the end"},
      {[](auto& m) { m.buffers[3].size_bytes -= 1; }, "too short"},
      {[](auto& m) { m.codec = Codec::kZstd; }, "not compressed"},
  };
  for (const auto& [change, words] : cases) {
    EXPECT_TRUE(Fails(Check(NumberAndText(), WithMessage(SoundBatch(), change)), kFinal, words)) << words;
  }
}

TEST(BatchChecker, WhatIsNotOneArrowMessageIsRefused) {
  constexpr size_t kMessageAt = LogBatchHeader::kBytes;
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<int32_t>(SoundBatch(), kMessageAt, 0)), kFinal, "does not start"));
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<int32_t>(SoundBatch(), kMessageAt + 4, 1 << 20)), kFinal, "cut short"));
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<int32_t>(SoundBatch(), kMessageAt + 8, 1 << 20)), kFinal, "malformed"));
  EXPECT_TRUE(Fails(Check(NumberAndText(), With<char>(SoundBatch() + "trailing", 0, 0)), kFinal, "does not end"));
}

TEST(BatchChecker, AnUnknownChangeTypeIsRefused) {
  const Table table = MakeTable({.columns = "id INT", .primary_key = {"id"}});
  const std::string batch = With<char>(Repeated(table, {Int(1)}), LogBatchHeader::kBytes + 7, 5);
  EXPECT_TRUE(Fails(Check(table, batch), kFinal, "change type 5"));
}

TEST(BatchChecker, ACompressedBufferMustStartAsOneAndClaimNoMoreThanItCouldHold) {
  for (const char* codec : {"ZSTD", "LZ4_FRAME"}) {
    const Table table = ArrowTable("b BYTES", codec);
    const std::string batch = Repeated(table, {Text("0123456789")});
    const size_t data = BufferAt(batch, 2);
    EXPECT_TRUE(Fails(Check(table, With<int64_t>(batch, data, int64_t{1} << 40)), kFinal, "not compressed")) << codec;
    EXPECT_TRUE(Fails(Check(table, With<int64_t>(batch, data, -2)), kFinal, "not compressed")) << codec;
    EXPECT_TRUE(Fails(Check(table, With<int32_t>(batch, data + 8, 0)), kFinal, "not compressed")) << codec;
    EXPECT_TRUE(Fails(Check(table, With<int64_t>(batch, data, 1001), Validation::kFull), kFinal, "decompress"))
        << codec;
  }
}

TEST(BatchChecker, LinkedLz4BlocksAreRefusedBecauseJavaCannotReadThem) {
  const Table table = ArrowTable("n INT", "LZ4_FRAME");
  const std::string batch = Repeated(table, {Int(1)});
  EXPECT_TRUE(Fails(Check(table, With<char>(batch, BufferAt(batch, 1) + 12, 0x40)), kFinal, "not compressed"));
}

TEST(BatchChecker, ABatchThatWouldUnpackPastTheLimitIsRefused) {
  const Table table = ArrowTable("b BYTES", "ZSTD");
  RandomRows random(1);
  std::string noise(200'000, 0);
  for (char& byte : noise) byte = random.Below(16);
  const std::string batch = Repeated(table, {Text(noise)}, 1);
  EXPECT_TRUE(Fails(Check(table, With<int64_t>(batch, BufferAt(batch, 2), 2 * kGiB)), ErrorCode::kRecordTooLarge));
}

TEST(BatchChecker, OnlyFullValidationLooksAtValues) {
  const auto expect_refused = [](const char* column, const Value& value, size_t buffer, int32_t word,
                                 const char* words) {
    const Table table = ArrowTable(column);
    const std::string good = BuildLogBatch(*table, std::vector<OwnedRow>{{value}, {value}, {kNull}});
    const std::string bad = With(good, BufferAt(good, buffer), word);
    EXPECT_TRUE(IsOk(Check(table, bad))) << words;
    EXPECT_TRUE(Fails(Check(table, bad, Validation::kFull), kFinal, words));
  };
  const OwnedRow field = {Int(1)};
  expect_refused("s STRING", Text("abcd"), 2, 0xff, "UTF-8");
  expect_refused("s STRING", Text("abcd"), 1, 5, "out of order");
  expect_refused("a ARRAY<INT>", Value::Items(field), 1, -1, "out of order");
  expect_refused("n INT", Int(1), 0, 0, "null count");
  expect_refused("d DECIMAL(2, 0)", Value::Decimal(1), 1, 100, "more digits");
  expect_refused("t TIME(0)", Int(0), 1, 86'400, "within a day");
  expect_refused("r ROW<n INT NOT NULL>", Value::Items(field), 1, 0b110, "NOT NULL");
}

TEST(BatchChecker, EveryRowOfARowFormatIsChecked) {
  const auto table_of = [](const char* columns) {
    return MakeTable({.columns = columns, .properties = {{"table.log.format", "COMPACTED"}}});
  };
  const Table table = table_of("s STRING");
  const std::string batch = BuildLogBatch(*table, std::vector<OwnedRow>{{kNull}, {Text("a")}});
  EXPECT_TRUE(IsOk(Check(table, batch)));
  EXPECT_TRUE(Fails(Check(table_of("s STRING NOT NULL"), batch), kFinal, "NOT NULL"));
  EXPECT_TRUE(Fails(Check(table_of("s DOUBLE"), batch), kFinal, "'s'"));
  EXPECT_TRUE(Fails(Check(table, With<uint8_t>(batch, batch.size() - 1, 0xff)), kFinal, "UTF-8"));
  EXPECT_TRUE(Fails(Check(table, With<char>(batch, LogBatchHeader::kBytes + 4, 9)), kFinal, "change type 9"));
  EXPECT_TRUE(Fails(Check(table, With<char>(batch + "x", 0, 0)), kFinal, "after its last record"));
  EXPECT_TRUE(Fails(Check(table, With<char>(batch.substr(0, batch.size() - 1), 0, 0)), kFinal, "ends at record 1"));
}

TEST(BatchChecker, StatisticsMoveBehindTheBodyOfABatchOfMagic0) {
  const Table table = MakeTable({.columns = "n INT", .properties = {{"table.statistics.columns", "n"}}});
  const std::string sent = Repeated(table, {Int(4)}, 1);
  ASSERT_TRUE(IsMagic1(sent));
  const std::string statistics = sent.substr(LogBatchHeader::kBytes + 4, Load<uint32_t>(&sent[LogBatchHeader::kBytes]));
  const std::string row = "10000000 0000000000000000 0400000000000000";
  EXPECT_EQ(statistics, FromHex("01 0100 0000 00000000" + row + row));

  const CheckedBatch stored = Must(Check(table, sent)).at(0);
  EXPECT_TRUE(stored.bytes.view.ends_with(statistics));
  EXPECT_EQ(stored.header.size_bytes, sent.size() - 4);
  EXPECT_TRUE(IsOk(CheckBatchCrc(stored.bytes.view)));
  EXPECT_EQ(Must(LogBatchText(stored.bytes.view, LogFormat::kArrow, table->schema().columns)).at(0), "4");
  EXPECT_TRUE(Fails(Check(table, With<int32_t>(sent, LogBatchHeader::kBytes, -1)), kFinal, "statistics"));
}

}  // namespace
}  // namespace weir
