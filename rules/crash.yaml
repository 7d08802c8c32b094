causes:
  crash.driver: A native fault inside the CUDA driver or runtime, with no sign of a profiler or another cause.
  crash.native: A native fault or an uncaught C++ exception with no known cause.
  crash.stack-overflow: A thread ran out of native stack.
  crash.illegal-instruction: The CPU met an instruction that it does not have.
  cutriage.fault: The fault is in the code that cutriage injects.

events:
  crash: &crash
    signal: text = either(signal_name(signal_number), choose(signal_word, signal_words))
    signal_number: number
    signal_word: text
    from_shell: flag # known only from a shell's message on how the process ended
    printer: text # the tool that printed the stack
    signal_code: number # si_code
    sender: number # another process that sent the signal
    address: number
    address_text: text = known(address) and hex(address) or ""
    at_own_address: flag # the fault was in fetching the instruction
    mapped_file: text # what a SIGBUS was in
    # It is a file on a disk, and no kind of shared memory.
    lost_file: flag = matches(mapped_file, "^/") and not matches(mapped_file, "^/(dev/|run/shm/|memfd:|SYSV|anon_hugepage)")
    stack_full: flag # nothing is mapped just below the stack pointer
    below_stack_pointer: number # how far the address is below it
    exception: text # the C++ exception being handled
    message: text
    command: text
    # The job went on for long, and then chose its own exit code.
    got_past: >-
      flag = recorded and not ended_job and first("job").seen_at - seen_at > 30 and known(first("job").exit_code) and
        not hung and not first_of({"peer_gone", "collective_timeout", "exit_status"}).exists and
        not seen("crash", function(c) return not c.recorded and not c.from_shell end) or finished_after(event)
    # The recording links the crash to the job's ending.
    ended_job: >-
      flag = not seen("job") or pid == first("job").pid or known(rank) or signal == first("job").signal or first("job").failed_on ~= "" or
        not first("job").ended or first("job").seen_at - seen_at < 2 or
        first_of({"exit_status", "crash"}, function(e) return not e.recorded and e.pid == pid end).exists or
        seen("python_error", function(e) return to_number(capture(e.message, [[^DataLoader worker \(pid(?:\(s\))? (\d+)]])) == pid end)
    confidence_cap: text = in_shared_file and "possible" or (recorded and not ended_job or progress_after >= grace) and "likely" or "certain"
    # The program's main function had returned, or it had called exit.
    at_shutdown: flag = has_function(frames, "^(__run_exit_handlers|__cxa_finalize|(__GI_)?exit|_dl_fini|_?Py_Finalize(Ex)?|finalize_modules)$")
    after_work: flag = seen("finished", function(f) return f.progress_after < 1 and not (f.source == source and f.line > line) end) and not seen("python_error")
    printed_sender: number # what glog prints as "from PID"
    trampoline: flag
    # An abort in a catch block has an exception too, but does not come from the C++ runtime.
    uncaught: >-
      flag = exception ~= "" and (not recorded or
        has_function(frames, "terminate|^(__cxa_(re)?throw|__gxx_personality_v0|_Unwind_\\w+)$") or
        matches(find_frame(frames, function(f) return not matches(f.module, "/libc([.-]|utriage)") end).module, "/lib(std)?c\\+\\+"))
    from_outside: flag = known(sender)
    what: text = either(signal, "a fatal signal") .. (address_text == "" and "" or " at " .. address_text)
    # An overflow faults at the stack pointer, or just below it where a call or a probe writes.
    overflowed: >-
      flag = signal == "SIGSEGV" and not at_own_address and
        (deep_recursion(frames) and not recorded and not top.python or stack_full and math.abs(below_stack_pointer) < 16 * MiB or
         below_stack_pointer > 0 and below_stack_pointer < 64 * KiB)
    # The driver aborts a process once it has written its GPU core dump.
    follows_gpu_core: >-
      flag = signal == "SIGABRT" and recorded and seen("gpu_core", function(core) return core.process == pid end)
    # Whether the stack can be used to blame the code that crashed.
    blames_code: >-
      flag = not (from_outside or overflowed or uncaught or follows_gpu_core) and
        (kind == "crash" or not seen("crash") and not seen("python_error") and not matches(printer, "c10|sanitizer|valgrind"))
    in_cuda: >-
      flag = one_of(culprit.kind, "driver", "runtime") or culprit.name == "" and culprit.module == "" and cuda_frame ~= no_frame
  stack: *crash # as printed. With no message beside it, it may be all that there is of a crash
  live_stack: # from py-spy dump: the main thread, or one with no name
    printer: text
  uncaught_exception:
    exception: text
    message: text
  unread_pc: {}

define:
  # The frame that a stack repeats most, and how often.
  recursion: |
    function(frames)
      local counts, best = {}, {frame = no_frame, times = 0}
      for _, frame in ipairs(frames) do
        counts[frame.label] = (counts[frame.label] or 0) + (frame.name ~= "" and frame.kind == "" and 1 or 0)
        if counts[frame.label] > best.times then best = {frame = frame, times = counts[frame.label]} end
      end
      return best
    end
  deep_recursion: 'function(frames) return recursion(frames).times >= math.max(8, 0.3 * #frames) end'
  is_stack_of_a_wait: |
    function(stack)
      return stack.blames_code and stack.printer == "gdb" and not has_kind(stack.frames, "abort") and
        matches(stack.frames[1].name, "futex|cond_(timed|clock)?wait|lll_lock|rwlock_\\w*lock|sched_yield|sem_(timed)?wait|nanosleep|poll$|epoll_wait|clock_gettime")
    end

messages:
  - id: glog-signal # glog's signalhandler.cc
    event: crash
    pattern: '\*\*\* (?P<signal>SIG(?:SEGV|BUS|ILL|FPE|ABRT)) \(@(?P<address>0x[0-9a-f]+)\) received by PID (?P<pid>\d+)'
    details: ['from PID (?P<printed_sender>\d+);', '(?P<trampoline>\[vdso\]\+0x)']
    within: 1
    examples:
      match:
        - '*** SIGSEGV (@0x10) received by PID 311 (TID 0x7f00) from PID 16; stack trace: ***'
  - id: signal-handler
    event: crash
    pattern:
      # abseil's failure_signal_handler.cc, as in Ray
      - '\*\*\* (?P<signal>SIG(?:SEGV|BUS|ILL|FPE|ABRT))\b.* received'
      # CPython's faulthandler.c
      - 'Fatal Python error: (?P<signal_word>Segmentation fault|Aborted|Bus error|Illegal instruction|Floating.point exception)'
      - 'Windows fatal exception: (?P<signal_word>access violation)'
      # gdb
      - '(?:received|terminated with) signal (?P<signal>SIG(?:SEGV|BUS|ILL|FPE|ABRT))\b'
      # UCX, and programs' own handlers
      - '(?i:(?:caught|received|got)(?: fatal)? signal(?: number)?:?) (?P<signal_number>11|[4678])\b'
      - '\bSignal (?P<signal_number>11|[4678]) (?:\(SIG\w+\) )?(?:received|caught)'
      # Open MPI, MVAPICH and Julia
      - 'Signal: (?:Segmentation fault|Aborted|Bus error|Illegal instruction|Floating point exception) \((?P<signal_number>\d+)\)'
      - 'Caught error: [\w ]+ \(signal (?P<signal_number>\d+)\)'
      - 'signal \(?(?P<signal_number>11|[4678])(?:\.-?\d+)?\)?(?: \(\d+\))?: [A-Z]'
      # Paddle's init.cc
      - 'FatalError: .(?P<signal_word>Segmentation fault|Process abort signal|Illegal instruction|Bus error)'
      - 'FatalError: .(?P<signal_word>Erroneous arithmetic|Access to an undefined portion)'
      # PyTorch's DataLoader.cpp
      - 'Unexpected (?P<signal_word>segmentation fault|floating-point exception) encountered in worker'
      - 'is killed by signal: (?P<signal_word>Segmentation fault|Aborted|Illegal instruction|Floating point exception)'
      # The JVM, Go and Intel's Fortran
      - '^#  (?P<signal>SIG[A-Z]+) \(0x[0-9a-f]+\) at pc'
      - '^(?P<signal>SIG(?:SEGV|BUS|ILL|FPE|ABRT)): [a-z]'
      - '^fatal error: unexpected signal during runtime execution'
      - '(?P<signal>SIGSEGV), segmentation fault'
      # The sanitizers, Valgrind and TVM
      - 'Sanitizer: (?P<signal_word>SEGV|BUS|ILL|FPE|ABRT)'
      - 'default action of signal \d+ \(SIG(?P<signal_word>SEGV|BUS|ILL|FPE|ABRT)'
      - '!!!!!!! (?P<signal_word>Segfault) encountered'
      # CTest
      - '\*\*\*Exception: (?P<signal_word>SegFault|Illegal)'
      - 'Subprocess (?P<signal_word>aborted)\*'
      # Linux's fault.c and traps.c
      - '(?P<signal_word>segfault) at [0-9a-f]+ ip '
      - 'traps: .* (?P<signal_word>general protection|invalid opcode|divide error)'
      # glibc's fortify_fail.c, and glog
      - '(?P<signal_word>stack smashing|buffer overflow) detected \*\*\*'
      - '(?P<signal_word>Check failure) stack trace'
    unless: 'Application received signal|traceback : Signal'
    details: ['(?:at address |Failing at address: |unknown address )(?P<address>0x[0-9a-f]+)', '^\[signal (?P<signal>SIG[A-Z]+): ']
    within: 2
    examples:
      match:
        - 'Thread 1 "python" received signal SIGSEGV, Segmentation fault.'
        - '[n1:70:0:70] Caught signal 11 (Segmentation fault: address not mapped to object at address 0x8)'
        - 'ERROR: Unexpected segmentation fault encountered in worker.'
        - 'python[812]: segfault at 10 ip 00007f0000001000 sp 00007ffc00001000 error 4 in libnet.so[7f0000000000+20000]'
        - '*** SIGSEGV received at time=1767225600 on cpu 3 ***'
        - 'Fatal Python error: Bus error'
        - 'Windows fatal exception: access violation'
        - 'Signal 11 (SIGSEGV) received'
        - 'Signal: Segmentation fault (11)'
        - '[error_sighandler] Caught error: Segmentation fault (signal 11)'
        - '[812] signal (11.1): Segmentation fault'
        - 'FatalError: `Process abort signal` is detected by the operating system.'
        - 'FatalError: `Erroneous arithmetic operation` is detected by the operating system.'
        - 'RuntimeError: DataLoader worker (pid 12) is killed by signal: Aborted.'
        - '#  SIGSEGV (0xb) at pc=0x00007f0000001000, pid=12, tid=13'
        - 'SIGSEGV: segmentation violation'
        - 'forrtl: severe (174): SIGSEGV, segmentation fault occurred'
        - '==12==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008'
        - '==12== Process terminating with default action of signal 11 (SIGSEGV)'
        - '!!!!!!! Segfault encountered !!!!!!!'
        - 'step ....***Exception: SegFault  0.10 sec'
        - 'step ....Subprocess aborted***Exception:   0.10 sec'
        - 'traps: python[812] trap invalid opcode ip:7f0000001000 sp:7ffc00001000 error:0'
        - '*** stack smashing detected ***: terminated'
        - '*** Check failure stack trace: ***'
        - {log: "fatal error: unexpected signal during runtime execution\n[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x1000]", verdict: crash.native, says: SIGSEGV}
      no_match: ['received signal SIGTERM', 'Caught signal 15']
  - id: uncaught-exception
    event: uncaught_exception
    pattern:
      # libstdc++'s vterminate.cc and pure.cc
      - 'terminate called after throwing an instance of .(?P<exception>[^'']+)'
      - 'terminate called (?:without an active exception|recursively)'
      - 'pure virtual method called'
      # libc++abi
      - 'terminating (?:with|due to) uncaught exception of type (?P<exception>[\w:]+)(?:: (?P<message>.*))?'
    details: 'what\(\): +(?P<message>.*)'
    within: 2
    examples:
      match:
        - 'terminate called after throwing an instance of ''c10::Error'''
        - 'terminate called without an active exception'
        - 'terminate called recursively'
        - 'pure virtual method called'
        - 'libc++abi: terminating due to uncaught exception of type std::out_of_range: vector'
  - id: glog-unread-pc # glog's signalhandler.cc
    event: unread_pc
    pattern: 'PC: @\s+0x0 \(unknown\)'
    examples:
      match:
        - 'PC: @                0x0 (unknown)'

shared:
  glog-readings: &glog-readings
    - when: seen("unread_pc") and top ~= no_frame
      text: '"PC: @ 0x0" only means that glog could not read the program counter; it is no null call.'
    - when: printed_sender > 0 and printed_sender == address % 2^32
      text: '"from PID {printed_sender}" is the fault address {address_text}, misread as a sender.'
    - when: trampoline and matches(top.label, "^0x(3fff|1[0-6]00)[0-9a-f]{7}[048c]$")
      text: The addresses are those of ppc64le. The [vdso] frame is its signal trampoline, not the fault.
  driver-log: &driver-log |
    PC: @                0x0 (unknown)
    *** SIGSEGV (@0x10) received by PID 311 (TID 0x3fff11aa0000) from PID 16; stack trace: ***
        @     0x3fffb0000478 ([vdso]+0x477)
        @     0x3fff71200100 (unknown)
        @     0x3fff71300200 cuCtxSynchronize
        @     0x3fff80000300 cudaDeviceSynchronize
        @         0x10000400 main
  plain-crash: &plain-crash {events: [{kind: crash, signal: SIGSEGV, address: 8, stack: [step@app, main@app]}]}

rules:
  - id: stack-overflow
    cause: crash.stack-overflow
    event: [crash, stack]
    pattern:
      # AddressSanitizer and Valgrind
      - 'Sanitizer: stack-overflow'
      - 'Stack overflow in thread'
      # Rust
      - 'has overflowed its stack'
      - 'fatal runtime error: stack overflow'
      # CPython
      - 'fatal exception: stack overflow'
      - 'Cannot recover from stack overflow'
      # Windows' STATUS_STACK_OVERFLOW
      - 'exit code (?:-1073741571|3221225725)'
      # Go
      - '^fatal error: stack overflow'
    when: kind == "stack-overflow" or overflowed or kind == "stack" and blames_code and deep_recursion(frames)
    let: {repeated: recursion(frames)}
    confidence: likely
    certain_when: recorded
    summary: A thread ran out of stack{repeated.times >= 8 and ", recursing in " .. describe(repeated.frame) or in_site}.
    evidence:
      - when: recorded
        text: The fault is at the stack pointer, where the thread's stack ends.
    fixes:
      - when: repeated.times >= 8
        text: Find why the recursion through {repeated.frame.label} does not end, or turn it into a loop.
      - when: repeated.times < 8
        text: Move large local arrays to the heap.
      - >-
        If that much stack is really needed, raise the limit before the job starts: ulimit -s 65536.
        It also sets the default for new threads.
    examples:
      match:
        - events: [{kind: crash, signal: SIGSEGV, stack_full: true, below_stack_pointer: 8, stack: [walk@app]}]
        - '==12==ERROR: AddressSanitizer: stack-overflow on address 0x7ffc00001000'
        - '==12== Stack overflow in thread #1: can''t grow stack to 0x1ffe801000'
        - 'thread ''main'' has overflowed its stack'
        - 'fatal runtime error: stack overflow'
        - 'Windows fatal exception: stack overflow'
        - 'Fatal Python error: _Py_CheckRecursiveCall: Cannot recover from stack overflow.'
        - 'Process finished with exit code -1073741571 (0xC00000FD)'
        - 'fatal error: stack overflow'
      no_match: [*plain-crash]

  - id: fault-in-injector
    cause: cutriage.fault
    event: crash
    when: blames_code and top.kind == "cutriage"
    role: primary
    confidence: likely
    summary: The fault ({what}) is in cutriage's own code, in {describe(top)}.
    fixes:
      - Run the job without cutriage, or turn off a family of hooks with CUTRIAGE_DISABLE=cuda, heap, crash or terminal.
      - Please report it, with the output of cutriage analyze --format json.
    examples:
      match:
        - events: [{kind: crash, signal: SIGSEGV, stack: [note_module@/opt/lib/libcutriage.so, main@app]}]
      no_match:
        - events: [{kind: crash, signal: SIGSEGV, stack: [_int_malloc@libc.so.6, malloc@libcutriage.so]}]
        - events: [{kind: crash, signal: SIGABRT, stack: [abort@libc.so.6, forward@libcutriage.so, abort@libcutriage.so]}]

  - id: mapped-file-lost
    cause: crash.native
    event: crash
    when: lost_file
    confidence: certain
    summary: >-
      The process crashed (SIGBUS){in_site}, on a part of the mapped file {mapped_file} that is not there.
      The file was cut short or rewritten while in use, or its file system is full or has failed.
    fixes:
      - when: matches(mapped_file, [[\.so[\d.]*$]])
        text: Do not rebuild a library, or copy over it, while a job has it loaded. Write a new file, and rename it.
      - when: not matches(mapped_file, [[\.so[\d.]*$]])
        text: >-
          See with ls -l whether it was written during the run, as by preprocessing or another rank. Have the writer
          make a new file and rename it, which leaves the old one whole for its readers.
      - If it has not changed, check df and dmesg for its file system.
    examples:
      match: [{events: [{kind: crash, signal: SIGBUS, mapped_file: /data/tokens.bin}], verdict: crash.native, says: /data/tokens.bin}]
      no_match: [{events: [{kind: crash, signal: SIGBUS, mapped_file: /dev/shm/torch_12_3_0 (deleted)}]}]

  - id: illegal-instruction
    cause: crash.illegal-instruction
    event: [crash, exit_status]
    pattern:
      # TensorFlow's and jaxlib's cpu_feature_guard
      - 'compiled to use \w+ instructions, but these aren.t available'
      - 'built using \w+ instructions, which your CPU'
    when: kind == "illegal-instruction" or signal == "SIGILL" and (kind ~= "crash" or blames_code)
    confidence: likely
    summary: The CPU refused an instruction (SIGILL){top == no_frame and "" or " in " .. describe(top)}.
    fixes:
      - >-
        Use a build of {either(capture(top.module, "[^/]+$"), "the program")} made for this CPU, or rebuild it
        here without -march=native. Compare the flags in /proc/cpuinfo (avx2, avx512f) with what the build needs.
      - If it was built for this CPU, the instruction is a trap that the compiler put where code must not arrive.
    examples:
      match:
        - events: [{kind: crash, signal: SIGILL, stack: [gemm@libblas.so.3]}]
        - Illegal instruction (core dumped)
        - "The TensorFlow library was compiled to use AVX instructions, but these aren't available on your machine."
        - 'RuntimeError: This version of jaxlib was built using AVX instructions, which your CPU and/or operating system do not support.'
      no_match: [*plain-crash]

  - id: fault-in-driver
    cause: crash.driver
    event: [crash, stack]
    when: blames_code and in_cuda
    fallback: true
    let: {driver_frame: 'frame_of_kind(frames, "driver")'}
    confidence: likely
    summary: The process crashed inside CUDA ({what}){in_flight == "" and "" or ", below " .. capture(in_flight, "^\\w+")}{in_site}.
    evidence:
      - when: top.kind == "" and driver_frame ~= no_frame and top.likely_module ~= driver_frame.likely_module
        text: The innermost frames lie far from the driver's, so the driver had called out into another library.
      - *glog-readings
    fixes:
      - when: not has_recording and job_command == ""
        text: >-
          If the job ran under a profiler (nvprof, nsys, ncu), run it without. To tell cutriage how it
          was started, add --fact command='...'.
      - when: not has_recording
        text: Run it under cutriage run, which names the library of each frame and the last CUDA calls.
      - >-
        Check that the streams, events and pointers given to this call are still alive, and not
        destroyed by another thread. compute-sanitizer finds many such uses.
      - Try another driver release; if the crash follows the driver, report it to NVIDIA.
    examples:
      match: [*driver-log]
      no_match:
        - {log: *driver-log, facts: ['command=nvprof ./app']}
        - *plain-crash

  - id: crash-after-the-exception
    event: crash
    # The exception must be this process's own, and not a parent's or a peer's answer to the crash.
    when: >-
      recorded and at_shutdown and not seen("peer_gone") and
      (not seen("job") or pid == first("job").pid or known(rank) or signal == first("job").signal or first("job").exit_code > 128) and
      seen("python_error", function(e) return e.ends == "main" and not (e.progress_after >= 4) and not e.reports_child and same_process(e, event) end)
    role: harmless
    summary: After that exception, the process also crashed ({either(signal, "a fatal signal")}) as Python shut down{top == no_frame and "" or ", in " .. describe(top)}.
    examples:
      match:
        - events:
            - {kind: python_error, exception: KeyError, traced: true, outermost: <module>}
            - &late-crash {kind: crash, recorded: true, signal: SIGSEGV, stack: [close@app, _Py_Finalize@python]}
      no_match:
        - events: [*late-crash]
        - events: [{kind: python_error, exception: CalledProcessError, traced: true, outermost: <module>}, *late-crash]

  - id: uncaught-exception
    cause: crash.native
    event: [crash, uncaught_exception]
    when: kind == "crash" and uncaught or kind == "uncaught_exception" and exception ~= "" and
      not first_of({"peer_gone", "collective_timeout", "cuda_error", "library_error", "nccl_error"},
        function(e) return near(event, 2)(e) and (e.kind ~= "cuda_error" or not one_of(e.error, "", "unknown", "not-supported")) end).exists
    fallback: true
    role: symptom
    confidence: likely
    certain_when: recorded
    summary: An uncaught C++ exception of type {exception}{in_site} ended the process{colon(message)}
    fixes:
      - Fix what made {either(site.label, "the code")} throw, or catch {exception} on that thread.
    examples:
      match:
        - "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at"
        - events: [{kind: crash, signal: SIGABRT, exception: 'std::out_of_range', stack: [abort, 'std::terminate', load@app]}]
      no_match:
        - events: [{kind: crash, signal: SIGABRT, exception: 'std::out_of_range', stack: [abort, load@app]}]

  - id: native-fault
    cause: crash.native
    event: crash
    # NCCL and Gloo abort when they lose the connection to another rank.
    when: not (signal == "SIGABRT" and seen("peer_gone", before(event)))
    fallback: true
    let:
      shown: signal == "SIGABRT" and site ~= no_frame and site or at_own_address and site or top
      under: caller.exists and caller.python_site or python_site
      called_by: >-
        (site ~= shown and site ~= no_frame and ", called from " .. describe(site) or "") ..
        (one_of(under, site, shown, no_frame) and "" or ", under " .. describe(under))
    role: symptom
    confidence: likely
    certain_when: recorded
    summary: >-
      The process {signal == "SIGABRT" and "aborted" or "crashed"} ({what}){shown == no_frame and "" or " in " .. describe(shown)}{called_by}.{after_work and
      " Its work was done: the crash came" .. (at_shutdown and " at shutdown." or " after it had said so.") or at_shutdown and " It was already shutting down." or ""}
    cite: after_work and last("finished") or {}
    evidence:
      - when: at_own_address
        text: It called through a {address == 0 and "null" or "bad"} function pointer.
      - when: not at_own_address and signal == "SIGSEGV" and address < 4096 and signal_code ~= 128
        text: An address this low comes from a null pointer.
      - when: signal_code == 128
        text: 'The CPU gave no address: the pointer was garbage, or not aligned as the instruction needs.'
      - when: signal == "SIGFPE" and signal_code == 1
        text: It divided an integer by zero.
      - when: signal == "SIGBUS" and signal_code == 2
        text: A mapped file had nothing at that address. It was cut short, or its file system is full.
      - *glog-readings
    fixes:
      - when: after_work or at_shutdown
        text: '{after_work and "What it saved before is" or "If it had saved its results, they are"} most likely whole. Check that before you run it again.'
      - when: at_shutdown
        text: >-
          A destructor or an exit handler ran too late. Close loaders, process groups and native handles before the program
          ends; as a last resort, flush and leave with os._exit(0).
      - when: signal == "SIGABRT"
        text: The program ended itself, and usually prints why just before. Read the last lines of its output.
      - when: signal == "SIGFPE"
        text: Check the divisor{in_site}. An empty batch or shard is the usual zero.
      - when: signal == "SIGBUS"
        text: Check df /dev/shm and the disk, and that nothing rewrites a mapped data set or library during the run.
      - when: one_of(signal, "SIGSEGV", "") and site ~= no_frame and not at_shutdown
        text: >-
          {site.python and "Check the shapes, strides, indices and buffers that " .. describe(site) .. " gives to native code. If they are right, try another release of that library." or
          "Check the pointers used" .. in_site .. ". A build with -fsanitize=address shows where a bad one came from."}
      - when: not at_shutdown and has_kind(frames, "interpreter") and find_frame(frames, function(f) return f.python end) == no_frame
        text: For the Python line, run it with PYTHONFAULTHANDLER=1.
      - when: not has_recording
        text: Run it under cutriage run, which captures the stack of every thread, with names and lines.
    examples:
      match: [*plain-crash]
      no_match: [*driver-log]

  - id: ended-by-fault
    cause: crash.native
    event: [exit_status, uncaught_exception]
    when: kind == "uncaught_exception" and exception == "" and not seen("crash", after(event)) or
      kind == "exit_status" and matches(signal, fault_signals) and not (signal == "SIGABRT" and seen("peer_gone", before(event)))
    fallback: true
    role: symptom
    confidence: likely
    summary: '{known(rank) and "Rank " .. number(rank) or "The process"} crashed ({kind == "exit_status" and signal or "SIGABRT"}), and the log has no stack.'
    fixes: Run it under cutriage run, which captures the stack of every thread, with names and lines.
    examples:
      match: ['failed (exitcode: -11) local_rank: 1 (pid: 70) of binary: python']
      no_match: ['failed (exitcode: 1) local_rank: 1 (pid: 70) of binary: python']

  - id: fault-out-of-reach
    cause: crash.native
    event: job
    when: matches(signal, fault_signals)
    role: follow-on
    confidence: likely
    certain_when: not known(exit_code)
    summary: The job was ended by {signal}, and no stack was captured.
    evidence: cutriage cannot capture the stack of a program that is static, is setuid or blocks the signal.
    fixes: Turn on core files with ulimit -c unlimited, run it again, and give the core to cutriage analyze.
    examples:
      match:
        - events: [{kind: job, ended: true, signal: SIGSEGV}]
      no_match:
        - events: [{kind: job, ended: true, signal: SIGTERM}]

  - id: stack-of-a-wait
    cause: job.hang
    event: stack
    when: is_stack_of_a_wait(event) and not waits_in_profiler(frames)
    role: follow-on
    confidence: possible
    summary: The stack shows a thread that waits{in_site}, and no fault.
    fixes: Take the stacks of all threads and ranks twice, a minute apart. Look at the thread that differs from the rest.
    examples:
      match: ["#0  0x00007f0000001000 in futex_wait () from /lib/libc.so.6\n#1  0x0000000000401000 in next_batch () at loader.cc:9"]
      no_match: ["#0  0x0000000000401000 in next_batch () at loader.cc:9"]

  - id: dump-of-a-live-process
    cause: job.hang
    event: live_stack
    when: not waits_in_profiler(frames) and not went_on(event, 1) and not failure_after(event).exists
    role: follow-on
    confidence: possible
    summary: py-spy found a thread{in_site}. One dump does not show that it is stuck there.
    fixes: Take the stacks of all threads and ranks twice, a minute apart. Look at the thread that differs from the rest.
    examples:
      match: [{log: "Thread 12 (idle): \"MainThread\"\n    next_batch (loader.py:9)", verdict: job.hang, says: next_batch}]
      no_match: ["Thread 12 (idle): \"MainThread\"\n    next_batch (loader.py:9)\nstep 1 loss 0.9\nstep 2 loss 0.8"]

  - id: stack-alone
    cause: crash.native
    event: stack
    when: blames_code and frames[2] ~= nil and not went_on(event, 1) and not warned
    fallback: true
    role: follow-on
    confidence: possible
    summary: The log has a native stack{in_site}, as a crash prints it, but not the signal.
    fixes: Run it under cutriage run, which captures the signal and the stack of every thread.
    examples:
      match: ["    @     0x7f0000001000 net::step()\n    @           0x401000 main"]
      no_match: [*driver-log]
