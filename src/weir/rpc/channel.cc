#include "weir/rpc/channel.h"

#include <map>
#include <optional>
#include <ranges>

#include "proto/fluss.pb.h"
#include "weir/base/threads.h"
#include "weir/base/version.h"
#include "weir/rpc/control_messages.h"
#include "weir/rpc/frame.h"
#include "weir/rpc/frame_stream.h"
#include "weir/rpc/sign_in_messages.h"

namespace weir {
namespace {

constexpr int kMostSignInSteps = 16;

// The calls in flight on one connection. Its reader shares it, so it may outlive the Channel.
class Exchange {
 public:
  Exchange(Loop& loop, Address address, std::unique_ptr<Socket> socket)
      : loop_(loop),
        address_(std::move(address)),
        stream_(std::make_shared<FrameStream>(loop, std::move(socket), kLargestFrameBytes)) {}

  const Address& address() const { return address_; }
  bool is_open() const { return failure_.ok(); }

  static Task<Result<SharedBytes>> Call(std::shared_ptr<Exchange> self, ApiKey key, int16_t version, Payload request,
                                        Milliseconds timeout) {
    WEIR_CO_RETURN_IF_ERROR(self->failure_);
    const auto id = static_cast<int32_t>(self->calls_made_++ & INT32_MAX);
    Pending pending{WaitList(self->loop_), timeout, SystemClock().Monotonic() + timeout};
    self->pending_[id] = &pending;
    self->stream_->Send(RequestFrame::Encode(key, version, id, std::move(request)));
    self->WakeBy(pending.deadline);
    co_await pending.answered.Wait();
    co_return std::move(*pending.answer);
  }

  static Task<> ReadResponses(std::shared_ptr<Exchange> self) {
    while (self->is_open()) {
      const Result<SharedBytes> frame = co_await self->stream_->Read();
      Result<ResponseFrame> response = frame.ok() ? ResponseFrame::Parse(*frame) : frame.error();
      if (response.ok()) {
        self->Answer(response->id, std::move(response->body));
      } else {
        self->Fail(response.error());
      }
    }
  }

  void Fail(const Error& cause) {
    if (!is_open()) return;
    failure_ = cause.In("connection to {}", address_);
    stream_->Close();
    timer_.reset();
    while (!pending_.empty()) Answer(pending_.begin()->first, failure_.error());
  }

 private:
  struct Pending {
    WaitList answered;
    Milliseconds timeout;
    MonotonicTime deadline;
    std::optional<Result<SharedBytes>> answer;
  };

  // One timer serves all the calls, because setting one is a system call, and a slow one on a virtual machine.
  void WakeBy(MonotonicTime deadline) {
    if (deadline >= wake_at_) return;
    wake_at_ = deadline;
    timer_ = loop_.PostAfter(deadline - SystemClock().Monotonic(), [this] { CheckDeadlines(); });
  }

  void CheckDeadlines() {
    wake_at_ = MonotonicTime::max();
    if (pending_.empty()) return;
    const Pending& first = *std::ranges::min(pending_ | std::views::values, {}, &Pending::deadline);
    if (first.deadline > SystemClock().Monotonic()) return WakeBy(first.deadline);
    Fail(Error(ErrorCode::kNetwork, "no answer in {} ms", first.timeout.count()));
  }

  void Answer(int32_t id, Result<SharedBytes> answer) {
    const auto call = pending_.extract(id);
    if (call.empty()) return;
    call.mapped()->answer = std::move(answer);
    call.mapped()->answered.NotifyAll();
  }

