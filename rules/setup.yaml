causes:
  setup.driver-mismatch: The driver is too old for the runtime, or its parts do not match.
  setup.no-device: No GPU or driver is visible, or the GPU is busy or does not exist.
  setup.arch-mismatch: The program has no kernels for this GPU.
  setup.library: A CUDA, cuDNN or NCCL library is missing, or is not the version that the program needs.
  setup.fork: CUDA was used in a child that was forked after its parent had used it.

events:
  load_failure:
    library: text
    symbol: text
    # Frameworks try many libraries that they can do without.
    optional: flag = warned or matches(text, "dlerror|Could not dlopen|cannot be preloaded|Couldn.t open CUDA library")
  arch_warning:
    arch: text

define:
  driver_was_loaded: >-
    function(event)
      return seen("process", function(p) return p.pid == event.pid and matches(p.modules, [[/libcuda\.so]]) end)
    end
  # The next error that a GPU which cannot be used would explain.
  gpu_failure_after: |
    function(event)
      return first_of({"cuda_error", "library_error", "python_error"}, function(other)
        return other.position > event.position and other.line ~= event.line and not other.warned and
          (other.kind ~= "python_error" or matches(other.text, "(?i)cuda|gpu|dnn|blas|nccl|device"))
      end)
    end
  # Frameworks that find no usable GPU say so, and carry on without one.
  only_probed: |
    function(event)
      return not event.recorded and not event.raised and not gpu_failure_after(event).exists and
        (event.warned or matches(event.text, "cuInit|cuda_diagnostics|ggml_cuda_init|(?i)fall(ing)? back|using cpu|CUDA is not available|No GPU "))
    end
  gave_up_after: |
    function(probe)
      return probe.purpose == "probe" and not probe.unresolved and not was_got_past(probe) and probe.seconds_before_end < 1 and
        not (probe.progress + probe.progress_unplaced + probe.progress_after >= 3) and
        (one_of(probe.error, "no-device", "stub-driver") or probe.error == "old-driver" and not driver_was_loaded(probe))
    end
  is_cuda_library: >-
    function(name) return matches(name, "(?i)^(lib)?(cu(?:[^pr]|rand|pti)|nccl|nv|npp|torch|c10|caffe2|tensorrt|zlibwapi|onnxruntime_providers)") end

