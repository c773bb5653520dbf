#pragma once

// No test may fail for being slow. Whatever must happen gets all the time that it needs.

#include <chrono>
#include <functional>
#include <thread>

namespace shmstream::test {

using namespace std::chrono_literals;

/// For a wait that must end by itself. It only keeps a failing test from hanging.
inline constexpr std::chrono::seconds patience{60};

/// Polls until `holds()`. False if that never comes.
inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

}  // namespace shmstream::test
