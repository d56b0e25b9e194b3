#include "weir/lake/lance/worker.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <nlohmann/json.hpp>

#include "weir/base/logging.h"

namespace weir::lake::lance {
namespace {

using Json = nlohmann::json;

constexpr int kLifeline = 3;  // As worker.py expects it. Its control socket is its standard input.

Error SystemError(std::string_view what, int number = errno) {
  return Error(ErrorCode::kStorage, "{}: {}", what, std::generic_category().message(number));
}

Result<std::pair<Descriptor, Descriptor>> MakeSocketPair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return SystemError("cannot make a socket");
  return std::pair(Descriptor(ends[0]), Descriptor(ends[1]));
}

// Messages on a socket. After each `patience` of silence, `on_silence` says whether to go on waiting.
class Wire {
 public:
  Wire(const Descriptor& socket, Milliseconds patience, std::function<Status()> on_silence)
      : socket_(socket.number()), patience_(patience), on_silence_(std::move(on_silence)) {}

  Status Send(const Json& message, std::string_view rows) {
    const std::string text = message.dump(-1, ' ', false, Json::error_handler_t::replace);
    if (rows.size() > UINT32_MAX) return Error(ErrorCode::kStorage, "a batch of {} bytes is too large", rows.size());
    std::string head(8, '\0');
    Store<uint32_t>(head.data(), text.size());
    Store<uint32_t>(head.data() + 4, rows.size());
    WEIR_RETURN_IF_ERROR(Write(head + text));
    return Write(rows);
  }

  Result<Json> Receive(std::string& rows) {
    WEIR_ASSIGN_OR_RETURN(const std::string sizes, Read(8));
    WEIR_ASSIGN_OR_RETURN(const std::string text, Read(Load<uint32_t>(sizes.data())));
    WEIR_ASSIGN_OR_RETURN(rows, Read(Load<uint32_t>(sizes.data() + 4)));
    Json message = Json::parse(text, nullptr, false);
    if (!message.is_object()) return Error(ErrorCode::kStorage, "the Lance worker's reply is not understood");
    return message;
  }

 private:
  Status Write(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (count > 0) bytes.remove_prefix(count);
      WEIR_RETURN_IF_ERROR(After(count, POLLOUT));
    }
    return {};
  }

  Result<std::string> Read(size_t size) {
    std::string bytes(size, '\0');
    for (size_t done = 0; done < size;) {
      const ssize_t count = recv(socket_, bytes.data() + done, size - done, MSG_DONTWAIT);
      if (count > 0) done += count;
      WEIR_RETURN_IF_ERROR(After(count, POLLIN));
    }
    return bytes;
  }

  // Waits, if the transfer that moved `count` bytes must.
  Status After(ssize_t count, int16_t event) {
    if (count > 0) return {};
    if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return Error(ErrorCode::kStorage, "the Lance worker has ended");
    }
    pollfd wanted{.fd = socket_, .events = event};
    return poll(&wanted, 1, patience_.count()) == 0 ? on_silence_() : Status();
  }

  const int socket_;
  const Milliseconds patience_;
  const std::function<Status()> on_silence_;
};

Status Silent() { return Error(ErrorCode::kStorage, "the Lance worker does not answer"); }

Result<std::string> WriteScript(const WorkerOptions& options) {
  std::string path = options.folder + "/weir_lance_worker.py";
  std::error_code ignored;
  std::filesystem::create_directories(options.folder, ignored);
  std::ofstream file(path);
  if (!(file << options.source).flush()) return SystemError("cannot write " + path);
  return path;
}

// The child has its own process group, so that Ctrl-C reaches only the server, and shares only standard error with it.
Result<pid_t> Spawn(std::vector<std::string> arguments, const Descriptor& control, const Descriptor& lifeline) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup destroy = [&] {
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
  };
  posix_spawn_file_actions_adddup2(&actions, control.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, lifeline.number(), kLifeline);
  // Not every library opens its files with O_CLOEXEC. Any that is opened after this listing, worker.py closes.
  std::error_code failure;
  for (std::filesystem::directory_iterator open("/proc/self/fd", failure), end; open != end; open.increment(failure)) {
    int number = 0;
    if (absl::SimpleAtoi(open->path().filename().native(), &number) && number > kLifeline) {
      posix_spawn_file_actions_addclose(&actions, number);
    }
  }
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t pid = 0;
  const int refusal = posix_spawnp(&pid, pointers[0], &actions, &attributes, pointers.data(), environ);
  if (refusal != 0) return SystemError("it cannot be run", refusal);
  return pid;
}

}  // namespace

