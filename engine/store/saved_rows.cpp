#include "engine/store/saved_rows.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>

#include "engine/log/bytes.h"

namespace shmstream::engine {
namespace {

constexpr std::size_t page_head_bytes = sizeof(Id) + 1;
static_assert(Page::max_bytes <= std::numeric_limits<std::uint8_t>::max());

}  // namespace

void save_page(SavedRows& rows, std::span<const Run> runs) {
  while (!runs.empty()) {
    const Id floor = runs.front().first_id();
    PageBytes bytes;
    const Packed packed = pack(floor, runs, Page::max_bytes, bytes);
    std::array<std::uint8_t, page_head_bytes> head{};
    store_bytes(head.data(), floor);
    head.back() = static_cast<std::uint8_t>(packed.bytes);
    rows.insert(rows.end(), head.begin(), head.end());
    rows.insert(rows.end(), bytes.data(), bytes.data() + packed.bytes);
    runs = runs.subspan(packed.runs);
  }
}

bool each_saved_page(std::span<const std::uint8_t> rows, const std::function<void(Runs&)>& visit) {
  for (std::optional<Id> last; !rows.empty();) {
    if (rows.size() < page_head_bytes) return false;
    const auto floor = load_bytes<Id>(rows.data());
    const std::size_t size = rows[sizeof floor];
    rows = rows.subspan(page_head_bytes);
    if (size > std::min(rows.size(), Page::max_bytes) || floor <= last) return false;
    Runs runs;
    RunReader(floor, rows.first(size)).read_all(runs);
    if (runs.empty()) return false;
    last = runs.back().last_id();
    rows = rows.subspan(size);
    visit(runs);
  }
  return true;
}

}  // namespace shmstream::engine
