#include "recording/gpu_looks.h"

#include "recording/json_file.h"

namespace cutriage::recording {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GpuHolder, pid, bytes, identified, in_job,
                                                same_user, command, owner, started_ns, is_kernel,
                                                notebook, is_idle, idle_since_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, index, uuid, model, capability, capacity, free, utilization,
                                   holders)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuLook, began_ns, ended_ns, problem, gpus)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuLooks, looks)

std::string gpu_looks_text(const GpuLooks& looks) { return json_text(looks); }

GpuLooks parse_gpu_looks(std::string_view text, const std::string& name) {
  return parse_json<GpuLooks>(text, name);
}

}  // namespace cutriage::recording
