causes:
  allocator.pool: A pool allocator for GPU memory failed, other than by running out.
  allocator.heap-corruption: The host heap is corrupt, from a double free, a bad pointer or an overrun.
  allocator.preload-conflict: tcmalloc, jemalloc or libgomp does not fit the process or the machine.

events:
  async_pool: {} # a sign that the job uses cudaMallocAsync or expandable segments

messages:
  - id: async-pool
    event: async_pool
    pattern:
      # The settings of PyTorch's and XLA's allocators
      - '(?i)cuda.?malloc.?async'
      - '(?i)expandable_segments:True'
    unless: 'try setting|--disable-cuda-malloc|If the cause is'
    examples:
      match:
        - 'TF_GPU_ALLOCATOR=cuda_malloc_async'
        - 'PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True'
      no_match:
        - 'If reserved but unallocated memory is large try setting PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True'

shared:
  find-the-overrun: &find-the-overrun
    - when: not matches(text, "Sanitizer|^==\\d")
      text: Build with -fsanitize=address, or run under valgrind, to catch the bad access when it happens.
    - when: matches(text, "Sanitizer|^==\\d")
      text: Fix the access{in_site}. The report also shows where the block was allocated and freed.
    - when: not recorded or has_kind(frames, "interpreter")
      text: In Python, suspect native extensions that were built against other versions. Reinstall them together.
  pool-switch: &pool-switch
    - when: framework == "pytorch"
      text: >-
        Try the default allocator, by unsetting {alloc_conf_name}.{captures_graphs and "" or
        " PYTORCH_NO_CUDA_MEMORY_CACHING=1 turns the pool off altogether."}
    - when: framework ~= "pytorch"
      text: Turn the pool off, to see whether the fault goes away.
    - Free every block once, through the allocator that gave it, and before the program begins to exit.

