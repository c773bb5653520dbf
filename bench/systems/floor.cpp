// The machine itself: the same bytes, moved with no IDs, no framing and no care for failure.

#include "harness/cores.h"
#include "harness/failure.h"
#include "harness/process.h"
#include "systems/systems.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <boost/align/aligned_allocator.hpp>
#include <vector>

namespace shmbench {
namespace {

/// Fixed slots for one sender and one receiver. A slot is full when it starts with the tag of the
/// card that is due, so an entry of 64 bytes moves as one cache line, and the tag is the futex.
/// Ping-pong has a single slot, which goes back and forth.
class Ring {
 public:
  explicit Ring(const Spec& spec)
      : stride_((spec.size + 15) / 16 * 16),
        slots_(spec.traffic == Traffic::ping_pong
                   ? 1
                   : std::bit_floor(std::max<std::size_t>(4 * mib / stride_, 8))),
        bytes_(slots_ * stride_) {}

  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] char* slot(std::uint64_t entry) const {
    return bytes_.data() + (entry & (slots_ - 1)) * stride_;
  }
  static std::atomic_ref<Deck::Tag> tag(char* slot) {
    return std::atomic_ref(*reinterpret_cast<Deck::Tag*>(slot));
  }
  /// How many entries the receiver is done with.
  [[nodiscard]] std::atomic<std::uint64_t>& taken() const { return *taken_; }
  void prefault() const { bytes_.prefault(); }

 private:
  std::size_t stride_;
  std::size_t slots_;
  SharedBytes bytes_;
  Shared<std::atomic<std::uint64_t>> taken_;
};

/// A ring that is flooded is polled, whatever wait was asked for.
bool ring_sleeps(const Spec& spec) {
  return spec.traffic != Traffic::flood && spec.wait != Wait::spin;
}

class RingSender final : public Sender {
 public:
  RingSender(const Setting& setting, const Ring& ring)
      : deck_(setting.deck),
        ring_(ring),
        wakes_(ring_sleeps(setting.spec)),
        limit_(ring.slots() == 1 ? UINT64_MAX : ring.slots()) {}

  void send(std::uint64_t first, std::size_t count) override {
    std::uint64_t entry = first;
    for (const shmstream::Payload& payload : deck_.deal(first, count)) {
      while (entry >= limit_)
        limit_ = ring_.taken().load(std::memory_order_acquire) + ring_.slots();
      char* slot = ring_.slot(entry++);
      const std::string_view bytes = payload.bytes();
      Deck::Tag tag = 0;
      std::memcpy(&tag, bytes.data(), sizeof tag);
      std::memcpy(slot + sizeof tag, bytes.data() + sizeof tag, bytes.size() - sizeof tag);
      Ring::tag(slot).store(tag, std::memory_order_release);
      if (wakes_) syscall(SYS_futex, slot, FUTEX_WAKE, 1, nullptr, nullptr, 0);
    }
  }

 private:
  const Deck& deck_;
  const Ring& ring_;
  bool wakes_;
  std::uint64_t limit_;
};

class RingReceiver final : public Receiver {
 public:
  RingReceiver(const Setting& setting, const Ring& ring, std::uint64_t first)
      : spec_(setting.spec), cards_(setting.deck.cards()), ring_(ring), next_(first) {}

  void receive(Tally& total) override {
    const std::size_t most = std::clamp<std::size_t>(ring_.slots() / 8, 1, spec_.read_max);
    auto due = static_cast<Deck::Tag>(next_ % cards_ + 1);
    if (spec_.traffic != Traffic::flood) wait_for(due);

    Tally tally;
    while (tally.count() < most) {
      char* slot = ring_.slot(next_ + tally.count());
      if (Ring::tag(slot).load(std::memory_order_acquire) != due) break;
      tally.add({slot, spec_.size});
      due = due == cards_ ? 1 : due + 1;
    }
    total += tally;
    next_ += tally.count();
    ring_.taken().store(next_, std::memory_order_release);
    if (spec_.traffic == Traffic::flood && tally.count() < most) lag(spec_);
  }

