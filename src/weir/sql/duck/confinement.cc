// Confine() and LimitAllocations(), of extensions.h.
#include <atomic>
#include <cstdlib>

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp>
#include <duckdb/main/config.hpp>

#include "weir/sql/duck/extensions.h"

namespace weir::sql {
namespace {

// Table functions are what reads files, settings and logs, so only those that are known to be harmless stay.
constexpr std::string_view kTableFunctions[] = {
    "duckdb_columns",   "duckdb_constraints", "duckdb_databases", "duckdb_dependencies",
    "duckdb_functions", "duckdb_indexes",     "duckdb_keywords",  "duckdb_schemas",
    "duckdb_sequences", "duckdb_tables",      "duckdb_types",     "duckdb_views",
    "generate_series",  "json_each",          "json_tree",        "pg_timezone_names",
    "pragma_show",      "pragma_table_info",  "query_table",      "range",
    "repeat",           "repeat_row",         "summary",          "unnest"};
constexpr std::string_view kRefusedScalars[] = {"current_setting", "getenv", "json_serialize_plan", "sleep_ms",
                                                "write_log"};

[[noreturn]] void Refuse(const std::string& function) {
  throw dd::PermissionException("%s() is not available: SQL reads only tables, and `weir load` loads a file", function);
}

void ConfineEntry(dd::TableFunctionCatalogEntry& entry) {
  if (std::ranges::count(kTableFunctions, entry.name) > 0) return;
  for (dd::TableFunction& function : entry.functions.functions) {
    function.bind_replace = nullptr;
    function.bind_operator = nullptr;
    // These bind without reading anything, and must: listing the columns binds every one of DuckDB's views.
    if (entry.name.starts_with("duckdb_") && function.arguments.empty() && function.bind != nullptr) {
      function.init_global = [](auto&, auto&) -> dd::unique_ptr<dd::GlobalTableFunctionState> {
        throw dd::PermissionException("DuckDB's own settings, logs and files cannot be read");
      };
      continue;
    }
    function.bind = [](auto&, dd::TableFunctionBindInput& input, auto&, auto&) -> dd::unique_ptr<dd::FunctionData> {
      Refuse(input.table_function.name);
    };
  }
}

void ConfineEntry(dd::ScalarFunctionCatalogEntry& entry) {
  if (std::ranges::count(kRefusedScalars, entry.name) == 0) return;
  for (dd::ScalarFunction& function : entry.functions.functions) {
    function.SetBindCallback(
        [](auto&, dd::ScalarFunction& bound, auto&) -> dd::unique_ptr<dd::FunctionData> { Refuse(bound.name); });
  }
}

std::atomic<size_t> allocated_bytes = 0;
std::atomic<size_t> most_bytes = SIZE_MAX;

dd::data_ptr_t Reallocate(dd::PrivateAllocatorData* /*data*/, dd::data_ptr_t old, dd::idx_t old_bytes,
                          dd::idx_t size_bytes) {
  const size_t growth = size_bytes - old_bytes;  // Wraps round if it shrinks.
  const bool fits = (allocated_bytes += growth) <= most_bytes || size_bytes <= old_bytes;
  if (void* moved = fits ? std::realloc(old, size_bytes) : nullptr) return static_cast<dd::data_ptr_t>(moved);
  allocated_bytes -= growth;
  throw dd::OutOfMemoryException("it cannot have %llu bytes more", size_bytes);
}

dd::data_ptr_t Allocate(dd::PrivateAllocatorData* data, dd::idx_t size_bytes) {
  return Reallocate(data, nullptr, 0, size_bytes);
}

void Free(dd::PrivateAllocatorData* /*data*/, dd::data_ptr_t bytes, dd::idx_t size_bytes) {
  std::free(bytes);
  allocated_bytes -= size_bytes;
}

}  // namespace

void Confine(dd::ClientContext& context) {
  dd::DBConfig::GetConfig(context).replacement_scans.clear();  // They take a table's name for a file's.
  dd::SchemaCatalogEntry& functions = dd::Catalog::GetSystemCatalog(context).GetSchema(context, DEFAULT_SCHEMA);
  functions.Scan(dd::CatalogType::TABLE_FUNCTION_ENTRY, [](dd::CatalogEntry& entry) {
    if (entry.type == dd::CatalogType::TABLE_FUNCTION_ENTRY) ConfineEntry(entry.Cast<dd::TableFunctionCatalogEntry>());
  });
  functions.Scan(dd::CatalogType::SCALAR_FUNCTION_ENTRY, [](dd::CatalogEntry& entry) {
    if (entry.type == dd::CatalogType::SCALAR_FUNCTION_ENTRY)
      ConfineEntry(entry.Cast<dd::ScalarFunctionCatalogEntry>());
  });
}

void LimitAllocations(dd::DBConfig& config, size_t limit_bytes) {
  static std::once_flag replaced;
  std::call_once(replaced, [] {
    dd::Allocator::DefaultAllocatorReference() =
        dd::make_shared_ptr<dd::Allocator>(Allocate, Free, Reallocate, nullptr);
  });
  config.allocator = dd::make_uniq<dd::Allocator>(Allocate, Free, Reallocate, nullptr);
  most_bytes = limit_bytes;
}

}  // namespace weir::sql
