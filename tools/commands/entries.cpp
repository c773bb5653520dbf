#include "tools/commands/entries.h"

#include <limits>

namespace shmctl::commands {

void write_entry(Reply& reply, const shmstream::Entry& entry) {
  reply.array(2);
  reply.id(entry.id());
  reply.fields(entry);
}

std::size_t write_range_pages(Call& call, const shmstream::Stream& stream, Id first, Id last,
                              std::size_t count) {
  return write_pages(
      call, count, [&](std::size_t page) { return stream.range(first, last, page); },
      [&](Id reached) {
        last = std::min(last, stream.top_id());  // Or a fast producer could keep this going.
        first = reached.next();
        return reached < last;
      },
      [&](const shmstream::Entry& entry) { write_entry(call.reply, entry); });
}

void write_range(Call& call, const shmstream::Stream& stream, Id first, Id last,
                 std::size_t count) {
  const std::size_t start = call.reply.size();
  const std::size_t written = write_range_pages(call, stream, first, last, count);
  call.check_reply_size();
  call.reply.enclose(start, Reply::Aggregate::array, written);
}

void write_reverse_range(Call& call, const shmstream::Stream& stream, Id first, Id last,
                         std::size_t count) {
  const std::size_t start = call.reply.size();
  const std::size_t written = write_pages(
      call, count, [&](std::size_t page) { return stream.reverse_range(last, first, page); },
      [&](Id reached) {
        last = reached.previous();
        return reached > first;
      },
      [&](const shmstream::Entry& entry) { write_entry(call.reply, entry); });
  call.check_reply_size();
  call.reply.enclose(start, Reply::Aggregate::array, written);
}

void write_deletions(Reply& reply, std::span<const shmstream::Deletion> outcomes) {
  reply.array(outcomes.size());
  for (const shmstream::Deletion outcome : outcomes) reply.integer(static_cast<int>(outcome));
}

std::int64_t shown_deliveries(std::uint32_t deliveries) {
  return deliveries == shmstream::fatal_deliveries ? std::numeric_limits<std::int64_t>::max()
                                                   : deliveries;
}

std::uint32_t saturated_deliveries(std::int64_t deliveries) {
  return static_cast<std::uint32_t>(
      std::min<std::int64_t>(deliveries, shmstream::fatal_deliveries));
}

std::int64_t idle_since(shmstream::Time time, shmstream::Time now) {
  return std::max(now - time, Millis{0}).count();
}

}  // namespace shmctl::commands
