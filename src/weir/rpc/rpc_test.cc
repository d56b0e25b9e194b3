#include "weir/base/sync_wait.h"
#include "weir/base/testing/matchers.h"
#include "weir/base/testing/memory_file_system.h"
#include "weir/base/threads.h"
#include "weir/base/wait_list.h"
#include "weir/rpc/channel.h"
#include "weir/rpc/data_messages.h"
#include "weir/rpc/rpc_server.h"

namespace weir {
namespace {

using namespace std::string_view_literals;

constexpr Milliseconds kPatience{30'000};

SharedBytes Bytes(std::string_view bytes) { return SharedBytes::Of(Buffer(bytes)); }

TEST(DataMessages, EncodeAsProtobufDoes) {
  wire::PutKvRequest request{.acks = -1, .table_id = 300, .timeout_ms = 5, .target_columns = {0, 2}};
  request.buckets.emplace_back().records = Bytes("abc");
  EXPECT_EQ(Must(wire::Encode(request).Flatten()).view,
            "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x10\xac\x02\x18\x05\x22\x02\x00\x02\x2a\x07\x10\x00\x1a\x03"
            "abc"sv);
}

TEST(DataMessages, TakeFieldsInAnyOrderUnpackedOrUnknownAndCopyNoRecords) {
  const SharedBytes bytes =
      Bytes("\x2a\x05\x1a\x01r\x10\x07\x20\x01\x22\x00\x20\x03\x7d....\x18\x00\x10\x09\x08\x01"sv);
  const auto request = Must(wire::Decode<wire::PutKvRequest>(bytes));
  EXPECT_EQ(request.table_id, 9);
  EXPECT_THAT(request.target_columns, ::testing::ElementsAre(1, 3));
  ASSERT_EQ(request.buckets.size(), 1);
  EXPECT_EQ(request.buckets[0].bucket_id, 7);
  EXPECT_EQ(request.buckets[0].partition_id, std::nullopt);
  EXPECT_EQ(request.buckets[0].records.view.data(), bytes.view.data() + 4);
}

TEST(DataMessages, SayWhatIsMalformed) {
  const auto fault = [](std::string_view bytes) { return wire::Decode<wire::LookupRequest>(Bytes(bytes)); };
  EXPECT_TRUE(Fails(fault(""), ErrorCode::kInvalidArgument, "required field is missing"));
  EXPECT_TRUE(Fails(fault("\x08\x01\x12\x05x"), ErrorCode::kInvalidArgument, "cut off"));
  EXPECT_TRUE(Fails(fault("\x0a\x01x"), ErrorCode::kInvalidArgument, "wrong type"));
  EXPECT_TRUE(Fails(fault("\x0b"), ErrorCode::kInvalidArgument, "not valid protobuf"));
}

TEST(DataMessages, AnErrorMessageIsAlwaysUtf8) {
  wire::Outcome outcome;
  outcome.Fail(Error(ErrorCode::kInvalidTable, "{}", "é\xff!"));
  EXPECT_EQ(outcome.error_message, "é?!");
}

TEST(Address, ParsesHostsAndPorts) {
  EXPECT_EQ(Must(Address::Parse("localhost:9123")), (Address{"localhost", 9123}));
  EXPECT_EQ(format_as(Must(Address::Parse("[::1]:0"))), "[::1]:0");
  for (const char* text : {"host", ":1", "host:", "host:65536", "host:-1"}) {
    EXPECT_TRUE(Fails(Address::Parse(text), ErrorCode::kInvalidConfig, "not an address")) << text;
  }
}

// LOOKUP echoes, FETCH_LOG waits for the next LOOKUP, and LIMIT_SCAN sends a file between two words.
class Rpc : public ::testing::Test {
 public:
  Rpc() {
    Must(files.ReplaceFile("/file", std::string(kFileBytes, 'f')));
    server = Must(RpcServer::Listen({&server_loop}, {"127.0.0.1", 0}, {.largest_request_bytes = 8 * kMiB}));
    server->Start({{ApiKey::kLookup, [this](const Request& request) { return Echo(request); }},
                   {ApiKey::kFetchLog, [this](const Request&) { return AwaitEcho(); }},
                   {ApiKey::kLimitScan, [this](const Request&) { return SendFile(); }}},
                  {});
    channel = Must(SyncWait(Channel::Connect(client_loop, {"127.0.0.1", server->port()}, kPatience)));
  }
  ~Rpc() override { SyncWait(DropChannel()); }

  Task<> CallInto(ApiKey key, std::string body, std::string& answer, Milliseconds timeout = kPatience) {
    co_await Enter(client_loop);
    const Result<SharedBytes> response = co_await channel->Call(key, Payload(Buffer(body)), timeout);
    answer = response.ok() ? std::string(response->view) : response.error().message();
  }

  std::string Call(ApiKey key, const std::string& body, Milliseconds timeout = kPatience) {
    std::string answer;
    SyncWait(CallInto(key, body, answer, timeout));
    return answer;
  }

  Task<Result<Payload>> Echo(const Request& request) {
    echoed.NotifyAll();
    co_return Payload(Buffer(request.body.view));
  }
  Task<Result<Payload>> AwaitEcho() {
    co_await echoed.Wait();
    co_return Error(ErrorCode::kRequestTimeOut, "woken");
  }
  Task<Result<Payload>> SendFile() {
    Payload payload(Buffer("before"));
    payload.Append(FileRange{Must(files.Open("/file", OpenMode::kRead)), 0, kFileBytes});
    payload.tail().Append("after");
    co_return std::move(payload);
  }
  Task<> DropChannel() {
    co_await ResumeOn(server_loop);
    echoed.NotifyAll();
    co_await Enter(client_loop);
    channel.reset();
    co_await Sleep(client_loop, Milliseconds(1));
  }

  static constexpr size_t kFileBytes = 6 * kMiB;
  MemoryFileSystem files;
  EventLoop server_loop{"server"};
  EventLoop client_loop{"client"};
  WaitList echoed{server_loop};
  std::unique_ptr<RpcServer> server;
  std::shared_ptr<Channel> channel;
};

TEST_F(Rpc, FramesOfEverySizeInFlightTogetherArriveWhole) {
  std::vector<std::string> bodies;
  bodies.reserve(3000);
  for (size_t i = 0; i < 3000; ++i) bodies.emplace_back(i % 300 == 7 ? 1500 * i : i * i % 9000, static_cast<char>(i));
  std::vector<std::string> answers(bodies.size());
  std::vector<Task<>> calls;
  calls.reserve(bodies.size());
  for (size_t i = 0; i < bodies.size(); ++i) calls.push_back(CallInto(ApiKey::kLookup, bodies[i], answers[i]));
  SyncWait(WhenAll(std::move(calls)));
  EXPECT_TRUE(answers == bodies);
}

TEST_F(Rpc, AWaitingRequestDoesNotHoldUpTheNext) {
  std::string waited;
  std::string echo;
  std::vector<Task<>> calls;
  calls.push_back(CallInto(ApiKey::kFetchLog, "", waited));
  calls.push_back(CallInto(ApiKey::kLookup, "hello", echo));
  SyncWait(WhenAll(std::move(calls)));
  EXPECT_EQ(waited, "woken");
  EXPECT_EQ(echo, "hello");
}

TEST_F(Rpc, AFileLargerThanTheSocketBufferKeepsItsPlace) {
  EXPECT_TRUE(Call(ApiKey::kLimitScan, "") == "before" + std::string(kFileBytes, 'f') + "after");
}

TEST_F(Rpc, ACallThatTheServerLacksFailsAndTheChannelLives) {
  EXPECT_THAT(Call(ApiKey::kPutKv, ""), ::testing::HasSubstr("does not offer API 1016"));
  EXPECT_EQ(Call(ApiKey::kLookup, "still here"), "still here");
}

TEST_F(Rpc, TheDeadlineOfACallThatWasAnsweredIsNotHeldAgainstTheNext) {
  EXPECT_EQ(Call(ApiKey::kLookup, "prompt", Milliseconds(500)), "prompt");
  const MonotonicTime start = SystemClock().Monotonic();
  EXPECT_THAT(Call(ApiKey::kFetchLog, "", Milliseconds(700)), ::testing::HasSubstr("no answer in 700 ms"));
  EXPECT_GE(SystemClock().Monotonic() - start, Milliseconds(700));
}

TEST_F(Rpc, ACallWithNoAnswerTimesOutAndClosesTheChannel) {
  EXPECT_THAT(Call(ApiKey::kFetchLog, "", Milliseconds(20)), ::testing::HasSubstr("no answer in 20 ms"));
  EXPECT_THAT(Call(ApiKey::kLookup, "x"), ::testing::HasSubstr("no answer in 20 ms"));
}

}  // namespace
}  // namespace weir
