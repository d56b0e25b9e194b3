// rpc/api_key.h: the calls of the Fluss protocol that Weir knows.
#pragma once

#include <cstdint>

namespace weir {

enum class ApiKey : int16_t {
  kApiVersions = 1000,
  kCreateDatabase = 1001,
  kDropDatabase = 1002,
  kListDatabases = 1003,
  kDatabaseExists = 1004,
  kCreateTable = 1005,
  kDropTable = 1006,
  kGetTableInfo = 1007,
  kListTables = 1008,
  kListPartitions = 1009,
  kTableExists = 1010,
  kGetTableSchema = 1011,
  kGetMetadata = 1012,
  kProduceLog = 1014,
  kFetchLog = 1015,
  kPutKv = 1016,
  kLookup = 1017,
  kListOffsets = 1021,
  kGetLatestKvSnapshots = 1023,
  kGetKvSnapshotFiles = 1024,
  kGetStorageToken = 1025,
  kInitWriter = 1026,
  kCommitLakeSnapshot = 1030,
  kGetLakeSnapshot = 1032,
  kLimitScan = 1033,
  kPrefixLookup = 1034,
  kGetDatabaseInfo = 1035,
  kCreatePartition = 1036,
  kDropPartition = 1037,
  kAuthenticate = 1038,
  kCreateAcls = 1039,
  kListAcls = 1040,
  kDropAcls = 1041,
  kTieringHeartbeat = 1042,
  kAlterTable = 1044,
  kDescribeConfigs = 1045,
  kAlterConfigs = 1046,
  kAddServerTag = 1047,
  kRemoveServerTag = 1048,
  kRebalance = 1049,
  kListRebalanceProgress = 1050,
  kCancelRebalance = 1051,
  kPrepareLakeSnapshot = 1052,
  kRegisterProducerOffsets = 1053,
  kGetProducerOffsets = 1054,
  kDeleteProducerOffsets = 1055,
  kAcquireLease = 1056,
  kReleaseLease = 1057,
  kDropLease = 1058,
  kGetTableStats = 1059,
  kAlterDatabase = 1060,
  kScanKv = 1061,
  kGetClusterHealth = 1062,
  kListLogManifests = 1063,
  kListKvSnapshots = 1064,
  kAddServerTagByRack = 1065,
  kRemoveServerTagByRack = 1066,

  // Weir's own, for operators.
  kListMembers = 29000,
  kForgetMember = 29001,
  kTieringStatus = 29002,
  kReadHistory = 29003,
  kLakeStatus = 29004,
  kSql = 29005,

  // Weir's own, between the nodes of a cluster.
  kPeerCopy = 30000,
  kPeerStanding = 30001,
  kPeerRead = 30002,
  kPeerAwaitCatalog = 30003,
  kPeerTableStats = 30004,
  kPeerActAs = 30005,
  kPeerAwaitAcls = 30006,
};

struct VersionRange {
  int16_t lowest = 0;
  int16_t highest = 0;
};

// The versions of a call that Weir implements, as a server and as a client. No version changes a message's shape.
constexpr VersionRange VersionsOf(ApiKey key) {
  if (key == ApiKey::kPutKv) return {0, 2};
  if (key == ApiKey::kLookup || key == ApiKey::kPrefixLookup) return {0, 1};
  if (key == ApiKey::kAlterTable) return {0, 1};  // The Java client changes a bucket count only at version 1.
  return {};
}

}  // namespace weir
