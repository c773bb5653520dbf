#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

class Dedup : public EitherStorageTest {};
ON_EITHER_STORAGE(Dedup);
using DedupWindow = StreamTest;

TEST_P(Dedup, AKeyLandsOnceForEachProducerName) {
  const Stream stream = open();
  Producer producer = stream.producer();
  const Appended first = producer.append_once("a", {"p", "k"});
  const Appended again = stream.producer().append_once("other bytes", {"p", "k"});
  EXPECT_TRUE(!first.duplicate && again.duplicate);
  EXPECT_EQ(again.id, first.id);
  EXPECT_FALSE(producer.append_once("a", {"q", "k"}).duplicate);
  const DedupInfo info = stream.info().dedup;
  EXPECT_EQ((Numbers{info.producers, info.keys, info.added, info.duplicates}),
            (Numbers{2, 2, 2, 1}));
  EXPECT_EQ(stream.range()[0].data(), "a");
}

TEST_P(Dedup, ADerivedKeyIgnoresTheOrderOfFieldsAndNothingElse) {
  Producer producer = open().producer();
  const auto repeats = [&](Payload payload) {
    return producer.append_once(payload, {"p"}).duplicate;
  };
  EXPECT_FALSE(repeats({{"a", "1"}, {"b", "2"}}));
  EXPECT_TRUE(repeats({{"b", "2"}, {"a", "1"}}));
  EXPECT_FALSE(repeats({{"a", "2"}, {"b", "1"}}));
  EXPECT_FALSE(repeats({{"a", "1"}, {"b", "2"}, {"b", "2"}}));
  EXPECT_FALSE(repeats("bytes"));
  EXPECT_TRUE(repeats({{"data", "bytes"}}));
}

TEST_P(Dedup, KeysOutliveTheirEntriesButNotTheirNumberOrAChangeOfSettings) {
  const Stream stream = open({.retain = Retain::latest, .limits = {.dedup_keys = 3}});
  Producer producer = stream.producer();
  const auto repeats = [&](const char* key) { return producer.append_once(key, {"p"}).duplicate; };
  EXPECT_FALSE(repeats("a") || repeats("b") || repeats("c") || repeats("d"));
  append_numbered(stream, 0, 3000, 500);
  EXPECT_TRUE(repeats("b") && repeats("c") && repeats("d"));
  EXPECT_FALSE(repeats("a"));
  stream.configure({.dedup_keys = 4});
  EXPECT_FALSE(repeats("a"));
}

TEST_P(Dedup, RememberGivesAKeyToAnEntryThatExists) {
  const Stream stream = open();
  const Ids ids = append_numbered(stream, 0, 2);
  stream.remember({"p", "k"}, ids[0]);
  stream.remember({"p", "k"}, ids[0]);
  EXPECT_REFUSED(stream.remember({"p", "k"}, ids[1]), exists, ids[0].str());
  EXPECT_REFUSED(stream.remember({"p", "l"}, Id{1, 1}), not_found, "1-1");
  EXPECT_EQ(stream.producer().append_once("x", {"p", "k"}).id, ids[0]);
}

TEST_P(Dedup, ThreadsThatRaceWithTheSameKeysLandEachOnce) {
  constexpr std::uint64_t count = 600;
  const Stream stream = open({.limits = {.dedup_window = 1h, .dedup_keys = count}});
  std::array<Ids, 4> answers;
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (Ids& ids : answers) {
      threads.emplace_back([&stream, &ids] {
        Producer producer = stream.producer();
        for (std::uint64_t number = 0; number < count; ++number) {
          const std::string entry = numbered(number, number % 100 == 0 ? 9000 : 200);
          ids.push_back(producer.append_once(entry, {"p"}).id);
          if (number % 16 == 0) std::this_thread::yield();
        }
      });
    }
  }
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, count));
  for (const Ids& ids : answers) EXPECT_EQ(ids, ids_of(stream.range()));
}

TEST_F(DedupWindow, AKeyThatIsUsedAgainAfterItsWindowCountsAsTheNewest) {
  Producer producer = open({.limits = {.dedup_window = 1s, .dedup_keys = 2}}).producer();
  const auto append = [&](const char* key) { return producer.append_once(key, {"p"}); };
  append("a");
  append("b");
  std::this_thread::sleep_for(1010ms);
  const Appended renewed = append("a");
  EXPECT_FALSE(renewed.duplicate);
  append("c");
  const Appended retried = append("a");
  EXPECT_TRUE(retried.duplicate || retried.id.ms - renewed.id.ms >= 990);
}

TEST_F(DedupWindow, KeysSurviveAReboot) {
  const Id id = open({.storage = Storage::durable}).producer().append_once("x", {"p", "k"}).id;
  sandbox.reboot();
  EXPECT_EQ(sandbox.open("s").producer().append_once("x", {"p", "k"}).id, id);
}

}  // namespace
}  // namespace shmstream::test
