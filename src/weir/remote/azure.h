// remote/azure.h: Azure's Blob Storage, with or without a hierarchical namespace.
#pragma once

#include "weir/remote/object_store.h"
#include "weir/remote/store_settings.h"

namespace weir {

std::unique_ptr<ObjectStore> MakeAzureStore(const StoreUri& uri, const AzureSettings& settings);

}  // namespace weir
