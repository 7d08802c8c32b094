#include "lib/recording/store/gpu_samples.h"

#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

CUTRIAGE_STORED(GpuHolder, pid, bytes, identified, in_job, same_user, command, owner, started_ns,
                is_kernel, notebook, is_idle, idle_since_ns)
CUTRIAGE_STORED(Gpu, index, uuid, model, capability, capacity, free, utilization, holders,
                ecc_errors, remapped_rows, remap_failed)
CUTRIAGE_STORED(GpuSample, began_ns, ended_ns, problem, gpus, lost)
CUTRIAGE_STORED(XidEvent, uuid, code, time_ns)
CUTRIAGE_STORED(GpuSamples, looks, xids)

void add_xid(XidEvent xid, std::vector<XidEvent>& xids) {
  std::erase_if(
      xids, [&](const XidEvent& each) { return each.code == xid.code && each.uuid == xid.uuid; });
  xids.push_back(std::move(xid));
}

std::string gpu_samples_text(const GpuSamples& samples) { return json_text(samples); }

GpuSamples parse_gpu_samples(std::string_view text, const std::string& name) {
  return parse_json<GpuSamples>(text, name);
}

}  // namespace cutriage::recording
