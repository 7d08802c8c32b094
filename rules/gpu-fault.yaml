# A kernel's exception with its place: from a GPU core dump, the driver's `coredump:` lines or cuda-gdb.

events:
  gpu_fault: # its stack is the GPU thread's
    exception: text # as cuda-gdb names it
    kernel_name: text
    bad_kernel: text # without its arguments
    kernel_file: text
    kernel_line: number
    block: text # as in 1,0,0
    thread: text
    is_exact: flag # the stack starts at the faulting instruction, and not where the thread stopped
    # Only from a dump:
    path: text
    faulted_threads: number
    # In the words of cuda_error.
    error: >-
      text = matches(exception, "Assert") and "assert" or matches(exception, "Misaligned Address") and "misaligned" or
        matches(exception, "(?i)(Illegal|Out.of.range|Constant) Address|Address Space|MMU Fault") and "illegal-address" or "launch-failed"
    located: value = find_frame(frames, function(f) return f.file ~= "" end)
    abridged: 'text = capture(kernel_name, "^(.{0,200})") .. (matches(kernel_name, "^.{201}") and "..." or ".")'
    launch: value = first("pending_kernel", function(k) return path ~= "" and k.is_dumped and k.pid == pid end)
    # Without a line of the kernel's own, its launch is the place to look.
    subject: text = bad_kernel == "" and "A kernel" or "Kernel " .. bad_kernel .. (at_line == "" and launch.launched ~= "" and ", " .. launch.launched .. "," or "")
    at_line: >-
      text = (not is_exact or located == no_frame) and "" or
        (one_of(located.label, bad_kernel) or located.name == "") and ", at " .. located.place or ", in " .. describe(located)
    abort: value = first("crash", function(c) return c.recorded and c.pid == pid and c.follows_gpu_core end)
    got_past: flag = process_succeeded or abort.exists and abort.got_past or finished_after(event)

shared:
  what-is-known: &what-is-known
    - when: at_line ~= "" and launch.launched ~= ""
      text: The kernel was {launch.launched}.
    - when: faulted_threads > 1
      text: '{number(faulted_threads)} threads have the exception. The GPU reports it for a whole warp, so this thread''s own access may be valid.'
    - when: path ~= "" and block == ""
      text: The warp had exited by the time of the dump, so its block and thread are not known.
    - when: path ~= "" and not is_exact and located ~= no_frame
      text: The dump does not say which instruction faulted. The thread had run on to {located.place}.
    - when: path ~= "" and bad_kernel ~= "" and located == no_frame
      text: The dump has no source lines for this kernel.
    # A library's templates say which operation it was.
    - when: located == no_frame and matches(kernel_name, "<")
      text: The kernel is {abridged}
    - when: abort.exists and abort.python_site ~= no_frame
      text: The driver then aborted the process, in {describe(abort.python_site)}.
  get-the-line: &get-the-line
    - when: at_line == "" and launch.launched ~= "" and not launch.has_other_lines
      text: Check the inputs of that call, in {describe(launch.site)}.
    - when: launch.has_other_lines
      text: Rerun with CUDA_LAUNCH_BLOCKING=1 to see which of its launches it was.
    - when: path ~= "" and bad_kernel ~= "" and located == no_frame
      text: >-
        To get the line, build the kernel with nvcc -lineinfo, which does not slow it. Triton's kernels have lines unless
        TRITON_DISABLE_LINE_INFO=1 is set. For a library's kernel, check the shapes and indices that you pass to it.
    - when: path == "" and located == no_frame
      text: Give cutriage analyze the GPU core dump, which has the line if the kernel was built with -lineinfo.
  sanitize: &sanitize
    - Run it under compute-sanitizer, which gives the address and the nearest allocation.

