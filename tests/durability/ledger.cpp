#include "tests/durability/ledger.h"

#include <gtest/gtest.h>

#include <set>

namespace shmstream::test {
namespace {

void demand(bool holds, std::string_view breach, Id id = {}) {
  if (!holds) throw std::logic_error(fmt::format("{} {}", breach, id == Id{} ? "" : id.str()));
}

std::set<Id> audit_entries(const Ledger& ledger, const Stream& stream) {
  std::set<Id> present;
  for (const Entry& entry : stream.range()) {
    const auto line = ledger.lines.find(entry.id());
    demand(line != ledger.lines.end(), "an entry was invented:", entry.id());
    demand(line->second.payload == entry.data(), "an entry is damaged:", entry.id());
    demand(!line->second.removal.certain(), "a removed entry is back:", entry.id());
    demand(present.empty() || *present.rbegin() < entry.id(), "out of order:", entry.id());
    present.insert(entry.id());
  }
  const Id top = stream.top_id();
  for (const auto& [id, line] : ledger.lines) {
    if (present.contains(id) || line.removal.possible()) continue;
    demand(!line.append.certain(), "a durable entry is lost:", id);
    demand(id > top, "the log has a hole at", id);
  }
  demand(stream.length() == present.size(), "the length is wrong");
  const Report report = stream.verify();
  demand(report.problems.empty(), report.problems.empty() ? "" : report.problems[0].message);
  return present;
}

void audit_appends(const Ledger& ledger, const Stream& stream, const std::set<Id>& present) {
  Producer producer = stream.producer();
  for (const auto& [id, line] : ledger.lines) {
    if (line.key.empty() || !present.contains(id)) continue;
    demand(producer.append_once(line.payload, {Ledger::producer_name, line.key}).id == id,
           "a key is forgotten, and its entry is not:", id);
  }
  const Id fresh = producer.append("after recovery");
  for (const auto& [id, line] : ledger.lines) {
    demand(!ledger.ids_covered || line.issued == never || fresh > id, "an ID may recur:", id);
  }
}

void audit_group(const Ledger& ledger, const Stream& stream, const std::set<Id>& present) {
  const std::optional<Group> group = stream.find_group(Ledger::group_name);
  demand(group || !ledger.group.certain(), "the group is lost");
  if (!group) return;
  std::set<Id> delivered;
  for (const Entry& entry : group->read_pending(Ledger::worker_name, Id::min(), unlimited)) {
    delivered.insert(entry.id());
  }
  Consumer consumer = group->consumer("auditor", {.on_gap = OnGap::report});
  while (const Batch batch = consumer.try_read(1000)) {
    for (const Entry& entry : batch) delivered.insert(entry.id());
  }
  demand(delivered.contains(stream.top_id()), "the group skips the first new entry");
  for (const Id id : present) {
    const Change& ack = ledger.lines.at(id).ack;
    demand(delivered.contains(id) || ack.possible(), "the group skips", id);
    demand(!delivered.contains(id) || !ack.certain(), "a synced ack is lost:", id);
  }
}

}  // namespace

Ledger Ledger::as_of(Moment cut, Id mark) const {
  const auto rebase = [&](Moment& moment) { moment = moment <= cut ? 0 : never; };
  Ledger then = *this;
  then.each_change([&](Change& change) {
    rebase(change.begun);
    rebase(change.promised);
  });
  std::erase_if(then.lines, [](const auto& item) { return !item.second.append.possible(); });
  for (auto& [id, line] : then.lines) {
    rebase(line.issued);
    if (id <= mark) line.append.promised = 0;
  }
  return then;
}

std::string Ledger::audit(const Platter& platter) const try {
  Recorder machine(platter);
  const std::optional<Stream> stream = machine.open({.create = Create::never, .checkpoint = false});
  if (!stream) {
    demand(!creation.certain() || deletion.possible(), "the stream is lost");
    demand(machine.open({.memory = limits::min_memory})->length() == 0, "its remains came back");
    return {};
  }
  demand(!deletion.certain(), "the removed stream is back");
  const std::set<Id> present = audit_entries(*this, *stream);
  audit_appends(*this, *stream, present);
  audit_group(*this, *stream, present);
  return {};
} catch (const std::exception& breach) {
  return breach.what();
}

void replay(const Recorder& machine, const Ledger& ledger, Moment from,
            const std::function<void(const Platter&, const Ledger&, Moment)>& visit) {
  Platter platter = machine.start();
  const std::vector<Recorder::Step> steps = machine.steps();
  for (Moment moment = 0; moment < steps.size() && !testing::Test::HasFailure(); ++moment) {
    if (moment >= from) visit(platter, ledger.as_of(moment, steps[moment].mark), moment);
    platter.apply(steps[moment].call);
  }
}

}  // namespace shmstream::test
