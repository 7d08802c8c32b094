# Why the GPU ran out of memory. The rules for a device_oom are tried in this order, and the first that fits decides.

causes:
  gpu-oom: The GPU ran out of memory, and the evidence does not say what held it.
  gpu-oom.other-process: Other processes, live or left over, hold the GPU's memory.
  gpu-oom.capacity: The job's own live memory fills the GPU.
  gpu-oom.huge-request: One request is larger than the whole GPU.
  gpu-oom.fragmentation: The pool holds enough unused memory for the request, but not in one piece.
  gpu-oom.leak: GPU memory grows from step to step.
  gpu-oom.pool-conflict: One pool took the GPU, and left nothing for cuBLAS, cuDNN, NCCL or another framework.
  gpu-oom.pool-limit: A configured cap was hit while the GPU had room.
  gpu-oom.ranks-share-device: Several ranks of one job allocate on one GPU.

define:
  # The share of a text's characters that match; unknown for empty text.
  share_of: |
    function(text, character)
      local rest, found = text, 0
      while matches(rest, character) do rest, found = capture(rest, character .. "(.*)"), found + 1 end
      return text == "" and unknown or found / #text
    end
  gpu_name: function(device) return known(device) and "GPU " .. number(device) or "the GPU" end
  has_several_ranks: >-
    rank_count > 1 or matches(job_command, "mpirun|mpiexec|horovodrun|torchrun") or seen("oom_on_wrong_gpu") or
    seen("exit_status", function(s) return s.launcher ~= "" end)

events:
  oom_on_wrong_gpu: {}

messages:
  - id: gpu-mapped-twice # TensorFlow's gpu_id_manager.cc
    event: oom_on_wrong_gpu
    pattern: 'mapped to multiple CUDA devices'
    examples: {match: ['TensorFlow device (GPU:0) is being mapped to multiple CUDA devices']}

