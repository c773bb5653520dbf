// Cases that need a process which was attached before the fault.

#include <gtest/gtest.h>

#include "tests/stepping/operation.h"
#include "tests/support/sandbox.h"

namespace stepping {
namespace {

/// Gives a group so many rows that no delivery has room.
void hoard(const Group& group) try {
  for (std::uint64_t ms = 1;; ++ms) group.restore({Id{ms, 0}, "hoarder", {}, 1});
} catch (const Error& error) {
  if (error.code() != Errc::limit) throw;
}

TEST(Exhaustion, ADeliveryFreesWhatADeadDestroyerLeft) {
  const test::Sandbox sandbox;
  const Stream stream =
      sandbox.open(stream_name, {.storage = Storage::memory, .memory = limits::min_memory});
  stream.producer().append(sample(1));
  Consumer consumer = stream.group(group_name).consumer("survivor");
  hoard(stream.group("hoarder"));
  EXPECT_THROW((void)consumer.try_read(1), Error);

  Tracee destroyer(sandbox.location().dir,
                   [&] { stepped([&] { return stream.destroy_group("hoarder"); }); });
  while (stream.find_group("hoarder")) destroyer.execute();
  destroyer.kill();
  EXPECT_EQ(describe(consumer.try_read(1)), "1");
}

TEST(DeadLetter, AMoveThatAKillInterruptedIsNotDoubledAfterManyOthers) {
  constexpr Tag count = 300;
  const test::Sandbox sandbox;
  const Stream stream = sandbox.open(stream_name, {.storage = Storage::memory});
  const Stream letters = sandbox.open(stream.dead_letter_name(), {.storage = Storage::memory});
  const Group group = stream.group(group_name);
  for (Tag tag = 0; tag < count; ++tag) {
    const Id id = stream.producer().append(sample(tag));
    (void)group.read_new("earlier", 1);
    group.nack({&id, 1}, {.mode = NackMode::fatal});
  }

  Tracee mover(sandbox.location().dir, [&] {
    Consumer consumer = group.consumer("mover");
    stepped([&] { return consumer.try_read(1).size(); });
  });
  while (letters.length() == 0) mover.execute();
  mover.kill();
  // Its row is released behind all the others.
  EXPECT_FALSE(group.consumer("survivor").try_read(1));
  EXPECT_EQ(group.info().pending, 0U);
  EXPECT_EQ(letters.length(), count);
}

}  // namespace
}  // namespace stepping
