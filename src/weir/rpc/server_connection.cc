#include "weir/rpc/server_connection.h"

#include "weir/base/logging.h"

namespace weir {
namespace {

// Past these a connection is not read, so TCP slows its client.
constexpr size_t kMostRequestsInFlight = 1024;
constexpr size_t kMostBytesInFlight = 32 * kMiB;
// A connection with less than this in flight is read even when the server's budget is spent, so that a heavy writer
// cannot shut out lookups and metadata calls.
constexpr size_t kLightTrafficBytes = 64 * kKiB;
// So that a client who announces a frame and stalls takes little from the others, and not for long.
constexpr size_t kLargestTicketBytes = 2 * kMiB;
constexpr Milliseconds kTimeToUseTicket{200};
constexpr Milliseconds kPauseAfterRefusal{100};

Status CheckVersion(const RequestFrame& frame) {
  const VersionRange versions = VersionsOf(frame.key);
  if (frame.version < versions.lowest || frame.version > versions.highest) {
    return Error(ErrorCode::kUnsupportedVersion, "API {} has versions {} to {} here, and not {}",
                 static_cast<int>(frame.key), versions.lowest, versions.highest, frame.version);
  }
  return {};
}

}  // namespace

ServerConnection::ServerConnection(Loop& loop, std::unique_ptr<Socket> socket, Listening& listening, Intake& intake,
                                   std::unique_ptr<Seats::Place> place)
    : loop_(loop),
      listening_(listening),
      intake_(intake),
      place_(std::move(place)),
      sign_in_(loop, listening.entrance, socket->PeerHost()),
      from_loopback_(IsLoopback(sign_in_.caller().host)),
      stream_(std::make_shared<FrameStream>(loop, std::move(socket), listening.limits.largest_sign_in_bytes)) {}

Task<> ServerConnection::Serve() {
  Status status = co_await Greet();
  if (status.ok()) status = co_await ReadRequests();
  if (!status.ok() && status.error().code() != ErrorCode::kNetwork) CloseWith(status.error());
  finishing_ = true;
  while (!IsQuiet()) co_await stream_->progress().Wait();
  stream_->Close();
}

Task<Status> ServerConnection::Greet() {
  Status status = co_await stream_->socket().Handshake();
  greeted_ = status.ok();
  if (greeted_) status = sign_in_.TakeCertificate(stream_->socket().CertifiedName());
  if (status.ok()) {
    UpdateAdmission();
  } else if (status.error().code() == ErrorCode::kAuthenticate) {
    ++listening_.failed_sign_ins;
  }
  co_return status;
}

void ServerConnection::UpdateAdmission() {
  if (sign_in_.is_node()) place_.reset();
  admitted_ = sign_in_.is_admitted() && Refusal().ok();
  const RpcLimits& limits = listening_.limits;
  stream_->set_largest_frame_bytes(admitted_ ? limits.largest_request_bytes : limits.largest_sign_in_bytes);
}

Task<Status> ServerConnection::ReadRequests() {
  while (!finishing_) {
    if (!HasRoom()) {
      co_await stream_->progress().Wait();
      continue;
    }
    reading_ = true;
    Intake::Ticket ticket;
    const Result<SharedBytes> bytes = co_await ReadFrame(ticket);
    reading_ = false;
    if (finishing_) break;
    WEIR_CO_RETURN_IF_ERROR(bytes);
    WEIR_CO_ASSIGN_OR_RETURN(RequestFrame frame, RequestFrame::Parse(*bytes));
    ++frames_read_;
    if (frame.key == ApiKey::kAuthenticate) {
      co_await Authenticate(std::move(frame));
    } else if (frame.key == ApiKey::kApiVersions) {
      Spawn(Answer(std::move(frame), std::move(ticket)));
    } else if (admitted_) {
      sign_in_.Settle();
      Spawn(Answer(std::move(frame), std::move(ticket)));
    } else {
      TurnAway(frame);
    }
  }
  co_return Status();
}

Task<Result<SharedBytes>> ServerConnection::ReadFrame(Intake::Ticket& ticket) {
  WEIR_CO_ASSIGN_OR_RETURN(const size_t length, co_await stream_->PeekLength());
  std::unique_ptr<Timer> too_slow;
  if (admitted_ && length > kLightTrafficBytes && bytes_in_flight_ < kLightTrafficBytes) {
    reading_ = false;  // This wait is not the client's.
    ticket = co_await intake_.Admit(std::min(length, kLargestTicketBytes));
    reading_ = true;
    too_slow = loop_.PostAfter(kTimeToUseTicket, [&ticket] { ticket.reset(); });
  }
  co_return co_await stream_->Read();
}

// Nothing is read meanwhile, so whatever follows is judged by the outcome.
Task<> ServerConnection::Authenticate(RequestFrame frame) {
  if (const Status known = CheckVersion(frame); !known.ok()) {
    co_return stream_->Send(ResponseFrame::Encode(frame.id, known.error()));
  }
  Result<Payload> response = co_await sign_in_.Answer(std::move(frame.body), Refusal());
  UpdateAdmission();
  if (!response.ok() && !finishing_) {
    ++(Refusal().ok() ? listening_.failed_sign_ins : listening_.refused_connections);
    LogWarning("refused a sign-in from {} on {}: {}", sign_in_.caller().host, listening_.entrance.name,
               response.error().message());
    // One guess for each connection, and none answered at once.
    finishing_ = response.error().code() != ErrorCode::kRetriableAuthenticate;
    co_await Sleep(loop_, kPauseAfterRefusal);
  }
  stream_->Send(ResponseFrame::Encode(frame.id, std::move(response)));
}

void ServerConnection::TurnAway(const RequestFrame& frame) {
  if (const Status refusal = Refusal(); !refusal.ok()) {
    ++listening_.refused_connections;
    return CloseWith(refusal.error());
  }
  const Error error(ErrorCode::kAuthenticate, "the listener {} takes calls only from those who have signed in",
                    listening_.entrance.name);
  stream_->Send(ResponseFrame::Encode(frame.id, error));
}

void ServerConnection::CheckDeadlines() {
  const RpcLimits& limits = listening_.limits;
  const Activity activity{.is_admitted = admitted_,
                          .may_idle = sign_in_.is_node(),
                          .is_mid_frame = reading_ && stream_->has_unread_bytes(),
                          .requests_in_flight = requests_in_flight_,
                          .frames_read = frames_read_,
                          .sent_bytes = stream_->sent_bytes(),
                          .unsent_bytes = stream_->unsent_bytes()};
  const std::optional<Overdue> overdue = deadlines_.Check(activity, limits);
  const auto late = [](std::string_view what, Milliseconds limit) {
    return Error(ErrorCode::kRequestTimeOut, "the client did not {} within {} ms", what, limit.count());
  };
  if (overdue == Overdue::kResponse) {
    LogClosing(late("take its responses", limits.response_time));
    return Finish(/*now=*/true);
  }
  if (!overdue || finishing_) return;
  if (overdue == Overdue::kIdle) return Finish(/*now=*/false);
  if (overdue == Overdue::kRequest) return CloseWith(late("send the rest of a request", limits.request_time));
  const Status refusal = Refusal();
  if (!refusal.ok()) ++listening_.refused_connections;
  CloseWith(refusal.ok() ? late(greeted_ ? "sign in" : "finish its TLS handshake", limits.sign_in_time)
                         : refusal.error());
}

void ServerConnection::LogClosing(const Error& cause) const {
  LogWarning("closing a connection from {} on {}: {}", sign_in_.caller().host, listening_.entrance.name,
             cause.message());
}

void ServerConnection::CloseWith(const Error& cause) {
  LogClosing(cause);
  if (greeted_) stream_->Send(ResponseFrame::EncodeLastWord(cause));
  Finish(/*now=*/!greeted_);
}

void ServerConnection::Finish(bool now) {
  finishing_ = true;
  sign_in_.Abandon();
  if (now) {
    stream_->Close();
  } else {
    stream_->StopReading();
  }
}

bool ServerConnection::IsQuiet() const { return requests_in_flight_ == 0 && stream_->unsent_bytes() == 0; }

bool ServerConnection::HasRoom() const {
  const size_t held_bytes = bytes_in_flight_ + stream_->unsent_bytes();
  if (!admitted_) return held_bytes < kLightTrafficBytes;
  if (requests_in_flight_ >= kMostRequestsInFlight || held_bytes >= kMostBytesInFlight) return false;
  return bytes_in_flight_ < kLightTrafficBytes ||
         listening_.request_bytes.load(std::memory_order_relaxed) < listening_.limits.in_flight_bytes;
}

Result<const Handler*> ServerConnection::FindHandler(const RequestFrame& frame) const {
  const auto found = listening_.router.find(frame.key);
  if (found == listening_.router.end()) {
    return Error(ErrorCode::kUnsupportedVersion, "this server has no API {}", static_cast<int>(frame.key));
  }
  WEIR_RETURN_IF_ERROR(CheckVersion(frame));
  return &found->second;
}

Task<> ServerConnection::Answer(RequestFrame frame, Intake::Ticket ticket) {
  const Result<const Handler*> handler = FindHandler(frame);
  if (!handler.ok()) co_return stream_->Send(ResponseFrame::Encode(frame.id, handler.error()));

  const size_t size_bytes = frame.body.view.size();
  ++requests_in_flight_;
  bytes_in_flight_ += size_bytes;
  listening_.request_bytes.fetch_add(size_bytes, std::memory_order_relaxed);

  const Request request{frame.version, std::move(frame.body), loop_, from_loopback_, sign_in_.caller()};
  Result<Payload> response = co_await (**handler)(request);
  co_await Enter(loop_);
  stream_->Send(ResponseFrame::Encode(frame.id, std::move(response)));

  ticket.reset();
  listening_.request_bytes.fetch_sub(size_bytes, std::memory_order_relaxed);
  bytes_in_flight_ -= size_bytes;
  --requests_in_flight_;
  stream_->progress().NotifyAll();
}

}  // namespace weir
