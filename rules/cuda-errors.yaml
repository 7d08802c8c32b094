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

messages:
  - id: cuda-illegal-address
    event: cuda_error
    pattern: '(?i)illegal memory access|cudaErrorIllegalAddress|CUDA_ERROR_ILLEGAL_ADDRESS|Illegal address during kernel|operation not supported on global/shared address space|Warp (?:Illegal|Out-of-range) Address|Memory access fault by GPU|illegal access to|[Ii]llegal [Aa]ddress error|Out-of-range Shared or Local Address|=========\s+Invalid __(?:global|shared|local)__ (?:read|write|atomic)|CUDA_EXCEPTION_(?:1|5|7|10|14)\b'
    set: {error: illegal-address}
  - id: cuda-assert
    event: cuda_error
    pattern: '(?i:device-side assert triggered)|cudaErrorAssert|CUDA_ERROR_ASSERT'
    set: {error: assert}
  - id: cuda-misaligned
    event: cuda_error
    pattern: '(?i:misaligned address)|cudaErrorMisalignedAddress|CUDA_ERROR_MISALIGNED_ADDRESS|Address 0x[0-9a-f]+ is misaligned|Misaligned Shared or Local'
    unless: 'by signal SIGBUS|runtime error: .* for type'
    set: {error: misaligned}
  - id: cuda-launch-config
    event: cuda_error
    pattern: 'invalid configuration argument|too many resources requested for launch|too many blocks in cooperative launch|cudaError(?:InvalidConfiguration|LaunchOutOfResources)|CUDA_ERROR_(?:LAUNCH_OUT_OF_RESOURCES|COOPERATIVE_LAUNCH_TOO_LARGE)|out of resource: \w+|uses too much shared data|cuLaunchKernel.*(?:CUDA_ERROR_INVALID_VALUE|invalid (?:value|argument))|work_element_count > 0'
    set: {error: launch-config}
  - id: triton-launch-refused # backends/nvidia/driver.c
    event: cuda_error
    pattern: 'Triton Error \[CUDA\]: invalid argument'
    set: {error: launch-config}
  - id: cuda-capture # errors 900 to 908, by their names and texts in CUDA 13
    event: cuda_error
    pattern:
      - 'operation not permitted when stream is capturing|operation failed due to a previous error during capture'
      - 'merge of separate capture sequences|capture was not ended in the same stream|capturing stream has unjoined work'
      - 'dependency created on uncaptured work|legacy stream depend on a capturing|event last recorded in a capturing stream|terminate a thread-local capture sequence'
      - 'cudaErrorStreamCapture[A-Z]|cudaErrorCapturedEvent|CUDA_ERROR_STREAM_CAPTURE_|CUDA_ERROR_CAPTURED_EVENT'
    unless: '^\s*Search for '
    set: {error: capture}
    examples:
      match:
        - 'CUDA error: operation not permitted when stream is capturing'
        - 'CUDA error: capturing stream has unjoined work'
        - 'CUDA error: dependency created on uncaptured work in another stream'
        - 'CUDA_ERROR_STREAM_CAPTURE_INVALIDATED'
      no_match: ['Capturing CUDA graphs: 100%']
  - id: cuda-launch-timeout
    event: cuda_error
    pattern: 'launch timed out|cudaErrorLaunchTimeout|CUDA_ERROR_LAUNCH_TIMEOUT'
    set: {error: launch-timeout}
  - id: cuda-launch-failed
    event: cuda_error
    pattern: 'unspecified launch failure|an illegal instruction was|hardware stack error|invalid program counter|cudaError(?:LaunchFailure|IllegalInstruction|HardwareStackError|InvalidPc)|CUDA_ERROR_(?:LAUNCH_FAILED|ILLEGAL_INSTRUCTION|HARDWARE_STACK_ERROR|INVALID_PC)|Warp Illegal Instruction'
    set: {error: launch-failed}
  - id: cuda-ecc
    event: cuda_error
    pattern: '(?i:uncorrectable ECC error (?:encountered|detected))|cudaErrorECCUncorrectable|CUDA_ERROR_ECC_UNCORRECTABLE'
    set: {error: ecc}
  - id: cuda-nvlink
    event: cuda_error
    pattern: 'uncorrectable NVLink error|Invalid access of peer GPU memory over nvlink|cudaError(?:NvlinkUncorrectable|Contained)|CUDA_ERROR_(?:NVLINK_UNCORRECTABLE|CONTAINED)'
    set: {error: nvlink}
  - id: cuda-no-kernel-image
    event: cuda_error
    pattern: 'no kernel image is available|invalid device function|device kernel image is invalid|cudaError(?:NoKernelImageForDevice|InvalidDeviceFunction)|CUDA_ERROR_NO_BINARY_FOR_GPU|hipErrorNoBinaryForGpu|CUDA error: named symbol not found'
    set: {error: no-kernel-image}
  - id: cuda-new-ptx
    event: cuda_error
    pattern: 'PTX was compiled with an unsupported toolchain|cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION|Unsupported \.version \d|a PTX JIT compilation failed'
    set: {error: new-ptx}
  - id: cuda-old-driver
    event: cuda_error
    pattern: '(?i:driver version is insufficient)|cudaErrorInsufficientDriver|NVIDIA driver on your system is too old|API call is not supported in the installed CUDA driver|unsatisfied condition: cuda>=|CUDA driver .*(?:too old|is older than)'
    unless: 'older than the (?:ptxas|PTX compiler)'
    set: {error: old-driver}
  - id: cuda-driver-mismatch
    event: cuda_error
    pattern: '(?i:driver/library version mismatch)|unsupported display driver / cuda driver combination|forward compatibility was attempted|cudaError(?:SystemDriverMismatch|CompatNotSupported)|CUDA_ERROR_(?:SYSTEM_DRIVER_MISMATCH|COMPAT_NOT_SUPPORTED)|NVRM: API mismatch|kernel version [\d.]+ does not match DSO version|LibRmVersionMismatch|RM has detected an NVML/RM version mismatch'
    set: {error: driver-mismatch}
  - id: cuda-no-device
    event: cuda_error
    pattern: 'no CUDA-capable device|cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE|No (?:CUDA|HIP) GPUs are available|Found no NVIDIA driver|couldn.t communicate with the NVIDIA driver|^No devices were found|[Dd]river [Nn]ot [Ll]oaded|could not select device driver|torch\.cuda\.is_available\(\) is False|only supported with GPUs, no GPUs found|No supported gpu backend found|your machine only has: \[\]|No visible GPU devices|CUDA driver initialization failed|Failed to infer device type|Torch is not able to use GPU|CUDA driver library cannot be found|CUDA is not available|CUDA unavailable, invalid device|No GPU (?:found|available|detected)|Error: .*\bCUDA (?:not available|is required)|Unknown backend:? .?(?:gpu|cuda)|Unable to initialize backend .cuda.: (?:FAILED_PRE|$)|was explicitly assigned to /device:GPU.* but available devices|Failed to initialize NVML: (?:Unknown Error|GPU access blocked)'
    set: {error: no-device}
  - id: cuda-stub-driver
    event: cuda_error
    pattern: 'CUDA driver is a stub library|cudaErrorStubLibrary|CUDA_ERROR_STUB_LIBRARY'
    set: {error: stub-driver}
  - id: cuda-device-busy
    event: cuda_error
    pattern: 'busy or unavailable|cudaErrorDevicesUnavailable|CUDA_ERROR_DEVICE_UNAVAILABLE|exclusive-thread device already in use|MPS client failed to connect'
    set: {error: device-busy}
  - id: cuda-invalid-device
    event: cuda_error
    pattern: '(?i:invalid device ordinal)|cudaErrorInvalidDevice\b|CUDA_ERROR_INVALID_DEVICE|AssertionError: Invalid device id|device >= 0 && device < num_gpus|deserialize object on CUDA device \d+ but|You requested (?:gpu|GPUs): \[|Invalid CUDA .--device|number of required GPUs exceeds'
    set: {error: invalid-device}
  - id: cuda-system-not-ready
    event: cuda_error
    pattern: 'system not yet initialized|cudaErrorSystemNotReady|CUDA_ERROR_SYSTEM_NOT_READY'
    set: {error: system-not-ready}
  - id: cuda-shutting-down
    event: cuda_error
    pattern: 'driver shutting down|cudaErrorCudartUnloading|CUDA_ERROR_DEINITIALIZED'
    set: {error: shutting-down}
  - id: cuda-not-initialized
    event: cuda_error
    pattern: '(?i:cuda|\.cu|\.cpp|status).*\binitialization error|cudaErrorInitializationError|CUDA_ERROR_NOT_INITIALIZED'
    unless: 'nvidia-container-cli|NVML'
    set: {error: not-initialized}
  - id: cuda-not-supported
    event: cuda_error
    pattern: '(?i:cuda).*operation not supported|cudaErrorNotSupported|CUDA_ERROR_NOT_SUPPORTED'
    set: {error: not-supported}
  - id: cuda-unknown
    event: cuda_error
    pattern: 'CUDA unknown error|(?i:cuda (?:runtime |driver )?(?:error|failure)).{0,12}unknown error|cudaErrorUnknown|CUDA_ERROR_UNKNOWN|failed call to cuInit'
    set: {error: unknown}
  - id: cuda-code
    event: cuda_error
    pattern: '(?i)\bcuda(?: runtime| driver| rt| api)? ?(?:error|failure|err|status)(?: code)?\W{1,4}(?P<code>[1-9]\d{0,2})\b|\b(?:cuda[A-Z]\w+|cuInit|cuMem\w+|cuCtx\w+)(?:\(.*\))? (?:failed|returned)(?: with)?(?: error| code| status)*\W{1,4}(?P<code2>[1-9]\d{0,2})\b'
    unless: '(?i)out of memory|MemoryAllocation|cupti'
    examples:
      match: ['CUDA error 700 at step.cu:40', 'cudaGetDeviceCount returned 35']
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
    pattern: '(?i)\bcuda (?:runtime |driver )?(?:error|failure)\b[: (]+\S|Triton Error \[CUDA\]: '
    unless: '(?i)out of memory|MemoryAlloc|_STATUS_|no error|error:? 0\b|success|unhandled cuda error'
    set: {error: other}

  - id: library-status
    event: library_error
    pattern:
      - '\b(?P<library>CUBLAS|CUDNN|CUSOLVER|CUSPARSE|CURAND)_STATUS_(?P<status>[A-Z_]{6,})|\b(?P<library2>CUFFT)_(?P<status2>INTERNAL_ERROR|EXEC_FAILED|ALLOC_FAILED|SETUP_FAILED|INVALID_[A-Z]+)'
      - '(?i:(?:failed to|could not|unable to) (?:create|initialize) (?:an? )?(?P<library>cublas|cudnn|cusolver)(?:Lt)?\b)|(?P<library2>cuDNN|DNN|BLAS) (?:failed to initialize|library initialization failed)|without (?P<library3>BLAS|DNN) support|gpu(?P<library4>solver|blas)\w*Create.*failed'
      - '(?P<library>Blas) x?\w+ launch failed|(?P<library2>cuDNN) launch failure|(?i:Unable to find a valid (?P<library3>cuDNN) algorithm)|(?:FIND|GET) was unable to find an engine|(?i:(?P<library4>cublas|cudnn|cusolver|cufft|cusparse)(?:Lt)? (?:runtime |internal )?(?:error|failure)\b)|cublasLt ran into an error|No algorithm worked|cuDNN Frontend error'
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
      no_match: ['Unable to register cuDNN factory', 'Loaded cuDNN version 8902']
  - id: xid
    event: xid
    pattern: '(?i:xid) ?\((?:PCI:)?(?P<gpu>[0-9a-fA-F:.]+)[^)]*\): (?P<code>\d+)|\b(?:Xid|XID)(?:CriticalError: Xid| [Ee]rror)?[ =:]+(?P<code2>\d+)\b'
    unless: '(?i)\bSXid|skipping|ignor'
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 31, pid=7, Ch 0000001b', 'XidCriticalError: Xid=79 on Device=GPU-0']
      no_match: ['NVRM: loading NVIDIA UNIX x86_64 Kernel Module  535.54.03']
