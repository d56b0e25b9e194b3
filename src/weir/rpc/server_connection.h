// rpc/server_connection.h: one client of the server. Requests start in order and are answered as they finish.
#pragma once

#include <atomic>
#include <memory>

#include "weir/rpc/deadlines.h"
#include "weir/rpc/frame.h"
#include "weir/rpc/frame_stream.h"
#include "weir/rpc/intake.h"
#include "weir/rpc/router.h"
#include "weir/rpc/seats.h"
#include "weir/rpc/sign_in.h"

namespace weir {

// What the connections of one listener share, on all loops.
struct Listening {
  const RpcLimits limits;
  Entrance entrance;
  Router router;
  Seats seats{limits};

  std::atomic<size_t> request_bytes = 0;  // Read and not yet answered.
  std::atomic<size_t> open_connections = 0;
  std::atomic<uint64_t> accepted_connections = 0;
  std::atomic<uint64_t> refused_connections = 0;
  std::atomic<uint64_t> failed_sign_ins = 0;
};

// Used only on its loop.
class ServerConnection {
 public:
  ServerConnection(Loop& loop, std::unique_ptr<Socket> socket, Listening& listening, Intake& intake,
                   std::unique_ptr<Seats::Place> place);

  // Ends when the connection has, and every request that it started.
  Task<> Serve();
  // Starts no more requests, and closes once those in flight are answered, or at once if `now`.
  void Finish(bool now);
  // Once in each of the Deadlines' intervals.
  void CheckDeadlines();

 private:
  Task<Status> Greet();
  Task<Status> ReadRequests();
  Task<Result<SharedBytes>> ReadFrame(Intake::Ticket& ticket);
  Task<> Authenticate(RequestFrame frame);
  void TurnAway(const RequestFrame& frame);
  Task<> Answer(RequestFrame frame, Intake::Ticket ticket);
  Result<const Handler*> FindHandler(const RequestFrame& frame) const;

  void UpdateAdmission();
  Status Refusal() const { return place_ ? place_->refusal() : Status(); }
  bool HasRoom() const;
  bool IsQuiet() const;
  void LogClosing(const Error& cause) const;
  void CloseWith(const Error& cause);

  Loop& loop_;
  Listening& listening_;
  Intake& intake_;
  std::unique_ptr<Seats::Place> place_;  // A node has none.
  SignIn sign_in_;
  const bool from_loopback_;
  const std::shared_ptr<FrameStream> stream_;
  Deadlines deadlines_;

  size_t requests_in_flight_ = 0;
  size_t bytes_in_flight_ = 0;
  uint64_t frames_read_ = 0;
  bool greeted_ = false;
  bool admitted_ = false;  // Whether it may make calls.
  bool reading_ = false;
  bool finishing_ = false;
};

}  // namespace weir
