# Each folder of src/weir is one library. These functions declare them and keep the layers in order.

set(WEIR_ROWS_ABOVE "")

# weir_row(NAME...): adds the folders of one layer.
macro(weir_row)
  foreach(folder IN ITEMS ${ARGN})
    if(EXISTS ${PROJECT_SOURCE_DIR}/src/weir/${folder}/CMakeLists.txt)
      add_subdirectory(src/weir/${folder})
    endif()
  endforeach()
  list(APPEND WEIR_ROWS_ABOVE ${ARGN})
endmacro()

# weir_library(NAME [USES folder...] [PUBLIC target...] [PRIVATE target...] [TEST target...] [ALONE file...])
#
# Makes up to three targets from the calling folder:
#   weir_NAME          every .cc file but main.cc and those below
#   weir_NAME_testing  the files under testing/: fakes and fixtures, which lower layers' tests may use too
#   NAME_test          every *_test.cc, as one GoogleTest program
#
# A file named in ALONE is kept out of the units, for its own flags or macros, or so that a program can leave it out.
function(weir_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE;TEST;ALONE")
  foreach(used IN LISTS arg_USES)
    if(NOT used IN_LIST WEIR_ROWS_ABOVE)
      message(FATAL_ERROR "${name} may not use ${used}, which is not in a row above it")
    endif()
  endforeach()
  list(TRANSFORM arg_USES PREPEND weir_ OUTPUT_VARIABLE used_libraries)
  list(TRANSFORM used_libraries APPEND _testing OUTPUT_VARIABLE used_fixtures)

  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cc *.h)
  set(sources ${files})
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  set(tests ${sources})
  set(fixtures ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER fixtures INCLUDE REGEX "/weir/${name}/testing/")
  list(REMOVE_ITEM fixtures ${tests} "")
  list(REMOVE_ITEM sources ${tests} ${fixtures} ${CMAKE_CURRENT_SOURCE_DIR}/main.cc)
  list(TRANSFORM arg_ALONE PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${arg_ALONE} "")
  foreach(kind IN ITEMS sources tests fixtures)
    weir_units(${kind} ${kind} ${${kind}})
  endforeach()

  string(JOIN "|" allowed ${name} ${WEIR_ROWS_ABOVE})
  add_custom_command(
    OUTPUT layers.checked
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DALLOWED=${allowed}
            -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked
    DEPENDS ${files}
    COMMENT "Checking the includes of ${name}"
    VERBATIM)

  add_library(weir_${name} STATIC ${sources} ${arg_ALONE} layers.checked)
  target_include_directories(weir_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(weir_${name} PUBLIC ${used_libraries} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})

  if(fixtures)
    add_library(weir_${name}_testing STATIC ${fixtures})
    target_link_libraries(weir_${name}_testing PUBLIC weir_${name} ${used_fixtures} GTest::gmock ${arg_PRIVATE})
  else()
    add_library(weir_${name}_testing INTERFACE)
    target_link_libraries(weir_${name}_testing INTERFACE weir_${name} ${used_fixtures} ${arg_PRIVATE})
  endif()

  if(tests)
    add_executable(${name}_test ${tests})
    # Tests spend their time in the libraries, and optimising them doubles the time to build.
    target_compile_options(${name}_test PRIVATE -O0)
    target_link_libraries(${name}_test PRIVATE weir_${name}_testing GTest::gmock_main ${arg_TEST})
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endfunction()
