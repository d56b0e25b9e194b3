// client/offsets.h: places in a table's log.
#pragma once

#include <map>

#include "weir/base/clock.h"
#include "weir/base/ids.h"

namespace weir::client {

using BucketOffsets = std::map<TableBucket, Offset>;

// A place that each bucket has, at an offset of its own.
struct LogPosition {
  enum class Kind { kEarliest, kLatest, kTime, kEarliestLocal = 30000 };  // Numbered as in the protocol.

  static constexpr LogPosition Earliest() { return {Kind::kEarliest}; }
  // Where the next record will be.
  static constexpr LogPosition Latest() { return {Kind::kLatest}; }
  // The first batch that was committed at or after `time`, or else the latest.
  static constexpr LogPosition At(WallTime time) { return {Kind::kTime, time}; }
  // The first record on the leader's own disk: any before it are in remote storage. Apache Fluss has no such place.
  static constexpr LogPosition EarliestLocal() { return {Kind::kEarliestLocal}; }

  Kind kind = Kind::kEarliest;
  WallTime time{};
};

}  // namespace weir::client
