#include "weir/remote/object_store.h"

#include <random>

namespace weir {

std::string RandomToken() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

Status ObjectStore::Put(const std::string& name, std::string_view bytes) {
  WEIR_ASSIGN_OR_RETURN(const std::unique_ptr<Upload> upload, Create(name));
  WEIR_RETURN_IF_ERROR(upload->Write(bytes));
  return upload->Finish();
}

}  // namespace weir
