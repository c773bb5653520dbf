#pragma once

// What a workload asks of a system. Each call moves a whole hand of entries, so that the loops
// around a system's own calls are inlined, and the virtual call costs next to nothing.

#include "harness/files.h"
#include "harness/payload.h"
#include "harness/spec.h"

#include <shmstream/id.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace shmbench {

using shmstream::Id;

/// What a system is given for a run. It outlives all that the system makes from it.
struct Setting {
  explicit Setting(Spec from) : spec(std::move(from)) {}

  Spec spec;
  Deck deck{spec.size, spec.fields};
  Scratch memory{"/dev/shm"};
  Scratch disk{spec.data_dir};
};

class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

class Sender : public Interface {
 public:
  /// Sends Deck::deal(first, count), waiting for room. It drops nothing.
  virtual void send(std::uint64_t first, std::size_t count) = 0;
  /// Waits until the system has taken all that was sent.
  virtual void flush() {}
};

/// The longest that Receiver::receive() sleeps, but for ping-pong traffic, which needs no timer.
inline constexpr std::chrono::milliseconds patience{10};

class Receiver : public Interface {
 public:
  /// Reads every byte of some entries. It may return with none.
  virtual void receive(Tally& tally) = 0;
};

/// Only ping-pong traffic has a way back.
enum class Lane : std::uint8_t { out, back };

/// The answer to entry `n` is entry `n + answer_lead`, so no two in a row are alike.
inline constexpr std::uint64_t answer_lead = 2;

/// Carries entries between processes. It is made in the harness, and its ends in the children.
///
/// The receivers of Lane::out are opened first, and are kept receiving while other processes open
/// their ends. Nothing is sent on a lane before its receivers are open.
class Transport : public Interface {
 public:
  virtual std::unique_ptr<Sender> sender(Lane lane) = 0;
  /// Consumer `index` is in group `index / Spec::members`.
  virtual std::unique_ptr<Receiver> receiver(Lane lane, std::size_t index) = 0;
};

/// Keeps entries for one process.
class Journal : public Interface {
 public:
  /// Appends Deck::deal(first, count).
  virtual void append(std::uint64_t first, std::size_t count) = 0;
  /// Waits until all that was appended is kept as Spec::storage asks.
  virtual void sync() = 0;
  /// Reads from the first entry to the last, in a new group where there are groups. Without
  /// Spec::ack they stay pending.
  virtual Tally read_all() = 0;
  /// Leaves everything on disk and ends.
  virtual void shut_down() = 0;
  /// Returns once it serves again.
  virtual void start_up() = 0;
};

/// A journal with IDs and groups.
class Store : public Journal {
 public:
  /// Appends by the quickest means that gives each entry's ID.
  virtual void load(std::uint64_t first, std::span<Id> ids) = 0;
  /// Reads the first entry at or after `id`.
  virtual void seek(Id id, Tally& tally) = 0;
  virtual std::uint64_t length() = 0;
  /// Makes another stream, with default settings and the deck's first entry.
  virtual void add_stream(const std::string& name) = 0;
  /// The memory that all of its streams take.
  virtual std::uint64_t footprint() = 0;
};

struct System {
  template <typename Part>
  using Maker = std::unique_ptr<Part> (*)(const Setting&);

  /// Why it cannot run on this machine, or empty.
  std::string missing{};

  // A null maker is a part that it lacks.
  Maker<Transport> transport = nullptr;
  Maker<Journal> journal = nullptr;
  Maker<Store> store = nullptr;

  /// It has fields, groups, acks and durable storage. The others carry a field list's bytes raw.
  bool streams = false;
  bool many_producers = false;
  /// It holds a whole burst, with no thread of its own at work.
  bool bursts = false;
  /// It is another system's batch call.
  bool batches_only = false;
  /// It can hold more than fits in memory.
  bool reads_disk = false;
};

/// The Maker of a `Part` that is a `Made`.
template <typename Part, typename Made>
std::unique_ptr<Part> make(const Setting& setting) {
  return std::make_unique<Made>(setting);
}

}  // namespace shmbench
