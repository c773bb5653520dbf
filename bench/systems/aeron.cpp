// Aeron IPC through its C client, tuned: the driver runs inside the subscriber, terms are small and
// touched ahead, and in a flood the reader pauses once it has drained the log.

#include "harness/cores.h"
#include "systems/aeron_node.h"
#include "systems/systems.h"

#include <algorithm>
#include <optional>
#include <thread>
#include <vector>

namespace shmbench {
namespace {

/// A frame's header. Frames are aligned to its size.
using AeronFrame = aeron_header_values_frame_t;

struct SharedPublication {
  static constexpr auto add = aeron_async_add_publication;
  static constexpr auto poll = aeron_async_add_publication_poll;
  static constexpr auto offer = aeron_publication_offer;
  static constexpr auto claim = aeron_publication_try_claim;
  using Handle = aeron_publication_t;
};

struct ExclusivePublication {
  static constexpr auto add = aeron_async_add_exclusive_publication;
  static constexpr auto poll = aeron_async_add_exclusive_publication_poll;
  static constexpr auto offer = aeron_exclusive_publication_offer;
  static constexpr auto claim = aeron_exclusive_publication_try_claim;
  using Handle = aeron_exclusive_publication_t;
};

template <typename Publication>
class AeronSender : public Sender {
 public:
  AeronSender(const Setting& setting, const AeronNode& node, Lane lane)
      : setting_(setting),
        node_(node),
        publication_(node.add(Publication::add, Publication::poll, lane)) {}

  // Claiming is quicker than offering, but takes only what fits in one frame.
  void send(std::uint64_t first, std::size_t count) override {
    for (const shmstream::Payload& payload : deal(first, count)) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(payload.bytes().data());
      const std::size_t size = payload.bytes().size();
      if (size > AeronNode::mtu - sizeof(AeronFrame)) {
        insist([&] { return Publication::offer(publication_, bytes, size, nullptr, nullptr); });
        continue;
      }
      aeron_buffer_claim_t claim;
      insist([&] { return Publication::claim(publication_, size, &claim); });
      std::memcpy(claim.data, bytes, size);
      aeron_buffer_claim_commit(&claim);
    }
  }

 protected:
  [[nodiscard]] auto deal(std::uint64_t first, std::size_t count) const {
    return setting_.deck.deal(first, count);
  }
  [[nodiscard]] typename Publication::Handle* publication() const { return publication_; }

  /// Repeats an offer until it is taken.
  template <typename Offer>
  void insist(const Offer& offer) const {
    for (std::int64_t result = 0; (result = offer()) < 0;) back_off(result);
  }

 private:
  [[gnu::noinline]] void back_off(std::int64_t result) const {
    if (result <= AERON_PUBLICATION_CLOSED) fail("offer gave {}: {}", result, aeron_errmsg());
    node_.drive();
    if (setting_.spec.crowded()) std::this_thread::yield();
    relax();
  }

  const Setting& setting_;
  const AeronNode& node_;
  typename Publication::Handle* publication_;
};

/// Aeron's one batch call: an exclusive publication takes a block of frames that the caller has
/// laid out. Entries go one by one where a block would cross the end of a term, and when it is too
/// large to be laid out in the level 1 cache, since the second copy then costs more than it saves.
class AeronBlockSender final : public AeronSender<ExclusivePublication> {
 public:
  AeronBlockSender(const Setting& setting, const AeronNode& node, Lane lane)
      : AeronSender(setting, node, lane),
        stride_((sizeof(AeronFrame) + setting.spec.size + sizeof(AeronFrame) - 1) /
                sizeof(AeronFrame)),
        block_(max_block / sizeof(AeronFrame)) {
    aeron_check(aeron_exclusive_publication_constants(publication(), &constants_));
  }

