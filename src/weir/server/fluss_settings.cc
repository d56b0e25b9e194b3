#include "weir/server/fluss_settings.h"

#include <algorithm>

#include <absl/strings/str_split.h>

namespace weir {
namespace {

constexpr std::string_view kFamilies[] = {"client.",
                                          "config.providers",
                                          "datalake.",
                                          "env.",
                                          "fs.",
                                          "kafka.",
                                          "kv.rocksdb.",
                                          "metrics.",
                                          "netty.client.",
                                          "plugin.",
                                          "recovery.zookeeper.",
                                          "s3.",
                                          "s3a.",
                                          "security.sasl.",
                                          "table.",
                                          "zookeeper."};

constexpr std::string_view kNames =
    "acl.notification.expiration-time bootstrap.servers coordinator.control-request.retry-backoff "
    "coordinator.control-request.timeout coordinator.host coordinator.io-pool.size "
    "coordinator.lifecycle-throttler.inflight-timeout coordinator.lifecycle-throttler.timeout-check-interval "
    "coordinator.offline-leader.retry-delay coordinator.port "
    "data.dirs kv.backpressure.l0-slowdown-trigger "
    "kv.flush.thread-num kv.leader-replica.memory-reserved kv.recover.log-record-batch.max-size "
    "kv.recover.remote-log.download-threads kv.recover.remote-log.prefetch-num kv.scanner.expiration-interval "
    "kv.snapshot.lease.expiration-check-interval "
    "kv.snapshot.scheduler-thread-num kv.snapshot.transfer-thread-num "
    "lake.tiering.io.tmp.dirs log.fetch.max-bytes log.fetch.max-bytes-for-bucket log.file-preallocate "
    "log.flush.interval-messages log.index.file-size log.replica.fetch-backoff-interval "
    "log.replica.fetch-operation-purge-number log.replica.fetch.backoff-interval log.replica.fetch.max-bytes "
    "log.replica.fetch.max-bytes-for-bucket log.replica.fetch.min-bytes log.replica.fetch.wait-max-time "
    "log.replica.fetcher-number log.replica.high-watermark.checkpoint-interval "
    "log.replica.write-operation-purge-number "
    "log.retention.roll-active-segment.enabled "
    "netty.server.max-queued-historical-requests netty.server.max-queued-requests netty.server.num-network-threads "
    "netty.server.num-worker-threads remote.data.dirs remote.data.dirs.strategy "
    "remote.data.dirs.weights remote.fs.write-buffer-size remote.log-manager.thread-pool-size "
    "remote.log.index-file-cache-size "
    "remote.log.task-max-upload-segments server.background.threads "
    "server.buffer.memory-size server.buffer.page-size server.buffer.per-request-memory-size "
    "server.buffer.wait-timeout server.historical-partition.lookup-cache.max-disk-ratio "
    "server.historical-partition.lookuper-cache.expire-after-access "
    "server.historical-partition.thread-pool.max-size server.io-pool.size "
    "server.writer-id.expiration-check-interval tablet-server.advertised-resource.cpu-cores "
    "tablet-server.advertised-resource.memory-size tablet-server.controlled-shutdown.max-retries "
    "tablet-server.controlled-shutdown.retry-interval tablet-server.host tablet-server.port ";

}  // namespace

std::vector<std::string_view> FlussSettingNames() { return absl::StrSplit(kNames, ' ', absl::SkipEmpty()); }

bool IsFlussSetting(std::string_view name) {
  return std::ranges::any_of(kFamilies, [name](std::string_view family) { return name.starts_with(family); }) ||
         std::ranges::count(FlussSettingNames(), name) > 0;
}

}  // namespace weir
