#pragma once

#include <pthread.h>

#include <csignal>
#include <thread>
#include <utility>

namespace shmstream::shm {

/// Starts a thread that takes none of the process's signals. `name` has at most 15 characters.
template <class Body>
std::thread start_quiet_thread(const char* name, Body&& body) {
  struct Blocked {
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  std::thread thread(std::forward<Body>(body));
  pthread_setname_np(thread.native_handle(), name);
  return thread;
}

}  // namespace shmstream::shm
