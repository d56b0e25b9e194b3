#include <future>
#include <latch>

#include <fmt/ranges.h>

#include "weir/base/bytes.h"
#include "weir/base/testing/matchers.h"
#include "weir/http/client.h"
#include "weir/http/server.h"

namespace weir {
namespace {

HttpResponse Echo(const HttpRequest& request) {
  return {201, fmt::format("{} {} {} {}", request.method, request.path, request.query, request.body), "text/plain"};
}

struct Http : ::testing::Test {
  std::unique_ptr<HttpServer> server = Must(HttpServer::Listen("127.0.0.1", 0));
  const std::unique_ptr<HttpClient> client = HttpClient::Make(std::chrono::seconds(30));
  const std::string url = fmt::format("http://127.0.0.1:{}", server->port());
};

TEST_F(Http, AHandlerSeesTheRequestUnescaped) {
  server->Start({{"echo", Echo}});
  const std::string odd = EscapeForUrl("a/b +%?&");
  const HttpResponse response = Must(client->Send({"POST", fmt::format("{0}/echo/{1}/c?q={1}", url, odd), {}, "text"}));
  EXPECT_EQ(response.status, 201);
  EXPECT_EQ(response.body, R"(POST ["a/b +%?&", "c"] {"q": "a/b +%?&"} text)");
  EXPECT_EQ(response.content_type, "text/plain");
  EXPECT_EQ(Must(client->Send({"HEAD", url + "/echo"})).body, "");
}

TEST_F(Http, AHandlerSeesTheHeadersAndThePeer) {
  server->Start({{"", [](const HttpRequest& request) {
                    return HttpResponse{200, fmt::format("{} {} {}", request.header("x-word"), request.caller.principal,
                                                         request.caller.host)};
                  }}});
  EXPECT_EQ(Must(client->Send({"GET", url, {{"X-Word", "weir"}}})).body, "weir User:ANONYMOUS 127.0.0.1");
}

TEST_F(Http, AnUnknownPathIsToldWhatThereIs) {
  server->Start({{"echo", Echo}});
  const HttpResponse response = Must(client->Send({"GET", url}));
  EXPECT_EQ(response.status, 404);
  EXPECT_EQ(response.body, "Weir serves: /echo\n");
}

TEST_F(Http, HandlersRunSideBySide) {
  std::latch arrived(12);
  server->Start({{"", [&](const HttpRequest&) {
                    arrived.arrive_and_wait();
                    return HttpResponse();
                  }}});
  std::vector<std::future<int>> calls(12);
  for (auto& call : calls)
    call = std::async(std::launch::async, [&] { return Must(client->Send({"GET", url})).status; });
  for (auto& call : calls) EXPECT_EQ(call.get(), 200);
}

TEST_F(Http, APortIsOneServersUntilItStops) {
  const uint16_t port = server->port();
  server->Start({{"echo", Echo}});
  Must(client->Send({"GET", url}));  // Its connection stays open.
  EXPECT_TRUE(Fails(HttpServer::Listen("127.0.0.1", port), ErrorCode::kNetwork, "in use"));
  server.reset();
  server = Must(HttpServer::Listen("127.0.0.1", port));
  server->Start({{"echo", Echo}});
  EXPECT_EQ(Must(client->Send({"GET", url + "/echo"})).status, 201);
}

TEST_F(Http, ASilentServerOrAWrongUrlIsAFailure) {
  EXPECT_TRUE(Fails(HttpClient::Make(Milliseconds(20))->Send({"GET", url}), ErrorCode::kNetwork, url));
  EXPECT_TRUE(Fails(client->Send({"GET", "127.0.0.1/path"}), ErrorCode::kNetwork, "not a URL"));
}

}  // namespace
}  // namespace weir
