#include "weir/lake/iceberg/row_index.h"

#include <numeric>

namespace weir::lake::iceberg {

Status VisitKeys(Storage& storage, const Layout& layout, const File& file, const Positions& deleted,
                 absl::FunctionRef<Status(const Keys&, std::span<const uint32_t>)> visit) {
  std::vector<int32_t> columns(layout.key_columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  return LiveRows::Visit(storage, file, layout.Project(layout.key_columns), deleted,
                         [&](const Batch& rows, std::span<const uint32_t> positions) -> Status {
                           WEIR_ASSIGN_OR_RETURN(const Keys keys, Keys::Of(*rows, columns));
                           return visit(keys, positions);
                         });
}

Result<std::shared_ptr<RowIndex>> RowIndex::Build(Storage& storage, const Layout& layout, KeyStore& store,
                                                  const Bucket& bucket) {
  std::vector<const File*> files = bucket.FilesOf(Content::kData);
  std::ranges::sort(files, {}, &File::sequence);
  WEIR_ASSIGN_OR_RETURN(Positions deleted, FindPositionDeletes(storage, bucket, files));
  WEIR_RETURN_IF_ERROR(AddEqualityDeletes(storage, layout, store, bucket, deleted));
  WEIR_ASSIGN_OR_RETURN(std::unique_ptr<KeyMap> places, store.NewMap());
  auto index = std::make_shared<RowIndex>(std::move(places));
  for (const File* file : files) {
    const auto gone = deleted.find(file->path);
    if (gone != deleted.end() && std::cmp_equal(gone->second.cardinality(), file->row_count)) continue;
    WEIR_RETURN_IF_ERROR(VisitKeys(storage, layout, *file, deleted, [&](const Keys& keys, auto positions) {
      return index->Place(keys, file->path, positions);
    }));
  }
  return index;
}

Status RowIndex::Displace(const Keys& keys, std::span<const int64_t> which, Positions& positions) {
  std::vector<std::string_view> wanted(which.size());
  std::ranges::transform(which, wanted.begin(), [&](int64_t row) { return keys[row]; });
  WEIR_ASSIGN_OR_RETURN(const std::vector<std::optional<uint64_t>> places, places_->Find(wanted));
  std::map<uint32_t, roaring::Roaring> by_file;
  for (const std::optional<uint64_t>& place : places) {
    if (place) by_file[*place >> 32].add(static_cast<uint32_t>(*place));
  }
  for (const auto& [number, found] : by_file) {
    const auto file = files_.find(number);
    if (file == files_.end()) return Error(ErrorCode::kStorage, "the index of Iceberg keys names a file that is gone");
    positions[file->second.path] |= found;
    file->second.live_rows -= static_cast<int64_t>(found.cardinality());
  }
  return {};
}

Status RowIndex::Remove(const Keys& keys, std::span<const int64_t> which) {
  std::vector<KeyMap::Change> changes(which.size());
  for (size_t i = 0; i < which.size(); ++i) changes[i].key = keys[which[i]];
  return places_->Apply(changes);
}

Status RowIndex::Place(const Keys& keys, const std::string& path, std::span<const uint32_t> positions) {
  const auto [known, is_new] = numbers_.try_emplace(path, next_number_);
  if (is_new) files_[next_number_++].path = path;
  files_[known->second].live_rows += std::ssize(positions);
  std::vector<KeyMap::Change> changes(positions.size());
  for (size_t row = 0; row < positions.size(); ++row) {
    changes[row] = {keys[row], uint64_t{known->second} << 32 | positions[row]};
  }
  return places_->Apply(changes);
}

void RowIndex::Forget(const std::string& path) {
  if (const auto known = numbers_.extract(path)) files_.erase(known.mapped());
}

bool RowIndex::HasRowsIn(const std::string& path) const {
  const auto known = numbers_.find(path);
  return known != numbers_.end() && files_.at(known->second).live_rows > 0;
}

}  // namespace weir::lake::iceberg
