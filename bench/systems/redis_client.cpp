#include "systems/redis_client.h"

#include "harness/failure.h"

#include <cstdlib>

namespace shmbench {
namespace {

std::string redis_socket(const Setting& setting) { return setting.memory.path() / "redis.sock"; }

}  // namespace

std::string redis_program() {
  const char* named = std::getenv("SHMSTREAM_REDIS_SERVER");
  return named != nullptr && *named != '\0' ? named : "redis-server";
}

// No snapshot or rewrite runs behind a measurement. Snapshots are neither compressed nor summed,
// which makes a restart as quick as it can be.
RedisServer::RedisServer(const Setting& setting, bool append_only)
    : daemon_({redis_program(),
               "--port",
               "0",
               "--unixsocket",
               redis_socket(setting),
               "--dir",
               setting.disk.path(),
               "--save",
               "",
               "--appendonly",
               append_only ? "yes" : "no",
               "--appendfsync",
               "always",
               "--auto-aof-rewrite-percentage",
               "0",
               "--rdbcompression",
               "no",
               "--rdbchecksum",
               "no",
               "--hz",
               "50"},
              setting.memory.path() / "redis.log") {
  daemon_.await_ready([&] {
    // "Ready to accept" or "ready to accept", by version. Asking the server would slow its loading.
    return daemon_.output().find("eady to accept connections") != std::string::npos;
  });
}

std::string redis_command(std::span<const std::string_view> words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* formatted = nullptr;
  const auto size = redisFormatCommandArgv(&formatted, static_cast<int>(words.size()),
                                           starts.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(formatted, redisFreeCommand);
  return {formatted, static_cast<std::size_t>(size)};
}

RedisConnection::RedisConnection(const Setting& setting)
    : context_(redisConnectUnix(redis_socket(setting).c_str()), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) fail("cannot connect: {}", context_->errstr);
  context_->reader->maxbuf = 0;  // Keep the buffer between replies.
}

void RedisConnection::queue_formatted(std::string_view command) {
  if (redisAppendFormattedCommand(context_.get(), command.data(), command.size()) != REDIS_OK) {
    fail("{}", context_->errstr);
  }
  ++owed_;
}

void RedisConnection::push() {
  for (int done = 0; done == 0;) {
    if (redisBufferWrite(context_.get(), &done) != REDIS_OK) fail("{}", context_->errstr);
  }
}

RedisReply RedisConnection::reply() {
  void* raw = nullptr;
  if (redisGetReply(context_.get(), &raw) != REDIS_OK) fail("{}", context_->errstr);
  --owed_;
  RedisReply taken(static_cast<redisReply*>(raw), freeReplyObject);
  if (taken->type == REDIS_REPLY_ERROR) fail("{}", text_of(taken.get()));
  return taken;
}

void RedisConnection::settle(std::size_t keep) {
  while (owed_ > keep) reply();
}

RedisReply RedisConnection::call(std::initializer_list<std::string_view> words) {
  queue(words);
  settle(1);
  return reply();
}

}  // namespace shmbench
