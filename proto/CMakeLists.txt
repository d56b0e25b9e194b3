# Code generated from the wire definitions: `#include "proto/fluss.pb.h"`, `"proto/etcd.pb.h"`,
# `"proto/sql.pb.h"` and `"proto/arrow_message_generated.h"`.

add_custom_command(
  OUTPUT fluss.pb.cc fluss.pb.h
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR} fluss.proto
  DEPENDS fluss.proto)
add_custom_command(
  OUTPUT arrow_message_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/arrow_message.fbs
  DEPENDS arrow_message.fbs)
add_custom_target(weir_generated DEPENDS fluss.pb.h arrow_message_generated.h)

add_library(fluss_proto STATIC fluss.pb.cc)
target_compile_options(fluss_proto PRIVATE -O1)
target_link_libraries(fluss_proto PUBLIC protobuf::libprotobuf)
add_library(arrow_message INTERFACE)

foreach(library IN ITEMS fluss_proto arrow_message)
  add_dependencies(${library} weir_generated)
  target_include_directories(${library} SYSTEM INTERFACE ${PROJECT_BINARY_DIR})
endforeach()

foreach(name IN ITEMS etcd sql)
  add_custom_command(
    OUTPUT ${name}.pb.cc ${name}.pb.h
    COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${name}.proto
    DEPENDS ${name}.proto)
  add_custom_target(${name}_generated DEPENDS ${name}.pb.h)
  add_dependencies(weir_generated ${name}_generated)
  add_library(${name}_proto STATIC ${name}.pb.cc)
  add_dependencies(${name}_proto ${name}_generated)
  target_compile_options(${name}_proto PRIVATE -O1)
  target_link_libraries(${name}_proto PUBLIC protobuf::libprotobuf)
  target_include_directories(${name}_proto SYSTEM INTERFACE ${PROJECT_BINARY_DIR})
endforeach()
