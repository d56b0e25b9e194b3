// lake/lance/worker.h: the Python process that runs worker.py, and calls to it.
//
// Each conversation has a socket, and a thread in the worker, so a slow one holds up no other. A message is the sizes
// of its two parts, a JSON object, and an Arrow IPC stream that may be empty.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "weir/base/bytes.h"
#include "weir/base/clock.h"
#include "weir/base/result.h"

namespace weir::lake::lance {

// The text of worker.py.
std::string_view WorkerSource();

// Within the worker's folder: where it prepares files for the server.
inline constexpr std::string_view kStages = "stages";

struct WorkerOptions {
  std::string python;  // A path, or a name on PATH.
  std::string folder;  // Absolute. It is the worker's own, and need not exist.
  std::string_view source = WorkerSource();
  Milliseconds start_limit = std::chrono::seconds(60);
  // After this much silence in a call, the worker is asked whether it is alive, and has twice as long to say so.
  Milliseconds silence_limit = std::chrono::seconds(5);
  Milliseconds call_limit = std::chrono::minutes(10);
};

class Process;

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

// For one thread at a time. When it is destroyed, the worker drops whatever it held for it.
class Conversation {
 public:
  Conversation(std::shared_ptr<Process> process, Descriptor socket)
      : process_(std::move(process)), socket_(std::move(socket)) {}

  // Runs a method of worker.py's Conversation. A worker that passes a limit is killed, and other calls then fail too.
  Result<nlohmann::json> Call(std::string_view method, nlohmann::json arguments, std::string_view rows = {});
  // The Arrow part of the last reply.
  std::string TakeRows() { return std::move(rows_); }

 private:
  std::shared_ptr<Process> process_;
  Descriptor socket_;
  std::string rows_;
};

// Thread-safe. The process ends with this object, or with the server however that ends.
class Worker {
 public:
  explicit Worker(WorkerOptions options) : options_(std::move(options)) {}
  ~Worker();

  // Starts the process if it is not running. If pylance is missing, it fails with kLakeStorageNotConfigured.
  Result<Conversation> Connect();

 private:
  const WorkerOptions options_;
  std::mutex mutex_;
  std::shared_ptr<Process> process_;
};

}  // namespace weir::lake::lance
