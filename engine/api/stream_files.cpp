// The calls on Stream that take a name.

#include <shmstream/stream.h>

#include <set>

#include "engine/api/inspection.h"
#include "engine/api/opening.h"
#include "engine/region/paths.h"

namespace shmstream {

std::string_view version() { return SHMSTREAM_VERSION; }

Stream Stream::open(std::string_view name, const Options& options) {
  std::shared_ptr<engine::Attachment> attachment = engine::open_stream(name, options);
  if (!attachment) {
    engine::fail(name, Errc::not_found,
                 fmt::format("it does not exist in {}; `shmctl ls` lists those that do",
                             engine::quote(options.location.resolved().dir)));
  }
  return Stream(std::move(attachment));
}

std::optional<Stream> Stream::find(std::string_view name, const Options& options) {
  Options existing = options;
  existing.create = Create::never;
  std::shared_ptr<engine::Attachment> attachment = engine::open_stream(name, std::move(existing));
  return attachment ? std::optional{Stream(std::move(attachment))} : std::nullopt;
}

std::vector<std::string> Stream::list(const Location& location) {
  const Location where = location.resolved();
  std::set<std::string> names;
  engine::with_system_errors("*", [&] {
    for (const std::string& file : engine::list_directory(where.dir)) {
      if (const auto name = engine::stream_name_of(file, engine::region_suffix))
        names.insert(*name);
    }
    for (const std::string& file : engine::list_directory(where.data_dir)) {
      const auto name = engine::stream_name_of(file, engine::data_suffix);
      if (!name || names.contains(*name)) continue;
      const auto directory = engine::DataDir::open(where.data_dir + "/" + file);
      if (directory && directory->list().holds_stream()) names.insert(*name);
    }
  });
  return {names.begin(), names.end()};
}

bool Stream::remove(std::string_view name, const Location& location) {
  return engine::remove_stream(name, location);
}

Report Stream::repair(std::string_view name, const Options& options) {
  return engine::repair_stream(name, options);
}

}  // namespace shmstream