 private:
  void wait_for(Deck::Tag due) const {
    char* slot = ring_.slot(next_);
    const bool sleeps = ring_sleeps(spec_);
    for (Deck::Tag seen = 0; (seen = Ring::tag(slot).load(std::memory_order_relaxed)) != due;) {
      if (sleeps) syscall(SYS_futex, slot, FUTEX_WAIT, seen, nullptr, nullptr, 0);
    }
  }

  const Spec& spec_;
  std::size_t cards_;
  const Ring& ring_;
  std::uint64_t next_;
};

class RingTransport final : public Transport {
 public:
  explicit RingTransport(const Setting& setting) : setting_(setting), ring_(setting.spec) {}

  std::unique_ptr<Sender> sender(Lane /*lane*/) override {
    return std::make_unique<RingSender>(setting_, attach());
  }
  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t /*index*/) override {
    return std::make_unique<RingReceiver>(setting_, attach(), lane == Lane::out ? 0 : answer_lead);
  }

 private:
  [[nodiscard]] const Ring& attach() const {
    if (!setting_.spec.first_lap) ring_.prefault();
    return ring_;
  }

  const Setting& setting_;
  Ring ring_;
};

/// Payloads end to end in one file. Bulk goes straight to the disk in large blocks; what is left at
/// a sync goes by a plain write.
class BareFile final : public Journal {
 public:
  explicit BareFile(const Setting& setting)
      : setting_(setting), file_(path(), O_RDWR | O_CREAT), direct_(path(), O_WRONLY | O_DIRECT) {
    buffer_.reserve(block_size + setting.spec.size);
    madvise(buffer_.data(), buffer_.capacity(), MADV_HUGEPAGE);
    buffer_.resize(buffer_.capacity());
  }

  void append(std::uint64_t first, std::size_t count) override {
    for (const shmstream::Payload& payload : setting_.deck.deal(first, count)) {
      std::memcpy(buffer_.data() + filled_, payload.bytes().data(), payload.bytes().size());
      filled_ += payload.bytes().size();
      if (filled_ < block_size) continue;
      write_out(direct_, 0, block_size);
      start_ += block_size;
      filled_ -= block_size;
      written_ = 0;
      std::memcpy(buffer_.data(), buffer_.data() + block_size, filled_);
    }
  }

  void sync() override {
    write_out(file_, written_, filled_);
    written_ = filled_;
    checked(fdatasync(file_.fd()), "fdatasync");
  }

  Tally read_all() override {
    const std::size_t size = setting_.spec.size;
    std::string block(std::max<std::size_t>(256 * kib / size, 1) * size, '\0');
    Tally tally;
    for (off_t offset = 0;;) {
      const std::size_t got =
          checked(pread(file_.fd(), block.data(), block.size(), offset), "read");
      if (got < size) return tally;
      for (std::size_t at = 0; at + size <= got; at += size) tally.add({&block[at], size});
      offset += static_cast<off_t>(got / size * size);
    }
  }

  void shut_down() override { sync(); }
  void start_up() override {}

 private:
  static constexpr std::size_t block_size = 4 * mib;

  [[nodiscard]] std::filesystem::path path() const { return setting_.disk.path() / "payloads"; }

  void write_out(const File& file, std::size_t from, std::size_t to) const {
    while (from < to) {
      from += checked(
          pwrite(file.fd(), buffer_.data() + from, to - from, static_cast<off_t>(start_ + from)),
          "write");
    }
  }

  const Setting& setting_;
  File file_;
  File direct_;
  /// The file's bytes from `start_` on. The disk takes huge pages in fewer requests.
  std::vector<char, boost::alignment::aligned_allocator<char, 2 * mib>> buffer_;
  std::uint64_t start_ = 0;
  std::size_t filled_ = 0;
  std::size_t written_ = 0;
};

}  // namespace

System floor_system() {
  return {.transport = make<Transport, RingTransport>,
          .journal = make<Journal, BareFile>,
          .reads_disk = true};
}

}  // namespace shmbench
