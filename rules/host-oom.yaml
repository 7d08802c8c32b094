causes:
  host-oom.killed: Linux, a cgroup or a scheduler killed the job for its use of host memory.
  host-oom.leak: Host memory grows from step to step.
  host-oom.alloc-failed: The system refused a request for host memory.
  host-oom.shm: Shared memory, /dev/shm, is used up.
  host-oom.pinned: Page-locked host memory could not be allocated.

events:
  host_refusal:
    call: text
    requested: bytes
    limit: bytes # on address space
  host_memory_error:
    requested: bytes
  oom_kill:
    program: text
    held: bytes
    limit: bytes
  pinned_oom:
    requested: bytes

define:
  refusal_before: |
    function(event)
      return last("host_refusal", function(r)
        return r.seconds_before_end < 5 and (r.pid == event.pid or not known(event.pid))
      end)
    end
  is_final_kill: |
    function(event)
      return (event.kind == "killed" or event.signal == "SIGKILL") and
        not seen("exit_status", function(s) return s.launcher == "lightning" and s ~= event end) and
        not (event.kind == "exit_status" and event.launcher == "srun" and in_teardown(event))
    end
  # The most that the job is known to have held on a node, and to have been allowed there.
  held_on_node: |
    math.max(either(host_use.peak, 0), either(largest("slurm_step", "peak").peak, 0),
      matches(host_use.limit_kind, "^cgroup") and either(host_use.used, 0) or 0)
  allowed_on_node: |
    math.max(either(to_number(job_variable("SLURM_MEM_PER_NODE")), 0) * MiB, either(largest("slurm_step", "limit").limit, 0),
      matches(host_use.limit_kind, "^cgroup") and either(host_use.limit, 0) or 0)
  # What it would have needed is not known, so this asks for 1.5 times as much.
  slurm_memory: |
    (function()
      local wanted = 1.5 * math.max(held_on_node, allowed_on_node)
      if wanted == 0 then return "" end
      if wanted < 4 * GiB then return number(128 * math.ceil(wanted / (128 * MiB))) .. "M" end
      return number(math.ceil(wanted / GiB)) .. "G"
    end)()
  # sacct's MaxRSS is the largest task's, and a node may have run several.
  held_by_task: largest("slurm_step", "peak").peak == held_on_node
  other_memory_option: >-
    job_variable("SLURM_MEM_PER_CPU") ~= "" and " in place of --mem-per-cpu" or
    job_variable("SLURM_MEM_PER_GPU") ~= "" and " in place of --mem-per-gpu" or ""

