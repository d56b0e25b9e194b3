#include "weir/lake/iceberg/hadoop_metastore.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "weir/lake/iceberg/document.h"
#include "weir/lake/iceberg/options.h"

namespace weir::lake::iceberg {
namespace {

constexpr std::string_view kHint = "version-hint.text";
// A version's token is the start of its file, which has the time of the commit whichever library wrote it.
constexpr size_t kTokenBytes = 512;
// At catching up with another writer.
constexpr int kAttempts = 5;

std::optional<int64_t> VersionOf(std::string_view path, std::string_view suffix = ".metadata.json") {
  path.remove_prefix(path.rfind('/') + 1);
  int64_t version = 0;
  const bool matches = absl::ConsumePrefix(&path, "v") && absl::ConsumeSuffix(&path, suffix) &&
                       absl::SimpleAtoi(path, &version) && version > 0 && version < INT64_MAX;
  return matches ? std::optional(version) : std::nullopt;
}

// One table's metadata folder.
//
// Old versions are removed in order, so a version's name has been used before only if the one below it is gone. That is
// how a writer that was paused learns that the free name it finds is not the next.
class Versions {
 public:
  explicit Versions(const Location& table) : table_(table), folder_(table / "metadata") {}

  const std::string& table_uri() const { return table_.uri(); }

  Result<std::optional<MetadataText>> ReadHighest() const {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> versions, List());
      if (versions.empty()) return std::nullopt;
      WEIR_ASSIGN_OR_RETURN(std::optional<MetadataText> text, Read(versions.back()));
      if (text) return text;
    }
    return Error(ErrorCode::kStorage, "the versions in {} change faster than they can be read", folder_.uri());
  }

  // Without a listing, if the hint is right.
  Result<std::optional<MetadataText>> ReadHinted() const {
    WEIR_ASSIGN_OR_RETURN(const std::optional<int64_t> hinted, ReadHint());
    if (!hinted) return ReadHighest();
    WEIR_ASSIGN_OR_RETURN(const bool is_stale, Has(*hinted + 1));
    if (is_stale) return ReadHighest();
    WEIR_ASSIGN_OR_RETURN(std::optional<MetadataText> text, Read(*hinted));
    if (!text) return ReadHighest();
    return text;
  }

  // Makes `document` the version after `base`, of which only the location and the token matter, or else the first.
  Result<Metadata> Publish(const Metadata* base, Json document) const {
    const int64_t version = base == nullptr ? 1 : *VersionOf(base->location) + 1;
    const std::string text = document.dump(-1, ' ', false, Json::error_handler_t::replace);
    Metadata published{FileOf(version).uri(), std::move(document), text.substr(0, kTokenBytes)};

    WEIR_ASSIGN_OR_RETURN(const bool had_base, base == nullptr ? true : IsThere(*base));
    if (!had_base) return Conflict();
    WEIR_ASSIGN_OR_RETURN(const bool created, FileOf(version).PutIfAbsent(text));
    if (!created) return Conflict();
    WEIR_ASSIGN_OR_RETURN(const bool has_base, base == nullptr ? false : IsThere(*base));
    if (!has_base) {
      WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> versions, List());
      if (versions.empty() || versions.back() != version) {
        WEIR_RETURN_IF_ERROR(FileOf(version).Remove());
        return Conflict();
      }
    }

