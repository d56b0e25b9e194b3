#include "weir/record/arrow_bridge.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_ops.h>

#include "weir/record/arrow_rows_builder.h"
#include "weir/record/log_batch_reader.h"

namespace weir {
namespace {

// Views the rows of a record batch. What a slice has shifted, its bitmaps and offsets, is copied into an arena.
class ColumnViewer {
 public:
  explicit ColumnViewer(Arena& arena) : arena_(arena) {}

  ArrowColumn ViewRows(const CellType& type, const arrow::RecordBatch& rows) {
    WEIR_CHECK(std::cmp_equal(rows.num_columns(), type.children.size()));
    ArrowColumn column{.length = static_cast<size_t>(rows.num_rows())};
    ViewChildren(type, rows.column_data(), 0, column.length, column);
    return column;
  }

 private:
  void ViewChildren(const CellType& type, const arrow::ArrayDataVector& arrays, size_t first, size_t length,
                    ArrowColumn& parent) {
    parent.children.reserve(type.children.size());
    for (size_t i = 0; i < type.children.size(); ++i) {
      parent.children.push_back(View(type.children[i], *arrays[i], arrays[i]->offset + first, length));
    }
  }

  // `first` counts from the start of the array's buffers.
  ArrowColumn View(const CellType& type, const arrow::ArrayData& array, size_t first, size_t length) {
    ArrowColumn column{.length = length};
    if (array.MayHaveNulls()) {
      column.null_count = length - arrow::internal::CountSetBits(array.buffers[0]->data(), first, length);
    }
    if (column.null_count > 0) column.buffers[ArrowColumn::kValidity] = Bits(*array.buffers[0], first, length);
    if (type.shape == Shape::kRow) {
      ViewChildren(type, array.child_data, first, length, column);
    } else if (type.has_arrow_offsets()) {
      ViewWithOffsets(type, array, first, column);
    } else if (length > 0) {
      column.buffers[ArrowColumn::kValues] =
          type.shape == Shape::kBool ? Bits(*array.buffers[1], first, length)
                                     : Bytes(*array.buffers[1], first * type.arrow_width, length * type.arrow_width);
    }
    return column;
  }

  void ViewWithOffsets(const CellType& type, const arrow::ArrayData& array, size_t first, ArrowColumn& column) {
    const size_t size_bytes = ArrowValueBytes(type, column.length);
    std::string_view& offsets = column.buffers[ArrowColumn::kOffsets];
    if (column.length > 0) offsets = Bytes(*array.buffers[1], first * sizeof(int32_t), size_bytes);
    const size_t start = column.length > 0 ? column.OffsetAt(0) : 0;
    if (start > 0 || column.length == 0) {
      const std::span<uint32_t> shifted = arena_.MakeArray<uint32_t>(column.length + 1);
      for (size_t i = 1; i < shifted.size(); ++i) shifted[i] = column.OffsetAt(i) - start;
      offsets = {reinterpret_cast<const char*>(shifted.data()), size_bytes};
    }
    const size_t count = column.OffsetAt(column.length);
    if (type.is_list()) return ViewChildren(type, array.child_data, start, count, column);
    if (count > 0) column.buffers[ArrowColumn::kData] = Bytes(*array.buffers[2], start, count);
  }

  static std::string_view Bytes(const arrow::Buffer& buffer, size_t first, size_t size) {
    WEIR_CHECK(std::cmp_less_equal(first + size, buffer.size()));
    return {buffer.data_as<char>() + first, size};
  }

  std::string_view Bits(const arrow::Buffer& buffer, size_t first, size_t length) {
    if (first % 8 == 0) return Bytes(buffer, first / 8, BitmapBytes(length));
    const std::span<uint8_t> shifted = arena_.MakeArray<uint8_t>(BitmapBytes(length));
    arrow::internal::CopyBitmap(buffer.data(), first, length, shifted.data(), 0);
    return {reinterpret_cast<const char*>(shifted.data()), shifted.size()};
  }

  Arena& arena_;
};

class SharedBuffer final : public arrow::Buffer {
 public:
  explicit SharedBuffer(SharedBytes bytes) : arrow::Buffer(bytes.view), owner_(std::move(bytes.owner)) {}

