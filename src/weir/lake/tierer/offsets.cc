#include "weir/lake/tierer/offsets.h"

#include <random>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/lake/files/avro.h"

namespace weir::lake {
namespace {

constexpr int kVersion = 1;
constexpr int64_t kGap = -1;
constexpr std::string_view kExtension = ".offsets";

std::string_view NameIn(std::string_view path) { return path.substr(path.rfind('/') + 1); }

void AddBuckets(const Json& listed, TableId table, std::optional<PartitionId> partition, LakeOffsets& offsets) {
  int32_t bucket = 0;
  for (const int64_t offset : listed.get<std::vector<int64_t>>()) {
    if (offset >= 0) offsets[{table, partition, BucketId(bucket)}] = Offset(offset);
    ++bucket;
  }
}

}  // namespace

std::string EncodeOffsets(TableId table, const LakeOffsets& offsets) {
  std::map<std::optional<PartitionId>, std::vector<int64_t>> partitions;
  for (const auto& [id, offset] : offsets) {
    std::vector<int64_t>& buckets = partitions[id.partition];
    buckets.resize(id.bucket.value, kGap);
    buckets.push_back(offset.value);
  }
  Json file = {{"version", kVersion}, {"table_id", table.value}};
  for (const auto& [partition, buckets] : partitions) {
    if (partition) {
      file["partition_offsets"].push_back({{"partition_id", partition->value}, {"bucket_offsets", buckets}});
    } else {
      file["bucket_offsets"] = buckets;
    }
  }
  return file.dump();
}

Result<LakeOffsets> DecodeOffsets(TableId table, std::string_view text) {
  WEIR_ASSIGN_OR_RETURN(const Json file, ParseJson(text));
  return ReadingJson("an offsets file", [&]() -> Result<LakeOffsets> {
    if (const int version = file.at("version"); version != kVersion) {
      return Error(ErrorCode::kUnsupportedVersion, "it has format version {}, and this release reads {}", version,
                   kVersion);
    }
    if (file.at("table_id") != table.value) return Error(ErrorCode::kCorruptRecord, "it is another table's");
    LakeOffsets offsets;
    AddBuckets(file.value("bucket_offsets", Json::array()), table, std::nullopt, offsets);
    for (const Json& partition : file.value("partition_offsets", Json::array())) {
      AddBuckets(partition.at("bucket_offsets"), table, PartitionId(partition.at("partition_id").get<int64_t>()),
                 offsets);
    }
    return offsets;
  });
}

Result<int64_t> OffsetFiles::GenerationOf(TableId table, std::string_view path) {
  std::string_view name = NameIn(path);
  const bool has_extension = absl::ConsumeSuffix(&name, kExtension);
  const std::vector<std::string_view> parts = absl::StrSplit(name, '-');
  int64_t generation = 0;
  uint64_t random = 0;
  if (has_extension && parts.size() == 3 && parts[0] == std::to_string(table.value) &&
      absl::SimpleAtoi(parts[1], &generation) && absl::SimpleHexAtoi(parts[2], &random)) {
    return generation;
  }
  return Error(ErrorCode::kInvalidArgument, "'{}' is not an offsets file that this cluster issued for table {}", path,
               table);
}

Result<std::string> OffsetFiles::Write(TableId table, int64_t generation, const LakeOffsets& offsets) const {
  std::random_device random;
  const Location file =
      FolderOf(table) / fmt::format("{}-{}-{:08x}{:08x}{}", table, generation, random(), random(), kExtension);
  WEIR_RETURN_IF_ERROR(file.Put(EncodeOffsets(table, offsets)));
  return file.uri();
}

Result<LakeOffsets> OffsetFiles::Read(TableId table, std::string_view path) const {
  WEIR_RETURN_IF_ERROR(GenerationOf(table, path));
  const Location file = FolderOf(table) / NameIn(path);
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> text, file.Get());
  if (!text) return Error(ErrorCode::kCorruptRecord, "the offsets file {} is missing", file.uri());
  Result<LakeOffsets> offsets = DecodeOffsets(table, text->view());
  return offsets.ok() ? offsets : offsets.error().In("{}", file.uri());
}

Status OffsetFiles::Remove(TableId table, std::string_view path) const {
  WEIR_RETURN_IF_ERROR(GenerationOf(table, path));
  return (FolderOf(table) / NameIn(path)).Remove();
}

Status OffsetFiles::RemoveTable(TableId table) const { return RemoveBefore(table, INT64_MAX, ""); }

Status OffsetFiles::RemoveBefore(TableId table, int64_t generation, std::string_view kept) const {
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, FolderOf(table).List());
  for (const ObjectInfo& file : files) {
    const Result<int64_t> own = GenerationOf(table, file.name);
    if (own.ok() && *own < generation && file.name != NameIn(kept)) WEIR_RETURN_IF_ERROR(Remove(table, file.name));
  }
  return {};
}

}  // namespace weir::lake
