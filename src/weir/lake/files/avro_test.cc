#include "weir/lake/files/avro.h"

#include <random>

#include "weir/base/testing/matchers.h"
#include "weir/record/testing/rows.h"

namespace weir::lake {
namespace {

constexpr ErrorCode kCorrupt = ErrorCode::kCorruptRecord;

Json EveryType() {
  return Json::parse(R"({"type": "record", "name": "all", "namespace": "test", "fields": [
    {"name": "flag", "type": "boolean"},
    {"name": "number", "type": ["int", "long", "double"]},
    {"name": "float", "type": "float"},
    {"name": "time", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "kind", "type": {"type": "enum", "name": "kind", "symbols": ["A", "B"]}},
    {"name": "blob", "type": [{"type": "fixed", "name": "pair", "size": 2}, "bytes"]},
    {"name": "pairs", "type": {"type": "map", "values": {"type": "array", "items": "test.pair"}}},
    {"name": "text", "type": "string"},
    {"name": "next", "type": ["null", "all"]}]})");
}

Json Sample(int64_t seed) {
  const Json numbers = {seed, INT64_MAX - seed, 0.5};
  return {{"flag", seed % 2 == 0},
          {"number", numbers[seed % 3]},
          {"float", 1.5},
          {"time", INT64_MIN + seed},
          {"kind", seed % 2 == 0 ? "A" : "B"},
          {"blob", Binary(std::string(seed % 4, '\xff'))},
          {"pairs", {{"some", {Binary("ab"), Binary("cd")}}, {"none", Json::array()}}},
          {"text", std::to_string(seed)},
          {"next", seed % 5 == 1 ? Sample(seed + 1) : Json()}};
}

std::vector<Json> Samples(int count) {
  std::vector<Json> records(count);
  for (int i = 0; i < count; ++i) records[i] = Sample(i);
  return records;
}

std::string FileOf(std::string_view schema, std::string_view codec, std::string_view block_hex) {
  const std::string marker = "0123456789abcdef";
  Buffer file("Obj\x01\x04");
  for (const std::string_view text :
       std::initializer_list<std::string_view>{"avro.codec", codec, "avro.schema", schema}) {
    file.AppendVarint(2 * text.size());
    file.Append(text);
  }
  return std::string(file.view()) + '\0' + marker + FromHex(block_hex) + marker;
}

TEST(Avro, RecordsComeBackAsTheyWent) {
  for (const auto& [count, codec] : {std::pair(0, "null"), {10, "null"}, {4000, "deflate"}}) {
    const std::vector<Json> records = Samples(count);
    AvroFile file = Must(DecodeAvro(Must(EncodeAvro(EveryType(), records, {{"note", "kept"}}))));
    EXPECT_TRUE(file.records == records);
    EXPECT_EQ(file.metadata["note"], "kept");
    EXPECT_EQ(file.metadata["avro.codec"], codec);
    EXPECT_EQ(Json::parse(file.metadata["avro.schema"]), EveryType());
  }
}

TEST(Avro, ItReadsWhatFastavroWroteInEachCodec) {
  const auto* schema =
      R"({"type":"record","name":"r","fields":[{"name":"n","type":"long"},{"name":"s","type":["null","string"]}]})";
  const std::vector<Json> expected = {{{"n", INT64_MIN}, {"s", std::string(24, 'a')}}, {{"n", 7}, {"s", nullptr}}};
  const Properties blocks = {
      {"null", "044cffffffffffffffffff0102306161616161616161616161616161616161616161616161610e00"},
      {"deflate", "041afbff1f0a18990c1271003e0600"},
      {"snappy", "04282600ff11010c010230615a0100040e00692bf903"},
      {"zstandard", "043228b52ffd202685000040ffff010230610e000200a012176001"}};
  for (const auto& [codec, block] : blocks) EXPECT_EQ(Must(DecodeAvro(FileOf(schema, codec, block))).records, expected);
  EXPECT_TRUE(Fails(DecodeAvro(FileOf(schema, "snappy", "04282600ff11010c010230625a0100040e00692bf903")), kCorrupt,
                    "checksum"));
  EXPECT_TRUE(Fails(DecodeAvro(FileOf(schema, "xz", "")), kCorrupt, "codec 'xz'"));
}

TEST(Avro, AnArraysBlocksMayGiveTheirSizes) {
  const AvroFile file = Must(DecodeAvro(FileOf(R"({"type":"array","items":"int"})", "null", "020e 03040204 0206 00")));
  EXPECT_EQ(Json(file.records), Json::parse("[[1, 2, 3]]"));
}

TEST(Avro, ARecordThatDoesNotFitIsRefusedByItsField) {
  const Json misfits = {
      {"flag", nullptr}, {"time", UINT64_MAX}, {"kind", "C"}, {"blob", "text"}, {"next", {{"flag", 1}}}};
  for (const auto& [field, value] : misfits.items()) {
    Json record = Sample(0);
    record[field] = value;
    EXPECT_TRUE(Fails(EncodeAvro(EveryType(), {&record, 1}), kCorrupt, field));
  }
}

TEST(Avro, AFewBytesCannotAskForAllOfTheMemoryOrTheStack) {
  EXPECT_TRUE(Fails(DecodeAvro(FileOf(R"("null")", "null", "feffffffffffffff7f 00")), kCorrupt, "more values"));
  const auto* endless = R"({"type":"record","name":"r","fields":[{"name":"f","type":"r"}]})";
  EXPECT_TRUE(Fails(DecodeAvro(FileOf(endless, "null", "0200")), kCorrupt, "too deeply"));
  EXPECT_TRUE(Fails(ParseJson(std::string(1000, '[') + std::string(1000, ']')), kCorrupt, "nested"));
  EXPECT_TRUE(IsOk(ParseJson(R"("\")" + std::string(1000, '[') + '"')));
}

TEST(Avro, DamageIsAnErrorAndNeverACrash) {
  std::mt19937 random(1);
  for (const int count : {3, 150}) {
    const std::string whole = Must(EncodeAvro(EveryType(), Samples(count)));
    EXPECT_TRUE(Fails(DecodeAvro(whole.substr(0, whole.size() - 1)), kCorrupt));
    int refused = 0;
    for (int i = 0; i < 300; ++i) {
      std::string damaged = whole;
      damaged[random() % damaged.size()] ^= static_cast<char>(1 << random() % 8);
      const Result<AvroFile> file = DecodeAvro(damaged);
      refused += !file.ok();
      EXPECT_TRUE(file.ok() || Fails(file, kCorrupt));
    }
    EXPECT_GT(refused, 100);
  }
}

}  // namespace
}  // namespace weir::lake