shared:
  shut-down-kernels: &shut-down-kernels >-
    Shut down {idle_kernels(use).number == 1 and "that kernel in Jupyter, if you can lose its" or
    "those kernels in Jupyter, if you can lose their"} variables. Closing a notebook's tab leaves its kernel running.
  enlarge-jax-pool: &enlarge-jax-pool
    - when: kind == "device_oom" and framework == "jax" and not (jax_fraction >= 0.9) and not (use.peak > 0.9 * capacity)
      text: If the job nearly fits, let JAX take more of the GPU, with {jax_fraction_name}=0.95.
  shrink: &shrink
    - *enlarge-jax-pool
    - when: kind == "device_oom" and idle_kernels(use).total > 0.05 * capacity
      text: *shut-down-kernels
    - when: seen("gpu_variable")
      text: '{free_variables}'
    - when: in_notebook and not seen("gpu_variable")
      text: What earlier cells allocated stays until you del it, or restart the Jupyter kernel.
    - when: framework == "llama.cpp"
      text: Offload fewer layers (--n-gpu-layers), use a shorter --ctx-size or a smaller --ubatch-size, or a smaller quantization.
    - when: framework ~= "llama.cpp" and is_serving(event)
      text: '{advice_for(event).serve}'
    - when: not is_serving(event) and phase_of(event) == "evaluation"
      text: >-
        {has_file(frames, "transformers/trainer") and "Lower per_device_eval_batch_size, and set eval_accumulation_steps, which moves the gathered outputs off the GPU."
        or "Evaluate " .. (framework == "pytorch" and "under torch.no_grad() and " or "") .. "in smaller batches, and move the outputs that you keep to the CPU."}
    - when: not is_serving(event) and phase_of(event) == "generation"
      text: Generate fewer sequences at once, or fewer tokens or beams. Their cache grows with each.
    - when: not is_serving(event) and phase_of(event) == "loading"
      text: Load the weights in half precision or quantized, and checkpoints with map_location="cpu". A smaller batch cannot help here.
    - when: trains(event) and has_several_ranks and phase_of(event) == "optimizer"
      text: &shard Shard the optimizer state across the GPUs. {advice_for(event).shard}.
    - when: trains(event) and phase_of(event) == "optimizer"
      text: '{advice_for(event).small_optimizer} for less optimizer state, or train fewer weights (LoRA).'
    - when: trains(event) and batch_size ~= 1
      text: '{advice_for(event).batch}, and {advice_for(event).accumulate} to keep the effective batch.'
    - when: one_of(framework, "cupy", "rmm")
      text: Work on the data in pieces, and delete arrays as soon as they are done with.
    - when: trains(event)
      text: Make sure that gradient checkpointing is on and takes effect. If peak memory does not fall with it, it is not in use.
    - when: not is_serving(event) and not one_of(framework, "cupy", "rmm") and phase_of(event) ~= "loading"
      text: Use a shorter context or smaller inputs. Attention needs memory by the square of the length.
    - when: trains(event) and has_several_ranks
      text: *shard
    - when: trains(event) and not uses_half
      text: 'If it trains in fp32, {advice_for(event).half}, which about halves the activations.'
  account: &account
    - when: recorded and known(others)
      text: >-
        Of {capacity}: {size(use.hooked)} allocated by this process, {known(own_use) and size(math.max(outside_pool, 0)) ..
        " in its CUDA context, " .. size(math.max(others, 0)) .. " in other processes" or
        size(math.max(others, 0)) .. " in its CUDA context or in other processes"}, {free} free.
    - when: not recorded and known(others + live) and others > -0.05 * capacity
      text: >-
        Of {capacity}, {framework == "pytorch" and "PyTorch" or "the job"} has {live} allocated, and {pool_unused} reserved but unused.
        Of the rest, {known(outside_pool) and size(math.max(outside_pool, 0)) ..
        " is in this process outside the pool, " .. size(math.max(others, 0)) .. " in other processes" or size(math.max(others, 0)) ..
        " is outside the pool or in other processes"}, and {free} is free. The request was for {requested}.
    - when: pool.in_use <= pool.limit
      text: The pool's limit is {size(pool.limit)}, of which {size(pool.in_use)} was in use.
    - when: use.largest_pool.name ~= ""
      text: >-
        {size(known(cached) and math.min(reserved, use.largest_pool.bytes) or use.largest_pool.bytes)} is in {describe_pool(use.largest_pool)}.{use.pooled and not tensors.exists and
        " The lines listed as holders made the pool grow, but other code may use its blocks now." or ""}
    - when: idle_kernels(use).number > 0
      text: 'Idle Jupyter kernels of yours on this GPU: {list_kernels(use)}.'
    - when: seen("gpu_variable")
      text: 'The tensors on GPUs now belong to: {list_variables}.'
  reasoning: &reasoning
    - when: requested < 64 * MiB
      text: A request of {size(requested)} is only the last straw. Whatever filled the GPU came before it.
    - when: rank_count > 1
      text: 'Data-parallel ranks do not pool their memory: each of the {rank_count} holds the whole model.'
    - when: batch_size == 1
      text: The batch size is already 1.
  find-holder: &find-holder
    - See which process holds it with nvidia-smi, and who owns that with ps -o user,etime,cmd -p PID. End it only if it is yours and done.
    - when: scheduler ~= "slurm"
      text: Or choose a free GPU with CUDA_VISIBLE_DEVICES.
    - when: on_slurm
      text: 'Make sure that the job asks for GPUs of its own, with #SBATCH --gpus=. If it does, tell the cluster''s administrators.'
  stop-preallocating: &stop-preallocating
    - when: framework ~= "jax"
      text: Stop TensorFlow from taking the whole GPU at the start, with TF_FORCE_GPU_ALLOW_GROWTH=true.
    - when: framework ~= "tensorflow"
      text: Stop JAX from taking three quarters of it, with XLA_PYTHON_CLIENT_PREALLOCATE=false.
  one-gpu-a-rank: &one-gpu-a-rank
    - when: framework ~= "tensorflow" and kind ~= "pool_backoff"
      text: Call torch.cuda.set_device(local_rank) before any other CUDA call, and load checkpoints with map_location="cpu".
    - when: framework == "tensorflow" or kind == "pool_backoff"
      text: Give each rank its own GPU before anything touches CUDA, with CUDA_VISIBLE_DEVICES or tf.config.set_visible_devices.

  failed-call: &failed-call {kind: device_oom, pid: 7, device: 0, requested: 104857600}
  small-use: &small-use {kind: device_use, pid: 7, device: 0, ran_out: true, hooked: 2e8, capacity: 1e9, free: 1e6}
  full-use: &full-use {kind: device_use, pid: 7, device: 0, ran_out: true, hooked: 9.9e8, capacity: 1e9, free: 1e6}
  tensorflow-log: &tensorflow-log 'OOM when allocating tensor with shape[8,512] and type float on /device:GPU:0 by allocator GPU_0_bfc'
  full-log: &full-log 'CUDA out of memory. Tried to allocate 200.00 MiB. GPU 0 has a total capacity of 16.00 GiB of which 50.00 MiB is free. Process 77 has 15.90 GiB memory in use. Of the allocated memory 15.20 GiB is allocated by PyTorch, and 250.00 MiB is reserved by PyTorch but unallocated.'
  jax-log: &jax-log 'jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 90.00MiB'
  jax-use: &jax-use {kind: device_use, pid: 7, device: 0, hooked: 1e6, peak: 7.5e8, capacity: 1e9, free: 9.9e8}
  bare-log: &bare-log 'RuntimeError: CUDA error: out of memory'

