#include "engine/api/group_handle.h"
#include "engine/api/opening.h"

namespace shmstream::engine {
namespace {

/// The dead-letter stream is as durable, as large and as shared as its origin.
Stream open_dead_letters(const Stream& origin, const Attachment& attachment) {
  const Settings& settings = attachment.region().charter().settings;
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

}  // namespace

DeadLetterSink dead_letter_sink(const GroupHandle& group) {
  return [group, target = std::optional<Stream>{}](const Entry& entry) mutable {
    const Stream origin = HandleAccess::stream(group.attachment);
    if (!target || target->gone()) target = open_dead_letters(origin, *group.attachment);
    const std::string id = entry.id().str();
    const std::string deliveries = std::to_string(entry.deliveries());
    std::vector<Field> fields{{dead_letter::stream_field, origin.name()},
                              {dead_letter::group_field, group.key.name},
                              {dead_letter::id_field, id},
                              {dead_letter::deliveries_field, deliveries}};
    for (const Field& field : entry) fields.push_back(field);

    // A letter that was put back and has failed again has the same key as its deleted forerunner.
    Producer producer = target->producer();
    std::string key = fmt::format("{:x} {}", group.attachment->region().charter().identity, id);
    for (;;) {
      const Appended letter = producer.append_once(fields, {group.key.name, key});
      if (!letter.duplicate || !target->range(letter.id, letter.id).empty()) break;
      key = fmt::format("{} {}", id, letter.id.str());
    }
    target->sync();
  };
}

}  // namespace shmstream::engine
