#include "injector/tensors/modules.h"

#include "injector/cuda/address_map.h"
#include "injector/cuda/state.h"
#include "injector/python/fingerprint.h"

namespace cutriage::injector::tensors {
namespace {

// A job with no backward pass after so many steps does not train.
constexpr std::uint32_t most_steps_before_training = 256;

constinit cuda::AddressMap<std::uint32_t, 65536> last_calls;  // TensorTable::clock, plus 1

}  // namespace

std::uint64_t module_at(const python::PythonThread& thread, const python::CallSite& site) {
  const recording::layout::Pace& pace = cuda::thread.file->tensors.pace;
  if (site.role.module_frame == 0 || pace.backward_passes != 0 ||
      pace.step > most_steps_before_training) {
    return 0;
  }
  return python::self_in_frame(thread.state, site.role.module_frame);
}

void count_module(std::uint64_t module, const python::CallSite& site) {
  recording::layout::TensorTable& table = cuda::thread.file->tensors;
  std::uint32_t* last_call = last_calls.find(module);
  if (site.role.birth == recording::layout::Birth::weight) {
    if (last_call == nullptr && last_calls.add(module) != nullptr) ++table.modules;
  } else if (last_call != nullptr && *last_call != table.clock + 1) {
    *last_call = table.clock + 1;
    ++table.pace.modules_called;
  }
}

}  // namespace cutriage::injector::tensors
