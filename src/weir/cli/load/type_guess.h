// cli/load/type_guess.h: the type for a new column, from every value that it must hold. Where no other type holds them
// all without loss, that is STRING.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/schema/data_type.h"
#include "weir/text/json_tree.h"

namespace weir {
struct NumberText;
}

namespace weir::cli {

class TypeGuess {
 public:
  explicit TypeGuess(std::string name = "") : name_(std::move(name)) {}

  // Text that may spell a value of any type, as in CSV.
  void SeeText(std::string_view text);
  // Text that may spell a date or a time, but no other type, as a string in JSON does.
  void SeeString(std::string_view text);
  // Text that is to stay text.
  void SeeOtherText(std::string_view text);
  // One of two readings. Unless the column turns out to be text, `doubt` is then its ambiguity().
  void SeeAmbiguous(std::string_view reading, const Error& doubt);
  // `text` is the number `plain` if some other value has a fraction, and else a code such as "912 345 678".
  void SeeNumberOrCode(std::string_view plain, std::string_view text);
  void SeeJson(const JsonNode& node);
  // The type that a file declares. The first stands.
  void SeeType(const DataType& type);

  const std::string& name() const { return name_; }
  DataType type() const;
  bool is_text() const { return family_ >= Family::kText; }
  Status ambiguity() const { return is_text() ? Status() : ambiguity_; }
  // Whether values of some type were followed by one that is not.
  bool is_mixed() const { return family_ == Family::kMixed; }

  // A first value, if the column is text but none of its values has a letter, as with "007", or most are numbers.
  std::optional<std::string> lookalike() const {
    if (family_ == Family::kNumber && all_whole_) return first_code_;
    return family_ == Family::kText && (!has_words_ || numbers_over_others_ > 0) ? first_text_ : std::nullopt;
  }

 private:
  enum class Family { kUnknown, kBoolean, kNumber, kTime, kDate, kZoned, kArray, kRow, kText, kMixed };

  void Join(Family family);
  void SeeNumber(const NumberText& number);
  void SeeTime(std::string_view text);
  DataType NumberType() const;

  std::string name_;
  std::optional<DataType> declared_;
  Family family_ = Family::kUnknown;
  std::vector<TypeGuess> children_;

  bool all_whole_ = true;
  bool fit_bigint_ = true;
  bool fit_double_ = true;
  bool fit_decimal_ = true;
  bool has_long_whole_ = false;  // With more digits than a double keeps.
  int32_t whole_digits_ = 0;
  int32_t fraction_digits_ = 0;  // Of a number or of a second.
  bool has_time_of_day_ = false;
  bool has_words_ = false;
  int64_t numbers_over_others_ = 0;
  std::optional<std::string> first_text_;
  std::optional<std::string> first_code_;
  Status ambiguity_;
};

}  // namespace weir::cli
