#include "weir/lake/files/avro.h"

#include <arrow/util/compression.h>
#include <arrow/util/crc32.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/lake/files/avro_schema.h"
#include "weir/remote/object_store.h"

namespace weir::lake {
namespace {

using arrow::util::Codec;

constexpr ErrorCode kCorrupt = ErrorCode::kCorruptRecord;
constexpr std::string_view kMagic = "Obj\x01";
constexpr size_t kMarkerBytes = 16;
constexpr size_t kBlockBytes = 64 * kKiB;
constexpr size_t kLeastDeflatedBytes = 4 * kKiB;
constexpr int kMostJsonDepth = 256;

// The memory that a file may take once it is read. Manifests stay far below it; a few damaged bytes could ask for any.
int64_t BudgetOf(std::string_view file) {
  return static_cast<int64_t>(std::min(64 * kMiB + 8192 * file.size(), 4 * kGiB));
}

const uint8_t* Unsigned(const char* bytes) { return reinterpret_cast<const uint8_t*>(bytes); }
uint8_t* Unsigned(char* bytes) { return reinterpret_cast<uint8_t*>(bytes); }

const AvroSchema& HeaderSchema() {
  static const AvroSchema schema = *AvroSchema::Of({{"type", "map"}, {"values", "bytes"}});
  return schema;
}

// Null for the codec of that name.
Result<std::unique_ptr<Codec>> CodecNamed(std::string_view name) {
  if (name == "null") return nullptr;
  if (name == "snappy") return FromArrow(Codec::Create(arrow::Compression::SNAPPY));
  if (name == "zstandard") return FromArrow(Codec::Create(arrow::Compression::ZSTD));
  if (name != "deflate") return Error(kCorrupt, "Weir cannot read the codec '{}'", name);
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  options.compression_level = 1;
  return FromArrow(Codec::Create(arrow::Compression::GZIP, options));
}

Result<Buffer> Compress(Codec& codec, std::string_view plain) {
  Buffer packed;
  packed.Resize(codec.MaxCompressedLen(std::ssize(plain), Unsigned(plain.data())));
  WEIR_ASSIGN_OR_RETURN(const int64_t size_bytes,
                        FromArrow(codec.Compress(std::ssize(plain), Unsigned(plain.data()), std::ssize(packed),
                                                 Unsigned(packed.data()))));
  packed.Resize(size_bytes);
  return packed;
}

// Snappy's bytes start with the size that they come to, and Avro follows them with a big-endian checksum.
Result<Buffer> ExpandSnappy(Codec& codec, std::string_view packed, int64_t most_bytes) {
  const uint64_t size_bytes = ByteReader(packed).Varint();
  if (packed.size() <= sizeof(uint32_t) || std::cmp_greater(size_bytes, most_bytes))
    return Error(kCorrupt, "a block has an impossible size");
  const size_t end = packed.size() - sizeof(uint32_t);
  Buffer plain;
  plain.Resize(size_bytes);
  WEIR_RETURN_IF_ERROR(FromArrow(
      codec.Decompress(static_cast<int64_t>(end), Unsigned(packed.data()), std::ssize(plain), Unsigned(plain.data()))));
  if (arrow::internal::crc32(0, plain.data(), plain.size()) == __builtin_bswap32(Load<uint32_t>(&packed[end])))
    return plain;
  return Error(kCorrupt, "a block fails its checksum");
}

Result<Buffer> Expand(Codec& codec, std::string_view packed, int64_t most_bytes) {
  if (codec.compression_type() == arrow::Compression::SNAPPY) return ExpandSnappy(codec, packed, most_bytes);
  WEIR_ASSIGN_OR_RETURN(const auto stream, FromArrow(codec.MakeDecompressor()));
  Buffer plain;
  while (!stream->IsFinished()) {
    char* const room = plain.Room(kBlockBytes);
    WEIR_ASSIGN_OR_RETURN(const auto step, FromArrow(stream->Decompress(std::ssize(packed), Unsigned(packed.data()),
                                                                        kBlockBytes, Unsigned(room))));
    packed.remove_prefix(step.bytes_read);
    plain.EndAt(room + step.bytes_written);
    if (step.bytes_read + step.bytes_written == 0 && !stream->IsFinished())
      return Error(kCorrupt, "a block is cut short");
    if (std::ssize(plain) > most_bytes) return Error(kCorrupt, "a block has an impossible size");
  }
  return plain;
}

Result<AvroFile> Decode(std::string_view bytes) {
  int64_t budget_bytes = BudgetOf(bytes);
  ByteReader in(bytes);
  if (in.Bytes(kMagic.size()) != kMagic) return Error(kCorrupt, "it does not start as one");
  AvroFile file;
  WEIR_ASSIGN_OR_RETURN(const Json header, HeaderSchema().Read(in, budget_bytes));
  for (const auto& [name, value] : header.items()) file.metadata[name] = BytesOf(value);
  const std::string_view marker = in.Bytes(kMarkerBytes);
  if (!in.ok() || !header.contains("avro.schema")) return Error(kCorrupt, "its header is not whole");
  WEIR_ASSIGN_OR_RETURN(const Json written_schema, ParseJson(file.metadata["avro.schema"]));
  WEIR_ASSIGN_OR_RETURN(const AvroSchema schema, AvroSchema::Of(written_schema));
  WEIR_ASSIGN_OR_RETURN(const auto codec,
                        CodecNamed(header.contains("avro.codec") ? file.metadata["avro.codec"] : "null"));

  while (!in.AtEnd()) {
    const int64_t count = ReadAvroLong(in);
    const std::string_view stored = in.Bytes(ReadAvroLong(in));
    if (in.Bytes(kMarkerBytes) != marker || count < 0) return Error(kCorrupt, "a block does not end where it says");
    WEIR_ASSIGN_OR_RETURN(const Buffer plain, codec ? Expand(*codec, stored, budget_bytes) : Buffer());
    budget_bytes -= std::ssize(plain);
    ByteReader block(codec ? plain.view() : stored);
    for (int64_t i = 0; i < count; ++i) {
      WEIR_ASSIGN_OR_RETURN(file.records.emplace_back(), schema.Read(block, budget_bytes));
    }
    if (!block.AtEnd()) return Error(kCorrupt, "a block holds more than its records");
  }
  return file;
}

// The parser takes any depth, but copying or printing what it made would overflow the stack.
bool IsTooDeep(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size() && depth <= kMostJsonDepth; ++i) {
    const char letter = json[i];
    if (letter == '\\') ++i;
    if (letter == '"') in_string = !in_string;
    if (!in_string) depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
  }
  return depth > kMostJsonDepth;
}

}  // namespace

