// A backlog that is larger than its region.

#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <iostream>
#include <random>
#include <thread>

#include "tests/durability/site.h"

namespace shmstream::test {
namespace {

/// The number after `label` in one of the kernel's tables, or zero.
std::uint64_t kernel_figure(const char* path, std::string_view label) {
  std::ifstream table(path);
  std::uint64_t figure = 0;
  for (std::string word; table >> word;) {
    if (word == label) table >> figure;
  }
  return figure;
}

/// Most of its entries are on disk alone, in several files. Some are large, and some deleted.
class Backlog : public testing::Test {
 protected:
  Backlog() {
    for (int life = 0; life < 3; ++life) {
      stream_.reset();
      site_.lose_region();
      stream_ = site_.open(smallest);
      for (const std::size_t size : {10, 100, 1000, 3}) {
        append_and_note(*stream_, 1000, size, written_);
        append_and_note(*stream_, 1, 50 * kib, written_);
      }
    }
    for (const auto& [id, data] : written_) ids_.push_back(id);
    for (int deletion = 0; deletion < 200; ++deletion) {
      const Id id = any_id();
      stream_->erase({&id, 1});
      written_.erase(id);
    }
  }

  /// An entry's ID, or one just beside it.
  Id any_id() {
    const Id id = ids_[random_() % ids_.size()];
    return std::array{id, id, id.previous(), id.next()}[random_() % 4];
  }

  template <class Iterator>
  static Contents first_of(Iterator from, Iterator to, std::size_t count) {
    Contents contents;
    for (; from != to && contents.size() < count; ++from) contents.insert(*from);
    return contents;
  }

  Site site_;
  std::optional<Stream> stream_;
  Contents written_;
  std::vector<Id> ids_;
  std::mt19937 random_{1};
};

TEST_F(Backlog, RangesAndSeeksAreTheSameOnDiskAndInMemory) {
  Reader reader = stream_->reader();
  for (int query = 0; query < 1000; ++query) {
    const auto [first, last] = std::minmax({any_id(), any_id()});
    const std::size_t count = 1 + random_() % (query % 10 == 0 ? 2000 : 12);
    const auto from = written_.lower_bound(first);
    const auto to = written_.upper_bound(last);
    ASSERT_EQ(contents_of(stream_->range(first, last, count)), first_of(from, to, count));
    ASSERT_EQ(contents_of(stream_->reverse_range(last, first, count)),
              first_of(std::reverse_iterator{to}, std::reverse_iterator{from}, count));
    reader.seek(From::id(first));
    ASSERT_EQ(contents_of(reader.try_read(1)), first_of(from, written_.end(), 1));
    reader.seek(From::time(Time{Millis{first.ms}}));
    ASSERT_EQ(contents_of(reader.try_read(1)),
              first_of(written_.lower_bound({first.ms, 0}), written_.end(), 1));
  }
}

TEST_F(Backlog, GroupsReadAndClaimFromDiskAcrossAReboot) {
  EXPECT_EQ(contents_of(stream_->group("g").read_new("first", unlimited)), written_);
  stream_.reset();
  site_.lose_region();
  const Group group = site_.open().group("g");
  EXPECT_EQ(contents_of(group.read_pending("first", Id::min(), unlimited)), written_);

  Contents claimed;
  Id next;
  do {
    const AutoClaimed step = group.auto_claim("second", {}, next, 1000);
    claimed.merge(contents_of(step.entries));
    next = step.next;
  } while (next != Id::min());
  EXPECT_EQ(claimed, written_);
  const Id oldest = written_.begin()->first;
  EXPECT_EQ(contents_of(group.claim("third", {&oldest, 1})), Contents{*written_.begin()});

  EXPECT_EQ(group.remove_consumer("second") + group.remove_consumer("third"), written_.size());
  Contents redelivered;
  Consumer consumer = group.consumer("fourth");
  while (const Batch batch = consumer.try_read(100)) redelivered.merge(contents_of(batch));
  EXPECT_EQ(redelivered, written_);
}

TEST_F(Backlog, ReadersCatchUpAndJoinTheLiveTail) {
  Reader reader = stream_->reader();
  Consumer consumer = stream_->group("g").consumer("c", {.no_ack = true});
  Contents read;
  Contents consumed;
  std::atomic<int> bursts{0};
  std::jthread producer([&] {
    // Each burst laps the region, so the readers cross between disk and memory again and again.
    for (; bursts < 20; ++bursts) append_and_note(*stream_, 800, 1000, written_);
  });
  for (bool more = true; more; std::this_thread::yield()) {
    more = bursts < 20;
    read_and_note(reader, read);
    read_and_note(consumer, consumed);
  }
  producer.join();
  EXPECT_TRUE(read == written_);
  EXPECT_TRUE(consumed == written_);
}

TEST(Reopening, ReadsOnlyWhatIsNewerThanTheState) {
  const auto bytes_read = [] { return kernel_figure("/proc/thread-self/io", "rchar:"); };
  (void)bytes_read();
  if (bytes_read() == 0) GTEST_SKIP() << "this kernel does not count the bytes that are read";
  const Site site;
  Contents written;
  append_and_note(site.open(), 16000, kib, written);
  const Files saved = files_of(site.directory());
  const std::string state = files_in(site.directory(), "state-").at(0).filename();
  const auto cost_of_reopening = [&] {
    site.lose_region();
    const std::uint64_t before = bytes_read();
    EXPECT_EQ(site.open().length(), written.size());
    return bytes_read() - before;
  };
  EXPECT_LT(cost_of_reopening(), 8 * kib);

  // As after a crash: the state knows nothing of the last 200 KiB.
  append_and_note(site.open(), 200, kib, written);
  remove(files_in(site.directory(), "state-").at(0));
  write_file(site.directory() / state, saved.at(state));
  EXPECT_LT(cost_of_reopening(), 500 * kib);
}

// SHMSTREAM_BACKLOG_MIB sets the size.
TEST(LargeBacklog, GoesThroughTheDefaultRegionWithMemoryFlat) {
  const char* size = std::getenv("SHMSTREAM_BACKLOG_MIB");
  const std::uint64_t entries = (size != nullptr ? std::stoull(size) : 192) * mib / kib;
  const auto resident = [] { return kernel_figure("/proc/self/status", "VmRSS:") * kib; };
  const Sandbox sandbox;
  const Stream stream = sandbox.open("s", {.prefault = true, .append_timeout = patience});
  const std::uint64_t at_first = resident();
  std::uint64_t most = 0;

  Producer producer = stream.producer();
  for (std::uint64_t number = 0; number < entries; ++number) {
    producer.append(numbered(number, kib));
    if (number % 8192 == 0) most = std::max(most, resident());
  }
  stream.sync(patience);
  EXPECT_GT(stream.info().durability->disk_bytes, entries * kib);

  Consumer consumer = stream.group("g").consumer("c");
  std::uint64_t number = 0;
  for (Batch batch; (batch = consumer.try_read(1024)); batch.ack()) {
    for (const Entry& entry : batch) {
      ASSERT_TRUE(entry.data() == numbered(number, kib)) << number;
      if (++number % 8192 == 0) most = std::max(most, resident());
    }
  }
  EXPECT_EQ(number, entries);
  EXPECT_EQ(stream.group("g").info().pending, 0);
  EXPECT_LT(most, at_first + 16 * mib);
  std::cout << "resident: " << at_first / kib << " KiB at first, " << most / kib << " at most\n";
}

}  // namespace
}  // namespace shmstream::test
