#include "weir/remote/open_store.h"

#include <arrow/filesystem/filesystem.h>

#include "weir/remote/arrow_store.h"
#include "weir/remote/azure.h"
#include "weir/remote/s3.h"

namespace weir {

std::unique_ptr<ObjectStore> OpenStore(FileSystem& files, const StoreUri& uri, const StoreSettings& settings) {
  if (uri.kind == StoreUri::Kind::kFolder) return MakeFolderStore(files, uri.root);
  if (uri.kind == StoreUri::Kind::kS3) return MakeS3Store(uri, settings.s3);
  if (uri.kind == StoreUri::Kind::kAzure) return MakeAzureStore(uri, settings.azure);
  return std::make_unique<ArrowStore>([uri] { return arrow::fs::FileSystemFromUri(uri.text); }, uri.root, uri.text);
}

void EndStores() { EndS3(); }

Result<StoreToken> IssueToken(const StoreUri& uri, const StoreSettings& settings) {
  if (uri.kind != StoreUri::Kind::kS3 || settings.s3.role_arn.empty()) return StoreToken();
  return IssueS3Token(settings.s3, uri.root);
}

}  // namespace weir
