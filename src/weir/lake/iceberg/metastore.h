// lake/iceberg/metastore.h: where a table's metadata JSON lives: in the warehouse, or with a REST catalog.
//
// Requests have the shapes that Iceberg's REST specification gives them. Calls block, and are thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "weir/lake/files/avro.h"
#include "weir/lake/iceberg/iceberg.h"

namespace weir::lake::iceberg {

// One version of a table.
struct Metadata {
  std::string location;  // Of its file.
  Json document;
  std::string token;  // The metastore's own, to know this version again.
};

class Metastore {
 public:
  virtual ~Metastore() = default;

  // Nothing if there is no such table or namespace. It writes nothing.
  virtual Result<std::optional<Metadata>> Load(const TablePath& path) = 0;
  // The same, for one who only passes it on.
  virtual Result<std::optional<MetadataText>> LoadText(const TablePath& path) {
    WEIR_ASSIGN_OR_RETURN(std::optional<Metadata> loaded, Load(path));
    if (!loaded) return std::nullopt;
    return MetadataText{std::move(loaded->location), loaded->document.dump()};
  }
  // `base` with what others have committed since, for updates whose safety no requirement can express.
  virtual Result<Metadata> Refresh(const TablePath& path, Metadata&& /*base*/) {
    WEIR_ASSIGN_OR_RETURN(std::optional<Metadata> loaded, Load(path));
    if (!loaded) return Error(ErrorCode::kStorage, "the Iceberg table {} is gone from its catalog", path);
    return *std::move(loaded);
  }
  // Shows readers the last commit, which a writer that was killed may not have done.
  virtual Status Mend(const TablePath& /*path*/) { return {}; }
  // Those that `current` no longer lists, and that a commit did not get to remove.
  virtual Status RemoveOldVersions(const TablePath& /*path*/, const Metadata& /*current*/) { return {}; }

  // `request` is a CreateTableRequest with `name`, `schema`, `partition-spec`, `write-order` and `properties`. The
  // metastore chooses the location, may renumber the fields, and creates the namespace if need be. If the table exists
  // it fails with kStorage.
  virtual Result<Metadata> Create(const TablePath& path, const Json& request) = 0;
  // Keeps the table `old` readable as `aside`, with none of its data moved, and creates another in its place. After a
  // crash, `path` has the old table, the new one or none.
  virtual Result<Metadata> Supplant(const TablePath& path, const Metadata& old, const TablePath& aside,
                                    const Json& request) = 0;

  // Applies an array of TableUpdate if an array of TableRequirement holds, and gives the version that results. Both
  // were made from `base`, and a metastore may refuse them on top of any other version. A refusal is kStorage. It is
  // never retried, and after a failure it may or may not have happened.
  virtual Result<Metadata> Commit(const TablePath& path, Metadata base, const Json& requirements,
                                  const Json& updates) = 0;
};

// Makes the metastore of one value of the setting `type`. It does no I/O, and fails with kInvalidConfig.
using MakeMetastore = Result<std::unique_ptr<Metastore>> (*)(const CatalogContext& context);

}  // namespace weir::lake::iceberg
