// What each kind of worker does with the stream, and records of it.

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "tests/chaos/worker.h"

namespace chaos {
namespace {

using namespace shmstream;
using namespace std::chrono_literals;
using Kind = Event::Kind;

constexpr Timeout patience = 5ms;

/// A retry must make the same bytes, so the size follows from the tag. Some span several segments.
std::string sample_for(Tag tag) {
  const std::uint64_t hash = tag * 0xD6E8'FEB8'6659'FD93 >> 32U;
  const std::size_t most = hash % 200 == 0 ? 20'000 : hash % 20 == 0 ? 3000 : 160;
  return test::make_sample(tag, test::least_sample + hash / 200 % most);
}

Tag checked_tag(const Entry& entry) {
  const std::optional<Tag> tag = test::tag_of(entry.data());
  if (!tag && !entry.deleted()) violation("the entry {} is torn", entry.id().str());
  return tag.value_or(0);
}

void record_batch(Worker& worker, const Batch& batch) {
  if (batch.missed() != 0) {
    worker.history().record({Kind::missed, static_cast<std::uint32_t>(batch.missed())});
  }
  for (const Entry& entry : batch) {
    worker.history().record({Kind::received, entry.deliveries(), entry.id(), checked_tag(entry)});
  }
}

/// Sometimes keeps a batch while the log moves on. Its views must not change.
void linger(Worker& worker, const Batch& batch) {
  if (batch.empty() || !worker.dice().one_in(50)) return;
  const Tag first = checked_tag(batch.front());
  std::this_thread::sleep_for(worker.dice().scale(7) * 100us);
  for (const Entry& entry : batch) checked_tag(entry);
  if (checked_tag(batch.front()) != first) violation("a batch changed while it was held");
}

Wait some_wait(Worker& worker) { return worker.dice().one_in(4) ? Wait::adaptive : Wait::sleep; }

void append_keyed(Worker& worker, Producer& producer, Tag tag) {
  const std::string key = std::to_string(tag);
  const std::string sample = sample_for(tag);
  std::optional<Appended> result;
  while (!(result = producer.try_append_once(sample, {worker.role().name, key}, patience))) {
    worker.step();
  }
  worker.history().record({Kind::appended, 1, result->id, tag});
}

Id append_in_place(Worker& worker, Producer& producer, const std::string& sample) {
  Reservation room = producer.reserve(sample.size());
  std::memcpy(room.bytes().data(), sample.data(), sample.size());
  if (worker.dice().one_in(50)) std::this_thread::sleep_for(worker.dice().scale(6) * 100us);
  return room.commit();
}

void append_single(Worker& worker, Producer& producer, Tag tag) try {
  const std::string sample = sample_for(tag);
  worker.history().record({Kind::appending, 1, {}, tag});
  const std::uint32_t way = worker.dice().below(4);
  const Id id = way == 0   ? append_in_place(worker, producer, sample)
                : way == 1 ? producer.append({{"kind", "sample"}, {data_field, sample}})
                           : producer.append(sample);
  worker.history().record({Kind::appended, 1, id, tag});
} catch (const Error& error) {
  if (error.code() != Errc::full) throw;
  worker.history().record({Kind::refused, 1, {}, tag});
}

void append_several(Worker& worker, Producer& producer, Tag first, std::uint32_t count,
                    std::uint64_t atomic_bytes) {
  std::vector<std::string> samples;
  std::size_t stored = 0;
  for (Tag tag = first; tag != first + count; ++tag) {
    stored += (samples.emplace_back(sample_for(tag)).size() + 4 + 7) / 8 * 8;
  }
  const std::vector<Payload> payloads(samples.begin(), samples.end());
  std::vector<Id> ids(count);
  History& history = worker.history();
  history.record(
      {stored <= atomic_bytes ? Kind::appending : Kind::appending_some, count, {}, first});
  const auto done = static_cast<std::uint32_t>(producer.try_append_batch(payloads, ids, patience));
  for (std::uint32_t i = 0; i < done; ++i) history.record({Kind::appended, 1, ids[i], first + i});
  if (done != count) history.record({Kind::refused, count - done, {}, first + done});
}

/// Drops what every group is done with, so that no group may miss anything.
void trim_consumed(const Stream& stream) {
  Id needed = Id::max();
  for (const GroupPlan& group : groups) {
    const GroupInfo info = stream.group(group.name).info();
    needed = std::min(
        {needed, info.last_delivered_id.next(), info.first_pending_id.value_or(Id::max())});
  }
  stream.trim({.min_id = needed});
}

void browse(Worker& worker, const Stream& stream) {
  const Batch newest = stream.reverse_range(Id::max(), Id::min(), worker.dice().scale(7));
  record_batch(worker, newest);
  record_batch(worker, stream.range(Id::min(), Id::max(), worker.dice().scale(7)));
  if (newest.empty() || !worker.plan().erases) return;
  const Id id = newest.back().id();
  worker.history().record({Kind::erasing, 1, id});
  stream.erase({&id, 1});
}

void audit(const Stream& stream) try {
  for (const Problem& problem : stream.verify().problems) violation("verify: {}", problem.message);
} catch (const Error& error) {
  if (error.code() != Errc::busy) throw;
}

}  // namespace

bool produce(Worker& worker, const Stream& stream) {
  constexpr Tag most_samples = 60'000;
  Dice& dice = worker.dice();
  const Tag first = Tag{worker.index() + 1} << 32U;
  const StreamInfo info = stream.info();
  Producer producer = stream.producer();
  const Event* last = worker.history().latest(
      [](const Event& event) { return event.kind <= Kind::appending_once; });
  // Whether or not it had a result: a repeat must give the same ID.
  if (last != nullptr && last->kind == Kind::appending_once) {
    append_keyed(worker, producer, last->tag);
  }

  for (Tag tag = last != nullptr ? last->tag + last->count : first;
       worker.phase() == Phase::storm && tag - first < most_samples;) {
    if (dice.one_in(3000)) return false;
    worker.step();
    if (dice.one_in(6)) {
      const std::uint32_t count = dice.scale(5);
      append_several(worker, producer, tag, count, info.max_atomic_batch);
      tag += count;
    } else if (dice.one_in(6)) {
      worker.history().record({Kind::appending_once, 1, {}, tag});
      append_keyed(worker, producer, tag++);
    } else {
      append_single(worker, producer, tag++);
    }
    if (info.durability && dice.one_in(500)) (void)stream.wait_durable(stream.top_id(), patience);
    if (dice.one_in(20)) std::this_thread::sleep_for(100us);
  }
  return true;
}

bool follow(Worker& worker, const Stream& stream) {
  Dice& dice = worker.dice();
  History& history = worker.history();
  const Event* last =
      history.latest([](const Event& event) { return event.kind == Kind::received; });
  const Id skip = last == nullptr || dice.one_in(10) ? Id::min() : last->id;
  const bool durable_only = worker.plan().options.storage == Storage::durable && dice.one_in(3);
  Reader reader =
      stream.reader({From::after(skip), some_wait(worker), OnGap::report, durable_only});
  const Batch oldest = stream.range(Id::min(), skip, 1);
  history.record({Kind::started, oldest.empty() ? 0U : 1U, skip});

  while (!dice.one_in(500)) {
    worker.step();
    const bool finishing = worker.phase() == Phase::drain;
    const Batch batch = reader.read(dice.scale(8), finishing ? 0ms : patience);
    if (!batch && finishing) return history.record({Kind::drained}), true;
    if (durable_only && !batch.empty() && batch.back().id() > stream.durable_id()) {
      violation("a durable read gave {}, which is above the mark", batch.back().id().str());
    }
    record_batch(worker, batch);
    linger(worker, batch);
  }
  return false;
}

bool consume(Worker& worker, const Stream& stream) {
  Dice& dice = worker.dice();
  History& history = worker.history();
  const GroupPlan& plan = *worker.role().group;
  const Group group = stream.group(plan.name);
  // Under its old name it inherits its rows. Under another, the living take them from the dead.
  Consumer consumer = group.consumer(fmt::format("{}{}", worker.role().name, dice.below(2)),
                                     {some_wait(worker), OnGap::report, plan.no_ack});
  const auto poisonous = [&](const Entry& entry) {
    return plan.settings.max_deliveries != 0 && checked_tag(entry) % 2000 == 1999;
  };
  bool finished = false;
  while (!finished && !dice.one_in(500)) {
    worker.step();
    history.record({Kind::reading});
    Batch batch = consumer.read(1 + dice.below(most_per_read), patience);
    record_batch(worker, batch);
    linger(worker, batch);
    if (batch.empty()) {
      if (worker.phase() != Phase::drain) continue;
      const GroupInfo info = group.info();
      finished = info.lag == 0 && info.pending == 0 && !batch;
    } else if (plan.no_ack) {
      history.record({Kind::acked});
    } else if (dice.one_in(50) || std::ranges::any_of(batch, poisonous)) {
      history.record({Kind::nacking});
      batch.nack(Millis{dice.below(3)});
    } else if (!dice.one_in(300) || worker.phase() != Phase::storm) {
      history.record({Kind::acking});
      history.record({Kind::acked, static_cast<std::uint32_t>(batch.ack())});
    } else {
      break;
    }
  }
  history.record({Kind::closing});
  return finished;
}

bool tend(Worker& worker, const Stream& stream) {
  Dice& dice = worker.dice();
  const Retain retain = stream.info().retain;
  stream.destroy_group("passing");
  while (worker.phase() != Phase::drain) {
    worker.step();
    if (retain == Retain::all || dice.one_in(20)) trim_consumed(stream);
    if (retain == Retain::latest && dice.one_in(50)) stream.trim({.max_len = dice.scale(12)});
    if (dice.one_in(5)) browse(worker, stream);
    if (dice.one_in(40)) audit(stream);
    if (dice.one_in(20)) {
      const Group group = stream.create_group("passing");
      record_batch(worker, group.read_new("first", dice.scale(8)));
      record_batch(worker, group.auto_claim("second", 0ms, Id::min()).entries);
      stream.destroy_group("passing");
    }
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

}  // namespace chaos
