// Avro container files, as a lake's manifests are.

#include "target.h"
#include "weir/lake/files/avro.h"

namespace weir::fuzz {

using lake::Json;

void TestOne(std::string_view input) {
  const Result<lake::AvroFile> file = lake::DecodeAvro(input);
  if (!file.ok()) {
    WEIR_CHECK(file.error().code() == ErrorCode::kCorruptRecord);
    return;
  }
  // Writing may fail, since a schema can name a field twice, but what is written must be read.
  const Result<std::string> written =
      lake::EncodeAvro(*lake::ParseJson(file->metadata.at("avro.schema")), file->records);
  if (!written.ok()) return;
  const Result<lake::AvroFile> again = lake::DecodeAvro(*written);
  WEIR_CHECK(again.ok() ? again->records.size() == file->records.size()
                        : again.error().message().find("more values") != std::string::npos);
}

std::vector<std::string> Seeds() {
  const Json schema = Json::parse(R"({"type": "record", "name": "r", "fields": [
    {"name": "a", "type": ["null", "boolean", "int", "long", "float", "string", "r"]},
    {"name": "b", "type": {"type": "array", "items": [{"type": "fixed", "name": "f", "size": 2}, "bytes"]}},
    {"name": "c", "type": {"type": "map", "values": {"type": "enum", "name": "e", "symbols": ["x", "y"]}}}]})");
  const Json record = {{"a", "text"}, {"b", {lake::Binary("ab"), lake::Binary("abc")}}, {"c", {{"key", "y"}}}};
  return {*lake::EncodeAvro(schema, std::vector<Json>(2, record)),
          *lake::EncodeAvro(schema, std::vector<Json>(300, record))};
}

}  // namespace weir::fuzz
