#include "systems/systems.h"

#include <array>

namespace shmbench {

#ifndef SHMBENCH_AERON
System aeron_system() { return {.missing = "this build was configured without AERON_ROOT"}; }
System aeron_exclusive_system() { return aeron_system(); }
System aeron_block_system() { return aeron_system(); }
#endif
#ifndef SHMBENCH_ICEORYX
System iceoryx_system() { return {.missing = "this build lacks libiceoryx-binding-c-dev"}; }
#endif
#ifndef SHMBENCH_ZEROMQ
System zeromq_system() { return {.missing = "this build lacks libzmq3-dev"}; }
#endif

std::span<const NamedSystem> systems() {
  static constexpr std::array<NamedSystem, 9> all{{
      {"shmstream", shmstream_system},
      {"aeron", aeron_system},
      {"aeron-exclusive", aeron_exclusive_system},
      {"aeron-block", aeron_block_system},
      {"iceoryx", iceoryx_system},
      {"boost-mq", boost_mq_system},
      {"zeromq", zeromq_system},
      {"redis", redis_system},
      {"floor", floor_system},
  }};
  return all;
}

}  // namespace shmbench
