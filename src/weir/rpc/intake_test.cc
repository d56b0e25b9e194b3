#include "weir/rpc/intake.h"

#include <algorithm>
#include <optional>

#include <gtest/gtest.h>

#include "weir/base/testing/manual_loop.h"

namespace weir {
namespace {

class IntakeTest : public ::testing::Test {
 public:
  // Asks for a ticket for each of these sizes, in order.
  void Ask(std::initializer_list<size_t> sizes) {
    for (const size_t size_bytes : sizes) ManualLoop::Start(intake.Admit(size_bytes), tickets.at(asked++));
  }

  size_t Admitted() {
    loop.RunUntilIdle();
    return std::ranges::count_if(tickets, [](const auto& ticket) { return ticket.has_value(); });
  }

  ManualLoop loop;
  Intake intake{loop, 100};
  std::array<std::optional<Intake::Ticket>, 8> tickets;
  size_t asked = 0;
};

TEST_F(IntakeTest, RequestsGoInByTurnsAsRoomIsGivenBack) {
  Ask({60, 60, 500, 1});
  EXPECT_EQ(Admitted(), 2);
  tickets[0].value().reset();
  EXPECT_EQ(Admitted(), 3);
  tickets[1].value().reset();
  EXPECT_EQ(Admitted(), 3);
  tickets[2].value().reset();
  EXPECT_EQ(Admitted(), 4);
}

TEST_F(IntakeTest, AStalledRequestStopsCountingAndItsLateEndFreesNoMore) {
  Ask({100, 100, 100});
  intake.Tick();
  EXPECT_EQ(Admitted(), 1);
  intake.Tick();
  EXPECT_EQ(Admitted(), 2);
  tickets[0].value().reset();
  EXPECT_EQ(Admitted(), 2);
  tickets[1].value().reset();
  EXPECT_EQ(Admitted(), 3);
}

}  // namespace
}  // namespace weir
