causes:
  kernel.illegal-address: A kernel read or wrote memory that is not its own.
  kernel.assert: An assertion in a kernel failed, most often for an index or a label out of range.
  kernel.misaligned: A kernel accessed memory at an address that is not aligned for its type.
  kernel.launch-config: A kernel was launched with a grid, a block or resources that the GPU does not allow.
  kernel.graph-capture: The job did something that the capture of a CUDA graph does not allow.
  kernel.failed: A kernel failed with an illegal instruction, a timeout or no stated reason.
  kernel.library: cuBLAS, cuDNN, cuFFT or cuSOLVER failed, and there is no better evidence.

events:
  autotune_skip: {} # Inductor gives up one candidate for a kernel, and tries the next
  kernel_assertion:
    kernel: text
    condition: text

messages:
  - id: autotune-skip # torch/_inductor/select_algorithm.py
    event: autotune_skip
    pattern: 'Ignoring this choice'
    examples:
      match:
        - 'Runtime error during autotuning: CUDA error: invalid argument. Ignoring this choice.'
  - id: kernel-assertion
    event: kernel_assertion
    pattern:
      # The driver's report of a kernel's assert; then its end alone, for a line that is cut or mixed with another
      - '(?:\d: (?:void )?(?P<kernel>\w+(?:::\w+)*).*)?block: \[\d+, ?\d+, ?\d+\], thread: \[\d+, ?\d+, ?\d+\] Assertion(?: `(?P<condition>.*)` failed)?'
      - 'Assertion `(?P<condition>srcIndex < srcSelectDimSize|t >= 0 && t < n_classes|.*index out of bounds.*)` failed'
      - '\.cuh?:\d+ Assertion `(?P<condition>.*)` failed'
      - '=========\s+(?:Device-side assert|Trace/breakpoint trap)' # compute-sanitizer
    examples:
      match:
        - 'Loss.cu:250: nll_loss_forward: block: [0,0,0], thread: [3,0,0] Assertion `t >= 0 && t < n_classes` failed.'
        - 'Assertion `srcIndex < srcSelectDimSize` failed.'
        - 'scatter.cu:40 Assertion `index < size` failed'
        - '========= Trace/breakpoint trap'

define:
  last_recovery: last("xid", function(x) return x.code == 154 end)
  pending_named: |
    function(name)
      return first("pending_kernel", function(k) return name ~= "" and capture(k.name, "(\\w*)$") == capture(name, "(\\w*)$") end)
    end
  kernel_of: 'function(event) return event.kind == "cuda_error" and event.bad_kernel ~= "" and "Kernel " .. event.bad_kernel or "A kernel" end'
  # Where the bad kernel was launched; or else a guess among the kernels in doubt, with its reason.
  likeliest_of: |
    function(event)
      if event.kind ~= "cuda_error" or not event.recorded or variable("CUDA_LAUNCH_BLOCKING") == "1" then return "" end
      if event.bad_kernel ~= "" then
        local launched = pending_named(event.bad_kernel).launched
        return launched == "" and "" or " It was " .. launched .. "."
      end
      if pending_of(event).unnamed > 0 then return "" end
      local best = first("pending_kernel", function(k) return k.pid == event.pid end)
      if not (best.suspicion > 0) then return "" end
      local alike = count("pending_kernel", function(k) return k.pid == event.pid and k.suspicion == best.suspicion end)
      local reason = best.suspicion == 2 and "from no vendor's library" or "that index memory"
      return " The likeliest is " .. best.name .. (best.launched == "" and "" or ", " .. best.launched) .. ": of the kernels " ..
        reason .. ", it is " .. (alike == 1 and "the only one in doubt." or "the last of " .. number(alike) .. " in doubt.")
    end

shared:
  find-the-kernel: &find-the-kernel
    - when: last_recovery.exists and last_recovery.remedy ~= "none"
      text: First have an administrator {xid_remedies[last_recovery.remedy]}. The driver asks for that with Xid 154.
    - when: variable("CUDA_LAUNCH_BLOCKING") ~= "1" and not matches(job_command, "CUDA_LAUNCH_BLOCKING=1") and not matches(text, "=========")
      text: Rerun with CUDA_LAUNCH_BLOCKING=1, which makes the launch of the bad kernel report the error.
    - when: not matches(text, "=========")
      text: >-
        Run it under compute-sanitizer, which names the kernel and the access.{framework == "pytorch" and not captures_graphs and
        " Set PYTORCH_NO_CUDA_MEMORY_CACHING=1, or the pool hides small overruns." or ""}
    - when: matches(text, "=========")
      text: Check the indices{in_site}. Build with -lineinfo to get the source line.
  asynchronous: &asynchronous
    - when: kind == "cuda_error" and recorded and pending.exists and variable("CUDA_LAUNCH_BLOCKING") ~= "1"
      text: >-
        Since the last clean synchronization it launched {pending.overview}.{pending.cleared > 0 and
        " CUPTI saw " .. number(pending.cleared) .. " of those listed finish." or ""}
    - when: not matches(text, "=========|Xid") and not (recorded and variable("CUDA_LAUNCH_BLOCKING") == "1")
      text: Kernels run asynchronously, so the call that reports the error is seldom the one that caused it.