  Loop& loop_;
  const Address address_;
  const std::shared_ptr<FrameStream> stream_;
  std::map<int32_t, Pending*> pending_;
  std::unique_ptr<Timer> timer_;
  MonotonicTime wake_at_ = MonotonicTime::max();
  uint32_t calls_made_ = 0;
  Status failure_;
};

Task<Result<SharedBytes>> Refuse(Error error) { co_return error; }

class OpenChannel final : public Channel {
 public:
  explicit OpenChannel(std::shared_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {
    Spawn(Exchange::ReadResponses(exchange_));
  }
  ~OpenChannel() override { Close(); }

  Task<Status> AgreeOnVersions(Milliseconds timeout) {
    pb::ApiVersionsRequest request;
    request.set_client_name("weir");
    request.set_client_version(kVersion);
    WEIR_CO_ASSIGN_OR_RETURN(const SharedBytes body, co_await Exchange::Call(exchange_, ApiKey::kApiVersions, 0,
                                                                             wire::EncodeProto(request), timeout));
    pb::ApiVersionsResponse response;
    WEIR_CO_RETURN_IF_ERROR(wire::DecodeProto(body.view, response));
    for (const auto& theirs : response.apis()) {
      const auto key = static_cast<ApiKey>(theirs.api_key());
      const int32_t version = std::min<int32_t>(theirs.max_version(), VersionsOf(key).highest);
      if (version >= std::max<int32_t>(theirs.min_version(), VersionsOf(key).lowest)) versions_[key] = version;
    }
    co_return Status();
  }

  Task<Status> SignIn(const Credentials& credentials, Milliseconds timeout) {
    // A node of an earlier release asks nothing of its peers.
    if (credentials.mechanism == kNodeMechanism && !versions_.contains(ApiKey::kAuthenticate)) co_return Status();
    std::string challenge;
    for (int step = 0; step < kMostSignInSteps; ++step) {
      wire::AuthenticateRequest request{credentials.mechanism};
      WEIR_CO_ASSIGN_OR_RETURN(request.token, credentials.respond(challenge));
      WEIR_CO_ASSIGN_OR_RETURN(const SharedBytes body,
                               co_await Call(ApiKey::kAuthenticate, wire::Encode(std::move(request)), timeout));
      WEIR_CO_ASSIGN_OR_RETURN(const auto response, wire::Decode<wire::AuthenticateResponse>(body));
      challenge = response.challenge.value_or("");
      if (challenge.empty()) co_return Status();
    }
    co_return Error(ErrorCode::kAuthenticate, "the server's challenges have no end");
  }

  Task<Result<SharedBytes>> Call(ApiKey key, Payload request, Milliseconds timeout) override {
    const auto version = versions_.find(key);
    if (version != versions_.end()) return Exchange::Call(exchange_, key, version->second, std::move(request), timeout);
    return Refuse(Error(ErrorCode::kUnsupportedVersion, "the server at {} does not offer API {}", exchange_->address(),
                        static_cast<int>(key)));
  }

  bool is_open() const override { return exchange_->is_open(); }
  void Close() override { exchange_->Fail(Error(ErrorCode::kNetwork, "closed by this client")); }

 private:
  const std::shared_ptr<Exchange> exchange_;
  std::map<ApiKey, int16_t> versions_;
};

Task<Status> ShakeHands(Loop& loop, Socket& socket, Milliseconds timeout) {
  bool timed_out = false;
  const auto timer = loop.PostAfter(timeout, [&] {
    timed_out = true;
    socket.Close();
  });
  const Status status = co_await socket.Handshake();
  co_return timed_out ? Error(ErrorCode::kNetwork, "no TLS handshake in {} ms", timeout.count()) : status;
}

}  // namespace

Credentials Credentials::Password(std::string_view user, std::string_view password) {
  const std::string token = fmt::format("{0}{1}{0}{2}", '\0', user, password);
  return {std::string(kPlainMechanism), [token](std::string_view) -> Result<std::string> { return token; }};
}

Task<Result<std::shared_ptr<Channel>>> Channel::Connect(EventLoop& loop, Address address, Milliseconds timeout,
                                                        ChannelSecurity security) {
  co_await Enter(loop);
  WEIR_CO_ASSIGN_OR_RETURN(auto socket, co_await Socket::Connect(loop, address, timeout));
  if (security.tls) {
    socket = security.tls->Wrap(std::move(socket), address.host);
    const Status shaken = co_await ShakeHands(loop, *socket, timeout);
    if (!shaken.ok()) co_return shaken.error().In("cannot connect to {}", address);
  }
  auto channel = std::make_shared<OpenChannel>(std::make_shared<Exchange>(loop, address, std::move(socket)));
  WEIR_CO_RETURN_IF_ERROR(co_await channel->AgreeOnVersions(timeout));
  if (security.credentials.mechanism.empty()) co_return channel;
  const Status signed_in = co_await channel->SignIn(security.credentials, timeout);
  if (signed_in.ok()) co_return channel;
  const Error error = signed_in.error().In("cannot sign in to {}", address);
  co_return error.code() == ErrorCode::kRetriableAuthenticate ? error.WithCode(ErrorCode::kNetwork) : error;
}

}  // namespace weir
