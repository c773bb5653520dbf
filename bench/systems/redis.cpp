// Redis Streams over a unix socket. Commands are formatted ahead, and a sender writes its next
// pipeline before it reads the replies to the last, so that the server never waits for it.

#include "harness/failure.h"
#include "systems/redis_client.h"
#include "systems/systems.h"

#include <algorithm>

namespace shmbench {
namespace {

std::string_view redis_key(Lane lane) { return lane == Lane::out ? "out" : "back"; }

std::string xadd_command(std::string_view key, const shmstream::Payload& payload) {
  std::vector<std::string_view> words{"XADD", key, "*"};
  if (payload.plain()) {
    words.insert(words.end(), {shmstream::data_field, payload.bytes()});
  } else {
    for (const auto& field : payload.fields()) words.insert(words.end(), {field.name, field.value});
  }
  return redis_command(words);
}

/// `entries` is a list of [ID, [name, value...]].
void tally_reply(const redisReply* entries, Tally& tally) {
  for (const redisReply* entry : items_of(entries)) {
    const auto words = items_of(entry->element[1]);
    for (std::size_t i = 1; i < words.size(); i += 2) tally.add_value(text_of(words[i]));
    tally.end_entry();
  }
}

class RedisSender final : public Sender {
 public:
  RedisSender(const Setting& setting, Lane lane) : connection_(setting) {
    for (const auto& payload : setting.deck.deal(0, setting.deck.cards())) {
      commands_.push_back(xadd_command(redis_key(lane), payload));
    }
  }

  void send(std::uint64_t first, std::size_t count) override {
    for (std::size_t i = 0; i < count; ++i) {
      connection_.queue_formatted(commands_[(first + i) % commands_.size()]);
    }
    connection_.push();
    connection_.settle(count);
  }
  void flush() override { connection_.settle(); }

  RedisConnection& connection() { return connection_; }

 private:
  RedisConnection connection_;
  std::vector<std::string> commands_;
};

/// A member of a group. Its XACK and XTRIM travel with its next read.
class RedisReceiver final : public Receiver {
 public:
  struct Role {
    std::string group;
    std::string member;
    bool no_ack = false;
    /// The only reader may drop what it has read, as a `consumed` stream does.
    bool trims = false;
  };

  RedisReceiver(const Setting& setting, Lane lane, Role role)
      : spec_(setting.spec), key_(redis_key(lane)), role_(std::move(role)), connection_(setting) {
    const std::string count =
        std::to_string(std::clamp<std::size_t>(4 * mib / spec_.size, 1, spec_.read_max));
    const std::string block =
        std::to_string(spec_.traffic == Traffic::ping_pong ? 0 : patience.count());
    std::vector<std::string_view> words{"XREADGROUP", "GROUP", role_.group, role_.member,
                                        "COUNT",      count,   "BLOCK",     block};
    if (role_.no_ack) words.emplace_back("NOACK");
    words.insert(words.end(), {"STREAMS", key_, ">"});
    read_ = redis_command(words);
  }

  void receive(Tally& tally) override {
    connection_.queue_formatted(read_);
    connection_.settle(1);
    const RedisReply reply = connection_.reply();
    if (reply->type == REDIS_REPLY_NIL) return;
    const redisReply* entries = reply->element[0]->element[1];
    tally_reply(entries, tally);

    const auto id_of = [](const redisReply* entry) { return text_of(entry->element[0]); };
    if (spec_.ack) {
      std::vector<std::string_view> words{"XACK", key_, role_.group};
      std::ranges::transform(items_of(entries), std::back_inserter(words), id_of);
      connection_.queue(words);
    }
    if (role_.trims)
      connection_.queue({"XTRIM", key_, "MINID", "~", id_of(items_of(entries).back())});
  }

