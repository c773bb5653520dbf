#pragma once

// Linux namespaces of a test's own.

#include <sched.h>
#include <sys/mount.h>

#include <fstream>
#include <string>

#include "tests/support/child.h"

namespace shmstream::test {

/// False where that is not allowed. An ordinary user needs a user namespace to make any other.
inline bool enter_namespace(int kind) {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  if (unshare(kind | (user != 0 ? CLONE_NEWUSER : 0)) != 0) return false;
  return user == 0 ||
         (std::ofstream("/proc/self/setgroups") << "deny" << std::flush &&
          std::ofstream("/proc/self/uid_map") << user << ' ' << user << " 1" << std::flush &&
          std::ofstream("/proc/self/gid_map") << group << ' ' << group << " 1" << std::flush);
}

/// Runs `body` in a child that alone sees a tmpfs with these options over `directory`.
inline void on_private_tmpfs(const std::string& directory, const std::string& options,
                             const std::function<void()>& body) {
  Child child([&](const Line& parent) {
    const bool mounted = enter_namespace(CLONE_NEWNS) &&
                         mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
                         mount("tmpfs", directory.c_str(), "tmpfs", 0, options.c_str()) == 0;
    parent.send(mounted ? 1 : 0);
    if (mounted) body();
  });
  if (child.receive() == 0) GTEST_SKIP() << "this machine allows no private mount namespace";
  EXPECT_EQ(child.join(), 0);
}

}  // namespace shmstream::test
