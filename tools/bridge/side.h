#pragma once

#include <shmstream/entry.h>
#include <shmstream/id.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace shmctl {

/// The run must start over from what both sides now hold: a connection broke, the server cannot
/// serve for now, or the target is not where the bridge left it.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A cluster named another node for the key. That is routine, so it goes without a message.
class Moved : public Interrupted {
 public:
  using Interrupted::Interrupted;
};

/// A stream's top ID, and how many entries it has ever taken.
struct Tip {
  shmstream::Id id;
  std::uint64_t added = 0;

  friend bool operator==(const Tip&, const Tip&) = default;
};

/// All zero for a stream that does not exist.
struct SideState {
  bool exists = false;
  Tip tip;
  std::uint64_t length = 0;
  shmstream::Id first_id;
  shmstream::Id max_deleted_id;

  [[nodiscard]] std::uint64_t dropped() const { return tip.added - length; }
  /// Whether no entry up to `id` is left.
  [[nodiscard]] bool starts_after(shmstream::Id id) const { return length == 0 || first_id > id; }
};

/// Entries in the order read. The bytes belong to the side that read them, until its next read.
class Chunk {
 public:
  struct Item {
    shmstream::Id id;
    std::size_t first_field;
    std::size_t field_count;
  };

  void clear() {
    items_.clear();
    fields_.clear();
    bytes_ = 0;
  }
  void add_entry(shmstream::Id id) { items_.push_back({id, fields_.size(), 0}); }
  void add_field(const shmstream::Field& field) {
    fields_.push_back(field);
    ++items_.back().field_count;
    bytes_ += field.name.size() + field.value.size();
  }

  [[nodiscard]] std::span<const Item> items() const { return items_; }
  [[nodiscard]] std::span<const shmstream::Field> fields(const Item& item) const {
    return std::span{fields_}.subspan(item.first_field, item.field_count);
  }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  static constexpr std::size_t first_count = 4;
  static constexpr std::size_t max_count = 1024;
  static constexpr std::size_t usual_bytes = std::size_t{1} << 20U;

  /// How many entries to ask for next, so that a chunk of large ones stays near `usual_bytes`.
  [[nodiscard]] std::size_t next_count() const {
    const std::size_t fitting = usual_bytes * items_.size() / (bytes_ + 1);
    return std::clamp<std::size_t>(std::min(fitting, 4 * items_.size()), 2, max_count);
  }

 private:
  std::vector<Item> items_;
  std::vector<shmstream::Field> fields_;
  std::size_t bytes_ = 0;
};

enum class Order : std::uint8_t { oldest_first, newest_first };

/// One end of a bridge: a local stream or a Redis key. Either can be the source or the target.
class Side {
 public:
  virtual ~Side() = default;

  /// For messages.
  [[nodiscard]] virtual std::string name() const = 0;
  virtual SideState state() = 0;
  /// Up to `count` entries from `first` to `last`, both included.
  virtual const Chunk& read(shmstream::Id first, shmstream::Id last, std::size_t count,
                            Order order) = 0;

  // As the source.

  /// Waits a moment for an entry after `id`. False if none came.
  virtual bool wait_after(shmstream::Id id) = 0;
  /// Waits a moment until the source can no longer lose `id` in a crash. False if it still can.
  virtual bool wait_safe(shmstream::Id /*id*/) { return true; }
  /// The target has everything up to `id`.
  virtual void release(shmstream::Id /*id*/) {}

  // As the target.

  /// Appends `items` if the target is at `expected`, or throws Interrupted. Only a leading part
  /// of them can land. Earlier appends have landed when it returns; this one by the next state().
  virtual void append(const Chunk& chunk, std::span<const Chunk::Item> items, Tip expected) = 0;
  /// Raises the count of entries ever added. `tip.id` is the target's top ID.
  virtual void set_added(Tip tip) = 0;
  /// The bridge is ending: makes the appends last, as far as this side decides that.
  virtual void finish() {}
};

}  // namespace shmctl
