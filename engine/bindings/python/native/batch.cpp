#include "engine/bindings/python/native/batch.h"

#include <string>
#include <utility>

#include "engine/bindings/python/native/fields.h"
#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/slots.h"

namespace shmstream::python {
namespace {

template <typename Convert>
py::list list_of(const HeldBatch& batch, const Convert& convert) {
  py::list result(batch.size());
  Py_ssize_t index = 0;
  for (const Batch& part : batch.parts()) {
    for (const Entry& entry : part) {
      PyList_SET_ITEM(result.ptr(), index++, convert(entry).release().ptr());
    }
  }
  return result;
}

py::list entries_of(py::handle owner) {
  const auto& batch = owner.cast<const HeldBatch&>();
  return list_of(batch, [&](const Entry& entry) { return make_entry(owner, batch, entry); });
}

/// It makes each Entry as it is asked for, so that all of them can take turns at the same memory.
struct IteratorState {
  const HeldBatch* batch;
  std::size_t next_part = 0;
  Entries::Iterator at{};
  Entries::Iterator end{};
};

BatchChildType<IteratorState> iterator_type;

py::object iterate(py::handle owner) {
  return iterator_type.make(owner, {&owner.cast<const HeldBatch&>()});
}

/// Null at the end.
PyObject* next_entry(PyObject* self) {
  return for_python([&] {
    auto& [head, owner, state] = iterator_type.cast(self);
    while (state.at == state.end) {
      if (state.next_part == state.batch->parts().size()) return py::object{};
      const Batch& part = state.batch->parts()[state.next_part++];
      state.at = part.begin();
      state.end = part.end();
    }
    return make_entry(owner, *state.batch, *state.at++);
  });
}

py::object entry_at(py::handle owner, Py_ssize_t index) {
  const auto& batch = owner.cast<const HeldBatch&>();
  // One that is out of range below wraps to one that is out of range above.
  std::size_t rest = static_cast<std::size_t>(index) + (index < 0 ? batch.size() : 0);
  for (const Batch& part : batch.parts()) {
    if (rest < part.size()) return make_entry(owner, batch, part[rest]);
    rest -= part.size();
  }
  throw py::index_error("batch index out of range");
}

py::list data_of(const HeldBatch& batch) {
  batch.require_readable();
  return list_of(batch, [](const Entry& entry) { return copy_value(entry.data()); });
}

py::list batch_ids(const HeldBatch& batch) {
  return list_of(batch, [](const Entry& entry) { return to_id(entry.id()); });
}

std::uint64_t missed_by(const HeldBatch& batch) {
  std::uint64_t missed = 0;
  for (const Batch& part : batch.parts()) missed += part.missed();
  return missed;
}

}  // namespace

HeldBatch::HeldBatch(std::vector<Batch> parts, std::shared_ptr<Turns> lender)
    : parts_(std::make_unique<std::vector<Batch>>(std::move(parts))), lender_(std::move(lender)) {}

py::object HeldBatch::of_copies(Batch copies) {
  std::vector<Batch> parts;
  parts.push_back(std::move(copies));
  return py::cast(std::make_unique<HeldBatch>(std::move(parts), nullptr));
}

HeldBatch::~HeldBatch() {
  if (lender_ && !parts_->empty()) lender_->drop(parts_, Gil::keep);
}

std::size_t HeldBatch::size() const {
  std::size_t count = 0;
  for (const Batch& part : *parts_) count += part.size();
  return count;
}

void HeldBatch::refuse_inherited() {
  throw py::value_error(
      "this batch was read before the fork and is the parent's: pass entry.data or entry.fields");
}

void bind_batch(py::module_& module) {
  iterator_type.define("shmstream.BatchIterator",
                       {slot(Py_tp_iter, PyObject_SelfIter), slot(Py_tp_iternext, next_entry)});

  py::class_<HeldBatch>(module, "Batch", "Entries from one read, in order.")
      .def("__len__", &HeldBatch::size)
      .def("__bool__", [](const HeldBatch& self) { return self.size() + missed_by(self) != 0; })
      .def("__iter__", iterate)
      .def("__getitem__", entry_at)
      .def("__getitem__",
           [](py::handle self, const py::slice& part) { return py::list{entries_of(self)[part]}; })
      .def("__repr__",
           [](const HeldBatch& self) { return "<Batch of " + std::to_string(self.size()) + ">"; })
      .def_property_readonly("missed", missed_by, "How many entries were dropped before these.")
      .def("data", data_of, "Each entry's field `data`.")
      .def("ids", batch_ids, "Each entry's ID.")
      .def(
          "ack",
          [](HeldBatch& self) { return self.settle([](Batch& part) { return part.ack(); }); },
          "Acknowledges the entries that this consumer still holds, and returns their number.")
      .def(
          "nack",
          [](HeldBatch& self, double delay) {
            const Millis span = millis_of(delay);
            return self.settle([&](Batch& part) { return part.nack(span); });
          },
          py::arg("delay") = 0.0, "Hands the pending entries back, to come again after `delay`.")
      .def(
          "extend",
          [](HeldBatch& self) { return self.settle([](Batch& part) { return part.extend(); }); },
          "Restarts their `redeliver_after` lease. Returns how many this consumer still holds.");
}

}  // namespace shmstream::python