 private:
  const Spec& spec_;
  std::string_view key_;
  Role role_;
  RedisConnection connection_;
  std::string read_;
};

class RedisTransport final : public Transport {
 public:
  explicit RedisTransport(const Setting& setting)
      : setting_(setting), server_(setting, setting.spec.durable()) {
    RedisConnection connection(setting);
    for (const Lane lane : {Lane::out, Lane::back}) {
      for (std::size_t group = 0; group < setting.spec.groups; ++group) {
        connection.call(
            {"XGROUP", "CREATE", redis_key(lane), std::to_string(group), "0", "MKSTREAM"});
      }
    }
  }

  std::unique_ptr<Sender> sender(Lane lane) override {
    return std::make_unique<RedisSender>(setting_, lane);
  }

  std::unique_ptr<Receiver> receiver(Lane lane, std::size_t index) override {
    const Spec& spec = setting_.spec;
    return std::make_unique<RedisReceiver>(
        setting_, lane,
        RedisReceiver::Role{.group = std::to_string(index / spec.members),
                            .member = std::to_string(index),
                            .no_ack = !spec.ack,
                            .trims = spec.consumers() == 1 && spec.traffic == Traffic::flood});
  }

 private:
  const Setting& setting_;
  RedisServer server_;
};

/// As a journal it runs with `appendfsync always`. As a store it restarts from a snapshot, which is
/// quicker than replaying a log.
template <bool AppendOnly>
class RedisStore final : public Store {
 public:
  explicit RedisStore(const Setting& setting) : setting_(setting) { start_up(); }

  void append(std::uint64_t first, std::size_t count) override { sender_->send(first, count); }
  void sync() override { sender_->flush(); }

  void load(std::uint64_t first, std::span<Id> ids) override {
    sender_->send(first, ids.size());
    for (Id& id : ids) id = Id::parse(text_of(sender_->connection().reply().get()));
    saved_ = false;
  }

  Tally read_all() override {
    const std::string group = std::to_string(groups_++);
    call({"XGROUP", "CREATE", key_, group, "0"});
    RedisReceiver receiver(setting_, Lane::out, {.group = group, .member = "member"});
    Tally tally;
    for (const std::uint64_t all = length(); tally.count() < all;) {
      check_interrupt();
      receiver.receive(tally);
    }
    return tally;
  }

  void seek(Id id, Tally& tally) override {
    tally_reply(call({"XRANGE", key_, id.str(), "+", "COUNT", "1"}).get(), tally);
  }

  std::uint64_t length() override { return call({"XLEN", key_})->integer; }

  void add_stream(const std::string& name) override {
    sender_->connection().queue_formatted(xadd_command(name, setting_.deck.deal(0, 1).front()));
  }

  /// What its allocator holds, less what clients' buffers do.
  std::uint64_t footprint() override {
    const RedisReply reply = call({"INFO", "memory"});
    const std::string info{text_of(reply.get())};
    const auto figure = [&](std::string_view name) {
      return std::stoull(info.substr(info.find(name) + name.size()));
    };
    return figure("used_memory:") - figure("mem_clients_normal:");
  }

  void shut_down() override {
    if (!std::exchange(saved_, true)) call({"SAVE"});
    sender_.reset();
    server_.reset();
  }

  void start_up() override {
    server_ = std::make_unique<RedisServer>(setting_, AppendOnly);
    sender_ = std::make_unique<RedisSender>(setting_, Lane::out);
  }

 private:
  RedisReply call(std::initializer_list<std::string_view> words) {
    return sender_->connection().call(words);
  }

  const Setting& setting_;
  std::string_view key_ = redis_key(Lane::out);
  std::unique_ptr<RedisServer> server_;
  std::unique_ptr<RedisSender> sender_;
  std::size_t groups_ = 0;
  bool saved_ = true;
};

}  // namespace

System redis_system() {
  if (!can_run(redis_program())) return {.missing = fmt::format("cannot run {}", redis_program())};
  return {.transport = make<Transport, RedisTransport>,
          .journal = make<Journal, RedisStore<true>>,
          .store = make<Store, RedisStore<false>>,
          .streams = true,
          .many_producers = true,
          .bursts = true};
}

}  // namespace shmbench
