// AddBitmapFunctions(), of extensions.h: for the values of the aggregate functions rbm32 and rbm64.
#include <duckdb/catalog/catalog.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/parser/parsed_data/create_scalar_function_info.hpp>
#include <roaring/roaring.hh>

#include "weir/kv/merge/bitmaps.h"
#include "weir/sql/duck/extensions.h"

namespace weir::sql {
namespace {

template <typename Bitmap>
void Count(dd::DataChunk& arguments, dd::ExpressionState& /*state*/, dd::Vector& counts) {
  dd::UnaryExecutor::Execute<dd::string_t, int64_t>(
      arguments.data[0], counts, arguments.size(), [](dd::string_t bytes) {
        Bitmap members;
        const Status read = members.AddAll({bytes.GetData(), bytes.GetSize()});
        if (!read.ok()) throw dd::InvalidInputException(read.error().message());
        return static_cast<int64_t>(members.size());
      });
}

void Build(dd::DataChunk& arguments, dd::ExpressionState& /*state*/, dd::Vector& bitmaps) {
  dd::Vector& lists = arguments.data[0];
  dd::UnifiedVectorFormat items;
  dd::ListVector::GetEntry(lists).ToUnifiedFormat(dd::ListVector::GetListSize(lists), items);
  dd::UnaryExecutor::Execute<dd::list_entry_t, dd::string_t>(
      lists, bitmaps, arguments.size(), [&](dd::list_entry_t list) {
        roaring::Roaring members;
        for (dd::idx_t item = list.offset; item < list.offset + list.length; ++item) {
          const dd::idx_t place = items.sel->get_index(item);
          if (items.validity.RowIsValid(place)) members.add(dd::UnifiedVectorFormat::GetData<int32_t>(items)[place]);
        }
        members.runOptimize();
        dd::string_t bytes = dd::StringVector::EmptyString(bitmaps, members.getSizeInBytes());
        members.write(bytes.GetDataWriteable());
        bytes.Finalize();
        return bytes;
      });
}

}  // namespace

void AddBitmapFunctions(dd::ClientContext& context) {
  const auto add = [&context](const char* name, const dd::LogicalType& from, const dd::LogicalType& to,
                              dd::scalar_function_t run) {
    dd::ScalarFunction function(name, {from}, to, std::move(run));
    function.SetFallible();
    dd::CreateScalarFunctionInfo info(function);
    dd::Catalog::GetSystemCatalog(context).CreateFunction(context, info);
  };
  add("rb_cardinality", dd::LogicalType::BLOB, dd::LogicalType::BIGINT, Count<Bitmap32>);
  add("rb64_cardinality", dd::LogicalType::BLOB, dd::LogicalType::BIGINT, Count<Bitmap64>);
  add("rb_build", dd::LogicalType::LIST(dd::LogicalType::INTEGER), dd::LogicalType::BLOB, Build);
}

}  // namespace weir::sql
