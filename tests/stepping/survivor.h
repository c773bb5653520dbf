#pragma once

#include <map>
#include <optional>
#include <string>

#include "tests/stepping/operation.h"
#include "tests/support/sandbox.h"

namespace stepping {

/// Everything that the survivor and the victim saw, by name.
using Facts = std::map<std::string, std::string>;

/// The process that goes on after a fault. On a memory stream none of its calls may wait, and on a
/// durable one they wait only for its own checkpointer. Each throws if a promise is broken.
class Survivor {
 public:
  Survivor(const test::Sandbox& sandbox, Options options, Facts& facts)
      : sandbox_(sandbox), options_(std::move(options)), facts_(facts) {}

  /// Opens the stream, or makes it.
  const Stream& stream();

  /// Notes the entries, groups, pending rows and dead letters, under `moment`.
  void observe(std::string_view moment);
  /// Checks that the files as they are now hold all that is below the durable mark.
  void check_mark();
  /// Reads and acks all that the group has for a new member, and notes it.
  void drain(std::string_view moment);
  /// Passes more than a region's worth through the stream, and leaves it nearly full.
  void lap();
  /// Notes how much the emptied stream can hold, with no help from verify().
  void measure_capacity();
  /// Checks that a durable stream comes back the same from its files.
  void reboot();
  /// Checks that all memory comes back, and that removal leaves no file.
  void audit();

 private:
  [[nodiscard]] bool durable() const { return options_.storage == Storage::durable; }
  [[nodiscard]] std::uint64_t blocks();
  /// Returns how many found room.
  std::uint64_t fill(std::uint64_t count, std::size_t size = wide_size);
  void must_fill(std::uint64_t count, std::size_t size = wide_size);
  void empty();
  void close();
  [[nodiscard]] Facts look();

  const test::Sandbox& sandbox_;
  Options options_;
  Facts& facts_;
  std::optional<Stream> stream_;
  Tag next_filler_ = 10 * first_filler;
};

}  // namespace stepping
