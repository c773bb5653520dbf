// Containers, small file systems and other users, all within namespaces of the test's own.

#include <grp.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "tests/support/checks.h"
#include "tests/support/namespaces.h"

namespace shmstream::test {
namespace {

class Isolation : public StreamTest {
 protected:
  void on_private_tmpfs(const char* options, const std::function<void()>& body) const {
    test::on_private_tmpfs(sandbox.location().dir, options, body);
  }

  enum Order : std::uint8_t { stop, resume, append, kill };

  /// Runs a producer as PID 1 of a new namespace, and carries out the test's orders about it.
  void run_container(const Line& test) const {
    if (!enter_namespace(CLONE_NEWPID)) return test.send(0);
    Child init([&](const Line& runtime) {
      Producer producer = open().producer();
      for (;; runtime.receive()) {
        producer.append("entry");
        runtime.send(getpid());
      }
    });
    for (std::uint64_t answer = init.receive();;) {
      test.send(answer);
      const std::uint64_t order = test.receive();
      if (order == stop) init.stop();
      if (order == resume) init.resume();
      if (order == kill) init.kill();
      if (order == append) answer = (init.send(), init.receive());
    }
  }

  static bool become(uid_t user, gid_t group) {
    umask(077);
    const bool changed = setgroups(1, &group) == 0 && setresgid(user, user, user) == 0 &&
                         setresuid(user, user, user) == 0;
    // A change of user clears it.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return changed;
  }
};

TEST_F(Isolation, OfTwoProducersThatAreEachPid1OnlyAKilledOneLosesItsSeat) {
  const Stream stream = open();
  const Child one([&](const Line& test) { run_container(test); });
  const Child other([&](const Line& test) { run_container(test); });
  const std::uint64_t pids = one.receive() + other.receive();
  if (pids == 0) GTEST_SKIP() << "this machine allows no private PID namespace";
  ASSERT_EQ(pids, 2U);
  const auto seats_after = [&](const Child& container, Order order) {
    container.send(order);
    container.receive();
    // This frees the seats of the dead.
    expect_sound(stream);
    return stream.processes().size();
  };
  EXPECT_EQ(seats_after(one, stop), 2U);
  EXPECT_EQ(seats_after(other, append), 2U);
  EXPECT_EQ(seats_after(one, resume), 2U);
  EXPECT_EQ(seats_after(one, append), 2U);
  EXPECT_EQ(seats_after(one, kill), 1U);
  EXPECT_EQ(seats_after(other, append), 1U);
  EXPECT_EQ(stream.length(), 5U);
}

TEST_F(Isolation, AStreamLargerThanItsFileSystemIsRefusedWithBothSizes) {
  on_private_tmpfs("size=64m", [&] {
    EXPECT_REFUSED(open({.memory = 128 * mib}), full, "128 MiB", "64 MiB", "--shm-size");
    EXPECT_TRUE(std::filesystem::is_empty(sandbox.location().dir));
    const Stream first = open({.memory = 40 * mib, .prefault = true}, "first");
    EXPECT_REFUSED(open({.memory = 40 * mib, .prefault = true}), full, "40 MiB",
                   "holds 64 MiB and has 23.9");
    EXPECT_EQ(Stream::list(sandbox.location()), Texts{"first"});
  });
}

TEST_F(Isolation, AFileSystemThatFillsUnderAStreamMakesItFullAndNothingWorse) {
  on_private_tmpfs("size=8m", [&] {
    const Stream stream =
        open({.retain = Retain::consumed, .memory = 8 * mib, .append_timeout = 0s});
    Producer producer = stream.producer();
    append_numbered(producer, 0, 5000);
    stream.trim({.max_len = 0});
    const std::string hog = sandbox.location().dir + "/hog";
    std::ofstream(hog) << std::string(8 * mib, 'x');

    const std::uint64_t count = fill(producer);
    EXPECT_REFUSED(producer.append(numbered(0)), full, "cannot grow", "0 bytes free");
    EXPECT_REFUSED(producer.append(numbered(0, mib)), full, "cannot grow");
    EXPECT_NE(stream.info().full_because, "");
    EXPECT_REFUSED(open({}, "another"), full, "0 bytes free");
    std::vector<Reader> readers;
    const auto take_all_seats = [&] {
      for (;;) readers.push_back(stream.reader());
    };
    EXPECT_REFUSED(take_all_seats(), full, "cannot grow");
    readers.clear();
    const Group group = stream.group("g");
    std::uint64_t acked = 0;
    while (const Batch batch = group.read_new("c", unlimited)) acked += group.ack(ids_of(batch));
    EXPECT_EQ(acked, count);
    EXPECT_TRUE(producer.try_append(numbered(0)));
    const auto take_all_records = [&] {
      for (int name = 0;; ++name) group.create_consumer(std::to_string(name));
    };
    EXPECT_REFUSED(take_all_records(), full, "cannot grow");
    // The log goes on in the segments that it has.
    for (int lap = 0; lap < 3; ++lap) {
      stream.trim({.max_len = 0});
      EXPECT_GT(fill(producer), count / 2);
    }
    expect_sound(stream);

    std::filesystem::remove(hog);
    EXPECT_GT(fill(producer), 10 * count);
    expect_sound(stream);
  });
}

TEST_F(Isolation, UsersInTheStreamsGroupRecoverEachOtherAndAnotherIsRefused) {
  constexpr gid_t team = 61000;
  if (Child([](const Line&) { _exit(become(61001, team) ? 0 : 1); }).join() != 0) {
    GTEST_SKIP() << "this process cannot act as other users";
  }
  on_private_tmpfs("size=16m,mode=1777", [&] {
    const Location where{sandbox.location().dir + "/regions", sandbox.location().dir + "/data"};
    const Options shared{.memory = mib,
                         .mode = 0660,
                         .owner_group = std::to_string(team),
                         .location = where,
                         .append_timeout = patience};
    const auto as_user = [](uid_t user, gid_t group, const std::function<void()>& body) {
      return Child([&](const Line&) { become(user, group) ? body() : _exit(1); }).join();
    };
    const auto die_with_entries = [&] {
      const Stream stream = Stream::open("s", shared);
      append_numbered(stream, 0, 3000, 500);
      Consumer consumer = stream.group("g").consumer("first");
      if (consumer.try_read(10).size() == 10) raise(SIGKILL);
    };
    const auto take_over = [&] {
      const Stream stream = Stream::open("s", {.location = where, .append_timeout = patience});
      Consumer consumer = stream.group("g").consumer("second");
      append_numbered(stream, 3000, 6000, 500);
      EXPECT_EQ(drain(consumer), count_up(0, 6000));
      stream.sync();
      expect_sound(stream);
    };
    const auto intrude = [&] {
      EXPECT_REFUSED(Stream::open("s", {.location = where}), permission, "mode and a group");
      EXPECT_REFUSED(Stream::remove("s", where), permission, "Permission denied");
    };
    const auto recover = [&] {
      std::filesystem::remove(Stream::open("s", shared).info().path);
      EXPECT_EQ(numbers_of(Stream::open("s", {.location = where}).range()), count_up(0, 6000));
    };
    EXPECT_EQ(as_user(61001, team, die_with_entries), 128 + SIGKILL);
    EXPECT_EQ(as_user(61002, team, take_over), 0);
    EXPECT_EQ(as_user(61003, 61003, intrude), 0);
    EXPECT_EQ(as_user(61002, team, recover), 0);
    EXPECT_EQ(as_user(61001, team, [&] { EXPECT_TRUE(Stream::remove("s", where)); }), 0);
  });
}

}  // namespace
}  // namespace shmstream::test
