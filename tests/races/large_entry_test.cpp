// Large entries beside pins and laps.

#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <utility>

#include "tests/support/sample.h"
#include "tests/support/sandbox.h"

namespace shmstream::test {
namespace {

constexpr std::size_t large_size = 200'000;
/// Runs as a reader takes memory for a large entry, and so just before it copies that.
thread_local std::function<void()> before_large_copy;

class LargeEntries : public testing::Test {
 protected:
  Stream open(Storage storage) const {
    return sandbox_.open("s", {.storage = storage,
                               .retain = storage == Storage::memory ? Retain::latest : Retain::all,
                               .memory = 4 << 20});
  }

  static constexpr Tag lap_entries = 60;

  static void lap(const Stream& stream) {
    Producer producer = stream.producer();
    for (Tag tag = 2; tag < 2 + lap_entries; ++tag) producer.append(make_sample(tag, large_size));
  }

  /// Reads the first entry, which is large, while the region is lapped.
  static Batch read_overtaken(const Stream& stream) {
    stream.producer().append(make_sample(1, large_size));
    Reader reader = stream.reader({.from = From::start(), .on_gap = OnGap::report});
    before_large_copy = [&] { lap(stream); };
    Batch batch = reader.read(1, 0s);
    EXPECT_FALSE(before_large_copy);
    return batch;
  }

  /// Twice: both cannot be in the region at once.
  static void append_half_the_region(const Stream& stream) {
    Producer producer = stream.producer();
    for (Tag tag : {1, 2}) EXPECT_TRUE(producer.try_append(make_sample(tag, 2 << 20)));
  }

  Sandbox sandbox_;
};

TEST_F(LargeEntries, AreNotHeldByAReservationInTheirSegment) {
  const Stream stream = open(Storage::memory);
  Producer slow = stream.producer();
  Reservation reservation = slow.reserve(least_sample);
  append_half_the_region(stream);
  std::memcpy(reservation.bytes().data(), make_sample(3, least_sample).data(), least_sample);
  const Id id = reservation.commit();
  EXPECT_EQ(tag_of(stream.range(id, id).front().data()), 3);
}

TEST_F(LargeEntries, AreNotHeldByABusyProducerThatFallsIdle) {
  const Stream stream = open(Storage::memory);
  Producer idle = stream.producer();
  for (int count = 0; count < 300; ++count) idle.append("small");
  append_half_the_region(stream);
}

TEST_F(LargeEntries, ThatAreOverwrittenDuringTheCopyAreAGap) {
  const Stream stream = open(Storage::memory);
  const Batch batch = read_overtaken(stream);
  EXPECT_TRUE(batch.empty());
  EXPECT_EQ(batch.missed(), 1 + lap_entries - stream.length());
}

TEST_F(LargeEntries, ThatLeaveMemoryDuringTheCopyComeFromDisk) {
  const Batch batch = read_overtaken(open(Storage::durable));
  ASSERT_EQ(batch.size(), 1);
  EXPECT_EQ(tag_of(batch.front().data()), 1);
}

}  // namespace
}  // namespace shmstream::test

void* operator new[](std::size_t size) {
  using namespace shmstream::test;
  if (size >= large_size && before_large_copy) std::exchange(before_large_copy, nullptr)();
  return operator new(size);
}

void operator delete[](void* memory) noexcept { operator delete(memory); }
void operator delete[](void* memory, std::size_t) noexcept { operator delete(memory); }
