// weir admin import: chooses the tables of a running Fluss cluster, and copies one after another.
#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include <absl/cleanup/cleanup.h>

#include "weir/base/file.h"
#include "weir/cli/admin/subcommands.h"
#include "weir/cli/import/definitions.h"
#include "weir/cli/import/table_copy.h"
#include "weir/cli/printer.h"
#include "weir/cli/remote.h"
#include "weir/cli/table_layout.h"
#include "weir/remote/open_store.h"
#include "weir/server/settings_file.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

constexpr size_t kMaxBatchBytes = 32 * kMiB;

struct ImportOptions {
  std::vector<std::string> names;
  std::string from;
  std::optional<std::string> from_config;
  SecurityArguments from_security;
  ServerArgument server;
  std::vector<std::string> table_options;
  int32_t jobs = 4;
  std::string batch_size = "2mb";
  std::string format;
};

struct Chosen {
  std::set<std::string> databases;
  std::set<TablePath> tables;
};

Result<Chosen> Choose(const client::Admin& source, std::vector<std::string> names) {
  if (names.empty()) {
    WEIR_ASSIGN_OR_RETURN(names, source.ListDatabases());
  }
  Chosen chosen;
  for (const std::string& name : names) {
    if (name.find('.') == std::string::npos) {
      WEIR_ASSIGN_OR_RETURN(const auto tables, source.ListTables(name));
      chosen.databases.insert(name);
      for (const std::string& table : tables) chosen.tables.insert({name, table});
    } else {
      WEIR_ASSIGN_OR_RETURN(const TablePath path, ParseTablePath(name));
      WEIR_RETURN_IF_ERROR(source.DescribeTable(path));
      chosen.databases.insert(path.database);
      chosen.tables.insert(path);
    }
  }
  chosen.tables.erase(Ledger::path());
  return chosen;
}

// Of a server.yaml, only the settings of stores.
Result<StoreSettings> ReadStoreSettings(const std::optional<std::string>& path) {
  StoreSettings settings;
  if (!path) return settings;
  WEIR_ASSIGN_OR_RETURN(const Buffer text, LocalFileSystem().ReadFile(*path));
  const Result<Properties> given = ParseSettingsFile(text.view());
  if (!given.ok()) return given.error().In("{}", *path);
  for (const auto& [name, value] : *given) {
    if (const auto found = settings.Set(name, value); !found.ok()) return found.error().In("{}: {}", *path, name);
  }
  return settings;
}

Result<Properties> ParseTableOptions(const std::vector<std::string>& arguments) {
  WEIR_ASSIGN_OR_RETURN(const Properties given, ParseProperties(arguments));
  Properties options;
  for (const auto& [name, value] : given) {
    const Status known = CheckOptionExists(TableOptionName(name));
    if (!known.ok()) return UsageError("--option: " + known.error().message());
    options[TableOptionName(name)] = value;
  }
  return options;
}

Result<size_t> ParseBatchSize(const std::string& text) {
  Result<size_t> bytes = ParseMemorySize(text);
  if (bytes.ok() && *bytes > 0 && *bytes <= kMaxBatchBytes) return bytes;
  return UsageError(fmt::format("--batch-size: '{}' is not a size from 1b to 32mb", text));
}

Result<client::Connection> ConnectToSource(const ImportOptions& options) {
  client::ConnectionOptions connecting;
  WEIR_ASSIGN_OR_RETURN(connecting.security, options.from_security.Read());
  Result<client::Connection> source = client::Connection::Open(options.from, connecting);
  if (source.ok()) return source;
  const Error error = source.error().In("--from");
  return error.code() == ErrorCode::kInvalidConfig || error.code() == ErrorCode::kInvalidArgument
             ? UsageError(error.message())
             : error;
}