    WEIR_RETURN_IF_ERROR(WriteHint(version));
    return published;
  }

  Status MendHint() const {
    WEIR_ASSIGN_OR_RETURN(const std::optional<int64_t> hinted, ReadHint());
    WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> versions, List());
    if (versions.empty()) return {};
    // Hadoop's local file system leaves a checksum beside a file, and would refuse the next hint for not matching it.
    const Location checksum = folder_ / fmt::format(".{}.crc", kHint);
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> left, checksum.Get());
    if (left) WEIR_RETURN_IF_ERROR(checksum.Remove());
    return hinted == versions.back() ? Status() : WriteHint(versions.back());
  }

  Status RemoveBelow(int64_t oldest) const {
    WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> versions, List());
    for (const int64_t version : versions) {
      if (version < oldest) WEIR_RETURN_IF_ERROR(FileOf(version).Remove());
    }
    return {};
  }

  // Without a listing, if the versions below it have gone.
  Status RemoveThrough(int64_t version) const {
    WEIR_ASSIGN_OR_RETURN(const bool has_older, Has(version - 1));
    return has_older ? RemoveBelow(version + 1) : FileOf(version).Remove();
  }

 private:
  Location FileOf(int64_t version) const { return folder_ / fmt::format("v{}.metadata.json", version); }

  // In order.
  Result<std::vector<int64_t>> List() const {
    WEIR_ASSIGN_OR_RETURN(const std::vector<ObjectInfo> files, folder_.List());
    std::vector<int64_t> versions;
    for (const ObjectInfo& file : files) {
      if (VersionOf(file.name, ".gz.metadata.json")) {
        return Error(ErrorCode::kCorruptRecord, "{}/{} is compressed, which Weir does not support", folder_.uri(),
                     file.name);
      }
      if (const std::optional<int64_t> version = VersionOf(file.name)) versions.push_back(*version);
    }
    std::ranges::sort(versions);
    return versions;
  }

  Result<std::optional<MetadataText>> Read(int64_t version) const {
    const Location file = FileOf(version);
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, file.Get());
    if (!bytes) return std::nullopt;
    return MetadataText{file.uri(), std::string(bytes->view())};
  }

  Result<bool> Has(int64_t version, std::string_view start = "{") const {
    const Result<Buffer> found = FileOf(version).Read(start.size(), 0, start.size());
    if (found.ok()) return found->view() == start;
    if (found.error().code() == ErrorCode::kCorruptRecord) return false;
    return found.error();
  }

  Result<bool> IsThere(const Metadata& version) const { return Has(*VersionOf(version.location), version.token); }

  Result<std::optional<int64_t>> ReadHint() const {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Buffer> bytes, (folder_ / kHint).Get());
    if (!bytes) return std::nullopt;
    return VersionOf(fmt::format("v{}", bytes->view()), "");
  }

  // It looks again afterwards, since after a pause it has put back the hint of a writer that went on.
  Status WriteHint(int64_t version) const {
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      WEIR_RETURN_IF_ERROR((folder_ / kHint).Replace(std::to_string(version)));
      WEIR_ASSIGN_OR_RETURN(const bool is_followed, Has(version + 1));
      WEIR_ASSIGN_OR_RETURN(const bool is_there, Has(version));
      if (is_there && !is_followed) break;
      WEIR_ASSIGN_OR_RETURN(const std::vector<int64_t> versions, List());
      if (versions.empty()) break;
      version = versions.back();
    }
    return {};
  }

  Error Conflict() const {
    return Error(ErrorCode::kStorage, "another writer has changed the Iceberg table at {}", table_.uri());
  }

  const Location table_;
  const Location folder_;
};

// The oldest version that must stay: those in the metadata log do.
Result<int64_t> OldestKept(const Metadata& current) {
  return ReadingJson(current.location, [&]() -> Result<int64_t> {
    WEIR_ASSIGN_OR_RETURN(const Options options, Options::Parse(PropertiesOf(current.document)));
    if (!options.delete_old_versions) return 0;
    return *VersionOf(current.location) - std::ssize(ItemsAt(current.document, "metadata-log"));
  });
}

class HadoopMetastore final : public Metastore {
 public:
  HadoopMetastore(Location warehouse, const Clock& clock) : warehouse_(std::move(warehouse)), clock_(clock) {}

  Result<std::optional<Metadata>> Load(const TablePath& path) override {
    WEIR_ASSIGN_OR_RETURN(std::optional<MetadataText> text, VersionsOf(path).ReadHighest());
    if (!text) return std::nullopt;
    Result<Json> document = ParseJson(text->json);
    if (!document.ok()) return document.error().In("{}", text->location);
    return Metadata{std::move(text->location), *std::move(document), text->json.substr(0, kTokenBytes)};
  }

  Result<std::optional<MetadataText>> LoadText(const TablePath& path) override {
    const auto is_folder_name = [](std::string_view name) {
      return !name.empty() && name.size() <= 255 && name != "." && name != ".." &&
             name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
    };
    if (!is_folder_name(path.database) || !is_folder_name(path.table)) return std::nullopt;
    return VersionsOf(path).ReadHinted();
  }