  void send(std::uint64_t first, std::size_t count) override {
    const std::size_t position = aeron_exclusive_publication_position(publication());
    const std::size_t offset = position & (constants_.term_buffer_length - 1);
    const std::size_t length = count * stride_ * sizeof(AeronFrame);
    if (length > max_block || offset + length > constants_.term_buffer_length) {
      AeronSender::send(first, count);
      return;
    }

    AeronFrame header{};
    header.flags = unfragmented;
    header.type = data_frame;
    header.term_offset = static_cast<std::int32_t>(offset);
    header.session_id = constants_.session_id;
    header.stream_id = constants_.stream_id;
    header.term_id = static_cast<std::int32_t>(constants_.initial_term_id +
                                               (position >> constants_.position_bits_to_shift));
    AeronFrame* frame = block_.data();
    for (const shmstream::Payload& payload : deal(first, count)) {
      *frame = header;
      frame->frame_length = static_cast<std::int32_t>(sizeof(AeronFrame) + payload.bytes().size());
      frame->term_offset += static_cast<std::int32_t>((frame - block_.data()) * sizeof(AeronFrame));
      std::memcpy(frame + 1, payload.bytes().data(), payload.bytes().size());
      frame += stride_;
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(block_.data());
    insist([&] { return aeron_exclusive_publication_offer_block(publication(), bytes, length); });
  }

 private:
  static constexpr std::size_t max_block = 20 * kib;
  static constexpr std::uint8_t unfragmented = 0xC0;
  static constexpr std::int16_t data_frame = 1;

  std::size_t stride_;
  std::vector<AeronFrame> block_;
  aeron_publication_constants_t constants_{};
};

class AeronReceiver final : public Receiver {
 public:
  AeronReceiver(const Spec& spec, const AeronNode& node, Lane lane)
      : spec_(spec),
        node_(node),
        subscription_(
            node.add(aeron_async_add_subscription, aeron_async_add_subscription_poll, lane)),
        drive_every_(std::max<std::size_t>(
            AeronNode::term_length(spec) / 16 / (spec.size + sizeof(AeronFrame)), 1)) {}

  void receive(Tally& tally) override {
    if (image_ == nullptr) {
      node_.work();
      image_ = aeron_subscription_image_at_index(subscription_, 0);
      return;
    }
    tally_ = &tally;
    const std::size_t most = std::min(spec_.read_max, drive_every_);
    const int fragments = aeron_image_poll(image_, on_fragment, this, most);
    aeron_check(fragments);

    // The driver's turn comes when it has work, or when other processes may be waiting to open.
    undriven_ += fragments;
    idle_polls_ = fragments == 0 ? idle_polls_ + 1 : 0;
    const bool spins = spec_.traffic != Traffic::flood && spec_.wait == Wait::spin;
    if (undriven_ >= drive_every_ || idle_polls_ >= (spins ? 100'000 : 8)) {
      node_.drive();
      undriven_ = idle_polls_ = 0;
    }

    if (spec_.traffic == Traffic::flood) {
      if (static_cast<std::size_t>(fragments) < most) lag(spec_);
    } else if (fragments == 0 && !spins) {
      // Aeron has no blocking read. This is its sleeping idle strategy.
      std::this_thread::sleep_for(std::chrono::microseconds{1});
    }
  }

 private:
  // An entry that spans frames is summed where its parts lie, which spares the assembler's copy.
  // Every part but the last is a multiple of the checksum's vector, so the sum is the same.
  static void on_fragment(void* self, const std::uint8_t* bytes, std::size_t size,
                          aeron_header_t* /*header*/) {
    auto& receiver = *static_cast<AeronReceiver*>(self);
    receiver.tally_->add_value({reinterpret_cast<const char*>(bytes), size});
    if (size != receiver.spec_.size) {
      receiver.partial_ += size;
      if (receiver.partial_ < receiver.spec_.size) return;
      receiver.partial_ = 0;
    }
    receiver.tally_->end_entry();
  }

  const Spec& spec_;
  const AeronNode& node_;
  aeron_subscription_t* subscription_;
  aeron_image_t* image_ = nullptr;
  Tally* tally_ = nullptr;
  std::size_t partial_ = 0;
  std::size_t drive_every_;
  std::size_t undriven_ = 0;
  std::size_t idle_polls_ = 0;
};

template <typename Publisher>
class AeronTransport final : public Transport {
 public:
  explicit AeronTransport(const Setting& setting) : setting_(setting) {
    AeronNode::driver_context();
  }

  std::unique_ptr<Sender> sender(Lane lane) override {
    return std::make_unique<Publisher>(setting_, node(false), lane);
  }
  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t /*index*/) override {
    return std::make_unique<AeronReceiver>(setting_.spec, node(lane == Lane::out), lane);
  }

 private:
  const AeronNode& node(bool with_driver) {
    if (!node_) node_.emplace(setting_, with_driver);
    return *node_;
  }

  const Setting& setting_;
  std::optional<AeronNode> node_;
};

}  // namespace

System aeron_system() {
  return {.transport = make<Transport, AeronTransport<AeronSender<SharedPublication>>>,
          .many_producers = true,
          .bursts = true};
}

System aeron_exclusive_system() {
  return {.transport = make<Transport, AeronTransport<AeronSender<ExclusivePublication>>>};
}

System aeron_block_system() {
  return {.transport = make<Transport, AeronTransport<AeronBlockSender>>, .batches_only = true};
}

}  // namespace shmbench
