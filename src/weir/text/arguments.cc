#include "weir/text/arguments.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "weir/record/scalars.h"
#include "weir/text/literals.h"
#include "weir/text/value_text.h"

namespace weir {

Result<int32_t> FindColumn(const TableInfo& table, std::string_view name) {
  if (const auto position = table.schema().FindColumn(name)) return *position;
  std::vector<std::string_view> names(table.schema().columns.size());
  std::ranges::transform(table.schema().columns, names.begin(), &Field::name);
  const auto alike = [name](std::string_view other) { return absl::EqualsIgnoreCase(name, other); };
  if (std::ranges::count_if(names, alike) == 1)
    return static_cast<int32_t>(std::ranges::find_if(names, alike) - names.begin());
  return Error(ErrorCode::kInvalidArgument, "{} has no column {}; the nearest is {}", table.path, Quoted(name),
               Quoted(NearestName(name.substr(0, 100), names)));
}

std::optional<WallTime> ReadMoment(std::string_view text, WallTime now) {
  if (const auto time = TimeText::Read(text); time && time->has_date && std::abs(time->seconds) < INT64_MAX / 2000) {
    return FromEpochMillis(time->seconds * 1000 + time->nanos / kNanosPerMilli);
  }
  const Result<Milliseconds> number = ParseDuration(text);
  if (!number.ok()) return std::nullopt;
  const bool has_unit = absl::ascii_isalpha(text.back());
  return has_unit ? now - *number : WallTime(*number);
}

}  // namespace weir
