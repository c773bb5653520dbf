// shmstream, through its public API. Beyond what a workload names, only `prefault` is set.

#include "harness/failure.h"
#include "systems/systems.h"

#include <shmstream/shmstream.h>

#include <optional>

namespace shmbench {
namespace {

using shmstream::Retain;
using shmstream::Stream;

shmstream::Location location_of(const Setting& setting) {
  return {.dir = setting.memory.path(), .data_dir = setting.disk.path()};
}

shmstream::Options options_for(const Setting& setting, Retain retain, bool prefault) {
  return {.storage = setting.spec.storage,
          .retain = retain,
          .memory = setting.spec.region,
          .location = location_of(setting),
          .prefault = prefault,
          .append_timeout = std::chrono::minutes{1}};
}

void tally_batch(const shmstream::Batch& batch, Tally& total) {
  Tally tally;
  for (const shmstream::Entry& entry : batch) {
    if (entry.plain()) {
      tally.add(entry.data());
    } else {
      for (const shmstream::Field& field : entry) tally.add_value(field.value);
      tally.end_entry();
    }
  }
  total += tally;
}

class StreamSender final : public Sender {
 public:
  StreamSender(const Setting& setting, const Stream& stream)
      : deck_(setting.deck), batch_(setting.spec.batch), producer_(stream.producer()) {}

  void send(std::uint64_t first, std::size_t count) override {
    const auto hand = deck_.deal(first, count);
    if (batch_) {
      producer_.append_batch(hand);
    } else {
      for (const shmstream::Payload& payload : hand) producer_.append(payload);
    }
  }

 private:
  const Deck& deck_;
  bool batch_;
  shmstream::Producer producer_;
};

/// `Source` is a Reader or a Consumer.
template <typename Source>
class StreamReceiver final : public Receiver {
 public:
  StreamReceiver(const Spec& spec, Source source, shmstream::Timeout timeout)
      : spec_(spec), source_(std::move(source)), timeout_(timeout) {}

  void receive(Tally& tally) override {
    shmstream::Batch batch = source_.read(spec_.read_max, timeout_);
    tally_batch(batch, tally);
    if (spec_.ack && batch.ack() != batch.size()) fail("an entry was not pending at its ack");
  }

 private:
  const Spec& spec_;
  Source source_;
  shmstream::Timeout timeout_;
};

/// Ping-pong runs between plain readers on `latest` streams. The rest goes to groups on a
/// `consumed` one: without acks, that is the lossless subscriber.
class StreamTransport final : public Transport {
 public:
  explicit StreamTransport(const Setting& setting) : setting_(setting) {}

  std::unique_ptr<Sender> sender(Lane lane) override {
    return std::make_unique<StreamSender>(setting_, open(lane));
  }

  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t index) override {
    const Spec& spec = setting_.spec;
    if (ping_pong()) {
      return std::make_unique<StreamReceiver<shmstream::Reader>>(
          spec, open(lane).reader({.wait = spec.wait}), shmstream::forever);
    }
    const auto group = open(lane).group(fmt::format("group-{}", index / spec.members));
    return std::make_unique<StreamReceiver<shmstream::Consumer>>(
        spec,
        group.consumer(fmt::format("member-{}", index), {.wait = spec.wait, .no_ack = !spec.ack}),
        patience);
  }

 private:
  [[nodiscard]] bool ping_pong() const { return setting_.spec.traffic == Traffic::ping_pong; }

  [[nodiscard]] Stream open(Lane lane) const {
    const Retain retain = ping_pong() ? Retain::latest : Retain::consumed;
    return Stream::open(lane == Lane::out ? "out" : "back",
                        options_for(setting_, retain, !setting_.spec.first_lap));
  }

  const Setting& setting_;
};

class StreamStore final : public Store {
 public:
  explicit StreamStore(const Setting& setting) : setting_(setting) { start_up(); }

  void append(std::uint64_t first, std::size_t count) override {
    shmstream::Producer& to = producer();
    for (const shmstream::Payload& payload : setting_.deck.deal(first, count)) {
      last_ = to.append(payload);
    }
  }

  void load(std::uint64_t first, std::span<Id> ids) override {
    last_ = producer().append_batch(setting_.deck.deal(first, ids.size()), ids);
  }

  void sync() override {
    if (!stream_->wait_durable(last_, std::chrono::minutes{1})) fail("the durable mark is stuck");
  }

  // The consumer stays open, since closing it would hand its pending entries back.
  Tally read_all() override {
    const auto group = stream_->create_group(fmt::format("group-{}", groups_++));
    consumer_ = std::make_unique<shmstream::Consumer>(group.consumer("member"));
    Tally tally;
    while (shmstream::Batch batch = consumer_->try_read(setting_.spec.read_max)) {
      tally_batch(batch, tally);
      if (setting_.spec.ack) batch.ack();
    }
    return tally;
  }

  void seek(Id id, Tally& tally) override { tally_batch(stream_->range(id, Id::max(), 1), tally); }
  std::uint64_t length() override { return stream_->length(); }

  void add_stream(const std::string& name) override {
    Stream::open(name, {.location = location_of(setting_)})
        .producer()
        .append(setting_.deck.deal(0, 1).front());
  }

  std::uint64_t footprint() override { return setting_.memory.allocated(); }

  void shut_down() override {
    stream_->sync();
    consumer_.reset();
    producer_.reset();
    stream_.reset();
  }

  void start_up() override {
    stream_ =
        std::make_unique<Stream>(Stream::open("log", options_for(setting_, Retain::all, false)));
  }

 private:
  shmstream::Producer& producer() {
    if (!producer_) producer_ = stream_->producer();
    return *producer_;
  }

  const Setting& setting_;
  std::unique_ptr<Stream> stream_;
  std::optional<shmstream::Producer> producer_;
  std::unique_ptr<shmstream::Consumer> consumer_;
  Id last_;
  std::size_t groups_ = 0;
};

}  // namespace

System shmstream_system() {
  return {.transport = make<Transport, StreamTransport>,
          .journal = make<Journal, StreamStore>,
          .store = make<Store, StreamStore>,
          .streams = true,
          .many_producers = true,
          .bursts = true,
          .reads_disk = true};
}

}  // namespace shmbench
