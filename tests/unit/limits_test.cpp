// Each limit of docs/limits.md: what is at it works, and what is past it is refused by name.

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

using Limit = StreamTest;

TEST_F(Limit, OnNames) {
  const Stream stream = open({.storage = Storage::durable}, std::string(limits::stream_name, 'x'));
  EXPECT_REFUSED(open({}, std::string(limits::stream_name + 1, 'x')), invalid_argument, "240");
  EXPECT_REFUSED(open({}, std::string(81, '/')), invalid_argument, "three each");
  const std::string longest(limits::member_name, 'x');
  const Group group = stream.group(longest);
  EXPECT_EQ(group.consumer(longest).name(), longest);
  EXPECT_REFUSED(stream.group(longest + "x"), limit, "group's name", "1024");
  EXPECT_REFUSED(group.consumer(longest + "x"), limit, "consumer's name", "1024");
  EXPECT_REFUSED(group.read_new(longest + "x", 1), limit, "consumer's name", "1024");
}

TEST_F(Limit, OnAnEntrysSize) {
  const Stream stream = open();
  const std::uint64_t most = stream.info().max_entry_size;
  const std::string too_large(most + 1, 'x');
  Producer producer = stream.producer();
  EXPECT_REFUSED(producer.append(too_large), limit, std::to_string(most), "more memory");
  EXPECT_REFUSED(producer.append({{"k", too_large}}), limit, std::to_string(most));
  EXPECT_REFUSED(producer.append_once(too_large, {"p"}), limit, std::to_string(most));
  EXPECT_REFUSED(producer.reserve(unlimited), limit, std::to_string(most));
  append_numbered(producer, 0, 1, most);
  EXPECT_EQ(numbers_of(stream.range()), Numbers{0});
}

TEST_F(Limit, OnFieldsIsOnlyTheEntrysSize) {
  const Stream stream = open();
  stream.producer().append(std::vector<Field>(100'000, {"k", "v"}));
  EXPECT_EQ(stream.range()[0].size(), 100'000U);
}

TEST_F(Limit, OnHandles) {
  const Stream stream = open();
  std::vector<Producer> producers;
  // The stream itself has a seat, for its own calls.
  while (producers.size() < limits::handles - 1) producers.push_back(stream.producer());
  EXPECT_REFUSED(stream.producer(), limit, "2048", "close some");
  EXPECT_REFUSED(stream.reader(), limit, "2048");
  EXPECT_REFUSED(open(), limit, "2048");
  for (Producer& producer : producers) producer.append("x");
  producers.pop_back();
  EXPECT_TRUE(stream.reader().try_read(1));
}

TEST_F(Limit, OnGroups) {
  const Stream stream = open({.memory = 4 * mib});
  for (std::size_t count = 0; count < limits::groups; ++count) {
    stream.create_group(std::to_string(count));
  }
  EXPECT_REFUSED(stream.group("another"), limit, "1024 groups");
  stream.destroy_group("0");
  EXPECT_EQ(stream.group("another").name(), "another");
}

TEST_F(Limit, OnConsumers) {
  const Group group = open({.memory = 32 * mib, .state_memory = 24 * mib}).group("g");
  for (std::size_t count = 0; count < limits::consumers; ++count) {
    group.create_consumer(std::to_string(count));
  }
  EXPECT_REFUSED(group.consumer("another"), limit, "65536 consumers");
  group.remove_consumer("0");
  EXPECT_TRUE(group.create_consumer("another"));
}

TEST_F(Limit, OnTheSourcesOfOneWait) {
  const Stream stream = open();
  std::vector<Reader> readers;
  std::vector<Source*> sources;
  EXPECT_REFUSED(wait_any(sources), limit, "from 1 to 128");
  readers.reserve(limits::wait_sources + 1);
  while (sources.size() <= limits::wait_sources) {
    sources.push_back(&readers.emplace_back(stream.reader()));
  }
  EXPECT_REFUSED(wait_any(sources), limit, "129", "descriptors");
  sources.pop_back();
  EXPECT_FALSE(wait_any(sources, 1ms));
}

TEST_F(Limit, OnDeletionsLeavesTheLogWorking) {
  const Stream stream = open();
  const Ids ids = append_numbered(stream, 0, 10'000, 8);
  const auto erase_every_other = [&] {
    for (std::size_t index = 1; index < ids.size(); index += 2) stream.erase(Ids{ids[index]});
  };
  EXPECT_REFUSED(erase_every_other(), limit, "state memory", "deletions");
  append_numbered(stream, 0, 1000);
  stream.trim({.max_len = 0});
  EXPECT_LT(stream.info().state_memory_used, 16 * kib);
}

TEST_F(Limit, OnDedupKeysLeavesTheKnownOnesWorking) {
  Producer producer = open({.limits = {.dedup_window = 1h}}).producer();
  const auto add_producer_names = [&] {
    for (int name = 0;; ++name) producer.append_once("x", {std::to_string(name), "k"});
  };
  EXPECT_REFUSED(add_producer_names(), limit, "state memory", "dedup");
  EXPECT_TRUE(producer.append_once("x", {"0", "k"}).duplicate);
  append_numbered(producer, 0, 1000);
}

}  // namespace
}  // namespace shmstream::test
