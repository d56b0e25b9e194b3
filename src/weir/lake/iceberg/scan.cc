#include "weir/lake/iceberg/scan.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "weir/lake/iceberg/deletes.h"
#include "weir/record/partition_name.h"

namespace weir::lake::iceberg {
namespace {

struct Source {
  Storage& storage;
  KeyStore& keys;
  Layout layout;
  Contents contents;
  std::shared_ptr<arrow::Schema> schema;  // What was asked for, with the lake's field ids.
};

// Null if it is not what Layout::TupleOf() makes of such a type. It may point into `stored`.
Value PartitionValueOf(const DataType& type, const Json& stored) {
  const bool is_text = type.kind == TypeKind::kChar || type.kind == TypeKind::kString;
  if (is_text) return stored.is_string() ? Value::Bytes(stored.get_ref<const std::string&>()) : Value();
  if (type.kind == TypeKind::kBinary || type.kind == TypeKind::kBytes) {
    if (!stored.is_binary()) return {};
    return Value::Bytes({reinterpret_cast<const char*>(stored.get_binary().data()), stored.get_binary().size()});
  }
  if (type.kind == TypeKind::kBoolean)
    return stored.is_boolean() ? Value::Integer(stored.get<bool>() ? 1 : 0) : Value();
  if (!stored.is_number_integer()) return {};
  const auto number = stored.get<int64_t>();
  if (type.kind == TypeKind::kTime) return Value::Integer(number / 1000);
  if (type.kind != TypeKind::kTimestamp && type.kind != TypeKind::kTimestampLtz) return Value::Integer(number);
  const int64_t micros = ((number % 1000) + 1000) % 1000;
  return Value::Timestamp((number / 1000) - (number % 1000 < 0 ? 1 : 0), micros * 1000);
}

Result<BucketPlace> PlaceOf(const TableInfo& table, const Tuple& tuple) {
  if (tuple.size() != table.partition_key.size() + 1 || !tuple.back().is_number_integer()) {
    return Error(ErrorCode::kCorruptRecord, "the Iceberg table of {} has rows of no bucket", table.path);
  }
  BucketPlace place{.bucket = BucketId(tuple.back().get<int32_t>())};
  if (!table.is_partitioned()) return place;
  std::vector<Value> row(table.schema().columns.size());
  for (size_t i = 0; i < table.partition_key.size(); ++i) {
    const int32_t key = table.partition_key[i];
    row[key] = PartitionValueOf(table.schema().columns[key].type, tuple[i]);
  }
  WEIR_ASSIGN_OR_RETURN(place.partition_name, PartitionNameOf(table, row));
  return place;
}

// No file has the id 0, so a column that the lake has yet to add reads as null.
std::shared_ptr<arrow::Schema> WithFieldIds(const Layout& layout, const ScanRequest& request) {
  arrow::FieldVector fields;
  for (size_t i = 0; i < request.columns.size(); ++i) {
    const int32_t place = layout.places[request.columns[i]];
    fields.push_back(WithFieldId(request.schema->field(i), place < 0 ? 0 : layout.field_ids[place]));
  }
  return arrow::schema(std::move(fields));
}

Result<Positions> DeletesOf(const Source& source, const Bucket& bucket) {
  WEIR_ASSIGN_OR_RETURN(Positions deleted, FindPositionDeletes(source.storage, bucket, bucket.FilesOf(Content::kData)));
  WEIR_RETURN_IF_ERROR(AddEqualityDeletes(source.storage, source.layout, source.keys, bucket, deleted));
  return deleted;
}

Result<Batch> Without(const roaring::Roaring& deleted, const Batch& rows, int64_t first_position) {
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < rows->num_rows(); ++row) {
    if (!deleted.contains(first_position + row)) kept.push_back(row);
  }
  return TakeRows(rows, kept);
}

Result<std::unique_ptr<BatchReader>> Read(const Source& source, const File& file, const ParquetPart& part,
                                          const std::shared_ptr<Shared<Positions>>& deletes) {
  WEIR_ASSIGN_OR_RETURN(const Positions* const positions, deletes->Get());
  const auto found = positions->find(file.path);
  const roaring::Roaring* const deleted = found == positions->end() ? nullptr : &found->second;
  if (source.schema->num_fields() == 0) return CountOf(file.row_count - (deleted ? deleted->cardinality() : 0))();

  WEIR_ASSIGN_OR_RETURN(const Location location, source.storage.Locate(file.path));
  WEIR_ASSIGN_OR_RETURN(auto reader, ReadParquetPart(location, file.size_bytes, source.schema, part));
  if (deleted == nullptr) return reader;
  const ParquetPartReader& cursor = *reader;
  return Transform(std::move(reader), [deletes, deleted, &cursor](const Batch& rows) {
    return Without(*deleted, rows, cursor.position());
  });
}

}  // namespace

Result<std::vector<Split>> PlanScan(Storage& storage, KeyStore& keys, Layout layout, const std::string& manifest_list,
                                    const ScanRequest& request) {
  WEIR_ASSIGN_OR_RETURN(Contents contents, Contents::Read(storage, layout, manifest_list));
  auto schema = WithFieldIds(layout, request);
  const auto source =
      std::make_shared<Source>(storage, keys, std::move(layout), std::move(contents), std::move(schema));
  std::vector<Split> splits;
  for (const auto& [tuple, bucket] : source->contents.buckets()) {
    WEIR_ASSIGN_OR_RETURN(const BucketPlace place, PlaceOf(*request.table, tuple));
    if (!request.wants_partition(place.partition_name)) continue;
    const auto deletes =
        std::make_shared<Shared<Positions>>([source, of = &bucket] { return DeletesOf(*source, *of); });
    std::vector<const File*> files = bucket.FilesOf(Content::kData);
    std::ranges::sort(files, {}, &File::first_offset);
    for (const File* file : files) {
      for (ParquetPart& part : request.PartsOf(request.columns.empty() ? 0 : file->size_bytes)) {
        splits.push_back({place.partition_name, place.bucket, [source, file, part = std::move(part), deletes] {
                            return Read(*source, *file, part, deletes);
                          }});
      }
    }
  }
  return splits;
}

}  // namespace weir::lake::iceberg
