#include "tools/bridge/redis_side.h"

#include <fmt/core.h>

#include <stdexcept>

#include "tools/bridge/agreement.h"
#include "tools/io/stop.h"

namespace shmctl {

std::string RedisSide::name() const {
  return fmt::format("key {} on {}", key_, connection_.address().str());
}

void RedisSide::settle() {
  receive_transaction(std::exchange(unconfirmed_, 0));
  if (std::exchange(ahead_, std::nullopt)) connection_.receive(reply_);
}

void RedisSide::call(std::initializer_list<std::string_view> command) {
  settle();
  connection_.queue(command);
  connection_.receive(reply_);
}

SideState RedisSide::state() {
  call({"XINFO", "STREAM", key_});
  return state_in_reply();
}

SideState RedisSide::state_in_reply() {
  if (reply_.error() == "ERR no such key") return {};
  connection_.check(reply_);
  SideState state;
  for (std::size_t pairs = reply_.take_array() / 2; pairs != 0; --pairs) {
    const std::string_view name = reply_.take_text();
    if (name == "length") {
      state.length = reply_.take_number();
    } else if (name == "entries-added") {
      state.tip.added = reply_.take_number();
      state.exists = true;
    } else if (name == "last-generated-id") {
      state.tip.id = shmstream::Id::parse(reply_.take_text());
    } else if (name == "recorded-first-entry-id") {
      state.first_id = shmstream::Id::parse(reply_.take_text());
    } else if (name == "max-deleted-entry-id") {
      state.max_deleted_id = shmstream::Id::parse(reply_.take_text());
    } else {
      reply_.skip();
    }
  }
  if (!state.exists) {
    throw std::runtime_error(
        fmt::format("{} does not count entries: the bridge needs Redis 7.0 or later, or Valkey",
                    connection_.address().str()));
  }
  return state;
}

void RedisSide::request(const Range& range) {
  const bool reverse = range.order == Order::newest_first;
  connection_.queue(
      {reverse ? "XREVRANGE" : "XRANGE", key_, (reverse ? range.last : range.first).str(),
       (reverse ? range.first : range.last).str(), "COUNT", std::to_string(range.count)});
}

const Chunk& RedisSide::read(shmstream::Id first, shmstream::Id last, std::size_t count,
                             Order order) {
  const Range range{first, last, count, order};
  if (ahead_ != range) {
    settle();
    request(range);
  }
  ahead_.reset();
  connection_.receive(entries_);
  connection_.check(entries_);
  chunk_.clear();
  for (std::size_t entries = entries_.take_array(); entries != 0; --entries) {
    entries_.take_array();
    chunk_.add_entry(shmstream::Id::parse(entries_.take_text()));
    for (std::size_t fields = entries_.take_array() / 2; fields != 0; --fields) {
      chunk_.add_field({entries_.take_text(), entries_.take_text()});
    }
  }
  // The server finds the next chunk while the caller appends this one.
  if (order == Order::oldest_first && chunk_.items().size() == count &&
      chunk_.items().back().id != last) {
    const Range next{chunk_.items().back().id, last, chunk_.next_count(), order};
    request(next);
    connection_.flush();
    ahead_ = next;
  }
  return chunk_;
}

bool RedisSide::wait_after(shmstream::Id id) {
  call({"XREAD", "COUNT", "1", "BLOCK", std::to_string(stop_poll_interval.count()), "STREAMS", key_,
        id.str()});
  connection_.check(reply_);
  return reply_.take_array() != 0;
}

void RedisSide::append(const Chunk& chunk, std::span<const Chunk::Item> items, Tip expected) {
  const std::size_t earlier = std::exchange(unconfirmed_, 0);
  connection_.queue({"XINFO", "STREAM", key_});
  connection_.queue({"MULTI"});
  for (const Chunk::Item& item : items) {
    connection_.begin(3 + 2 * item.field_count);
    connection_.add("XADD");
    connection_.add(key_);
    connection_.add(item.id);
    for (const auto& [name, value] : chunk.fields(item)) {
      connection_.add(name);
      connection_.add(value);
    }
  }
  receive_transaction(earlier);
  connection_.receive(reply_);
  const Tip found = state_in_reply().tip;
  if (found != expected) connection_.close();
  expect_tip(*this, found, expected);
  connection_.queue({"EXEC"});
  connection_.flush();
  unconfirmed_ = items.size();
}

void RedisSide::receive_transaction(std::size_t appends) {
  if (appends == 0) return;
  // MULTI's reply, each XADD's QUEUED, then EXEC's.
  for (std::size_t replies = appends + 2; replies != 0; --replies) {
    connection_.receive(reply_);
    connection_.check(reply_);
  }
  for (std::size_t results = reply_.take_array(); results != 0; --results) {
    // A refused ID means another writer, which the look at the tip that comes next reports.
    if (!reply_.error().value_or("").starts_with("ERR The ID specified")) connection_.check(reply_);
    reply_.skip();
  }
}

void RedisSide::set_added(Tip tip) {
  call({"XSETID", key_, tip.id.str(), "ENTRIESADDED", std::to_string(tip.added)});
  connection_.check(reply_);
}

}  // namespace shmctl