rules:
  - id: foreign-allocator
    cause: allocator.preload-conflict
    pattern:
      # gperftools' tcmalloc.cc, and Google's TCMalloc
      - 'Attempt to (?:free|realloc|get the size of an) invalid pointer'
      - 'tcmalloc.*(?:MmapAligned\(\) failed|CHECK failed|was not allocated)'
      - 'cannot allocate memory in static TLS block|cannot load any more object with static TLS' # glibc's loader
      - '<jemalloc>: (?:Unsupported system page size|Error)' # jemalloc's pages.c
      - 'OMP: Error #15' # LLVM's and Intel's OpenMP
      - 'MKL_THREADING_LAYER=INTEL is incompatible' # mkl-service
    event: crash
    when: >-
      kind ~= "crash" and (raised or not went_on(event, 1)) or
      kind == "crash" and blames_code and matches(top.module .. top.name, "tcmalloc|jemalloc|^(tc|je)_")
    confidence: likely
    summary: >-
      {matches(text, "TLS") and "A library needs static thread-local storage, and was loaded too late to get it. This is not a lack of memory" or
      matches(text, "page size") and "jemalloc was built for a smaller page size than this machine has" or
      matches(text, "OMP|MKL") and "Two OpenMP runtimes were loaded into one process" or
      "A replacement malloc was given a block that is not its own, or failed by itself"}.
    fixes:
      - when: matches(text, "TLS")
        text: >-
          Load it first, with LD_PRELOAD={either(capture(text, [[(/\S+\.so[\d.]*): cannot]]), "the library")}, or import its package before the others.
      - when: matches(text, "page size")
        text: Use a jemalloc built with --with-lg-page=16, or a build of the program without jemalloc.
      - when: matches(text, "OMP|MKL")
        text: Install NumPy and the framework from one channel, so that they share one runtime.
      - when: not matches(text, "TLS|page size|OMP|MKL")
        text: Run without tcmalloc or jemalloc in LD_PRELOAD. If a library links one in, preload that same one, so that all the process uses it.
    examples:
      match:
        - '<jemalloc>: Unsupported system page size'
        - events: [{kind: crash, signal: SIGSEGV, stack: ['tc_free@/usr/lib/libtcmalloc.so.4', drop@app]}]
        - 'src/tcmalloc.cc:333] Attempt to free invalid pointer 0x1000'
        - 'tcmalloc/system-alloc.cc:625] MmapAligned() failed - unable to allocate with tag'
        - 'ImportError: /lib/libgomp.so.1: cannot allocate memory in static TLS block'
        - 'ImportError: dlopen: cannot load any more object with static TLS'
        - 'OMP: Error #15: Initializing libiomp5.so, but found libomp.so already initialized.'
        - 'Error: mkl-service + Intel(R) MKL: MKL_THREADING_LAYER=INTEL is incompatible with libgomp.so.1 library.'
      no_match: ['tcmalloc: large alloc 2147483648 bytes == 0x1000 @']

  - id: heap-check-failed
    cause: allocator.heap-corruption
    pattern:
      # glibc's malloc.c
      - 'double free or corruption|double free detected'
      - '(?:free|realloc|munmap_chunk|malloc_consolidate|mremap_chunk)\(\): (?:invalid|unaligned|corrupted|too many)'
      - 'malloc\(\): (?:memory corruption|corrupted|invalid|unaligned|smallbin|unsorted|mismatching|largebin)'
      - 'corrupted (?:size vs\. prev_size|double-linked list)|unaligned tcache chunk'
      - '(?:sysmalloc|_int_malloc|sYSMALLOc)\b.*(?:Assertion|assertion failed)|malloc assertion failure in '
      - 'pointer being freed was not allocated' # macOS's libmalloc
      - 'Fatal Python error: .*bad (?:leading|trailing) pad byte' # CPython's obmalloc.c
      - 'AddressSanitizer: (?:heap-|attempting (?:double-)?free|alloc-dealloc|new-delete)'
      - '^==\d+== (?:Invalid (?:free|write)|Mismatched free)' # Valgrind
      - 'exit code (?:-1073740940|3221226356)' # Windows' STATUS_HEAP_CORRUPTION
    confidence: likely
    summary: The host heap is corrupt{in_site == "" and "" or ", which was noticed" .. in_site}.
    evidence:
      - when: not matches(text, "Sanitizer|^==\\d")
        text: The damage was done earlier, by an overrun, a use after free or a double free, and maybe elsewhere.
    fixes: *find-the-overrun
    examples:
      match:
        - 'free(): double free detected in tcache 2'
        - '==12==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020'
        - 'double free or corruption (!prev)'
        - 'munmap_chunk(): invalid pointer'
        - 'malloc(): corrupted top size'
        - 'corrupted size vs. prev_size'
        - 'tcache_thread_shutdown(): unaligned tcache chunk detected'
        - 'Fatal glibc error: malloc.c:2599 (sysmalloc): assertion failed: (old_top == initial_top (av) && old_size == 0)'
        - 'Fatal glibc error: malloc assertion failure in sysmalloc: (old_top == initial_top (av) && old_size == 0)'
        - 'malloc: *** error for object 0x1000: pointer being freed was not allocated'
        - 'Fatal Python error: _PyMem_DebugRawFree: bad trailing pad byte'
        - '==12== Invalid write of size 4'
        - 'Process finished with exit code -1073740940 (0xC0000374)'
      no_match: ['free memory: 12 GiB']

  - id: fault-in-allocator
    cause: allocator.heap-corruption
    event: crash
    # Without libc's debug file, the allocator's inner frames have no names.
    let: {entry: 'find_frame(frames, function(f) return f.kind ~= "abort" and (f.kind ~= "libc" or f.name ~= "") end)'}
    when: >-
      blames_code and one_of(signal, "SIGSEGV", "SIGBUS", "SIGABRT") and not has_kind(frames, "profiler") and
      (entry.kind == "allocator" or entry ~= top and entry.kind == "cutriage" and matches(entry.name, "alloc|memalign|^free$|::watch$"))
    confidence: likely
    summary: The allocator found the heap corrupt ({what}) during a call{in_site}.
    evidence: The damage was done earlier, by an overrun, a use after free or a double free, and maybe elsewhere.
    fixes: *find-the-overrun
    examples:
      match:
        - events: [{kind: crash, signal: SIGABRT, stack: [abort, malloc_printerr, _int_free, drop@app]}]
        - events: [{kind: crash, signal: SIGSEGV, stack: ['@/lib/libc.so.6', malloc@/lib/libc.so.6, grow@app]}]
      no_match:
        - events: [{kind: crash, signal: SIGABRT, stack: [abort, drop@app]}]

  - id: pool-failed
    cause: allocator.pool
    pattern:
      # PyTorch's libc10_cuda.so and libtorch_cuda.so, old and current
      - 'INTERNAL ASSERT FAILED at \S*(?:CUDACachingAllocator|CUDAMallocAsyncAllocator|CachingHostAllocator|c10/cuda/driver_api|Allocator(?:Config)?\.)'
      - 'it->second->use_count > 0 INTERNAL|captures_underway.* INTERNAL ASSERT'
      - 'invalid device pointer|Trying to free a pointer not allocated'
      - 'Unrecognized CachingAllocator option|Unrecognized key .\S+. in \w+ allocator config|Allocator backend parsed at runtime'
      - '(?i:expandable.segments?) (?:are|is) not (?:compatible|supported)|allocated with expandable_segments:True cannot be shared'
      - 'Cannot share an expandable_segments allocation|exhaustion from expandable segments'
      - 'pidfd_(?:open|getfd).*(?:not permitted|expandable)'
      - '(?:CachingAllocator|CUDAPluggableAllocator) does not yet support'
      - 'already recording to mempool_id|Can.t swap an already initialized allocator'
      - 'These storage data ptrs are not allocated in pool' # torch/_inductor/cudagraph_trees.py
      - 'cudaMallocAsync (?:does not yet support|requires|(?:is )?not supported)' # PyTorch and RMM
      # RMM's memory resources, its C interface of 2020, and Thrust's adaptor
      - 'RMM failure at.*(?:Initial pool size exceeds the maximum|pool size required to be a multiple|allocation not found)'
      - 'RMM_(?:FREE|ALLOC|ERROR_(?:CUDA|INVALID|NOT_INIT|UNKNOWN))|rmm_allocator::deallocate'
      - 'CNMEM_STATUS_(?:CUDA_ERROR|INVALID_ARGUMENT|NOT_INITIALIZED|UNKNOWN_ERROR)' # cnmem.h
      # TensorFlow's and XLA's bfc_allocator
      - 'Check failed: (?:h != kInvalidChunkHandle|!?c->in_use\(\))|Could not find Region for|tried to deallocate nullptr'
      # A failed check that names CUB's pool, or the source file of PyTorch's, RMM's or MXNet's
      - 'cub(?:_allocator|::CachingDeviceAllocator).*(?:DeviceFree|fail)'
      - '(?:CUDACachingAllocator|cuda_memory_resource|pool_memory_resource|pooled_storage_manager)\S*.*(?:Assertion|invalid argument)'
    unless: '(?i)out.of.memory|\bWarning\b|Can.t find (nvml|cu)'
    confidence: likely
    summary: The pool allocator for GPU memory failed{in_site}{colon(gist(text))}
    fixes:
      - when: matches(text, "NVML_SUCCESS")
        text: PyTorch makes this check while it prepares an out-of-memory message, and it fails on MIG and vGPU. Treat it as out of memory, and use less.
      - *pool-switch
    examples:
      match:
        - 'RuntimeError: !block->expandable_segment_ INTERNAL ASSERT FAILED at "../c10/cuda/CUDACachingAllocator.cpp":2549'
        - 'RuntimeError: Cannot share an expandable_segments allocation: IPC handles are disabled.'
        - 'This is virtual-address-space (VSZ) exhaustion from expandable segments, not physical GPU OOM.'
        - "ValueError: Unrecognized key 'expandable' in CUDA allocator config."
        - 'Check failed: status == CNMEM_STATUS_INVALID_ARGUMENT'
        - 'RuntimeError: it->second->use_count > 0 INTERNAL ASSERT FAILED'
        - 'RuntimeError: captures_underway.empty() INTERNAL ASSERT FAILED'
        - 'RuntimeError: invalid device pointer: 0x1000'
        - 'RuntimeError: Trying to free a pointer not allocated here'
        - 'RuntimeError: Unrecognized CachingAllocator option: max_split'
        - 'RuntimeError: Allocator backend parsed at runtime != allocator backend parsed at load time'
        - 'AssertionError: Expandable segments are not compatible with memory pool.'
        - 'RuntimeError: Tensors allocated with expandable_segments:True cannot be shared between processes.'
        - 'RuntimeError: pidfd_getfd: Operation not permitted'
        - 'RuntimeError: CUDAPluggableAllocator does not yet support cacheInfo.'
        - 'RuntimeError: beginAllocateToPool: already recording to mempool_id'
        - 'RuntimeError: Can''t swap an already initialized allocator'
        - 'RuntimeError: These storage data ptrs are not allocated in pool (0, 1) but should be: {4096}.'
        - 'RuntimeError: RMM failure at: /rmm/a.cpp:30: cudaMallocAsync not supported with this CUDA driver/runtime version'
        - 'RuntimeError: RMM failure at: /rmm/a.cpp:30: Initial pool size exceeds the maximum pool size!'
        - 'RuntimeError: RMM_ERROR_NOT_INITIALIZED'
        - 'what():  rmm_allocator::deallocate(): RMM_FREE: initialization error'
        - 'F bfc_allocator.cc:380] Check failed: h != kInvalidChunkHandle'
        - 'F bfc_allocator.h:380] Could not find Region for 0x1000'
        - 'E bfc_allocator.cc:380] tried to deallocate nullptr'
        - 'Error at: cub_allocator->DeviceFree(ptr)'
        - 'app: /rmm/pool_memory_resource.hpp:90: free_block: Assertion `found'' failed.'
      no_match: ['Exception raised from malloc at c10/cuda/CUDACachingAllocator.cpp:271']

  - id: pool-unsupported
    cause: allocator.pool
    event: cuda_error
    when: error == "not-supported" and (seen("async_pool") or has_function(frames, "ExpandableSegment|MallocAsync") or matches(text, "CUDA driver error|async_memory_resource"))
    confidence: likely
    summary: This GPU or driver does not support the calls that the pool allocator uses.
    cite: first("async_pool")
    fixes: Use the plain allocator. Take backend:cudaMallocAsync and expandable_segments out of {alloc_conf_name}, or unset TF_GPU_ALLOCATOR.
    examples:
      match: ["allocator backend: cudaMallocAsync\nRuntimeError: CUDA error: operation not supported"]
      no_match: ['RuntimeError: CUDA error: operation not supported']

  - id: bad-free
    cause: allocator.pool
    event: cuda_error
    let: {block: 'first("misused_block", function(b) return b.position == position + 1 end)', owner: pool_of(block.frames)}
    when: purpose == "free" and error == "invalid-value" and pointer ~= "" and unresolved
    confidence: likely
    summary: >-
      {call} was given {({freed = "a block that was already freed", inside = "a pointer into the middle of a block",
      foreign = "a pointer that CUDA never gave out", live = "a block that another call must free"})[pointer]}{in_site}.
    evidence:
      - when: block.exists
        text: The block was allocated{either(block.in_site, " earlier")}{owner == "" and "" or ", by " .. owner}.
      - when: pointer == "inside"
        text: A pool hands out such pointers, and only that pool can take them back.
      - when: pointer == "foreign"
        text: It may be host memory, another process's, or a block that was freed long before.
    fixes: *pool-switch
    examples:
      match: [{events: [{kind: cuda_error, code: 1, call: cudaFree, purpose: free, pointer: freed}]}]
      no_match: [{events: [{kind: cuda_error, code: 1, call: cudaFree, purpose: free, pointer: freed, process_succeeded: true}]}]

  - id: freed-after-shutdown
    cause: allocator.pool
    event: cuda_error
    when: >-
      error == "shutting-down" and (not recorded or purpose == "free" and unresolved) and
      not seen("cuda_error", function(e) return e.exiting_with > 0 end) and
      not first_of({"crash", "python_error", "collective_timeout", "peer_gone"}, before(event)).exists
    role: symptom
    confidence: likely
    summary: GPU memory was freed{recorded and in_site or ""} after the CUDA runtime had shut down, while the process was exiting.
    fixes:
      - Destroy pools, and objects that own GPU memory, before main returns. Do not keep them in statics.
      - Join the threads that use CUDA before exiting.
    examples:
      match: ['Check failed: error == cudaSuccess (4 vs. 0)  driver shutting down']
      no_match: ["Caught signal 11 (Segmentation fault)\nCUDA error: driver shutting down"]

  - id: fault-in-pool
    cause: allocator.pool
    event: crash
    when: blames_code and signal ~= "SIGABRT" and matches(site.name, "(?i)CachingAllocator|BFCAllocator|cnmem|CachingDeviceAllocator|rmm::mr::|PooledStorage")
    confidence: likely
    summary: The process crashed inside the pool allocator for GPU memory ({what}){in_site}.
    fixes: *pool-switch
    examples:
      match:
        - events: [{kind: crash, signal: SIGSEGV, stack: ['cnmem::Manager::release@app']}]
      no_match:
        - events: [{kind: crash, signal: SIGSEGV, stack: ['step@app']}]
