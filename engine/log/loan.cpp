#include "engine/log/loan.h"

#include <algorithm>

namespace shmstream::engine {
namespace {

constexpr std::size_t upper_pins = 2;
static_assert(upper_pins < Session::anchor_pin);
constexpr std::size_t a_lot = std::size_t{1} << 20U;

}  // namespace

void Loan::lend_from(Session& session, std::size_t at_least) {
  at_least_ = at_least;
  if (session.lender != nullptr) return;
  session.lender = this;
  session_ = &session;
}

void Loan::clear() {
  truncate(0);
  if (has_pins()) session_->lender = nullptr;
  session_ = nullptr;
  missed = 0;
  at_least_ = ~std::size_t{0};
}

bool Loan::has_pins() const {
  // In a forked child they are the parent's.
  return session_ != nullptr && session_->lender == this && !session_->forked();
}

void Loan::start_over() {
  if (has_pins()) {
    for (; pins_ != 0; --pins_) session_->seat().unpin(pins_);
  }
  pins_ = buffer_ = buffer_used_ = 0;
  // One huge entry must not leave its handle huge for good.
  if (std::exchange(copied_, 0) > 32 * a_lot) buffers_.clear();
}

bool Loan::satisfied() const {
  return size() >= at_least_ && (pins_ == upper_pins || copied_ >= a_lot);
}

void Loan::secure(const SegmentView& segment, std::size_t first) {
  if (first == size() || (pins_ != 0 && pinned_segment_ == segment.segment().number)) return;
  const auto in_place = [&](const Series& series) {
    const std::less_equal<const void*> not_after;
    const char* body = Access::body(series.first).data();
    return not_after(segment.at(0), body) && not_after(body, segment.at(segment.size()));
  };
  const std::span<Series> added = list_.since(first);
  // A large record has been gathered already, and a pin for its sake would keep all of its blocks.
  if (!in_place(added.front())) return;
  if (session_ != nullptr && pins_ < upper_pins) {
    session_->seat().keep(++pins_, segment.segment().block.index);
    pinned_segment_ = segment.segment().number;
    return;
  }
  for (Series& series : added) {
    if (in_place(series)) copy(series);
  }
}

void Loan::add_copy(Series series) {
  copy(series);
  list_.add(series.first, series.count, series.stride);
}

void Loan::copy(Series& series) {
  const std::string_view body = Access::body(series.first);
  const std::size_t stride = shm::round_up(body.size(), 8);
  std::byte* to = allocate(stride * series.count);
  with_copier(body.size(), [&](auto copy) {
    for (std::size_t i = 0; i < series.count; ++i) {
      copy(to + i * stride, body.data() + i * series.stride, body.size());
    }
  });
  Access::move_body(series.first, to);
  series.stride = static_cast<std::uint32_t>(stride);
}

std::byte* Loan::allocate(std::size_t size) {
  size = shm::round_up(size, 8);
  if (buffer_ == buffers_.size() || buffers_[buffer_].size - buffer_used_ < size) [[unlikely]] {
    if (buffer_used_ != 0) ++buffer_;
    buffer_used_ = 0;
    if (buffer_ == buffers_.size()) buffers_.push_back({});
    if (buffers_[buffer_].size < std::max<std::size_t>(size, 1)) {
      const std::size_t bytes = std::max(size, std::clamp<std::size_t>(copied_, 512, a_lot));
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      buffers_[buffer_] = {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
    }
  }
  copied_ += size;
  return buffers_[buffer_].bytes.get() + std::exchange(buffer_used_, buffer_used_ + size);
}

Batch Loan::into_batch(std::unique_ptr<Loan> loan, std::size_t skip) {
  const Entries entries = loan->entries().drop(skip);
  const std::uint64_t missed = loan->missed;
  return Access::batch(loan.release(), entries, missed);
}

}  // namespace shmstream::engine
