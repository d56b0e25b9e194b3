#include "weir/coordinator/partitions.h"

#include <algorithm>

#include <absl/strings/str_join.h>

#include "weir/base/logging.h"
#include "weir/coordinator/placement.h"
#include "weir/schema/names.h"
#include "weir/schema/partition_calendar.h"

namespace weir {
namespace {

constexpr ErrorCode kBadSpec = ErrorCode::kPartitionSpecInvalid;

Error WrongKeys(const TableInfo& table) {
  return Error(kBadSpec, "a partition of {} is named by the values of: {}", table.path,
               absl::StrJoin(table.descriptor.partition_key, ", "));
}

Result<std::string> NameOf(const TableInfo& table, const PartitionValues& values) {
  WEIR_RETURN_IF_ERROR(CheckIsPartitioned(table));
  std::vector<std::string_view> ordered;
  for (const std::string& key : table.descriptor.partition_key) {
    const auto value = values.find(key);
    if (value == values.end()) return WrongKeys(table);
    WEIR_RETURN_IF_ERROR(CheckPartitionValue(value->second));
    ordered.push_back(value->second);
  }
  if (ordered.size() != values.size()) return WrongKeys(table);
  return JoinPartitionName(ordered);
}

// A table's partitions as periods of time, at one moment.
class Periods {
 public:
  static Result<Periods> Of(const TableInfo& table, WallTime now) {
    const AutoPartitionOptions& options = table.options.auto_partition;
    WEIR_ASSIGN_OR_RETURN(PartitionCalendar calendar, PartitionCalendar::Make(options));
    Periods periods(std::move(calendar), table.FindTimePartitionKey().value_or(0));
    if (options.enabled && options.retention >= 0) {
      periods.oldest_kept_ = periods.calendar_.ValueAt(now, -options.retention).value_or("");
    }
    return periods;
  }

  const PartitionCalendar& calendar() const { return calendar_; }

  // A partition that was made before the table had a calendar may be no period at all, and then never expires.
  bool IsExpired(std::string_view name) const {
    const std::string_view time = TimeOf(name);
    return time < oldest_kept_ && calendar_.Matches(time);
  }

  Status CheckNew(std::string_view name) const {
    const std::string_view time = TimeOf(name);
    if (!calendar_.Matches(time))
      return Error(kBadSpec, "the partition value '{}' does not match the format '{}'", time, calendar_.format());
    if (IsExpired(name))
      return Error(kBadSpec, "the partition value '{}' is out of date: the oldest that is kept is '{}'", time,
                   oldest_kept_);
    return {};
  }

 private:
  Periods(PartitionCalendar calendar, size_t time_key) : calendar_(std::move(calendar)), time_key_(time_key) {}
  std::string_view TimeOf(std::string_view name) const { return SplitPartitionName(name)[time_key_]; }

  PartitionCalendar calendar_;
  size_t time_key_;
  std::string oldest_kept_;  // Empty if all are.
};

Status CheckRoom(const CatalogEdit& edit, const TableEntry& table, size_t added) {
  const int32_t limit = edit.options().max_partition_count;
  if (std::cmp_less(table.partitions.size() + added, limit)) return {};
  return Error(ErrorCode::kPartitionMaxNum, "{} has as many partitions as the server's max.partition.num allows, {}",
               table.info->path, limit);
}

const PartitionEntry* FindPartition(const Catalog& catalog, TableId table, std::optional<PartitionId> id) {
  const TableEntry* entry = catalog.FindTable(table);
  return entry == nullptr ? nullptr : entry->FindPartition(id);
}

Status AddPlaced(CatalogEdit& edit, Placer& placer, const TableInfo& table, const std::optional<std::string>& name) {
  PartitionEntry partition{.name = name.value_or("")};
  if (name) partition.id = edit.NewPartitionId();
  WEIR_ASSIGN_OR_RETURN(partition.buckets,
                        placer.Place(*table.descriptor.bucket_count, table.options.replication_factor));
  edit.PutPartition(table.id, partition);
  return {};
}

Status CreateComing(CatalogEdit& edit, const TableEntry& table, const Periods& periods) {
  std::optional<Placer> placer;  // Making one reads every placement, and mostly nothing is due.
  size_t added = 0;
  std::optional<std::string> previous;  // The hour before the clocks go back has the name of the hour after.
  for (int32_t ahead = 0; ahead < table.info->options.auto_partition.precreate; ++ahead) {
    const std::optional<std::string> name = periods.calendar().ValueAt(edit.now(), ahead);
    if (!name) break;
    if (name <= previous) continue;
    previous = name;
    if (table.partitions_by_name.contains(*name) || periods.IsExpired(*name)) continue;
    if (edit.IsFull()) break;
    WEIR_RETURN_IF_ERROR(CheckRoom(edit, table, added++));
    if (!placer) placer.emplace(edit.catalog(), edit.options());
    WEIR_RETURN_IF_ERROR(AddPlaced(edit, *placer, *table.info, name));
  }
  return {};
}

}  // namespace

Status CheckIsPartitioned(const TableInfo& table) {
  if (table.is_partitioned()) return {};
  return Error(ErrorCode::kTableNotPartitioned, "the table {} has no partition key", table.path);
}

Status AddBuckets(CatalogEdit& edit, const TableInfo& table, const std::optional<std::string>& partition_name) {
  Placer placer(edit.catalog(), edit.options());
  return AddPlaced(edit, placer, table, partition_name);
}

Status CreatePartition(CatalogEdit& edit, const TablePath& path, const PartitionValues& values) {
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, edit.catalog().GetTable(path));
  const TableInfo& info = *table->info;
  WEIR_ASSIGN_OR_RETURN(const std::string name, NameOf(info, values));
  if (info.options.auto_partition.enabled || info.options.auto_partition.format) {
    WEIR_ASSIGN_OR_RETURN(const Periods periods, Periods::Of(info, edit.now()));
    WEIR_RETURN_IF_ERROR(periods.CheckNew(name));
  }
  if (table->partitions_by_name.contains(name)) {
    return Error(ErrorCode::kPartitionAlreadyExist, "the partition '{}' of {} already exists", name, path);
  }
  WEIR_RETURN_IF_ERROR(CheckRoom(edit, *table, 0));
  return AddBuckets(edit, info, name);
}