messages:
  - id: kernel-oom-kill
    event: oom_kill
    pattern:
      - '(?i:out of memory): Kill(?:ed)? process (?P<pid>\d+) \((?P<program>[^)]+)\)' # Linux's mm/oom_kill.c, as are the next three
      - 'Killed process (?P<pid>\d+)(?:, UID \d+,)? \((?P<program>[^)]+)\) total-vm'
      - 'invoked oom-killer|oom-kill:constraint='
      - 'oom_reaper: reaped|Memory cgroup out of memory'
      - 'killed by the OOM killer|result .oom-kill.' # systemd
      - 'Killed .* due to memory (?:pressure|used)' # systemd-oomd
      - 'sending SIG\w+ to process \d+ .*badness' # earlyoom
    details: ['anon-rss:(?P<held>[1-9]\d*kB)', 'memory: usage \d+kB, limit (?P<limit>\d+kB)']
    within: 2
    examples:
      match:
        - 'Out of memory: Kill process 812 (python) score 900 or sacrifice child'
        - 'Killed process 812 (python) total-vm:9000000kB'
        - 'python invoked oom-killer: gfp_mask=0xcc0'
        - 'oom-kill:constraint=CONSTRAINT_MEMCG'
        - 'oom_reaper: reaped process 812 (python)'
        - 'Memory cgroup out of memory'
        - 'A process of this unit has been killed by the OOM killer.'
        - 'Failed with result ''oom-kill''.'
        - 'Killed /user.slice due to memory pressure for /user.slice being 60%'
        - 'sending SIGTERM to process 812 uid 1000 "python": badness 900'
  - id: scheduler-oom-kill
    event: oom_kill
    pattern:
      - 'Detected \d+ oom.kill event' # Slurm, as are the next two
      - 'tasks? \d+[\d,-]*: Out Of Memory'
      - 'Exceeded (?:job|step) memory limit|exceeded (?:virtual )?memory limit'
      - 'TERM_MEMLIMIT|TERM_SWAP:' # LSF
      - 'job killed: \w*mem .*exceeded limit|Cgroup mem(?:ory|sw)? limit exceeded' # PBS
      - 'gone over (?:cgroup )?memory limit' # HTCondor
      - 'node running low on memory|killed due to memory pressure|RayOutOfMemoryError' # Ray
      - 'Worker exceeded \d+% memory budget' # Dask
      - 'running beyond physical memory limits|killed by YARN for exceeding' # YARN
      - 'crashed after using all available RAM|tried to allocate more memory than is available' # Colab, Kaggle
    examples:
      match:
        - 'error: Detected 1 oom_kill event in StepId=5.batch.'
        - 'srun: error: n1: tasks 0-3: Out Of Memory'
        - 'slurmstepd: error: Exceeded job memory limit'
        - 'Job 5 exceeded memory limit (9 > 8), being killed'
        - 'TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.'
        - '=>> PBS: job killed: vmem 1234000 exceeded limit 1048576'
        - 'Cgroup memory limit exceeded: Killed process 812'
        - 'Job has gone over cgroup memory limit of 2048 megabytes.'
        - 'Task was killed due to the node running low on memory.'
        - '2 Workers killed due to memory pressure (OOM)'
        - 'Worker exceeded 95% memory budget. Restarting'
        - 'Container killed by YARN for exceeding memory limits.'
        - 'Your session crashed after using all available RAM.'
        - 'TERM_SWAP: job killed after reaching LSF swap usage limit.'
        - 'ray.memory_monitor.RayOutOfMemoryError: More than 95% of the memory on node n1 is used'
        - 'Container is running beyond physical memory limits.'
        - 'Your notebook tried to allocate more memory than is available. It has restarted.'
  - id: host-memory-error
    event: host_memory_error
    pattern:
      - 'DefaultCPUAllocator: (?:can.t allocate|not enough) memory|\$ Torch: not enough memory' # PyTorch
      - 'Unable to allocate (?P<requested>[\d.]+ [KMGTPE]iB) for an array' # NumPy
      - 'OOM when allocating .*(?:by allocator (?:cpu|mklcpu)|device:CPU)' # TensorFlow, as is the next
      - 'Allocator \((?:cpu|mklcpu)\) ran out'
      - 'Out of memory allocating (?P<requested>\d+) bytes(?:\.| on (?:the )?host)' # XLA's CPU back end
      - 'memory allocation of (?P<requested>\d+) bytes failed' # Rust
      - '(?:m|re)alloc of size (?P<requested>\d+) failed|ArrowMemoryError' # Arrow
      - '(?:^|[\s.:''(])(?:_?Array)?MemoryError\b' # Python
      - 'std::bad_alloc|bad allocation' # C++ runtimes
      - '(?i:cannot allocate memory)|\[Errno 12\]' # ENOMEM
      - 'failed to map segment from shared object' # glibc's loader
      - 'paging file is too small' # Windows
      - 'java\.lang\.OutOfMemoryError|insufficient memory for the Java' # the JVM
      - 'cannot allocate vector of size|[Aa]llocation failed - JavaScript heap' # R, Node
      - '(?:^fatal error|fatal error: runtime|LLVM ERROR|C error): out of memory' # Go, LLVM, pandas
      - 'OpenCV.*Insufficient memory|OpenBLAS.*Memory allocation still failed'
      - 'virtual memory exhausted|libgomp: Out of memory' # GCC
    unless: '(?i)static TLS|cuda|rmm|gpu_|device memory|ibv_|except |/torch_|/dev/shm|shared memory|max_batch_tokens|native thread'
    details: '(?:tried to allocate|unable to mmap) (?P<requested>{size})'
    examples:
      match:
        - 'DefaultCPUAllocator: can''t allocate memory: you tried to allocate 8000000000 bytes.'
        - 'Unable to allocate 74.5 GiB for an array with shape (100000, 100000)'
        - 'OOM when allocating tensor with shape[9] on /device:CPU:0 by allocator cpu'
        - 'Allocator (mklcpu) ran out of memory'
        - 'Out of memory allocating 14400000000 bytes.'
        - 'memory allocation of 4096 bytes failed'
        - 'pyarrow.lib.ArrowMemoryError: realloc of size 4096 failed'
        - 'MemoryError'
        - 'what():  std::bad_alloc'
        - 'RuntimeError: bad allocation'
        - 'OSError: [Errno 12] Cannot allocate memory'
        - 'libx.so: failed to map segment from shared object'
        - 'The paging file is too small for this operation to complete.'
        - 'java.lang.OutOfMemoryError: Java heap space'
        - 'Error: cannot allocate vector of size 7.5 Gb'
        - 'fatal error: runtime: out of memory'
        - 'LLVM ERROR: out of memory'
        - 'Error tokenizing data. C error: out of memory'
        - 'OpenCV(4.9.0) error: (-4:Insufficient memory)'
        - 'OpenBLAS error: Memory allocation still failed after 10 retries, giving up.'
        - 'virtual memory exhausted'
        - 'libgomp: Out of memory allocating 64 bytes'
        - 'RuntimeError: $ Torch: not enough memory: you tried to allocate 9GB. Buy new RAM!'
        - 'There is insufficient memory for the Java Runtime Environment to continue.'
        - 'FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory'
        - 'fatal error: out of memory'
        - {log: "Exception in thread \"main\" java.lang.OutOfMemoryError: Java heap space", verdict: host-oom.alloc-failed}
      no_match:
        - 'RuntimeError: can''t start new thread'
        - 'libgomp: Thread creation failed: Resource temporarily unavailable'
        - 'MemoryError: Not enough memory for the cache: 20 MB are available but a batch of 256 tokens already needs 90 MB. Lower `max_batch_tokens`'
  - id: pinned-oom
    event: pinned_oom
    pattern:
      - '(?i)(?:cudaHostAlloc|cudaMallocHost|cuMemHostAlloc|cuMemAllocHost|cudaHostRegister).*(?:out.of.memory|MemoryAllocation|bad_alloc)'
      - '(?i)(?:HostAllocator|pinned|page-?locked).*(?:out.of.memory|MemoryAllocation|bad_alloc)'
      - '(?i)out.of.memory.*(?:cudaHostAlloc|cudaMallocHost|cudaHostRegister)'
      - '(?i)(?:failed|unable|could not|cannot) (?:to )?(?:alloc\w*|pin) .*(?:pinned|page-?locked|bytes on host)' # XLA, ggml
      - '(?i)Allocator \(\w*host\w*\) ran out|by allocator \w+_host_bfc|Failed to CUDA host alloc' # TensorFlow
      - 'Out of host memory while trying to allocate' # JAX's CUDA plugin
    unless: 'not a failure'
    details: '(?:size:?|alloc\w*) (?P<requested>{size})'
    examples:
      match:
        - 'cudaHostAlloc failed: out of memory'
        - 'pinned buffer: cudaErrorMemoryAllocation'
        - 'out of memory in cudaMallocHost'
        - 'could not allocate pinned host memory of size: 4096'
        - 'Allocator (gpu_host_bfc) ran out of memory'
        - 'RESOURCE_EXHAUSTED: Out of host memory while trying to allocate 4096 bytes.'
        - 'OOM when allocating tensor with shape[9] by allocator gpu_host_bfc'
        - 'NCCL WARN Failed to CUDA host alloc 4096 bytes'