// Thread-safe. It is reaped only when nothing refers to it, so its id cannot come to mean another process.
class Process {
 public:
  Process(WorkerOptions options, pid_t pid, Descriptor control, Descriptor lifeline)
      : options_(std::move(options)), pid_(pid), control_(std::move(control)), lifeline_(std::move(lifeline)) {}
  ~Process() {
    Kill();
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  static Result<std::shared_ptr<Process>> Start(const WorkerOptions& options) {
    WEIR_ASSIGN_OR_RETURN(const std::string script, WriteScript(options));
    const std::string stages = fmt::format("{}/{}", options.folder, kStages);
    Result<std::shared_ptr<Process>> process = Launch(options, {options.python, script, stages});
    const Status ready = process.ok() ? (*process)->AwaitGreeting() : process.status();
    if (ready.ok()) return process;
    return Error(ErrorCode::kLakeStorageNotConfigured,
                 "Lance tables need pylance 15 or later on the server, and '{0}' cannot load it ({1}): run "
                 "`{0} -m pip install 'pylance>=15'` there, or set weir.lake.lance.python to a Python that has it",
                 options.python, ready.error().message());
  }

  // A new conversation's socket. Its other end travels over the control socket.
  Result<Descriptor> Dial() const {
    WEIR_ASSIGN_OR_RETURN(auto ends, MakeSocketPair());
    char knock = 0;
    iovec data{&knock, 1};
    alignas(cmsghdr) char room[CMSG_SPACE(sizeof(int))] = {};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = room, .msg_controllen = sizeof room};
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    Store(reinterpret_cast<char*>(CMSG_DATA(rights)), ends.second.number());
    if (killed_ || sendmsg(control_.number(), &message, MSG_DONTWAIT | MSG_NOSIGNAL) != 1) {
      return Error(ErrorCode::kStorage, "the Lance worker has ended");
    }
    return std::move(ends.first);
  }

  // Tells a call that is slow from a worker that is stuck, and kills that.
  Status CheckOn(MonotonicTime call_began) {
    const bool overdue = SystemClock().Monotonic() - call_began > options_.call_limit;
    const Status alive = overdue ? Silent() : Ping();
    if (!alive.ok()) Kill();
    return alive;
  }

  void Kill() {
    killed_ = true;
    kill(-pid_, SIGKILL);
  }

  const WorkerOptions& options() const { return options_; }
  pid_t pid() const { return pid_; }

 private:
  static Result<std::shared_ptr<Process>> Launch(const WorkerOptions& options, std::vector<std::string> arguments) {
    WEIR_ASSIGN_OR_RETURN(auto control, MakeSocketPair());
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return SystemError("cannot make a pipe");
    const Descriptor watched(ends[0]);
    Descriptor held(ends[1]);
    WEIR_ASSIGN_OR_RETURN(const pid_t pid, Spawn(std::move(arguments), control.second, watched));
    return std::make_shared<Process>(options, pid, std::move(control.first), std::move(held));
  }

  Status AwaitGreeting() const {
    std::string rows;
    WEIR_ASSIGN_OR_RETURN(const Json greeting, Wire(control_, options_.start_limit, Silent).Receive(rows));
    if (greeting.contains("error")) return Error(ErrorCode::kStorage, "{}", greeting.value("error", ""));
    return {};
  }

  Status Ping() const {
    WEIR_ASSIGN_OR_RETURN(const Descriptor socket, Dial());
    Wire wire(socket, 2 * options_.silence_limit, Silent);
    WEIR_RETURN_IF_ERROR(wire.Send({{"call", "ping"}}, {}));
    std::string rows;
    return wire.Receive(rows).status();
  }

  const WorkerOptions options_;
  const pid_t pid_;
  const Descriptor control_;
  const Descriptor lifeline_;
  std::atomic<bool> killed_ = false;
};

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Result<Json> Conversation::Call(std::string_view method, Json arguments, std::string_view rows) {
  const MonotonicTime began = SystemClock().Monotonic();
  Wire wire(socket_, process_->options().silence_limit, [&] { return process_->CheckOn(began); });
  arguments["call"] = method;
  WEIR_RETURN_IF_ERROR(wire.Send(arguments, rows));
  WEIR_ASSIGN_OR_RETURN(Json reply, wire.Receive(rows_));
  if (!reply.contains("error")) return reply;
  const std::string why = reply.value("error", "");
  // pylance raises the same exceptions for damaged files as for a store that is down.
  const bool damaged = absl::StrContainsIgnoreCase(why, "corrupt");
  return Error(damaged ? ErrorCode::kCorruptRecord : ErrorCode::kStorage, "Lance: {}", why);
}

Worker::~Worker() {
  if (process_) process_->Kill();
}

Result<Conversation> Worker::Connect() {
  const std::scoped_lock lock(mutex_);
  if (process_) {
    if (Result<Descriptor> socket = process_->Dial(); socket.ok()) return Conversation(process_, *std::move(socket));
    LogWarning("the Lance worker, process {}, has ended or is stuck: starting another", process_->pid());
    std::exchange(process_, nullptr)->Kill();
  }
  WEIR_ASSIGN_OR_RETURN(process_, Process::Start(options_));
  LogInfo("the Lance worker is process {}", process_->pid());
  WEIR_ASSIGN_OR_RETURN(Descriptor socket, process_->Dial());
  return Conversation(process_, std::move(socket));
}

}  // namespace weir::lake::lance
