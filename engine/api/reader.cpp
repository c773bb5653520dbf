// Batch, Source, Reader, Consumer and Watch.

#include <shmstream/consumer.h>
#include <shmstream/limits.h>
#include <shmstream/reader.h>
#include <shmstream/watch.h>

#include "engine/api/attachment.h"
#include "engine/group/member_feed.h"

namespace shmstream {
namespace {

using Kind = engine::Settlement::Kind;

std::size_t settle_batch(const engine::Loan* loan, Entries entries, engine::Settlement settlement) {
  if (entries.empty()) return 0;
  if (loan->feed == nullptr)
    throw Error(Errc::invalid_argument, "only a consumer's batch can be acked, nacked or extended");
  return loan->feed->settle(entries, settlement);
}

engine::MemberFeed& as_member(engine::Feed& feed) { return static_cast<engine::MemberFeed&>(feed); }

}  // namespace

void Batch::give_back() noexcept {
  std::unique_ptr<engine::Loan> loan(loan_);
  if (engine::Feed* feed = loan->feed) feed->take_back(std::move(loan));
}

std::size_t Batch::ack() { return settle_batch(loan_, *this, {Kind::ack}); }
std::size_t Batch::nack(Millis delay) { return settle_batch(loan_, *this, {Kind::nack, delay}); }
std::size_t Batch::extend() { return settle_batch(loan_, *this, {Kind::extend}); }

Source::Source(std::unique_ptr<engine::Feed> feed) : feed_(std::move(feed)) {}
Source::Source(Source&&) noexcept = default;

Source& Source::operator=(Source&& other) noexcept {
  Source taken(std::move(other));
  std::swap(feed_, taken.feed_);
  return *this;
}

Source::~Source() {
  if (feed_) engine::Feed::close(feed_.release());
}

Batch Source::read(std::size_t max, Timeout timeout) { return feed_->read({1, max, timeout}); }
Batch Source::read(const ReadRequest& request) { return feed_->read(request); }
int Source::fd() { return feed_->fd(); }

std::optional<std::size_t> wait_any(std::span<Source* const> sources, Timeout timeout) {
  if (sources.empty() || sources.size() > limits::wait_sources) {
    throw Error(
        Errc::limit,
        fmt::format("wait_any takes from 1 to {} sources, not {}; for more, poll their descriptors",
                    limits::wait_sources, sources.size()));
  }
  std::array<engine::Feed*, limits::wait_sources> feeds{};
  std::ranges::transform(sources, feeds.begin(),
                         [](const Source* source) { return &engine::HandleAccess::feed(*source); });
  return engine::Feed::wait_any({feeds.data(), sources.size()}, timeout);
}

void Reader::seek(From from) { feed().seek(from); }

const std::string& Consumer::name() const { return as_member(feed()).name(); }
bool Consumer::ack(Id id) { return as_member(feed()).settle(id, {Kind::ack}); }
bool Consumer::nack(Id id, Millis delay) {
  return as_member(feed()).settle(id, {Kind::nack, delay});
}
bool Consumer::extend(Id id) { return as_member(feed()).settle(id, {Kind::extend}); }

Watch::Watch(std::unique_ptr<engine::Doorbell> doorbell) : doorbell_(std::move(doorbell)) {}
Watch::Watch(Watch&&) noexcept = default;

Watch& Watch::operator=(Watch&& other) noexcept {
  Watch taken(std::move(other));
  std::swap(doorbell_, taken.doorbell_);
  return *this;
}

Watch::~Watch() { engine::Doorbell::discard(doorbell_); }

int Watch::fd() const { return doorbell_->fd(); }

void Watch::arm() {
  engine::Doorbell::renew_after_fork(doorbell_);
  doorbell_->arm_at_tail();
}

}  // namespace shmstream
