#include "tools/bridge/local_side.h"

#include <fmt/core.h>
#include <shmstream/error.h>

#include "tools/bridge/agreement.h"
#include "tools/io/output.h"
#include "tools/io/stop.h"

namespace shmctl {

void LocalSide::serve_as_source(const std::string& group) {
  const shmstream::StreamInfo info = stream_.info();
  durable_ = info.storage == shmstream::Storage::durable;
  // Only durable entries are sent, so somebody must raise the mark once the producers are gone.
  stream_.checkpoint();
  if (info.retain == shmstream::Retain::consumed) hold_ = stream_.group(group);
  reader_ = stream_.reader({.wait = shmstream::Wait::sleep, .on_gap = shmstream::OnGap::report});
}

SideState LocalSide::state() {
  const shmstream::StreamInfo info = stream_.info();
  return {true, {info.top_id, info.entries_added}, info.length, info.first_id, info.max_deleted_id};
}

const Chunk& LocalSide::read(shmstream::Id first, shmstream::Id last, std::size_t count,
                             Order order) {
  batch_ = order == Order::oldest_first ? stream_.range(first, last, count)
                                        : stream_.reverse_range(last, first, count);
  chunk_.clear();
  for (const shmstream::Entry& entry : batch_) {
    chunk_.add_entry(entry.id());
    for (const shmstream::Field& field : entry) chunk_.add_field(field);
  }
  return chunk_;
}

bool LocalSide::wait_after(shmstream::Id id) {
  reader_->seek(shmstream::From::after(id));
  static_cast<void>(reader_->read(1, stop_poll_interval));
  return stream_.top_id() > id;
}

bool LocalSide::wait_safe(shmstream::Id id) {
  return !durable_ || stream_.wait_durable(id, stop_poll_interval);
}

void LocalSide::release(shmstream::Id id) {
  if (!hold_ || released_ == id) return;
  hold_->seek(shmstream::From::after(id));
  released_ = id;
}

void LocalSide::append(const Chunk& chunk, std::span<const Chunk::Item> items, Tip expected) {
  if (!producer_) producer_ = stream_.producer();
  expect_tip(*this, state().tip, expected);
  try {
    for (const Chunk::Item& item : items) append_when_room(chunk.fields(item), item.id);
  } catch (const shmstream::Error& error) {
    if (error.code() != shmstream::Errc::id_too_small) throw;
    throw Interrupted(error.what());
  }
}

void LocalSide::append_when_room(shmstream::Payload payload, shmstream::Id id) {
  constexpr int waits_before_note = 25;
  for (int waits = 1; !producer_->try_append(payload, id, stop_poll_interval); ++waits) {
    if (stop_requested()) throw Interrupted(name() + " is full");
    if (waits == waits_before_note) {
      note(fmt::format("waiting for room in {}: {}", name(), stream_.info().full_because));
    }
  }
}

}  // namespace shmctl
