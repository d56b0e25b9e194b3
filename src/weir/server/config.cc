#include "weir/server/config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "weir/base/file.h"
#include "weir/coordinator/cluster_settings.h"
#include "weir/http/other_sites.h"
#include "weir/lake/storage/settings.h"
#include "weir/server/fluss_settings.h"

namespace weir {
namespace {

using Text = std::string_view;

template <typename T, typename Parsed>
Status Set(T& field, const Result<Parsed>& parsed) {
  if (parsed.ok()) field = static_cast<T>(*parsed);
  return parsed.status();
}

Result<int64_t> Count(Text text) { return ParseInteger(text, 1, INT32_MAX); }

Result<size_t> Size(Text text, size_t lowest, size_t highest = SIZE_MAX) {
  WEIR_ASSIGN_OR_RETURN(const size_t size_bytes, ParseMemorySize(text));
  if (size_bytes < lowest) return Error(ErrorCode::kInvalidConfig, "'{}' is below the minimum, {} bytes", text, lowest);
  if (size_bytes > highest)
    return Error(ErrorCode::kInvalidConfig, "'{}' is above the maximum, {} bytes", text, highest);
  return size_bytes;
}

Result<Milliseconds> Duration(Text text) {
  constexpr Milliseconds kLongest = std::chrono::years(100);  // Timers count nanoseconds in 64 bits.
  WEIR_ASSIGN_OR_RETURN(const Milliseconds duration, ParseDuration(text));
  return std::min(duration, kLongest);
}

Result<Milliseconds> Interval(Text text) {
  WEIR_ASSIGN_OR_RETURN(const Milliseconds interval, Duration(text));
  if (interval.count() == 0) return Error(ErrorCode::kInvalidConfig, "it must be at least 1ms");
  return interval;
}

Result<double> Ratio(Text text) {
  WEIR_ASSIGN_OR_RETURN(const double ratio, ParseDouble(text));
  if (ratio > 0 && ratio <= 1) return ratio;
  return Error(ErrorCode::kInvalidConfig, "{} is not above 0 and at most 1", text);
}

Result<std::vector<std::string>> Endpoints(Text text) {
  std::vector<std::string> endpoints;
  for (const Text endpoint : absl::StrSplit(text, ',')) {
    WEIR_RETURN_IF_ERROR(Address::Parse(endpoints.emplace_back(absl::StripAsciiWhitespace(endpoint))));
  }
  return endpoints;
}

constexpr const char* kHidden = "******";
constexpr Text kAuthorizers[] = {"default"};
constexpr Text kValidations[] = {"layout", "full"};
constexpr Text kLogFormats[] = {"text", "json"};
constexpr Text kLogLevels[] = {"debug", "info", "warning", "error"};

struct Setting {
  Text name;
  Status (*apply)(ServerConfig& c, Text text);
};

#define WEIR_SETTING(name, field, ...)                                         \
  Setting {                                                                    \
    name, [](ServerConfig& c, Text text) { return Set(c.field, __VA_ARGS__); } \
  }

constexpr Setting kSettings[] = {
    WEIR_SETTING("data.dir", data_folder, Result<Text>(text)),
    WEIR_SETTING("tablet-server.id", coordinator.self.id.value, ParseInteger(text, 0, INT32_MAX)),
    WEIR_SETTING("tablet-server.rack", coordinator.self.rack, Result<Text>(text)),
    WEIR_SETTING("netty.server.max-request-size", largest_request_bytes, Size(text, kKiB, kGiB)),

    WEIR_SETTING("authorizer.enabled", access.enabled, ParseBool(text)),
    {"authorizer.type", [](ServerConfig&, Text text) { return ParseChoice(text, kAuthorizers).status(); }},
    WEIR_SETTING("super.users", access.super_users, ParseSuperUsers(text)),
    WEIR_SETTING("security.acl.principal.ignore-case", access.ignores_case, ParseBool(text)),

    WEIR_SETTING("default.bucket.number", coordinator.default_bucket_count, Count(text)),
    WEIR_SETTING("default.replication.factor", coordinator.default_replication_factor, Count(text)),
    WEIR_SETTING("max.bucket.num", coordinator.max_bucket_count, Count(text)),
    WEIR_SETTING("max.partition.num", coordinator.max_partition_count, Count(text)),
    WEIR_SETTING("allow.create.log.tables", coordinator.allow_log_tables, ParseBool(text)),
    WEIR_SETTING("allow.create.kv.tables", coordinator.allow_kv_tables, ParseBool(text)),
    WEIR_SETTING("auto-partition.check.interval", intervals.partitions, Interval(text)),

    WEIR_SETTING("log.replica.max-lag-time", replication.max_lag, Interval(text)),
    WEIR_SETTING("log.replica.min-in-sync-replicas-number", coordinator.min_in_sync, Count(text)),
    WEIR_SETTING("log.segment.file-size", tablets.log.segment_bytes, Size(text, 1)),
    WEIR_SETTING("log.index.interval-size", tablets.log.index_interval_bytes, Size(text, 1)),
    WEIR_SETTING("log.flush.offset.checkpoint-interval", intervals.checkpoint, Interval(text)),
    WEIR_SETTING("log.retention.check-interval", intervals.retention, Interval(text)),
    WEIR_SETTING("server.writer-id.expiration-time", tablets.log.writer_expiry, Interval(text)),
    WEIR_SETTING("server.data-disk.write-limit-ratio", disk_limit_ratio, Ratio(text)),
    WEIR_SETTING("server.data-disk.write-recover-ratio", disk_recover_ratio, Ratio(text)),
    WEIR_SETTING("server.data-disk.check-interval", intervals.disk, Interval(text)),

    WEIR_SETTING("kv.rocksdb.writebuffer.size", write_buffer_bytes, Size(text, 1, 1024 * kGiB)),
    WEIR_SETTING("kv.scanner.ttl", scans.idle_time, Interval(text)),
    WEIR_SETTING("kv.scanner.max-per-bucket", scans.most_in_bucket, Count(text)),
    WEIR_SETTING("kv.scanner.max-per-server", scans.most_cursors, Count(text)),
    WEIR_SETTING("kv.scanner.max-batch-size", scans.largest_page_bytes, Size(text, 1, kGiB)),

    WEIR_SETTING("remote.data.dir", remote.uri, StoreUri::Parse(text)),
    WEIR_SETTING("remote.log.task-interval-duration", remote.interval, Duration(text)),
    WEIR_SETTING("remote.log.data-transfer-thread-num", remote.upload_threads, ParseInteger(text, 1, 256)),
    WEIR_SETTING("kv.snapshot.interval", remote.snapshots.interval, Duration(text)),
    WEIR_SETTING("kv.snapshot.num-retained", remote.snapshots.kept, Count(text)),
    WEIR_SETTING("weir.kv.snapshot.grace", remote.snapshots.grace, Duration(text)),
    WEIR_SETTING("coordinator.producer-offsets.ttl", remote.producer_ttl, Interval(text)),
    WEIR_SETTING("coordinator.producer-offsets.cleanup-interval", intervals.producers, Interval(text)),

    WEIR_SETTING("datalake.format", coordinator.lake_format, ParseLakeFormat(text)),
    WEIR_SETTING("datalake.enabled", lake.enabled, ParseBool(text)),
    WEIR_SETTING("lake.tiering.auto-expire-snapshot", lake.expire_all, ParseBool(text)),
    WEIR_SETTING("weir.lake.tierer", lake.by_flink, ParseLakeTierer(text)),
    WEIR_SETTING("weir.lake.threads", lake.threads, ParseInteger(text, 1, 256)),
    WEIR_SETTING("weir.lake.job-lease", lake.job_lease, Interval(text)),
    WEIR_SETTING("weir.lake.lance.python", lake.python, Result<Text>(text)),

    WEIR_SETTING("weir.sql.memory.limit", sql.memory_bytes, Size(text, 16 * kMiB)),
    WEIR_SETTING("weir.sql.spill.limit", sql.spill_bytes, Size(text, 0)),
    WEIR_SETTING("weir.sql.threads", sql.threads, ParseInteger(text, 0, 1024)),
    WEIR_SETTING("weir.sql.max-statements", sql.most_statements, ParseInteger(text, 1, 256)),
    WEIR_SETTING("weir.sql.timeout", sql.timeout, Interval(text)),

    WEIR_SETTING("weir.http.max-connections", http.most_connections, ParseInteger(text, 1, 4096)),
    WEIR_SETTING("weir.http.max-request-size", http.largest_request_bytes, Size(text, kKiB, kGiB)),
    WEIR_SETTING("weir.http.idle-timeout", http.idle_timeout, Interval(text)),
    WEIR_SETTING("weir.http.transfer-timeout", http.transfer_timeout, Interval(text)),
    WEIR_SETTING("weir.http.allowed-hosts", http_host_names, ParseHostNames(text)),

    WEIR_SETTING("weir.memory.limit", memory_limit_bytes, Size(text, 128 * kMiB)),
    WEIR_SETTING("weir.threads", threads, ParseInteger(text, 0, 1024)),
    WEIR_SETTING("weir.logging.level", log_level, ParseChoice(text, kLogLevels)),
    WEIR_SETTING("weir.logging.format", logs_json, ParseChoice(text, kLogFormats)),
    WEIR_SETTING("weir.metrics.max-tables", most_tables_in_metrics, ParseInteger(text, 0, INT32_MAX)),
    WEIR_SETTING("weir.log.sync", tablets.sync, ParseBool(text)),
    WEIR_SETTING("weir.log.direct-io", tablets.log.bypass_cache, ParseBool(text)),
    WEIR_SETTING("weir.log.validate", tablets.validation, ParseChoice(text, kValidations)),
    WEIR_SETTING("weir.log.scrub-interval", intervals.scrub, Interval(text)),
    WEIR_SETTING("weir.bucket.idle-time", intervals.bucket_idle, Interval(text)),

    WEIR_SETTING("weir.etcd.endpoints", etcd.endpoints, Endpoints(text)),
    WEIR_SETTING("weir.etcd.prefix", etcd.prefix, Result<Text>(text)),
    WEIR_SETTING("weir.etcd.tls.ca-file", etcd.ca_file, Result<Text>(text)),
    WEIR_SETTING("weir.etcd.tls.cert-file", etcd.cert_file, Result<Text>(text)),
    WEIR_SETTING("weir.etcd.tls.key-file", etcd.key_file, Result<Text>(text)),
    WEIR_SETTING("weir.cluster.session-timeout", coordinator.session_timeout, Interval(text)),
    WEIR_SETTING("weir.cluster.leader-return-delay", coordinator.leader_return_delay, Interval(text)),
    WEIR_SETTING("weir.rebalance.concurrent-moves", coordinator.moves_at_once, Count(text)),
    WEIR_SETTING("weir.rebalance.throttle", coordinator.move_bytes_per_second, Size(text, kKiB)),
};

Error Unknown(Text name) {
  std::vector<Text> known = ServerSettingNames();
  std::ranges::copy(FlussSettingNames(), std::back_inserter(known));
  return Error(ErrorCode::kInvalidConfig, "unknown setting {}; did you mean {}?", name, NearestName(name, known));
}

// Settings that are not secrets go to listings, logs and clients, so a secret may not be hidden in one.
Status CheckShowable(Text name, Text text) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == Text::npos) return {};
  const Text place = text.substr(scheme_end + 3);
  // A secret key may hold a slash, so the `@` need not come before the first.
  const size_t colon = place.find(':');
  const bool has_password = colon < place.find('/') && place.find('@', colon) != Text::npos;
  if (!has_password && !absl::StrContains(place, "?sig=") && !absl::StrContains(place, "&sig=")) return {};
  return Error(ErrorCode::kInvalidConfig,
               "{} is shown to clients, so it cannot hold a password or a signature; those have settings of their own",
               name);
}

