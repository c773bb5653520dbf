#include <gmock/gmock.h>

#include <cstring>

#include "tests/durability/site.h"
#include "tests/support/namespaces.h"

namespace shmstream::test {
namespace {

using testing::HasSubstr;

class FreeingSpace : public testing::Test {
 protected:
  /// Appends `mebibytes`, syncing after each half, and calling `between` before that.
  void fill(
      const Stream& stream, int mebibytes, const std::function<void()>& between = [] {}) {
    for (int half = 0; half < 2 * mebibytes; ++half) {
      append_and_note(stream, 512, kib, written_);
      between();
      stream.sync(patience);
    }
  }

  void expect_newest_after_reboot(std::size_t at_least) const {
    site_.lose_region();
    const Contents kept = contents_of(site_.open().range());
    EXPECT_GE(kept.size(), at_least);
    EXPECT_TRUE(std::equal(kept.rbegin(), kept.rend(), written_.rbegin()));
  }

  Site site_;
  Contents written_;
};

TEST_F(FreeingSpace, ByATrim) {
  const Stream stream = site_.open(smallest);
  fill(stream, 4);
  EXPECT_GT(site_.log_bytes(), 4 * mib);
  stream.trim({.max_len = 0});
  EXPECT_TRUE(eventually([&] { return site_.log_bytes() == 0; }));
  EXPECT_EQ(stream.info().durability->disk_bytes, 0);
}

TEST_F(FreeingSpace, ByMaxLen) {
  fill(site_.open({.memory = mib, .limits = {.max_len = 100}}), 8);
  EXPECT_LT(site_.log_bytes(), 2 * mib);
  expect_newest_after_reboot(100);
}

TEST_F(FreeingSpace, ByMaxBytes) {
  fill(site_.open({.memory = mib, .limits = {.max_bytes = 2 * mib}}), 8);
  EXPECT_LE(site_.log_bytes(), 2 * mib);
  expect_newest_after_reboot(1024);
}

TEST_F(FreeingSpace, ByMaxBytesWhenLargeEntriesHaveQueuedUp) {
  append_and_note(site_.open({.limits = {.max_bytes = 2 * mib}, .checkpoint = false}), 6, 900 * kib,
                  written_);
  const Stream stream = site_.open();
  // The first sync writes them, and the second trims.
  stream.sync(patience);
  stream.sync(patience);
  EXPECT_LE(site_.log_bytes(), 2 * mib);
  EXPECT_EQ(stream.length(), 2);
}

TEST_F(FreeingSpace, ByMaxAgeWithNobodyCalling) {
  const Stream stream = site_.open({.memory = mib, .limits = {.max_age = std::chrono::hours{1}}});
  fill(stream, 2);
  EXPECT_GT(site_.log_bytes(), 2 * mib);
  const ClockShift clock(2h);
  EXPECT_TRUE(eventually([&] { return site_.log_bytes() == 0; }));
}

TEST_F(FreeingSpace, OnceEveryGroupHasConsumed) {
  const Stream stream = site_.open({.retain = Retain::consumed, .memory = mib});
  Consumer fast = stream.group("fast").consumer("c");
  Consumer slow = stream.group("slow").consumer("c");
  const auto catch_up = [](Consumer& consumer) {
    while (Batch batch = consumer.try_read(1000)) batch.ack();
  };
  fill(stream, 4, [&] { catch_up(fast); });
  EXPECT_GT(site_.log_bytes(), 4 * mib);
  fill(stream, 4, [&] { catch_up(fast), catch_up(slow); });
  EXPECT_TRUE(eventually([&] { return site_.log_bytes() < 2 * mib; }));
}

TEST_F(FreeingSpace, ByRetainingTheLatest) {
  fill(site_.open({.retain = Retain::latest, .memory = mib}), 8);
  EXPECT_LT(site_.log_bytes(), 3 * mib);
  expect_newest_after_reboot(200);
}

/// The data directory is a real file system of 8 MiB, a quarter of the region.
class SmallDisk : public testing::Test {
 protected:
  static constexpr std::uint64_t capacity = 8 * mib;

