// The bytes of a connection: cut into frames, parsed as requests and as responses, and decoded as each data message.
// The first byte says how many of the others each read of the socket brings.

#include "target.h"
#include "weir/base/testing/manual_loop.h"
#include "weir/rpc/data_messages.h"
#include "weir/rpc/frame.h"
#include "weir/rpc/frame_stream.h"

namespace weir::fuzz {
namespace {

constexpr size_t kFrameLimitBytes = 256 * kKiB;

class ScriptedSocket final : public Socket {
 public:
  ScriptedSocket(std::string_view incoming, size_t read_bytes) : incoming_(incoming), read_bytes_(read_bytes) {}

  std::string PeerHost() const override { return "127.0.0.1"; }
  Task<Result<size_t>> Read(std::span<char> into, size_t /*expected_bytes*/) override {
    WEIR_CHECK(!into.empty());
    if (incoming_.empty()) co_return Ended();
    const size_t size = incoming_.copy(into.data(), std::min(into.size(), read_bytes_));
    incoming_.remove_prefix(size);
    co_return size;
  }
  Result<size_t> Send(std::span<const std::string_view> /*parts*/, bool /*more*/) override { return Ended(); }
  Result<size_t> Send(const FileRange& /*range*/) override { return Ended(); }
  Task<Status> UntilWritable() override { co_return Ended(); }
  void StopReading() override { incoming_ = {}; }
  void Close() override { incoming_ = {}; }

 private:
  static Error Ended() { return Error(ErrorCode::kNetwork, "the script has ended"); }

  std::string_view incoming_;
  size_t read_bytes_;
};

// Whatever decodes must encode to bytes that decode, and then encode the same.
template <typename Message>
void RoundTrip(const SharedBytes& body) {
  Result<Message> message = wire::Decode<Message>(body);
  if (!message.ok()) return;
  const SharedBytes once = *wire::Encode(*std::move(message)).Flatten();
  const SharedBytes twice = *wire::Encode(*wire::Decode<Message>(once)).Flatten();
  WEIR_CHECK(once.view == twice.view);
}

// Gives every field of a message a value.
struct Filler {
  void operator()(int /*number*/, auto& field) { Fill(field); }

  void Fill(std::integral auto& number) { number = 1; }
  void Fill(std::string& text) { text = "text"; }
  void Fill(std::string_view& bytes) { bytes = "bytes"; }
  void Fill(SharedBytes& bytes) { bytes.view = "records"; }
  void Fill(Payload& payload) { payload.tail().Append("records"); }
  template <typename T>
  void Fill(std::optional<T>& field) {
    Fill(field.emplace(T{}));
  }
  template <typename T>
  void Fill(std::vector<T>& fields) {
    fields.resize(2);
    for (T& field : fields) Fill(field);
  }
  template <typename Message>
    requires requires(Message message, Filler& filler) { message.Fields(filler); }
  void Fill(Message& message) {
    message.Fields(*this);
  }
};

template <typename Message>
Payload Sample() {
  Message message;
  Filler().Fill(message);
  return wire::Encode(std::move(message));
}

struct Codec {
  void (*round_trip)(const SharedBytes&);
  Payload (*sample)();
};

template <typename... Messages>
constexpr Codec kCodecsOf[sizeof...(Messages)] = {{RoundTrip<Messages>, Sample<Messages>}...};

// A frame's id picks its message.
constexpr std::span<const Codec> kCodecs =
    kCodecsOf<wire::ErrorResponse, wire::ProduceLogRequest, wire::PutKvRequest, wire::WriteResponse,
              wire::FetchLogRequest, wire::FetchLogResponse, wire::LookupRequest, wire::LookupResponse,
              wire::PrefixLookupRequest, wire::PrefixLookupResponse, wire::LimitScanRequest, wire::LimitScanResponse,
              wire::ScanKvRequest, wire::ScanKvResponse>;

void TestBody(int32_t id, const SharedBytes& body) {
  // A copy of the exact size, so that the sanitizer sees a read past its end.
  const auto copy = std::make_shared<std::vector<char>>(body.view.begin(), body.view.end());
  kCodecs[static_cast<uint32_t>(id) % kCodecs.size()].round_trip({copy, {copy->data(), copy->size()}});
}

std::string AsInput(Payload frames) { return "\x09" + std::string(std::move(frames).Flatten()->view); }

}  // namespace

void TestOne(std::string_view input) {
  ByteReader in(input);
  const size_t read_bytes = 1 + in.Fixed<uint8_t>() * 8;
  ManualLoop loop;
  const auto stream =
      std::make_shared<FrameStream>(loop, std::make_unique<ScriptedSocket>(in.rest(), read_bytes), kFrameLimitBytes);
  for (Result<SharedBytes> frame = loop.Await(stream->Read()); frame.ok(); frame = loop.Await(stream->Read())) {
    const size_t length = ReadFrameLength(in.Bytes(kFrameLengthBytes).data());
    WEIR_CHECK(frame->view == in.Bytes(length));
    if (const Result<RequestFrame> request = RequestFrame::Parse(*frame); request.ok()) {
      TestBody(request->id, request->body);
    }
    if (const Result<ResponseFrame> response = ResponseFrame::Parse(*frame); response.ok() && response->body.ok()) {
      TestBody(response->id, *response->body);
    }
  }
}

std::vector<std::string> Seeds() {
  const Error error(ErrorCode::kTableNotExist, "no such table");
  std::vector<std::string> seeds = {AsInput(ResponseFrame::Encode(1, error)),
                                    AsInput(ResponseFrame::EncodeLastWord(error))};
  for (size_t id = 0; id < kCodecs.size(); ++id) {
    Payload frames = RequestFrame::Encode(ApiKey::kProduceLog, 0, id, kCodecs[id].sample());
    frames.Append(ResponseFrame::Encode(id, kCodecs[id].sample()));
    seeds.push_back(AsInput(std::move(frames)));
  }
  return seeds;
}

}  // namespace weir::fuzz
