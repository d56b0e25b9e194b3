# The libFuzzer targets: NAME_fuzz, from NAME_fuzz.cc. test_fuzz.py builds and runs them.

add_library(fuzz_target OBJECT target.cc)
target_link_libraries(fuzz_target PUBLIC weir_base)
target_link_options(fuzz_target PUBLIC -fsanitize=fuzzer)

function(weir_fuzz_target name)
  add_executable(${name}_fuzz ${name}_fuzz.cc)
  target_link_libraries(${name}_fuzz PRIVATE fuzz_target ${ARGN})
endfunction()

weir_fuzz_target(frame weir_rpc_testing)
weir_fuzz_target(batch weir_record_testing)
weir_fuzz_target(row weir_record_testing)
weir_fuzz_target(key weir_record_testing)
weir_fuzz_target(descriptor weir_record_testing)

# The rest of the kv library is slow to build, and none of it is needed.
weir_fuzz_target(bitmap weir_record_testing roaring::roaring)
set(merge ${PROJECT_SOURCE_DIR}/src/weir/kv/merge)
target_sources(bitmap_fuzz PRIVATE ${merge}/bitmap32.cc ${merge}/bitmap64.cc)

# Likewise of the lake.
weir_fuzz_target(avro Arrow::arrow_shared nlohmann_json::nlohmann_json)
set(weir ${PROJECT_SOURCE_DIR}/src/weir)
target_sources(avro_fuzz PRIVATE ${weir}/lake/files/avro.cc ${weir}/lake/files/avro_schema.cc ${weir}/remote/object_store.cc)
