# CUDA's errors, whether a hook recorded the number or a program printed the text, the name or the
# number. The families' files judge them.

events:
  cuda_error:
    call: text
    code: number
    runtime_version: number # like CUDART_VERSION
    requested: bytes
    recovered: flag # the same call worked later
    purpose: text # probe, allocate, pin, free, launch, wait or context
    device: number
    bad_kernel: text # of an asynchronous error, where only one kernel is possible
    unfinished_kernels: text # where a few kernels are possible: their names, a line each
    launching: text # the kernel of a failed launch
    pointer: text # of a failed free: live, freed, inside (a block) or foreign
    exiting_with: number # the code that the process was already exiting with
    # The driver has no error of its own for a launch's shape, and refuses a bad one as an invalid value.
    error: >-
      text = purpose == "launch" and code == 1 and not (runtime_version < 10010) and not matches(call, "Graph") and "launch-config" or
        (runtime_version < 10010 and old_cuda_errors[code]) or cuda_errors[code] or old_cuda_errors[code] or ""
    # Whether the error can have ended the job. A failed probe can only if the program printed an error too.
    unresolved: >-
      flag = not (recovered or was_got_past(event) or exiting_with > 0) and
        (purpose ~= "probe" or seen("cuda_error", function(e) return not e.recorded and not e.warned end))
    listed: value = entry_of(event) # its row of the catalogue, if it has no telling word
    pending: value = pending_of(event)
    reported_by: text = call == "" and "" or ", as " .. call .. " reported"
  library_error: # of cuBLAS, cuDNN and their like
    library: text
    status: text
    creating: flag # it failed while creating a handle
    free: bytes
  xid:
    code: number
    gpu: text
    meaning: text = xid_catalogue[code] and xid_catalogue[code][1] or ""
    # Xid 154 has no remedy of its own, and prints the one that the driver has chosen.
    asks_for: text = code == 154 and capture(text, [[ to 0x\w+ \(([^)]+)\)]]) or ""
    remedy: >-
      text = (asks_for == "None" or matches(text, "Nonfatal")) and "none" or matches(asks_for, "Reboot") and "reboot" or
        xid_catalogue[code] and xid_catalogue[code][2] or ""

define:
  # Stored signatures are made from these words, so none may be added or changed. cuda-rare.yaml has the other errors.
  cuda_errors: |
    {[1] = "invalid-value", [2] = "out-of-memory", [3] = "not-initialized", [4] = "shutting-down",
     [9] = "launch-config", [17] = "invalid-value", [34] = "stub-driver", [35] = "old-driver", [36] = "old-driver",
     [46] = "device-busy", [98] = "no-kernel-image", [100] = "no-device", [101] = "invalid-device",
     [200] = "no-kernel-image", [209] = "no-kernel-image", [214] = "ecc", [218] = "new-ptx",
     [220] = "nvlink", [222] = "new-ptx", [226] = "nvlink", [700] = "illegal-address",
     [701] = "launch-config", [702] = "launch-timeout", [710] = "assert", [714] = "launch-failed",
     [715] = "launch-failed", [716] = "misaligned", [717] = "illegal-address", [718] = "launch-failed",
     [719] = "launch-failed", [720] = "launch-config", [801] = "not-supported",
     [802] = "system-not-ready", [803] = "driver-mismatch", [804] = "driver-mismatch", [900] = "capture",
     [901] = "capture", [902] = "capture", [903] = "capture", [904] = "capture", [905] = "capture",
     [906] = "capture", [907] = "capture", [908] = "capture", [999] = "unknown"}
  # The runtime renumbered its errors in CUDA 10.1.
  old_cuda_errors: |
    {[4] = "launch-failed", [6] = "launch-timeout", [7] = "launch-config", [8] = "no-kernel-image",
     [10] = "invalid-device", [11] = "invalid-value", [29] = "shutting-down", [30] = "unknown",
     [38] = "no-device", [39] = "ecc", [48] = "no-kernel-image", [59] = "assert",
     [72] = "launch-failed", [73] = "launch-failed", [74] = "misaligned", [77] = "illegal-address",
     [80] = "nvlink"}