Status CheckLake(const ServerConfig& config) {
  for (const auto& [format, settings] : config.lake.settings) {
    // A cluster's warehouse may still be set while it runs.
    const Result<Properties> complete = lake::WithDefaults(format, settings, "/");
    const Status valid =
        complete.ok() ? lake::StoreSettingsOf(*complete, config.remote.store).status() : complete.status();
    if (!valid.ok()) return valid.error().In("the settings of datalake.{}", format);
  }
  return {};
}

Status CompleteRemote(ServerConfig& config) {
  RemoteOptions& remote = config.remote;
  if (remote.uri) return remote.store.CheckFor(*remote.uri);
  if (config.in_cluster()) return {};
  WEIR_ASSIGN_OR_RETURN(remote.uri, StoreUri::Parse(fmt::format("file:{}", JoinPath(config.data_folder, "remote"))));
  remote.is_default_folder = true;
  remote.snapshots.replace_changelogs = config.network.is_all_on_loopback();
  return {};
}

}  // namespace

std::string ShownValue(std::string_view name, const std::string& text) {
  if (IsSecretNetworkSetting(name)) return kHidden;
  const auto split = SplitLakeSetting(name);
  return split && lake::IsSecretSetting(split->second) ? kHidden : text;
}

std::vector<std::string_view> ServerSettingNames() {
  std::vector<Text> names = NetworkSettingNames();
  std::ranges::transform(kSettings, std::back_inserter(names), &Setting::name);
  return names;
}