// A table that fails does not hold up the others.
Status CopyTables(const TableCopy& copy, const std::set<TablePath>& tables, const std::string& format) {
  const auto printer = Printer::Make(format, {{"table", {TypeKind::kString}}, {"rows", {TypeKind::kBigInt}}});
  int64_t failures = 0;
  for (const TablePath& path : tables) {
    const Result<int64_t> rows = copy.Run(path);
    if (rows.ok()) {
      fmt::print(stderr, "{}: done, {}\n", path, CountOf(*rows, "row"));
      printer->Add(std::array{Value::Bytes(format_as(path)), Value::Integer(*rows)});
    } else {
      fmt::print(stderr, "{}: failed: {}\n", path, Printable(rows.error().message()));
      ++failures;
    }
  }
  WEIR_RETURN_IF_ERROR(printer->Flush());
  if (failures == 0) return {};
  return Error(ErrorCode::kUnknownServerError, "{} of {} failed. The same command goes on where this stopped.",
               failures, CountOf(std::ssize(tables), "table"));
}

Status Import(const ImportOptions& options) {
  WEIR_ASSIGN_OR_RETURN(const size_t batch_bytes, ParseBatchSize(options.batch_size));
  WEIR_ASSIGN_OR_RETURN(const Properties table_options, ParseTableOptions(options.table_options));
  WEIR_ASSIGN_OR_RETURN(const StoreSettings store_settings, ReadStoreSettings(options.from_config));
  WEIR_ASSIGN_OR_RETURN(const client::Connection source, ConnectToSource(options));
  WEIR_ASSIGN_OR_RETURN(const client::Connection target, Connect(options.server));
  // Only Weir has this call. It keeps a mixed-up --server from writing to the cluster that is being left.
  const auto members = client::Admin(target).ListMembers();
  if (!members.ok() && members.error().code() == ErrorCode::kUnsupportedVersion) {
    return UsageError("--server must be Weir, and --from the cluster to copy");
  }

  const Result<Chosen> chosen = Choose(client::Admin(source), options.names);
  if (!chosen.ok()) return chosen.error().In("in the source");
  for (const std::string& database : chosen->databases) {
    const Status copied = CopyDatabase(client::Admin(source), client::Admin(target), database);
    if (!copied.ok()) return copied.error().In("database {}", database);
  }
  WEIR_ASSIGN_OR_RETURN(const Ledger ledger, Ledger::Open(target));
  const absl::Cleanup end_stores = EndStores;
  SourceFiles files(store_settings);
  return CopyTables({source, target, {ledger, files, batch_bytes}, table_options, options.jobs}, chosen->tables,
                    options.format);
}

}  // namespace

void AddImport(Command admin) {
  const Command command = admin.Subcommand("import", "Copy databases, tables and rows from a running Fluss cluster");
  auto& options = command.Keep<ImportOptions>();
  command.Add("DB[.TABLE]", options.names, "What to copy (default: everything)");
  command.Add("--from", options.from, "The cluster to copy, which is only read").Named("HOST:PORT").Required();
  command.Add("--from-config", options.from_config, "Its server.yaml, for the credentials of its remote storage")
      .Named("FILE");
  options.from_security.AddTo(command, "from-");
  command.Add("--option", options.table_options, "A table option in place of the source's; may be repeated")
      .Named("KEY=VALUE");
  command.Add("--jobs", options.jobs, "How many buckets to copy at a time").Named("N").Between(1, 64);
  command.Add("--batch-size", options.batch_size, "How much to write to a bucket at a time").Named("SIZE");
  AddFormatOption(command, options.format);
  AddServerOption(command, options.server);
  command.Footer(
      "Run it again to go on after an interruption, or to copy what has been written since.\n"
      "It keeps its place in the table fluss.weir_import.\n\n"
      "Examples:\n"
      "  weir admin import --from fluss1:9123\n"
      "  weir admin import --from fluss1:9123 shop audit.events --option datalake.enabled=false");
  command.Runs([&options] { return Import(options); });
}

}  // namespace weir::cli
