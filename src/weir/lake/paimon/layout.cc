#include "weir/lake/paimon/layout.h"

#include <absl/strings/ascii.h>
#include <arrow/type.h>

#include "weir/lake/file_names.h"
#include "weir/lake/files/columns.h"
#include "weir/record/arrow_bridge.h"
#include "weir/record/java_text.h"
#include "weir/record/partition_name.h"

namespace weir::lake::paimon {
namespace {

using enum TypeKind;

// The field ids that Paimon gives to what is not in the schema.
constexpr int32_t kFirstKeyId = INT32_MAX / 2;
constexpr int32_t kSequenceId = INT32_MAX - 1;
constexpr int32_t kKindId = INT32_MAX - 2;
constexpr int64_t kChildIdOrigin = INT32_MAX / 4;
constexpr int64_t kChildIdsPerField = 1024;

void MakeStored(DataType& type) {
  if (type.kind == kBinary) type = {kBytes, type.nullable};
  if (type.kind == kTime) type.precision = 3;
  if (type.kind == kTimestamp || type.kind == kTimestampLtz) type.precision = std::max(type.precision, 3);
  for (Field& child : type.children) MakeStored(child.type);
}

std::shared_ptr<arrow::Field> FileField(const Field& field);

// `named_id` is that of the nearest column or ROW field, which is `depth` levels up.
std::shared_ptr<arrow::DataType> FileType(const DataType& type, int32_t named_id, int32_t depth) {
  const auto child = [&](size_t index, const std::string& name, int sign) {
    const DataType& inner = type.children[index].type;
    return WithFieldId(arrow::field(name, FileType(inner, named_id, depth + 1), inner.nullable),
                       kChildIdOrigin + sign * (named_id * kChildIdsPerField + depth + 1));
  };
  if (type.kind == kArray) return arrow::list(child(0, "element", 1));
  if (type.kind == kMap) return std::make_shared<arrow::MapType>(child(0, "key", -1), child(1, "value", 1));
  if (type.kind != kRow) return ToArrowSchema(std::array{Field{"", type}})->field(0)->type();
  arrow::FieldVector fields;
  for (const Field& field : type.children) fields.push_back(FileField(field));
  return arrow::struct_(fields);
}

std::shared_ptr<arrow::Field> FileField(const Field& field) {
  return WithFieldId(arrow::field(field.name, FileType(field.type, field.id, 0), field.type.nullable), field.id);
}

std::string Escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\{}[]^";
  std::string escaped;
  for (const char c : text) {
    if (absl::ascii_iscntrl(c) || kSpecial.find(c) != std::string_view::npos) {
      escaped += fmt::format("%{:02X}", c);
    } else {
      escaped += c;
    }
  }
  return escaped;
}

// Paimon's cast to a string. `type` is as declared.
std::string FolderText(const DataType& type, Value value) {
  const auto date = [](absl::CivilDay day) {
    return fmt::format("{:04}-{:02}-{:02}", day.year(), day.month(), day.day());
  };
  const auto time = [&type](const CivilTime& at) {
    std::string fraction = fmt::format("{:09}", type.kind == kTime ? 0 : at.nanos);
    while (std::ssize(fraction) > type.precision && fraction.ends_with('0')) fraction.pop_back();
    return fmt::format("{:02}:{:02}:{:02}{}{}", at.second.hour(), at.second.minute(), at.second.second(),
                       fraction.empty() ? "" : ".", fraction);
  };
  switch (type.kind) {
    case kDate:
      return date(absl::CivilDay() + value.integer());
    case kTime:
      return time(CivilTime::Of(value));
    case kTimestamp:
      return fmt::format("{} {}", date(absl::CivilDay(CivilTime::Of(value).second)), time(CivilTime::Of(value)));
    default:
      return JavaText(type, value);
  }
}

// Where a system column is among those that the file has statistics of.
std::optional<size_t> FindStats(const DataFile& file, std::string_view column, size_t from_end) {
  if (!file.value_stats_columns) return FieldCountOf(file.value_stats.lowest) - from_end;
  const auto found = std::ranges::find(*file.value_stats_columns, column);
  if (found == file.value_stats_columns->end()) return std::nullopt;
  return found - file.value_stats_columns->begin();
}

}  // namespace

