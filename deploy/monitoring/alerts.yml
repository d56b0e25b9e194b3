# Prometheus alert rules for Weir. Each cluster is one job, whose name starts with "weir".
groups:
  - name: weir-availability
    rules:
      - alert: WeirNodeDown
        expr: up{job=~"weir.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"
          description: It is down, cut off, or has a stuck event loop. /healthz names such a loop.

      - alert: WeirNodeRestarting
        expr: changes(process_start_time_seconds{job=~"weir.*"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in 30 minutes"
          description: Read the end of its log, and look for kills for want of memory.

      - alert: WeirMetadataUnreachable
        expr: weir_metadata_reachable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach etcd"
          description: Until it can, it takes part in no failover, changes no table and tiers nothing.

      - alert: WeirBucketsLeaderless
        expr: max by (job) (weir_cluster_leaderless_buckets) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} buckets have no leader"
          description: They can be neither read nor written. Start the nodes that `weir admin nodes` shows as dead.

  - name: weir-replication
    rules:
      - alert: WeirBucketsUnderMinIsr
        expr: sum by (job) (weir_buckets_under_min_isr) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} buckets have too few replicas in sync to take writes"
          description: Start the nodes that `weir admin nodes` shows as dead.

      - alert: WeirBucketsUnderReplicated
        expr: sum by (job) (weir_buckets_under_replicated) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} buckets have a replica out of sync"
          description: weir_follower_out_of_sync_buckets names the node. Start it, or drain it if it is gone for good.

      - alert: WeirFollowerFallingBehind
        expr: >
          max by (job, follower) (weir_follower_lag_seconds) > 60
          and sum by (job, follower) (delta(weir_follower_lag_records[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Node {{ $labels.follower }} falls further behind its leaders"
          description: It is down, or its disk, its network or weir.rebalance.throttle is slower than the writes.

  - name: weir-storage
    rules:
      - alert: WeirDiskRefusesWrites
        expr: weir_disk_refuses_writes == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes, since its disk is full"
          description: Add space, or shorten a TTL. A log is also kept for as long as its tiering fails.

      - alert: WeirDiskFilling
        expr: weir_disk_used_bytes / (weir_disk_used_bytes + weir_disk_free_bytes) > weir_disk_write_limit_ratio - 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk of {{ $labels.instance }} is {{ $value | humanizePercentage }} full"
          description: Writes are refused from server.data-disk.write-limit-ratio on.

      - alert: WeirBucketsFenced
        expr: weir_buckets_fenced > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has failed to sync the logs of {{ $value }} buckets"
          description: They take no writes on this node. Check the disk, then restart the node.

      - alert: WeirStorageErrors
        expr: rate(weir_bucket_errors_total{error=~"log_storage|kv_storage|corrupt_record"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps answering with {{ $labels.error }}"
          description: Its log names the file or the store. A client that sends damaged batches gets corrupt_record too.

      - alert: WeirCompactionBacklog
        expr: weir_rocksdb_backlogged_stores > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Compaction holds up writes to {{ $value }} buckets on {{ $labels.instance }}"
          description: The disk is too slow for the upserts, or weir.memory.limit makes the write buffers too small.

  - name: weir-tiering
    rules:
      - alert: WeirRemoteTieringFailing
        expr: weir_remote_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot tier to remote storage"
          description: Its disk fills meanwhile. `weir admin tiering` gives the cause.

      - alert: WeirLakeTieringFailing
        expr: max by (job) (weir_cluster_lake_failing_tables) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} tables cannot be tiered to the lake"
          description: Their logs are kept meanwhile. `weir admin lake` gives the causes.

      - alert: WeirLakeOverdue
        expr: max by (job) (weir_lake_overdue_seconds) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Rows are {{ $value | humanizeDuration }} late for the lake"
          description: weir_table_lake_wait_seconds names the table. If Flink tiers it, check that the job runs.

  - name: weir-load
    rules:
      - alert: WeirSlowWrites
        expr: >
          histogram_quantile(0.99, sum by (job, instance, le) (
            rate(weir_request_duration_seconds_bucket{api=~"produce_log|put_kv"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One write in a hundred takes {{ $value | humanizeDuration }} on {{ $labels.instance }}"
          description: Look at its disk, its event loops, its followers' lag and RocksDB's backlog.

      - alert: WeirEventLoopBusy
        expr: rate(weir_loop_cpu_seconds_total[5m]) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Event loop {{ $labels.loop }} of {{ $labels.instance }} is {{ $value | humanizePercentage }} busy"
          description: If it is the only one, it has a hot bucket. If all are, add cores or nodes.

      - alert: WeirMemoryOverLimit
        expr: weir_memory_used_bytes / weir_memory_limit_bytes > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of weir.memory.limit"
          description: Raise the limit, or lower weir.sql.memory.limit and weir.lake.threads.

      - alert: WeirFilesRunningOut
        expr: process_open_fds{job=~"weir.*"} / process_max_fds > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its limit of files open"
          description: Raise the hard limit (LimitNOFILE), or find the client that leaks connections.
