#pragma once

// The parts of shmstream._native. The package's Python files give them their public form.

#include <pybind11/pybind11.h>

namespace shmstream::python {

void bind_values(pybind11::module_& module);
void bind_entry(pybind11::module_& module);
void bind_batch(pybind11::module_& module);
void bind_stream(pybind11::module_& module);
void bind_group(pybind11::module_& module);
void bind_producer(pybind11::module_& module);
void bind_source(pybind11::module_& module);

}  // namespace shmstream::python
