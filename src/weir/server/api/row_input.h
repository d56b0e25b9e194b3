// server/api/row_input.h: the rows or keys of a request, from JSON objects to a record batch.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "weir/http/message.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/row_codec.h"
#include "weir/schema/table_info.h"
#include "weir/text/json_tree.h"

namespace weir::api {

enum class BodyFormat { kJson, kLines, kOther };

// By its Content-Type.
BodyFormat FormatOf(const HttpRequest& request);

// Gives `take` each object of the body: one, an array of them, or one a line. A failure says where it was.
Status VisitObjects(const HttpRequest& request, absl::FunctionRef<Status(const JsonNode& object)> take);

class RowInput {
 public:
  // `columns` are positions in the table, which outlives this.
  RowInput(const TableInfo& table, std::vector<int32_t> columns, bool ignores_unknown);

  // A column that the object lacks is null.
  Status Add(const JsonNode& object);
  Result<std::shared_ptr<arrow::RecordBatch>> Finish() { return batch_->Finish(); }
  int64_t count() const { return count_; }

 private:
  Status RefuseMember(std::string_view name) const;

  const TableInfo& table_;
  const std::vector<int32_t> columns_;
  const std::vector<Field> fields_;
  const bool ignores_unknown_;
  const RowCodec codec_;
  const std::unique_ptr<ArrowRowWriter> batch_;
  absl::flat_hash_map<std::string_view, size_t> places_;
  std::vector<Value> row_;
  Arena arena_;
  int64_t count_ = 0;
};

}  // namespace weir::api
