// client/internal/cluster.h: a connection's loop and channels, and what it knows of who leads which bucket.
// Its tasks run only on its loop, which Run() and Start() take them to. The other calls block, on any other thread.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "weir/base/sync_wait.h"
#include "weir/base/threads.h"
#include "weir/client/connection.h"
#include "weir/client/internal/bucket.h"
#include "weir/client/internal/retry.h"
#include "weir/rpc/channel.h"
#include "weir/rpc/control_messages.h"

namespace weir::pb {
class MetadataRequest;
class MetadataResponse;
}  // namespace weir::pb

namespace weir::client {

// A request for one bucket's leader.
struct LeaderCall {
  Bucket bucket;
  ApiKey key;
  Payload request;
  // Takes the response, on the loop, or returns the error in it.
  std::function<Status(const SharedBytes& response)> accept;
  bool repeatable = true;
};

class Cluster {
 public:
  using SharedChannel = std::shared_ptr<Channel>;
  using Dial = std::function<Task<Result<SharedChannel>>(EventLoop&, Address, Milliseconds)>;

  static Result<std::shared_ptr<Cluster>> Connect(std::vector<Address> bootstrap, const ConnectionOptions& options,
                                                  Dial dial);
  Cluster(std::vector<Address> bootstrap, ConnectionOptions options, Dial dial);
  ~Cluster();

  const ConnectionOptions& options() const { return options_; }
  const std::vector<Address>& bootstrap() const { return bootstrap_; }
  Loop& loop() { return loop_; }
  // How long a server may wait for its replicas, so that its answer comes before the client gives up.
  int32_t server_timeout_ms() const { return static_cast<int32_t>(options_.request_timeout.count() / 2); }

  template <typename T>
  T Run(Task<T> task) {
    return SyncWait(OnLoop(std::move(task)));
  }
  // Does not wait. The destructor fails the task's calls and waits for it, so the task must not own the cluster.
  void Start(Task<> task) { Spawn(Counted(std::move(task))); }

  // A question for the coordinator, and a change, which is not sent twice.
  Status Ask(ApiKey key, const google::protobuf::MessageLite& request, google::protobuf::MessageLite& response);
  Status Change(ApiKey key, const google::protobuf::MessageLite& request);

  // Makes the calls side by side, each again after a passing fault. Stops at the first that fails for good.
  Status CallLeaders(std::vector<LeaderCall> calls);
  Status CallLeader(LeaderCall call);

  // These make one attempt.
  Task<Result<SharedChannel>> ChannelTo(Address address);
  Task<Result<SharedBytes>> CallAt(Address address, ApiKey key, SharedBytes request);
  Task<Result<Address>> FindLeader(Bucket bucket);
  Task<Result<SharedChannel>> ChannelToLeader(Bucket bucket);

  // Forgets the bucket's leader if `error` says that it has moved. On any thread, and it does not block.
  void NoteFailure(const Bucket& bucket, const Error& error);
  // Sleeps before the next attempt, or returns false if there is to be none.
  Task<bool> Pause(Backoff& backoff);

 private:
  template <typename T>
  Task<T> OnLoop(Task<T> task) {
    co_await ResumeOn(loop_);
    co_return co_await task;
  }
  Task<> Counted(Task<> task);
  Task<> Close();

  Task<Result<SharedChannel>> Open(Address address);
  Task<Status> LoadMetadata(const pb::MetadataRequest& request, pb::MetadataResponse& response);
  Task<Status> LoadServers();
  Task<Status> LoadLeaders(SharedGroup group);

  Task<Result<SharedChannel>> ChannelToCoordinator();
  Task<Result<SharedBytes>> CallCoordinator(ApiKey key, SharedBytes request, bool repeatable);
  Task<Status> TryLeader(const LeaderCall& call, SharedBytes request);
  Task<Status> CallUntilAnswered(LeaderCall call);
  Task<> WorkThrough(std::span<LeaderCall>& waiting, Status& outcome);
  Task<Status> CallAll(std::span<LeaderCall> calls);

  const std::vector<Address> bootstrap_;
  const ConnectionOptions options_;
  const Dial dial_;
  EventLoop loop_{"weir-client"};

  bool closed_ = false;
  int background_tasks_ = 0;
  WaitList background_ended_{loop_};

  std::map<Address, SharedChannel> channels_;
  SharedCalls<Address, Result<SharedChannel>> dialling_{loop_};

  std::optional<Address> coordinator_;
  std::map<NodeId, Address> servers_;
  absl::flat_hash_map<TableBucket, Address> leaders_;
  SharedCalls<TableBucket, Status> loading_leaders_{loop_};  // By the group's first bucket.
};

}  // namespace weir::client
