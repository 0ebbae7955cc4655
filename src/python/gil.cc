#include "python/gil.h"

#include <unistd.h>

namespace lakesift::python {

void RetakeGil(PyThreadState* state) {
  struct StopIfUnwound {
    bool is_unwound = true;
    ~StopIfUnwound() {
      if (!is_unwound) return;
      for (;;) pause();
    }
  } guard;
  PyEval_RestoreThread(state);
  guard.is_unwound = false;
}

}  // namespace lakesift::python
