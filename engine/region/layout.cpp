#include "engine/region/layout.h"

#include <shmstream/limits.h>

#include <algorithm>
#include <cstddef>

#include "engine/region/failure.h"
#include "shm/directory.h"
#include "shm/seats.h"

namespace shmstream::engine {

std::uint64_t Charter::compute_checksum() const {
  return shm::Digest::of({reinterpret_cast<const char*>(this), offsetof(Charter, checksum)}).low;
}

Geometry::Geometry(std::string_view name, const Settings& settings) {
  const std::uint64_t memory = settings.memory;
  if (memory < limits::min_memory || memory > limits::max_memory) {
    fail(name, Errc::invalid_argument,
         fmt::format("memory is {}, and must be from {} to {}", format_bytes(memory),
                     format_bytes(limits::min_memory), format_bytes(limits::max_memory)));
  }
  constexpr std::uint64_t memory_per_journal = 512 << 10;
  journal_count = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(memory / memory_per_journal, 6, shm::HeapControl::max_journals));
  journals = seats + limits::handles * sizeof(shm::Seat);
  heap = journals + journal_count * sizeof(shm::Journal);

  // The least leaves the log's own records their eighth; the most leaves the log its blocks.
  const std::uint64_t least = std::max<std::uint64_t>(256 << 10, memory / 256);
  const std::uint64_t most =
      std::min(memory - heap - min_blocks * shm::page, limits::max_memory / 4);
  if (settings.state_memory < least || settings.state_memory > most) {
    fail(name, Errc::invalid_argument,
         fmt::format("state_memory is {}, and with {} of memory must be from {} to {}",
                     format_bytes(settings.state_memory), format_bytes(memory), format_bytes(least),
                     format_bytes(most)));
  }
  blocks = heap + settings.state_memory / shm::page * shm::page;
  record_count = static_cast<std::uint32_t>((blocks - heap) / sizeof(shm::Record));

  const std::uint64_t log = memory - blocks;
  block_size = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(log / min_blocks / shm::page * shm::page, max_block_size));
  block_count = static_cast<std::uint32_t>(log / block_size);
  fixed_records = static_cast<std::uint32_t>(Root::segments) + block_count;
}

}  // namespace shmstream::engine