messages:
  - id: library-not-loaded
    event: load_failure
    pattern:
      # The own words of TensorFlow, cuDNN, ONNX Runtime and others
      - '(?i:n.t (?:load|open|locate|find|dlopen)(?: any of| the| dynamic| shared| CUDA| library)*):? \W?(?:\S*/)?(?P<library>[\w.+-]+\.(?:so|dll)(?:\.\d+)*)'
      - '(?i:to (?:load|open|locate|find|dlopen)(?: any of| the| dynamic| shared| CUDA| library)*):? \W?(?:\S*/)?(?P<library>[\w.+-]+\.(?:so|dll)(?:\.\d+)*)'
      # glibc's loader
      - '(?P<library>[\w.+-]+\.so(?:\.\d+)*): cannot open shared object file'
      # CTranslate2, and torch/__init__.py
      - 'Library (?P<library>\S+) is not found or cannot be loaded'
      - '(?P<library>lib\w+\.so)\S* not found in the system path'
      - 'Error loading "\S*\\(?P<library>\w+\.dll)'
      # glibc's loader, and cuDNN's
      - '(?:(?P<library>[\w.+-]+\.so(?:\.\d+)*): )?(?:undefined symbol:? |symbol )(?P<symbol>\w+)(?:, | version|$|\))'
      - '(?P<library>[\w.+-]+\.so(?:\.\d+)*): version .(?P<symbol>\S+). not found'
      - 'Cannot load symbol (?P<symbol>\w+)'
      - 'DynamicLibNotFoundError: Failure finding "(?P<library>[\w.+-]+)"' # cuda.pathfinder
    unless: 'static TLS|TensorRT|libnvinfer|NCCL INFO|libnccl-(?:net|tuner|profiler)|Failed to load image Python'
    examples:
      match:
        - 'ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory'
        - 'ImportError: /env/fused.so: undefined symbol: _ZN3c104cuda9SetDeviceEi'
        - 'ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.32'' not found'
        - 'Could not load dynamic library ''libcudnn.so.8'''
        - 'Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9}'
        - 'RuntimeError: Library libcublas.so.12 is not found or cannot be loaded'
        - 'ValueError: libcublas.so.*[0-9] not found in the system path'
        - 'OSError: [WinError 126] Error loading "C:\env\torch\lib\fbgemm.dll" or one of its dependencies.'
        - 'Invalid handle. Cannot load symbol cudnnCreateTensorDescriptor'
        - 'cuda.pathfinder.DynamicLibNotFoundError: Failure finding "libnvrtc.so": No such file: libnvrtc.so*'
      no_match:
        - 'Could not find TensorRT: could not load library libnvinfer.so.8'
  - id: tensorrt-not-loaded # glibc's loader. TensorFlow only warns of the same library, and goes on.
    event: load_failure
    pattern: '(?:(?:Import|OS)Error|loading shared libraries): (?P<library>libnvinfer[\w.]*): cannot open shared object'
    examples: {match: [{log: 'ImportError: libnvinfer.so.10: cannot open shared object file: No such file or directory', verdict: setup.library}]}
  - id: gpu-not-in-build
    event: arch_warning
    pattern:
      # torch/cuda/__init__.py, in several versions
      - 'CUDA capability (?P<arch>sm_\d+) is not compatible with the current PyTorch'
      - 'which is of (?:cuda capability|compute capability \(CC\)) (?P<arch>\d+\.\d+)'
      - 'PyTorch no longer supports this GPU'
      # TensorFlow's gpu_device.cc
      - 'minimum required Cuda capability'
    examples:
      match:
        - 'Found GPU0 Tesla V100 which is of compute capability (CC) 7.0.'
        - 'PyTorch no longer supports this GPU because it is too old.'
        - 'NVIDIA B200 with CUDA capability sm_100 is not compatible with the current PyTorch installation.'
        - 'Ignoring visible gpu device with Cuda compute capability 3.0. The minimum required Cuda capability is 3.5.'

shared:
  related: &related gpu_failure_after(event)

