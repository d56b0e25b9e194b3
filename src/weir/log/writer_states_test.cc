#include "weir/log/writer_states.h"

#include "weir/base/testing/matchers.h"

namespace weir {
namespace {

constexpr WriterId kKnown{7};

// Each batch takes one offset, which is its sequence.
LogBatchHeader BatchOf(int32_t sequence) {
  return {.base_offset = Offset(sequence), .writer = kKnown, .sequence = sequence};
}

WriterStates AfterBatches(int32_t count) {
  WriterStates states;
  for (int32_t sequence = 0; sequence < count; ++sequence) states.Record(BatchOf(sequence));
  return states;
}

bool IsDue(const WriterStates& states, int32_t sequence) {
  const auto checked = states.Check(kKnown, sequence);
  return checked.ok() && !*checked;
}

TEST(WriterStates, ALogThatStartsLateKnowsWhatIsDueHoweverManyBatchesTheLeaderHasBeyond) {
  for (int32_t start = 0; start < 8; ++start) {
    for (int32_t beyond = 0; beyond <= 5; ++beyond) {
      EXPECT_TRUE(IsDue(AfterBatches(start + beyond).Before(Offset(start)), start)) << start << " + " << beyond;
    }
  }
}

TEST(WriterStates, ThatHoldsAfterTheLeaderHasCutAllThatItRemembered) {
  WriterStates states;
  for (int32_t sequence = 0; sequence < 8; ++sequence) {
    LogBatchHeader batch = BatchOf(sequence);
    if (sequence >= 3) batch.base_offset = Offset(100 + sequence);
    states.Record(batch);
  }
  states.Unrecord({.base_offset = Offset(103), .writer = kKnown, .sequence = 3});
  EXPECT_TRUE(IsDue(states, 3));
  EXPECT_TRUE(IsDue(states.Before(Offset(50)), 3));
}

}  // namespace
}  // namespace weir
