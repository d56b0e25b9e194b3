// lake/files/avro.h: Avro container files, whose records are held as JSON values. Fit for manifests, not for rows.
//
//   record        an object; a field that is missing is written as null       array   an array
//   bytes, fixed  a binary value: Binary(), BytesOf()                         map     an object
//   union         the value itself, written as the first branch that fits     enum    its symbol
// A logical type is its underlying type.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "weir/base/result.h"
#include "weir/base/settings.h"

namespace weir::lake {

using Json = nlohmann::json;

Json Binary(std::string_view bytes);
// Empty unless it is a binary value.
std::string_view BytesOf(const Json& value);

struct AvroFile {
  Properties metadata;  // With `avro.schema`.
  std::vector<Json> records;
};

// Fails if a record does not fit `schema`, which goes into the header as it is. Blocks are deflated, unless small.
Result<std::string> EncodeAvro(const Json& schema, std::span<const Json> records, const Properties& metadata = {});
// By the file's own schema, in any of the codecs null, deflate, snappy and zstandard. Any damage is kCorruptRecord.
Result<AvroFile> DecodeAvro(std::string_view bytes);

// Fails with kCorruptRecord.
Result<Json> ParseJson(std::string_view text);

// Runs `read`, which returns a Result and picks apart JSON that another program wrote. A member that is missing or has
// another type, which the library throws at, becomes kCorruptRecord.
template <typename Read>
auto ReadingJson(std::string_view what, Read read) -> decltype(read()) {
  try {
    return read();
  } catch (const Json::exception& failure) {
    return Error(ErrorCode::kCorruptRecord, "{} is malformed: {}", what, failure.what());
  }
}

}  // namespace weir::lake
