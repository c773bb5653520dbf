#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "engine/bindings/python/native/batch.h"
#include "engine/bindings/python/native/module.h"
#include "engine/bindings/python/native/settings.h"
#include "engine/bindings/python/native/values.h"
#include "engine/bindings/python/native/waiting.h"

namespace shmstream::python {
namespace {

/// A Reader or a Consumer.
class SharedSource {
 public:
  using Handle = std::variant<Reader, Consumer>;

  explicit SharedSource(Handle handle) : open_(std::make_unique<Open>(Open{std::move(handle)})) {}
  SharedSource(const SharedSource&) = delete;
  SharedSource& operator=(const SharedSource&) = delete;
  ~SharedSource() { close(); }

  void close() { turns_->drop(open_, Gil::release); }

  std::unique_ptr<HeldBatch> read(std::size_t max, std::size_t min, double timeout) {
    if (min == 0 || min > max) {
      throw Error(Errc::invalid_argument, "a read needs 1 <= min_count <= count");
    }
    std::vector<Batch> parts;
    const bool enough = in_slices(timeout, [&](Timeout slice) {
      return turns_->wait([&] {
        if (!gather({min, max, slice})) return false;
        parts.swap(open().gathered);
        return true;
      });
    });
    if (!enough) turns_->run([&] { parts.swap(open().gathered); });
    return std::make_unique<HeldBatch>(std::move(parts), turns_);
  }

  int fd() {
    return turns_->run([&] { return source().fd(); });
  }

  void seek(py::handle after) {
    const From from = position_of(after);
    turns_->wait([&] {
      open().gathered.clear();
      std::get<Reader>(open().handle).seek(from);
    });
  }

  bool ack(py::handle entry) {
    return turns_->run([this, id = id_of(entry)] { return consumer().ack(id); });
  }

  bool nack(py::handle entry, double seconds) {
    const Millis delay = millis_of(seconds);
    return turns_->run([this, delay, id = id_of(entry)] { return consumer().nack(id, delay); });
  }

  bool extend(py::handle entry) {
    return turns_->run([this, id = id_of(entry)] { return consumer().extend(id); });
  }

 private:
  struct Open {
    Handle handle;
    /// What a read has so far of its minimum. It waits here, so that neither Ctrl-C nor a gap
    /// between two slices loses it.
    std::vector<Batch> gathered{};
  };

  Open& open() {
    if (!open_) throw py::value_error("the reader or consumer is closed");
    return *open_;
  }

  Source& source() {
    return std::visit([](Source& base) -> Source& { return base; }, open().handle);
  }

  Consumer& consumer() { return std::get<Consumer>(open().handle); }

  /// Reads on toward the request's minimum. True once that is reached, or there is a gap to report.
  bool gather(const ReadRequest& request) {
    std::size_t count = 0;
    for (const Batch& part : open().gathered) count += part.size();
    if (count >= request.min) return true;
    Batch more = source().read({request.min - count, request.max - count, request.timeout});
    const bool done = count + more.size() >= request.min || more.missed() != 0;
    if (more) open().gathered.push_back(std::move(more));
    return done;
  }

  std::shared_ptr<Turns> turns_ = std::make_shared<Turns>();
  std::unique_ptr<Open> open_;
};

template <typename SourceOptions>
SourceOptions source_options(const Settings& given) {
  SourceOptions options;
  options.wait = given.choice<Wait>("wait", {"adaptive", "spin", "sleep"}).value_or(options.wait);
  options.on_gap = given.choice<OnGap>("on_gap", {"raise", "report"}).value_or(options.on_gap);
  options.durable_only = given.flag("durable_only");
  return options;
}

auto open_reader(const Stream& stream, py::handle after, const py::kwargs& given) {
  auto options = source_options<ReaderOptions>(Settings{given});
  options.from = position_of(after);
  return std::make_unique<SharedSource>(without_gil([&] { return stream.reader(options); }));
}

auto open_consumer(const Group& group, py::handle name, const py::kwargs& given) {
  const Settings settings{given};
  auto options = source_options<ConsumerOptions>(settings);
  options.no_ack = settings.flag("no_ack");
  const Text text{name};
  return std::make_unique<SharedSource>(
      without_gil([&] { return group.consumer(text.view(), options); }));
}

}  // namespace

void bind_source(py::module_& module) {
  py::class_<SharedSource>(module, "Source")
      .def_static("reader", open_reader)
      .def_static("consumer", open_consumer)
      .def("close", &SharedSource::close)
      .def("read", &SharedSource::read)
      .def("fd", &SharedSource::fd)
      .def("seek", &SharedSource::seek)
      .def("ack", &SharedSource::ack)
      .def("nack", &SharedSource::nack)
      .def("extend", &SharedSource::extend);
}

}  // namespace shmstream::python
