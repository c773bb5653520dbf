#include "engine/log/ranges.h"

#include <algorithm>

#include "engine/log/cursor.h"
#include "engine/log/seeking.h"

namespace shmstream::engine {

Batch read_range(Session& session, Id first, Id last, std::size_t count) {
  // Reading a few entries too many costs less than a second search.
  constexpr std::size_t few = 8;
  if (first > last || count == 0) return {};
  if (first == last) count = 1;
  Cursor cursor(session, Cursor::Mode::browse);
  cursor.seek(first);
  auto loan = std::make_unique<Loan>();
  const auto end = [&] { return resolve(session, From::after(last)).position; };
  try {
    cursor.read(*loan, count, count <= few ? Position::end_of_time : end());
  } catch (const Error& error) {
    // Damage that lies beyond the range is no concern of it.
    if (error.code() != Errc::damaged || cursor.position() < end()) throw;
  }
  // A first ID beyond the top is found at the tail, where lower IDs may have landed since.
  const Entries entries = loan->entries();
  std::size_t low = 0;
  std::size_t high = entries.size();
  while (low < high && entries[low].id() < first) ++low;
  while (low < high && entries[high - 1].id() > last) --high;
  loan->truncate(high);
  return Loan::into_batch(std::move(loan), low);
}

Batch read_reverse_range(Session& session, Id first, Id last, std::size_t count) {
  if (first > last || count == 0) return {};
  auto loan = std::make_unique<Loan>();
  Position end = resolve(session, From::after(last)).position;
  const Position begin = session.locate(first).position;
  Cursor cursor(session, Cursor::Mode::browse);
  // Windows are read forwards, from the newest back. They widen where entries have been deleted.
  for (std::uint64_t widen = 1; end > begin && loan->size() < count; widen *= 2) {
    const std::size_t before = loan->size();
    const Position from =
        end - std::min<std::uint64_t>(std::max(count - before, widen), end - begin);
    cursor.seek(from);
    cursor.read(*loan, unlimited, std::exchange(end, from));
    loan->list().reverse(before);
  }
  loan->truncate(std::min(loan->size(), count));
  return Loan::into_batch(std::move(loan));
}

}  // namespace shmstream::engine
