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
    tool: text = client_of(frames)
  profiler_call: # a call that succeeded
    action: text # subscribe, leave, start, stop, start-range or stop-range
    seconds: number # since its process's first record
    tool: text = client_of(frames)
  cupti_back_end: # cutriage's own, for --cupti
    state: text
    code: number
  launch: # a job that is about to start
    command: text
    counters_restricted: flag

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
  has_recorded_crash: seen("crash", function(c) return c.recorded end)
  # A profiler that cannot start often only says so, and the job runs on without it.
  stopped_by: |
    function(event)
      if event.raised then return true end
      if event.recorded then
        return not was_got_past(event) and event.seconds_before_end < 10 and not seen("device_oom") and
          not seen("cuda_error", function(e) return e.unresolved end) and not seen("killed") and
          not seen("python_error", function(e) return not matches(e.text, "(?i)cupti|profil|kineto") end) and
          not one_of(first("job").signal, "SIGKILL", "SIGTERM", "SIGINT")
      end
      -- A recorded stack says more than the tool's words about it.
      if has_recorded_crash then return false end
      local failure = failure_after(event)
      return not went_on(event, 3) and not (failure.kind == "python_error" and failure.exists and failure.ordinary)
    end
  profiler_tools: |
    {{[[(^|[ /])nsys nvprof ]], "nsys"}, {[[(^|[ /])nvprof( |$)|/libcuinj]], "nvprof"},
     {[[(^|[ /])nsys (profile|launch)|/libToolsInjection]], "nsys"},
     {[[(^|[ /])(ncu|nv-nsight-cu-cli)( |$)|/libcuda-injection]], "ncu"},
     {[[(^|[ /])(compute-sanitizer|cuda-memcheck)( |$)|/libsanitizer-collection]], "compute-sanitizer"},
     {[[(^|[ /])cuda-gdb( |$)]], "cuda-gdb"},
     {[[(?i)(LD_PRELOAD|CUDA_INJECTION64_PATH)=\S*nvbit|(?m:^/.*nvbit.*\.so$)]], "NVBit"},
     {[[(LD_PRELOAD|CUDA_INJECTION64_PATH)=\S*(cupti|[iI]njection)]], "the injected profiler"},
     {[[(^|[ /])(hpcrun|tau_exec|scorep)( |$)]], "the profiler"}}
  # Linux cuts a process's name to 15 bytes.
  profiler_processes: |
    {{"(?m)^nvprof$", "nvprof"}, {"(?m)^nsys(-launcher)?$", "nsys"}, {"(?m)^(ncu|nv-nsight-cu.*)$", "ncu"},
     {"(?m)^(compute-sanitiz|cuda-memcheck)", "compute-sanitizer"}, {"(?m)^cuda-gdb", "cuda-gdb"}}
  profiler_of_process: >-
    function(p)
      return either(choose(p.modules, profiler_tools), choose(p.tracer .. "\n" .. p.ancestors, profiler_processes), p.has_nvbit and "NVBit" or "")
    end
  profiler_in_environment: >-
    either(variable("NVPROF_ID") ~= "" and "nvprof" or "",
      variable("NSYS_PROFILING_SESSION_ID") ~= "" and "nsys" or "",
      variable("NV_COMPUTE_PROFILER_PERFWORKS_DIR") ~= "" and "ncu" or "",
      variable("NV_SANITIZER_INJECTION_PORT_BASE") ~= "" and "compute-sanitizer" or "")
  # The tool that made the call into CUPTI.
  client_of: |
    function(frames)
      local known_tool = find_frame(frames, function(f) return f.kind == "profiler" and f.tool ~= "CUPTI" end).tool
      if known_tool == "injected profiler" then return capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$") end
      return either(known_tool, frames[1] and capture(frames[1].module, "[^/]+$") or "", "a profiler")
    end
  # A profiler in the job that was at work at the end. Kineto stays subscribed after it has stopped.
  active_client: |
    (function()
      local call = last("profiler_call", function(c) return not matches(c.action, "range") end)
      return one_of(call.action, "subscribe", "start") and call.tool or ""
    end)()
  # The tool that the job ran under, or "".
  outer_profiler: >-
    either(choose(job_command, profiler_tools),
      choose(first("crash", function(c) return c.from_shell end).text, profiler_tools),
      first("profiler_attached").exists and first("profiler_attached").tool or "",
      profiler_of_process(first("process", function(p) return profiler_of_process(p) ~= "" end)),
      profiler_in_environment,
      capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$"))
  # A mapped libcupti is no profiler: PyTorch always maps it.
  profiler: either(outer_profiler, active_client)
  # "libcupti.so.12 and libcupti.so.13", if the process had two.
  two_cuptis: |
    function(event)
      local modules = first("process", function(p) return p.pid == event.pid and matches(p.modules, "/libcupti") end).modules
      local one, other = capture(modules, [[/(libcupti[^/\n]*)]]), capture(modules, [[(?s).*/(libcupti[^/\n]*)]])
      return one ~= other and one .. " and " .. other or ""
    end
  # Whether the machine has GPUs, and all of them pass the test.
  every_gpu: 'function(test) return seen("machine_gpu") and count("machine_gpu", test) == count("machine_gpu") end'
  misfit: |
    function(tool)
      local gpu = first("machine_gpu")
      local fails = tool == "nvprof" and every_gpu(function(g) return g.capability >= 8 end) or
        tool == "ncu" and every_gpu(function(g) return g.capability < 6.1 end)
      return fails and tool .. " does not support this machine's " .. gpu.model .. " (compute capability " .. number(gpu.capability) .. ")" or ""
    end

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
  - id: two-cupti-versions
    cause: profiler.unsupported
    event: [crash, cupti_error]
    when: >-
      two_cuptis(event) ~= "" and
      (kind == "crash" and blames_code and has_kind(frames, "profiler") or kind == "cupti_error" and not matches(error, "PRIVILEGES") and stopped_by(event))
    confidence: likely
    summary: The profiler {kind == "crash" and "crashed (" .. what .. ")" or "failed"} in a process that has two versions of its library, {two_cuptis(event)}.
    fixes:
      - Keep only the libcupti that the framework was built for. Take the other toolkit off LD_LIBRARY_PATH and LD_PRELOAD.
      - Do not load two frameworks for different CUDA versions into one process while you profile.
    examples:
      match:
        - events:
            - {kind: process, pid: 7, modules: "/a/libcupti.so.12\n/b/libcupti.so.13"}
            - &cupti-crash {kind: crash, pid: 7, signal: SIGSEGV, stack: ['@/b/libcupti.so.13', main@app]}
      no_match:
        - events: [{kind: process, pid: 7, modules: /b/libcupti.so.13}, *cupti-crash]

  - id: profiler-on-a-gpu-that-it-lacks
    cause: profiler.unsupported
    event: [crash, cupti_error]
    when: >-
      misfit(outer_profiler) ~= "" and
      (kind == "crash" and blames_code and (in_cuda or has_kind(frames, "profiler")) or kind == "cupti_error" and stopped_by(event))
    confidence: likely
    summary: '{misfit(outer_profiler)}, and the job {kind == "crash" and "crashed" or "failed"} under it.'
    fixes: '{outer_profiler == "nvprof" and "Use nsys profile for timelines, and ncu for kernels." or "Use nvprof on this GPU."}'
    examples:
      match: [{events: [{kind: machine_gpu, capability: 9}, *driver-crash], facts: ['command=nvprof ./app']}]
      no_match: [{events: [{kind: machine_gpu, capability: 6}, *driver-crash], facts: ['command=nvprof ./app']}]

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
    when: raised or not went_on(event, 3) and not (has_recorded_crash and matches(text, "Application received|application returned"))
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
      - when: not on_slurm
        text: Or profile as root; in a container, with --cap-add=SYS_ADMIN. A plain nsys trace needs no permission.
      - when: on_slurm
        text: Some clusters allow it in one partition, or on request. A plain nsys trace needs no permission.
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
    cite: 'recorded and last("profiler_call", before(event)) or {}'
    evidence:
      - when: recorded
        text: CUPTI refused {tool}, and was held by {either(last("profiler_call", before(event)).exists and last("profiler_call", before(event)).tool or "", outer_profiler, "a client that cutriage did not see")}.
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
      {matches(text, "locate cuda driver") and "The profiler found no CUDA driver" or
      matches(text, "(?i)libcupti|cupti\\d|load|symbol|path to|locate") and "The profiler's library, libcupti, is missing or of another version" or
      "The profiler does not support this GPU or driver"}.
    fixes:
      - when: matches(text, "locate cuda driver")
        text: Check that nvidia-smi works here. In a container, pass the GPU in with --gpus all.
      - when: matches(text, "(?i)compute capability|skipped") and not matches(text, "locate")
        text: Volta is the last architecture that nvprof fully supports. Use nsys profile for timelines, and ncu for kernels.
      - when: matches(text, "(?i)unified memory")
        text: Pass --unified-memory-profiling off.
      - when: matches(text, "(?i)libcupti|cupti\\d|load|symbol|path to|locate profiling")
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

  - id: profiler-that-was-refused
    event: cupti_error
    when: recorded and not stopped_by(event)
    let: {holder: 'last("profiler_call", before(event))'}
    role: harmless
    summary: >-
      CUPTI refused {tool} ({either(error, "error " .. number(code))}){matches(error, "MULTIPLE") and
      ", because " .. either(holder.exists and holder.tool or "", outer_profiler, "another client") .. " had it" or ""}.
      The job went on, and that trace will lack the GPU's work.
    examples:
      match: [{events: [{kind: cupti_error, code: 39, process_succeeded: true}]}]
      no_match: [{events: [{kind: cupti_error, code: 39, seconds_before_end: 0}]}]

  - id: profiler-that-was-done-without
    event: cupti_error
    when: went_on(event, 3)
    role: harmless
    summary: The profiler could not start, and the job went on without it. Its trace will lack the GPU's work.
    examples:
      match: ["CUPTI_ERROR_INSUFFICIENT_PRIVILEGES\nstep 1 loss 0.9\nstep 2 loss 0.8\nstep 3 loss 0.7"]
      no_match: [CUPTI_ERROR_INSUFFICIENT_PRIVILEGES]

  - id: profiler-at-work
    event: profiler_call
    let: {stop: 'first("profiler_call", function(c) return c.pid == pid and c.position > position and one_of(c.action, "stop", "leave", "stop-range") end)'}
    when: one_of(action, "start", "start-range")
    role: harmless
    summary: >-
      {action == "start" and "Profiling by " .. tool or "The range that the program marked for profilers"} began after
      {math.floor(10 * seconds) / 10} s, and {stop.exists and "ended after " .. number(math.floor(10 * stop.seconds) / 10) .. " s" or "had not ended"}.
    examples:
      match: [{events: [{kind: profiler_call, action: start, seconds: 2}]}]
      no_match: [{events: [{kind: profiler_call, action: leave, seconds: 2}]}]

  - id: job-under-a-tool
    event: process
    when: outer_profiler ~= "" and not seen("crash")
    role: harmless
    summary: The job ran under {outer_profiler}.
    examples:
      match: [{events: [{kind: process, tracer: cuda-gdb}]}, {events: [{kind: process, ancestors: "sh\nnsys"}]}]
      no_match: [{events: [{kind: process, modules: /env/libcupti.so.12, tracer: gdb}]}]

  - id: back-end-did-not-run
    event: cupti_back_end
    when: state ~= "running"
    role: harmless
    summary: >-
      --cupti {({["no-driver"] = "did nothing, since CUDA did not start",
      ["not-installed"] = "did nothing: libcutriage_cupti.so is not installed, and is built only where there is a CUDA toolkit",
      ["no-cupti"] = "did nothing, since no libcupti was found",
      refused = "did nothing: CUPTI refused it (" .. either(cupti_errors[code], "error " .. number(code)) .. ")",
      ["gave-way"] = "gave way to another profiler"})[state]}.
    examples:
      match: [{events: [{kind: cupti_back_end, state: refused, code: 39}]}]
      no_match: [{events: [{kind: cupti_back_end, state: running}]}]

  # Before the start. These notes are printed as warnings.
  - id: doomed-by-nesting
    event: launch
    let:
      first_tool: choose(command, profiler_tools)
      second_tool: >-
        either(profiler_in_environment,
          choose(command, {{[[(^|[ /])(nvprof|nsys profile) (.*[ /])?ncu ]], "ncu"}, {[[(^|[ /])nvprof (.*[ /])?nsys profile ]], "nsys"},
            {[[(^|[ /])ncu (.*[ /])?nsys profile ]], "ncu"}, {[[(^|[ /])nsys profile (.*[ /])?nvprof ]], "nsys"},
            {[[(^|[ /])compute-sanitizer ]], "compute-sanitizer"}, {[[(^|[ /])cuda-gdb ]], "cuda-gdb"}}))
    when: one_of(first_tool, "nvprof", "nsys", "ncu", "compute-sanitizer", "cuda-gdb") and second_tool ~= "" and second_tool ~= first_tool
    role: harmless
    summary: '{first_tool} and {second_tool} cannot both attach to one process. Use one at a time.'
    examples:
      match: [{events: [{kind: launch, command: nsys profile ncu ./app}]}]
      no_match: [{events: [{kind: launch, command: nsys nvprof ./app}]}, {events: [{kind: launch, command: compute-sanitizer ./app}]}]

  - id: doomed-by-gpu
    event: launch
    let: {tool: 'either(choose(command, profiler_tools), profiler_in_environment)'}
    when: misfit(tool) ~= ""
    role: harmless
    summary: '{misfit(tool)}. {tool == "nvprof" and "Use nsys profile for timelines, and ncu for kernels." or "Use nvprof on this GPU."}'
    examples:
      match: [{events: [{kind: launch, command: nvprof ./app}, {kind: machine_gpu, capability: 8}]}]
      no_match: [{events: [{kind: launch, command: nvprof ./app}, {kind: machine_gpu, capability: 7}]}]

  - id: doomed-by-permission
    event: launch
    when: >-
      counters_restricted and not matches(command, "(^|[ /])sudo ") and
      (either(choose(command, profiler_tools), profiler_in_environment) == "ncu" or matches(command, "nvprof .*--(metrics|events)|nsys .*--gpu-metrics"))
    role: harmless
    summary: >-
      The driver lets only administrators read the GPU's performance counters, so this profiler will be refused.
      Have the nvidia module loaded with NVreg_RestrictProfilingToAdminUsers=0.
    examples:
      match: [{events: [{kind: launch, command: ncu ./app, counters_restricted: true}]}]
      no_match: [{events: [{kind: launch, command: nsys profile ./app, counters_restricted: true}]}]

suspects:
  - name: profiler
    when: cause == "crash.driver" and not has_recording and job_command == ""
    why: The log does not say whether one was attached, and profilers are a common cause of crashes inside CUDA.
  - name: profiler
    when: profiler ~= "" and matches(cause, "^(crash|kernel|allocator|unknown|job.hang)")
    why: '{profiler} was attached; nothing else points to it.'
  - name: pool
    when: >-
      matches(cause, "^(crash.driver|profiler.crash|kernel.illegal)") and
      matches(job_command .. variable("PYTORCH_CUDA_ALLOC_CONF") .. variable("TF_GPU_ALLOCATOR"),
        "(?i)cnmem|memory_pool|expandable_segments:True|malloc_?async")
    why: A device memory pool was configured; nothing else points to it.
  - name: pool
    when: matches(cause, "^(crash.driver|profiler.crash|kernel.illegal)") and recorded_pool.name ~= ""
    why: The job allocates through {describe_pool(recorded_pool)}; nothing else points to it.
