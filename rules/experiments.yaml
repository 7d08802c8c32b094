# What cutriage confirm changes to test a suspect. docs/reference/confirm.md describes the keys.

define:
  nsys_hides_environment: matches(job_command, [[\bnsys (profile|launch) (.* )?(-n|--inherit-environment)[= ]?false\b]])
  has_module: function(pattern) return seen("process", function(p) return matches(p.modules, pattern) end) end
  uses_framework: |
    function(name)
      local modules = {pytorch = "/libc10_cuda", tensorflow = "/libtensorflow_framework", jax = "/jaxlib/",
        mxnet = "/libmxnet", paddle = "/libpaddle|/paddle/"}
      return has_module(modules[name]) or job_framework == name
    end
  # Which of the two variables PyTorch prefers depends on its release.
  torch_pool_options: either(variable("PYTORCH_CUDA_ALLOC_CONF"), variable("PYTORCH_ALLOC_CONF"))
  uses_torch_pool: uses_framework("pytorch") or torch_pool_options ~= ""
  # torch.compile's CUDA graphs save and restore the state of PyTorch's own pool, and work with no other.
  uses_graph_trees: >-
    first_of({"graph_capture", "python_error"}, function(e) return has_file(e.frames, "cudagraph_trees") end).exists
  # A list with commas, without the items that match.
  without_items: |
    function(list, pattern)
      local kept = ""
      while list ~= "" do
        local item = capture(list, "^[^,]*")
        if item ~= "" and not matches(item, pattern) then kept = kept .. item .. "," end
        list = capture(list, "^[^,]*,(.*)")
      end
      return kept
    end
  fails_in_loader: >-
    seen("python_error", function(e) return matches(e.text, "DataLoader") or has_file(e.frames, "dataloader|_utils/worker") end)
  is_server: matches(job_command, [[\b(uvicorn|gunicorn|hypercorn|serve|server)\b]])
  given_gpus: |
    (function()
      local list, gpus = variable("CUDA_VISIBLE_DEVICES"), 0
      while list ~= "" do list, gpus = capture(list, "^[^,]*,(.*)"), gpus + 1 end
      return gpus
    end)()
  # DeepSpeed's launcher discards CUDA_VISIBLE_DEVICES if an option names GPUs, and --num_gpus N is GPUs 0 to N-1.
  deepspeed_options: >-
    capture(job_command, [[(?:^|[ /])(deepspeed|python[\d.]*|torchrun|accelerate|\S+\.py) ]]) == "deepspeed" and
    capture(job_command, [[deepspeed(.*?)(?: \S+\.py\b|$)]]) .. " " or ""
  deepspeed_picks_gpus: >-
    matches(deepspeed_options, " (-[ieH]|--(include|exclude|hostfile|num_(gpus|accelerators|nodes))[= ])")
  # Accelerate makes these the job's CUDA_VISIBLE_DEVICES.
  accelerate_gpus: capture(job_command, [[\baccelerate\b.* --gpu[_-]ids[= ](\d[\d,]*)]])
  asked_gpus: >-
    to_number(either(
      capture(job_command, [[ (?:--?np|--nproc[_-]per[_-]node|--(?:num[_-]|n[_-]?)gpus?|--num[_-]processes|(?:--|\+*)(?:trainer|fabric)\.devices)[= ](\d+)(?: |$)]]),
      capture(job_command, [[\b(?:srun|mpirun|mpiexec) (?:-\S+ (?:[^-./]\S* )?)*?(?:-n ?|--ntasks(?:-per-node)?[= ])(\d+) ]])))
  uses_several_gpus: >-
    asked_gpus > 1 or not known(asked_gpus) and
      (seen("device_use", function(u) return u.device ~= first("device_use").device end) or matches(accelerate_gpus, ",") or
       given_gpus > 1 and (not seen("device_use") or matches(job_command, [[\baccelerate launch .*--multi[_-]gpu]])))
  # A GPU that the job was given, or else a GPU that it used.
  own_gpu: >-
    either(capture(accelerate_gpus, "^[^,]*"), capture(variable("CUDA_VISIBLE_DEVICES"), "^[^,]*"),
      seen("device_use") and number(first("device_use").device) or "")
  # More ranks would then take more than the GPUs in CUDA_VISIBLE_DEVICES.
  launcher_picks_gpus: >-
    deepspeed_options ~= "" or accelerate_gpus ~= "" or
    matches(job_command, [[ (--gpus-per-task|--tres-per-task|--?host(file)?|--?machinefile|-H)[= ]|\baccelerate launch .*--config[_-]file]])

