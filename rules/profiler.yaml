causes:
  profiler.crash: A crash or hang inside a profiler, or brought on by one.

define:
  profiler_tools: |
    {{[[(^|[ /])nvprof( |$)|/libcuinj]], "nvprof"},
     {[[(^|[ /])nsys (profile|launch|nvprof)|/libToolsInjection]], "nsys"},
     {[[(^|[ /])(ncu|nv-nsight-cu-cli)( |$)|/libcuda-injection]], "ncu"},
     {[[(^|[ /])(compute-sanitizer|cuda-memcheck)( |$)|/libsanitizer-collection]], "compute-sanitizer"}}
  # The profiler that the job ran under, or "". A mapped libcupti is none: PyTorch always maps it.
  profiler: >-
    either(choose(job_command, profiler_tools),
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
    - Use the release of the profiler that matches the driver and the toolkit.
  driver-crash: &driver-crash {kind: crash, signal: SIGSEGV, stack: ['@libcuda.so.1', cuLaunchKernel@libcuda.so.1, step@app]}

rules:
  - id: fault-in-profiler
    cause: profiler.crash
    event: crash
    when: blames_code and (culprit.kind == "profiler" or in_cuda and has_kind(frames, "profiler"))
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
    event: crash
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

suspects:
  - name: profiler
    when: cause == "crash.driver" and not has_recording and fact("command") == nil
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
  - name: fp16
    when: >-
      matches(cause, "^(crash.driver|profiler.crash|kernel.(illegal|misaligned|failed|library))") and
      matches(job_command, [[(?i)\b(fp16|float16|half|amp)\b|_fp16]])
    why: The command asks for half precision; nothing else speaks against it.
