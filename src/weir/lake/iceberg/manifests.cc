#include "weir/lake/iceberg/manifests.h"

#include <absl/strings/ascii.h>

#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/statistics.h"

namespace weir::lake::iceberg {
namespace {

// By EntryStatus.
constexpr std::string_view kStatusNames[] = {"existing", "added", "deleted"};

Json Required(std::string_view name, int32_t id, const Json& type) {
  return {{"name", name}, {"field-id", id}, {"type", type}};
}

Json Optional(std::string_view name, int32_t id, const Json& type) {
  return {{"name", name}, {"field-id", id}, {"type", Json::array({"null", type})}, {"default", nullptr}};
}

Json Record(std::string_view name, const std::vector<Json>& fields) {
  return {{"type", "record"}, {"name", name}, {"fields", fields}};
}

Json List(int32_t element_id, const Json& type) {
  return {{"type", "array"}, {"element-id", element_id}, {"items", type}};
}

// From a column's id. The value's field id follows the key's.
Json ByColumn(int32_t key_id, std::string_view type) {
  const Json pair = Record(fmt::format("k{}_v{}", key_id, key_id + 1),
                           {Required("key", key_id, "int"), Required("value", key_id + 1, type)});
  return {{"type", "array"}, {"logicalType", "map"}, {"items", pair}};
}

const Json& ListSchema() {
  static const Json summary =
      Record("r508", {Required("contains_null", 509, "boolean"), Optional("contains_nan", 518, "boolean"),
                      Optional("lower_bound", 510, "bytes"), Optional("upper_bound", 511, "bytes")});
  static const Json schema = Record(
      "manifest_file", {Required("manifest_path", 500, "string"), Required("manifest_length", 501, "long"),
                        Required("partition_spec_id", 502, "int"), Required("content", 517, "int"),
                        Required("sequence_number", 515, "long"), Required("min_sequence_number", 516, "long"),
                        Required("added_snapshot_id", 503, "long"), Required("added_files_count", 504, "int"),
                        Required("existing_files_count", 505, "int"), Required("deleted_files_count", 506, "int"),
                        Required("added_rows_count", 512, "long"), Required("existing_rows_count", 513, "long"),
                        Required("deleted_rows_count", 514, "long"), Optional("partitions", 507, List(508, summary)),
                        Optional("key_metadata", 519, "bytes")});
  return schema;
}

Json AvroTypeOf(const std::string& type) {
  if (type == "binary") return "bytes";
  if (type == "date") return {{"type", "int"}, {"logicalType", "date"}};
  if (type == "time") return {{"type", "long"}, {"logicalType", "time-micros"}};
  if (!type.starts_with("timestamp")) return type;
  return {{"type", "long"}, {"logicalType", "timestamp-micros"}, {"adjust-to-utc", type == "timestamptz"}};
}

// Readers go by the id, so a name that Avro would refuse need only be replaced.
std::string AvroNameOf(const Layout::PartitionField& field) {
  const std::string& name = field.name;
  const bool is_valid = !name.empty() && !absl::ascii_isdigit(name.front()) &&
                        std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  return is_valid ? name : fmt::format("_partition_field_{}", field.id);
}

Json EntrySchemaOf(const Layout& layout) {
  std::vector<Json> partition;
  partition.reserve(layout.partition.size());
  for (const auto& field : layout.partition) {
    partition.push_back(Optional(AvroNameOf(field), field.id, AvroTypeOf(field.type)));
  }
  static const Json unpartitioned = Record(
      "manifest_entry",
      {Required("status", 0, "int"), Optional("snapshot_id", 1, "long"), Optional("sequence_number", 3, "long"),
       Optional("file_sequence_number", 4, "long"),
       Required("data_file", 2,
                Record("r2", {Required("content", 134, "int"), Required("file_path", 100, "string"),
                              Required("file_format", 101, "string"), Required("partition", 102, nullptr),
                              Required("record_count", 103, "long"), Required("file_size_in_bytes", 104, "long"),
                              Optional("column_sizes", 108, ByColumn(117, "long")),
                              Optional("value_counts", 109, ByColumn(119, "long")),
                              Optional("null_value_counts", 110, ByColumn(121, "long")),
                              Optional("nan_value_counts", 137, ByColumn(138, "long")),
                              Optional("lower_bounds", 125, ByColumn(126, "bytes")),
                              Optional("upper_bounds", 128, ByColumn(129, "bytes")),
                              Optional("key_metadata", 131, "bytes"), Optional("split_offsets", 132, List(133, "long")),
                              Optional("equality_ids", 135, List(136, "int")), Optional("sort_order_id", 140, "int"),
                              Optional("referenced_data_file", 143, "string")}))});
  Json schema = unpartitioned;
  schema["fields"].back()["type"]["fields"][3]["type"] = Record("r102", partition);
  return schema;
}

// The names of the partition fields in a manifest's own schema, in order.
std::vector<std::string> PartitionNamesIn(const Json& entry_schema) {
  const auto type_of = [](const Json& record, const Json& name) -> const Json& {
    const Json& fields = record.at("fields");
    const auto found = std::ranges::find_if(fields, [&](const Json& field) { return field.at("name") == name; });
    return fields.at(found - fields.begin()).at("type");
  };
  std::vector<std::string> names;
  const Json data_file = "data_file";
  const Json partition = "partition";
  for (const Json& field : type_of(type_of(entry_schema, data_file), partition).at("fields")) {
    names.push_back(field.at("name"));
  }
  return names;
}

void ReadOffsets(const Layout& layout, const Json& details, File& file) {
  const auto read = [&](std::string_view bounds, int64_t& offset) {
    for (const Json& bound : ItemsAt(details, bounds)) {
      const std::string_view bytes = BytesOf(bound.at("value"));
      if (bound.at("key") == layout.field_ids[layout.offset_column] && bytes.size() == sizeof offset) {
        offset = Load<int64_t>(bytes.data());
      }
    }
  };
  read("lower_bounds", file.first_offset);
  read("upper_bounds", file.last_offset);
}

Result<AvroFile> ReadAvro(Storage& storage, const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(const Location location, storage.Locate(path));
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, location.Get());
  if (!bytes) return Error(ErrorCode::kCorruptRecord, "{} is missing", path);
  Result<AvroFile> file = DecodeAvro(bytes->view());
  if (!file.ok()) return file.error().In("{}", path);
  return file;
}

Manifest ToManifest(Json record) {
  for (const std::string_view status : kStatusNames) {
    // Older libraries spell the counts so.
    if (const auto old = record.find(fmt::format("{}_data_files_count", status)); old != record.end()) {
      record[fmt::format("{}_files_count", status)] = *old;
    }
  }
  return {record.at("manifest_path"), record.at("content") != 0,
          int64_t{record.at("added_files_count").get<int32_t>()} + record.at("existing_files_count").get<int32_t>(),
          std::move(record)};
}

Entry ToEntry(const Layout& layout, const Manifest& manifest, std::span<const std::string> partition, Json& record) {
  const auto inherited = [&](std::string_view key, std::string_view from) {
    return NumberAt(record, key).value_or(manifest.record.at(from));
  };
  Entry entry{.status = static_cast<EntryStatus>(record.at("status").get<int32_t>()),
              .snapshot_id = inherited("snapshot_id", "added_snapshot_id"),
              .file_sequence = inherited("file_sequence_number", "sequence_number"),
              .tuple = Json::array(),
              .details = std::move(record.at("data_file"))};
  const Json& details = entry.details;
  for (const std::string& name : partition) entry.tuple.push_back(details.at("partition").at(name));
  entry.file = {.path = details.at("file_path"),
                .content = static_cast<Content>(details.at("content").get<int32_t>()),
                .row_count = details.at("record_count"),
                .size_bytes = details.at("file_size_in_bytes"),
                .sequence = inherited("sequence_number", "sequence_number")};
  for (const Json& id : ItemsAt(details, "equality_ids")) entry.file.equality_ids.push_back(id);
  ReadOffsets(layout, details, entry.file);
  return entry;
}

Json ToRecord(const Layout& layout, Entry entry) {
  Json& details = entry.details;
  details["content"] = static_cast<int32_t>(entry.file.content);
  details["file_path"] = std::move(entry.file.path);
  details["record_count"] = entry.file.row_count;
  details["file_size_in_bytes"] = static_cast<int64_t>(entry.file.size_bytes);
  Json& partition = details["partition"] = Json::object();
  for (size_t i = 0; i < layout.partition.size(); ++i) partition[AvroNameOf(layout.partition[i])] = entry.tuple.at(i);
  Json record = {{"status", static_cast<int32_t>(entry.status)},
                 {"snapshot_id", entry.snapshot_id},
                 {"sequence_number", entry.file.sequence},
                 {"file_sequence_number", entry.file_sequence}};
  record["data_file"] = std::move(details);
  return record;
}

Json PartitionBoundOf(const std::string& type, const Json* value) {
  if (value == nullptr) return nullptr;
  if (type == "binary") return *value;
  if (type == "string") return Binary(value->get_ref<const std::string&>());
  if (type == "boolean") return Binary(BoundBytesOf(value->get<bool>()));
  const int64_t number = *value;
  return Binary(type == "int" || type == "date" ? BoundBytesOf<int32_t>(number) : BoundBytesOf(number));
}

Json SummarizePartitions(const Layout& layout, std::span<const Entry> entries) {
  Json summaries = Json::array();
  for (size_t i = 0; i < layout.partition.size(); ++i) {
    const Json* lowest = nullptr;
    const Json* highest = nullptr;
    bool has_null = false;
    for (const Entry& entry : entries) {
      const Json& value = entry.tuple.at(i);
      has_null |= value.is_null();
      if (value.is_null()) continue;
      if (lowest == nullptr || value < *lowest) lowest = &value;
      if (highest == nullptr || *highest < value) highest = &value;
    }
    const std::string& type = layout.partition[i].type;
    summaries.push_back({{"contains_null", has_null},
                         {"contains_nan", false},
                         {"lower_bound", PartitionBoundOf(type, lowest)},
                         {"upper_bound", PartitionBoundOf(type, highest)}});
  }
  return summaries;
}

}  // namespace

