// lake/lance/options.h: which tables Lance can hold, and what Weir's settings are in Lance's words. No I/O.
#pragma once

#include <map>

#include "weir/remote/store_settings.h"
#include "weir/schema/table_info.h"

namespace weir::lake::lance {

inline constexpr std::string_view kVectorSuffix = ".arrow.fixed-size-list.size";

// The length of each vector column, by its name.
using Vectors = std::map<std::string, int32_t, std::less<>>;

// What a table's custom properties ask for.
struct Options {
  Vectors vectors;
  // A version expires when it is this old and not among this many of the newest.
  Milliseconds keep_for = std::chrono::hours(1);
  int64_t keep_versions = 10;

  static Result<Options> Of(const TableInfo& table);
};

Status CheckTable(const TableInfo& table);

// A folder as pylance opens it.
struct Address {
  std::string uri;
  Properties storage_options;  // With secrets.

  static Result<Address> Of(std::string_view folder, const StoreSettings& settings);
};

}  // namespace weir::lake::lance