shared:
  use-less-host-memory: &use-less-host-memory
    - >-
      Avoid copies of large arrays: torch.from_numpy shares memory where torch.tensor copies it, and a
      narrower dtype (int32, float32) halves it. Keep large data sparse or memory-mapped, and make it dense one batch at a time.
  ask-slurm: &ask-slurm
    - when: on_slurm and slurm_memory ~= ""
      text: >-
        Ask for more, with #SBATCH --mem={slurm_memory}{other_memory_option}. That is about 1.5 times the
        {(held_on_node >= allowed_on_node or size(held_on_node) == size(allowed_on_node)) and size(held_on_node) .. (held_by_task and " that its largest task held" or " that the job held") or size(allowed_on_node) .. " that the job was allowed"}
        on a node{held_on_node > 0 and held_on_node < allowed_on_node and size(held_on_node) ~= size(allowed_on_node) and
        ", of which " .. (held_by_task and "its largest task" or "it") .. " was seen to hold " .. size(held_on_node) or ""}.
        {held_by_task and allowed_on_node == 0 and "Multiply it by the number of tasks on a node." or "It may need more still."}{other_memory_option == "" and
        job_variable("SLURM_MEM_PER_NODE") == "" and " Remove any --mem-per-cpu or --mem-per-gpu, which sbatch refuses beside --mem." or ""}
    - when: on_slurm and slurm_memory == ""
      text: 'Ask for more with #SBATCH --mem=, or raise --mem-per-cpu or --mem-per-gpu if the job uses that. sacct -j JOBID -o MaxRSS,ReqMem shows how close it was.'
  # On a cluster, the Linux kernel log is on another machine, and may be for root alone.
  ask-sacct: &ask-sacct
    - when: on_slurm and not seen("slurm_step")
      text: 'Make sure: sacct -j {either(job_variable("SLURM_JOB_ID"), "JOBID")} shows OUT_OF_MEMORY for a step that was killed for memory.'
  after-refusal: &after-refusal
    - when: known(refusal.limit)
      text: >-
        Raise or remove the limit on address space, ulimit -v, which is {size(refusal.limit)}. CUDA alone
        reserves far more address space than it uses.
    - when: refusal.requested >= 2^40
      text: Check how the size is computed. {size(refusal.requested)} is likelier a bug than a need.
    - when: on_slurm and not known(refusal.limit) and not (refusal.requested >= 2^40)
      text: 'If the node has more, ask for it with #SBATCH --mem=.'
    - Hold less at a time{either(in_site, refusal.in_site)}, or ask for a machine or a job with more memory.
  ask-for-more: &ask-for-more
    - when: host_use.shared_growth > 0.25 * host_use.limit
      text: Keep less in /dev/shm, which grew by {size(host_use.shared_growth)} and counts against the limit.
    - when: scheduler == "kubernetes"
      text: Raise resources.limits.memory. What the job keeps in /dev/shm counts against it.
    - Use fewer loader workers{has_several_ranks and ", and do not let every rank load the whole model or data set at once" or ", or ask for more memory"}.

