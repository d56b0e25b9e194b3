#include "weir/rpc/frame_stream.h"

#include "weir/rpc/frame.h"

namespace weir {
namespace {

// An inbox is a few times what the last read brought, within these, so that a quiet connection holds little.
constexpr size_t kSmallestInboxBytes = 16 * kKiB;
constexpr size_t kLargestInboxBytes = 128 * kKiB;

}  // namespace

FrameStream::FrameStream(Loop& loop, std::unique_ptr<Socket> socket, size_t largest_frame_bytes)
    : loop_(loop), socket_(std::move(socket)), largest_frame_bytes_(largest_frame_bytes), progress_(loop) {}

Task<Result<size_t>> FrameStream::PeekLength() {
  if (unread().size() < kFrameLengthBytes) WEIR_CO_RETURN_IF_ERROR(co_await Buffered(kFrameLengthBytes));
  const size_t length = ReadFrameLength(unread().data());
  if (length <= largest_frame_bytes_) co_return length;
  co_return Error(ErrorCode::kInvalidArgument, "a frame of {} bytes is over the limit of {}", length,
                  largest_frame_bytes_);
}

Task<Result<SharedBytes>> FrameStream::Read() {
  WEIR_CO_ASSIGN_OR_RETURN(const size_t length, co_await PeekLength());
  if (unread().size() < kFrameLengthBytes + length)
    WEIR_CO_RETURN_IF_ERROR(co_await Buffered(kFrameLengthBytes + length));
  SharedBytes frame{inbox_, unread().substr(kFrameLengthBytes, length)};
  read_bytes_ += kFrameLengthBytes + length;
  if (inbox_->capacity() > kLargestInboxBytes && unread().empty()) {
    inbox_ = std::make_shared<Buffer>();  // An idle connection must not hold on to a large frame.
    read_bytes_ = last_read_bytes_ = 0;
  }
  co_return frame;
}

Task<Status> FrameStream::Buffered(size_t size_bytes) {
  const size_t inbox_bytes = std::clamp(std::bit_ceil(4 * last_read_bytes_), kSmallestInboxBytes, kLargestInboxBytes);
  // A new one is taken before this is quite full, so that a read is never cut short for long.
  if (inbox_->capacity() - read_bytes_ < std::max(size_bytes, inbox_bytes / 8)) {
    // Memory that is not yet written is not yet resident, so a length with no bytes behind it costs next to nothing.
    auto fresh = std::make_shared<Buffer>();
    fresh->Room(std::max(size_bytes, inbox_bytes));
    fresh->Append(unread());
    inbox_ = std::move(fresh);
    read_bytes_ = 0;
  }
  while (unread().size() < size_bytes) {
    const std::span<char> room(inbox_->data() + inbox_->size(), inbox_->capacity() - inbox_->size());
    WEIR_CO_ASSIGN_OR_RETURN(last_read_bytes_, co_await socket_->Read(room, size_bytes - unread().size()));
    inbox_->EndAt(room.data() + last_read_bytes_);
  }
  co_return Status();
}

void FrameStream::Send(Payload bytes) {
  if (closed_) return;
  unsent_bytes_ += bytes.size();
  gathered_.Append(std::move(bytes));
  if (!std::exchange(draining_, true)) Spawn(Drain(shared_from_this()));
}

Task<> FrameStream::Drain(std::shared_ptr<FrameStream> self) {
  co_await ResumeOn(self->loop_);
  while (self->unsent_bytes_ > 0) {
    const Result<size_t> sent = self->SendSome();
    Status status = sent.status();
    if (sent.ok() && *sent == 0) status = co_await self->socket_->UntilWritable();
    if (!status.ok()) self->Close();
  }
  self->draining_ = false;
}

Result<size_t> FrameStream::SendSome() {
  for (Payload::Piece& piece : std::exchange(gathered_, {}).TakePieces()) outbox_.push_back(std::move(piece));
  constexpr size_t kMostParts = 256;
  parts_.clear();
  for (const Payload::Piece& piece : outbox_) {
    if (parts_.size() == kMostParts || !std::holds_alternative<SharedBytes>(piece)) break;
    parts_.push_back(std::get<SharedBytes>(piece).view);
  }
  WEIR_ASSIGN_OR_RETURN(const size_t sent, parts_.empty() ? socket_->Send(std::get<FileRange>(outbox_.front()))
                                                          : socket_->Send(parts_, parts_.size() < outbox_.size()));
  DropSent(sent);
  return sent;
}

void FrameStream::DropSent(size_t size_bytes) {
  sent_bytes_ += size_bytes;
  unsent_bytes_ -= size_bytes;
  while (size_bytes > 0) {
    if (auto* range = std::get_if<FileRange>(&outbox_.front())) {
      range->position += size_bytes;
      range->size_bytes -= std::exchange(size_bytes, 0);
      if (range->size_bytes == 0) outbox_.pop_front();
    } else {
      std::string_view& view = std::get<SharedBytes>(outbox_.front()).view;
      const size_t taken = std::min(size_bytes, view.size());
      view.remove_prefix(taken);
      size_bytes -= taken;
      if (view.empty()) outbox_.pop_front();
    }
  }
  progress_.NotifyAll();
}

void FrameStream::Close() {
  closed_ = true;
  socket_->Close();
  gathered_ = {};
  outbox_.clear();
  unsent_bytes_ = 0;
  progress_.NotifyAll();
}

}  // namespace weir
