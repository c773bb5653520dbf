#include "tests/stepping/tracee.h"

#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <fstream>
#include <map>

#include "tests/stepping/clock.h"

// The child is a fork, so it has this at the same address. The tracer sends it here to make a call.
extern "C" void stepping_call_and_trap();
asm(".pushsection .text\nstepping_call_and_trap: syscall\nint3\n.popsection");

namespace stepping {
namespace {

/// The library never makes this call.
constexpr long end_mark = SYS_getppid;
constexpr int open_to_all = PROT_READ | PROT_WRITE;

template <class Data = std::uintptr_t>
long command(int request, pid_t thread, std::uintptr_t address = 0, Data data = {}) {
  errno = 0;
  const long result = ptrace(static_cast<__ptrace_request>(request), thread, address, data);
  if (errno != 0) throw std::system_error(errno, std::generic_category(), "ptrace");
  return result;
}

}  // namespace

Stretch::Stretch() {
  hold_steady_clock(true);
  ::kill(getpid(), SIGSTOP);
}

Stretch::~Stretch() {
  syscall(end_mark);
  hold_steady_clock(false);
}

void hold_cycle_counter() {
  hold_steady_clock(true);
  prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

Tracee::Tracee(std::string regions, const std::function<void()>& body)
    : directory_(std::move(regions)),
      child_([&](const shmstream::test::Line&) {
        command(PTRACE_TRACEME, 0);
        body();
      }),
      thread_(child_.pid()) {
  for (int signal = 0; (signal = WSTOPSIG(await(thread_))) != SIGSTOP;) {
    command(PTRACE_GETREGS, thread_, 0, &registers_);
    if (!supply_cycles(signal)) throw std::runtime_error("the child crashed before it began");
    command(PTRACE_SETREGS, thread_, 0, &registers_);
    command(PTRACE_CONT, thread_);
  }
  command(PTRACE_SETOPTIONS, thread_, 0, std::uintptr_t{PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL});
  command(PTRACE_GETREGS, thread_, 0, &registers_);
  find_regions();
}

void Tracee::follow_new_thread() {
  command(PTRACE_SETOPTIONS, thread_, 0,
          std::uintptr_t{PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE});
  command(PTRACE_CONT, thread_);
  if (await(thread_) >> 16 != PTRACE_EVENT_CLONE) throw std::runtime_error("no thread was started");
  unsigned long started = 0;
  command(PTRACE_GETEVENTMSG, thread_, 0, &started);
  thread_ = static_cast<pid_t>(started);
  await(thread_);
  command(PTRACE_GETREGS, thread_, 0, &registers_);
}

int Tracee::await(pid_t thread) {
  // An end is only looked at, and left for Child to collect.
  siginfo_t info{};
  if (waitid(P_PID, thread, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL) != 0 ||
      info.si_code != CLD_TRAPPED) {
    throw std::runtime_error("the child ended while it was being traced");
  }
  return W_STOPCODE(info.si_status);
}

Tracee::Halt Tracee::resume(int request) {
  command(PTRACE_SETREGS, thread_, 0, &registers_);
  command(request, thread_);
  const int signal = WSTOPSIG(await(thread_));
  command(PTRACE_GETREGS, thread_, 0, &registers_);
  if (signal == SIGTRAP) return Halt::trap;
  if (signal == (SIGTRAP | 0x80)) return Halt::call;
  if (supply_cycles(signal)) return request == PTRACE_SINGLESTEP ? Halt::trap : resume(request);
  siginfo_t info{};
  command(PTRACE_GETSIGINFO, thread_, 0, &info);
  for (const auto& [start, size] : regions_) {
    if (signal == SIGSEGV && reinterpret_cast<std::uintptr_t>(info.si_addr) - start < size) {
      return Halt::fault;
    }
  }
  throw std::runtime_error(fmt::format("the child got signal {}", signal));
}

bool Tracee::supply_cycles(int signal) {
  constexpr long rdtsc = 0x310F;
  if (signal != SIGSEGV || (command(PTRACE_PEEKTEXT, thread_, registers_.rip) & 0xFFFF) != rdtsc) {
    return false;
  }
  if (cycles_ == 0) cycles_ = __builtin_ia32_rdtsc();
  registers_.rax = cycles_ & 0xFFFF'FFFF;
  registers_.rdx = cycles_ >> 32U;
  registers_.rip += 2;
  return true;
}

Tracee::Halt Tracee::advance() {
  if (const Halt halt = resume(PTRACE_SYSEMU); halt != Halt::call) return halt;
  registers_.rip -= 2;
  registers_.rax = std::exchange(registers_.orig_rax, -1);
  // Takes it out of the call that was skipped.
  inject(SYS_mprotect, 0, 0, PROT_NONE);
  if (registers_.rax == end_mark) return Halt::end;
  const bool sleeps = registers_.rax == SYS_futex_waitv ||
                      (registers_.rax == SYS_futex && registers_.rsi == FUTEX_WAIT);
  return sleeps ? Halt::sleep : Halt::call;
}

Tracee::Halt Tracee::advance_to(std::uintptr_t instruction) {
  constexpr long int3 = 0xCC;
  const long code = command(PTRACE_PEEKTEXT, thread_, instruction);
  command(PTRACE_POKETEXT, thread_, instruction, (code & ~0xFFL) | int3);
  const Halt halt = advance();
  command(PTRACE_POKETEXT, thread_, instruction, code);
  if (halt == Halt::trap) registers_.rip = instruction;
  return halt;
}

void Tracee::inject(long call, std::uintptr_t first, std::uintptr_t second, std::uintptr_t third) {
  const user_regs_struct saved = registers_;
  registers_.rip = reinterpret_cast<std::uintptr_t>(&stepping_call_and_trap);
  registers_.orig_rax = -1;
  registers_.rax = call;
  registers_.rdi = first;
  registers_.rsi = second;
  registers_.rdx = third;
  if (resume(PTRACE_CONT) != Halt::trap || registers_.rax != 0) {
    throw std::runtime_error("a call that was made for the child failed");
  }
  registers_ = saved;
}

void Tracee::protect(int protection) {
  for (const auto& [start, size] : regions_) inject(SYS_mprotect, start, size, protection);
}

void Tracee::find_regions() {
  regions_.clear();
  std::ifstream maps(fmt::format("/proc/{}/maps", child_.pid()));
  for (std::string line; std::getline(maps, line);) {
    if (line.find(directory_) == std::string::npos || line.find(" rw-s ") == std::string::npos) {
      continue;
    }
    std::size_t digits = 0;
    const std::uintptr_t start = std::stoul(line, &digits, 16);
    regions_.emplace_back(start, std::stoul(line.substr(digits + 1), nullptr, 16) - start);
  }
}

void Tracee::make_call() {
  const bool maps = (registers_.rax == SYS_mmap && (registers_.r10 & MAP_SHARED) != 0) ||
                    registers_.rax == SYS_munmap;
  resume(PTRACE_SINGLESTEP);
  if (maps) find_regions();
}

unsigned Tracee::string_instruction() const {
  const long code = command(PTRACE_PEEKTEXT, thread_, registers_.rip);
  const unsigned length = (code & 0xF000) == 0x4000 ? 3 : 2;
  const long operation = code >> (8 * (length - 1)) & 0xFE;
  constexpr long rep = 0xF3;
  constexpr long movs = 0xA4;
  constexpr long stos = 0xAA;
  return (code & 0xFF) == rep && (operation == movs || operation == stos) ? length : 0;
}

bool Tracee::execute() {
  const unsigned length = string_instruction();
  return (length != 0 ? advance_to(registers_.rip + length) : resume(PTRACE_SINGLESTEP)) ==
         Halt::trap;
}

void Tracee::execute_half() {
  const std::uintptr_t instruction = registers_.rip;
  const std::uint64_t rest = registers_.rcx / 2;
  registers_.rcx -= rest;
  execute();
  registers_.rip = instruction;
  registers_.rcx = rest;
}

bool Tracee::probe() {
  protect(PROT_NONE);
  const bool touches = !execute();
  protect(open_to_all);
  return touches;
}

std::vector<Point> Tracee::trace(std::size_t most) {
  std::vector<Point> points;
  std::map<std::uintptr_t, std::uint32_t> repeats;
  while (points.size() < most) {
    protect(PROT_NONE);
    const Halt halt = advance();
    Point point{Point::Kind::call, registers_.rip, repeats[registers_.rip]++};
    const bool is_long = halt == Halt::fault && string_instruction() != 0;
    if (halt == Halt::fault) {
      protect(PROT_READ);
      point.kind = execute() ? Point::Kind::load : Point::Kind::store;
    }
    if (point.kind != Point::Kind::load) protect(open_to_all);
    if (halt == Halt::sleep || halt == Halt::end) return points;
    if (point.kind == Point::Kind::store) execute();
    if (point.kind == Point::Kind::call) make_call();
    if (is_long) points.emplace_back(point).midway = true;
    points.push_back(point);
  }
  protect(open_to_all);
  return points;
}

bool Tracee::run_to(const Point& point) {
  const bool is_call = point.kind == Point::Kind::call;
  for (std::uint32_t seen = 0;;) {
    const Halt halt = is_call ? advance() : advance_to(point.instruction);
    if (halt == Halt::sleep || halt == Halt::end) return false;
    // The same instruction may also run on private memory, as in memcpy.
    const bool matches =
        halt == Halt::call ? is_call && registers_.rip == point.instruction : probe();
    if (matches && seen++ == point.repeat) break;
    if (halt == Halt::call) {
      make_call();
    } else if (matches) {
      execute();
    }
  }
  if (point.midway) execute_half();
  return true;
}

void Tracee::run_to_end() {
  while (advance() == Halt::call) make_call();
}

bool Tracee::is_woken() {
  for (Halt halt{}; (halt = advance()) != Halt::end;) {
    make_call();
    if (halt == Halt::sleep && static_cast<long>(registers_.rax) == -ETIMEDOUT) return false;
  }
  return true;
}

void Tracee::kill() {
  if (std::exchange(ended_, true)) return;
  ::kill(child_.pid(), SIGKILL);
  if (thread_ != child_.pid()) waitpid(thread_, nullptr, __WALL);
  child_.kill();
}

int Tracee::finish() {
  inject(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE, 0);
  command(PTRACE_SETREGS, thread_, 0, &registers_);
  command(PTRACE_DETACH, thread_);
  if (thread_ != child_.pid()) command(PTRACE_DETACH, child_.pid());
  ended_ = true;
  return child_.join();
}

}  // namespace stepping
