#pragma once

#include <utility>

namespace shmstream::shm {

/// Runs `action`, which does not throw, at the end of its scope.
template <class Action>
class [[nodiscard]] AtExit {
 public:
  explicit AtExit(Action action) : action_(std::move(action)) {}
  AtExit(const AtExit&) = delete;
  AtExit& operator=(const AtExit&) = delete;
  ~AtExit() { action_(); }

 private:
  Action action_;
};

}  // namespace shmstream::shm
