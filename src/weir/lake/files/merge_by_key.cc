// MergeByKey(), of keys.h.
//
// It goes in steps. The lowest of the last keys of the runs' batches is the step's limit: every row up to it is at
// hand, so those rows are merged, and at least one batch is used up.
#include <algorithm>
#include <ranges>

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include "weir/lake/files/keys.h"

namespace weir::lake {
namespace {

struct Run {
  std::unique_ptr<BatchReader> reader;
  Batch rows;  // Null before the first and after the last.
  Keys keys;
  int64_t next = 0;  // The first of the rows that is not merged yet.

  std::string_view last_key() const { return keys[keys.size() - 1]; }
};

// What is left of one run's rows in a step.
struct Cursor {
  std::string_view key;
  const Keys* keys;
  const int64_t* sequences;  // Null if there is no such column.
  int64_t row;
  int64_t end;
  int64_t shift;  // From a row of the run's batch to its place among the step's rows.
};

class Merger final : public BatchReader {
 public:
  Merger(std::vector<std::unique_ptr<BatchReader>> runs, std::vector<int32_t> key_columns,
         std::optional<int32_t> sequence_column)
      : key_columns_(std::move(key_columns)), sequence_column_(sequence_column) {
    for (auto& run : runs) runs_.push_back({.reader = std::move(run)});
  }

  Result<Batch> Next() override {
    for (Run& run : runs_) {
      if (run.next == run.keys.size()) WEIR_RETURN_IF_ERROR(Refill(run));
    }
    std::erase_if(runs_, [](const Run& run) { return !run.rows; });
    if (runs_.empty()) return Batch();

    const std::string_view limit = std::ranges::min_element(runs_, {}, &Run::last_key)->last_key();
    std::vector<Batch> parts;
    std::vector<Cursor> cursors;
    int64_t row_count = 0;
    for (Run& run : runs_) {
      const auto left = std::views::iota(run.next, run.keys.size());
      const int64_t count =
          std::ranges::upper_bound(left, limit, {}, [&run](int64_t row) { return run.keys[row]; }) - left.begin();
      if (count == 0) continue;
      parts.push_back(run.rows->Slice(run.next, count));
      const int64_t* sequences =
          sequence_column_ ? run.rows->column_data(*sequence_column_)->GetValues<int64_t>(1) : nullptr;
      cursors.push_back({run.keys[run.next], &run.keys, sequences, run.next, run.next + count, row_count - run.next});
      run.next += count;
      row_count += count;
    }
    if (parts.size() == 1) return parts[0];
    WEIR_ASSIGN_OR_RETURN(const Batch rows, Concatenate(parts));
    return TakeRows(rows, Winners(cursors, row_count));
  }

 private:
  Status Refill(Run& run) const {
    WEIR_ASSIGN_OR_RETURN(run.rows, run.reader->Next());
    if (!run.rows) return {};
    WEIR_ASSIGN_OR_RETURN(Keys keys, Keys::Of(*run.rows, key_columns_));
    bool is_ordered = run.keys.size() == 0 || run.last_key() < keys[0];
    for (int64_t row = 1; row < keys.size(); ++row) is_ordered &= keys[row - 1] < keys[row];
    if (!is_ordered) return Error(ErrorCode::kCorruptRecord, "rows that should be in key order, one a key, are not");
    run.keys = std::move(keys);
    run.next = 0;
    return {};
  }

  // The place of the row that stays of each key, in order.
  static std::vector<int64_t> Winners(std::span<Cursor> cursors, int64_t row_count) {
    // Of one key's rows, the winner comes first. The cursors lie in the order of their runs.
    const auto is_later = [](const Cursor* left, const Cursor* right) {
      if (const int comparison = left->key.compare(right->key); comparison != 0) return comparison > 0;
      if (left->sequences && left->sequences[left->row] != right->sequences[right->row]) {
        return left->sequences[left->row] < right->sequences[right->row];
      }
      return left < right;
    };
    std::vector<Cursor*> heap;
    for (Cursor& cursor : cursors) heap.push_back(&cursor);
    std::ranges::make_heap(heap, is_later);
    std::vector<int64_t> winners;
    winners.reserve(row_count);
    std::string_view last_key;
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, is_later);
      Cursor& first = *heap.back();
      heap.pop_back();
      // A long run beside short ones stays first for many rows, and needs no heap for them.
      do {
        if (winners.empty() || first.key != last_key) winners.push_back(first.row + first.shift);
        last_key = first.key;
        if (++first.row == first.end) break;
        first.key = (*first.keys)[first.row];
      } while (heap.empty() || is_later(heap.front(), &first));
      if (first.row == first.end) continue;
      heap.push_back(&first);
      std::ranges::push_heap(heap, is_later);
    }
    return winners;
  }

  std::vector<Run> runs_;
  const std::vector<int32_t> key_columns_;
  const std::optional<int32_t> sequence_column_;
};

}  // namespace

std::unique_ptr<BatchReader> MergeByKey(std::vector<std::unique_ptr<BatchReader>> runs,
                                        std::vector<int32_t> key_columns, std::optional<int32_t> sequence_column) {
  return std::make_unique<Merger>(std::move(runs), std::move(key_columns), sequence_column);
}

}  // namespace weir::lake
