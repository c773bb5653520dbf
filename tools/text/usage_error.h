#pragma once

#include <stdexcept>

namespace shmctl {

/// A mistake on the command line. shmctl exits with 2 for it, and with 1 for other exceptions.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace shmctl
