// The checkpointer's role among real processes, on a real disk.

#include <gmock/gmock.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#include <atomic>
#include <deque>
#include <set>
#include <thread>

#include "tests/durability/recorder.h"
#include "tests/support/child.h"

namespace shmstream::test {
namespace {

class Role : public testing::Test {
 protected:
  [[nodiscard]] Stream open(Options options = {}) const {
    options.memory = mib;
    return sandbox_.open("s", options);
  }

  /// Takes the role, says so, and closes when it is told to.
  [[nodiscard]] std::function<void(const Line&)> holder() const {
    return [this](const Line& parent) {
      const Stream stream = open();
      stream.checkpoint();
      stream.sync(patience);
      parent.send();
      parent.receive();
    };
  }

  static std::uint32_t holder_of(const Stream& stream) {
    for (const ProcessInfo& process : stream.processes()) {
      if (process.checkpointer) return process.pid;
    }
    return 0;
  }

  void expect_whole_after_reboot() const {
    sandbox_.reboot();
    const Stream stream = open();
    EXPECT_EQ(contents_of(stream.range()), written_);
    EXPECT_THAT(stream.verify().problems, testing::IsEmpty());
  }

  /// Laps the region, and says how the entries were written.
  IoMethod write_with(IoMethod method) {
    const Stream stream = open({.io = method});
    append_and_note(stream, 3000, 1000, written_);
    stream.sync(patience);
    return stream.info().durability->io.value();
  }

