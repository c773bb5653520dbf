#pragma once

#include "harness/system.h"

#include <span>
#include <string_view>

namespace shmbench {

struct NamedSystem {
  std::string_view name;
  System (*describe)();
};

/// Every system, those that this build lacks included.
std::span<const NamedSystem> systems();

System shmstream_system();
System aeron_system();
System aeron_exclusive_system();
System aeron_block_system();
System iceoryx_system();
System boost_mq_system();
System zeromq_system();
System redis_system();
System floor_system();

}  // namespace shmbench
