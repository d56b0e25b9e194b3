#include "weir/sql/duck/filters.h"

#include <arrow/record_batch.h>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "weir/sql/duck/batch_copier.h"
#include "weir/sql/read/key_lookup.h"

namespace weir::sql {
namespace {

using Type = dd::ExpressionType;
using Test = Condition::Test;

// A column against constants.
struct Comparison {
  const dd::Expression* column = nullptr;
  Test test = Test::kOneOf;
  std::vector<const dd::Expression*> values;
};

std::optional<Comparison> Compare(Type type, const dd::Expression& left, const dd::Expression& right) {
  if (left.type == Type::VALUE_CONSTANT && right.type != Type::VALUE_CONSTANT) {
    return Compare(dd::FlipComparisonExpression(type), right, left);
  }
  if (type == Type::COMPARE_EQUAL) return Comparison{&left, Test::kOneOf, {&right}};
  if (type == Type::COMPARE_GREATERTHAN || type == Type::COMPARE_GREATERTHANOREQUALTO) {
    return Comparison{&left, Test::kAtLeast, {&right}};
  }
  if (type == Type::COMPARE_LESSTHAN || type == Type::COMPARE_LESSTHANOREQUALTO) {
    return Comparison{&left, Test::kAtMost, {&right}};
  }
  return std::nullopt;
}

// Each of which the filter implies.
std::vector<Comparison> ComparisonsOf(const dd::Expression& filter) {
  if (filter.GetExpressionClass() == dd::ExpressionClass::BOUND_COMPARISON) {
    const auto& both = filter.Cast<dd::BoundComparisonExpression>();
    const std::optional<Comparison> comparison = Compare(filter.type, *both.left, *both.right);
    return comparison ? std::vector{*comparison} : std::vector<Comparison>();
  }
  if (filter.type == Type::COMPARE_BETWEEN) {
    const auto& between = filter.Cast<dd::BoundBetweenExpression>();
    return {{between.input.get(), Test::kAtLeast, {between.lower.get()}},
            {between.input.get(), Test::kAtMost, {between.upper.get()}}};
  }
  Comparison list;
  if (filter.type == Type::COMPARE_IN) {
    const auto& children = filter.Cast<dd::BoundOperatorExpression>().children;
    list.column = children.front().get();
    for (size_t i = 1; i < children.size(); ++i) list.values.push_back(children[i].get());
  } else if (filter.type == Type::CONJUNCTION_OR) {
    for (const auto& child : filter.Cast<dd::BoundConjunctionExpression>().children) {
      const std::vector<Comparison> some = ComparisonsOf(*child);
      if (some.size() != 1 || some[0].test != Test::kOneOf || (list.column && !list.column->Equals(*some[0].column)))
        return {};
      list.column = some[0].column;
      list.values.insert(list.values.end(), some[0].values.begin(), some[0].values.end());
    }
  }
  return list.column ? std::vector{list} : std::vector<Comparison>();
}

std::optional<int32_t> ColumnOf(const dd::Expression& expression, const dd::LogicalGet& get) {
  if (expression.type != Type::BOUND_COLUMN_REF) return std::nullopt;
  const auto& reference = expression.Cast<dd::BoundColumnRefExpression>();
  if (reference.depth > 0 || reference.binding.table_index != get.table_index) return std::nullopt;
  const dd::column_t column = get.GetColumnIds()[reference.binding.column_index].GetPrimaryIndex();
  return dd::IsVirtualColumn(column) ? std::nullopt : std::optional<int32_t>(column);
}

// A time is rounded down to its column's unit, which rules out no value that the column can have.
std::optional<Condition> ConditionOf(dd::ClientContext& context, const Comparison& comparison, int32_t column,
                                     const Field& field) {
  const DataType& type = field.type;
  if (type.is_nested() || type.kind == TypeKind::kFloat || type.kind == TypeKind::kDouble) return std::nullopt;
  if (type.kind == TypeKind::kTime && type.precision > 6) return std::nullopt;  // SQL is not shown its nanoseconds.
  dd::DataChunk values;
  values.Initialize(context, {DuckTypeOf(type)}, comparison.values.size());
  for (const dd::Expression* value : comparison.values) {
    if (value->type != Type::VALUE_CONSTANT || value->return_type != values.data[0].GetType()) return std::nullopt;
    const dd::Value& constant = value->Cast<dd::BoundConstantExpression>().value;
    if (constant.IsNull()) continue;
    values.SetValue(0, values.size(), constant);
    values.SetCardinality(values.size() + 1);
  }
  if (values.size() == 0) return std::nullopt;
  const Result<Batch> batch = ToBatch(context, values, {&field, 1});
  return batch.ok() ? std::optional(Condition{column, comparison.test, *batch}) : std::nullopt;
}

// Makes it read a row of `columns`. False if it needs any other.
bool Rebind(dd::unique_ptr<dd::Expression>& expression, const dd::LogicalGet& get, std::span<const int32_t> columns) {
  if (expression->type == Type::BOUND_COLUMN_REF) {
    const auto place = std::ranges::find(columns, ColumnOf(*expression, get).value_or(-1));
    expression = dd::make_uniq<dd::BoundReferenceExpression>(expression->return_type, place - columns.begin());
    return place != columns.end();
  }
  bool is_bound = true;
  dd::ExpressionIterator::EnumerateChildren(
      *expression, [&](dd::unique_ptr<dd::Expression>& child) { is_bound &= Rebind(child, get, columns); });
  return is_bound;
}

// A filter that fails on a partition is left to fail on its rows.
bool MayPass(dd::ClientContext& context, const dd::Expression& filter, dd::DataChunk& row) {
  try {
    dd::SelectionVector passed(1);
    return dd::ExpressionExecutor(context, filter).SelectExpression(row, passed) > 0;
  } catch (const dd::Exception&) {
    return true;
  }
}

void AddLine(const dd::Expression& filter, std::string& text) {
  text += (text.empty() ? "" : "\n") + filter.ToString();
}

}  // namespace

void Filters::Add(dd::ClientContext& context, const dd::LogicalGet& get, const Relation& relation,
                  const dd::Expression& filter) {
  if (filter.IsVolatile() || filter.HasSubquery() || filter.HasParameter()) return;
  if (std::ranges::any_of(seen_, [&filter](const Shared& seen) { return seen->Equals(filter); })) return;
  seen_.emplace_back(filter.Copy().release());

  const std::vector<int32_t> partition_key = relation.partition_columns();
  if (dd::unique_ptr<dd::Expression> copy = filter.Copy(); !partition_key.empty() && Rebind(copy, get, partition_key)) {
    on_partitions_.emplace_back(copy.release());
    return AddLine(filter, partition_text_);
  }
  const size_t known_count = conditions_.size();
  for (const Comparison& comparison : ComparisonsOf(filter)) {
    const std::optional<int32_t> column = ColumnOf(*comparison.column, get);
    const auto condition =
        column ? ConditionOf(context, comparison, *column, relation.columns()[*column]) : std::nullopt;
    if (condition) conditions_.push_back(*condition);
  }
  if (conditions_.size() > known_count) AddLine(filter, condition_text_);
}

void Filters::ApplyTo(Scan& scan, dd::ClientContext& context, const Relation& relation) const {
  scan.conditions = conditions_;
  if (on_partitions_.empty()) return;
  scan.wants_partition = [filters = on_partitions_, &context, &relation,
                          known = std::map<std::string, bool>()](const std::string& name) mutable {
    if (const auto found = known.find(name); found != known.end()) return found->second;
    const Result<Batch> values = PartitionValuesOf(*relation.table(), name);
    if (!values.ok()) return true;
    dd::vector<dd::LogicalType> types;
    for (const int32_t column : relation.partition_columns())
      types.push_back(DuckTypeOf(relation.columns()[column].type));
    dd::DataChunk row;
    row.Initialize(context, types, 1);
    BatchCopier(*values, types).CopyNext(row);
    return known[name] =
               std::ranges::all_of(filters, [&](const Shared& filter) { return MayPass(context, *filter, row); });
  };
}

}  // namespace weir::sql