rules:
  - id: device-assert
    cause: kernel.assert
    event: [kernel_assertion, cuda_error]
    when: kind == "kernel_assertion" or error == "assert"
    let:
      assertion: first("kernel_assertion")
      name: either(assertion.kernel, kind == "cuda_error" and bad_kernel or "")
      dumped: first("pending_kernel", function(k) return k.is_dumped end)
      launch: dumped.exists and dumped or pending_named(name)
      meaning: >-
        choose(assertion.condition, {{"n_classes|cur_target|label", "label"}, {"srcIndex|embedding|Embedding", "embedding"},
          {"probability|input_val|target_val|>= 0\\. &&|isnan|inf", "probability"}, {"(?i)index|idx|ind ", "index"}})
    role: primary
    confidence: certain
    summary: >-
      An assertion failed in {name == "" and "a kernel" or "kernel " .. name}{launch.launched == "" and "" or ", " .. launch.launched}{colon(assertion.condition)}
    cite: [assertion, 'first("cuda_error", function(e) return e.error == "assert" end)', 'first("gpu_fault", function(f) return f.error == "assert" end)']
    evidence:
      - when: seen("library_error") or seen("device_oom")
        text: After this every CUDA call of the process fails, so the other errors follow from it.
    fixes:
      - when: meaning == "label"
        text: A label is outside 0 to n_classes - 1. Print labels.min() and labels.max(), and check num_classes and ignore_index.
      - when: meaning == "embedding"
        text: >-
          An id is past the end of an embedding table. Compare input_ids.max() with the vocabulary size (resize_token_embeddings
          after adding tokens), and the sequence length with the largest position.
      - when: meaning == "probability"
        text: A probability is NaN or outside 0 to 1. Check the logits for NaN, and use binary_cross_entropy_with_logits on raw scores.
      - when: meaning == "index"
        text: An index is out of range. Compare the min() and max() of the index tensor with the size of that dimension.
      - when: launch.launched == "" or launch.has_other_lines
        text: Rerun with CUDA_LAUNCH_BLOCKING=1, or run that batch on the CPU, to get the line that launched the kernel.
      - when: launch.launched ~= "" and not launch.has_other_lines
        text: Check the inputs of that call, in {describe(launch.site)}. On the CPU, the same call raises a plain error.
    examples:
      match:
        - 'RuntimeError: CUDA error: device-side assert triggered'
        - 'Indexing.cu:1146: indexSelectLargeIndex: block: [5,0,0], thread: [3,0,0] Assertion `srcIndex < srcSelectDimSize` failed.'
      no_match: ['Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.']

  - id: aborted-after-gpu-core # that is damaged, or holds no exception
    cause: kernel.failed
    event: crash
    when: follows_gpu_core and not seen("kernel_assertion") and not seen("gpu_fault", function(f) return f.pid == pid end)
    let: {pending: pending_of(event)}
    role: primary
    confidence: certain
    summary: A kernel faulted, so the driver wrote a GPU core dump and aborted the process{in_site}.
    evidence:
      - when: pending.exists
        text: Since the last clean synchronization it launched {pending.overview}.
    fixes: Open the dump with cuda-gdb, which names the exception, the kernel and its line.
    examples:
      match: [{events: [{kind: crash, signal: SIGABRT, pid: 7}, {kind: gpu_core, process: 7}]}]
      no_match: [{events: [{kind: crash, signal: SIGABRT, pid: 8}, {kind: gpu_core, process: 7}]}]

  - id: misaligned-address
    cause: kernel.misaligned
    event: cuda_error
    when: error == "misaligned"
    role: primary
    confidence: certain
    summary: '{kernel_of(event)} accessed memory at a misaligned address{reported_by}{at_site}.{likeliest_of(event)}'
    evidence: *asynchronous
    fixes:
      - Give custom and fused kernels contiguous, freshly allocated tensors. A slice may not start on the 16 bytes that vector loads need.
      - *find-the-kernel
    examples:
      match: ['RuntimeError: CUDA error: misaligned address']
      no_match: ['a.cc:3:9: runtime error: load of misaligned address 0x01 for type int']

  - id: illegal-address
    cause: kernel.illegal-address
    event: [cuda_error, xid]
    when: >-
      not hardware_failed and not seen("cuda_error", function(e) return e.error == "misaligned" and near(event, 6)(e) end) and
      (kind == "xid" and one_of(code, 13, 31) and not seen("xid", function(x) return matches(x.text, "Illegal Instruction") end) or kind == "cuda_error" and error == "illegal-address")
    role: primary
    confidence: likely
    certain_when: recorded or matches(text, "=========")
    summary: '{kernel_of(event)} accessed memory that is not its own{kind == "xid" and " (Xid " .. number(code) .. ")" or reported_by}{at_site}.{likeliest_of(event)}'
    evidence: *asynchronous
    fixes:
      - *find-the-kernel
      - Check custom kernels for tensors on another device, and for indices past 2^31 in large tensors.
      - when: kind == "xid"
        text: If it happens with several programs on this GPU and on no other, have the GPU tested.
    examples:
      match:
        - events: [{kind: cuda_error, code: 700}]
        - events: [{kind: cuda_error, code: 77, runtime_version: 8000}]
        - events: [&seen-by-watchdog {kind: cuda_error, code: 700, rank: 1, stack: [watch@libtorch_cuda.so]}]
          log: |
            [rank0]: Traceback (most recent call last):
            [rank0]:   File "train.py", line 9, in evaluate
            [rank0]: RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED
            [rank1]: Traceback (most recent call last):
            [rank1]:   File "train.py", line 19, in step
            [rank1]: RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED
          says: in step (train.py:19)
        - events: [*seen-by-watchdog]
          log: |
            Traceback (most recent call last):
              File "train.py", line 19, in step
            RuntimeError: NCCL Error 1: unhandled cuda error (run with NCCL_DEBUG=INFO for details)
          says: in step (train.py:19)
        - events: [*seen-by-watchdog]
          log: |
            Traceback (most recent call last):
              File "train.py", line 30, in upload
            RuntimeError: the bucket is closed
          says: in watch
        - 'CUDA error: an illegal memory access was encountered'
        - 'NVRM: Xid (PCI:0000:3b:00): 31, pid=7, MMU Fault'
      no_match:
        - events: [{kind: cuda_error, code: 2}]
        - 'NVRM: Xid (PCI:0000:3b:00): 45, pid=7'

  - id: candidate-was-skipped
    event: cuda_error
    when: >-
      not recorded and one_of(error, "launch-config", "other") and
      seen("autotune_skip", function(s) return s.source == source and s.line >= line and s.line - line <= 6 end)
    role: harmless
    examples:
      match:
        - log: |
            Runtime error during autotuning:
            No valid triton configs. OutOfResources: out of resource: shared memory, Required: 262144, Hardware limit: 232448.
            Ignoring this choice.
          verdict: none
      no_match: ['RuntimeError: No valid triton configs. OutOfResources: out of resource: shared memory, Required: 262144, Hardware limit: 232448.']

  - id: launch-config
    cause: kernel.launch-config
    event: cuda_error
    when: error == "launch-config" and unresolved and not (warned and went_on(event, 1))
    confidence: likely
    summary: The GPU refused to launch {either(launching, "a kernel")} with the given grid, block or resources{at_site}.
    fixes:
      - when: matches(text, "(?i)too many resources|out.?of.?resources")
        text: Use fewer threads a block, or cap the kernel's registers with __launch_bounds__ or -maxrregcount.
      - when: matches(text, "out of resource:|shared data")
        text: The kernel needs more shared memory than this GPU has. Lower its block sizes or num_stages.
      - when: not matches(text, "(?i)resource|shared data")
        text: >-
          Look for an empty tensor, which gives a grid of 0, and for a dimension over 65535, the most that
          grid.y and grid.z take. A block has at most 1024 threads.
    examples:
      match:
        - 'RuntimeError: CUDA error: invalid configuration argument'
        - 'RuntimeError: Triton Error [CUDA]: invalid argument'
        - events: [{kind: cuda_error, call: cuLaunchKernelEx, code: 1, purpose: launch}]
      no_match:
        - 'invalid configuration: the file has no model section'
        - events: [{kind: cuda_error, call: cuMemcpyAsync, code: 1}]
        - events: [{kind: cuda_error, call: cuGraphLaunch, code: 1, purpose: launch}]

  - id: capture-broken
    cause: kernel.graph-capture
    event: cuda_error
    when: error == "capture" and unresolved and not (warned and went_on(event, 1))
    let:
      follows: code == 901 or matches(text, "(?i)previous error|invalidated")
      of_streams: one_of(code, 902, 903, 904, 905, 906, 908) or matches(text, "(?i)merge|same stream|unmatched|unjoined|uncaptured|isolation|legacy|implicit|thread")
      unpooled: variable("PYTORCH_NO_CUDA_MEMORY_CACHING") == "1"
    confidence: likely
    summary: >-
      {follows and "The capture of a CUDA graph was spoiled by an earlier call" or of_streams and "The capture of a CUDA graph used its streams in a way that CUDA does not allow" or
      either(call, "A call") .. " is not allowed while a CUDA graph is being captured"}{at_site}.
    fixes:
      - when: unpooled
        text: Unset PYTORCH_NO_CUDA_MEMORY_CACHING. Without its pool PyTorch calls cudaMalloc, which a capture does not allow.
      - when: not of_streams and not unpooled
        text: >-
          Move what waits for the GPU or allocates out of the captured part{framework == "pytorch" and
          ": .item(), .cpu(), printing a tensor, and shapes that depend on values" or ""}.
      - when: not of_streams and not unpooled
        text: Run the step once before the capture, so that libraries have made their handles and workspaces.
      - when: of_streams
        text: Start every other stream from the capturing one, join it again before the capture ends, and leave the default stream alone.
    examples:
      match:
        - 'RuntimeError: CUDA error: operation failed due to a previous error during capture'
        - events: [{kind: cuda_error, call: cudaMalloc, code: 900}]
      no_match: [{events: [{kind: cuda_error, call: cudaMalloc, code: 900, recovered: true}]}]

  - id: kernel-failed
    cause: kernel.failed
    event: [cuda_error, xid]
    when: >-
      not hardware_failed and not seen("kernel_assertion") and
      not seen("cuda_error", function(e) return one_of(e.error, "illegal-address", "misaligned", "assert") end) and
      (kind == "xid" and one_of(code, 8, 13) or kind == "cuda_error" and one_of(error, "launch-failed", "launch-timeout"))
    let: {timed_out: 'kind == "xid" and code == 8 or matches(text, "(?i)timed? ?out")'}
    role: primary
    confidence: likely
    retry: true
    summary: '{kernel_of(event)} {timed_out and "ran too long and was stopped" or "failed while it ran"}{in_site}.{likeliest_of(event)}'
    evidence: *asynchronous
    fixes:
      - when: timed_out
        text: A GPU that drives a display stops kernels after a few seconds. {on_slurm and "Give" or "Use another GPU, or give"} each launch less work.
      - '{look_as_root} for an Xid in dmesg. This error can also come from a GPU that is overheating or short of power.'
      - *find-the-kernel
    examples:
      match: ['CUDA error: unspecified launch failure', 'CUDA error: the launch timed out and was terminated']
      no_match: ['Illegal instruction (core dumped)']

  - id: channel-stopped
    cause: kernel.failed
    event: xid
    when: remedy == "rerun" and not one_of(code, 8, 13, 31, 94)
    role: follow-on
    confidence: possible
    summary: >-
      The driver stopped a program's work on the GPU (Xid {code}){one_of(code, 43, 45) and
      ". That follows from a fault or a kill which is not in this log" or ", after " .. meaning}.
    fixes:
      - Look at the program's own log, and for an earlier Xid.
      - Start the job again. This Xid calls for no reset of the GPU.
    examples:
      match: ['NVRM: Xid (PCI:0000:3b:00): 43, pid=7, Ch 00000008', {log: 'NVRM: Xid (PCI:0000:3b:00): 68, pid=7', says: video decoder}]
      no_match: ['NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.']

  - id: library-error-that-was-survived
    event: library_error
    when: status == "SUCCESS" and not matches(text, "(?i)fail|error") or not raised and went_on(event, warned and 1 or 5)
    role: harmless
    examples:
      match:
        - |
          W conv.cc:9] CUDNN_STATUS_NOT_SUPPORTED, trying the next algorithm
          step 1 loss 0.7
      no_match: ['RuntimeError: cuDNN error: CUDNN_STATUS_NOT_SUPPORTED']

  - id: library-failed
    cause: kernel.library
    event: library_error
    fallback: true
    role: symptom
    confidence: likely
    summary: '{library == "" and "A CUDA library" or library} failed{status == "" and "" or " with " .. status}{in_site}, and nothing before it says why.'
    fixes:
      - Rerun with CUDA_LAUNCH_BLOCKING=1. These libraries are often only the first to notice a fault in an earlier kernel.
      - Run the same step on the CPU, where a wrong shape or index gets a clear message.
      - when: matches(status, "NOT_SUPPORTED|BAD_PARAM|INVALID")
        text: Make the input contiguous, and keep it under 2^31 elements.
      - Try a smaller batch, since the library allocates its workspace outside the framework's pool.
      - Unset LD_LIBRARY_PATH, in case it brings in another version of the library.
    examples:
      match: ['RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED']
      no_match: ['CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`']
