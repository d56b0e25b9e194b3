// lake/iceberg/row_index.h: where each key of one bucket has its row, so that an update need not look for it.
//
// It is changed ahead of the commit that makes it true. So a writer takes it from its Bucket, which gets it back only
// with that commit; in any other event it is dropped, and built again when it is next needed.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "weir/lake/files/keys.h"
#include "weir/lake/iceberg/deletes.h"

namespace weir::lake::iceberg {

// Reads only the key columns of a file, and passes each batch of keys with their positions.
Status VisitKeys(Storage& storage, const Layout& layout, const File& file, const Positions& deleted,
                 absl::FunctionRef<Status(const Keys&, std::span<const uint32_t>)> visit);

// For one thread at a time.
class RowIndex {
 public:
  explicit RowIndex(std::unique_ptr<KeyMap> places) : places_(std::move(places)) {}
  static Result<std::shared_ptr<RowIndex>> Build(Storage& storage, const Layout& layout, KeyStore& store,
                                                 const Bucket& bucket);

  // Adds to `positions` the rows that those of `keys` have, if any. Each key must then be removed or placed anew.
  Status Displace(const Keys& keys, std::span<const int64_t> which, Positions& positions);
  Status Remove(const Keys& keys, std::span<const int64_t> which);
  Status Place(const Keys& keys, const std::string& path, std::span<const uint32_t> positions);
  // Of a file in which no key has its row any more.
  void Forget(const std::string& path);
  bool HasRowsIn(const std::string& path) const;

 private:
  struct DataFile {
    std::string path;
    int64_t live_rows = 0;
  };

  const std::unique_ptr<KeyMap> places_;  // The file's number in the high half, and the position in the low.
  std::map<std::string, uint32_t> numbers_;
  std::map<uint32_t, DataFile> files_;
  uint32_t next_number_ = 0;
};

}  // namespace weir::lake::iceberg
