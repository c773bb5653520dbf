// Boost.Interprocess's message_queue: a ring in shared memory under one mutex.

#include "harness/cores.h"
#include "systems/systems.h"

#include <boost/interprocess/ipc/message_queue.hpp>

#include <algorithm>

namespace shmbench {
namespace {

using boost::interprocess::message_queue;

class QueueSender final : public Sender {
 public:
  QueueSender(const Deck& deck, message_queue& queue) : deck_(deck), queue_(queue) {}

  void send(std::uint64_t first, std::size_t count) override {
    for (const shmstream::Payload& payload : deck_.deal(first, count)) {
      queue_.send(payload.bytes().data(), payload.bytes().size(), 0);
    }
  }

 private:
  const Deck& deck_;
  message_queue& queue_;
};

class QueueReceiver final : public Receiver {
 public:
  QueueReceiver(const Spec& spec, message_queue& queue)
      : spec_(spec), queue_(queue), buffer_(spec.size, '\0') {}

  void receive(Tally& tally) override {
    if (spec_.traffic == Traffic::flood || spec_.traffic == Traffic::bursts) {
      std::size_t taken = 0;
      for (; taken < spec_.read_max && try_take(); ++taken) tally.add({buffer_.data(), size_});
      if (taken < spec_.read_max) lag(spec_);
    } else if (spec_.wait != Wait::spin) {
      queue_.receive(buffer_.data(), buffer_.size(), size_, priority_);
      tally.add({buffer_.data(), size_});
    } else if (queue_.get_num_msg() != 0 && try_take()) {
      tally.add({buffer_.data(), size_});
    }
  }

 private:
  bool try_take() { return queue_.try_receive(buffer_.data(), buffer_.size(), size_, priority_); }

  const Spec& spec_;
  message_queue& queue_;
  std::string buffer_;
  message_queue::size_type size_ = 0;
  unsigned priority_ = 0;
};

class QueueTransport final : public Transport {
 public:
  explicit QueueTransport(const Setting& setting)
      : setting_(setting), out_(create(setting)), back_(create(setting)) {}

  std::unique_ptr<Sender> sender(Lane lane) override {
    return std::make_unique<QueueSender>(setting_.deck, queue(lane));
  }
  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t /*index*/) override {
    return std::make_unique<QueueReceiver>(setting_.spec, queue(lane));
  }

 private:
  /// The children inherit the mapping, so the name can go at once.
  static std::unique_ptr<message_queue> create(const Setting& setting) {
    const Spec& spec = setting.spec;
    const std::string name = setting.memory.path().filename().string() + "-queue";
    const std::size_t slots =
        spec.traffic == Traffic::ping_pong
            ? 1
            : std::max<std::size_t>(burst_bytes / (spec.size + burst_framing), 8);
    auto made = std::make_unique<message_queue>(boost::interprocess::create_only, name.c_str(),
                                                slots, spec.size);
    message_queue::remove(name.c_str());
    return made;
  }

  message_queue& queue(Lane lane) { return lane == Lane::out ? *out_ : *back_; }

  const Setting& setting_;
  std::unique_ptr<message_queue> out_;
  std::unique_ptr<message_queue> back_;
};

}  // namespace

System boost_mq_system() {
  return {.transport = make<Transport, QueueTransport>, .many_producers = true, .bursts = true};
}

}  // namespace shmbench
