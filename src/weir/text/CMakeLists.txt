weir_library(text
  USES base schema record
  PRIVATE absl::time Arrow::arrow_shared nlohmann_json::nlohmann_json)
