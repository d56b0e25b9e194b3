// cli/load/habits.h: what the values of a whole input show about how its writer spells numbers and dates. One
// "31/01/2024" settles "01/02/2024", and one "12,5" settles "1,234".
#pragma once

#include <map>
#include <string>

#include "weir/cli/load/convention.h"
#include "weir/cli/load/text_options.h"

namespace weir::cli {

class Source;

class Habits {
 public:
  // Of an input that has not been surveyed.
  Habits() = default;
  // Of one that cannot be, which leaves only the options.
  static Habits OfLivePipe();
  // Reads the source to its end, passing over bad rows.
  static Result<Habits> Survey(Source& source, const TextOptions& options);

  // `delimiter` is 0 for JSON.
  Convention For(const std::string& column, char delimiter, const TextOptions& options) const;

 private:
  enum class State { kUnsurveyed, kSurveyed, kLive };

  struct Signs {
    bool decimal_point = false;
    bool decimal_comma = false;
    bool grouping_point = false;
    bool grouping_comma = false;
    bool day_first = false;
    bool month_first = false;

    // Returns whether the text is a number or a date at all.
    bool See(std::string_view text, bool of_typed_column);
    void Add(const Signs& other);
  };

  Convention::Mark PointOf(const Signs& own, char delimiter, bool whole) const;
  Convention::Mark CommaOf(const Signs& own, char delimiter, bool whole) const;

  State state_ = State::kUnsurveyed;
  std::map<std::string, Signs> columns_;
  Signs all_;
};

}  // namespace weir::cli
