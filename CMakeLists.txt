cmake_minimum_required(VERSION 3.28)
project(weir LANGUAGES C CXX)

option(WEIR_MIMALLOC "Link the program with mimalloc, which the sanitizers cannot share a process with" OFF)
option(WEIR_FUZZ "Build the libFuzzer targets" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# The prebuilt libraries' headers only match their binaries with NDEBUG, so every preset has it.
add_compile_definitions(NDEBUG)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -fno-omit-frame-pointer)
# GCC cannot follow a value through a Result or an optional, and warns of reads that never happen.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# It takes a source for a header when a unit includes it, and warns of its unnamed namespace.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

include(cmake/dependencies.cmake)
include(cmake/units.cmake)
include(cmake/libraries.cmake)
enable_testing()

add_subdirectory(proto)

# One call a row of docs/architecture.md. A library may depend only on rows above its own.
weir_row(base)
weir_row(schema)
weir_row(record)
weir_row(log kv text)
weir_row(meta rpc http remote)
weir_row(tablet auth)
weir_row(replication tiering)
weir_row(coordinator client)
weir_row(lake)
weir_row(sql)
weir_row(server simulation)
weir_row(cli)

include(cmake/install.cmake)

if(WEIR_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
