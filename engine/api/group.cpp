#include <shmstream/group.h>

#include "engine/api/group_handle.h"
#include "engine/group/claims.h"
#include "engine/group/delivery.h"
#include "engine/group/erasure.h"
#include "engine/group/group_info.h"
#include "engine/group/groups.h"
#include "engine/group/settling.h"
#include "engine/log/trim.h"

namespace shmstream {
namespace {

engine::Attachment::Reading reading(const engine::GroupHandle& group) {
  return engine::Attachment::Reading(*group.attachment);
}
engine::Attachment::Changing changing(const engine::GroupHandle& group) {
  return engine::Attachment::Changing(*group.attachment);
}

engine::Caller caller(const engine::GroupHandle& group, std::string_view consumer) {
  return {group.attachment->region(), consumer};
}

}  // namespace

Group::Group(std::shared_ptr<const engine::GroupHandle> handle) : handle_(std::move(handle)) {}

const std::string& Group::name() const { return handle_->key.name; }

Consumer Group::consumer(std::string_view name, const ConsumerOptions& options) const {
  return Consumer(std::make_unique<engine::MemberFeed>(
      handle_->attachment, handle_->key, name, options, engine::dead_letter_sink(*handle_)));
}

void Group::configure(const GroupChange& change) const {
  engine::configure_group(*changing(*handle_), handle_->key, change);
}

void Group::seek(From from) const {
  engine::seek_group(*changing(*handle_), handle_->key, from, false);
}

GroupInfo Group::info() const {
  const auto session = reading(*handle_);
  engine::enforce_limits(*session);
  return engine::describe_group(*session, handle_->key);
}

std::vector<ConsumerInfo> Group::consumers() const {
  return engine::describe_members(*reading(*handle_), handle_->key);
}

PendingSummary Group::pending_summary() const {
  return engine::summarize_pending(*reading(*handle_), handle_->key);
}

std::vector<PendingRow> Group::pending(const PendingQuery& query) const {
  return engine::list_pending(*reading(*handle_), handle_->key, query);
}

bool Group::create_consumer(std::string_view name) const {
  return engine::create_member(*changing(*handle_), handle_->key, caller(*handle_, name));
}

std::uint64_t Group::remove_consumer(std::string_view name) const {
  return engine::remove_member(*changing(*handle_), handle_->key, caller(*handle_, name),
                               engine::GroupState::Rows::release);
}

std::uint64_t Group::discard_consumer(std::string_view name) const {
  return engine::remove_member(*changing(*handle_), handle_->key, caller(*handle_, name),
                               engine::GroupState::Rows::drop);
}

std::size_t Group::ack(std::span<const Id> ids) const {
  return engine::ack_ids(*changing(*handle_), handle_->key, ids);
}

std::vector<Deletion> Group::ack_and_erase(std::span<const Id> ids, RefPolicy policy) const {
  return engine::erase_ids(*changing(*handle_), ids, policy, &handle_->key);
}

std::size_t Group::nack(std::span<const Id> ids, const NackOptions& options) const {
  return engine::nack_ids(*changing(*handle_), handle_->key, ids, options);
}

void Group::restore(const PendingRow& row) const {
  engine::restore_row(*changing(*handle_), handle_->key, row);
}

Batch Group::read_new(std::string_view consumer, std::size_t count, bool no_ack) const {
  const auto session = changing(*handle_);
  engine::enforce_limits(*session);
  return engine::read_new(*session, {handle_->key, caller(*handle_, consumer), count, no_ack});
}

Batch Group::read_pending(std::string_view consumer, Id after, std::size_t count) const {
  return engine::Claimer(*changing(*handle_), handle_->key, consumer).read_pending(after, count);
}

IdleClaimed Group::claim_idle(std::string_view consumer, Millis min_idle, std::size_t count) const {
  return engine::Claimer(*changing(*handle_), handle_->key, consumer).claim_idle(min_idle, count);
}

Batch Group::claim(std::string_view consumer, std::span<const Id> ids,
                   const ClaimOptions& options) const {
  return engine::Claimer(*changing(*handle_), handle_->key, consumer).claim(ids, options);
}

AutoClaimed Group::auto_claim(std::string_view consumer, Millis min_idle, Id start,
                              std::size_t count, bool just_id) const {
  return engine::Claimer(*changing(*handle_), handle_->key, consumer)
      .auto_claim(min_idle, start, count, just_id);
}

}  // namespace shmstream
