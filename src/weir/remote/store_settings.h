// remote/store_settings.h: where a store is and how to reach it, in the words of Fluss's settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weir/base/result.h"

namespace weir {

struct StoreUri {
  enum class Kind { kFolder, kS3, kAzure, kGcs, kHdfs };

  Kind kind = Kind::kFolder;
  std::string text;     // As it was written, with no final slash.
  std::string root;     // A folder's path, or the bucket or container and then the path within it.
  std::string account;  // Of Azure: its host's name.

  static Result<StoreUri> Parse(std::string_view text);
};

struct S3Settings {
  std::string endpoint;
  std::string region = "us-east-1";
  std::string access_key;
  std::string secret_key;
  std::string session_token;
  bool path_style = false;
  std::string role_arn;
  std::string sts_endpoint;
};

struct AzureSettings {
  std::string endpoint;  // In place of the account's own.
  std::string account_key;
  std::string sas_token;
  std::string client_id;
  std::string client_secret;
  std::string token_endpoint;  // It names the tenant.
};

struct StoreSettings {
  enum class Found { kUnknown, kPlain, kSecret };

  S3Settings s3;
  AzureSettings azure;

  // Takes the setting if it is one of these, under any of its spellings.
  Result<Found> Set(std::string_view name, std::string_view text);
  // That they are complete enough for the store.
  Status CheckFor(const StoreUri& uri) const;
};

// "https://host:9000", "host:9000" or "http://host/path", apart.
struct Endpoint {
  std::string scheme;
  std::string rest;

  static Endpoint Of(std::string_view text);
};

}  // namespace weir
