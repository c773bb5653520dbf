#include <algorithm>
#include <map>

#include "engine/api/group_handle.h"
#include "engine/api/opening.h"
#include "engine/group/group_info.h"

namespace shmstream::engine {
namespace {

/// The dead-letter stream is as durable, as large and as shared as its origin.
Stream open_dead_letters(const Stream& origin, const Attachment& attachment) {
  const Settings& settings = attachment.region().charter().chosen;
  Options options{.location = attachment.options().location,
                  .create = Create::never,
                  .io = attachment.options().io};
  if (const DataDir* directory = attachment.directory())
    options.location.data_dir = directory->path().substr(0, directory->path().rfind('/'));
  std::shared_ptr<Attachment> opened =
      open_stream(origin.dead_letter_name(), options, attachment.disks());
  if (!opened) {
    options.create = Create::if_missing;
    options.storage = settings.storage;
    options.memory = settings.memory;
    options.state_memory = settings.state_memory;
    options.mode = settings.mode;
    if (settings.owner_group != Settings::any_group)
      options.owner_group = std::to_string(settings.owner_group);
    // A move that a kill interrupted may be repeated much later.
    options.limits.dedup_window = std::chrono::hours{24};
    opened = open_stream(origin.dead_letter_name(), options, attachment.disks());
  }
  return HandleAccess::stream(std::move(opened));
}

/// Whether the entry is pending or still to come. A delivery moves the cursor, so that is read
/// first.
bool is_unsettled(const GroupHandle& group, Id id) {
  const Attachment::Lease session(*group.attachment);
  const Id last_delivered = session->transact([&](Transaction& tx) {
    return GroupState(tx, session->region(), group.key).record().cursor.last_id;
  });
  return id > last_delivered ||
         !list_pending(*session, group.key, {.first = id, .last = id}).empty();
}

/// Finds a group's letters in the stream itself, as later ones may have pushed a key out of its
/// window. Each letter is read once, and only those of unfinished moves are remembered.
class LetterIndex {
 public:
  bool has_letter(const Stream& letters, const GroupHandle& group, std::span<const Field> fields,
                  Id origin) {
    catch_up(letters, group);
    const auto same_field = [](const Field& a, const Field& b) {
      return a.name == b.name && (a.value == b.value || a.name == dead_letter::deliveries_field);
    };
    const auto found = by_origin_.find(origin);
    if (found == by_origin_.end()) return false;
    const Batch letter = letters.range(found->second, found->second);
    return !letter.empty() && std::ranges::equal(fields, letter.front(), same_field);
  }

 private:
  void catch_up(const Stream& letters, const GroupHandle& group) {
    constexpr std::size_t letters_per_read = 1024;
    Reader reader = letters.reader({.from = From::after(read_to_), .on_gap = OnGap::report});
    while (const Batch batch = reader.try_read(letters_per_read)) {
      for (const Entry& letter : batch) {
        read_to_ = letter.id();
        const std::optional<Id> origin = Id::try_parse(letter[dead_letter::id_field]);
        if (origin && letter[dead_letter::group_field] == group.key.name &&
            is_unsettled(group, *origin))
          by_origin_[*origin] = letter.id();
      }
    }
  }

  Id read_to_;
  std::map<Id, Id> by_origin_;
};

void append_letter(const Stream& letters, std::span<const Field> fields, const GroupHandle& group,
                   std::string_view id) {
  // A letter that was put back and has failed again has the same key as its deleted forerunner.
  Producer producer = letters.producer();
  std::string key = fmt::format("{:x} {}", group.attachment->region().charter().identity, id);
  for (;;) {
    const Appended letter = producer.append_once(fields, {group.key.name, key});
    if (!letter.duplicate || !letters.range(letter.id, letter.id).empty()) return;
    key = fmt::format("{} {}", id, letter.id.str());
  }
}

}  // namespace

DeadLetterSink dead_letter_sink(const GroupHandle& group) {
  return [group, target = std::optional<Stream>{}, index = LetterIndex{}](const Entry& entry,
                                                                          bool repeated) mutable {
    const Stream origin = HandleAccess::stream(group.attachment);
    if (!target || target->gone()) {
      target = open_dead_letters(origin, *group.attachment);
      index = {};
    }
    const std::string id = entry.id().str();
    const std::string deliveries = std::to_string(entry.deliveries());
    std::vector<Field> fields{{dead_letter::stream_field, origin.name()},
                              {dead_letter::group_field, group.key.name},
                              {dead_letter::id_field, id},
                              {dead_letter::deliveries_field, deliveries}};
    for (const Field& field : entry) fields.push_back(field);

    if (!repeated || !index.has_letter(*target, group, fields, entry.id()))
      append_letter(*target, fields, group, id);
    target->sync();
  };
}

}  // namespace shmstream::engine
