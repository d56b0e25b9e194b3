// weir get: looks rows up by their key.
#include <cstdio>

#include <arrow/record_batch.h>

#include "weir/cli/commands.h"
#include "weir/cli/key_arguments.h"
#include "weir/cli/printer.h"
#include "weir/cli/remote.h"
#include "weir/cli/selection.h"

namespace weir::cli {
namespace {

struct GetOptions {
  TableArgument table;
  std::vector<std::string> key;
  std::vector<std::string> columns;
  bool insert = false;
  std::string format;
};

Status Get(const GetOptions& options) {
  WEIR_RETURN_IF_ERROR(CheckKeyArguments(options.key));
  WEIR_ASSIGN_OR_RETURN(const client::Table table, options.table.Open());
  WEIR_ASSIGN_OR_RETURN(const Selection selection, Selection::Make(table.info(), {.columns = options.columns}));
  WEIR_ASSIGN_OR_RETURN(const auto key, ParseKey(table.info(), options.key));
  WEIR_ASSIGN_OR_RETURN(const auto found, options.insert ? table.LookupOrInsert(*key) : table.LookupWithStrays(*key));

  const std::vector<Field> columns = selection.shown_columns();
  std::vector<int> positions;
  positions.reserve(columns.size());
  for (const Field& column : columns) positions.push_back(*table.info().schema().FindColumn(column.name));
  const auto printer = Printer::Make(options.format, columns);
  VisitRows(**found.rows->SelectColumns(positions), columns, [&](int64_t, Row row) {
    printer->Add(row);
    return !printer->closed();
  });
  WEIR_RETURN_IF_ERROR(printer->Flush());
  if (found.key_indices.empty()) fmt::print(stderr, "No row has that key.\n");
  return {};
}

}  // namespace

void AddGet(Command program) {
  const Command get = program.Subcommand("get", "Look up rows of a primary-key table, by whole key or by prefix");
  auto& options = get.Keep<GetOptions>();
  options.table.AddTo(get);
  get.Add("KEY", options.key,
          "COLUMN=VALUE for each column of the primary key, or of the bucket key and the partition key")
      .Required();
  AddColumnsOption(get, options.columns);
  get.Add("--insert-if-missing", options.insert, "First insert the key, with nulls, if no row has it");
  AddFormatOption(get, options.format);
  get.Footer(
      "Examples:\n"
      "  weir get shop.stock shop=7 item=12\n"
      "  weir get shop.stock shop=7 --columns item,price");
  get.Runs([&options] { return Get(options); });
}

}  // namespace weir::cli
