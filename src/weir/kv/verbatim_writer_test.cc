#include "weir/kv/verbatim_writer.h"

#include <map>

#include "weir/base/testing/matchers.h"
#include "weir/record/testing/rows.h"
#include "weir/schema/testing/tables.h"

namespace weir {
namespace {

// Merges as another does, but claims less, which keeps BatchWriter off the short cut.
class ModestMerger final : public RowMerger {
 public:
  explicit ModestMerger(RowMerger& other) : other_(other) {}

  Result<MergeOutcome> Upsert(Row stored, MutableRow row, Arena& arena) override {
    return other_.Upsert(stored, row, arena);
  }
  Result<MergeOutcome> Delete(Row stored, MutableRow row) override { return other_.Delete(stored, row); }
  // The short cut asks first, and only once.
  bool replaces_rows() const override { return std::exchange(was_asked_, true); }

 private:
  RowMerger& other_;
  mutable bool was_asked_ = false;
};

using Values = std::map<std::string, std::string, std::less<>>;

Values ValuesOf(const KvChanges& changes) {
  Values values;
  for (const auto& [key, value] : changes.writes) values.emplace(key, value);
  return values;
}

// A table of random columns, which takes each batch both ways.
class BothWays {
 public:
  explicit BothWays(uint64_t seed)
      : random_(seed),
        rows_(Must(StoredRows::Make(
            MakeTable({.columns = "k INT NOT NULL, " + random_.Columns(1 + random_.Below(12), /*depth=*/0),
                       .primary_key = {"k"},
                       .properties = {{"table.log.arrow.compression.type", "none"},
                                      {"table.changelog.image", seed % 3 == 0 ? "wal" : "full"},
                                      {"table.delete.behavior", seed % 5 == 0 ? "ignore" : "allow"}}})))) {}

  // Some of the rows are spoilt if `spoil`. Returns whether the short cut took the batch.
  bool WriteAndCompare(size_t count, bool spoil) {
    const Buffer bytes = MakeBatch(count, spoil);
    const KeyedBatch keyed(Must(KvBatch::Parse(bytes.view())));
    const auto merger = Must(RowMerger::Make(rows_.table(), rows_.table().schema_id, {}));
    ModestMerger modest(*merger);
    int64_t no_ids = 0;
    const Result<WrittenBatch> expected = general_.Write(keyed, Stored(keyed), modest, 0, no_ids);

    WorkingSet values(keyed.slots.keys(), Stored(keyed));
    const std::optional<Buffer> changelog = verbatim_->Write(keyed, *merger, values);
    const KvChanges changes = std::move(values).Finish();
    if (!changelog) {
      EXPECT_TRUE(changes.writes.empty());
    } else if (!expected.ok()) {
      ADD_FAILURE() << "it took a batch that is unfit: " << expected.error().message();
    } else {
      EXPECT_TRUE(changelog->view() == expected->changelog.bytes.view);
      EXPECT_EQ(ValuesOf(changes), ValuesOf(expected->changes));
      EXPECT_EQ(changes.row_count_change, expected->changes.row_count_change);
      for (auto& [key, value] : ValuesOf(changes)) stored_[key] = value;
    }
    return changelog.has_value();
  }

 private:
  Buffer MakeBatch(size_t count, bool spoil) {
    KvBatchBuilder batch(rows_.table().schema_id);
    for (size_t i = 0; i < count; ++i) {
      OwnedRow row = random_.RowOf(rows_.table().schema().columns);
      row[0] = Int(static_cast<int64_t>(random_.Below(100)) - 20);
      Buffer key;
      Buffer encoded;
      Must(rows_.key_codec().Encode(row, key));
      rows_.latest_codec().Encode(row, encoded);
      std::string bytes(encoded.view());
      if (spoil && i == count / 2) Spoil(bytes);
      batch.Add({key.view(), !spoil && random_.Below(5) == 0 ? "" : std::string_view(bytes)});
    }
    return batch.Finish(WriterId(7), 3);
  }

  void Spoil(std::string& row) {
    const size_t at = random_.Below(row.size());
    const size_t way = random_.Below(5);
    if (way == 0) row.resize(at);
    if (way == 1) row[at] = static_cast<char>(random_.Below(256));
    if (way == 2) row[at] = static_cast<char>(row[at] ^ 1 << random_.Below(8));
    if (way == 3) row.replace(at, 1, {static_cast<char>(row[at] | 0x80), '\0'});  // Pads a varint.
    if (way == 4) row.insert(at, random_.Below(12), '\xff');
  }

  KvValues Stored(const KeyedBatch& keyed) {
    KvValues found;
    for (const std::string_view key : keyed.slots.keys()) {
      found.values.push_back(found.arena.Copy(stored_[std::string(key)]));
    }
    return found;
  }

  RandomRows random_;
  StoredRows rows_;
  BatchWriter general_{rows_};
  std::unique_ptr<VerbatimWriter> verbatim_ = VerbatimWriter::Make(rows_, rows_.table().options.compression);
  Values stored_;
};

TEST(VerbatimWriter, TakesEveryWellFormedBatchAndAgreesWithTheLongWay) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    BothWays table(seed);
    for (const size_t count : {1, 64, 0, 150, 3}) EXPECT_TRUE(table.WriteAndCompare(count, /*spoil=*/false));
  }
}

TEST(VerbatimWriter, TakesASpoiltRowOnlyIfTheLongWayWouldStoreItUnchanged) {
  int taken = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    BothWays table(seed);
    for (int batch = 0; batch < 100; ++batch) taken += table.WriteAndCompare(1 + batch % 3, /*spoil=*/true) ? 1 : 0;
  }
  EXPECT_THAT(taken, ::testing::AllOf(::testing::Gt(1000), ::testing::Lt(20'000)));
}

TEST(VerbatimWriter, LeavesAStoredRowOfAnEarlierSchemaAlone) {
  const auto earlier = MakeTable({.columns = "k INT NOT NULL", .primary_key = {"k"}});
  const StoredRows rows = Must(StoredRows::Make(WithColumns(*earlier, "v INT")));
  const OwnedRow row = {Int(1), Int(2)};
  Buffer key;
  Buffer bytes;
  Must(rows.key_codec().Encode(row, key));
  rows.latest_codec().Encode(row, bytes);
  const KeyedBatch keyed(KvBatch{.schema_id = rows.table().schema_id, .records = {{key.view(), bytes.view()}}});
  const auto merger = Must(RowMerger::Make(rows.table(), rows.table().schema_id, {}));
  for (const SchemaId schema : {earlier->schema_id, rows.table().schema_id}) {
    Buffer stored;
    rows.Encode(row, schema, 0, stored);
    WorkingSet values(keyed.slots.keys(), {.values = {stored.view()}});
    EXPECT_EQ(VerbatimWriter::Make(rows, {})->Write(keyed, *merger, values).has_value(), schema != earlier->schema_id);
  }
}

}  // namespace
}  // namespace weir
