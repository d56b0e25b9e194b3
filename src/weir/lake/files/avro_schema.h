// lake/files/avro_schema.h: an Avro schema with its names resolved, and the encoding of values by it. For avro.cc.
#pragma once

#include <memory>

#include "weir/base/bytes.h"
#include "weir/lake/files/avro.h"

namespace weir::lake {

// Failures are kCorruptRecord.
class AvroSchema {
 public:
  struct Type;

  static Result<AvroSchema> Of(const Json& schema);
  AvroSchema(AvroSchema&&) noexcept;
  ~AvroSchema();

  Status Write(const Json& value, Buffer& out) const;
  // A few bytes can describe any number of values, so the memory that they take is charged to `budget_bytes`.
  Result<Json> Read(ByteReader& in, int64_t& budget_bytes) const;

 private:
  AvroSchema();

  std::vector<std::unique_ptr<Type>> types_;
  const Type* root_ = nullptr;
};

void WriteAvroLong(int64_t value, Buffer& out);
int64_t ReadAvroLong(ByteReader& in);

}  // namespace weir::lake