rules:
  # Paddle raises MemoryError for the GPU too, and says so after its C++ stack.
  - id: memory-error-of-the-gpu
    event: host_memory_error
    when: >-
      matches(text, [[MemoryError:\s*$]]) and
      seen("device_oom", function(o) return later_in_log(event)(o) and o.line - line < 80 and o.framework == "paddle" end)
    role: harmless
    examples:
      match: [{log: "MemoryError:\n\nOut of memory error on GPU:0. Cannot allocate 1.000000GB memory on GPU:0", verdict: gpu-oom}]
      no_match: ['MemoryError:']

  - id: uncaught-bad-alloc
    cause: host-oom.alloc-failed
    event: crash
    when: uncaught and exception == "std::bad_alloc" and not matches(message, "(?i)cuda|rmm")
    let: {refusal: refusal_before(event)}
    confidence: certain
    summary: >-
      Host memory ran out{in_site}: {refusal.exists and "a request for " .. size(refusal.requested) .. " ended in" or "it threw"}
      an uncaught std::bad_alloc.
    cite: refusal
    fixes: *after-refusal
    examples:
      match:
        - events:
            - {kind: host_refusal, requested: 2GiB, limit: 1GiB, seconds_before_end: 0}
            - {kind: crash, signal: SIGABRT, exception: 'std::bad_alloc', stack: [abort, __cxa_throw, grow@app]}
      no_match:
        - events: [{kind: crash, signal: SIGABRT, exception: 'std::range_error', stack: [abort, __cxa_throw]}]

  - id: crash-after-refusal
    cause: host-oom.alloc-failed
    event: crash
    when: >-
      blames_code and refusal.tid == tid and refusal.seconds_before_end < 1 and
      (signal == "SIGABRT" or signal == "SIGSEGV" and (address < 64 * KiB or address >= 2^63))
    let: {refusal: refusal_before(event)}
    confidence: likely
    summary: The process crashed ({what}){in_site} just after {refusal.call} refused it {size(refusal.requested)}.
    cite: refusal
    fixes: *after-refusal
    examples:
      match:
        - events:
            - {kind: host_refusal, tid: 5, call: malloc, requested: 2GiB, seconds_before_end: 0.001}
            - {kind: crash, tid: 5, signal: SIGSEGV, address: 0}
      no_match:
        - events:
            - {kind: host_refusal, tid: 5, call: mmap, requested: 2GiB, seconds_before_end: 900}
            - {kind: crash, tid: 5, signal: SIGSEGV, address: 0}

  - id: host-memory-error
    cause: host-oom.alloc-failed
    event: host_memory_error
    when: >-
      (raised or not went_on(event, 3)) and
      not seen("device_oom", near(event, 2)) and not seen("cuda_error", near(event, 1)) and not seen("pinned_oom", near(event, 2))
    let:
      refusal: refusal_before(event)
      asked: either(requested, refusal.requested)
    confidence: likely
    summary: Host memory ran out{known(asked) and " for a request of " .. size(asked) or ""}{in_site}.
    cite: refusal
    fixes:
      - when: asked >= 200 * GiB and not refusal.exists
        text: Check the shapes{in_site}. {size(asked)} is likelier an unintended broadcast or dense copy than a need.
      - when: has_function(frames, "^_launch$|fork") or matches(text, "fork")
        text: A fork was refused. Start the workers before loading the data, or use fewer.
      - when: matches(text, "paging file")
        text: Enlarge the Windows page file. Each worker process commits several GiB for the CUDA libraries.
      - *after-refusal
      - *use-less-host-memory
    examples:
      match:
        - "File \"load.py\", line 3, in read\nMemoryError"
        - "RuntimeError: DefaultCPUAllocator: can't allocate memory: you tried to allocate 8000000000 bytes."
        - 'jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory allocating 14400000000 bytes.'
      no_match: ['torch.OutOfMemoryError: CUDA error: out of memory', 'libgomp.so.1: cannot allocate memory in static TLS block']

  - id: exit-after-refusal
    cause: host-oom.alloc-failed
    event: host_refusal
    when: >-
      seconds_before_end < 2 and not process_succeeded and event == refusal_before(event) and
      not seen("crash", function(c) return c.pid == pid end)
    let: {refusal: event}
    role: symptom
    confidence: possible
    summary: The job failed just after {call} refused it {requested}{in_site}.
    fixes: *after-refusal
    examples:
      match:
        - events: [{kind: host_refusal, call: malloc, requested: 8TiB, seconds_before_end: 0.1}]
      no_match:
        - events: [{kind: host_refusal, call: mmap, requested: 8TiB, seconds_before_end: 600}]

  - id: pinned-memory-refused
    cause: host-oom.pinned
    event: pinned_oom
    when: raised or not went_on(event, 1) and (not warned or failure_after(event).exists or not matches(text, "(?i)ggml|warning:"))
    confidence: likely
    summary: Page-locked host memory ran out{known(requested) and " for a request of " .. size(requested) or ""}{in_site}. This is not the GPU's memory.
    fixes:
      - when: framework == "tensorflow"
        text: Keep less data in host tensors, or raise TF_GPU_HOST_MEM_LIMIT_IN_MB.
      - when: framework == "jax" or matches(text, "Out of host memory")
        text: Offload less to the host, or raise XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB.
      - when: not one_of(framework, "tensorflow", "jax") and not matches(text, "Out of host memory")
        text: Pin less, with pin_memory=False in the loader or in the offload settings.
      - 'Ask for more host memory{on_slurm and ", with #SBATCH --mem=" or ""}. Pinned pages cannot be swapped, and WSL allows few.'
    examples:
      match: ['failed to alloc 17179869184 bytes on host: CUDA_ERROR_OUT_OF_MEMORY']
      no_match: ['Using pinned memory for 8 workers']

  - id: shared-memory-used-up
    cause: host-oom.shm
    pattern:
      # PyTorch's DataLoader.cpp and MapAllocator.cpp
      - 'insufficient shared memory'
      - 'out of shared memory'
      - 'killed by signal: Bus error'
      - 'unable to (?:write to|resize|mmap \d+ bytes from) file </torch_'
      - 'unable to allocate shared memory'
      - 'could not unlink the shared memory file'
      - 'unable to open shared memory object .* mode(?:$|: No)'
      # NCCL's shmutils.cc
      - '(?i)(?:error while (?:creating|attaching to)|failed to (?:create|extend|allocate)) (?:shared memory|/dev/shm)'
      - '(?i)posix_fallocate failed'
      # strerror, in any program's words
      - '(?i)(?:/dev/shm|shared memory|shm_open).*(?:no space left|cannot allocate|not enough space)'
      - '(?i)no space left.*(?:/dev/shm|shared memory)'
      # Ray's services.py, and vLLM
      - '(?i)object store size .*exceeds /dev/shm'
      - 'Insufficient space in /dev/shm'
    event: [python_error, crash, exit_status]
    when: >-
      kind == "shared-memory-used-up" and not (warned and went_on(event, 1)) and not (is_guess and was_in_file) or
      kind == "python_error" and matches(message, "No space left") and has_file(frames, "synchronize\\.py|shared_memory\\.py|multiprocessing/heap") or
      kind == "crash" and signal == "SIGBUS" and (has_function(frames, "(?i)shm|share_(fd|memory|filename)|_new_shared") or has_file(frames, "libnccl|dataloader|shm_broadcast")) or
      kind == "crash" and signal == "SIGBUS" and was_full or
      kind == "exit_status" and signal == "SIGBUS" and launcher ~= "" and not was_in_file
    let:
      was_full: host_use.shared > 0.9 * host_use.shared_capacity and host_use.shared_growth > 0
      is_guess: matches(text, "(?i)bus|exitcode|return code") # PyTorch blames shared memory for any SIGBUS
      was_in_file: seen("crash", function(c) return c.lost_file end)
      was_in_shm: seen("crash", function(c) return matches(c.mapped_file, "^/(dev|run)/shm/") end)
    confidence: likely
    summary: Shared memory (/dev/shm) ran out{in_site}. Loader workers and NCCL pass their data through it.
    evidence:
      - when: was_full
        text: /dev/shm held {size(host_use.shared)} of its {size(host_use.shared_capacity)}.
      - when: is_guess
        text: >-
          A process that touches shared memory for which there is no room gets SIGBUS.{(was_full or was_in_shm) and "" or
          " If /dev/shm has room, look instead for a mapped data set (np.memmap, Arrow) that was rewritten during the run."}
    fixes:
      - when: scheduler == ""
        text: Start the container with --shm-size=16g or --ipc=host. Docker gives 64 MiB unless told.
      - when: not on_slurm
        text: Under Kubernetes, mount an emptyDir with medium Memory at /dev/shm.
      - when: on_slurm
        text: 'What the job keeps in /dev/shm counts against its #SBATCH --mem=, and other jobs on the node may share the room.'
      - Use fewer workers, a lower prefetch_factor or smaller batches. df -h /dev/shm shows the room.
    examples:
      match:
        - 'ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm).'
        - 'NCCL WARN Error while creating shared memory segment /dev/shm/nccl-a1 (size 9637888)'
        - 'failed (exitcode: -7) local_rank: 0 (pid: 70) of binary: python'
        - events:
            - {kind: crash, signal: SIGBUS, address: 4096}
            - {kind: host_use, shared: 63MiB, shared_growth: 63MiB, shared_capacity: 64MiB}
        - 'It is possible that dataloader''s workers are out of shared memory.'
        - 'RuntimeError: DataLoader worker (pid 12) is killed by signal: Bus error.'
        - 'RuntimeError: unable to write to file </torch_12_3_0>: No space left on device (28)'
        - 'RuntimeError: unable to allocate shared memory(shm) for file </torch_12_3_0>'
        - 'RuntimeError: could not unlink the shared memory file /torch_12_3_0'
        - 'RuntimeError: unable to open shared memory object </torch_12_3_0> in read-write mode'
        - 'NCCL WARN Call to posix_fallocate failed : No space left on device'
        - 'cp: error writing ''/dev/shm/a'': No space left on device'
        - 'OSError: [Errno 28] No space left on device: ''/dev/shm/a'''
        - 'ValueError: The configured object store size (40 GB) exceeds /dev/shm size (1 GB).'
        - 'RuntimeError: Insufficient space in /dev/shm for the queue: 200 MiB required, 60 MiB free.'
      no_match: ['OSError: [Errno 28] No space left on device']

  - id: recorded-oom-kill
    cause: host-oom.killed
    event: oom_victim
    when: event == oom_victim and seconds_before_end < 120
    let: &victim-names
      moment: at_the_kill(pid)
      who: >-
        known(rank) and "rank " .. number(rank) or
        pid == first("job").pid and either(program, "the job") or "the child process " .. either(program, number(pid))
    role: primary
    confidence: likely
    certain_when: named_by_log or counted_by_cgroup and (was_killed or cut_short)
    summary: &victim-summary >-
      Linux's OOM killer ended {who}{killed_in(moment)} when host memory reached {limit_name}.{last_seen_in(moment)}
    cite: [moment, host_use]
    evidence: &victim-evidence
      - when: not named_by_log and not counted_by_cgroup
        text: That counter covers the whole machine, so the OOM kill may have hit another process.
      - when: host_use.held < 0.5 * used and headroom < 0.5 * limit
        text: Most of the memory was not the job's. Others under the same limit held {size(used - host_use.held)}.
    fixes: &after-oom-kill
      - when: host_use.held < 0.5 * host_use.used and host_use.is_tight
        text: Find what else uses the memory, with ps aux --sort=-rss and df /dev/shm /tmp.
      - *ask-slurm
      - *use-less-host-memory
      - *ask-for-more
    examples:
      match:
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, counted_by_cgroup: true, by_sigkill: true, seconds_before_end: 0}]
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, named_by_log: true, seconds_before_end: 5}]
      no_match:
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, by_sigkill: true, log_names_another: true, seconds_before_end: 0}]
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, counted_by_cgroup: true, ended_by_itself: true, seconds_before_end: 0}]

  # The other ranks may wait for the victim until a collective times out.
  - id: earlier-oom-kill
    cause: host-oom.killed
    event: oom_victim
    when: event == oom_victim
    let: *victim-names
    role: symptom
    confidence: likely
    summary: *victim-summary
    cite: moment
    evidence: [*victim-evidence, 'The rest of the job went on for {rough_duration(seconds_before_end)}.']
    fixes: *after-oom-kill
    examples:
      match:
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, named_by_log: true, seconds_before_end: 600}]
      no_match:
        - events: [{kind: oom_victim, pid: 7, held: 1MiB, limit: 1GiB, counted_by_cgroup: true, seconds_before_end: 600}]

  - id: survived-oom-kill
    event: oom_victim
    when: event == oom_victim and (job_succeeded or host_use.running)
    let: *victim-names
    role: harmless
    summary: Linux's OOM killer ended {who}{killed_in(moment)} for lack of host memory, and the job went on.
    examples:
      match:
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, named_by_log: true, seconds_before_end: 9}, {kind: job, ended: true}]
      no_match:
        - events: [{kind: oom_victim, pid: 7, held: 1GiB, named_by_log: true, seconds_before_end: 9}]

  - id: killed-along-with-the-supervisor
    cause: host-oom.killed
    event: host_use
    when: stops_at_limit and not oom_victim.exists and (cgroup_kill_ago < 2 or was_hitting_limit or kills_group and not was_closer_before)
    let: &cut-off-names
      moment: >-
        at_the_kill(either(last("last_seen").pid, largest("host_holder", "held", function(h)
          return seen("last_allocation", function(a) return a.pid == h.pid end) end).pid))
    role: primary
    confidence: likely
    certain_when: cgroup_kill_ago < 2 or kills_group and matches(limit_kind, "^cgroup") and was_hitting_limit
    summary: The job was killed, and cutriage with it, when host memory reached {limit_name}.{last_seen_in(moment)}
    cite: moment
    evidence:
      - when: kills_group
        text: The recording stops there. With memory.oom.group, an OOM kill takes the whole cgroup.
      - when: was_spiking and bytes_to_fill > last_headroom
        text: It had just allocated {size(bytes_to_fill)} more, with {size(last_headroom)} left.
      - when: not kills_group
        text: The recording stops there, and does not show who sent the signal.
    fixes: *after-oom-kill
    examples:
      match:
        - events: [{kind: host_use, cut_off: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 9MiB, last_headroom: 9MiB, seconds_to_limit: 0.1}]
        - events: [{kind: host_use, cut_off: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 600MiB, last_headroom: 600MiB, bytes_to_fill: 2GiB}]
        - events: [{kind: host_use, cut_off: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 300MiB, last_headroom: 300MiB, was_due_at_limit: true}]
      no_match:
        - events: [{kind: host_use, cut_off: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 600MiB, last_headroom: 600MiB, bytes_to_fill: 500MiB}]
        - events:
            - {kind: host_use, cut_off: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 60MiB,
               last_headroom: 80MiB, seconds_to_limit: 0.5, was_closer_before: true}
        - events: [{kind: host_use, cut_off: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 700MiB}]
        - events: [{kind: host_use, running: true, kills_group: true, limit: 1GiB, limit_kind: cgroup v2, headroom: 9MiB}]

  - id: recording-stops-near-the-limit
    cause: host-oom.killed
    event: host_use
    when: stops_at_limit and not oom_victim.exists
    let: *cut-off-names
    role: symptom
    confidence: possible
    summary: The recording stops with host memory close to {limit_name}. It does not show who ended the job.
    cite: moment
    fixes:
      - *ask-sacct
      - when: not on_slurm
        text: Look for an OOM kill with sacct, kubectl describe pod or dmesg -T.
      - *after-oom-kill
    examples:
      match:
        - events: [{kind: host_use, cut_off: true, limit: 1GiB, limit_kind: cgroup v1, headroom: 50MiB}]
      no_match:
        - events: [{kind: host_use, cut_off: true, limit: 1GiB, limit_kind: ulimit -v, headroom: 50MiB}]

  - id: oom-killer
    cause: host-oom.killed
    event: [oom_kill, slurm_step, pod_state]
    when: kind == "oom_kill" or kind == "slurm_step" and matches(state, "^OUT_OF_ME") or kind == "pod_state" and reason == "OOMKilled"
    let:
      grace: reported_first(event) and math.huge or event.grace
      victim: first("oom_kill", function(k) return k.program ~= "" end)
      most: either(victim.held, largest("slurm_step", "peak").peak)
      cap: either(limit, largest("slurm_step", "limit").limit)
    role: primary
    confidence: likely
    certain_when: kind ~= "oom_kill" or victim.exists or matches(text, "Detected")
    summary: >-
      {victim.exists and "Linux's OOM killer ended " .. victim.program or "The job was killed"} for using too much host
      memory{known(most) and ", at " .. size(most) .. (known(victim.held) and "" or " in its largest task") or ""}{known(cap) and ", under a limit of " .. size(cap) or ""}.
    cite: victim
    fixes:
      - when: matches(text, "TERM_MEMLIMIT")
        text: 'Ask for more with #BSUB -M and -R "rusage[mem=...]".'
      - when: matches(text, "PBS")
        text: 'Ask for more with mem= in #PBS -l.'
      - [*ask-slurm, *ask-for-more, *use-less-host-memory]
    examples:
      match:
        - 'Out of memory: Killed process 812 (python) total-vm:9000000kB, anon-rss:8000000kB'
        - 'slurmstepd: error: Detected 1 oom_kill event in StepId=5.batch.'
        - 'Task was killed due to the node running low on memory.'
        - |
          JobID             State     MaxRSS     ReqMem
          ------------ ---------- ---------- ----------
          77.batch     OUT_OF_ME+   8388000K        8Gn
      no_match: ['RuntimeError: CUDA error: out of memory']

  - id: evicted-for-memory
    cause: host-oom.killed
    pattern: 'node was low on resource: memory|node had condition: \[MemoryPressure' # kubelet's eviction/helpers.go
    confidence: likely
    retry: true
    summary: Kubernetes evicted the pod, because its node ran short of memory.
    fixes: Set resources.requests.memory to what the job really uses. Pods over their request go first.
    examples:
      match: ['Message: The node was low on resource: memory.', 'The node had condition: [MemoryPressure].']
      no_match: ['Message: The node was low on resource: ephemeral-storage.']

  - id: killed-near-the-limit
    cause: host-oom.killed
    event: [killed, job, exit_status]
    when: is_final_kill(event) and not_by_the_kernel(event) and host_use.is_tight
    role: symptom
    confidence: possible
    summary: >-
      The job was killed with SIGKILL close to {host_use.limit_name}. It was not Linux's OOM killer, but it may
      have been a memory watchdog.
    cite: [host_use, at_the_kill(pid)]
    fixes:
      - Look in the logs of earlyoom, systemd-oomd and your scheduler.
      - *after-oom-kill
    examples:
      match:
        - events:
            - {kind: host_use, finished: true, machine_counts_kills: true, limit: 16GiB, limit_kind: machine, headroom: 1GiB}
            - &sigkill {kind: job, ended: true, failed: true, signal: SIGKILL}
      no_match:
        - events: [&calm {kind: host_use, finished: true, machine_counts_kills: true, limit: 16GiB, limit_kind: machine, headroom: 9GiB}, *sigkill]

  - id: killed-by-somebody
    cause: job.terminated
    event: [killed, job, exit_status]
    when: is_final_kill(event) and not_by_the_kernel(event)
    let: {snapshot: 'last("last_seen", function(s) return s.at_kill end)'}
    role: symptom
    confidence: likely
    certain_when: kind == "job" and not known(exit_code)
    retry: true
    summary: >-
      {known(rank) and "Rank " .. number(rank) or "The job"} was killed with SIGKILL{snapshot.in_site}, and not by Linux's OOM killer.
    cite: [snapshot, host_use]
    evidence: >-
      Linux counted no OOM kill at the time, in {host_use.machine_counts_kills and "/proc/vmstat" or "the job's cgroup"}.
    fixes:
      - Look for somebody's kill -9, a time limit, a preemption, or a watchdog with a memory limit of its own.
      - when: not snapshot.exists and not in_notebook
        text: To see where the job is when that happens, run it with --trace always.
      - when: not snapshot.exists and in_notebook
        text: To see the line that the cell is at when that happens, start Jupyter with CUTRIAGE_TRACE=always.
    examples:
      match:
        - events: [*calm, *sigkill]
        - events: [{kind: host_use, finished: true, cgroup_counts_kills: true, cgroup_kill_ago: 9000}, *sigkill]
      no_match:
        - events: [{kind: host_use, finished: true}, *sigkill]
        - events: [{kind: host_use, finished: true, machine_counts_kills: true, machine_kill_ago: 0}, *sigkill]
        - events: [*calm, {kind: job, ended: true, failed: true, exit_code: 137, command: srun python train.py}]

  - id: kill-that-cannot-be-told
    cause: host-oom.killed
    event: [killed, job, exit_status]
    when: >-
      is_final_kill(event) and host_use.finished and not oom_victim.exists and not runs_elsewhere and
      not host_use.is_tight and not (host_use.cgroup_kill_ago < 120) and
      (host_use.cgroup_counts_kills or not host_use.machine_counts_kills)
    role: symptom
    confidence: possible
    summary: The job was killed with SIGKILL. The recording does not show whether that was an OOM kill or somebody's kill -9.
    cite: [host_use, at_the_kill(pid)]
    evidence:
      - when: not host_use.machine_counts_kills
        text: This Linux kernel does not count its OOM kills, and a limit may be hidden from the job.
      - when: host_use.machine_counts_kills
        text: The machine counted an OOM kill at about that time, but the job's cgroup did not.
    fixes:
      - *ask-sacct
      - when: not on_slurm
        text: 'Make sure: dmesg -T | grep -i ''killed process'' names the victims of the OOM killer.'
      - *after-oom-kill
    examples:
      match:
        - events: [{kind: host_use, finished: true, limit: 16GiB, limit_kind: machine, headroom: 9GiB}, *sigkill]
      no_match:
        - events: [*calm, *sigkill]

  - id: bare-kill
    cause: host-oom.killed
    event: [killed, job, exit_status]
    when: is_final_kill(event)
    role: symptom
    confidence: likely
    summary: '{known(rank) and "Rank " .. number(rank) or "The job"} was killed with SIGKILL, most likely by Linux for using too much host memory.'
    cite: [host_use, 'recorded and at_the_kill(pid) or {}']
    evidence: Somebody's kill -9, or a scheduler's, looks the same.
    fixes:
      - *ask-sacct
      - when: not on_slurm
        text: >-
          Make sure: dmesg -T | grep -i 'killed process' names the victims of the OOM killer. In a
          container, see oom_kill in /sys/fs/cgroup/memory.events.
      - *ask-slurm
      - *use-less-host-memory
      - *ask-for-more
    examples:
      match:
        - Killed
        - 'failed (exitcode: -9) local_rank: 0 (pid: 70) of binary: python'
        - events: [{kind: job, ended: true, signal: SIGKILL}]
      no_match: ['Killed 3 stale workers']

  - id: worker-vanished
    cause: host-oom.killed
    event: python_error
    pattern:
      # jupyter_client's restarter.py, and Jupyter's dialog
      - 'KernelRestarter: restarting kernel'
      - 'The kernel (?:for .* )?appears to have died'
      # Hugging Face's datasets
      - 'subprocesses has abruptly died during map'
    when: kind == "worker-vanished" or matches(message, "DataLoader worker .* exited unexpectedly|process pool was terminated abruptly|was unexpectedly terminated") or type_name == "DeadKernelError"
    role: follow-on
    confidence: possible
    summary: A worker process or a Jupyter kernel ended with no error message. The OOM killer is the usual reason.
    fixes:
      - *ask-sacct
      - when: not on_slurm
        text: Look for it in dmesg -T | grep -i 'killed process'.
      - when: matches(text, "DataLoader")
        text: Rerun with num_workers=0, so that an error in the worker shows.
    examples:
      match:
        - 'RuntimeError: DataLoader worker (pid(s) 812) exited unexpectedly'
        - 'KernelRestarter: restarting kernel (1/5)'
        - 'The kernel for train.ipynb appears to have died. It will restart automatically.'
        - 'RuntimeError: One of the subprocesses has abruptly died during map operation.'
      no_match: ['RuntimeError: DataLoader timed out after 5 seconds']
