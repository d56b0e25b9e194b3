// weir load: its arguments, and the table that it finds or creates.
#include <algorithm>
#include <cstdio>
#include <filesystem>

#include <absl/strings/str_join.h>

#include "weir/cli/commands.h"
#include "weir/cli/load/infer_columns.h"
#include "weir/cli/load/loader.h"
#include "weir/cli/remote.h"
#include "weir/cli/table_layout.h"
#include "weir/client/admin.h"
#include "weir/schema/names.h"
#include "weir/schema/table_defaults.h"
#include "weir/text/value_text.h"

namespace weir::cli {
namespace {

struct LoadOptions {
  TableArgument table;
  std::vector<std::string> files;
  LoaderOptions loader;
  bool create = false;
  TableLayout layout;
  std::optional<std::string> types;
};

bool IsMissing(const Error& error) {
  return error.code() == ErrorCode::kTableNotExist || error.code() == ErrorCode::kDatabaseNotExist;
}

Result<std::vector<Input>> OpenInputs(const std::vector<std::string>& paths, bool must_repeat) {
  std::vector<Input> inputs;
  for (const std::string& path : paths) {
    Result<Input> input = Input::Open(path, must_repeat);
    if (!input.ok()) return input.error().In("{}", path);
    inputs.push_back(*std::move(input));
  }
  return inputs;
}

// Loading into a table that exists is what --create asks for, unless that would key the rows otherwise.
Status CheckSameKeys(const TableInfo& table, const TableLayout& layout) {
  const auto check = [&](const char* what, const std::vector<std::string>& wanted,
                         const std::vector<std::string>& has) {
    if (wanted.empty() || wanted == has) return Status();
    return Status(Error(ErrorCode::kTableAlreadyExist, "{} already exists, and its {} key is ({})", table.path, what,
                        absl::StrJoin(has, ", ")));
  };
  WEIR_RETURN_IF_ERROR(check("primary", layout.primary_key, table.schema().primary_key));
  WEIR_RETURN_IF_ERROR(check("partition", layout.partition_key, table.descriptor.partition_key));
  return check("bucket", layout.bucket_key, table.descriptor.bucket_key);
}

Result<TableDescriptor> DescribeNewTable(const LoadOptions& options, std::span<Input> inputs) {
  Result<std::vector<Field>> given = options.types ? ParseColumns(*options.types) : std::vector<Field>();
  if (!given.ok()) return given.error().In("--types");
  InferOptions infer{
      .chosen = options.loader.columns, .given = *given, .skip_bad_rows = options.loader.rejects.has_value()};
  for (const auto* key : {&options.layout.primary_key, &options.layout.partition_key, &options.layout.bucket_key})
    infer.spellings.insert(infer.spellings.end(), key->begin(), key->end());
  for (const Field& column : *given) infer.spellings.push_back(column.name);
  WEIR_ASSIGN_OR_RETURN(std::vector<Field> columns, InferColumns(inputs, options.loader.text, infer));
  if (const auto& name = options.layout.auto_increment; name && std::ranges::count(columns, *name, &Field::name) == 0) {
    columns.push_back({*name, {TypeKind::kBigInt}});
  }
  return options.layout.Describe(std::move(columns));
}

// Nothing is created unless all of the input fits.
Result<client::Table> CreateTable(const client::Connection& connection, const TablePath& path,
                                  const LoadOptions& options, std::span<Input> inputs, Loader& loader) {
  WEIR_RETURN_IF_ERROR(CheckTablePath(path));
  WEIR_ASSIGN_OR_RETURN(const TableDescriptor descriptor, DescribeNewTable(options, inputs));
  WEIR_ASSIGN_OR_RETURN(const auto planned,
                        TableInfo::Complete({.path = path, .descriptor = WithDefaults(descriptor, {})}));
  WEIR_RETURN_IF_ERROR(loader.Check(*planned));

  const client::Admin admin(connection);
  Status database = admin.CreateDatabase(path.database);
  if (!database.ok() && database.error().code() != ErrorCode::kDatabaseAlreadyExist) return database.error();
  WEIR_RETURN_IF_ERROR(admin.CreateTable(path, descriptor));
  const auto as_sql = [](std::string* out, const Field& column) {
    *out += fmt::format("{} {}", Printable(column.name), column.type);
  };
  fmt::print(stderr, "Created {} ({}).\n", path, absl::StrJoin(descriptor.schema.columns, ", ", as_sql));
  return client::Table::Open(connection, path);
}

// All that comes before the first write.
Result<client::Table> Prepare(const LoadOptions& options, std::vector<Input>& inputs, std::optional<Loader>& loader) {
  WEIR_ASSIGN_OR_RETURN(const TablePath path, ParseTablePath(options.table.name));
  WEIR_ASSIGN_OR_RETURN(const client::Connection connection, Connect(options.table.server));
  Result<client::Table> table = client::Table::Open(connection, path);
  if (!table.ok() && !IsMissing(table.error())) return table;
  if (!table.ok() && !options.create) {
    return Error(table.error().code(), "table {} does not exist; --create makes it from the input", path);
  }
  if (table.ok()) WEIR_RETURN_IF_ERROR(CheckSameKeys(table->info(), options.layout));

  WEIR_ASSIGN_OR_RETURN(inputs, OpenInputs(options.files, /*must_repeat=*/!table.ok()));
  LoaderOptions loading = options.loader;
  if (table.ok()) loading.text.known_columns = table->info().schema().columns;
  loader.emplace(inputs, std::move(loading));
  if (!table.ok()) return CreateTable(connection, path, options, inputs, *loader);
  WEIR_RETURN_IF_ERROR(loader->Check(table->info()));
  return table;
}

Status CheckUsage(const LoadOptions& options) {
  if (std::ranges::count(options.files, "-") > 1) return UsageError("standard input can be read only once");
  if (options.loader.text.decimal_comma && options.loader.text.thousands == ",")
    return UsageError("with --decimal-comma, a comma cannot also stand between thousands");
  const auto would_be_overwritten = [&](const std::string& file) {
    std::error_code ignored;
    return std::filesystem::equivalent(file == "-" ? "/dev/stdin" : file, *options.loader.rejects, ignored);
  };
  if (options.loader.rejects && std::ranges::any_of(options.files, would_be_overwritten))
    return UsageError("--rejects names a file that is being loaded");
  return {};
}

Status LoadFiles(const LoadOptions& options) {
  WEIR_RETURN_IF_ERROR(CheckUsage(options));
  const MonotonicTime start = SystemClock().Monotonic();
  std::vector<Input> inputs;
  std::optional<Loader> loader;
  const Result<client::Table> table = Prepare(options, inputs, loader);
  if (!table.ok() && !loader) return table.error();
  if (!table.ok()) return Error(table.error().code(), "{}\nNothing was written.", table.error().message());

  WEIR_RETURN_IF_ERROR(loader->Write(*table));
  const std::chrono::duration<double> taken = SystemClock().Monotonic() - start;
  fmt::print(stderr, "Loaded {} into {} in {:.1f} s.\n", CountOf(loader->written_rows(), "row"), table->info().path,
             taken.count());
  if (loader->empty_rows() > 0)
    fmt::print(stderr, "Every value was null in {}.\n", CountOf(loader->empty_rows(), "row"));
  if (loader->rejected_rows() > 0)
    fmt::print(stderr, "Rejected {}; see {}.\n", CountOf(loader->rejected_rows(), "row"), *options.loader.rejects);
  return {};
}

void AddTextOptions(Command load, TextOptions& text) {
  load.Add("--null", text.nulls, "CSV text that means null, as an empty field does; may be repeated (default: NA)")
      .Named("TEXT");
  load.Add("--delimiter", text.delimiter, "The CSV delimiter (default: whichever of , ; | and tab the header has)")
      .Named("CHAR");
  load.Add("--header", text.header, "The column names, for CSV that has no header").Named("A,B").CommaSeparated();
  load.Add("--decimal-comma", text.decimal_comma, "Numbers are written 12,5 (default: as the file shows)");
  load.Add("--thousands", text.thousands, "What stands between thousands, which settles 1.234 and 1,234")
      .OneOf({".", ",", "none"});
  load.Add("--date-order", text.date_order, "The order of day, month and year, which settles 01/02/2024")
      .OneOf({"dmy", "mdy", "ymd"});
  load.Add("--trim", text.trim, "Drop the spaces around CSV text that is not in quotes");
  load.Add("--all-rows", text.all_rows, "Load CSV rows that are empty or look like units, totals or the header");
  load.Add("--skip-lines", text.skip_lines, "Lines to skip at the top of each text file")
      .Named("N")
      .Between(0, INT32_MAX);
  load.Add("--encoding", text.encoding, "Of text that has no byte-order mark").Named("NAME");
}

}  // namespace

void AddLoad(Command program) {
  const Command load = program.Subcommand("load", "Load CSV, JSON Lines, Parquet or Arrow files into a table");
  auto& options = load.Keep<LoadOptions>();
  options.table.AddTo(load);
  load.Add("FILE", options.files, "The files, which may be compressed or zipped; - is standard input").Required();
  load.Add("--columns", options.loader.columns, "Load only these columns of the input").Named("A,B").CommaSeparated();
  load.Add("--overwrite", options.loader.overwrite, "Replace rows, bypassing the table's merge engine");
  load.Add("--rejects", options.loader.rejects, "List bad rows in this CSV file, and load the rest").Named("FILE");
  AddTextOptions(load, options.loader.text);

  const Argument create =
      load.Add("--create", options.create, "If the table is missing, make it with the types that the input needs");
  load.Add("--types", options.types, "Types not to be guessed: 'zip STRING, price DECIMAL(9, 2)'")
      .Named("COLUMNS")
      .Needs(create);
  for (const Argument argument : options.layout.AddTo(load)) argument.Needs(create);
  load.Footer(
      "Columns are matched by name. In a primary-key table, those that the input lacks keep their values.\n\n"
      "Examples:\n"
      "  weir load shop.orders orders.csv --create\n"
      "  weir load shop.stock stock.parquet --create --primary-key shop,item");
  load.Runs([&options] { return LoadFiles(options); });
}

}  // namespace weir::cli
