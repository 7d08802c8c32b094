// The Python call sites of tensors. Each stack is read once, and then known by its fingerprint.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "lib/recording/writer/step_finder.h"

namespace cutriage::injector::tensors {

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

// False if the process has no Python whose frames can be read. Call it before the others, which
// also need cuda::start_thread() and must not be called under the state lock.
bool prepare_call_sites();

PythonThread own_python_thread();
CallSite call_site_of(const PythonThread& thread);

}  // namespace cutriage::injector::tensors
