#include <shmstream/stream.h>

#include "engine/api/group_handle.h"
#include "engine/api/inspection.h"
#include "engine/api/settings.h"
#include "engine/group/erasure.h"
#include "engine/group/groups.h"
#include "engine/group/settling.h"
#include "engine/log/appender.h"
#include "engine/log/ranges.h"
#include "engine/log/tombstones.h"
#include "engine/log/trim.h"
#include "engine/region/paths.h"
#include "engine/store/durability.h"

namespace shmstream {
namespace {

using Reading = engine::Attachment::Reading;
using Changing = engine::Attachment::Changing;
using engine::Transaction;

/// For a call that shows entries: the standing limits are applied first, so that they look exact.
struct Browsing : Reading {
  explicit Browsing(engine::Attachment& attachment) : Reading(attachment) {
    engine::enforce_limits(**this);
  }
};

std::shared_ptr<const engine::GroupHandle> handle_for(
    const std::shared_ptr<engine::Attachment>& attachment, engine::GroupKey key) {
  return std::make_shared<engine::GroupHandle>(engine::GroupHandle{attachment, std::move(key)});
}

void require_durable(const engine::Region& region) {
  if (!region.durable())
    region.fail(Errc::invalid_argument, "it is a memory stream, and has no durable mark");
}

}  // namespace

Stream::Stream(std::shared_ptr<engine::Attachment> attachment)
    : attachment_(std::move(attachment)) {}

const std::string& Stream::name() const { return attachment_->region().name(); }

bool Stream::gone() const {
  return engine::Glance(attachment_->region().heap()).fate() != engine::Fate::open;
}

Producer Stream::producer() const {
  return Producer(
      std::make_unique<engine::Appender>(attachment_, attachment_->options().append_timeout));
}

Reader Stream::reader(const ReaderOptions& options) const {
  Reader reader(std::make_unique<engine::Feed>(
      attachment_, engine::SeatKind::reader,
      engine::Feed::Manner{options.wait, options.on_gap, options.durable_only}));
  reader.seek(options.from);
  return reader;
}

Watch Stream::watch() const { return Watch(std::make_unique<engine::Doorbell>(attachment_)); }

Group Stream::group(std::string_view name) const {
  return Group(handle_for(
      attachment_, engine::open_group(*Browsing(*attachment_), name, From::start(), {}).key));
}

std::optional<Group> Stream::find_group(std::string_view name) const {
  std::optional<engine::GroupKey> key = engine::find_group(*Reading(*attachment_), name);
  return key ? std::optional{Group(handle_for(attachment_, std::move(*key)))} : std::nullopt;
}

Group Stream::create_group(std::string_view name, From from, const GroupSettings& settings) const {
  engine::OpenedGroup opened = engine::open_group(*Browsing(*attachment_), name, from, settings);
  if (!opened.created) {
    attachment_->region().fail(Errc::exists,
                               fmt::format("the group {} exists already", engine::quote(name)));
  }
  return Group(handle_for(attachment_, std::move(opened.key)));
}

bool Stream::destroy_group(std::string_view name) const {
  return engine::destroy_group(*Changing(*attachment_), name);
}

std::vector<Group> Stream::groups() const {
  std::vector<Group> groups;
  for (engine::GroupKey& key : engine::list_groups(*Reading(*attachment_))) {
    groups.push_back(Group(handle_for(attachment_, std::move(key))));
  }
  return groups;
}

std::string Stream::dead_letter_name() const {
  // A name near the limit keeps its start, and a hash stands for the rest.
  constexpr std::size_t safe_length = 72;
  const std::string whole = name() + ":dead";
  return engine::name_fits(whole) ? whole
                                  : fmt::format("{}~{:016x}:dead", name().substr(0, safe_length),
                                                shm::Digest::of(name()).low);
}

std::uint64_t Stream::length() const {
  const Browsing session(*attachment_);
  const engine::Position tail = session->tail().position;
  return session->transact([&](Transaction& tx) { return engine::count_live(tx, {}, tail); });
}

Id Stream::top_id() const { return Reading(*attachment_)->tail().top; }

Batch Stream::range(Id first, Id last, std::size_t count) const {
  return engine::read_range(*Browsing(*attachment_), first, last, count);
}

Batch Stream::reverse_range(Id last, Id first, std::size_t count) const {
  return engine::read_reverse_range(*Browsing(*attachment_), first, last, count);
}

std::uint64_t Stream::trim(const Trim& trim) const {
  const Changing session(*attachment_);
  if (!trim.max_len && !trim.min_id)
    session->region().fail(Errc::invalid_argument, "a trim needs max_len or min_id");
  std::uint64_t removed = 0;
  if (trim.min_id)
    removed += engine::trim_with_policy(*session, {{}, trim.min_id, trim.limit, trim.policy});
  if (trim.max_len)
    removed +=
        engine::trim_with_policy(*session, {trim.max_len, {}, trim.limit - removed, trim.policy});
  return removed;
}

std::vector<Deletion> Stream::erase(std::span<const Id> ids, RefPolicy policy) const {
  return engine::erase_ids(*Changing(*attachment_), ids, policy, nullptr);
}

void Stream::set_top(const TopChange& change) const {
  const Changing session(*attachment_);
  const engine::Region& region = session->region();
  if (change.max_deleted_id > change.top_id) {
    region.fail(Errc::invalid_argument, "the highest deleted ID cannot be above the top ID");
  }
  if (change.entries_added && *change.entries_added < length()) {
    region.fail(Errc::invalid_argument, "the count of entries added cannot be below its length");
  }
  engine::Appender appender(attachment_, attachment_->options().append_timeout);
  if (session->tail().top != change.top_id &&
      !appender.raise_top(change.top_id, appender.timeout()))
    appender.refuse_full();
  const engine::Position tail = session->tail().position;
  session->transact([&](Transaction& tx) {
    engine::History& history = tx.edit(engine::history_root);
    if (change.entries_added) history.added_offset = *change.entries_added - engine::ordinal(tail);
    if (change.max_deleted_id) history.max_deleted = *change.max_deleted_id;
    // Marks the state as changed, since the top ID is saved with it.
    engine::count_event(tx);
  });
  session->announce();
}

void Stream::remember(DedupKey key, Id id) const {
  const Changing session(*attachment_);
  const Batch entry = range(id, id);
  if (entry.empty())
    session->region().fail(Errc::not_found, fmt::format("it has no entry {}", id.str()));
  std::vector<Field> fields;
  for (const Field& field : entry.front()) fields.push_back(field);
  const engine::Keyprint print = engine::print_key(key, fields, session->now_ms());
  const std::optional<Id> known = engine::look_up_key(*session, print).id;
  if (known && *known != id) {
    session->region().fail(Errc::exists,
                           fmt::format("that key is known for the entry {}", known->str()));
  }
  if (!known) session->transact([&](Transaction& tx) { engine::remember_key(tx, {print, id}); });
}

Limits Stream::limits() const {
  return engine::to_limits(Reading(*attachment_)->read(engine::limits_root));
}

void Stream::configure(const LimitsChange& change) const {
  const Changing session(*attachment_);
  engine::absorb_keys(*session);
  const bool dedup_changed = session->transact([&](Transaction& tx) {
    const engine::StoredLimits before = tx.get(engine::limits_root);
    const engine::StoredLimits& after = tx.edit(engine::limits_root) =
        engine::apply(name(), before, change);
    return after.dedup_seconds != before.dedup_seconds || after.dedup_keys != before.dedup_keys;
  });
  if (dedup_changed) engine::forget_keys(*session, true);
  engine::enforce_limits(*session);
}

Id Stream::durable_id() const {
  require_durable(attachment_->region());
  return engine::Attachment::Lease(*attachment_)->read(engine::mark_root).id;
}

bool Stream::wait_durable(Id id, Timeout timeout) const {
  require_durable(attachment_->region());
  attachment_->note_change();
  return engine::await_mark(*engine::Attachment::Lease(*attachment_), id, timeout);
}

void Stream::sync(Timeout timeout) const {
  if (!attachment_->region().durable() || engine::await_sync(*Changing(*attachment_), timeout))
    return;
  attachment_->region().fail(
      Errc::timeout,
      "no checkpointer made it durable in time; run `shmctl checkpoint` where its data "
      "directory is, or `shmctl doctor` to see why");
}

void Stream::flush() const noexcept { attachment_->flush_changes(); }

void Stream::checkpoint() const {
  const engine::Region& region = attachment_->region();
  if (!region.durable()) return;
  if (attachment_->directory() == nullptr) {
    region.fail(
        Errc::mismatch,
        fmt::format("this process cannot reach its data directory, {}; point SHMSTREAM_DATA_DIR at "
                    "the directory that holds it",
                    engine::quote(region.charter().data_path.data())));
  }
  attachment_->stand_for_checkpointer();
  attachment_->note_change();
}

StreamInfo Stream::info() const { return engine::describe_stream(*attachment_); }

std::vector<ProcessInfo> Stream::processes() const {
  return engine::describe_processes(*attachment_);
}

Report Stream::verify(const Progress& progress) const {
  return engine::verify_stream(*attachment_, progress);
}

}  // namespace shmstream