Entry Entry::Added(const Draft& draft, Tuple tuple, File file, Json statistics) {
  ReadOffsets(draft.layout, statistics, file);
  statistics["file_format"] = "PARQUET";
  return {EntryStatus::kAdded, draft.snapshot_id, draft.sequence,
          std::move(tuple),    std::move(file),   std::move(statistics)};
}

Result<std::vector<Manifest>> ReadManifestList(Storage& storage, const std::string& path) {
  WEIR_ASSIGN_OR_RETURN(AvroFile file, ReadAvro(storage, path));
  return ReadingJson(path, [&]() -> Result<std::vector<Manifest>> {
    std::vector<Manifest> manifests;
    manifests.reserve(file.records.size());
    for (Json& record : file.records) manifests.push_back(ToManifest(std::move(record)));
    return manifests;
  });
}

Result<std::vector<Entry>> ReadManifest(Storage& storage, const Layout& layout, const Manifest& manifest) {
  WEIR_ASSIGN_OR_RETURN(AvroFile file, ReadAvro(storage, manifest.path));
  WEIR_ASSIGN_OR_RETURN(const Json schema, ParseJson(file.metadata["avro.schema"]));
  return ReadingJson(manifest.path, [&]() -> Result<std::vector<Entry>> {
    const std::vector<std::string> partition = PartitionNamesIn(schema);
    std::vector<Entry> entries;
    for (Json& record : file.records) {
      Entry entry = ToEntry(layout, manifest, partition, record);
      if (entry.status != EntryStatus::kDeleted) entries.push_back(std::move(entry));
    }
    return entries;
  });
}

