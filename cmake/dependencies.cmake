# The libraries of environment.yml.

find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)
foreach(package IN ITEMS
    absl Arrow ArrowCompute ArrowFlight ArrowFlightSql CLI11 Crc32c flatbuffers fmt gRPC GTest httplib mimalloc
    nlohmann_json Parquet protobuf rapidcheck roaring RocksDB spdlog yaml-cpp zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

# Asio, DuckDB, libedit and LZ4 ship no CMake package.
find_path(ASIO_INCLUDE_DIR asio.hpp REQUIRED)
add_library(asio::asio INTERFACE IMPORTED)
target_include_directories(asio::asio INTERFACE ${ASIO_INCLUDE_DIR})
target_link_libraries(asio::asio INTERFACE Threads::Threads)

find_path(DUCKDB_INCLUDE_DIR duckdb.hpp PATH_SUFFIXES share/duckdb/src/include REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
add_library(duckdb::duckdb INTERFACE IMPORTED)
target_include_directories(duckdb::duckdb INTERFACE ${DUCKDB_INCLUDE_DIR})
target_link_libraries(duckdb::duckdb INTERFACE ${DUCKDB_LIBRARY})

find_library(EDIT_LIBRARY edit REQUIRED)

find_library(LZ4_LIBRARY lz4 REQUIRED)
add_library(lz4::frame INTERFACE IMPORTED)
target_link_libraries(lz4::frame INTERFACE ${LZ4_LIBRARY})

# Arrow brings prometheus-cpp, whose CMake package would ask for its HTTP server and client too.
find_library(PROMETHEUS_CORE_LIBRARY prometheus-cpp-core REQUIRED)
add_library(prometheus::core INTERFACE IMPORTED)
target_link_libraries(prometheus::core INTERFACE ${PROMETHEUS_CORE_LIBRARY})

# Arrow brings the SDKs of AWS and Azure, and has no way to ask them for a token or a conditional write.
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_STS_LIBRARY aws-cpp-sdk-sts REQUIRED)
find_library(AWS_S3_LIBRARY aws-cpp-sdk-s3 REQUIRED)
find_library(AWS_CRT_LIBRARY aws-crt-cpp REQUIRED)
add_library(aws::sdk INTERFACE IMPORTED)
target_link_libraries(aws::sdk INTERFACE ${AWS_S3_LIBRARY} ${AWS_STS_LIBRARY} ${AWS_CORE_LIBRARY} ${AWS_CRT_LIBRARY})

find_library(AZURE_CORE_LIBRARY azure-core REQUIRED)
find_library(AZURE_COMMON_LIBRARY azure-storage-common REQUIRED)
find_library(AZURE_BLOBS_LIBRARY azure-storage-blobs REQUIRED)
add_library(azure::blobs INTERFACE IMPORTED)
target_link_libraries(azure::blobs INTERFACE ${AZURE_BLOBS_LIBRARY} ${AZURE_COMMON_LIBRARY} ${AZURE_CORE_LIBRARY})
