// The Appender's batches. One that fits in a run takes one swap, and so lands whole or not at all.

#include "engine/log/appender.h"

namespace shmstream::engine {
namespace {

/// Adds up the records of a run.
class RunMeter {
 public:
  void add(std::size_t size, std::uint32_t flags = 0) {
    bytes_ += RecordHeader::stride(size);
    any_ |= size | flags;
    all_ &= size | flags;
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// No less than each size, with each flag.
  [[nodiscard]] std::size_t bound() const { return any_; }
  [[nodiscard]] RunShape shape(std::size_t count) const {
    return {static_cast<std::uint32_t>(bytes_), static_cast<std::uint32_t>(count),
            any_ == all_ ? static_cast<std::uint32_t>(any_) : RunShape::mixed};
  }

 private:
  std::size_t bytes_ = 0;
  std::size_t any_ = 0;
  std::size_t all_ = ~std::size_t{0};
};

/// Gives the IDs of a run.
void count_up_to(Id last, std::span<Id> ids) {
  last.seq -= ids.size();
  for (Id& id : ids) id = {last.ms, ++last.seq};
}

}  // namespace

[[gnu::always_inline]] inline RunShape Appender::whole_of(std::span<const Payload> payloads) const {
  // Plain bytes that fit need no branch. A list of fields shows here as an absurd size.
  RunMeter meter;
  for (const Payload& payload : payloads) meter.add(payload.bytes().size());
  if (meter.bound() > max_run_bytes_) {
    meter = {};
    for (const Payload payload : payloads) {
      const Encoded encoded(payload);
      if (encoded.size() > max_run_bytes_ || encoded.hollow()) check(encoded);
      meter.add(encoded.size(), encoded.flags());
    }
  }
  const bool fits = meter.bytes() <= max_run_bytes_ && payloads.size() <= Slot::max_entries;
  return meter.shape(fits ? payloads.size() : 0);
}

RunShape Appender::part_of(std::span<const Payload> payloads) const {
  // Parts are small, so that little is left unused at the end of each segment.
  RunMeter meter;
  std::size_t count = 0;
  for (; count < payloads.size(); ++count) {
    const Encoded encoded(payloads[count]);
    if (meter.bytes() + RecordHeader::stride(encoded.size()) >
        (count == 0 ? max_run_bytes_ : max_run_bytes_ / 12)) {
      break;
    }
    meter.add(encoded.size(), encoded.flags());
  }
  return meter.shape(count);
}

[[gnu::always_inline]] inline const Payload* Appender::write_alike(std::byte*& body,
                                                                   const Payload* payload,
                                                                   const Payload* end) const {
  const std::size_t size = payload->bytes().size();
  const bool fetches = publisher_.lines().fetches();
  with_copier(
      size, [&](auto copy) __attribute__((always_inline)) {
        do {
          if (fetches)
            LineClaimer::fetch(body + LineClaimer::bytes_ahead, size + RecordHeader::bytes);
          store_bytes(body - RecordHeader::bytes, static_cast<std::uint32_t>(size));
          copy(body, payload->bytes().data(), size);
          body += RecordHeader::stride(size);
        } while (++payload != end && payload->bytes().size() == size);
      });
  return payload;
}

[[gnu::noinline]] void Appender::write_run(std::byte* body,
                                           std::span<const Payload> payloads) const {
  const Payload* const end = payloads.data() + payloads.size();
  for (const Payload* payload = payloads.data(); payload != end;) {
    if (payload->plain()) {
      payload = write_alike(body, payload, end);
    } else {
      const Encoded encoded(*payload++);
      write_record(body, encoded);
      body += RecordHeader::stride(encoded.size());
    }
  }
}

inline bool Appender::repeat(std::span<const Payload> payloads) {
  if (payloads.empty() || payloads.size() > Slot::max_entries) return false;
  // That of a list of fields is absurd.
  const std::size_t size = payloads.front().bytes().size();
  const std::size_t stride = RecordHeader::stride(size);
  if (size > max_run_bytes_ || stride * payloads.size() > max_run_bytes_) return false;
  const RunShape run{static_cast<std::uint32_t>(stride * payloads.size()),
                     static_cast<std::uint32_t>(payloads.size()), static_cast<std::uint32_t>(size)};
  const auto write = [&](std::byte * body) __attribute__((always_inline)) {
    const Payload* const end = payloads.data() + payloads.size();
    return write_alike(body, payloads.data(), end) == end;
  };
  return publisher_.repeat(run, write);
}

std::pair<std::size_t, Id> Appender::append_batch(std::span<const Payload> payloads,
                                                  std::span<Id> ids, Timeout timeout) {
  if (busy()) begin_call();
  if (!ids.empty() && ids.size() < payloads.size()) {
    region().fail(Errc::invalid_argument,
                  "a batch has more entries than there is room for their IDs");
  }
  if (repeat(payloads)) {
    count_up_to(publisher_.top(), ids.first(ids.empty() ? 0 : payloads.size()));
    return {payloads.size(), announce()};
  }

  const RunShape whole = whole_of(payloads);
  shm::Deadline deadline(timeout);
  const PinScope scope(session_);
  std::size_t done = 0;
  Id last;
  while (done < payloads.size()) {
    const RunShape run = whole.count != 0 ? whole : part_of(payloads.subspan(done));
    std::optional<Id> id;
    if (run.count != 0) {
      id = put(run, {}, deadline,
               [&](std::byte* body) { write_run(body, payloads.subspan(done, run.count)); });
    } else if (const auto large = append_special(Encoded(payloads[done]), nullptr, {}, deadline)) {
      id = large->id;
    }
    if (!id) break;
    last = *id;
    const std::size_t count = std::max<std::size_t>(run.count, 1);
    if (!ids.empty()) count_up_to(last, ids.subspan(done, count));
    done += count;
  }
  return {done, last};
}

}  // namespace shmstream::engine
