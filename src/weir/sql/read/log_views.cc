// ViewLog() and ViewLake(), of views.h.
#include "weir/sql/read/views.h"

namespace weir::sql {
namespace {

// So that several threads can read one bucket.
constexpr int64_t kSplitRecords = 1 << 19;

class Log final : public TableView {
 public:
  Log(TableSource& source, bool with_lake) : TableView(source, source.info().schema().columns), with_lake_(with_lake) {}

  std::string Method(const Scan& scan) const override {
    if (scan.columns.empty()) return with_lake_ ? "count from lake metadata and offsets" : "count from offsets";
    return with_lake_ ? "lake snapshot, then log" : "log";
  }

  std::optional<int64_t> EstimateRows(const Scan& scan) override {
    const Result<const Cut*> cut = source().cut();
    if (!cut.ok()) return std::nullopt;
    int64_t count = 0;
    for (const BucketCut& bucket : (*cut)->buckets) {
      if (scan.wants_partition(bucket.partition_name)) count += bucket.end - (with_lake_ ? Offset() : bucket.start);
    }
    return count;
  }

  Result<Splits> Plan(const Scan& scan) override {
    Splits splits;
    if (with_lake_) {
      WEIR_ASSIGN_OR_RETURN(std::vector<lake::Split> tiered, source().PlanLake(scan));
      for (lake::Split& split : tiered) splits.push_back(std::move(split.open));
    }
    WEIR_ASSIGN_OR_RETURN(const Cut* const cut, source().cut());
    for (BucketCut rest : cut->buckets) {
      if (!scan.wants_partition(rest.partition_name)) continue;
      if (with_lake_) rest.start = std::max(rest.start, rest.lake_end);
      while (rest.start < rest.end) {
        BucketCut piece = rest;
        if (!scan.columns.empty()) piece.end = std::min(rest.end, rest.start + kSplitRecords);
        rest.start = piece.end;
        splits.push_back(scan.columns.empty() ? lake::CountOf(piece.end - piece.start)
                                              : ReaderOf({piece, scan.columns, scan.conditions, !with_lake_}));
      }
    }
    return splits;
  }

 private:
  OpenReader ReaderOf(LogRange range) const {
    return [this, range = std::move(range)]() -> Result<std::unique_ptr<BatchReader>> {
      WEIR_ASSIGN_OR_RETURN(const NextRecords next, source().ReadLog(range));
      return lake::Generate([next]() -> Result<Batch> {
        WEIR_ASSIGN_OR_RETURN(const std::optional<client::LogRecords> records, next());
        return records ? records->rows : nullptr;
      });
    };
  }

  const bool with_lake_;
};

class Lake final : public TableView {
 public:
  explicit Lake(TableSource& source) : TableView(source, lake::LakeColumnsOf(source.info())) {}

  std::string Method(const Scan& /*scan*/) const override { return "lake snapshot"; }

  std::optional<int64_t> EstimateRows(const Scan& /*scan*/) override {
    const Result<const Cut*> cut = source().cut();
    if (!cut.ok()) return std::nullopt;
    int64_t count = 0;
    for (const BucketCut& bucket : (*cut)->buckets) count += bucket.lake_end.value;
    return count;
  }

  Result<Splits> Plan(const Scan& scan) override {
    WEIR_ASSIGN_OR_RETURN(std::vector<lake::Split> tiered, source().PlanLake(scan));
    Splits splits;
    for (lake::Split& split : tiered) splits.push_back(std::move(split.open));
    return splits;
  }
};

}  // namespace

std::unique_ptr<Relation> ViewLog(TableSource& source, bool with_lake) {
  return std::make_unique<Log>(source, with_lake);
}
std::unique_ptr<Relation> ViewLake(TableSource& source) { return std::make_unique<Lake>(source); }

}  // namespace weir::sql
