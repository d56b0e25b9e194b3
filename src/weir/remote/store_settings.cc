#include "weir/remote/store_settings.h"

#include <algorithm>
#include <filesystem>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "weir/base/settings.h"

namespace weir {
namespace {

using Text = std::string_view;
using Found = StoreSettings::Found;
using Kind = StoreUri::Kind;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidConfig;

constexpr std::pair<Text, Kind> kSchemes[] = {
    {"s3", Kind::kS3},      {"s3a", Kind::kS3},      {"abfs", Kind::kAzure}, {"abfss", Kind::kAzure},
    {"wasb", Kind::kAzure}, {"wasbs", Kind::kAzure}, {"gs", Kind::kGcs},     {"hdfs", Kind::kHdfs},
};

std::pair<Text, Text> SplitAt(Text text, Text separator) { return absl::StrSplit(text, absl::MaxSplits(separator, 1)); }

Found Take(std::string& field, Text text, Found found = Found::kPlain) {
  field = text;
  return found;
}

Result<Found> SetS3(S3Settings& s3, Text spelling, Text text) {
  const std::string name = absl::StrReplaceAll(spelling, {{"-", "."}});
  if (name == "endpoint") return Take(s3.endpoint, text);
  if (name == "region" || name == "endpoint.region") return Take(s3.region, text);
  if (name == "access.key") return Take(s3.access_key, text, Found::kSecret);
  if (name == "secret.key") return Take(s3.secret_key, text, Found::kSecret);
  if (name == "session.token") return Take(s3.session_token, text, Found::kSecret);
  if (name == "assumed.role.arn") return Take(s3.role_arn, text);
  if (name == "assumed.role.sts.endpoint") return Take(s3.sts_endpoint, text);
  if (name != "path.style.access") return Found::kUnknown;
  WEIR_ASSIGN_OR_RETURN(s3.path_style, ParseBool(text));
  return Found::kPlain;
}

// Hadoop lets a name end in the account that it is for. There is only one account here.
Found SetAzure(AzureSettings& azure, Text name, Text text) {
  if (name.starts_with("key")) return Take(azure.account_key, text, Found::kSecret);
  if (name.starts_with("oauth2.client.id")) return Take(azure.client_id, text);
  if (name.starts_with("oauth2.client.secret")) return Take(azure.client_secret, text, Found::kSecret);
  if (name.starts_with("oauth2.client.endpoint")) return Take(azure.token_endpoint, text);
  return Found::kUnknown;
}

Result<StoreUri> ParseFolder(Text path) {
  if (path.empty()) return Error(kInvalid, "it must name a folder or a URI");
  std::error_code failure;
  const std::string root = std::filesystem::absolute(path, failure).lexically_normal();
  if (failure) return Error(kInvalid, "'{}' names no folder: {}", path, failure.message());
  return StoreUri{.text = std::string(path), .root = std::string(absl::StripSuffix(root, "/"))};
}

}  // namespace

Result<StoreUri> StoreUri::Parse(Text text) {
  if (absl::ConsumePrefix(&text, "file://") || absl::ConsumePrefix(&text, "file:")) return ParseFolder(text);
  if (text.find("://") == Text::npos) return ParseFolder(text);

  while (text.ends_with('/') && !text.ends_with("://")) text.remove_suffix(1);
  const auto [scheme, place] = SplitAt(text, "://");
  const auto* known = std::ranges::find(kSchemes, scheme, &std::pair<Text, Kind>::first);
  if (known == std::end(kSchemes)) {
    return Error(kInvalid, "Weir cannot store in {}://; give a folder, or a URI of s3, abfs, wasb, gs or hdfs", scheme);
  }
  const Text authority = SplitAt(place, "/").first;
  const Text path = place.substr(authority.size());
  if (authority.empty()) return Error(kInvalid, "'{}' names no bucket, container or host", text);

  StoreUri uri{known->second, std::string(text), std::string(known->second == Kind::kHdfs ? path : place)};
  if (uri.kind != Kind::kAzure) return uri;
  const auto [container, account] = SplitAt(authority, "@");
  if (container.empty() || account.empty()) {
    return Error(kInvalid, "'{}' is not of the form {}://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH", text, scheme);
  }
  uri.root = fmt::format("{}{}", container, path);
  uri.account = account;
  return uri;
}

Result<Found> StoreSettings::Set(Text name, Text text) {
  for (const Text family : {"s3.", "s3a.", "fs.s3a."}) {
    if (absl::ConsumePrefix(&name, family)) return SetS3(s3, name, text);
  }
  if (absl::ConsumePrefix(&name, "fs.azure.account.")) return SetAzure(azure, name, text);
  return name == "weir.remote.azure.endpoint" ? Take(azure.endpoint, text) : Found::kUnknown;
}

Status StoreSettings::CheckFor(const StoreUri& uri) const {
  if (uri.kind == Kind::kS3 && s3.access_key.empty() != s3.secret_key.empty()) {
    return Error(kInvalid, "s3.access-key and s3.secret-key go together");
  }
  const bool has_client = !azure.client_id.empty() && !azure.client_secret.empty() && !azure.token_endpoint.empty();
  if (uri.kind == Kind::kAzure && azure.account_key.empty() && !azure.client_id.empty() && !has_client) {
    return Error(kInvalid, "fs.azure.account.oauth2.client.id needs .secret and .endpoint beside it");
  }
  return {};
}

Endpoint Endpoint::Of(Text text) {
  if (text.find("://") == Text::npos) return {"https", std::string(text)};
  const auto [scheme, rest] = SplitAt(text, "://");
  return {std::string(scheme), std::string(absl::StripSuffix(rest, "/"))};
}

}  // namespace weir
