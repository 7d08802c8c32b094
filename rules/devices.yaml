# What a recording shows of each GPU: the hooks' account of it, NVML's, and the pools in between.
# gpu-oom.yaml and kernel.yaml judge.

events:
  device_use: # of one process, when it last ran out or else at its end
    device: number # as the process numbers them
    index: number # as nvidia-smi does
    uuid: text
    ranks: text # of the job that have memory there, as in 0-3
    number_of_ranks: number
    ran_out: flag
    hooked: bytes # live, as the hooks saw
    peak: bytes
    own: bytes # as NVML saw, with the context
    capacity: bytes
    free: bytes
    utilization: number
    release_threshold: bytes # of its stream-ordered pool
    # What was live at the end of each step, with the fields of a series. A step ends with a wait.
    steps: number
    samples: number
    value: bytes
    last_value: bytes
    lowest: bytes
    highest: bytes
    usual: bytes
    trend: number
    early_growth: bytes
    late_growth: bytes
    largest_step: bytes
    growing: >-
      flag = steps >= 10 and trend > 0.7 and last_value - value > 0.04 * last_value and
        late_growth > 0.3 * early_growth and early_growth > 0.1 * late_growth and
        largest_step < 0.4 * (last_value - value)
    sites: value = all("device_site", function(s) return s.pid == pid and s.device == device and s.memory ~= "pinned" end)
    sharers: value = all("device_sharer", function(s) return s.pid == pid and s.device == device end)
    # The pool that holds the most: name, bytes, blocks and settings.
    largest_pool: |
      value = (function()
        local pools, best = {}, {name = "", bytes = 0, blocks = 0, settings = ""}
        for _, site in ipairs(sites) do
          local sum = pools[site.pool] or {name = site.pool, bytes = 0, blocks = 0, settings = pool_settings(site, event)}
          sum.bytes, sum.blocks = sum.bytes + site.bytes, sum.blocks + site.blocks
          pools[site.pool] = sum
          if site.pool ~= "" and sum.bytes > best.bytes then best = sum end
        end
        return best
      end)()
    # In a pool, the hooks cannot tell allocated memory from memory that is reserved but unused.
    pooled: flag = largest_pool.bytes > 0.1 * hooked and largest_pool.name ~= "the stream-ordered pool"
  device_site: # the live blocks of one call site, largest first
    device: number
    bytes: bytes
    blocks: number
    memory: text # plain, stream-ordered, virtual, managed or pinned
    pool: text = either(pool_of(frames), memory == "stream-ordered" and "the stream-ordered pool" or "")
  device_sharer: # another process on the same GPU, largest first
    device: number
    holder_pid: number
    used: bytes
    command: text # this and the rest are not known for a pid of another namespace
    owner: text
    age: number
    in_job: flag
    same_user: flag
    was_there_first: flag
    is_kernel: flag # a Jupyter kernel of the same user
    notebook: text
    is_idle: flag
    idle_for: number # known only if the Jupyter kernel runs under cutriage
  misused_block: {} # its stack is where the block that could not be freed was allocated
  pending_work: # the kernels since the last clean synchronization
    overview: text
    half: number # launches in fp16 or bf16, of kernels that may be unfinished
    cleared: number # kernels that CUPTI saw finish
    unnamed: number # launches whose kernels are no longer known
  pending_kernel: # one of those that may be unfinished, the likeliest to fault first. Its stack is that of its last launch.
    name: text
    suspicion: number # 2 from no vendor's library, 1 if it indexes memory, else 0
    has_other_lines: flag
    is_dumped: flag # a GPU core dump names it. This is an event of its own, with no suspicion.
    launched: text = site.label == "" and "" or "launched in " .. describe(site) .. (has_other_lines and " and elsewhere" or "")
  graph_capture: {} # its stack is where the process first began to capture a CUDA graph
  machine_gpu: # or MIG instance
    index: number
    uuid: text
    model: text
    capability: number
    capacity: bytes
    free: bytes
  nvml_failure:
    problem: text # empty if NVML never answered
  gpu_core:
    process: number
    path: text

