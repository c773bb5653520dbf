#pragma once

#include <shmstream/stream.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace shmctl::commands {

/// A stream that is kept open between commands.
class Key {
 public:
  explicit Key(shmstream::Stream stream) : stream_(std::move(stream)) {}

  [[nodiscard]] const shmstream::Stream& stream() const { return stream_; }
  /// The stream, for a command that changes it. Keyspace::sync() then covers it.
  [[nodiscard]] const shmstream::Stream& change() {
    changed_ = true;
    return stream_;
  }
  [[nodiscard]] shmstream::Producer& producer() {
    changed_ = true;
    if (!producer_) producer_ = stream_.producer();
    return *producer_;
  }
  /// These spare a consumer's reads the search for their group. A kept one may have been destroyed
  /// since, and its calls then throw, so keep it again only after a call that succeeded.
  [[nodiscard]] std::optional<shmstream::Group> take_group(std::string_view name);
  void keep_group(std::optional<shmstream::Group> group) { group_ = std::move(group); }
  /// Whether the stream had fewer entries than `length` once `appended` had landed. For most
  /// appends that takes no look at the stream.
  [[nodiscard]] bool is_shorter_than(std::uint64_t length, shmstream::Id appended);

 private:
  friend class Keyspace;

  shmstream::Stream stream_;
  std::optional<shmstream::Producer> producer_;
  std::optional<shmstream::Group> group_;
  /// The length that was found after the append of an ID.
  std::uint64_t measured_length_ = 0;
  shmstream::Id measured_after_;
  std::uint64_t last_use_ = 0;
  bool changed_ = false;
};

/// Redis's keys: the streams of one location. It keeps the recently used ones open.
class Keyspace {
 public:
  /// The settings in `options` apply only to streams that it creates.
  explicit Keyspace(shmstream::Options options);

  [[nodiscard]] shmstream::Options& options() { return options_; }

  /// Null if there is no such stream. A Key lasts until the next call on the keyspace.
  [[nodiscard]] Key* find(std::string_view name);
  [[nodiscard]] Key& find_or_create(std::string_view name);
  bool remove(std::string_view name);
  [[nodiscard]] std::vector<std::string> names() const;

  /// Makes the changes so far durable, or throws.
  void sync();
  /// Closes the streams that were removed, and so frees their memory.
  void close_gone();
  /// Closes those that were not used since the last call.
  void close_idle();

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Key& keep(std::string_view name, shmstream::Stream stream);

  shmstream::Options options_;
  std::size_t capacity_;
  std::unordered_map<std::string, Key, Hash, std::equal_to<>> open_;
  /// From a stream that was closed to make room, for sync() to report.
  std::exception_ptr sync_failure_;
  std::uint64_t uses_ = 0;
  std::uint64_t uses_at_last_sweep_ = 0;
};

}  // namespace shmctl::commands
