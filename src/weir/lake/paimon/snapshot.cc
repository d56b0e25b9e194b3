#include "weir/lake/paimon/snapshot.h"

#include <absl/strings/numbers.h>

#include "weir/lake/files/avro.h"
#include "weir/lake/format.h"

namespace weir::lake::paimon {
namespace {

constexpr int kSnapshotVersion = 3;
constexpr std::string_view kEarliestHint = "EARLIEST";
constexpr std::string_view kLatestHint = "LATEST";

template <typename T>
std::optional<T> Optional(const Json& object, std::string_view name) {
  const auto found = object.find(name);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(found->get<T>());
}

ListName ParseList(const Json& json, const std::string& name) {
  return {json.at(name), Optional<int64_t>(json, name + "Size")};
}

Snapshot ParseSnapshot(const Json& json) {
  Snapshot snapshot{.id = json.at("id"),
                    .schema_id = json.at("schemaId"),
                    .base = ParseList(json, "baseManifestList"),
                    .delta = ParseList(json, "deltaManifestList"),
                    .user = json.at("commitUser"),
                    .kind = json.at("commitKind"),
                    .time_millis = json.at("timeMillis"),
                    .total_rows = Optional<int64_t>(json, "totalRecordCount").value_or(0),
                    .delta_rows = Optional<int64_t>(json, "deltaRecordCount").value_or(0),
                    .changelog_rows = Optional<int64_t>(json, "changelogRecordCount").value_or(0),
                    .index_manifest = Optional<std::string>(json, "indexManifest"),
                    .watermark = Optional<int64_t>(json, "watermark")};
  if (Optional<std::string>(json, "changelogManifestList")) {
    snapshot.changelog = ParseList(json, "changelogManifestList");
  }
  if (json.contains("properties")) snapshot.offsets_path = Optional<std::string>(json["properties"], kOffsetsProperty);
  return snapshot;
}

std::string SnapshotText(const Snapshot& snapshot) {
  Json json = {{"version", kSnapshotVersion},
               {"id", snapshot.id},
               {"schemaId", snapshot.schema_id},
               {"commitUser", snapshot.user},
               {"commitIdentifier", INT64_MAX},
               {"commitKind", snapshot.kind},
               {"timeMillis", snapshot.time_millis},
               {"logOffsets", Json::object()},
               {"totalRecordCount", snapshot.total_rows},
               {"deltaRecordCount", snapshot.delta_rows},
               {"changelogRecordCount", snapshot.changelog_rows}};
  const auto add_list = [&json](const std::string& name, const ListName& list) {
    json[name] = list.name;
    if (list.size_bytes) json[name + "Size"] = *list.size_bytes;
  };
  add_list("baseManifestList", snapshot.base);
  add_list("deltaManifestList", snapshot.delta);
  if (snapshot.changelog) add_list("changelogManifestList", *snapshot.changelog);
  if (snapshot.offsets_path) json["properties"][kOffsetsProperty] = *snapshot.offsets_path;
  if (snapshot.index_manifest) json["indexManifest"] = *snapshot.index_manifest;
  if (snapshot.watermark) json["watermark"] = *snapshot.watermark;
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

template <typename T>
Result<std::optional<T>> ReadJsonFile(const Location& file, T (*parse)(const Json&)) {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, file.Get());
  if (!bytes) return std::nullopt;
  const Result<Json> json = ParseJson(bytes->view());
  if (!json.ok()) return json.error().In("{}", file.uri());
  return ReadingJson(file.uri(), [&]() -> Result<std::optional<T>> { return parse(*json); });
}

// No two commits give their lists one name.
bool IsSame(const std::optional<Snapshot>& found, const Snapshot& snapshot) {
  return found && found->delta.name == snapshot.delta.name;
}

Error Overtaken(const Location& folder) {
  return Error(ErrorCode::kStorage, "another writer has changed {}", folder.uri());
}

}  // namespace

Result<std::optional<Snapshot>> ReadSnapshot(const Location& file) { return ReadJsonFile(file, ParseSnapshot); }

Result<std::optional<int64_t>> ReadConsumersPosition(const Location& table) {
  const Location folder = table / "consumer";
  WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, folder.List());
  const auto parse = [](const Json& json) { return json.at("nextSnapshot").get<int64_t>(); };
  std::optional<int64_t> lowest;
  for (const ObjectInfo& file : files) {
    if (!file.name.starts_with("consumer-")) continue;
    const Result<std::optional<int64_t>> next = ReadJsonFile<int64_t>(folder / file.name, parse);
    // A consumer overwrites its file in place, so one that does not parse may be anywhere.
    if (!next.ok() && next.error().code() == ErrorCode::kCorruptRecord) return 0;
    WEIR_RETURN_IF_ERROR(next);
    if (*next) lowest = std::min(lowest.value_or(INT64_MAX), **next);
  }
  return lowest;
}

