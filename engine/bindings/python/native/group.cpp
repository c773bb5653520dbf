#include <optional>
#include <utility>
#include <vector>

#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/settings.h"
#include "engine/bindings/python/native/values.h"
#include "engine/bindings/python/native/waiting.h"

namespace shmstream::python {
namespace {

using namespace py::literals;

SlowToDrop<Group> hold_group(Group group) { return SlowToDrop<Group>{new Group(std::move(group))}; }

GroupChange change_of(const py::kwargs& arguments) {
  const Settings given{arguments};
  return {given.duration("redeliver_after"), given.number<std::uint32_t>("max_deliveries")};
}

SlowToDrop<Group> create_group(const Stream& stream, py::handle name, py::handle after,
                               const py::kwargs& given) {
  const GroupChange change = change_of(given);
  GroupSettings settings;
  settings.redeliver_after = change.redeliver_after.value_or(settings.redeliver_after);
  settings.max_deliveries = change.max_deliveries.value_or(settings.max_deliveries);
  return hold_group(stream.create_group(Text{name}.view(), position_of(after), settings));
}

py::dict describe_group(const Group& group) {
  const GroupInfo info = without_gil([&] { return group.info(); });
  return py::dict("name"_a = to_name(info.name), "consumers"_a = info.consumers,
                  "pending"_a = info.pending, "lag"_a = info.lag,
                  "last_delivered_id"_a = to_id(info.last_delivered_id), "missed"_a = info.missed,
                  "redelivered"_a = info.redelivered, "dead_lettered"_a = info.dead_lettered,
                  "redeliver_after"_a = to_seconds(info.settings.redeliver_after),
                  "max_deliveries"_a = info.settings.max_deliveries);
}

py::list describe_consumers(const Group& group) {
  return to_list(without_gil([&] { return group.consumers(); }), [](const ConsumerInfo& info) {
    return py::make_tuple(to_name(info.name), info.pending, info.tie == ConsumerInfo::Tie::alive,
                          to_seconds(info.seen.time_since_epoch()));
  });
}

py::list describe_pending(const Group& group, py::handle first, std::size_t count,
                          py::handle consumer, double min_idle) {
  PendingQuery query{.first = id_of(first), .count = count, .min_idle = millis_of(min_idle)};
  std::optional<Text> name;
  if (!consumer.is_none()) query.consumer = name.emplace(consumer).view();
  return to_list(without_gil([&] { return group.pending(query); }), [](const PendingRow& row) {
    return py::make_tuple(to_id(row.id), row.consumer ? to_name(*row.consumer) : py::none(),
                          to_seconds(row.delivered.time_since_epoch()), row.deliveries);
  });
}

std::size_t ack_entries(const Group& group, const py::iterable& given) {
  const std::vector<Id> ids = ids_of(given);
  return without_gil([&] { return group.ack(ids); });
}

std::size_t nack_entries(const Group& group, const py::iterable& given) {
  const std::vector<Id> ids = ids_of(given);
  return without_gil([&] { return group.nack(ids); });
}

}  // namespace

void bind_group(py::module_& module) {
  py::class_<Group, SlowToDrop<Group>>(module, "Group")
      .def_static("open",
                  [](const Stream& stream, py::handle name) {
                    return hold_group(stream.group(Text{name}.view()));
                  })
      .def_static("create", create_group)
      .def_static("all", [](const Stream& stream) { return to_list(stream.groups(), hold_group); })
      .def_static("destroy",
                  [](const Stream& stream, py::handle name) {
                    const Text text{name};
                    return without_gil([&] { return stream.destroy_group(text.view()); });
                  })
      .def("name", [](const Group& self) { return to_name(self.name()); })
      .def("configure",
           [](const Group& self, const py::kwargs& given) { self.configure(change_of(given)); })
      .def("seek", [](const Group& self, py::handle after) { self.seek(position_of(after)); })
      .def("info", describe_group)
      .def("consumers", describe_consumers)
      .def("pending", describe_pending)
      .def("ack", ack_entries)
      .def("nack", nack_entries)
      .def("remove_consumer", [](const Group& self, py::handle name) {
        const Text text{name};
        return without_gil([&] { return self.remove_consumer(text.view()); });
      });
}

}  // namespace shmstream::python
