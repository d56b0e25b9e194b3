#include "weir/lake/paimon/compaction.h"

#include "weir/lake/paimon/tiers.h"

namespace weir::lake::paimon {
namespace {

using Files = std::vector<FilePointer>;

// In files of the target size.
constexpr uint64_t kLargeRun = 2;
constexpr uint64_t kLargestSortedMerge = 4;
constexpr uint64_t kLargestLogMerge = 2;
// A log's files are read one after another, so this limits only the time.
constexpr uint64_t kMostLogFiles = 1000;

// What a file's reader holds for a column, and how much larger the file is once decoded.
constexpr uint64_t kLeastColumnBytes = 16 * kKiB;
constexpr uint64_t kMostColumnBytes = 2 * kMiB;
constexpr uint64_t kExpansion = 4;

uint64_t SizeOf(std::span<const FilePointer> files) {
  uint64_t size_bytes = 0;
  for (const FilePointer& file : files) size_bytes += file->size_bytes;
  return size_bytes;
}

struct Run {
  int32_t level = 0;
  Files files;  // By key.
  Piece piece;
};

// Oldest first.
std::vector<Run> RunsOf(const Layout& layout, const Contents::Bucket& bucket) {
  Files files(bucket.files.begin(), bucket.files.end());
  std::ranges::sort(files, [&layout](const FilePointer& left, const FilePointer& right) {
    if (left->level != right->level) return left->level > right->level;
    if (left->level == 0) return left->last_sequence < right->last_sequence;
    return layout.keys.Compare(left->first_key, right->first_key) < 0;
  });
  const uint64_t columns = layout.first_value_column() + layout.values.size();
  std::vector<Run> runs;
  for (FilePointer& file : files) {
    if (file->level == 0 || runs.empty() || runs.back().level != file->level) runs.push_back({file->level});
    Piece& piece = runs.back().piece;
    piece.size += file->size_bytes;
    piece.memory_bytes =
        std::max(piece.memory_bytes,
                 std::clamp(kExpansion * file->size_bytes, columns * kLeastColumnBytes, columns * kMostColumnBytes));
    runs.back().files.push_back(std::move(file));
  }
  return runs;
}

// The file of `newer` that meets the fewest bytes of `older` for its size, with what it meets.
Merge SinkOneFile(const Layout& layout, const Run& older, const Run& newer) {
  Merge best{.level = older.level};
  double best_cost = 0;
  auto first = older.files.begin();
  for (const FilePointer& file : newer.files) {
    first = std::find_if(first, older.files.end(), [&](const FilePointer& below) {
      return layout.keys.Compare(below->last_key, file->first_key) >= 0;
    });
    const Files met(first, std::find_if(first, older.files.end(), [&](const FilePointer& below) {
                      return layout.keys.Compare(below->first_key, file->last_key) > 0;
                    }));
    const double cost = static_cast<double>(SizeOf(met)) / static_cast<double>(file->size_bytes + 1);
    if (!best.runs.empty() && cost >= best_cost) continue;
    best.runs = {met, {file}};
    best_cost = cost;
  }
  return best;
}

std::optional<Merge> PlanSortedMerge(const Layout& layout, const Contents::Bucket& bucket, size_t memory_bytes) {
  const Options& options = layout.options;
  const std::vector<Run> runs = RunsOf(layout, bucket);
  size_t deep_count = 0;  // Through the newest large run that has a level above it.
  for (size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].level > 1 && runs[i].piece.size > kLargeRun * options.target_file_bytes) deep_count = i + 1;
  }

  for (size_t i = 0; i < deep_count && i + 1 < runs.size(); ++i) {
    const Run& newer = runs[i + 1];
    // Readers take a bucket that has a single level in the order of its manifest entries, and Fluss's union read needs
    // that to be the order of the keys. Only a merge of everything lists them so.
    const bool leaves_one_level = runs.size() == 2 && newer.files.size() == 1;
    if (newer.level == 0 || leaves_one_level || !IsOutgrown(runs[i].piece.size, newer.piece.size)) continue;
    Merge merge = SinkOneFile(layout, runs[i], newer);
    merge.drops_retractions = i == 0;
    return merge;
  }

