#include "weir/record/kv_batch.h"

#include "weir/record/cell_bytes.h"

namespace weir {
namespace {

// Where the fields of a KV batch lie. Both kinds of batch start with their length, less its own bytes, and a magic.
constexpr size_t kKvMagicAt = 4;
constexpr size_t kKvCrcAt = 5;
constexpr size_t kKvSchemaIdAt = 9;
constexpr size_t kKvWriterAt = 12;
constexpr size_t kKvSequenceAt = 20;
constexpr size_t kKvCountAt = 24;
constexpr size_t kHeaderBytes = 28;

constexpr size_t kValueCountAt = 5;
constexpr size_t kValueHeaderBytes = 9;

constexpr size_t kLengthBytes = sizeof(uint32_t);

Status CheckFrame(std::string_view kind, std::string_view batch, size_t header_bytes) {
  if (batch.size() < header_bytes) {
    return Error(ErrorCode::kCorruptRecord, "a {} batch of {} bytes is shorter than its header", kind, batch.size());
  }
  if (const size_t declared = kLengthBytes + Load<uint32_t>(batch.data()); declared != batch.size()) {
    return Error(ErrorCode::kCorruptRecord, "a {} batch has {} bytes but says {}", kind, batch.size(), declared);
  }
  if (const auto magic = Load<uint8_t>(&batch[kKvMagicAt]); magic != 0) {
    return Error(ErrorCode::kUnsupportedVersion, "a {} batch has the unknown magic {}", kind, magic);
  }
  return {};
}

// Parses exactly `count` pieces, each after its length.
template <typename Piece, typename Parse>
bool ParsePieces(std::string_view bytes, size_t count, std::vector<Piece>& pieces, Parse parse) {
  if (count > bytes.size() / kLengthBytes) return false;
  pieces.resize(count);
  ByteReader in(bytes);
  for (Piece& piece : pieces) {
    if (!parse(in.Bytes(in.Fixed<uint32_t>()), piece)) return false;
  }
  return in.ok() && in.AtEnd();
}

bool ParseRecord(std::string_view bytes, KvRecord& record) {
  ByteReader in(bytes);
  record.key = in.Bytes(in.Varint());
  record.row = in.rest();
  return in.ok();
}

}  // namespace

Result<KvBatch> KvBatch::Parse(std::string_view bytes) {
  WEIR_RETURN_IF_ERROR(CheckFrame("KV", bytes, kHeaderBytes));
  if (Load<uint32_t>(&bytes[kKvCrcAt]) != Crc32c(bytes.substr(kKvSchemaIdAt))) {
    return Error(ErrorCode::kCorruptRecord, "a KV batch does not match its CRC");
  }
  KvBatch batch{.schema_id = SchemaId(Load<int16_t>(&bytes[kKvSchemaIdAt])),
                .writer = WriterId(Load<int64_t>(&bytes[kKvWriterAt])),
                .sequence = Load<int32_t>(&bytes[kKvSequenceAt])};
  const auto count = Load<uint32_t>(&bytes[kKvCountAt]);
  if (!ParsePieces(bytes.substr(kHeaderBytes), count, batch.records, ParseRecord)) {
    return Error(ErrorCode::kInvalidArgument, "a KV batch does not hold the {} records that it says", count);
  }
  return batch;
}

KvBatchBuilder::KvBatchBuilder(SchemaId schema_id) : schema_id_(schema_id) { bytes_.AppendZeros(kHeaderBytes); }

void KvBatchBuilder::Add(KvRecord record) {
  const size_t size = VarintSize(record.key.size()) + record.key.size() + record.row.size();
  char* to = bytes_.Extend(kLengthBytes + size);
  Store<uint32_t>(to, size);
  CopyCell(CopyCell(StoreVarint(to + kLengthBytes, record.key.size()), record.key), record.row);
  ++count_;
}

Buffer KvBatchBuilder::Finish(WriterId writer, int32_t sequence) {
  Buffer batch = std::move(bytes_);
  Store<uint32_t>(batch.data(), batch.size() - kLengthBytes);
  Store<int16_t>(batch.data() + kKvSchemaIdAt, schema_id_.value);
  Store(batch.data() + kKvCountAt, count_);
  RestampKvBatch(batch.span(), writer, sequence);
  *this = KvBatchBuilder(schema_id_);
  return batch;
}

void RestampKvBatch(std::span<char> batch, WriterId writer, int32_t sequence) {
  WEIR_CHECK(batch.size() >= kHeaderBytes);
  Store(&batch[kKvWriterAt], writer.value);
  Store(&batch[kKvSequenceAt], sequence);
  Store(&batch[kKvCrcAt], Crc32c({&batch[kKvSchemaIdAt], batch.size() - kKvSchemaIdAt}));
}

Result<KvValue> KvValue::Parse(std::string_view value) {
  if (value.size() < sizeof(int16_t)) return Error(ErrorCode::kCorruptRecord, "a value has no schema id");
  return KvValue{SchemaId(Load<int16_t>(value.data())), value.substr(sizeof(int16_t))};
}

ValueBatchBuilder::ValueBatchBuilder() { bytes_.AppendZeros(kValueHeaderBytes); }

void ValueBatchBuilder::Add(std::string_view value) {
  bytes_.AppendFixed<uint32_t>(value.size());
  bytes_.Append(value);
  ++count_;
}

Buffer ValueBatchBuilder::Finish() && {
  Store<uint32_t>(bytes_.data(), bytes_.size() - kLengthBytes);
  Store(bytes_.data() + kValueCountAt, count_);
  return std::move(bytes_);
}

Result<std::vector<std::string_view>> ParseValueBatch(std::string_view bytes) {
  WEIR_RETURN_IF_ERROR(CheckFrame("value", bytes, kValueHeaderBytes));
  const auto count = Load<uint32_t>(&bytes[kValueCountAt]);
  std::vector<std::string_view> values;
  const auto keep = [](std::string_view piece, std::string_view& value) {
    value = piece;
    return true;
  };
  if (!ParsePieces(bytes.substr(kValueHeaderBytes), count, values, keep)) {
    return Error(ErrorCode::kCorruptRecord, "a value batch does not hold the {} values that it says", count);
  }
  return values;
}

}  // namespace weir
