#include "python/gil.h"

#include <unistd.h>

namespace lakesift::python {

void RetakeGil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    for (;;) pause();
  }
}

}  // namespace lakesift::python
