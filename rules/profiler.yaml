causes:
  profiler.crash: A crash or hang inside a profiler, or brought on by one.
  profiler.conflict: Two profilers at once, or the counters are held by another tool such as DCGM.
  profiler.permission: The user may not read the GPU's performance counters.
  profiler.unsupported: The profiler does not fit the GPU, the driver or the toolkit.
  profiler: A profiler failed, and the evidence does not say why.

events:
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
    gpu_core: flag # --gpu-core
    cupti: flag # --cupti
    beside: text = either(choose(command, profiler_tools), profiler_in_environment, capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$"))

define:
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
      local has_own_reason = failure.exists and
        (failure.kind == "python_error" and (failure.ordinary or matches(failure.text, "(?i)out of memory")) or
         failure.kind == "killed" and event.warned)
      return not went_on(event, 3) and not has_own_reason
    end
  # Frameworks link libcupti, and need it to start even if nobody profiles.
  fails_at_import: |
    function(event)
      return matches(event.text .. event.carrier.text, "(Import|OS|Value)Error:") and profiler_index(event.frames) == 0
    end
  # ncu surrounds the reason for a failure with lines that fit any failure.
  has_reason_nearby: |
    function(event)
      return first_of({"profiler_error", "cupti_error"},
        function(e)
          return near(event, 6)(e) and not e.warned and
            (one_of(e.trouble, "permission", "conflict", "unsupported") or matches(e.text, "lock file|[Ii]nterprocess ?[Ll]ock|to find metric"))
        end).exists
    end
  named_tool: |
    function(event)
      return either(event.tool, choose(event.text, {{"==(ERROR|PROF)==", "ncu"}, {"^={9} ", "compute-sanitizer"}, {"^==", "nvprof"}}), profiler, "the profiler")
    end

shared:
  without-profiler: &without-profiler
    - when: tool == capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$")
      text: 'Run without the profiler: unset CUDA_INJECTION64_PATH.'
    - when: tool ~= capture(variable("CUDA_INJECTION64_PATH"), "[^/]+$")
      text: Run without {tool}. If the {kind == "crash" and "crash" or "failure"} goes away, it was the cause.
    - when: tool == "nsys" and has_function(frames, "^NSYS_OSRT_")
      text: 'Leave out its hooks of libc: nsys profile --trace=cuda,nvtx, without osrt.'
    - when: matches(text, "profiler_python|replay stack") or has_function(frames, "PythonTracer")
      text: Pass with_stack=False to the profiler, which turns off its tracing of Python.
    - when: tool == "nvprof"
      text: >-
        Profile fewer steps: nvprof --profile-from-start off, with cudaProfilerStart() and
        cudaProfilerStop() around a few iterations. On Pascal and later GPUs, nsys replaces nvprof.
    - when: tool == "nsys"
      text: 'Profile less: nsys profile --trace=cuda,nvtx --capture-range=cudaProfilerApi --capture-range-end=stop, with cudaProfilerStart() and cudaProfilerStop() around a few steps.'
    - when: tool == "ncu"
      text: 'Profile a few kernels only: ncu --kernel-name NAME --launch-count 5. If it cannot save the GPU''s memory, add --replay-mode application.'
    - when: matches(tool, "CUPTI|PyTorch|TensorFlow|JAX|framework")
      text: Profile a few steps only, with a schedule. Make sure that only one libcupti is on LD_LIBRARY_PATH.
    - Use the release of the profiler that matches the driver and the toolkit.
  driver-crash: &driver-crash {kind: crash, signal: SIGSEGV, stack: ['@libcuda.so.1', cuLaunchKernel@libcuda.so.1, step@app]}

rules:
  - id: two-cupti-versions
    cause: profiler.unsupported
    event: [crash, cupti_error]
    when: >-
      two_cuptis(event) ~= "" and
      (kind == "crash" and blames_code and profiler_index(frames) > 0 or kind == "cupti_error" and not matches(error, "PRIVILEGES") and stopped_by(event))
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
    when: >-
      blames_code and not (kind == "stack" and is_stack_of_a_wait(event)) and (is_in_profiler(frames, "interpreter") or
        is_on_profilers_thread(event) or (in_cuda or culprit.name == "" or culprit.kind == "library" and not culprit.python) and profiler_frame(frames).kind == "profiler")
    let: {tool: 'either(profiler, profiler_frame(frames).tool, profiler_index(frames) > 0 and "JAX''s profiler" or "CUPTI")'}
    confidence: likely
    summary: >-
      The process crashed inside the profiler, {tool} ({what}){in_site == "" and "" or ", during a call" .. in_site}.{after_work and
      " The job's own work was done." or ""}
    fixes: *without-profiler
    examples:
      match:
        - events: [{kind: crash, signal: SIGSEGV, stack: ['@libcuinj64.so.8.0', cuStreamSynchronize@libcuda.so.1]}]
        - events: [{kind: crash, signal: SIGSEGV, stack: [_nv012345cupti@app, start_thread@libc.so.6]}]
        - events: [{kind: crash, signal: SIGSEGV, stack: [PyFrame_GetCode@python3, 'torch::profiler::impl::PythonTracer::recordPyCall@a.so']}]
        - 'Thread 7 "Cupti_Worker_Th" received signal SIGSEGV, Segmentation fault.'
        - |
          Fatal Python error: Segmentation fault
          Current thread 0x00007f0000000001 (most recent call first):
            File "/env/site-packages/jax/_src/profiler.py", line 9 in stop_trace
        - {events: [{kind: crash, signal: SIGSEGV, stack: [Tau_cupti_callback_dispatch@libTAU.so, main@app]}], verdict: profiler.crash}
        - {events: [{kind: crash, signal: SIGSEGV, stack: [scorep_cupti_activity_context_flush@a.so, main@app]}], verdict: profiler.crash}
        - {events: [{kind: crash, signal: SIGSEGV, stack: [hpcrun_sample_callpath@libhpcrun.so, main@app]}], verdict: profiler.crash}
        - {events: [{kind: crash, signal: SIGSEGV, stack: ['onnxruntime::profiling::CUPTIManager::ProcessActivityBuffers@a.so', main@app]}], verdict: profiler.crash}
        - {log: "Fatal Python error: Segmentation fault\nCurrent thread 0x00007f0000000001 (most recent call first):\n  File \"/env/site-packages/triton/profiler/profile.py\", line 9 in finalize", verdict: profiler.crash, says: Proton}
      no_match:
        - events: [*driver-crash]
        - events: [{kind: crash, signal: SIGSEGV, stack: [gemm@/env/site-packages/a.so, '@libToolsInjection64.so', start_thread@libc.so.6]}]
        - events: [{kind: crash, signal: SIGSEGV, stack: [pthread_mutex_lock@libc.so.6, NSYS_OSRT_pthread_mutex_lock_0@libToolsInjection64.so, main@app]}]
        - |
          Fatal Python error: Segmentation fault
          Current thread 0x00007f0000000001 (most recent call first):
            File "/env/site-packages/jax/_src/profiler.py", line 9 in wrapper

  - id: exception-in-profiler
    cause: profiler.crash
    event: python_error
    when: >-
      culprit.kind == "profiler" and (is_reading or is_switching) and not handled and
      not matches(type_name, "Memory|Interrupt|Exit") and not matches(text, "CUDA error")
    let:
      tool: culprit.tool
      is_reading: >-
        has_function(frames, "^_?(parse_(kineto|legacy)|build_tree|populate_cpu_children|remove_dup_nodes)") or
        type_name == "AssertionError" and matches(culprit.file, "_memory_profiler\\.py$")
      # These only call into Kineto, so the exception is from its C++ code.
      is_switching: >-
        matches(culprit.name, "^(__exit__|_start_trace|_prepare_trace)$") and one_of(type_name, "RuntimeError", "UnicodeDecodeError") and
        not first_of({"profiler_error", "cupti_error", "cuda_error", "device_oom", "host_memory_error"}, near(event, 0)).exists
    confidence: likely
    summary: '{tool} failed as it {is_reading and "read its own records" or culprit.name == "__exit__" and "stopped" or "started"}{colon(text)}'
    fixes: *without-profiler
    examples:
      match:
        - |
          Traceback (most recent call last):
            File "/env/site-packages/torch/autograd/profiler.py", line 9, in _parse_kineto_results
          UnicodeDecodeError: 'utf-8' codec can't decode byte 0xff in position 0: invalid start byte
        - log: |
            Traceback (most recent call last):
              File "/env/site-packages/torch/autograd/profiler.py", line 9, in __exit__
            RuntimeError: vector::reserve
          says: failed as it stopped
        - {log: "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\n  File \"/env/site-packages/torch/profiler/_memory_profiler.py\", line 9, in _determine_edges\nAssertionError: Double delete: id=3", verdict: profiler.crash}
      no_match:
        - log: |
            Traceback (most recent call last):
              File "/env/site-packages/torch/autograd/profiler.py", line 9, in __exit__
            RuntimeError: Can't disable Kineto profiler when it's not running
          verdict: profiler.conflict
        - |
          Traceback (most recent call last):
            File "/env/site-packages/torch/profiler/profiler.py", line 9, in export_stacks
          AssertionError: export_stacks() requires with_stack=True

  - id: profilers-check-failed
    cause: profiler.crash
    event: crash
    let:
      check: last("fatal_line", before(event))
      tool: '"the framework''s profiler"'
    # glog names the source file, and these are the profiler's in TensorFlow and XLA.
    when: >-
      signal == "SIGABRT" and check.source == source and line - check.line <= 4 and not seen("profiler_error", near(check, 0)) and
      matches(check.text, [[(/profiler/\S*|\b(cupti_|xplane_|profiler_|traceme)\w*)\.(cc|h):\d+\] Check failed]])
    confidence: likely
    summary: A check of the framework's profiler failed{colon(gist(check.text))}
    cite: check
    fixes: *without-profiler
    examples:
      match: [{log: "F0101 10:00:00.000000 77 cupti_buffer_events.cc:80] Check failed: size > 0\nAborted (core dumped)", verdict: profiler.crash}]
      no_match: ["F0101 10:00:00.000000 77 net.cc:80] Check failed: size > 0\nAborted (core dumped)"]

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

  - id: profiler-failed-after-the-job
    cause: profiler.crash
    event: [profiler_error, crash]
    let:
      writing: last("profiling_stage", before(event))
      tool: kind == "crash" and profiler or named_tool(event)
    when: >-
      kind == "profiler_error" and (trouble == "report" or trouble == "crash" and writing.stage == "report" and tool == "nsys") and
        not went_on(event, 3) or
      kind == "crash" and from_shell and tool ~= "" and writing.stage == "report" and line - writing.line <= 4 and
        seen("finished", before(writing))
    role: symptom
    confidence: likely
    summary: >-
      {tool} failed as it wrote its report.{seen("finished", before(event)) and " The job's own work was done." or ""}
    cite: last("finished", before(event))
    fixes:
      - If the program ran to its end, its own results are whole, and only the profile is lost.
      - when: tool == "nsys"
        text: Keep the .qdstrm file, and convert it with QdstrmImporter of the same release. Check the free space in TMPDIR and beside the report.
      - when: tool ~= "nsys"
        text: Check that the report's folder is writable, and has room.
      - Profile fewer steps, with a release of {tool} that is as new as the driver.
    examples:
      match:
        - {log: "Training complete.\nGenerating '/tmp/nsys-report-1a2b.qdstrm'\nImporter error status: Importation failed.", verdict: profiler.crash, says: work was done}
        - {log: "Training complete.\nGenerating '/tmp/nsys-report-1a2b.qdstrm'\nBus error (core dumped)", verdict: profiler.crash}
      no_match:
        - {log: 'Importer error status: Importation succeeded with non-fatal errors.', verdict: none}

  - id: profiler-reports-crash
    cause: profiler.crash
    event: profiler_error
    let: {tool: named_tool(event)}
    when: trouble == "crash" and (raised or not went_on(event, 3)) and not has_reason_nearby(event)
    confidence: likely
    summary: The job failed inside the profiler, {tool}.
    fixes: *without-profiler
    examples:
      match:
        - '==12== Error: Internal profiling error 4055:34.'
        - {log: 'Connection to Agent lost. This is most likely a bug.', says: --capture-range-end=stop}
      no_match:
        - '==12== NVPROF is profiling process 12, command: ./app'
        - log: "==ERROR== Failed to prepare kernel for profiling\n==ERROR== Profiling failed because a driver resource was unavailable."
          verdict: profiler.conflict

  - id: signal-under-profiler
    cause: profiler.crash
    event: profiler_error
    let: {tool: named_tool(event)}
    when: trouble == "signal" and not went_on(event, 3) and not has_recorded_crash and not seen("crash", function(c) return c.site ~= no_frame end)
    role: symptom
    confidence: possible
    summary: The program crashed under {tool}. No stack shows where.
    fixes: *without-profiler
    examples:
      match: [{log: '======== Error: Application received signal 139', verdict: profiler.crash}]
      no_match:
        - log: |
            *** SIGSEGV (@0x8) received by PID 7 (TID 0x7f00) from PID 8; stack trace: ***
                @           0x401000 net::step()
                @           0x402000 main
            ======== Error: Application received signal 139
          verdict: crash.native

  - id: crash-as-profiling-began
    cause: profiler.crash
    event: crash
    let:
      began: last("profiling_stage", before(event))
      is_close: line - began.line <= 8 and progress - began.progress <= 1 and began.stage ~= "report"
      tool: either(profiler, framework == "pytorch" and "PyTorch's profiler" or "the framework's profiler")
    when: >-
      blames_code and not recorded and not seen("python_error", before(event)) and
      (site == no_frame and (profiler ~= "" or is_close) or in_cuda and (is_close or began.stage == "began"))
    confidence: possible
    summary: >-
      The process crashed ({what}) {profiler ~= "" and "under " .. profiler or not is_close and "while it was profiled" or
      "just after profiling " .. began.stage}. No stack shows {in_cuda and "the profiler" or "where"}.
    cite: began
    fixes: *without-profiler
    examples:
      match:
        - "Profiler session started.\nSegmentation fault (core dumped)"
        - {log: "Completed Stage: Collection\nSegmentation fault (core dumped)", says: just after profiling stopped}
      no_match: ["Profiler session started.\nstep 1 loss 0.9\nstep 2 loss 0.8\nstep 3 loss 0.7\nSegmentation fault (core dumped)"]

  - id: rank-crashed-as-profiling-began
    cause: profiler.crash
    event: exit_status
    let:
      began: last("profiling_stage", before(event))
      is_close: line - began.line <= 8 and progress - began.progress <= 1 and began.stage ~= "report"
      tool: either(profiler, "the framework's profiler")
    # A rank that aborts has mostly said why, or has lost another.
    when: >-
      launcher ~= "" and one_of(signal, "SIGSEGV", "SIGBUS") and not has_recording and (profiler ~= "" or is_close) and
      not seen("crash", function(c) return c.site ~= no_frame end) and
      not seen("python_error", function(p) return p.position < position and not p.reports_child end)
    role: symptom
    confidence: possible
    summary: >-
      {known(rank) and "Rank " .. number(rank) or "A rank"} crashed ({signal})
      {profiler ~= "" and "under " .. profiler or "just after profiling " .. began.stage}. No stack shows where.
    cite: began
    fixes: *without-profiler
    examples:
      match:
        - {log: "Completed Stage: Collection\nfailed (exitcode: -11) local_rank: 0 (pid: 12) of binary: python", verdict: profiler.crash}
      no_match:
        - "Completed Stage: Collection\nstep 1 loss 0.9\nstep 2 loss 0.8\nfailed (exitcode: -11) local_rank: 0 (pid: 12) of binary: python"

  - id: crash-after-cupti-failed
    cause: profiler.crash
    event: crash
    let:
      refusal: last("cupti_error", before(event))
      tool: either(profiler, "the framework's profiler")
    when: >-
      blames_code and not recorded and (site == no_frame or in_cuda) and not seen("python_error", before(event)) and
      refusal.source == source and line - refusal.line <= 4 and progress - refusal.progress < 1 and
      not seen("cupti_error", function(e) return e.trouble ~= "" end)
    confidence: possible
    summary: The process crashed ({what}) just after a call to CUPTI had failed.
    cite: refusal
    fixes: *without-profiler
    examples:
      match: [{log: "cuptiEnableCallback failed with error CUPTI_ERROR_INVALID_PARAMETER\nSegmentation fault (core dumped)", verdict: profiler.crash}]
      no_match:
        - {log: "cuptiSubscribe failed with error CUPTI_ERROR_INSUFFICIENT_PRIVILEGES\nSegmentation fault (core dumped)", verdict: profiler.permission}
        - "cuptiSubscribe: error 15\nstep 1 loss 0.9\nSegmentation fault (core dumped)"

  - id: stack-of-a-wait-in-profiler
    cause: profiler.crash
    event: stack
    when: is_stack_of_a_wait(event) and waits_in_profiler(frames)
    let: {tool: 'either(profiler, profiler_frame(frames).tool)'}
    role: symptom
    confidence: possible
    summary: The stack shows a thread of the program that waits inside the profiler, {tool}, and no fault.
    fixes: *without-profiler
    examples:
      match:
        - log: |
            #0  0x00007f0000001000 in __lll_lock_wait () at lowlevellock.c:49
            #1  0x00007f1000001000 in ?? () from /cuda/lib64/libcupti.so.12
            #2  0x00007f2000001000 in cuLaunchKernel () from /lib/libcuda.so.1
          verdict: profiler.crash
      no_match:
        - | # CUPTI's idle thread
          #0  0x00007f0000001000 in sem_wait () from /lib/libc.so.6
          #1  0x00007f1000001000 in ?? () from /cuda/lib64/libcupti.so.12
          #2  0x00007f0000002000 in start_thread () from /lib/libc.so.6
        - log: |
            #0  0x00007f0000001000 in pthread_cond_wait () from /lib/libc.so.6
            #1  0x00007f1000001000 in NSYS_OSRT_pthread_cond_wait_1 () from /nsys/libToolsInjection64.so
            #2  0x0000000000401000 in next_batch () at loader.cc:9
          verdict: job.hang

  - id: dump-in-profiler
    cause: profiler.crash
    event: live_stack
    when: waits_in_profiler(frames) and not went_on(event, 1)
    let: {tool: 'either(profiler, profiler_frame(frames).tool)'}
    role: symptom
    confidence: possible
    summary: py-spy found a thread inside the profiler, {tool}. One dump does not show that it is stuck there.
    fixes: *without-profiler
    examples:
      match:
        - log: |
            Thread 12 (idle): "MainThread"
                pthread_mutex_lock (libc.so.6)
                0x7f1000001000 (libcupti.so.12)
                cuLaunchKernel (libcuda.so.1)
                forward (train.py:30)
          verdict: profiler.crash
        - |
          Thread 12 (active+gil): "MainThread"
              __exit__ (torch/autograd/profiler.py:360)
              main (train.py:30)
      no_match:
        - |
          Thread 12 (active): "MainThread"
              synchronize (torch/cuda/__init__.py:900)
              __exit__ (torch/autograd/profiler.py:360)
              main (train.py:30)

  - id: no-permission-for-counters
    cause: profiler.permission
    event: [profiler_error, cupti_error]
    when: trouble == "permission" and stopped_by(event)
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
      no_match:
        - 'If you see CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, refer to the documentation'
        - log: |
            E cupti_tracer.cc:9] function Subscribe failed with error CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
            Traceback (most recent call last):
              File "train.py", line 9, in <module>
            RuntimeError: CUDA error: out of memory

  - id: two-profilers
    cause: profiler.conflict
    event: [profiler_error, cupti_error]
    when: trouble == "conflict" and stopped_by(event)
    confidence: likely
    summary: Two profilers want the GPU at once{in_site}, and only one can have it.
    cite: 'recorded and last("profiler_call", before(event)) or {}'
    evidence:
      - when: recorded
        text: CUPTI refused {tool}, and was held by {either(last("profiler_call", before(event)).exists and last("profiler_call", before(event)).tool or "", outer_profiler, "a client that cutriage did not see")}.
    fixes:
      - when: matches(text, "(?i)resource|BUSY|in use|under profiling") or kind == "cupti_error" and error == "HARDWARE_BUSY"
        text: Pause DCGM while you profile, with dcgmi profile --pause, and see that nobody else profiles this GPU.
      - Use one at a time. Under nsys, ncu or nvprof, turn off the framework's own profiler, and do not nest its sessions.
    examples:
      match: ['AlreadyExistsError: Another profiler is running.', 'failed with error CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED (39)', 'CUPTI: 39']
      no_match: ['Profiler session started.']

  - id: profiler-lacks-its-library
    cause: profiler.unsupported
    event: profiler_error
    when: >-
      trouble == "library" and not fails_at_import(event) and stopped_by(event) and not went_on(event, 1) and
      not (matches(text, "dlerror") and seen("load_failure", function(e) return not matches(e.library, "cupti") end) and not failure_after(event).exists)
    confidence: likely
    summary: The profiler's library, {matches(text, "profiling library") and "libcuinj" or "libcupti"}, is missing or of another version.
    fixes:
      - Put the libraries of the CUDA version that the program was built for on LD_LIBRARY_PATH. The toolkit has them in lib64 and extras/CUPTI/lib64.
      - If you do not need a profile, turn the profiler off. In Keras, that is profile_batch=0 for the TensorBoard callback.
    examples:
      match:
        - "Couldn't open CUDA library libcupti.so.8.0\nAborted (core dumped)"
        - 'nvprof: error while loading shared libraries: libcupti.so.12: cannot open shared object file'
      no_match:
        - "Could not load dynamic library 'libcupti.so.11.2'; dlerror: not found\nstep 1 loss 0.9"
        - 'ImportError: libcupti.so.12: cannot open shared object file: No such file or directory'
        - 'ImportError: /env/torch/lib/libtorch_cpu.so: undefined symbol: cuptiActivityEnableDriverApi, version libcupti.so.12'

  - id: profiler-does-not-fit
    cause: profiler.unsupported
    event: [profiler_error, cupti_error]
    # nvprof traces the rest without unified memory. nsys calls a GPU unsupported for any reason, and then gives that reason.
    when: >-
      trouble == "unsupported" and stopped_by(event) and not went_on(event, 1) and
      not (matches(text, "Warning: Unified Memory") and seen("profiling_stage", after(event))) and
      not (matches(text, "GPUs are (not )?supported") and
        seen("profiler_error", function(e) return near(event, 6)(e) and one_of(e.trouble, "permission", "conflict") end))
    let: {is_graph: 'matches(text, "[Gg]raph|stream capture")'}
    confidence: likely
    summary: >-
      {matches(text, "locate cuda driver|connect to the CUDA driver") and "The profiler found no CUDA driver" or
      is_graph and "The profiler cannot profile this use of a CUDA graph" or
      matches(text, "Kineto is not") and "This build of PyTorch has no profiler" or "The profiler does not support this GPU or driver"}{kind ==
      "cupti_error" and " (CUPTI_ERROR_" .. error .. ")" or ""}.
    fixes:
      - when: matches(text, "locate cuda driver|connect to the CUDA driver")
        text: Check that nvidia-smi works here. In a container, pass the GPU in with --gpus all.
      - when: matches(text, "(?i)compute capability|skipped|version of nvprof") or kind == "cupti_error" and matches(error, "LEGACY")
        text: Volta is the last architecture that nvprof and CUPTI's event API fully support. Use nsys profile for timelines, and ncu for kernels.
      - when: matches(text, "(?i)unified memory")
        text: Pass --unified-memory-profiling off.
      - when: is_graph
        text: Profile a run without CUDA graphs, or pass ncu --graph-profiling graph.
      - when: matches(text, "MPS|Mps")
        text: Profile on a GPU that is not shared through MPS.
      - Use a release of the profiler that is as new as the GPU, and no newer than the driver.
    examples:
      match: ['======== Warning: nvprof is not supported on devices with compute capability 8.0 and higher.']
      no_match:
        - {log: "==12== Warning: Unified Memory Profiling is not supported on this device.\n==12== Profiling result:", verdict: none}
        - {log: "None of the installed GPUs are supported:\n	GPU 0 - Insufficient privilege, see https://developer.nvidia.com/ERR_NVGPUCTRPERM", verdict: profiler.permission}
        - {log: "Some GPUs are not supported:\n	GPU 0 - Already under profiling", verdict: profiler.conflict}

  - id: profiler-failed
    cause: profiler
    event: [profiler_error, cupti_error]
    when: trouble == "" and stopped_by(event)
    fallback: true
    role: symptom
    confidence: possible
    summary: >-
      The profiler failed{kind == "cupti_error" and error ~= "" and " with CUPTI_ERROR_" .. error .. ", which does not tell why." or
      ", with a message that does not tell why" .. colon(gist(text))}
    fixes:
      - when: kind == "cupti_error" and error == "NOT_INITIALIZED"
        text: CUPTI could not connect to the driver. Compare its CUDA version with the driver's in nvidia-smi; CUPTI must not be the newer.
      - when: matches(text, "OutOfMemory|Out-of-memory") or kind == "cupti_error" and error == "OUT_OF_MEMORY"
        text: The profiler needs memory of its own. Profile fewer steps or metrics, or a smaller batch.
      - when: matches(text, "lock file|[Ii]nterprocess ?[Ll]ock")
        text: Another user may own ncu's lock file. Set TMPDIR to a folder of your own.
      - when: matches(text, "to find metric|cannot be found on device")
        text: The name is misspelt, or this GPU lacks that metric. {named_tool(event)} --query-metrics lists those that it has.
      - when: tool == "DCGM"
        text: Only one client can read the counters. Stop dcgm-exporter or any other profiler, and ask for fewer metrics at once.
      - when: matches(text, "first instrumented|No attachable")
        text: The tool saw no CUDA call. See that the program reaches one; for a launcher's children, pass --target-processes all.
      - Check that the profiler's release fits the GPU and the driver, that no other profiler runs, and that you may read the counters.
      - Run the job without it, to see that the job itself is sound.
    examples:
      match:
        - '==ERROR== An error was reported by the driver'
        - {log: 'CUPTI: 15', says: CUPTI_ERROR_NOT_INITIALIZED}
        - {log: "==ERROR== Failed to find metric dram__bytes\n==ERROR== Failed to profile \"gemm\" in process 12", verdict: profiler, says: ncu --query-metrics}
        - {log: "==ERROR== Failed to open lock file /tmp/a for writing\n==ERROR== Failed to profile \"gemm\" in process 12", verdict: profiler, says: TMPDIR}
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

  - id: doomed-dump-or-back-end
    event: launch
    when: gpu_core and cupti or (gpu_core or cupti) and beside ~= ""
    role: harmless
    summary: >-
      {gpu_core and "--gpu-core may write no dump: the driver does not support dumps beside " .. either(beside, "--cupti") .. ". " or ""}{cupti
      and beside ~= "" and "--cupti stays off under " .. beside .. ", since CUPTI allows one client. " or ""}Use one at a time.
    examples:
      match:
        - events: [{kind: launch, command: ./app, gpu_core: true, cupti: true}]
        - events: [{kind: launch, command: nsys profile ./app, gpu_core: true}]
        - events: [{kind: launch, command: nsys profile ./app, cupti: true}]
      no_match: [{events: [{kind: launch, command: ./app, gpu_core: true}]}, {events: [{kind: launch, command: nsys profile ./app}]}]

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
  - name: profiler
    when: last("profiling_stage").stage == "began" and matches(cause, "^(crash|allocator|job.hang)")
    why: The framework's profiler was running; nothing else points to it.
  - name: pool
    when: >-
      matches(cause, "^(crash.driver|profiler.crash|kernel.illegal)") and
      matches(job_command .. variable("PYTORCH_CUDA_ALLOC_CONF") .. variable("TF_GPU_ALLOCATOR"),
        "(?i)cnmem|memory_pool|expandable_segments:True|malloc_?async")
    why: A device memory pool was configured; nothing else points to it.
  - name: pool
    when: matches(cause, "^(crash.driver|profiler.crash|kernel.illegal)") and recorded_pool.name ~= ""
    why: The job allocates through {describe_pool(recorded_pool)}; nothing else points to it.