shared:
  # Failures that a profiler, a pool or another library in the process may have caused.
  faults: &faults '^(crash|profiler|allocator|kernel|cutriage|unknown|job\.hang|dist\.(timeout|peer-died))'
  faults-or-ooms: &faults-or-ooms '^(crash|profiler|allocator|kernel|cutriage|unknown|job\.hang|dist\.(timeout|peer-died)|gpu-oom|host-oom)'
  pool-frames: &pool-frames '(?i)CachingAllocator|CudaMallocAsync|libc10_cuda|BFCAllocator|cnmem|CachingDeviceAllocator|rmm::mr|PooledStorage'
  gpu-count: &gpu-count '(--?np |(?:--nproc[_-]per[_-]node|--(?:num[_-]|n[_-]?)gpus?|--num[_-]processes|(?:--|\+*)(?:trainer|fabric)\.devices)[= ])\d+'
  task-count: &task-count '(-n ?|--ntasks(?:-per-node)?[= ])\d+'
  # Each option's default may be half precision, so an option is given another value where it can be.
  half-options:
    - &dtype-long '((?:--?)?[\w.-]*(?:dtype|precision|data[_-]type)[= ])(?:torch\.)?(?:float16|half)'
    - &dtype-short '((?:--?)?[\w.-]*(?:dtype|precision|data[_-]type)[= ])fp16'
    - &lightning '((?:--?)?[\w.-]*precision[= ])16(-mixed|-true)?'
  to-bf16: &to-bf16
    rewrite:
      - {words: *dtype-long, with: '\1bfloat16'}
      - {words: *dtype-short, with: '\1bf16'}
      - {words: *lightning, with: '\1bf16\2'}
      - {words: '--((?:use[_-])?)fp16((?:[= ](?:[Tt]rue|1))?)', with: '--\1bf16\2'}
  strip-profilers: &strip-profilers
    - program: nvprof
      flags: &nvprof-flags '-[fs]|--(analysis-metrics|dependency-analysis|profile-(all|child)-processes|csv|quiet|force-overwrite|print-(api|gpu|openacc|openmp|dependency-analysis|nvlink|pci|summary).*)'
    - program: nsys
      subcommand: profile|launch
      variables: '-e|--env-var'
    - {program: nsys, subcommand: nvprof, flags: *nvprof-flags}
    - program: ncu|nv-nsight-cu-cli
      flags: '-f|--(forward-signals|call-stack|nvtx|support-32bit|null-stdin|disable-[\w-]+|quiet|verbose|force-overwrite|open-in-ui|csv|print-(metric-attribution|fp|rule-details)|lockstep-kernel-launch|section-folder-restore)'
    - program: compute-sanitizer|cuda-memcheck
      flags: '-q|--(check-(optix|optix-leaks|cache-control)|force-blocking-launches|generate-coredump|ignore-getprocaddress-notfound|kill|(print|save)-session-details|quiet|support-32bit|xml|detect-missing-module-unload|track-unused-memory)'
  profiler-variables: &profiler-variables
    - CUDA_INJECTION(32|64)_PATH
    - NVTX_INJECTION(32|64)_PATH
    - (NVPROF|NSYS|NV_COMPUTE_PROFILER|NV_NSIGHT_INJECTION|NV_SANITIZER_INJECTION)_.*
    - (CUDA|COMPUTE)_PROFILE
    - KINETO_USE_DAEMON
  profiler-libraries: &profiler-libraries '(?i)nvbit|(cuinj|accinj|injection|cupti|sanitizer-collection)[^/]*$'