  // A commit on top of anything but `base` is refused, so nothing newer could be of use.
  Result<Metadata> Refresh(const TablePath& /*path*/, Metadata&& base) override { return std::move(base); }

  Status Mend(const TablePath& path) override { return VersionsOf(path).MendHint(); }

  Status RemoveOldVersions(const TablePath& path, const Metadata& current) override {
    WEIR_ASSIGN_OR_RETURN(const int64_t oldest, OldestKept(current));
    return VersionsOf(path).RemoveBelow(oldest);
  }

  Result<Metadata> Create(const TablePath& path, const Json& request) override {
    const Versions versions = VersionsOf(path);
    return versions.Publish(nullptr, NewDocument(request, versions.table_uri(), clock_.Now()));
  }

  // The new table is the old one's next version, so it takes the name at one stroke, and stops the old one's writer.
  Result<Metadata> Supplant(const TablePath& path, const Metadata& old, const TablePath& aside,
                            const Json& request) override {
    WEIR_ASSIGN_OR_RETURN(const std::optional<Metadata> earlier_copy, Load(aside));
    if (earlier_copy && ItemsAt(earlier_copy->document, "table-uuid") != ItemsAt(old.document, "table-uuid")) {
      return Error(ErrorCode::kLakeTableAlreadyExist,
                   "the dropped table that has the name {} in the lake cannot be kept as {}, which is taken", path,
                   aside);
    }
    const Versions copies = VersionsOf(aside);
    Json copy = old.document;
    copy["location"] = copies.table_uri();
    copy["metadata-log"] = Json::array();
    WEIR_RETURN_IF_ERROR(copies.Publish(earlier_copy ? &*earlier_copy : nullptr, std::move(copy)));

    const Versions versions = VersionsOf(path);
    return versions.Publish(&old, NewDocument(request, versions.table_uri(), clock_.Now()));
  }

  Result<Metadata> Commit(const TablePath& path, Metadata base, const Json& /*requirements*/,
                          const Json& updates) override {
    WEIR_ASSIGN_OR_RETURN(const int64_t oldest_before, OldestKept(base));
    WEIR_ASSIGN_OR_RETURN(Json document, ReadingJson(base.location, [&] { return Advance(base, updates); }));
    const Versions versions = VersionsOf(path);
    WEIR_ASSIGN_OR_RETURN(Metadata next, versions.Publish(&base, std::move(document)));

    WEIR_ASSIGN_OR_RETURN(const int64_t oldest, OldestKept(next));
    if (oldest > oldest_before) {
      const bool is_one = oldest_before > 0 && oldest == oldest_before + 1;
      // The commit stands either way, and RemoveOldVersions() reports a cause that lasts.
      std::ignore = is_one ? versions.RemoveThrough(oldest_before) : versions.RemoveBelow(oldest);
    }
    return next;
  }

 private:
  Versions VersionsOf(const TablePath& path) const { return Versions(warehouse_ / path.database / path.table); }

  // Takes the document of `base`.
  Result<Json> Advance(Metadata& base, const Json& updates) const {
    Json document = std::move(base.document);
    const int64_t before = document.at("last-updated-ms");
    document["last-updated-ms"] = std::max(before, ToEpochMillis(clock_.Now()));
    for (const Json& update : updates) ApplyUpdate(update, document);

    WEIR_ASSIGN_OR_RETURN(const Options options, Options::Parse(PropertiesOf(document)));
    Json& log = document["metadata-log"];
    log.push_back({{"metadata-file", base.location}, {"timestamp-ms", before}});
    log.erase(log.begin(), log.end() - std::min(log.size(), options.old_versions));
    return document;
  }

  const Location warehouse_;
  const Clock& clock_;
};

}  // namespace

Result<std::unique_ptr<Metastore>> MakeHadoopMetastore(const CatalogContext& context) {
  const auto uri = context.settings.find("warehouse");
  if (uri == context.settings.end()) return Error(ErrorCode::kInvalidConfig, "datalake.iceberg.warehouse is not set");
  WEIR_ASSIGN_OR_RETURN(Location warehouse, context.storage.Locate(uri->second));
  return std::make_unique<HadoopMetastore>(std::move(warehouse), context.clock);
}

}  // namespace weir::lake::iceberg
