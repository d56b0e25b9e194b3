// cli/bench/cluster.h: the server or cluster under load, and the tables made in it. Calls block.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "weir/base/threads.h"
#include "weir/client/admin.h"
#include "weir/rpc/channel.h"

namespace weir::bench {

inline constexpr Milliseconds kRequestTimeout{60'000};

struct Layout {
  int32_t buckets = 4;
  int32_t connections = 1;  // To each server, for writes and lookups.
  Properties table_options;
};

// Valid as long as its Cluster.
struct Table {
  std::shared_ptr<const TableInfo> info;
  // By connection and then by bucket, the way to its leader. As with the official clients, all of a server's buckets
  // share a connection.
  std::vector<std::vector<Channel*>> leaders;
  std::vector<Channel*> leaders_for_scans;

  int32_t bucket_count() const { return static_cast<int32_t>(leaders_for_scans.size()); }
  // A writer keeps to one connection for each bucket, so it takes this many to use them all.
  size_t writer_count() const { return RoundUp(leaders.size(), bucket_count()) / bucket_count(); }
};

// Keeps its tables in a new database of its own, so it touches no one's data.
class Cluster {
 public:
  Cluster(const client::Connection& connection, Layout layout);
  ~Cluster();

  // Where the channels are to be used.
  Loop& loop() { return loop_; }
  const std::string& database() const { return database_; }

  Status CreateDatabase() const { return admin_.CreateDatabase(database_); }
  Status DropDatabase() const { return admin_.DropDatabase(database_, /*cascade=*/true); }

  // Returns once every bucket serves.
  Result<Table> CreateTable(TableDescriptor descriptor);
  Result<std::vector<WriterId>> NewWriters(const Table& table);
  // `ends` is by bucket.
  Status CheckSize(const Table& table, std::span<const Offset> ends, int64_t rows) const;

 private:
  using Channels = std::map<Address, std::shared_ptr<Channel>>;

  Status WaitForLeader(const Table& table, BucketId bucket);
  Result<Channel*> ChannelTo(const Address& address, Channels& channels);
  Task<Result<SharedBytes>> Call(Channel& channel, ApiKey api, Payload request);
  Task<> CloseChannels();

  client::Admin admin_;
  ChannelSecurity security_;
  std::string database_;
  Layout layout_;
  int tables_made_ = 0;
  EventLoop loop_{"weir-bench"};
  std::vector<Channels> channels_;
  Channels channels_for_scans_;
};

// Fails, saying `what` was wrong, unless the numbers are equal.
Status CheckEqual(std::string_view what, int64_t found, int64_t expected);

}  // namespace weir::bench
