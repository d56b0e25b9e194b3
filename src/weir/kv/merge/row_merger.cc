#include "weir/kv/merge/row_merger.h"

#include "weir/kv/merge/merge_engine.h"
#include "weir/schema/table_info.h"

namespace weir {
namespace {

constexpr ErrorCode kBadTargets = ErrorCode::kInvalidTargetColumn;

// The columns that are not in the primary key, by whether a request writes them.
struct Targets {
  std::vector<int32_t> written;
  std::vector<int32_t> kept;
};

Result<Targets> SplitColumns(const TableInfo& table, size_t client_width, const WriteMode& mode) {
  const auto& target_columns = mode.target_columns;
  enum class Role : uint8_t { kKept, kWritten, kKey };
  const std::vector<Field>& columns = table.schema().columns;
  std::vector<Role> roles(columns.size(), target_columns.empty() ? Role::kWritten : Role::kKept);
  for (const int32_t target : target_columns) {
    if (target < 0 || std::cmp_greater_equal(target, client_width)) {
      return Error(kBadTargets, "target column {} is not among the {} columns of the rows", target, client_width);
    }
    roles[target] = Role::kWritten;
  }
  for (const int32_t key : table.primary_key) {
    if (roles[key] == Role::kKept) {
      return Error(kBadTargets, "the target columns must include primary key column '{}'", columns[key].name);
    }
    roles[key] = Role::kKey;
  }
  // A whole row that overwrites is a copy from elsewhere, and brings its number along.
  const bool is_copy = mode.overwrite && target_columns.empty();
  if (table.auto_increment_column && !is_copy && roles[*table.auto_increment_column] != Role::kKept) {
    return Error(kBadTargets, "a write must name its target columns, and leave out the auto-increment column '{}'",
                 columns[*table.auto_increment_column].name);
  }
  Targets targets;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i] != Role::kKey) (roles[i] == Role::kWritten ? targets.written : targets.kept).push_back(i);
  }
  return targets;
}

// A partial insert leaves the other columns null, and a partial delete its own.
Status CheckAllNullable(const TableInfo& table, const Targets& targets) {
  for (const std::vector<int32_t>* positions : {&targets.kept, &targets.written}) {
    for (const int32_t position : *positions) {
      const Field& column = table.schema().columns[position];
      if (column.type.nullable) continue;
      return Error(kBadTargets, "a partial update needs every column but the key to be nullable, and '{}' is NOT NULL",
                   column.name);
    }
  }
  return {};
}

// Applies the target columns and the delete behaviour around an engine. With no engine, the last write wins.
class TargetedMerger final : public RowMerger {
 public:
  TargetedMerger(const TableInfo& table, Targets targets, DeleteBehavior deletes)
      : table_(table), targets_(std::move(targets)), deletes_(deletes) {}

  Status UseTablesEngine(bool partial) {
    WEIR_ASSIGN_OR_RETURN(engine_, MakeMergeEngine({table_, targets_.written, partial}));
    return {};
  }

  Result<MergeOutcome> Upsert(Row stored, MutableRow row, Arena& arena) override {
    if (stored.empty()) return Insert(row);
    for (const int32_t column : targets_.kept) row[column] = stored[column];
    if (engine_) return engine_->Merge(stored, row, arena);
    const bool key_alone = targets_.written.empty() && !targets_.kept.empty();
    return key_alone ? MergeOutcome::kUnchanged : MergeOutcome::kWritten;
  }

  Result<MergeOutcome> Delete(Row stored, MutableRow row) override {
    if (deletes_ == DeleteBehavior::kDisable) {
      return Error(ErrorCode::kDeletionDisabled, "table {} refuses deletes: its table.delete.behavior is DISABLE",
                   table_.path);
    }
    if (deletes_ == DeleteBehavior::kIgnore || stored.empty()) return MergeOutcome::kUnchanged;
    if (std::ranges::all_of(targets_.kept, [&](int32_t column) { return stored[column].is_null(); })) {
      return MergeOutcome::kDeleted;
    }
    std::ranges::copy(stored, row.begin());
    for (const int32_t column : targets_.written) row[column] = Value();
    return MergeOutcome::kWritten;
  }

  bool replaces_rows() const override { return !engine_ && targets_.kept.empty(); }

 private:
  Result<MergeOutcome> Insert(MutableRow row) {
    if (engine_) {
      WEIR_RETURN_IF_ERROR(engine_->Admit(row));
    } else {
      for (const int32_t column : targets_.kept) row[column] = Value();
    }
    return MergeOutcome::kWritten;
  }

  const TableInfo& table_;
  Targets targets_;
  DeleteBehavior deletes_;
  std::unique_ptr<MergeEngine> engine_;
};

}  // namespace

Result<std::unique_ptr<RowMerger>> RowMerger::Make(const TableInfo& table, SchemaId written_with,
                                                   const WriteMode& mode) {
  const Schema* schema = table.FindSchema(written_with);
  if (schema == nullptr)
    return Error(ErrorCode::kSchemaNotExist, "table {} has no schema {}", table.path, written_with);
  WEIR_ASSIGN_OR_RETURN(const Targets targets, SplitColumns(table, schema->columns.size(), mode));

  const bool has_engine = !mode.overwrite && !table.options.merge_engine.empty();
  // With no engine, to name every column is to name none.
  const bool partial = has_engine ? !mode.target_columns.empty() : !targets.kept.empty();
  auto merger = std::make_unique<TargetedMerger>(
      table, targets, mode.overwrite ? DeleteBehavior::kAllow : table.options.delete_behavior);
  if (has_engine) WEIR_RETURN_IF_ERROR(merger->UseTablesEngine(partial));
  if (partial) WEIR_RETURN_IF_ERROR(CheckAllNullable(table, targets));
  return merger;
}

}  // namespace weir
