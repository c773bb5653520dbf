// The Appender's reserve and commit. A reservation in place is an append that pauses after claim().
// It keeps its segment under an upper pin, so its bytes stay put even if the log laps the region.

#include "engine/log/appender.h"

namespace shmstream::engine {
namespace {

constexpr std::size_t reservation_pin = 1;

RunShape shape_of(std::size_t size) { return RunShape::of_one({static_cast<std::uint32_t>(size)}); }

}  // namespace

std::optional<std::span<std::byte>> Appender::reserve(std::size_t size, Timeout timeout) {
  if (busy()) begin_call();
  publisher_.interrupt();
  if (size > max_run_bytes_ - 8) {
    check_size(size);
    aside_.resize(size);
    reserved_ = Reserved::aside;
    return aside_;
  }
  shm::Deadline deadline(timeout);
  const PinScope scope(session_);
  std::byte* body = publisher_.claim(shape_of(size), {}, deadline);
  if (body == nullptr) return std::nullopt;
  publisher_.lines().keep_ahead(body, size + RecordHeader::bytes);
  session_.seat().keep(reservation_pin, publisher_.view().segment().block.index);
  session_.lender = this;
  reserved_ = Reserved::in_place;
  return std::span{body, size};
}

std::optional<Id> Appender::commit(std::span<std::byte> bytes, NewId how, Timeout timeout) {
  if (session_.forked()) {
    region().fail(Errc::invalid_argument, "a reservation cannot be committed in a forked child");
  }
  std::optional<Id> id;
  if (reserved_ == Reserved::in_place) {
    store_bytes(bytes.data() - RecordHeader::bytes, static_cast<std::uint32_t>(bytes.size()));
    id = publisher_.publish(shape_of(bytes.size()), how, [] { return true; });
  }
  if (!id) {
    // The bytes are copied from where they are, now and at any later attempt.
    reserved_ = Reserved::aside;
    shm::Deadline deadline(timeout);
    const auto appended =
        append_special(Encoded(std::span<const std::byte>{bytes}), nullptr, how, deadline);
    if (!appended) return std::nullopt;
    id = appended->id;
  }
  abandon();
  return id;
}

void Appender::abandon() noexcept {
  reserved_ = Reserved::no;
  if (session_.forked()) return;
  session_.seat().unpin(reservation_pin);
  session_.lender = nullptr;
}

}  // namespace shmstream::engine