rules:
  - id: no-room-for-graph
    cause: gpu-oom.pool-conflict
    event: device_oom
    when: matches(text, "trying to instantiate (command buffer|CUDA graph)")
    confidence: likely
    summary: The driver had no room beside XLA's pool for a CUDA graph{in_site}.
    fixes:
      - Leave the driver more of the GPU, by lowering {jax_fraction_name}{known(jax_fraction) and " from " .. number(jax_fraction) or ""}.
      - Or do without graphs, with XLA_FLAGS=--xla_gpu_enable_command_buffer= (an empty value).
    examples:
      match: ['RESOURCE_EXHAUSTED: Underlying backend ran out of memory trying to instantiate command buffer with 40 (total of 3 alive graphs in the process).']
      no_match: [*jax-log]

  - id: request-exceeds-device
    cause: gpu-oom.huge-request
    event: device_oom
    let:
      room: either(capacity, budget > GiB and budget or unknown)
      grows_with_batch: tensors.ran_out and tensors.phase ~= "loading" and is_layers_output(tensors)
      bug: tensors.ran_out and step_bug(event) or is_layers_output(event) and phase_apart(event) or ""
    when: requested > room or not known(room) and requested > 96 * GiB
    confidence: likely
    certain_when: requested > 1.5 * capacity
    summary: >-
      One request of {size(requested)}{in_site} is larger than {known(room) and "the total of " .. size(room) or "almost any GPU"}.
    cite: [failed_call, use]
    fixes:
      - when: framework == "llama.cpp"
        text: Use a shorter --ctx-size or a smaller --ubatch-size, and turn on --flash-attn.
      - when: grows_with_batch
        text: >-
          {tensors.phase == "evaluation" and advice_for(event).evaluation_batch or advice_for(event).batch}{lower_batch_to(tensors)}.
          The request is for a layer's output, which grows with the batch.
      - when: framework ~= "llama.cpp"
        text: Print the shapes{either(in_site, " at that call")}. An unintended broadcast, or an N by N matrix, is the usual reason.
      - when: framework ~= "llama.cpp"
        text: Compute it in chunks, or with a memory-efficient attention kernel. Freeing memory cannot help.
    examples:
      match:
        - 'CUDA out of memory. Tried to allocate 64.00 GiB (GPU 0; 23.70 GiB total capacity; 1.00 GiB already allocated; 21.00 GiB free; 1.10 GiB reserved in total by PyTorch)'
        - 'RESOURCE_EXHAUSTED: Out of memory while trying to allocate 400000000000 bytes.'
        - 'allocating 150000.00 MiB on device 0: cudaMalloc failed: out of memory'
        - events:
            - *small-use
            - {kind: gpu_tensors, pid: 7, device: 0, ran_out: true, phase: forward, fit_share: 0.1, batch_to_try: 37, stack: ['forward@/env/torch/nn/modules/linear.py']}
            - {kind: device_oom, pid: 7, device: 0, requested: 2e9}
          says: [to about 37]
      no_match: [*full-log]

  - id: request-exceeds-segment
    cause: gpu-oom.pool-limit
    event: device_oom
    when: matches(text, "exceeds the expandable-segment reserve") # PyTorch 2.16's libc10_cuda.so
    confidence: likely
    summary: A request of {size(requested)} is larger than the address range that PyTorch was told to reserve for a segment.
    fixes: Raise expandable_segments_reserve in {alloc_conf_name}, or take it out.
    examples:
      match: ['CUDA out of memory. Tried to allocate 9.00 GiB. This allocation exceeds the expandable-segment reserve of 8.00 GiB']
      no_match: [*full-log]

  # RMM says "Maximum pool size exceeded" for any refusal, also with no maximum. Only its figures show a cap.
  - id: cap-reached
    cause: gpu-oom.pool-limit
    event: device_oom
    when: >-
      allowed < 0.98 * capacity and either(reserved, live) + requested > 0.97 * allowed and not (free < requested) or
      known(allowed) and not known(capacity) or known(left_in_arena) or matches(text, "Exceeded memory limit|would exceed per_process_memory_fraction") or
      framework == "jax" and jax_fraction < 0.75 or seen("memory_fraction") and budget < 0.8 * capacity or
      budget + GiB < 0.8 * last("pool_start", function(p) return known(p.free) end).free
    confidence: likely
    summary: The pool reached the cap{known(allowed) and " of " .. size(allowed) or ""} that it was given{free >= requested and ", while the GPU had " .. size(free) .. " free" or ""}.
    cite: [failed_call, use]
    evidence: *account
    fixes: >-
      Raise or remove the cap, which is set with {either(({pytorch = "torch.cuda.set_per_process_memory_fraction" ..
      (matches(text, "preemptively") and ", or per_process_memory_fraction in " .. alloc_conf_name or ""),
      cupy = "CUPY_GPU_MEMORY_LIMIT or the pool's set_limit", rmm = "maximum_pool_size", onnxruntime = "gpu_mem_limit",
      jax = jax_fraction_name, paddle = "FLAGS_gpu_memory_limit_mb",
      tensorflow = "per_process_gpu_memory_fraction or memory_limit"})[framework], "the framework's memory fraction")}.
    examples:
      match:
        - 'CUDA out of memory. Tried to allocate 1.00 GiB (GPU 0; 40.00 GiB total capacity; 7.50 GiB already allocated; 30.00 GiB free; 8.00 GiB allowed; 7.60 GiB reserved in total by PyTorch)'
        - 'Out of memory allocating 4,096 bytes (allocated so far: 1,073,741,824 bytes, limit set to: 1,073,741,824 bytes).'
        - 'RMM failure at:pool.cpp:73: Maximum pool size exceeded (failed to allocate 2.000000 GiB): Not enough room to grow, current/max/try size = 7.000000 GiB, 8.000000 GiB, 2.000000 GiB'
        - 'CUDA out of memory. Allocation was preemptively rejected because it would exceed per_process_memory_fraction limit.'
        - 'Available memory of 1024 is smaller than requested bytes of 4096'
        - "per_process_gpu_memory_fraction: 0.2\ntotalMemory: 16.00GiB\ndevice:GPU:0 with 3200 MB memory\nOOM when allocating tensor with shape[8]"
      no_match:
        - {log: 'std::bad_alloc: out_of_memory: RMM failure at:pool_memory_resource.hpp:192: Maximum pool size exceeded', verdict: gpu-oom, says: maximum_pool_size}
        - 'CUDA out of memory. Tried to allocate 1.00 GiB (GPU 0; 8.00 GiB total capacity; 7.00 GiB already allocated; 0 bytes free; 8.00 GiB allowed; 7.10 GiB reserved in total by PyTorch)'

  # JAX takes a share of the GPU up front, so no CUDA call need fail, and the rest of the GPU is free.
  - id: jax-pool-fragmented
    cause: gpu-oom.fragmentation
    event: device_oom
    let: {idle: 'use.peak * share_of(first("pool_map", function(m) return same_process(m, event) end).map, "_")'}
    when: jax_had_the_gpu and idle >= requested + 0.02 * use.peak and idle > 0.08 * use.peak
    confidence: likely
    summary: JAX's pool of {size(use.peak)} has about {size(idle)} unused, but not {size(requested)} in one piece.
    cite: [failed_call, 'first("pool_map")']
    fixes:
      - *enlarge-jax-pool
      - Set XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async, whose blocks need not lie in one piece.
      - Keep shapes the same from step to step, by padding or bucketing, or run the largest batch first.
    examples:
      match: [{log: "jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate 90.00MiB\n**********__________**********__________**********__________**********__________********************", events: [*jax-use]}]
      no_match: [{log: *jax-log, events: [*jax-use]}]

  - id: jax-pool-full
    cause: gpu-oom.capacity
    event: device_oom
    when: jax_had_the_gpu
    confidence: likely
    summary: >-
      JAX's pool is full: it took {size(use.peak)} of the {capacity} of {gpu_name(either(use.index, device))}, and has no room for {known(requested) and size(requested) .. " more" or "more"}.
    cite: [failed_call]
    evidence: *reasoning
    fixes: *shrink
    examples:
      match: [{log: *jax-log, events: [*jax-use]}]
      no_match:
        - *jax-log
        - {log: *jax-log, events: [{kind: device_use, pid: 7, device: 0, hooked: 1e8, peak: 1e8, capacity: 1e9, free: 1e8}]}

  - id: refused-with-room
    cause: gpu-oom.pool-limit
    event: device_oom
    when: free > 1.25 * requested + 256 * MiB and free > 0.1 * capacity and not in_jax_pool
    confidence: possible
    summary: A request of {size(requested)} was refused although {free} of the GPU was free, which points to a cap.
    cite: [failed_call, use]
    evidence: *account
    fixes:
      - Look for set_per_process_memory_fraction in the code, and for a limit of the container or of a shared-GPU layer.
      - On Windows and WSL, GPU memory also needs host memory or page file behind it. Enlarge the page file.
    examples:
      match: ['CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 12.00 GiB total capacity; 1.00 GiB already allocated; 9.00 GiB free; 1.10 GiB reserved in total by PyTorch)']
      no_match: [*full-log]

  - id: processes-of-the-job-share-gpu
    cause: gpu-oom.ranks-share-device
    event: device_oom
    let:
      kin: sharers_that(use, function(s) return s.in_job end)
      strangers: sharers_that(use, function(s) return not s.in_job end)
    when: kin.total > 0.1 * either(capacity, use.hooked) and kin.total > strangers.total and not (use.hooked + requested > capacity)
    confidence: likely
    summary: >-
      {use.number_of_ranks > 1 and "Ranks " .. use.ranks or number(kin.number + 1) .. " processes of the job"} use {gpu_name(either(use.index, device))}. The {kin.number == 1 and "other one holds" or "others hold"}
      {size(kin.total)} of it, and this process {size(use.hooked)}.
    cite: [failed_call, use]
    evidence: *account
    fixes:
      - *one-gpu-a-rank
      - If they are meant to share it, start fewer of them, or give each a cap.
    examples:
      match: [{events: [*small-use, {kind: device_sharer, pid: 7, device: 0, used: 7e8, in_job: true}, *failed-call]}]
      no_match: [{events: [*small-use, {kind: device_sharer, pid: 7, device: 0, used: 7e8}, *failed-call]}]

  - id: held-by-process-that-nvml-names
    cause: gpu-oom.other-process
    event: device_oom
    let:
      strangers: sharers_that(use, function(s) return not s.in_job end)
      holder: strangers.largest
      held: known(holder.used) and strangers.total or others
      own: first("machine_gpu", function(g) return g.index == use.index end)
      spare: first("machine_gpu", function(g) return g.index ~= use.index and g.free > 0.9 * g.capacity end)
      # CUDA's numbers need not be nvidia-smi's.
      spare_name: >-
        seen("machine_gpu", function(g) return g.model ~= own.model or matches(g.uuid, "^MIG") end) and spare.uuid or number(spare.index)
    when: holder.exists and held > 0.2 * capacity and not (either(live, use.hooked) + requested > capacity)
    confidence: likely
    retry: true
    summary: >-
      {strangers.number == 1 and name_holder(holder) .. ", holds" or number(strangers.number) ..
      (idle_kernels(use).number == strangers.number and " idle Jupyter kernels of yours hold" or " other processes hold")}
      {known(holder.used) and "" or "about "}{size(held)} of the {capacity} of {gpu_name(use.index)} ({percent(held, capacity)}). This job has {reserved}.
    cite: [failed_call, use]
    evidence:
      - when: holder.owner ~= ""
        text: >-
          Pid {holder.holder_pid} is {holder.same_user and "yours" or holder.owner .. "'s"}, and has run for
          {rough_age(holder.age)}{holder.was_there_first and ", since before this job" or ""}.
      - when: holder.owner == ""
        text: The driver gives pids of another namespace, as it does in a container, so their owners are not known.
      - *account
    fixes:
      - when: spare.exists and scheduler ~= "slurm"
        text: 'Use GPU {spare.index}, which is free: CUDA_VISIBLE_DEVICES={spare_name}.'
      - when: idle_kernels(use).number > 0
        text: *shut-down-kernels
      - when: holder.is_kernel and not holder.is_idle
        text: Pid {holder.holder_pid} is a Jupyter kernel that may be at work. Look at its notebook before you shut it down.
      - when: holder.same_user and not holder.is_kernel and use.utilization >= 10
        text: The GPU is {use.utilization}% busy, so pid {holder.holder_pid} may be a live job of yours. Look at it before you stop it.
      - when: holder.same_user and not holder.is_kernel and not (use.utilization >= 10)
        text: Pid {holder.holder_pid} may be a leftover or an open notebook. If it is done, end it with kill {holder.holder_pid}.
      - when: not holder.same_user
        text: Wait for it to end, or ask {either(holder.owner, "the machine's administrator")} about it.
    examples:
      match:
        - events: [*small-use, {kind: device_sharer, pid: 7, device: 0, holder_pid: 9, used: 7e8}, *failed-call]
        - events:
            - *small-use
            - {kind: device_sharer, pid: 7, device: 0, holder_pid: 9, used: 7e8, same_user: true, is_kernel: true, is_idle: true}
            - *failed-call
      no_match: [{events: [*full-use, {kind: device_sharer, pid: 7, device: 0, holder_pid: 9, used: 1e6}, *failed-call]}]

  - id: held-by-another-pool
    cause: gpu-oom.pool-conflict
    event: device_oom
    let: {hog: use.largest_pool}
    # A pool that grew block by block may well need it all.
    when: >-
      failed_call.exists and hog.bytes > 0.5 * capacity and hog.name ~= pool_of(failed_call.frames) and use.pooled and
      (hog.blocks <= 2 or hog.name == "the BFC pool") and failed_call.frames[2] ~= nil
    confidence: likely
    summary: >-
      {size(hog.bytes)} of the {capacity} of {gpu_name(either(use.index, device))} went to {hog.name}, which left too little
      for {either(pool_of(failed_call.frames), "a request outside it")}{in_site}.
    cite: [failed_call, use]
    evidence: *account
    fixes:
      - when: hog.name == "the BFC pool"
        text: >-
          Stop it from taking the GPU at the start: TF_FORCE_GPU_ALLOW_GROWTH=true for TensorFlow,
          XLA_PYTHON_CLIENT_PREALLOCATE=false for JAX.
      - when: hog.name ~= "the BFC pool"
        text: Give {hog.name} a smaller size at the start, so that there is room beside it.
      - Create the handles of cuBLAS and cuDNN, and NCCL's communicators, before the pool.
    examples:
      match:
        - events:
            - *full-use
            - &bfc-site {kind: device_site, pid: 7, device: 0, bytes: 9e8, blocks: 1, stack: ['tsl::BFCAllocator::Extend@tf.so']}
            - {kind: device_oom, pid: 7, device: 0, stack: [cublasCreate_v2@libcublas.so, main@app]}
      no_match:
        - events: [*full-use, *bfc-site, {kind: device_oom, pid: 7, device: 0, stack: ['tsl::BFCAllocator::Extend@tf.so', main@app]}]

  - id: ranks-on-one-gpu
    cause: gpu-oom.ranks-share-device
    event: device_oom
    let:
      crowd: all("gpu_process", function(p) return p.device == either(device, 0) and p.used > 0 and
        seen("gpu_process", function(q) return q.holder_pid == p.holder_pid and q.device ~= p.device and q.used > 0 end) end)
    when: >-
      others > 0.06 * capacity and (siblings.number >= 3 and siblings.total > 0.5 * others or
        siblings.number == 2 and siblings.total > 0.6 * capacity) or
      #crowd >= 2
    confidence: likely
    summary: >-
      Several ranks of the job use {gpu_name(device)}{siblings.number > 1 and ", where " .. number(siblings.number) ..
      " processes of one size hold " .. size(siblings.total) or ""}.
    cite: crowd
    evidence: *account
    fixes: *one-gpu-a-rank
    examples:
      match:
        - 'CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of 24.00 GiB of which 5.00 MiB is free. Process 301 has 5.90 GiB memory in use. Process 302 has 5.90 GiB memory in use. Process 303 has 5.90 GiB memory in use. Including non-PyTorch memory, this process has 6.00 GiB memory in use. Of the allocated memory 5.50 GiB is allocated by PyTorch, and 9.00 MiB is reserved by PyTorch but unallocated.'
      no_match: [*full-log]

  - id: held-by-process-in-table
    cause: gpu-oom.other-process
    event: device_oom
    let:
      table: last("gpu").table
      gpu: first("gpu", function(g) return g.table == table and either(g.device, 0) == either(device, 0) end)
      holder: >-
        largest("gpu_process", "used",
          function(p) return p.table >= table and p.device == either(device, 0) and p.holder_pid ~= pid end)
      held: either(holder.used, gpu.used)
      spare: first("gpu", function(g) return g.table == table and g.used < 0.1 * g.capacity end)
    # A table that was taken while the job ran shows the job itself.
    when: held > 0.6 * gpu.capacity and (others > 0.2 * capacity or not known(others) and not (budget > 0.5 * gpu.capacity) and not known(live))
    confidence: likely
    summary: >-
      {holder.exists and "Another process, " .. holder.program .. " (pid " .. number(holder.holder_pid) .. ")," or "Something else"}
      holds {held / MiB} of {gpu_name(gpu.device)}'s {gpu.capacity / MiB} MiB ({percent(held, gpu.capacity)}).
    retry: true
    cite: [gpu, holder]
    fixes:
      - when: spare.exists and not on_slurm
        text: 'Use GPU {spare.device}, which is free: CUDA_VISIBLE_DEVICES={spare.device}.'
      - when: holder.exists and gpu.utilization >= 10
        text: >-
          The GPU is {gpu.utilization}% busy, so pid {holder.holder_pid} may be a live job. See whose
          it is before you stop anything: ps -o user,etime,cmd -p {holder.holder_pid}
      - when: holder.exists and not (gpu.utilization >= 10)
        text: >-
          The GPU is idle, so pid {holder.holder_pid} may be a leftover or an open notebook. Look with
          ps -o user,etime,cmd -p {holder.holder_pid}, and end it if it is yours and done.
      - when: not holder.exists
        text: The table names no process. fuser -v /dev/nvidia* finds leftovers, unless they are in another container.
    examples:
      match:
        - |
          RuntimeError: CUDA error: out of memory
          |   0  Tesla T4            On   | 00000000:00:1E.0 Off |                    0 |
          | N/A   60C    P0    30W /  70W |  15000MiB / 15360MiB |      0%      Default |
          |    0   N/A  N/A      4242      C   python3                         14990MiB |
        - |
          index, name, memory.used [MiB], memory.total [MiB]
          0, NVIDIA L4, 22500 MiB, 23034 MiB
          RuntimeError: CUDA error: out of memory
      no_match: [*bare-log]

  - id: held-outside-pool
    cause: gpu-oom.pool-conflict
    event: device_oom
    when: outside_pool > 0.4 * capacity and outside_pool > 1.5 * GiB and outside_pool > others
    confidence: likely
    summary: This process holds {outside_pool} of {gpu_name(device)} outside PyTorch's pool, as another framework's pool does.
    cite: [failed_call, use]
    evidence: *account
    fixes: *stop-preallocating
    examples:
      match:
        - 'CUDA out of memory. Tried to allocate 20.00 MiB. GPU 0 has a total capacity of 16.00 GiB of which 9.00 MiB is free. Including non-PyTorch memory, this process has 15.90 GiB memory in use. Of the allocated memory 600.00 MiB is allocated by PyTorch, and 10.00 MiB is reserved by PyTorch but unallocated.'
      no_match: [*full-log]

  - id: held-by-others
    cause: gpu-oom.other-process
    event: device_oom
    # Without the process's own figure, `others` includes its CUDA context.
    when: >-
      (others > 0.5 * capacity or others > 0.2 * capacity and others > (known(own_use) and 1 or 2) * GiB) and
      not (either(live, use.hooked) + requested > capacity)
    confidence: likely
    retry: true
    summary: Other processes hold about {others} of the {capacity} of {gpu_name(device)}. This process has only {size(either(own_use, reserved))}.
    cite: [failed_call, use]
    evidence: *account
    fixes:
      - *find-holder
      - when: device == 0 and rank > 0
        text: This is rank {rank}, on GPU 0. If it should have a GPU of its own, call torch.cuda.set_device(local_rank) first.
      - when: not known(own_use)
        text: If nvidia-smi shows only this job, another framework in it, such as TensorFlow, holds the rest.
    examples:
      match: ['CUDA out of memory. Tried to allocate 20.00 MiB (GPU 0; 24.00 GiB total capacity; 1.00 GiB already allocated; 9.00 MiB free; 1.10 GiB reserved in total by PyTorch)']
      no_match: [*full-log]

  - id: pool-started-small
    cause: gpu-oom.other-process
    event: device_oom
    when: budget < 0.5 * capacity or not known(capacity) and budget > 0 and budget < 600 * MiB
    confidence: likely
    retry: true
    summary: The pool got only {budget}{known(capacity) and " of the GPU's " .. size(capacity) or ""} at the start, so something else held the rest.
    cite: [pool, 'last("pool_start")']
    fixes: [*find-holder, 'If the job sets a memory fraction or limit, raise that.']
    examples:
      match: ["Limit:  104857600\nInUse:  1024"]
      no_match: ["Limit:  10485760000\nInUse:  10485750000"]

  - id: recorded-growth-until-oom
    cause: gpu-oom.leak
    event: device_oom
    # A pool also grows when its blocks do not fit. Weights that are converted as they load look like steps.
    when: >-
      use.growing and not tensors.exists and not (pool_unused > 0.5 * (use.last_value - use.value)) and
      not has_function(use.sites[1] and use.sites[1].frames or {}, [[(^|\.)(_apply|_?load_\w+|from_pretrained)$]])
    confidence: likely
    summary: >-
      GPU memory grew from step to step, from {size(use.value)} to {size(use.last_value)} over {use.steps} steps
      (about {size((use.last_value - use.value) / use.steps)} each), until it ran out{in_site}.
    cite: [failed_call, use]
    evidence:
      - A step here ends where the job waits for the GPU. One long pass that waits in every layer would look the same.
      - *account
    fixes:
      - when: framework == "pytorch"
        text: Look for tensors that are kept from step to step with their graph, as in total += loss or a list of outputs. Keep loss.item() or .detach().
      - when: framework == "pytorch"
        text: Evaluate under torch.no_grad(). torch.cuda.memory._record_memory_history() shows who holds each block.
      - when: framework ~= "pytorch"
        text: Free what each step allocates, or allocate it once, before the loop. Start with the largest holder.
    examples:
      match:
        - events:
            - {kind: device_use, pid: 7, device: 0, hooked: 9e8, steps: 50, value: 1e8, last_value: 9e8, trend: 1, early_growth: 4e8, late_growth: 4e8, largest_step: 2e7}
            - *failed-call
      no_match: [{events: [*full-use, *failed-call]}]

  - id: pool-fragmented
    cause: gpu-oom.fragmentation
    event: device_oom
    let:
      # A step that nearly fills the GPU is the same bug whether gaps or tensors take the rest.
      nearly_fills: either(tensors.fixed + tensors.scaled, tensors.allocated + tensors.requested) > 0.7 * capacity
      bug: not tensors.ran_out and phase_apart(event) or nearly_fills and step_bug(event) or "fragmented " .. script_of(tensors)
    when: pool_unused >= requested and pool_unused > 0.08 * either(capacity, budget)
    confidence: likely
    summary: The pool holds {pool_unused} unused, but not {size(requested)} in one piece.
    cite: [failed_call, use]
    evidence: *account
    fixes:
      - when: framework == "pytorch" and not matches(text, "max_split_size_mb|cached\\)|reserved in total") and not matches(variable("PYTORCH_CUDA_ALLOC_CONF") .. variable("PYTORCH_ALLOC_CONF"), "expandable_segments:True")
        text: Set {matches(text, "PYTORCH_ALLOC_CONF") and variable("PYTORCH_CUDA_ALLOC_CONF") == "" and "PYTORCH_ALLOC_CONF" or alloc_conf_name}=expandable_segments:True.
      - when: framework == "pytorch" and matches(text, "max_split_size_mb")
        text: Set PYTORCH_CUDA_ALLOC_CONF=max_split_size_mb:128. From PyTorch 2.1, expandable_segments:True works better.
      - when: framework == "pytorch" and matches(text, "cached\\)|reserved in total") and not matches(text, "max_split_size_mb")
        text: This PyTorch has no setting for it. Upgrade to 2.1 or later, and set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.
      - when: framework ~= "pytorch"
        text: Set {framework == "jax" and "XLA_PYTHON_CLIENT_ALLOCATOR=platform" or "TF_GPU_ALLOCATOR=cuda_malloc_async"}.
      - Keep shapes the same from step to step, by padding or bucketing, or run the largest batch first.
    examples:
      match:
        - 'CUDA out of memory. Tried to allocate 1.00 GiB (GPU 0; 16.00 GiB total capacity; 11.00 GiB already allocated; 0.50 GiB free; 4.00 GiB cached)'
        - "Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.00GiB\nLimit:  10485760000\nInUse:  6000000000"
        - "Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.00GiB\nLimit:  9.77GiB\nInUse:  5.59GiB"
      no_match:
        - *full-log
        - 'CUDA out of memory. Tried to allocate 1.00 GiB (GPU 0; 16.00 GiB total capacity; 14.50 GiB already allocated; 0.50 GiB free; 14.80 GiB reserved in total by PyTorch)'

  - id: live-memory-fills-device
    cause: gpu-oom.capacity
    event: device_oom
    let: {bug: phase_apart(event), room: 'either(capacity, budget)', map: 'first("pool_map", function(m) return same_process(m, event) end).map'}
    when: >-
      live + either(requested, 0) > 0.5 * room and not (recorded and not known(free) and live + requested < room) or
      known(others) and (known(live) or not use.exists) or not known(room) and live > GiB and not recorded or matches(map, "^[*x]{45}") and not matches(map, "_{15}")
    confidence: likely
    summary: >-
      The job's own memory fills {gpu_name(device)}{known(live) and ": " .. size(live) ..
      (known(room) and " of " .. size(room) or "") .. " is allocated" or ""}{known(requested) and ", and " .. size(requested) .. " more was needed" or ""}.
    cite: [failed_call, use]
    evidence:
      - *account
      - when: live > capacity
        text: That is more than the GPU has, because the driver has been spilling into host memory.
      - *reasoning
    fixes: *shrink
    examples:
      match:
        - *full-log
        - "Out of memory while trying to allocate 2000000000 bytes.\n    total allocation:   21.00GiB"
        - 'Out of memory allocating 8,000,000 bytes (allocated so far: 11,000,000,000 bytes).'
        - log: |
            Traceback (most recent call last):
              File "/env/site-packages/vllm/v1/worker/gpu/model_runner.py", line 1160, in profile_run
            torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 48.00 MiB. GPU 0 has a total capacity of 640.00 MiB of which 36.00 MiB is free. Of the allocated memory 593.79 MiB is allocated by PyTorch, and 8.21 MiB is reserved by PyTorch but unallocated.
          says: [--max-num-batched-tokens]
        - "OOM when allocating tensor with shape[8]\n****************************************************************************************************"
      no_match: [*bare-log]

  - id: model-state-fills-device
    cause: gpu-oom.capacity
    event: device_oom
    when: training_state > 0.6 * capacity
    confidence: likely
    summary: >-
      The model is too large for the GPU: fp32 weights, gradients and Adam state take
      {size(training_state)} of its {capacity} before any activation.
    cite: [failed_call, use]
    evidence: *reasoning
    fixes: *shrink
    examples:
      match: [{log: *tensorflow-log, facts: [model.parameters=1B, device.memory=16GiB]}]
      no_match: [{log: *tensorflow-log, facts: [model.parameters=25M, device.memory=16GiB]}]

  - id: undecided-device-oom
    cause: gpu-oom
    event: [device_oom, cuda_error]
    let: {bug: phase_apart(event)}
    when: kind == "device_oom" or error == "out-of-memory" and unresolved
    fallback: true
    confidence: likely
    certain_when: recorded
    cite: 'kind == "device_oom" and {failed_call, use} or {}'
    summary: The GPU ran out of memory{known(requested) and " for a request of " .. size(requested) or ""}{in_site}.
    evidence:
      - when: kind == "device_oom" and known(used)
        text: All processes together held {size(used)} of it.
      - *reasoning
      - when: matches(text, "Maximum pool size") and not matches(text, "CUDA error")
        text: RMM says this both when the GPU is full and when the pool has reached its maximum_pool_size.
      - when: known(training_state)
        text: fp32 weights, gradients and Adam state take {size(training_state)} before any activation.
      - when: kind == "device_oom" and use.pooled
        text: >-
          {size(use.largest_pool.bytes)} is in {describe_pool(use.largest_pool)}. The pool printed no statistics,
          so how much of that is in use is not known.
      - when: kind == "device_oom" and use.exists and not known(others)
        text: This process had {size(use.hooked)} allocated. Without NVML, what else held the GPU is not known.
      - when: kind ~= "device_oom" or not use.exists
        text: Nothing here says what held the memory. nvidia-smi, run just before the job, shows whether others do.
    fixes: *shrink
    examples:
      match:
        - *tensorflow-log
        - 'Check failed: error == cudaSuccess (2 vs. 0)  out of memory'
        - 'Error allocating 4000000 bytes of device memory (CNMEM_STATUS_OUT_OF_MEMORY).'
        - 'Out of memory error on GPU 0. Cannot allocate 64.000000MB memory on GPU 0, 7.900000GB memory has been allocated and available memory is only 20.000000MB.'
        - events: [{kind: cuda_error, call: cudaMalloc, code: 2}]
      no_match:
        - 'Lower the batch size if you get CUDA out of memory'
        - events: [{kind: cuda_error, call: cudaMalloc, code: 2, recovered: true}]

  - id: pools-of-ranks-collide
    cause: gpu-oom.ranks-share-device
    event: pool_backoff
    when: count("pool_backoff") >= 2 and has_several_ranks
    confidence: likely
    summary: A rank's pool asked for {requested} at the start and had to back off, because another rank had taken the same GPU.
    fixes: *one-gpu-a-rank
    examples:
      match: ["$ mpirun -np 2 python a.py\nfailed to allocate 9G (9663676416 bytes) from device\nfailed to allocate 8G (8589934592 bytes) from device"]
      no_match: ['failed to allocate 9G (9663676416 bytes) from device']

  - id: pool-backs-off
    cause: gpu-oom.other-process
    event: pool_backoff
    when: last("pool_backoff").requested < 0.5 * requested
    confidence: possible
    retry: true
    summary: The pool asked for {requested} and could not even get {size(last("pool_backoff").requested)}, so something else holds the GPU.
    fixes: [*find-holder, 'Set TF_FORCE_GPU_ALLOW_GROWTH=true in each process that shares it.']
    examples:
      match: ["failed to allocate 9G (9663676416 bytes) from device\nfailed to allocate 1G (1073741824 bytes) from device"]
      no_match: ['failed to allocate 9G (9663676416 bytes) from device']

  - id: pool-got-less
    cause: gpu-oom
    event: pool_backoff
    role: follow-on
    confidence: possible
    summary: The pool could not get the {requested} that it asked for. It tries again with less, so this need not be fatal.
    fixes: *find-holder
    examples:
      match: ['failed to allocate 9G (9663676416 bytes) from device']
      no_match: [*bare-log]

  - id: no-room-beside-pool
    cause: gpu-oom.pool-conflict
    event: library_error
    when: >-
      one_of(framework, "tensorflow", "jax", "") and not library_had_room and
      (creating and (framework ~= "" or matches(text, "handle:|convolution algorithm")) and not matches(status, "ARCH|VERSION|SUBLIB") or
       matches(text, "Blas x?\\w+ launch failed") and not seen("library_error", function(e) return e.status == "EXECUTION_FAILED" end))
    confidence: likely
    summary: '{either(library, "A CUDA library")} could not start, most likely because the framework''s pool had taken the GPU and left it no memory.'
    fixes:
      - *stop-preallocating
      - Check with nvidia-smi that no other process or notebook holds the GPU.
      - If memory is free, the library does not fit the driver or the framework. Compare their versions.
    examples:
      match: ['E tensorflow/stream_executor/cuda/cuda_dnn.cc:329] Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR']
      no_match: ['RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED']

  - id: no-room-for-library
    cause: gpu-oom
    event: library_error
    when: >-
      (matches(status, "ALLOC") or creating and status == "NOT_INITIALIZED" and library ~= "CUDNN" or matches(text, "Unable to find a valid cuDNN")) and
      not library_had_room
    role: symptom
    confidence: possible
    summary: '{library} could not get memory{in_site}. It allocates outside the framework''s pool.'
    fixes:
      - Lower the batch size, and check with nvidia-smi that nothing else holds the GPU.
      - If memory is free, rerun with CUDA_LAUNCH_BLOCKING=1. An earlier kernel's bad index shows in the same way.
    examples:
      match: ['RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`']
      no_match: ['RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED']
