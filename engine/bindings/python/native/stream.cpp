#include <algorithm>
#include <optional>
#include <vector>

#include "engine/bindings/python/native/batch.h"
#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/settings.h"
#include "engine/bindings/python/native/values.h"
#include "engine/bindings/python/native/waiting.h"

namespace shmstream::python {
namespace {

using namespace py::literals;

LimitsChange limits_of(const Settings& given) {
  LimitsChange change{.max_len = given.number<std::uint64_t>("max_len"),
                      .max_age = given.duration("max_age"),
                      .max_bytes = given.number<std::uint64_t>("max_bytes"),
                      .flush_interval = given.duration("flush_interval"),
                      .dedup_keys = given.number<std::uint32_t>("dedup_keys")};
  if (const auto window = given.duration("dedup_window")) {
    change.dedup_window = std::chrono::ceil<std::chrono::seconds>(*window);
  }
  return change;
}

Location location_of(const Settings& given) { return {given.text("dir"), given.text("data_dir")}; }

SlowToDrop<Stream> open_stream(py::handle name, const py::kwargs& arguments) {
  const Settings given{arguments};
  Options options;
  options.storage = given.choice<Storage>("storage", {"durable", "memory"});
  options.retain = given.choice<Retain>("retain", {"all", "consumed", "latest"});
  options.memory = given.number<std::uint64_t>("memory");
  options.state_memory = given.number<std::uint64_t>("state_memory");
  options.limits = limits_of(given);
  options.mode = given.number<std::uint32_t>("mode").value_or(options.mode);
  options.owner_group = given.text("owner_group");
  options.location = location_of(given);
  options.create =
      given.choice<Create>("create", {"if_missing", "never", "exclusive"}).value_or(options.create);
  options.prefault = given.flag("prefault");
  options.checkpoint = given.flag("checkpoint");
  const Text text{name};
  return SlowToDrop<Stream>{
      new Stream(without_gil([&] { return Stream::open(text.view(), options); }))};
}

bool remove_stream(py::handle name, const py::kwargs& given) {
  const Text text{name};
  const Location location = location_of(Settings{given});
  return without_gil([&] { return Stream::remove(text.view(), location); });
}

py::object range_of(const Stream& stream, py::handle from, py::handle to, std::size_t count,
                    bool reverse) {
  const Id first = from.is_none() ? Id::min() : id_of(from);
  const Id last = to.is_none() ? Id::max() : id_of(to, Id::max_part);
  return HeldBatch::of_copies(without_gil([&] {
    return reverse ? stream.reverse_range(last, first, count) : stream.range(first, last, count);
  }));
}

std::uint64_t trim_stream(const Stream& stream, py::handle min_id, const py::kwargs& given) {
  Trim trim{.max_len = Settings{given}.number<std::uint64_t>("max_len")};
  if (!min_id.is_none()) trim.min_id = id_of(min_id);
  return without_gil([&] { return stream.trim(trim); });
}

std::size_t erase_entries(const Stream& stream, const py::iterable& given) {
  const std::vector<Id> ids = ids_of(given);
  return std::ranges::count(without_gil([&] { return stream.erase(ids); }), Deletion::deleted);
}

bool wait_until_durable(const Stream& stream, py::handle entry, double timeout) {
  const Id id = id_of(entry);
  return in_slices(timeout, [&](Timeout slice) {
    return without_gil([&] { return stream.wait_durable(id, slice); });
  });
}

void sync_stream(const Stream& stream, double timeout) {
  // A sync that timed out starts afresh, so the slices must grow to outlast a slow disk.
  Timeout patience = Millis{50};
  std::optional<Error> timed_out;
  const bool synced = in_slices(timeout, [&](Timeout) {
    try {
      without_gil([&] { stream.sync(patience); });
      return true;
    } catch (const Error& error) {
      if (error.code() != Errc::timeout) throw;
      timed_out = error;
      patience += patience / 4;
      return false;
    }
  });
  if (!synced) throw Error{*timed_out};
}

py::dict describe_stream(const Stream& stream) {
  const StreamInfo info = without_gil([&] { return stream.info(); });
  const auto& disk = info.durability;
  return py::dict(
      "name"_a = to_name(info.name), "storage"_a = to_string(info.storage),
      "retain"_a = to_string(info.retain), "length"_a = info.length,
      "entries_added"_a = info.entries_added, "first_id"_a = to_id(info.first_id),
      "top_id"_a = to_id(info.top_id), "groups"_a = info.groups, "max_len"_a = info.limits.max_len,
      "max_age"_a = to_seconds(info.limits.max_age), "max_bytes"_a = info.limits.max_bytes,
      "memory"_a = info.memory, "memory_reserved"_a = info.memory_reserved,
      "max_entry_size"_a = info.max_entry_size, "full_because"_a = to_name(info.full_because),
      "durable_id"_a = disk ? to_id(disk->mark) : py::none(),
      "disk_bytes"_a = disk ? disk->disk_bytes : 0,
      "disk_error"_a = to_name(disk ? disk->error : ""));
}

}  // namespace

void bind_stream(py::module_& module) {
  module.def("list_streams", [](const py::kwargs& given) {
    return to_list(Stream::list(location_of(Settings{given})), to_name);
  });
  module.def("remove", remove_stream);
  module.def("resolve", [](const py::kwargs& given) {
    const Location location = location_of(Settings{given}).resolved();
    return py::make_tuple(to_bytes(location.dir), to_bytes(location.data_dir));
  });

  py::class_<Stream, SlowToDrop<Stream>>(module, "Stream")
      .def_static("open", open_stream)
      .def("name", [](const Stream& self) { return to_name(self.name()); })
      .def("dead_letter_name", [](const Stream& self) { return to_name(self.dead_letter_name()); })
      .def("length", &Stream::length)
      .def("top_id", [](const Stream& self) { return to_id(self.top_id()); })
      .def("range", range_of)
      .def("trim", trim_stream)
      .def("erase", erase_entries)
      .def("configure",
           [](const Stream& self, const py::kwargs& given) {
             const LimitsChange change = limits_of(Settings{given});
             without_gil([&] { self.configure(change); });
           })
      .def("wait_durable", wait_until_durable)
      .def("sync", sync_stream)
      .def("flush", [](const Stream& self) { without_gil([&] { self.flush(); }); })
      .def("info", describe_stream);
}

}  // namespace shmstream::python
