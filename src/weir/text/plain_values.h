// text/plain_values.h: a short cut through ParseValue() for the spellings that nearly every value has.
#pragma once

#include <string_view>

#include "weir/record/value.h"
#include "weir/schema/data_type.h"

namespace weir {

// Gives what ParseValue() would for "-12", "3.50" and "2024-03-09". False says nothing about the text.
bool ParsePlainValue(std::string_view text, const DataType& type, Value& value);

}  // namespace weir
