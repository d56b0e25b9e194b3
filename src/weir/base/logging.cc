#include "weir/base/logging.h"

#include <pthread.h>

#include <atomic>

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "weir/base/json_logging.h"

namespace weir {
namespace {

std::atomic<bool> is_json = false;

spdlog::logger& Logger() {
  // Never destroyed: background threads may log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("weir", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%e%z %^%l%$ %v");
    return made;
  }();
  return *logger;
}

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

class JsonFormatter final : public spdlog::formatter {
 public:
  // On the thread that logs.
  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    std::array<char, 16> thread{};
    pthread_getname_np(pthread_self(), thread.data(), thread.size());
    const nlohmann::ordered_json object = {
        {"time", fmt::format("{:%FT%T}Z", std::chrono::floor<std::chrono::milliseconds>(entry.time))},
        {"level", fmt::to_string(spdlog::level::to_string_view(entry.level))},
        {"thread", thread.data()},
        {"message", fmt::to_string(entry.payload)},
    };
    // A message may quote any bytes that a client sent.
    const std::string line = object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
    out.append(line.data(), line.data() + line.size());
  }

  std::unique_ptr<spdlog::formatter> clone() const override { return std::make_unique<JsonFormatter>(); }
};

}  // namespace

void UseJsonLogging() {
  Logger().set_formatter(std::make_unique<JsonFormatter>());
  is_json = true;
}

bool IsLoggingJson() { return is_json; }

void SetLogLevel(LogLevel lowest) { Logger().set_level(ToSpdlog(lowest)); }

void LogArgs(LogLevel level, fmt::string_view format, fmt::format_args args) {
  if (Logger().should_log(ToSpdlog(level))) Logger().log(ToSpdlog(level), fmt::vformat(format, args));
}

}  // namespace weir
