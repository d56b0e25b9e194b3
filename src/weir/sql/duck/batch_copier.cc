#include "weir/sql/duck/batch_copier.h"

#include <numeric>

#include <arrow/array/array_nested.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_ops.h>
#include <duckdb/common/exception/conversion_exception.hpp>
#include <utf8_validity.h>

namespace weir::sql {
namespace {

using Id = dd::LogicalTypeId;
using ArrayData = arrow::ArrayData;

constexpr int32_t kAsciiCharacters = 128;

// With times in DuckDB's units. Null if that changes nothing.
std::shared_ptr<arrow::DataType> InDuckUnits(const arrow::DataType& type, const dd::LogicalType& wanted) {
  if (wanted.id() == Id::TIME) return arrow::time64(arrow::TimeUnit::MICRO);
  if (type.id() == arrow::Type::TIMESTAMP) {
    return arrow::timestamp(wanted.id() == Id::TIMESTAMP_NS ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO);
  }
  arrow::FieldVector fields = type.fields();
  bool is_changed = false;
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto changed =
        InDuckUnits(*fields[i]->type(), wanted.id() == Id::STRUCT ? dd::StructType::GetChildType(wanted, i)
                                                                  : dd::ListType::GetChildType(wanted));
    if (changed) fields[i] = fields[i]->WithType(changed);
    is_changed |= changed != nullptr;
  }
  if (!is_changed) return nullptr;
  return wanted.id() == Id::STRUCT ? arrow::struct_(fields) : arrow::list(fields.front());
}

// Lets long strings stay where they are.
struct ArrowOwner final : dd::VectorBuffer {
  explicit ArrowOwner(std::shared_ptr<arrow::Buffer> given)
      : VectorBuffer(dd::VectorBufferType::OPAQUE_BUFFER), bytes(std::move(given)) {}
  std::shared_ptr<arrow::Buffer> bytes;
};

// In all of these `first` counts from the start of the buffers.

template <typename From, typename To>
void CopyNumbers(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to) {
  const char* bytes = from.GetValues<char>(1, first * sizeof(From));
  char* out = reinterpret_cast<char*>(dd::FlatVector::GetData(to));
  for (int64_t row = 0; row < count; ++row) {
    const auto number = static_cast<To>(Load<From>(bytes + (row * sizeof(From))));
    std::memcpy(out + (row * sizeof(To)), &number, sizeof(To));
  }
}

template <typename From>
void CopyDecimals(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to) {
  const dd::PhysicalType type = to.GetType().InternalType();
  if (type == dd::PhysicalType::INT16) return CopyNumbers<From, int16_t>(from, first, count, to);
  if (type == dd::PhysicalType::INT32) return CopyNumbers<From, int32_t>(from, first, count, to);
  if (type == dd::PhysicalType::INT64) return CopyNumbers<From, int64_t>(from, first, count, to);
  CopyNumbers<From, Int128>(from, first, count, to);
}

// A client can store any bytes as a string, and DuckDB's functions trust theirs.
void MendText(int64_t count, dd::Vector& to) {
  auto* const strings = dd::FlatVector::GetData<dd::string_t>(to);
  for (int64_t row = 0; row < count; ++row) {
    if (utf8_range::IsStructurallyValid({strings[row].GetData(), strings[row].GetSize()})) continue;
    std::string text = strings[row].GetString();
    for (size_t at = 0; (at += utf8_range::SpanStructurallyValid(std::string_view(text).substr(at))) < text.size();) {
      text[at] = '?';
    }
    strings[row] = dd::StringVector::AddString(to, text);
  }
}

void CopyStrings(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to) {
  auto* const strings = dd::FlatVector::GetData<dd::string_t>(to);
  dd::StringVector::AddBuffer(to, dd::make_buffer<ArrowOwner>(from.buffers.back()));
  if (from.type->id() == arrow::Type::FIXED_SIZE_BINARY) {
    const int32_t width = from.type->byte_width();
    for (int64_t row = 0; row < count; ++row)
      strings[row] = dd::string_t(from.GetValues<char>(1, (first + row) * width), width);
    return;
  }
  const auto* const offsets = from.GetValues<int32_t>(1, first);
  const char* const bytes = from.GetValues<char>(2, 0);
  for (int64_t row = 0; row < count; ++row)
    strings[row] = dd::string_t(bytes + offsets[row], offsets[row + 1] - offsets[row]);
  if (to.GetType().id() != Id::VARCHAR) return;
  char high_bits = 0;
  for (int32_t at = offsets[0]; at < offsets[count]; ++at) high_bits |= bytes[at];
  if ((high_bits & 0x80) != 0) MendText(count, to);
}

void CopyArray(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to);

void CopyLists(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to) {
  const auto* const offsets = from.GetValues<int32_t>(1, first);
  auto* const lists = dd::FlatVector::GetData<dd::list_entry_t>(to);
  for (int64_t row = 0; row < count; ++row)
    lists[row] = dd::list_entry_t(offsets[row] - offsets[0], offsets[row + 1] - offsets[row]);
  const int64_t item_count = offsets[count] - offsets[0];
  dd::ListVector::Reserve(to, item_count);
  dd::ListVector::SetListSize(to, item_count);
  const ArrayData& items = *from.child_data.front();
  CopyArray(items, items.offset + offsets[0], item_count, dd::ListVector::GetEntry(to));
}

void CopyValues(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to) {
  switch (from.type->id()) {
    case arrow::Type::BOOL:
      for (int64_t row = 0; row < count; ++row) {
        dd::FlatVector::GetData<bool>(to)[row] = arrow::bit_util::GetBit(from.buffers[1]->data(), first + row);
      }
      return;
    case arrow::Type::DECIMAL32:
      return CopyDecimals<int32_t>(from, first, count, to);
    case arrow::Type::DECIMAL64:
      return CopyDecimals<int64_t>(from, first, count, to);
    case arrow::Type::DECIMAL128:
      return CopyDecimals<Int128>(from, first, count, to);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
    case arrow::Type::FIXED_SIZE_BINARY:
      return CopyStrings(from, first, count, to);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return CopyLists(from, first, count, to);
    case arrow::Type::STRUCT:
      for (size_t i = 0; i < from.child_data.size(); ++i) {
        CopyArray(*from.child_data[i], from.child_data[i]->offset + first, count, *dd::StructVector::GetEntries(to)[i]);
      }
      return;
    default: {
      const size_t width = dd::GetTypeIdSize(to.GetType().InternalType());
      WEIR_CHECK(std::cmp_equal(width, from.type->byte_width()));
      std::memcpy(dd::FlatVector::GetData(to), from.GetValues<char>(1, first * width), count * width);
    }
  }
}

void CopyArray(const ArrayData& from, int64_t first, int64_t count, dd::Vector& to) {
  if (count == 0) return;
  CopyValues(from, first, count, to);
  if (!from.MayHaveNulls()) return;
  for (int64_t row = 0; row < count; ++row) {
    // This makes the fields of a null row null too, as DuckDB expects.
    if (!arrow::bit_util::GetBit(from.buffers[0]->data(), first + row)) dd::FlatVector::SetNull(to, row, true);
  }
}

// ---- Dictionaries, which DuckDB hashes and compares far sooner than it does each row's string

// Flags and codes of one ASCII character are their own indices. Null for any other column.
std::shared_ptr<arrow::Array> AsCharacters(const ArrayData& column) {
  if (column.type->id() != arrow::Type::STRING || column.length == 0 || column.MayHaveNulls()) return nullptr;
  const auto* const offsets = column.GetValues<int32_t>(1);
  if (offsets[column.length] - offsets[0] != column.length) return nullptr;
  const auto* const bytes = column.GetValues<uint8_t>(2, offsets[0]);
  int32_t misfits = 0;
  for (int64_t row = 0; row < column.length; ++row)
    misfits |= (offsets[row + 1] - offsets[row] - 1) | (bytes[row] >> 7);
  if (misfits != 0) return nullptr;

  static const auto characters = [] {
    std::vector<int32_t> places(kAsciiCharacters + 1);
    std::iota(places.begin(), places.end(), 0);
    const auto text = arrow::Buffer::FromString(std::string(places.begin(), places.end() - 1));
    return ArrayData::Make(arrow::utf8(), kAsciiCharacters, {nullptr, arrow::Buffer::FromVector(places), text}, 0);
  }();
  const auto coded = ArrayData::Make(arrow::dictionary(arrow::uint8(), arrow::utf8()), column.length,
                                     {nullptr, column.buffers[2]}, /*null_count=*/0, offsets[0]);
  coded->dictionary = characters;
  return arrow::MakeArray(coded);
}

dd::buffer_ptr<dd::VectorChildBuffer> CopyDictionary(const ArrayData& from) {
  auto dictionary = dd::DictionaryVector::CreateReusableDictionary(Id::VARCHAR, from.length + 1);
  CopyArray(from, from.offset, from.length, dictionary->data);
  dd::FlatVector::SetNull(dictionary->data, from.length, true);
  return dictionary;
}

// An index of a damaged file that is out of range becomes a null.
template <typename Index>
dd::SelectionVector CopyIndices(const ArrayData& from, int64_t first, int64_t count) {
  dd::SelectionVector chosen(count);
  const auto null = static_cast<dd::sel_t>(from.dictionary->length);
  const auto* const indices = from.GetValues<Index>(1, first);
  dd::sel_t* const out = chosen.data();
  for (int64_t row = 0; row < count; ++row) out[row] = std::min<dd::sel_t>(indices[row], null);
  for (int64_t row = 0; from.MayHaveNulls() && row < count; ++row) {
    if (!arrow::bit_util::GetBit(from.buffers[0]->data(), first + row)) out[row] = null;
  }
  return chosen;
}

}  // namespace

