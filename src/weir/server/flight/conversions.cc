#include "weir/server/flight/conversions.h"

#include <arrow/compute/cast.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/arrow_result.h"
#include "weir/record/arrow_storable.h"

namespace weir::flight {

using arrow::flight::FlightStatusCode;
using lake::FromArrow;

arrow::Status ToFlight(const Error& error) {
  switch (error.code()) {
    case ErrorCode::kDatabaseNotExist:
    case ErrorCode::kTableNotExist:
      return arrow::Status::KeyError(error.message());
    case ErrorCode::kDatabaseAlreadyExist:
    case ErrorCode::kTableAlreadyExist:
      return arrow::Status::AlreadyExists(error.message());
    case ErrorCode::kAuthenticate:
      return MakeFlightError(FlightStatusCode::Unauthenticated, error.message());
    case ErrorCode::kAuthorization:
      return MakeFlightError(FlightStatusCode::Unauthorized, error.message());
    case ErrorCode::kRequestTimeOut:
      return MakeFlightError(FlightStatusCode::TimedOut, error.message());
    case ErrorCode::kNetwork:
    case ErrorCode::kRetriableAuthenticate:
    case ErrorCode::kStorage:
    case ErrorCode::kTooManyScanners:
      return MakeFlightError(FlightStatusCode::Unavailable, error.message());
    default:
      return arrow::Status::Invalid(error.message());
  }
}

Result<Incoming> Incoming::Open(arrow::flight::MetadataRecordBatchReader& stream) {
  WEIR_ASSIGN_OR_RETURN(const std::shared_ptr<arrow::Schema> given, FromArrow(stream.GetSchema()));
  arrow::FieldVector fields;
  for (const auto& field : given->fields()) fields.push_back(arrow::field(field->name(), Storable(field->type())));
  WEIR_ASSIGN_OR_RETURN(std::vector<Field> columns, FromArrowSchema(arrow::Schema(std::move(fields))));
  return Incoming(stream, std::move(columns));
}

Result<sql::Batch> Incoming::Next() const {
  sql::Batch rows;
  do {
    WEIR_ASSIGN_OR_RETURN(const arrow::flight::FlightStreamChunk chunk, FromArrow(stream_->Next()));
    if (!chunk.data && !chunk.app_metadata) return sql::Batch();
    rows = chunk.data;
  } while (!rows || rows->num_rows() == 0);
  WEIR_RETURN_IF_ERROR(FromArrow(rows->ValidateFull()));
  arrow::ArrayVector arrays = rows->columns();
  for (size_t i = 0; i < arrays.size(); ++i) {
    auto cast = FromArrow(arrow::compute::Cast(*arrays[i], Storable(arrays[i]->type())));
    if (!cast.ok()) return cast.error().In("'{}'", columns_[i].name);
    arrays[i] = *std::move(cast);
  }
  return lake::Conform(ToArrowSchema(columns_), arrays, rows->num_rows());
}

}  // namespace weir::flight