  void run(const std::function<void()>& body) const {
    on_private_tmpfs(sandbox_.location().data_dir, "size=" + std::to_string(capacity), body);
  }

  /// Appends until that is refused for want of disk space. The disk itself must not have failed.
  void append_until_full(const Stream& stream, std::size_t size) {
    Producer producer = stream.producer();
    const std::string payload(size, 'x');
    std::optional<Error> refusal;
    for (std::uint64_t before = ~std::uint64_t{0}; std::exchange(before, appended_) != appended_;) {
      refusal = error_of([&] {
        for (;; ++appended_) producer.append(payload);
      });
      ASSERT_EQ(refusal->code(), Errc::full);
      stream.sync(patience);
    }
    EXPECT_THAT(refusal->what(), HasSubstr("nearly full"));
    EXPECT_EQ(stream.info().durability->error, "");
    EXPECT_GT(stream.info().durability->disk_bytes, capacity / 4);
  }

  Sandbox sandbox_;
  std::filesystem::path ballast_ = sandbox_.location().data_dir + "/ballast";
  std::uint64_t appended_ = 0;
};

TEST_F(SmallDisk, AppendsOfAnySizeReportFullBeforeItIsAndATrimResumesThem) {
  run([&] {
    const Stream stream = sandbox_.open("s", {.append_timeout = Timeout::zero()});
    for (const std::size_t size : {kib, std::uint64_t{1}, 100 * kib, 500 * kib}) {
      SCOPED_TRACE(size);
      appended_ = 0;
      append_until_full(stream, size);
      EXPECT_EQ(stream.length(), appended_);
      stream.trim({.max_len = appended_ / 2});
      EXPECT_TRUE(stream.producer().try_append(std::string(size, 'x'), {}, patience));
      stream.trim({.max_len = 0});
      stream.sync(patience);
    }
  });
}

TEST_F(SmallDisk, AConsumedStreamGoesOnOnceItIsConsumed) {
  run([&] {
    const Stream stream =
        sandbox_.open("s", {.retain = Retain::consumed, .append_timeout = Timeout::zero()});
    Consumer consumer = stream.group("g").consumer("c");
    std::uint64_t consumed = 0;
    for (int lap = 0; lap < 3; ++lap) {
      append_until_full(stream, kib);
      while (Batch batch = consumer.try_read(1000)) consumed += batch.ack();
      EXPECT_EQ(consumed, appended_);
      ASSERT_TRUE(eventually([&] { return stream.info().full_because.empty(); }));
    }
  });
}

TEST_F(SmallDisk, FilledByAnotherItStopsTheMarkUntilSpaceIsFreed) {
  run([&] {
    for (const IoMethod method : {IoMethod::io_uring, IoMethod::pwrite}) {
      const std::string name{to_string(method)};
      Contents written;
      {
        const Stream stream = sandbox_.open(name, {.checkpoint = false, .io = method});
        append_and_note(stream, 1000, kib, written);
        // Part of the first write fits.
        write_file(ballast_, std::string(capacity, 'x'));
        resize_file(ballast_, file_size(ballast_) - 16 * kib);
        append_and_note(stream, 1, 100 * kib, written);
        stream.checkpoint();
        const Error error = error_of([&] { stream.sync(patience); }).value();
        EXPECT_EQ(error.code(), Errc::io);
        EXPECT_THAT(error.what(), HasSubstr(std::strerror(ENOSPC)));
        EXPECT_THAT(stream.info().durability->error, HasSubstr(std::strerror(ENOSPC)));
        EXPECT_THAT(stream.info().full_because, HasSubstr("disk"));
        EXPECT_LT(stream.durable_id(), stream.top_id());

        remove(ballast_);
        append_and_note(stream, 1000, kib, written);
        EXPECT_TRUE(eventually([&] { return stream.info().durability->error.empty(); }));
      }
      sandbox_.reboot();
      EXPECT_TRUE(contents_of(sandbox_.open(name).range()) == written);
      write_file(ballast_, std::string(capacity, 'x'));
      EXPECT_TRUE(Stream::remove(name, sandbox_.location())) << "removal needs no space";
      remove(ballast_);
    }
  });
}

}  // namespace
}  // namespace shmstream::test