Json Binary(std::string_view bytes) { return Json::binary(std::vector<uint8_t>(bytes.begin(), bytes.end())); }

std::string_view BytesOf(const Json& value) {
  if (!value.is_binary()) return {};
  return {reinterpret_cast<const char*>(value.get_binary().data()), value.get_binary().size()};
}

Result<std::string> EncodeAvro(const Json& schema, std::span<const Json> records, const Properties& metadata) {
  struct Block {
    int64_t count = 0;
    Buffer bytes;
  };
  WEIR_ASSIGN_OR_RETURN(const AvroSchema resolved, AvroSchema::Of(schema));
  std::vector<Block> blocks;
  for (const Json& record : records) {
    if (blocks.empty() || blocks.back().bytes.size() >= kBlockBytes) blocks.emplace_back();
    WEIR_RETURN_IF_ERROR(resolved.Write(record, blocks.back().bytes));
    ++blocks.back().count;
  }
  const char* const codec_name =
      blocks.empty() || blocks.front().bytes.size() < kLeastDeflatedBytes ? "null" : "deflate";
  WEIR_ASSIGN_OR_RETURN(const auto codec, CodecNamed(codec_name));

  Json header;
  for (const auto& [name, value] : metadata) header[name] = Binary(value);
  header["avro.schema"] = Binary(schema.dump(-1, ' ', false, Json::error_handler_t::replace));
  header["avro.codec"] = Binary(codec_name);
  const std::string marker = RandomToken();
  Buffer file(kMagic);
  WEIR_RETURN_IF_ERROR(HeaderSchema().Write(header, file));
  file.Append(marker);
  for (Block& block : blocks) {
    if (codec) {
      WEIR_ASSIGN_OR_RETURN(block.bytes, Compress(*codec, block.bytes.view()));
    }
    WriteAvroLong(block.count, file);
    WriteAvroLong(std::ssize(block.bytes), file);
    file.Append(block.bytes.view());
    file.Append(marker);
  }
  return std::string(file.view());
}

Result<AvroFile> DecodeAvro(std::string_view bytes) {
  Result<AvroFile> file = Decode(bytes);
  if (file.ok()) return file;
  return Error(kCorrupt, "an Avro file cannot be read: {}", file.error().message());
}

Result<Json> ParseJson(std::string_view text) {
  if (IsTooDeep(text)) return Error(kCorrupt, "the JSON is nested more than {} deep", kMostJsonDepth);
  return ReadingJson("the JSON", [&]() -> Result<Json> { return Json::parse(text); });
}

}  // namespace weir::lake
