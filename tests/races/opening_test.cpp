// Openers, creators and removers of one stream that meet.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "engine/api/opening.h"
#include "tests/support/sandbox.h"

namespace shmstream::test {
namespace {

namespace fs = std::filesystem;
using Rival = std::function<void()>;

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

}  // namespace
}  // namespace shmstream::test
