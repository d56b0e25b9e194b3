#include "weir/lake/lance/options.h"

#include <algorithm>

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace weir::lake::lance {
namespace {

using Text = std::string_view;

constexpr Text kKeepFor = "lance.auto_cleanup.older_than";
constexpr Text kKeepVersions = "lance.auto_cleanup.retain_versions";
constexpr int64_t kLongestVector = 65536;  // A null takes as much room as a vector.

constexpr Text kReservedColumns[] = {"_rowid", "_rowaddr", "_rowoffset", "_row_created_at_version",
                                     "_row_last_updated_at_version"};

bool IsVectorType(const DataType& type) {
  if (type.kind != TypeKind::kArray) return false;
  const TypeKind element = type.children[0].type.kind;
  return element >= TypeKind::kTinyInt && element <= TypeKind::kDouble;
}

Status SetVector(Options& options, const TableInfo& table, Text column, Text value) {
  WEIR_ASSIGN_OR_RETURN(const int64_t length, ParseInteger(value, 1, kLongestVector));
  const std::optional<int32_t> position = table.schema().FindColumn(column);
  if (!position) {
    // One alteration cannot both set a property and add a column, so the property must be let in first.
    if (table.modified != table.created) return {};
    return Error(ErrorCode::kInvalidConfig, "the table has no column '{}'", column);
  }
  if (const DataType& type = table.schema().columns[*position].type; !IsVectorType(type)) {
    return Error(ErrorCode::kInvalidConfig, "a vector is an ARRAY of integers, FLOAT or DOUBLE, and '{}' is {}", column,
                 type);
  }
  options.vectors.emplace(column, length);
  return {};
}

Status Set(Options& options, const TableInfo& table, Text key, Text value) {
  if (absl::ConsumeSuffix(&key, kVectorSuffix)) return SetVector(options, table, key, value);
  if (key == kKeepFor) {
    WEIR_ASSIGN_OR_RETURN(options.keep_for, ParseDuration(value));
  } else if (key == kKeepVersions) {
    WEIR_ASSIGN_OR_RETURN(options.keep_versions, ParseInteger(value, 1, INT32_MAX));
  } else if (key.starts_with("lance.")) {
    return Error(ErrorCode::kInvalidConfig, "the only Lance options are '{}' and '{}'", kKeepFor, kKeepVersions);
  }
  return {};
}

Status CheckType(const DataType& type) {
  if (type.kind == TypeKind::kMap) return Error(ErrorCode::kInvalidTable, "Lance cannot hold a MAP");
  if (type.kind == TypeKind::kRow && type.children.empty()) {
    return Error(ErrorCode::kInvalidTable, "Lance cannot hold a ROW with no fields");
  }
  for (const Field& child : type.children) WEIR_RETURN_IF_ERROR(CheckType(child.type));
  return {};
}

Status CheckColumn(const Field& column) {
  if (column.name.find_first_of(".`") != Text::npos) {
    return Error(ErrorCode::kInvalidTable, "Lance cannot hold a name with a dot or a backtick");
  }
  if (std::ranges::count(kReservedColumns, column.name) > 0) {
    return Error(ErrorCode::kInvalidTable, "Lance keeps that name for itself");
  }
  return CheckType(column.type);
}

void SetIfGiven(Properties& options, const std::string& key, const std::string& value) {
  if (!value.empty()) options[key] = value;
}

Address AddressInS3(const StoreUri& uri, const S3Settings& s3) {
  Properties options = {{"aws_region", s3.region}};
  SetIfGiven(options, "aws_access_key_id", s3.access_key);
  SetIfGiven(options, "aws_secret_access_key", s3.secret_key);
  if (!s3.endpoint.empty()) {
    const Endpoint endpoint = Endpoint::Of(s3.endpoint);
    const bool is_numeric = endpoint.rest.find_first_not_of("0123456789.:") == Text::npos;
    const bool bucket_in_host = !s3.path_style && !is_numeric;
    const std::string bucket = bucket_in_host ? uri.root.substr(0, uri.root.find('/')) + "." : "";
    options["aws_endpoint"] = fmt::format("{}://{}{}", endpoint.scheme, bucket, endpoint.rest);
    options["aws_virtual_hosted_style_request"] = bucket_in_host ? "true" : "false";
    if (endpoint.scheme == "http") options["allow_http"] = "true";
  }
  return {"s3://" + uri.root, std::move(options)};
}

Address AddressInAzure(const StoreUri& uri, const AzureSettings& azure) {
  const std::vector<std::string> labels =
      absl::StrSplit(uri.account, absl::MaxSplits('.', 2));  // Account, service, cloud.
  Properties options = {{"azure_storage_account_name", labels.front()}};
  if (!azure.endpoint.empty()) {
    const Endpoint endpoint = Endpoint::Of(azure.endpoint);
    options["azure_storage_endpoint"] = fmt::format("{}://{}/{}", endpoint.scheme, endpoint.rest, labels.front());
    if (endpoint.scheme == "http") options["allow_http"] = "true";
  } else if (labels.size() == 3) {
    options["azure_storage_endpoint"] = fmt::format("https://{}.blob.{}", labels.front(), labels.back());
  }
  SetIfGiven(options, "azure_storage_account_key", azure.account_key);
  const std::vector<std::string> token_url = absl::StrSplit(Endpoint::Of(azure.token_endpoint).rest, '/');
  if (azure.account_key.empty() && token_url.size() >= 2) {
    SetIfGiven(options, "azure_storage_client_id", azure.client_id);
    SetIfGiven(options, "azure_storage_client_secret", azure.client_secret);
    SetIfGiven(options, "azure_storage_tenant_id", token_url[1]);
  }
  return {"az://" + uri.root, std::move(options)};
}

}  // namespace

Result<Options> Options::Of(const TableInfo& table) {
  Options options;
  for (const auto& [key, value] : table.descriptor.custom_properties) {
    if (const Status set = Set(options, table, key, value); !set.ok()) return set.error().In("'{}'", key);
  }
  return options;
}

Status CheckTable(const TableInfo& table) {
  if (table.has_primary_key()) {
    return Error(ErrorCode::kInvalidTable, "Lance cannot hold a table with a primary key: use another format");
  }
  for (const Field& column : table.schema().columns) {
    if (const Status fits = CheckColumn(column); !fits.ok()) return fits.error().In("the column '{}'", column.name);
  }
  return Options::Of(table).status();
}

Result<Address> Address::Of(Text folder, const StoreSettings& settings) {
  WEIR_ASSIGN_OR_RETURN(const StoreUri uri, StoreUri::Parse(folder));
  if (uri.kind == StoreUri::Kind::kFolder) return Address{uri.root};
  if (uri.kind == StoreUri::Kind::kHdfs) return Error(ErrorCode::kInvalidConfig, "Lance cannot store in HDFS");
  Address address{uri.text};
  if (uri.kind == StoreUri::Kind::kS3) address = AddressInS3(uri, settings.s3);
  if (uri.kind == StoreUri::Kind::kAzure) address = AddressInAzure(uri, settings.azure);
  // The tierer tries again in its own time, so a call should soon say that it has failed.
  address.storage_options.insert(
      {{"connect_timeout", "5s"}, {"timeout", "20s"}, {"client_max_retries", "1"}, {"download_retry_count", "1"}});
  return address;
}

}  // namespace weir::lake::lance
