#include <shmstream/producer.h>

#include "engine/log/appender.h"

namespace shmstream {

Producer::Producer(std::unique_ptr<engine::Appender> appender) : appender_(std::move(appender)) {}
Producer::Producer(Producer&&) noexcept = default;
Producer& Producer::operator=(Producer&&) noexcept = default;
Producer::~Producer() = default;

Id Producer::append(Payload payload) { return appender_->append(payload); }

Id Producer::append(Payload payload, NewId id) {
  if (const std::optional<Id> appended = try_append(payload, id, appender_->timeout()))
    return *appended;
  appender_->refuse_full();
}

std::optional<Id> Producer::try_append(Payload payload, NewId id, Timeout timeout) {
  return appender_->append(payload, id, timeout);
}

Appended Producer::append_once(Payload payload, DedupKey key) {
  if (const std::optional<Appended> appended = try_append_once(payload, key, appender_->timeout()))
    return *appended;
  appender_->refuse_full();
}

std::optional<Appended> Producer::try_append_once(Payload payload, DedupKey key, Timeout timeout) {
  return appender_->append_once(payload, key, timeout);
}

Id Producer::append_batch(std::span<const Payload> payloads, std::span<Id> ids) {
  // The timeout is for making no progress, so that a long batch gets past a slow consumer.
  Id last;
  for (std::size_t done = 0; done < payloads.size();) {
    const auto [count, id] = appender_->append_batch(
        payloads.subspan(done), ids.empty() ? ids : ids.subspan(done), appender_->timeout());
    if (count == 0)
      appender_->refuse_full(
          fmt::format(" ({} of the batch's {} entries were appended)", done, payloads.size()));
    done += count;
    last = id;
  }
  return last;
}

std::size_t Producer::try_append_batch(std::span<const Payload> payloads, std::span<Id> ids,
                                       Timeout timeout) {
  return appender_->append_batch(payloads, ids, timeout).first;
}

Reservation Producer::reserve(std::size_t size) {
  if (const auto bytes = appender_->reserve(size, appender_->timeout()))
    return {appender_.get(), *bytes};
  appender_->refuse_full();
}

std::optional<Reservation> Producer::try_reserve(std::size_t size, Timeout timeout) {
  const auto bytes = appender_->reserve(size, timeout);
  return bytes ? std::optional{Reservation{appender_.get(), *bytes}} : std::nullopt;
}

Reservation::Reservation(Reservation&& other) noexcept
    : appender_(std::exchange(other.appender_, nullptr)), bytes_(std::exchange(other.bytes_, {})) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  Reservation taken(std::move(other));
  std::swap(appender_, taken.appender_);
  std::swap(bytes_, taken.bytes_);
  return *this;
}

Reservation::~Reservation() {
  if (appender_ != nullptr) appender_->abandon();
}

Id Reservation::commit(std::size_t size, NewId id) {
  if (appender_ == nullptr)
    throw Error(Errc::invalid_argument, "this reservation has been committed already");
  if (size > bytes_.size()) {
    appender_->region().fail(
        Errc::invalid_argument,
        fmt::format("{} bytes cannot be committed, as only {} were reserved", size, bytes_.size()));
  }
  const std::optional<Id> appended =
      appender_->commit(bytes_.first(size), id, appender_->timeout());
  if (!appended) appender_->refuse_full();
  appender_ = nullptr;
  bytes_ = {};
  return *appended;
}

}  // namespace shmstream
