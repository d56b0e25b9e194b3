// ScanFunction(), BindScan() and AddLimitPushdown(), of extensions.h.
#include <atomic>

#include <arrow/record_batch.h>
#include <duckdb/execution/partition_info.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>

#include "weir/sql/duck/batch_copier.h"
#include "weir/sql/duck/extensions.h"
#include "weir/sql/duck/filters.h"

namespace weir::sql {
namespace {

constexpr const char* kFunctionName = "weir_scan";
// Beyond this a limit is no reason to read with one thread, or to pass the lake by.
constexpr dd::idx_t kLargestLimit = 100'000;

struct Bound final : dd::TableFunctionData {
  dd::unique_ptr<FunctionData> Copy() const override { return dd::make_uniq<Bound>(*this); }
  bool Equals(const FunctionData& other) const override { return this == &other; }

  template <typename Ids>
  Scan ScanOf(dd::ClientContext& context, const Ids& ids) const {
    Scan scan{.limit = limit};
    for (const auto& id : ids) {
      const dd::column_t column = dd::ColumnIndex(id).GetPrimaryIndex();
      if (!dd::IsVirtualColumn(column)) scan.columns.push_back(column);
    }
    filters.ApplyTo(scan, context, *relation);
    return scan;
  }

  std::shared_ptr<Relation> relation;
  std::string name;
  Filters filters;
  std::optional<int64_t> limit;
  dd::InsertionOrderPreservingMap<std::string> explanation;
};

struct Work final : dd::GlobalTableFunctionState {
  dd::idx_t MaxThreads() const override { return rows_wanted ? 1 : std::max<size_t>(splits.size(), 1); }

