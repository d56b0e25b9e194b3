#include "weir/remote/azure.h"

#include <absl/strings/str_split.h>
#include <arrow/filesystem/azurefs.h>
#include <azure/storage/blobs/blob_service_client.hpp>
#include <azure/storage/blobs/block_blob_client.hpp>
#include <azure/storage/common/storage_exception.hpp>

#include "weir/remote/arrow_store.h"

namespace weir {
namespace {

namespace blobs = Azure::Storage::Blobs;
using Azure::Storage::StorageException;

arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> ConnectToAzure(const std::string& host,
                                                                     const AzureSettings& settings) {
  arrow::fs::AzureOptions options;
  const std::vector<std::string> labels = absl::StrSplit(host, absl::MaxSplits('.', 2));  // Account, service, cloud.
  options.account_name = labels.front();
  if (!settings.endpoint.empty()) {
    const Endpoint endpoint = Endpoint::Of(settings.endpoint);
    options.blob_storage_scheme = options.dfs_storage_scheme = endpoint.scheme;
    options.blob_storage_authority = options.dfs_storage_authority = endpoint.rest;
  } else if (labels.size() == 3) {
    options.blob_storage_authority = ".blob." + labels.back();
    options.dfs_storage_authority = ".dfs." + labels.back();
  }
  options.background_writes = false;
  if (!settings.account_key.empty()) {
    ARROW_RETURN_NOT_OK(options.ConfigureAccountKeyCredential(settings.account_key));
  } else if (!settings.sas_token.empty()) {
    ARROW_RETURN_NOT_OK(options.ConfigureSASCredential(settings.sas_token));
  } else if (!settings.client_id.empty()) {
    const std::vector<std::string> parts = absl::StrSplit(Endpoint::Of(settings.token_endpoint).rest, '/');
    if (parts.size() < 2) return arrow::Status::Invalid("fs.azure.account.oauth2.client.endpoint names no tenant");
    ARROW_RETURN_NOT_OK(options.ConfigureClientSecretCredential(parts[1], settings.client_id, settings.client_secret));
  }
  return arrow::fs::AzureFileSystem::Make(options);
}

// Arrow streams the large objects and lists. The rest goes through the SDK, since Arrow has no conditional write, and
// empties an object before it fills it.
class AzureStore final : public ArrowStore {
 public:
  AzureStore(const StoreUri& uri, const AzureSettings& settings)
      : ArrowStore([host = uri.account, settings] { return ConnectToAzure(host, settings); }, uri.root, uri.text) {}

  Result<std::optional<Buffer>> Get(const std::string& name) override {
    return With<std::optional<Buffer>>(name, [](const blobs::BlockBlobClient& blob) -> std::optional<Buffer> {
      try {
        const std::vector<uint8_t> bytes = blob.Download().Value.BodyStream->ReadToEnd();
        return Buffer({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      } catch (const StorageException& failure) {
        if (failure.ErrorCode != "BlobNotFound") throw;
        return std::nullopt;
      }
    });
  }

  Status Put(const std::string& name, std::string_view bytes) override { return Replace(name, bytes); }

  Status Replace(const std::string& name, std::string_view bytes) override {
    return With<void>(name, [&](const blobs::BlockBlobClient& blob) {
      Send(blob, bytes, {});
      return Status();
    });
  }

  Result<bool> PutIfAbsent(const std::string& name, std::string_view bytes) override {
    return With<bool>(name, [&](const blobs::BlockBlobClient& blob) {
      blobs::UploadBlockBlobOptions options;
      options.AccessConditions.IfNoneMatch = Azure::ETag::Any();
      const std::string& token = options.Metadata[kWriteMark] = RandomToken();
      try {
        Send(blob, bytes, options);
        return true;
      } catch (const StorageException& failure) {
        if (failure.ErrorCode != "BlobAlreadyExists" && failure.ErrorCode != "ConditionNotMet") throw;
        return blob.GetProperties().Value.Metadata[kWriteMark] == token;
      }
    });
  }

  Result<std::vector<ObjectInfo>> List(const std::string& folder) override {
    return Confirmed(ArrowStore::List(folder));
  }
  Result<std::vector<ObjectInfo>> ListAll(const std::string& folder) override {
    return Confirmed(ArrowStore::ListAll(folder));
  }

  Status Remove(const std::string& name) override {
    return With<void>(name, [](const blobs::BlockBlobClient& blob) {
      blob.DeleteIfExists();
      return Status();
    });
  }

 private:
  static void Send(const blobs::BlockBlobClient& blob, std::string_view bytes,
                   const blobs::UploadBlockBlobOptions& options) {
    Azure::Core::IO::MemoryBodyStream body(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    blob.Upload(body, options);
  }

  // The SDK fails by throwing.
  template <typename T, typename Call>
  Result<T> With(const std::string& name, Call call) {
    try {
      WEIR_ASSIGN_OR_RETURN(const blobs::BlobContainerClient* const container, Container());
      return call(container->GetBlockBlobClient(KeyOf(name)));
    } catch (const std::exception& failure) {
      const std::string_view reason = failure.what();
      return Error(ErrorCode::kStorage, "{}: {}", UriOf(name), reason.substr(0, reason.find('\n')));
    }
  }

  Result<const blobs::BlobContainerClient*> Container() {
    WEIR_ASSIGN_OR_RETURN(const arrow::fs::FileSystem* const files, Connect());
    const std::scoped_lock lock(container_mutex_);
    if (!container_) {
      const auto service = static_cast<const arrow::fs::AzureFileSystem*>(files)->options().MakeBlobServiceClient();
      if (!service.ok()) return Error(ErrorCode::kStorage, "{}: {}", UriOf(""), service.status().message());
      container_ = (*service)->GetBlobContainerClient(bucket());
    }
    return &*container_;
  }

  // Arrow takes a container that is gone for an empty one.
  Result<std::vector<ObjectInfo>> Confirmed(Result<std::vector<ObjectInfo>> listing) {
    if (listing.ok() && listing->empty()) WEIR_RETURN_IF_ERROR(Get(std::string(kDraftPrefix)));
    return listing;
  }

  std::mutex container_mutex_;
  std::optional<blobs::BlobContainerClient> container_;
};

}  // namespace

std::unique_ptr<ObjectStore> MakeAzureStore(const StoreUri& uri, const AzureSettings& settings) {
  return std::make_unique<AzureStore>(uri, settings);
}

}  // namespace weir
