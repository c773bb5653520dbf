#include "engine/bindings/python/native/module.h"

PYBIND11_MODULE(_native, module) {
  using namespace shmstream::python;
  bind_values(module);
  bind_entry(module);
  bind_batch(module);
  bind_stream(module);
  bind_group(module);
  bind_producer(module);
  bind_source(module);
}
