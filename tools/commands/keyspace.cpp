#include "tools/commands/keyspace.h"

#include <shmstream/error.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace shmctl::commands {
namespace {

/// As many open streams as leave about half of the descriptors to clients.
std::size_t open_stream_capacity() {
  constexpr long descriptors_each = 16;
  return std::clamp(sysconf(_SC_OPEN_MAX) / descriptors_each, 4L, 4096L);
}

/// Options that no existing stream can disagree with.
shmstream::Options without_settings(const shmstream::Options& options) {
  return {.location = options.location,
          .prefault = options.prefault,
          .checkpoint = options.checkpoint,
          .io = options.io,
          .append_timeout = options.append_timeout};
}

}  // namespace

std::optional<shmstream::Group> Key::take_group(std::string_view name) {
  if (!group_ || group_->name() != name) return stream_.find_group(name);
  return std::exchange(group_, std::nullopt);
}

bool Key::is_shorter_than(std::uint64_t length, shmstream::Id appended) {
  // Within a millisecond, sequence numbers bound what any process can have appended since.
  if (appended.ms == measured_after_.ms && measured_length_ < length &&
      appended.seq - measured_after_.seq < length - measured_length_) {
    return true;
  }
  measured_after_ = appended;
  measured_length_ = stream_.length();
  return measured_length_ < length;
}

Keyspace::Keyspace(shmstream::Options options)
    : options_(std::move(options)), capacity_(open_stream_capacity()) {
  options_.location = options_.location.resolved();
  options_.create = shmstream::Create::exclusive;
  options_.append_timeout = {};  // No call may sleep: the session waits instead.
}

Key* Keyspace::find(std::string_view name) {
  if (const auto it = open_.find(name); it != open_.end()) {
    if (!it->second.stream_.gone()) {
      it->second.last_use_ = ++uses_;
      return &it->second;
    }
    open_.erase(it);
  }
  auto stream = shmstream::Stream::find(name, without_settings(options_));
  return stream ? &keep(name, std::move(*stream)) : nullptr;
}

Key& Keyspace::find_or_create(std::string_view name) {
  if (Key* key = find(name)) return *key;
  try {
    return keep(name, shmstream::Stream::open(name, options_));
  } catch (const shmstream::Error& error) {
    if (error.code() != shmstream::Errc::exists) throw;
    return keep(name, shmstream::Stream::open(name, without_settings(options_)));
  }
}

Key& Keyspace::keep(std::string_view name, shmstream::Stream stream) {
  if (open_.size() >= capacity_) {
    const auto oldest =
        std::ranges::min_element(open_, {}, [](const auto& it) { return it.second.last_use_; });
    const Key closing = std::move(open_.extract(oldest).mapped());
    try {
      if (closing.changed_ && !closing.stream_.gone()) closing.stream_.sync();
    } catch (const shmstream::Error&) {
      sync_failure_ = std::current_exception();  // It is not the fault of the command at hand.
    }
  }
  Key& key = open_.emplace(name, std::move(stream)).first->second;
  key.last_use_ = ++uses_;
  return key;
}

bool Keyspace::remove(std::string_view name) {
  // Closing first would flush data that is about to go.
  const bool removed = shmstream::Stream::remove(name, options_.location);
  if (const auto it = open_.find(name); it != open_.end()) open_.erase(it);
  return removed;
}

std::vector<std::string> Keyspace::names() const {
  return shmstream::Stream::list(options_.location);
}

void Keyspace::sync() {
  close_gone();
  for (auto& [name, key] : open_) {
    if (std::exchange(key.changed_, false)) key.stream_.sync();
  }
  if (sync_failure_) std::rethrow_exception(std::exchange(sync_failure_, nullptr));
}

void Keyspace::close_gone() {
  std::erase_if(open_, [](const auto& it) { return it.second.stream_.gone(); });
}

void Keyspace::close_idle() {
  std::erase_if(open_, [&](const auto& it) { return it.second.last_use_ <= uses_at_last_sweep_; });
  uses_at_last_sweep_ = uses_;
}

}  // namespace shmctl::commands
