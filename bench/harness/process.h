#pragma once

// Child processes, and the memory that they share with the harness.

#include "harness/spec.h"

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <functional>
#include <list>
#include <new>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace shmbench {

/// Makes SIGINT, SIGTERM and SIGHUP surface in check_interrupt(), so that files and servers go.
void catch_interrupts();
void check_interrupt();

/// Polls until `done`. Throws after a minute, naming `what` it waited for.
void await(std::string_view what, const std::function<bool()>& done);

/// Zeroed memory that children forked later share.
class SharedBytes {
 public:
  explicit SharedBytes(std::size_t size);
  SharedBytes(const SharedBytes&) = delete;
  SharedBytes& operator=(const SharedBytes&) = delete;
  ~SharedBytes();

  [[nodiscard]] char* data() const { return static_cast<char*>(data_); }
  /// Maps every page in the calling process.
  void prefault() const;

 private:
  void* data_;
  std::size_t size_;
};

template <typename T>
class Shared {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

 private:
  SharedBytes bytes_{sizeof(T)};
  T* object_ = new (bytes_.data()) T{};
};

/// A forked process. It is killed with this object, and when the harness dies.
class Child {
 public:
  explicit Child(const std::function<void()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Its wait status, once it has ended.
  std::optional<int> status();
  /// Sends `signal` and waits for the end.
  void stop(int signal) noexcept;

 private:
  pid_t pid_;
  std::optional<int> status_;
};

/// The processes of one run. Every wait throws once one of them has failed.
class Crew {
 public:
  void start(const std::function<void()>& body) { children_.emplace_back(body); }
  void await(std::string_view what, const std::function<bool()>& done);
  /// Sleeps without waking, so as to disturb nobody.
  void rest(Nanos time);
  void join();

 private:
  /// How many still run.
  std::size_t check();

  std::list<Child> children_;
};

/// A peer's server. Its output goes to a file, which is quoted if it fails to start.
class Daemon {
 public:
  Daemon(std::vector<std::string> command, std::filesystem::path log);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  void await_ready(const std::function<bool()>& ready);
  [[nodiscard]] std::string output() const;

 private:
  std::string program_;
  std::filesystem::path log_;
  Child child_;
};

/// Whether `program`, a path or a name on PATH, can be run.
bool can_run(const std::string& program);

}  // namespace shmbench
