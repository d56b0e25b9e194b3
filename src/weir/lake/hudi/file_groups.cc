#include "weir/lake/hudi/file_groups.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "weir/lake/files/avro.h"

namespace weir::lake::hudi {
namespace {

constexpr size_t kBucketDigits = 8;
constexpr const char* kEndedField = "partitionToReplaceFileIds";

// The part of Hudi's schema that is written. Avro's rules of resolution give its readers nulls for the rest.
Json MetadataSchema(bool replaces) {
  const auto optional = [](std::string_view name, const Json& type) {
    return Json{{"name", name}, {"type", Json::array({"null", type})}, {"default", nullptr}};
  };
  const auto map_of = [](const Json& values) { return Json{{"type", "map"}, {"values", values}}; };
  const auto array_of = [](const Json& items) { return Json{{"type", "array"}, {"items", items}}; };
  Json stat = {{"type", "record"}, {"name", "HoodieWriteStat"}};
  for (const char* name : {"fileId", "path", "prevCommit", "partitionPath"}) {
    stat["fields"].push_back(optional(name, "string"));
  }
  for (const char* name : {"numWrites", "totalWriteBytes", "totalWriteErrors", "fileSizeInBytes"}) {
    stat["fields"].push_back(optional(name, "long"));
  }
  Json fields =
      Json::array({optional("partitionToWriteStats", map_of(array_of(stat))), optional("compacted", "boolean"),
                   optional("extraMetadata", map_of("string")), optional("operationType", "string")});
  if (replaces) fields.push_back(optional(kEndedField, map_of(array_of("string"))));
  return {{"type", "record"},
          {"namespace", "org.apache.hudi.avro.model"},
          {"name", replaces ? "HoodieReplaceCommitMetadata" : "HoodieCommitMetadata"},
          {"fields", std::move(fields)}};
}

std::optional<BucketId> BucketOf(std::string_view group) {
  BucketId bucket;
  return absl::SimpleAtoi(group.substr(0, kBucketDigits), &bucket.value) ? std::optional(bucket) : std::nullopt;
}

// The ids of the groups that an action ended, by partition.
using Ended = std::map<std::string, std::vector<std::string>>;

Result<Ended> ReadEnded(const Location& entry) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, entry.Get());
  if (!bytes) return Error(ErrorCode::kStorage, "{} was removed while the table was being listed", entry.uri());
  const Result<AvroFile> metadata = DecodeAvro(bytes->view());
  if (!metadata.ok()) return metadata.error().In("{}", entry.uri());
  if (metadata->records.empty()) return Error(ErrorCode::kCorruptRecord, "{} is empty", entry.uri());
  return ReadingJson(entry.uri(), [&]() -> Result<Ended> { return metadata->records[0].at(kEndedField).get<Ended>(); });
}

}  // namespace

std::string BaseFile::NewGroup(BucketId bucket, int64_t version, int64_t index) {
  return fmt::format("{:0{}}-{:04x}-{:04x}-{:04x}-{:012x}-0", bucket.value, kBucketDigits, version >> 32,
                     version >> 16 & 0xffff, version & 0xffff, index);
}

std::optional<BaseFile> BaseFile::Parse(const ObjectInfo& file) {
  const size_t slash = file.name.rfind('/');
  const std::vector<std::string_view> parts =
      absl::StrSplit(std::string_view(file.name).substr(slash + 1), absl::ByAnyChar("_."));
  const std::optional<BucketId> bucket = BucketOf(parts[0]);
  Instant instant;
  if (file.name.starts_with('.') || parts.size() != 4 || !bucket || !absl::SimpleAtoi(parts[2], &instant.value)) {
    return std::nullopt;
  }
  BaseFile parsed{{slash == std::string::npos ? "" : file.name.substr(0, slash), *bucket},
                  std::string(parts[0]),
                  instant,
                  file.size_bytes};
  return parsed.Path() == file.name ? std::optional(std::move(parsed)) : std::nullopt;
}

