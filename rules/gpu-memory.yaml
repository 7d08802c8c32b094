# What frameworks and tools say about GPU memory, and the account of the device that follows from
# it. gpu-oom.yaml judges.

events:
  device_oom:
    device: number
    elements: shape
    dtype: text
    tolerated: flag # the allocator's caller can do without
    is_a_try: flag = not raised and matches(text, "\\] Failed to allocate device memory of")
    left_in_arena: bytes
    # For a failed call, as cuda_error has them:
    call: text
    purpose: text
    recovered: flag
    failed_calls: number # of its process, in all
    never_worked: flag # its process launched nothing, and did not try other sizes
    # A search for the largest batch runs out of memory on purpose, and prints no traceback or says so.
    got_past: >-
      flag = recorded and (recovered or was_got_past(event) and not (job_succeeded and (never_worked or failed_calls >= 64 and launches_after < 10))) or
        not recorded and (carrier.was_ignored or finished_after(event) or was_retried(event) or
          job_succeeded and (not raised or seen("batch_probe") or
            seen("device_oom", function(e) return e.recorded and e.launches_after >= 10 and same_process(e, event) end)))
    # The failed call that is, or lies behind, this event, and its process's account of the GPU.
    failed_call: >-
      value = recorded and event or last("device_oom", function(e)
        return e.recorded and not e.recovered and not (e.launches_after >= 10 or e.seconds_before_end > 60) and
          either(device, e.device) == e.device and same_process(e, event) end)
    use: >-
      value = largest("device_use", "hooked", function(u)
        if failed_call.exists then return u.pid == failed_call.pid and u.device == failed_call.device end
        return either(device, u.device) == u.device and same_process(u, event) end)
    # The recording has those of the latest OOM only.
    tensors: >-
      value = first("gpu_tensors", function(t) return t.pid == use.pid and t.device == use.device and
        not (got_past and seen("device_oom", function(e) return not e.got_past and same_process(e, event) end)) end)
    # The pool ran out, and neither a cap nor anybody else explains that.
    tensors_fill_gpu: >-
      flag = tensors.ran_out and tensors.reserved + tensors.requested > 0.7 * capacity and not (tensors.requested > capacity) and
        not (allowed < 0.98 * capacity) and (tensors.is_tensorflow or not (free > 1.25 * tensors.requested + 20 * MiB)) and not (others > 0.2 * capacity) and
        not (outside_pool > 0.4 * capacity) and not (sharers_that(use, function(s) return s.in_job end).total > 0.1 * capacity)
    # A framework knows more than the hooks do: the size that was really wanted, and what its pool has unused.
    tells_more: flag = not recorded and not tolerated and (raised or known(requested_as_printed) or known(elements) or known(allowed) or pool.exists)
    requested: >-
      bytes = either(elements * either(element_sizes[dtype], 4), requested_as_printed,
      first("device_oom", function(e) return known(e.requested_as_printed) and near(event, 12)(e) and same_process(e, event) end).requested_as_printed,
      recorded and unknown or failed_call.exists and failed_call.requested or unknown)
    requested_as_printed: bytes
    free: bytes = use.free
    live: >- # in tensors
      bytes = either(tensors.ran_out and tensors.allocated or unknown, pool.in_use, first("buffer_plan", function(p) return same_process(p, event) end).total - requested, use.ran_out and not use.pooled and use.hooked or unknown)
    reserved: >- # the whole pool, allocated or not. TensorFlow 2.22's can outgrow its limit.
      bytes = either(live + cached, tensors.is_tensorflow and tensors.reserved or unknown, pool.in_use > pool.limit and pool.in_use or pool.limit, use.hooked)
    cached: bytes # reserved but unused
    in_graphs: bytes = tensors.ran_out and tensors.in_graphs or first("private_pools", near(event, 0)).bytes
    allowed: bytes # a cap on the pool
    own_use: bytes = either(own_holder.used, use.own) # this process, in and outside the pool
    used: bytes # by all processes
    capacity: >-
      bytes = either(used + free, use.capacity, fact("device.memory"), last("pool_start", function(p) return known(p.capacity) and same_process(p, event) end).capacity,
        first("gpu", function(g) return g.device == either(device, 0) end).capacity)
    pool: value = first("pool_stats", function(p) return framework ~= "pytorch" and known(p.in_use) and known(p.limit) and same_process(p, event) end)
    # What a pool that is sized at the start can ever hold.
    budget: bytes = either(pool.limit, last("pool_start", function(p) return known(p.budget) and same_process(p, event) end).budget)
    pool_unused: bytes = reserved - live - (tensors.ran_out and tensors.in_graphs or 0)
    outside_pool: bytes = own_use - reserved
    others: bytes = capacity - free - either(own_use, use.hooked > reserved and use.hooked or reserved)
    holders: value = all("oom_holder", near(event, 0))
    # In a container the job does not know its own pid, and lists itself among the others.
    own_holder: |
      value = (function()
        local own = first("oom_holder", function() return false end)
        for _, holder in ipairs(holders) do
          if holder.used >= reserved and not (own.used < holder.used) then own = holder end
        end
        return own
      end)()
    # Other processes of one size, with neighbouring pids: ranks of one job.
    siblings: |
      value = (function()
        local best = {number = 0, total = 0}
        for _, one in ipairs(holders) do
          local group = {number = 0, total = 0}
          for _, other in ipairs(holders) do
            if math.abs(other.used - one.used) <= 0.15 * one.used and math.abs(other.holder_pid - one.holder_pid) <= 200 then
              group = {number = group.number + 1, total = group.total + other.used}
            end
          end
          if group.number > best.number then best = group end
        end
        return best
      end)()
    in_jax_pool: flag = framework == "jax" and not recorded and matches(text, "(?i)out of memory (while )?trying to allocate")
    # JAX frees its pool as it exits, so the account at the end shows only the pool's peak, and the others.
    jax_had_the_gpu: >-
      flag = in_jax_pool and not pool.exists and not use.growing and use.peak > 0 and known(capacity) and
        not (capacity - use.free - either(use.own, use.hooked) > 0.2 * capacity)
    in_host_memory: >-
      flag = seen("pinned_oom") or seen("cuda_error", function(e) return e.purpose == "pin" and e.unresolved end) or
        has_file(frames, "pin_memory") or has_function(frames, "(?i)pin_?memory|pinned|HostAlloc")
  oom_holder: # a process that an OOM message lists
    holder_pid: number
    used: bytes
  private_pools: # of what PyTorch's message calls allocated
    bytes: bytes
  oom_recovery: {} # the program says that it will do without
  pool_backoff: # a pool asked for its share at the start, and is trying less
    got_past: flag = went_on(event, 1) or finished_after(event) or was_retried(event)
    requested: bytes
  pool_start:
    capacity: bytes
    free: bytes
    budget: bytes
  pool_stats:
    limit: bytes
    in_use: bytes
  buffer_plan: # what one XLA computation needs in all
    total: bytes
  batch_probe: {} # the program tries ever larger batches, and means to run out
  pool_map:
    map: text
  memory_fraction: {} # a sign that the job caps its pool
  gpu: # a row of nvidia-smi
    table: number # the same for all rows of one table
    device: number
    model: text
    used: bytes
    free: bytes
    capacity: bytes = used + free
    utilization: number
  gpu_process:
    table: number
    device: number = 0
    holder_pid: number
    program: text
    graphics: flag
    used: bytes

