# What `cmake --install` puts in a prefix: the program, and the C++ client with its CMake package.
# tools/install.py adds the libraries that they load, in lib/weir.

file(STRINGS src/weir/base/version.h version_line REGEX "kVersion = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" WEIR_VERSION "${version_line}")

set_target_properties(weir PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/weir")
install(TARGETS weir DESTINATION bin)
install(FILES LICENSE README.md DESTINATION share/doc/weir)
install(DIRECTORY docs deploy DESTINATION share/doc/weir)

# All that the client links: our own static libraries as targets, and the shared ones by their files' names.
set(WEIR_CLIENT_ARCHIVES "")
set(WEIR_CLIENT_SHARED "")
set(seen "")
set(pending weir_client)
while(pending)
  list(POP_FRONT pending library)
  string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" library "${library}")
  if(library IN_LIST seen)
    continue()
  endif()
  list(APPEND seen "${library}")
  set(file "${library}")
  if(TARGET "${library}")
    get_target_property(type ${library} TYPE)
    get_target_property(imported ${library} IMPORTED)
    get_target_property(linked ${library} INTERFACE_LINK_LIBRARIES)
    if(linked)
      list(APPEND pending ${linked})
    endif()
    if(type STREQUAL "STATIC_LIBRARY" AND NOT imported)
      list(APPEND WEIR_CLIENT_ARCHIVES ${library})
    elseif(NOT type STREQUAL "INTERFACE_LIBRARY")
      get_target_property(file ${library} LOCATION)
    endif()
  endif()
  if(file MATCHES "/(lib[^/]+)\\.so[.0-9]*$")
    list(APPEND WEIR_CLIENT_SHARED ${CMAKE_MATCH_1})
  endif()
endwhile()
install(TARGETS ${WEIR_CLIENT_ARCHIVES} DESTINATION lib/weir)

foreach(folder IN ITEMS base schema record rpc client)
  install(DIRECTORY src/weir/${folder} DESTINATION include/weir
          FILES_MATCHING PATTERN *.h PATTERN internal EXCLUDE PATTERN testing EXCLUDE)
endforeach()
install(FILES src/weir/auth/plugin_api.h DESTINATION include/weir/auth)
# The client's calls take and return these libraries' types, so their headers must be those that it was built with.
foreach(folder IN ITEMS absl arrow fmt)
  find_path(${folder}_HEADERS ${folder} REQUIRED)
  install(DIRECTORY ${${folder}_HEADERS}/${folder} DESTINATION include/weir/bundled)
endforeach()

include(CMakePackageConfigHelpers)
configure_file(cmake/WeirConfig.cmake.in WeirConfig.cmake @ONLY)
write_basic_package_version_file(WeirConfigVersion.cmake VERSION ${WEIR_VERSION} COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/WeirConfig.cmake ${PROJECT_BINARY_DIR}/WeirConfigVersion.cmake
        DESTINATION lib/cmake/Weir)
