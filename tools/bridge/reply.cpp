#include "tools/bridge/reply.h"

#include <hiredis/hiredis.h>

#include <stdexcept>

namespace shmctl {
namespace {

void expect_shape(bool expected) {
  if (!expected) throw std::runtime_error("the server's reply is not what Redis would send");
}

}  // namespace

void Reply::receive_from(redisReader& reader) {
  // The parameters' types differ between versions of hiredis, hence the generic lambdas.
  static redisReplyObjectFunctions builders = [] {
    static constexpr auto add = [](const redisReadTask* task, int type, auto amount) -> void* {
      auto* reply = static_cast<Reply*>(task->privdata);
      reply->values_.push_back({type, static_cast<std::uint64_t>(amount), reply->bytes_.size()});
      return reply;
    };
    redisReplyObjectFunctions functions{};
    functions.createString = [](const redisReadTask* task, auto text, std::size_t size) {
      void* reply = add(task, task->type, size);
      static_cast<Reply*>(reply)->bytes_.append(text, size);
      return reply;
    };
    functions.createArray = [](const redisReadTask* task, auto size) {
      return add(task, REDIS_REPLY_ARRAY, size);
    };
    functions.createInteger = [](const redisReadTask* task, auto number) {
      return add(task, REDIS_REPLY_INTEGER, number);
    };
    functions.createNil = [](const redisReadTask* task) { return add(task, REDIS_REPLY_NIL, 0); };
    functions.freeObject = [](void* /*reply*/) {};
    return functions;
  }();
  values_.clear();
  bytes_.clear();
  next_ = 0;
  reader.fn = &builders;
  reader.privdata = this;
}

std::optional<std::string_view> Reply::error() const {
  if (done() || values_[next_].type != REDIS_REPLY_ERROR) return std::nullopt;
  return std::string_view{bytes_}.substr(values_[next_].offset, values_[next_].amount);
}

const Reply::Value& Reply::take() {
  expect_shape(!done());
  return values_[next_++];
}

std::size_t Reply::take_array() {
  const Value& value = take();
  expect_shape(value.type == REDIS_REPLY_ARRAY || value.type == REDIS_REPLY_NIL);
  return value.amount;
}

std::string_view Reply::take_text() {
  const Value& value = take();
  expect_shape(value.type == REDIS_REPLY_STRING || value.type == REDIS_REPLY_NIL);
  return {bytes_.data() + value.offset, value.amount};
}

std::uint64_t Reply::take_number() {
  const Value& value = take();
  expect_shape(value.type == REDIS_REPLY_INTEGER);
  return value.amount;
}

void Reply::skip() {
  for (std::uint64_t left = 1; left != 0; --left) {
    const Value& value = take();
    if (value.type == REDIS_REPLY_ARRAY) left += value.amount;
  }
}

}  // namespace shmctl