define:
  was_retried: |
    function(oom)
      return seen("oom_recovery", function(r) return r.source == oom.source and r.line - oom.line <= 12 and oom.line - r.line <= 1 end) and
          (went_on(oom, 1) or not oom.raised and not failure_after(oom).exists) or
        not oom.raised and not failure_after(oom).exists and seen("batch_probe", near(oom, 20)) or
        not oom.raised and oom.warned and went_on(oom, 1)
    end
  # Not from nvidia-smi: a table from before or after the job shows an empty GPU whatever the job used.
  free_at_library_error: largest("library_error", "free").free
  library_had_room: free_at_library_error > GiB
  element_sizes: |
    {double = 8, float64 = 8, int64 = 8, complex64 = 8, complex128 = 16, half = 2, float16 = 2,
     bfloat16 = 2, int16 = 2, bool = 1, uint8 = 1, int8 = 1}
  # Advice names the variable that the job has set. Every version of PyTorch reads the longer name.
  alloc_conf_name: >-
    variable("PYTORCH_CUDA_ALLOC_CONF") == "" and variable("PYTORCH_ALLOC_CONF") ~= "" and "PYTORCH_ALLOC_CONF" or "PYTORCH_CUDA_ALLOC_CONF"
  # JAX refuses to start with both names.
  jax_fraction_name: variable("XLA_PYTHON_CLIENT_MEM_FRACTION") ~= "" and "XLA_PYTHON_CLIENT_MEM_FRACTION" or "XLA_CLIENT_MEM_FRACTION"
  jax_fraction: to_number(variable(jax_fraction_name))
  # fp32 weights and gradients, and Adam's two moments.
  training_state: 16 * either(fact("model.parameters"), unknown)

