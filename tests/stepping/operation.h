#pragma once

// The operations under test, and the stream that they meet.

#include <shmstream/shmstream.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "tests/stepping/clock.h"
#include "tests/stepping/tracee.h"
#include "tests/support/sample.h"

namespace stepping {

using namespace shmstream;
using test::Tag;

// The stream has 4 KiB segments. It starts with the samples 1 to 12 and one group, in which the
// first four are pending for the consumer "earlier".

inline constexpr std::string_view stream_name = "stepped";
inline constexpr std::string_view group_name = "group";
inline constexpr Tag initial_samples = 12;
inline constexpr Tag victim_tag = 100;
inline constexpr Tag rival_tag = 200;
/// Samples from this tag on only take up room.
inline constexpr Tag first_filler = 1000;

inline constexpr std::size_t small_size = 40;
/// One to a segment.
inline constexpr std::size_t wide_size = 2100;
/// Three blocks of its own.
inline constexpr std::size_t large_size = 10'000;

/// The ID of the stream's `number`th entry.
constexpr Id nth(std::uint64_t number) { return {wall_ms, number - 1}; }

inline std::string sample(Tag tag, std::size_t size = small_size) {
  return test::make_sample(tag, size);
}

/// Such as "missed 2, 5 6*2 deleted": tags, each with its deliveries if those are more than one.
std::string describe(const Batch& batch);

/// Returns what a caller would have seen.
using Action = std::function<std::string(const Stream&)>;

std::string append_rival(const Stream& stream);
std::string read_as_rival(const Stream& stream);
/// Adds the samples 13 to 16, each of which but the first opens a segment.
void add_segments(const Stream& stream);

/// In the victim: runs `call` under the tracer.
template <class Call>
auto stepped(Call&& call) {
  const Stretch stretch;
  return call();
}

struct Operation {
  enum class Start : std::uint8_t { filled, absent, rebooted };
  enum class Flow : std::uint8_t {
    returns,
    sleeps,     ///< Until the rival has acted.
    in_thread,  ///< The work is that of the thread which it starts.
  };

  std::string name;
  Options options{};
  Start start = Start::filled;
  std::function<void(const Stream&)> arrange{};
  /// An action of another process, which is killed at the very store that makes it take effect.
  Action casualty{};

  /// The victim's part, which calls stepped() once. Either on the open stream, or by its name.
  Action act{};
  std::function<std::string(const Options&)> act_by_name{};
  /// What that returns when nothing interferes.
  std::string result;
  Flow flow = Flow::returns;

  /// What another process does first after the fault.
  Action rival = append_rival;
  /// It is several atomic steps, so each fact may be as before or as after, by itself.
  bool stepwise = false;
  /// What else a fact may be when the fault comes between two steps.
  std::vector<std::string> between{};
  /// How many victims in a row die at the same point, and how many are stopped there at once.
  int deaths = 1;
  std::size_t stops = 1;

  friend void PrintTo(const Operation& operation, std::ostream* out) { *out << operation.name; }
};

std::vector<Operation> log_operations();
std::vector<Operation> group_operations();
std::vector<Operation> stream_operations();

}  // namespace stepping