// The middle part tells apart the attempts of a task, of which only one is ever published.
std::string BaseFile::Name() const { return fmt::format("{}_0-0-0_{}.parquet", group, instant); }

std::string BaseFile::Path() const { return place.partition.empty() ? Name() : place.partition + '/' + Name(); }

Result<std::string> Edit::Encode(const Properties& extra) const {
  Json metadata = {{"partitionToWriteStats", Json::object()},
                   {"compacted", false},
                   {"extraMetadata", extra},
                   {"operationType", operation}};
  for (const auto& [file, row_count, previous] : written) {
    metadata["partitionToWriteStats"][file.place.partition].push_back(
        {{"fileId", file.group},
         {"path", file.Path()},
         {"prevCommit", previous ? std::to_string(previous->value) : "null"},
         {"partitionPath", file.place.partition},
         {"numWrites", row_count},
         {"totalWriteBytes", file.size_bytes},
         {"totalWriteErrors", 0},
         {"fileSizeInBytes", file.size_bytes}});
  }
  for (const BaseFile& file : ended) metadata[kEndedField][file.place.partition].push_back(file.group);
  return EncodeAvro(MetadataSchema(!ended.empty()), {&metadata, 1});
}

Result<FileGroups> FileGroups::List(const Location& table, std::span<const Action> actions) {
  FileGroups groups;
  if (actions.empty()) return groups;
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, table.ListAll());
  for (const ObjectInfo& listed : files) {  // By name, and so a group's oldest version first.
    std::optional<BaseFile> file = BaseFile::Parse(listed);
    if (file && file->instant <= actions.back().instant) groups.Add(*std::move(file));
  }
  for (const Action& action : actions) {
    if (!action.replaces) continue;
    WEIR_ASSIGN_OR_RETURN(const Ended ended, ReadEnded(action.In(table)));
    for (const auto& [partition, ids] : ended) {
      for (const std::string& id : ids) {
        if (const auto bucket = BucketOf(id)) groups.End({partition, *bucket}, id, action.instant);
      }
    }
  }
  return groups;
}

std::span<const BaseFile> FileGroups::LiveIn(const BucketPath& place) const {
  const auto found = live_.find(place);
  return found == live_.end() ? std::span<const BaseFile>() : found->second;
}

bool FileGroups::HasPartition(const std::string& partition) const {
  const auto found = live_.lower_bound({partition, BucketId(0)});
  return found != live_.end() && found->first.partition == partition;
}

void FileGroups::Apply(const Edit& edit, Instant instant) {
  for (const Edit::Written& written : edit.written) Add(written.file);
  for (const BaseFile& file : edit.ended) End(file.place, file.group, instant);
}

Status FileGroups::Clean(const Location& table, Instant horizon) {
  while (!obsolete_.empty() && obsolete_.begin()->first <= horizon) {
    WEIR_RETURN_IF_ERROR((table / obsolete_.begin()->second).Remove());
    obsolete_.erase(obsolete_.begin());
  }
  return {};
}

void FileGroups::Add(BaseFile file) {
  std::vector<BaseFile>& files = live_[file.place];
  const auto found = std::ranges::lower_bound(files, file.group, {}, &BaseFile::group);
  if (found == files.end() || found->group != file.group) {
    files.insert(found, std::move(file));
  } else {
    obsolete_.emplace(file.instant, found->Path());
    *found = std::move(file);
  }
}

void FileGroups::End(const BucketPath& place, const std::string& group, Instant instant) {
  const auto bucket = live_.find(place);
  if (bucket == live_.end()) return;
  const auto found = std::ranges::lower_bound(bucket->second, group, {}, &BaseFile::group);
  if (found == bucket->second.end() || found->group != group) return;
  obsolete_.emplace(instant, found->Path());
  bucket->second.erase(found);
}

}  // namespace weir::lake::hudi
