# Writes OUTPUT, a source file that holds every file under FOLDER: see server/console.h.

file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND entries "      {\"${path}\", \"${escaped}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"weir/server/console.h\"

std::span<const weir::ConsoleFile> weir::ConsoleFiles() {
  using std::operator\"\"sv;
  static constexpr ConsoleFile kFiles[] = {
${entries}  };
  return kFiles;
}
")