BatchCopier::BatchCopier(const Batch& rows, std::span<const dd::LogicalType> types)
    : columns_(rows->columns()), dictionaries_(columns_.size()), row_count_(rows->num_rows()) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (auto characters = AsCharacters(*columns_[i]->data())) columns_[i] = std::move(characters);
    if (const auto& dictionary = columns_[i]->data()->dictionary) dictionaries_[i] = CopyDictionary(*dictionary);
    const auto type = InDuckUnits(*columns_[i]->type(), types[i]);
    if (!type) continue;
    const Result<Batch> conformed =
        lake::Conform(arrow::schema({arrow::field(rows->column_name(i), type)}), {&columns_[i], 1}, row_count_);
    if (!conformed.ok()) throw dd::ConversionException(conformed.error().message());
    columns_[i] = (*conformed)->column(0);
  }
}

void BatchCopier::CopyNext(dd::DataChunk& chunk) {
  const int64_t count = std::min<int64_t>(rows_left(), STANDARD_VECTOR_SIZE);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const ArrayData& column = *columns_[i]->data();
    const int64_t first = column.offset + next_row_;
    if (dictionaries_[i]) {
      const auto copy = column.type->byte_width() == 1 ? CopyIndices<uint8_t> : CopyIndices<uint32_t>;
      chunk.data[i].Dictionary(dictionaries_[i], copy(column, first, count));
    } else {
      CopyArray(column, first, count, chunk.data[i]);
    }
  }
  chunk.SetCardinality(count);
  next_row_ += count;
}

std::vector<dd::vector<dd::Value>> ValuesOf(const Batch& rows, std::span<const Field> columns) {
  std::vector<dd::vector<dd::Value>> values(rows->num_rows());
  if (columns.empty()) return values;
  dd::vector<dd::LogicalType> types;
  for (const Field& column : columns) types.push_back(DuckTypeOf(column.type));
  dd::DataChunk chunk;
  chunk.Initialize(dd::Allocator::DefaultAllocator(), types);
  auto row = values.begin();
  for (BatchCopier copier(rows, types); copier.rows_left() > 0; chunk.Reset()) {
    copier.CopyNext(chunk);
    for (dd::idx_t index = 0; index < chunk.size(); ++index, ++row) {
      for (size_t column = 0; column < columns.size(); ++column) row->push_back(chunk.GetValue(column, index));
    }
  }
  return values;
}

}  // namespace weir::sql
