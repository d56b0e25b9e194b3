#include "weir/lake/tierer/ledger.h"

#include "weir/meta/record_codec.h"

namespace weir::lake {

Offset Ledger::EndOf(const TableBucket& id) const {
  const auto found = offsets.find(id);
  return found == offsets.end() ? Offset() : found->second;
}

void Ledger::Register(TieredSnapshot newer, LakeOffsets its_offsets, WallTime now) {
  if (!snapshot || snapshot->offsets_path != newer.offsets_path) {
    ++generation;
    registered = now;
  }
  snapshot = std::move(newer);
  offsets = std::move(its_offsets);
}

void Ledger::Forget() {
  snapshot.reset();
  offsets.clear();
  ++generation;
}

std::string Ledger::Encode() const {
  RecordWriter out;
  out.Number(static_cast<int64_t>(holder.kind)).Number(holder.node.value).Number(holder.incarnation).Time(holder.until);
  out.Number(epoch).Number(generation).Time(registered).Text(failure).Number(snapshot ? 1 : 0);
  if (snapshot) out.Number(snapshot->id.value).Text(snapshot->offsets_path);
  out.Number(std::ssize(offsets));
  for (const auto& [id, offset] : offsets) {
    out.Number(id.partition ? id.partition->value + 1 : 0).Number(id.bucket.value).Number(offset.value);
  }
  return out.Finish();
}

Result<Ledger> Ledger::Decode(TableId table, std::string_view value) {
  RecordReader in(value);
  Ledger ledger{.holder = {in.Number<Holder::Kind>(), NodeId(in.Number<int32_t>()), in.Number(), in.Time()},
                .epoch = in.Number(),
                .generation = in.Number(),
                .registered = in.Time(),
                .failure = std::string(in.Text())};
  if (in.Number() != 0) ledger.snapshot = TieredSnapshot{SnapshotId(in.Number()), std::string(in.Text())};
  for (size_t left = in.Count(); left > 0; --left) {
    TableBucket id{table};
    if (const int64_t partition = in.Number(); partition > 0) id.partition = PartitionId(partition - 1);
    id.bucket = BucketId(in.Number<int32_t>());
    ledger.offsets.emplace_hint(ledger.offsets.end(), id, Offset(in.Number()));
  }
  return in.Finish(std::move(ledger));
}

}  // namespace weir::lake
