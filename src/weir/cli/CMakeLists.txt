# Asked for as a package, it would be taken for the C library's, whose header the toolchain's hides.
find_library(ICONV_LIBRARY iconv REQUIRED)

weir_library(cli
  USES base schema record text rpc http remote auth client sql server
  PRIVATE absl::time Arrow::arrow_shared CLI11::CLI11 ${EDIT_LIBRARY} fluss_proto ${ICONV_LIBRARY} nlohmann_json::nlohmann_json
          Parquet::parquet_shared RocksDB::rocksdb-shared utf8_range::utf8_validity
  ALONE command.cc completion.cc help.cc)
# Parsing arguments takes no time, and optimising CLI11 takes much.
set_source_files_properties(command.cc completion.cc help.cc PROPERTIES COMPILE_OPTIONS -O0)

add_executable(weir main.cc)
target_link_libraries(weir PRIVATE weir_cli)
if(WEIR_MIMALLOC)
  target_compile_definitions(weir PRIVATE WEIR_MIMALLOC)
  target_link_libraries(weir PRIVATE mimalloc)
  target_link_options(weir PRIVATE
    "LINKER:--export-dynamic-symbol=*alloc,--export-dynamic-symbol=*memalign"
    "LINKER:--export-dynamic-symbol=free,--export-dynamic-symbol=malloc_usable_size")
endif()
