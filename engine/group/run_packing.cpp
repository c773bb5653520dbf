#include "engine/group/run_packing.h"

#include <algorithm>
#include <cstring>

namespace shmstream::engine {
namespace {

using Fields = RunReader::Fields;

enum Flag : std::uint8_t {
  ms_differs = 1U << 0U,
  seq_differs = 1U << 1U,
  stamp_differs = 1U << 2U,
  order_differs = 1U << 3U,
  owner_differs = 1U << 4U,
  deliveries_differ = 1U << 5U,
  has_mask = 1U << 6U,
  is_released = 1U << 7U,
};

/// Run::moving is rare, and so goes above the count of deliveries.
constexpr std::uint64_t moving_bit = std::uint64_t{1} << 32U;

void put_difference(std::uint8_t*& at, std::uint64_t difference) {
  std::uint64_t zigzag = difference << 1U ^ -(difference >> 63U);
  for (; zigzag >= 0x80; zigzag >>= 7U) *at++ = static_cast<std::uint8_t>(zigzag | 0x80U);
  *at++ = static_cast<std::uint8_t>(zigzag);
}

/// Reads ten bytes at most.
std::uint64_t take_difference(const std::uint8_t*& at) {
  std::uint64_t zigzag = *at & 0x7FU;
  for (unsigned shift = 7; *at++ >= 0x80 && shift < 64; shift += 7)
    zigzag |= std::uint64_t{*at & 0x7FU} << shift;
  return zigzag >> 1U ^ -(zigzag & 1U);
}

/// Writes the run, and leaves its fields in `fields`. Returns the end.
std::uint8_t* put_run(std::uint8_t* start, const Run& run, Fields& fields) {
  std::uint8_t* at = start + 1;
  unsigned flags = run.owner ? 0 : is_released;
  const auto put = [&](Flag flag, std::uint64_t& field, std::uint64_t value) {
    if (value == field) return;
    flags |= flag;
    put_difference(at, value - std::exchange(field, value));
  };
  const std::uint64_t position = ordinal(run.position);
  put_difference(at, position - std::exchange(fields.position, position));
  put(ms_differs, fields.ms, run.last.ms);
  put(seq_differs, fields.seq, run.last.seq);
  put(stamp_differs, fields.stamp_ms, run.stamp.ms() - (run.owner ? run.last.ms : 0));
  put(order_differs, fields.order_less_position, run.stamp.order() - position);
  put(owner_differs, fields.owner, run.owner.index);
  put(deliveries_differ, fields.deliveries, run.deliveries | (run.moving ? moving_bit : 0));
  if (run.mask != 1) {
    flags |= has_mask;
    std::memcpy(at, &run.mask, sizeof run.mask);
    at += sizeof run.mask;
  }
  *start = static_cast<std::uint8_t>(flags);
  return at;
}

}  // namespace

Packed pack(Id floor, std::span<const Run> runs, std::size_t most_bytes, PageBytes& out) {
  Fields owned{.ms = floor.ms, .seq = floor.seq};
  Fields released{.ms = floor.ms, .seq = floor.seq};
  Packed packed{0, 1};
  for (const Run& run : runs.first(std::min(runs.size(), Page::max_runs))) {
    const std::size_t end =
        put_run(&out[packed.bytes], run, run.owner ? owned : released) - &out[0];
    if (end > most_bytes) break;
    packed = {packed.runs + 1, end};
  }
  out[0] = static_cast<std::uint8_t>(packed.runs);
  return packed;
}

RunReader::RunReader(Transaction& tx, const Page& page) : tx_(&tx), floor_(page.floor) {
  for (const Ref<Page::Piece> ref : page.body) {
    if (!ref) break;
    const Page::Piece piece = tx.get(ref);
    std::memcpy(&bytes_[end_], piece.data(), piece.size());
    end_ += piece.size();
  }
  std::memset(&bytes_[end_], 0, bytes_.size() - Page::max_bytes);
  tx.require(end_ != 0 && bytes_[0] <= Page::max_runs, "a page of pending rows is malformed");
  left_ = tx.doomed() ? 0 : bytes_[0];
}

RunReader::RunReader(Id floor, std::span<const std::uint8_t> bytes)
    : end_(bytes.size()), floor_(floor), bytes_{} {
  std::ranges::copy(bytes, bytes_.begin());
  left_ = bytes_[0] <= Page::max_runs ? bytes_[0] : 0;
}

void RunReader::read_all(Runs& runs) {
  runs.resize(left_);
  if (!std::ranges::all_of(runs, [&](Run& run) { return next(run); })) runs.clear();
}

bool RunReader::next(Run& run) {
  if (left_ == 0) return false;
  const std::uint8_t* at = &bytes_[at_];
  const unsigned flags = *at++;
  const bool owned = (flags & is_released) == 0;
  Fields& fields = owned ? owned_ : released_;
  const auto take = [&](Flag flag, std::uint64_t& field) {
    return (flags & flag) != 0 ? field += take_difference(at) : field;
  };
  const std::uint64_t position = fields.position += take_difference(at);
  run.position = Position{position};
  run.last.ms = take(ms_differs, fields.ms);
  run.last.seq = take(seq_differs, fields.seq);
  const std::uint64_t stamp_ms = take(stamp_differs, fields.stamp_ms) + (owned ? run.last.ms : 0);
  run.stamp = Stamp::at(stamp_ms, take(order_differs, fields.order_less_position) + position);
  run.owner = {static_cast<std::uint32_t>(take(owner_differs, fields.owner))};
  run.deliveries = static_cast<std::uint32_t>(take(deliveries_differ, fields.deliveries));
  run.moving = (fields.deliveries & moving_bit) != 0;
  run.mask = 1;
  if ((flags & has_mask) != 0) {
    std::memcpy(&run.mask, at, sizeof run.mask);
    at += sizeof run.mask;
  }
  at_ = at - bytes_.data();
  // Every walk over the rows relies on this to move forward.
  const bool sound = at_ <= end_ && run.well_formed() && run.first_id() >= floor_ &&
                     (--left_ == 0 || run.last_id() != Id::max());
  if (!sound && tx_ != nullptr) tx_->require(false, "a run of pending rows is malformed");
  floor_ = run.last_id().next();
  return sound;
}

}  // namespace shmstream::engine
