#include "tests/durability/witness.h"

#include <atomic>

#include "tests/durability/helpers.h"

namespace shmstream::test {

void Witness::open() {
  begin(ledger_.creation);
  stream_ = machine_.open(options_);
  promise(ledger_.creation);
  // Recovery has decided about the entries that were in doubt, and must stand by that.
  const Id top = stream().top_id();
  std::erase_if(ledger_.lines,
                [&](const auto& item) { return item.first > top && item.second.issued == never; });
  for (auto& [id, line] : ledger_.lines) {
    if (id <= top) continue;
    begin(line.removal);
    promise(line.removal);
  }
}

void Witness::remove() {
  close();
  begin(ledger_.deletion);
  machine_.remove();
  promise(ledger_.deletion);
}

void Witness::append_line(std::size_t size, bool keyed) {
  static std::atomic<std::uint64_t> serial{0};
  const std::uint64_t number = ++serial;
  Ledger::Line line{numbered(number, size), keyed ? std::to_string(number) : ""};
  begin(line.append);
  Producer producer = stream().producer();
  const Id id = keyed ? producer.append_once(line.payload, {Ledger::producer_name, line.key}).id
                      : producer.append(line.payload);
  line.issued = machine_.now();
  unsynced_.push_back(&(ledger_.lines[id] = std::move(line)).append);
}

void Witness::append(std::size_t count, std::size_t size) {
  for (std::size_t done = 0; done < count; ++done) append_line(size + done % 8, false);
}

void Witness::append_once() { append_line(20, true); }

void Witness::create_group() {
  begin(ledger_.group);
  unsynced_.push_back(&ledger_.group);
  (void)stream().group(Ledger::group_name);
}

void Witness::consume(std::size_t count, std::size_t unacked) {
  const Group group = stream().group(Ledger::group_name);
  std::vector<Id> ids;
  for (const Entry& entry : group.read_new(Ledger::worker_name, count)) ids.push_back(entry.id());
  const std::span<const Id> acked = std::span{ids}.subspan(std::min(unacked, ids.size()));
  for (const Id id : acked) {
    Ledger::Line& line = ledger_.lines.at(id);
    begin(line.ack);
    unsynced_.push_back(&line.ack);
    if (options_.retain == Retain::consumed) begin(line.removal);
  }
  group.ack(acked);
}

Id Witness::id_before(std::size_t newer) const {
  return std::next(ledger_.lines.rbegin(), static_cast<std::ptrdiff_t>(newer))->first;
}

void Witness::erase(std::size_t newer) {
  const Id id = id_before(newer);
  begin(ledger_.lines.at(id).removal);
  unsynced_.push_back(&ledger_.lines.at(id).removal);
  stream().erase({&id, 1});
}

void Witness::let_go(std::size_t keep) {
  if (ledger_.lines.size() <= keep) return;
  const Id last = id_before(keep);
  for (auto& [id, line] : ledger_.lines) {
    if (id <= last) begin(line.removal);
  }
}

void Witness::trim(std::size_t keep) {
  let_go(keep);
  const Id last = id_before(keep);
  for (auto& [id, line] : ledger_.lines) {
    if (id <= last) unsynced_.push_back(&line.removal);
  }
  stream().trim({.min_id = last.next()});
}

void Witness::await_mark() {
  const Id top = stream().top_id();
  if (!stream().wait_durable(top, patience)) throw std::runtime_error("the mark has stalled");
  for (auto& [id, line] : ledger_.lines) promise(line.append);
}

void Witness::sync() {
  stream().sync(patience);
  for (Change* change : std::exchange(unsynced_, {})) promise(*change);
}

}  // namespace shmstream::test
