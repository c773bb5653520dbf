// iceoryx 2, through its C binding, with a RouDi daemon of our own. Chunks are filled and read in
// place, and a full queue blocks the publisher.

#include "harness/cores.h"
#include "harness/failure.h"
#include "harness/process.h"
#include "systems/systems.h"

extern "C" {
#include <iceoryx_binding_c/api.h>
#include <iceoryx_binding_c/config.h>
}
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace shmbench {
namespace {

constexpr const char* roudi_program = "iox-roudi";

const char* iox_topic(Lane lane) { return lane == Lane::out ? "out" : "back"; }

std::size_t iox_queue_depth(const Spec& spec) {
  return std::clamp<std::size_t>(16 * mib / spec.size, 4, iox_cfg_max_subscriber_queue_capacity());
}

class IoxSender final : public Sender {
 public:
  IoxSender(const Deck& deck, Lane lane) : deck_(deck) {
    iox_pub_options_t options;
    iox_pub_options_init(&options);
    options.subscriberTooSlowPolicy = ConsumerTooSlowPolicy_WAIT_FOR_CONSUMER;
    publisher_ = iox_pub_init(&storage_, "shmbench", "lane", iox_topic(lane), &options);
  }
  ~IoxSender() override { iox_pub_deinit(publisher_); }

  void send(std::uint64_t first, std::size_t count) override {
    // What is published before RouDi has made the connection is dropped.
    if (!connected_) await("a subscriber", [&] { return iox_pub_has_subscribers(publisher_); });
    connected_ = true;
    for (const shmstream::Payload& payload : deck_.deal(first, count)) {
      const std::string_view bytes = payload.bytes();
      void* chunk = nullptr;
      const auto loan = iox_pub_loan_chunk(publisher_, &chunk, static_cast<uint32_t>(bytes.size()));
      if (loan != AllocationResult_SUCCESS) fail("no chunk: error {}", static_cast<int>(loan));
      std::memcpy(chunk, bytes.data(), bytes.size());
      iox_pub_publish_chunk(publisher_, chunk);
    }
  }

 private:
  const Deck& deck_;
  iox_pub_storage_t storage_{};
  iox_pub_t publisher_;
  bool connected_ = false;
};

class IoxReceiver final : public Receiver {
 public:
  IoxReceiver(const Spec& spec, Lane lane) : spec_(spec) {
    iox_sub_options_t options;
    iox_sub_options_init(&options);
    options.queueCapacity = iox_queue_depth(spec);
    options.queueFullPolicy = QueueFullPolicy_BLOCK_PRODUCER;
    subscriber_ = iox_sub_init(&storage_, "shmbench", "lane", iox_topic(lane), &options);
    if (spec.traffic == Traffic::flood || spec.wait == Wait::spin) return;
    wait_set_ = iox_ws_init(&wait_set_storage_);
    if (iox_ws_attach_subscriber_state(wait_set_, subscriber_, SubscriberState_HAS_DATA, 0,
                                       nullptr) != WaitSetResult_SUCCESS) {
      fail("the wait set refused the subscriber");
    }
  }
  ~IoxReceiver() override {
    if (wait_set_ != nullptr) iox_ws_deinit(wait_set_);
    iox_sub_deinit(subscriber_);
  }

  void receive(Tally& tally) override {
    if (wait_set_ != nullptr) {
      iox_notification_info_t notification = nullptr;
      std::uint64_t missed = 0;
      iox_ws_wait(wait_set_, &notification, 1, &missed);
    }
    const void* chunk = nullptr;
    if (iox_sub_take_chunk(subscriber_, &chunk) == ChunkReceiveResult_SUCCESS) {
      tally.add({static_cast<const char*>(chunk), spec_.size});
      iox_sub_release_chunk(subscriber_, chunk);
    } else if (spec_.traffic == Traffic::flood) {
      lag(spec_);
    }
  }

 private:
  const Spec& spec_;
  iox_sub_storage_t storage_{};
  iox_sub_t subscriber_;
  iox_ws_storage_t wait_set_storage_{};
  iox_ws_t wait_set_ = nullptr;
};

class IoxTransport final : public Transport {
 public:
  // A host has one RouDi at most. If another runs, ours ends at once, and no client is started.
  explicit IoxTransport(const Setting& setting)
      : setting_(setting),
        roudi_({roudi_program, "--monitoring-mode", "off", "--kill-delay", "0", "--config-file",
                write_config(setting)},
               setting.memory.path() / "roudi.log") {
    roudi_.await_ready(
        [&] { return roudi_.output().find("ready for clients") != std::string::npos; });
  }

  std::unique_ptr<Sender> sender(Lane lane) override {
    join();
    return std::make_unique<IoxSender>(setting_.deck, lane);
  }
  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t /*index*/) override {
    join();
    return std::make_unique<IoxReceiver>(setting_.spec, lane);
  }

 private:
  static std::string write_config(const Setting& setting) {
    std::string path = setting.memory.path() / "roudi.toml";
    std::ofstream(path) << fmt::format(
        "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = {}\ncount = {}\n",
        (setting.spec.size + 7) / 8 * 8, iox_queue_depth(setting.spec) + 4 * max_producers);
    return path;
  }

  static void join() {
    iox_set_loglevel(Iceoryx_LogLevel_Error);
    iox_runtime_init(fmt::format("shmbench-{}", getpid()).c_str());
  }

  const Setting& setting_;
  Daemon roudi_;
};

}  // namespace

System iceoryx_system() {
  if (!can_run(roudi_program)) return {.missing = "iox-roudi is not on PATH"};
  return {.transport = make<Transport, IoxTransport>, .many_producers = true};
}

}  // namespace shmbench
