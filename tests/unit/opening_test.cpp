#include <filesystem>
#include <fstream>

#include "tests/support/checks.h"

namespace shmstream::test {
namespace {

namespace fs = std::filesystem;

class Opening : public EitherStorageTest {};
ON_EITHER_STORAGE(Opening);
using Settings = StreamTest;

std::size_t files_in(const std::string& directory) {
  return std::distance(fs::directory_iterator(directory), fs::directory_iterator());
}

TEST_P(Opening, AnyKeyIsANameAndStaysInsideTheDirectory) {
  Texts names{"",     "../x",  "a/b", "a%2Fb",    "%",        ".",         "..",       "/",
              "订单", "a b\n", "A/B", "x.stream", "\xFF\xFE", "orders:eu", {"a\0b", 3}};
  for (const std::string& name : names) open({}, name).producer().append(name);
  std::ranges::sort(names);
  EXPECT_EQ(Stream::list(sandbox.location()), names);
  EXPECT_EQ(files_in(sandbox.location().dir), names.size());
  if (durable()) sandbox.reboot();
  EXPECT_EQ(Stream::list(sandbox.location()), names);
  for (const std::string& name : names) {
    const Stream stream = sandbox.open(name);
    EXPECT_EQ(fs::path(stream.info().path).parent_path(), sandbox.location().dir);
    EXPECT_EQ(stream.range()[0].data(), name);
    expect_sound(stream);
    EXPECT_TRUE(Stream::remove(name, sandbox.location()));
  }
  EXPECT_EQ(files_in(sandbox.location().dir) + files_in(sandbox.location().data_dir), 0U);
}

TEST_P(Opening, CreationCanBeRequiredOrForbidden) {
  EXPECT_FALSE(Stream::find("s", sandbox.options()));
  EXPECT_FALSE(Stream::remove("s", sandbox.location()));
  EXPECT_REFUSED(open({.create = Create::never}, "订单\x1B"), not_found, "订单\\x1b", "shmctl ls");
  (void)open({.create = Create::exclusive});
  EXPECT_REFUSED(open({.create = Create::exclusive}), exists, "exists already");
  EXPECT_TRUE(Stream::find("s", sandbox.options()));
}

TEST_P(Opening, ThreadsThatCreateAtOnceShareOneStream) {
  std::vector<std::jthread> threads;
  for (std::uint64_t number = 0; number < 6; ++number) {
    threads.emplace_back([this, number] { append_numbered(open(), number, number + 1); });
  }
  threads.clear();
  EXPECT_EQ(open().length(), 6U);
}

TEST_P(Opening, ARemovedStreamIsGoneAndItsNameStartsAfresh) {
  const Stream old = open();
  Producer producer = old.producer();
  producer.append("x");
  EXPECT_TRUE(Stream::remove("s", sandbox.location()));
  EXPECT_EQ(open().length(), 0U);
  EXPECT_REFUSED(producer.append("x"), gone, "removed");
  EXPECT_REFUSED(old.group("g"), gone, "removed");
}

TEST_P(Opening, ASettingThatDisagreesShowsBothValues) {
  (void)open({.retain = Retain::consumed, .limits = {.max_len = 5}});
  EXPECT_REFUSED(open({.retain = Retain::latest}), mismatch, "consumed", "latest");
  EXPECT_REFUSED(open({.memory = 2 * mib}), mismatch, "1048576", "2097152");
  EXPECT_REFUSED(open({.storage = durable() ? Storage::memory : Storage::durable}), mismatch,
                 "memory", "durable");
  EXPECT_REFUSED(open({.limits = {.max_len = 6}}), mismatch, "max_len is 5", "6", "shmctl config");
  EXPECT_EQ(sandbox.open("s").info().retain, Retain::consumed);
}

TEST_F(Settings, TheDefaultsAreDurablePrivateAndLoseNothing) {
  const Stream stream = sandbox.open("s");
  const StreamInfo info = stream.info();
  EXPECT_TRUE(info.storage == Storage::durable && info.retain == Retain::all);
  EXPECT_EQ(info.memory, 32 * mib);
  EXPECT_LT(info.memory_reserved, 1 * mib);
  EXPECT_EQ(fs::status(info.path).permissions(), fs::perms{0600});
  EXPECT_EQ(fs::status(info.durability->path).permissions(), fs::perms{0700});
}

TEST_F(Settings, ABadOneIsNamedAndLeavesNoFile) {
  const auto invalid = [&](const Options& options, std::string_view words) {
    return refused(Errc::invalid_argument, {"\"s\"", words}, [&] { (void)open(options); });
  };
  EXPECT_TRUE(invalid({.memory = 0}, "from 1 MiB to 256 GiB"));
  EXPECT_TRUE(invalid({.memory = limits::max_memory + 1}, "from 1 MiB to 256 GiB"));
  EXPECT_TRUE(invalid({.state_memory = 1}, "state_memory is 1 bytes"));
  EXPECT_TRUE(invalid({.state_memory = mib}, "state_memory is 1 MiB"));
  EXPECT_TRUE(invalid({.retain = Retain{9}}, "retention mode"));
  EXPECT_TRUE(invalid({.limits = {.max_age = -1ms}}, "max_age"));
  EXPECT_TRUE(invalid({.limits = {.flush_interval = 0ms}}, "flush_interval"));
  EXPECT_TRUE(invalid({.limits = {.dedup_window = 25h}}, "86400"));
  EXPECT_TRUE(invalid({.limits = {.dedup_keys = 10'001}}, "10000"));
  EXPECT_TRUE(invalid({.mode = 0400}, "0400"));
  EXPECT_TRUE(invalid({.owner_group = "no such group"}, "no such group"));
  EXPECT_EQ(files_in(sandbox.location().dir), 0U);
  const Stream stream = open();
  EXPECT_REFUSED(stream.configure({.max_len = 5, .dedup_keys = 0}), invalid_argument, "dedup_keys");
  EXPECT_EQ(stream.limits(), Limits{});
  EXPECT_REFUSED(stream.trim({}), invalid_argument, "max_len or min_id");
}

TEST_F(Settings, ADirectoryThatCannotBeMadeIsNamedAndLeavesNoStream) {
  const std::string file = sandbox.location().data_dir + "/file";
  std::ofstream(file) << "x";
  EXPECT_REFUSED(Stream::open("s", {.location = {file + "/regions", file}}), io, file);
  EXPECT_REFUSED(Stream::open("s", {.location = {sandbox.location().dir, file}}), io, file);
  EXPECT_EQ(files_in(sandbox.location().dir), 0U);
}

}  // namespace
}  // namespace shmstream::test
