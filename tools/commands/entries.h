#pragma once

// Entries and pending rows as replies show them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tools/commands/call.h"

namespace shmctl::commands {

/// Its ID and its fields.
void write_entry(Reply& reply, const shmstream::Entry& entry);
/// An array of the entries from `first` to `last`. Fails if they do not fit in a reply.
void write_range(Call& call, const shmstream::Stream& stream, Id first, Id last, std::size_t count);
void write_reverse_range(Call& call, const shmstream::Stream& stream, Id first, Id last,
                         std::size_t count);
/// An array of the outcomes of XDELEX or XACKDEL.
void write_deletions(Reply& reply, std::span<const shmstream::Deletion> outcomes);

/// A delivery count that has saturated shows as Redis's own highest.
std::int64_t shown_deliveries(std::uint32_t deliveries);
std::uint32_t saturated_deliveries(std::int64_t deliveries);
/// Milliseconds since `time`, or 0 if the clock has gone back.
std::int64_t idle_since(shmstream::Time time, shmstream::Time now);

/// Writes up to `count` entries, a page at a time, so that a backlog larger than memory is never
/// loaded whole. It stops early when the reply is full. Returns how many it wrote.
///
/// `fetch(n)` gives the first `n` or fewer. After a page that ends at `id`, `more(id)` says whether
/// to fetch again. `write(entry)` writes one element.
template <typename Fetch, typename More, typename Write>
std::size_t write_pages(Call& call, std::size_t count, Fetch fetch, More more, Write write) {
  constexpr std::size_t page_bytes = std::size_t{1} << 20U;
  std::size_t written = 0;
  for (std::size_t page = 128; written < count;) {
    page = std::min(page, count - written);
    const shmstream::Batch batch = fetch(page);
    const std::size_t start = call.reply.size();
    for (const shmstream::Entry& entry : batch) write(entry);
    written += batch.size();
    if (batch.size() < page || written == count || call.reply_is_full()) break;
    if (!more(batch.back().id())) break;
    page = std::max<std::size_t>(page * page_bytes / (call.reply.size() - start), 1);
  }
  return written;
}

/// The entries of write_range() with no array around them, cut short when the reply is full.
std::size_t write_range_pages(Call& call, const shmstream::Stream& stream, Id first, Id last,
                              std::size_t count);

}  // namespace shmctl::commands
