#include <memory>
#include <optional>
#include <vector>

#include "engine/bindings/full.h"
#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/payloads.h"
#include "engine/bindings/python/native/values.h"
#include "engine/bindings/python/native/waiting.h"

namespace shmstream::python {
namespace {

class SharedProducer {
 public:
  explicit SharedProducer(const Stream& stream)
      : open_(std::make_unique<Open>(Open{stream, stream.producer()})) {}
  SharedProducer(const SharedProducer&) = delete;
  SharedProducer& operator=(const SharedProducer&) = delete;
  ~SharedProducer() { close(); }

  void close() { turns_.drop(open_, Gil::release); }

  /// The new ID, or None if there is no room now.
  py::object try_append(py::handle payload, py::handle id) {
    const auto appended = append_within(payload, id, 0);
    return appended ? to_id(*appended) : py::none();
  }

  py::object append(py::handle payload, py::handle id, double timeout) {
    const auto appended = append_within(payload, id, timeout);
    if (!appended) raise_full(0);
    return to_id(*appended);
  }

  py::tuple append_once(py::handle payload, py::handle name, py::handle key, double timeout) {
    Payloads converted;
    const Payload entry = converted.only(payload);
    const Text name_text{name};
    const auto key_text = key.is_none() ? std::nullopt : std::optional{Text{key}};
    const DedupKey dedup{name_text.view(),
                         key_text ? std::optional{key_text->view()} : std::nullopt};

    std::optional<Appended> result;
    const bool done = until_room(timeout, [&](Producer& producer, Timeout wait) {
      result = producer.try_append_once(entry, dedup, wait);
      return result.has_value();
    });
    if (!done) raise_full(0);
    return py::make_tuple(to_id(result->id), result->duplicate);
  }

  py::object append_batch(const py::iterable& payloads, double timeout) {
    Payloads converted(py::len_hint(payloads));
    for (const py::handle payload : payloads) converted.add(payload);
    const auto entries = converted.finish();
    if (entries.empty()) return to_id({});

    std::vector<Id> ids(entries.size());
    std::size_t count = 0;
    // The timeout is for each wait, so that a long batch can follow a slow consumer.
    while (count < entries.size()) {
      const bool advanced = until_room(timeout, [&](Producer& producer, Timeout wait) {
        const std::size_t more =
            producer.try_append_batch(entries.subspan(count), std::span{ids}.subspan(count), wait);
        count += more;
        return more != 0;
      });
      if (!advanced) raise_full(count);
      if (count < entries.size() && PyErr_CheckSignals() != 0) throw py::error_already_set();
    }
    return to_id(ids.back());
  }

 private:
  struct Open {
    Stream stream;
    Producer producer;
  };

  Open& open() {
    if (!open_) throw py::value_error("the producer is closed");
    return *open_;
  }

  /// Tries once with the GIL, which is cheaper than letting it go, and then waits without it.
  template <typename Attempt>
  bool until_room(double timeout, const Attempt& attempt) {
    if (turns_.run([&] { return attempt(open().producer, Timeout::zero()); })) return true;
    return timeout != 0 && in_slices(timeout, [&](Timeout slice) {
             return turns_.wait([&] { return attempt(open().producer, slice); });
           });
  }

  std::optional<Id> append_within(py::handle payload, py::handle id, double timeout) {
    Payloads converted;
    const Payload entry = converted.only(payload);
    const NewId wanted = id.is_none() ? NewId{} : NewId{id_of(id)};
    std::optional<Id> result;
    until_room(timeout, [&](Producer& producer, Timeout wait) {
      result = producer.try_append(entry, wanted, wait);
      return result.has_value();
    });
    return result;
  }

  [[noreturn]] void raise_full(std::size_t appended) {
    set_error(turns_.run([&] { return bindings::full_error(open().stream); }), appended);
    throw py::error_already_set();
  }

  Turns turns_;
  std::unique_ptr<Open> open_;
};

}  // namespace

void bind_producer(py::module_& module) {
  py::class_<SharedProducer>(module, "Producer")
      .def(py::init<const Stream&>())
      .def("close", &SharedProducer::close)
      .def("append", &SharedProducer::append)
      .def("try_append", &SharedProducer::try_append)
      .def("append_once", &SharedProducer::append_once)
      .def("append_batch", &SharedProducer::append_batch);
}

}  // namespace shmstream::python
