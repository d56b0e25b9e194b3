weir_library(base
  PUBLIC fmt::fmt absl::any_invocable absl::flat_hash_map absl::strings Threads::Threads
  PRIVATE asio::asio Crc32c::crc32c nlohmann_json::nlohmann_json spdlog::spdlog
  ALONE logging.cc)  # The simulation links its own in its place.