Result<Manifest> WriteManifest(const Draft& draft, std::vector<Entry> entries) {
  const Layout& layout = draft.layout;
  const bool has_deletes = entries.front().file.content != Content::kData;
  const Location location = draft.NewManifest();
  Json item = {{"manifest_path", location.uri()},        {"partition_spec_id", layout.spec_id},
               {"content", has_deletes ? 1 : 0},         {"sequence_number", draft.sequence},
               {"added_snapshot_id", draft.snapshot_id}, {"partitions", SummarizePartitions(layout, entries)}};
  int64_t files[std::size(kStatusNames)] = {};
  int64_t rows[std::size(kStatusNames)] = {};
  int64_t lowest_sequence = draft.sequence;
  std::vector<Json> records;
  for (Entry& entry : entries) {
    ++files[static_cast<size_t>(entry.status)];
    rows[static_cast<size_t>(entry.status)] += entry.file.row_count;
    if (entry.status != EntryStatus::kDeleted) lowest_sequence = std::min(lowest_sequence, entry.file.sequence);
    records.push_back(ToRecord(layout, std::move(entry)));
  }
  for (size_t status = 0; status < std::size(kStatusNames); ++status) {
    item[fmt::format("{}_files_count", kStatusNames[status])] = files[status];
    item[fmt::format("{}_rows_count", kStatusNames[status])] = rows[status];
  }
  item["min_sequence_number"] = lowest_sequence;

  Properties header = layout.manifest_header;
  header["content"] = has_deletes ? "deletes" : "data";
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, EncodeAvro(EntrySchemaOf(layout), records, header));
  WEIR_RETURN_IF_ERROR(location.Put(bytes));
  item["manifest_length"] = std::ssize(bytes);
  return ToManifest(std::move(item));
}

Result<std::string> WriteManifestList(const Draft& draft, std::span<const Json> records) {
  const Properties header = {{"snapshot-id", std::to_string(draft.snapshot_id)},
                             {"sequence-number", std::to_string(draft.sequence)},
                             {"format-version", std::to_string(kFormatVersion)}};
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, EncodeAvro(ListSchema(), records, header));
  const Location location = draft.NewManifestList();
  WEIR_RETURN_IF_ERROR(location.Put(bytes));
  return location.uri();
}

}  // namespace weir::lake::iceberg