experiments:
  - id: no-profiler
    suspect: profiler
    for: *faults-or-ooms
    proves: ^profiler
    when: not nsys_hides_environment
    change:
      strip: *strip-profilers
      unset: *profiler-variables
      drop_preload: *profiler-libraries
    ignore_frames: '^profiler '
    still_there: profiler ~= ""
    cause: profiler.crash
    summary: The profiler{profiler == "" and "" or ", " .. profiler .. ","} causes the failure.
    examples:
      match:
        - {command: nvprof --print-gpu-trace -f -o run.nvvp python train.py -o out, becomes: python train.py -o out}
        - {command: nsys nvprof -f python train.py, becomes: python train.py}
        - {command: nvprof --profile-from-start off ./app, becomes: ./app}
        - command: mpirun -np 2 --mca btl tcp /opt/cuda/bin/nvprof -o p.%p ./app
          becomes: mpirun -np 2 --mca btl tcp ./app
        - command: 'mpirun -np 1 nsys profile python a.py : -np 3 nsys profile python b.py'
          becomes: 'mpirun -np 1 python a.py : -np 3 python b.py'
        - command: srun --exclusive nsys profile -t cuda,nvtx --stats=true -f true -w true -- python train.py
          becomes: srun --exclusive python train.py
        - {command: 'nsys profile -e A=1,B=2,3 --env-var=C=4 python a.py', becomes: 'env A=1 B=2,3 C=4 python a.py'}
        - command: sh -c 'nsys profile -e "A=$X,B=2" ./app'
          becomes: sh -c 'env A="$X" B=2 ./app'
        - {command: env A=1 ncu --set full --nvtx -f -k gemm -c5 ./app 3, becomes: env A=1 ./app 3}
        - {command: compute-sanitizer --tool racecheck --kill app 3, becomes: app 3}
        - {command: torchrun --no-python nsys profile python a.py, becomes: torchrun --no-python python a.py}
        - command: bash -c 'cd run && nvprof -o "$(date)" ./app "$DATA" 2>&1 | tee log'
          becomes: bash -c 'cd run && ./app "$DATA" 2>&1 | tee log'
        - {command: CUDA_INJECTION64_PATH=/t.so LD_PRELOAD=/a.so:/nvbit/trace.so ./app, becomes: LD_PRELOAD=/a.so ./app}
        - {command: mpirun -x CUDA_INJECTION64_PATH=/t.so ./app, becomes: mpirun ./app}
      no_match:
        - {command: python train.py --profiler nsys profile all}
        - {command: mpirun -np 2 python parse.py nvprof out.csv}
        - {command: nsys stats report.nsys-rep}
        - {command: nsys profile -n false -e A=1 python a.py}
        - {command: nsys launch --inherit-environment=false python a.py}
        - {command: nvprof ./app, cause: app.error}

  - id: profiler-by-hand
    suspect: profiler
    for: *faults
    proves: ^profiler
    when: profiler ~= "" or matches(cause, "^profiler")
    by_hand: >-
      {nsys_hides_environment and "nsys hides your environment from the job, so removing it would change two things. Run confirm without that option." or
      "The job starts " .. either(profiler, "its profiler") .. " itself, or a script does. Put that behind an option or a variable, and turn it off with --try."}
    examples:
      match: [{command: bash train.sh, cause: profiler.crash}]
      no_match: [{command: bash train.sh, cause: crash.native}]

  # A smaller batch would only put off a leak's end.
  - id: smaller-batch
    suspect: batch-size
    for: ^gpu-oom
    proves: ^gpu-oom\.capacity
    when: not matches(cause, "leak|pool-conflict|ranks-share-device")
    change: {smaller_batch: true}
    examples:
      match:
        - {command: python a.py --batch-size 96, cause: gpu-oom, becomes: python a.py --batch-size 48}
        - {command: bash -c 'python a.py data.batch_size=8', becomes: bash -c 'python a.py data.batch_size=4'}
      no_match:
        - {command: python a.py --batch-size 96, cause: gpu-oom.leak}
        - {command: python a.py --batch-size 1 --global-batch-size 8}

  - id: expandable-segments
    suspect: pool
    for: '^gpu-oom(\.capacity)?$'
    proves: ^gpu-oom\.fragmentation
    when: uses_torch_pool and not matches(torch_pool_options, "expandable_segments:True")
    change:
      unset: PYTORCH_ALLOC_CONF
      set:
        PYTORCH_CUDA_ALLOC_CONF: '{without_items(torch_pool_options, "expandable_segments|backend")}expandable_segments:True'
    ignore_frames: *pool-frames
    cause: gpu-oom.fragmentation
    summary: The job fits the GPU, but not with the fixed segments of PyTorch's pool.
    examples:
      match:
        - command: python train.py
          log: &torch-log 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB'
          becomes: PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True python train.py
        - command: PYTORCH_ALLOC_CONF=expandable_segments:False,roundup_power2_divisions:4 python train.py
          becomes: PYTORCH_CUDA_ALLOC_CONF=roundup_power2_divisions:4,expandable_segments:True python train.py
      no_match:
        - {command: python train.py}
        - {command: 'PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True python train.py'}
        - {command: python train.py, log: *torch-log, cause: gpu-oom.huge-request}

  - id: no-torch-pool
    suspect: pool
    for: *faults
    proves: ^allocator\.pool
    when: uses_torch_pool and not captures_graphs
    change: &no-torch-pool
      unset: PYTORCH_(CUDA_)?ALLOC_CONF
      set: {PYTORCH_NO_CUDA_MEMORY_CACHING: 1}
    ignore_frames: *pool-frames
    summary: The failure needs PyTorch's pool.
    examples:
      match:
        - command: env PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync python train.py
          becomes: PYTORCH_NO_CUDA_MEMORY_CACHING=1 env python train.py
      no_match:
        - {command: PYTORCH_NO_CUDA_MEMORY_CACHING=1 python train.py, log: *torch-log}
        - command: python train.py
          log: &graph-log |
            File "/env/site-packages/torch/cuda/graphs.py", line 88, in replay
            RuntimeError: CUDA error: an illegal memory access was encountered

  # CUDA's own pool can be captured.
  - id: other-torch-pool
    suspect: pool
    for: *faults
    proves: ^allocator\.pool
    when: uses_torch_pool and captures_graphs and not uses_graph_trees
    change: &other-torch-pool
      unset: PYTORCH_ALLOC_CONF
      set:
        PYTORCH_CUDA_ALLOC_CONF: 'backend:{matches(torch_pool_options, "cudaMallocAsync") and "native" or "cudaMallocAsync"}'
    ignore_frames: *pool-frames
    summary: &needs-that-pool The failure needs PyTorch's {matches(torch_pool_options, "cudaMallocAsync") and "cudaMallocAsync back end" or "own pool"}.
    examples:
      match:
        - {command: python train.py, log: *graph-log, becomes: 'PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync python train.py'}
      no_match: [{command: python train.py, log: *torch-log}]

  # A job that fails before its first graph capture shows no sign that it uses graphs.
  - id: other-torch-pool-after-none
    suspect: pool
    for: *faults
    proves: ^allocator\.pool
    when: uses_torch_pool and not captures_graphs
    fallback: true
    change: *other-torch-pool
    ignore_frames: *pool-frames
    summary: *needs-that-pool
    examples:
      match:
        - {command: python train.py, log: *torch-log, becomes: 'PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync python train.py'}
      no_match: [{command: python train.py, log: *graph-log}]

  - id: torch-pool-by-hand
    suspect: pool
    for: *faults
    proves: ^allocator\.pool
    when: uses_torch_pool and uses_graph_trees
    by_hand: >-
      The CUDA graphs of torch.compile work only with PyTorch's own pool. Compile without
      mode="reduce-overhead", and run this again.
    examples:
      match:
        - command: python train.py
          log: |
            File "/env/site-packages/torch/_inductor/cudagraph_trees.py", line 1100, in run
            RuntimeError: CUDA error: an illegal memory access was encountered
      no_match: [{command: python train.py, log: *graph-log}]

  - id: no-torch-pool-for-fragmentation
    suspect: pool
    for: ^gpu-oom\.fragmentation
    proves: ^gpu-oom\.fragmentation
    when: uses_torch_pool and matches(torch_pool_options, "expandable_segments:True") and not captures_graphs
    change: *no-torch-pool
    ignore_frames: *pool-frames
    examples:
      match:
        - command: PYTORCH_ALLOC_CONF=expandable_segments:True python train.py
          becomes: PYTORCH_NO_CUDA_MEMORY_CACHING=1 python train.py
      no_match: [{command: python train.py, log: *torch-log}]

  - id: no-tensorflow-pool
    suspect: pool
    for: *faults
    proves: ^allocator\.pool
    when: uses_framework("tensorflow") or variable("TF_GPU_ALLOCATOR") ~= ""
    change: {set: {TF_GPU_ALLOCATOR: cuda_malloc}}
    ignore_frames: *pool-frames
    summary: The failure needs TensorFlow's pool.
    examples:
      match: [{command: TF_GPU_ALLOCATOR=cuda_malloc_async python a.py, becomes: TF_GPU_ALLOCATOR=cuda_malloc python a.py}]
      no_match: [{command: python a.py, log: *torch-log}]

  - id: tensorflow-async-pool
    suspect: pool
    for: ^gpu-oom$
    proves: ^gpu-oom\.fragmentation
    when: uses_framework("tensorflow")
    change: {set: {TF_GPU_ALLOCATOR: cuda_malloc_async}}
    cause: gpu-oom.fragmentation
    summary: The job fits the GPU, but not in TensorFlow's own pool.
    examples:
      match:
        - command: python a.py
          log: &tensorflow-log 'tensorflow.python.framework.errors_impl.ResourceExhaustedError: OOM when allocating tensor'
          becomes: TF_GPU_ALLOCATOR=cuda_malloc_async python a.py
      no_match: [{command: python a.py, log: *torch-log}]

  - id: tensorflow-growth
    suspect: pool
    for: ^gpu-oom\.pool-conflict
    proves: ^gpu-oom\.pool-conflict
    when: uses_framework("tensorflow")
    change: {set: {TF_FORCE_GPU_ALLOW_GROWTH: 'true'}}
    examples:
      match: [{command: python a.py, log: *tensorflow-log, becomes: TF_FORCE_GPU_ALLOW_GROWTH=true python a.py}]
      no_match: [{command: TF_FORCE_GPU_ALLOW_GROWTH=true python a.py, log: *tensorflow-log}]

  - id: no-jax-pool
    suspect: pool
    for: '^(crash|profiler|allocator|kernel|unknown|gpu-oom$|gpu-oom\.pool-limit)'
    proves: '^(allocator\.pool|gpu-oom\.fragmentation)'
    when: uses_framework("jax")
    change: {set: {XLA_PYTHON_CLIENT_ALLOCATOR: platform}}
    ignore_frames: *pool-frames
    summary: The failure needs JAX's pool.
    examples:
      match:
        - command: python a.py
          log: &jax-log 'jaxlib.xla_extension.XlaRuntimeError: RESOURCE_EXHAUSTED: Out of memory'
          becomes: XLA_PYTHON_CLIENT_ALLOCATOR=platform python a.py
      no_match: [{command: python a.py, log: *torch-log}]

  - id: jax-growth
    suspect: pool
    for: ^gpu-oom\.pool-conflict
    proves: ^gpu-oom\.pool-conflict
    when: uses_framework("jax")
    change: {set: {XLA_PYTHON_CLIENT_PREALLOCATE: 'false'}}
    examples:
      match: [{command: python a.py, log: *jax-log, becomes: XLA_PYTHON_CLIENT_PREALLOCATE=false python a.py}]
      no_match: [{command: python a.py, log: *jax-log, cause: crash.driver}]

  - id: no-mxnet-pool
    suspect: pool
    for: &faults-or-pool-ooms '^(crash|profiler|allocator|kernel|unknown|gpu-oom$)'
    proves: &pool-causes '^(allocator\.pool|gpu-oom\.(fragmentation|pool-conflict))'
    when: uses_framework("mxnet")
    change: {set: {MXNET_GPU_MEM_POOL_TYPE: Unpooled}}
    ignore_frames: *pool-frames
    summary: The failure needs MXNet's pool.
    examples:
      match: [{command: python a.py, log: 'mxnet.base.MXNetError: failed', becomes: MXNET_GPU_MEM_POOL_TYPE=Unpooled python a.py}]
      no_match: [{command: python a.py}]

  - id: no-paddle-pool
    suspect: pool
    for: *faults-or-pool-ooms
    proves: *pool-causes
    when: uses_framework("paddle")
    change: {set: {FLAGS_use_system_allocator: 1}}
    ignore_frames: 'paddle::memory::'
    summary: The failure needs Paddle's pool.
    examples:
      match: [{command: python a.py, log: 'RuntimeError: paddle failed', becomes: FLAGS_use_system_allocator=1 python a.py}]
      no_match: [{command: python a.py}]

  # Caffe2, and the workers of Dask-CUDA.
  - id: no-pool-option
    suspect: pool
    for: *faults-or-pool-ooms
    proves: *pool-causes
    change:
      rewrite:
        - {words: '(--[\w-]*memory[_-]pool[= ])(?:cnmem|cub|thc)', with: '\1none'}
        - {words: '--rmm-pool-size[= ]\S+|--rmm-async|--(?:use[_-])?cnmem'}
    ignore_frames: *pool-frames
    summary: The failure needs the pool of GPU memory.
    examples:
      match:
        - {command: python a.py --caffe2_cuda_memory_pool=cnmem, becomes: python a.py --caffe2_cuda_memory_pool=none}
        - {command: dask-cuda-worker --rmm-pool-size 8GB host, becomes: dask-cuda-worker host}
      no_match: [{command: python a.py --caffe2_cuda_memory_pool none}]

  - id: pool-by-hand
    suspect: pool
    for: *faults
    proves: *pool-causes
    when: recorded_pool.name ~= "" or matches(cause, "^(allocator.pool|gpu-oom.(fragmentation|pool-conflict))")
    by_hand: >-
      {choose(recorded_pool.name, {{"CuPy", "Call cupy.cuda.set_allocator(None) at the start"},
        {"RMM", "Call rmm.reinitialize(pool_allocator=False) at the start"},
        {"", "No switch for this pool is known. Allocate with cudaMalloc in its place"}})}
      if a variable of your own is set, and set that with --try.
    examples:
      match: [{command: ./app, cause: allocator.pool}]
      no_match: [{command: ./app, cause: crash.native}]

  - id: no-preloaded-malloc
    suspect: malloc
    for: '^(crash|profiler|allocator|cutriage|unknown|job\.hang|host-oom)'
    proves: ^allocator\.preload-conflict
    change:
      drop_preload: '(^|/)lib(tc|je|mi|tbb|sn|rp)malloc[^/]*$|(^|/)libhoard[^/]*$'
    still_there: has_module("/lib(tc|je|mi|sn|rp)malloc|/libtbbmalloc_proxy|/libhoard")
    cause: allocator.preload-conflict
    summary: The preloaded malloc causes the failure.
    examples:
      match:
        - {command: LD_PRELOAD='/lib/libtcmalloc.so.4 /lib/libgomp.so.1' ./app, becomes: LD_PRELOAD=/lib/libgomp.so.1 ./app}
        - {command: srun env LD_PRELOAD=libjemalloc.so.2 ./app, becomes: srun env ./app}
        - command: bash -c 'LD_PRELOAD=/x/libtcmalloc.so ./app'
          becomes: bash -c ./app
      no_match: [{command: LD_PRELOAD=/opt/jemalloc/libother.so ./app}]

  - id: malloc-by-hand
    suspect: malloc
    for: '^(crash|allocator)'
    when: has_module("/lib(tc|je|mi)malloc")
    by_hand: A script preloads another malloc, or the program links one. Take it out there, and run the job again.
    examples:
      no_match: [{command: ./app}]

  - id: fp32
    suspect: fp16
    for: *faults
    proves: ^fp16
    change:
      rewrite:
        - {words: '(--mixed[_-]precision[= ])fp16', with: '\1no'}
        - {words: *dtype-long, with: '\1float32'}
        - {words: *dtype-short, with: '\1fp32'}
        - {words: *lightning, with: '\132'}
        - {words: '(--(?:use[_-])?(?:fp16|float16|half|amp)[= ])[Tt]rue', with: '\1False'}
        - {words: '(--(?:use[_-])?(?:fp16|float16|half|amp)[= ])1', with: '\10'}
        # The first of these keeps a flag that has a value from being taken for a bare one.
        - {words: '(--(?:use[_-])?(?:fp16|float16|half|amp) (?:[Ff]alse|0))|--(?:use[_-]|memory-efficient-)?(?:fp16|float16|half|amp)|--float16_compute', with: '\1'}
        - {words: '(--opt[_-]level[= ])O[123]', with: '\1O0'}
    summary: The failure needs half precision.
    examples:
      match:
        - {command: python a.py --dtype float16 --float16_compute, becomes: python a.py --dtype float32}
        - {command: python a.py --fp16 --amp True --half=1, becomes: python a.py --amp False --half=0}
        - {command: python a.py --precision=16 --opt-level O2, becomes: python a.py --precision=32 --opt-level O0}
        - {command: accelerate launch --mixed_precision=fp16 a.py, becomes: accelerate launch --mixed_precision=no a.py}
      no_match:
        - {command: python a.py --fp16 False --out fp16 --batch 16}
        - {command: python a.py --dtype bfloat16}

  # fp32 needs more memory, and may fail for that.
  - id: bf16-instead
    suspect: fp16
    for: *faults
    proves: ^fp16\.(unsupported-op|dtype-mismatch)
    fallback: true
    change: *to-bf16
    summary: The failure needs fp16.
    examples:
      match: [{command: vllm serve m --dtype half, becomes: vllm serve m --dtype bfloat16}]
      no_match: [{command: python a.py --amp}]

  - id: bf16
    suspect: fp16
    for: ^fp16\.overflow
    proves: ^fp16\.overflow
    change: *to-bf16
    examples:
      match:
        - {command: python a.py --fp16 --lr 1, becomes: python a.py --bf16 --lr 1}
        - {command: accelerate launch --mixed_precision fp16 a.py, becomes: accelerate launch --mixed_precision bf16 a.py}
        - {command: python a.py trainer.precision=16-mixed, becomes: python a.py trainer.precision=bf16-mixed}
      no_match: [{command: python a.py --fp16, cause: crash.driver}]

  - id: fp16-by-hand
    suspect: fp16
    for: '^(crash.driver|profiler.crash|kernel)'
    proves: ^fp16
    when: uses_half or seen("pending_work", function(w) return w.half > 0 end) or matches(cause, "^fp16")
    by_hand: >-
      The command shows no known flag for the precision. Give the change that makes the job use fp32,
      as in --try 'fp16.yaml => fp32.yaml'.
    examples:
      match: [{command: python a.py, cause: fp16.overflow}]
      no_match: [{command: python a.py, cause: crash.driver}]

  - id: one-gpu
    suspect: gpu-count
    for: &gpu-faults '^(crash|profiler\.crash|kernel|unknown|job\.hang|dist|hardware\.nvlink|gpu-oom\.ranks-share-device)'
    when: uses_several_gpus and own_gpu ~= "" and not deepspeed_picks_gpus
    change:
      rewrite: &one-rank
        - {words: *gpu-count, with: '\11'}
        - {words: *task-count, with: '\11', of_launcher: true}
        # Accelerate refuses one process with --multi_gpu, and one GPU's id if its file says multi-GPU.
        - {words: '(--multi[_-]gpu)', with: '{matches(job_command, "accelerate") and "" or "\\1"}'}
        - {words: '(--gpu[_-]ids[= ])(\d[\d,]*)', with: '\1{accelerate_gpus == "" and "\\2" or "all"}'}
        - {words: '(\S*accelerate launch)', with: '\1{matches(job_command, " --num[_-]processes") and "" or " --num_processes 1"}'}
        # Lightning, vLLM and Megatron refuse more GPUs than they see. A profiler's --devices are indices.
        - {words: '((?:--|\+*)(?:trainer|fabric)\.devices[= ])\[?\d+,[\d,]*\]?', with: '\11'}
        - {words: '(--devices[= ])([2-9]|\d\d+)', with: '\1{matches(job_command, "\\b(ncu|nvprof) ") and "\\2" or "1"}'}
        - {words: '((?:-tp|--(?:tensor|pipeline)[_-](?:model[_-])?parallel[_-]size)[= ])\d+', with: '\11'}
      set: {CUDA_VISIBLE_DEVICES: '{own_gpu}'}
    summary: The failure needs more than one GPU or rank.
    examples:
      match:
        - command: CUDA_VISIBLE_DEVICES=4,5 torchrun --nproc-per-node=2 a.py
          becomes: CUDA_VISIBLE_DEVICES=4 torchrun --nproc-per-node=1 a.py
        - {command: 'CUDA_VISIBLE_DEVICES=GPU-a,GPU-b ./app', becomes: CUDA_VISIBLE_DEVICES=GPU-a ./app}
        - command: CUDA_VISIBLE_DEVICES=4,5 accelerate launch --multi_gpu --num_processes 2 a.py
          becomes: CUDA_VISIBLE_DEVICES=4 accelerate launch --num_processes 1 a.py
        - command: CUDA_VISIBLE_DEVICES=0,1 accelerate launch --multi_gpu --gpu_ids 6,7 a.py
          becomes: CUDA_VISIBLE_DEVICES=6 accelerate launch --num_processes 1 --gpu_ids all a.py
        - command: CUDA_VISIBLE_DEVICES=4,5 python a.py fit --trainer.devices 2 --trainer.strategy deepspeed --x 1
          becomes: CUDA_VISIBLE_DEVICES=4 python a.py fit --trainer.devices 1 --trainer.strategy deepspeed --x 1
        - {command: 'CUDA_VISIBLE_DEVICES=4,5 python a.py trainer.devices=[0,1]', becomes: CUDA_VISIBLE_DEVICES=4 python a.py trainer.devices=1}
        - {command: 'CUDA_VISIBLE_DEVICES=4,5 vllm serve m -tp 2', becomes: CUDA_VISIBLE_DEVICES=4 vllm serve m -tp 1}
        - {command: 'CUDA_VISIBLE_DEVICES=4,5 deepspeed a.py -e 3', becomes: CUDA_VISIBLE_DEVICES=4 deepspeed a.py -e 3}
      no_match:
        - {command: 'CUDA_VISIBLE_DEVICES=4,5 ./app --num_gpus 1'}
        - {command: CUDA_VISIBLE_DEVICES=3 ./app}
        - {command: 'CUDA_VISIBLE_DEVICES=4,5 deepspeed --include localhost:4,5 a.py'}

  - id: one-deepspeed-gpu
    suspect: gpu-count
    for: *gpu-faults
    when: matches(deepspeed_options, " (-i|--include|--num_(gpus|accelerators))[= ]")
    change:
      rewrite:
        - {words: '(--num_(?:gpus|accelerators|nodes)[= ])\d+', with: '\11'}
        - {words: '((?:-i|--include)[= ][\w.-]+:\d+)[,@]\S+', with: '\1'}
    summary: The failure needs more than one GPU or rank.
    examples:
      match:
        - {command: 'deepspeed --include localhost:4,5,6,7 a.py', becomes: 'deepspeed --include localhost:4 a.py'}
        - {command: 'deepspeed -i a:2@b:0,1 a.py', becomes: 'deepspeed -i a:2 a.py'}
        - command: CUDA_VISIBLE_DEVICES=4,5 deepspeed --num_gpus=2 a.py
          becomes: CUDA_VISIBLE_DEVICES=4,5 deepspeed --num_gpus=1 a.py
      no_match: [{command: 'deepspeed --include localhost:4 a.py'}, {command: python a.py --num_gpus 2}]

  - id: deepspeed-gpus-by-hand
    suspect: gpu-count
    for: *gpu-faults
    when: deepspeed_picks_gpus and not matches(deepspeed_options, " (-i|--include|--num_(gpus|accelerators))[= ](1|[^ @]*:\\d+) ")
    by_hand: DeepSpeed picks the GPUs itself. With --try, give it --include HOST:N for one of the job's own.
    examples:
      match: [{command: deepspeed --exclude localhost:0 a.py}]
      no_match: [{command: deepspeed --num_gpus 1 a.py}]

  - id: one-rank
    suspect: gpu-count
    for: *gpu-faults
    when: asked_gpus > 1 and own_gpu == "" and not deepspeed_picks_gpus
    change: {rewrite: *one-rank}
    summary: The failure needs more than one rank.
    examples:
      match:
        - {command: mpirun -n 2 ./app -n 5, becomes: mpirun -n 1 ./app -n 5}
        - {command: nice -n 10 mpirun --np 2 ./app, becomes: nice -n 10 mpirun --np 1 ./app}
        - {command: srun -p gpu --ntasks=4 python a.py, becomes: srun -p gpu --ntasks=1 python a.py}
      no_match: [{command: srun python a.py -n 5}]

  # Only where the variable says which GPUs are the job's: the machine's others may be anybody's.
  - id: all-given-gpus
    suspect: gpu-count
    for: *gpu-faults
    when: asked_gpus < given_gpus and not launcher_picks_gpus
    change:
      rewrite: [{words: *gpu-count, with: '\1{given_gpus}'}, {words: *task-count, with: '\1{given_gpus}', of_launcher: true}]
    summary: The failure needs the job to run on fewer GPUs than it was given.
    examples:
      match:
        - command: CUDA_VISIBLE_DEVICES=0,1,2,3 python a.py --num_gpus 1
          becomes: CUDA_VISIBLE_DEVICES=0,1,2,3 python a.py --num_gpus 4
      no_match:
        - {command: python a.py --num_gpus 1}
        - {command: 'CUDA_VISIBLE_DEVICES=4,5,6,7 deepspeed --num_gpus 2 a.py'}
        - {command: 'CUDA_VISIBLE_DEVICES=0,1,2,3 accelerate launch --gpu_ids 1 --num_processes 1 a.py'}
        - {command: 'CUDA_VISIBLE_DEVICES=0,1 srun -n 1 --gpus-per-task=2 ./app'}

  - id: no-loader-workers
    suspect: loader-workers
    for: '^(crash|unknown|job\.hang|dist\.(timeout|peer-died)|host-oom|setup\.fork|job\.limit|app\.error)'
    when: >-
      matches(job_command, "(?i)workers(_per_gpu)?[= ][1-9]") and
      (cause == "" or matches(cause, "^(crash|unknown|job\\.hang|dist|host-oom)") or fails_in_loader)
    change:
      rewrite:
        - {words: '((?:--?|\+*)(?:\w+\.)*(?:(?:data[_-]?)?loader[_-]|data[_-]|train[_-]|val[_-]|eval[_-])?(?:num[_-]?|n[_-]?)workers[= ])[1-9]\d*', with: '\10'}
        - {words: '((?:--|\+*)(?:\w+\.)*(?:(?:data[_-]?)?loader[_-]|data[_-])workers[= ]|NUM_WORKERS=)[1-9]\d*', with: '\10'}
        # A bare --workers is also the number of a server's processes.
        - {words: '((?:--|\+*)(?:\w+\.)*workers(?:_per_gpu)?[= ])([1-9]\d*)', with: '\1{is_server and "\\2" or "0"}'}
        # PyTorch refuses these two without workers.
        - {words: '(\S*persistent[_-]workers[= ])(?i:true|false|[01])', with: '\1false'}
        - {words: '(\S*persistent[_-]workers false)|--\S*persistent[_-]workers', with: '\1'}
        - {words: '(\S*\.prefetch[_-]factor[= ])\d+', with: '\1null'}
        - {words: '--\S*prefetch[_-]factor[= ]\d+'}
    summary: The failure needs the data loader's worker processes.
    examples:
      match:
        - {command: python a.py --num_workers 8 --lr 3, cause: job.hang, becomes: python a.py --num_workers 0 --lr 3}
        - {command: python a.py --workers=4, cause: crash.native, becomes: python a.py --workers=0}
        - {command: python a.py data.num_workers=4, becomes: python a.py data.num_workers=0}
        - command: python a.py --dataloader_num_workers 2 --dataloader_persistent_workers --dataloader_prefetch_factor 4
          becomes: python a.py --dataloader_num_workers 0
        - command: python a.py --num-workers 2 --data.persistent_workers true data.prefetch_factor=2
          becomes: python a.py --num-workers 0 --data.persistent_workers false data.prefetch_factor=null
        - command: python a.py --num-workers 2
          cause: app.error
          log: 'OSError: Caught OSError in DataLoader worker process 0.'
          becomes: python a.py --num-workers 0
      no_match:
        - {command: python a.py --num_workers 0 --persistent_workers}
        - {command: python a.py --preprocessing_num_workers 8 --max_workers 2}
        - {command: uvicorn app --workers 4}
        - {command: python a.py --num_workers 8, cause: app.error}
        - {command: python a.py --num_workers 8, cause: gpu-oom}

  - id: no-injector
    suspect: injector
    proves: ^cutriage\.fault
    change: {without_injector: true}
    cause: cutriage.fault
    summary: The failure needs cutriage's own injector. Please report that.
    examples:
      match: [{command: ./app, cause: app.error}]

  - id: first-nan
    suspect: nan
    for: '^(app\.(nan|error)|fp16\.overflow|kernel\.assert|unknown)'
    when: >-
      (matches(job_command, [[python|torchrun|accelerate|deepspeed|\.py\b]]) or seen("process", function(p) return matches(p.command, "python") end)) and
      (matches(cause, "nan|overflow") or seen("not_finite") or
       seen("python_error", function(e) return matches(e.asserted, "isfinite|isnan|isinf") end) or
       seen("python_error", function(e) return matches(e.text, [[(?i)\bnans?\b|finite|diverge|FloatingPointError]]) end))
    locates: true
    change: {with_nan_probe: true}
    examples:
      match:
        - {command: python a.py, cause: app.nan}
        - {command: torchrun a.py, cause: app.error, log: 'ValueError: training diverged'}
        - command: python a.py
          cause: app.error
          log: |
            Traceback (most recent call last):
              File "a.py", line 9, in <module>
                assert torch.isfinite(loss)
            AssertionError
      no_match:
        - {command: ./app, cause: app.nan}
        - {command: python a.py, cause: app.error, log: 'ValueError: no such maintenance window'}
        - command: python a.py
          cause: app.error
          log: |
            Traceback (most recent call last):
              File "a.py", line 9, in <module>
                assert torch.isfinite(step())
              File "a.py", line 3, in step
                assert len(batch) == 8
            AssertionError

  # The ways to locate a kernel's fault, cheapest first. The driver writes no dump beside another tool, and CUPTI is one.
  - id: gpu-core
    suspect: kernel
    for: &kernel-faults '^kernel\.(illegal|assert|misaligned|failed|library)'
    when: profiler == ""
    locates: true
    change: {unset: CUTRIAGE_CUPTI, set: {CUTRIAGE_GPU_CORE: 1}}
    examples:
      match: [{command: CUTRIAGE_CUPTI=1 ./app, cause: kernel.assert, becomes: CUTRIAGE_GPU_CORE=1 ./app}]
      no_match: [{command: ./app, cause: gpu-oom}, {command: nsys profile ./app}, {command: cuda-gdb ./app}]

  # CUPTI has room for one client.
  - id: cupti
    suspect: kernel
    for: *kernel-faults
    when: profiler == ""
    locates: true
    change: {unset: CUTRIAGE_GPU_CORE, set: {CUTRIAGE_CUPTI: 1}}
    examples:
      match: [{command: CUTRIAGE_GPU_CORE=1 ./app, cause: kernel.assert, becomes: CUTRIAGE_CUPTI=1 ./app}]
      no_match: [{command: ./app, cause: gpu-oom}, {command: CUDA_INJECTION64_PATH=/t.so ./app}]

  - id: launch-blocking
    suspect: kernel
    for: *kernel-faults
    locates: true
    change: {set: {CUDA_LAUNCH_BLOCKING: 1}}
    examples:
      match: [{command: ./app, cause: kernel.assert, becomes: CUDA_LAUNCH_BLOCKING=1 ./app}]
      no_match: [{command: ./app, cause: gpu-oom}, {command: CUDA_LAUNCH_BLOCKING=1 ./app}]

  # compute-sanitizer cannot attach beside another tool, and a pool would hide small overruns from it.
  - id: compute-sanitizer
    suspect: kernel
    for: *kernel-faults
    when: profiler ~= "compute-sanitizer" and not captures_graphs
    locates: true
    change:
      strip: *strip-profilers
      unset: *profiler-variables
      drop_preload: *profiler-libraries
      set: {PYTORCH_NO_CUDA_MEMORY_CACHING: 1}
      wrap: &sanitizer [compute-sanitizer, --target-processes, all, --error-exitcode, 1]
    examples:
      match:
        - command: srun -n 2 nsys profile python a.py
          becomes: PYTORCH_NO_CUDA_MEMORY_CACHING=1 srun -n 2 compute-sanitizer --target-processes all --error-exitcode 1 python a.py
      no_match: [{command: compute-sanitizer ./app}, {command: python a.py, log: *graph-log}]

  - id: compute-sanitizer-with-graphs
    suspect: kernel
    for: *kernel-faults
    when: profiler ~= "compute-sanitizer" and captures_graphs
    locates: true
    change:
      strip: *strip-profilers
      unset: *profiler-variables
      drop_preload: *profiler-libraries
      wrap: *sanitizer
    examples:
      match:
        - {command: python a.py, log: *graph-log, becomes: compute-sanitizer --target-processes all --error-exitcode 1 python a.py}
      no_match: [{command: python a.py}]
