#include "weir/lake/paimon/manifest.h"

#include "weir/lake/files/avro.h"

namespace weir::lake::paimon {
namespace {

constexpr int kRecordVersion = 2;

Json Required(std::string_view name, Json type) { return {{"name", name}, {"type", std::move(type)}}; }

Json Nullable(std::string_view name, Json type) {
  return {{"name", name}, {"type", Json::array({"null", std::move(type)})}, {"default", nullptr}};
}

Json ArrayOf(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }

Json RecordOf(std::string_view name, std::vector<Json> fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

Json StatsField(std::string_view name) {
  return Required(name, RecordOf(fmt::format("record{}", name),
                                 {Required("_MIN_VALUES", "bytes"), Required("_MAX_VALUES", "bytes"),
                                  Nullable("_NULL_COUNTS", ArrayOf(Json::array({"null", "long"})))}));
}

const Json& ListSchema() {
  static const Json schema = RecordOf(
      "record", {Required("_VERSION", "int"), Required("_FILE_NAME", "string"), Required("_FILE_SIZE", "long"),
                 Required("_NUM_ADDED_FILES", "long"), Required("_NUM_DELETED_FILES", "long"),
                 StatsField("_PARTITION_STATS"), Required("_SCHEMA_ID", "long"), Nullable("_MIN_BUCKET", "int"),
                 Nullable("_MAX_BUCKET", "int"), Nullable("_MIN_LEVEL", "int"), Nullable("_MAX_LEVEL", "int")});
  return schema;
}

const Json& EntrySchema() {
  static const Json file =
      RecordOf("record_FILE", {Required("_FILE_NAME", "string"),
                               Required("_FILE_SIZE", "long"),
                               Required("_ROW_COUNT", "long"),
                               Required("_MIN_KEY", "bytes"),
                               Required("_MAX_KEY", "bytes"),
                               StatsField("_KEY_STATS"),
                               StatsField("_VALUE_STATS"),
                               Required("_MIN_SEQUENCE_NUMBER", "long"),
                               Required("_MAX_SEQUENCE_NUMBER", "long"),
                               Required("_SCHEMA_ID", "long"),
                               Required("_LEVEL", "int"),
                               Required("_EXTRA_FILES", ArrayOf("string")),
                               Nullable("_CREATION_TIME", {{"type", "long"}, {"logicalType", "timestamp-millis"}}),
                               Nullable("_DELETE_ROW_COUNT", "long"),
                               Nullable("_EMBEDDED_FILE_INDEX", "bytes"),
                               Nullable("_FILE_SOURCE", "int"),
                               Nullable("_VALUE_STATS_COLS", ArrayOf("string")),
                               Nullable("_EXTERNAL_PATH", "string"),
                               Nullable("_FIRST_ROW_ID", "long"),
                               Nullable("_WRITE_COLS", ArrayOf("string"))});
  static const Json schema =
      RecordOf("record", {Required("_VERSION", "int"), Required("_KIND", "int"), Required("_PARTITION", "bytes"),
                          Required("_BUCKET", "int"), Required("_TOTAL_BUCKETS", "int"), Required("_FILE", file)});
  return schema;
}

// Each record's members are listed once, in a Visit() that takes either of these.
class Writing {
 public:
  template <typename T>
  void Plain(const char* name, const T& value) {
    record_[name] = value;
  }
  template <typename T>
  void Plain(const char* name, const std::optional<T>& value) {
    if (value) Plain(name, *value);
  }
  void Plain(const char* name, const Stats& stats) {
    Json counts = Json::array();
    for (const std::optional<int64_t>& count : stats.null_counts) counts.push_back(count ? Json(*count) : Json());
    Json& json = record_[name];
    json["_MIN_VALUES"] = Binary(stats.lowest);
    json["_MAX_VALUES"] = Binary(stats.highest);
    json["_NULL_COUNTS"] = std::move(counts);
  }
  void Bytes(const char* name, const std::string& bytes) { record_[name] = Binary(bytes); }
  void Bytes(const char* name, const std::optional<std::string>& bytes) {
    if (bytes) Bytes(name, *bytes);
  }

  Json Finish() { return std::move(record_); }

 private:
  Json record_;
};

// Throws as ReadingJson() expects.
class Reading {
 public:
  explicit Reading(const Json& record) : record_(record) {}

  template <typename T>
  void Plain(const char* name, T& value) const {
    record_.at(name).get_to(value);
  }
  template <typename T>
  void Plain(const char* name, std::optional<T>& value) const {
    if (Has(name)) Plain(name, value.emplace());
  }
  void Plain(const char* name, Stats& stats) const {
    const Reading in(record_.at(name));
    in.Bytes("_MIN_VALUES", stats.lowest);
    in.Bytes("_MAX_VALUES", stats.highest);
    if (!in.Has("_NULL_COUNTS")) return;
    for (const Json& count : in.record_.at("_NULL_COUNTS")) {
      stats.null_counts.push_back(count.is_null() ? std::nullopt : std::optional(count.get<int64_t>()));
    }
  }
  void Bytes(const char* name, std::string& bytes) const { bytes = BytesOf(record_.at(name)); }
  void Bytes(const char* name, std::optional<std::string>& bytes) const {
    if (Has(name)) Bytes(name, bytes.emplace());
  }

 private:
  bool Has(const char* name) const { return record_.contains(name) && !record_.at(name).is_null(); }

  const Json& record_;
};

void VisitSummary(auto& io, auto& manifest) {
  io.Plain("_FILE_NAME", manifest.name);
  io.Plain("_FILE_SIZE", manifest.size_bytes);
  io.Plain("_NUM_ADDED_FILES", manifest.added_count);
  io.Plain("_NUM_DELETED_FILES", manifest.removed_count);
  io.Plain("_PARTITION_STATS", manifest.partition_stats);
  io.Plain("_SCHEMA_ID", manifest.schema_id);
  io.Plain("_MIN_BUCKET", manifest.lowest_bucket);
  io.Plain("_MAX_BUCKET", manifest.highest_bucket);
  io.Plain("_MIN_LEVEL", manifest.lowest_level);
  io.Plain("_MAX_LEVEL", manifest.highest_level);
}

void VisitEntry(auto& outer, auto& io, auto& file) {
  outer.Bytes("_PARTITION", file.place.partition);
  outer.Plain("_BUCKET", file.place.bucket);
  outer.Plain("_TOTAL_BUCKETS", file.bucket_count);
  io.Plain("_FILE_NAME", file.name);
  io.Plain("_FILE_SIZE", file.size_bytes);
  io.Plain("_ROW_COUNT", file.row_count);
  io.Bytes("_MIN_KEY", file.first_key);
  io.Bytes("_MAX_KEY", file.last_key);
  io.Plain("_KEY_STATS", file.key_stats);
  io.Plain("_VALUE_STATS", file.value_stats);
  io.Plain("_MIN_SEQUENCE_NUMBER", file.first_sequence);
  io.Plain("_MAX_SEQUENCE_NUMBER", file.last_sequence);
  io.Plain("_SCHEMA_ID", file.schema_id);
  io.Plain("_LEVEL", file.level);
  io.Plain("_EXTRA_FILES", file.extra_files);
  io.Plain("_CREATION_TIME", file.created_millis);
  io.Plain("_DELETE_ROW_COUNT", file.retraction_count);
  io.Bytes("_EMBEDDED_FILE_INDEX", file.embedded_index);
  io.Plain("_FILE_SOURCE", file.source);
  io.Plain("_VALUE_STATS_COLS", file.value_stats_columns);
  io.Plain("_EXTERNAL_PATH", file.external_path);
}

// Files are removed by these names, so none may lead out of its folder, or be the folder itself.
Status CheckName(std::string_view name) {
  if (!name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos) return {};
  return Error(ErrorCode::kCorruptRecord, "'{}' is not a file's name", name);
}

Result<ManifestSummary> ParseSummary(const Json& record) {
  ManifestSummary manifest;
  const Reading in(record);
  VisitSummary(in, manifest);
  WEIR_RETURN_IF_ERROR(CheckName(manifest.name));
  return manifest;
}

Result<Entry> ParseEntry(const Json& record) {
  auto file = std::make_shared<DataFile>();
  const Reading outer(record);
  const Reading inner(record.at("_FILE"));
  VisitEntry(outer, inner, *file);
  WEIR_RETURN_IF_ERROR(CheckName(file->name));
  for (const std::string& name : file->extra_files) WEIR_RETURN_IF_ERROR(CheckName(name));
  if (file->level < 0 || file->size_bytes < 0 || file->row_count < 0) {
    return Error(ErrorCode::kCorruptRecord, "{} has a negative level, size or count", file->name);
  }
  return Entry{record.at("_KIND").get<int>() != 0, std::move(file)};
}

template <typename T>
Result<std::optional<std::vector<T>>> ReadRecords(const Location& folder, std::string_view name,
                                                  Result<T> (*parse)(const Json&)) {
  WEIR_RETURN_IF_ERROR(CheckName(name));
  const Location file = folder / name;
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, file.Get());
  if (!bytes) return std::nullopt;
  auto parsed = ReadingJson("a record", [&]() -> Result<std::optional<std::vector<T>>> {
    WEIR_ASSIGN_OR_RETURN(const AvroFile avro, DecodeAvro(bytes->view()));
    std::vector<T> records;
    records.reserve(avro.records.size());
    for (const Json& record : avro.records) {
      WEIR_ASSIGN_OR_RETURN(records.emplace_back(), parse(record));
    }
    return records;
  });
  if (!parsed.ok()) return parsed.error().In("{}", file.uri());
  return parsed;
}

Result<int64_t> WriteRecords(const Location& file, const Json& schema, std::span<const Json> records) {
  WEIR_ASSIGN_OR_RETURN(const std::string bytes, EncodeAvro(schema, records));
  WEIR_RETURN_IF_ERROR(file.Put(bytes));
  return std::ssize(bytes);
}

Result<Stats> PartitionStatsOf(std::span<const Entry> entries, const BinaryRowCodec& partitions) {
  const std::vector<Field>& fields = partitions.fields();
  std::vector<Value> lowest(fields.size());
  std::vector<Value> highest(fields.size());
  std::vector<std::optional<int64_t>> null_counts(fields.size(), 0);
  for (const Entry& entry : entries) {
    WEIR_ASSIGN_OR_RETURN(const std::vector<Value> row, partitions.Decode(entry.file->place.partition));
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].is_null()) {
        ++*null_counts[i];
        continue;
      }
      if (lowest[i].is_null() || CompareNullable(fields[i].type, row[i], lowest[i]) < 0) lowest[i] = row[i];
      if (CompareNullable(fields[i].type, row[i], highest[i]) > 0) highest[i] = row[i];
    }
  }
  return Stats{partitions.Encode(lowest), partitions.Encode(highest), std::move(null_counts)};
}

