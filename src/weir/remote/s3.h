// remote/s3.h: S3, and the stores that speak its protocol.
#pragma once

#include "weir/remote/open_store.h"

namespace weir {

std::unique_ptr<ObjectStore> MakeS3Store(const StoreUri& uri, const S3Settings& settings);
void EndS3();

// By STS's AssumeRole. `root` is the bucket and the path within it.
Result<StoreToken> IssueS3Token(const S3Settings& settings, const std::string& root);

}  // namespace weir