# A pattern with no comment above it is a text of cudaGetErrorString, or a name from driver_types.h or cuda.h.
messages:
  - id: cuda-illegal-address
    event: cuda_error
    pattern:
      - '(?i)illegal memory access'
      - 'operation not supported on global/shared address space'
      - 'cudaErrorIllegalAddress|CUDA_ERROR_ILLEGAL_ADDRESS'
      # NVIDIA's OpenACC runtime
      - '(?i)Illegal address (?:during kernel|error)'
      # cuda-gdb
      - '(?i)Warp (?:Illegal|Out.of.range) Address'
      - 'CUDA Exception: (?:Warp MMU Fault|Device Illegal Address)'
      - 'CUDA_EXCEPTION_(?:1|5|7|10|14)\b'
      # compute-sanitizer
      - '(?i)Out-of-range Shared or Local Address'
      - '=========\s+Invalid __(?:global|shared|local)__ (?:read|write|atomic)'
      # ROCm's runtime
      - '(?i)Memory access fault by GPU'
    set: {error: illegal-address}
    examples:
      match:
        - 'CUDA error: an illegal memory access was encountered'
        - 'CUDA error: operation not supported on global/shared address space'
        - 'CUDA error: cudaErrorIllegalAddress'
        - 'CUDA error: CUDA_ERROR_ILLEGAL_ADDRESS'
        - 'call to cuStreamSynchronize returned error: Illegal address during kernel execution'
        - 'CUDA Exception: Warp Illegal Address'
        - 'CUDA Exception: Warp Out of range Address'
        - 'CUDA Exception: Warp MMU Fault'
        - 'Thread 1 "app" received signal CUDA_EXCEPTION_14'
        - '========= Out-of-range shared or local address'
        - '========= Invalid __global__ write of size 4 bytes'
        - 'Memory access fault by GPU node-2 on address 0x7f00'
  - id: cuda-assert # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - '(?i)device-side assert triggered'
      - 'cudaErrorAssert|CUDA_ERROR_ASSERT'
    set: {error: assert}
    examples:
      match:
        - 'CUDA error: device-side assert triggered'
        - 'CUDA error: cudaErrorAssert'
        - 'CUDA error: CUDA_ERROR_ASSERT'
  - id: cuda-misaligned
    event: cuda_error
    pattern:
      - '(?i)misaligned address'
      - 'cudaErrorMisalignedAddress|CUDA_ERROR_MISALIGNED_ADDRESS'
      # compute-sanitizer
      - 'Address 0x[0-9a-f]+ is misaligned'
      - 'Misaligned [Ss]hared or [Ll]ocal'
    unless: 'by signal SIGBUS|runtime error: .* for type'
    set: {error: misaligned}
    examples:
      match:
        - 'CUDA error: misaligned address'
        - 'CUDA error: cudaErrorMisalignedAddress'
        - 'CUDA error: CUDA_ERROR_MISALIGNED_ADDRESS'
        - '=========     Address 0x7f01 is misaligned'
        - '========= Misaligned shared or local address'
      no_match:
        - 'a.cc:9: runtime error: load of misaligned address 0x7f01 for type ''int'''
  - id: cuda-launch-config
    event: cuda_error
    pattern:
      - 'invalid configuration argument'
      - 'too many resources requested for launch'
      - 'too many blocks in cooperative launch'
      - 'cudaError(?:InvalidConfiguration|LaunchOutOfResources)'
      - 'CUDA_ERROR_(?:LAUNCH_OUT_OF_RESOURCES|COOPERATIVE_LAUNCH_TOO_LARGE)'
      - 'cuLaunchKernel.*(?:CUDA_ERROR_INVALID_VALUE|invalid (?:value|argument))'
      # Triton's runtime/errors.py
      - 'out of resource: \w+'
      # ptxas
      - 'uses too much shared data'
      # TensorFlow's gpu_launch_config.h
      - 'work_element_count > 0'
    set: {error: launch-config}
    examples:
      match:
        - 'CUDA error: invalid configuration argument'
        - 'CUDA error: too many resources requested for launch'
        - 'CUDA error: too many blocks in cooperative launch'
        - 'CUDA error: cudaErrorInvalidConfiguration'
        - 'CUDA error: cudaErrorLaunchOutOfResources'
        - 'CUDA error: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES'
        - 'CUDA error: CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE'
        - 'Call to cuLaunchKernel results in CUDA_ERROR_INVALID_VALUE'
        - 'OutOfResources: out of resource: shared memory, Required: 131072, Hardware limit: 101376.'
        - 'ptxas error   : Entry function ''step'' uses too much shared data (0xc400 bytes, 0xc000 max)'
        - 'Check failed: work_element_count > 0 (0 vs. 0)'
  - id: triton-launch-refused # backends/nvidia/driver.c
    event: cuda_error
    pattern: 'Triton Error \[CUDA\]: invalid argument'
    set: {error: launch-config}
    examples:
      match:
        - 'RuntimeError: Triton Error [CUDA]: invalid argument'
  - id: cuda-capture # errors 900 to 908
    event: cuda_error
    pattern:
      - 'operation not permitted when stream is capturing'
      - 'operation failed due to a previous error during capture'
      - 'merge of separate capture sequences'
      - 'capture was not ended in the same stream'
      - 'capturing stream has unjoined work'
      - 'dependency created on uncaptured work'
      - 'legacy stream depend on a capturing'
      - 'event last recorded in a capturing stream'
      - 'terminate a thread-local capture sequence'
      - 'cudaErrorStreamCapture[A-Z]|cudaErrorCapturedEvent'
      - 'CUDA_ERROR_STREAM_CAPTURE_|CUDA_ERROR_CAPTURED_EVENT'
    unless: '^\s*Search for '
    set: {error: capture}
    examples:
      match:
        - 'CUDA error: operation not permitted when stream is capturing'
        - 'CUDA error: capturing stream has unjoined work'
        - 'CUDA error: dependency created on uncaptured work in another stream'
        - 'CUDA_ERROR_STREAM_CAPTURE_INVALIDATED'
        - 'CUDA error: operation failed due to a previous error during capture'
        - 'CUDA error: operation would result in a merge of separate capture sequences'
        - 'CUDA error: capture was not ended in the same stream as it began'
        - 'CUDA error: operation would make the legacy stream depend on a capturing blocking stream'
        - 'CUDA error: operation not permitted on an event last recorded in a capturing stream'
        - 'CUDA error: attempt to terminate a thread-local capture sequence from another thread'
        - 'cudaErrorStreamCaptureUnjoined'
        - 'cudaErrorCapturedEvent'
        - 'CUDA error: CUDA_ERROR_CAPTURED_EVENT'
      no_match: ['Capturing CUDA graphs: 100%']
  - id: cuda-launch-timeout # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'launch timed out'
      - 'cudaErrorLaunchTimeout|CUDA_ERROR_LAUNCH_TIMEOUT'
    set: {error: launch-timeout}
    examples:
      match:
        - 'CUDA error: the launch timed out and was terminated'
        - 'CUDA error: cudaErrorLaunchTimeout'
        - 'CUDA error: CUDA_ERROR_LAUNCH_TIMEOUT'
  - id: cuda-launch-failed
    event: cuda_error
    pattern:
      - 'unspecified launch failure'
      - 'an illegal instruction was'
      - 'hardware stack error'
      - 'invalid program counter'
      - 'cudaError(?:LaunchFailure|IllegalInstruction|HardwareStackError|InvalidPc)'
      - 'CUDA_ERROR_(?:LAUNCH_FAILED|ILLEGAL_INSTRUCTION|HARDWARE_STACK_ERROR|INVALID_PC)'
      # cuda-gdb
      - 'Warp (?:Illegal Instruction|Invalid PC|(?:Hardware|User) Stack Overflow)'
    set: {error: launch-failed}
    examples:
      match:
        - 'CUDA error: unspecified launch failure'
        - 'CUDA error: an illegal instruction was encountered'
        - 'CUDA error: hardware stack error'
        - 'CUDA error: invalid program counter'
        - 'CUDA error: cudaErrorLaunchFailure'
        - 'CUDA error: cudaErrorIllegalInstruction'
        - 'CUDA error: cudaErrorHardwareStackError'
        - 'CUDA error: cudaErrorInvalidPc'
        - 'CUDA error: CUDA_ERROR_LAUNCH_FAILED'
        - 'CUDA error: CUDA_ERROR_ILLEGAL_INSTRUCTION'
        - 'CUDA error: CUDA_ERROR_HARDWARE_STACK_ERROR'
        - 'CUDA error: CUDA_ERROR_INVALID_PC'
        - 'CUDA Exception: Warp Illegal Instruction'
        - 'CUDA Exception: Warp User Stack Overflow'
  - id: cuda-ecc # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - '(?i)uncorrectable ECC error (?:encountered|detected)'
      - 'cudaErrorECCUncorrectable|CUDA_ERROR_ECC_UNCORRECTABLE'
    set: {error: ecc}
    examples:
      match:
        - 'CUDA error: uncorrectable ECC error encountered'
        - 'CUDA error: cudaErrorECCUncorrectable'
        - 'CUDA error: CUDA_ERROR_ECC_UNCORRECTABLE'
  - id: cuda-nvlink # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'uncorrectable NVLink error'
      - 'Invalid access of peer GPU memory over nvlink'
      - 'cudaError(?:NvlinkUncorrectable|Contained)'
      - 'CUDA_ERROR_(?:NVLINK_UNCORRECTABLE|CONTAINED)'
    set: {error: nvlink}
    examples:
      match:
        - 'CUDA error: uncorrectable NVLink error detected during the execution'
        - 'CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error'
        - 'CUDA error: cudaErrorNvlinkUncorrectable'
        - 'CUDA error: cudaErrorContained'
        - 'CUDA error: CUDA_ERROR_NVLINK_UNCORRECTABLE'
        - 'CUDA error: CUDA_ERROR_CONTAINED'
  - id: cuda-no-kernel-image # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'no kernel image is available'
      - 'invalid device function'
      - 'device kernel image is invalid'
      - 'CUDA error: named symbol not found'
      - 'cudaError(?:NoKernelImageForDevice|InvalidDeviceFunction)'
      - 'CUDA_ERROR_NO_BINARY_FOR_GPU|hipErrorNoBinaryForGpu'
    set: {error: no-kernel-image}
    examples:
      match:
        - 'CUDA error: no kernel image is available for execution on the device'
        - 'CUDA error: invalid device function'
        - 'CUDA error: device kernel image is invalid'
        - 'RuntimeError: CUDA error: named symbol not found'
        - 'CUDA error: cudaErrorNoKernelImageForDevice'
        - 'CUDA error: cudaErrorInvalidDeviceFunction'
        - 'CUDA error: CUDA_ERROR_NO_BINARY_FOR_GPU'
        - 'CUDA error: hipErrorNoBinaryForGpu'
  - id: cuda-new-ptx
    event: cuda_error
    pattern:
      - 'PTX was compiled with an unsupported toolchain'
      - 'a PTX JIT compilation failed'
      - 'cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION'
      # ptxas
      - 'Unsupported \.version \d'
    set: {error: new-ptx}
    examples:
      match:
        - 'CUDA error: the provided PTX was compiled with an unsupported toolchain.'
        - 'CUDA error: a PTX JIT compilation failed'
        - 'CUDA error: cudaErrorUnsupportedPtxVersion'
        - 'CUDA error: CUDA_ERROR_UNSUPPORTED_PTX_VERSION'
        - 'ptxas fatal   : Unsupported .version 8.7; current version is ''8.4'''
  - id: cuda-old-driver
    event: cuda_error
    pattern:
      - '(?i)driver version is insufficient'
      - 'API call is not supported in the installed CUDA driver'
      - 'cudaErrorInsufficientDriver'
      # c10/cuda/CUDAFunctions.cpp
      - 'NVIDIA driver on your system is too old'
      # nvidia-container-cli
      - 'unsatisfied condition: cuda>='
      # Programs' own checks
      - 'CUDA driver .*(?:too old|is older than)'
    unless: 'older than the (?:ptxas|PTX compiler)'
    set: {error: old-driver}
    examples:
      match:
        - 'CUDA driver version is insufficient for CUDA runtime version'
        - 'CUDA error: API call is not supported in the installed CUDA driver'
        - 'CUDA error: cudaErrorInsufficientDriver'
        - 'The NVIDIA driver on your system is too old (found version 11040).'
        - 'nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.6'
        - 'The CUDA driver version is too old for this build'
      no_match:
        - 'The CUDA driver version is 12.2 which is older than the PTX compiler version (12.6.20).'
  - id: cuda-driver-mismatch
    event: cuda_error
    pattern:
      - 'unsupported display driver / cuda driver combination'
      - 'forward compatibility was attempted'
      - 'cudaError(?:SystemDriverMismatch|CompatNotSupported)'
      - 'CUDA_ERROR_(?:SYSTEM_DRIVER_MISMATCH|COMPAT_NOT_SUPPORTED)'
      # nvmlErrorString, pynvml, and the driver's Linux module
      - '(?i)driver/library version mismatch'
      - 'LibRmVersionMismatch'
      - 'RM has detected an NVML/RM version mismatch'
      - 'NVRM: API mismatch'
      # XLA's cuda_diagnostics.cc
      - 'kernel version [\d.]+ does not match DSO version'
    set: {error: driver-mismatch}
    examples:
      match:
        - 'Error 803: system has unsupported display driver / cuda driver combination'
        - 'Error 804: forward compatibility was attempted on non supported HW'
        - 'cudaErrorSystemDriverMismatch'
        - 'cudaErrorCompatNotSupportedOnDevice'
        - 'CUDA_ERROR_SYSTEM_DRIVER_MISMATCH'
        - 'CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE'
        - 'Failed to initialize NVML: Driver/library version mismatch'
        - 'pynvml.NVMLError_LibRmVersionMismatch'
        - 'RM has detected an NVML/RM version mismatch.'
        - 'NVRM: API mismatch: the client has the version 550.90.07, but'
        - 'kernel version 535.54.3 does not match DSO version 550.90.7'
  - id: cuda-no-device
    event: cuda_error
    pattern:
      - 'no CUDA-capable device'
      - 'cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE'
      # PyTorch's c10/cuda/CUDAFunctions.cpp, serialization.py and ProcessGroupNCCL.cpp
      - 'No (?:CUDA|HIP) GPUs are available'
      - 'Found no NVIDIA driver'
      - 'CUDA driver initialization failed'
      - 'torch\.cuda\.is_available\(\) is False'
      - 'only supported with GPUs, no GPUs found'
      # nvidia-smi, NVML and Docker
      - 'couldn.t communicate with the NVIDIA driver'
      - '^No devices were found'
      - '[Dd]river [Nn]ot [Ll]oaded'
      - 'Failed to initialize NVML: (?:Unknown Error|GPU access blocked)'
      - 'could not select device driver'
      # Lightning's accelerator_connector.py and device_parser.py
      - 'No supported gpu backend found'
      - 'your machine only has: \[\]'
      # XLA, JAX's xla_bridge.py, and TensorFlow's colocation_graph.cc
      - 'No visible GPU devices'
      - 'Unknown backend:? .?(?:gpu|cuda)'
      - 'Unable to initialize backend .cuda.: (?:FAILED_PRE|$)'
      - 'was explicitly assigned to /device:GPU.* but available devices'
      # vLLM, Numba, Stable Diffusion's web UI and YOLOv5
      - 'Failed to infer device type'
      - 'CUDA driver library cannot be found'
      - 'Torch is not able to use GPU'
      - 'CUDA unavailable, invalid device'
      # The own checks of Accelerate, Transformers, DeepSpeed and many scripts
      - 'CUDA is not available'
      - 'No GPU (?:found|available|detected)'
      - 'Error: .*\bCUDA (?:not available|is required)'
    set: {error: no-device}
    examples:
      match:
        - 'CUDA error: no CUDA-capable device is detected'
        - 'RuntimeError: cudaErrorNoDevice'
        - 'RuntimeError: CUDA_ERROR_NO_DEVICE'
        - 'RuntimeError: No CUDA GPUs are available'
        - 'RuntimeError: No HIP GPUs are available'
        - 'RuntimeError: Found no NVIDIA driver on your system.'
        - 'RuntimeError: CUDA driver initialization failed, you might not have a CUDA gpu.'
        - 'RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False.'
        - 'ValueError: ProcessGroupNCCL is only supported with GPUs, no GPUs found!'
        - 'NVIDIA-SMI has failed because it couldn''t communicate with the NVIDIA driver.'
        - 'No devices were found'
        - 'pynvml.NVMLError_DriverNotLoaded: Driver Not Loaded'
        - 'Failed to initialize NVML: Unknown Error'
        - 'docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'
        - 'MisconfigurationException: No supported gpu backend found!'
        - ' But your machine only has: []'
        - 'FAILED_PRECONDITION: No visible GPU devices.'
        - 'RuntimeError: Unknown backend: ''gpu'' requested, but no platforms that are instances of gpu are present.'
        - 'RuntimeError: Unable to initialize backend ''cuda'': FAILED_PRECONDITION'
        - 'MatMul was explicitly assigned to /device:GPU:0 but available devices are [ /device:CPU:0 ]'
        - 'RuntimeError: Failed to infer device type'
        - 'RuntimeError: CUDA driver library cannot be found'
        - 'RuntimeError: Torch is not able to use GPU'
        - 'AssertionError: CUDA unavailable, invalid device 0 requested'
        - 'RuntimeError: CUDA is not available'
        - 'RuntimeError: No GPU found'
        - 'RuntimeError: No GPU available'
        - 'RuntimeError: No GPU detected'
        - 'RuntimeError: CUDA not available'
  - id: cuda-stub-driver # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'CUDA driver is a stub library'
      - 'cudaErrorStubLibrary|CUDA_ERROR_STUB_LIBRARY'
    set: {error: stub-driver}
    examples:
      match:
        - 'CUDA error: CUDA driver is a stub library'
        - 'CUDA error: cudaErrorStubLibrary'
        - 'CUDA error: CUDA_ERROR_STUB_LIBRARY'
  - id: cuda-device-busy # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'busy or unavailable'
      - 'exclusive-thread device already in use'
      - 'MPS client failed to connect'
      - 'cudaErrorDevicesUnavailable|CUDA_ERROR_DEVICE_UNAVAILABLE'
    set: {error: device-busy}
    examples:
      match:
        - 'CUDA error: CUDA-capable device(s) is/are busy or unavailable'
        - 'CUDA error: exclusive-thread device already in use by a different thread'
        - 'CUDA error: MPS client failed to connect to the MPS control daemon or the MPS server'
        - 'CUDA error: cudaErrorDevicesUnavailable'
        - 'CUDA error: CUDA_ERROR_DEVICE_UNAVAILABLE'
  - id: cuda-invalid-device
    event: cuda_error
    pattern:
      - '(?i)invalid device ordinal'
      - 'cudaErrorInvalidDevice\b|CUDA_ERROR_INVALID_DEVICE'
      # PyTorch's cuda/__init__.py, CUDAContext.cpp and serialization.py
      - 'AssertionError: Invalid device id'
      - 'device >= 0 && device < num_gpus'
      - 'deserialize object on CUDA device \d+ but'
      # Lightning's device_parser.py, YOLOv5, and vLLM's ray_utils.py
      - 'You requested (?:gpu|GPUs): \['
      - 'Invalid CUDA .--device'
      - 'number of required GPUs exceeds'
      - 'nvidia-container-cli: device error: ' # libnvidia-container
    set: {error: invalid-device}
    examples:
      match:
        - 'CUDA error: invalid device ordinal'
        - 'CUDA error: cudaErrorInvalidDevice'
        - 'CUDA error: CUDA_ERROR_INVALID_DEVICE'
        - 'AssertionError: Invalid device id'
        - 'RuntimeError: device >= 0 && device < num_gpus INTERNAL ASSERT FAILED'
        - 'RuntimeError: Attempting to deserialize object on CUDA device 3 but torch.cuda.device_count() is 1.'
        - 'MisconfigurationException: You requested gpu: [0, 1]'
        - 'AssertionError: Invalid CUDA ''--device 1'' requested'
        - 'ValueError: The number of required GPUs exceeds the total number of available GPUs in the placement group.'
        - {log: "nvidia-container-cli: device error: 4: unknown device", verdict: setup.no-device}
  - id: cuda-system-not-ready # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'system not yet initialized'
      - 'cudaErrorSystemNotReady|CUDA_ERROR_SYSTEM_NOT_READY'
    set: {error: system-not-ready}
    examples:
      match:
        - 'CUDA error: system not yet initialized'
        - 'CUDA error: cudaErrorSystemNotReady'
        - 'CUDA error: CUDA_ERROR_SYSTEM_NOT_READY'
  - id: cuda-shutting-down # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - 'driver shutting down'
      - 'cudaErrorCudartUnloading|CUDA_ERROR_DEINITIALIZED'
    set: {error: shutting-down}
    examples:
      match:
        - 'CUDA error: driver shutting down'
        - 'CUDA error: cudaErrorCudartUnloading'
        - 'CUDA error: CUDA_ERROR_DEINITIALIZED'
  - id: cuda-not-initialized # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - '(?i:cuda|\.cu|\.cpp|status).*\binitialization error'
      - 'cudaErrorInitializationError|CUDA_ERROR_NOT_INITIALIZED'
    unless: 'nvidia-container-cli|NVML'
    set: {error: not-initialized}
    examples:
      match:
        - 'CUDA error: initialization error'
        - 'CUDA error: cudaErrorInitializationError'
        - 'CUDA error: CUDA_ERROR_NOT_INITIALIZED'
      no_match:
        - 'nvidia-container-cli: cuda: initialization error'
  - id: cuda-not-supported # cudaGetErrorString and cudaGetErrorName
    event: cuda_error
    pattern:
      - '(?i:cuda).*operation not supported'
      - 'cudaErrorNotSupported|CUDA_ERROR_NOT_SUPPORTED'
    set: {error: not-supported}
    examples:
      match:
        - 'CUDA error: operation not supported'
        - 'CUDA error: cudaErrorNotSupported'
        - 'CUDA error: CUDA_ERROR_NOT_SUPPORTED'
  - id: cuda-unknown
    event: cuda_error
    pattern:
      - '(?i:cuda (?:runtime |driver )?(?:error|failure)).{0,12}unknown error'
      - 'cudaErrorUnknown|CUDA_ERROR_UNKNOWN'
      # c10/cuda/CUDAFunctions.cpp, and XLA
      - 'CUDA unknown error'
      - 'failed call to cuInit'
    set: {error: unknown}
    examples:
      match:
        - 'CUDA error: unknown error'
        - 'CUDA error: cudaErrorUnknown'
        - 'CUDA error: CUDA_ERROR_UNKNOWN'
        - 'CUDA unknown error - this may be due to an incorrectly set up environment'
        - 'failed call to cuInit: UNKNOWN ERROR (303)'
  - id: cuda-code
    event: cuda_error
    pattern:
      # Programs' own checks, which print the number
      - '(?i)\bcuda(?: runtime| driver| rt| api)? ?(?:error|failure|err|status)(?: code)?\W{1,4}(?P<code>[1-9]\d{0,2})\b'
      - '(?i)\b(?:cuda[A-Z]\w+|cuInit|cuMem\w+|cuCtx\w+)(?:\(.*\))? (?:failed|returned)(?: with)?(?: error| code| status)*\W{1,4}(?P<code>[1-9]\d{0,2})\b'
      - '(?i:CUDA) initialization failure with error:? (?P<code>[1-9]\d{0,2})\b' # TensorRT's manual
    unless: '(?i)out of memory|MemoryAllocation|cupti'
    examples:
      match:
        - 'CUDA error 700 at step.cu:40'
        - 'cudaGetDeviceCount returned 35'
        - {log: "[TRT] [W] CUDA initialization failure with error: 35. Please check the CUDA installation\nTraceback (most recent call last):\n  File \"train.py\", line 9, in <module>\nTypeError: pybind11::init(): factory function returned nullptr", verdict: setup.driver-mismatch}
      no_match: ['CUDA error 0', 'cuda version 12']
  - id: cuda-status-number
    event: cuda_error
    pattern:
      - '(?:CUDA |checkCudaErrors\(\) )(?:Driver |Runtime )?API error\W{1,3}0*(?P<code>[1-9]\d{0,2})\b' # helper_cuda_drvapi.h of CUDA's samples
      - '(?:CUDA|Cuda|cuda) (?:[Dd]river )?error\W{1,3}0+(?P<code>[1-9]\d{0,2})\b' # the same %04d in other programs
      - '(?:[Ff]ailed|[Ee]rror|returned)\b.{0,20}\b(?:CUresult|cudaError_t)\W{1,3}(?P<code>[1-9]\d{0,2})\b'
    unless: '(?i)out of memory|MemoryAllocation|cupti'
    examples:
      match:
        - {log: 'checkCudaErrors() Driver API error = 0716 from file <step.cpp>, line 40.', verdict: kernel.misaligned}
        - {log: 'CUDA driver error = 0700', verdict: kernel.illegal-address}
        - {log: 'launch failed with CUresult 701', verdict: kernel.launch-config}
      no_match: ['CUDA Driver API error = 0000', 'API error 429']
  - id: cuda-other
    event: cuda_error
    pattern:
      # c10's, NCCL's and most programs' own checks
      - '(?i)\bcuda (?:runtime |driver )?(?:error|failure)\b[: (]+\S'
      # Triton's backends/nvidia/driver.c
      - 'Triton Error \[CUDA\]: '
    unless: '(?i)out of memory|MemoryAlloc|_STATUS_|no error|error:? 0\b|success|unhandled cuda error'
    set: {error: other}
    examples:
      match:
        - 'RuntimeError: CUDA error: invalid resource handle'
        - 'RuntimeError: Triton Error [CUDA]: context is destroyed'
      no_match:
        - 'CUDA error: no error'

  - id: library-status
    event: library_error
    pattern:
      # The enumerators of the libraries' headers
      - '\b(?P<library>CUBLAS|CUDNN|CUSOLVER|CUSPARSE|CURAND)_STATUS_(?P<status>[A-Z_]{6,})'
      - '\b(?P<library>CUFFT)_(?P<status>INTERNAL_ERROR|EXEC_FAILED|ALLOC_FAILED|SETUP_FAILED|INVALID_[A-Z]+)'
      # XLA, TensorFlow and jaxlib
      - '(?i)(?:failed to|could not|unable to) (?:create|initialize) (?:an? )?(?P<library>cublas|cudnn|cusolver)(?:Lt)?\b'
      - '(?P<library>cuDNN|DNN|BLAS) (?:failed to initialize|library initialization failed)'
      - 'without (?P<library>BLAS|DNN) support'
      - 'gpu(?P<library>solver|blas)\w*Create.*failed'
      - '(?P<library>Blas) x?\w+ launch failed'
      - '(?P<library>cuDNN) launch failure'
      - 'No algorithm worked'
      # PyTorch's Conv_v7.cpp, Conv_v8.cpp and Exceptions.h
      - '(?i)Unable to find a valid (?P<library>cuDNN) algorithm'
      - '(?:FIND|GET) was unable to find an engine'
      - '(?i)(?P<library>cublas|cudnn|cusolver|cufft|cusparse)(?:Lt)? (?:runtime |internal )?(?:error|failure)\b'
      - 'cuDNN Frontend error'
      # bitsandbytes
      - 'cublasLt ran into an error'
      # PyTorch's kernels that use CUTLASS
      - 'Error: (?P<library>cutlass) cannot run'
      # XLA's conv_algorithm_picker.cc; as a warning, it falls back to a default
      - 'Failed to determine best (?P<library>cudnn) convolution algorithm for:'
    unless: 'Plan failed with a cudnnException|Unable to register|^\s*(?:if|case|return|#define)\b|Attempt(?:ed|ing) to run cuBLAS, but there was no current'
    details:
      - '_STATUS_(?:SUCCESS.*_STATUS_)?(?P<status>[A-Z_]{6,})'
      - '(?P<creating>(?i:creat|initiali[sz]ation failed|failed to initialize|not initialized|without (?:BLAS|DNN)|resource allocation failed))'
      - 'Memory usage: (?P<free>\d+) bytes free'
    within: 1
    examples:
      match:
        - 'RuntimeError: cuDNN error: CUDNN_STATUS_MAPPING_ERROR'
        - 'Failed to get convolution algorithm. This is probably because cuDNN failed to initialize'
        - 'InternalError: Blas GEMM launch failed : a.shape=(8, 4)'
        - 'RuntimeError: cuFFT error: CUFFT_INTERNAL_ERROR'
        - 'failed to create cublas handle: the resource allocation failed'
        - 'attempting to perform BLAS operation using StreamExecutor without BLAS support'
        - 'operation gpusolverDnCreate(&handle) failed: cuSolver internal error'
        - 'InternalError: cuDNN launch failure : input shape ([8,3,32,32])'
        - 'NotFoundError: No algorithm worked!'
        - 'RuntimeError: Unable to find a valid cuDNN algorithm to run convolution'
        - 'RuntimeError: GET was unable to find an engine to execute this computation'
        - 'RuntimeError: cublas runtime error : the GPU program failed to execute'
        - 'RuntimeError: cuDNN Frontend error: No valid execution plans built.'
        - 'Exception: cublasLt ran into an error!'
        - {log: "RuntimeError: cutlass cannot run, error 7", verdict: kernel.library}
        - 'XlaRuntimeError: UNKNOWN: Failed to determine best cudnn convolution algorithm for:'
      no_match: ['Unable to register cuDNN factory', 'Loaded cuDNN version 8902']
  - id: xid
    event: xid
    pattern:
      # The driver's Linux module
      - '(?i:xid) ?\((?:PCI:)?(?P<gpu>[0-9a-fA-F:.]+)[^)]*\): (?P<code>\d+)'
      # Kubernetes' device plugin, and other monitors
      - '\b(?:Xid|XID)(?:CriticalError: Xid| [Ee]rror)?[ =:]+(?P<code>\d+)\b'
    unless: '(?i)\bSXid|skipping|ignor'
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 31, pid=7, Ch 0000001b', 'XidCriticalError: Xid=79 on Device=GPU-0']
      no_match: ['NVRM: loading NVIDIA UNIX x86_64 Kernel Module  535.54.03']
