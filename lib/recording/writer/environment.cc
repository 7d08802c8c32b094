#include "lib/recording/writer/environment.h"

#include <algorithm>
#include <array>

namespace cutriage::recording {
namespace {

// An entry that ends with '=' is one variable; any other is a prefix.
constexpr auto allowed = std::to_array<std::string_view>({
    // CUDA and its libraries
    "CUDA_",
    "CUBLAS_",
    "CUDNN_",
    "NCCL_",
    "NVIDIA_VISIBLE_DEVICES=",
    // frameworks
    "TORCH_",
    "TORCHDYNAMO_",
    "PYTORCH_JIT=",
    "XLA_FLAGS=",
    "TF_XLA_FLAGS=",
    "TF_ENABLE_",
    "NVIDIA_TF32_OVERRIDE=",
    "OMP_NUM_THREADS=",
    "MKL_NUM_THREADS=",
    "OPENBLAS_NUM_THREADS=",
    // profilers
    "NVPROF_",
    "NSYS_PROFILING_SESSION_ID=",
    "NV_COMPUTE_PROFILER_",
    "NV_NSIGHT_INJECTION_",
    "NV_SANITIZER_INJECTION_",
    "NVTX_INJECTION64_PATH=",
    "KINETO_",
    "CUPTI_",
    "TEARDOWN_CUPTI=",
    // pools and allocators
    "PYTORCH_CUDA_ALLOC_CONF=",
    "PYTORCH_ALLOC_CONF=",
    "PYTORCH_NO_CUDA_MEMORY_CACHING=",
    "TF_GPU_ALLOCATOR=",
    "TF_FORCE_GPU_ALLOW_GROWTH=",
    "XLA_CLIENT_MEM_FRACTION=",
    "XLA_PYTHON_CLIENT_",
    "CUPY_GPU_MEMORY_LIMIT=",
    "TF_CUDA_MALLOC_ASYNC_",
    "RMM_",
    "MALLOC_",
    "LD_PRELOAD=",
    "LD_LIBRARY_PATH=",
    // test runners
    "PYTEST_CURRENT_TEST=",
    // launchers
    "RANK=",
    "LOCAL_RANK=",
    "WORLD_SIZE=",
    "LOCAL_WORLD_SIZE=",
    "LOCAL_SIZE=",
    "TORCHELASTIC_RESTART_COUNT=",
    "HOROVOD_RANK=",
    "HOROVOD_SIZE=",
    "HOROVOD_LOCAL_",
    "OMPI_COMM_WORLD_",
    "PMI_RANK=",
    "PMI_SIZE=",
    "MPI_LOCAL",
    "JOB_COMPLETION_INDEX=",
    "SLURM_PROCID=",
    "SLURM_LOCALID=",
    "SLURM_STEP_NUM_TASKS=",
    "SLURM_JOB_ID=",
    "SLURM_ARRAY_JOB_ID=",
    "SLURM_ARRAY_TASK_ID=",
    "SLURM_RESTART_COUNT=",
    "SLURM_MEM_PER_",
});

constexpr auto secret_words =
    std::to_array<std::string_view>({"TOKEN", "SECRET", "PASSW", "KEY", "CREDENTIAL"});

}  // namespace

bool may_record(std::string_view variable) {
  const std::string_view name(variable.data(), std::min(variable.find('='), variable.size()));
  const auto is_prefix = [&](std::string_view prefix) { return variable.starts_with(prefix); };
  const auto in_name = [&](std::string_view word) {
    return name.find(word) != std::string_view::npos;
  };
  return std::ranges::any_of(allowed, is_prefix) && std::ranges::none_of(secret_words, in_name);
}

}  // namespace cutriage::recording