rules:
  - id: probe-that-was-survived
    event: [cuda_error, arch_warning]
    when: >-
      (kind == "arch_warning" or one_of(error, "old-driver", "driver-mismatch", "no-device", "unknown", "stub-driver", "system-not-ready", "not-initialized")) and
      only_probed(event) and (went_on(event, 1) or failure_after(event).exists or matches(text, "(?i)cpu|CUDA is not available|No GPU "))
    role: harmless
    summary: Line {line} says that the GPU cannot be used, and the job went on. It may have run on the CPU.
    examples:
      match:
        - |
          E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected
          step 1 loss 0.7
      no_match: ['RuntimeError: No CUDA GPUs are available']

  - id: probe-just-before-the-end
    cause: setup.no-device
    event: cuda_error
    when: gave_up_after(event)
    role: follow-on
    confidence: possible
    summary: '{call} found no GPU{in_site}, and the job failed just after. Nothing says that it needed one.'
    fixes: Check that nvidia-smi lists a GPU here, and that CUDA_VISIBLE_DEVICES does not hide it.
    examples:
      match: [{events: [{kind: cuda_error, code: 100, purpose: probe, seconds_before_end: 0.01}]}]
      no_match: [{events: [{kind: cuda_error, code: 100, purpose: probe, seconds_before_end: 20}]}]

  - id: recorded-probe-that-was-survived
    event: cuda_error
    when: purpose == "probe" and not unresolved and not recovered and not gave_up_after(event)
    role: harmless
    summary: '{call} found no usable GPU (error {code}), and the job went on. It may have run on the CPU.'
    examples:
      match: [{events: [{kind: cuda_error, code: 100, purpose: probe, seconds_before_end: 20}]}]
      no_match: [{events: [{kind: cuda_error, code: 100}]}]

  - id: driver-lacks-function
    cause: setup.driver-mismatch
    event: load_failure
    when: matches(library, [[^lib(cuda|nvidia-ml)\.so]]) and matches(symbol, "^(cu|nvml)[A-Z]") and (raised or not optional and not went_on(event, 1))
    confidence: likely
    summary: The driver's {library} has no function {symbol}{at_site}. The program was built for another driver.
    fixes:
      - Use a version of the package that calls it that is no newer than the driver, or have the driver updated.
      - Take the toolkit's stubs folder off LD_LIBRARY_PATH.
    examples:
      match: [{log: 'AttributeError: /lib/libnvidia-ml.so.1: undefined symbol: nvmlDeviceGetComputeRunningProcesses_v2', verdict: setup.driver-mismatch}]
      no_match: ['ImportError: libcuda.so.1: cannot open shared object file: No such file or directory']

  - id: driver-lacks-what-pytorch-calls
    cause: setup.driver-mismatch
    pattern: 'driver_api\.cpp.*Can.t find (?P<symbol>(?:nvml|cu)[A-Z]\w+)' # PyTorch's c10/cuda/driver_api.cpp
    fields: {symbol: text}
    when: raised or not went_on(event, 1)
    confidence: likely
    summary: The driver has no function {symbol}, which this PyTorch needs{at_site}.
    fixes: Have the driver updated, or install an older PyTorch.
    examples:
      match:
        - log: 'RuntimeError: r.nvmlInit_v2_ INTERNAL ASSERT FAILED at "/pytorch/c10/cuda/driver_api.cpp":27, please report a bug to PyTorch. Can''t find nvmlInit_v2: undefined symbol'
          verdict: setup.driver-mismatch
      no_match: ['RuntimeError: INTERNAL ASSERT FAILED at "/pytorch/c10/cuda/driver_api.cpp":27']

  # The runtime gives the same error for an old driver as for none. The list of modules tells them apart.
  - id: no-driver-library
    cause: setup.no-device
    event: [cuda_error, load_failure]
    when: >-
      kind == "load_failure" and matches(library, [[^(libcuda\.so\.1|nvcuda\.dll|libnvidia-ml\.so)]]) and (not optional or gpu_failure_after(event).exists) or
      kind == "cuda_error" and recorded and error == "old-driver" and unresolved and not driver_was_loaded(event)
    confidence: likely
    certain_when: recorded
    summary: There is no NVIDIA driver here{recorded and ", so " .. call .. " failed" or ""}{in_site}.
    evidence:
      - when: recorded
        text: CUDA's message speaks of an old driver, but the process found no libcuda.so.1 at all.
    fixes:
      - when: on_slurm
        text: 'Ask Slurm for a GPU, with #SBATCH --gpus=1 in a partition that has them.'
      - Run it on a machine with an NVIDIA GPU and driver. nvidia-smi shows whether this one has them.
      - In a container, pass the GPU in, with docker run --gpus all or apptainer exec --nv.
    examples:
      match:
        - events: [{kind: cuda_error, code: 35, call: cudaMalloc}]
        - 'ImportError: libcuda.so.1: cannot open shared object file: No such file or directory'
      no_match:
        - events: [{kind: cuda_error, code: 35, pid: 7}, {kind: process, pid: 7, modules: /usr/lib/libcuda.so.1}]

  - id: driver-too-old
    cause: setup.driver-mismatch
    event: cuda_error
    when: one_of(error, "old-driver", "new-ptx") and unresolved
    confidence: likely
    summary: The NVIDIA driver is older than {error == "new-ptx" and "the compiler of these kernels" or "this CUDA runtime needs"}{reported_by}{at_site}.
    fixes:
      - Install a build of {either(framework, "the program")} for the CUDA version that nvidia-smi shows, or an older one.
      - Or {on_slurm and "ask the cluster's administrators to " or ""}update the driver. On a data-centre GPU, the cuda-compat package does that without root.
      - when: matches(text, "insufficient") and not recorded
        text: If nvidia-smi does not run at all, there is no driver here, which gives the same message.
    examples:
      match:
        - events: [{kind: cuda_error, code: 35, pid: 7}, {kind: process, pid: 7, modules: /usr/lib/libcuda.so.1}]
        - 'RuntimeError: The NVIDIA driver on your system is too old (found version 11040).'
        - 'CUDA error: the provided PTX was compiled with an unsupported toolchain.'
      no_match:
        - events: [{kind: cuda_error, code: 35, process_succeeded: true}]

  - id: driver-parts-differ
    cause: setup.driver-mismatch
    event: cuda_error
    when: error == "driver-mismatch" and unresolved
    role: primary
    confidence: likely
    summary: The driver's libraries are not the version of its Linux kernel module.
    fixes:
      - If the driver was updated since the last boot, {on_slurm and "the node needs a restart. Tell its administrators, and avoid it with sbatch --exclude" or "restart the machine"}.
      - In a container, take /usr/local/cuda/compat off LD_LIBRARY_PATH, so that the host's libcuda is used.
      - Compare /proc/driver/nvidia/version with the version in the name of the libcuda.so that ldconfig -p lists.
    examples:
      match: ['Failed to initialize NVML: Driver/library version mismatch']
      no_match: ['CUDA driver version is insufficient for CUDA runtime version']

  - id: forked-after-cuda
    cause: setup.fork
    pattern:
      # PyTorch's cuda/__init__.py and autograd engine
      - 'Cannot re-initialize CUDA in forked'
      - 'autograd.s threading in combination with fork'
      # Numba
      - 'CUDA initialized before forking'
    event: cuda_error
    when: >-
      kind ~= "cuda_error" or error == "not-initialized" and unresolved and not matches(text, "cuInit|cudaGetDeviceCount") and
      not has_function(frames, "^(_lazy_init|device_count|is_available)$")
    confidence: likely
    certain_when: kind ~= "cuda_error"
    summary: CUDA was used in a forked child{in_site}, after its parent had initialized it.
    evidence:
      - when: kind == "cuda_error"
        text: CUDA says only "initialization error". A fork is the usual reason for that in the middle of a job.
    fixes:
      - when: framework == "vllm"
        text: Set VLLM_WORKER_MULTIPROC_METHOD=spawn.
      - when: has_file(frames, "dataloader|_utils/worker") or seen("python_error", function(e) return matches(e.message, "DataLoader") end)
        text: Keep the data set on the CPU and move batches in the training loop, or pass multiprocessing_context="spawn" to the DataLoader.
      - Start workers with multiprocessing.set_start_method("spawn"), or fork them before the first CUDA call.
    examples:
      match:
        - "RuntimeError: Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, you must use the 'spawn' start method"
        - 'RuntimeError: CUDA error: initialization error'
        - 'RuntimeError: Unable to handle autograd''s threading in combination with fork-based multiprocessing.'
        - 'CudaDriverError: CUDA initialized before forking'
      no_match: ['failed call to cuInit: CUDA_ERROR_NOT_INITIALIZED: initialization error']

  - id: no-device
    cause: setup.no-device
    event: cuda_error
    when: >-
      unresolved and (one_of(error, "no-device", "stub-driver", "device-busy", "invalid-device", "not-initialized") or
        error == "unknown" and (matches(text, "cuInit|initializ|cudaGetDeviceCount|THCGeneral|set up environment") or has_function(frames, "^_lazy_init$")))
    confidence: likely
    certain_when: recorded
    summary: >-
      {error == "device-busy" and "The GPU is busy or unavailable" or error == "invalid-device" and "The job asked for a GPU that it does not have" or
      error == "no-device" and "CUDA sees no GPU" or "CUDA could not start"}{reported_by}{at_site}.
    fixes:
      - when: error == "invalid-device"
        text: Start no more ranks on a node than it has GPUs. CUDA numbers the GPUs of CUDA_VISIBLE_DEVICES from 0.
      - when: error == "device-busy"
        text: See with nvidia-smi -q -d COMPUTE whether the GPU is in exclusive mode, and which process has it.
      - when: error == "stub-driver"
        text: Take the toolkit's stubs folder off LD_LIBRARY_PATH. Its libcuda.so is only for linking.
      - when: error == "unknown" and on_slurm
        text: Leave CUDA_VISIBLE_DEVICES as Slurm sets it. If only one node does this, avoid it with sbatch --exclude.
      - when: error == "unknown" and not on_slurm
        text: Set CUDA_VISIBLE_DEVICES before the first CUDA call. After a suspend, reload the nvidia_uvm module or restart.
      - when: error ~= "invalid-device"
        text: Check that nvidia-smi lists a GPU here, and that CUDA_VISIBLE_DEVICES does not hide it.
      - when: error == "no-device"
        text: '{scheduler == "slurm" and "Ask Slurm for one: #SBATCH --gpus=1." or "In a container, pass the GPU in with --gpus all."}'
    examples:
      match:
        - events: [{kind: cuda_error, code: 100}]
        - 'RuntimeError: No CUDA GPUs are available'
        - 'CUDA error: CUDA-capable device(s) is/are busy or unavailable'
        - 'RuntimeError: CUDA error: invalid device ordinal'
        - 'Error 34: CUDA driver is a stub library'
        - 'RuntimeError: CUDA unknown error - this may be due to an incorrectly set up environment'
      no_match:
        - events: [{kind: cuda_error, code: 100, process_succeeded: true}]

  - id: no-kernel-for-gpu
    cause: setup.arch-mismatch
    event: [cuda_error, arch_warning]
    pattern:
      # nvcc, ptxas, NVRTC, and the libraries' headers
      - 'Unsupported gpu architecture'
      - 'Value .sm_\w+. is not defined for option'
      - 'invalid value for --gpu-architecture'
      - '_STATUS_ARCH_MISMATCH'
      # PyTorch's cpp_extension.py, _inductor/exc.py and backends/cudnn
      - 'Unknown CUDA arch'
      - 'too old to be supported by the triton'
      - 'is not compatible with devices with SM <'
      # FlashAttention and xFormers
      - 'only supports Ampere GPUs or newer'
      - 'requires device with capability'
      - 'is for sm\d+.*but was built for sm'
      # vLLM and llama.cpp
      - 'is not supported for the current GPU\. Minimum capability'
      - 'has no device code compatible with CUDA arch'
    when: kind ~= "cuda_error" or error == "no-kernel-image" and unresolved
    let: {arch: 'either(first("arch_warning").arch, capture(text, [[(?:sm|compute)_\d+]]))'}
    confidence: likely
    summary: The program was not built for this GPU{arch == "" and "" or " (" .. arch .. ")"}{at_site}.
    cite: *related
    fixes:
      - when: framework == "pytorch"
        text: Install a PyTorch whose torch.cuda.get_arch_list() has this GPU. A new GPU needs a build for a new CUDA.
      - >-
        Rebuild extensions for it, with TORCH_CUDA_ARCH_LIST or CMAKE_CUDA_ARCHITECTURES set to what
        nvidia-smi --query-gpu=compute_cap --format=csv shows.
    examples:
      match:
        - 'CUDA error: no kernel image is available for execution on the device'
        - 'NVIDIA B200 with CUDA capability sm_100 is not compatible with the current PyTorch installation.'
        - "nvcc fatal   : Unsupported gpu architecture 'compute_120'"
        - 'ptxas fatal   : Value ''sm_120'' is not defined for option ''gpu-name'''
        - 'nvrtc: error: invalid value for --gpu-architecture (-arch)'
        - 'RuntimeError: cuDNN error: CUDNN_STATUS_ARCH_MISMATCH'
        - 'ValueError: Unknown CUDA arch (12.0) or GPU not supported'
        - 'RuntimeError: Found Tesla P100 which is too old to be supported by the triton GPU compiler'
        - 'RuntimeError: cuDNN version 91100 is not compatible with devices with SM < 7.5.'
        - 'RuntimeError: FlashAttention only supports Ampere GPUs or newer.'
        - 'requires device with capability > (8, 0) but your GPU has capability (7, 5) (too old)'
        - 'FATAL: kernel `fmha_cutlassF_f16` is for sm80-sm100, but was built for sm37'
        - 'ValueError: The quantization method awq is not supported for the current GPU. Minimum capability: 75.'
        - 'ERROR: CUDA kernel mul_mat_q has no device code compatible with CUDA arch 750.'
      no_match: ['Found GPU 0 with CUDA capability sm_90']

  - id: library-not-loaded
    cause: setup.library
    event: load_failure
    let:
      consequence: gpu_failure_after(event)
      # PyTorch links CUPTI, and needs it whether or not anyone profiles.
      at_import: not optional and matches(text, "(ImportError|OSError|ValueError):")
    when: >-
      (not matches(library .. symbol, "(?i)cupti") or at_import) and
      (is_cuda_library(library) or not optional and (symbol ~= "" or matches(text, "(?i)cuda"))) and
      (not optional and (raised or not went_on(event, 1)) or
       consequence.exists and (consequence.kind ~= "cuda_error" or consequence.error == "unknown") and not went_on(event, 3))
    confidence: likely
    summary: >-
      {symbol == "" and "The library " .. library .. " cannot be loaded" or
      either(library, "A library") .. " needs the symbol " .. symbol .. ", which the libraries that were loaded lack"}.
    cite: *related
    fixes:
      - when: matches(symbol, "^_ZN.*(c10|2at|torch|caffe2|tensorflow)")
        text: This extension was built for another version of the framework. Reinstall it with pip install --no-build-isolation --no-cache-dir.
      - when: matches(symbol, "GLIBC|CXXABI")
        text: It was built on a newer system. Use a newer libstdc++ (conda-forge's libstdcxx-ng) or a build for this one.
      - when: symbol ~= ""
        text: Two versions of a library are mixed. Unset LD_LIBRARY_PATH, so that the framework loads the ones that came with it.
      - when: symbol == ""
        text: Install the version that the name asks for, and add its folder to LD_LIBRARY_PATH. pip's copies are under site-packages/nvidia.
      - when: symbol == ""
        text: Or install a build of the program for the CUDA and cuDNN that you have.
    examples:
      match:
        - 'ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory'
        - 'ImportError: libcupti.so.12: cannot open shared object file: No such file or directory'
        - 'ImportError: /env/flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi'
        - |
          W dso_loader.cc:64] Could not load dynamic library 'libcudnn.so.8'; dlerror: not found
          UnimplementedError: DNN library is not found.
      no_match:
        - |
          W dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: not found
          KeyError: 'label'
        - "W dso_loader.cc:64] Could not load dynamic library 'libcupti.so.11.0'; dlerror: not found"

  # JAX asks each library for its version as it starts, CUPTI too, whether or not anyone profiles.
  - id: jax-lacks-library
    cause: setup.library
    pattern: 'Unable to load (?P<library>CUDA|cu[A-Z]+)\. Is it installed' # jax_plugins/xla_cuda13/__init__.py
    fields: {library: text}
    when: raised or not went_on(event, 1) and (not warned or failure_after(event).exists)
    confidence: likely
    summary: JAX could not load {library}, which it checks as it starts{library == "cuPTI" and ", even if nothing is profiled" or ""}.
    fixes:
      - Install the libraries that JAX was built for, with pip install -U "jax[cuda13]" or "jax[cuda12]".
      - Unset LD_LIBRARY_PATH, so that JAX loads those.
      - when: library == "cuPTI"
        text: With a toolkit of your own, add its extras/CUPTI/lib64 to LD_LIBRARY_PATH instead.
    examples:
      match:
        - log: |
            Traceback (most recent call last):
              File "/env/site-packages/jax_plugins/xla_cuda13/__init__.py", line 200, in _version_check
            RuntimeError: operation cuptiGetVersion(&version) failed: Unknown CUPTI error 999. This probably means that JAX was unable to load cupti.

            The above exception was the direct cause of the following exception:

            Traceback (most recent call last):
              File "train.py", line 9, in <module>
            RuntimeError: Unable to load cuPTI. Is it installed?
          verdict: setup.library
          says: [even if nothing is profiled, extras/CUPTI]
        - {log: 'RuntimeError: Unable to load cuSPARSE. Is it installed?', says: could not load cuSPARSE}
      no_match: ["WARNING: Unable to load cuPTI. Is it installed?\nstep 1 loss 0.5"]

  - id: cutlass-built-for-another-gpu
    cause: setup.arch-mismatch
    pattern: 'Arch conditional MMA instruction used without targeting' # CUTLASS's kernels for SM 90 and later
    when: not went_on(event, 3)
    role: primary
    confidence: likely
    summary: A CUTLASS kernel gave up, because it was not built for this GPU's own instructions.
    fixes: Rebuild the extension for the architecture with the suffix a, such as TORCH_CUDA_ARCH_LIST=9.0a, or install a build for this GPU.
    examples:
      match:
        - {log: "ERROR : Arch conditional MMA instruction used without targeting sm90a compute capability. Aborting.\nRuntimeError: CUDA error: unspecified launch failure", verdict: setup.arch-mismatch}
      no_match: ['RuntimeError: CUDA error: unspecified launch failure']

  - id: engine-for-another-gpu
    cause: setup.arch-mismatch
    pattern: 'engine plan file is generated on an incompatible device' # TensorRT's manual
    when: &engine-was-needed raised or not went_on(event, 1)
    confidence: likely
    summary: The TensorRT engine was built for another GPU{colon(capture(text, [[expecting compute [\d.]+ got compute [\d.]+]]))}
    fixes: Build the engine again on this kind of GPU.
    examples:
      match:
        - log: |
            [TRT] [E] 6: The engine plan file is generated on an incompatible device, expecting compute 9.0 got compute 8.0, please rebuild.
            Traceback (most recent call last):
              File "serve.py", line 9, in <module>
            AttributeError: 'NoneType' object has no attribute 'create_execution_context'
          verdict: setup.arch-mismatch
      no_match: ['Using an engine plan file across different models of devices is not recommended']

  - id: engine-for-another-tensorrt
    cause: setup.library
    pattern: 'engine plan file is not compatible with this version of TensorRT' # TensorRT's manual
    when: *engine-was-needed
    confidence: likely
    summary: The engine was built with another version of TensorRT{colon(capture(text, [[expecting \w+ version [\d.]+ got [\d.]+]]))}
    fixes: Build the engine again with the TensorRT that runs it.
    examples:
      match: ['The engine plan file is not compatible with this version of TensorRT, expecting library version 10.1 got 8.6, please rebuild.']
      no_match: ["The engine plan file is not compatible with this version of TensorRT\nstep 1 loss 0.9\nstep 2 loss 0.8"]

  - id: library-versions-differ
    cause: setup.library
    pattern:
      # cuDNN's header, and NCCL's init.cc
      - 'CUDNN_STATUS_(?:(?:NOT_SUPPORTED_)?SUBLIBRARY_\w+|VERSION_MISMATCH|RUNTIME_PREREQUISITE_MISSING)'
      - 'Mismatched NCCL version'
      # XLA and TensorFlow
      - 'Loaded runtime CuDNN library: .* but source was compiled with'
      - 'DNN library is not found'
      - '\w symbol not found\.'
      # The checks of JAX's CUDA plugin
      - 'Outdated \w+ installation found'
      - 'was built against version \d+, which is newer'
      - 'Unable to use CUDA because of the following issues'
      # PyTorch
      - 'cuDNN version (?:incompatibility|mismatch)'
      - '(?i)detected CUDA version .* mismatches'
      - 'not compiled with CUDA enabled'
      - 'without ATen_cuda library'
      - 'PyTorch is not linked with support for cuda'
      - 'doesn.t have NCCL built in'
      # torchvision
      - 'compiled with different CUDA'
      - 'operator torchvision::nms does not exist'
      - 'Could not run ''torchvision::\w+'' with arguments from the ''CUDA'' backend'
      - 'Couldn.t load custom C\+\+ ops'
      # DeepSpeed's op_builder, Apex and bitsandbytes
      - '(?i)Installed CUDA version .* does not match'
      - '(?:CUDA|PyTorch) version mismatch! DeepSpeed ops'
      - '(?i)compiled with a version of Cuda that does not match'
      - '(?i)CUDA Setup failed despite'
      - 'RuntimeError: .*CUDA binary not found'
      # NVRTC, Paddle, CPython on Windows, and ONNX Runtime
      - 'nvrtc: error: failed to open'
      - '(?i)third-party dynamic library .* is not configured'
      - '(?i)Cannot load cudnn shared library'
      - 'DLL load failed while importing'
      - 'Failed to create CUDAExecutionProvider'
    when: raised or not went_on(event, 1) and (not warned or failure_after(event).exists)
    confidence: likely
    summary: The CUDA libraries here are not the ones that the program was built for{colon(gist(text))}
    fixes:
      - Reinstall the framework and its extensions together, in a fresh environment, for one CUDA version.
      - Unset LD_LIBRARY_PATH, so that the framework loads the libraries that came with it.
    examples:
      match:
        - 'Loaded runtime CuDNN library: 8.1.0 but source was compiled with: 8.6.0.'
        - 'AssertionError: Torch not compiled with CUDA enabled'
        - 'RuntimeError: cuDNN error: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH'
        - 'RuntimeError: Mismatched NCCL version detected'
        - 'UnimplementedError: DNN library is not found.'
        - 'RuntimeError: cudnnGetVersion symbol not found.'
        - 'RuntimeError: Outdated cuBLAS installation found.'
        - 'RuntimeError: Found CUDA version 12010, but JAX was built against version 12020, which is newer.'
        - 'RuntimeError: Unable to use CUDA because of the following issues'
        - 'RuntimeError: cuDNN version incompatibility: PyTorch was compiled against (9, 1, 0)'
        - 'RuntimeError: The detected CUDA version (11.8) mismatches the version that was used to compile'
        - 'RuntimeError: Cannot initialize CUDA without ATen_cuda library.'
        - 'RuntimeError: PyTorch is not linked with support for cuda devices'
        - 'RuntimeError: Distributed package doesn''t have NCCL built in'
        - 'RuntimeError: Detected that PyTorch and torchvision were compiled with different CUDA major versions.'
        - 'RuntimeError: operator torchvision::nms does not exist'
        - 'NotImplementedError: Could not run ''torchvision::nms'' with arguments from the ''CUDA'' backend.'
        - 'RuntimeError: Couldn''t load custom C++ ops.'
        - 'CUDAMismatchException: Installed CUDA version 11.8 does not match the version torch was compiled with 12.1'
        - 'RuntimeError: CUDA version mismatch! DeepSpeed ops were compiled and installed with a different version'
        - 'RuntimeError: Cuda extensions are being compiled with a version of Cuda that does not match'
        - 'RuntimeError: CUDA Setup failed despite GPU being available.'
        - 'RuntimeError: Configured CUDA binary not found at /env/libbitsandbytes_cuda130.so'
        - 'RuntimeError: nvrtc: error: failed to open libnvrtc-builtins.so.12.4.'
        - 'RuntimeError: The third-party dynamic library (libcublas.so) that Paddle depends on is not configured correctly.'
        - 'RuntimeError: Cannot load cudnn shared library'
        - 'ImportError: DLL load failed while importing _C'
        - 'RuntimeError: Failed to create CUDAExecutionProvider'
      no_match: ['UserWarning: The detected CUDA version (12.1) has a minor version mismatch']

  - id: handle-failed-with-room
    cause: setup.library
    event: library_error
    when: creating and library_had_room
    confidence: possible
    summary: '{library} could not start although {size(free_at_library_error)} was free, so memory is not the reason.'
    fixes:
      - Check that this {library} fits the driver and the GPU. Unset LD_LIBRARY_PATH, in case it brings in another version.
    examples:
      match:
        - |
          Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR
          Memory usage: 9000000000 bytes free, 25000000000 bytes total.
      no_match:
        - |
          Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR
          Memory usage: 9000000 bytes free, 25000000000 bytes total.
