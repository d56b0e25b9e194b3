#include "weir/cli/bench/pipeline.h"

#include "weir/rpc/data_messages.h"

namespace weir::bench {
namespace {

// One of the coroutines that share a stream. Each takes the request at `next` only as it sends it, which keeps order.
Task<> SendInTurn(Loop& loop, Stream& stream, size_t& next, MonotonicTime start, Status& outcome) {
  while (next < stream.exchanges.size() && outcome.ok()) {
    Exchange& exchange = stream.exchanges[next];
    const MonotonicTime now = SystemClock().Monotonic();
    if (now < start + exchange.due) {
      co_await Sleep(loop, start + exchange.due - now);
      continue;
    }
    ++next;
    exchange.request_bytes = exchange.request.size();
    const auto response = co_await stream.channel->Call(stream.api, std::move(exchange.request), kRequestTimeout);
    exchange.latency = SystemClock().Monotonic() - now;
    if (response.ok()) {
      exchange.response = Buffer(response->view);  // A copy, so as not to hold on to the channel's buffers.
    } else if (outcome.ok()) {
      outcome = response.error();
    }
  }
}

}  // namespace

std::vector<Stream> StreamsTo(const Table& table, ApiKey api) {
  const size_t buckets = table.bucket_count();
  std::vector<Stream> streams(table.writer_count() * buckets);
  for (size_t i = 0; i < streams.size(); ++i) streams[i] = {table.leaders[i % table.leaders.size()][i % buckets], api};
  return streams;
}

Task<Status> Send(Loop& loop, std::span<Stream> streams, int32_t in_flight, MonotonicTime start) {
  co_await Enter(loop);
  Status outcome;
  std::vector<size_t> next(streams.size());
  std::vector<Task<>> senders;
  for (int32_t turn = 0; turn < in_flight; ++turn) {
    for (size_t i = 0; i < streams.size(); ++i)
      senders.push_back(SendInTurn(loop, streams[i], next[i], start, outcome));
  }
  co_await WhenAll(std::move(senders));
  co_return outcome;
}

Result<Measurement> CheckResponses(std::span<Stream> streams) {
  Measurement measurement;
  for (Stream& stream : streams) {
    for (Exchange& exchange : stream.exchanges) {
      measurement.rows += exchange.rows;
      measurement.bytes += exchange.request_bytes + exchange.response.size();
      measurement.latencies.push_back(exchange.latency);
      WEIR_RETURN_IF_ERROR(exchange.check(SharedBytes::Of(std::move(exchange.response))));
    }
  }
  return measurement;
}

Result<Measurement> Measure(const Meter& meter, Loop& loop, std::vector<Stream> streams, int32_t in_flight) {
  WEIR_ASSIGN_OR_RETURN(const Timing timing, meter.Time(Send(loop, streams, in_flight)));
  WEIR_ASSIGN_OR_RETURN(Measurement measurement, CheckResponses(streams));
  measurement.timing = timing;
  return measurement;
}

Result<Offset> OffsetOfWrite(const SharedBytes& response, std::optional<Offset> expected) {
  WEIR_ASSIGN_OR_RETURN(const auto written, wire::Decode<wire::WriteResponse>(response));
  WEIR_RETURN_IF_ERROR(CheckEqual("the number of buckets written", std::ssize(written.buckets), 1));
  WEIR_RETURN_IF_ERROR(written.buckets[0].status());
  const Offset offset(written.buckets[0].offset.value_or(-1));
  if (expected) WEIR_RETURN_IF_ERROR(CheckEqual("the offset of a write", offset.value, expected->value));
  return offset;
}

}  // namespace weir::bench
