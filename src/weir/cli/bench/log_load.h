// cli/bench/log_load.h: the workloads on a log table.
#pragma once

#include "weir/cli/bench/pipeline.h"

namespace weir::bench {

// A log table, and a pool of batches that are written to it by turns: batch n goes to bucket n modulo their count.
class LogLoad {
 public:
  // Every batch has as many rows as fit in `batch_bytes` on the wire, and at least one.
  static Result<LogLoad> Create(Cluster& cluster, size_t batch_bytes, int64_t batch_count);

  // Either of these writes all the batches, and may be called once.
  Result<Measurement> Append(const Meter& meter, int32_t in_flight);
  // Sends a batch every `interval`, and gives as its latency the time from when it was due until a reader has it.
  Result<Measurement> AppendToReader(const Meter& meter, int32_t in_flight, Nanoseconds interval,
                                     Milliseconds fetch_wait);

  // Reads the whole table `passes` times. With no `columns`, reads all of them.
  Result<Measurement> Read(const Meter& meter, std::span<const int32_t> columns, int passes) const;

 private:
  struct FetchedBatch;

  LogLoad(Cluster& cluster, Table table, int64_t batch_count)
      : cluster_(&cluster), table_(std::move(table)), batch_count_(batch_count), numbers_(batch_count, -1) {}

  Status FillPool(size_t batch_bytes);
  Result<std::vector<Stream>> EncodeAppends(Nanoseconds interval);
  std::vector<Offset> Ends() const;
  int64_t PlaceOf(int32_t bucket, Offset offset) const;
  Status Settle(int64_t number, const SharedBytes& response);
  Status CheckSize() const;
  Status CheckBatch(const FetchedBatch& batch, std::span<const int32_t> columns) const;

  Cluster* cluster_;
  Table table_;
  int64_t batch_count_;
  std::vector<int64_t> numbers_;  // By place in the table, the batch that is there. With one writer the two agree.
  int64_t rows_in_batch_ = 0;
  std::vector<std::shared_ptr<Buffer>> pool_;
};

}  // namespace weir::bench