Status DropPartition(CatalogEdit& edit, const TablePath& path, const PartitionValues& values) {
  WEIR_ASSIGN_OR_RETURN(const TableEntry* table, edit.catalog().GetTable(path));
  WEIR_ASSIGN_OR_RETURN(const std::string name, NameOf(*table->info, values));
  WEIR_ASSIGN_OR_RETURN(const PartitionEntry* partition, table->GetPartition(name));
  edit.DeletePartition(table->info->id, *partition->id);
  return {};
}

Status MaintainPartitionsOf(CatalogEdit& edit, TableId id) {
  const TableEntry* table = edit.catalog().FindTable(id);
  if (table == nullptr || !table->info->options.auto_partition.enabled) return {};
  WEIR_ASSIGN_OR_RETURN(const Periods periods, Periods::Of(*table->info, edit.now()));
  // Drops are a step of their own, so that the room they make is seen.
  WEIR_ASSIGN_OR_RETURN(const auto expired, ListExpiredPartitions(*table, edit.now()));
  for (const PartitionEntry* partition : expired) {
    if (!table->info->options.lake_enabled && !edit.IsFull()) edit.DeletePartition(id, *partition->id);
  }
  const Status created = edit.has_writes() ? Status() : CreateComing(edit, *table, periods);
  if (!created.ok()) {
    LogWarning("Could not create a coming partition of {}: {}", table->info->path, created.error().message());
  } else if (edit.has_writes()) {
    edit.Then([id](CatalogEdit& next) { return MaintainPartitionsOf(next, id); });
  }
  return {};
}

Result<std::vector<const PartitionEntry*>> ListExpiredPartitions(const TableEntry& table, WallTime now) {
  std::vector<const PartitionEntry*> expired;
  if (!table.info->is_partitioned()) return expired;
  WEIR_ASSIGN_OR_RETURN(const Periods periods, Periods::Of(*table.info, now));
  for (const auto& [name, partition] : table.partitions_by_name) {
    if (partition->sealed || periods.IsExpired(name)) expired.push_back(partition);
  }
  return expired;
}

Status SealPartition(CatalogEdit& edit, TableId table, std::optional<PartitionId> id) {
  const PartitionEntry* partition = FindPartition(edit.catalog(), table, id);
  if (partition == nullptr || partition->sealed) return {};
  PartitionEntry sealed = *partition;
  sealed.sealed = true;
  edit.PutPartition(table, sealed);
  return {};
}

Status DropSealedPartition(CatalogEdit& edit, TableId table, std::optional<PartitionId> id) {
  const PartitionEntry* partition = FindPartition(edit.catalog(), table, id);
  if (partition != nullptr && partition->sealed) edit.DeletePartition(table, *partition->id);
  return {};
}

Result<std::vector<const PartitionEntry*>> ListPartitions(const TableEntry& table, const PartitionValues& values) {
  WEIR_RETURN_IF_ERROR(CheckIsPartitioned(*table.info));
  const std::vector<std::string>& keys = table.info->descriptor.partition_key;
  std::map<size_t, std::string_view> wanted;
  for (const auto& [key, value] : values) {
    const auto position = std::ranges::find(keys, key);
    if (position == keys.end()) return WrongKeys(*table.info);
    wanted[position - keys.begin()] = value;
  }
  std::vector<const PartitionEntry*> found;
  for (const auto& [name, partition] : table.partitions_by_name) {
    const std::vector<std::string_view> parts = SplitPartitionName(name);
    if (std::ranges::all_of(wanted, [&](const auto& part) { return parts[part.first] == part.second; })) {
      found.push_back(partition);
    }
  }
  return found;
}

}  // namespace weir