messages:
  - id: pytorch-oom
    event: device_oom
    pattern: # c10/cuda/CUDACachingAllocator.cpp and CUDAMallocAsyncAllocator.cpp
      - '(?:CUDA|HIP|XPU|GPU) out of memory\.|Allocation on device'
      - 'Tried to allocate {size} \(GPU \d+; |Tried to allocate {size}\. GPU \d+ has a total' # without its first words
    examples:
      match:
        - 'Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 16.00 GiB'
        - 'CUDA out of memory. Tried to allocate 2.00 GiB (GPU 0; 16.00 GiB total capacity)'
        - 'torch.OutOfMemoryError: Allocation on device 0 would exceed allowed memory. (out of memory)'
    details:
      - '(?:Tried to allocate (?:more than )?|Requested +: )(?P<requested_as_printed>{size})'
      - '(?:\(GPU |\. GPU |on device )(?P<device>\d+)'
      - '(?P<capacity>{size}) total capacity|(?:total capaci?ty of|Device limit +:) (?P<capacity2>{size})'
      - '; (?P<free>{size}) free|of which (?P<free2>{size}) is free|Free \(according to CUDA\): (?P<free3>{size})'
      - '(?P<live>{size}) (?:already allocated|is allocated by)|Currently allocated +: (?P<live2>{size})'
      - '(?P<reserved>{size}) reserved in total'
      - '(?P<cached>{size}) (?:cached\)|is reserved by PyTorch but)'
      - '(?P<allowed>{size}) allowed'
      - 'this process has (?P<own_use>{size})'
    within: 7
    set: {framework: pytorch}
  - id: oom-holder # c10/cuda/CUDACachingAllocator.cpp
    event: oom_holder
    pattern: 'Process (?P<holder_pid>\d+) has (?P<used>{size}) memory in use'
    every: true
    examples:
      match:
        - 'Process 812 has 9.00 GiB memory in use.'
  - id: bfc-oom
    event: device_oom
    pattern:
      # TensorFlow's op_kernel.cc
      - 'OOM when allocating tensor(?: (?:with|of) shape ?\[(?P<elements>[\d,]*)\](?: and type (?P<dtype>\w+))?)?'
      # XLA's bfc_allocator.cc and its other allocators
      - '(?:Allocator \(\w+\) r|R)an out of memory trying to allocate (?P<requested_as_printed>{size})'
      - 'Out of memory while trying to allocate (?P<requested_as_printed>{size})'
      - 'Failed to allocate request for (?P<requested_as_printed>{size})'
      - 'cuMemAllocAsync failed to allocate (?P<requested_as_printed>{size})'
      - 'RESOURCE_EXHAUSTED: (?:Out of memory|failed to allocate memory)'
      - '^Limit: +\d+\s*$'
      # TensorFlow's kernels and copies
      - 'ResourceExhaustedError.*failed to allocate memory'
      - '^\s*failed to allocate memory\s*$'
      - 'Dst tensor is not initialized'
    unless: '(?i)(?:by allocator |Allocator \()(?:cpu|mklcpu|\w*host)|device:CPU|Out of memory allocating \d+ bytes\.'
    details: ['(?:device:GPU:|GPU_|device ordinal )(?P<device>\d+)', '(?P<tolerated>not a\s+failure|caller\s+indicates)']
    within: 2
    examples:
      match:
        - 'OOM when allocating tensor with shape[64,512] and type float'
        - 'Allocator (GPU_0_bfc) ran out of memory trying to allocate 2.00GiB'
        - 'Out of memory while trying to allocate 4096 bytes.'
        - 'Failed to allocate request for 2.00GiB (2147483648B) on device ordinal 0'
        - 'gpu_async_0 cuMemAllocAsync failed to allocate 4096 bytes'
        - 'RESOURCE_EXHAUSTED: Out of memory'
        - 'Limit:                 10000000000'
        - 'ResourceExhaustedError: failed to allocate memory [Op:AddV2]'
        - 'failed to allocate memory'
        - 'InternalError: Failed copying input tensor: Dst tensor is not initialized.'
  - id: xla-graph-oom # the plugin's command buffers, which are CUDA graphs
    event: device_oom
    pattern: 'ran out of memory trying to instantiate (?:command buffer|CUDA graph)'
    examples:
      match:
        - 'RESOURCE_EXHAUSTED: Underlying backend ran out of memory trying to instantiate command buffer'
  - id: bfc-stats # xla/tsl/framework/allocator.cc, in bytes or with units
    event: pool_stats
    pattern: '^Limit: +(?P<limit>[\d.]+(?:[KMGT]iB|B)?)\s*$|memory_limit_: (?P<limit2>\d+)|Sum Total of in-use chunks: (?P<in_use>{size})'
    details: ['\bInUse: +(?P<in_use>[\d.]+(?:[KMGT]iB)?)', '(?:Limit|memory_limit_): +(?P<limit>[\d.]+(?:[KMGT]iB)?)']
    within: 1
    examples:
      match:
        - 'Limit:                        59.38GiB'
        - 'Total bytes in pool: 4096 memory_limit_: 8192 available bytes: 4096'
        - 'Sum Total of in-use chunks: 9.00GiB'
  - id: xla-buffer-plan # XLA's buffer_assignment.cc
    event: buffer_plan
    pattern: '^\s*total allocation: +(?P<total>{size})'
    examples:
      match:
        - '                 total allocation:   30.00GiB'
  - id: batch-probe
    event: batch_probe
    pattern:
      # Ultralytics
      - '(?i)AutoBatch'
      - 'GPU_mem \(GB\) +forward'
      # Lightning's tuner, and programs' own words
      - '(?i)(?:computing|finding|searching for|probing) (?:the )?(?:optimal|max\w*|largest) batch.?size'
      - '(?i)batch.size.(?:finder|search)'
    examples:
      match:
        - {log: "AutoBatch: Computing optimal batch size\nCUDA out of memory. Tried to allocate 2.00 GiB", verdict: none}
        - '      Params      GFLOPs  GPU_mem (GB)  forward (ms) backward (ms)'
        - 'Finished batch size finder, will continue with full run using batch size 64'
  - id: bfc-map # XLA's bfc_allocator.cc
    event: pool_map
    pattern: '^(?P<map>[*x_]{100})\s*$'
    unless: '^_{100}\s*$|^x{100}'
    examples:
      match:
        - '**************************************************________________________________________xxxxxxxxxx'
  - id: pool-start
    event: pool_start
    pattern:
      # TensorFlow's gpu_device.cc, in several versions
      - '(?:totalMemory|Total memory|deviceMemorySize): (?P<capacity>{size})'
      - 'device:GPU:\d+ with (?P<budget>{size}) memory'
      # XLA's hlo_rematerialization.cc
      - 'Can.t reduce memory use below (?P<budget>{size})'
      # ComfyUI, and programs' own words
      - 'VRAM:? (?P<capacity>{size})'
      - 'GPU \d+ \((?P<capacity>{size})\)'
    details: '(?:freeMemory|Free memory): (?P<free>{size})'
    within: 1
    examples:
      match:
        - 'totalMemory: 15.90GiB freeMemory: 15.61GiB'
        - 'Created device /job:localhost/replica:0/task:0/device:GPU:0 with 14000 MB memory'
        - 'Can''t reduce memory use below 17.00GiB (18253611008 bytes) by rematerialization'
        - 'Total VRAM 24000 MB, total RAM 64000 MB'
        - 'Using GPU 0 (24.0 GiB)'
  - id: private-pools # PyTorch's CUDACachingAllocator.cpp
    event: private_pools
    pattern: 'with (?P<bytes>[\d.]+ \w+) allocated in private pools'
    examples: {match: ['is allocated by PyTorch, with 252.00 MiB allocated in private pools (e.g., CUDA Graphs), and']}
  - id: pool-backoff # XLA's cuda_driver.cc
    event: pool_backoff
    pattern: 'failed to allocate \S+ \((?P<requested>\d+) bytes\) from device'
    examples:
      match:
        - 'failed to allocate 4.00G (4294967296 bytes) from device: CUDA_ERROR_OUT_OF_MEMORY'
  - id: memory-fraction
    event: memory_fraction
    pattern:
      # The settings of PyTorch, TensorFlow, JAX, CuPy, ONNX Runtime and Paddle
      - 'per_process_(?:gpu_)?memory_fraction'
      - 'XLA_(?:PYTHON_)?CLIENT_MEM_FRACTION'
      - 'CUPY_GPU_MEMORY_LIMIT'
      - 'gpu_mem_limit'
      - 'FLAGS_gpu_memory_limit_mb'
    examples:
      match:
        - 'torch.cuda.set_per_process_memory_fraction(0.5)'
        - 'XLA_CLIENT_MEM_FRACTION=0.5'
        - 'CUPY_GPU_MEMORY_LIMIT=50%'
        - 'gpu_mem_limit=4096'
        - 'FLAGS_gpu_memory_limit_mb=4096'
  - id: cupy-oom # cupy/cuda/memory.pyx
    event: device_oom
    pattern: '[Oo]ut of memory (?:allocating|to allocate) (?P<requested_as_printed>{size})'
    unless: 'Out of memory allocating \d+ bytes\.' # XLA's CPU back end
    details: ['(?:allocated so far:|\(total) (?P<live>{size})', 'limit set to: (?P<allowed>{size})']
    set: {framework: cupy}
    examples:
      match:
        - 'cupy.cuda.memory.OutOfMemoryError: Out of memory allocating 4,096 bytes (allocated so far: 8,192 bytes).'
  - id: rmm-oom
    event: device_oom
    pattern:
      # RMM's error.hpp and its memory resources
      - '(?:bad_alloc|out_of_memory).*(?:RMM|rmm|CUDA error|cudaErrorMemoryAllocation)'
      - 'RMM_ERROR_OUT_OF_MEMORY'
      - 'Maximum pool size exceeded'
      - 'Exceeded memory limit'
    unless: 'cudaError(?:Illegal|Assert|Launch|Misaligned|NoDevice|Insuff|Invalid)|pinned|host_memory'
    details:
      - 'failed to allocate (?P<requested_as_printed>{size})'
      - 'current/max/try size = (?P<live>{size}), (?P<allowed>{size}), (?P<requested_as_printed>{size})'
    set: {framework: rmm}
    examples:
      match:
        - 'MemoryError: std::bad_alloc: out_of_memory: CUDA error at: cuda_memory_resource.hpp:62'
        - 'RMM_ERROR_OUT_OF_MEMORY'
        - 'Maximum pool size exceeded'
        - 'Exceeded memory limit'
  - id: paddle-oom
    event: device_oom
    pattern:
      # Paddle's allocators. Newer releases put a colon before the number.
      - 'Out of memory error on GPU[ :](?P<device>\d+)'
    details:
      - 'Cannot allocate (?P<requested_as_printed>{size})'
      - '(?P<used>{size}) memory has been allocated'
      - 'available memory is only (?P<free>{size})'
      - 'FLAGS_gpu_memory_limit_mb. currently to (?P<allowed>{size})'
    within: 1
    set: {framework: paddle}
    examples:
      match:
        - 'Out of memory error on GPU 0. Cannot allocate 1.000000GB memory on GPU 0'
        - 'Out of memory error on GPU:0. Cannot allocate 1.000000GB memory on GPU:0'
  - id: ggml-oom
    event: device_oom
    pattern:
      # llama.cpp's ggml-cuda.cu and ggml-alloc.c
      - 'allocating (?P<requested_as_printed>{size}) on device (?P<device>\d+): cudaMalloc failed'
      - '(?:failed|unable) to allocate CUDA\d+ buffer(?: of size (?P<requested_as_printed>\d+))?'
    set: {framework: llama.cpp}
    examples:
      match:
        - 'allocating 4096.00 MiB on device 0: cudaMalloc failed: out of memory'
        - 'failed to allocate CUDA0 buffer of size 4096'
  - id: onnxruntime-oom
    event: device_oom
    pattern:
      # bfc_arena.cc
      - 'Failed to allocate memory for requested buffer of size (?P<requested_as_printed>\d+)'
      - 'Available memory of (?P<left_in_arena>\d+) is smaller than requested bytes of (?P<requested_as_printed>\d+)'
    set: {framework: onnxruntime}
    examples:
      match:
        - 'Failed to allocate memory for requested buffer of size 4096'
        - 'Available memory of 0 is smaller than requested bytes of 4096'
  - id: other-oom
    event: device_oom
    pattern:
      # CUDA's own words, as any program passes them on
      - '(?i)(?:cuda|cublas|hip|\.cuh?\b|cuMem|\bTHC|gpu|vram).*out of memory'
      - 'CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory'
      - '(?i)cuda ?malloc(?:Async| retry)? failed'
      # Programs' own words
      - 'OutOfMemoryError: *$'
      - '(?i)(?:out of|not enough) (?:gpu|device|video) memory'
      # Caffe, MXNet and TensorRT
      - '\(2 vs\. 0\) +out of memory'
      - 'Memory allocation failed out of memory'
      - 'Cuda Runtime \(out of memory'
      - 'Error Code 2: OutOfMemory'
      # cnmem, Theano, and NCCL's alloc.h
      - 'CNMEM_STATUS_OUT_OF_MEMORY'
      - 'Error allocating (?P<requested_as_printed>\d+) bytes of device memory'
      - 'Failed to CUDA [cm]alloc (?:async )?(?P<requested_as_printed>\d+) bytes'
      # TensorRT's manual
      - 'GPU memory allocation failed during initialization of|GPU does not meet the minimum memory requirements'
      - 'Failed to allocate (?P<requested_as_printed>\d+) bytes on device .cuda' # Warp's context.py
      - 'Kokkos ERROR: Cuda\w* memory space failed to allocate (?P<requested_as_printed>{size})'
    unless: '(?i) # |bytes\) from device|host|pinned|driver shutting|if (?:you|cuda|this)|\b(?:avoid|prevent|may|might|could) |illegal|assert|insufficient|Killed process|invoked oom'
    details: ['(?P<free>\d+) bytes free and (?P<capacity>\d+) bytes total', 'total memory reported: (?P<capacity>\d+)',
      '(?i:trying to allocate|Requested memory:) (?P<requested_as_printed>{size})']
    examples:
      match:
        - 'CUDA error: out of memory'
        - 'CUDA_ERROR_OUT_OF_MEMORY'
        - 'cudaErrorMemoryAllocation'
        - 'hipErrorOutOfMemory'
        - 'cudaMalloc retry failed'
        - 'torch.OutOfMemoryError:'
        - 'RuntimeError: not enough GPU memory for the cache'
        - 'Check failed: error == 0 (2 vs. 0)  out of memory'
        - 'MXNetError: Memory allocation failed out of memory'
        - 'Error Code 1: Cuda Runtime (out of memory)'
        - 'Error Code 2: OutOfMemory (no further information)'
        - 'CNMEM_STATUS_OUT_OF_MEMORY'
        - 'Error allocating 4096 bytes of device memory'
        - 'NCCL WARN Failed to CUDA calloc 4096 bytes'
        - 'GPU memory allocation failed during initialization of layer: conv1'
        - 'GPU does not meet the minimum memory requirements to run this engine'
        - 'RuntimeError: Failed to allocate 4096 bytes on device ''cuda:0'''
        - 'what():  Kokkos ERROR: Cuda memory space failed to allocate 2 GiB (label="x").'
  - id: oom-recovery
    event: oom_recovery
    pattern:
      # Programs' own words, such as fairseq's, Lightning's and ComfyUI's
      - '(?i)(?:\bOOM\b|out.of.memory|alloc\w* failed|failed to alloc).*(?:retry|skip|recover|fall(?:ing)? ?back)'
      - '(?i)(?:\bOOM\b|out.of.memory|alloc\w* failed|failed to alloc).*(?:reduc(?:ing|ed)|halv|trying (?:again|with|batch))'
      - '(?i)attempting to recover'
      - '(?i)skipping (?:this )?batch'
      - '(?i)(?:retrying|trying again) with(?:out)? '
      - '(?i)batch.size.*(?:failed, trying|succeeded)'
      - '(?i)(?:reducing|decreasing|halving) (?:the )?(?:micro.?)?batch.?size (?:to|from)'
      - '(?i)falling back to (?:cpu|tiled)'
      - 'Using batch-size \d+'
      - 'Skipping tactic \d+ due to insufficient memory' # TensorRT's builder, which tries the next kernel
    examples:
      match:
        - {log: "CUDA out of memory. Tried to allocate 2.00 GiB\nWARNING: ran out of memory, skipping batch\nstep 8 loss 0.5", verdict: none}
        - 'OOM, halving the chunk'
        - 'attempting to recover from OOM in forward/backward pass'
        - 'retrying with tiled VAE decoding'
        - 'Batch size 64 failed, trying batch size 32'
        - 'Reducing batch size to 32'
        - 'Falling back to CPU'
        - 'AutoBatch: Using batch-size 16 for CUDA:0'
        - {log: "[TRT] [E] Error Code 2: OutOfMemory (no further information)\n[TRT] [W] Skipping tactic 3 due to insufficient memory on requested size of 4096\n[TRT] [I] Engine generation completed in 9.1 seconds.", verdict: none}
    unless: '(?i)try (?:setting|reducing)|consider|please'