  Sandbox sandbox_;
  Contents written_;
};

TEST_F(Role, PassesOnWhenItsHolderIsKilled) {
  Child first(holder());
  first.receive();
  {
    const Stream stream = open();
    append_and_note(stream, 2000, 500, written_);
    first.kill();
    append_and_note(stream, 10, 500, written_);
    // Nobody asks: the mark rises by itself.
    ASSERT_TRUE(eventually([&] { return stream.durable_id() == stream.top_id(); }));
    EXPECT_EQ(holder_of(stream), getpid());
  }
  expect_whole_after_reboot();
}

TEST_F(Role, PassesOnWhenItsHolderIsStoppedWhichThenDoesNoHarm) {
  Child first(holder());
  first.receive();
  {
    const Stream stream = open();
    append_and_note(stream, 2000, 500, written_);
    first.stop();
    append_and_note(stream, 3000, 500, written_);
    ASSERT_TRUE(eventually([&] { return stream.durable_id() == stream.top_id(); }));
    EXPECT_EQ(holder_of(stream), getpid());
    first.resume();
    append_and_note(stream, 2000, 500, written_);
    first.send();
    EXPECT_EQ(first.join(), 0);
  }
  expect_whole_after_reboot();
}

TEST_F(Role, CanBeDeclinedAndPlayedByAnother) {
  {
    const Stream stream = open({.checkpoint = false, .append_timeout = Millis{1}});
    append_and_note(stream, 10, 100, written_);
    EXPECT_FALSE(stream.wait_durable(stream.top_id(), Millis{30}));
    EXPECT_EQ(error_of([&] { stream.sync(Millis{1}); }).value().code(), Errc::timeout);
    EXPECT_FALSE(stream.info().durability->checkpointer);
    Producer producer = stream.producer();
    const std::optional<Error> full = error_of([&] {
      for (const std::string payload(999, 'x');;) {
        written_.emplace(producer.append(payload), payload);
      }
    });
    EXPECT_THAT(full->what(), testing::HasSubstr("shmctl checkpoint"));

    Child other(holder());
    other.receive();
    append_and_note(stream, 2000, 500, written_);
    stream.sync(patience);
    EXPECT_EQ(holder_of(stream), other.pid());
  }
  expect_whole_after_reboot();
}

TEST_F(Role, IsNotTakenByAProcessThatOnlyReads) {
  append_and_note(open(), 10, 100, written_);
  const Stream stream = open();
  EXPECT_EQ(stream.reader().try_read(100).size(), 10);
  EXPECT_FALSE(stream.info().durability->checkpointer);
}

TEST_F(Role, ClosingFlushesEntriesAndAcks) {
  {
    const Stream stream = open({.limits = {.flush_interval = std::chrono::minutes{1}}});
    append_and_note(stream, 10, 100, written_);
    EXPECT_EQ(stream.group("g").consumer("c").try_read(4).ack(), 4);
  }
  expect_whole_after_reboot();
  EXPECT_EQ(open().group("g").consumer("c").try_read(100).size(), 6);
}

TEST_F(Role, ClosingFlushesThroughAnotherProcess) {
  Child other(holder());
  other.receive();
  // A close gives up on a holder that shows no progress for two seconds, as on a busy disk.
  ASSERT_TRUE(eventually([&] {
    const auto start = std::chrono::steady_clock::now();
    append_and_note(open({.checkpoint = false}), 10, 100, written_);
    return std::chrono::steady_clock::now() - start < 2s;
  }));
  other.kill();
  expect_whole_after_reboot();
}

TEST_F(Role, AReaderOfDurableEntriesWaitsForTheMark) {
  const Stream stream = open({.checkpoint = false});
  Reader reader = stream.reader({.durable_only = true});
  Consumer consumer = stream.group("g").consumer("c", {.durable_only = true});
  const Id id = stream.producer().append("x");
  EXPECT_FALSE(reader.try_read(1));
  EXPECT_FALSE(consumer.try_read(1));
  stream.checkpoint();
  EXPECT_EQ(contents_of(reader.read(1, patience)), (Contents{{id, "x"}}));
  EXPECT_EQ(contents_of(consumer.read(1, patience)), (Contents{{id, "x"}}));
}

TEST_F(Role, ADeletedRegionIsFlushedAndSealedBeforeAnotherIsBuilt) {
  const Stream old = open();
  Producer producer = old.producer();
  written_[producer.append("first")] = "first";
  sandbox_.reboot();
  std::optional<Stream> rebuilt;
  std::jthread opener([&] { rebuilt = sandbox_.reopen("s"); });
  const std::optional<Error> error = error_of([&] {
    for (;; std::this_thread::sleep_for(Millis{1})) written_.emplace(producer.append("x"), "x");
  });
  opener.join();
  EXPECT_EQ(error->code(), Errc::gone);
  EXPECT_EQ(contents_of(rebuilt->range()), written_);
}

TEST_F(Role, ADeletedRegionIsNotRebuiltWhileItsWriterIsStopped) {
  Child first(holder());
  first.receive();
  first.stop();
  sandbox_.reboot();
  EXPECT_EQ(error_of([&] { (void)open(); }).value().code(), Errc::busy);
  first.resume();
  append_and_note(sandbox_.reopen("s"), 10, 100, written_);
  expect_whole_after_reboot();
}

TEST_F(Role, ADeletedRegionWithNoCheckpointerSharesNoIdWithItsSuccessor) {
  const Stream old = open({.checkpoint = false});
  Producer producer = old.producer();
  sandbox_.reboot();
  append_and_note(open(), 10, 100, written_);
  EXPECT_EQ(error_of([&] { producer.append("late"); }).value().code(), Errc::gone);
  expect_whole_after_reboot();
}

TEST_F(Role, ARegionInAnotherDirectoryTakesTheDataAndEndsTheFirst) {
  Child first(holder());
  first.receive();
  first.kill();
  const Stream stream = open({.checkpoint = false});
  const Sandbox elsewhere;
  append_and_note(
      Stream::open("s", {.location = {elsewhere.location().dir, sandbox_.location().data_dir}}), 10,
      100, written_);
  EXPECT_EQ(error_of([&] { stream.producer().append("late"); }).value().code(), Errc::gone);
  expect_whole_after_reboot();
}

TEST_F(Role, WritesThroughIoUring) {
  if (syscall(SYS_io_uring_setup, 1, nullptr) < 0 && errno != EFAULT) {
    GTEST_SKIP() << "this machine denies io_uring";
  }
  EXPECT_EQ(write_with(IoMethod::io_uring), IoMethod::io_uring);
  expect_whole_after_reboot();
}

TEST_F(Role, WritesThroughPwriteOnRequest) {
  EXPECT_EQ(write_with(IoMethod::pwrite), IoMethod::pwrite);
  expect_whole_after_reboot();
}

TEST_F(Role, WritesThroughPwriteWhereIoUringIsDenied) {
  for (const std::uint32_t denial : {EPERM, ENOSYS}) {
    Child child([&](const Line&) {
      std::array<sock_filter, 4> filter{{
          BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | denial),
          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      }};
      const sock_fprog program{filter.size(), filter.data()};
      ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
      ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
      EXPECT_EQ(write_with(IoMethod::io_uring), IoMethod::pwrite);
      expect_whole_after_reboot();
      Stream::remove("s", sandbox_.location());
    });
    EXPECT_EQ(child.join(), 0);
  }
}

// The disk is busy with one sync while the others append. One more then serves them all.
TEST(Waiters, InManyProcessesShareASync) {
  constexpr int processes = 16;
  std::atomic<bool> busy{true};
  Recorder machine({}, [&](DiskCall::Kind kind) {
    if (kind == DiskCall::Kind::sync) busy.wait(true);
    return Recorder::Fault{};
  });
  std::deque<Child> waiters;
  for (int made = 0; made < processes; ++made) {
    waiters.emplace_back([&](const Line& parent) {
      parent.receive();
      const Stream stream =
          Stream::open(Site::stream_name, {.location = machine.location(), .checkpoint = false});
      const Id id = stream.producer().append("x");
      parent.send();
      EXPECT_TRUE(stream.wait_durable(id, patience));
      EXPECT_GE(stream.durable_id(), id);
    });
  }
  busy = false;
  const Stream stream = *machine.open(smallest);
  busy = true;
  stream.checkpoint();
  for (const Child& waiter : waiters) waiter.send(), waiter.receive();
  EXPECT_EQ(stream.durable_id(), Id{});
  busy = false;
  busy.notify_all();
  for (Child& waiter : waiters) EXPECT_EQ(waiter.join(), 0);

  std::set<Id> marks;
  for (const Recorder::Step& step : machine.steps()) marks.insert(step.mark);
  marks.erase(Id{});
  EXPECT_LE(marks.size(), 2);
  EXPECT_EQ(stream.length(), processes);
}

}  // namespace
}  // namespace shmstream::test
