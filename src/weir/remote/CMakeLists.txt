weir_library(remote USES base PRIVATE Arrow::arrow_shared aws::sdk azure::blobs nlohmann_json::nlohmann_json)
