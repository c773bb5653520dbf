// ZeroMQ: PUSH and PULL over ipc://. Its receivers always sleep, since one that spun would take the
// core from the I/O thread that feeds it.

#include "harness/failure.h"
#include "systems/systems.h"

#include <zmq.h>

#include <algorithm>

namespace shmbench {
namespace {

using ZmqHandle = std::unique_ptr<void, int (*)(void*)>;

void zmq_check(bool done) {
  if (!done) fail("{}", zmq_strerror(zmq_errno()));
}

class ZmqSocket {
 public:
  ZmqSocket(void* context, int type, const Spec& spec)
      : socket_(zmq_socket(context, type), zmq_close) {
    zmq_check(socket_ != nullptr);
    const auto depth = static_cast<int>(std::clamp<std::size_t>(8 * mib / spec.size, 16, 100'000));
    set(type == ZMQ_PUSH ? ZMQ_SNDHWM : ZMQ_RCVHWM, depth);
    set(ZMQ_SNDBUF, 4 * mib);
    set(ZMQ_LINGER, 0);
    set(ZMQ_RECONNECT_IVL, 1);
  }

  void set(int option, int value) const {
    zmq_check(zmq_setsockopt(get(), option, &value, sizeof value) == 0);
  }
  [[nodiscard]] void* get() const { return socket_.get(); }

 private:
  ZmqHandle socket_;
};

class ZmqSender final : public Sender {
 public:
  ZmqSender(const Setting& setting, void* context, const std::string& address)
      : deck_(setting.deck), socket_(context, ZMQ_PUSH, setting.spec) {
    zmq_check(zmq_connect(socket_.get(), address.c_str()) == 0);
  }

  void send(std::uint64_t first, std::size_t count) override {
    for (const shmstream::Payload& payload : deck_.deal(first, count)) {
      zmq_check(zmq_send(socket_.get(), payload.bytes().data(), payload.bytes().size(), 0) >= 0);
    }
  }

 private:
  const Deck& deck_;
  ZmqSocket socket_;
};

class ZmqReceiver final : public Receiver {
 public:
  ZmqReceiver(const Spec& spec, void* context, const std::string& address)
      : socket_(context, ZMQ_PULL, spec) {
    if (spec.traffic == Traffic::flood) socket_.set(ZMQ_RCVTIMEO, patience.count());
    zmq_check(zmq_bind(socket_.get(), address.c_str()) == 0);
    zmq_msg_init(&message_);
  }
  ~ZmqReceiver() override { zmq_msg_close(&message_); }

  void receive(Tally& tally) override {
    if (zmq_msg_recv(&message_, socket_.get(), 0) < 0) {
      zmq_check(zmq_errno() == EAGAIN);
      return;
    }
    tally.add({static_cast<const char*>(zmq_msg_data(&message_)), zmq_msg_size(&message_)});
  }

 private:
  ZmqSocket socket_;
  zmq_msg_t message_{};
};

class ZmqTransport final : public Transport {
 public:
  explicit ZmqTransport(const Setting& setting) : setting_(setting) {}

  std::unique_ptr<Sender> sender(Lane lane) override {
    return std::make_unique<ZmqSender>(setting_, context(), address(lane));
  }
  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t /*index*/) override {
    return std::make_unique<ZmqReceiver>(setting_.spec, context(), address(lane));
  }

 private:
  /// Made in each child, since its threads would not survive the fork.
  void* context() {
    if (!context_) context_.reset(zmq_ctx_new());
    zmq_check(context_ != nullptr);
    return context_.get();
  }

  [[nodiscard]] std::string address(Lane lane) const {
    return fmt::format("ipc://{}/lane-{}", setting_.memory.path().string(), static_cast<int>(lane));
  }

  const Setting& setting_;
  ZmqHandle context_{nullptr, zmq_ctx_term};
};

}  // namespace

System zeromq_system() {
  return {.transport = make<Transport, ZmqTransport>, .many_producers = true};
}

}  // namespace shmbench
