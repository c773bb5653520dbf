#include "engine/bindings/python/native/waiting.h"

#include <unistd.h>

#include <memory>

namespace shmstream::python {

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // The interpreter is exiting and ends this daemon thread by unwinding it. That would drop
    // Python objects without the GIL, so the thread stays here instead, as from Python 3.14 on.
    for (;;) pause();
  }
}

bool Turns::usable() {
  if (depth_ == fork_depth) return true;
  const std::unique_lock turn{turn_, std::try_to_lock};
  if (!turn) return false;
  std::construct_at(&queue_);  // Its holder, if any, stayed in the parent.
  depth_ = fork_depth;
  return true;
}

void Turns::require_usable() {
  if (!usable()) {
    throw py::value_error("another thread was using this handle at the fork: open a new one");
  }
}

}  // namespace shmstream::python
