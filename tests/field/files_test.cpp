// Files that are foreign, cut short, of another version, or deleted while in use.

#include <poll.h>

#include <filesystem>
#include <fstream>

#include "tests/support/checks.h"
#include "tests/support/child.h"

namespace shmstream::test {
namespace {

namespace fs = std::filesystem;

class RegionFile : public EitherStorageTest {};
ON_EITHER_STORAGE(RegionFile);
using DataFile = StreamTest;

/// Both formats start with 12 bytes of magic and then their version.
constexpr std::uint64_t version_offset = 12;

void patch(const fs::path& file, std::uint64_t offset, char byte) {
  std::fstream(file, std::ios::in | std::ios::out | std::ios::binary)
      .seekp(static_cast<std::streamoff>(offset))
      .put(byte);
}

TEST_P(RegionFile, ThatIsEmptyCutShortOrForeignIsRefusedByNameAndLeftAsItIs) {
  const std::string path = open().info().path;
  for (const std::uint64_t size : {mib - 1, 8 * kib, std::uint64_t{100}}) {
    fs::resize_file(path, size);
    EXPECT_REFUSED(open(), damaged, path, "truncated");
    EXPECT_EQ(fs::file_size(path), size);
  }
  fs::resize_file(path, 0);
  EXPECT_REFUSED(open(), damaged, path, "is empty");
  std::ofstream(path) << numbered(1, 2 * mib);
  EXPECT_REFUSED(open(), damaged, path, "not a shmstream region", "remove the stream");
  EXPECT_EQ(fs::file_size(path), 2 * mib);
  EXPECT_TRUE(Stream::remove("s", sandbox.location()));
  EXPECT_EQ(open().length(), 0U);
}

TEST_P(RegionFile, OfAnotherVersionNamesBothVersions) {
  append_numbered(open(), 0, 3);
  const std::string path = open().info().path;
  const int ours = std::ifstream(path, std::ios::binary).seekg(version_offset).get();
  patch(path, version_offset, 99);
  EXPECT_REFUSED(open(), version, path, "version 99", "version " + std::to_string(ours));
  patch(path, version_offset, static_cast<char>(ours));
  EXPECT_EQ(open().length(), 3U);
  patch(path, version_offset + 6, 99);
  EXPECT_REFUSED(open(), damaged, path, "damaged header");
  fs::remove(path);
}

TEST_F(DataFile, OfAnotherVersionNamesBothVersions) {
  const std::string folder = open({.storage = Storage::durable}).info().durability->path;
  sandbox.reboot();
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (!file.filename().string().starts_with("state-")) continue;
    patch(file, version_offset, 99);
    patch(file, fs::file_size(file) / 2 + version_offset, 99);
  }
  EXPECT_REFUSED(sandbox.open("s"), damaged, folder, "version 99", "library has version");
  EXPECT_TRUE(Stream::remove("s", sandbox.location()));
}

TEST_P(RegionFile, ThatIsDeletedUnderABusyProducerStartsNoSecondHistory) {
  const std::string path = open().info().path;
  Child old([&](const Line& parent) {
    Producer producer = open().producer();
    std::uint64_t count = 0;
    const auto append = [&] {
      producer.append(numbered(count, 8));
      if (++count == 1) parent.send();
      return false;
    };
    EXPECT_REFUSED(eventually(append), gone, "deleted while in use", "open the stream again");
    parent.send(count);
    parent.receive();
  });
  old.receive();
  fs::remove(path);
  const Stream stream = sandbox.reopen("s", {.storage = storage()});
  const std::uint64_t count = old.receive();
  // It has all that the old producer was told had landed.
  EXPECT_EQ(numbers_of(stream.range()), count_up(0, durable() ? count : 0));
  append_numbered(stream, 0, 10);
  stream.sync();
  old.send();
  EXPECT_EQ(old.join(), 0);
}

TEST_P(RegionFile, ThatIsDeletedEndsEveryKindOfWait) {
  const std::array<std::function<void(const Stream&, Reader&)>, 5> waits{
      [](const Stream&, Reader& reader) { (void)reader.read(1, patience); },
      [](const Stream&, Reader& reader) {
        eventually([&] { return !reader.try_read(1).empty(); });
      },
      [](const Stream& stream, Reader&) { eventually([&] { return stream.length() != 0; }); },
      [](const Stream&, Reader& reader) {
        if (wait_any({&reader}, patience)) (void)reader.try_read(1);
      },
      [](const Stream&, Reader& reader) {
        pollfd wanted{reader.fd(), POLLIN, 0};
        while (!reader.try_read(1) && poll(&wanted, 1, Millis{patience}.count()) == 1) {
        }
      }};
  std::vector<std::jthread> threads;
  for (std::size_t kind = 0; kind < waits.size(); ++kind) {
    threads.emplace_back([&, kind] {
      const Stream stream = open({}, std::to_string(kind));
      Reader reader = stream.reader();
      fs::remove(stream.info().path);
      EXPECT_REFUSED(waits[kind](stream, reader), gone, "deleted while in use") << kind;
    });
  }
}

TEST_F(DataFile, IsNeverWrittenFromTwoRegions) {
  Child writer([&](const Line& parent) {
    const Stream stream = open({.storage = Storage::durable});
    append_numbered(stream, 0, 10);
    stream.sync();
    parent.send();
    parent.receive();
  });
  writer.receive();
  writer.stop();
  sandbox.reboot();
  EXPECT_REFUSED(sandbox.open("s"), busy, "is being written from a region other than");
  writer.resume();
  EXPECT_EQ(numbers_of(sandbox.reopen("s").range()), count_up(0, 10));
}

TEST_P(RegionFile, IsUnchangedByPrefaultingAgainAndAgainUnderLoad) {
  const Stream stream = open({.retain = Retain::consumed, .memory = 4 * mib});
  Consumer consumer = stream.group("g").consumer("c", {.no_ack = true});
  Child attacher([&](const Line& parent) {
    for (;;) {
      (void)sandbox.open("s", {.prefault = true});
      parent.send();
    }
  });
  for (std::uint64_t first = 0; first < 40'000; first += 200) {
    append_numbered(stream, first, first + 200, 300);
    attacher.receive();
    ASSERT_EQ(drain(consumer), count_up(first, first + 200));
  }
}

}  // namespace
}  // namespace shmstream::test
