#include "weir/lake/storage/location.h"

#include <algorithm>

#include <absl/strings/strip.h>

#include "weir/base/file.h"
#include "weir/remote/open_store.h"

namespace weir::lake {
namespace {

using Kind = StoreUri::Kind;

Result<std::vector<ObjectInfo>> Sorted(Result<std::vector<ObjectInfo>> listing) {
  if (listing.ok()) std::ranges::sort(*listing);
  return listing;
}

std::string_view WithoutFinalSlashes(std::string_view text) { return text.substr(0, text.find_last_not_of('/') + 1); }

// The rest of `path`, if it is `folder` or lies in it.
std::optional<std::string_view> Within(std::string_view folder, std::string_view path) {
  if (!absl::ConsumePrefix(&path, folder)) return std::nullopt;
  return path.empty() || absl::ConsumePrefix(&path, "/") ? std::optional(path) : std::nullopt;
}

}  // namespace

Location Location::operator/(std::string_view relative) const {
  relative = WithoutFinalSlashes(relative);
  if (relative.empty()) return *this;
  return {*store_, name_.empty() ? std::string(relative) : JoinPath(name_, relative), JoinPath(uri_, relative)};
}

Result<std::optional<Buffer>> Location::Get() const { return store_->Get(name_); }

Result<Buffer> Location::Read(uint64_t file_bytes, uint64_t position, size_t size_bytes) const {
  if (position > file_bytes || size_bytes > file_bytes - position) {
    return Error(ErrorCode::kCorruptRecord, "{} has {} bytes, so none are {} long at {}", uri_, file_bytes, size_bytes,
                 position);
  }
  return store_->Read({name_, file_bytes}, position, size_bytes);
}

Result<std::unique_ptr<Upload>> Location::Create() const { return store_->Create(name_); }
Status Location::Put(std::string_view bytes) const { return store_->Put(name_, bytes); }
Status Location::Replace(std::string_view bytes) const { return store_->Replace(name_, bytes); }
Result<bool> Location::PutIfAbsent(std::string_view bytes) const { return store_->PutIfAbsent(name_, bytes); }
Result<std::vector<ObjectInfo>> Location::List() const { return Sorted(store_->List(name_)); }
Result<std::vector<ObjectInfo>> Location::ListAll() const { return Sorted(store_->ListAll(name_)); }
Status Location::Remove() const { return store_->Remove(name_); }

Status Location::MoveTo(const Location& target) const {
  if (store_ != target.store_ || name_.empty() || Within(name_, target.name_)) {
    return Error(ErrorCode::kInvalidConfig, "cannot move {} to {}, which is within it or in another store", uri_,
                 target.uri_);
  }
  return store_->Move(name_, target.name_);
}

Storage::Storage(FileSystem& files, StoreSettings settings, const std::optional<std::string>& warehouse)
    : files_(files), settings_(std::move(settings)) {
  const Result<StoreUri> parsed = StoreUri::Parse(warehouse.value_or(""));
  if (parsed.ok() && parsed->kind == Kind::kFolder) warehouse_folder_ = parsed->root;
}

Result<Location> Storage::Locate(std::string_view uri) {
  WEIR_ASSIGN_OR_RETURN(StoreUri store, StoreUri::Parse(uri));
  WEIR_RETURN_IF_ERROR(settings_.CheckFor(store));

  // One store serves a whole bucket, the warehouse's folder, or all other folders.
  const std::string path = store.root;
  if (store.kind == Kind::kFolder) {
    if (!store.text.starts_with('/')) uri = path;
    store.root = Within(warehouse_folder_, path) ? warehouse_folder_ : "";
  } else {
    store.root = path.substr(0, path.find('/'));
    store.text.resize(store.text.size() - (path.size() - store.root.size()));
  }
  // A scheme may have several spellings.
  const std::string place = store.kind == Kind::kFolder ? store.root : Endpoint::Of(store.text).rest;

  const std::scoped_lock lock(mutex_);
  std::unique_ptr<ObjectStore>& opened = stores_[fmt::format("{}:{}", static_cast<int>(store.kind), place)];
  if (!opened) {
    opened = store.kind == Kind::kFolder
                 ? MakeFolderStore(files_, store.root.empty() ? "/" : store.root, LostRoot::kIsFailure)
                 : OpenStore(files_, store, settings_);
  }
  return Location(*opened, std::string(*Within(store.root, path)), std::string(WithoutFinalSlashes(uri)));
}

}  // namespace weir::lake