Result<std::shared_ptr<const Layout>> Layout::Make(const Location& root, const Owner& owner, LakeSchema schema) {
  WEIR_ASSIGN_OR_RETURN(Options options, Options::Parse(schema.options, !schema.primary_key.empty()));
  std::vector<Field> values = schema.fields;
  for (Field& field : values) MakeStored(field.type);

  std::vector<Field> partition_fields;
  for (const std::string& name : schema.partition_key) {
    const auto found = std::ranges::find(schema.fields, name, &Field::name);
    if (found == schema.fields.end()) return Error(ErrorCode::kCorruptRecord, "its schema has no column '{}'", name);
    partition_fields.push_back(*found);
  }

  std::vector<Field> key_fields;
  std::vector<int32_t> key_columns;
  arrow::FieldVector file_fields;
  for (const std::string& name : schema.primary_key) {
    if (std::ranges::count(schema.partition_key, name) > 0) continue;
    const auto found = std::ranges::find(values, name, &Field::name);
    if (found == values.end()) return Error(ErrorCode::kCorruptRecord, "its schema has no column '{}'", name);
    key_fields.push_back(*found);
    key_columns.push_back(found - values.begin());
    file_fields.push_back(FileField({"_KEY_" + name, found->type, kFirstKeyId + found->id}));
  }
  if (!key_fields.empty()) {
    file_fields.push_back(FileField({"_SEQUENCE_NUMBER", {kBigInt, false}, kSequenceId}));
    file_fields.push_back(FileField({"_VALUE_KIND", {kTinyInt, false}, kKindId}));
  }
  for (const Field& field : values) file_fields.push_back(FileField(field));

  return std::make_shared<const Layout>(Layout{root, owner, std::move(schema), std::move(options),
                                               BinaryRowCodec(std::move(partition_fields)),
                                               BinaryRowCodec(std::move(key_fields)), std::move(key_columns),
                                               std::move(values), arrow::schema(std::move(file_fields))});
}

bool Layout::has_bucket_key() const {
  const auto count = schema.options.find(kBucketOption);
  return count != schema.options.end() && count->second != "-1";
}

Result<std::string> Layout::PartitionOf(const TableInfo& table, std::string_view name) const {
  Arena arena;
  std::vector<Value> row(table.schema().columns.size());
  if (table.is_partitioned()) WEIR_RETURN_IF_ERROR(ParsePartitionName(table, name, arena, row));
  std::vector<Value> key;
  key.reserve(table.partition_key.size());
  for (const int32_t position : table.partition_key) key.push_back(row[position]);
  return partitions.Encode(key);
}

Result<std::string> Layout::NameOf(const TableInfo& table, std::string_view partition) const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Value> key, partitions.Decode(partition));
  std::vector<Value> row(table.schema().columns.size());
  for (size_t i = 0; i < key.size(); ++i) row[table.partition_key[i]] = key[i];
  return PartitionNameOf(table, row);
}

Result<std::string> Layout::PathOf(const Place& place, std::string_view file_name) const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<Value> key, partitions.Decode(place.partition));
  std::string path;
  for (size_t i = 0; i < key.size(); ++i) {
    const Field& field = partitions.fields()[i];
    const std::string text = key[i].is_null() ? "" : FolderText(field.type, key[i]);
    const bool blank = absl::StripAsciiWhitespace(text).empty();
    path += fmt::format("{}={}/", Escaped(field.name), Escaped(blank ? options.default_partition : text));
  }
  return fmt::format("{}bucket-{}/{}", path, place.bucket, file_name);
}

Result<Location> Layout::Locate(const Place& place, std::string_view file_name) const {
  WEIR_ASSIGN_OR_RETURN(const std::string path, PathOf(place, file_name));
  return root / path;
}

std::optional<LogRange> LogRange::Of(const Layout& layout, const DataFile& file) {
  // With no bucket key, Paimon's own compaction joins files in any order.
  const bool shuffled =
      file.bucket_count < 0 && file.source == DataFile::kCompacted && !FileNames::VersionOf(layout.owner, file.name);
  if (shuffled || !layout.schema.has_system_columns()) return std::nullopt;
  const std::optional<size_t> bucket = FindStats(file, kBucketColumn, 3);
  const std::optional<size_t> offset = FindStats(file, kOffsetColumn, 2);
  if (!bucket || !offset) return std::nullopt;
  const Stats& stats = file.value_stats;
  const std::optional<int64_t> only_bucket = SlotOf(stats.lowest, *bucket);
  const std::optional<int64_t> first = SlotOf(stats.lowest, *offset);
  const std::optional<int64_t> last = SlotOf(stats.highest, *offset);
  if (!only_bucket || only_bucket != SlotOf(stats.highest, *bucket) || !first || !last) return std::nullopt;
  return LogRange{static_cast<int32_t>(*only_bucket), *first, *last};
}

bool IsWrittenBefore(const DataFile& left, const DataFile& right) {
  // With no bucket key, each of Paimon's own writers starts its sequence at 0.
  if (left.bucket_count < 0 && left.created_millis != right.created_millis) {
    return left.created_millis < right.created_millis;
  }
  return left.first_sequence < right.first_sequence;
}

}  // namespace weir::lake::paimon
