// The file is read, not mapped: the job may cut it, and that would raise SIGBUS.

#include "lib/recording/reader/cuda_progress.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/os/files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/field_reader.h"
#include "lib/text/strings.h"

namespace cutriage::recording {
namespace {

using layout::CallRing;
using layout::ProcessFile;

bool is_synchronizing(const os::Descriptor& file, const CallRing& ring) {
  const layout::Call& last = ring.calls[(ring.count - 1) % ring.calls.size()];
  decltype(ProcessFile::signatures)::value_type signature{};
  if (ring.count == 0 || last.result != layout::Call::in_flight ||
      !read_at(file, offsetof(ProcessFile, signatures) + (last.function * sizeof(signature)),
               signature))
    return false;
  const std::string call = text_of(signature);
  // Any other call may be compiling a kernel. So may NCCL, as a communicator starts.
  return contains(call, "Synchronize") || contains(call, "Memcpy") ||
         (call.starts_with("nccl") && !call.starts_with("ncclComm"));
}

}  // namespace

CudaProgress read_cuda_progress(const std::filesystem::path& process_file) {
  CudaProgress progress;
  const os::Descriptor file(open(process_file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || lseek(file.get(), 0, SEEK_END) != sizeof(ProcessFile)) return progress;
  CallRing ring{};
  for (std::size_t i = 0; i < std::tuple_size_v<decltype(ProcessFile::rings)>; ++i) {
    if (!read_at(file, offsetof(ProcessFile, rings) + (i * sizeof(ring)), ring) ||
        ring.state == CallRing::unused) {
      break;
    }
    progress.completed += ring.completed;
    if (ring.state == CallRing::owned) {
      progress.threads[ring.tid] = {ring.polls, is_synchronizing(file, ring)};
    }
  }
  return progress;
}

}  // namespace cutriage::recording
