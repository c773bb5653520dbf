#include "engine/log/appender.h"

#include "engine/log/dedup.h"
#include "engine/log/large_record.h"
#include "engine/log/recycler.h"
#include "engine/log/room.h"

namespace shmstream::engine {
namespace {

/// Looks for a key in the slots that the dedup table has yet to learn.
class KeyCheck {
 public:
  KeyCheck(const Keyprint& print, const KeyLookup& lookup) : print_(print), lookup_(lookup) {}

  /// Whether the key is known to be absent from the log up to `slot` of the pinned segment.
  bool absent(const SegmentView& view, std::uint32_t slot) {
    if (lookup_.scanned_to < view.segment().first) return false;
    if (!next_) {
      next_ = view.slot_of(static_cast<std::uint32_t>(
          std::min<std::uint64_t>(lookup_.scanned_to - view.segment().first, Slot::max_entries)));
    }
    for (; *next_ < slot; ++*next_) {
      const Slot run = view.slot(*next_);
      // A keyed record is always alone in its run.
      if (run.end() == view.entries_in(*next_) + 1 &&
          view.record(run.offset()).is(RecordHeader::keyed) &&
          load_bytes<Keyprint>(view.at(run.offset())).key == print_.key) {
        return false;
      }
    }
    return true;
  }

 private:
  const Keyprint& print_;
  KeyLookup lookup_;
  std::optional<std::uint32_t> next_;
};

}  // namespace

Appender::Appender(std::shared_ptr<Host> host, Timeout timeout)
    : host_(std::move(host)),
      session_(*host_, SeatKind::producer),
      publisher_(session_),
      max_run_bytes_(max_run_bytes(region().geometry())),
      timeout_(timeout) {}

void Appender::begin_call() {
  if (reserved_ != Reserved::no) {
    region().fail(Errc::invalid_argument,
                  "this producer has an open reservation; commit or drop it first");
  }
  if (session_.forked()) {
    session_.rejoin();
    publisher_.reset();
  }
}

void Appender::check_size(std::size_t size) const {
  if (const std::uint64_t most = max_entry_size(region().geometry()); size > most) {
    region().fail(
        Errc::limit,
        fmt::format("an entry of {} bytes is over its limit of {} ({}); split the entry, or "
                    "create the stream with more memory",
                    size, most, format_bytes(most)));
  }
}

void Appender::check(const Encoded& encoded) const {
  if (encoded.hollow()) region().fail(Errc::invalid_argument, "an entry needs at least one field");
  if (encoded.size() > max_run_bytes_) check_size(encoded.size());
}

void Appender::refuse_full(std::string_view detail) {
  region().fail(Errc::full, fmt::format("it is full: {}{}", why_full(session_, true), detail));
}

Id Appender::announce_slowly() {
  publisher_.announce();
  return publisher_.top();
}

[[gnu::always_inline]] inline Id Appender::append_any(Payload payload) {
  const Encoded encoded(payload);
  return encoded.size() < max_run_bytes_ && !encoded.hollow() && repeat(encoded)
             ? announce()
             : append_slowly(payload);
}

Id Appender::append_long(std::string_view bytes) {
  if (!Payload{bytes}.plain() || bytes.size() <= longest_inline_copy) __builtin_unreachable();
  return append_any(bytes);
}

Id Appender::append_fields(std::span<const Field> fields) { return append_any(fields); }

Id Appender::append_slowly(Payload payload) {
  publisher_.interrupt();
  if (const std::optional<Id> id = append(payload, {}, timeout_)) return *id;
  refuse_full();
}

std::optional<Id> Appender::append(Payload payload, NewId how, Timeout timeout) {
  if (busy()) begin_call();
  const Encoded encoded(payload);
  const std::size_t stride = RecordHeader::stride(encoded.size());
  shm::Deadline deadline(timeout);
  if (stride > max_run_bytes_ || encoded.hollow()) [[unlikely]] {
    const std::optional<Appended> appended = append_special(encoded, nullptr, how, deadline);
    return appended ? std::optional{appended->id} : std::nullopt;
  }
  if (how.kind == NewId::Kind::generated && repeat(encoded)) return announce();
  const PinScope scope(session_);
  return put(RunShape::of_one(encoded.header()), how, deadline,
             [&](std::byte* body) { write_record(body, encoded); });
}

std::optional<Appended> Appender::append_once(Payload payload, DedupKey key, Timeout timeout) {
  begin_call();
  shm::Deadline deadline(timeout);
  const Keyprint print = print_key(key, payload, session_.now_ms());
  return append_special(Encoded(payload), &print, {}, deadline);
}

std::optional<Appended> Appender::append_special(const Encoded& encoded, const Keyprint* print,
                                                 NewId how, shm::Deadline& deadline) {
  check(encoded);
  const std::size_t prefix = print != nullptr ? sizeof *print : 0;
  const bool large = RecordHeader::stride(prefix + encoded.size()) > max_run_bytes_;
  bool scattered = false;

  const auto attempt = [&]() -> std::optional<Appended> {
    for (;;) {
      std::optional<KeyCheck> key_check;
      if (print != nullptr) {
        session_.require_open();
        const KeyLookup lookup = look_up_key(session_, *print);
        if (lookup.id) return count_duplicate(session_), Appended{*lookup.id, true};
        key_check.emplace(*print, lookup);
      }
      if (large && !scattered && !(scattered = scatter(session_, encoded, deadline, stub_)))
        return std::nullopt;
      const std::size_t body_size =
          prefix + (large ? stub_.size() * sizeof stub_[0] : encoded.size());
      const RunShape run{static_cast<std::uint32_t>(RecordHeader::stride(body_size)), 1};
      std::byte* body = publisher_.claim(run, how, deadline);
      if (body == nullptr) return std::nullopt;

      store_bytes(body - RecordHeader::bytes, static_cast<std::uint32_t>(body_size) |
                                                  encoded.flags() |
                                                  (large ? RecordHeader::large : 0) |
                                                  (print != nullptr ? RecordHeader::keyed : 0));
      if (print != nullptr) store_bytes(body, *print);
      if (large) {
        std::memcpy(body + prefix, stub_.data(), body_size - prefix);
      } else {
        encoded.write(body + prefix);
      }
      const std::optional<Id> id = publisher_.publish(run, how, [&] {
        if (large) session_.seat().intent.store(publisher_.slot() + 1, std::memory_order_release);
        return !key_check || key_check->absent(publisher_.view(), publisher_.slot());
      });
      if (id) return Appended{*id, false};
      session_.seat().intent.store(0, std::memory_order_release);
    }
  };

  const PinScope scope(session_);
  try {
    const std::optional<Appended> appended = attempt();
    if (large) settle_blocks(session_, session_.seat());
    return appended;
  } catch (...) {
    if (large) settle_blocks(session_, session_.seat());
    throw;
  }
}

std::optional<Id> Appender::raise_top(Id id, Timeout timeout) {
  begin_call();
  shm::Deadline deadline(timeout);
  const PinScope scope(session_);
  return put({0, 0}, id, deadline, [](std::byte*) {});
}

}  // namespace shmstream::engine