  std::vector<Piece> pieces;
  for (const Run& run : std::span(runs).subspan(deep_count)) pieces.push_back(run.piece);
  const std::optional<Window> window = PickWindow(
      pieces,
      {static_cast<size_t>(options.fewest_to_merge), kLargestSortedMerge * options.target_file_bytes, memory_bytes});
  if (!window) return std::nullopt;
  const size_t first = deep_count + window->first;
  Merge merge{.level = first == 0 ? std::max<int32_t>(options.level_count - 1, runs[0].level)
                                  : std::max(runs[first - 1].level - 1, 0),
              .drops_retractions = first == 0};
  for (size_t i = first; i < deep_count + window->end; ++i) merge.runs.push_back(runs[i].files);
  return merge;
}

// The files that hold each of Weir's buckets, or all of them if that is not kept, in the order of their rows. Files
// whose place in that order is unknown are left out.
std::map<int32_t, Files> StreamsOf(const Layout& layout, const Contents::Bucket& bucket) {
  std::map<int32_t, Files> streams;
  if (layout.has_bucket_key() || !layout.schema.has_system_columns()) {
    Files& files = streams[0] = {bucket.files.begin(), bucket.files.end()};
    std::ranges::sort(files, [](const auto& left, const auto& right) { return IsWrittenBefore(*left, *right); });
    return streams;
  }
  std::multimap<LogRange, FilePointer> ranges;
  for (const FilePointer& file : bucket.files) {
    if (const std::optional<LogRange> range = LogRange::Of(layout, *file)) ranges.emplace(*range, file);
  }
  for (const auto& [range, file] : ranges) streams[range.bucket].push_back(file);
  return streams;
}

std::vector<Merge> PlanLogMerges(const Layout& layout, const Contents::Bucket& bucket) {
  const Options& options = layout.options;
  const auto is_full = [&options](const FilePointer& file) {
    return static_cast<uint64_t>(file->size_bytes) >= options.target_file_bytes / 4 * 3;
  };
  std::vector<Merge> merges;
  for (const auto& [id, files] : StreamsOf(layout, bucket)) {
    for (auto first = files.begin(); first != files.end();) {
      const auto end = std::find_if(first, files.end(), is_full);
      std::vector<Piece> pieces;
      for (const FilePointer& file : std::span(first, end))
        pieces.push_back({static_cast<uint64_t>(file->size_bytes), 1});
      // No more will come to those before a full file.
      const size_t fewest = end == files.end() ? options.fewest_to_merge : 2;
      if (const auto window =
              PickWindow(pieces, {fewest, kLargestLogMerge * options.target_file_bytes, kMostLogFiles})) {
        merges.push_back({.runs = {Files(first + window->first, first + window->end)}});
      }
      first = std::find_if_not(end, files.end(), is_full);
    }
  }
  return merges;
}

}  // namespace

uint64_t Merge::size_bytes() const {
  uint64_t sum = 0;
  for (const Files& run : runs) sum += SizeOf(run);
  return sum;
}

std::vector<std::vector<FilePointer>> SortedRunsOf(const Layout& layout, const Contents::Bucket& bucket) {
  std::vector<Files> runs;
  for (Run& run : RunsOf(layout, bucket)) runs.push_back(std::move(run.files));
  return runs;
}

std::vector<Merge> PlanMerges(const Layout& layout, const Contents::Bucket& bucket, size_t memory_bytes) {
  if (!layout.has_primary_key()) return PlanLogMerges(layout, bucket);
  std::optional<Merge> merge = PlanSortedMerge(layout, bucket, memory_bytes);
  return merge ? std::vector{*std::move(merge)} : std::vector<Merge>();
}

}  // namespace weir::lake::paimon