 private:
  std::shared_ptr<const void> owner_;
};

arrow::ArrayDataVector WrapChildren(const CellType& type, const ArrowColumn& parent, const arrow::FieldVector& fields,
                                    const std::shared_ptr<const void>& owner) {
  alignas(kArrowAlignment) static constexpr char kNothing[kArrowAlignment] = {};  // Arrow wants no null pointers.
  arrow::ArrayDataVector arrays;
  arrays.reserve(fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    const ArrowColumn& column = parent.children[i];
    arrow::BufferVector buffers(type.children[i].arrow_buffer_count());
    for (size_t b = column.null_count > 0 ? 0 : 1; b < buffers.size(); ++b) {
      const std::string_view bytes = column.buffers[b].empty() ? std::string_view(kNothing) : column.buffers[b];
      buffers[b] = std::make_shared<SharedBuffer>(SharedBytes{owner, bytes});
    }
    const auto& arrow_type = fields[i]->type();
    arrays.push_back(arrow::ArrayData::Make(arrow_type, column.length, std::move(buffers),
                                            WrapChildren(type.children[i], column, arrow_type->fields(), owner),
                                            column.null_count));
  }
  return arrays;
}

// `owner` keeps the bytes of `rows` alive.
std::shared_ptr<arrow::RecordBatch> WrapRows(const CellType& type, const ArrowColumn& rows,
                                             std::span<const Field> columns, const std::shared_ptr<const void>& owner) {
  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(columns);
  return arrow::RecordBatch::Make(schema, rows.length, WrapChildren(type, rows, schema->fields(), owner));
}

class ColumnsReader final : public ArrowRowReader {
 public:
  ColumnsReader(std::shared_ptr<arrow::RecordBatch> batch, std::span<const Field> columns)
      : batch_(std::move(batch)),
        type_(CellType::OfRow(columns)),
        rows_(ColumnViewer(shifted_).ViewRows(type_, *batch_)) {}

  void Read(int64_t index, Arena& arena, MutableRow row) const override {
    WEIR_CHECK(ReadArrowRow(type_, rows_, index, arena, row, SIZE_MAX));
  }

 private:
  std::shared_ptr<arrow::RecordBatch> batch_;
  CellType type_;
  Arena shifted_;
  ArrowColumn rows_;
};

class RowWriter final : public ArrowRowWriter {
 public:
  explicit RowWriter(std::span<const Field> columns)
      : columns_(columns.begin(), columns.end()), builder_(std::make_shared<ArrowRowsBuilder>(columns)) {}

  void Add(Row row) override { builder_->Add(row); }

  // The record batch keeps the builder, so that nothing is copied.
  Result<std::shared_ptr<arrow::RecordBatch>> Finish() override {
    const auto full = std::exchange(builder_, std::make_shared<ArrowRowsBuilder>(columns_));
    WEIR_ASSIGN_OR_RETURN(const ArrowColumn rows, full->Finish());
    return WrapRows(full->type(), rows, columns_, full);
  }

 private:
  std::vector<Field> columns_;
  std::shared_ptr<ArrowRowsBuilder> builder_;
};

Result<ArrowChanges> DecodeColumns(const SharedBytes& batch, std::span<const Field> columns) {
  ArrowHead head;
  WEIR_RETURN_IF_ERROR(head.Parse(batch.view));
  const CellType type = CellType::OfRow(columns);
  const auto owner = std::make_shared<std::pair<SharedBytes, Arena>>(batch, Arena());
  WEIR_ASSIGN_OR_RETURN(const ArrowColumn rows, ReadArrowBatch(type, head, batch.view, owner->second));
  ArrowChanges changes{WrapRows(type, rows, columns, owner)};
  changes.types.reserve(head.change_types.size());
  for (const char change : head.change_types) changes.types.push_back(static_cast<ChangeType>(change));
  return changes;
}

}  // namespace

Result<Buffer> EncodeArrowLogBatch(const arrow::RecordBatch& rows, SchemaId schema_id, Compression compression,
                                   WriterId writer, int32_t sequence) {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Field> columns, FromArrowSchema(*rows.schema()));
  const CellType type = CellType::OfRow(columns);
  Arena shifted;
  return WriteArrowBatch(type, ColumnViewer(shifted).ViewRows(type, rows),
                         {.schema_id = schema_id, .compression = compression, .writer = writer, .sequence = sequence});
}

Result<ArrowChanges> DecodeLogBatch(const SharedBytes& batch, LogFormat format, std::span<const Field> columns) {
  WEIR_ASSIGN_OR_RETURN(const std::string_view bytes, FirstLogBatch(batch.view));
  WEIR_ASSIGN_OR_RETURN(const LogBatchHeader header, LogBatchHeader::Parse(bytes));
  if (format == LogFormat::kArrow && header.count > 0) return DecodeColumns(batch.Part(bytes), columns);
  ArrowChanges changes;
  RowWriter writer(columns);
  WEIR_RETURN_IF_ERROR(ReadLogBatch(bytes, format, columns, columns.size(), [&](ChangeType type, Row row) {
    if (!header.append_only) changes.types.push_back(type);
    writer.Add(row);
    return Status();
  }));
  WEIR_ASSIGN_OR_RETURN(changes.rows, writer.Finish());
  return changes;
}

std::unique_ptr<ArrowRowReader> ArrowRowReader::Make(std::shared_ptr<arrow::RecordBatch> rows,
                                                     std::span<const Field> columns) {
  return std::make_unique<ColumnsReader>(std::move(rows), columns);
}

std::unique_ptr<ArrowRowWriter> ArrowRowWriter::Make(std::span<const Field> columns) {
  return std::make_unique<RowWriter>(columns);
}

}  // namespace weir
