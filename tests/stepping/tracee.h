#pragma once

// Drives a child under ptrace, to any instruction at which it touches a region or the kernel.
//
// The library is the ordinary optimised one. Its accesses are found by protecting the regions'
// pages, so that each one faults, and are reached again by a breakpoint on the instruction.

#include <sys/user.h>

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/child.h"

namespace stepping {

struct Point {
  enum class Kind : std::uint8_t { load, store, call };

  Kind kind;
  std::uintptr_t instruction;
  /// How many times that instruction was a point before.
  std::uint32_t repeat;
  /// In the middle of a string instruction, such as a long memset.
  bool midway = false;
};

/// In the child: marks the stretch that is stepped.
class Stretch {
 public:
  Stretch();
  Stretch(const Stretch&) = delete;
  Stretch& operator=(const Stretch&) = delete;
  ~Stretch();
};

/// In the child: stops the cycle counter for as long as it is traced. The fastest paths are taken
/// only while that says that the millisecond has not ended.
void hold_cycle_counter();

class Tracee {
 public:
  /// Runs `body` in a child up to its Stretch. Regions are the files that it maps from `regions`.
  Tracee(std::string regions, const std::function<void()>& body);
  ~Tracee() { kill(); }

  /// Runs on until the child starts a thread, and steps that one in place of the first.
  void follow_new_thread();

  // These three go no further than the Stretch's end, or the first sleep on a futex.

  /// Executes up to `most` points, and lists them.
  [[nodiscard]] std::vector<Point> trace(std::size_t most = SIZE_MAX);
  /// Stops just before the point. False if it did not come.
  [[nodiscard]] bool run_to(const Point& point);
  void run_to_end();

  /// Executes the current instruction. False if it touches a protected page, and so did not run.
  bool execute();
  /// Runs through the Stretch's sleeps to its end. False if one of them timed out.
  [[nodiscard]] bool is_woken();

  void kill();
  /// Lets the child run freely to its end, and returns its exit status.
  [[nodiscard]] int finish();

 private:
  enum class Halt : std::uint8_t { trap, fault, call, sleep, end };

  int await(pid_t thread);
  Halt resume(int request);
  /// If the child has stopped for `signal` to read its held cycle counter, does that for it.
  bool supply_cycles(int signal);
  /// Runs until something halts it. A system call is left unmade, with the child just before it.
  Halt advance();
  /// The same, with a breakpoint.
  Halt advance_to(std::uintptr_t instruction);
  void make_call();
  void inject(long call, std::uintptr_t first, std::uintptr_t second, std::uintptr_t third);
  void protect(int protection);
  void find_regions();
  /// Whether the current instruction touches a region. If not, it has been executed.
  bool probe();
  /// The length of the current instruction if it is a repeated string one, else zero.
  [[nodiscard]] unsigned string_instruction() const;
  void execute_half();

  std::string directory_;
  shmstream::test::Child child_;
  pid_t thread_;
  bool ended_ = false;
  user_regs_struct registers_{};
  std::uint64_t cycles_ = 0;
  /// Each one's address and size.
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> regions_;
};

}  // namespace stepping