define:
  pool_names: |
    {{"CUDACachingAllocator|CudaMallocAsync|/libc10_cuda", "PyTorch's pool"}, {"BFCAllocator", "the BFC pool"},
     {"(?i)cnmem", "cnmem"}, {"CachingDeviceAllocator", "cub's pool"},
     {[[rmm::mr::\S*(pool|arena|binning|stream_ordered|fixed_size)]], "RMM's pool"},
     {[[SingleDeviceMemoryPool|/cupy/cuda/memory\.]], "CuPy's pool"}}
  pool_of: |
    function(frames)
      for _, frame in ipairs(frames) do
        local name = choose(frame.name .. " " .. frame.module, pool_names)
        if name ~= "" then return name end
      end
      return ""
    end
  pool_variables: |
    {["PyTorch's pool"] = {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF", "PYTORCH_NO_CUDA_MEMORY_CACHING"},
     ["the BFC pool"] = {"TF_FORCE_GPU_ALLOW_GROWTH", "TF_GPU_ALLOCATOR", "XLA_PYTHON_CLIENT_PREALLOCATE", "XLA_CLIENT_MEM_FRACTION",
       "XLA_PYTHON_CLIENT_MEM_FRACTION"},
     ["CuPy's pool"] = {"CUPY_GPU_MEMORY_LIMIT"},
     ["the stream-ordered pool"] = {"TF_GPU_ALLOCATOR", "TF_CUDA_MALLOC_ASYNC_SUPPORTED_PREALLOC"}}
  pool_settings: |
    function(site, use)
      local text = ""
      for _, name in ipairs(pool_variables[site.pool] or {}) do
        if variable(name) ~= "" then text = text .. ", " .. name .. "=" .. variable(name) end
      end
      if text == "" and site.memory == "virtual" and site.pool == "PyTorch's pool" then text = ", expandable segments" end
      if site.memory == "stream-ordered" and use.release_threshold > 0 then
        text = text .. ", release threshold " .. (use.release_threshold > 2^60 and "unlimited" or size(use.release_threshold))
      end
      local flag = capture(job_command, [[(--\S*(?:memory_pool|cnmem|cub_|rmm[-_]pool)\S*)]])
      if flag ~= "" then text = text .. ", " .. flag end
      return capture(text, "^, (.*)")
    end
  describe_pool: function(pool) return pool.name .. (pool.settings == "" and "" or " (" .. pool.settings .. ")") end
  recorded_pool: first("device_use", function(u) return u.largest_pool.name ~= "" end).largest_pool
  # The number of other processes on the GPU that pass the test, what they hold, and the largest.
  sharers_that: |
    function(use, test)
      local group = {number = 0, total = 0, largest = first("device_sharer", function() return false end)}
      for _, sharer in ipairs(use.sharers) do
        if test(sharer) then
          if group.number == 0 then group.largest = sharer end
          group.number, group.total = group.number + 1, group.total + either(sharer.used, 0)
        end
      end
      return group
    end
  rough_age: |
    function(seconds)
      if seconds < 120 then return number(math.ceil(seconds)) .. " s" end
      if seconds < 7200 then return number(seconds // 60) .. " minutes" end
      return seconds < 172800 and number(seconds // 3600) .. " hours" or number(seconds // 86400) .. " days"
    end
  # Whether a recorded error is too far from the end to be its cause. Programs probe, and carry on.
  was_got_past: |
    function(event)
      local ending = last("python_error")
      return event.process_succeeded or event.seconds_before_end > 60 or event.launches_after >= 10 or
        event.recorded and ending.exists and ending.ordinary and not ending.handled and
        not matches(ending.text, "(?i)cuda|gpu|memory|nvidia|cupti|profil")
    end
  # Turning PyTorch's pool off breaks such a job, since a capture allows no cudaMalloc.
  captures_graphs: >-
    seen("graph_capture") or seen("cuda_error", function(e) return e.error == "capture" end) or
    seen("python_error", function(e) return has_file(e.frames, "cuda/graphs\\.py|cudagraph") end)
  pending_of: 'function(event) return first("pending_work", function(w) return w.pid == event.pid or not known(event.pid) end) end'

rules:
  - id: nvml-was-silent
    event: nvml_failure
    when: seen("device_oom")
    role: harmless
    summary: NVML {problem == "" and "did not answer in time" or "could not start (" .. problem .. ")"}, so other processes on the GPU are not known.
    examples:
      match: [{events: [{kind: nvml_failure}, {kind: device_oom}]}]
      no_match: [{events: [{kind: nvml_failure}]}]

  - id: gpu-core-was-written
    event: gpu_core
    role: harmless
    summary: "The driver wrote a GPU core dump. Open it with: cuda-gdb -ex 'target cudacore {path}'"
    examples:
      match: [{events: [{kind: gpu_core, path: a.nvcudmp}]}]
      no_match: [{events: [{kind: job}]}]
