// lake/paimon/binary_row.h: the rows in a manifest: partitions, keys and bounds. Each is a big-endian count of fields
// and then what record/ calls an aligned row.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "weir/record/row_layout.h"

namespace weir::lake::paimon {

class BinaryRowCodec {
 public:
  explicit BinaryRowCodec(std::vector<Field> fields = {});

  const std::vector<Field>& fields() const { return fields_; }

  // A nested field must be null.
  std::string Encode(Row row) const;
  // The values point into `bytes`, which are untrusted. Fails with kCorruptRecord.
  Result<std::vector<Value>> Decode(std::string_view bytes) const;
  // Of rows that Decode() takes.
  std::strong_ordering Compare(std::string_view left, std::string_view right) const;

 private:
  std::vector<Field> fields_;
  ColumnSubset columns_;
};

// Null first.
std::strong_ordering CompareNullable(const DataType& type, Value left, Value right);

// These two read a row whose types are not all known. Nothing if the field is null or the row too short.
size_t FieldCountOf(std::string_view row);
std::optional<int64_t> SlotOf(std::string_view row, size_t field);

}  // namespace weir::lake::paimon
