// Interleavings that are too narrow for chance to find, each forced in one thread.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "engine/api/opening.h"
#include "tests/support/sample.h"
#include "tests/support/sandbox.h"

namespace shmstream::test {
namespace {

namespace fs = std::filesystem;
using Rival = std::function<void()>;

constexpr std::size_t large_size = 200'000;
/// Runs as a reader takes memory for a large entry, and so just before it copies that.
thread_local Rival before_large_copy;

class PausingDisk final : public engine::Disk {
 public:
  explicit PausingDisk(std::shared_ptr<Rival> rival) : rival_(std::move(rival)) {}

  void sync_directory(const shm::Descriptor& directory) override {
    if (*rival_) std::exchange(*rival_, nullptr)();
    Disk::sync_directory(directory);
  }

 private:
  std::shared_ptr<Rival> rival_;
};

/// Opens "s" as a process that is stopped at its first sync of a directory, while `rival` runs.
/// A creator has then published its region, and a rebuilder has read the old data.
Stream open_around(const Options& options, const Rival& rival) {
  const auto pending = std::make_shared<Rival>(rival);
  Stream stream = engine::HandleAccess::stream(engine::open_stream(
      "s", options, [pending](IoMethod) { return std::make_unique<PausingDisk>(pending); }));
  EXPECT_FALSE(*pending);
  return stream;
}

void expect_durable(const Stream& stream) {
  EXPECT_TRUE(stream.wait_durable(stream.producer().append("entry"), patience));
}

TEST(OpeningRace, ACreatorGoesOnWhenALateOpenerClearsItsEmptyDirectory) {
  const Sandbox sandbox;
  expect_durable(open_around(sandbox.options(), [&] {
    EXPECT_TRUE(fs::remove(sandbox.location().data_dir + "/s.data"));
  }));
}

TEST(OpeningRace, ARebuilderDoesNotBringBackAStreamThatWasRemovedMeanwhile) {
  const Sandbox sandbox;
  expect_durable(sandbox.open("s"));
  sandbox.reboot();
  const Stream stream =
      open_around(sandbox.options(), [&] { EXPECT_TRUE(Stream::remove("s", sandbox.location())); });
  ASSERT_EQ(stream.length(), 0);
  expect_durable(stream);
}

TEST(OpeningRace, AnOpenerForWhichThePathLeadsElsewhereMakesNoSecondDirectory) {
  const Sandbox sandbox;
  const fs::path root = sandbox.location().data_dir;
  // The link stands for a mount point that differs between two containers.
  const auto mount = [&](const char* volume) {
    fs::create_directory(root / volume);
    fs::remove(root / "view");
    fs::create_directory_symlink(root / volume, root / "view");
  };
  Options options = sandbox.options();
  options.location.data_dir = root / "view";
  mount("creator");
  const Stream stream = open_around(options, [&] {
    mount("other");
    Stream::open("s", options).producer().append("early");
    mount("creator");
  });
  EXPECT_TRUE(fs::is_empty(root / "other"));
  expect_durable(stream);
  EXPECT_EQ(stream.length(), 2);
}

TEST(OpeningRace, AFileInPlaceOfTheDataDirectoryIsNotTakenForARival) {
  const Sandbox sandbox;
  const std::string path = sandbox.location().data_dir + "/s.data";
  std::ofstream(path) << "not a directory";
  EXPECT_THAT([&] { static_cast<void>(sandbox.open("s")); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(path)));
}

TEST(OpeningRace, AnotherBootIdDoesNotCondemnARegionOnTmpfs) {
  const Sandbox sandbox;
  sandbox.open("s", {.storage = Storage::memory}).producer().append("entry");
  {
    // As a container with a boot ID of its own would have written it.
    std::fstream file(sandbox.location().dir + "/s.stream",
                      std::ios::in | std::ios::out | std::ios::binary);
    engine::Charter charter{};
    ASSERT_TRUE(file.read(reinterpret_cast<char*>(&charter), sizeof charter));
    ++charter.boot;
    charter.checksum = charter.compute_checksum();
    ASSERT_TRUE(file.seekp(0).write(reinterpret_cast<const char*>(&charter), sizeof charter));
  }
  EXPECT_EQ(sandbox.open("s").length(), 1);
}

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
