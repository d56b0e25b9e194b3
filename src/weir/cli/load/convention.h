// cli/load/convention.h: how one column of a text input spells numbers and dates, and the reading of its values.
// A value that has only one reading is taken. One that has two is taken only if the convention says which.
#pragma once

#include <string>
#include <string_view>

#include "weir/base/arena.h"
#include "weir/base/result.h"
#include "weir/record/value.h"
#include "weir/schema/data_type.h"

namespace weir {
struct LocalDate;
struct LocalNumber;
}  // namespace weir

namespace weir::cli {

class TypeGuess;

struct Convention {
  enum class Mark { kUnknown, kDecimal, kThousands };
  enum class Order { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

  // If not, what follows is only assumed, and the first sign against it is kNeedsHabits.
  bool settled = true;
  Mark point = Mark::kDecimal;  // In "1.234".
  Mark comma = Mark::kUnknown;  // In "1,234".
  bool refuses_decimal_point = false;
  bool refuses_decimal_comma = false;
  // Whether "1,2" makes a new column a number, when it might be a list.
  bool expects_decimal_comma = false;
  Order order = Order::kUnknown;
  bool order_is_given = false;  // Then no other is accepted, and a year may have two digits.

  // Whether ParsePlainValue() may be asked first.
  bool allows_plain(std::string_view text) const {
    return (point == Mark::kDecimal && !refuses_decimal_point) || text.find('.') == std::string_view::npos;
  }
  // `text` is trimmed and not null, and `type` is not text. Fails with kAmbiguous or kNeedsHabits, or as ParseValue().
  Result<Value> Parse(std::string_view text, const DataType& type, Arena& arena) const;
  // These fail only with kNeedsHabits; an ambiguity is left with the guess. The second is for what is never a number.
  Status Show(std::string_view text, TypeGuess& guess) const;
  Status ShowString(std::string_view text, TypeGuess& guess) const;

 private:
  Result<std::string> Choose(std::string_view text, const LocalNumber& number) const;
  Result<std::string> Choose(std::string_view text, const LocalDate& date) const;
  Result<Value> ParseNumber(std::string_view text, const DataType& type, Arena& arena) const;
  Result<Value> ParseDate(std::string_view text, const DataType& type, Arena& arena) const;
};

}  // namespace weir::cli
