// lake/iceberg/document.h: a table's metadata JSON. Members that Weir does not know are kept as they are.
//
// Another program may have written it, so call these within ReadingJson().
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/lake/files/avro.h"

namespace weir::lake::iceberg {

inline constexpr int kFormatVersion = 2;
inline constexpr std::string_view kMainBranch = "main";
inline constexpr std::string_view kCommitUserKey = "commit-user";

struct Snapshot {
  int64_t id = 0;
  std::optional<int64_t> parent;
  int64_t sequence = 0;
  WallTime time;
  std::string manifest_list;
  bool is_cherry_pick = false;              // It has files of a snapshot that is not its ancestor.
  std::optional<std::string> offsets_path;  // Present if it is by kCommitUser.
};

// Nothing if the member is missing or null.
std::optional<int64_t> NumberAt(const Json& object, std::string_view key);
// An array or an object, or null, which iterates as empty, if it is missing.
const Json& ItemsAt(const Json& object, std::string_view key);

const Json& CurrentSchemaOf(const Json& document);
const Json& DefaultSpecOf(const Json& document);
Properties PropertiesOf(const Json& document);
std::optional<int64_t> CurrentSnapshotOf(const Json& document);
// By sequence number.
std::vector<Snapshot> SnapshotsOf(const Json& document);
// Without a final slash.
std::string LocationOf(const Json& document);

// What a REST catalog would make of a CreateTableRequest.
Json NewDocument(const Json& request, std::string_view location, WallTime now);
// What it would make of a TableUpdate, of the kinds that Weir sends.
void ApplyUpdate(const Json& update, Json& document);

}  // namespace weir::lake::iceberg
