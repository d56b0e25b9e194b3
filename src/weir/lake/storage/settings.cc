#include "weir/lake/storage/settings.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

namespace weir::lake {
namespace {

using Text = std::string_view;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidConfig;

struct Synonym {
  Text theirs;
  Text ours;
};

// Paimon and Hudi have Hadoop's names, which are the server's too.
constexpr Synonym kSynonyms[] = {
    // Iceberg's, in Java and in Python.
    {"s3.access-key-id", "s3.access-key"},
    {"s3.secret-access-key", "s3.secret-key"},
    {"client.region", "s3.region"},
    {"adls.auth.shared-key.account.key", "fs.azure.account.key"},
    {"adls.account-key", "fs.azure.account.key"},
    {"adls.client-id", "fs.azure.account.oauth2.client.id"},
    {"adls.client-secret", "fs.azure.account.oauth2.client.secret"},
    // Lance's, less the `aws_`, `azure_` or `azure_storage_` that they may start with.
    {"access_key_id", "s3.access-key"},
    {"secret_access_key", "s3.secret-key"},
    {"session_token", "s3.session-token"},
    {"region", "s3.region"},
    {"account_key", "fs.azure.account.key"},
    {"access_key", "fs.azure.account.key"},
    {"client_id", "fs.azure.account.oauth2.client.id"},
    {"client_secret", "fs.azure.account.oauth2.client.secret"},
};

// An emulator's URL ends in the account, which the store adds for itself. A real account's says no more than a URI
// does.
void SetAzureEndpoint(AzureSettings& azure, Text url) {
  const Endpoint endpoint = Endpoint::Of(url);
  const size_t slash = endpoint.rest.rfind('/');
  if (slash == Text::npos || !url.starts_with("http")) return;
  azure.endpoint = fmt::format("{}://{}", endpoint.scheme, endpoint.rest.substr(0, slash));
}

Status Set(StoreSettings& store, const Properties& settings, Text name, Text text) {
  for (const Text prefix : {"iceberg.hadoop.", "hadoop.", "aws_"}) absl::ConsumePrefix(&name, prefix);
  const bool is_azure = absl::ConsumePrefix(&name, "azure_storage_") || absl::ConsumePrefix(&name, "azure_");

  if (name.starts_with("adls.connection-string") || (is_azure && name == "endpoint")) {
    SetAzureEndpoint(store.azure, text);
  } else if (name.starts_with("adls.sas-token") || name == "sas_token" || name == "sas_key") {
    store.azure.sas_token = text;
  } else if (name == "adls.tenant-id" || name == "tenant_id") {
    store.azure.token_endpoint = fmt::format("https://login.microsoftonline.com/{}/oauth2/token", text);
  } else if (name == "endpoint" || name == "endpoint_url") {
    store.s3.endpoint = text;
    // Unless told otherwise, Lance puts the bucket in the path.
    const auto says_how = [](const auto& setting) { return setting.first.ends_with("virtual_hosted_style_request"); };
    if (std::ranges::none_of(settings, says_how)) store.s3.path_style = true;
  } else if (name == "virtual_hosted_style_request") {
    WEIR_ASSIGN_OR_RETURN(const bool is_virtual, ParseBool(text));
    store.s3.path_style = !is_virtual;
  } else {
    const Synonym* const known = std::ranges::find(kSynonyms, name, &Synonym::theirs);
    WEIR_RETURN_IF_ERROR(store.Set(known == std::end(kSynonyms) ? name : known->ours, text));
  }
  return {};
}

Status SetAll(StoreSettings& store, const Properties& settings) {
  for (const auto& [name, text] : settings) {
    if (const Status set = Set(store, settings, name, text); !set.ok()) return set.error().In("{}", name);
  }
  return {};
}

Text WarehouseSetting(LakeFormat format) { return format == LakeFormat::kHudi ? "catalog.path" : "warehouse"; }

bool IsRest(LakeFormat format, const Properties& settings) {
  const auto type = settings.find("type");
  return format == LakeFormat::kIceberg && type != settings.end() && type->second == "rest";
}

// The first of `served` is the default.
Status Choose(LakeFormat format, Properties& settings, const std::string& name, std::initializer_list<Text> served) {
  std::string& choice = settings.emplace(name, *served.begin()).first->second;
  absl::AsciiStrToLower(&choice);
  if (std::ranges::count(served, choice) > 0) return {};
  return Error(kInvalid, "datalake.{}.{}: Weir cannot use a catalogue of the kind '{}'; choose {}", format, name,
               choice, absl::StrJoin(served, " or "));
}

Status ChooseIcebergCatalog(Properties& settings) {
  // Iceberg refuses to be given both a class and a type, so the one becomes the other.
  if (const auto named = settings.extract("catalog-impl")) {
    const bool is_rest = named.mapped() == "org.apache.iceberg.rest.RESTCatalog";
    if (!is_rest && named.mapped() != "org.apache.iceberg.hadoop.HadoopCatalog") {
      return Error(kInvalid,
                   "datalake.iceberg.catalog-impl: Weir cannot use {}; set datalake.iceberg.type to hadoop or rest",
                   named.mapped());
    }
    settings.emplace("type", is_rest ? "rest" : "hadoop");
  }
  const auto found = settings.find("uri");
  const Text uri = found == settings.end() ? Text() : found->second;
  const bool is_url = uri.starts_with("http://") || uri.starts_with("https://");
  if (!uri.empty()) settings.emplace("type", is_url ? "rest" : "hive");
  WEIR_RETURN_IF_ERROR(Choose(LakeFormat::kIceberg, settings, "type", {"hadoop", "rest"}));

  if (!IsRest(LakeFormat::kIceberg, settings)) return {};
  if (!is_url)
    return Error(kInvalid, "datalake.iceberg.type=rest needs datalake.iceberg.uri, an http:// or https:// URL");
  const std::string place = Endpoint::Of(uri).rest;
  if (place.find('@') < place.find('/')) {
    return Error(
        kInvalid,
        "datalake.iceberg.uri is shown to clients, so it cannot hold a password; use datalake.iceberg.credential");
  }
  return {};
}

}  // namespace

Result<StoreSettings> StoreSettingsOf(const Properties& settings, StoreSettings fallback) {
  // Credentials are taken as a set: half of the lake's with half of the server's would be nobody's.
  StoreSettings own;
  WEIR_RETURN_IF_ERROR(SetAll(own, settings));
  if (!own.s3.access_key.empty() || !own.s3.secret_key.empty()) {
    fallback.s3.access_key = fallback.s3.secret_key = fallback.s3.session_token = "";
  }
  if (!own.azure.account_key.empty() || !own.azure.sas_token.empty() || !own.azure.client_id.empty()) {
    fallback.azure = {.endpoint = fallback.azure.endpoint};
  }
  WEIR_RETURN_IF_ERROR(SetAll(fallback, settings));
  return fallback;
}

Result<Properties> WithDefaults(LakeFormat format, Properties settings,
                                const std::optional<std::string>& default_warehouse) {
  if (format == LakeFormat::kPaimon) WEIR_RETURN_IF_ERROR(Choose(format, settings, "metastore", {"filesystem"}));
  if (format == LakeFormat::kIceberg) WEIR_RETURN_IF_ERROR(ChooseIcebergCatalog(settings));
  if (format == LakeFormat::kHudi) WEIR_RETURN_IF_ERROR(Choose(format, settings, "mode", {"dfs"}));
  if (IsRest(format, settings)) return settings;

  const std::string name(WarehouseSetting(format));
  if (!settings.contains(name) && !default_warehouse) {
    return Error(ErrorCode::kLakeStorageNotConfigured, "set datalake.{}.{} to storage that every node shares", format,
                 name);
  }
  std::string& warehouse = settings.emplace(name, default_warehouse.value_or("")).first->second;
  const Result<StoreUri> parsed = StoreUri::Parse(warehouse);
  if (!parsed.ok()) return parsed.error().In("datalake.{}.{}", format, name);
  if (parsed->kind == StoreUri::Kind::kGcs || parsed->kind == StoreUri::Kind::kHdfs) {
    return Error(kInvalid,
                 "datalake.{}.{}: Weir cannot commit atomically in {}; give a folder, or a URI of S3 or Azure", format,
                 name, warehouse);
  }
  // A client has another working folder.
  if (parsed->kind == StoreUri::Kind::kFolder && !parsed->text.starts_with('/')) warehouse = parsed->root;
  return settings;
}

std::optional<std::string> WarehouseOf(LakeFormat format, const Properties& settings) {
  const auto found = settings.find(WarehouseSetting(format));
  if (found == settings.end() || IsRest(format, settings)) return std::nullopt;
  return found->second;
}

bool IsSecretSetting(Text name) {
  constexpr Text kWords[] = {"password", "passphrase", "secret",  "key",
                             "token",    "credential", "header.", "connection-string"};
  return std::ranges::any_of(kWords, [&](Text word) { return absl::StrContainsIgnoreCase(name, word); });
}

}  // namespace weir::lake