Location SnapshotFolder::FileOf(int64_t id) const { return folder_ / fmt::format("{}{}", kPrefix, id); }

Result<SnapshotFolder::Listing> SnapshotFolder::List() const {
  WEIR_ASSIGN_OR_RETURN(std::vector<int64_t> ids, ListNumbered(folder_, kPrefix));
  if (ids.empty()) return Listing();
  Listing listing{.earliest = ids.back(), .latest = ids.back()};
  for (ids.pop_back(); !ids.empty(); --listing.earliest) {
    if (ids.back() == listing.earliest - 1) {
      ids.pop_back();
      continue;
    }
    // A listing may miss a file that is added meanwhile.
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> missed, FileOf(listing.earliest - 1).Get());
    if (!missed) break;
  }
  listing.strays = std::move(ids);
  return listing;
}

Result<Snapshot> SnapshotFolder::Require(int64_t id) const {
  WEIR_ASSIGN_OR_RETURN(std::optional<Snapshot> snapshot, Read(id));
  if (!snapshot) return Error(ErrorCode::kStorage, "{} has expired, or was never written", FileOf(id).uri());
  if (snapshot->id != id) return Error(ErrorCode::kCorruptRecord, "{} has the id {}", FileOf(id).uri(), snapshot->id);
  return *std::move(snapshot);
}

Result<bool> SnapshotFolder::IsThere(const std::optional<Snapshot>& head, int64_t ignored_id) const {
  if (head) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Snapshot> found, Read(head->id));
    return IsSame(found, *head);
  }
  WEIR_ASSIGN_OR_RETURN(std::vector<int64_t> ids, ListNumbered(folder_, kPrefix));
  std::erase(ids, ignored_id);
  if (!ids.empty()) return false;
  return schemas_.IsOwnedBy(owner_);
}

Status SnapshotFolder::CheckStillThere(const std::optional<Snapshot>& head) const {
  WEIR_ASSIGN_OR_RETURN(const bool there, IsThere(head, 0));
  return there ? Status() : Overtaken(folder_);
}

// That the next id is free proves too little, for its snapshot may have come and expired while this writer was paused.
// But then `head` has expired before it. So the commit counts only if `head` is still there afterwards.
Status SnapshotFolder::Publish(const std::optional<Snapshot>& head, const Snapshot& next) const {
  WEIR_RETURN_IF_ERROR(CheckStillThere(head));
  WEIR_ASSIGN_OR_RETURN(const bool created, FileOf(next.id).PutIfAbsent(SnapshotText(next)));
  if (!created) return Overtaken(folder_);
  WEIR_ASSIGN_OR_RETURN(const bool counts, IsThere(head, next.id));
  if (counts) return HintLatest(next.id);
  WEIR_RETURN_IF_ERROR(Withdraw(next));
  return Overtaken(folder_);
}

// The pause may instead have come just after a commit that did count, and which must stay. So the file goes only if it
// lies among the expired, or in what is no longer this table's folder.
Status SnapshotFolder::Withdraw(const Snapshot& snapshot) const {
  WEIR_ASSIGN_OR_RETURN(const std::optional<int64_t> earliest, ReadEarliestHint());
  WEIR_ASSIGN_OR_RETURN(const bool owned, schemas_.IsOwnedBy(owner_));
  if (owned && snapshot.id >= earliest.value_or(0)) return {};
  WEIR_ASSIGN_OR_RETURN(const std::optional<Snapshot> found, Read(snapshot.id));
  return IsSame(found, snapshot) ? Remove(snapshot.id) : Status();
}

Result<std::optional<int64_t>> SnapshotFolder::ReadHint(std::string_view name) const {
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> text, (folder_ / name).Get());
  int64_t id = 0;
  if (!text || !absl::SimpleAtoi(text->view(), &id)) return std::nullopt;
  return id;
}

Result<std::optional<int64_t>> SnapshotFolder::ReadEarliestHint() const { return ReadHint(kEarliestHint); }

Status SnapshotFolder::HintEarliest(int64_t id) const { return (folder_ / kEarliestHint).Replace(fmt::to_string(id)); }

// Java believes LATEST unless the snapshot after it exists. So a hint that lags is harmless, until it lags so far that
// its own snapshot has expired. Without the hint, readers list the folder.
Status SnapshotFolder::HintLatest(int64_t id) const {
  const Location hint = folder_ / kLatestHint;
  WEIR_RETURN_IF_ERROR(hint.Replace(fmt::to_string(id)));
  WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> snapshot, FileOf(id).Get());
  return snapshot ? Status() : hint.Remove();
}

Status SnapshotFolder::MendLatestHint(int64_t latest) const {
  WEIR_ASSIGN_OR_RETURN(const std::optional<int64_t> hinted, ReadHint(kLatestHint));
  if (hinted == latest) return {};
  if (hinted > latest) {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> later, FileOf(*hinted).Get());
    if (later) return {};
  }
  return HintLatest(latest);
}

}  // namespace weir::lake::paimon
