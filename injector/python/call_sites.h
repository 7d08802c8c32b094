// The Python call sites of tensors and launches. Each stack is read once, and then known by its
// fingerprint.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "lib/recording/writer/step_finder.h"

namespace cutriage::injector::python {

struct PythonThread {
  const void* state = nullptr;  // its PyThreadState
  pthread_t id = 0;
};

struct CallSite {
  std::uint32_t id = 0;  // in the process file; 0 if it is not known
  recording::TensorRole role;
  recording::ModelCall call;
  bool is_in_graph = false;  // autograd records the operation
};

// False if the process has no Python whose frames can be read, and while another thread finds that
// out. Call it before the others. All need cuda::start_thread(), and take the state lock.
bool has_call_sites();

PythonThread own_python_thread();
CallSite call_site_of(const PythonThread& thread);

// In a forked child, whose process file is another.
void forget_call_sites();

}  // namespace cutriage::injector::python
