#include "weir/remote/s3.h"

#include <atomic>

#include <absl/strings/strip.h>
#include <arrow/filesystem/s3fs.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/sts/STSClient.h>
#include <aws/sts/model/AssumeRoleRequest.h>
#include <nlohmann/json.hpp>

#include "weir/remote/arrow_store.h"

namespace weir {
namespace {

namespace model = Aws::S3::Model;
using Aws::S3::S3Client;

// Every caller tries again in its own time, so a call should soon say that it has failed.
constexpr int kConnectSeconds = 5;
constexpr int kSilenceSeconds = 10;
constexpr int kAttempts = 2;
constexpr int kTokenSeconds = 3600;

std::string ReadOnlyPolicy(const std::string& root) {
  const size_t bucket_end = std::min(root.find('/'), root.size());
  const std::string arn = "arn:aws:s3:::";
  // Hadoop's client asks whether the bucket exists, and lists a name to see whether it is a folder.
  const nlohmann::json statements = {
      {{"Effect", "Allow"}, {"Action", {"s3:GetObject"}}, {"Resource", {arn + root + "/*"}}},
      {{"Effect", "Allow"}, {"Action", {"s3:ListBucket"}}, {"Resource", {arn + root.substr(0, bucket_end)}}},
  };
  return nlohmann::json{{"Version", "2012-10-17"}, {"Statement", statements}}.dump();
}

Aws::Client::ClientConfiguration ConfigurationOf(const S3Settings& settings) {
  Aws::Client::ClientConfiguration configuration(Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  configuration.region = settings.region;
  configuration.connectTimeoutMs = kConnectSeconds * 1000L;
  configuration.requestTimeoutMs = kSilenceSeconds * 1000L;
  configuration.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(kAttempts - 1);
  return configuration;
}

Aws::STS::STSClient MakeStsClient(const S3Settings& settings) {
  Aws::Client::ClientConfiguration configuration = ConfigurationOf(settings);
  // A store that is not Amazon's issues tokens at its own address.
  const bool is_amazon = settings.endpoint.empty() || settings.endpoint.find(".amazonaws.com") != std::string::npos;
  if (!settings.sts_endpoint.empty() || !is_amazon) {
    const Endpoint endpoint = Endpoint::Of(settings.sts_endpoint.empty() ? settings.endpoint : settings.sts_endpoint);
    configuration.endpointOverride = endpoint.scheme + "://" + endpoint.rest;
  }
  if (settings.access_key.empty()) return Aws::STS::STSClient(configuration);
  return {Aws::Auth::AWSCredentials(settings.access_key, settings.secret_key, settings.session_token), configuration};
}

arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> ConnectToS3(const S3Settings& settings) {
  using arrow::fs::S3Options;
  ARROW_RETURN_NOT_OK(arrow::fs::EnsureS3Initialized());
  S3Options options = settings.access_key.empty()
                          ? S3Options::Defaults()
                          : S3Options::FromAccessKey(settings.access_key, settings.secret_key, settings.session_token);
  options.region = settings.region;
  if (!settings.endpoint.empty()) {
    const Endpoint endpoint = Endpoint::Of(settings.endpoint);
    options.scheme = endpoint.scheme;
    options.endpoint_override = endpoint.rest;
    options.force_virtual_addressing = !settings.path_style;
  }
  options.connect_timeout = kConnectSeconds;
  options.request_timeout = kSilenceSeconds;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(kAttempts - 1);
  options.background_writes = false;  // Or a slow store would have a whole segment wait in memory.
  options.allow_delayed_open = true;  // A small object then takes one request.
  return arrow::fs::S3FileSystem::Make(options);
}

// Arrow streams the large objects. The rest goes through the SDK, since Arrow has no conditional write, takes a bucket
// that is gone for an empty one, asks for an object's size before it gets it, and spends three requests on a removal,
// the last of which leaves a marker for the folder.
class S3Store final : public ArrowStore {
 public:
  S3Store(const StoreUri& uri, const S3Settings& settings)
      : ArrowStore([settings] { return ConnectToS3(settings); }, uri.root, uri.text), settings_(settings) {}

  Result<std::optional<Buffer>> Get(const std::string& name) override {
    WEIR_ASSIGN_OR_RETURN(const S3Client* const client, Client());
    auto outcome = client->GetObject(About<model::GetObjectRequest>(name));
    if (!outcome.IsSuccess()) {
      if (outcome.GetError().GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY) return std::nullopt;
      return Failed(name, outcome.GetError());
    }
    Buffer bytes;
    bytes.Resize(outcome.GetResult().GetContentLength());
    Aws::IOStream& body = outcome.GetResult().GetBody();
    body.read(bytes.data(), std::ssize(bytes));
    if (body && body.peek() == EOF) return bytes;
    return Error(ErrorCode::kStorage, "{}: the store did not send the length that it announced", UriOf(name));
  }

  Status Replace(const std::string& name, std::string_view bytes) override { return Put(name, bytes); }

  Result<bool> PutIfAbsent(const std::string& name, std::string_view bytes) override {
    if (!heeds_conditions_) WEIR_RETURN_IF_ERROR(ProveConditionsBeside(name));
    return PutConditionally(name, bytes);
  }

  Result<std::vector<ObjectInfo>> List(const std::string& folder) override { return Listing(folder, /*deep=*/false); }
  Result<std::vector<ObjectInfo>> ListAll(const std::string& folder) override { return Listing(folder, /*deep=*/true); }

  Status Remove(const std::string& name) override {
    WEIR_ASSIGN_OR_RETURN(const S3Client* const client, Client());
    const auto outcome = client->DeleteObject(About<model::DeleteObjectRequest>(name));
    if (outcome.IsSuccess() || outcome.GetError().GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY) return {};
    return Failed(name, outcome.GetError());
  }

 private:
  template <typename Request>
  Request About(const std::string& name) const {
    Request request;
    request.SetBucket(bucket());
    request.SetKey(KeyOf(name));
    return request;
  }

  Error Failed(const std::string& name, const Aws::S3::S3Error& error) const {
    return Error(ErrorCode::kStorage, "{}: {} {}", UriOf(name), error.GetExceptionName(), error.GetMessage());
  }

  Result<const S3Client*> Client() {
    WEIR_ASSIGN_OR_RETURN(const arrow::fs::FileSystem* const files, Connect());
    std::call_once(client_made_, [&] {
      const arrow::fs::S3Options options = static_cast<const arrow::fs::S3FileSystem*>(files)->options();
      Aws::Client::ClientConfiguration configuration = ConfigurationOf(settings_);
      if (!settings_.endpoint.empty())
        configuration.endpointOverride = options.scheme + "://" + options.endpoint_override;
      // Many stores do not know the checksums that the SDK would add.
      configuration.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
      configuration.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
      configuration.disableExpectHeader = true;
      client_ = std::make_unique<S3Client>(
          options.credentials_provider, configuration, Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Never,
          /*useVirtualAddressing=*/settings_.endpoint.empty() || !settings_.path_style);
    });
    return client_.get();
  }

  Result<bool> PutConditionally(const std::string& name, std::string_view bytes) {
    WEIR_ASSIGN_OR_RETURN(const S3Client* const client, Client());
    const std::string token = RandomToken();
    auto request = About<model::PutObjectRequest>(name);
    request.SetIfNoneMatch("*");
    request.AddMetadata(kWriteMark, token);
    request.SetContentType("application/octet-stream");
    request.SetBody(std::make_shared<Aws::StringStream>(std::string(bytes)));
    const auto outcome = client->PutObject(request);
    if (outcome.IsSuccess()) return true;
    if (outcome.GetError().GetResponseCode() != Aws::Http::HttpResponseCode::PRECONDITION_FAILED) {
      return Failed(name, outcome.GetError());
    }
    const auto found = client->HeadObject(About<model::HeadObjectRequest>(name));
    if (!found.IsSuccess()) return Failed(name, found.GetError());
    const auto& marks = found.GetResult().GetMetadata();
    return marks.contains(kWriteMark) && marks.at(kWriteMark) == token;
  }

  // A store that does not know the condition ignores it, and would let two writers both think that they had won.
  Status ProveConditionsBeside(const std::string& name) {
    const std::string probe = fmt::format("{}{}{}", name.substr(0, name.rfind('/') + 1), kDraftPrefix, RandomToken());
    WEIR_RETURN_IF_ERROR(PutConditionally(probe, "1"));
    const Result<bool> overwritten = PutConditionally(probe, "2");
    std::ignore = Remove(probe);
    WEIR_RETURN_IF_ERROR(overwritten);
    if (*overwritten) {
      return Error(ErrorCode::kInvalidConfig, "{}: the store ignores If-None-Match, so no commit in it would be safe",
                   UriOf(name));
    }
    heeds_conditions_ = true;
    return {};
  }

  Result<std::vector<ObjectInfo>> Listing(const std::string& folder, bool deep) {
    WEIR_ASSIGN_OR_RETURN(const S3Client* const client, Client());
    std::string prefix = KeyOf(folder);
    if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
    model::ListObjectsV2Request request;
    request.SetBucket(bucket());
    request.SetPrefix(prefix);
    if (!deep) request.SetDelimiter("/");

    std::vector<ObjectInfo> found;
    const auto add = [&](std::string_view key, int64_t size_bytes) {
      const std::string_view own_name = key.substr(key.rfind('/') + 1);  // Empty in a folder's marker.
      if (!absl::ConsumePrefix(&key, prefix) || own_name.empty() || own_name.starts_with(kDraftPrefix)) return;
      found.push_back({std::string(key), static_cast<uint64_t>(size_bytes)});
    };
    while (true) {
      const auto outcome = client->ListObjectsV2(request);
      if (!outcome.IsSuccess()) return Failed(folder, outcome.GetError());
      const model::ListObjectsV2Result& page = outcome.GetResult();
      for (const model::Object& object : page.GetContents()) add(object.GetKey(), object.GetSize());
      for (const model::CommonPrefix& inner : page.GetCommonPrefixes())
        add(absl::StripSuffix(inner.GetPrefix(), "/"), 0);
      if (!page.GetIsTruncated()) return found;
      if (page.GetNextContinuationToken().empty()) {
        return Error(ErrorCode::kStorage, "{}: the store cut a listing short", UriOf(folder));
      }
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  const S3Settings settings_;
  std::once_flag client_made_;
  std::unique_ptr<S3Client> client_;
  std::atomic<bool> heeds_conditions_ = false;
};

}  // namespace

std::unique_ptr<ObjectStore> MakeS3Store(const StoreUri& uri, const S3Settings& settings) {
  return std::make_unique<S3Store>(uri, settings);
}

void EndS3() {
  if (arrow::fs::IsS3Initialized()) std::ignore = arrow::fs::EnsureS3Finalized();
}

Result<StoreToken> IssueS3Token(const S3Settings& settings, const std::string& root) {
  if (const arrow::Status started = arrow::fs::EnsureS3Initialized(); !started.ok()) {
    return Error(ErrorCode::kSecurityToken, "{}", started.message());
  }
  Aws::STS::Model::AssumeRoleRequest request;
  request.SetRoleArn(settings.role_arn);
  request.SetRoleSessionName("weir-reader");
  request.SetDurationSeconds(kTokenSeconds);
  request.SetPolicy(ReadOnlyPolicy(root));
  const auto outcome = MakeStsClient(settings).AssumeRole(request);
  if (!outcome.IsSuccess()) {
    return Error(ErrorCode::kSecurityToken, "cannot assume the role {}: {}", settings.role_arn,
                 outcome.GetError().GetMessage());
  }
  const Aws::STS::Model::Credentials& issued = outcome.GetResult().GetCredentials();
  const nlohmann::json secret = {{"access_key_id", issued.GetAccessKeyId()},
                                 {"access_key_secret", issued.GetSecretAccessKey()},
                                 {"security_token", issued.GetSessionToken()}};
  StoreToken token{"s3", secret.dump(), FromEpochMillis(issued.GetExpiration().Millis())};
  // Java reads the first name for the region, and Rust the second.
  token.settings = {{"fs.s3a.region", settings.region},
                    {"fs.s3a.endpoint.region", settings.region},
                    {"fs.s3a.path.style.access", settings.path_style ? "true" : "false"}};
  if (!settings.endpoint.empty()) token.settings["fs.s3a.endpoint"] = settings.endpoint;
  return token;
}

}  // namespace weir
