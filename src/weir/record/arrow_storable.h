// record/arrow_storable.h: Arrow data from other programs, in the types that a table can have.
#pragma once

#include <memory>

#include <arrow/type_fwd.h>

namespace weir {

// The nearest type that FromArrowSchema() takes, into which Arrow casts without loss or not at all. One that has
// nothing near it is left as it is.
std::shared_ptr<arrow::DataType> Storable(const std::shared_ptr<arrow::DataType>& type);

}  // namespace weir
