// The hot path makes no allocation, no system call and, with prefault, no page fault.

#include <malloc.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cstring>
#include <map>

#include "tests/support/checks.h"
#include "tests/support/child.h"

namespace {
thread_local std::uint64_t allocations = 0;
}

// The standard library's operator new ends here too.
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* malloc(std::size_t size) noexcept { return ++allocations, __libc_malloc(size); }

namespace shmstream::test {
namespace {

/// Every way of appending, and a reader and an acking consumer behind it.
class Pipeline {
 public:
  explicit Pipeline(const Stream& stream)
      : producer_(stream.producer()),
        reader_(stream.reader()),
        consumer_(stream.group("g").consumer("c")) {}

  /// Passes about `bytes` through. False if any entry went astray.
  bool pump(std::uint64_t bytes) {
    for (std::uint64_t done = 0; done < bytes; done += entries_per_turn * text_.size()) {
      producer_.append(text_);
      producer_.append({{"type", "created"}, {"body", text_}});
      producer_.append_once(text_, {"p", {{reinterpret_cast<char*>(&++key_), sizeof key_}}});
      producer_.append_batch(batch_);
      Reservation reservation = producer_.reserve(text_.size());
      std::memcpy(reservation.bytes().data(), text_.data(), text_.size());
      reservation.commit();
      if (!take_turn(reader_, &Batch::size) || !take_turn(consumer_, &Batch::ack)) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t entries_per_turn = 8;

  /// A reader that finds entries coming very fast may leave the last few for its next read.
  template <class Count>
  static bool take_turn(Source& source, Count count) {
    std::size_t taken = 0;
    while (taken < entries_per_turn) {
      Batch batch = source.read(100, patience);
      if (!batch) return false;
      taken += std::invoke(count, batch);
    }
    return taken == entries_per_turn;
  }

  std::string text_ = numbered(1, 64);
  std::array<Payload, 4> batch_{text_, text_, text_, text_};
  std::uint64_t key_ = 0;
  Producer producer_;
  Reader reader_;
  Consumer consumer_;
};

class Quiet : public EitherStorageTest {
 protected:
  static constexpr std::uint64_t memory = 4 * mib;

  /// A memory stream is lapped three times. A durable one stays within its room, where no append
  /// has to wait for the disk.
  static std::uint64_t work() { return durable() ? memory / 5 : 3 * memory; }

  [[nodiscard]] Stream open_quiet(std::string_view name = "s") const {
    Stream stream =
        open({.retain = Retain::consumed, .memory = memory, .prefault = true, .checkpoint = false},
             name);
    // The checkpointer keeps a durable stream's ID ceiling ahead of the clock. Here there is none.
    if (durable()) stream.set_top({Id::at(wall_time() + 1h)});
    return stream;
  }
};
ON_EITHER_STORAGE(Quiet);

TEST_P(Quiet, AppendingAndReadingAllocateNothing) {
  const std::uint64_t at_start = allocations;
  Pipeline pipeline(open_quiet());
  ASSERT_TRUE(pipeline.pump(work() / 2));
  const std::uint64_t warm = allocations;
  ASSERT_GT(warm, at_start) << "allocations are not being counted";
  ASSERT_TRUE(pipeline.pump(work()));
  EXPECT_EQ(allocations - warm, 0U);
}

/// Follows a child that has asked for it, and counts its system calls between two of getppid().
std::map<std::uint64_t, std::int64_t> calls_between_marks(pid_t child) {
  std::map<std::uint64_t, std::int64_t> calls;
  int status = 0;
  waitpid(child, &status, 0);
  ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD);
  while (calls[SYS_getppid] < 2 && ptrace(PTRACE_SYSCALL, child, 0, 0) == 0 &&
         waitpid(child, &status, 0) == child && WSTOPSIG(status) == (SIGTRAP | 0x80)) {
    __ptrace_syscall_info info{};
    ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof info, &info);
    if (info.op != PTRACE_SYSCALL_INFO_ENTRY) continue;
    if (calls[SYS_getppid] != 0 || info.entry.nr == SYS_getppid) ++calls[info.entry.nr];
  }
  ptrace(PTRACE_DETACH, child, 0, 0);
  return calls;
}

TEST_P(Quiet, AppendingAndReadingMakeNoSystemCall) {
  const auto start = std::chrono::steady_clock::now();
  Child child([&](const Line& parent) {
    const bool traced = ptrace(PTRACE_TRACEME, 0, 0, 0) == 0;
    parent.send(traced ? 1 : 0);
    if (!traced) return;
    Pipeline pipeline(open_quiet());
    ASSERT_TRUE(pipeline.pump(work() / 2));
    raise(SIGSTOP);
    syscall(SYS_getppid);
    const bool delivered = pipeline.pump(work());
    syscall(SYS_getppid);
    EXPECT_TRUE(delivered);
  });
  if (child.receive() == 0) GTEST_SKIP() << "this machine does not allow ptrace";
  auto calls = calls_between_marks(child.pid());
  EXPECT_EQ(child.join(), 0);
  EXPECT_EQ(calls[SYS_getppid], 2);
  // Each of the three handles may look, once a second, whether the region's file is still there.
  EXPECT_LE(calls[SYS_newfstatat] + calls[SYS_fstat],
            3 * ((std::chrono::steady_clock::now() - start) / 1s));
  // Reading the clock enters the kernel only on a machine whose clock has no vDSO.
  for (const int allowed : {SYS_getppid, SYS_newfstatat, SYS_fstat, SYS_clock_gettime}) {
    calls.erase(allowed);
  }
  EXPECT_EQ(calls, decltype(calls){});
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt + usage.ru_majflt;
}

TEST_P(Quiet, APrefaultedStreamFaultsNoPageFromItsFirstAppend) {
  // The program's own code and heap are brought in first, on another stream.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  mallopt(M_MMAP_THRESHOLD, 1 << 24);
  (void)numbered(0, 4 * mib);
  ASSERT_TRUE(Pipeline(open_quiet("rehearsal")).pump(work()));
  for (const bool creator : {true, false}) {
    // The kernel may move any page at any time, which is a fault too. That does not repeat.
    long faults = 1;
    for (int attempt = 0; attempt < 10 && faults != 0; ++attempt) {
      if (!creator) (void)open({.retain = Retain::consumed, .memory = memory});
      Pipeline pipeline(open_quiet());
      const long before = page_faults();
      ASSERT_TRUE(pipeline.pump(work()));
      faults = page_faults() - before;
      Stream::remove("s", sandbox.location());
    }
    EXPECT_EQ(faults, 0) << creator;
  }
}

}  // namespace
}  // namespace shmstream::test
