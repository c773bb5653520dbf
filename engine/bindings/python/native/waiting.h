#pragma once

// How a call waits without holding up other threads, Ctrl-C or the interpreter's exit.

#include <pybind11/pybind11.h>
#include <shmstream/id.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <mutex>
#include <tuple>

namespace shmstream::python {

namespace py = pybind11;

/// Releases the GIL for a scope. Unlike pybind11's own, it is safe in a daemon thread at exit.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

template <typename Body>
auto without_gil(const Body& body) {
  const WithoutGil released;
  return body();
}

/// The holder of a Stream or a Group. The last one to go closes the stream, and waits for the disk.
template <typename T>
struct DeleteWithoutGil {
  void operator()(T* object) const {
    const WithoutGil released;
    delete object;
  }
};
template <typename T>
using SlowToDrop = std::unique_ptr<T, DeleteWithoutGil<T>>;

/// How many forks lie between the first process and this one.
inline unsigned fork_depth = 0;

enum class Gil { keep, release };

/// Lets Python threads take turns at a handle that the engine gives to one thread at a time. Call
/// it with the GIL. A body must not touch Python, since it may run without the GIL.
class Turns {
 public:
  /// For a body that does not wait: it keeps the GIL, unless it must queue.
  template <typename Body>
  auto run(const Body& body) {
    require_usable();
    if (const std::unique_lock turn{turn_, std::try_to_lock}) return body();
    return wait(body);
  }

  template <typename Body>
  auto wait(const Body& body) {
    require_usable();
    const WithoutGil released;
    // Whoever waits for the turn holds the queue, so a thread that loops cannot starve it.
    std::unique_lock queue{queue_};
    const std::lock_guard turn{turn_};
    queue.unlock();
    return body();
  }

  /// Destroys `object` in turn. It is leaked instead if a fork caught its handle in mid-call.
  template <typename T>
  void drop(std::unique_ptr<T>& object, Gil gil) {
    const auto destroy = [&] { object.reset(); };
    if (!usable()) {
      std::ignore = object.release();
    } else if (gil == Gil::keep) {
      run(destroy);
    } else {
      wait(destroy);
    }
  }

 private:
  /// False in a forked child if some thread was in mid-call at the fork. That call never ends.
  bool usable();
  void require_usable();

  std::mutex queue_;
  std::mutex turn_;
  unsigned depth_ = fork_depth;
};

/// Calls `attempt(timeout)` until it returns true or `seconds` have passed, running Python's signal
/// handlers between short attempts.
template <typename Attempt>
bool in_slices(double seconds, const Attempt& attempt) {
  using Seconds = std::chrono::duration<double>;
  constexpr Seconds slice{0.05};
  if (std::isnan(seconds)) throw py::value_error("the timeout is not a number");

  const auto start = std::chrono::steady_clock::now();
  Seconds left{seconds};
  do {
    if (attempt(std::chrono::ceil<Timeout>(std::clamp(left, Seconds::zero(), slice)))) return true;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    left = Seconds{seconds} - (std::chrono::steady_clock::now() - start);
  } while (left > Seconds::zero());
  return false;
}

}  // namespace shmstream::python