  StatementContext* statement = nullptr;
  dd::vector<dd::LogicalType> types;
  Splits splits;
  std::atomic<size_t> next_split = 0;
  std::optional<int64_t> rows_wanted;
};

struct Worker final : dd::LocalTableFunctionState {
  size_t split = 0;
  std::unique_ptr<BatchReader> reader;
  std::optional<BatchCopier> batch;
};

dd::unique_ptr<dd::GlobalTableFunctionState> StartWork(dd::ClientContext& context, dd::TableFunctionInitInput& input) {
  const auto& bound = input.bind_data->Cast<Bound>();
  const Scan scan = bound.ScanOf(context, input.column_ids);
  // DuckDB asks for a virtual column only when it needs no other.
  if (!scan.columns.empty() && scan.columns.size() != input.column_ids.size()) {
    throw dd::NotImplementedException("Weir's tables have no virtual columns");
  }
  auto work = dd::make_uniq<Work>();
  work->statement = StatementContext::Of(context);
  for (const int32_t column : scan.columns) work->types.push_back(DuckTypeOf(bound.relation->columns()[column].type));
  work->splits = work->statement->Require(bound.relation->Plan(scan));
  work->rows_wanted = bound.limit;
  return work;
}

void ReadChunk(dd::ClientContext& context, dd::TableFunctionInput& input, dd::DataChunk& chunk) {
  auto& work = input.global_state->Cast<Work>();
  auto& worker = input.local_state->Cast<Worker>();
  if (work.rows_wanted && *work.rows_wanted <= 0) return;
  while (!worker.batch || worker.batch->rows_left() == 0) {
    if (context.IsInterrupted()) throw dd::InterruptException();
    if (!worker.reader) {
      const size_t split = work.next_split++;
      if (split >= work.splits.size()) return;
      worker.split = split;
      // What a split holds goes when it has been read.
      worker.reader = work.statement->Require(std::exchange(work.splits[split], nullptr)());
    }
    if (const Batch rows = work.statement->Require(worker.reader->Next())) {
      worker.batch.emplace(rows, work.types);
    } else {
      worker.reader.reset();
    }
  }
  worker.batch->CopyNext(chunk);
  if (work.rows_wanted) *work.rows_wanted -= chunk.size();
}

void NoteFilters(dd::ClientContext& context, dd::LogicalGet& get, dd::FunctionData* data,
                 dd::vector<dd::unique_ptr<dd::Expression>>& filters) {
  auto& bound = data->Cast<Bound>();
  for (const auto& filter : filters) bound.filters.Add(context, get, *bound.relation, *filter);
}

dd::unique_ptr<dd::NodeStatistics> Estimate(dd::ClientContext& context, const dd::FunctionData* data) {
  const auto& bound = data->Cast<Bound>();
  const auto count = bound.relation->EstimateRows(bound.ScanOf(context, std::vector<dd::column_t>()));
  return count ? dd::make_uniq<dd::NodeStatistics>(*count) : nullptr;
}

void Explain(dd::ClientContext& context, const dd::LogicalGet& get, Bound& bound) {
  const auto add = [&bound](const std::string& key, const std::string& text) {
    if (!text.empty()) bound.explanation[key] = text;
  };
  add("Table", bound.name);
  add("Reads", bound.relation->Method(bound.ScanOf(context, get.GetColumnIds())));
  add("Partitions", bound.filters.partition_text());
  add("Skips by", bound.filters.condition_text());
  add("Limit", bound.limit ? std::to_string(*bound.limit) : "");
}

// `limit` is the most rows that are needed of `plan`.
void FinishScans(dd::ClientContext& context, dd::LogicalOperator& plan, std::optional<int64_t> limit) {
  if (plan.type == dd::LogicalOperatorType::LOGICAL_GET && plan.Cast<dd::LogicalGet>().function.name == kFunctionName) {
    auto& get = plan.Cast<dd::LogicalGet>();
    auto& bound = get.bind_data->Cast<Bound>();
    bound.limit = limit;
    return Explain(context, get, bound);
  }
  if (plan.type != dd::LogicalOperatorType::LOGICAL_PROJECTION) limit.reset();
  if (plan.type == dd::LogicalOperatorType::LOGICAL_LIMIT) {
    const auto value_of = [](const dd::BoundLimitNode& node, dd::idx_t unset) {
      if (node.Type() == dd::LimitNodeType::UNSET) return unset;
      return node.Type() == dd::LimitNodeType::CONSTANT_VALUE ? node.GetConstantValue() : kLargestLimit + 1;
    };
    const auto& node = plan.Cast<dd::LogicalLimit>();
    const dd::idx_t count = value_of(node.limit_val, kLargestLimit + 1) + value_of(node.offset_val, 0);
    if (count <= kLargestLimit) limit = count;
  }
  for (const auto& child : plan.children) FinishScans(context, *child, limit);
}

}  // namespace

dd::TableFunction ScanFunction() {
  dd::TableFunction function(kFunctionName, {}, ReadChunk, nullptr, StartWork);
  function.init_local = [](auto&, auto&, auto*) -> dd::unique_ptr<dd::LocalTableFunctionState> {
    return dd::make_uniq<Worker>();
  };
  function.projection_pushdown = true;
  function.pushdown_complex_filter = NoteFilters;
  function.cardinality = Estimate;
  function.to_string = [](dd::TableFunctionToStringInput& input) { return input.bind_data->Cast<Bound>().explanation; };
  // Threads then keep the order of the splits.
  function.get_partition_data = [](auto&, dd::TableFunctionGetPartitionInput& input) {
    return dd::OperatorPartitionData(input.local_state->Cast<Worker>().split);
  };
  function.get_virtual_columns = [](auto&, auto) {
    return dd::virtual_column_map_t{{dd::COLUMN_IDENTIFIER_EMPTY, dd::TableColumn("", dd::LogicalType::BOOLEAN)}};
  };
  // The optimiser copies a plan by storing it, and leaves alone one that says that it cannot be.
  function.verify_serialization = false;
  function.serialize = [](auto&, auto, auto&) { throw dd::NotImplementedException("a scan cannot be stored"); };
  function.deserialize = [](auto&, auto&) -> dd::unique_ptr<dd::FunctionData> { return nullptr; };
  return function;
}

dd::unique_ptr<dd::FunctionData> BindScan(std::shared_ptr<Relation> relation, std::string name) {
  auto bound = dd::make_uniq<Bound>();
  bound->relation = std::move(relation);
  bound->name = std::move(name);
  return bound;
}

void AddLimitPushdown(dd::DBConfig& config) {
  dd::OptimizerExtension rule;
  rule.optimize_function = [](dd::OptimizerExtensionInput& input, dd::unique_ptr<dd::LogicalOperator>& plan) {
    FinishScans(input.context, *plan, std::nullopt);
  };
  dd::OptimizerExtension::Register(config, std::move(rule));
}

}  // namespace weir::sql