Result<ServerConfig> ServerConfig::Parse(const Properties& settings) {
  ServerConfig config;
  WEIR_ASSIGN_OR_RETURN(config.network, NetworkOptions::Parse(settings));
  for (const auto& [name, text] : settings) {
    if (IsNetworkSetting(name)) {
      config.given[name] = ShownValue(name, text);
      continue;
    }
    if (const auto* setting = std::ranges::find(kSettings, name, &Setting::name); setting != std::end(kSettings)) {
      WEIR_RETURN_IF_ERROR(CheckShowable(name, text));
      if (const Status applied = setting->apply(config, text); !applied.ok()) return applied.error().In("{}", name);
      config.given[name] = text;
      continue;
    }
    if (const auto split = SplitLakeSetting(name)) {
      config.lake.settings[split->first][split->second] = text;
      WEIR_RETURN_IF_ERROR(CheckShowable(name, config.given[name] = ShownValue(name, text)));
      continue;
    }
    const Result<StoreSettings::Found> found = config.remote.store.Set(name, text);
    if (!found.ok()) return found.error().In("{}", name);
    if (*found != StoreSettings::Found::kUnknown) {
      config.given[name] = *found == StoreSettings::Found::kSecret ? kHidden : text;
      WEIR_RETURN_IF_ERROR(CheckShowable(name, config.given[name]));
    } else if (IsFlussSetting(name)) {
      config.warnings.push_back(fmt::format("the Fluss setting {} has no meaning in Weir, and is ignored", name));
    } else {
      return Unknown(name);
    }
  }
  if (!config.access.enabled && !config.access.super_users.empty()) {
    config.warnings.emplace_back("super.users is set, but everyone may do everything until authorizer.enabled is too");
  }
  if (config.data_folder.empty()) return Error(ErrorCode::kInvalidConfig, "data.dir: it must name a folder");
  if (config.disk_recover_ratio > config.disk_limit_ratio) {
    return Error(ErrorCode::kInvalidConfig, "server.data-disk.write-recover-ratio: it is above the limit ratio, {}",
                 config.disk_limit_ratio);
  }
  WEIR_RETURN_IF_ERROR(CompleteRemote(config));
  WEIR_RETURN_IF_ERROR(CheckLake(config));
  if (!config.in_cluster()) return config;
  if (!config.given.contains("tablet-server.id")) {
    return Error(ErrorCode::kInvalidConfig, "a node of a cluster needs an id: set --node-id or tablet-server.id");
  }
  // Batches go from node to node as requests, with a little around them.
  config.tablets.log.largest_batch_bytes = config.largest_request_bytes - kKiB / 2;
  config.replication.message_bytes = std::min(config.replication.message_bytes, config.largest_request_bytes / 2);
  return config;
}

}  // namespace weir