void Widen(std::optional<int32_t>& lowest, std::optional<int32_t>& highest, int32_t number) {
  lowest = std::min(lowest.value_or(number), number);
  highest = std::max(highest.value_or(number), number);
}

}  // namespace

Result<std::optional<std::vector<Entry>>> ManifestFolder::Read(std::string_view name) const {
  return ReadRecords(folder_, name, ParseEntry);
}

Result<std::optional<std::vector<ManifestSummary>>> ManifestFolder::ReadList(std::string_view name) const {
  return ReadRecords(folder_, name, ParseSummary);
}

Result<ManifestSummary> ManifestFolder::Write(std::string name, std::span<const Entry> entries,
                                              const BinaryRowCodec& partitions) const {
  ManifestSummary summary{.name = std::move(name)};
  std::vector<Json> records;
  records.reserve(entries.size());
  for (const auto& [removes, file] : entries) {
    ++(removes ? summary.removed_count : summary.added_count);
    summary.schema_id = std::max(summary.schema_id, file->schema_id);
    Widen(summary.lowest_bucket, summary.highest_bucket, file->place.bucket);
    Widen(summary.lowest_level, summary.highest_level, file->level);

    Writing outer;
    Writing inner;
    outer.Plain("_VERSION", kRecordVersion);
    outer.Plain("_KIND", int{removes});
    VisitEntry(outer, inner, *file);
    records.emplace_back(outer.Finish())["_FILE"] = inner.Finish();
  }
  WEIR_ASSIGN_OR_RETURN(summary.partition_stats, PartitionStatsOf(entries, partitions));
  WEIR_ASSIGN_OR_RETURN(summary.size_bytes, WriteRecords(folder_ / summary.name, EntrySchema(), records));
  return summary;
}

Result<ListName> ManifestFolder::WriteList(std::string name, std::span<const ManifestSummary> manifests) const {
  std::vector<Json> records;
  records.reserve(manifests.size());
  for (const ManifestSummary& manifest : manifests) {
    Writing out;
    out.Plain("_VERSION", kRecordVersion);
    VisitSummary(out, manifest);
    records.push_back(out.Finish());
  }
  WEIR_ASSIGN_OR_RETURN(const int64_t size_bytes, WriteRecords(folder_ / name, ListSchema(), records));
  return ListName{std::move(name), size_bytes};
}

}  // namespace weir::lake::paimon
