// golden/version-1 is a data directory of disk format 1, and every release must open it whole.
// A new format gets a directory of its own beside it.

#include <gmock/gmock.h>

#include "tests/durability/site.h"

namespace shmstream::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Golden, Version1OpensWhole) {
  using namespace std::chrono;
  // The one entry that is newer than the state. The clock goes back to when it was written, so
  // that its key is still in the window.
  constexpr Id newest{1798898916644, 0};
  const ClockShift clock(ceil<seconds>(Time{Millis{newest.ms}} - system_clock::now()));
  const Site site(files_of(GOLDEN_DIR "/version-1"));
  const Stream stream = site.open();
  EXPECT_THAT(stream.verify().problems, testing::IsEmpty());

  const StreamInfo info = stream.info();
  EXPECT_EQ(info.memory, 2 * mib);
  EXPECT_EQ(info.retain, Retain::all);
  EXPECT_EQ(info.limits,
            (Limits{.max_len = 500, .flush_interval = Millis{20}, .dedup_window = hours{24}}));
  EXPECT_EQ(info.entries_added, 8);
  EXPECT_EQ(info.max_deleted_id, (Id{1000, 2}));
  EXPECT_EQ(info.durability->mark, newest);

  const Batch all = stream.range();
  ASSERT_THAT(contents_of(all),
              ElementsAre(Pair(Id{1000, 0}, "acked"), Pair(Id{1000, 1}, ""),
                          Pair(Id{2000, 7}, "nacked"), Pair(Id{3000, 0}, ""),
                          Pair(Id{4000, 0}, "second file"), Pair(newest, "newer than the state")));
  std::vector<Field> fields;
  for (const Field& field : all[1]) fields.push_back(field);
  const std::string long_value = numbered(1, 300);
  EXPECT_THAT(fields,
              ElementsAre(Field{"name", "value"}, Field{"name", ""}, Field{"long", long_value}));

  const Group group = stream.find_group("billing").value();
  EXPECT_EQ(group.info().settings, (GroupSettings{Millis{30000}, 5}));
  EXPECT_EQ(group.info().last_delivered_id, (Id{2000, 7}));
  const std::vector<PendingRow> rows = group.pending();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].id, (Id{1000, 1}));
  EXPECT_EQ(rows[0].consumer, "worker");
  EXPECT_EQ(rows[0].deliveries, 1);
  EXPECT_EQ(rows[1].id, (Id{2000, 7}));
  EXPECT_EQ(rows[1].consumer, std::nullopt);

  Producer producer = stream.producer();
  EXPECT_EQ(producer.append_once("again", {"gateway", "order-1"}).id, (Id{3000, 0}));
  EXPECT_EQ(producer.append_once("again", {"gateway", "order-2"}).id, newest);
  EXPECT_GT(producer.append("new").ms, newest.ms + 3000) << "the ceiling of IDs";
}

}  // namespace
}  // namespace shmstream::test
