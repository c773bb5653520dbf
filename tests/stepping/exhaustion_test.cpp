// A case that needs a process which was attached before the fault.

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

}  // namespace
}  // namespace stepping
