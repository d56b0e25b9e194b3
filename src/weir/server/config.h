// server/config.h: the settings of a server. docs/configuration.md describes each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "weir/auth/access_options.h"
#include "weir/base/logging.h"
#include "weir/base/settings.h"
#include "weir/coordinator/options.h"
#include "weir/http/limits.h"
#include "weir/meta/etcd_store.h"
#include "weir/replication/context.h"
#include "weir/server/lake_options.h"
#include "weir/server/network_options.h"
#include "weir/server/remote_options.h"
#include "weir/sql/options.h"
#include "weir/tablet/scan_cursors.h"
#include "weir/tablet/tablet_context.h"

namespace weir {

struct UpkeepIntervals {
  Milliseconds checkpoint = std::chrono::minutes(1);
  Milliseconds retention = std::chrono::minutes(5);
  Milliseconds partitions = std::chrono::minutes(10);
  Milliseconds disk = std::chrono::seconds(5);
  Milliseconds scrub = std::chrono::days(1);
  Milliseconds producers = std::chrono::hours(1);
  Milliseconds bucket_idle = std::chrono::minutes(5);
};

struct ServerConfig {
  std::string data_folder = "./weir-data";
  NetworkOptions network;
  size_t threads = 0;  // Event loops; 0 is one for each core.
  LogLevel log_level = LogLevel::kInfo;
  bool logs_json = false;
  size_t most_tables_in_metrics = 500;

  size_t memory_limit_bytes = kGiB;
  size_t write_buffer_bytes = 64 * kMiB;
  size_t largest_request_bytes = 100 * kMiB;
  double disk_limit_ratio = 0.98;
  std::optional<double> disk_recover_ratio;

  AccessOptions access;
  EtcdOptions etcd;  // With no endpoints the node stands alone.
  CoordinatorOptions coordinator;
  ReplicationOptions replication;
  TabletOptions tablets;
  RemoteOptions remote;
  LakeOptions lake;
  sql::Options sql;
  HttpLimits http;
  std::vector<std::string> http_host_names;  // That the console answers to, besides the node's own.
  ScanLimits scans;
  UpkeepIntervals intervals;

  Properties given;                   // The settings that took effect, as they were written, but for secrets.
  std::vector<std::string> warnings;  // About those that did not.

  bool in_cluster() const { return !etcd.endpoints.empty(); }

  // kInvalidConfig names the setting, or for an unknown one the nearest.
  static Result<ServerConfig> Parse(const Properties& settings);
};

// Of a setting of the cluster: its value, unless that is a secret.
std::string ShownValue(std::string_view name, const std::string& text);
// The names of the settings that have an effect.
std::vector<std::string_view> ServerSettingNames();

}  // namespace weir
