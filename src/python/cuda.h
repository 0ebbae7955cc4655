#pragma once

#include "python/bindings.h"

namespace lakesift::python {

// Requires the hybrid scan of the CPU to be bound.
void BindCuda(nb::module_& module);

}  // namespace lakesift::python