rules:
  # The same line also reads as a CUDA error, which knows less.
  - id: exception-was-located
    event: cuda_error
    when: not recorded and seen("gpu_fault", function(f) return f.source == source and f.line == line end)
    role: harmless
    examples:
      match: ['CUDA Exception: Warp Illegal Address']
      no_match: ['CUDA error: an illegal memory access was encountered']

  - id: gpu-fault-address
    cause: kernel.illegal-address
    event: gpu_fault
    when: error == "illegal-address" and not hardware_failed
    role: primary
    confidence: certain
    summary: '{subject} accessed memory that is not its own{at_line}.'
    evidence: *what-is-known
    fixes:
      - when: at_line ~= ""
        text: Check the index and the pointer at {located.place}{block == "" and "" or " for block (" .. block .. ")"}, and the bounds check or mask before it.
      - *get-the-line
      - Check for tensors on another device, and for indices past 2^31 in large tensors.
      - *sanitize
    examples:
      match:
        - log: |
            [06:43:15.209195] coredump: Detected an exception of type CUDBG_EXCEPTION_WARP_ILLEGAL_ADDRESS (14)
            [06:43:15.209210] coredump:   - PC 0x7462c3bac310
            [06:43:15.209477] coredump: Stack trace (lane masks: active 0xFFFFFFFF, valid 0xFFFFFFFF):
            [06:43:15.209486] coredump:   #0	0x7462c3bac620	_Z7scatterPii
          says: Kernel scatter accessed
        - log: |
            CUDA Exception: Warp Illegal Address
            The exception was triggered at PC 0x555555c08620 (step.cu:17)
          says: at step.cu:17
        - events: [{kind: gpu_fault, exception: Warp MMU Fault, kernel_name: 'void each<Gelu>(int)', bad_kernel: each}]
          says: The kernel is void each<Gelu>(int).
      no_match: ['[06:43:15.209195] coredump: Writing ELF file to core', 'CUDA Exception: Warp Illegal Instruction']

  - id: gpu-fault-misaligned
    cause: kernel.misaligned
    event: gpu_fault
    when: error == "misaligned" and not hardware_failed
    role: primary
    confidence: certain
    summary: '{subject} accessed memory at a misaligned address{at_line}.'
    evidence: *what-is-known
    fixes:
      - Give custom and fused kernels contiguous, freshly allocated tensors. A slice may not start on the 16 bytes that vector loads need.
      - *get-the-line
      - *sanitize
    examples:
      match: ['CUDA Exception: Warp Misaligned Address']
      no_match: ['CUDA Exception: Warp Misaligned PC']

  # Where the assertion's own message is there, device-assert says more.
  - id: gpu-fault-assert
    cause: kernel.assert
    event: gpu_fault
    when: error == "assert" and not seen("kernel_assertion")
    role: primary
    confidence: certain
    summary: An assertion failed in {bad_kernel == "" and "a kernel" or "kernel " .. bad_kernel}{at_line ~= "" and at_line or launch.launched ~= "" and ", " .. launch.launched or ""}.
    evidence: *what-is-known
    fixes:
      - Compare the min() and max() of the indices or labels that the kernel gets with the size that they index.
      - *get-the-line
    examples:
      match: ['coredump: Detected an exception of type CUDBG_EXCEPTION_WARP_ASSERT (12)']
      no_match: ['CUDA Exception: Warp Illegal Address']

  - id: gpu-fault-other
    cause: kernel.failed
    event: gpu_fault
    when: error == "launch-failed" and not hardware_failed
    role: primary
    confidence: certain
    summary: '{subject} failed with the exception "{exception}"{at_line}.'
    evidence: *what-is-known
    fixes:
      - when: matches(exception, "Stack Overflow")
        text: Look for deep recursion or large local arrays in the kernel, or raise cudaLimitStackSize.
      - when: matches(exception, "Illegal Instruction")
        text: Look for a __trap() there, and check that the kernel was built for this GPU.
      - *get-the-line
      - Run it under compute-sanitizer, since an earlier bad write can cause this.
    examples:
      match: [{log: 'CUDA Exception: Warp User Stack Overflow', says: cudaLimitStackSize}]
      no_match: ['CUDA Exception: Warp Illegal Address']
