causes:
  profiler.crash: A crash or hang inside a profiler, or brought on by one.
  profiler.conflict: Two profilers at once, or the counters are held by another tool such as DCGM.
  profiler.permission: The user may not read the GPU's performance counters.
  profiler.unsupported: The profiler does not fit the GPU, the driver or the toolkit.
  profiler: A profiler failed, and the evidence does not say why.

events:
  profiler_attached:
    tool: text = choose(text, {{"NVPROF", "nvprof"}, {"PROF==", "ncu"}, {"(?i)nvbit", "NVBit"}, {".", "nsys"}})
  profiling_began: {} # inside the framework
  cupti_error:
    code: number
    error: text = either(cupti_errors[code], "")

messages:
  - id: profiler-attached
    event: profiler_attached
    pattern: '==\d+== NVPROF is profiling|^==PROF== (?:Connected|Profiling)|NVBit \(NVidia Binary|Generating .\S*nsys-report|^Capture range started|Importer error status'
    examples: {match: ['==12== NVPROF is profiling process 12, command: ./app']}
  - id: profiling-began
    event: profiling_began
    pattern: '(?i:opened (?:CUDA|dynamic) library (?:lib)?cupti)|Profiler session started|Completed Stage: Warm Up|CUPTI activity buffer flushed'
    examples: {match: ['Profiler session started.']}
  - id: cupti-error
    event: cupti_error
    pattern: 'CUPTI_ERROR_(?P<error>[A-Z_]+)|\bcupti[A-Z]\w+.*(?:\) = |(?i:error|returned|status|code)[ :=]+)(?P<code>[1-9]\d{0,2})\b|(?i:cupti error:?) (?P<code2>[1-9]\d{0,2})\b'
    unless: 'If you see CUPTI_ERROR|ignored due to a previous error'

