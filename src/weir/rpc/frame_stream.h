// rpc/frame_stream.h: whole frames over a socket, with as few system calls as the traffic allows.
// One read may bring many frames, and all that is sent in one turn of the loop leaves in one write.
#pragma once

#include <deque>
#include <memory>

#include "weir/base/payload.h"
#include "weir/base/wait_list.h"
#include "weir/rpc/socket.h"

namespace weir {

// Used only on its loop, and held by a shared pointer.
class FrameStream : public std::enable_shared_from_this<FrameStream> {
 public:
  FrameStream(Loop& loop, std::unique_ptr<Socket> socket, size_t largest_frame_bytes);

  Socket& socket() { return *socket_; }

  // The next frame, after its length. One reader at a time, who keeps the stream alive. kNetwork when the connection
  // ends. After any failure, such as a frame that is too large, the stream cannot be read.
  Task<Result<SharedBytes>> Read();
  // The length of that frame, which stays unread. It fails likewise.
  Task<Result<size_t>> PeekLength();
  void set_largest_frame_bytes(size_t size_bytes) { largest_frame_bytes_ = size_bytes; }
  bool has_unread_bytes() const { return !unread().empty(); }

  // Queues bytes, which are dropped if the connection fails.
  void Send(Payload bytes);
  uint64_t sent_bytes() const { return sent_bytes_; }
  size_t unsent_bytes() const { return unsent_bytes_; }
  // Notified when unsent_bytes() falls. Others may use it too.
  WaitList& progress() { return progress_; }

  // A Read() that would wait fails instead. Sending goes on.
  void StopReading() { socket_->StopReading(); }
  void Close();

 private:
  Task<Status> Buffered(size_t size_bytes);
  std::string_view unread() const { return inbox_->view().substr(read_bytes_); }

  static Task<> Drain(std::shared_ptr<FrameStream> self);
  Result<size_t> SendSome();
  void DropSent(size_t size_bytes);

  Loop& loop_;
  std::unique_ptr<Socket> socket_;
  size_t largest_frame_bytes_;
  bool closed_ = false;

  std::shared_ptr<Buffer> inbox_ = std::make_shared<Buffer>();  // Frames share it, so it is filled only once.
  size_t read_bytes_ = 0;
  size_t last_read_bytes_ = 0;

  Payload gathered_;  // Since the last write.
  std::deque<Payload::Piece> outbox_;
  std::vector<std::string_view> parts_;
  uint64_t sent_bytes_ = 0;
  size_t unsent_bytes_ = 0;
  bool draining_ = false;
  WaitList progress_;
};

}  // namespace weir
