# What profilers print. rules/profiler.yaml judges it, and CUPTI's results are in rules/cupti.yaml.
# "Strings" are those of nvprof 12.9, ncu and nsys 2026.1, compute-sanitizer 13.2, PyTorch 2.11 and 2.16, and JAX's
# CUDA plugin. The first message that fits a line decides, so each tool's catch-all comes last. A few patterns are for
# the wordings of older releases, which those strings no longer have.

events:
  profiler_attached:
    tool: text = choose(text, {{"NVPROF", "nvprof"}, {"PROF==", "ncu"}, {"(?i)nvbit", "NVBit"}, {".", "nsys"}})
  profiling_stage:
    stage: text # began, stopped, or report: the program has ended, and the tool writes its file
  profiler_error:
    signed_by_line: flag = true
    # permission, conflict, unsupported, library (libcupti cannot be loaded), crash, report (the tool failed to
    # write its file), or signal (the program died, and the tool only says so). Empty if the message does not tell.
    trouble: text
    tool: text

messages:
  # Strings, and NVBit's banner.
  - id: profiler-attached
    event: profiler_attached
    pattern:
      - '==\d+== NVPROF is profiling'
      - '^==PROF== (?:Connected|Profiling)'
      - 'NVBit \(NVidia Binary'
      - 'Generating .\S*nsys-report'
      - '^Capture range (?:started|ended) in'
      - 'Importer error status'
    examples:
      match:
        - '==12== NVPROF is profiling process 12, command: ./app'
        - '==PROF== Connected to process 12 (/w/app)'
        - '==PROF== Profiling "gemm" - 0: 0%'
        - '------------- NVBit (NVidia Binary Instrumentation Tool v1.7) Loaded --------------'
        - 'Generating ''/tmp/nsys-report-1a2b.qdstrm'''
        - 'Capture range started in the application.'
        - 'Capture range ended in the application.'
        - 'Importer error status: Importation failed.'

  # Strings; TensorFlow's dso_loader.cc; vLLM's start_profile.
  - id: profiling-began
    event: profiling_stage
    set: {stage: began}
    pattern:
      - 'opened (?:CUDA|dynamic) library (?:lib)?cupti'
      - 'Profiler session (?:initializing|started)'
      - 'Profiler found \d+ GPUs'
      - 'Completed Stage: Warm Up'
      - 'Starting profiler\.\.\.'
      - 'Capture range started in the application'
    examples:
      match:
        - 'successfully opened CUDA library libcupti.so.9.0 locally'
        - 'Successfully opened dynamic library cupti64_101.dll'
        - 'Profiler session initializing.'
        - 'Profiler session started.'
        - 'Profiler found 2 GPUs'
        - 'Completed Stage: Warm Up'
        - 'Starting profiler...'
        - 'Capture range started in the application'

  # Strings; vLLM's stop_profile.
  - id: profiling-stopped
    event: profiling_stage
    set: {stage: stopped}
    pattern:
      - 'Profiler session (?:collecting data|tear down)'
      - 'Completed Stage: (?:Collection|Post Processing)'
      - 'CUPTI activity buffer flushed'
      - 'Stopping profiler\.\.\.'
      - 'Capture range ended in the application'
    examples:
      match:
        - 'Profiler session collecting data.'
        - 'Profiler session tear down.'
        - 'Completed Stage: Collection'
        - 'Completed Stage: Post Processing'
        - 'CUPTI activity buffer flushed'
        - 'Stopping profiler...'
        - 'Capture range ended in the application'

  # Strings.
  - id: profiler-writes-report
    event: profiling_stage
    set: {stage: report}
    pattern:
      - '^Generating .\S*\.qdstrm'
      - '^==\d+== Profiling (?:application|result):'
    examples:
      match:
        - 'Generating ''/tmp/nsys-report-1a2b.qdstrm'''
        - '==12== Profiling application: ./app'
        - '==12== Profiling result:'

  # Strings; nvperf's NVPA_Status; DCGM's errorString.
  - id: counters-refused
    event: profiler_error
    set: {trouble: permission}
    pattern:
      - 'ERR_NVGPUCTRPERM'
      - 'does not have permission to (?:profile|access NVIDIA GPU Perf)'
      - '^==ERROR== .*Insufficient(?:VGpu)?Permissions'
      - 'NVPA_STATUS_INSUFFICIENT_PRIVILEGE'
      - 'CUPTI needs? root access'
      - 'No permission to profile a vGPU'
      - '[Ii]nsufficient privileges?.*(?i:cupti|profil|GPU metrics)'
      - '(?i:cupti|profil|GPU.metrics).*[Ii]nsufficient privilege'
      - 'Error.*Host engine is running as non-root'
      - 'NVPA_STATUS_PROFILING_NOT_ALLOWED'
    unless: 'If you see CUPTI_ERROR'
    examples:
      match:
        - '==ERROR== ERR_NVGPUCTRPERM - The user does not have permission'
        - 'The user does not have permission to profile on the target device.'
        - 'The user does not have permission to access NVIDIA GPU Performance Counters'
        - '==ERROR== InsufficientPermissions'
        - '==ERROR== InsufficientVGpuPermissions'
        - 'NVPA_STATUS_INSUFFICIENT_PRIVILEGE'
        - 'CUPTI needs root access'
        - 'No permission to profile a vGPU'
        - 'Insufficient privilege to run libcupti (you need root permission).'
        - 'Illegal --gpu-metrics-devices usage. Insufficient privilege'
        - 'Error setting watches. Result: Host engine is running as non-root'
        - 'NVPA_STATUS_PROFILING_NOT_ALLOWED'
        - 'PermissionDeniedError: CUPTI need root access!'
      no_match:
        - 'insufficient privileges to open the table'

  # Strings; nvperf's NVPA_Status; DCGM's errorString.
  - id: nvidia-tool-finds-another
    event: profiler_error
    set: {trouble: conflict}
    pattern:
      - 'Another profiling tool is already active'
      - 'Already under profiling'
      - 'Another system-wide CUDA trace session'
      - 'A client is already subscribed to CUPTI'
      - 'NVPA_STATUS_RESOURCE_UNAVAILABLE'
      - 'driver resource was unavailable'
      - '^==ERROR== .*ResourceUnavailable'
      - 'the hardware resource is busy'
      - 'more than one instances of nvprof'
      - 'Another nvprof instance is already running'
      - '[Cc]ounters? (?:are|is) (?:already )?in use'
      - 'affected resource is in use'
    examples:
      match:
        - 'Another profiling tool is already active'
        - 'Already under profiling'
        - 'Another system-wide CUDA trace session'
        - 'A client is already subscribed to CUPTI'
        - 'NVPA_STATUS_RESOURCE_UNAVAILABLE'
        - '==ERROR== Profiling failed because a driver resource was unavailable.'
        - '==ERROR== ResourceUnavailable'
        - '======== Error: the hardware resource is busy'
        - '======== Error: more than one instances of nvprof'
        - '======== Error: Another nvprof instance is already running'
        - 'The counters are already in use'
        - 'The requested operation could not be completed because the affected resource is in use'

  # Strings; torch/autograd/profiler.py, jax/_src/profiler.py, TensorFlow's profiler_v2.py, and cudaGetErrorString.
  - id: framework-finds-another
    event: profiler_error
    set: {trouble: conflict}
    pattern:
      - 'Profiler is already (?:enabled|running|active|started)'
      - 'disable (?:Kineto )?profiler when it.s not running'
      - '[Aa]nother profil(?:er|ing) (?:session )?(?:is )?(?:already )?(?:running|active)'
      - 'A profiling session is already running'
      - 'Profile has already been started'
      - 'Only one profile may be run'
      - 'Only one profiler server can be active'
      - '[Pp]rofiler context manager is not reentrant'
      - 'because another CUPTI subscriber'
      - '[Mm]ultiple (?:CUPTI subscribers|subscribers.*(?i:cupti))'
      - 'profiler disabled while using external profiling tool'
      # torch/profiler/_cuspy, from PyTorch 2.16
      - 'could not subscribe as the sole subscriber'
      # cudaGetErrorString, and cuda-memcheck
      - 'CUDA error: profiler already (?:started|stopped)'
      - 'as some other tools is currently attached'
      - 'cudaErrorProfiler(?:AlreadySt(?:arted|opped)|Disabled)'
      # torch/autograd/profiler.py, Kineto and Proton
      - '(?:NVTX|ITT) annotation context manager is not reentrant'
      - 'CUPTI PM sampling is (?:already running|busy)'
      - 'Cannot add a session with the same profiler but a different mode'
    examples:
      match:
        - 'RuntimeError: Profiler is already enabled on this thread'
        - 'Profiler is already running'
        - 'Profiler is already active'
        - 'Profiler is already started'
        - 'RuntimeError: Can''t disable Kineto profiler when it''s not running'
        - 'AlreadyExistsError: Another profiler is running.'
        - 'Another profiling session active.'
        - 'A profiling session is already running'
        - 'Profile has already been started'
        - 'Only one profile may be run'
        - 'Only one profiler server can be active'
        - 'RuntimeError: Profiler context manager is not reentrant'
        - 'Cannot enable CUPTI tracer because another CUPTI subscriber (such as Nsight Systems or Nsight Compute) is active'
        - 'Multiple CUPTI subscribers are not supported'
        - 'multiple subscribers to CUPTI'
        - 'profiler disabled while using external profiling tool'
        - 'RuntimeError: cuspy could not subscribe as the sole subscriber'
        - 'RuntimeError: CUDA error: profiler already started'
        - '========= Internal Memcheck Error: Memcheck failed initialization as some other tools is currently attached.'
        - 'CUDARuntimeError: cudaErrorProfilerAlreadyStarted: profiler already started'
        - 'RuntimeError: NVTX annotation context manager is not reentrant'
        - 'RuntimeError: CUPTI PM sampling is already running'
        - 'RuntimeError: Cannot add a session with the same profiler but a different mode than existing sessions'
      no_match:
        - 'Skip enabling CUPTI tracer for this profiling session because an external CUPTI subscriber is active'
        - 'The topic has multiple subscribers'
        - 'Ignored request - profiler busy'

  # The loader; TensorFlow's dso_loader.cc; Paddle's dynamic_loader.cc; nvprof's strings. JAX's check of its
  # installation writes cuPTI.
  - id: cupti-not-loaded
    event: profiler_error
    set: {trouble: library}
    pattern:
      - 'CUPTI could not be loaded'
      - 'libcupti\S* .{0,12}not found'
      - '(?i:could ?n.t|could not|can ?not|failed to|unable to) (?:open|load|find|dlopen).{0,40}(?i:cupti)'
      - 'libcupti\S*: (?:cannot open|version)'
      - 'undefined symbol:? cupti'
      - 'in libcupti DSO'
      - 'unable to locate profiling library'
      - 'wrong version of profiling library'
      - 'path to CUPTI and CUDA Injection'
      # torch/profiler/_cuspy, from PyTorch 2.16
      - 'Cuspy requires (?:libcupti >=|CUPTI major version)'
      - 'libcupti is missing cupti\w+'
    unless: 'load cuPTI|JAX was unable to load cupti'
    examples:
      match:
        - 'CUPTI could not be loaded or symbol could not be found.'
        - 'libcupti.so.12 => not found'
        - 'Could not load dynamic library ''libcupti.so.11.2'''
        - 'Couldn''t open CUDA library libcupti.so.8.0'
        - 'Can not find library: libcupti.so'
        - 'Failed to dlopen libcupti.so'
        - 'Unable to load CUPTI'
        - 'libcupti.so.12: cannot open shared object file'
        - 'libcupti.so.12: version `libcupti.so.12'' not found'
        - 'undefined symbol: cuptiActivityEnable'
        - 'could not find cuptiActivityRegisterCallbacksin libcupti DSO'
        - '======== Error: unable to locate profiling library'
        - '======== Error: wrong version of profiling library'
        - '======== Error: path to CUPTI and CUDA Injection'
        - 'RuntimeError: Cuspy requires libcupti >= 130300; loaded libcupti.so.13 reports 130000'
        - 'RuntimeError: libcupti is missing cuptiActivityFlushAll; loaded libcupti.so.12'
      no_match:
        - 'RuntimeError: Unable to load cuPTI. Is it installed?'

  # Strings.
  - id: nvprof-does-not-fit
    event: profiler_error
    set: {trouble: unsupported, tool: nvprof}
    pattern:
      - 'nvprof is not supported on'
      - 'This version of nvprof doesn''t support'
      - 'GPU profiling skipped'
      - 'unified memory profiling failed'
      - 'unable to locate cuda driver library'
      - '== \w+: incompatible CUDA driver version'
      - '[Uu]nified Memory Profiling (?:is not supported|failed)'
    examples:
      match:
        - '======== Error: nvprof is not supported on'
        - '======== Error: This version of nvprof doesn''t support'
        - '======== Error: GPU profiling skipped'
        - '======== Error: unified memory profiling failed'
        - '======== Error: unable to locate cuda driver library'
        - '======== Error: incompatible CUDA driver version.'
        - '==12== Warning: Unified Memory Profiling is not supported on this device.'
        - 'Unified Memory Profiling failed'

  # Strings of ncu, nsys, compute-sanitizer and XLA; DCGM's errorString.
  - id: tool-does-not-fit
    event: profiler_error
    set: {trouble: unsupported}
    pattern:
      - '[Pp]rofiling (?:is|are) not supported (?:on|for|with)'
      - 'ERR_NV(?:CMP)?GPU\b'
      - '^==ERROR== .*(?:InsufficientDriverVersion|LibraryInvalidVersion|LibraryNotLoaded)'
      - '^==ERROR== .*Unsupported(?:Gpu|Sku|\w+Configuration)'
      - '^==ERROR== .*[Ii]nsufficient driver version'
      - 'driver is not compatible with Nsight'
      - 'Nsight Compute cannot run in a secure'
      - 'Nsight Compute failed to connect to the CUDA driver'
      - 'Nsight Compute .*(?:not |in)compatible'
      - 'driver version .* is not supported by this build of Nsight'
      - 'Incompatible CUDA driver version\. Please'
      - 'None of the installed GPUs are supported'
      - 'CUDA tracing is not supported on'
      - 'CUPTI not supported'
      - 'Device not supported\. Please refer'
      - 'Error setting watches.*not currently loaded'
      - '^==ERROR== .*(?:not supported for profiling|Profiling during a stream capture|Profiling not allowed on VGpu|PM [Ss]ampling is not supported)'
      - 'Some GPUs are not supported'
      - 'Concurrent GPU Metrics sampling within a single MIG enabled GPU is not supported'
      # nvperf's NVPA_Status, Kineto, and PyTorch 1's profiler.py
      - 'NVPA_STATUS_(?:UNSUPPORTED_GPU|INSUFFICIENT_DRIVER_VERSION|(?:VIRTUALIZED_DEVICE_)?NOT_SUPPORTED)'
      - 'CUPTI PM sampling requires a GPU that supports'
      - 'Requested Kineto profiling but Kineto is not available'
    unless: 'Not collecting DCP metrics|CPU profiling is not'
    examples:
      match:
        - '==ERROR== Profiling is not supported on device 0.'
        - '==ERROR== Profiling is not supported with Multi-Process Server (MPS) enabled on device 0.'
        - 'Error setting watches. Result: Profiling is not supported for this group of GPUs or GPU'
        - 'CDP tracing and profiling are not supported on devices with compute capability 7.0 and later.'
        - '==ERROR== ERR_NVGPU - The GPU is not supported'
        - '==ERROR== ERR_NVCMPGPU'
        - '==ERROR== InsufficientDriverVersion'
        - '==ERROR== LibraryInvalidVersion'
        - '==ERROR== LibraryNotLoaded'
        - '==ERROR== UnsupportedGpu'
        - '==ERROR== UnsupportedSku'
        - '==ERROR== UnsupportedMpsConfiguration'
        - '==ERROR== Failed to allocate buffer. Insufficient driver version.'
        - '==ERROR== driver is not compatible with Nsight'
        - '==ERROR== Nsight Compute cannot run in a secure'
        - '==ERROR== Nsight Compute failed to connect to the CUDA driver (stub libcuda.so[.1] on path?).'
        - '==ERROR== Nsight Compute is not compatible with this driver'
        - 'Installed CUDA driver version (13.2) is not supported by this build of Nsight Systems.'
        - 'Incompatible CUDA driver version. Please'
        - 'None of the installed GPUs are supported'
        - 'CUDA tracing is not supported on'
        - 'CUPTI not supported'
        - '========= Error: Device not supported. Please refer to the "Supported Devices" section'
        - 'Error setting watches. Result: This request is serviced by a module of DCGM that is not currently loaded'
        - {log: "==ERROR== Graph kernel nodes which are device-updatable are not supported for profiling.\n==ERROR== Failed to profile \"gemm\" in process 12", verdict: profiler.unsupported, says: CUDA graph}
        - {log: "Illegal --gpu-metrics-devices usage.\nSome GPUs are not supported:\n	GPU 0 - Unsupported architecture", verdict: profiler.unsupported}
        - 'Concurrent GPU Metrics sampling within a single MIG enabled GPU is not supported'
        - {log: "NVPW_CUDA_LoadDriver failed with error NVPA_STATUS_INSUFFICIENT_DRIVER_VERSION", verdict: profiler.unsupported}
        - 'RuntimeError: CUPTI PM sampling requires a GPU that supports it'
        - 'AssertionError: Requested Kineto profiling but Kineto is not available,'
      no_match:
        - 'Not collecting DCP metrics: Profiling is not supported for this group of GPUs or GPU'

  # Strings: any other ending of the program. ncu gives a signal's number as if it were an exit code.
  - id: program-ended-under-tool
    event: exit_status
    pattern:
      - '== Error: Application received signal (?:(?P<signal_number>[129]|15)|(?P<exit_code>129|130|137|143))\b'
      - '== Error: Application returned non-zero code (?P<exit_code>\d+)'
      - '^==ERROR== The application returned an error code \((?P<exit_code>\d+)\)'
    unless: 'error code \((?:6|11|134|139)\)'
    examples:
      match:
        - {log: '======== Error: Application received signal 9', verdict: host-oom.killed}
        - '======== Error: Application received signal 143'
        - '======== Error: Application returned non-zero code 1'
        - {log: '==ERROR== The application returned an error code (9).', verdict: unknown}

  # Strings. The numbers are those of the faults, with and without the 128 that a shell adds.
  - id: program-died-under-tool
    event: profiler_error
    set: {trouble: signal}
    pattern:
      - '== Error: Application received signal (?:[4678]|11|13[24569])\b'
      - '^==ERROR== The application returned an error code \((?:6|11|134|139)\)'
      - '[Tt]arget application terminated with signal (?:[4678]|11)\b'
      - '^========= Error: process didn.t terminate successfully'
    examples:
      match:
        - '======== Error: Application received signal 139'
        - '==12== Error: Application received signal 11'
        - '==ERROR== The application returned an error code (11).'
        - 'Target application terminated with signal 11'
        - '========= Error: process didn''t terminate successfully'
      no_match:
        - '======== Error: Application received signal 15'
        - '==ERROR== The application returned an error code (1).'

  # Strings.
  - id: nvprof-failed
    event: profiler_error
    set: {trouble: crash, tool: nvprof}
    pattern:
      - '== Error: Internal profiling error'
      - '== Error: (?:CUDA profiling error|internal error|failed to communicate with app)'
    unless: 'error \d+:3[59]\b'
    examples:
      match:
        - '==12== Error: Internal profiling error 4055:34.'
        - '======== Error: CUDA profiling error.'
        - '======== Error: internal error'
        - '======== Error: failed to communicate with application being profiled'

  # Strings.
  - id: ncu-report-failed
    event: profiler_error
    set: {trouble: report, tool: ncu}
    pattern:
      - '^==ERROR== Failed (?:to create|to save the|writing to the) report'
    examples:
      match:
        - '==ERROR== Failed to create report file.'
        - '==ERROR== Failed to save the report to file a.ncu-rep'
        - '==ERROR== Failed writing to the report file.'

  # Strings.
  - id: ncu-failed
    event: profiler_error
    set: {trouble: crash, tool: ncu}
    pattern:
      - '^==ERROR== .*(?:LaunchFailed|ContextSaveFailed|CheckpointRestoreError)'
      - '^==ERROR== Failed to (?:prepare kernel|profile)'
      - '==PROF== Trying to shutdown target'
      - '^==ERROR== Profiling failed to complete'
    examples:
      match:
        - '==ERROR== LaunchFailed'
        - '==ERROR== ContextSaveFailed'
        - '==ERROR== CheckpointRestoreError'
        - '==ERROR== Failed to prepare kernel for profiling'
        - '==ERROR== Failed to profile "gemm" in process 12'
        - '==PROF== Trying to shutdown target'
        - '==ERROR== Profiling failed to complete, or the api debugger is not connected anymore'

  # Strings.
  - id: nsys-report-failed
    event: profiler_error
    set: {trouble: report, tool: nsys}
    pattern:
      - 'Importer error status: '
      - 'Import Failed with unexpected exception'
      - 'skipping importation of the QDSTRM'
      # QdstrmImporter, and the mangled class of an exception in its list of errors
      - 'Errors occurred while processing the raw events|Analysis failed with:'
      - 'Value: "N\w*QuadD\w+Exception'
    unless: 'Importation succeeded'
    examples:
      match:
        - 'Importer error status: Importation failed.'
        - 'Import Failed with unexpected exception'
        - 'skipping importation of the QDSTRM'
        - '**** Errors occurred while processing the raw events. ****'
        - '**** Analysis failed with:'
        - 'Value: "N5boost10wrapexceptIN11QuadDCommon16RuntimeExceptionEEE"'
      no_match:
        - 'Importer error status: Importation succeeded with non-fatal errors.'

  # Strings. QuadD is the name of its code.
  - id: nsys-failed
    event: profiler_error
    set: {trouble: crash, tool: nsys}
    pattern:
      - 'Agent launcher (?:failed|error|exceeded)'
      - 'Connection to Agent (?:is )?lost'
      - 'Communication with Agent failed'
      - 'Failed to probe the process \('
      - 'Session shuts down due to a fatal error'
      - 'QuadD\w*::\w*Exception'
      - 'FATAL ERROR: \S*QuadD'
      - 'Agent (?:(?:worker )?instance|spawn|connect) failed: '
    examples:
      match:
        - 'Agent launcher failed (timeout 30 sec).'
        - 'Agent launcher error: timeout'
        - 'Agent launcher exceeded its timeout of 30 sec.'
        - 'Connection to Agent lost. This is most likely a bug. Internal reason: ''End of file''.'
        - 'Connection to Agent is lost.'
        - 'Communication with Agent failed'
        - 'Failed to probe the process ('
        - 'Session shuts down due to a fatal error'
        - 'Dynamic exception type: boost::wrapexcept<QuadDCommon::RuntimeException>'
        - 'FATAL ERROR: /build/QuadD/Common/Time.cpp(20): Throw in function'
        - 'Agent spawn failed: Exit code 139'

  # Strings.
  - id: sanitizer-failed
    event: profiler_error
    set: {trouble: crash, tool: compute-sanitizer}
    pattern:
      - '^=+ Internal Sanitizer Error'
      # cuda-memcheck, which it replaces
      - '^=+ Internal Memcheck Error'
    examples:
      match:
        - '========= Internal Sanitizer Error: An unknown internal error has occurred'
        - '========= Internal Memcheck Error: Initialization failed'

  # glibc's assert in a tool's callback, and NVBit's own.
  - id: nvbit-failed
    event: profiler_error
    set: {trouble: crash, tool: NVBit}
    pattern:
      - 'nvbit_\w+.*Assertion .* failed'
      - 'ASSERT FAIL: \S*nvbit'
    examples:
      match:
        - 'app: trace.cu:90: void nvbit_at_ctx_init(CUcontext): Assertion `found'' failed.'
        - 'ASSERT FAIL: nvbit_imp.cpp:90: FAIL !(function)'

  # Strings, and glibc's assert. The JIT's profiling executor and its files are no profiler.
  - id: kineto-failed
    event: profiler_error
    set: {trouble: crash, tool: 'PyTorch''s profiler'}
    pattern:
      - 'INTERNAL ASSERT FAILED at \S*(?:profiler|kineto)'
      - '(?:[Kk]ineto|CuptiActivity|torch/csrc/profiler).*Assertion .* failed'
      - 'Got negative correlation id'
      - 'Profiler internal error: '
    examples:
      match:
        - 'RuntimeError: !stack.empty() INTERNAL ASSERT FAILED at "/pytorch/torch/csrc/autograd/profiler_python.cpp":983'
        - 'activity != nullptr INTERNAL ASSERT FAILED at "/kineto/a.cpp":9'
        - 'python: kineto/output.cpp:9: void f(): Assertion `p'' failed.'
        - 'CuptiActivityApi.cpp:9: Assertion `p'' failed.'
        - 'torch/csrc/profiler/util.cpp:9: Assertion `p'' failed.'
        - 'AssertionError: Got negative correlation id'
        - 'AssertionError: Profiler internal error: '
      no_match:
        - 'INTERNAL ASSERT FAILED at "/pytorch/torch/csrc/jit/runtime/profiling_graph_executor_impl.cpp":9'

  # glog's CHECK, on a condition that names CUPTI.
  - id: check-of-cupti-failed
    event: profiler_error
    set: {trouble: crash, tool: 'the framework''s profiler'}
    pattern:
      - 'Check failed: .*(?:[Cc]upti|CUPTI)'
    examples:
      match:
        - 'Check failed: cupti_tracer_->IsAvailable()'
        - 'Check failed: status == CUPTI_SUCCESS'

  # DCGM's errorString.
  - id: dcgm-failed
    event: profiler_error
    set: {tool: DCGM}
    pattern:
      - 'Profiling module returned an unrecoverable error'
      - 'profiling metrics cannot be collected in a single pass'
    unless: 'Not collecting DCP metrics'
    examples:
      match:
        - 'Error setting watches. Result: The third-party Profiling module returned an unrecoverable error'
        - 'The requested profiling metrics cannot be collected in a single pass'

  # Strings.
  - id: sanitizer-did-not-attach
    event: profiler_error
    set: {tool: compute-sanitizer}
    pattern:
      - 'terminated before first instrumented'
      - 'No attachable process found'
      - 'Unable to find injection library'
      - 'CUDA initialized before the Sanitizer'
      - 'Sanitizer injection library failed to initialize'
      - 'Failed to initialize (?:WDDM|mobile) debugger interface'
    examples:
      match:
        - '========= Error: Target application terminated before first instrumented'
        - '========= Error: No attachable process found'
        - '========= Error: Unable to find injection library'
        - '========= Error: CUDA initialized before the Sanitizer'
        - '========= Error: Sanitizer injection library failed to initialize'
        - '========= Error: Failed to initialize WDDM debugger interface.'
        - '========= Error: Failed to initialize mobile debugger interface.'
      no_match:
        - '========= ERROR SUMMARY: 0 errors'

  # Strings: how ncu and nvprof begin any error, and what nsys, Kineto and XLA say when they cannot start.
  - id: profiler-error
    event: profiler_error
    pattern:
      - '^==ERROR== '
      - '^==(?:\d+|====)== Error: '
      - 'injection (?:library )?initialization failed'
      - 'Failed to (?:spawn agent|connect to Agent)'
      - 'Failed to (?:start profiling|create profiler) session'
      - 'CUPTI initialization failed'
      - 'Cannot collect, profiler failed to start'
      - 'CUPTI not initialized'
      # TensorFlow's profiler_v2.py
      - 'Cannot export profiling results\. No profiler is running'
      # nvperf's NVPA_Status
      - '(?i:fail|error).*NVPA_STATUS_[A-RT-Z]'
    unless: 'application returned an error code|Application returned non-zero|Internal profiling|received signal|Sanitizer'
    examples:
      match:
        - '==ERROR== An error was reported by the driver'
        - '==12== Error: Cannot create profiling file: a.nvvp'
        - '======== Error: file I/O failed'
        - 'CUDA injection initialization failed.'
        - 'Common injection library initialization failed.'
        - 'Failed to spawn agent: Exit Code: 1'
        - 'Failed to connect to Agent: refused.'
        - 'Failed to start profiling session.'
        - 'Failed to create profiler session: no'
        - 'CUPTI initialization failed'
        - 'Cannot collect, profiler failed to start'
        - 'CUPTI not initialized'
        - 'UnavailableError: Cannot export profiling results. No profiler is running.'
        - 'NVPW_RawMetricsConfig_AddMetrics failed with error NVPA_STATUS_INVALID_ARGUMENT'
      no_match:
        - '======== Error: Application returned non-zero code 1'
        - 'if the error is not NVPA_STATUS_SUCCESS'
