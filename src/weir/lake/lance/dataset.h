// lake/lance/dataset.h: one Lance dataset. The worker reads it and prepares its changes, and the server writes them.
#pragma once

#include <span>

#include "weir/lake/file_names.h"
#include "weir/lake/format.h"
#include "weir/lake/lance/options.h"
#include "weir/lake/lance/worker.h"

namespace weir::lake::lance {

// What all the datasets of a catalogue are reached with.
struct Tools {
  Worker& worker;
  Location stages;  // The worker's.
  size_t buffer_bytes = 0;
};

// The latest version, compared with a table.
struct Survey {
  int64_t version = 0;
  Occupant occupant;
  bool lacks_columns = false;
  Vectors lengths;  // Of every column, with 0 for one that is no vector.
};

struct DatedVersion {
  int64_t version = 0;
  WallTime made;
};

// The rows of a batch whose vector in one column had the wrong length, and was stored as null.
struct Misfits {
  std::string column;
  int64_t count = 0;
  int64_t first_row = 0;
};

// The version after a given one, while it is made. For one thread at a time.
class Draft {
 public:
  Draft(Conversation conversation, Location stage, Location folder, const Owner& owner, int64_t version)
      : conversation_(std::move(conversation)),
        stage_(std::move(stage)),
        folder_(std::move(folder)),
        owner_(owner),
        version_(version) {}

  Result<std::vector<Misfits>> Write(const arrow::RecordBatch& rows);

  // One of these ends it. It publishes the version unless another writer has, and is never rebased.
  Status Create(const TableInfo& table, const Vectors& vectors);
  Status Adopt();
  Status AddColumns(const TableInfo& table, const Vectors& vectors);
  Status Append(const std::string& offsets_path);
  // False, with no new version, if no files are due.
  Result<bool> Compact(const std::string& offsets_path);

 private:
  Status CopyFiles(const nlohmann::json& reply) const;
  Status CheckLatestIs(int64_t version);
  Status Publish(const Result<nlohmann::json>& reply);

  Conversation conversation_;
  Location stage_;
  Location folder_;
  Owner owner_;
  int64_t version_;
};

// Thread-safe, and holds no state.
class Dataset {
 public:
  Dataset(Tools tools, Location folder, Address address)
      : tools_(std::move(tools)), folder_(std::move(folder)), address_(std::move(address)) {}

  // Nothing if there is no dataset.
  Result<std::optional<Survey>> Inspect(const TableInfo& table, const Vectors& vectors) const;
  Result<std::optional<TieredSnapshot>> FindLastTiered(int64_t up_to_version) const;
  // `base` is 0 for a dataset that does not exist.
  Result<Draft> Begin(const Owner& owner, int64_t base) const;
  Result<std::unique_ptr<HistoryReader>> Scan(const TableInfo& table, int64_t version) const;

  // Removes the untagged versions that are below the one and no later than the other, and returns the oldest left.
  Result<DatedVersion> Expire(int64_t below_version, WallTime made_by) const;
  Status RemoveOrphans(const Owner& owner, int64_t reached_version) const;
  // Safe to repeat after a crash.
  Status MoveTo(const Dataset& target) const;

 private:
  Result<Conversation> Load(std::optional<int64_t> version) const;
  // The names of the manifests, by version.
  Result<std::map<int64_t, std::string>> ListVersions() const;

  Tools tools_;
  Location folder_;
  Address address_;
};

}  // namespace weir::lake::lance
