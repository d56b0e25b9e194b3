// meta/record_codec.h: the values of metadata records: a byte that is the format's version, then varints and strings.
#pragma once

#include <string>

#include "weir/base/clock.h"
#include "weir/base/ids.h"
#include "weir/base/result.h"
#include "weir/meta/fields.h"

namespace weir {

inline constexpr uint8_t kRecordVersion = 1;

class RecordWriter {
 public:
  RecordWriter() { bytes_.AppendFixed(kRecordVersion); }

  RecordWriter& Number(int64_t number) {
    bytes_.AppendVarint(static_cast<uint64_t>(number));
    return *this;
  }
  RecordWriter& Time(WallTime time) { return Number(ToEpochMillis(time)); }
  RecordWriter& Text(std::string_view text) {
    AppendString(bytes_, text);
    return *this;
  }
  RecordWriter& Nodes(const std::vector<NodeId>& nodes) {
    Number(std::ssize(nodes));
    for (const NodeId node : nodes) Number(node.value);
    return *this;
  }
  RecordWriter& Bucket(const TableBucket& id) {
    return Number(id.table.value).Number(id.partition ? id.partition->value + 1 : 0).Number(id.bucket.value);
  }
  std::string Finish() const { return std::string(bytes_.view()); }

 private:
  Buffer bytes_;
};

// As with a ByteReader, nothing that it reads means anything until Finish() has succeeded.
class RecordReader {
 public:
  explicit RecordReader(std::string_view value) : bytes_(value), version_(bytes_.Fixed<uint8_t>()) {}

  template <typename Integer = int64_t>
  Integer Number() {
    return static_cast<Integer>(bytes_.Varint());
  }
  WallTime Time() { return FromEpochMillis(Number()); }
  std::string_view Text() { return ReadString(bytes_); }
  // Of the items that follow, each of which takes a byte or more.
  size_t Count() {
    const uint64_t count = bytes_.Varint();
    if (count > bytes_.remaining()) bytes_.Bytes(count);
    return bytes_.ok() ? count : 0;
  }
  std::vector<NodeId> Nodes() {
    std::vector<NodeId> nodes(Count());
    for (NodeId& node : nodes) node.value = Number<int32_t>();
    return nodes;
  }
  TableBucket Bucket() {
    TableBucket id{TableId(Number())};
    if (const int64_t partition = Number(); partition > 0) id.partition = PartitionId(partition - 1);
    id.bucket = BucketId(Number<int32_t>());
    return id;
  }

  bool AtEnd() const { return bytes_.AtEnd(); }

  // Fails with kCorruptRecord, or with kUnsupportedVersion if a later release wrote the value.
  template <typename T>
  Result<T> Finish(T decoded) const {
    if (version_ > kRecordVersion) {
      return Error(ErrorCode::kUnsupportedVersion, "it has format version {}, and this release reads up to {}",
                   version_, kRecordVersion);
    }
    if (version_ == 0 || !bytes_.ok() || !bytes_.AtEnd()) return Error(ErrorCode::kCorruptRecord, "it is malformed");
    return decoded;
  }

 private:
  ByteReader bytes_;
  uint8_t version_;
};

}  // namespace weir
