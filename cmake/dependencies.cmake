# The libraries of environment.yml.

find_package(Threads REQUIRED)
foreach(package IN ITEMS
    absl Arrow ArrowCompute CLI11 Crc32c flatbuffers fmt gRPC GTest httplib mimalloc nlohmann_json Parquet protobuf
    rapidcheck roaring RocksDB spdlog yaml-cpp zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# Asio and LZ4 ship no CMake package.
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
add_library(asio::asio INTERFACE IMPORTED)
target_include_directories(asio::asio INTERFACE ${ASIO_INCLUDE_DIR})
target_link_libraries(asio::asio INTERFACE Threads::Threads)

find_library(LZ4_LIBRARY lz4 REQUIRED)
add_library(lz4::frame INTERFACE IMPORTED)
target_link_libraries(lz4::frame INTERFACE ${LZ4_LIBRARY})

# Arrow brings the AWS SDK for S3, and has no way to ask it for a token.
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_STS_LIBRARY aws-cpp-sdk-sts REQUIRED)
add_library(aws::sts INTERFACE IMPORTED)
target_link_libraries(aws::sts INTERFACE ${AWS_STS_LIBRARY} ${AWS_CORE_LIBRARY})
