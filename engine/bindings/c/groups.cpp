// The C API's consumer groups.

#include "engine/bindings/c/boundary.h"
#include "engine/region/failure.h"

struct shmstream_group {
  shmstream::Group group;
};

namespace shmstream::c_api {
namespace {

const Group& group_of(const shmstream_group* group) { return required(group, "the group")->group; }

Batch& batch_of(shmstream_batch* batch) { return required(batch, "the batch")->batch; }

Consumer& consumer_of(shmstream_source* source) {
  auto* consumer = std::get_if<Consumer>(&required(source, "the consumer")->handle);
  if (consumer == nullptr) {
    throw Error(Errc::invalid_argument, "a reader has no pending entries: use a group's consumer");
  }
  return *consumer;
}

shmstream_status if_held(bool held) {
  return held ? SHMSTREAM_OK
              : fail(SHMSTREAM_NOT_FOUND, "the entry is not pending for this consumer");
}

}  // namespace

extern "C" {
#pragma GCC visibility push(default)

shmstream_status shmstream_group_open(const shmstream_stream* stream, const char* name,
                                      shmstream_group** group) {
  return open_handle(
      group, [&] { return shmstream_group{stream_of(stream).group(required(name, "the name"))}; });
}

shmstream_status shmstream_group_create(const shmstream_stream* stream, const char* name,
                                        const shmstream_id* after, shmstream_group** group) {
  return open_handle(group, [&] {
    return shmstream_group{
        stream_of(stream).create_group(required(name, "the name"), position_of(after))};
  });
}

void shmstream_group_close(shmstream_group* group) { delete group; }

shmstream_status shmstream_group_destroy(const shmstream_stream* stream, const char* name) {
  return guarded([&] {
    if (!stream_of(stream).destroy_group(required(name, "the name"))) {
      engine::fail(stream->stream.name(), Errc::no_group, "it has no group " + engine::quote(name));
    }
  });
}

shmstream_status shmstream_group_configure(const shmstream_group* group,
                                           uint32_t redeliver_after_ms, uint32_t max_deliveries) {
  return guarded([&] { group_of(group).configure({Millis{redeliver_after_ms}, max_deliveries}); });
}

shmstream_status shmstream_group_get_info(const shmstream_group* group,
                                          shmstream_group_info* info) {
  return guarded([&] {
    const GroupInfo now = group_of(group).info();
    give(info, {now.consumers, now.pending, now.lag, now.missed, now.redelivered, now.dead_lettered,
                to_c(now.last_delivered_id)});
  });
}

shmstream_status shmstream_consumer_open(const shmstream_group* group, const char* name,
                                         const shmstream_source_options* options,
                                         shmstream_source** consumer) {
  return open_handle(consumer, [&] {
    const auto given = options == nullptr ? shmstream_source_options{} : *options;
    return shmstream_source{group_of(group).consumer(
        required(name, "the name"),
        {.wait = wait_of(given), .no_ack = given.no_ack, .durable_only = given.durable_only})};
  });
}

shmstream_status shmstream_batch_ack(shmstream_batch* batch, size_t* count) {
  return guarded([&] { give(count, batch_of(batch).ack()); });
}

shmstream_status shmstream_batch_nack(shmstream_batch* batch, uint32_t delay_ms, size_t* count) {
  return guarded([&] { give(count, batch_of(batch).nack(Millis{delay_ms})); });
}

shmstream_status shmstream_batch_extend(shmstream_batch* batch, size_t* count) {
  return guarded([&] { give(count, batch_of(batch).extend()); });
}

shmstream_status shmstream_ack(shmstream_source* consumer, shmstream_id id) {
  return guarded([&] { return if_held(consumer_of(consumer).ack(from_c(id))); });
}

shmstream_status shmstream_nack(shmstream_source* consumer, shmstream_id id, uint32_t delay_ms) {
  return guarded([&] { return if_held(consumer_of(consumer).nack(from_c(id), Millis{delay_ms})); });
}

shmstream_status shmstream_extend(shmstream_source* consumer, shmstream_id id) {
  return guarded([&] { return if_held(consumer_of(consumer).extend(from_c(id))); });
}

#pragma GCC visibility pop
}  // extern "C"
}  // namespace shmstream::c_api
