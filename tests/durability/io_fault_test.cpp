// Fails each disk call of a run in turn. Whatever is promised afterwards must survive a power loss.

#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <iostream>

#include "tests/durability/witness.h"

namespace shmstream::test {
namespace {

using testing::HasSubstr;

struct Failing {
  const char* name;
  int error;
  /// Whether calls go on failing until the user has heard of it.
  bool lasting;
};

void PrintTo(const Failing& failing, std::ostream* out) { *out << failing.name; }

/// One run, whose disk starts to fail at the call `first`.
class FaultyRun {
 public:
  FaultyRun(Failing failing, Moment first)
      : failing_(failing),
        first_(first),
        machine_({}, [this](DiskCall::Kind kind) { return decide(kind); }),
        user_(machine_, smallest) {
    user_.ledger().ids_covered = false;
    persist(&Witness::open);
    user_.append(3, 300);
    persist(&Witness::await_mark);
    user_.create_group();
    user_.append(3, 300);
    user_.consume(4, 1);
    persist(&Witness::await_mark);
    user_.trim(5);
    persist(&Witness::sync);
    user_.append(2, 300);
    user_.close();

    persist(&Witness::open);
    user_.trim(0);
    persist(&Witness::sync);
    user_.append(2, 300);
    const bool failed = faults_ != 0;
    persist(&Witness::sync);
    EXPECT_TRUE(heard_ || !failed || !failing_.lasting) << "nobody was told";
    mended_ = true;
    persist(&Witness::sync);
    EXPECT_EQ(user_.stream().durable_id(), user_.stream().top_id());
    EXPECT_TRUE(eventually([&] { return user_.stream().info().durability->error.empty(); }));
    user_.close();
  }

  [[nodiscard]] Moment calls() const { return machine_.now(); }
  [[nodiscard]] bool met_a_fault() const { return faults_ != 0; }

  /// Cuts the power each time that more has been promised.
  void audit() {
    std::mt19937 random(first_);
    std::size_t promises_before = 0;
    replay(machine_, user_.ledger(), first_, [&](const Platter& platter, Ledger then, Moment cut) {
      std::size_t promises = 0;
      then.each_change([&](const Change& change) { promises += change.certain() ? 1 : 0; });
      if (std::exchange(promises_before, promises) == promises) return;
      EXPECT_EQ(then.audit(platter.after_power_loss(Loss::all, random)), "") << "cut at " << cut;
    });
  }

 private:
  Recorder::Fault decide(DiskCall::Kind kind) {
    using enum DiskCall::Kind;
    const Moment call = seen_++;
    if (call < first_ || mended_ || (!failing_.lasting && call != first_)) return {};
    if (failing_.error == ENOSPC && (kind == unlink || kind == truncate || kind == no_effect)) {
      return {};
    }
    // A disk that fills up takes part of a write first.
    if (failing_.error == ENOSPC && kind == write && call == first_) return {.short_write = true};
    ++faults_;
    return {failing_.error};
  }

  void persist(void (Witness::*step)()) {
    while (const std::optional<Error> error = error_of([&] { (user_.*step)(); })) {
      ASSERT_EQ(error->code(), Errc::io) << error->what();
      ASSERT_THAT(error->what(), HasSubstr(std::strerror(failing_.error)));
      if (failing_.lasting && !mended_ && step != &Witness::open) {
        EXPECT_THAT(user_.stream().info().durability->error,
                    HasSubstr(std::strerror(failing_.error)));
      }
      heard_ = mended_ = true;
    }
  }

  Failing failing_;
  Moment first_;
  std::atomic<Moment> seen_{0};
  std::atomic<std::size_t> faults_{0};
  std::atomic<bool> mended_{false};
  bool heard_ = false;
  Recorder machine_;
  Witness user_;
};

class IoFault : public testing::TestWithParam<Failing> {};

TEST_P(IoFault, AtEachCallInTurn) {
  const Moment calls = FaultyRun(GetParam(), never).calls();
  std::atomic<std::size_t> faulty_runs{0};
  overlap(calls, [&](Moment first) {
    SCOPED_TRACE(testing::Message() << "failing from call " << first);
    FaultyRun run(GetParam(), first);
    run.audit();
    faulty_runs += run.met_a_fault() ? 1 : 0;
  });
  EXPECT_GT(faulty_runs, 20);
  std::cout << faulty_runs << " I/O faults\n";
}

INSTANTIATE_TEST_SUITE_P(Disk, IoFault,
                         testing::Values(Failing{"EioOnce", EIO, false},
                                         Failing{"EioUntilMended", EIO, true},
                                         Failing{"FullUntilFreed", ENOSPC, true}));

TEST(FailingDisk, ShortWritesAreFinished) {
  Recorder machine({}, [](DiskCall::Kind) { return Recorder::Fault{.short_write = true}; });
  Witness user(machine, smallest);
  user.open();
  user.append(5, 1000);
  user.await_mark();
  user.sync();
  user.close();
  std::mt19937 random;
  replay(machine, user.ledger(), 0, [&](const Platter& platter, const Ledger& then, Moment cut) {
    EXPECT_EQ(then.audit(platter.after_power_loss(Loss::some, random)), "") << "cut at " << cut;
  });
}

TEST(FailingDisk, HoldsTheMarkAndTellsProducersUntilItIsMended) {
  std::atomic<bool> broken{false};
  Recorder machine({}, [&](DiskCall::Kind kind) {
    return Recorder::Fault{broken && kind == DiskCall::Kind::sync ? EIO : 0};
  });
  const Stream stream = *machine.open({.memory = mib, .append_timeout = Millis{1}});
  Contents written;
  append_and_note(stream, 10, 1000, written);
  stream.sync(patience);
  const Id mark = stream.durable_id();

  broken = true;
  append_and_note(stream, 1, 1000, written);
  EXPECT_EQ(error_of([&] { (void)stream.wait_durable(stream.top_id()); }).value().code(), Errc::io);
  Producer producer = stream.producer();
  const std::optional<Error> full = error_of([&] {
    for (const std::string payload(1000, 'x');;) written.emplace(producer.append(payload), payload);
  });
  EXPECT_EQ(full->code(), Errc::full);
  EXPECT_THAT(full->what(), HasSubstr(std::strerror(EIO)));
  EXPECT_EQ(stream.durable_id(), mark);
  EXPECT_EQ(stream.info().durability->behind, written.size() - 10);
  EXPECT_EQ(contents_of(stream.range(Id::min(), Id::max())), written);

  broken = false;
  append_and_note(stream, 1000, 1000, written);
  ASSERT_TRUE(eventually([&] { return stream.durable_id() == stream.top_id(); }));
  EXPECT_EQ(contents_of(stream.range()), written);
  EXPECT_THAT(stream.verify().problems, testing::IsEmpty());
}

}  // namespace
}  // namespace shmstream::test
