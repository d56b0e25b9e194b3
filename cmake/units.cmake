# Most of the time to compile a file goes into the headers that its neighbours parse too, so neighbours are compiled
# together. A name in an unnamed namespace must therefore be the only one of its kind in its folder.

set(WEIR_FILES_IN_A_UNIT 12)

# weir_units(OUT KIND SOURCE...): writes the files that include the sources, a folder at a time, and lists them in OUT.
function(weir_units out kind)
  set(folders ${ARGN})
  list(TRANSFORM folders REPLACE "/[^/]+$" "")
  list(REMOVE_DUPLICATES folders)
  set(units "")
  foreach(folder IN LISTS folders)
    set(lines "")
    foreach(source IN LISTS ARGN)
      cmake_path(GET source PARENT_PATH parent)
      if(parent STREQUAL folder)
        # A relative name keeps the text the same in every checkout, for ccache.
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src)
        list(APPEND lines "#include \"${source}\"\n")
      endif()
    endforeach()

    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/src/weir)
    list(LENGTH lines count)
    math(EXPR last "(${count} - 1) / ${WEIR_FILES_IN_A_UNIT}")
    math(EXPR size "(${count} + ${last}) / (${last} + 1)")
    foreach(number RANGE ${last})
      math(EXPR first "${number} * ${size}")
      list(SUBLIST lines ${first} ${size} part)
      string(JOIN "" text ${part})
      set(unit ${PROJECT_BINARY_DIR}/units/${folder}/${kind}_${number}.unit.cc)
      file(CONFIGURE OUTPUT ${unit} CONTENT "${text}" @ONLY)
      list(APPEND units ${unit})
    endforeach()
  endforeach()
  set(${out} ${units} PARENT_SCOPE)
endfunction()
