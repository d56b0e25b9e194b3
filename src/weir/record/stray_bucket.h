// record/stray_bucket.h: Fluss's Rust and Python clients 1.0 hash the last one to three bytes of a key as unsigned, and
// Java's as signed. A row that they have therefore put in another bucket than BucketOfKey() gives is a stray.
#pragma once

#include <string_view>

#include "weir/base/ids.h"

namespace weir {

struct TableInfo;

// As BucketOfKey(), by those clients' hash.
BucketId StrayBucketOfKey(const TableInfo& table, std::string_view bucket_key, int32_t bucket_count);

}  // namespace weir
