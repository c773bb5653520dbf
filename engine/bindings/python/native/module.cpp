#include "engine/bindings/python/native/module.h"

#include <pthread.h>

#include "engine/bindings/python/native/waiting.h"

PYBIND11_MODULE(_native, module) {
  using namespace shmstream::python;
  pthread_atfork(nullptr, nullptr, [] { ++fork_depth; });
  bind_values(module);
  bind_entry(module);
  bind_batch(module);
  bind_stream(module);
  bind_group(module);
  bind_producer(module);
  bind_source(module);
}
