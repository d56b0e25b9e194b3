#include <csignal>

#include "weir/cli/commands.h"

#ifdef WEIR_MIMALLOC
#include <mimalloc-new-delete.h>

// The packaged mimalloc leaves the C library's functions alone. Defined here, they serve every library in the process.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* malloc(size_t size) noexcept { return mi_malloc(size); }
void* calloc(size_t count, size_t size) noexcept { return mi_calloc(count, size); }
void* realloc(void* block, size_t size) noexcept { return mi_realloc(block, size); }
void free(void* block) noexcept { mi_free(block); }
void* aligned_alloc(size_t alignment, size_t size) noexcept { return mi_memalign(alignment, size); }
void* memalign(size_t alignment, size_t size) noexcept { return mi_memalign(alignment, size); }
int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  return mi_posix_memalign(block, alignment, size);
}
void* valloc(size_t size) noexcept { return mi_valloc(size); }
void* pvalloc(size_t size) noexcept { return mi_pvalloc(size); }
size_t malloc_usable_size(void* block) noexcept { return mi_usable_size(block); }
}
// NOLINTEND(readability-identifier-naming)
#endif

int main(int argc, char** argv) {
  // A closed pipe or socket is then an error that its writer handles.
  std::signal(SIGPIPE, SIG_IGN);
  using namespace weir::cli;  // NOLINT(google-build-using-namespace)
  constexpr AddCommand kCommands[] = {AddServe, AddSql,   AddLoad, AddTail,
                                      AddGet,   AddAdmin, AddBench};  // In the help's order.
  return RunProgram(kCommands, argc, argv);
}