define:
  cupti_errors: |
    {[14] = "NOT_COMPATIBLE", [15] = "NOT_INITIALIZED", [26] = "HARDWARE_BUSY", [27] = "NOT_SUPPORTED",
     [33] = "VIRTUALIZED_DEVICE_NOT_SUPPORTED", [34] = "CUDA_COMPILER_NOT_COMPATIBLE",
     [35] = "INSUFFICIENT_PRIVILEGES", [36] = "OLD_PROFILER_API_INITIALIZED",
     [38] = "LEGACY_PROFILER_NOT_SUPPORTED", [39] = "MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED",
     [40] = "VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES", [41] = "CONFIDENTIAL_COMPUTING_NOT_SUPPORTED",
     [42] = "CMP_DEVICE_NOT_SUPPORTED", [43] = "MIG_DEVICE_NOT_SUPPORTED",
     [44] = "SLI_DEVICE_NOT_SUPPORTED", [45] = "WSL_DEVICE_NOT_SUPPORTED"}
  # A profiler that cannot start often only says so, and the job runs on without it.
  stopped_by: |
    function(event)
      if event.raised then return true end
      local failure = failure_after(event)
      return not went_on(event, 3) and not (failure.kind == "python_error" and failure.exists and failure.ordinary)
    end
  profiler_tools: |
    {{[[(^|[ /])nvprof( |$)|/libcuinj]], "nvprof"},
     {[[(^|[ /])nsys (profile|launch|nvprof)|/libToolsInjection]], "nsys"},
     {[[(^|[ /])(ncu|nv-nsight-cu-cli)( |$)|/libcuda-injection]], "ncu"},
     {[[(^|[ /])(compute-sanitizer|cuda-memcheck)( |$)|/libsanitizer-collection]], "compute-sanitizer"},
     {[[(?i)(LD_PRELOAD|CUDA_INJECTION64_PATH)=\S*nvbit]], "NVBit"},
     {[[(LD_PRELOAD|CUDA_INJECTION64_PATH)=\S*(cupti|[iI]njection)]], "the injected profiler"},
     {[[(^|[ /])(hpcrun|tau_exec|scorep)( |$)]], "the profiler"}}
  # The profiler that the job ran under, or "". A mapped libcupti is none: PyTorch always maps it.
  profiler: >-
    either(choose(job_command, profiler_tools),
      choose(first("crash", function(c) return c.from_shell end).text, profiler_tools),
      first("profiler_attached").exists and first("profiler_attached").tool or "",
      choose(first("process", function(p) return choose(p.modules, profiler_tools) ~= "" end).modules, profiler_tools),
      variable("NVPROF_ID") ~= "" and "nvprof" or "",
      variable("NSYS_PROFILING_SESSION_ID") ~= "" and "nsys" or "",
      capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$"))

shared:
  without-profiler: &without-profiler
    - when: tool == capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$")
      text: 'Run without the profiler: unset CUDA_INJECTION64_PATH.'
    - when: tool ~= capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$")
      text: Run without {tool}. If the crash goes away, it was the cause.
    - when: tool == "nvprof"
      text: >-
        Profile fewer steps: nvprof --profile-from-start off, with cudaProfilerStart() and
        cudaProfilerStop() around a few iterations. On Pascal and later GPUs, nsys replaces nvprof.
    - when: tool == "nsys"
      text: 'Profile less: nsys profile --trace=cuda,nvtx --capture-range=cudaProfilerApi, around a few steps.'
    - when: tool == "ncu"
      text: 'Profile a few kernels only: ncu --kernel-name NAME --launch-count 5.'
    - when: matches(tool, "CUPTI|PyTorch|TensorFlow")
      text: Profile a few steps only, with a schedule. Make sure that only one libcupti is on LD_LIBRARY_PATH.
    - Use the release of the profiler that matches the driver and the toolkit.
  driver-crash: &driver-crash {kind: crash, signal: SIGSEGV, stack: ['@libcuda.so.1', cuLaunchKernel@libcuda.so.1, step@app]}

rules:
  - id: fault-in-profiler
    cause: profiler.crash
    event: [crash, stack]
    when: blames_code and (culprit.kind == "profiler" or (in_cuda or culprit.name == "" or culprit.kind == "library" and not culprit.python) and has_kind(frames, "profiler"))
    let: {tool: 'either(profiler, frame_of_kind(frames, "profiler").tool)'}
    confidence: likely
    summary: The process crashed inside the profiler, {tool} ({what}){in_site == "" and "" or ", during a call" .. in_site}.
    fixes: *without-profiler
    examples:
      match:
        - events: [{kind: crash, signal: SIGSEGV, stack: ['@libcuinj64.so.8.0', cuStreamSynchronize@libcuda.so.1]}]
      no_match:
        - events: [*driver-crash]

  - id: driver-fault-under-profiler
    cause: profiler.crash
    event: [crash, stack]
    when: blames_code and in_cuda and profiler ~= ""
    let: {tool: profiler}
    confidence: likely
    summary: The process crashed inside CUDA ({what}) while {tool} was attached.
    evidence:
      - A profiler hooks every CUDA call, and a fault there is most often its doing. No frame proves it here.
      - when: top.kind == "" and has_kind(frames, "driver") and top.likely_module ~= frame_of_kind(frames, "driver").likely_module
        text: The innermost frames lie far from the driver's, so the driver had called out into another library.
    fixes: *without-profiler
    examples:
      match:
        - {events: [*driver-crash], facts: ['command=mpirun -np 2 /opt/cuda/bin/nvprof ./app']}
      no_match:
        - {events: [*driver-crash], facts: ['command=python parse_nvprof.py']}

  - id: profiler-reports-crash
    cause: profiler.crash
    pattern: '==\d+== Error: (?:Internal profiling error|Application received signal)|======== Error: (?:Application received signal|CUDA profiling error)|==PROF== Trying to shutdown target|==ERROR== (?:LaunchFailed|Failed to (?:prepare kernel|profile)|The application returned an error code \((?:6|11)\))|(?:nvbit_\w+|libkineto|[Kk]ineto\w*|CuptiActivity\w+|torch/csrc/profiler|profiler_kineto).*(?:Assertion .* failed|INTERNAL ASSERT FAILED)|INTERNAL ASSERT FAILED at \S*(?:profiler|kineto)|ASSERT FAIL: \S*nvbit|Agent launcher failed|QuadD\w*::\w*Exception|FATAL ERROR: \S*QuadD'
    unless: 'Internal profiling error \d+:(?:35|39)\b'
    let: {tool: 'either(profiler, choose(text, {{"nvbit", "NVBit"}, {"==(ERROR|PROF)", "ncu"}, {"^==", "nvprof"}, {"QuadD|Agent", "nsys"}}), "PyTorch''s profiler")'}
    when: raised or not went_on(event, 3)
    confidence: likely
    summary: The job failed inside or under the profiler, {tool}.
    fixes: *without-profiler
    examples:
      match: ['==12== Error: Internal profiling error 4055:34.', '======== Error: Application received signal 139']
      no_match: ['==12== NVPROF is profiling process 12, command: ./app']

  - id: crash-as-profiling-began
    cause: profiler.crash
    event: crash
    let:
      began: last("profiling_began", before(event))
      tool: either(profiler, framework == "pytorch" and "PyTorch's profiler" or "the framework's profiler")
    when: >-
      blames_code and not recorded and not seen("python_error", before(event)) and
      (site == no_frame and (profiler ~= "" or line - began.line <= 8 and progress - began.progress <= 1) or
       in_cuda and began.exists)
    confidence: possible
    summary: The process crashed ({what}) {profiler ~= "" and "under " .. profiler or "just after profiling began"}. No stack shows where.
    cite: began
    fixes: *without-profiler
    examples:
      match: ["Profiler session started.\nSegmentation fault (core dumped)"]
      no_match: ["Profiler session started.\nstep 1 loss 0.9\nstep 2 loss 0.8\nstep 3 loss 0.7\nSegmentation fault (core dumped)"]

  - id: no-permission-for-counters
    cause: profiler.permission
    pattern: 'ERR_NVGPUCTRPERM|does not have permission to (?:profile|access NVIDIA GPU Performance)|NVPA_STATUS_INSUFFICIENT_PRIVILEGE|Internal profiling error \d+:35\b|(?i:insufficient privileges?).*(?i:cupti|profil|GPU metrics)|(?i:cupti|profil|GPU.metrics).*(?i:insufficient privileges?)'
    unless: 'If you see CUPTI_ERROR'
    event: cupti_error
    when: (kind ~= "cupti_error" or matches(error, "PRIVILEGES")) and stopped_by(event)
    confidence: likely
    summary: The profiler may not read the GPU's performance counters.
    fixes:
      - Have an administrator load the nvidia module with NVreg_RestrictProfilingToAdminUsers=0.
      - Or profile as root; in a container, with --cap-add=SYS_ADMIN. A plain nsys trace needs no permission.
    examples:
      match: ['==ERROR== ERR_NVGPUCTRPERM - The user does not have permission', 'cuptiSubscribe: error 35']
      no_match: ['If you see CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, refer to the documentation']

  - id: two-profilers
    cause: profiler.conflict
    pattern: '(?i)profiler is already (?:enabled|running|active)|another (?:profiler|profiling (?:session|tool)) is (?:already )?(?:running|active)|profile has already been started|only one profile may be run|disable Kineto profiler when it.s not running|driver resource was unavailable|multiple (?:CUPTI )?subscribers|profiler disabled while using external profiling tool|already under profiling|counters? (?:are|is) (?:already )?in use|affected resource is in use|Internal profiling error \d+:39\b|NVPA_STATUS_RESOURCE_UNAVAILABLE'
    event: cupti_error
    when: (kind ~= "cupti_error" or matches(error, "MULTIPLE_SUBS|HARDWARE_BUSY|OLD_PROFILER|MAX_LIMIT")) and stopped_by(event)
    confidence: likely
    summary: Two profilers want the GPU at once{in_site}, and only one can have it.
    fixes:
      - when: matches(text, "(?i)resource|BUSY|in use")
        text: Pause DCGM while you profile, with dcgmi profile --pause, and see that nobody else profiles this GPU.
      - Use one at a time. Under nsys, ncu or nvprof, turn off the framework's own profiler, and do not nest its sessions.
    examples:
      match: ['AlreadyExistsError: Another profiler is running.', 'failed with error CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED (39)']
      no_match: ['Profiler session started.']

  - id: profiler-does-not-fit
    cause: profiler.unsupported
    pattern:
      - '(?i)(?:nvprof|profiling) is not supported on|GPU profiling skipped|path to CUPTI and CUDA Injection|unable to locate profiling library|unified memory profiling failed|Unified Memory Profiling is not supported|incompatible CUDA driver version|driver is not compatible with Nsight|Nsight Compute .*(?:not compatible|incompatible)|driver version .* is not supported by this build of Nsight|Device not supported\. Please refer|ERR_NVGPU -'
      - '(?i)(?:CUPTI|libcupti\S*) (?:could not be loaded|.{0,12}not found)|(?:could ?n.t|could not|cannot|can not|failed to|unable to) (?:open|load|find|dlopen).{0,40}cupti|libcupti\S*: (?:cannot open|version)|undefined symbol:? cupti|in libcupti DSO'
    event: cupti_error
    when: >-
      (kind ~= "cupti_error" or matches(error, "NOT_SUPPORTED|NOT_COMPATIBLE|INVALID_DEVICE|INVALID_CHIP") and not matches(error, "MULTIPLE")) and
      stopped_by(event) and not went_on(event, 1) and
      not (matches(text, "dlerror") and seen("load_failure", function(e) return not matches(e.library, "cupti") end) and not failure_after(event).exists)
    confidence: likely
    summary: >-
      {matches(text, "(?i)libcupti|cupti\\d|load|symbol|path to|locate") and "The profiler's library, libcupti, is missing or of another version" or
      "The profiler does not support this GPU or driver"}.
    fixes:
      - when: matches(text, "(?i)compute capability|skipped")
        text: nvprof ends with Volta. Use nsys profile for timelines, and ncu for kernels.
      - when: matches(text, "(?i)unified memory")
        text: Pass --unified-memory-profiling off.
      - when: matches(text, "(?i)libcupti|cupti\\d|load|symbol|path to|locate")
        text: Put the libcupti of the CUDA version that the program was built for on LD_LIBRARY_PATH. The toolkit has it in extras/CUPTI/lib64.
      - Use a release of the profiler that is as new as the GPU, and no newer than the driver.
    examples:
      match:
        - '======== Warning: nvprof is not supported on devices with compute capability 8.0 and higher.'
        - 'ImportError: libcupti.so.12: cannot open shared object file: No such file or directory'
      no_match: ["Could not load dynamic library 'libcupti.so.11.2'; dlerror: not found\nstep 1 loss 0.9"]

  - id: profiler-failed
    cause: profiler
    pattern: '^==ERROR== |^==\d+== Error: |CUPTI initialization failed|CUDA injection initialization failed'
    unless: 'application returned an error code|Application returned non-zero|Internal profiling|received signal|Sanitizer'
    event: cupti_error
    when: stopped_by(event)
    fallback: true
    role: symptom
    confidence: possible
    summary: The profiler failed, with a message that does not tell why{colon(gist(text))}
    fixes:
      - Check that the profiler's release fits the GPU and the driver, that no other profiler runs, and that you may read the counters.
      - Run the job without it, to see that the job itself is sound.
    examples:
      match: ['==ERROR== An error was reported by the driver', 'failed with error CUPTI_ERROR_NOT_INITIALIZED (15)']
      no_match: ['==ERROR== The application returned an error code (1).']

  - id: profiler-that-was-done-without
    event: cupti_error
    when: went_on(event, 3)
    role: harmless
    summary: The profiler could not start, and the job went on without it. Its trace will lack the GPU's work.
    examples:
      match: ["CUPTI_ERROR_INSUFFICIENT_PRIVILEGES\nstep 1 loss 0.9\nstep 2 loss 0.8\nstep 3 loss 0.7"]
      no_match: [CUPTI_ERROR_INSUFFICIENT_PRIVILEGES]

suspects:
  - name: profiler
    when: cause == "crash.driver" and not has_recording and job_command == ""
    why: The log does not say whether one was attached, and profilers are a common cause of crashes inside CUDA.
  - name: profiler
    when: profiler ~= "" and matches(cause, "^(crash|kernel|allocator|unknown|job.hang)")
    why: '{profiler} was attached; nothing else speaks against it.'
  - name: pool
    when: >-
      matches(cause, "^(crash.driver|profiler.crash|kernel.illegal)") and
      matches(job_command .. variable("PYTORCH_CUDA_ALLOC_CONF") .. variable("TF_GPU_ALLOCATOR"),
        "(?i)cnmem|memory_pool|expandable_segments:True|malloc_?async")
    why: A device memory pool was configured; nothing else speaks against it.
