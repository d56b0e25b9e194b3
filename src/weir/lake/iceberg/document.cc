#include "weir/lake/iceberg/document.h"

#include <random>
#include <set>

#include <absl/strings/strip.h>

#include "weir/lake/format.h"

namespace weir::lake::iceberg {
namespace {

const Json& ItemWithId(const Json& items, std::string_view key, const Json& id) {
  const auto found = std::ranges::find_if(items, [&](const Json& item) { return item.at(key) == id; });
  return items.at(found - items.begin());
}

std::string RandomUuid() {
  std::random_device random;
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), random() & 0xffff, random() & 0xfff,
                     0x8000 | (random() & 0x3fff), random() & 0xffff, random());
}

int32_t HighestIdIn(const Json& type) {
  int32_t highest = 0;
  if (!type.is_structured()) return highest;
  for (const auto& [key, member] : type.items()) {
    const bool is_id = key == "id" || key == "element-id" || key == "key-id" || key == "value-id";
    highest = std::max(highest, is_id ? member.get<int32_t>() : HighestIdIn(member));
  }
  return highest;
}

void SetCurrentSnapshot(const Json& id, Json& document) {
  Json& ref = document["refs"][kMainBranch];
  ref["snapshot-id"] = id;
  ref["type"] = "branch";
  document["current-snapshot-id"] = id;
  document["snapshot-log"].push_back({{"snapshot-id", id}, {"timestamp-ms", document.at("last-updated-ms")}});
}

void RemoveSnapshots(const std::set<int64_t>& ids, Json& document) {
  const auto is_removed = [&](const Json& item) { return ids.contains(item.at("snapshot-id").get<int64_t>()); };
  for (const std::string_view key : {"snapshots", "statistics", "partition-statistics"}) {
    if (ItemsAt(document, key).is_array()) std::erase_if(document[key].get_ref<Json::array_t&>(), is_removed);
  }
  // A log with a gap would give a query by time the wrong snapshot.
  if (!ItemsAt(document, "snapshot-log").is_array()) return;
  auto& log = document["snapshot-log"].get_ref<Json::array_t&>();
  log.erase(log.begin(), std::ranges::find_if(log.rbegin(), log.rend(), is_removed).base());
}

}  // namespace

std::optional<int64_t> NumberAt(const Json& object, std::string_view key) {
  const Json& member = ItemsAt(object, key);
  return member.is_null() ? std::nullopt : std::optional(member.get<int64_t>());
}

const Json& ItemsAt(const Json& object, std::string_view key) {
  static const Json missing;
  const auto found = object.find(key);
  return found == object.end() ? missing : *found;
}

const Json& CurrentSchemaOf(const Json& document) {
  return ItemWithId(document.at("schemas"), "schema-id", document.at("current-schema-id"));
}

const Json& DefaultSpecOf(const Json& document) {
  return ItemWithId(document.at("partition-specs"), "spec-id", document.at("default-spec-id"));
}

Properties PropertiesOf(const Json& document) {
  Properties properties;
  for (const auto& [key, value] : ItemsAt(document, "properties").items()) properties[key] = value.get<std::string>();
  return properties;
}

std::optional<int64_t> CurrentSnapshotOf(const Json& document) {
  const std::optional<int64_t> id = NumberAt(document, "current-snapshot-id");
  return id == -1 ? std::nullopt : id;
}

std::vector<Snapshot> SnapshotsOf(const Json& document) {
  std::vector<Snapshot> snapshots;
  for (const Json& item : ItemsAt(document, "snapshots")) {
    const Json& summary = ItemsAt(item, "summary");
    Snapshot& snapshot = snapshots.emplace_back(Snapshot{.id = item.at("snapshot-id").get<int64_t>(),
                                                         .parent = NumberAt(item, "parent-snapshot-id"),
                                                         .sequence = NumberAt(item, "sequence-number").value_or(0),
                                                         .time = FromEpochMillis(item.at("timestamp-ms")),
                                                         .manifest_list = item.at("manifest-list").get<std::string>(),
                                                         .is_cherry_pick = summary.contains("source-snapshot-id")});
    if (const Json& user = ItemsAt(summary, kCommitUserKey);
        user.is_string() && user.get_ref<const std::string&>() == kCommitUser) {
      snapshot.offsets_path = summary.value(kOffsetsProperty, "");
    }
  }
  std::ranges::stable_sort(snapshots, {}, &Snapshot::sequence);
  return snapshots;
}

std::string LocationOf(const Json& document) {
  return std::string(absl::StripSuffix(document.at("location").get_ref<const std::string&>(), "/"));
}

Json NewDocument(const Json& request, std::string_view location, WallTime now) {
  const Json& schema = request.at("schema");
  const Json& spec = request.at("partition-spec");
  const Json& order = request.at("write-order");
  Json properties = request.at("properties");
  properties.erase("format-version");
  return {{"format-version", kFormatVersion},
          {"table-uuid", RandomUuid()},
          {"location", location},
          {"last-sequence-number", 0},
          {"last-updated-ms", ToEpochMillis(now)},
          {"last-column-id", HighestIdIn(schema)},
          {"schemas", Json::array({schema})},
          {"current-schema-id", schema.at("schema-id")},
          {"partition-specs", Json::array({spec})},
          {"default-spec-id", spec.at("spec-id")},
          {"last-partition-id", spec.at("fields").back().at("field-id")},
          {"sort-orders", Json::array({order})},
          {"default-sort-order-id", order.at("order-id")},
          {"properties", std::move(properties)},
          {"current-snapshot-id", -1},
          {"refs", Json::object()},
          {"snapshots", Json::array()},
          {"snapshot-log", Json::array()},
          {"metadata-log", Json::array()}};
}

void ApplyUpdate(const Json& update, Json& document) {
  const auto& action = update.at("action").get_ref<const std::string&>();
  if (action == "add-snapshot") {
    const Json& snapshot = update.at("snapshot");
    document["snapshots"].push_back(snapshot);
    document["last-sequence-number"] = snapshot.at("sequence-number");
    document["last-updated-ms"] = snapshot.at("timestamp-ms");
  } else if (action == "set-snapshot-ref") {
    SetCurrentSnapshot(update.at("snapshot-id"), document);
  } else if (action == "remove-snapshots") {
    RemoveSnapshots(update.at("snapshot-ids").get<std::set<int64_t>>(), document);
  } else if (action == "add-schema") {
    document["schemas"].push_back(update.at("schema"));
    document["last-column-id"] = update.at("last-column-id");
  } else if (action == "set-current-schema") {
    document["current-schema-id"] = document.at("schemas").back().at("schema-id");
  } else if (action == "set-properties") {
    document["properties"].update(update.at("updates"));
  } else {
    WEIR_CHECK(action == "remove-properties");
    for (const Json& key : update.at("removals")) document["properties"].erase(key.get<std::string>());
  }
}

}  // namespace weir::lake::iceberg
